"""Estimates an edition's usage without a model, from its rendered prompts and the lengths on its turn cards."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

from longcounsel.config import Config, ModelSettings
from longcounsel.config.roles import ROLES, SPEAKER_ROLES, ModelRole
from longcounsel.dialogue.conversation import Conversation
from longcounsel.dialogue.history import is_retained, is_summary_session
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.views import ClientView, WriterView
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.records import TrajectoryRecord, create_placeholder_record
from longcounsel.llm.protocol import MESSAGE_TOKENS, Usage, estimate_tokens
from longcounsel.llm.questionnaire import PHQ8, QuestionnaireReader
from longcounsel.sources.types import Sources

_EXPERIENCES_TOKENS = 280
_SCREEN_PROMPT_TOKENS = 480
_SCREEN_REPLY_TOKENS = 45
_EXPERIENCES_PLACEHOLDER = "(The model's reply to the experiences prompt goes here.)"
_TOKENS_PER_WORD = 1.35
_KEPT_CARD_TOKENS = 20
_NOTE_PROMPT_TOKENS = 70
_NOTE_TOKENS = 105
_SUMMARY_TOKENS = 270
_NON_ENGLISH_TOKEN_RATIO = 1.5
"""The assumed ratio of tokens in another language to tokens in English. It varies with the language and tokenizer."""
_PREPARATION_PROMPT_TOKENS = 70
_PREPARATION_TOKENS = 80
_QUESTION_TOKENS = 60
_COMPACT_QUESTION_TOKENS = 35
"""A question's share of a form that states the stem and the options once."""
_ANSWER_TOKENS = 7
THINKING_TOKENS = 500
"""The assumed number of reasoning tokens in each turn of a reasoning model."""


@dataclass(frozen=True)
class GenerationEstimate:
    """The estimated usage of an edition's sessions, with example prompts."""

    role_usage: dict[ModelRole, Usage]
    """Assumes that each speaker's context stays cached between turns, screening is on, and no reply is rejected."""
    context_tokens: dict[ModelRole, int]
    """The longest prompt of each role with its reply, without reasoning."""
    transcript_tokens: int
    prompts: dict[str, str]
    """The rendered prompts of the first session, by name."""


class _Call(NamedTuple):
    role: ModelRole
    prompt_tokens: int
    cached_tokens: int
    reply_tokens: int
    may_think: bool


