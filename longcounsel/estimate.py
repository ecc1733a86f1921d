"""Estimates all the model calls of a run: its sessions, its cue probe and its audits."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from longcounsel.config import Config, ModelSettings, ModelSetup
from longcounsel.config.languages import is_english
from longcounsel.config.roles import ROLES, ModelRole
from longcounsel.dialogue.estimate import GenerationEstimate, count_sessions, estimate_call, estimate_generation
from longcounsel.edition.planning import Trajectory
from longcounsel.llm.protocol import Usage, sum_usage
from longcounsel.llm.questionnaire import PHQ8, QuestionnaireReader
from longcounsel.sources.types import Sources

_SERVER_PROBE_USAGE = Usage(8, 2500, 0, 300)
"""The test requests for one role."""
_CONTROL_CALL_COUNT = 12
_INSTRUCTION_TOKENS = 650
"""What a judge's prompt has besides the transcript."""
_SHORT_PROMPT_TOKENS = 300
_STORED_BYTES_PER_TOKEN = 24
_CUE_TOKENS = 25
_REPLY_TOKENS = 60
_COMPARED_SESSION_COUNT = 3
"""The sessions in one prompt that asks for contradictions."""


@dataclass(frozen=True)
class RunEstimate:
    config: Config
    generation: GenerationEstimate
    role_usage: dict[ModelRole, Usage]
    """The usage of generation, the probes and the audits, if the judge passes its controls."""
    context_tokens: dict[ModelRole, int]
    """The longest prompt of each role with its reply, without reasoning."""
    session_count: int

    @property
    def stored_bytes(self) -> int:
        """The size of `OUT` while a release replaces another."""
        return self.session_count * _STORED_BYTES_PER_TOKEN * (self.generation.transcript_tokens + _INSTRUCTION_TOKENS)

    def get_context_tokens(self, setup: ModelSetup) -> int:
        """Return the highest of `context_tokens` among the roles of `setup`."""
        return max(self.context_tokens[role] for role in setup.role_models)

    def get_generation_context_tokens(self, setup: ModelSetup) -> int:
        """Return the same as `get_context_tokens`, without the prompts of the audits."""
        return max(self.generation.context_tokens[role] for role in setup.role_models)

    def compute_cost(self, role_usage: Mapping[ModelRole, Usage]) -> float | None:
        """Return the cost of `role_usage` for the roles that have prices, or None if none has.

        Uncached prompt tokens count as cache writes if those have a price.
        """
        costs = []
        for role, usage in role_usage.items():
            if prices := self.config.resolve_role(role).prices:
                written_tokens = 0 if prices.cache_write is None else usage.tokens_in - usage.tokens_cached
                costs.append(prices.compute_cost(replace(usage, tokens_cache_write=written_tokens)))
        return sum(costs) if costs else None

    def sum_remote_usage(self) -> dict[str, Usage]:
        """Return the usage of each model on a remote host, by section."""
        return {
            setup.section: sum_usage(self.role_usage[role] for role in setup.role_models)
            for setup in self.config.list_model_setups()
            if setup.is_remote
        }

    def format_remote_summary(self) -> str:
        """Return a line for each model on a remote host, or an empty string if there is none."""
        lines = []
        for setup in self.config.list_model_setups():
            if setup.is_remote:
                role_usage: dict[ModelRole, Usage] = {role: self.role_usage[role] for role in setup.role_models}
                usage = sum_usage(role_usage.values())
                cost = self.compute_cost(role_usage)
                lines.append(
                    f"Estimate for {setup.config.model.name}, for the whole edition: {usage.calls:,} calls, "
                    f"{usage.tokens_in:,} tokens in ({usage.tokens_cached:,} cacheable) and {usage.tokens_out:,} out"
                    + ("." if cost is None else f", at a cost of {cost:,.2f}.")
                )
        return "\n".join(lines)


def estimate_run(config: Config, sources: Sources, plan: list[Trajectory], sample_size: int = 8) -> RunEstimate:
    """Estimate a run of `plan` with `config` and `sources`, from about `sample_size` trajectories."""
    generation = estimate_generation(config, sources, plan, sample_size)
    models = config.resolve_role_models()
    role_usage: dict[ModelRole, Usage] = {
        role: sum_usage([generation.role_usage[role], _SERVER_PROBE_USAGE]) for role in ROLES
    }
    role_usage["client"].add(_estimate_cue_probe(config, sources, models["client"]))
    role_usage["judge"].add(_estimate_audits(config, plan, generation.transcript_tokens, models["judge"]))
    context_tokens = dict(generation.context_tokens)
    if config.audit.reader_sessions:
        compared_tokens = _count_compared_sessions(plan) * generation.transcript_tokens
        context_tokens["judge"] = _INSTRUCTION_TOKENS + compared_tokens + _REPLY_TOKENS
    return RunEstimate(config, generation, role_usage, context_tokens, count_sessions(plan))


def _estimate_cue_probe(config: Config, sources: Sources, model: ModelSettings) -> Usage:
    if not config.cues.probe:
        return Usage()
    held_out_tokens = _INSTRUCTION_TOKENS + _CUE_TOKENS * config.dataset.cues_per_item * len(PHQ8)
    held_out_calls = 2 * config.cues.held_out * _count_forms(model)
    return sum_usage(
        [
            estimate_call(model, _SHORT_PROMPT_TOKENS // 2, 8).scale_counts(
                len(sources.cues.cues) * config.cues.repeats
            ),
            estimate_call(model, held_out_tokens, _REPLY_TOKENS).scale_counts(held_out_calls),
        ]
    )


def _estimate_audits(config: Config, plan: list[Trajectory], transcript_tokens: int, model: ModelSettings) -> Usage:
    settings = config.audit
    session_count = count_sessions(plan)
    read_count = min(settings.reader_sessions, session_count)
    turn_count = session_count * config.dataset.exchanges
    other_corpus_count = bool(settings.reference) + len(settings.corpora)
    short_call_count = min(settings.labelled_turns, turn_count) + settings.labelled_turns * other_corpus_count
    short_call_count += 2 * settings.excerpts * bool(settings.reference and read_count)
    control_call_count = _CONTROL_CALL_COUNT
    if not is_english(config.dataset.language):
        short_call_count = 0
        control_call_count *= 2  # the judge translates each control first
    compared_count = _count_compared_sessions(plan)
    calls = [
        (_INSTRUCTION_TOKENS + _SHORT_PROMPT_TOKENS, control_call_count),
        (_INSTRUCTION_TOKENS + transcript_tokens, read_count * (1 + _count_forms(model))),
        (_INSTRUCTION_TOKENS + transcript_tokens // 2, read_count * _count_forms(model)),
        (_SHORT_PROMPT_TOKENS + compared_count * transcript_tokens, read_count * (1 - len(plan) / session_count)),
    ]
    usages = [estimate_call(model, tokens, _REPLY_TOKENS).scale_counts(count) for tokens, count in calls]
    return sum_usage([*usages, estimate_call(model, _SHORT_PROMPT_TOKENS, 8).scale_counts(short_call_count)])


def _count_compared_sessions(plan: list[Trajectory]) -> int:
    return min(max(len(trajectory.states) for trajectory in plan), _COMPARED_SESSION_COUNT)


def _count_forms(model: ModelSettings) -> int:
    return QuestionnaireReader(model.form_size).count_calls(len(PHQ8))
