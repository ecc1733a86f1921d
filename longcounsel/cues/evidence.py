"""Prunes cues by a run's evidence: which cues were shown in sessions whose self-reports differ from the state."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from longcounsel.config.cue_settings import CueSettings
from longcounsel.cues.lint import lint_cues
from longcounsel.cues.pruning import build_pruning_result, prune_cue_entries
from longcounsel.cues.result import CueEvidence, PruningResult
from longcounsel.edition.records import TrajectoryRecord
from longcounsel.phq8 import ITEMS
from longcounsel.sources.cue_bank import CueBank

_PRIOR_DEVIATION = 2.0
"""The prior standard deviation of a cue's reading around its cell's mean, in levels.

It is wide, because it only has to regularize readings that the sessions leave undetermined.
"""
_MIN_LABEL_VARIANCE = 0.02
"""A lower bound on the label variance, which a small sample of equal labels would estimate as 0."""

CueObservation = tuple[list[str], float]
"""The ids of one item's cues in a session, and the item's label."""


def prune_by_evidence(bank: CueBank, records: Iterable[TrajectoryRecord], settings: CueSettings) -> PruningResult:
    """Prune `bank` by the labels in `records`, with the thresholds in `settings`.

    Pass only training trajectories, so that no test label influences a later edition.
    """
    cell_by_cue_id = {cue.id: (ITEMS.index(cue.item), cue.score) for cue in bank.cues}
    observations_by_cell: dict[tuple[int, int], list[CueObservation]] = defaultdict(list)
    session_count = 0
    for record in records:
        for session in record.sessions:
            session_count += 1
            label = session.expected_label or session.label
            cue_ids_by_cell = defaultdict(list)
            for cue_id in session.cue_ids:
                if cue_id in cell_by_cue_id:
                    cue_ids_by_cell[cell_by_cue_id[cue_id]].append(cue_id)
            for (item_index, score), cue_ids in cue_ids_by_cell.items():
                observations_by_cell[item_index, score].append((cue_ids, label[item_index]))
    if session_count < settings.min_sessions:
        note = (
            f"Too little evidence, so nothing was pruned: {session_count:,} training sessions, "
            f"and cues.min_sessions is {settings.min_sessions:,}."
        )
        return build_pruning_result(
            [CueEvidence(cue=cue) for cue in bank.cues], settings.min_per_cell, "evidence", [note]
        )
    estimates = {
        cue_id: fields
        for observations in observations_by_cell.values()
        for cue_id, fields in _estimate_readings(observations).items()
    }
    entries = [entry.model_copy(update=estimates.get(entry.cue.id)) for entry in lint_cues(bank.cues)]
    pruning = prune_cue_entries(entries, settings, "evidence")
    unjudged_count = sum(entry.verdict == "unjudged" for entry in pruning.cues)
    note = f"Evidence: {session_count:,} training sessions. Cues with too little of it to be judged: {unjudged_count}."
    return pruning.model_copy(update={"notes": (note, *pruning.notes)})


def _estimate_readings(observations: Sequence[CueObservation]) -> dict[str, dict[str, float]]:
    """Estimate all readings jointly, modeling each label in `observations` as the mean reading of its cues.

    Averaging the labels of each cue separately would attribute the errors of co-occurring cues to a sound cue.
    """
    from scipy.sparse import csr_array  # slow to import, and small runs do not need it

    unique_ids, column_indices, observation_counts = np.unique(
        [cue_id for cue_ids, _ in observations for cue_id in cue_ids], return_inverse=True, return_counts=True
    )
    cue_counts = np.array([len(cue_ids) for cue_ids, _ in observations])
    design_matrix = csr_array(
        (np.repeat(1 / cue_counts, cue_counts), (np.repeat(np.arange(len(observations)), cue_counts), column_indices))
    )
    labels = np.array([label for _, label in observations])
    # All label variance is treated as noise, which biases the result towards keeping a cue.
    variance = max(labels.var(), _MIN_LABEL_VARIANCE)
    covariance = np.linalg.inv(
        (design_matrix.T @ design_matrix).toarray() / variance + np.eye(len(unique_ids)) / _PRIOR_DEVIATION**2
    )
    readings = labels.mean() + covariance @ (design_matrix.T @ (labels - labels.mean())) / variance
    standard_errors = np.sqrt(covariance.diagonal())
    return {
        str(cue_id): {"observations": int(count), "reading": round(float(reading), 3), "error": round(float(error), 3)}
        for cue_id, count, reading, error in zip(unique_ids, observation_counts, readings, standard_errors, strict=True)
    }
