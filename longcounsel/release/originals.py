"""Copies of a release's card and manifest as they were generated, used to detect a user's edits.

Each is named by its checksum and written before the switch, so that a copy matches the release even if the process is
killed.
"""

from collections.abc import Collection

from longcounsel.edition.layout import ORIGINALS_DIRECTORY, RELEASE_DIRECTORY
from longcounsel.hashing import compute_checksum
from longcounsel.release import format as release_format
from longcounsel.store import Store


def save_originals(output_store: Store, files: Collection[bytes]) -> None:
    """Save each of the contents in `files` in `output_store`, under its checksum."""
    for data in files:
        output_store.get_child(ORIGINALS_DIRECTORY).put(compute_checksum(data), data)


def prune_originals(output_store: Store, kept_files: Collection[bytes]) -> None:
    """Delete the originals in `output_store` whose content is not in `kept_files`."""
    originals_store = output_store.get_child(ORIGINALS_DIRECTORY)
    for key in set(originals_store.list()).difference(map(compute_checksum, kept_files)):
        originals_store.delete(key)


def read_published_checksums(output_store: Store) -> dict[str, str]:
    """Return the checksum that each file of the release in `output_store` had when it was published.

    The result is empty unless the manifest matches a saved original.
    """
    checksum = compute_checksum(output_store.get_child(RELEASE_DIRECTORY).get(release_format.MANIFEST_FILE) or b"")
    original = output_store.get_child(ORIGINALS_DIRECTORY).get(checksum)
    if not original or compute_checksum(original) != checksum:
        return {}
    return release_format.Manifest.model_validate_json(original).checksums | {release_format.MANIFEST_FILE: checksum}


def read_original_card(output_store: Store) -> bytes | None:
    """Return the card of the release in `output_store` as it was generated, or None if no original is known."""
    checksum = read_published_checksums(output_store).get(release_format.CARD_FILE)
    return output_store.get_child(ORIGINALS_DIRECTORY).get(checksum) if checksum else None
