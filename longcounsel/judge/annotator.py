"""Runs the judge on the workers, with one journaled job and a fresh context for each input."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from longcounsel.hashing import compute_digest, derive_seed
from longcounsel.llm.protocol import Job, JobRunner, Model
from longcounsel.llm.questionnaire import Answer, Question, QuestionnaireReader, UnansweredFormError

T = TypeVar("T")


@dataclass(frozen=True)
class ModelAnnotator:
    """Submits annotation jobs to `job_runner`."""

    job_runner: JobRunner
    model_name: str
    """The name of the model that the workers run."""
    form_size: int

    def run_jobs(
        self,
        directory: str,
        function: Callable[..., Awaitable[T]],
        inputs: Sequence[Sequence[Any]],
        call_count: int = 1,
    ) -> list[T | None]:
        """Return `function(*arguments, model)` for each of `inputs`, or None for an input with no readable reply.

        Each job's journal is stored in `directory` under a digest of its arguments, so equal inputs run only once.
        `call_count` is the expected number of model calls in one job.
        """
        keys = [f"{directory}/{compute_digest(arguments)[:24]}" for arguments in inputs]
        jobs = {
            key: Job(key, partial(_run_job_or_skip, partial(function, *arguments)), call_count)
            for key, arguments in zip(keys, inputs, strict=True)
        }
        results = dict(zip(jobs, self.job_runner.run_jobs(list(jobs.values())), strict=True))
        return [results[key] for key in keys]

    def ask_questions(
        self, prompts: Sequence[str], questions: Sequence[Question], instruction: str
    ) -> list[dict[str, Answer] | None]:
        """Return the answers to `questions`, introduced by `instruction`, about each of `prompts`.

        The result is None for a prompt that gets no readable reply.
        """
        reader = QuestionnaireReader(self.form_size)
        inputs = [(prompt, questions, instruction) for prompt in prompts]
        return self.run_jobs("audit", partial(_ask_questions, reader), inputs, reader.count_calls(len(questions)))


async def _run_job_or_skip(function: Callable[[Model], Awaitable[T]], model: Model) -> T | None:
    try:
        return await function(model)
    except UnansweredFormError:
        return None


async def _ask_questions(
    reader: QuestionnaireReader, prompt: str, questions: Sequence[Question], instruction: str, model: Model
) -> dict[str, Answer]:
    return await reader.ask_questions(
        model,
        [{"role": "user", "content": prompt}],
        questions,
        instruction=instruction,
        request_id="audit",
        seed=derive_seed(prompt),
    )