def estimate_generation(
    config: Config, sources: Sources, plan: list[Trajectory], sample_size: int
) -> GenerationEstimate:
    """Estimate the usage of generating `plan` with `config` and `sources`, from about `sample_size` trajectories."""
    resources = SessionResources(config, sources, screening_enabled=True)
    mean_word_count = fmean([form.words for form in sources.turn_forms], [form.count for form in sources.turn_forms])
    max_tokens = max(resources.models[role].max_tokens for role in SPEAKER_ROLES)
    turn_tokens = min(_scale_tokens(resources, mean_word_count * _TOKENS_PER_WORD), max_tokens)
    sampled_trajectories = plan[:: max(1, len(plan) // sample_size)]
    sample_usage: dict[ModelRole, Usage] = {role: Usage() for role in ROLES}
    context_tokens = dict.fromkeys(ROLES, 0)
    for trajectory in sampled_trajectories:
        session_count = len(trajectory.states)
        placeholders = create_placeholder_record(trajectory, session_count).sessions
        for session_number in range(1, session_count + 1):
            prompts = _render_prompts(resources, TrajectoryRecord(trajectory, placeholders[: session_number - 1]))
            for role, prompt_tokens, cached_tokens, reply_tokens, may_think in _list_calls(
                resources, prompts, session_number, session_count, turn_tokens
            ):
                usage = estimate_call(resources.models[role], prompt_tokens, reply_tokens, may_think)
                usage.tokens_cached = cached_tokens
                sample_usage[role].add(usage)
                context_tokens[role] = max(context_tokens[role], prompt_tokens + reply_tokens)
    scale = count_sessions(plan) / count_sessions(sampled_trajectories)
    return GenerationEstimate(
        {role: usage.scale_counts(scale) for role, usage in sample_usage.items()},
        context_tokens,
        2 * config.dataset.exchanges * (turn_tokens + MESSAGE_TOKENS),
        _render_prompts(resources, TrajectoryRecord(plan[0], ())),
    )


def count_sessions(plan: list[Trajectory]) -> int:
    """Return the number of sessions in `plan`, whose trajectories may differ in length."""
    return sum(len(trajectory.states) for trajectory in plan)


def estimate_call(model: ModelSettings, prompt_tokens: int, reply_tokens: int, may_think: bool = False) -> Usage:
    """Return the usage of a call with `prompt_tokens` and `reply_tokens`, plus the reasoning that `model` asks for.

    A thinking budget applies only if the call `may_think`.
    """
    thinking_tokens = may_think * min(THINKING_TOKENS, model.thinking_budget or 0)
    if model.reasoning_effort not in (None, "none"):
        thinking_tokens = THINKING_TOKENS
    return Usage(1, prompt_tokens, 0, reply_tokens + thinking_tokens, 0, thinking_tokens)


def _scale_tokens(resources: SessionResources, english_tokens: float) -> int:
    return round(english_tokens * (1 if resources.language.is_english else _NON_ENGLISH_TOKEN_RATIO))


def _estimate_note_tokens(resources: SessionResources, session_number: int) -> int:
    return _scale_tokens(resources, _SUMMARY_TOKENS if is_summary_session(session_number) else _NOTE_TOKENS)


def _render_prompts(resources: SessionResources, record: TrajectoryRecord) -> dict[str, str]:
    """Return the prompts of the session that follows the sessions in `record`, by name."""
    trajectory = record.trajectory
    session_number = len(record.sessions) + 1
    cues = resources.draw_cues(trajectory, session_number)
    client_view = ClientView.from_profile(
        resources.profiles[trajectory.profile_id], record, cues, resources.config.dataset.seed
    )
    prompts = {}
    if resources.writes_experiences:
        writer_view = WriterView.from_client_view(client_view, record, cues, resources.config.dataset.seed)
        timing = resources.get_timing(trajectory, session_number)
        prompts["experiences"] = resources.render_prompt(
            "experiences.j2", **vars(writer_view), **vars(timing), attempt=0, rejected=""
        )
        prompts["recall"] = resources.render_prompt("recall.j2", cues=client_view.cues)
        client_view = replace(client_view, experiences=_EXPERIENCES_PLACEHOLDER)
    conversation = Conversation(resources, record, client_view)
    return prompts | {
        "counselor": conversation.counselor.messages[0]["content"],
        "client": conversation.client.messages[0]["content"],
        "turn_card": resources.render_prompt("turn.j2", **conversation.draw_turn_variables(), attempt=0, rejected=""),
    }


def _list_calls(
    resources: SessionResources, prompts: dict[str, str], session_number: int, session_count: int, turn_tokens: int
) -> Iterator[_Call]:
    dataset = resources.config.dataset
    # The card in `prompts` opens the visit, and so is longer than most.
    card_tokens = _KEPT_CARD_TOKENS if resources.keeps_turn_cards else estimate_tokens(prompts["turn_card"])
    exchange_tokens = 2 * (turn_tokens + MESSAGE_TOKENS)
    earlier_note_tokens = sum(
        _estimate_note_tokens(resources, number)
        for number in range(1, session_number)
        if is_retained(number, session_number)
    )
    experiences_tokens = recall_tokens = 0
    if "experiences" in prompts:
        experiences_tokens = _scale_tokens(resources, _EXPERIENCES_TOKENS)
        recall_tokens = estimate_tokens(prompts["recall"])
        earlier_tokens = earlier_note_tokens + experiences_tokens * (session_number > 1)
        yield _Call("client", estimate_tokens(prompts["experiences"]) + earlier_tokens, 0, experiences_tokens, True)
    yield _Call("judge", _SCREEN_PROMPT_TOKENS + dataset.exchanges * exchange_tokens, 0, _SCREEN_REPLY_TOKENS, False)
    for role in SPEAKER_ROLES:
        model = resources.models[role]
        context_tokens = estimate_tokens(prompts[role]) + earlier_note_tokens + experiences_tokens * (role == "client")
        cached_tokens = 0
        if role == "counselor" and resources.prepares_visits:
            preparation_tokens = _scale_tokens(resources, _PREPARATION_TOKENS)
            yield _Call(role, context_tokens + _PREPARATION_PROMPT_TOKENS, 0, preparation_tokens, True)
            cached_tokens = context_tokens
            context_tokens += preparation_tokens
        may_think = role not in resources.roles_thinking_once
        for _ in range(dataset.exchanges):
            yield _Call(role, context_tokens + card_tokens, cached_tokens, turn_tokens, may_think)
            cached_tokens = context_tokens + card_tokens * resources.keeps_turn_cards
            context_tokens = cached_tokens + exchange_tokens
        context_tokens += _NOTE_PROMPT_TOKENS
        if session_number < session_count:
            note_tokens = _estimate_note_tokens(resources, session_number)
            if not is_summary_session(session_number):
                note_tokens = min(note_tokens, model.max_tokens)
            yield _Call(role, context_tokens, cached_tokens, note_tokens, False)
        if role == "client":
            form_count = QuestionnaireReader(model.form_size).count_calls(len(PHQ8))
            question_count = len(PHQ8) // form_count
            question_tokens = _COMPACT_QUESTION_TOKENS if resources.has_compact_forms else _QUESTION_TOKENS
            prompt_tokens = context_tokens + recall_tokens + question_count * question_tokens
            for index in range(dataset.self_reports * form_count):
                # The recall prompt is cached only after the first self-report.
                cached_form_tokens = cached_tokens + recall_tokens * (index > 0)
                yield _Call(role, prompt_tokens, cached_form_tokens, question_count * _ANSWER_TOKENS, False)
