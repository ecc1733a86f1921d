"""Reads selected files of ZIP and tar archives into memory, within size limits. It writes nothing to disk."""

import contextlib
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from longcounsel.errors import InputError

MAX_MEMBER_BYTES = 20_000_000
"""The limit for a file that is read. A transcript has less than 1% of it."""
MAX_MEMBER_COUNT = 200_000
MAX_ARCHIVE_BYTES = 5_000_000_000
"""The limit for the uncompressed files of a tar archive, including skipped ones, which must be decompressed too."""
_MAX_HEADER_BYTES = 1_000_000
_TAR_COMPRESSIONS = {".tar": None, ".tar.gz": "gzip", ".tgz": "gzip", ".tar.zst": "zstd"}
ARCHIVE_SUFFIXES = (".zip", *_TAR_COMPRESSIONS)

MemberFilter = Callable[[PurePosixPath], bool]
Member = tuple[PurePosixPath, bytes]


def iter_members(archive: Path, is_selected: MemberFilter) -> Iterator[Member]:
    """Yield the name and content of each file in `archive` whose name passes `is_selected`.

    Raise `InputError` if `archive` is damaged or over a limit, or if a selected member is a link or has an unsafe name.
    """
    try:
        yield from (_iter_zip_members if archive.suffix.lower() == ".zip" else _iter_tar_members)(archive, is_selected)
    except (OSError, EOFError, RuntimeError, ValueError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{archive} cannot be read ({error!s:.200}): download it again, or extract it") from None


def _check_member(archive: Path, name: PurePosixPath, byte_count: int) -> None:
    if name.is_absolute() or ".." in name.parts:
        raise InputError(f"{archive}: {str(name)!r:.200} points outside the archive; download it again")
    if byte_count > MAX_MEMBER_BYTES:
        raise InputError(f"{archive}: {str(name)!r:.200} is over the limit of {MAX_MEMBER_BYTES // 10**6} MB")


def _iter_zip_members(archive: Path, is_selected: MemberFilter) -> Iterator[Member]:
    with zipfile.ZipFile(archive) as zip_file:
        for member in zip_file.infolist():
            if not member.is_dir() and is_selected(name := PurePosixPath(member.filename)):
                _check_member(archive, name, member.file_size)
                with zip_file.open(member) as file:
                    yield name, file.read(MAX_MEMBER_BYTES)


class _LimitedStream:
    """Raises once more than `allowed_bytes` are read, since `tarfile` loads an extended header of any size."""

    def __init__(self, stream: pa.NativeFile) -> None:
        self._stream = stream
        self.allowed_bytes = _MAX_HEADER_BYTES

    def read(self, byte_count: int) -> bytes:
        self.allowed_bytes -= byte_count
        if self.allowed_bytes < 0:
            raise tarfile.ReadError(f"a header is over the limit of {_MAX_HEADER_BYTES // 10**6} MB")
        return self._stream.read(byte_count)


def _iter_tar_members(archive: Path, is_selected: MemberFilter) -> Iterator[Member]:
    compression = next(value for suffix, value in _TAR_COMPRESSIONS.items() if archive.name.lower().endswith(suffix))
    with contextlib.ExitStack() as stack:
        stream: Any = _LimitedStream(stack.enter_context(pa.input_stream(archive, compression=compression)))
        tar_file = stack.enter_context(tarfile.open(fileobj=stream, mode="r|", bufsize=2**16))
        for member_count, member in enumerate(tar_file, 1):
            if member_count > MAX_MEMBER_COUNT or member.offset_data + member.size > MAX_ARCHIVE_BYTES:
                raise InputError(
                    f"{archive} is over the limit of {MAX_MEMBER_COUNT:,} files or {MAX_ARCHIVE_BYTES // 10**9} GB: "
                    "extract it, and give the directory"
                )
            stream.allowed_bytes = member.size + _MAX_HEADER_BYTES
            if member.isdir() or not is_selected(name := PurePosixPath(member.name)):
                continue
            _check_member(archive, name, member.size)
            if not member.isfile() or not (file := tar_file.extractfile(member)):
                raise InputError(f"{archive}: {member.name!r:.200} is a link or a device; download it again")
            yield name, file.read()
