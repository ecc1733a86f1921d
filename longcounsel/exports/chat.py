"""Writes sessions as chat JSON Lines, for fine-tuning a counselor or a client."""

from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Literal

import orjson
import polars as pl

from longcounsel.config.languages import DEFAULT_LANGUAGE, get_language_name, is_english
from longcounsel.exports.sessions import iter_sessions_with_turns
from longcounsel.phq8 import ITEMS, MAX_PHQ8_TOTAL, OPTIONS, PAPER_INTERVAL_DAYS, WORDING
from longcounsel.release.format import REAL_DATA_FIELD
from longcounsel.release.read import Release
from longcounsel.release.tables import SessionRow, get_attribute_column

ChatRole = Literal["counselor", "client"]
_OPENING_MESSAGE = "(The session begins.)"
"""The first user message if the assistant speaks first, since many chat templates require one."""


def write_chat(release: Release, sessions: pl.DataFrame, path: Path, role: ChatRole) -> int:
    """Write a conversation for each of the `sessions` of `release` to `path`, and return their number.

    The speaker `role` is the assistant. A session in which it never speaks is skipped.
    """
    language = release.manifest.language if release.manifest else DEFAULT_LANGUAGE
    language_instruction = "" if is_english(language) else f" Speak {get_language_name(language)}."
    interval_days = release.manifest.interval_days if release.manifest else PAPER_INTERVAL_DAYS
    sessions = sessions.with_columns(
        elapsed_days=pl.col("visit").diff().over("run_id") * pl.lit(interval_days, pl.Int64)
    )
    attribute_names = release.attribute_names
    real_data_mark = {REAL_DATA_FIELD: True} if release.is_real else {}
    conversation_count = 0
    with path.open("wb") as file:
        for row in iter_sessions_with_turns(release, sessions):
            if not (messages := _build_messages(row, role)):
                continue
            system_prompt = _describe_session(row, role) + language_instruction
            if role == "client":
                system_prompt += _describe_client(row, attribute_names)
            conversation = {"messages": [{"role": "system", "content": system_prompt}, *messages]} | real_data_mark
            file.write(orjson.dumps(conversation, option=orjson.OPT_APPEND_NEWLINE))
            conversation_count += 1
    return conversation_count


def _build_messages(row: SessionRow, role: ChatRole) -> list[dict[str, str]]:
    """Return the turns in `row` as alternating messages, from a user's to an assistant's, who is `role`."""
    messages = [
        {"role": "assistant" if speaker.lower() == role else "user", "content": "\n".join(text for _, text in turns)}
        for speaker, turns in groupby(zip(row["speaker"], row["text"], strict=True), key=itemgetter(0))
    ]
    if messages[0]["role"] == "assistant":
        messages.insert(0, {"role": "user", "content": _OPENING_MESSAGE})
    return messages if messages[-1]["role"] == "assistant" else messages[:-1]


def _describe_session(row: SessionRow, role: ChatRole) -> str:
    introduction = {
        "counselor": "You are a counselor in a session with a client.",
        "client": "You are a client in a session with a counselor.",
    }[role]
    if (days := row["elapsed_days"]) is None:
        return f"{introduction} This is session {row['session_id']}."
    return f"{introduction} This is session {row['session_id']}, {days} day{'s' * (days != 1)} after the previous one."


def _describe_client(row: SessionRow, attribute_names: list[str]) -> str:
    """Return the part of the client's system prompt that has the attributes and the state in `row`."""
    attribute_lines = [
        f"\n- {name.replace('_', ' ')}: {value}"
        for name in attribute_names
        if (value := row[get_attribute_column(name)])
    ]
    state_lines = [
        f"\n- {WORDING[item]}: {OPTIONS[score].lower()}"
        for item in ITEMS
        if (score := row[f"state_{item}"]) is not None
    ]
    if len(state_lines) < len(ITEMS):
        state_lines.append(f"\n- The eight problems of the PHQ-8 in total: {row['state_total']} of {MAX_PHQ8_TOTAL}")
    return (
        (f"\n\nAbout you:{''.join(attribute_lines)}" if attribute_lines else "")
        + f"\n\nHow often each problem has bothered you over the last two weeks:{''.join(state_lines)}"
        + "\n\nLet this show in what you say and how you say it. Do not recite the list."
    )
