"""Collects and caches the feature model's answers, once for each example and questionnaire."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from longcounsel.config import ModelSettings
from longcounsel.errors import RunError
from longcounsel.hashing import compute_digest
from longcounsel.llm.protocol import CacheAwareModel, Job, JobRunner, Message, Model
from longcounsel.llm.questionnaire import QuestionnaireReader, UnansweredFormError
from longcounsel.llm.templates import read_builtin_template
from longcounsel.methods.caches.vectors import VectorCache
from longcounsel.methods.method import Answers, Example, Questionnaire
from longcounsel.store import Store

MAX_UNANSWERED_RATIO = 0.05
_CACHE_KEY_SETTINGS = {"engine", "name", "revision", "reasoning_effort", "logprobs"}
"""The model settings that affect answers. Questionnaires use greedy decoding, so sampling settings do not."""


@dataclass(frozen=True)
class FeatureRequest:
    """One questionnaire to answer about one example."""

    example_key: str
    """The digest under which the answers about `example` are cached."""
    example: Example
    questionnaire: Questionnaire


class FeatureExtractor:
    """Sends questionnaires to the feature model `model`, and caches its answers in `store`."""

    def __init__(self, store: Store, model: ModelSettings) -> None:
        self._store = store
        self._reader = QuestionnaireReader(model.form_size, template=read_builtin_template("method_questions.j2"))
        self._caches: dict[Questionnaire, VectorCache] = {}
        self.model_name = model.name
        self.settings_digest = compute_digest(
            [
                model.model_dump(include=_CACHE_KEY_SETTINGS),
                [model.form_size, self._reader.template, read_builtin_template("method_record.j2")],
            ]
        )

    def list_pending_requests(
        self, questionnaires: Iterable[Questionnaire], examples: Iterable[Example]
    ) -> list[FeatureRequest]:
        """Return a request for each pair from `questionnaires` and `examples` that has no cached answers."""
        examples_by_key = {_compute_example_key(example): example for example in examples}
        caches = {questionnaire: self._get_cache(questionnaire) for questionnaire in questionnaires}
        return [
            FeatureRequest(key, example, questionnaire)
            for key, example in examples_by_key.items()
            for questionnaire, cache in caches.items()
            if key not in cache.rows
        ]

    def extract_features(self, job_runner: JobRunner, requests: Sequence[FeatureRequest]) -> None:
        """Run `requests` on `job_runner` and cache the answers. Raise `RunError` if too many are unanswered.

        Requests with the same first transcript form one job, in which each prompt shares a cached prefix.
        """
        requests_by_first_transcript = defaultdict(list)
        # This order is part of each job's key, which names the journal of an interrupted run.
        for request in sorted(requests, key=lambda request: len(request.example.transcripts)):
            requests_by_first_transcript[request.example.transcripts[0]].append(request)
        jobs = [self._build_job(job_requests) for job_requests in requests_by_first_transcript.values()]
        new_rows: dict[Questionnaire, dict[str, np.ndarray]] = defaultdict(dict)
        for job_requests, results in zip(requests_by_first_transcript.values(), job_runner.run_jobs(jobs), strict=True):
            for request, rows in zip(job_requests, results, strict=True):
                new_rows[request.questionnaire][request.example_key] = rows
        unanswered_count = sum(
            np.isnan(rows).any() for rows_by_key in new_rows.values() for rows in rows_by_key.values()
        )
        has_failed = unanswered_count > MAX_UNANSWERED_RATIO * len(requests)
        for questionnaire, rows_by_key in new_rows.items():
            # Unanswered rows are cached too, so that every later fit gets the same features.
            # If there are too many, they are omitted, and the next run requests them again.
            rows_to_cache = {
                key: rows for key, rows in rows_by_key.items() if not (has_failed and np.isnan(rows).any())
            }
            self._get_cache(questionnaire).add_rows(list(rows_to_cache), np.array(list(rows_to_cache.values())))
        job_runner.delete_journals(jobs)
        if has_failed:
            raise RunError(
                f"{self.model_name} gave no readable answer to {unanswered_count:,} of {len(requests):,} "
                "questionnaires: lower model.questions_per_call, or choose another feature model"
            )

    def get_answers(self, questionnaire: Questionnaire, examples: Sequence[Example]) -> Answers:
        """Return the cached answers to `questionnaire` about `examples`. Call `extract_features` first."""
        cache = self._get_cache(questionnaire)
        rows = np.stack([cache.rows[_compute_example_key(example)] for example in examples])
        return Answers(rows[:, 0], rows[:, 1])

    def _get_cache(self, questionnaire: Questionnaire) -> VectorCache:
        if questionnaire not in self._caches:
            row_shape = (2, len(questionnaire.questions))
            self._caches[questionnaire] = VectorCache(self._store, [self.settings_digest, questionnaire], row_shape)
        return self._caches[questionnaire]

    def _build_job(self, job_requests: Sequence[FeatureRequest]) -> Job[list[np.ndarray]]:
        key = compute_digest([self.settings_digest, [_build_request_id(request) for request in job_requests]])[:32]
        call_count = sum(self._reader.count_calls(len(request.questionnaire.questions)) for request in job_requests)
        return Job(f"features/{key}", partial(_answer_questionnaires, self._reader, job_requests), call_count)


def _compute_example_key(example: Example) -> str:
    return compute_digest(example)[:32]


def _build_request_id(request: FeatureRequest) -> str:
    return f"{request.example_key[:12]}-{compute_digest(request.questionnaire)[:8]}"


async def _answer_questionnaires(
    reader: QuestionnaireReader, job_requests: Sequence[FeatureRequest], model: Model
) -> list[np.ndarray]:
    """Return an array for each of `job_requests`: chosen scores in row 0, and expected scores in row 1.

    The longest record is sent first, so that admission reserves the job's peak KV cache usage. If prompts grew by a
    transcript at a time, it would admit too many jobs, which would evict each other's prefixes. A hybrid model
    gets the shortest first, since it would recompute every prompt that is shorter than its checkpoints.
    """
    step = 1 if isinstance(model, CacheAwareModel) and model.has_recurrent_state else -1
    results = []
    for request in job_requests[::step]:
        messages: list[Message] = [{"role": "user", "content": request.example.text}]
        questions = request.questionnaire.questions
        instruction = request.questionnaire.instruction
        try:
            answers = await reader.ask_questions(
                model, messages, questions, instruction=instruction, request_id=_build_request_id(request), seed=0
            )
            score_pairs = [(answer.score, answer.estimate) for answer in answers.values()]
        except UnansweredFormError:
            score_pairs = [(np.nan, np.nan)] * len(questions)
        results.append(np.array(score_pairs, dtype=float).T)
    return results[::step]
