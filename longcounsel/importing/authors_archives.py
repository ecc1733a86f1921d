"""Extracts an edition of the authors' LongCounsel-8 from its zstd archive. It is synthetic, so it gets no mark."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from pydantic import BaseModel

from longcounsel.errors import InputError
from longcounsel.importing.archives import iter_members
from longcounsel.importing.write import stage_directory
from longcounsel.parsing.files import read_bytes
from longcounsel.release.format import AUTHORS_ARCHIVE_SUFFIX, MANIFEST_FILE, RUN_FILES, SPLIT_FILE
from longcounsel.release.read import parse_json
from longcounsel.release.verify import open_and_verify_release
from longcounsel.sources.types import ID_PATTERN
from longcounsel.store import validate_key

SCHEMA_VERSION = 3
_LICENCE_FILE = "LICENSE"


class _ManifestVersion(BaseModel):
    schema_version: int


class _DatasetEntry(BaseModel):
    archive: str
    archive_sha256: str
    split_file: str
    split_sha256: str


class _AuthorsManifest(BaseModel):
    datasets: dict[str, _DatasetEntry]


@dataclass(frozen=True)
class AuthorsArchive:
    path: Path
    manifest_directory: Path | None = None
    entry: _DatasetEntry | None = None
    """None if no manifest lists the archive."""


def find_authors_archive(source: Path) -> AuthorsArchive | None:
    """Return the edition at `source`, or None if `source` is not in the authors' packaging.

    `source` is an archive, its directory, the authors' manifest or its directory. Raise `InputError` if that leaves
    several editions.
    """
    source = source.absolute()  # Links are not resolved: in the Hub's cache, each file is a link to a blob.
    if source.name == MANIFEST_FILE:
        source = source.parent
    if source.is_dir():
        unlisted_archives = sorted(source.glob(f"*{AUTHORS_ARCHIVE_SUFFIX}")) if (source / SPLIT_FILE).is_file() else []
    elif source.is_file() and source.name.endswith(AUTHORS_ARCHIVE_SUFFIX):
        unlisted_archives = [source]
    else:
        return None
    listed_archives = [
        archive
        for directory in (source, *source.parents[:2])
        for archive in _read_manifest(directory)
        if archive.path.is_relative_to(source)
    ]
    archives = [archive for archive in listed_archives if archive.path.is_file()]
    if listed_archives and not archives:
        raise InputError(f"{listed_archives[0].path} is in {MANIFEST_FILE}, but is missing: download it")
    archives = archives or list(map(AuthorsArchive, unlisted_archives))
    if len(archives) > 1:
        raise InputError(
            "\n  ".join([f"{source} has several editions; give one of:", *(str(archive.path) for archive in archives)])
        )
    return next(iter(archives), None)


def _read_manifest(directory: Path) -> list[AuthorsArchive]:
    """Return the archives that the authors' manifest in `directory` lists, or none if there is no such manifest."""
    path = directory / MANIFEST_FILE
    data = read_bytes(path) if path.is_file() else b""
    if b'"schema_version"' not in data or b'"datasets"' not in data:
        return []
    if (version := parse_json(_ManifestVersion, data, str(path)).schema_version) > SCHEMA_VERSION:
        raise InputError(
            f"{path} has schema_version {version}, and this version reads {SCHEMA_VERSION}: upgrade longcounsel"
        )
    return [
        AuthorsArchive(directory / validate_key(entry.archive), directory, entry)
        for entry in parse_json(_AuthorsManifest, data, str(path)).datasets.values()
    ]


def extract_authors_archive(archive: AuthorsArchive, output_directory: Path) -> tuple[str, list[str]]:
    """Write the runs and the split file of `archive` to the new `output_directory`.

    Return the content id of the release, and sentences on its size and on what was checked.
    """
    split_path = archive.path.with_name(SPLIT_FILE)
    licence_path = (archive.manifest_directory or archive.path.parent) / _LICENCE_FILE
    if archive.manifest_directory and archive.entry:
        split_path = archive.manifest_directory / validate_key(archive.entry.split_file)
        _verify_checksum(archive.path, archive.entry.archive_sha256)
        _verify_checksum(split_path, archive.entry.split_sha256)
    with stage_directory(output_directory) as store:
        keys = set()
        for name, content in iter_members(archive.path, lambda name: _get_release_key(name) is not None):
            key = _get_release_key(name) or ""
            if key in keys:
                raise InputError(f"{archive.path} has {key} twice: give an archive of one edition")
            keys.add(key)
            store.put(key, content)
        for key, path in ((SPLIT_FILE, split_path), (_LICENCE_FILE, licence_path)):
            if path.is_file():
                store.put(key, read_bytes(path))
        if store.get(SPLIT_FILE) is None:
            raise InputError(f"{split_path} is missing: download it too")
        release, problems = open_and_verify_release(store)
        if release is None:
            raise InputError(problems[0].replace(str(store), str(archive.path)))
    return release.content_id, [
        f"Trajectories: {len(release.runs):,}. Sessions: {len(release.sessions):,}.",
        "The checksums match." if archive.entry else f"No {MANIFEST_FILE} lists the archive, so it has no checksum.",
        *[f"Problems that `longcounsel verify` lists: {len(problems):,}."] * bool(problems),
    ]


def _get_release_key(name: PurePosixPath) -> str | None:
    """Return the key in a release of the archive member `name`, or None if a release has no such file."""
    if name.name == SPLIT_FILE:
        return SPLIT_FILE
    run_id, _, file_name = "/".join(name.parts[-3:]).partition("/")
    return f"{run_id}/{file_name}" if file_name in RUN_FILES and re.fullmatch(ID_PATTERN, run_id) else None


def _verify_checksum(path: Path, expected_checksum: str) -> None:
    try:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}): download it") from None
    if checksum != expected_checksum.lower():
        raise InputError(f"{path} does not match its checksum in {MANIFEST_FILE}: download it again")
