"""Fits methods on one or more releases, and scores each fit on all of them and on further test releases."""

from collections.abc import Mapping, Sequence
from typing import Literal

import polars as pl

from longcounsel.config import ModelSettings
from longcounsel.edition.layout import TRAINING_RELEASES_DIRECTORY
from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest
from longcounsel.methods.benchmark import Benchmark, build_slug
from longcounsel.methods.caches.features import FeatureRequest
from longcounsel.methods.examples import ExampleBuilder, SessionSet
from longcounsel.methods.inference import FeatureCaches
from longcounsel.methods.method import Method
from longcounsel.methods.training_clients import find_training_cases
from longcounsel.release.read import Release
from longcounsel.scoring.controls import compute_global_median
from longcounsel.scoring.leaderboard import HistoryWindow
from longcounsel.scoring.ranking import read_outcomes
from longcounsel.scoring.score import select_sessions
from longcounsel.scoring.scorecard import Scorer
from longcounsel.scoring.summaries.transfer_matrix import TransferCell, TransferMatrix, describe_release
from longcounsel.scoring.uncertainty.resampling import ResamplingUnit
from longcounsel.store import Store


class Evaluation:
    """A `Benchmark` for each training release. They share one feature model and its caches."""

    def __init__(
        self,
        training_releases: Mapping[str, Release],
        test_releases: Mapping[str, Release],
        store: Store,
        methods: Mapping[str, Method],
        *,
        windows: Sequence[HistoryWindow],
        seed_count: int,
        model: ModelSettings | None = None,
        test_split: Literal["test", "all"] = "test",
    ) -> None:
        """Prepare `methods` at `windows` and `seed_count` seeds, with the feature model `model`.

        Both mappings are keyed by display name. `test_split` selects the sessions of each release that the matrix
        scores. The results for the first of `training_releases` go to `store`, and those for the others below it.
        """
        self.store = store
        self.releases = {**training_releases, **test_releases}
        self._test_split: Literal["test", "all"] = test_split
        self._caches = FeatureCaches(store, model)
        self.features = self._caches.extractor
        self.benchmarks = {
            name: Benchmark(
                release,
                store.get_child(f"{TRAINING_RELEASES_DIRECTORY}/{_get_directory_name(name, release)}")
                if index
                else store,
                methods,
                windows=windows,
                seed_count=seed_count,
                caches=self._caches,
            )
            for index, (name, release) in enumerate(training_releases.items())
        }
        self._test_sets: dict[tuple[str, str], SessionSet] = {}
        """The sessions that remain to be scored, by the names of the training and the test release."""
        if len(self.releases) > 1:
            builders = {name: benchmark.builder for name, benchmark in self.benchmarks.items()}
            self._add_test_sets(builders | {name: ExampleBuilder(release) for name, release in test_releases.items()})

    def list_pending_feature_requests(self) -> list[FeatureRequest]:
        """Return a request for each answer that some benchmark needs and that is not cached."""
        return self._caches.list_pending_requests(
            inputs for benchmark in self.benchmarks.values() for inputs in benchmark.list_method_inputs()
        )

    def build_matrix(self, unit: ResamplingUnit = "case") -> TransferMatrix:
        """Return the scores for every pair of releases, with intervals from resampling by `unit`.

        Call it after `Benchmark.publish_results` for each benchmark.
        """
        return TransferMatrix(
            releases=[describe_release(name, release) for name, release in self.releases.items()],
            split=self._test_split,
            unit=unit,
            cells=[cell for train, test in self._test_sets for cell in self._score_pair(train, test, unit)],
        )

    def _add_test_sets(self, builders: Mapping[str, ExampleBuilder]) -> None:
        for train, benchmark in self.benchmarks.items():
            for test, builder in builders.items():
                is_training_client = pl.col("case_id").is_in(find_training_cases(builder, benchmark.training_keys))
                sessions = select_sessions(builder.release, self._test_split).filter(~is_training_client)
                self._test_sets[train, test] = test_set = SessionSet(builder, sessions)
                if sessions.height:
                    benchmark.add_test_set(test_set)
        if not any(test_set.sessions.height for (train, test), test_set in self._test_sets.items() if train != test):
            raise InputError(
                f"nothing is left to score across {', '.join(self.releases)}, since each test client is a training or "
                "validation client of the other release, by case id, profile id or transcript. "
                "Generate the editions with one split (`run --from`), or give different clients different ids"
            )

    def _score_pair(self, train: str, test: str, unit: ResamplingUnit) -> list[TransferCell]:
        benchmark = self.benchmarks[train]
        test_set = self._test_sets[train, test]
        sessions = test_set.sessions
        client_count = sessions["case_id"].n_unique()
        excluded_count = select_sessions(self.releases[test], self._test_split)["case_id"].n_unique() - client_count
        scorer = Scorer.from_sessions(sessions, unit) if sessions.height else None
        outcomes = {
            label: scorer and read_outcomes(scorer, benchmark.store, paths)
            for label, paths in benchmark.list_prediction_paths(test_set).items()
        }
        medians = pl.Series([compute_global_median(benchmark.release.sessions)] * sessions.height)
        outcomes["global_median", None] = scorer and scorer.compute_outcomes([medians])
        return [
            TransferCell(
                method=name,
                history=window,
                train=train,
                test=test,
                clients=client_count,
                excluded_clients=excluded_count,
                sessions=sessions.height,
                score=scorer.score_method(name, outcomes_by_seed) if scorer and outcomes_by_seed else None,
            )
            for (name, window), outcomes_by_seed in outcomes.items()
        ]


def _get_directory_name(name: str, release: Release) -> str:
    return f"{build_slug(name)}-{compute_digest([name, release.content_id])[:12]}"
