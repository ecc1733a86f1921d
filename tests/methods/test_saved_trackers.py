"""Tests of saving trackers, loading them without running their code, and `longcounsel predict`."""

import csv
import io
import re
import shutil

import numpy as np
import orjson
import polars as pl
import pytest
from typer.testing import CliRunner

import longcounsel
from longcounsel.config import ModelSettings
from longcounsel.errors import InputError, RunError
from longcounsel.flows.api.isolation import claim_process
from longcounsel.flows.cli.application import app
from longcounsel.hashing import compute_checksum
from longcounsel.methods.baselines.tfidf import TfidfRidge
from longcounsel.methods.benchmark import Benchmark
from longcounsel.methods.method import Method, Predictions
from longcounsel.methods.prediction_files import write_predictions
from longcounsel.methods.registry import find_method, find_methods
from longcounsel.methods.saved_tracker import RESEARCH_NOTICE
from longcounsel.release.format import REAL_DATA_FIELD
from longcounsel.store import DirectoryStore
from tests.support.imported_release import write_imported_release
from tests.support.paths import REPOSITORY_ROOT
from tests.support.signal_release import apply_tracker, generate_signal_rows, run_benchmark, write_authors_layout
from tests.support.synthetic_release import build_release

ROWS = generate_signal_rows(cases=10)
RELEASE = build_release(ROWS)
MODEL_SETTINGS = ModelSettings(name="scripted", questions_per_call=32)
USER_METHOD_SOURCE = """
from pathlib import Path
import numpy as np
from longcounsel.methods.method import Predictions, SavableMethod

Path(__file__).with_suffix(".imported").touch()

class Mean(SavableMethod):
    margin: float = 1

    def fit_weights(self, train, val, context):
        return {"mean": np.array(train.totals.mean())}

    def build_predictor(self, weights, context):
        def predict(examples):
            totals = np.full(len(examples), weights["mean"])
            return Predictions(totals, totals - self.margin, totals + self.margin, np.full(len(examples), 0.25))
        return predict
"""


def save_tracker(method_spec, directory, window="0"):
    """Fit `method_spec` on `RELEASE`, and return its tracker's directory and its test predictions."""
    methods = find_methods([method_spec])
    entry = run_benchmark(RELEASE, directory, methods, windows=[window], model=MODEL_SETTINGS).entries[0]
    return directory / entry.trackers[0], pl.read_csv(directory / entry.predictions[0])


def edit_description(tracker_directory, **fields):
    path = tracker_directory / "tracker.json"
    path.write_bytes(orjson.dumps(orjson.loads(path.read_bytes()) | fields))


def invoke_command(*arguments):
    with claim_process():
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def saved_trackers(tmp_path_factory):
    return {name: save_tracker(name, tmp_path_factory.mktemp(name))[0] for name in ("tfidf-ridge", "aida")}


@pytest.fixture
def tracker_directory(saved_trackers, tmp_path):
    return shutil.copytree(saved_trackers["tfidf-ridge"], tmp_path / "tracker")


@pytest.mark.parametrize(
    "method_spec",
    ["aida", "lmiq-expected,trees=[5],depths=[4]", "tfidf-ridge", "turn-length-only", "changetrack-words"],
)
def test_a_saved_tracker_repeats_its_predictions_with_empty_caches(method_spec, tmp_path):
    tracker_directory, expected = save_tracker(method_spec, tmp_path, window="all")
    predictions = apply_tracker(tracker_directory, RELEASE, tmp_path / "cache", split="test", model=MODEL_SETTINGS)
    assert predictions.drop("split", "notice").equals(expected)


def test_a_tracker_in_format_1_keeps_its_predictions(tmp_path):
    directory = REPOSITORY_ROOT / "tests/methods/tracker_format1"
    predictions = apply_tracker(directory, RELEASE, tmp_path, split="test")
    expected = pl.read_csv(directory / "predictions.csv")
    np.testing.assert_allclose(predictions["prediction"], expected["prediction"])


