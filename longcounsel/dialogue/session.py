"""Generates one session: the client's experiences, the screened dialogue, both notes, and the self-reports."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from longcounsel.dialogue.conversation import Conversation, SpeakerContext
from longcounsel.dialogue.guards.validation import ReplyGuard
from longcounsel.dialogue.history import is_summary_session
from longcounsel.dialogue.requester import AttemptsExhaustedError, SessionRequester
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.views import ClientView, WriterView, get_plan
from longcounsel.edition.records import SelfReport, Session, TrajectoryRecord, Turn
from longcounsel.hashing import derive_random, derive_seed
from longcounsel.judge.screen import build_screening_criteria, screen_turns
from longcounsel.llm.attempts import list_rounds
from longcounsel.llm.protocol import Message, Model
from longcounsel.llm.questionnaire import (
    PHQ8,
    PHQ8_WITHOUT_STEM,
    QuestionnaireReader,
    SharedScale,
    UnansweredFormError,
    append_user_text,
)
from longcounsel.phq8 import SCORES, STEM

EXPERIENCES_MAX_TOKENS = 600
OPTIONAL_ATTEMPT_COUNT = 3
"""The attempts at the experiences and the preparation, without which a session can still be generated."""
SUMMARY_MAX_TOKENS = 800
MAX_DRAFT_COUNT = 4


async def generate_session(
    resources: SessionResources,
    record: TrajectoryRecord,
    model: Model,
    retry_round: int = 0,
    on_turn: Callable[[Turn], None] | None = None,
) -> Session:
    """Return the next session of a trajectory, or raise `AttemptsExhaustedError`.

    Args:
        resources: The edition's templates, cue bank and profiles.
        record: The trajectory and its earlier sessions.
        model: Answers every request, including those of the screen.
        retry_round: Selects the attempts. Each round has distinct seeds.
        on_turn: Called with each turn once the guards accept it, before screening.
    """
    return await _SessionGenerator(resources, record, model, retry_round).generate_session(on_turn)


class _SessionGenerator:
    def __init__(self, resources: SessionResources, record: TrajectoryRecord, model: Model, retry_round: int) -> None:
        self.resources = resources
        self.record = record
        self.dataset = resources.config.dataset
        self.session_number = len(record.sessions) + 1
        self.seed_key = (self.dataset.seed, record.trajectory.run_id, self.session_number)
        self.requester = SessionRequester(model, resources, self.seed_key, retry_round)
        self.round_count = len(list_rounds(retry_round))
        self.profile = resources.profiles[record.trajectory.profile_id]
        self.cues = resources.draw_cues(record.trajectory, self.session_number)

    async def generate_session(self, on_turn: Callable[[Turn], None] | None) -> Session:
        client_view = ClientView.from_profile(self.profile, self.record, self.cues, self.dataset.seed)
        if self.resources.prepares_visits:
            experiences, preparation = await _gather_results(
                self._write_experiences(client_view), self._write_preparation(client_view)
            )
        else:
            experiences, preparation = await self._write_experiences(client_view), ""
        client_view = replace(client_view, experiences=experiences)
        conversation = await self._generate_dialogue(client_view, preparation, on_turn)
        messages = conversation.client.messages
        if client_view.experiences:
            messages = append_user_text(messages, self.resources.render_prompt("recall.j2", cues=client_view.cues))
        counselor_note, client_note, *self_reports = await _gather_results(
            self._write_note(conversation.counselor),
            self._write_note(conversation.client),
            *(self._generate_self_report(messages, index) for index in range(self.dataset.self_reports)),
        )
        return Session(
            self.session_number,
            tuple(conversation.turns),
            tuple(cue.id for cue in self.cues),
            counselor_note,
            client_note,
            tuple(self_reports),
            self.requester.rejections,
            self.requester.usage,
            client_view.experiences,
            self.resources.screening_enabled,
        )

    async def _write_experiences(self, client_view: ClientView) -> str:
        """Return the client's experiences, or an empty string if they are disabled or every attempt is rejected.

        Without experiences, the client's prompt holds its cues instead.
        """
        if not self.resources.writes_experiences:
            return ""
        writer_view = WriterView.from_client_view(client_view, self.record, self.cues, self.dataset.seed)
        timing = self.resources.get_timing(self.record.trajectory, self.session_number)
        try:
            return await self.requester.request_text(
                "writer",
                "experiences",
                [],
                partial(self.resources.render_prompt, "experiences.j2", **vars(writer_view), **vars(timing)),
                ReplyGuard("Client", "", client_view.cues, (), self.resources.language).validate_note,
                sample=True,
                max_tokens=EXPERIENCES_MAX_TOKENS,
                attempt_count=OPTIONAL_ATTEMPT_COUNT,
            )
        except AttemptsExhaustedError:
            return ""

    async def _write_preparation(self, client_view: ClientView) -> str:
        """Return the counselor's preparation for the visit, or an empty string if every attempt is rejected."""
        counselor = Conversation(self.resources, self.record, client_view).counselor
        try:
            return await self.requester.request_text(
                "planner",
                "preparation",
                counselor.messages[:1],
                partial(self.resources.render_prompt, "preparation.j2"),
                counselor.guard.validate_note,
                sample=True,
                attempt_count=OPTIONAL_ATTEMPT_COUNT,
            )
        except AttemptsExhaustedError:
            return ""

    async def _generate_dialogue(
        self, client_view: ClientView, preparation: str, on_turn: Callable[[Turn], None] | None
    ) -> Conversation:
        """Generate the dialogue, and regenerate it from the first flagged turn until the screen flags none."""
        accepted_turns: list[Turn] = []
        rejection_reason = ""
        # A client that speaks from experiences has not seen its cues, so the screen can stay blind to the state.
        criteria = build_screening_criteria(self.dataset.language, () if client_view.experiences else client_view.cues)
        for draft_index in range(min(MAX_DRAFT_COUNT, self.dataset.attempts) * self.round_count):
            conversation = Conversation(self.resources, self.record, client_view, preparation)
            conversation.replay_turns(accepted_turns)
            await conversation.generate_turns(self.requester, draft_index, rejection_reason, on_turn)
            if not self.resources.screening_enabled:
                return conversation
            request_id = f"judge/screen{draft_index}"
            speaker_turns = [(turn.speaker, turn.text) for turn in conversation.turns]
            try:
                flagged_turns = await screen_turns(
                    self.requester, speaker_turns, request_id, self.requester.attempts, criteria
                )
            except UnansweredFormError as error:
                raise self._reject_unreadable_reply(request_id, error) from None
            if not flagged_turns:
                return conversation
            turn_index, rejection_reason = min(flagged_turns.items())
            self.requester.record_rejection(request_id, rejection_reason, conversation.turns[turn_index].text)
            accepted_turns = conversation.turns[:turn_index]
        raise AttemptsExhaustedError(f"judge/screen: {rejection_reason}", self.requester.rejections)

    async def _write_note(self, speaker_context: SpeakerContext) -> str:
        """Return the speaker's note, which in a summary session covers all sessions so far."""
        if self.session_number == len(self.record.trajectory.states):
            return ""
        is_summary = is_summary_session(self.session_number)
        render_suffix = partial(
            self.resources.render_prompt,
            "summary.j2" if is_summary else "note.j2",
            speaker=speaker_context.speaker,
            needs_aim=speaker_context.speaker == "Counselor" and not get_plan(self.profile, self.session_number + 1),
        )
        return await self.requester.request_text(
            speaker_context.speaker.lower(),
            "note",
            speaker_context.messages,
            render_suffix,
            speaker_context.guard.validate_note,
            sample=False,
            max_tokens=SUMMARY_MAX_TOKENS if is_summary else None,
        )

    async def _generate_self_report(self, messages: list[Message], report_index: int) -> SelfReport:
        form_size = self.resources.models["client"].form_size
        scale = self._draw_scale(report_index) if self.resources.has_compact_forms else None
        template = self.resources.prompts["questionnaire.j2"]
        reader = QuestionnaireReader(form_size, self.requester.attempts, template, scale)
        request_id = f"client/report{report_index}"
        try:
            answers = await reader.ask_questions(
                self.requester,
                messages,
                PHQ8_WITHOUT_STEM if scale else PHQ8,
                instruction=self.resources.render_prompt("self_report.j2"),
                request_id=request_id,
                seed=derive_seed(*self.seed_key),
                context="client",
                shuffle=True,
            )
        except UnansweredFormError as error:
            raise self._reject_unreadable_reply(request_id, error) from None
        expected_scores = tuple(round(answer.expected, 4) for answer in answers.values() if answer.expected is not None)
        scores = tuple(answer.score for answer in answers.values())
        return SelfReport(scores, expected_scores if len(expected_scores) == len(scores) else None)

    def _draw_scale(self, report_index: int) -> SharedScale:
        """Draw the order of options. Every second report reverses the one before, which cancels a bias for position."""
        option_order = derive_random(*self.seed_key, "options", report_index // 2).sample(SCORES, len(SCORES))
        return SharedScale(STEM, tuple(reversed(option_order) if report_index % 2 else option_order))

    def _reject_unreadable_reply(self, request_id: str, error: UnansweredFormError) -> AttemptsExhaustedError:
        reason = self.requester.reject_reply(request_id, "unreadable", error.last_reply)
        return AttemptsExhaustedError(f"{request_id}: {reason}", self.requester.rejections)


async def _gather_results(*awaitables: Awaitable[Any]) -> list[Any]:
    """Await all `awaitables` before raising, so that the raised error does not depend on completion order."""
    results = await asyncio.gather(*awaitables, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results
