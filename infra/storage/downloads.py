"""Downloads the public sources into the cache, atomically and only after validating them."""

import re
import shutil
import ssl
import tarfile
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

import pooch
import requests
from filelock import FileLock

from longcounsel.config.source_settings import SourceSettings
from longcounsel.errors import InputError, RunError
from longcounsel.parsing.files import compute_files_sha256
from longcounsel.parsing.urls import is_http_url
from longcounsel.sources.load import read_role
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.sources.public import PublicSource
from longcounsel.sources.readers.psycheval import SCHOOLS

DOWNLOAD_TIMEOUT_SECONDS = 60
CHUNK_BYTES = 65_536
MAX_DOWNLOAD_BYTES = 2_000_000_000
# Only names of this form are unpacked, so an archive cannot write outside the output directory.
# `pooch.Untar` is not used, because on Python 3.11 it extracts links and paths with `..` unchecked.
_ARCHIVE_MEMBER_PATTERN = re.compile(rf"[^/]+/(LICENSE|data/(?:{'|'.join(SCHOOLS)})/\d+\.json)")
DownloadProgressCallback = Callable[[int, int | None], None]
"""Called with the bytes downloaded so far, and the total if the server reports one."""


def fetch_public_source(
    source: PublicSource, on_progress: DownloadProgressCallback, mirror_url: str | None = None, force: bool = False
) -> bool:
    """Download `source` into the cache unless it is there and intact. Return True if it was downloaded.

    Args:
        source: The source to download.
        on_progress: Called after each chunk.
        mirror_url: A base URL that serves the files under their publishers' file names.
        force: Whether to replace an intact copy too.
    """
    url = f"{mirror_url.rstrip('/')}/{source.url.rpartition('/')[2]}" if mirror_url else source.url
    if not is_http_url(url) or "@" in urlsplit(url).netloc:
        raise InputError("--mirror should be a URL that starts with http:// or https:// and holds no login")
    try:
        source.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{source.path}.lock"):
            if _is_intact(source) and not force:
                return False
            with tempfile.TemporaryDirectory(dir=source.path.parent, prefix=".partial-") as staging_directory:
                _install_source(source, url, Path(staging_directory), on_progress)
    except (OSError, ValueError, tarfile.TarError, EOFError, zlib.error, InputError) as error:
        # The path or query of a mirror may hold a token.
        origin = f"the mirror at {urlsplit(url).hostname}" if mirror_url else url
        raise RunError(
            f"{source.credit.name} could not be fetched from {origin}: {_describe_failure(error)}. "
            f"Try again, or download it yourself and set sources.{source.role} to its path"
        ) from None
    return True


def _describe_failure(error: Exception) -> str:
    """Return the reason for `error` without the message of an HTTP error, which can quote the URL."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP status {error.response.status_code}"
    if not isinstance(error, requests.RequestException | ValueError):
        return str(error)
    cause: BaseException = error
    while cause.__context__:
        cause = cause.__context__
    return (cause.strerror if isinstance(cause, OSError) else None) or type(error).__name__


def _is_intact(source: PublicSource) -> bool:
    return source.path.exists() and (source.sha256 is None or compute_files_sha256([source.path]) == source.sha256)


def _install_source(
    source: PublicSource, url: str, staging_directory: Path, on_progress: DownloadProgressCallback
) -> None:
    staged_path = staging_directory / source.cache_name
    is_archive = url.endswith(".tar.gz")
    download_path = staging_directory / "archive" if is_archive else staged_path
    sha256 = _download_file(url, download_path, on_progress)
    if source.sha256 not in (None, sha256):
        raise InputError(f"its SHA-256 is {sha256}, but the published file's is {source.sha256}")
    if is_archive:
        _unpack_archive(download_path, staged_path)
    # If no hash is known, only parsing distinguishes the source from an error page.
    read_role(
        SourceSettings.model_validate({source.role: str(staged_path), "min_age": 0}), SourceLoadReport(source.role)
    )
    if source.path.is_dir():
        source.path.rename(staging_directory / "replaced")
    staged_path.replace(source.path)


class _DownloadWriter:
    """A file for pooch that reports exact progress and enforces `MAX_DOWNLOAD_BYTES`. pooch does neither."""

    def __init__(self, file: BinaryIO, on_progress: DownloadProgressCallback) -> None:
        self._file = file
        self._on_progress = on_progress
        self._expected_bytes: int | None = None

    def record_response(self, response: requests.Response, **_options: object) -> None:
        """Keep the Content-Length of `response`, unless it counts compressed bytes, which urllib3 then checks."""
        is_encoded = response.headers.get("Content-Encoding", "identity") != "identity"
        self._expected_bytes = None if is_encoded else response.raw.length_remaining
        response.raw.enforce_content_length = is_encoded

    def write(self, chunk: bytes) -> None:
        self._file.write(chunk)
        self._on_progress(self._file.tell(), self._expected_bytes)
        if self._file.tell() > MAX_DOWNLOAD_BYTES:
            raise InputError(f"it is over the limit of {MAX_DOWNLOAD_BYTES // 1_000_000:,} MB")

    def flush(self) -> None:
        self._file.flush()

    def check_length(self) -> None:
        """Raise `InputError` if fewer bytes were written than the server announced."""
        if self._expected_bytes not in (None, self._file.tell()):
            raise InputError(f"the connection closed after {self._file.tell():,} of {self._expected_bytes:,} bytes")


def _download_file(url: str, output_path: Path, on_progress: DownloadProgressCallback) -> str:
    """Write `url` to `output_path` and return its SHA-256. `pooch.retrieve` is not used, because it logs `url`."""
    with output_path.open("wb") as file:
        writer = _DownloadWriter(file, on_progress)
        downloader = pooch.HTTPDownloader(
            chunk_size=CHUNK_BYTES,
            timeout=DOWNLOAD_TIMEOUT_SECONDS,
            headers={"User-Agent": "longcounsel", "Accept-Encoding": "identity"},
            hooks={"response": writer.record_response},
            # The system's certificates, or SSL_CERT_FILE, may hold a private authority that certifi's lack.
            verify=ssl.get_default_verify_paths().cafile or True,
        )
        downloader(url, writer, None)
        writer.check_length()
    return pooch.file_hash(str(output_path))


def _unpack_archive(archive_path: Path, output_directory: Path) -> None:
    output_directory.mkdir()
    with tarfile.open(archive_path, "r:*") as archive:
        for member in archive:
            if (
                member.isfile()
                and (name_match := _ARCHIVE_MEMBER_PATTERN.fullmatch(member.name))
                and (member_file := archive.extractfile(member))
            ):
                output_path = output_directory / name_match[1]
                output_path.parent.mkdir(parents=True, exist_ok=True)
                with output_path.open("wb") as file:
                    shutil.copyfileobj(member_file, file)
