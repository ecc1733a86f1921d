"""Refuses prompt templates whose fixed text contradicts the interval or the language of the dataset."""

import re
from collections.abc import Iterable, Mapping

from longcounsel.config import DatasetSettings
from longcounsel.config.languages import get_language_name, is_english
from longcounsel.dialogue.history import format_duration
from longcounsel.edition.planning import Trajectory
from longcounsel.errors import InputError
from longcounsel.llm.templates import find_variables
from longcounsel.phq8 import PAPER_INTERVAL_DAYS

_CHECKED_TEMPLATES = ("experiences.j2", "counselor.j2", "client.j2", "turn.j2", "note.j2", "summary.j2")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_PAPER_INTERVAL = re.compile(r"\b(?:three|3)[\s-]+months?\b", re.IGNORECASE)
_ENGLISH_INSTRUCTION = re.compile(
    r"\b(?:in|plain|speak|use|all) English\b|Latin letters|um or uh|Today the client|I told my counselor"
    r"|direction\.sound",
    re.IGNORECASE,
)


def check_templates(dataset: DatasetSettings, prompts: Mapping[str, str], plan: Iterable[Trajectory]) -> None:
    """Raise `InputError` if one of `prompts` hard-codes an interval or a language that `dataset` or `plan` contradicts.

    A template that reads the variables for a setting is assumed to handle it.
    """
    interval_conflict = ""
    if format_duration(dataset.interval_days) != format_duration(PAPER_INTERVAL_DAYS):
        interval_conflict = f"dataset.interval_days is {dataset.interval_days}"
    elif any(trajectory.visit_numbers[-1] > len(trajectory.states) for trajectory in plan):
        interval_conflict = "a course skips a visit"
    language_conflict = (
        "" if is_english(dataset.language) else f"dataset.language is {get_language_name(dataset.language)}"
    )
    rules = (
        (interval_conflict, _PAPER_INTERVAL, {"interval", "gap"}),
        (language_conflict, _ENGLISH_INSTRUCTION, {"language", "is_english"}),
    )
    problems = [
        f'{name} hard-codes "{" ".join(match[0].split())}", but {conflict}'
        for name in _CHECKED_TEMPLATES
        for conflict, pattern, variables in rules
        if conflict
        and (match := pattern.search(_COMMENT.sub("", prompts.get(name, ""))))
        and variables.isdisjoint(find_variables(prompts[name]))
    ]
    if problems:
        raise InputError(
            "the prompt templates contradict the config:\n  " + "\n  ".join(problems) + "\n"
            "Remove these files from sources.prompts, or edit fresh copies from `longcounsel init`, which read the "
            "variables interval, gap and language. An existing edition keeps its templates, so choose another --out"
        )
