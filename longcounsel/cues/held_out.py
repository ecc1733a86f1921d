"""Compares a cue bank before and after pruning, on states and seeds that pruning did not use."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import count, islice

import numpy as np

from longcounsel.bootstrap import resample_mean
from longcounsel.config import Config
from longcounsel.cues.respondent import request_item_scores
from longcounsel.cues.result import BankComparison, BankMeasure, BankMeasureChange, MeanWithInterval
from longcounsel.edition.planning import Trajectory, plan_trajectories
from longcounsel.hashing import compute_digest, derive_random, derive_seed
from longcounsel.llm.protocol import Job, JobRunner
from longcounsel.llm.questionnaire import PHQ8, QuestionnaireReader
from longcounsel.llm.templates import render_template
from longcounsel.phq8 import ITEMS
from longcounsel.sources.cue_bank import Cue, CueBank
from longcounsel.sources.design import build_design
from longcounsel.sources.types import Sources


def compare_banks(
    sources: Sources, pruned_bank: CueBank, config: Config, job_runner: JobRunner
) -> BankComparison | None:
    """Compare `sources.cues` with `pruned_bank` on `config.cues.held_out` states, using `job_runner`.

    The model answers the PHQ-8 from one session's cues, with no dialogue. Both banks share one draw, in which the next
    cue replaces a dropped one. They therefore differ only by the pruning, and a state that draws no dropped cue needs
    only one job. Return None if fewer than two states get answers for both banks.
    """
    reader = QuestionnaireReader(
        config.resolve_role("client").model.form_size, template=sources.prompts["questionnaire.j2"]
    )
    template = sources.prompts["cue_held_out.j2"]
    banks = (set(sources.cues.cues), set(pruned_bank.cues))
    jobs: dict[str, Job[list[float]]] = {}
    trials = []
    for trial_index, trajectory in enumerate(
        islice(_plan_held_out_trajectories(sources, config), config.cues.held_out)
    ):
        seed = derive_seed(config.dataset.seed, "held-out", trial_index)
        rng = derive_random(seed)
        state = rng.choice(trajectory.states)
        ranked_cues = sources.cues.draw_cues(state, trajectory.directions, len(sources.cues.cues), rng)
        job_keys = []
        for bank in banks:
            cue_prompt = render_template(
                template, cues=_select_cues_per_item(ranked_cues, bank, config.dataset.cues_per_item)
            )
            key = f"held-out/{trial_index}-{compute_digest(cue_prompt)[:12]}"
            request_scores = partial(
                request_item_scores,
                reader=reader,
                cues=cue_prompt,
                questions=PHQ8,
                request_id="phq8",
                seed=seed,
                shuffle=True,
            )
            jobs[key] = Job(
                key, request_scores, calls=reader.count_calls(len(PHQ8)), affinity=f"held-out/{trial_index}"
            )
            job_keys.append(key)
        trials.append((state, *job_keys))
    answers = dict(zip(jobs, job_runner.run_jobs(list(jobs.values())), strict=True))
    rows = [
        (state, answers[key_before], answers[key_after])
        for state, key_before, key_after in trials
        if answers[key_before] and answers[key_after]
    ]
    if len(rows) < 2:
        return None
    states, answers_before, answers_after = map(np.array, zip(*rows, strict=True))
    measures_before = _compute_measures(states, answers_before)
    measures_after = _compute_measures(states, answers_after)
    changes: dict[BankMeasure, BankMeasureChange] = {
        measure: BankMeasureChange(
            before=_estimate_mean(measures_before[measure]),
            after=_estimate_mean(measures_after[measure]),
            change=_estimate_mean(1.0 * measures_after[measure] - measures_before[measure]),
        )
        for measure in measures_before
    }
    return BankComparison(states=len(rows), figures=changes)


def _plan_held_out_trajectories(sources: Sources, config: Config) -> Iterator[Trajectory]:
    """Yield trajectories planned like an edition's, with separate seeds. Small `sources` need several plans."""
    trajectory_count = min(config.cues.held_out, build_design(config.dataset, sources).max_trajectory_count)
    for plan_index in count():
        seed = derive_seed(config.dataset.seed, "held-out plan", plan_index)
        dataset = config.dataset.model_copy(update={"seed": seed, "trajectories": trajectory_count, "mix": None})
        yield from plan_trajectories(dataset, sources)


def _select_cues_per_item(ranked_cues: Sequence[Cue], bank: Collection[Cue], cues_per_item: int) -> list[str]:
    return [
        text
        for item in ITEMS
        for text in islice((cue.text for cue in ranked_cues if cue.item == item and cue in bank), cues_per_item)
    ]


def _compute_measures(states: np.ndarray, answers: np.ndarray) -> dict[BankMeasure, np.ndarray]:
    """Return each measure's value for each of `states`. `answers` are rounded only for the exact-match measures."""
    item_errors = np.floor(answers + 0.5) - states
    return {
        "item_exact": (item_errors == 0).mean(axis=1),
        "profile_exact": (item_errors == 0).all(axis=1),
        "total_exact": item_errors.sum(axis=1) == 0,
        "total_mae": np.abs((answers - states).sum(axis=1)),
    }


def _estimate_mean(values: np.ndarray) -> MeanWithInterval:
    if values.dtype == bool:
        from scipy import stats  # slow to import, and workers load this module too

        # A bootstrap interval would have zero width for a proportion of 0 or 1.
        interval = stats.binomtest(int(values.sum()), len(values)).proportion_ci(method="wilson")
    else:
        interval = resample_mean(values).compute_estimate()
    assert interval.low is not None and interval.high is not None, "an interval requires len(values) >= 2"
    return MeanWithInterval(value=float(values.mean()), low=float(interval.low), high=float(interval.high))
