"""Prunes cues by a probe, in which the model answers a cue's item from that cue alone."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

from longcounsel.config import Config
from longcounsel.cues.held_out import compare_banks
from longcounsel.cues.lint import lint_cues
from longcounsel.cues.pruning import prune_cue_entries
from longcounsel.cues.respondent import request_item_scores
from longcounsel.cues.result import CueEvidence, PruningResult
from longcounsel.llm.protocol import Job, JobRunner, Model
from longcounsel.llm.questionnaire import PHQ8, QuestionnaireReader
from longcounsel.phq8 import ITEMS, SCORES
from longcounsel.sources.cue_bank import Cue
from longcounsel.sources.types import Sources


def prune_by_probe(sources: Sources, config: Config, job_runner: JobRunner) -> PruningResult:
    """Lint, probe and prune `sources.cues` with `config.cues`, running the model on `job_runner`.

    The result includes a comparison of both banks on held-out states.
    """
    entries = measure_cue_readings(lint_cues(sources.cues.cues), sources, config.cues.repeats, job_runner)
    pruning = prune_cue_entries(entries, config.cues, "probe")
    return pruning.model_copy(update={"comparison": compare_banks(sources, pruning.bank, config, job_runner)})


def measure_cue_readings(
    entries: Sequence[CueEvidence], sources: Sources, repeat_count: int, job_runner: JobRunner
) -> list[CueEvidence]:
    """Return `entries` with a reading for each cue that passed the lint and got a readable answer.

    A reading is the mean of up to `repeat_count` answers to the `cue_probe.j2` of `sources`, run on `job_runner`.
    """
    reader = QuestionnaireReader(1, template=sources.prompts["cue_probe.j2"])
    cues_by_id = {entry.cue.id: entry.cue for entry in entries if not entry.is_faulty}
    jobs = [
        Job(
            f"probe/{cue.id}",
            partial(_collect_probe_answers, reader, cue, repeat_count),
            calls=repeat_count,
            affinity=cue.item,
        )
        for cue in cues_by_id.values()
    ]
    updates_by_cue_id = {
        cue_id: {"observations": len(answers), "reading": round(fmean(answers), 3)}
        if answers
        else {"reason": "the model gave no answer that could be read"}
        for cue_id, answers in zip(cues_by_id, job_runner.run_jobs(jobs), strict=True)
    }
    return [entry if entry.is_faulty else entry.model_copy(update=updates_by_cue_id[entry.cue.id]) for entry in entries]


async def _collect_probe_answers(reader: QuestionnaireReader, cue: Cue, repeat_count: int, model: Model) -> list[float]:
    """Return the scores for `cue`, with the options in ascending, then descending, then shuffled order.

    Every cue gets the same orders, so a model's bias towards an option letter shifts all readings equally.
    """
    ascending_question = PHQ8[ITEMS.index(cue.item)]
    descending_question = replace(ascending_question, options=ascending_question.options[::-1])
    answers = []
    for repeat_index in range(repeat_count):
        question = descending_question if repeat_index == 1 else ascending_question
        scores = await request_item_scores(
            model, reader, cue.text, [question], f"r{repeat_index}", seed=0, shuffle=repeat_index > 1
        )
        answers += [SCORES[-1] - score if question is descending_question else score for score in scores]
    return answers
