"""Maps the files of a release to paths in a Hugging Face repository, within the Hub's limits on file counts."""

from dataclasses import dataclass

import orjson

from longcounsel.errors import InputError
from longcounsel.hashing import compute_checksum
from longcounsel.release.format import CARD_FILE, MANIFEST_FILE, Manifest, is_run_file
from longcounsel.release.read import read_verified_file
from longcounsel.store import Store

MAX_UNGROUPED_RUNS = 9_000
"""The Hub allows 10,000 entries in a directory. The remainder is for the other files in the root."""
MAX_GROUPED_RUNS = 30_000
"""The Hub recommends fewer than 100,000 files in a repository, and a run has three."""


@dataclass(frozen=True)
class HubLayout:
    """The files to upload, by repository path."""

    store: Store
    manifest: Manifest
    store_keys: dict[str, str]
    """The key in `store` of each path outside `loaded_files`."""
    loaded_files: dict[str, bytes]
    """The card, and a manifest whose checksums describe the repository's paths."""
    checksums: dict[str, str]
    """The SHA-256 of every file, including the manifest."""

    def read_file(self, path: str) -> bytes:
        """Return the content for `path`. Raise `InputError` if the release changed after it was verified."""
        if path in self.loaded_files:
            return self.loaded_files[path]
        return read_verified_file(self.store, self.manifest, self.store_keys[path])


def build_hub_layout(store: Store, manifest: Manifest) -> HubLayout:
    """Return the layout of the verified release in `store`. It has only the files that `manifest` lists."""
    run_count = manifest.counts["trajectories"]
    store_keys = {path: key for key in manifest.checksums if (path := _get_repository_path(key, run_count))}
    card = store.get(CARD_FILE) or b""
    try:
        card.decode()
    except UnicodeDecodeError:
        raise InputError(f"{store}/{CARD_FILE} is not UTF-8, which the Hub requires: save it as UTF-8") from None
    # The publisher may have edited the card.
    checksums = {path: manifest.checksums[key] for path, key in store_keys.items()} | {
        CARD_FILE: compute_checksum(card)
    }
    manifest_data = store.get(MANIFEST_FILE) or b"{}"
    manifest_fields = orjson.loads(manifest_data)
    if manifest_fields.get("checksums") != manifest.checksums:
        raise InputError(f"{store}/{MANIFEST_FILE} changed during verification: wait for the run, then push again")
    if checksums != manifest.checksums:
        manifest_data = orjson.dumps(manifest_fields | {"checksums": checksums}, option=orjson.OPT_INDENT_2)
    loaded_files = {CARD_FILE: card, MANIFEST_FILE: manifest_data}
    return HubLayout(
        store, manifest, store_keys, loaded_files, checksums | {MANIFEST_FILE: compute_checksum(manifest_data)}
    )


def describe_hub_layout(run_count: int) -> str | None:
    """Return how the Hub's copy of a release with `run_count` runs differs from the release, or None if it does not."""
    if run_count > MAX_GROUPED_RUNS:
        return "The copy on the Hugging Face Hub has no run directories. The Parquet files have all turns and labels."
    if run_count > MAX_UNGROUPED_RUNS:
        return "On the Hugging Face Hub, the run directories are grouped under runs-0 to runs-f."
    return None


def _get_repository_path(key: str, run_count: int) -> str | None:
    """Return the path for `key` in a release of `run_count` runs, or None if the file is not uploaded."""
    if run_count <= MAX_UNGROUPED_RUNS or not is_run_file(key):
        return key
    if run_count > MAX_GROUPED_RUNS:
        return None
    run_id, *file_parts = key.split("/")[-3:]  # A downloaded release is already grouped.
    # A group depends only on the run id, so that adding a run moves no other.
    return "/".join([f"runs-{compute_checksum(run_id.encode())[0]}", run_id, *file_parts])
