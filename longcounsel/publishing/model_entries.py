"""Describes each role's model for the manifest, with no URL, path or credential."""

import re
from pathlib import PurePath
from typing import Any

from longcounsel.config import Config
from longcounsel.config.roles import ROLES, ModelRole
from longcounsel.edition.accounting.capabilities import list_capabilities
from longcounsel.edition.accounting.model_pins import read_pin
from longcounsel.parsing.validation import HIDDEN, format_key
from longcounsel.release.format import ModelEntry
from longcounsel.store import Store
from longcounsel.text import strip_control_characters


def build_model_entries(config: Config, store: Store) -> dict[ModelRole, ModelEntry]:
    """Return the entry of each role of `config`, with the pins and capabilities in `store`."""
    entries: dict[ModelRole, ModelEntry] = {}
    for setup in config.list_model_setups():
        pin = read_pin(store, setup)
        for role, model in setup.role_models.items():
            settings = {key: sanitize_setting(key, value) for key, value in model.identity.items()}
            records = list_capabilities(store, model)
            record = next(iter(records), None)
            revision = settings.pop("revision")
            entries[role] = ModelEntry(
                name=settings.pop("name"),
                revision=pin.commit or revision,
                served_name=pin.served_name and get_public_model_name(pin.served_name),
                engine=model.engine,
                engine_version=record and record.engine_version,
                api=record and record.api,
                settings=settings,
                unapplied_settings={
                    key: reason for record in reversed(records) for key, reason in record.unapplied_settings.items()
                },
                form_format=record and record.form_format,
                has_logprobs=record and record.has_logprobs,
                always_thinks=record and record.always_thinks,
                precision_flags=pin.precision_flags,
            )
    return {role: entries[role] for role in ROLES}


def get_public_model_name(name: str) -> str:
    """Return the model's `name`, without the directories of a local path."""
    name = strip_control_characters(name)
    return name if re.fullmatch(r"\w[\w.:-]*(/[\w.:-]+)?", name) else PurePath(name).name


def sanitize_setting(key: str, value: Any) -> Any:
    """Return `value`, the setting with the plain or dotted `key`, in the form that may be published."""
    match key.rpartition(".")[2]:
        case "name":
            return get_public_model_name(value)
        case "revision":
            return value and strip_control_characters(value)
        case "extra_body":
            return _hide_free_text(value)
    return value


def _hide_free_text(value: Any) -> Any:
    """Return the JSON `value` with each string hidden that is not a plain name, since it may be a URL or a secret."""
    if isinstance(value, dict):
        return {
            key: HIDDEN if re.search(r"key|secret|password|user", key, re.IGNORECASE) else _hide_free_text(child)
            for key, child in value.items()
        }
    if isinstance(value, list):
        return list(map(_hide_free_text, value))
    return format_key(value) if isinstance(value, str) else value
