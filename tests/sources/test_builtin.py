"""Tests of the built-in sources, and of the simulator's fit to the statistics reported for PSYCHE-D."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from longcounsel.config.source_settings import SOURCE_ROLES, SourceSettings
from longcounsel.sources.course_simulator import simulate_courses
from longcounsel.sources.load import load_sources
from longcounsel.sources.readers.turn_forms import MAX_TURN_FORM_WORDS, OPENERS

BAND_COUNTS = np.array([4024, 3267, 1980, 1054, 541])
BAND_TRANSITION_PERCENTAGES = np.array(
    [
        [77.6, 18.6, 3.0, 0.5, 0.2],
        [27.1, 48.6, 18.8, 4.5, 1.0],
        [7.7, 34.3, 38.4, 15.3, 4.3],
        [3.0, 16.2, 32.2, 32.4, 16.1],
        [1.3, 6.5, 19.6, 31.2, 41.4],
    ]
)


@pytest.fixture(scope="module")
def builtin_sources():
    return load_sources(SourceSettings())


def test_builtin_sources_load_without_the_slow_libraries():
    code = (
        "import sys; from longcounsel.sources.load import *; load_sources(SourceSettings()); "
        "print({'pandas', 'polars', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_provenance_labels_what_is_not_real_and_holds_no_path(builtin_sources):
    provenance_by_role = {source.role: source for source in builtin_sources.provenance}
    assert tuple(provenance_by_role) == SOURCE_ROLES
    assert "simulated" in provenance_by_role["courses"].note
    assert provenance_by_role["profiles"].note == provenance_by_role["cues"].note == "model-written"
    assert not any("/" in source.name or "CC BY-NC" in source.licence for source in builtin_sources.provenance)


def test_stored_courses_are_what_the_simulator_gives(builtin_sources):
    assert builtin_sources.courses == simulate_courses()
    assert list(builtin_sources.courses) == [str(course_id) for course_id in range(1, 10_001)]


def test_courses_fit_the_reported_figures(builtin_sources):
    totals = np.array(list(builtin_sources.courses.values()))
    start_totals = totals[:, :-1].ravel()
    end_totals = totals[:, 1:].ravel()
    changes = end_totals - start_totals
    assert (start_totals.mean(), start_totals.std()) == pytest.approx((7.66, 6.03), abs=0.1)
    assert (changes.mean(), changes.std()) == pytest.approx((-0.055, 4.13), abs=0.1)
    assert ((changes <= -5).mean(), (changes >= 5).mean()) == pytest.approx((0.110, 0.106), abs=0.005)
    transition_counts = np.zeros((5, 5))
    np.add.at(transition_counts, (np.minimum(start_totals // 5, 4), np.minimum(end_totals // 5, 4)), 1)
    assert transition_counts.sum(1) / transition_counts.sum() == pytest.approx(
        BAND_COUNTS / BAND_COUNTS.sum(), abs=0.005
    )
    absolute_errors = abs(
        100 * transition_counts / transition_counts.sum(1, keepdims=True) - BAND_TRANSITION_PERCENTAGES
    )
    assert absolute_errors.mean() < 1.5
    assert absolute_errors.max() < 6.5


def test_every_total_has_ten_nhanes_respondents(builtin_sources):
    count_by_total = Counter()
    for vector, count in builtin_sources.symptoms.items():
        count_by_total[sum(map(int, vector))] += count
    assert count_by_total.total() == 41_714
    assert min(count_by_total[total] for total in range(28)) >= 10


def test_turn_forms_cover_every_position_and_hold_only_listed_words(builtin_sources):
    assert len({(form.speaker, form.stage, form.after_question) for form in builtin_sources.turn_forms}) == 12
    assert {form.opener for form in builtin_sources.turn_forms} <= {"", *OPENERS}
    assert all(1 <= form.sentences <= form.words <= MAX_TURN_FORM_WORDS for form in builtin_sources.turn_forms)