def test_a_users_class_is_loaded_only_when_the_user_names_it(tmp_path):
    source_path = tmp_path / "mine.py"
    source_path.write_text(USER_METHOD_SOURCE)
    tracker_directory, expected = save_tracker(f"{source_path}:Mean,margin=3", tmp_path)
    (tmp_path / "mine.imported").unlink()
    for built_in_name in (None, f"{source_path}:Mean"):
        edit_description(tracker_directory, built_in_name=built_in_name)
        with pytest.raises(InputError, match="if you trust that class, name it with --method"):
            apply_tracker(tracker_directory, RELEASE, tmp_path)
    assert not (tmp_path / "mine.imported").exists()
    predictions = apply_tracker(tracker_directory, RELEASE, tmp_path, split="test", method_spec=f"{source_path}:Mean")
    assert predictions.drop("split", "notice").equals(expected)
    assert predictions["worsening_probability"].to_list() == [None, 0.25, 0.25] * 2
    assert longcounsel.score(RELEASE, predictions).interval_width == pytest.approx(6)
    for method_spec, message in ((f"{source_path}:Mean,margin=2", "fitted with margin=3"), ("aida", "holds a Mean")):
        with pytest.raises(InputError, match=message):
            apply_tracker(tracker_directory, RELEASE, tmp_path, method_spec=method_spec)


def test_the_savable_method_in_the_manual_runs_as_it_is_written(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (REPOSITORY_ROOT / "docs/evaluation.md").read_text(), re.DOTALL)
    (tmp_path / "mine.py").write_text(next(block for block in blocks if "(SavableMethod)" in block))
    method_spec = f"{tmp_path}/mine.py:Mean"
    predictions = apply_tracker(save_tracker(method_spec, tmp_path)[0], RELEASE, tmp_path, method_spec=method_spec)
    assert longcounsel.score(RELEASE, predictions, split="val").interval_coverage == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({"idf": np.array([{}], dtype=object)}, "not an archive of plain arrays"), ({"idf": np.ones(2)}, "do not fit")],
)
def test_pickled_or_incomplete_weights_are_refused(arrays, message, tracker_directory, tmp_path):
    np.savez(tracker_directory / "weights.npz", **arrays)
    with pytest.raises(InputError, match="does not match its checksum"):
        apply_tracker(tracker_directory, RELEASE, tmp_path)
    checksum = compute_checksum((tracker_directory / "weights.npz").read_bytes())
    edit_description(tracker_directory, weights_checksum=checksum)
    with pytest.raises(InputError, match=message):
        apply_tracker(tracker_directory, RELEASE, tmp_path)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"format": 2}, "from a newer longcounsel"),
        ({"method_version": 0}, "another version of TfidfRidge"),
        ({"questionnaires_digest": "0"}, "or of its questions"),
        ({"options": {"unknown": 1}}, "unknown"),
    ],
)
def test_a_description_that_does_not_match_the_code_is_refused(fields, message, tracker_directory, tmp_path):
    edit_description(tracker_directory, **fields)
    with pytest.raises(InputError, match=message):
        apply_tracker(tracker_directory, RELEASE, tmp_path)


def test_a_directory_with_several_trackers_lists_them(saved_trackers, tmp_path):
    with pytest.raises(InputError, match=r"(?s)holds 3 trackers.*tfidf-ridge-\w+/history-0-seed-0"):
        apply_tracker(saved_trackers["tfidf-ridge"].parents[2], RELEASE, tmp_path)


def test_another_feature_model_is_refused(saved_trackers, tmp_path):
    with pytest.raises(InputError, match="answers of scripted, but the feature model is another"):
        apply_tracker(saved_trackers["aida"], RELEASE, tmp_path, model=ModelSettings(name="another"))


def test_a_method_that_overrides_fit_is_scored_but_not_saved(tmp_path):
    class Shifted(TfidfRidge):
        def fit(self, train, val, context):
            predict_totals = super().fit(train, val, context)
            return lambda examples: predict_totals(examples) + 100

    entry = run_benchmark(RELEASE, tmp_path, {"shifted": Shifted()}).entries[0]
    assert entry.score.overall["mae"].value > 80
    assert entry.trackers == ()
    assert entry.note.startswith("cannot be saved")


