"""The data that each model context may see. Each view is a separate type, so that a leak is a type error."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from longcounsel.dialogue.history import find_summary_session, select_memory
from longcounsel.dialogue.traits import Manner, get_disclosure, list_manners, list_unlocked_secrets
from longcounsel.edition.records import Session, TrajectoryRecord
from longcounsel.hashing import derive_random
from longcounsel.phq8 import ITEMS, MEANINGFUL_CHANGE, Item
from longcounsel.sources.cue_bank import Cue
from longcounsel.sources.types import Profile, ProfileDisclosureStyle

EXAMPLE_CUE_COUNT = 2
CONFIDE_VISIT_COUNT = 5
"""The number of visits, from the one at which a secret unlocks, whose turn cards may prompt the client to tell it."""
CONTINUATION_PLAN = "Carry on from your latest note: follow up any open task, and work toward the aim that you set."
"""The plan of a session for which the profile has none."""
_SYMPTOM_SETTINGS = (
    "in their work or main task",
    "with someone at home",
    "with a friend or relative",
    "in something that another person noticed",
    "in a chore or errand",
    "in their free time",
    "at the start of the day",
    "at the end of the day",
    "away from home",
    "in what they do to get round it",
    "in what they tell themselves about it",
)


def get_plan(profile: Profile, session_number: int) -> str:
    """Return the plan of `profile` for session `session_number`, or an empty string if it has none."""
    return profile.visits[session_number - 1].plan if session_number <= len(profile.visits) else ""


@dataclass(frozen=True)
class CounselorView:
    """The variables of `counselor.j2`. They exclude the client's state, cues and secrets."""

    intake: str
    approach: str
    visit: int
    plan: str
    notes: tuple[str, ...]
    """One for each earlier session. Those that the summary replaces are empty."""
    summary_visit: int | None
    """The session whose note summarizes all sessions up to it."""

    @classmethod
    def from_profile(cls, profile: Profile, earlier_sessions: Sequence[Session]) -> "CounselorView":
        """Return the counselor's view of `profile` for the visit that follows `earlier_sessions`."""
        visit = len(earlier_sessions) + 1
        notes = select_memory([session.counselor_note for session in earlier_sessions], visit)
        plan = get_plan(profile, visit) or (CONTINUATION_PLAN if notes else "")
        return cls(profile.intake, profile.approach, visit, plan, notes, find_summary_session(visit))


@dataclass(frozen=True)
class ClientView:
    """The variables of `client.j2`. They include the text of cues, and never a cue's item or score."""

    intake: str
    background: str
    voice: str
    secrets: tuple[str, ...]
    visit: int
    events: tuple[str, ...]
    """The events that precede each visit, up to and including this one. Like `notes`, it has empty entries."""
    notes: tuple[str, ...]
    cues: tuple[str, ...]
    disclosure: ProfileDisclosureStyle
    manner: tuple[Manner, ...]
    unlocked_secrets: tuple[str, ...]
    experiences: str = ""
    """Empty if none were written. The prompt then shows `cues` instead."""
    summary_visit: int | None = None
    has_only_old_secrets: bool = False
    """True if no secret has unlocked within the last `CONFIDE_VISIT_COUNT` visits, although one did before."""

    @classmethod
    def from_profile(cls, profile: Profile, record: TrajectoryRecord, cues: Sequence[Cue], seed: int) -> "ClientView":
        """Return the client's view of `profile`, with `cues`, for the visit that follows the sessions in `record`.

        `seed` is the dataset seed, from which the unlocked secrets are drawn.
        """
        visit = len(record.sessions) + 1
        events = [profile_visit.events for profile_visit in profile.visits[:visit]]
        unlocked_secrets = list_unlocked_secrets(profile, seed, record.trajectory.run_id, visit)
        old_secrets = (
            list_unlocked_secrets(profile, seed, record.trajectory.run_id, visit - CONFIDE_VISIT_COUNT)
            if visit > CONFIDE_VISIT_COUNT
            else ()
        )
        return cls(
            profile.intake,
            profile.background,
            profile.voice,
            profile.secrets,
            visit,
            select_memory(events + [""] * (visit - len(events)), visit),
            select_memory([session.client_note for session in record.sessions], visit),
            tuple(cue.text for cue in cues),
            get_disclosure(profile),
            list_manners(record.trajectory, visit),
            unlocked_secrets,
            summary_visit=find_summary_session(visit),
            has_only_old_secrets=bool(old_secrets) and old_secrets == unlocked_secrets,
        )


@dataclass(frozen=True)
class SymptomView:
    """An item with a nonzero score, as `experiences.j2` sees it."""

    item: Item
    score: int
    cues: tuple[str, ...]
    setting: str
    """Drawn at random, so that the model does not give every client the same imagery for an item."""


@dataclass(frozen=True)
class WriterView:
    """The variables of `experiences.j2`. The writer context sees item scores, and produces no dialogue turn."""

    intake: str
    background: str
    secrets: tuple[str, ...]
    visit: int
    events: tuple[str, ...]
    notes: tuple[str, ...]
    summary_visit: int | None
    previous: str
    """The experiences that were written for the previous visit."""
    change: Literal["better", "worse"] | None
    """None unless the PHQ-8 total has changed by `MEANINGFUL_CHANGE` or more since the previous visit."""
    troubles: tuple[SymptomView, ...]
    untroubled: tuple[Item, ...]

    @classmethod
    def from_client_view(
        cls, client: ClientView, record: TrajectoryRecord, cues: Sequence[Cue], seed: int
    ) -> "WriterView":
        """Return the writer's view of the visit of `client`, with scores from `record` and examples from `cues`.

        `seed` is the dataset seed, from which each symptom's `setting` is drawn.
        """
        rng = derive_random(seed, record.trajectory.run_id, client.visit, "settings")
        states = record.trajectory.states[: client.visit]
        total_change = sum(states[-1]) - sum(states[-2]) if record.sessions else 0
        scores: dict[Item, int] = dict(zip(ITEMS, states[-1], strict=True))
        symptoms = [
            SymptomView(
                item, scores[item], tuple(cue.text for cue in cues if cue.item == item)[:EXAMPLE_CUE_COUNT], setting
            )
            for item, setting in zip(ITEMS, rng.sample(_SYMPTOM_SETTINGS, len(ITEMS)), strict=True)
            if scores[item]
        ]
        return cls(
            client.intake,
            client.background,
            client.secrets,
            client.visit,
            client.events,
            client.notes,
            client.summary_visit,
            previous=record.sessions[-1].experiences if record.sessions else "",
            change=None if abs(total_change) < MEANINGFUL_CHANGE else "worse" if total_change > 0 else "better",
            troubles=tuple(sorted(symptoms, key=lambda symptom: -symptom.score)),
            untroubled=tuple(item for item in ITEMS if not scores[item]),
        )
