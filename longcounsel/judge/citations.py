"""Asks a model which numbered turns of a text fit each of several descriptions."""

from collections.abc import Mapping, Sequence

from longcounsel.hashing import derive_seed
from longcounsel.llm.attempts import Attempts, list_attempts
from longcounsel.llm.protocol import Message, Model, Reply, Request
from longcounsel.llm.questionnaire import UnansweredFormError, append_user_text, find_last_object
from longcounsel.llm.templates import read_builtin_template, render_template

SpeakerTurns = Sequence[tuple[str, str]]
"""The speaker and the text of each turn."""
Citations = dict[str, list[int]]
"""Turn numbers, counted from 1, under each description's key."""
DEFAULT_JUDGE_ATTEMPTS = list_attempts(2)
_EMPTY_LIST_ALIASES = ("", "none", "no evidence")
"""Values that models write instead of an empty list. JSON's null matches as "none"."""


def build_judge_context(
    turns: SpeakerTurns, earlier_sessions: Sequence[SpeakerTurns] = (), subject: str = "session"
) -> list[Message]:
    """Return a context that holds `turns`, numbered, after `earlier_sessions`. See `judge.j2` for each `subject`."""
    text = render_template(
        read_builtin_template("judge.j2"), turns=turns, earlier_sessions=earlier_sessions, subject=subject
    )
    return [{"role": "system", "content": text}]


async def cite_turns(
    model: Model,
    context: Sequence[Message],
    turn_count: int,
    descriptions: Mapping[str, str],
    request_id: str,
    attempts: Attempts = DEFAULT_JUDGE_ATTEMPTS,
) -> Citations:
    """Return the turns that match each description, or raise `UnansweredFormError` if no reply is valid.

    Args:
        model: The judge.
        context: The messages from `build_judge_context`.
        turn_count: The number of turns in `context`.
        descriptions: The criteria, by the key under which their turns are returned.
        request_id: The prefix of each attempt's request id. The seeds also derive from it.
        attempts: The attempts to make, in order.
    """
    reply = Reply("")
    for attempt_number, retry_count in attempts:
        suffix = render_template(
            read_builtin_template("citations.j2"), descriptions=descriptions, retry_count=retry_count
        )
        request = Request(
            request_id=f"{request_id}/a{attempt_number}",
            context="judge",
            messages=append_user_text(context, suffix),
            seed=derive_seed(request_id, attempt_number),
            max_tokens=32 + 12 * len(descriptions) + 8 * turn_count,
            suffix=suffix,
        )
        reply = await model(request)
        if (citations := parse_citations(reply.text, list(descriptions), turn_count)) is not None:
            return citations
    raise UnansweredFormError(reply)


def parse_citations(text: str, keys: Sequence[str], turn_count: int) -> Citations | None:
    """Parse the last JSON object in `text` as citations.

    Return None if one of `keys` is missing, or has a value other than turn numbers from 1 to `turn_count`.
    """
    reply_object = find_last_object(text)
    valid_numbers = {str(number) for number in range(1, turn_count + 1)}
    citations = {}
    for key in keys:
        value = reply_object.get(key, "missing")
        turn_numbers = (
            value if isinstance(value, list) else [] if str(value).lower() in _EMPTY_LIST_ALIASES else [value]
        )
        if not valid_numbers.issuperset(map(str, turn_numbers)):
            return None
        citations[key] = sorted(set(map(int, turn_numbers)))
    return citations
