"""Tests of fitting on one release and testing on another, of imported releases, and of the transcript controls."""

import csv
import io
from typing import ClassVar

import numpy as np
import pytest

import longcounsel
from longcounsel.config import ModelSettings
from longcounsel.errors import InputError
from longcounsel.methods.examples import ExampleBuilder
from longcounsel.methods.method import Method
from longcounsel.methods.registry import find_methods
from longcounsel.methods.training_clients import find_training_cases, list_training_keys
from longcounsel.methods.transfer import Evaluation
from longcounsel.release.read import open_release
from longcounsel.scoring.summaries.transfer_matrix import read_transfer_matrix, write_transfer_matrix
from longcounsel.store import DirectoryStore
from tests.support.imported_release import write_imported_release
from tests.support.signal_release import (
    ScriptedFeatureModel,
    apply_tracker,
    generate_signal_rows,
    get_mae_by_label,
    run_benchmark,
)
from tests.support.synthetic_release import build_release

ROWS = generate_signal_rows(cases=10)
OTHER_ROWS = generate_signal_rows(cases=10, seed=1)
TRAINING_CASE = next(row["case_id"] for row in ROWS if row["split"] == "train")
VALIDATION_CASE = next(row["case_id"] for row in ROWS if row["split"] == "val")
TEST_CASE = next(row["case_id"] for row in ROWS if row["split"] == "test")


class ItemMean(Method):
    needs_items: ClassVar[bool] = True

    def fit(self, train, val, context):
        return lambda examples: np.full(len(examples), train.items.mean(axis=0).sum())


def run_evaluation(training_releases, test_releases, directory, methods, feature_model=None, **options):
    store = DirectoryStore(directory)
    evaluation = Evaluation(training_releases, test_releases, store, methods, windows=["0"], seed_count=1, **options)
    if feature_requests := evaluation.list_pending_feature_requests():
        evaluation.features.extract_features(feature_model, feature_requests)
    for benchmark in evaluation.benchmarks.values():
        for fit in benchmark.list_pending_fits():
            benchmark.run_fit(fit)
    leaderboards = [benchmark.publish_results() for benchmark in evaluation.benchmarks.values()]
    return leaderboards, evaluation.build_matrix()


@pytest.mark.parametrize(
    ("source_rows", "identifiers", "is_expected"),
    [
        (OTHER_ROWS, {"case_id": TRAINING_CASE.upper()}, True),
        (OTHER_ROWS, {"case_id": VALIDATION_CASE}, True),
        (OTHER_ROWS, {"profile_id": TRAINING_CASE}, True),
        (ROWS, {}, True),
        (OTHER_ROWS, {"case_id": TEST_CASE, "profile_id": TEST_CASE}, False),
        (OTHER_ROWS, {}, False),
    ],
)
def test_a_client_is_recognized_by_case_profile_or_transcript(source_rows, identifiers, is_expected):
    identifiers = {"case_id": "new", "profile_id": "new"} | identifiers
    rows = [row | identifiers for row in source_rows if row["case_id"] == TRAINING_CASE]
    training_keys = list_training_keys(ExampleBuilder(build_release(ROWS)))
    case_ids = find_training_cases(ExampleBuilder(build_release(rows)), training_keys)
    assert case_ids == [identifiers["case_id"]] * is_expected


def test_the_matrix_counts_excluded_clients_and_agrees_with_predict_and_score(tmp_path):
    splits_by_case = {TRAINING_CASE: "test", TEST_CASE: "train"}
    other_rows = [row | {"split": splits_by_case.get(row["case_id"], row["split"])} for row in OTHER_ROWS]
    releases = {"a": build_release(ROWS), "=b": build_release(other_rows, content_id="other")}
    methods = find_methods(["tfidf-ridge", "aida"])
    feature_model = ScriptedFeatureModel()
    model = ModelSettings(name="scripted", questions_per_call=32)
    leaderboards, matrix = run_evaluation(releases, {}, tmp_path, methods, feature_model, model=model)
    assert len(feature_model.requests) == 60
    cells = {(cell.train, cell.test): cell for cell in matrix.cells if cell.method == "tfidf-ridge"}
    assert {pair: (cell.clients, cell.excluded_clients) for pair, cell in cells.items()} == {
        ("a", "a"): (2, 0),
        ("a", "=b"): (1, 1),
        ("=b", "a"): (1, 1),
        ("=b", "=b"): (2, 0),
    }
    entries = [next(entry for entry in board.entries if entry.label == "tfidf-ridge") for board in leaderboards]
    assert [cells["a", "a"].score, cells["=b", "=b"].score] == [entry.score for entry in entries]
    predictions = apply_tracker(tmp_path / entries[0].trackers[0], releases["=b"], tmp_path)
    assert longcounsel.score(releases["=b"], predictions).mae == pytest.approx(
        cells["a", "=b"].score.overall["mae"].value
    )
    assert run_evaluation(releases, {}, tmp_path, methods, model=model)[1] == matrix

    write_transfer_matrix(DirectoryStore(tmp_path), matrix)
    assert read_transfer_matrix(DirectoryStore(tmp_path)) == matrix
    csv_rows = [row for row in csv.DictReader(io.StringIO(matrix.format_csv())) if row["group"] == "all"]
    assert {row["test"] for row in csv_rows} == {"a", "'=b"}
    assert len(csv_rows) == 4 * 5  # two methods and three controls
    assert r"scored (left out) & a & 2 (0) & 1 (1) \\" in (tmp_path / "tables/transfer.tex").read_text()


