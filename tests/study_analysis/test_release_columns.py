"""Visits and attributes reach every file of a release, and no tracker."""

from dataclasses import replace

import orjson
import pytest

from benchmarks.synthetic_edition import write_edition
from longcounsel import load_release, verify_release
from longcounsel.hashing import compute_digest
from longcounsel.methods.examples import ExampleBuilder
from longcounsel.release.format import GROUND_TRUTH_FILE, SPLIT_FILE, Manifest
from longcounsel.release.tables import build_session_rows, build_session_table
from longcounsel.release.write import write_release
from longcounsel.store import DirectoryStore
from tests.support.paths import TESTS_DIRECTORY
from tests.support.signal_release import generate_signal_rows, write_authors_layout
from tests.support.synthetic_release import build_release


@pytest.fixture(scope="module")
def edition(tmp_path_factory):
    return write_edition(tmp_path_factory.mktemp("edition"), {"trajectories": 3, "sessions": 2, "exchanges": 2})


def test_a_manifest_without_study_keys_has_the_default_interval_and_language():
    older_manifest = Manifest.model_construct(recipe={})
    manifest = Manifest.model_construct(recipe={"dataset.interval_days": 7, "dataset.language": "de"})
    assert (older_manifest.interval_days, older_manifest.language) == (91, "en")
    assert (manifest.interval_days, manifest.language) == (7, "de")


def test_visits_and_attributes_survive_a_round_trip(edition, tmp_path):
    changes = [{"visits": (2, 7), "attributes": {"gender": "wömän", "age": "31"}}, {"attributes": {"age": "5"}}, {}]
    records = [
        replace(record, trajectory=replace(record.trajectory, **change))
        for record, change in zip(edition.read_records(edition.plan), changes, strict=True)
    ]
    table = build_session_table(row for record in records for row in build_session_rows(record, "train"))
    write_release(DirectoryStore(tmp_path), table, records, load_release(edition.store).manifest, "card")
    release = load_release(tmp_path)
    run_id = records[0].trajectory.run_id
    assert verify_release(tmp_path) == []
    assert release.attribute_names == ["age", "gender"]
    assert release.sessions.filter(run_id=run_id)["visit"].to_list() == [2, 7]
    assert release.runs.filter(run_id=run_id)["attribute_age", "attribute_gender"].row(0) == ("31", "wömän")
    assert release.runs["attribute_gender"].null_count() == 2

    split_file = orjson.loads((tmp_path / "release" / SPLIT_FILE).read_bytes())
    (tmp_path / "release" / SPLIT_FILE).write_bytes(orjson.dumps({"runs": split_file["runs"]}))
    (tmp_path / "release" / "manifest.json").unlink()
    assert load_release(tmp_path).sessions.equals(release.sessions)


def test_default_files_have_neither_key(edition):
    for key in (SPLIT_FILE, f"{edition.plan[0].run_id}/{GROUND_TRUTH_FILE}"):
        content = edition.store.get(f"release/{key}")
        assert b'"visit"' not in content and b'"attributes"' not in content


def test_older_releases_get_visits_and_keep_their_content_id(tmp_path):
    authors_release = load_release(write_authors_layout(generate_signal_rows(cases=3), tmp_path))
    for release in (load_release(TESTS_DIRECTORY / "format1"), authors_release):
        assert release.sessions["visit"].equals(release.sessions["session_id"])
        assert release.attribute_names == []
    assert authors_release.content_id == compute_digest(authors_release.sessions.drop("visit").rows())[:16]


def test_an_attribute_that_first_occurs_in_a_later_batch_gets_a_column():
    rows = [{"run_id": str(index), "session_id": 1} for index in range(2001)]
    rows[-1]["attribute_site"] = "north"
    assert build_session_table(rows)["attribute_site"].to_list() == [None] * 2000 + ["north"]


def test_examples_do_not_depend_on_attributes_or_visits():
    rows = generate_signal_rows(cases=10)
    study_rows = [row | {"attribute_gender": "woman", "visit": 2 * row["session_id"]} for row in rows]
    expected, actual = (ExampleBuilder(build_release(release_rows)) for release_rows in (rows, study_rows))
    assert actual.content_digest == expected.content_digest
    assert actual.build_splits("all").examples == expected.build_splits("all").examples
