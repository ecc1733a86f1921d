"""Tests of fit cache invalidation, caches written by version 0.1.0, and result files that users edit."""

import json
import shutil
import sys

import numpy as np
import polars as pl
import pytest

from longcounsel.config import ModelSettings
from longcounsel.errors import InputError
from longcounsel.methods.benchmark import Benchmark
from longcounsel.methods.registry import find_method, find_methods
from longcounsel.release.read import Release
from longcounsel.scoring.leaderboard import read_leaderboard
from longcounsel.store import DirectoryStore
from tests.support.paths import TESTS_DIRECTORY
from tests.support.signal_release import ScriptedFeatureModel, get_mae_by_label, read_entry_predictions, run_benchmark

FORMAT_1_DIRECTORY = TESTS_DIRECTORY / "format1_evaluation"
"""Written by version 0.1.0. Never regenerate it: migrate it."""
RELEASE = Release.from_table(pl.read_parquet(FORMAT_1_DIRECTORY / "sessions.parquet"), "made-up", "0123456789abcdef")
MODEL_SETTINGS = ModelSettings(name="scripted", questions_per_call=32)
BUILTIN_METHODS = find_methods(["aida", "tfidf-ridge"])
SUBCLASS_TEMPLATE = """
from longcounsel.methods.baselines.questionnaire_methods import Aida

class Mine(Aida):
    def fit(self, train, val, context):
        {statement}
        return lambda examples: [TOTAL] * len(examples)
"""


@pytest.fixture
def evaluation_directory(tmp_path):
    return shutil.copytree(FORMAT_1_DIRECTORY / "evaluation", tmp_path / "evaluation")


def open_benchmark(directory, methods):
    return Benchmark(RELEASE, DirectoryStore(directory), methods, windows=["0"], model=MODEL_SETTINGS)


def test_caches_of_version_0_1_0_need_no_model_call_and_no_fit(evaluation_directory):
    benchmark = open_benchmark(evaluation_directory, BUILTIN_METHODS)
    assert (benchmark.list_pending_feature_requests(), benchmark.list_pending_fits()) == ([], [])


def test_a_leaderboard_of_version_0_1_0_loads_without_loss(evaluation_directory):
    stored = json.loads((evaluation_directory / "leaderboard.json").read_text())
    loaded = read_leaderboard(DirectoryStore(evaluation_directory)).model_dump(mode="json")
    defaults = {"by_attribute": {}, "attribute_notes": [], "matched_sets": None}
    assert [entry["score"] for entry in loaded["entries"]] == [defaults | entry["score"] for entry in stored["entries"]]
    assert [finding["answer"] for finding in loaded["findings"]] == [
        finding["answer"] for finding in stored["findings"]
    ]


@pytest.mark.parametrize("edited_file", ["mine.py", "mine_constants.py"])
def test_an_edited_subclass_is_fitted_again_without_a_model_call(
    edited_file, evaluation_directory, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "mine_constants.py").write_text("TOTAL = 3")
    statement = "TOTAL = 3" if edited_file == "mine.py" else "from mine_constants import TOTAL"
    (tmp_path / "mine.py").write_text(SUBCLASS_TEMPLATE.format(statement=statement))
    feature_model = ScriptedFeatureModel()

    def predict_total():
        methods = {"mine": find_method(f"{tmp_path}/mine.py:Mine")}
        leaderboard = run_benchmark(RELEASE, evaluation_directory, methods, feature_model, model=MODEL_SETTINGS)
        sys.modules.pop("mine_constants", None)
        return read_entry_predictions(leaderboard, evaluation_directory, "mine")[0][0]

    assert predict_total() == 3
    assert (
        open_benchmark(evaluation_directory, {"mine": find_method(f"{tmp_path}/mine.py:Mine")}).list_pending_fits()
        == []
    )
    path = tmp_path / edited_file
    path.write_text(path.read_text().replace("TOTAL = 3", "TOTAL = 7"))
    assert predict_total() == 7
    assert feature_model.requests == []


def test_a_subclass_without_a_source_file_is_always_fitted(evaluation_directory):
    namespace = {"__name__": "notebook"}
    exec(SUBCLASS_TEMPLATE.format(statement="TOTAL = 3"), namespace)
    methods = {"mine": namespace["Mine"]()}
    run_benchmark(RELEASE, evaluation_directory, methods, model=MODEL_SETTINGS)
    assert len(open_benchmark(evaluation_directory, methods).list_pending_fits()) == 1


@pytest.mark.parametrize("arrays", [{"vectors": np.zeros(3)}, {"keys": np.array([b"a"]), "rows": np.zeros((1, 3, 23))}])
def test_an_intact_feature_cache_that_is_not_understood_is_an_error(arrays, evaluation_directory):
    (path,) = evaluation_directory.rglob("*.npz")
    np.savez(path, **arrays)
    with pytest.raises(InputError, match=f"{path.name} is intact but not understood"):
        open_benchmark(evaluation_directory, BUILTIN_METHODS).list_pending_feature_requests()


@pytest.mark.filterwarnings("error::UserWarning")
def test_edited_results_are_kept_and_not_scored(tmp_path, package_log):
    methods = find_methods(["tfidf-ridge"])
    first_leaderboard = run_benchmark(RELEASE, tmp_path, methods)
    predictions_path = tmp_path / first_leaderboard.entries[0].predictions[0]
    leaderboard_path = tmp_path / "leaderboard.json"
    pl.read_csv(predictions_path).with_columns(prediction=1.0).write_csv(predictions_path)
    leaderboard_path.write_text(leaderboard_path.read_text().replace('"note": ""', '"note": "my note"'))
    edited_contents = {predictions_path.read_bytes(), leaderboard_path.read_bytes()}
    assert get_mae_by_label(run_benchmark(RELEASE, tmp_path, methods)) == get_mae_by_label(first_leaderboard)
    assert "is edited or damaged" in package_log.text
    run_benchmark(RELEASE, tmp_path, methods, windows=["1"])
    assert {path.read_bytes() for path in tmp_path.glob("backups/**/*.*")} == edited_contents


@pytest.mark.parametrize("content", ['{"format": 2}', '{"mine": 1}', "my notes"])
def test_a_foreign_or_newer_file_is_refused_before_any_fit(content, tmp_path):
    (tmp_path / "leaderboard.json").write_text(content)
    with pytest.raises(InputError, match=r"leaderboard\.json"):
        open_benchmark(tmp_path, BUILTIN_METHODS)
