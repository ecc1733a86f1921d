"""Synthetic releases for the audit tests. They are valid by default, so that a test can inject one defect."""

import random

from benchmarks.synthetic_edition import generate_random_text
from longcounsel.edition.split import split_cases
from longcounsel.phq8 import classify_trajectory, get_severity_band
from longcounsel.release.read import Release
from longcounsel.release.tables import build_score_columns, build_session_table


def generate_synthetic_rows(cases=20, courses=2, sessions=5, exchanges=4, noise=0.03, words=20, seed=0):
    """Yield session rows. `noise` is the probability that a self-reported item score is drawn at random."""
    rng = random.Random(seed)
    splits = split_cases([f"p{case}" for case in range(cases)], 0)
    for case, split in sorted(splits.items()):
        for course in range(courses):
            base_level = rng.uniform(0, 3)
            session_levels = [base_level + rng.gauss(0, 0.5) for _ in range(sessions)]
            states = [[min(3, max(0, round(rng.gauss(mean, 0.6)))) for _ in range(8)] for mean in session_levels]
            for session_number, state in enumerate(states, 1):
                label = [float(rng.randrange(4) if rng.random() < noise else score) for score in state]
                yield {
                    "run_id": f"{course}_{case}",
                    "session_id": session_number,
                    "profile_id": case,
                    "case_id": case,
                    "trend_name": str(course),
                    "split": split,
                    "trajectory_type": classify_trajectory([sum(state) for state in states]),
                    "severity_band": get_severity_band(sum(state)),
                    **build_score_columns("state", state),
                    **build_score_columns("self_report", label),
                    "turns": [
                        {
                            "turn_id": turn_id,
                            "speaker": speaker,
                            "text": generate_random_text(rng, rng.randint(2, 2 * words)),
                        }
                        for turn_id in range(1, exchanges + 1)
                        for speaker in ("Counselor", "Client")
                    ],
                }


def generate_study_rows(cases=60, courses=2, max_visit=6, seed=0, **options):
    """Return rows in which each case has a female and a male profile with equal states, and courses skip visits."""
    rng = random.Random(seed)
    visits_by_run = {}
    rows_by_run = {}
    for row in generate_synthetic_rows(cases, courses, max_visit, seed=seed, **options):
        rows_by_run.setdefault(row["run_id"], []).append(row)
        if row["session_id"] == 1:
            visits_by_run[row["run_id"]] = sorted(
                rng.sample(range(1, max_visit + 1), rng.randint(max_visit // 2 + 1, max_visit))
            )
    return [
        row
        | {
            "run_id": f"{run_id}{gender}",
            "profile_id": f"{row['case_id']}{gender}",
            "visit": visit,
            "attribute_gender": gender,
            "attribute_age": str(18 + int(row["case_id"][1:])),
        }
        for run_id, visits in visits_by_run.items()
        for gender in ("female", "male")
        for row, visit in zip(rows_by_run[run_id], visits, strict=False)
    ]


def build_release(rows, content_id="0123456789abcdef") -> Release:
    return Release.from_table(build_session_table(rows), "made-up", content_id)
