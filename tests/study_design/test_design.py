"""Tests of assigned courses, even use and matched sets."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longcounsel.config import DatasetSettings
from longcounsel.config.loader import load_config
from longcounsel.edition.planning import plan_trajectories
from longcounsel.errors import InputError
from tests.sources.test_commands import invoke_cli
from tests.study_design.support import BUILTIN_SOURCES, CLIENTS_CSV, plan_study

COURSES_CSV = "id,visit_1,visit_2\ndown,20,2\ndown2,21,3\nup,2,20\nup2,3,21\n"
ASSIGNED_COURSES_CSV = "id,phq8_1,phq8_2,client\nx,1,2,Ann\ny,3,4,ann\nz,5,6,b\n"


def list_pairs(plan):
    return sorted(f"{trajectory.profile_id}:{trajectory.course_id}" for trajectory in plan)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 12), st.integers(1, 9), st.booleans(), st.data())
def test_every_prefix_uses_supplied_courses_evenly(seed, profile_count, course_count, has_sets, data):
    sources = BUILTIN_SOURCES.model_copy(
        update={
            "profiles": BUILTIN_SOURCES.profiles[:profile_count],
            "courses": {f"c{number}": (0,) for number in range(course_count)},
            "symptoms": {"0" * 9: 1},
            "uses_courses_evenly": True,
        }
    )
    set_size = data.draw(st.integers(1, course_count)) if has_sets else None
    max_count = profile_count * (set_size or course_count)
    prefix_count = data.draw(st.integers(1, max_count))
    plan, prefix = (
        plan_trajectories(
            DatasetSettings(seed=seed, sessions=1, trajectories=count, courses_per_client=set_size), sources
        )
        for count in (max_count, prefix_count)
    )
    assert prefix == plan[:prefix_count] and len(set(list_pairs(plan))) == max_count
    use_counts = dict.fromkeys(sources.courses, 0)
    for trajectory in plan:
        use_counts[trajectory.course_id] += 1
        assert max(use_counts.values()) - min(use_counts.values()) <= 1


def test_a_mix_uses_the_courses_of_each_type_evenly(tmp_path):
    plan = plan_study(tmp_path, COURSES_CSV, None, sessions=2, mix={"improving": 3, "worsening": 1})
    assert Counter(trajectory.course_id for trajectory in plan) == {"down": 24, "down2": 24, "up": 8, "up2": 8}


def test_assigned_courses_go_to_their_clients_and_the_others_to_the_rest(tmp_path):
    expected_pairs = ["ann:x", "ann:y", "bea:z", "bo:z"]
    assert list_pairs(plan_study(tmp_path, ASSIGNED_COURSES_CSV, sessions=2)) == expected_pairs
    courses = ASSIGNED_COURSES_CSV + "free,7,8,\n"
    assert list_pairs(plan_study(tmp_path, courses, sessions=2)) == ["al:free", *expected_pairs]
    matched_plan = plan_study(tmp_path, courses, sessions=2, match_by="gender", courses_per_client=2)
    assert " ".join(list_pairs(matched_plan)) == "al:x al:y ann:x ann:y bea:free bea:z bo:free bo:z"


@pytest.mark.parametrize("courses", [COURSES_CSV, None])
def test_matched_variants_are_adjacent_and_share_their_states(tmp_path, courses):
    design = {"sessions": 2, "match_by": "Gender", "courses_per_client": 2, "mix": {"improving": 1, "worsening": 1}}
    plan = plan_study(tmp_path, courses, **design)
    assert [trajectory.index for trajectory in plan] == list(range(8))
    assert len({trajectory.case_id for trajectory in plan[:4]}) == 1
    for first, second in zip(plan[::2], plan[1::2], strict=True):
        assert (first.course_id, first.states, first.directions) == (second.course_id, second.states, second.directions)
        assert {first.attributes["gender"], second.attributes["gender"]} == {"female", "male"}
    assert plan_study(tmp_path, courses, trajectories=3, **design) == plan[:3]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"match_by": "sex"}, r"not an attribute of any profile \(they have gender\)"),
        ({"match_by": "gender", "clients": CLIENTS_CSV + "cy,c,30,Text.,Listen.,male\n"}, "case c has only one"),
        ({"match_by": "gender", "clients": CLIENTS_CSV + "cy,b,30,Text.,Listen.,\n"}, "profile cy has none"),
        ({"match_by": "gender", "clients": CLIENTS_CSV.replace("A man", "A woman")}, "al and ann .* identical texts"),
        ({"courses_per_client": 5}, "courses_per_client is 5"),
        ({"courses_per_client": 2, "trajectories": 9}, "only 8 pairs"),
        ({"courses_per_client": 3, "mix": {"improving": 1}}, "too few improving"),
        ({"courses": ASSIGNED_COURSES_CSV, "courses_per_client": 1}, "ann has 2 assigned courses"),
        ({"courses": ASSIGNED_COURSES_CSV, "mix": {"stable": 1}}, "dataset.mix cannot choose"),
        ({"courses": ASSIGNED_COURSES_CSV.replace("Ann", "Anne")}, "'Anne'.*did you mean ann"),
    ],
)
def test_an_impossible_design_names_the_cause(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        plan_study(tmp_path, **{"courses": COURSES_CSV, "sessions": 2} | settings)


@pytest.mark.parametrize("override", ["dataset.match_by=gender", "dataset.courses_per_client=2"])
def test_a_split_by_trajectory_cannot_divide_matched_sets(override):
    with pytest.raises(InputError, match="would divide the matched sets"):
        load_config("quickstart", [override, "split.by=trajectory"])


def test_the_example_study_is_checked_and_planned(tmp_path):
    invoke_cli("init", tmp_path)
    config_path = tmp_path / "study/study.yaml"
    report = invoke_cli("sources", "check", config_path)
    for expected in ("attribute gender: female (15), male (15)", "read as PHQ-8", "whole design: 30", "model-written"):
        assert expected in report
    summary = json.loads(invoke_cli("plan", config_path, "--json"))
    assert (summary["trajectories"], summary["matched_sets"], summary["incomplete_sets"]) == (30, 15, 0)
    assert summary["skipped_visits"] in (4, 6) and summary["sessions"] == 30 * 8 - summary["skipped_visits"]
    output = invoke_cli("plan", config_path, "--set", "dataset.trajectories=3")
    assert "attribute gender    2 female, 1 male" in output and "ends inside a matched set" in output