def test_releases_without_an_unseen_client_are_refused_before_any_fit(tmp_path):
    rows = [row | {"split": "test"} for row in OTHER_ROWS if row["case_id"] == TRAINING_CASE]
    with pytest.raises(InputError, match="nothing is left to score"):
        run_evaluation({"a": build_release(ROWS)}, {"b": build_release(rows)}, tmp_path, {"m": ItemMean()})
    assert not list(tmp_path.iterdir())


def test_a_method_that_cannot_be_saved_is_tested_on_real_interviews_with_the_same_ids(tmp_path):
    real_release = open_release(write_imported_release(tmp_path / "real", client_count=10))
    rows = [row | {"case_id": f"daic_30{row['case_id'][1:]}"} for row in ROWS]
    _, matrix = run_evaluation(
        {"a": build_release(rows)}, {"real": real_release}, tmp_path, {"m": ItemMean()}, test_split="all"
    )
    own_cell, real_cell = (cell for cell in matrix.cells if cell.method == "m")
    assert [(cell.clients, cell.excluded_clients) for cell in (own_cell, real_cell)] == [(2, 8), (10, 0)]
    assert [cell.test for cell in matrix.cells if cell.method == "counselor_only" and cell.score] == ["a"]
    assert real_cell.score.overall["change_mae"].value is None
    assert any(note.startswith("real: No client has two adjacent sessions") for note in matrix.list_notes())


def test_a_release_with_totals_only_and_one_session_says_what_it_lacks(tmp_path):
    release = open_release(write_imported_release(tmp_path / "real", client_count=60))
    methods = find_methods(["tfidf-ridge"]) | {"items": ItemMean()}
    leaderboard = run_benchmark(release, tmp_path, methods, windows=["0", "all"])
    assert [(entry.label, entry.beats_control) for entry in leaderboard.entries if entry.history] == [
        ("tfidf-ridge", True)
    ]
    expected_parts = ("no hidden state", "two adjacent sessions", "counselor_only", "items is omitted", "one session")
    assert all(part in note for part, note in zip(expected_parts, leaderboard.notes, strict=True))
    assert {finding.verdict for finding in leaderboard.findings} == {"inconclusive"}
    with pytest.raises(InputError, match="items needs all eight item scores"):
        run_benchmark(release, tmp_path, {"items": ItemMean()})


def test_a_session_that_lacks_an_item_is_omitted_only_for_methods_that_need_items(tmp_path):
    index = next(index for index, row in enumerate(ROWS) if row["split"] == "train")
    release = build_release([*ROWS[:index], ROWS[index] | {"self_report_sleep": None}, *ROWS[index + 1 :]])
    totals = ExampleBuilder(release).build_splits("0").train.totals
    assert sorted(totals) == sorted(row["self_report_total"] for row in ROWS if row["split"] == "train")
    entry = run_benchmark(release, tmp_path, {"items": ItemMean()}).entries[0]
    assert entry.note.startswith("fitted without 1 sessions that lack an item score")


@pytest.mark.parametrize(
    ("speaker", "build_text", "leaking_control", "other_control"),
    [
        (
            "Counselor",
            lambda total: "see doctor " * total + "all normal " * (24 - total),
            "counselor_only",
            "turn_length_only",
        ),
        ("Client", lambda total: "well " * (30 - total), "turn_length_only", "counselor_only"),
    ],
)
def test_a_transcript_control_detects_only_its_own_leak(speaker, build_text, leaking_control, other_control, tmp_path):
    def build_turns(total):
        texts = {"Counselor": "hello", "Client": "fine"} | {speaker: build_text(total)}
        return [{"turn_id": 1, "speaker": name, "text": text} for name, text in texts.items()]

    rows = [row | {"turns": build_turns(row["state_total"])} for row in generate_signal_rows()]
    leaderboard = run_benchmark(build_release(rows), tmp_path, {"mean": ItemMean()})
    errors = get_mae_by_label(leaderboard)
    assert errors[leaking_control] < 2 < 0.9 * errors["global_median"] < errors[other_control]
    assert (leaderboard.transcript_control, leaderboard.entries[0].beats_transcript_control) == (leaking_control, False)
    assert leaderboard.control.endswith("median")
