"""Applies a saved tracker to a release."""

from typing import Literal

import polars as pl

from longcounsel.config import ModelSettings
from longcounsel.edition.layout import TRACKER_KEY
from longcounsel.edition.split import Split
from longcounsel.errors import InputError
from longcounsel.logs import get_logger
from longcounsel.methods.caches.features import FeatureRequest
from longcounsel.methods.examples import ExampleBuilder
from longcounsel.methods.inference import FeatureCaches, compute_predictions
from longcounsel.methods.registry import restore_method
from longcounsel.methods.saved_tracker import RESEARCH_NOTICE, SavedTracker, read_tracker
from longcounsel.methods.training_clients import find_training_cases
from longcounsel.release.format import REAL_DATA_FIELD
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.predictions import TRAINING_CLIENT_COLUMN
from longcounsel.scoring.score import select_sessions
from longcounsel.store import Store

MAX_LISTED_TRACKER_COUNT = 20
logger = get_logger(__name__)


def find_tracker(store: Store) -> SavedTracker:
    """Return the tracker in `store`, or the only one below it. Otherwise raise an `InputError` that lists them."""
    if tracker := read_tracker(store):
        return tracker
    suffix = f"/{TRACKER_KEY}"
    directories = sorted(key.removesuffix(suffix) for key in store.list() if key.endswith(suffix))
    if len(directories) == 1:
        return find_tracker(store.get_child(directories[0]))
    if not directories:
        raise InputError(f"{store} holds no tracker ({TRACKER_KEY} is missing): `longcounsel evaluate` saves trackers")
    lines = [f"{store}/{directory}" for directory in directories[:MAX_LISTED_TRACKER_COUNT]]
    if len(directories) > len(lines):
        lines.append(f"and {len(directories) - len(lines):,} more")
    raise InputError("\n  ".join([f"{store} holds {len(directories):,} trackers. Name one of them:", *lines]))


class TrackerApplication:
    """One saved tracker on the sessions of one release. Extract its pending features, then call `predict_sessions`."""

    def __init__(
        self,
        tracker: SavedTracker,
        release: Release,
        cache_store: Store,
        *,
        method_spec: str | None = None,
        split: Split | Literal["all"] = "all",
        model: ModelSettings | None = None,
    ) -> None:
        """Prepare `tracker` for the sessions of `release` in `split`.

        `cache_store` is the evaluation directory that caches embeddings and the answers of the feature model `model`.
        `method_spec` is as for `registry.restore_method`.
        """
        self._tracker = tracker
        self._method = restore_method(tracker, method_spec)
        self._builder = ExampleBuilder(release)
        self._sessions = select_sessions(release, split)
        self._inputs = self._builder.build_unlabelled(self._sessions, tracker.description.history)
        self._caches = FeatureCaches(cache_store, model)
        self.features = self._caches.extractor

    def check_feature_model(self, allow_other_model: bool) -> None:
        """Unless `allow_other_model`, raise `InputError` if the tracker was fitted on another model's answers."""
        description = self._tracker.description
        if description.feature_model not in (None, self.features.model_name) and not allow_other_model:
            raise InputError(
                f"{self._tracker.location} was fitted on the answers of {description.feature_model}, but the feature "
                f"model is {self.features.model_name}: name the original with --config, or add --allow-other-model"
            )
        if description.feature_settings_digest not in (None, self.features.settings_digest):
            logger.warning("The feature model, its settings or its prompts differ from those of the fit.")

    def list_pending_feature_requests(self) -> list[FeatureRequest]:
        """Return a request for each answer that the tracker needs and that is not cached."""
        return self._caches.list_pending_requests([(self._method, self._inputs.examples)])

    def predict_sessions(self) -> pl.DataFrame:
        """Return a row for each session, with the columns that `score` reads, its `split` and the `notice`.

        Unless the release is the one of the fit, `TRAINING_CLIENT_COLUMN` marks the clients of that fit.
        `REAL_DATA_FIELD` marks the rows of real people.
        """
        description = self._tracker.description
        context = self._caches.build_context(description.name, self._method, description.seed)
        predictor = self._tracker.build_predictor(self._method, context)
        table = compute_predictions(description.name, predictor, self._inputs)
        if unanswered_count := self._caches.count_unanswered(self._method, self._inputs.examples):
            logger.warning("%s questionnaires have no readable answer, and are imputed.", f"{unanswered_count:,}")
        columns = [pl.col("split")]
        if self._builder.release.is_real:
            columns.append(pl.lit(True).alias(REAL_DATA_FIELD))
        if description.content_id != self._builder.release.content_id:
            is_training_client = pl.col("case_id").is_in(find_training_cases(self._builder, description.training_keys))
            columns.append(is_training_client.alias(TRAINING_CLIENT_COLUMN))
            if client_count := self._sessions.filter(is_training_client)["case_id"].n_unique():
                logger.info(
                    "The tracker was fitted on %s of these clients. They are marked, and `score` leaves them out.",
                    f"{client_count:,}",
                )
        return table.join(
            self._sessions.select(*SESSION_KEY_COLUMNS, *columns), on=SESSION_KEY_COLUMNS, maintain_order="left"
        ).with_columns(notice=pl.lit(RESEARCH_NOTICE))
