"""Tests of course tables in each layout and scale, and of the simulated therapy courses."""

import numpy as np
import pytest

from longcounsel.config import DatasetSettings
from longcounsel.config.loader import load_config
from longcounsel.edition.planning import plan_trajectories
from longcounsel.errors import InputError
from longcounsel.phq8 import ITEMS
from longcounsel.sources.load import load_sources, summarise_role
from longcounsel.sources.therapy_simulator import needs_therapy_courses, simulate_therapy_courses
from longcounsel.sources.types import Course
from tests.study_design.support import BUILTIN_SOURCES, build_study_config, plan_study


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        ("id,phq8_1,phq8_2,phq8_3\nc,20,,3\n", {}),
        ("Course;PHQ-8 (week 1);PHQ-8 (week 2);PHQ-8 (week 3)\nc;20;NA;3\n", {"interval_days": 7}),
        ("id,PHQ-8: week 1,PHQ-8: week 2,PHQ-8: week 3\nc,20,,3\n", {"interval_days": 7}),
        ("id,week,phq8\nc,2,20\nc,4,\nc,6,3\n", {"interval_days": 14}),
        ("id,phq8_week_1,phq8_week_3,phq8_week_5\nc,20,,3\n", {"interval_days": 14}),
        ("id,week 0,week 1,week 2\nc,20,,3\n", {"course_scale": "PHQ-8", "interval_days": 7}),
        ("id,week 0,week 2,week 4\nc,20,,3\n", {"course_scale": "phq8", "interval_days": 14}),
        ("id,visit_1,visit_2,visit_3\nc,20,,3\n", {"course_scale": "phq8"}),
        ("id,visit,phq8\nc,3,3\nc,1,20\n", {}),
        ("ID\tWeek\tPHQ-8 total\nc\tweek 0\t20\nc\tweek 1\t\nc\tweek 2\t3\n", {"interval_days": 7}),
    ],
)
def test_each_layout_gives_exact_phq8_totals_and_the_skipped_visit(tmp_path, table, settings):
    trajectory = plan_study(tmp_path, table, sessions=3, trajectories=1, **settings)[0]
    assert (list(map(sum, trajectory.states)), trajectory.visits) == ([20, 3], (1, 3))


@pytest.mark.parametrize("columns", [ITEMS, [f"phq8_{number}" for number in range(1, 9)]])
def test_item_scores_are_the_states(tmp_path, columns):
    table = f"id,visit,{','.join(columns)}\nc,2,0,1,2,3,3,2,1,0\nc,3,3,3,3,3,0,0,0,1\n"
    trajectory = plan_study(tmp_path, table, sessions=3)[0]
    assert (trajectory.states, trajectory.visits) == (((0, 1, 2, 3, 3, 2, 1, 0), (3, 3, 3, 3, 0, 0, 0, 1)), (2, 3))


@pytest.mark.parametrize("symptoms", [BUILTIN_SOURCES.symptoms, {"0" * 9: 1, "3" * 9: 1}])
def test_every_phq8_total_is_met_even_without_a_respondent_who_has_it(symptoms):
    courses = {"c": Course(scale="phq8", scores=tuple(range(25)))}
    sources = BUILTIN_SOURCES.model_copy(update={"courses": courses, "symptoms": symptoms, "provenance": ()})
    for trajectory in plan_trajectories(DatasetSettings(sessions=25), sources):
        assert list(map(sum, trajectory.states)) == list(range(25))
        assert {score for state in trajectory.states for score in state} <= {0, 1, 2, 3}


def test_check_says_how_totals_were_read(tmp_path):
    config = build_study_config(tmp_path, "id,week 1,week 2,Site,Site\nc,27,,a,b\n", sessions=2, interval_days=7)
    remarks = "\n".join(summarise_role(config.sources, "courses", config.dataset)["remarks"])
    for expected in ("2 visits read as PHQ-9 totals", "sources.course_scale", "1 visit skipped", "courses: Site"):
        assert expected in remarks


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,phq8_1,phq8_2\nc,1,2\n", r"courses.csv has 2 visits, but dataset.sessions is 3"),
        ("id,phq8_1,phq8_2,phq8_3\nc,1,25,2\n", "row 2: phq8_2 is 25, but a PHQ-8 total"),
        ("id,visit_1,visit_3\nc,1,2\n", "no column visit_2"),
        ("id,week_1,week_2,week_3\nc,1,2,3\n", "every 7 days, but dataset.interval_days is 91"),
        ("id,PHQ-8 baseline,phq8_week_1,phq8_week_2\nc,1,2,3\n", "rename it to phq8_week_0"),
        ("id,Baseline,visit_1,visit_2\nc,1,2,3\n", "rename it to visit_1 and renumber"),
        ("id,baseline,visit,phq8\nc,1,3,3\n", "rows with visit 0"),
        ("id,week,score\nc,0,1\nc,2,1\nc,4,1\n", "every 14 days"),
        ("id,visit,phq8\nc,1,1\nc,1,2\nc,3,2\n", "row 3: the course c has visit 1 twice"),
        ("id,visit,phq8\nc,baseline,1\n", "row 2: visit is baseline"),
        ("id,visit,phq8,client\nc,1,1,ann\nc,3,1,al\n", "row 3: the course c has another client"),
        (f"id,visit,{','.join(ITEMS)}\nc,3,1,1,,1,1,1,1,1\n", "row 2: sleep is empty"),
        ("id,visit,phq8\n", "no rows"),
    ],
)
def test_an_invalid_table_names_the_cause(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        plan_study(tmp_path, table, sessions=3)


def test_therapy_courses_follow_the_published_mean_and_do_not_turn_upward():
    means = np.array(list(simulate_therapy_courses(52, 7).values())).mean(axis=0)
    weeks = np.arange(11)
    assert means[:11] == pytest.approx(12.90 - 1.45 * weeks + 0.07 * weeks**2, abs=0.05)
    assert means[11:] == pytest.approx(5.39, abs=0.05)
    assert np.array(list(simulate_therapy_courses(3, 14).values())).mean(axis=0) == pytest.approx(means[:5:2], abs=0.05)


def test_therapy_courses_replace_the_quarterly_ones_only_where_those_do_not_fit():
    schedules = [(5, 91), (2, 91), (6, 91), (5, 7)]
    assert [
        needs_therapy_courses(DatasetSettings(sessions=count, interval_days=days)) for count, days in schedules
    ] == [False, False, True, True]
    config = load_config("weekly")
    sources = load_sources(config.sources, config.dataset)
    (source,) = [source for source in sources.provenance if source.role == "courses"]
    assert source.is_builtin and source.note.startswith("simulated") and "weekly therapy" in source.note
    plan = plan_trajectories(config.dataset, sources)
    assert {len(trajectory.states) for trajectory in plan} == {8}
    assert plan == plan_trajectories(config.dataset, BUILTIN_SOURCES)
