"""A case stays in the same split (train, val or test) in every later edition."""

import json
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.synthetic_edition import write_edition
from longcounsel import load_release
from longcounsel.config import Config, SplitSettings
from longcounsel.config.source_settings import SourceSettings
from longcounsel.edition.planning import split_plan
from longcounsel.edition.snapshot import open_edition, save_snapshot, start_edition
from longcounsel.edition.split import assign_cases
from longcounsel.errors import InputError
from longcounsel.release.split_inheritance import extend_root_assignment, read_parent_assignment, read_root_assignment
from longcounsel.sources.load import load_sources
from longcounsel.store import DirectoryStore
from tests.support.harness import Cli
from tests.support.paths import TESTS_DIRECTORY

PROFILES = load_sources(SourceSettings()).profiles


def write_profiles(directory, profile_count):
    path = directory / f"profiles-{profile_count}.json"
    profiles = [profile.model_dump(mode="json") for profile in PROFILES[:profile_count]]
    path.write_text(json.dumps({"format": 1, "profiles": profiles}))
    return str(path)


def create_edition(output_directory, profile_count, parent=None, **split_settings):
    output_directory.parent.mkdir(exist_ok=True)
    sources = {"profiles": write_profiles(output_directory.parent, profile_count)}
    config = Config.model_validate({"sources": sources, "split": split_settings, "dataset": {"trajectories": None}})
    edition, snapshot = start_edition(config, DirectoryStore(output_directory), parent)
    save_snapshot(edition, snapshot)
    return edition


def build_profiles(case_ids):
    return [SimpleNamespace(id=profile_id, case_id=case_id) for profile_id, case_id in case_ids.items()]


def get_case_splits(edition):
    split_by_run = split_plan(edition.plan, edition.assignment, edition.config.split)
    return {trajectory.case_id: split_by_run[trajectory.run_id] for trajectory in edition.plan}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 2**32), st.lists(st.integers(1, 40), min_size=2, max_size=6))
def test_no_case_changes_split_and_new_cases_approach_the_split_ratios(seed, added_counts):
    assignment = None
    case_count = 0
    for added_count in added_counts:
        case_count += added_count
        parent = assignment
        assignment = assign_cases(
            build_profiles({f"p{index}": f"case{index}" for index in range(case_count)}),
            SplitSettings(seed=seed),
            parent,
        )
        assert parent is None or parent.cases.items() <= assignment.cases.items()
        counts = Counter(assignment.cases.values())
        for split, share in (("train", 0.7), ("val", 0.1), ("test", 0.2)):
            assert abs(counts[split] - share * case_count) < 1.5


def test_a_renamed_case_keeps_its_split_and_a_merge_across_splits_is_refused():
    parent = assign_cases(build_profiles({name: name for name in "bcd"}), SplitSettings())
    for name in "bcd":
        assignment = assign_cases(build_profiles({"a": "a", name: "a"}), SplitSettings(), parent)
        assert assignment.cases["a"] == parent.cases[name]
    with pytest.raises(InputError, match="on two sides"):
        assign_cases(build_profiles({"b": "b", "c": "b"}), SplitSettings(), parent)


def test_an_edition_inherits_its_parents_splits_and_keeps_them_without_the_parent(tmp_path):
    first_edition = create_edition(tmp_path / "first", 30, seed=4)
    assert (
        not get_case_splits(first_edition).items()
        <= get_case_splits(create_edition(tmp_path / "unrelated", 35, seed=4)).items()
    )
    parent = read_parent_assignment(first_edition.store)
    second_edition = create_edition(tmp_path / "second", 35, parent)
    assert get_case_splits(first_edition).items() < get_case_splits(second_edition).items()
    assert get_case_splits(create_edition(tmp_path / "second", 35)) == get_case_splits(second_edition)

    smaller_edition = create_edition(tmp_path / "smaller", 5, read_parent_assignment(second_edition.store))
    restored_edition = create_edition(tmp_path / "restored", 35, read_parent_assignment(smaller_edition.store))
    assert get_case_splits(restored_edition) == get_case_splits(second_edition)

    for directory_name, split_settings, expected_cause in (
        ("unrelated", {"seed": 4}, "begun with another split"),
        ("second", {"seed": 9}, "inherited split has seed 4"),
        ("new", {"by": "trajectory"}, "cannot inherit"),
    ):
        with pytest.raises(InputError, match=expected_cause):
            create_edition(tmp_path / directory_name, 35, parent, **split_settings)


def test_a_released_edition_keeps_its_split_and_a_bare_release_can_be_a_parent(tmp_path):
    store = DirectoryStore(TESTS_DIRECTORY / "format1")
    edition = open_edition(store)
    assert get_case_splits(edition) == {
        "dorota_wieczorek": "val",
        "nimmi_wijesekara": "train",
        "terrence_gaudet": "test",
    }
    bare_release = DirectoryStore(shutil.copytree(store.get_path("release"), tmp_path / "download"))
    assert read_parent_assignment(bare_release).cases == dict(
        load_release(bare_release).runs["case_id", "split"].rows()
    )


def test_a_schedule_root_takes_the_newest_splits_and_keeps_them_without_its_editions(tmp_path):
    root = DirectoryStore(tmp_path)
    create_edition(tmp_path / "2027-01-01T030000Z", 20)
    newest_edition = create_edition(tmp_path / "2027-02-01T030000Z", 30)
    assert read_root_assignment(root).cases == get_case_splits(newest_edition)
    with pytest.raises(InputError, match="root of a schedule"):
        start_edition(Config(), root)
    assert json.loads(Cli()("status", tmp_path, "--json").stdout)["out"] == str(newest_edition.store)

    larger_edition = create_edition(tmp_path / "2027-03-01T030000Z", 35, read_root_assignment(root))
    extend_root_assignment(root, larger_edition.assignment)
    for directory in tmp_path.glob("2027*"):
        shutil.rmtree(directory)
    assert (
        get_case_splits(newest_edition).items()
        < get_case_splits(larger_edition).items()
        == read_parent_assignment(root).cases.items()
    )


@pytest.mark.slow
def test_a_report_on_several_editions_names_the_cases_that_change_split(tmp_path):
    dataset = {"trajectories": None, "sessions": 1, "exchanges": 1}
    first_splits, second_splits = (
        get_case_splits(
            write_edition(
                tmp_path / str(profile_count), dataset, sources={"profiles": write_profiles(tmp_path, profile_count)}
            )
        )
        for profile_count in (6, 9)
    )
    crossing_ids = sorted(case_id for case_id, split in first_splits.items() if second_splits[case_id] != split)
    output = Cli()("report", tmp_path / "6", tmp_path / "9", "--out", tmp_path / "report").stdout
    assert f"between these releases: {', '.join(crossing_ids)}\n" in output
    assert f"<th>{crossing_ids[0]}</th>" in (tmp_path / "report/report.html").read_text()
