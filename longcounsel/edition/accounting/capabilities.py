"""What a server was found to accept for a model's settings. This is a stored format."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, Field

from longcounsel.config import ModelSettings, ModelSetup
from longcounsel.config.roles import ModelRole
from longcounsel.edition.layout import get_capabilities_directory, get_capabilities_key
from longcounsel.hashing import compute_digest
from longcounsel.parsing.versioned import read_versioned
from longcounsel.store import Store

ApiName = Literal["openai", "anthropic"]
FormFormat = Literal["json_schema", "json_object", "text"]


class RequestProfile(BaseModel):
    """How to send one type of request: sampled or greedy."""

    options: list[str] = []
    """The names of the optional parts of a request that the server accepts."""
    thinking_switch: str | None = None
    """The name of the fields that stop the model from thinking, if it needs any."""
    thinking_tokens: int = 0
    """The tokens that are added to the output limit for reasoning."""


class ServerCapabilities(BaseModel):
    """It holds no URL, credential or text from the server other than its version."""

    format: int = 1
    engine_version: str = ""
    api: ApiName | None = None
    """None for the `cpu` engine, which sends no HTTP request."""
    path_suffix: str = ""
    """What the base URL lacks, such as `/v1`."""
    key_header: str = "Authorization"
    token_limit_field: str = "max_tokens"
    has_system_role: bool = True
    max_temperature: float = 2
    sampled: RequestProfile = Field(default_factory=RequestProfile)
    greedy: RequestProfile = Field(default_factory=RequestProfile)
    form_format: FormFormat = "text"
    has_logprobs: bool = False
    always_thinks: bool = False
    unapplied_settings: dict[str, str] = {}
    """The reason for each setting that has no effect, by its key in the `model` section."""
    is_stale: bool = False
    """True if the server has since refused these requests, so that the next start must probe it again."""


def read_capabilities(store: Store, model: ModelSettings, url: str | None) -> ServerCapabilities | None:
    """Return what `store` has on the server at `url` for `model`, or None. `url` is None for a local engine."""
    return _read_record(store, _get_record_key(model, url))


def write_capabilities(store: Store, model: ModelSettings, url: str | None, capabilities: ServerCapabilities) -> None:
    """Write the `capabilities` of the server at `url` for `model` to `store`."""
    store.put(_get_record_key(model, url), capabilities.model_dump_json(indent=1).encode())


def list_capabilities(store: Store, model: ModelSettings) -> list[ServerCapabilities]:
    """Return the capabilities of every server that has served `model` for `store`. Those in use come first."""
    current_keys = {_get_record_key(model, url) for url in model.urls or [None]}
    keys = store.list(get_capabilities_directory(_compute_identity_digest(model)))
    records = (_read_record(store, key) for key in sorted(keys, key=lambda key: (key not in current_keys, key)))
    return [record for record in records if record]


def describe_unapplied_settings(
    setup: ModelSetup, role_capabilities: Mapping[ModelRole, ServerCapabilities]
) -> list[str]:
    """Return a sentence for each setting of `setup` that one of its `role_capabilities` lists as not applied."""
    sentences = (
        f"{setup.section}: {key} is not applied, since {reason}."
        for capabilities in role_capabilities.values()
        for key, reason in capabilities.unapplied_settings.items()
    )
    return list(dict.fromkeys(sentences))


def _read_record(store: Store, key: str) -> ServerCapabilities | None:
    return read_versioned(store, key, ServerCapabilities, "delete it to probe the server again", is_derived=True)


def _compute_identity_digest(model: ModelSettings) -> str:
    return compute_digest(model.identity | {"questions_per_call": None})


def _get_record_key(model: ModelSettings, url: str | None) -> str:
    transport = model.model_dump(include={"engine", "headers", "api", "service_tier", "logprobs"})
    return get_capabilities_key(_compute_identity_digest(model), compute_digest([url, transport]))
