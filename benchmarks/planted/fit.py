"""Fits one method on the planted data, saves it, and reloads it on the CPU. Each fit has a process of its own."""

import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson
import polars as pl
from pydantic import BaseModel

from benchmarks.planted.feature_model import SimulatedFeatureModel
from longcounsel.methods.caches.embeddings import EmbeddingCache
from longcounsel.methods.examples import ExampleBuilder
from longcounsel.methods.inference import compute_predictions
from longcounsel.methods.method import Answers, Context, Example, Method, Questionnaire, SavableMethod
from longcounsel.methods.registry import find_method
from longcounsel.methods.saved_tracker import TrackerDescription, read_tracker, save_tracker
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.leaderboard import HistoryWindow
from longcounsel.scoring.score import select_sessions
from longcounsel.store import DirectoryStore, Store

RELOADED_TRAJECTORY_COUNT = 10


class FitTask(BaseModel):
    name: str
    """The stem of the result files."""
    method_spec: str
    window: HistoryWindow
    table_path: Path
    """The session table of the planted release, as Parquet."""
    content_id: str
    working_directory: Path
    output_directory: Path
    training_deadline: float | None
    """The Unix time at which a neural method stops training."""
    is_reload: bool = False

    def build_command(self) -> list[str]:
        """Return the command that runs this task."""
        return [sys.executable, "-m", "benchmarks.planted.fit", self.model_dump_json()]

    def update_result(self, **fields: Any) -> None:
        """Add `fields` to the task's JSON result, so that a fit that is killed leaves its progress."""
        store = DirectoryStore(self.output_directory)
        result = orjson.loads(store.get(f"{self.name}.json") or b"{}") | fields
        store.put(f"{self.name}.json", orjson.dumps(result, option=orjson.OPT_INDENT_2))


def build_simulated_context(method: Method, embedding_store: Store) -> Context:
    """Return a context in which the simulated feature model answers `method`. `embedding_store` caches embeddings."""
    feature_model = SimulatedFeatureModel()

    def get_answers(examples: Sequence[Example], questionnaire: Questionnaire | None = None) -> Answers:
        questionnaire = questionnaire or method.questionnaire()
        assert questionnaire is not None
        return feature_model.answer_questionnaire(questionnaire, examples)

    return Context(0, get_answers, EmbeddingCache(embedding_store).embed_texts)


def run_fit(task: FitTask) -> None:
    """Fit the method of `task`, write its test predictions, and replace this process with one that reloads it."""
    start_time = time.monotonic()
    method = _find_savable_method(task)
    training_stages: list[dict[str, Any]] = []
    if "torch" in sys.modules:
        from benchmarks.planted.time_limit import limit_training_time

        method = limit_training_time(method, task.training_deadline, training_stages)
    builder = ExampleBuilder(Release.from_table(pl.read_parquet(task.table_path)))
    splits = builder.build_splits(task.window)
    context = build_simulated_context(method, DirectoryStore(task.working_directory / "embeddings"))
    task.update_result(status="fitting", device=_get_device_name(), setup_seconds=time.monotonic() - start_time)
    start_time = time.monotonic()
    start_cpu_time = time.process_time()
    weights = method.fit_weights(splits.train, splits.val, context)
    task.update_result(
        status="predicting",
        fit_seconds=time.monotonic() - start_time,
        fit_cpu_seconds=time.process_time() - start_cpu_time,
        training_stages=training_stages,
    )
    inputs = builder.build_unlabelled(select_sessions(builder.release, "test"), task.window)
    predictions = compute_predictions(task.name, method.build_predictor(weights, context), inputs)
    predictions.write_csv(task.output_directory / f"{task.name}.csv")
    task.update_result(status="reloading")
    description = TrackerDescription(
        name=task.method_spec,
        class_name=type(method).__qualname__,
        built_in_name=None,
        method_version=method.version,
        options=method.model_dump(mode="json"),
        history=task.window,
        seed=context.seed,
        content_id=task.content_id,
        is_fitted_on_real_data=False,
        feature_model=None,
        feature_settings_digest=None,
        questionnaires_digest="",
        training_keys=[],
    )
    save_tracker(DirectoryStore(task.working_directory / "tracker"), description, weights)
    reload_command = task.model_copy(update={"is_reload": True}).build_command()
    os.execve(sys.executable, reload_command, os.environ | {"CUDA_VISIBLE_DEVICES": ""})


def compare_reloaded_predictions(task: FitTask) -> None:
    """Load the tracker that `run_fit` saved for `task`, and record how far its predictions are from that fit's."""
    method = _find_savable_method(task)
    tracker = read_tracker(DirectoryStore(task.working_directory / "tracker"))
    assert tracker is not None
    expected = pl.read_csv(task.output_directory / f"{task.name}.csv")
    run_ids = expected["run_id"].unique(maintain_order=True).head(RELOADED_TRAJECTORY_COUNT).to_list()
    release = Release.from_table(pl.scan_parquet(task.table_path).filter(pl.col("run_id").is_in(run_ids)).collect())
    context = build_simulated_context(method, DirectoryStore(task.working_directory / "reload-embeddings"))
    inputs = ExampleBuilder(release).build_unlabelled(release.sessions, task.window)
    actual = compute_predictions(task.name, tracker.build_predictor(method, context), inputs)
    pairs = actual.join(expected, on=SESSION_KEY_COLUMNS)
    differences = (pairs["prediction"] - pairs["prediction_right"]).abs()
    task.update_result(
        status="finished",
        reload={"device": _get_device_name(), "session_count": len(differences), "max_difference": differences.max()},
    )


def _find_savable_method(task: FitTask) -> SavableMethod:
    method = find_method(task.method_spec)
    if not isinstance(method, SavableMethod):
        raise TypeError(f"{task.method_spec} is not a SavableMethod")
    return method


def _get_device_name() -> str:
    """Return the device of the neural methods, or `cpu` if the method of this process has not imported torch."""
    torch = sys.modules.get("torch")
    return torch.cuda.get_device_name() if torch and torch.cuda.is_available() else "cpu"


if __name__ == "__main__":
    fit_task = FitTask.model_validate_json(sys.argv[1])
    (compare_reloaded_predictions if fit_task.is_reload else run_fit)(fit_task)
