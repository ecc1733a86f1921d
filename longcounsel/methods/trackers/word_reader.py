"""Rates the items of a session from the client's words, without a language model.

Each sentence has a learned relevance to each item, and a learned score. An item's estimate is the relevance-weighted
mean of the scores, so an item to which no sentence is relevant has no evidence.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer

from longcounsel.methods.method import Transcript
from longcounsel.methods.trackers.session_tree import SessionTree
from longcounsel.phq8 import ITEMS

MAX_VOCABULARY_SIZE = 10_000
_UNSPACED_SCRIPTS = "\u3040-\u30ff\u4e00-\u9fff"
_TOKEN_PATTERN = rf"[{_UNSPACED_SCRIPTS}]|[^\W{_UNSPACED_SCRIPTS}]{{1,40}}"
_SENTENCE_BOUNDARY = re.compile(r"(?<=[.!?])\s+|[\u3002\uff01\uff1f\n]")
_FOLD_COUNT = 3
_ITERATION_COUNT = 120
_INITIAL_RELEVANCE_LOGIT = -4.0
_RELEVANCE_PENALTY = 0.05
_SCORE_PENALTY = 2.0
_MAX_RELEVANCE = 2.0
_FALLBACK_SHRINKAGE = 2.0
_MIN_RELEVANCE = 1.0
"""The summed relevance below which an item has no evidence. The fallback estimate has a weight of 1."""


class SentenceCounts(NamedTuple):
    """The client's sentences in a list of sessions, as sparse matrices."""

    words: Any
    """Binary, with the shape (distinct sentence, word). A last column of ones provides the intercepts."""
    occurrences: Any
    """With the shape (session, distinct sentence)."""

    def select_sessions(self, rows: np.ndarray) -> "SentenceCounts":
        """Return the counts of the sessions at `rows`, without the sentences that occur in none of them."""
        occurrences = self.occurrences[rows]
        columns = np.unique(occurrences.indices)
        return SentenceCounts(self.words[columns], occurrences[:, columns])


class WordReader(NamedTuple):
    vocabulary: np.ndarray
    coefficients: np.ndarray
    """A row for each word and then one of intercepts. It has eight relevance logits, and then a score."""

    def estimate_scores(self, transcripts: Sequence[Transcript]) -> np.ndarray:
        """Return the item scores of each of `transcripts`, with NaN for an item without evidence."""
        return _estimate_scores(self.coefficients, count_sentences(transcripts, self.vocabulary))


def fit_word_reader(tree: SessionTree, items: np.ndarray) -> tuple[WordReader, np.ndarray]:
    """Return a reader fitted on `items`, the labels of `tree.example_nodes`, and cross-fitted scores for each node.

    In-sample scores would make a model that is fitted on them overconfident. A trajectory's sessions share a fold.
    """
    vocabulary = _build_vocabulary(tree.transcripts)
    counts = count_sentences(tree.transcripts, vocabulary)
    folds = np.zeros(len(tree.parents), dtype=int)
    folds[tree.levels[0]] = np.arange(len(tree.levels[0])) % _FOLD_COUNT
    for nodes in tree.levels[1:]:
        folds[nodes] = folds[tree.parents[nodes]]
    scores = np.empty((len(folds), len(ITEMS)))
    fold_coefficients = []
    for fold in np.unique(folds):
        is_training = (folds[tree.example_nodes] != fold) | (folds.max() == 0)  # One trajectory cannot be held out.
        coefficients = _fit_coefficients(counts.select_sessions(tree.example_nodes[is_training]), items[is_training])
        scores[folds == fold] = _estimate_scores(coefficients, counts)[folds == fold]
        fold_coefficients.append(coefficients)
    return WordReader(vocabulary, np.mean(fold_coefficients, axis=0)), scores


def _build_vocabulary(transcripts: Sequence[Transcript]) -> np.ndarray:
    """Return the words that the clients use in the most `transcripts`, except those that occur in only one."""
    tokenize = CountVectorizer(token_pattern=_TOKEN_PATTERN).build_analyzer()
    session_counts = Counter(
        word for transcript in transcripts for word in set(tokenize(" ".join(_list_client_turns(transcript))))
    )
    words = sorted(session_counts, key=lambda word: (-session_counts[word], word))[:MAX_VOCABULARY_SIZE]
    return np.array([word for word in words if session_counts[word] > 1], dtype=str)


