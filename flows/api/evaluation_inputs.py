"""Resolves the releases, evaluation directory and config that `evaluate` and `predict` share."""

from collections.abc import Sequence
from pathlib import Path

from longcounsel.config import Config
from longcounsel.config.loader import build_config, load_config
from longcounsel.edition.layout import EVALUATION_DIRECTORY, RELEASE_DIRECTORY, SNAPSHOT_KEY, STAGED_RELEASE_DIRECTORY
from longcounsel.edition.snapshot import open_edition
from longcounsel.errors import InputError
from longcounsel.store import Store

from ...infra.stores import open_store

_RELEASE_DIRECTORIES = (RELEASE_DIRECTORY, STAGED_RELEASE_DIRECTORY)


def name_releases(release_stores: Sequence[Store]) -> list[str]:
    """Return a distinct name for each of `release_stores`: as many trailing parts of its location as that takes.

    A release inside an `OUT` is named after the `OUT`. Raise `InputError` if a release is listed twice.
    """
    locations = list(map(_get_canonical_location, release_stores))
    if repeated_location := next((location for location in locations if locations.count(location) > 1), None):
        raise InputError(f"{repeated_location} is listed twice: a training release is always tested on itself")
    split_locations = [location.split("/") for location in locations]
    paths = [parts[:-1] if parts[-1] in _RELEASE_DIRECTORIES else parts for parts in split_locations]
    for part_count in range(1, max(map(len, paths))):
        names = ["/".join(parts[-part_count:]) for parts in paths]
        if len(set(names)) == len(names):
            return names
    return locations


def resolve_output_store(release_store: Store, out: str | None, option: str = "--out") -> Store:
    """Return the evaluation directory of `release_store`: `out`, the value of `option`, if that is given."""
    location = _get_canonical_location(release_store)
    if out:
        return open_store(out)
    if location.count("/") == 2 and location.startswith("s3://"):
        raise InputError(f"the release is at the root of the bucket {location}: give {option}")
    parent_store = _find_parent_store(release_store)
    return (
        parent_store.get_child(EVALUATION_DIRECTORY)
        if parent_store
        else open_store(f"{location}-{EVALUATION_DIRECTORY}")
    )


def check_outside_release(output_store: Store, release_store: Store, option: str = "--out") -> None:
    """Raise an `InputError` that names `option` if `output_store` is inside `release_store`."""
    if f"{_get_canonical_location(output_store)}/".startswith(f"{_get_canonical_location(release_store)}/"):
        raise InputError(
            f"{output_store} lies inside the release, which is published as it is: choose another {option}"
        )


def resolve_feature_config(
    release_store: Store, config: Config | None, overrides: list[str], *, is_model_needed: bool
) -> Config:
    """Return `config`, or else that of the edition around `release_store` with `overrides`.

    With `is_model_needed`, raise `InputError` if none of these names a feature model.
    """
    if config:
        return config
    parent_store = _find_parent_store(release_store)
    if parent_store and parent_store.get(SNAPSHOT_KEY) is not None:
        return build_config(open_edition(parent_store).config.model_dump(mode="json"), overrides, str(parent_store))
    if is_model_needed and not overrides:
        raise InputError(f"{release_store} has no config: name the feature model with --config CONFIG|PRESET")
    return load_config("quickstart", overrides)


def _find_parent_store(release_store: Store) -> Store | None:
    parent_location, _, name = _get_canonical_location(release_store).rpartition("/")
    return open_store(parent_location or "/") if name in _RELEASE_DIRECTORIES else None


def _get_canonical_location(store: Store) -> str:
    return str(store).rstrip("/") if str(store).startswith("s3://") else Path(str(store)).resolve().as_posix()