def test_stored_predictions_and_trackers_each_avoid_a_refit(tmp_path, monkeypatch):
    methods = {"tfidf-ridge": find_method("tfidf-ridge")}
    leaderboard = run_benchmark(RELEASE, tmp_path, methods)
    monkeypatch.setattr(TfidfRidge, "fit_weights", None)
    shutil.rmtree(tmp_path / "predictions")
    assert run_benchmark(RELEASE, tmp_path, methods) == leaderboard
    shutil.rmtree(tmp_path / "trackers")
    assert Benchmark(RELEASE, DirectoryStore(tmp_path), methods, windows=["0"]).list_pending_fits() == []
    assert run_benchmark(RELEASE, tmp_path, methods).entries[0].note.startswith("has no saved tracker: delete")


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (Predictions([1] * 6, low=[0] * 6), "only one bound"),
        (Predictions([1] * 6, [2] * 6, [0] * 6), "`low` exceeds its `high`"),
        (Predictions([1] * 6, [0] * 6, [np.inf] * 6), "6 upper bounds, 0 of them finite"),
        (Predictions([1] * 6, worsening_probability=[np.nan] * 6), "not a number from 0 to 1"),
    ],
)
def test_invalid_uncertainty_is_reported_with_the_method(output, message, tmp_path):
    class InvalidOutputMethod(Method):
        def fit(self, train, val, context):
            return lambda examples: output

    with pytest.raises(RunError, match=f"faulty gave .*{message}"):
        run_benchmark(RELEASE, tmp_path, {"faulty": InvalidOutputMethod()})


def test_every_output_format_has_the_notice_and_is_scored_without_training_clients(tracker_directory, tmp_path):
    rows = [row | {"split": "test"} for row in generate_signal_rows(cases=10, seed=1)]
    release = write_authors_layout(rows, tmp_path / "other")
    output = invoke_command("predict", tracker_directory / "tracker.json", release)
    assert [row["notice"] for row in csv.DictReader(io.StringIO(output))] == [RESEARCH_NOTICE] * 30
    expected_scores = longcounsel.score(release, pl.read_csv(output.encode()))
    assert (expected_scores.sessions, expected_scores.excluded_clients) == (6, 8)
    for name in ("p.csv", "p.jsonl", "p.parquet", "p.csv"):
        assert invoke_command("predict", tracker_directory, release, "--out", tmp_path / name) == ""
        assert longcounsel.score(release, tmp_path / name) == expected_scores


def test_a_run_id_that_looks_like_a_formula_is_escaped_and_still_scored(tracker_directory, tmp_path):
    release = build_release([row | {"run_id": f"={row['run_id']}"} for row in ROWS])
    write_predictions(str(tmp_path / "p.csv"), apply_tracker(tracker_directory, release, tmp_path))
    assert (tmp_path / "p.csv").read_text().splitlines()[1].startswith("'=")
    assert longcounsel.score(release, tmp_path / "p.csv").sessions == 6


@pytest.mark.parametrize(
    ("out", "message"),
    [("p.txt", "ends in one of"), ("notes.csv", "is not an output of"), ("data/p.csv", "lies inside the release")],
)
def test_an_unusable_output_path_is_refused(out, message, tracker_directory, tmp_path):
    release = write_authors_layout(ROWS, tmp_path / "data")
    (tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=message):
        invoke_command("predict", tracker_directory, release, "--out", tmp_path / out)
    assert (tmp_path / "notes.csv").read_text() == "a,b\n1,2\n"


def test_real_interviews_get_private_files_and_no_remote_model(saved_trackers, tmp_path, monkeypatch):
    release = write_imported_release(tmp_path / "real", client_count=10)
    invoke_command("predict", saved_trackers["tfidf-ridge"], release, "--out", tmp_path / "p.csv")
    assert (tmp_path / "p.csv").stat().st_mode & 0o077 == 0
    assert pl.read_csv(tmp_path / "p.csv")[REAL_DATA_FIELD].all()
    monkeypatch.setattr("longcounsel.infra.orchestration.server.connect_prefect", None)
    synthetic_release = write_authors_layout(ROWS, tmp_path / "data")
    for arguments in (
        ["predict", saved_trackers["aida"], release],
        ["evaluate", synthetic_release, "--test", release, "--method=aida"],
    ):
        with pytest.raises(InputError, match="--allow-remote-model"):
            invoke_command(*arguments, "--set=model.name=scripted", "--set=run.ray_address=127.0.0.1:1")
