"""The steps of an evaluation, and of applying a saved tracker."""

import polars as pl
from prefect import task
from prefect.cache_policies import NO_CACHE

from longcounsel.llm.protocol import JobRunner
from longcounsel.methods.benchmark import Benchmark, FitSpec
from longcounsel.methods.prediction import TrackerApplication
from longcounsel.methods.transfer import Evaluation
from longcounsel.scoring.leaderboard import Leaderboard
from longcounsel.scoring.summaries.paper_plots import write_paper_tables
from longcounsel.scoring.summaries.transfer_matrix import TransferMatrix, write_transfer_matrix
from longcounsel.scoring.uncertainty.resampling import ResamplingUnit


@task(name="read-features", task_run_name="read features with {model_name}", cache_policy=NO_CACHE)
def read_features(consumer: Evaluation | TrackerApplication, job_runner: JobRunner, model_name: str) -> None:
    """Extract the features that `consumer` has not cached, with calls to the model `model_name` on `job_runner`."""
    consumer.features.extract_features(job_runner, consumer.list_pending_feature_requests())


@task(
    name="fit",
    task_run_name="{fit.name}, history {fit.window}, seed {fit.seed}, on {release_name}",
    cache_policy=NO_CACHE,
)
def fit_method(benchmark: Benchmark, fit: FitSpec, release_name: str) -> None:
    """Run `fit` in `benchmark`, whose release is called `release_name`, and store its tracker and predictions."""
    benchmark.run_fit(fit)


@task(name="rank", task_run_name="rank methods on {release_name}", cache_policy=NO_CACHE)
def rank_methods(benchmark: Benchmark, unit: ResamplingUnit, release_name: str) -> Leaderboard:
    """Store and return the leaderboard of `benchmark`, with intervals from resampling by `unit`, and store its tables.

    `release_name` names the task run.
    """
    leaderboard = benchmark.publish_results(unit)
    write_paper_tables(benchmark.store, leaderboard)
    return leaderboard


@task(name="score-transfer", task_run_name="score across releases", cache_policy=NO_CACHE)
def score_transfer(evaluation: Evaluation, unit: ResamplingUnit) -> TransferMatrix:
    """Store and return the matrix of `evaluation`, with intervals from resampling by `unit`."""
    matrix = evaluation.build_matrix(unit)
    write_transfer_matrix(evaluation.store, matrix)
    return matrix


@task(name="predict", task_run_name="predict sessions", cache_policy=NO_CACHE)
def predict_sessions(application: TrackerApplication) -> pl.DataFrame:
    """Return the predictions of `application`."""
    return application.predict_sessions()
