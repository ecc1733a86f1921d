"""The records of a generated session and of a dropped trajectory. These are unpublished, and a stored format."""

from dataclasses import dataclass
from statistics import fmean

from longcounsel.edition.planning import Trajectory
from longcounsel.llm.protocol import Usage
from longcounsel.serialization import stored_as
from longcounsel.sources.types import Speaker


@stored_as(sentences="sentences", words="words", question="question", opener="opener")
@dataclass(frozen=True, slots=True)
class TurnCard:
    sentences: int
    """0 if the card does not specify a sentence count."""
    words: int
    question: bool
    opener: str = ""


@stored_as(speaker="speaker", text="text", card="card")
@dataclass(frozen=True, slots=True)
class Turn:
    speaker: Speaker
    text: str
    card: TurnCard


@stored_as(scores="scores", expected="expected")
@dataclass(frozen=True, slots=True)
class SelfReport:
    """One completed questionnaire. Both fields are in the order of `phq8.ITEMS`."""

    scores: tuple[int, ...]
    expected: tuple[float, ...] | None


@stored_as(request_id="place", reason="reason", text="text")
@dataclass(frozen=True, slots=True)
class Rejection:
    request_id: str
    reason: str
    text: str


@stored_as(
    number="number",
    turns="turns",
    cue_ids="cue_ids",
    counselor_note="counselor_note",
    client_note="client_note",
    self_reports="self_reports",
    rejections="rejections",
    usage="usage",
    experiences="experiences",
    screened="screened",
)
@dataclass(frozen=True, slots=True)
class Session:
    number: int
    """The 1-based session number."""
    turns: tuple[Turn, ...]
    cue_ids: tuple[str, ...]
    counselor_note: str
    """Empty for the last session, since no later session would read it. The same applies to `client_note`.

    At sessions 5, 9, 13 and so on, each note is a summary of all sessions so far.
    """
    client_note: str
    self_reports: tuple[SelfReport, ...]
    rejections: tuple[Rejection, ...]
    usage: Usage
    experiences: str = ""
    """The experiences in the client's prompt. Empty if the prompt contained the cues instead."""
    screened: bool = False
    """True if the judge read the dialogue and flagged no turn."""

    @property
    def label(self) -> tuple[float, ...]:
        """The mean self-report of each item."""
        return tuple(map(fmean, zip(*(report.scores for report in self.self_reports), strict=True)))

    @property
    def expected_label(self) -> tuple[float, ...] | None:
        expected_scores = [report.expected for report in self.self_reports if report.expected]
        return (
            tuple(map(fmean, zip(*expected_scores, strict=True)))
            if len(expected_scores) == len(self.self_reports)
            else None
        )


@stored_as(
    run_id="run_id", session="session", reason="reason", rejections="rejections", round="round", retrying="retrying"
)
@dataclass(frozen=True, slots=True)
class Drop:
    run_id: str
    session: int
    reason: str
    rejections: tuple[Rejection, ...]
    round: int = 0
    """The number of times that the trajectory has been given new attempts."""
    retrying: bool = False


@dataclass(frozen=True, slots=True)
class TrajectoryRecord:
    """A trajectory with the sessions that it has so far."""

    trajectory: Trajectory
    sessions: tuple[Session, ...]

    @property
    def is_complete(self) -> bool:
        return len(self.sessions) == len(self.trajectory.states)


def create_placeholder_record(trajectory: Trajectory, session_count: int) -> TrajectoryRecord:
    """Return a record of `trajectory` with `session_count` sessions that have no turns or notes.

    It allows rendering the prompts of a later visit without generating the preceding sessions.
    """
    return TrajectoryRecord(
        trajectory,
        tuple(
            Session(session_number, (), (), "", "", (), (), Usage()) for session_number in range(1, session_count + 1)
        ),
    )
