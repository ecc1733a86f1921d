"""The questionnaire reader that self-reports, cue probes, the blind reader and the LLM-based methods share."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import orjson

from longcounsel.hashing import derive_random, derive_seed
from longcounsel.llm.attempts import Attempts, list_attempts
from longcounsel.llm.protocol import Message, Model, Reply, Request
from longcounsel.llm.templates import read_builtin_template, render_template
from longcounsel.phq8 import ITEMS, OPTIONS, STEM, WORDING
from longcounsel.serialization import stored_as


@stored_as(key="key", text="text", options="options")
@dataclass(frozen=True)
class Question:
    key: str
    text: str
    options: tuple[str, ...]
    """The answer options in order of score, starting from 0."""


@dataclass(frozen=True)
class Answer:
    score: int
    expected: float | None
    """The mean score under the model's probabilities, or None if the engine provides none."""

    @property
    def estimate(self) -> float:
        """The expected score if there is one, and otherwise the chosen score."""
        return self.score if self.expected is None else self.expected


@dataclass(frozen=True)
class SharedScale:
    """The stem and the order of options that all questions of a form share, so that the form states them once."""

    stem: str
    option_order: tuple[int, ...]
    """The score of each option, in the order in which they are shown."""


class UnansweredFormError(Exception):
    """Every attempt at a form returned a reply that could not be parsed."""

    def __init__(self, last_reply: Reply) -> None:
        super().__init__(last_reply)
        self.last_reply = last_reply


FORM_ATTEMPTS = list_attempts(4)
PHQ8 = tuple(Question(item, f"{WORDING[item]}. {STEM}", OPTIONS) for item in ITEMS)
PHQ8_WITHOUT_STEM = tuple(Question(item, WORDING[item], OPTIONS) for item in ITEMS)


@dataclass(frozen=True)
class QuestionnaireReader:
    """Appends multiple-choice questions to a context, which therefore stays cached between calls."""

    form_size: int
    """The number of questions in one request: `config.model.form_size`."""
    attempts: Attempts = FORM_ATTEMPTS
    template: str | None = None
    """The source of the prompt template. If None, the built-in `questionnaire.j2` is used."""
    shared_scale: SharedScale | None = None
    """If set, every question must have the same options, and shuffling applies to the questions alone."""

    def count_calls(self, question_count: int) -> int:
        """Return the number of requests that `question_count` questions take without retries."""
        return -(-question_count // self.form_size)

    async def ask_questions(
        self,
        model: Model,
        messages: Sequence[Message],
        questions: Sequence[Question],
        *,
        instruction: str,
        request_id: str,
        seed: int,
        context: str = "reader",
        shuffle: bool = False,
    ) -> dict[str, Answer]:
        """Return the answers by question key. Raise `UnansweredFormError` if a form gets no valid reply.

        Args:
            model: The model that answers.
            messages: The conversation to which each form is appended.
            questions: The questions, which are asked in forms of `form_size`.
            instruction: The instruction that the template shows with the questions.
            request_id: The prefix of each request's id. It must be unique within the job.
            seed: The seed from which the shuffle and the requests' seeds derive.
            context: The `Request.context` of each request.
            shuffle: If True, shuffle both the questions and their options.
        """
        rng = derive_random(seed, request_id)
        ordered_questions = [(question, list(range(len(question.options)))) for question in questions]
        if shuffle:
            rng.shuffle(ordered_questions)
            for _, option_order in ordered_questions:
                rng.shuffle(option_order)
        if self.shared_scale:
            ordered_questions = [(question, list(self.shared_scale.option_order)) for question, _ in ordered_questions]
        answers = {}
        for start in range(0, len(ordered_questions), self.form_size):
            form_questions = ordered_questions[start : start + self.form_size]
            answers |= await self._fill_form(
                model, messages, form_questions, instruction, f"{request_id}/q{start}", seed, context
            )
        return {question.key: answers[question.key] for question in questions}

    async def _fill_form(
        self,
        model: Model,
        messages: Sequence[Message],
        form_questions: list[tuple[Question, list[int]]],
        instruction: str,
        request_id: str,
        seed: int,
        context: str,
    ) -> dict[str, Answer]:
        form = {
            f"q{question_number}": tuple(ascii_uppercase[: len(option_order)])
            for question_number, (_, option_order) in enumerate(form_questions, 1)
        }
        question_rows = [
            {
                "key": key,
                "text": question.text,
                "options": list(zip(letters, (question.options[score] for score in option_order), strict=True)),
            }
            for (key, letters), (question, option_order) in zip(form.items(), form_questions, strict=True)
        ]
        template = self.template or read_builtin_template("questionnaire.j2")
        shared_stem = self.shared_scale and self.shared_scale.stem
        reply = Reply("")
        for attempt_number, retry_count in self.attempts:
            suffix = render_template(
                template, instruction=instruction, questions=question_rows, shared_stem=shared_stem, attempt=retry_count
            )
            reply = await model(
                Request(
                    request_id=f"{request_id}/a{attempt_number}",
                    context=context,
                    messages=append_user_text(messages, suffix),
                    seed=derive_seed(seed, request_id, attempt_number),
                    max_tokens=32 + 16 * len(form_questions),
                    form=form,
                    suffix=suffix,
                )
            )
            if chosen_letters := _parse_letters(reply.text, form):
                probabilities = reply.probabilities or {}
                return {
                    question.key: _build_answer(
                        dict(zip(letters, option_order, strict=True)), chosen_letters[key], probabilities.get(key)
                    )
                    for (key, letters), (question, option_order) in zip(form.items(), form_questions, strict=True)
                }
        raise UnansweredFormError(reply)


def append_user_text(messages: Sequence[Message], text: str) -> list[Message]:
    """Return `messages` with `text` appended as user content. Roles still alternate, as many chat templates require."""
    if messages and messages[-1]["role"] == "user":
        return [*messages[:-1], {"role": "user", "content": f"{messages[-1]['content']}\n\n{text}"}]
    return [*messages, {"role": "user", "content": text}]


def find_last_object(text: str) -> dict[str, Any]:
    """Return the last flat JSON object in `text`, or an empty one if that is missing or invalid."""
    try:
        return orjson.loads(re.findall(r"\{[^{}]*\}", text)[-1])
    except (IndexError, orjson.JSONDecodeError):
        return {}


def _parse_letters(text: str, form: dict[str, tuple[str, ...]]) -> dict[str, str] | None:
    """Return the letter that `text` chooses for each key of `form`, or None if any is missing or invalid.

    A server may ignore the schema, so the last JSON object in `text` is used.
    """
    if len(form) == 1 and (
        letter_match := re.fullmatch(r"\W*(?:(?:Answer|q1)\W+)?([A-Z])(?:[.):*].*)?", text.strip(), re.DOTALL)
    ):
        # The prompt for a single question asks for only a letter, which suits small models.
        text = f'{{"q1": "{letter_match[1]}"}}'
    reply_object = find_last_object(text)
    chosen_letters = {key: str(reply_object.get(key)).strip().upper() for key in form}
    return chosen_letters if all(chosen_letters[key] in letters for key, letters in form.items()) else None


def _build_answer(scores_by_letter: dict[str, int], letter: str, probabilities: dict[str, float] | None) -> Answer:
    weights = {score: (probabilities or {}).get(option, 0.0) for option, score in scores_by_letter.items()}
    total_weight = sum(weights.values())
    expected = sum(score * weight for score, weight in weights.items()) / total_weight if total_weight else None
    return Answer(scores_by_letter[letter], expected)
