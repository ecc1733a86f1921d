"""The editions under a schedule's root: the name, seed and cue bank of each."""

from datetime import UTC, datetime

from longcounsel.config import Config
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.latest import read_latest_pointer
from longcounsel.edition.layout import (
    EDITION_NAME_FORMAT,
    EVIDENCE_STEM,
    FROZEN_BANK_KEY,
    LAST_CONFIG_KEY,
    SNAPSHOT_KEY,
    get_bank_key,
)
from longcounsel.edition.snapshot import needs_probe, require_last_config
from longcounsel.errors import InputError
from longcounsel.hashing import derive_seed
from longcounsel.publishing.model_entries import get_public_model_name
from longcounsel.sources.cue_bank_file import cache_cue_bank, dump_cue_bank
from longcounsel.store import Store


def check_root(root: Store) -> None:
    """Raise `InputError` if `root` contains a single edition, and so cannot be the root of a schedule."""
    if root.get(SNAPSHOT_KEY) is not None:
        raise InputError(
            f"{root} holds a single edition, and a schedule needs a directory for many: choose another --out"
        )


def format_edition_name(scheduled_time: datetime) -> str:
    """Return the name of the edition for `scheduled_time`, in UTC."""
    return scheduled_time.astimezone(UTC).strftime(EDITION_NAME_FORMAT)


def derive_edition_config(config: Config, root: Store, name: str, carry_cues: bool) -> Config:
    """Return `config` with the seed and cue bank of the edition `name` under `root`.

    With `carry_cues`, the bank is the one that the latest edition's evidence kept, if there is one. An edition that has
    started keeps its bank, so the result is the same on every attempt, whatever was added to `root` since the first.
    """
    cue_paths = config.sources.cues
    should_probe = config.cues.probe
    if root.get_child(name).get(LAST_CONFIG_KEY) is not None:
        last_config = require_last_config(root.get_child(name))
        cue_paths = last_config.sources.cues
        should_probe = last_config.cues.probe
    elif bank := _read_inherited_bank(root, carry_cues):
        cue_paths = (str(cache_cue_bank(bank, FROZEN_BANK_KEY)),)
        should_probe = False
    return config.model_copy(
        update={
            "dataset": config.dataset.model_copy(update={"seed": derive_seed(config.dataset.seed, name)}),
            "sources": config.sources.model_copy(update={"cues": cue_paths}),
            "cues": config.cues.model_copy(update={"probe": should_probe}),
        }
    )


def freeze_bank(root: Store, edition: Edition) -> None:
    """Store the final cue bank of `edition` in `root`, unless `root` has one or a probe is pending.

    Later editions inherit it, so that upgrades and later probes do not change their bank.
    """
    if root.get(FROZEN_BANK_KEY) is None and not needs_probe(edition):
        cue_sources = [source for source in edition.sources.provenance if source.role == "cues"]
        credit = "; ".join(f"{source.name} (licence: {source.licence}): {source.note}" for source in cue_sources)
        probe_note = (
            f", after a probe pruned it on {get_public_model_name(edition.config.resolve_role('client').model.name)}"
            * edition.config.cues.probe
        )
        root.put(FROZEN_BANK_KEY, dump_cue_bank(edition.sources.cues, provenance=f"frozen from {credit}{probe_note}"))


def _read_inherited_bank(root: Store, carry_cues: bool) -> bytes | None:
    latest = read_latest_pointer(root) if carry_cues else None
    return (latest and root.get_child(latest.edition).get(get_bank_key(EVIDENCE_STEM))) or root.get(FROZEN_BANK_KEY)
