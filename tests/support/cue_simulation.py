"""A simulated client that knows each cue's true level, for the cue pruning tests."""

import asyncio
import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import fmean

from longcounsel.edition.records import SelfReport, Session, TrajectoryRecord
from longcounsel.hashing import derive_random
from longcounsel.llm.protocol import Reply, Usage
from longcounsel.phq8 import ITEMS, OPTIONS, WORDING
from longcounsel.sources.cue_bank import CueBank

ANSWER_ERROR_PROBABILITY = 0.15


def mislabel_cues(bank, seed, group_size=1):
    """Shift the true level of 10% of the cues in `bank` by two, in groups of `group_size` from one cell.

    Return the true level of each cue text, and the set of mislabelled texts.
    """
    rng = derive_random("plant", seed)
    texts_by_cell = defaultdict(list)
    for cue in rng.sample(bank.cues, len(bank.cues)):
        texts_by_cell[cue.item, cue.score, cue.direction].append(cue.text)
    groups = [
        texts[start : start + group_size]
        for texts in texts_by_cell.values()
        for start in range(0, len(texts) - group_size + 1, group_size)
    ]
    mislabelled_texts = {
        text for group in rng.sample(groups, math.ceil(len(bank.cues) / 10 / group_size)) for text in group
    }
    return {cue.text: (cue.score + 2 * (cue.text in mislabelled_texts)) % 4 for cue in bank.cues}, mislabelled_texts


def draw_answer(levels, rng):
    """Return the rounded mean of `levels`, off by one with probability `ANSWER_ERROR_PROBABILITY`."""
    score = math.floor(fmean(levels) + 0.5)
    return (
        rng.choice([neighbour for neighbour in (score - 1, score + 1) if 0 <= neighbour <= 3])
        if rng.random() < ANSWER_ERROR_PROBABILITY
        else score
    )


def compute_removal_rates(pruning, mislabelled_texts):
    """Return the fraction of `mislabelled_texts` that `pruning` removed, and that of the other cues."""
    return tuple(
        fmean(not entry.kept for entry in pruning.cues if (entry.cue.text in mislabelled_texts) == is_mislabelled)
        for is_mislabelled in (True, False)
    )


@dataclass
class SimulatedClient:
    """A model that answers forms from the `true_levels` of the cues in the prompt.

    With `expected_score_function(mean_level, rng)`, it returns option probabilities with that value as their mean.
    """

    bank: CueBank
    true_levels: dict
    expected_score_function: object = None
    requests: list = field(default_factory=list)

    def __post_init__(self):
        self.items = {cue.text: cue.item for cue in self.bank.cues}

    async def __call__(self, request):
        self.requests.append(request)
        prompt = request.messages[-1]["content"]
        cue_texts = re.findall(r"^- (.*)$", prompt, re.MULTILINE)
        rng = derive_random(prompt, request.seed)
        answers = {}
        probabilities = {}
        for key, question, options in re.findall(r"^(q\d+): (.*)\n((?:[A-D]\. .*\n)+)", prompt, re.MULTILINE):
            item = next(item for item in ITEMS if question.startswith(WORDING[item]))
            letter_by_score = {OPTIONS.index(line[3:]): line[0] for line in options.splitlines()}
            levels = [self.true_levels[text] for text in cue_texts if self.items[text] == item]
            if self.expected_score_function:
                expected_score = min(3, max(0, self.expected_score_function(fmean(levels), derive_random(*cue_texts))))
                answers[key] = "A"
                probabilities[key] = {
                    letter_by_score[0]: 1 - expected_score / 3,
                    letter_by_score[3]: expected_score / 3,
                }
            else:
                answers[key] = letter_by_score[draw_answer(levels, rng)]
        return Reply(json.dumps(answers), probabilities=probabilities or None)


@dataclass
class InlineJobRunner:
    """A `JobRunner` that runs jobs sequentially on `model`, in this process."""

    model: object

    def run_jobs(self, jobs):
        assert len({job.key for job in jobs}) == len(jobs)

        async def run_sequentially():
            return [await job.run(self.model) for job in jobs]

        return asyncio.run(run_sequentially())

    def delete_journals(self, jobs):
        pass


def simulate_run(trajectories, bank, true_levels, cues_per_item=5, seed=0):
    """Yield a record for each of `trajectories`, with no turns and five self-reports per session from its cues."""
    rng = derive_random("run", seed)
    for trajectory in trajectories:
        sessions = []
        for session_number, state in enumerate(trajectory.states, 1):
            cues = bank.draw_cues(state, trajectory.directions, cues_per_item, rng)
            levels_by_item = [[true_levels[cue.text] for cue in cues if cue.item == item] for item in ITEMS]
            self_reports = tuple(
                SelfReport(tuple(draw_answer(item_levels, rng) for item_levels in levels_by_item), None)
                for _ in range(5)
            )
            sessions.append(
                Session(session_number, (), tuple(cue.id for cue in cues), "", "", self_reports, (), Usage())
            )
        yield TrajectoryRecord(trajectory, tuple(sessions))
