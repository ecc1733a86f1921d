"""The config schema: what to generate (`dataset`, `sources`, `model`, `cues`), and how to audit and run it."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt, field_validator, model_validator

from longcounsel.config.audit_settings import AuditSettings
from longcounsel.config.base import Section
from longcounsel.config.card_settings import CardSettings
from longcounsel.config.cue_settings import CueSettings
from longcounsel.config.languages import DEFAULT_LANGUAGE, normalize_language
from longcounsel.config.model_settings import ModelSettings, PriceSettings, VllmSettings
from longcounsel.config.roles import BASE_SECTION, ROLES, ModelRole, RoleOverrides, get_server_identity
from longcounsel.config.source_settings import SourcePaths, SourceSettings
from longcounsel.parsing.files import convert_to_snake_case
from longcounsel.parsing.urls import has_login_or_query, is_http_url, is_loopback_url
from longcounsel.phq8 import MAX_VISITS, PAPER_INTERVAL_DAYS, TrajectoryType

Seed = Annotated[StrictInt, Field(ge=0, lt=2**63)]


STUDY_KEYS = ("interval_days", "language", "courses_per_client", "match_by")
"""The keys of `dataset` that a recipe has only if they differ from the paper's design."""


def _restore_norwegian(value: object) -> object:
    """Return the tag `no` for False, which is how YAML reads it."""
    return "no" if value is False else value


class DatasetSettings(Section):
    seed: Seed = 0
    """The seed from which every random draw derives."""
    trajectories: StrictInt | None = Field(default=10, ge=1, le=1_000_000)
    """If it is raised later, only the new trajectories are generated. With `null`, the whole design is generated."""
    sessions: StrictInt = Field(default=5, ge=1, le=MAX_VISITS)
    """The number of visits in a trajectory. A visit that its course skips has no session."""
    interval_days: StrictInt = Field(default=PAPER_INTERVAL_DAYS, ge=1, le=3650)
    """The days between two visits."""
    language: Annotated[str, BeforeValidator(_restore_norwegian), AfterValidator(normalize_language)] = DEFAULT_LANGUAGE
    """The language of the dialogue, as a tag or an English name."""
    courses_per_client: StrictInt | None = Field(default=None, ge=1, le=10_000)
    """Generate each client under this many courses, as a matched set."""
    match_by: str | None = Field(default=None, min_length=1, max_length=100)
    """An attribute. The profiles of a case that differ in it get the same courses and states, as a matched set."""
    exchanges: StrictInt = Field(default=20, ge=1, le=100)
    """The number of counselor-client exchanges in a session."""
    cues_per_item: StrictInt = Field(default=2, ge=1, le=20)
    """The number of cues that are drawn for each PHQ-8 item."""
    experiences: bool = True
    """Have the model rewrite each visit's cues as the client's own experiences. If false, the client sees its cues."""
    self_reports: StrictInt = Field(default=2, ge=1, le=20)
    """The number of times that the client answers the PHQ-8 after a session."""
    thinking: Literal["visit", "turn"] = "visit"
    """When a speaker with a `model.thinking_budget` thinks: once to prepare a visit, or before every turn."""
    attempts: StrictInt = Field(default=8, ge=1, le=50)
    """The number of attempts for each turn, note or self-report before the trajectory is dropped."""
    mix: dict[TrajectoryType, Annotated[float, Field(ge=0)]] | None = None
    """Weights of trajectory types, such as `{worsening: 2, stable: 1}`. Unset keeps the source's own mix."""

    @field_validator("match_by")
    @classmethod
    def _normalize_match_by(cls, name: str | None) -> str | None:
        if name is not None and not convert_to_snake_case(name):
            raise ValueError("should be the name of an attribute, such as gender")
        return name and convert_to_snake_case(name)

    @field_validator("mix")
    @classmethod
    def _check_mix_weights(cls, mix: dict[TrajectoryType, float] | None) -> dict[TrajectoryType, float] | None:
        if mix is not None and not any(mix.values()):
            raise ValueError("give at least one type a weight above 0")
        return mix

    @model_validator(mode="after")
    def _check_mix_sessions(self) -> Self:
        for trajectory_type, weight in (self.mix or {}).items():
            if weight and self.sessions < (min_sessions := {"stable": 1, "fluctuating": 3}.get(trajectory_type, 2)):
                raise ValueError(
                    f"mix asks for {trajectory_type} trajectories, so set dataset.sessions to {min_sessions} or more"
                )
        return self


class RunSettings(Section):
    ray_address: str | None = None
    """The address of an existing Ray cluster. If unset, a private cluster is started on loopback."""
    max_in_flight: StrictInt = Field(default=512, ge=1, le=10_000)
    """The maximum number of concurrent sessions on one replica. Below it, concurrency is tuned automatically."""
    request_timeout: float = Field(default=600, gt=0)
    """The seconds without data from the server after which a request is retried."""
    outage_timeout: float = Field(default=60, gt=0)
    """The seconds in which every request fails, after which a replica or the store counts as unavailable."""
    accept_models: SourcePaths = ()
    """Model names that replies may report besides the first one seen. Any other name stops the run."""
    detect_truncation: bool = True
    """Stop if the server's token counts show that it truncates prompts."""
    max_total_tokens: int | None = Field(default=None, ge=1)
    """Stop, resumably, once this many input and output tokens have been spent on `OUT`.

    If neither cap is set, a run stops at three times its estimate for models on remote hosts.
    """
    max_cost: float | None = Field(default=None, gt=0)
    """Stop, resumably, once the cost of `OUT`, computed from `prices`, reaches this amount."""
    notify_url: str | None = None
    """The URL that receives a JSON POST on a failure, a stall or a failed gate."""
    stall_timeout: float = Field(default=900, gt=0)
    """The seconds without a model reply that count as a stall. It is also the timeout for a rate limit."""

    @field_validator("ray_address")
    @classmethod
    def _check_ray_address(cls, address: str | None) -> str | None:
        # Ray repeats the address in its errors and logs.
        if address is not None and has_login_or_query(address):
            raise ValueError("holds a login or query; write HOST:PORT, and give a token through RAY_AUTH_TOKEN")
        return address

    @field_validator("notify_url")
    @classmethod
    def _check_notify_url(cls, url: str | None) -> str | None:
        if url is not None and not is_http_url(url.strip()):
            raise ValueError("should be a URL that starts with http:// or https://")
        return url


