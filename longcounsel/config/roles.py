"""The `roles` section of a config, in which the counselor, the client and the judge can each override `model`."""

from collections.abc import Iterable
from typing import Any, Literal, get_args
from urllib.parse import urlsplit

from pydantic import SerializerFunctionWrapHandler, ValidationError, model_serializer

from longcounsel.config.base import Section
from longcounsel.config.model_settings import ModelFields, ModelSettings, PriceSettings, VllmSettings
from longcounsel.hashing import compute_digest
from longcounsel.parsing.validation import format_validation_error

ModelRole = Literal["counselor", "client", "judge"]
ROLES: tuple[ModelRole, ...] = get_args(ModelRole)
SPEAKER_ROLES: tuple[ModelRole, ...] = ("counselor", "client")
BASE_SECTION = "model"
_SERVER_KEYS = {"engine", "name", "revision", "urls", "api_key_env", "headers"}


class RoleSettings(ModelFields):
    """Only the keys that are set count. The defaults of the others are never used."""

    vllm: VllmSettings | None = None
    """Overrides keys of the `vllm` section for this role's servers."""
    prices: PriceSettings | None = None
    """The prices of this role's model."""

    def override_sections(
        self, role: ModelRole, model: ModelSettings, vllm: VllmSettings, prices: PriceSettings | None
    ) -> dict[str, Any]:
        """Return the sections `model`, `vllm` and `prices` with the overrides of `role`, by name.

        What describes another engine, host or model is not inherited. Raise `ValueError` if the result is invalid.
        """
        overrides = self.model_dump(exclude={"vllm", "prices"})
        engine = overrides.setdefault("engine", "endpoint" if self.urls else model.engine)
        is_same_model = engine == model.engine and overrides.get("name", model.name) == model.name
        excluded_keys = set() if is_same_model else {"revision"}
        if engine != model.engine:
            excluded_keys |= {"urls", "questions_per_call"}
        if not _list_origins(self.urls) <= _list_origins(model.urls):
            excluded_keys |= {"api_key_env", "headers"}  # a key must never go to another host
        if self.reasoning_effort or self.thinking_budget is not None:
            excluded_keys |= {"reasoning_effort", "thinking_budget"}
        try:
            role_model = ModelSettings.model_validate(model.model_dump(exclude=excluded_keys) | overrides)
        except ValidationError as error:
            message = format_validation_error(error, ModelSettings).replace("model.", f"roles.{role}.")
            raise ValueError(f"roles.{role}: {message}") from None
        vllm_overrides = self.vllm.model_dump(exclude_unset=True) if self.vllm else {}
        return {
            "model": role_model,
            "vllm": vllm.model_copy(update=({} if is_same_model else {"replicas": None}) | vllm_overrides),
            "prices": self.prices if "prices" in self.model_fields_set or not is_same_model else prices,
        }

    @model_serializer(mode="wrap")
    def _serialize_set_keys(self, serialize: SerializerFunctionWrapHandler):  # noqa: ANN202 - keeps the JSON Schema
        """Omit the keys that are not set, so that a stored config overrides the same keys when it is read."""
        values = {key: value for key, value in serialize(self).items() if key in self.model_fields_set}
        if self.vllm and "vllm" in values:
            values["vllm"] = {key: value for key, value in values["vllm"].items() if key in self.vllm.model_fields_set}
        return values


class RoleOverrides(Section):
    counselor: RoleSettings | None = None
    """The model for the counselor's turns and notes."""
    client: RoleSettings | None = None
    """The model for the client's experiences, turns, notes and self-reports, and for cue probes."""
    judge: RoleSettings | None = None
    """The model that screens each session and reads the edition for the audits."""


def get_server_identity(model: ModelSettings, vllm: VllmSettings, prices: PriceSettings | None) -> str:
    """Return a digest of the settings in `model`, `vllm` and `prices` that roles must share to share replicas."""
    return compute_digest(
        [
            model.model_dump(include=_SERVER_KEYS),
            vllm.model_dump() if model.engine == "vllm" else None,
            prices and prices.model_dump(),
        ]
    )


def get_context_role(context: str) -> ModelRole:
    """Return the role that answers the requests of a session whose `Request.context` is `context`."""
    if context == "planner":
        return "counselor"
    return context if context in ("counselor", "judge") else "client"


def _list_origins(urls: Iterable[str]) -> set[tuple[str, str]]:
    return {(parts.scheme, parts.netloc.lower()) for parts in map(urlsplit, urls)}
