"""Retains an edition's size, split and exclusions when a rerun omits the `--set` options that specified them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from longcounsel.config import Config
from longcounsel.config.quickstart import GENERAL_VALUES, is_quickstart
from longcounsel.edition.checkpoints import normalize_run_ids
from longcounsel.edition.layout import OVERRIDES_KEY, SNAPSHOT_KEY
from longcounsel.edition.review.flags import FlagLog
from longcounsel.edition.snapshot import has_failed_before_generation, read_last_config
from longcounsel.parsing.versioned import read_versioned
from longcounsel.store import Store

_SIZE_KEY = "dataset.trajectories"
_EXCLUDE_KEY = "filter.exclude"
_RETAINED_KEYS = (_SIZE_KEY, "split.seed", "split.by")


class OverriddenKeys(BaseModel):
    """The retained keys whose values came from `--set`. This is a stored format."""

    format: int = 1
    keys: list[str] = list(_RETAINED_KEYS)
    """Defaults to all retained keys: a 0.1.0 edition has no such file, so any of them may have been overridden."""
    excluded_run_ids: list[str] | None = None
    """The value of the last `--set filter.exclude`. If it is None, all of the last run's exclusions are retained."""

    def save(self, store: Store) -> None:
        """Write the keys to `store`, for `retain_settings` to read in the next run."""
        store.put(OVERRIDES_KEY, self.model_dump_json().encode())


@dataclass(frozen=True)
class RetainedSettings:
    config: Config
    overridden: OverriddenKeys
    messages: list[str]


def retain_settings(
    config: Config, overrides: Sequence[str], store: Store, regenerated_run_ids: Sequence[str] = ()
) -> RetainedSettings:
    """Return `config` with the value from the last run in `store` for each retained key that is not specified.

    A key is specified by `overrides`, or by the config file unless a previous `--set` overrode it. The config file can
    always increase the size of the edition, and add exclusions to those of a previous `--set`.

    Flagged trajectories are excluded too, except `regenerated_run_ids`, whose flagged versions this run replaces.
    """
    override_keys = _parse_override_keys(overrides)
    overridden_keys = [key for key in _RETAINED_KEYS if {key, key.partition(".")[0]} & override_keys]
    is_exclusion_overridden = _EXCLUDE_KEY in override_keys or (
        "filter" in override_keys and "exclude" in config.filter.model_fields_set
    )
    excluded_run_ids = list(config.filter.exclude) if is_exclusion_overridden else []
    last_config = read_last_config(store) if store.get(SNAPSHOT_KEY) is not None else None
    if last_config is None:
        return RetainedSettings(config, OverriddenKeys(keys=overridden_keys, excluded_run_ids=excluded_run_ids), [])
    last_overridden = (
        read_versioned(store, OVERRIDES_KEY, OverriddenKeys, "delete it", is_derived=True) or OverriddenKeys()
    )
    messages = []
    for key in [key for key in _RETAINED_KEYS if key not in overridden_keys]:
        section_name, field_name = key.split(".")
        section = getattr(config, section_name)
        value = getattr(section, field_name)
        last_value = getattr(getattr(last_config, section_name), field_name)
        is_larger = key == _SIZE_KEY and (value is None or (last_value is not None and value > last_value))
        if value != last_value and not (
            field_name in section.model_fields_set and (key not in last_overridden.keys or is_larger)
        ):
            config = _replace_value(config, section_name, field_name, last_value)
            overridden_keys += [key] * (key in last_overridden.keys)
            formatted_value = "null" if last_value is None else last_value
            messages.append(f"Keeping {key}={formatted_value} from the last run. Give --set {key}=VALUE to change it.")
    if not is_exclusion_overridden:
        excluded_run_ids = last_overridden.excluded_run_ids
        if excluded_run_ids is None:
            excluded_run_ids = list(last_config.filter.exclude)
        if missing_run_ids := _subtract_run_ids(excluded_run_ids, config.filter.exclude):
            config = _add_exclusions(config, missing_run_ids)
            messages.append(
                f"Keeping {', '.join(missing_run_ids)} in {_EXCLUDE_KEY} from the last run. "
                f"Give --set '{_EXCLUDE_KEY}=[]' to include them again."
            )
    if flagged_run_ids := _subtract_run_ids(
        FlagLog(store).list_flagged_run_ids(), [*config.filter.exclude, *regenerated_run_ids]
    ):
        config = _add_exclusions(config, flagged_run_ids)
        messages.append(
            f"Flagged in review, and so in {_EXCLUDE_KEY}: {', '.join(flagged_run_ids)}. "
            "Clear a flag in `longcounsel view` to include its trajectory again."
        )
    if restored_run_ids := _subtract_run_ids(last_config.filter.exclude, config.filter.exclude):
        messages.append(f"No longer in {_EXCLUDE_KEY}, and so included again: {', '.join(restored_run_ids)}.")
    return RetainedSettings(config, OverriddenKeys(keys=overridden_keys, excluded_run_ids=excluded_run_ids), messages)


def _add_exclusions(config: Config, run_ids: Sequence[str]) -> Config:
    return _replace_value(config, "filter", "exclude", (*config.filter.exclude, *run_ids))


def retain_preset_values(config: Config, config_name: str | None, overrides: Sequence[str], store: Store) -> Config:
    """Return `config` with those `GENERAL_VALUES` that the edition in `store` has, except for keys in `overrides`.

    This applies only if `config_name` is the `quickstart` preset, so that an edition of its former size resumes.
    """
    if not is_quickstart(config_name) or store.get(SNAPSHOT_KEY) is None or has_failed_before_generation(store):
        return config
    last_config = read_last_config(store)
    override_keys = _parse_override_keys(overrides)
    for (section_name, field_name), value in GENERAL_VALUES.items():
        is_overridden = not override_keys.isdisjoint((section_name, f"{section_name}.{field_name}"))
        if last_config and not is_overridden and getattr(getattr(last_config, section_name), field_name) == value:
            config = _replace_value(config, section_name, field_name, value)
    return config


def _parse_override_keys(overrides: Sequence[str]) -> set[str]:
    return {override.partition("=")[0].strip() for override in overrides}


def _replace_value(config: Config, section_name: str, field_name: str, value: Any) -> Config:
    section = getattr(config, section_name).model_copy(update={field_name: value})
    return config.model_copy(update={section_name: section})


def _subtract_run_ids(entries: Sequence[str], other_entries: Sequence[str]) -> list[str]:
    other_run_ids = normalize_run_ids(other_entries)
    return [run_id for key, run_id in normalize_run_ids(entries).items() if key not in other_run_ids]
