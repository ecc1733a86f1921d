"""`longcounsel.predict`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from longcounsel.errors import InputError

from .arguments import ConfigSource, Overrides, format_overrides, resolve_config
from .isolation import call_isolated

if TYPE_CHECKING:
    import polars as pl

    from longcounsel.config import Config

PredictedSplit = Literal["train", "val", "test", "all"]


def predict(
    tracker: str | Path,
    release: str | Path,
    *,
    split: PredictedSplit = "all",
    out: str | Path | None = None,
    method: str | None = None,
    config: "ConfigSource | None" = None,
    overrides: Overrides = None,
    cache: str | Path | None = None,
    allow_other_model: bool = False,
    allow_remote_model: bool = False,
    quiet: bool = False,
) -> "pl.DataFrame":
    """Apply a saved tracker to a release, and return a row for each session, in the columns that `score` reads.

    The predictions are for research only, as their column `notice` says.

    Args:
        tracker: The directory of a tracker that `evaluate` saved, or a directory with only one below it.
        release: A release, or the `OUT` that contains it.
        split: The sessions to predict.
        out: Also write the rows to this local `.csv`, `.jsonl` or `.parquet` file.
        method: As for `evaluate`. It is needed if the tracker has your own class, or an encoder that is not built in.
        config: Its judge is the feature model. The default is the config of the edition of `release`.
        overrides: Config values by dotted key.
        cache: The location for features and embeddings. The default is the evaluation directory of `release`.
        allow_other_model: Accept a feature model other than the one that the tracker was fitted with.
        allow_remote_model: Allow real people's transcripts to go to a model on another machine.
        quiet: Send progress to the `longcounsel` logger instead of standard error.
    """
    if split not in get_args(PredictedSplit):
        raise InputError(f"split must be one of {', '.join(get_args(PredictedSplit))}, but is {split!r}")
    request = _PredictionRequest(
        str(tracker),
        str(release),
        split,
        str(out) if out else None,
        method,
        resolve_config(config, overrides) if config else None,
        format_overrides(overrides),
        str(cache) if cache else None,
        allow_other_model,
        allow_remote_model,
    )
    return call_isolated(partial(_apply_tracker, request), "predict", quiet)


@dataclass(frozen=True, repr=False)
class _PredictionRequest:
    tracker: str
    release: str
    split: PredictedSplit
    out: str | None
    method_spec: str | None
    config: "Config | None"
    overrides: list[str]
    cache: str | None
    allow_other_model: bool
    allow_remote_model: bool


def _apply_tracker(request: _PredictionRequest) -> "pl.DataFrame":
    from longcounsel.edition.layout import TRACKER_KEY
    from longcounsel.methods.prediction import TrackerApplication, find_tracker
    from longcounsel.methods.prediction_files import check_prediction_path, write_predictions
    from longcounsel.release.read import find_release, load_release
    from longcounsel.release.real_data import check_remote_model, restrict_new_files
    from longcounsel.store import DirectoryStore

    from ...infra.stores import open_store
    from .evaluation_inputs import check_outside_release, resolve_feature_config, resolve_output_store

    tracker = find_tracker(open_store(request.tracker.removesuffix(f"/{TRACKER_KEY}")))
    release_store = find_release(open_store(request.release))
    if request.out:
        check_prediction_path(request.out)
        check_outside_release(DirectoryStore(request.out), release_store)
    cache_store = resolve_output_store(release_store, request.cache, "--cache")
    check_outside_release(cache_store, release_store, "--cache")
    is_model_needed = tracker.description.feature_model is not None
    config = resolve_feature_config(release_store, request.config, request.overrides, is_model_needed=is_model_needed)
    cache_store = open_store(str(cache_store), config.run.outage_timeout)
    release = load_release(release_store)
    application = TrackerApplication(
        tracker,
        release,
        cache_store,
        method_spec=request.method_spec,
        split=request.split,
        model=config.resolve_role("judge").model,
    )
    application.check_feature_model(request.allow_other_model)
    with restrict_new_files([release]):
        if application.list_pending_feature_requests():
            check_remote_model([release], config, request.allow_remote_model)
            from ...infra.orchestration.server import connect_prefect
            from ...infra.storage.lock import lock_store
            from ..lifecycle.log_handlers import open_run_log
            from .evaluation_inputs import name_releases

            with lock_store(cache_store), open_run_log("predict"), connect_prefect():
                from ..evaluate import run_prediction_flow

                run_name = f"{tracker.description.name:.80} on {name_releases([release_store])[0]}"
                predictions = run_prediction_flow(application, config, cache_store, run_name)
        else:
            predictions = application.predict_sessions()  # Starting Prefect would take longer than this.
        if request.out:
            write_predictions(request.out, predictions)
    return predictions