def count_sentences(transcripts: Sequence[Transcript], vocabulary: np.ndarray) -> SentenceCounts:
    """Return the sentences of the client in each of `transcripts`, with their words from `vocabulary`."""
    index_by_sentence: dict[str, int] = {}
    indices = []
    row_offsets = [0]
    for transcript in transcripts:
        sentences = _SENTENCE_BOUNDARY.split("\n".join(_list_client_turns(transcript)))
        indices += [index_by_sentence.setdefault(sentence, len(index_by_sentence)) for sentence in sentences]
        row_offsets.append(len(indices))
    # No token is empty, so the extra column is all zeros. It makes an empty `vocabulary` valid.
    vectorizer = CountVectorizer(token_pattern=_TOKEN_PATTERN, vocabulary=[*vocabulary.tolist(), ""], binary=True)
    words = sparse.csr_array(vectorizer.transform(index_by_sentence))[:, :-1]
    return SentenceCounts(
        sparse.hstack([words, np.ones((len(index_by_sentence), 1))], format="csr"),
        sparse.csr_array((np.ones(len(indices)), indices, row_offsets)),
    )


def _estimate_scores(coefficients: np.ndarray, counts: SentenceCounts) -> np.ndarray:
    """Return the scores that `coefficients` give each session in `counts`, with NaN for an item without evidence."""
    _, _, relevance_sums, score_sums = _pool_sentences(coefficients, counts)
    return score_sums / np.where(relevance_sums < _MIN_RELEVANCE, np.nan, relevance_sums)


def _fit_coefficients(counts: SentenceCounts, items: np.ndarray) -> np.ndarray:
    """Fit the sessions in `counts` to their self-reported `items`, by penalized least squares."""
    initial = np.zeros((counts.words.shape[1], len(ITEMS) + 1))
    initial[-1] = [*[_INITIAL_RELEVANCE_LOGIT] * len(ITEMS), items.mean()]
    penalties = np.array([*[_RELEVANCE_PENALTY] * len(ITEMS), _SCORE_PENALTY])
    # Scaling by word frequency preconditions L-BFGS: the gradients of frequent words are orders of magnitude larger.
    scales = 1 / np.sqrt((counts.occurrences.sum(axis=0) @ counts.words)[:, None] * [*[0.01] * len(ITEMS), 1] + 1)

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        offsets = parameters.reshape(initial.shape) * scales
        loss, gradient = compute_squared_error(initial + offsets, counts, items)
        return loss + (penalties * offsets**2).sum() / 2, ((gradient + penalties * offsets) * scales).ravel()

    result = minimize(
        compute_loss, np.zeros(initial.size), jac=True, method="L-BFGS-B", options={"maxiter": _ITERATION_COUNT}
    )
    return initial + result.x.reshape(initial.shape) * scales


def compute_squared_error(
    coefficients: np.ndarray, counts: SentenceCounts, items: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return half the squared error of `coefficients` on `counts` against `items`, and its gradient.

    Each estimate is shrunk towards a fallback that follows the session's other items. Without it, relevance would
    spread to the sentences about correlated items.
    """
    relevances, scores, relevance_sums, score_sums = _pool_sentences(coefficients, counts)
    item_means = items.mean(axis=0)
    session_weights = relevance_sums.sum(axis=1, keepdims=True) + _FALLBACK_SHRINKAGE
    session_offsets = (score_sums - relevance_sums * item_means).sum(axis=1, keepdims=True) / session_weights
    estimates = (score_sums + item_means + session_offsets) / (relevance_sums + 1)
    errors = estimates - items

    direct_gradient = errors / (relevance_sums + 1)
    offset_gradient = direct_gradient.sum(axis=1, keepdims=True) / session_weights
    score_sum_gradient = counts.occurrences.T @ (direct_gradient + offset_gradient)
    relevance_sum_gradient = counts.occurrences.T @ (
        -direct_gradient * estimates - offset_gradient * (item_means + session_offsets)
    )
    logit_gradient = (
        (relevance_sum_gradient + score_sum_gradient * scores) * relevances * (1 - relevances / _MAX_RELEVANCE)
    )
    score_gradient = (score_sum_gradient * relevances).sum(axis=1)
    return (errors**2).sum() / 2, counts.words.T @ np.column_stack([logit_gradient, score_gradient])


def _pool_sentences(coefficients: np.ndarray, counts: SentenceCounts) -> tuple[np.ndarray, ...]:
    """Return each sentence's relevances and score, and each session's sums of relevances and of weighted scores."""
    outputs = counts.words @ coefficients
    relevances = _MAX_RELEVANCE * expit(outputs[:, :-1])
    scores = outputs[:, -1:]
    return relevances, scores, counts.occurrences @ relevances, counts.occurrences @ (relevances * scores)


def _list_client_turns(transcript: Transcript) -> list[str]:
    return [turn.text for turn in transcript if turn.speaker == "Client"]
