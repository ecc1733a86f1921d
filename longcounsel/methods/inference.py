"""Gives a method its cached features, and converts the output of its predictor to a table of predictions."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from longcounsel.config import ModelSettings
from longcounsel.edition.layout import EMBEDDINGS_DIRECTORY, FEATURES_DIRECTORY
from longcounsel.errors import InputError, RunError
from longcounsel.methods.caches.embeddings import EmbeddingCache
from longcounsel.methods.caches.features import FeatureExtractor, FeatureRequest
from longcounsel.methods.examples import UnlabelledExamples
from longcounsel.methods.method import Answers, Context, Example, Method, Predictions, Predictor, Questionnaire
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.metrics import HIGH_COLUMN, LOW_COLUMN, PROBABILITY_COLUMN, is_transition
from longcounsel.store import Store


class FeatureCaches:
    """The embeddings, and the answers of the feature model `model`, in the evaluation directory `store`."""

    def __init__(self, store: Store, model: ModelSettings | None = None) -> None:
        self.extractor = FeatureExtractor(store.get_child(FEATURES_DIRECTORY), model or ModelSettings())
        self._embedding_cache = EmbeddingCache(store.get_child(EMBEDDINGS_DIRECTORY))

    def list_pending_requests(self, inputs: Iterable[tuple[Method, Sequence[Example]]]) -> list[FeatureRequest]:
        """Return a request for each uncached answer that a method in `inputs` needs for the examples paired with it."""
        examples_by_questionnaire: dict[Questionnaire, list[Example]] = {}
        for method, examples in inputs:
            for questionnaire, feature_inputs in method.list_feature_inputs(examples).items():
                examples_by_questionnaire.setdefault(questionnaire, []).extend(feature_inputs)
        return [
            request
            for questionnaire, examples in examples_by_questionnaire.items()
            for request in self.extractor.list_pending_requests([questionnaire], examples)
        ]

    def build_context(self, name: str, method: Method, seed: int) -> Context:
        """Return the context with `seed` for `method`, which is called `name` in error messages."""

        def get_answers(examples: Sequence[Example], questionnaire: Questionnaire | None = None) -> Answers:
            if (questionnaire := questionnaire or method.questionnaire()) is None:
                raise InputError(
                    f"{name} calls context.answers, but has no questionnaire: define its `questionnaire` method"
                )
            return self.extractor.get_answers(questionnaire, examples)

        return Context(seed, get_answers, self._embedding_cache.embed_texts)

    def count_unanswered(self, method: Method, examples: Sequence[Example]) -> int:
        """Return the number of feature inputs of `method` for `examples` whose reply could not be parsed."""
        return sum(
            int(np.isnan(self.extractor.get_answers(questionnaire, feature_inputs).chosen).any(axis=1).sum())
            for questionnaire, feature_inputs in method.list_feature_inputs(examples).items()
            if feature_inputs
        )


def compute_predictions(name: str, predictor: Predictor, inputs: UnlabelledExamples) -> pl.DataFrame:
    """Return the keys of `inputs` with the output of `predictor`, sorted, in the columns that `score` reads.

    Raise a `RunError` that names the method `name` if a value is missing or out of range.
    """
    output = predictor(inputs.examples)
    predictions = output if isinstance(output, Predictions) else Predictions(output)
    if (predictions.low is None) != (predictions.high is None):
        raise RunError(f"{name} gave only one bound of its intervals: set both `low` and `high` of `Predictions`")
    table = inputs.keys
    for column, description, values in (
        ("prediction", "predictions", predictions.totals),
        (LOW_COLUMN, "lower bounds", predictions.low),
        (HIGH_COLUMN, "upper bounds", predictions.high),
        (PROBABILITY_COLUMN, "probabilities", predictions.worsening_probability),
    ):
        if values is None and column != "prediction":
            continue
        array = np.asarray(values, dtype=float).ravel()
        finite_count = np.isfinite(array).sum()
        if len(array) != table.height or (finite_count < table.height and column != PROBABILITY_COLUMN):
            raise RunError(
                f"{name} gave {len(array)} {description}, {finite_count} of them finite, "
                f"for {table.height} examples: return one finite number for each"
            )
        table = table.with_columns(pl.Series(column, array))
    table = table.sort(SESSION_KEY_COLUMNS)
    if LOW_COLUMN in table.columns and (table[LOW_COLUMN] > table[HIGH_COLUMN]).any():
        raise RunError(f"{name} gave an interval whose `low` exceeds its `high`: swap the bounds")
    if PROBABILITY_COLUMN in table.columns:
        table = table.with_columns(pl.when(is_transition()).then(PROBABILITY_COLUMN))
        if not table[PROBABILITY_COLUMN].is_between(0, 1).all():
            raise RunError(f"{name} gave a `worsening_probability` that is not a number from 0 to 1")
    return table
