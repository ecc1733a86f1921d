"""What a session's prompts hold about earlier visits: a memory of bounded size, and the time since the last one."""

from collections.abc import Sequence
from dataclasses import dataclass

from longcounsel.edition.planning import Trajectory

RECENT_SESSION_COUNT = 4
"""The number of preceding sessions whose notes and events a prompt holds, besides those of the first session.

It is also the period of summaries, so that these notes always include one that covers all the omitted sessions.
"""
RECALL_PERIOD_DAYS = 14
"""The period that the PHQ-8 asks about."""
_DAYS_PER_MONTH = 365.25 / 12
_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")


def is_summary_session(session_number: int) -> bool:
    """Return True if the notes of session `session_number` summarize every session up to it: 5, 9, 13 and so on."""
    return session_number > 1 and session_number % RECENT_SESSION_COUNT == 1


def find_summary_session(session_number: int) -> int | None:
    """Return the number of the last summary session before `session_number`, or None if there is none."""
    return next(filter(is_summary_session, range(session_number - 1, 0, -1)), None)


def is_retained(earlier_number: int, session_number: int) -> bool:
    """Return True if the prompts of session `session_number` hold the note and events of session `earlier_number`."""
    return earlier_number == 1 or earlier_number >= session_number - RECENT_SESSION_COUNT


def select_memory(texts: Sequence[str], session_number: int) -> tuple[str, ...]:
    """Return `texts`, one for each session from the first, with "" for those that `session_number` does not retain.

    The indices are preserved, because templates number the visits by them.
    """
    return tuple(text if is_retained(number, session_number) else "" for number, text in enumerate(texts, 1))


def format_duration(day_count: int) -> str:
    """Return `day_count` as an English phrase, such as "one week" or "three months". Long durations are rounded."""
    month_count = round(day_count / _DAYS_PER_MONTH)
    if day_count < 56 and day_count not in (30, 31):
        count, unit = (day_count, "day") if day_count % 7 else (day_count // 7, "week")
    elif day_count < 85 and not day_count % 7:
        count, unit = day_count // 7, "week"
    else:
        count, unit = (month_count, "month") if month_count % 12 else (month_count // 12, "year")
    return f"{_NUMBER_WORDS[count - 1] if count <= len(_NUMBER_WORDS) else count} {unit}{'s' * (count > 1)}"


@dataclass(frozen=True)
class VisitTiming:
    """The template variables that describe when a session takes place."""

    interval: str
    """The time between scheduled visits."""
    gap: str
    """The time since the previous session. Empty for the first session."""
    missed_visits: int
    """The number of scheduled visits that were skipped directly before this session."""
    overlap: str
    """The part of the recall period that precedes the previous session. Empty if there is none."""

    @classmethod
    def from_trajectory(cls, trajectory: Trajectory, session_number: int, interval_days: int) -> "VisitTiming":
        """Return the timing of session `session_number` of `trajectory`, whose visits are `interval_days` apart."""
        previous_visit, visit = (0, *trajectory.visit_numbers)[session_number - 1 : session_number + 1]
        gap_days = (visit - previous_visit) * interval_days
        has_overlap = session_number > 1 and gap_days < RECALL_PERIOD_DAYS
        return cls(
            interval=format_duration(interval_days),
            gap=format_duration(gap_days) if session_number > 1 else "",
            missed_visits=visit - previous_visit - 1,
            overlap=format_duration(RECALL_PERIOD_DAYS - gap_days) if has_overlap else "",
        )
