"""Tests of trajectory planning, split assignment and the built-in data."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longcounsel.config import DatasetSettings, SplitSettings
from longcounsel.config.source_settings import SourceSettings
from longcounsel.edition.planning import plan_trajectories, split_plan
from longcounsel.edition.split import assign_cases
from longcounsel.errors import InputError
from longcounsel.phq8 import classify_trajectory, get_severity_band
from longcounsel.sources.load import load_sources

SOURCES = load_sources(SourceSettings())
few_examples = settings(max_examples=10, derandomize=True, deadline=None)


def build_plan(sources=SOURCES, **dataset_settings):
    return plan_trajectories(DatasetSettings(**dataset_settings), sources)


@pytest.mark.parametrize(
    ("totals", "expected_type"),
    [
        ([10, 20, 5], "improving"),
        ([10, 0, 15], "worsening"),
        ([10, 15, 14], "fluctuating"),
        ([10, 14, 10], "stable"),
        ([24], "stable"),
    ],
)
def test_the_first_rule_that_holds_gives_the_type(totals, expected_type):
    assert classify_trajectory(totals) == expected_type


def test_bands_start_at_multiples_of_five():
    assert [get_severity_band(total) for total in (4, 5, 14, 15, 24)] == [
        "minimal",
        "mild",
        "moderate",
        "moderately_severe",
        "severe",
    ]


@few_examples
@given(st.integers(0, 2**40), st.integers(1, 150), st.sampled_from(["case", "trajectory"]), st.booleans())
def test_trajectories_and_their_splits_are_stable_as_an_edition_grows(seed, trajectory_count, split_unit, has_mix):
    mix = {"worsening": 1, "stable": 2} if has_mix else None
    small_plan, large_plan = (build_plan(seed=seed, trajectories=count, mix=mix) for count in (trajectory_count, 200))
    assert small_plan == large_plan[:trajectory_count]
    assert len({trajectory.run_id for trajectory in large_plan}) == 200
    split_settings = SplitSettings(seed=seed, by=split_unit)
    splits_by_plan = [
        split_plan(trajectories, assign_cases(SOURCES.profiles, split_settings), split_settings)
        for trajectories in (small_plan, large_plan)
    ]
    assert splits_by_plan[0].items() <= splits_by_plan[1].items()
    assert abs(Counter(splits_by_plan[1].values())["train"] - 140) <= 10


def test_a_case_keeps_its_split_across_dataset_seeds():
    case_splits = set()
    for seed in (0, 1):
        trajectories = build_plan(seed=seed, trajectories=200)
        split_by_run = split_plan(trajectories, assign_cases(SOURCES.profiles, SplitSettings()), SplitSettings())
        case_splits |= {(trajectory.case_id, split_by_run[trajectory.run_id]) for trajectory in trajectories}
    assert len(case_splits) == len(SOURCES.profiles)


def test_each_state_is_a_respondents_answers_without_item_9():
    for trajectory in build_plan(trajectories=100):
        for state, total in zip(trajectory.states, SOURCES.courses[trajectory.course_id], strict=True):
            assert "".join(map(str, (*state, total - sum(state)))) in SOURCES.symptoms


def test_a_mix_is_met_and_no_profile_is_tied_to_a_type():
    trajectories = build_plan(trajectories=640, mix={"worsening": 1, "stable": 1})
    assert Counter(trajectory.type for trajectory in trajectories) == {"worsening": 320, "stable": 320}
    assert len({(trajectory.profile_id, trajectory.type) for trajectory in trajectories}) > 1.9 * len(SOURCES.profiles)


def test_null_trajectories_is_one_for_each_profile():
    assert sorted(trajectory.profile_id for trajectory in build_plan(trajectories=None)) == sorted(
        profile.id for profile in SOURCES.profiles
    )


def test_an_impossible_plan_is_refused():
    constant_course_sources = SOURCES.model_copy(update={"courses": {"1": (3,) * 5}})
    with pytest.raises(InputError, match="only 64 pairs"):
        build_plan(constant_course_sources, trajectories=65)
    with pytest.raises(InputError, match="too few worsening"):
        build_plan(constant_course_sources, mix={"worsening": 1})


def test_the_built_in_data_is_large_enough_for_a_real_edition():
    assert len({profile.intake for profile in SOURCES.profiles}) >= 60
    assert all(profile.age >= 18 and profile.voice and profile.secrets for profile in SOURCES.profiles)
    for (_, _, direction), cues in SOURCES.cues.cells.items():
        assert len(cues) >= (8 if direction else 12)
        assert all(12 <= len(cue.text.split()) <= 30 for cue in cues)
