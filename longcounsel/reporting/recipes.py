"""Lists what differs between the manifests of several releases."""

from collections import defaultdict
from collections.abc import Sequence

import orjson

from longcounsel.audits.base import AuditResult
from longcounsel.release.format import Manifest

_SHOWN_HASH_LENGTH = 12


class RecipeDifference(AuditResult, frozen=True):
    key: str
    """A config key, or one that starts with `sources.`, `models.`, `versions.` or `review.`."""
    values: list[str | None]
    """The value in each release. None if its manifest lacks the key, or it has no manifest."""


def find_recipe_differences(manifests: Sequence[Manifest | None]) -> list[RecipeDifference]:
    """Return each setting, source, model and version that differs among the `manifests` that are not None."""
    descriptions = [_describe_manifest(manifest) if manifest else None for manifest in manifests]
    recorded = [description for description in descriptions if description is not None]
    return [
        RecipeDifference(key=key, values=[(description or {}).get(key) for description in descriptions])
        for key in sorted(set().union(*recorded))
        if len({description.get(key) for description in recorded}) > 1
    ]


def _describe_manifest(manifest: Manifest) -> dict[str, str]:
    """Return the text of each value of `manifest` by dotted key. A source is identified by its hash, not its name."""
    hashes_by_key = defaultdict(list)
    for source in manifest.sources:
        hashes_by_key[f"sources.{source.role}"].append(source.sha256[:_SHOWN_HASH_LENGTH])
    values = manifest.resolved_recipe | {key: f"sha256 {', '.join(hashes)}" for key, hashes in hashes_by_key.items()}
    for role, model in manifest.models.items():
        served_name = f", served as {model.served_name}" if model.served_name not in (None, model.name) else ""
        values[f"models.{role}"] = (
            f"{'@'.join(filter(None, (model.name, model.revision)))} ({model.engine}{served_name})"
        )
    if judge := manifest.models.get("judge"):  # The recipe has only the speakers' settings.
        values |= {f"models.judge.{key}": value for key, value in judge.settings.items()}
    values |= {f"versions.{name}": version for name, version in manifest.versions.items()}
    values |= {f"review.{action}": ", ".join(sorted(runs)) or None for action, runs in manifest.review}
    return {
        key: value if isinstance(value, str) else orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
        for key, value in values.items()
        if value is not None
    }
