"""Generates the turns of one dialogue between two model contexts that share only the spoken turns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from longcounsel.dialogue.guards.validation import RepetitionDetector, ReplyGuard
from longcounsel.dialogue.history import RECENT_SESSION_COUNT
from longcounsel.dialogue.requester import SessionRequester
from longcounsel.dialogue.resources import CLIENT_ARRIVAL_MESSAGE, SessionResources
from longcounsel.dialogue.turn_cards.directions import TurnDirector
from longcounsel.dialogue.turn_cards.move_schedule import draw_move_schedule
from longcounsel.dialogue.turn_cards.sampler import DisclosureTopicSelector
from longcounsel.dialogue.views import ClientView, CounselorView
from longcounsel.edition.records import TrajectoryRecord, Turn
from longcounsel.hashing import derive_random
from longcounsel.llm.protocol import Message
from longcounsel.llm.questionnaire import append_user_text
from longcounsel.sources.types import Speaker, get_dialogue_stage
from longcounsel.wording import build_phrases


@dataclass(frozen=True)
class SpeakerContext:
    """One speaker's append-only message history and reply guard.

    A question is appended to a single request. So is a turn card, unless `turn.j2` sets `keep_in_context`.
    """

    speaker: Speaker
    messages: list[Message]
    guard: ReplyGuard


class Conversation:
    """The dialogue of the session that follows the sessions in `record`.

    `preparation` is the counselor's private preparation for the visit, or an empty string.
    """

    def __init__(
        self, resources: SessionResources, record: TrajectoryRecord, client: ClientView, preparation: str = ""
    ) -> None:
        dataset = resources.config.dataset
        trajectory = record.trajectory
        state = trajectory.states[client.visit - 1]
        counselor = CounselorView.from_profile(resources.profiles[trajectory.profile_id], record.sessions)
        language = resources.language
        self._timing = resources.get_timing(trajectory, client.visit)
        render_prompt = partial(resources.render_prompt, **vars(self._timing))
        preparation_text = f"(You have noted for yourself: {preparation})\n\n" if preparation else ""
        self.turns: list[Turn] = []
        self.counselor = SpeakerContext(
            "Counselor",
            [
                {"role": "system", "content": render_prompt("counselor.j2", **vars(counselor))},
                {"role": "user", "content": preparation_text + CLIENT_ARRIVAL_MESSAGE},
            ],
            ReplyGuard("Counselor", counselor.intake, (), resources.instruction_texts, language),
        )
        self.client = SpeakerContext(
            "Client",
            [{"role": "system", "content": render_prompt("client.j2", **vars(client))}],
            ReplyGuard("Client", client.intake, client.cues, resources.instruction_texts, language),
        )
        self._resources = resources
        self._exchange_count = dataset.exchanges
        self._seed_key = (dataset.seed, trajectory.run_id, client.visit)
        self._repetition_detector = RepetitionDetector(
            (turn.text for session in record.sessions[-RECENT_SESSION_COUNT:] for turn in session.turns), language
        )
        self._topic_selector = DisclosureTopicSelector(state, derive_random(*self._seed_key, "topics"))
        schedule = draw_move_schedule(client.visit, dataset.exchanges, derive_random(*self._seed_key, "arc"))
        self._director = TurnDirector(
            schedule,
            client,
            state,
            dataset.exchanges,
            {"Counselor": resources.models["counselor"].max_tokens, "Client": resources.models["client"].max_tokens},
            derive_random(*self._seed_key, "director"),
            language,
        )

    def replay_turns(self, turns: Sequence[Turn]) -> None:
        """Append `turns` from an earlier draft of this dialogue, with no model call."""
        for turn in turns:
            render_card = self._build_card_renderer(self.draw_turn_variables())
            words = self._resources.language.split_words(turn.text)
            self._repetition_detector.add_turn(words, build_phrases(words))
            self._append_turn(turn, render_card)

    async def generate_turns(
        self,
        requester: SessionRequester,
        draft_index: int,
        rejection_reason: str,
        on_turn: Callable[[Turn], None] | None,
    ) -> None:
        """Generate the remaining turns.

        Args:
            requester: Sends the requests, and records usage and rejections.
            draft_index: The zero-based index of this draft. After the first draft, it is part of each request id.
            rejection_reason: Why the first remaining turn was rejected in the previous draft, or an empty string.
            on_turn: Called with each turn that the guard accepts.
        """
        while len(self.turns) < 2 * self._exchange_count:
            speaker_context = self._get_speaker_and_listener()[0]
            variables = self.draw_turn_variables()
            render_card = self._build_card_renderer(variables)
            text = await requester.request_text(
                speaker_context.speaker.lower(),
                f"t{variables['exchange']}" + (f"/d{draft_index}" if draft_index else ""),
                speaker_context.messages,
                render_card,
                partial(speaker_context.guard.validate_turn, repetition_detector=self._repetition_detector),
                sample=True,
                reason=rejection_reason,
                keeps_suffix=self._resources.keeps_turn_cards,
            )
            rejection_reason = ""
            card = variables["direction"].card if self._resources.uses_directions else variables["card"]
            self._append_turn(Turn(speaker_context.speaker, text, card), render_card)
            if on_turn:
                on_turn(self.turns[-1])

    def draw_turn_variables(self) -> dict[str, Any]:
        """Return the variables of `turn.j2` for the next turn. Call it once for each turn."""
        speaker = self._get_speaker_and_listener()[0].speaker
        language = self._resources.language
        exchange = len(self.turns) // 2 + 1
        stage = get_dialogue_stage(exchange - 1, self._exchange_count)
        rng = derive_random(*self._seed_key, "card", speaker, exchange)
        card = self._resources.turn_card_sampler.draw_card(
            speaker, stage, bool(self.turns) and language.has_question(self.turns[-1]), rng
        )
        is_final_exchange = exchange == self._exchange_count and stage == "closing"
        opener = card.opener if exchange > 1 and language.is_english else ""
        card = replace(card, question=card.question and not is_final_exchange, opener=opener)
        return {
            "speaker": speaker,
            "exchange": exchange,
            "exchanges": self._exchange_count,
            "missed_visits": self._timing.missed_visits,
            "card": card,
            "topic": self._topic_selector.select_topic(card) if speaker == "Client" and stage != "closing" else None,
            "direction": self._director.direct_turn(speaker, self.turns, card.words, rng),
        }

    def _get_speaker_and_listener(self) -> tuple[SpeakerContext, SpeakerContext]:
        """Return the next turn's speaker and listener."""
        return (self.client, self.counselor) if len(self.turns) % 2 else (self.counselor, self.client)

    def _build_card_renderer(self, variables: dict[str, Any]) -> Callable[..., str]:
        """Return a renderer of `turn.j2` with `variables`. It caches, since a kept card is also the first attempt's."""
        return cache(lambda **values: self._resources.render_prompt("turn.j2", **variables, **values))

    def _append_turn(self, turn: Turn, render_card: Callable[..., str]) -> None:
        speaker, listener = self._get_speaker_and_listener()
        if self._resources.keeps_turn_cards:
            speaker.messages[:] = append_user_text(speaker.messages, render_card(attempt=0, rejected=""))
        speaker.messages.append({"role": "assistant", "content": turn.text})
        listener.messages.append({"role": "user", "content": turn.text})
        self.turns.append(turn)
