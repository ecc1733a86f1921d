"""A baseline that needs no model, and is not in the paper."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error

from longcounsel.methods.caches.transcripts import cache_by_transcript
from longcounsel.methods.method import Context, Example, Labelled, Predictor, SavableMethod, Weights
from longcounsel.sources.types import Speaker

_TOKEN_PATTERN = r"\w+|[^\w\s]"


class TfidfRidge(SavableMethod):
    """Ridge regression on the client's words. Those of earlier sessions are separate features."""

    version: ClassVar[int | None] = 1
    seeded: ClassVar[bool] = False
    speaker: ClassVar[Speaker] = "Client"

    def fit_weights(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Fit on `train`, and select the penalty with the lowest MSE on `val`. `context` is unused."""
        vectorizer = CountVectorizer(token_pattern=_TOKEN_PATTERN)
        counts = _count_words(train.examples, self.speaker, vectorizer.fit_transform)
        has_occurrences = counts.sum(axis=0) > 0
        transformer = TfidfTransformer(sublinear_tf=True)
        train_features = transformer.fit_transform(counts[:, has_occurrences])
        val_counts = _count_words(val.examples, self.speaker, vectorizer.transform)
        ridge = select_ridge(train_features, train, transformer.transform(val_counts[:, has_occurrences]), val)
        return {
            # One string, since an array of strings would pad every word to the length of the longest.
            "vocabulary": np.array("\n".join(vectorizer.get_feature_names_out())),
            "has_occurrences": has_occurrences,
            "idf": transformer.idf_,
            "coefficients": ridge.coef_,
            "intercept": np.asarray(ridge.intercept_),
        }

    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the predictor with the vocabulary and coefficients in `weights`. `context` is unused."""
        vectorizer = CountVectorizer(token_pattern=_TOKEN_PATTERN, vocabulary=str(weights["vocabulary"]).split("\n"))
        transformer = TfidfTransformer(sublinear_tf=True)
        transformer.idf_ = weights["idf"]
        has_occurrences, coefficients = weights["has_occurrences"], weights["coefficients"]
        intercept = weights["intercept"]

        def predict_totals(examples: Sequence[Example]) -> np.ndarray:
            counts = _count_words(examples, self.speaker, vectorizer.transform)
            return transformer.transform(counts[:, has_occurrences]) @ coefficients + intercept

        return predict_totals


def select_ridge(train_features: Any, train: Labelled, val_features: Any, val: Labelled) -> Ridge:
    """Return the ridge regression of `train` on `train_features` with the lowest MSE for `val` and `val_features`."""
    candidates = (Ridge(alpha).fit(train_features, train.totals) for alpha in (0.1, 1, 10, 100))
    return min(candidates, key=lambda ridge: mean_squared_error(val.totals, ridge.predict(val_features)))


def _count_words(examples: Sequence[Example], speaker: Speaker, vectorize: Callable[[list[str]], Any]) -> Any:
    """Return a sparse row for each of `examples`: the word counts of `speaker` in its session, then in its history.

    A transcript recurs in the history of later examples, so `vectorize` receives each distinct text only once.
    """
    index_by_text: dict[str, int] = {}
    current_indices = []
    history_entries = []
    get_speaker_text = cache_by_transcript(
        lambda turns: " ".join([turn.text for turn in turns if turn.speaker == speaker])
    )
    for row, example in enumerate(examples):
        texts = map(get_speaker_text, example.transcripts)
        *history_indices, current_index = (index_by_text.setdefault(text, len(index_by_text)) for text in texts)
        current_indices.append(current_index)
        history_entries += [(row, index) for index in history_indices]
    text_counts = sparse.csr_array(vectorize(list(index_by_text)), dtype=float)
    coordinates = ([row for row, _ in history_entries], [index for _, index in history_entries])
    history = sparse.csr_array(([1.0] * len(history_entries), coordinates), shape=(len(examples), len(index_by_text)))
    return sparse.hstack([text_counts[current_indices], history @ text_counts], format="csr")
