"""The pointer from a schedule's root to its newest good edition. This is a stored format."""

from typing import Literal

from pydantic import BaseModel, Field

from longcounsel.edition.layout import EDITION_NAME_PATTERN, LAST_CONFIG_KEY, LATEST_POINTER_KEY, SNAPSHOT_KEY
from longcounsel.parsing.versioned import read_versioned
from longcounsel.store import Store


class LatestPointer(BaseModel):
    format: Literal[1] = 1
    edition: str = Field(pattern=r"^[\w-]+$")
    """The name of the edition's directory in the root. These names sort by date."""
    content_id: str


def read_latest_pointer(root: Store) -> LatestPointer | None:
    """Return the pointer in the schedule root `root`, or None if there is none."""
    return read_versioned(root, LATEST_POINTER_KEY, LatestPointer, "delete it")


def resolve_latest_edition(store: Store) -> Store:
    """Return the `OUT` of the latest edition if `store` is a schedule's root, and otherwise `store` itself."""
    pointer = read_latest_pointer(store) if store.get(SNAPSHOT_KEY) is None else None
    return store.get_child(pointer.edition) if pointer else store


def list_scheduled_editions(root: Store) -> list[str]:
    """Return the names of the editions that a schedule has begun in `root`, oldest first."""
    names = sorted(filter(EDITION_NAME_PATTERN.fullmatch, root.list_directories()))
    return [name for name in names if root.get_child(name).get(LAST_CONFIG_KEY) is not None]


def advance_latest_pointer(root: Store, edition_name: str, content_id: str) -> bool:
    """Point `root` to `edition_name` and `content_id`, or return False if it points to a newer edition.

    The caller must hold the lock of `root`.
    """
    current_pointer = read_latest_pointer(root)
    if current_pointer and current_pointer.edition > edition_name:
        return False
    root.put(
        LATEST_POINTER_KEY,
        LatestPointer(edition=edition_name, content_id=content_id).model_dump_json(indent=1).encode(),
    )
    return True