class FilterSettings(Section):
    max_dropped: float = Field(default=0.05, ge=0, le=1)
    """The share of dropped trajectories above which the run fails."""
    exclude: SourcePaths = ()
    """The run ids of trajectories to leave out of the release. Their checkpoints are kept."""


class SplitSettings(Section):
    seed: Seed = 0
    """The seed of the split. It is independent of `dataset.seed`, so a test client stays one in later editions."""
    by: Literal["case", "trajectory"] = "case"
    """`case` keeps all trajectories of a case in one split. With `trajectory`, as in the paper, cases overlap."""


class Config(Section):
    dataset: DatasetSettings = DatasetSettings()
    sources: SourceSettings = SourceSettings()
    model: ModelSettings = ModelSettings()
    roles: RoleOverrides = RoleOverrides()
    cues: CueSettings = CueSettings()
    filter: FilterSettings = FilterSettings()
    split: SplitSettings = SplitSettings()
    audit: AuditSettings = AuditSettings()
    card: CardSettings = CardSettings()
    vllm: VllmSettings = VllmSettings()
    prices: PriceSettings | None = None
    run: RunSettings = RunSettings()

    def resolve_role(self, role: ModelRole) -> "Config":
        """Return this config with the `model`, `vllm` and `prices` of `role`, and no roles."""
        overrides = getattr(self.roles, role)
        sections = overrides.override_sections(role, self.model, self.vllm, self.prices) if overrides else {}
        return self.model_copy(update=sections | {"roles": RoleOverrides()})

    def resolve_role_models(self) -> dict[ModelRole, ModelSettings]:
        """Return the model settings of each role."""
        return {role: self.resolve_role(role).model for role in ROLES}

    def list_model_setups(self) -> list["ModelSetup"]:
        """Return the distinct models that the roles use. Roles that differ only in request settings share one."""
        base_identity = get_server_identity(self.model, self.vllm, self.prices)
        setups: dict[str, ModelSetup] = {}
        for role in ROLES:
            config = self.resolve_role(role)
            identity = get_server_identity(config.model, config.vllm, config.prices)
            section = BASE_SECTION if identity == base_identity else f"roles.{role}"
            setups.setdefault(identity, ModelSetup(section, config, {})).role_models[role] = config.model
        return list(setups.values())

    @model_validator(mode="after")
    def _check_matched_split(self) -> Self:
        if self.split.by == "trajectory" and (self.dataset.match_by or (self.dataset.courses_per_client or 1) > 1):
            raise ValueError(
                "split.by=trajectory would divide the matched sets of dataset.match_by or dataset.courses_per_client "
                "between splits; set split.by to case"
            )
        return self

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        setups = self.list_model_setups()
        for setup in setups if self.run.max_cost else ():
            is_free = setup.config.model.engine != "endpoint" and any(other.config.prices for other in setups)
            if not (setup.config.prices or is_free):
                key = "prices" if setup.section == BASE_SECTION else f"{setup.section}.prices"
                raise ValueError(f"run.max_cost needs {key}.input and {key}.output; set them, or use max_total_tokens")
        return self


@dataclass(frozen=True)
class ModelSetup:
    """One model with its servers. It has its own replicas, admission, prices and ledger entries."""

    section: str
    """The config section that defines it: `model`, or one such as `roles.judge`."""
    config: Config
    """The config of its first role, from `Config.resolve_role`."""
    role_models: dict[ModelRole, ModelSettings]
    """The request settings of each role that it serves."""

    @property
    def is_remote(self) -> bool:
        return not all(map(is_loopback_url, self.config.model.urls))

    def group_roles(self) -> list[tuple[ModelSettings, list[ModelRole]]]:
        """Return each distinct value of `role_models` with the roles that have it."""
        groups: dict[str, tuple[ModelSettings, list[ModelRole]]] = {}
        for role, settings in self.role_models.items():
            groups.setdefault(settings.model_dump_json(), (settings, []))[1].append(role)
        return list(groups.values())

    def qualify_message(self, message: object) -> str:
        """Return `message` after the name of a role's section, with `qualify_keys` applied."""
        return str(message) if self.section == BASE_SECTION else f"{self.section}: {self.qualify_keys(str(message))}"

    def qualify_keys(self, text: str) -> str:
        """Return `text`, which names keys of `model`, with the keys of this section instead."""
        key_pattern = rf"(?<![\w./-])model\.(?=(?:{'|'.join(ModelSettings.model_fields)})\b)"
        return re.sub(key_pattern, f"{self.section}.", text)
