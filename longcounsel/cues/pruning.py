"""Classifies cues by the model's readings, and drops faulty cues from cells that exceed their minimum size.

A weak model's scores are biased, compressed and noisy. Each cue is therefore measured on a scale fitted to its whole
item, and is marked as misleading only if it also deviates from the other cues of its cell.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

import numpy as np

from longcounsel.config.cue_settings import CueSettings
from longcounsel.cues.result import CueEvidence, CueShortfall, PruningMethod, PruningResult
from longcounsel.phq8 import ITEMS, SCORES, Direction, Item
from longcounsel.sources.cue_bank import CueBank, CueCell

_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True)
class CueReadingScale:
    """A linear fit from score to reading for one item. It uses medians, so it is robust to outlying cues."""

    intercept: float
    slope: float
    residual_deviation: float
    quartiles: dict[tuple[int, Direction | None], tuple[float, float]]

    def classify_cue(self, entry: CueEvidence, settings: CueSettings) -> CueEvidence:
        """Return `entry` with its level and verdict under the thresholds in `settings`.

        An entry that is already faulty or has no reading is returned unchanged.
        """
        if entry.reading is None or entry.is_faulty:
            return entry
        score = entry.cue.score
        fitted_reading = self.intercept + self.slope * score
        # If most of a cell deviates from the fit, the cause may be the model or the cues, so both readings pass.
        peer_reading = np.clip(
            fitted_reading, *self.quartiles.get((score, entry.cue.direction), (fitted_reading, fitted_reading))
        )
        # A reading cannot be too low for the lowest score, or too high for the highest.
        deviation_below = min(fitted_reading, peer_reading) - entry.reading if score > SCORES[0] else 0
        deviation_above = entry.reading - max(fitted_reading, peer_reading) if score < SCORES[-1] else 0
        noise_threshold = settings.noise_margin * max(self.residual_deviation, entry.error or 0)
        level = round((entry.reading - self.intercept) / self.slope, 3)
        if max(deviation_below, deviation_above) > max(settings.tolerance * self.slope, noise_threshold):
            update = {"verdict": "misleads", "reason": f"is read as level {level:.1f}, but stands for {score}"}
        elif settings.noise_margin * (entry.error or 0) > 2 * self.slope:  # a two-level error would be undetectable
            update = {"reason": "too few sessions tell its effect from its neighbours'"}
        else:
            update = {"verdict": "sound"}
        return entry.model_copy(update=update | {"level": level})


def fit_reading_scales(entries: Sequence[CueEvidence], settings: CueSettings) -> dict[Item, CueReadingScale]:
    """Fit a scale to the readings in `entries` for each item.

    Omit an item unless its lowest and highest scores differ by more than `settings.noise_margin` residual deviations.
    """
    scales: dict[Item, CueReadingScale] = {}
    for item in ITEMS:
        scale = _fit_item_scale([entry for entry in entries if entry.cue.item == item])
        if scale and scale.slope * SCORES[-1] > settings.noise_margin * scale.residual_deviation:
            scales[item] = scale
    return scales


def _fit_item_scale(entries: Sequence[CueEvidence]) -> CueReadingScale | None:
    readings_by_score = defaultdict(list)
    readings_by_cell = defaultdict(list)
    for entry in entries:
        if entry.reading is not None:
            readings_by_score[entry.cue.score].append(entry.reading)
            readings_by_cell[entry.cue.score, entry.cue.direction].append(entry.reading)
    median_by_score = {score: median(readings) for score, readings in readings_by_score.items()}
    if len(median_by_score) < 2:
        return None
    slope = median(
        (median_by_score[score_a] - median_by_score[score_b]) / (score_a - score_b)
        for score_a, score_b in combinations(median_by_score, 2)
    )
    deviations = np.concatenate([np.subtract(readings, median(readings)) for readings in readings_by_cell.values()])
    return CueReadingScale(
        intercept=median(reading - slope * score for score, reading in median_by_score.items()),
        slope=slope,
        residual_deviation=_MAD_TO_DEVIATION * float(np.median(np.abs(deviations))),
        quartiles={cell: tuple(np.quantile(readings, (0.25, 0.75))) for cell, readings in readings_by_cell.items()},
    )


def prune_cue_entries(entries: Sequence[CueEvidence], settings: CueSettings, method: PruningMethod) -> PruningResult:
    """Classify `entries` with `settings` and drop the faulty cues. `method` names the source of the readings."""
    scales = fit_reading_scales(entries, settings)
    classified_entries = [
        scales[entry.cue.item].classify_cue(entry, settings) if entry.cue.item in scales else entry for entry in entries
    ]
    notes = []
    if unscaled_items := [item for item in ITEMS if item not in scales]:
        notes.append(
            f"The answers do not tell scores apart for {', '.join(unscaled_items)}, so none of those cues was judged."
        )
    return build_pruning_result(
        drop_faulty_cues(classified_entries, settings.min_per_cell), settings.min_per_cell, method, notes
    )


def build_pruning_result(
    entries: Sequence[CueEvidence], required_count: int, method: PruningMethod, notes: Sequence[str]
) -> PruningResult:
    """Return the result of `method`, with `notes`, for `entries` whose `kept` flags are final.

    Cells with fewer than `required_count` usable cues are listed as shortfalls.
    """
    return PruningResult(
        method=method,
        bank=CueBank(cues=tuple(entry.cue for entry in entries if entry.kept)),
        cues=tuple(entries),
        shortfalls=find_shortfalls(entries, required_count),
        notes=tuple(notes),
    )


def find_shortfalls(entries: Sequence[CueEvidence], required_count: int) -> tuple[CueShortfall, ...]:
    """Return the cells in which fewer than `required_count` of `entries` are both kept and not faulty."""
    usable_bank = CueBank(cues=tuple(entry.cue for entry in entries if entry.kept and not entry.is_faulty))
    return tuple(
        CueShortfall(item=item, score=score, direction=direction, usable_count=len(cues), required_count=required_count)
        for (item, score, direction), cues in usable_bank.cells.items()
        if len(cues) < required_count
    )


def drop_faulty_cues(entries: Sequence[CueEvidence], min_per_cell: int) -> list[CueEvidence]:
    """Return `entries` with faulty cues marked as dropped. The most severe faults are dropped first.

    A cue is dropped only if every cell that contains it retains at least `min_per_cell` cues.
    """
    cell_sizes: Counter[CueCell] = Counter()
    cells_by_cue = defaultdict(set)
    for cell, cues in CueBank(cues=tuple(entry.cue for entry in entries)).cells.items():
        cell_sizes[cell] = len(cues)
        for cue in cues:
            cells_by_cue[cue].add(cell)
    updated_entries = list(entries)
    for index, entry in sorted(enumerate(entries), key=lambda pair: -_compute_fault_severity(pair[1])):
        if entry.is_faulty and all(cell_sizes[cell] > min_per_cell for cell in cells_by_cue[entry.cue]):
            cell_sizes.subtract(cells_by_cue[entry.cue])
            updated_entries[index] = entry.model_copy(update={"kept": False})
    return updated_entries


def _compute_fault_severity(entry: CueEvidence) -> float:
    if entry.verdict == "wording":
        return float("inf")
    return 0 if entry.level is None else abs(entry.level - entry.cue.score)
