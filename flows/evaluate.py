"""The flows behind `longcounsel evaluate` (read features, fit each method, rank) and `longcounsel predict`."""

from collections.abc import Callable

import polars as pl

from longcounsel.config import Config
from longcounsel.edition.layout import EVALUATION_DIRECTORY, SNAPSHOT_KEY
from longcounsel.logs import get_logger
from longcounsel.methods.prediction import TrackerApplication
from longcounsel.methods.transfer import Evaluation
from longcounsel.scoring.leaderboard import Leaderboard
from longcounsel.scoring.summaries.transfer_matrix import TransferMatrix
from longcounsel.scoring.uncertainty.resampling import ResamplingUnit
from longcounsel.store import Store

from ..infra.workers.pool import WorkerPool
from ..tasks.evaluate import fit_method, predict_sessions, rank_methods, read_features, score_transfer
from .lifecycle.command_line_flow import run_as_flow
from .lifecycle.progress_display import log_call_counts

logger = get_logger(__name__)


def run_evaluation_flow(
    evaluation: Evaluation, config: Config, unit: ResamplingUnit, check_lock: Callable[[], None], run_name: str
) -> tuple[dict[str, Leaderboard], TransferMatrix | None]:
    """Run the pending work of `evaluation` as the flow run `run_name`.

    Return the leaderboard of each training release by name, and the matrix if there are several releases. The judge of
    `config` reads the features, the bootstrap resamples `unit`, and `check_lock` precedes the ranking.
    """

    def evaluate_benchmarks() -> tuple[dict[str, Leaderboard], TransferMatrix | None]:
        _read_pending_features(evaluation, config, evaluation.store)
        benchmarks = evaluation.benchmarks
        fits = [(name, fit) for name, benchmark in benchmarks.items() for fit in benchmark.list_pending_fits()]
        for fit_number, (name, fit) in enumerate(fits, 1):
            description = f"{fit.name}, history {fit.window}, seed {fit.seed}, on {name}"
            logger.info("Fit %d of %d: %s", fit_number, len(fits), description)
            fit_method(benchmarks[name], fit, name)
        check_lock()
        leaderboards = {name: rank_methods(benchmark, unit, name) for name, benchmark in benchmarks.items()}
        return leaderboards, score_transfer(evaluation, unit) if len(evaluation.releases) > 1 else None

    return run_as_flow(evaluate_benchmarks, str(evaluation.store), flow_name="evaluate", run_name=run_name)


def run_prediction_flow(application: TrackerApplication, config: Config, store: Store, run_name: str) -> pl.DataFrame:
    """Return the predictions of `application`, computed in the flow run `run_name`.

    The judge of `config` reads the features, and the evaluation directory `store` holds its journal.
    """

    def apply_tracker() -> pl.DataFrame:
        _read_pending_features(application, config, store)
        return predict_sessions(application)

    return run_as_flow(apply_tracker, str(store), flow_name="predict", run_name=run_name)


def _read_pending_features(consumer: Evaluation | TrackerApplication, config: Config, store: Store) -> None:
    if request_count := len(consumer.list_pending_feature_requests()):
        model_name = config.resolve_role("judge").model.name
        logger.info("Asking %s to fill in %s questionnaires", model_name, f"{request_count:,}")
        # The pool closes before any fit, which frees its GPUs for the neural methods.
        with WorkerPool(config, store, _find_enclosing_edition(store), roles=["judge"]) as pool:
            log_call_counts(pool)
            read_features(consumer, pool.get_runner("judge"), model_name)


def _find_enclosing_edition(evaluation_store: Store) -> Store | None:
    """Return the store of the edition whose evaluation directory is `evaluation_store`, or None if there is none."""
    parent = evaluation_store.get_parent()
    return (
        parent
        if str(evaluation_store).endswith(f"/{EVALUATION_DIRECTORY}") and parent.get(SNAPSHOT_KEY) is not None
        else None
    )
