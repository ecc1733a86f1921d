"""Converts PsychEval's cases to profiles. The Chinese text is redacted, and sent to the model untranslated."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from longcounsel.errors import InputError
from longcounsel.phq8 import VISITS
from longcounsel.sources.readers.redaction import extract_token_phrases, redact_step, redact_text
from longcounsel.sources.types import Profile, Visit

SCHOOLS = {
    "bt": "behavior therapy",
    "cbt": "cognitive behavioral therapy",
    "het": "humanistic-existential therapy",
    "pdt": "psychodynamic therapy",
    "pmt": "postmodern therapy (solution-focused and narrative)",
    "integrative": "integrative therapy",
}
INTAKE_FIELDS = ("name", "age", "gender", "occupation", "marital_status", "topic", "main_problem", "core_demands")
"""The fields of the intake form, which the counselor sees. All other fields are private to the client."""
MIN_SHARED_PHRASE_RATIO = 0.25
"""The minimum fraction of the shorter story's phrases that two versions of one case have in common."""
MIN_SHARED_PHRASE_COUNT = 30
"""Prevents a nearly empty case from matching every other case."""
PLAN_PREAMBLE = (
    "This outline was written in advance. Assume nothing that the client has not told you, and no improvement."
)
DEFAULT_PLAN_STEP = "Review how things stand, including what is no better, and agree on a next step."
_THEORY_ONLY_FIELDS = ("definition", "defense_definition", "response_instruction", "cognitive_pattern")
_NOT_STATED_VALUES = ("", "未提及")


@dataclass(frozen=True)
class PsychEvalCase:
    profile: Profile
    main_problem: str
    story_phrases: set[tuple[str, ...]]
    session_count: int
    """The number of sessions in the published plan. The profile has the first `VISITS` of them."""


def is_case(document: Any) -> bool:
    """Return True if `document` is a PsychEval case, which is recognized by its `client_info` key."""
    return isinstance(document, dict) and "client_info" in document


def find_case_files(path: Path) -> list[Path]:
    """Return the case files if `path` is a copy of the PsychEval repository or of its `data` directory.

    The other files in those directories are skipped. For any other `path`, the list is empty.
    """
    return [
        file
        for directory in (path, path / "data")
        for school in SCHOOLS
        for file in sorted(directory.glob(f"{school}/[0-9]*.json"))
    ]


def read_case(document: dict[str, Any], file: Path) -> PsychEvalCase:
    """Return the redacted case in `document`. The path `file` determines its id and, if possible, its school."""
    try:
        client_info = document["client_info"]
        basic_info = dict(client_info.get("basic_info") or client_info)
        traits = basic_info.pop("static_traits")
        facts = {
            **traits,
            **basic_info,
            **{key: value for theory in client_info.get("theory", {}).values() for key, value in theory.items()},
        }
        sessions = {key: session for stage in document["global_plan"] for key, session in stage["content"].items()}
        plans = [dict(sessions[f"第{session_number}次_session_content"]) for session_number in range(1, VISITS + 1)]
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{file} is not a complete PsychEval case ({error}): download it again") from None
    school = file.parent.name if file.parent.name in SCHOOLS else str(document.get("theoretical"))
    if school not in SCHOOLS:
        raise InputError(f"{file} names no school: put it in a directory named one of {', '.join(SCHOOLS)}")
    intake = _format_fact_lines({key: facts.get(key) for key in INTAKE_FIELDS})
    private_facts = {key: value for key, value in facts.items() if key not in (*INTAKE_FIELDS, "language_features")}
    private_phrases = extract_token_phrases(_join_values(private_facts)) - extract_token_phrases(intake)
    profile_id = f"{school}_{file.stem.zfill(3)}"
    age_match = re.match(r"\s*(\d{1,2})(?![\d年个后])", str(facts.get("age")))
    profile = Profile.model_construct(
        id=profile_id,
        case_id=profile_id,
        age=int(age_match[1]) if age_match else None,
        intake=intake,
        background=_format_fact_lines(private_facts),
        voice=_format_redacted_value(facts.get("language_features")),
        approach=SCHOOLS[school],
        visits=tuple(Visit(plan=_build_visit_plan(plan, private_phrases)) for plan in plans),
    )
    main_problem = _join_values(facts.get("main_problem"))
    story_phrases = extract_token_phrases(_join_values([main_problem, facts.get("growth_experiences"), traits]))
    return PsychEvalCase(
        profile, main_problem, story_phrases, sum(key.endswith("次_session_content") for key in sessions)
    )


def assign_case_ids(cases: Sequence[PsychEvalCase]) -> list[Profile]:
    """Return the profiles of `cases`, with one `case_id` for all versions of the same case report.

    A report is often rewritten for several schools, with a new name and wording. Its `case_id` is the first profile id
    in sorted order.
    """
    cases = sorted(cases, key=lambda case: case.profile.id)
    group_indexes: list[int] = []
    indexes_by_phrase: dict[Any, list[int]] = defaultdict(list)
    for index, case in enumerate(cases):
        shared_phrase_counts = Counter(chain.from_iterable(indexes_by_phrase[phrase] for phrase in case.story_phrases))
        similar_indexes = [
            other_index
            for other_index, count in shared_phrase_counts.items()
            if count
            >= max(
                MIN_SHARED_PHRASE_COUNT,
                MIN_SHARED_PHRASE_RATIO * min(len(case.story_phrases), len(cases[other_index].story_phrases)),
            )
        ]
        if case.main_problem not in _NOT_STATED_VALUES:
            similar_indexes += indexes_by_phrase[case.main_problem]
        merged_groups = {index, *(group_indexes[other_index] for other_index in similar_indexes)}
        group_indexes = [
            min(merged_groups) if group_index in merged_groups else group_index
            for group_index in (*group_indexes, index)
        ]
        for phrase in (case.main_problem, *case.story_phrases):
            indexes_by_phrase[phrase].append(index)
    return [
        case.profile.model_copy(update={"case_id": cases[group_index].profile.id})
        for case, group_index in zip(cases, group_indexes, strict=True)
    ]


def _build_visit_plan(session: dict[str, Any], private_phrases: set[tuple[str, ...]]) -> str:
    """Return a visit plan built from the theme and the steps of `session`.

    `persona_links` and `rationale` quote the private profile, so they are not used.
    """
    plan_lines = _join_values([session.get("theme"), session.get("case_material")]).splitlines()
    steps = [step for line in plan_lines if (step := redact_step(line, private_phrases))]
    return "\n- ".join([PLAN_PREAMBLE, *(steps or [DEFAULT_PLAN_STEP])])


def _join_values(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_join_values, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value).strip()


def _format_redacted_value(value: Any) -> str:
    if isinstance(value, dict):
        return _format_fact_lines(value).replace("\n- ", " ").replace("\n", " | ")
    if isinstance(value, list):
        return "".join(f"\n- {text}" for text in map(_format_redacted_value, value) if text)
    return "" if _join_values(value) in _NOT_STATED_VALUES else redact_text(_join_values(value))


def _format_fact_lines(facts: dict[str, Any]) -> str:
    texts = {key: _format_redacted_value(value) for key, value in facts.items() if key not in _THEORY_ONLY_FIELDS}
    return "\n".join(f"{key.replace('_', ' ')}: {text}" for key, text in texts.items() if text)
