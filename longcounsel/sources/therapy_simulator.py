"""Simulated PHQ-9 courses during therapy, for any visit schedule. docs/sources.md lists the assumptions."""

from dataclasses import asdict

from longcounsel.config import DatasetSettings
from longcounsel.hashing import compute_digest
from longcounsel.phq8 import VISITS
from longcounsel.sources.builtin_tables import BUILTIN_TABLE_CREDITS
from longcounsel.sources.provenance import SourceLoadReport, build_builtin_credit
from longcounsel.sources.types import Provenance, Sources

MIN_QUARTERLY_INTERVAL_DAYS = 60
# The mean PHQ-9 total by week in 22,070 clients (PMC11530739) is a quadratic with these coefficients.
BASELINE_MEAN = 12.90
WEEKLY_SLOPE = -1.45
WEEKLY_CURVATURE = 0.07
# These are assumptions, since no person-level data were available.
BASELINE_DEVIATION = 4.5
RESPONSE_DEVIATION = 0.7
NOISE_DEVIATION = 2.2
WEEKLY_AUTOCORRELATION = 0.5
_CALIBRATION_STEP_COUNT = 8
THERAPY_COURSES_CREDIT = build_builtin_credit(
    "therapy courses",
    "simulated, not observed: the mean follows a published curve for weekly therapy (PMC11530739), "
    "and the variation around it is assumed",
)


def compute_mean_total(week: float) -> float:
    """Return the mean PHQ-9 total `week` weeks after the first visit. It is constant after the quadratic's minimum."""
    week = min(week, -WEEKLY_SLOPE / (2 * WEEKLY_CURVATURE))
    return BASELINE_MEAN + WEEKLY_SLOPE * week + WEEKLY_CURVATURE * week**2


def simulate_therapy_courses(visit_count: int, interval_days: int, seed: int = 0) -> dict[str, tuple[int, ...]]:
    """Return `visit_count` PHQ-9 totals, `interval_days` apart, for each course id, determined by `seed`."""
    # Imported here, since most runs read a stored table and need no numpy to plan.
    import numpy as np

    from longcounsel.sources.course_simulator import DEFAULT_COURSE_COUNT, MAX_PHQ9_TOTAL

    rng = np.random.RandomState(seed)
    baselines = rng.normal(BASELINE_MEAN, BASELINE_DEVIATION, DEFAULT_COURSE_COUNT).clip(1, MAX_PHQ9_TOTAL)
    responses = rng.normal(1, RESPONSE_DEVIATION, DEFAULT_COURSE_COUNT)
    noise = rng.normal(size=DEFAULT_COURSE_COUNT)
    autocorrelation = WEEKLY_AUTOCORRELATION ** (interval_days / 7)
    totals_by_visit = []
    for visit_index in range(visit_count):
        mean_total = compute_mean_total(visit_index * interval_days / 7)
        severity = baselines * (1 - responses * (1 - mean_total / BASELINE_MEAN)) + NOISE_DEVIATION * noise
        for _ in range(_CALIBRATION_STEP_COUNT):  # Clipping at 0 would otherwise raise the mean above the curve.
            severity += mean_total - severity.clip(0, MAX_PHQ9_TOTAL).mean()
        totals_by_visit.append(severity.clip(0, MAX_PHQ9_TOTAL).round().astype(int).tolist())
        noise = autocorrelation * noise + (1 - autocorrelation**2) ** 0.5 * rng.normal(size=DEFAULT_COURSE_COUNT)
    return {str(number): totals for number, totals in enumerate(zip(*totals_by_visit, strict=True), 1)}


def needs_therapy_courses(dataset: DatasetSettings) -> bool:
    """Return True if the built-in table of five quarterly visits does not fit the visits of `dataset`."""
    return dataset.sessions > VISITS or dataset.interval_days < MIN_QUARTERLY_INTERVAL_DAYS


def read_therapy_courses(dataset: DatasetSettings, load_report: SourceLoadReport) -> dict[str, tuple[int, ...]]:
    """Return simulated courses for the visits of `dataset`, and record their provenance in `load_report`."""
    courses = simulate_therapy_courses(dataset.sessions, dataset.interval_days)
    load_report.used_count = len(courses)
    load_report.provenance.append(
        Provenance(role=load_report.role, sha256=compute_digest(courses), **asdict(THERAPY_COURSES_CREDIT))
    )
    return courses


def fit_builtin_courses(sources: Sources, dataset: DatasetSettings) -> Sources:
    """Return `sources`, with therapy courses instead of the built-in quarterly ones if `dataset` needs them."""
    quarterly_name = BUILTIN_TABLE_CREDITS["courses"].name
    other_provenance = [
        source for source in sources.provenance if not (source.is_builtin and source.name == quarterly_name)
    ]
    if len(other_provenance) == len(sources.provenance) or not needs_therapy_courses(dataset):
        return sources
    load_report = SourceLoadReport("courses")
    courses = read_therapy_courses(dataset, load_report)
    return sources.model_copy(update={"courses": courses, "provenance": (*other_provenance, *load_report.provenance)})
