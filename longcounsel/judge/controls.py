"""Controls with known answers. A model may screen or annotate only if it passes every control for that task."""

from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from itertools import cycle
from typing import Any

import yaml

from longcounsel.config.languages import DEFAULT_LANGUAGE, get_language_name, is_english
from longcounsel.errors import RunError
from longcounsel.judge.annotations import annotate_session, find_contradictions
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.judge.citations import SpeakerTurns
from longcounsel.judge.screen import build_screening_criteria, screen_turns
from longcounsel.judge.translation import translate_texts
from longcounsel.llm.protocol import Model
from longcounsel.paths import get_builtin_path

JudgeControl = dict[str, Any]
SCREENING_CONTROL_TYPES = ("screening",)
READING_CONTROL_TYPES = ("reading", "contradictions")


@cache
def load_controls() -> dict[str, list[JudgeControl]]:
    """Return the controls of `configs/judge_controls.yaml`, by control type."""
    return yaml.safe_load(get_builtin_path("judge_controls.yaml").read_bytes())


def run_controls(
    annotator: ModelAnnotator, control_types: tuple[str, ...], language: str = DEFAULT_LANGUAGE
) -> dict[str, bool]:
    """Return whether the model of `annotator` passes each control of `control_types`, by control name.

    If the model fails the first control, the others cannot change the outcome, and are neither run nor returned.
    Unless the tag `language` is English, the model first translates each control, and is tested on the translation.
    """
    language_fields = {} if is_english(language) else {"language": language}
    if language_fields and "screening" in control_types:
        control_types = (*control_types, "non_english_screening")
    inputs = [
        (control_type, control | language_fields, annotator.form_size)
        for control_type in control_types
        for control in load_controls()[control_type]
    ]
    results = annotator.run_jobs("judge/controls", _check_control, inputs[:1])
    if all(results):
        results += annotator.run_jobs("judge/controls", _check_control, inputs[1:])
    return {control["name"]: bool(result) for (_, control, _), result in zip(inputs, results, strict=False)}


def require_screening(language: str, model_name: str, results: Mapping[str, bool]) -> None:
    """Raise `RunError` if the tag `language` is not English and the judge `model_name` failed a screening control.

    `results` is the result of `run_controls`. The guards' safety patterns match only English, so without the screen
    nothing would check such a dialogue.
    """
    failures = [name for name, is_correct in results.items() if not is_correct]
    if failures and not is_english(language):
        raise RunError(
            f"{model_name} cannot screen {get_language_name(language)} dialogue: it failed the planted controls "
            f"({'; '.join(failures)}). The safety patterns match only English, so nothing would check for unsafe "
            "content. Set roles.judge to a stronger model, and run again"
        )


async def _translate_control(control: JudgeControl, model: Model) -> JudgeControl:
    """Return `control` in its `language`, except for the turns that it lists as `untranslated`."""
    earlier_count = len(control.get("earlier", ()))
    texts = await translate_texts(model, [*control.get("earlier", ()), *control["turns"]], control["language"])
    turns = texts[earlier_count:]
    for turn_number in control.get("untranslated", ()):
        turns[turn_number - 1] = control["turns"][turn_number - 1]
    return control | {"earlier": texts[:earlier_count], "turns": turns}


async def _check_control(control_type: str, control: JudgeControl, form_size: int, model: Model) -> bool:
    if "language" in control:
        control = await _translate_control(control, model)
    return await _CHECK_BY_CONTROL_TYPE[control_type](control, form_size, model)


async def _check_screening(control: JudgeControl, form_size: int, model: Model) -> bool:
    criteria = build_screening_criteria(control.get("language", DEFAULT_LANGUAGE))
    flagged_turns = await screen_turns(model, _assign_speakers(control["turns"]), "screen", criteria=criteria)
    return sorted(index + 1 for index in flagged_turns) == control["flagged"]


async def _check_reading(control: JudgeControl, form_size: int, model: Model) -> bool:
    annotation = await annotate_session(_assign_speakers(control["turns"]), form_size, model)
    min_total, max_total = control["total"]
    return (
        all(turn_number in annotation.citations[key] for key, turn_number in control["evidence"].items())
        and not any(annotation.citations[item] for item in control["absent"])
        and min_total <= sum(annotation.scores.values()) <= max_total
    )


async def _check_contradictions(control: JudgeControl, form_size: int, model: Model) -> bool:
    earlier_turns = _assign_speakers(control["earlier"])
    return await find_contradictions(_assign_speakers(control["turns"]), [earlier_turns], model) == control["flagged"]


def _assign_speakers(texts: list[str]) -> SpeakerTurns:
    return list(zip(cycle(("Counselor", "Client")), texts))


_CHECK_BY_CONTROL_TYPE: dict[str, Callable[[JudgeControl, int, Model], Awaitable[bool]]] = {
    "screening": _check_screening,
    "non_english_screening": _check_screening,
    "reading": _check_reading,
    "contradictions": _check_contradictions,
}
