"""Replaces `OUT/release` with the release staged beside it, and keeps every file that a user added or edited."""

import contextlib
import ctypes
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from longcounsel.edition.generated_files import back_up_file
from longcounsel.edition.layout import RELEASE_DIRECTORY, STAGED_RELEASE_DIRECTORY, SWITCH_MARKER_KEY
from longcounsel.hashing import compute_checksum
from longcounsel.release import format as release_format
from longcounsel.release.originals import read_published_checksums
from longcounsel.release.read import read_manifest
from longcounsel.store import DirectoryStore, Store, is_partial_file, map_concurrently

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


def switch_release(output_store: Store, staged_keys: Collection[str]) -> None:
    """Replace the release in `output_store` with the verified staged files `staged_keys`, including the manifest."""
    if not (isinstance(output_store, DirectoryStore) and _exchange_directories(output_store, staged_keys)):
        output_store.put(SWITCH_MARKER_KEY, b"")
        finish_switch(output_store)


def finish_switch(output_store: Store) -> None:
    """Copy the staged release in `output_store` over the old one if the switch marker shows that it is complete.

    Readers use the staged release until the copy ends. This handles stores that cannot exchange two directories, and
    a run that was killed during the copy.
    """
    release_store = output_store.get_child(RELEASE_DIRECTORY)
    staged_store = output_store.get_child(STAGED_RELEASE_DIRECTORY)
    if output_store.get(SWITCH_MARKER_KEY) is not None and (manifest := read_manifest(staged_store)):
        stale_keys = _back_up_changes(output_store, {*manifest.checksums, release_format.MANIFEST_FILE})

        def copy_file(key: str) -> None:
            current_data = release_store.get(key)
            if current_data is None or compute_checksum(current_data) != manifest.checksums.get(key):
                release_store.put(key, staged_store.get(key) or b"")

        # Copy the run directories first, so that the split file never lists a missing run.
        list(map_concurrently(release_store, copy_file, [key for key in manifest.checksums if "/" in key]))
        list(map_concurrently(release_store, copy_file, [key for key in manifest.checksums if "/" not in key]))
        _delete_files(release_store, stale_keys)
        copy_file(release_format.MANIFEST_FILE)
    output_store.delete(SWITCH_MARKER_KEY)
    discard_staged_release(output_store)


def discard_staged_release(output_store: Store) -> None:
    """Delete the staged release in `output_store`, if there is one."""
    staged_store = output_store.get_child(STAGED_RELEASE_DIRECTORY)
    if isinstance(staged_store, DirectoryStore):
        shutil.rmtree(staged_store.root, ignore_errors=True)
    else:
        _delete_files(staged_store, staged_store.list())


def _back_up_changes(output_store: Store, staged_keys: Collection[str]) -> list[str]:
    """Back up each user-modified file that the switch would overwrite or delete. Return the keys to delete."""
    release_store = output_store.get_child(RELEASE_DIRECTORY)
    staged_store = output_store.get_child(STAGED_RELEASE_DIRECTORY)
    published_checksums = read_published_checksums(output_store)
    affected_keys = [
        key
        for key in release_store.list()
        if key in staged_keys or key in published_checksums or release_format.is_run_file(key)
    ]

    def back_up_if_changed(key: str) -> None:
        data = release_store.get(key) or b""
        if compute_checksum(data) != published_checksums.get(key) and data != staged_store.get(key):
            back_up_file(output_store, f"{RELEASE_DIRECTORY}/{key}", data)

    list(map_concurrently(release_store, back_up_if_changed, affected_keys))
    return [key for key in affected_keys if key not in staged_keys]


def _exchange_directories(output_store: DirectoryStore, staged_keys: Collection[str]) -> bool:
    """Swap the staged release in with one system call. Return False where that is impossible, as on NFS."""
    release_path = output_store.get_path(RELEASE_DIRECTORY)
    staged_path = output_store.get_path(STAGED_RELEASE_DIRECTORY)
    # An exchange would replace a symbolic link, or remove the working directory of the caller's shell.
    if release_path.is_symlink() or release_path in (Path.cwd(), *Path.cwd().parents):
        return False
    try:
        if not release_path.exists():
            staged_path.rename(release_path)
            return True
        _link_user_files(release_path, staged_path, {*staged_keys, *_back_up_changes(output_store, staged_keys)})
        if ctypes.CDLL(None).renameat2(_AT_FDCWD, bytes(staged_path), _AT_FDCWD, bytes(release_path), _RENAME_EXCHANGE):
            return False
    except (OSError, AttributeError):
        return False
    discard_staged_release(output_store)
    return True


def _link_user_files(release_path: Path, staged_path: Path, generated_keys: set[str]) -> None:
    """Hard-link each entry of `release_path` outside `generated_keys` into `staged_path`, and copy directory modes."""
    generated_directories = {str(parent) for key in generated_keys for parent in Path(key).parents}
    for parent, directories, files in os.walk(release_path, onerror=_raise_error):
        relative_directory = Path(parent).relative_to(release_path)
        directory_links = [name for name in directories if Path(parent, name).is_symlink()]
        user_names = [
            name
            for name in files + directory_links
            if str(relative_directory / name) not in generated_keys and not is_partial_file(name)
        ]
        if user_names or str(relative_directory) not in generated_directories:
            (staged_path / relative_directory).mkdir(parents=True, exist_ok=True)
        for name in user_names:
            os.link(Path(parent, name), staged_path / relative_directory / name, follow_symlinks=False)
        if (staged_path / relative_directory).exists():
            shutil.copystat(parent, staged_path / relative_directory)


def _raise_error(error: OSError) -> None:
    raise error


def _delete_files(store: Store, keys: Collection[str]) -> None:
    """Delete `keys`, and the directories that this leaves empty, which other tools would treat as runs."""
    list(map_concurrently(store, store.delete, keys))
    if isinstance(store, DirectoryStore):
        for directory in sorted({parent for key in keys for parent in Path(key).parents[:-1]}, reverse=True):
            with contextlib.suppress(OSError):
                (store.root / directory).rmdir()
