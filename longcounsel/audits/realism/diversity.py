"""The diversity audit: how similar a client's sessions are to each other, and to those of other clients."""

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from longcounsel.audits.base import AuditResult, shuffle_ids
from longcounsel.audits.integrity.language import explain_skipped_audit
from longcounsel.config.languages import DEFAULT_LANGUAGE, is_english
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS

SAMPLE_CASE_COUNT = 100
TRAJECTORIES_PER_CASE = 3
MIN_LONG_TURN_BYTES = 40
"""Shorter turns are ignored, since they recur in any real conversation."""


class DiversityAudit(AuditResult, frozen=True):
    """Each similarity is the mean TF-IDF cosine between the client's turns in two sessions of a sample."""

    within_trajectory: float | None
    within_client: float | None
    """The similarity between different trajectories of one case."""
    between_clients: float | None
    repeated_within_trajectory: float | None
    """The share of long turns, of either speaker, that repeat an earlier turn of their trajectory verbatim."""
    repeated_between_clients: float | None
    """The share of long turns that also occur verbatim in another case."""
    unavailable: str | None = None
    """Why the similarities were not measured."""


def measure_diversity(release: Release, seed: int, language: str = DEFAULT_LANGUAGE) -> DiversityAudit:
    """Measure repeated turns in `release`, and session similarity in a sample of cases that `seed` selects.

    Similarity is measured only if the tag `language` is English.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer  # slow to import

    text = pl.col("text")
    repetition_shares = (
        release.turns.lazy()
        .filter(text.str.len_bytes() >= MIN_LONG_TURN_BYTES)
        .select("run_id", text.hash())
        .join(release.runs.lazy().select("run_id", "case_id"), on="run_id")
        .select(
            repeated_within_trajectory=~pl.struct("run_id", "text").is_first_distinct(),
            repeated_between_clients=pl.col("case_id").n_unique().over("text") > 1,
        )
        .mean()
        .collect()
    )
    if not is_english(language):
        return DiversityAudit(
            within_trajectory=None,
            within_client=None,
            between_clients=None,
            **repetition_shares.row(0, named=True),
            unavailable=explain_skipped_audit("diversity", language),
        )
    case_ids = shuffle_ids(release.runs["case_id"], seed, "diversity")[:SAMPLE_CASE_COUNT]
    runs = release.runs.filter(pl.col("case_id").is_in(case_ids)).group_by("case_id").head(TRAJECTORIES_PER_CASE)
    sessions = (
        release.turns.filter(pl.col("run_id").is_in(runs["run_id"].to_list()), speaker="Client")
        .group_by(SESSION_KEY_COLUMNS, maintain_order=True)
        .agg(text.str.join(" "))
        .filter(text.str.contains(r"\w\w"))
        .join(runs, on="run_id", maintain_order="left")
    )
    vectors = csr_matrix(
        TfidfVectorizer(sublinear_tf=True).fit_transform(sessions["text"]) if len(sessions) else (0, 0)
    )
    run_pairs = _sum_pair_similarities(vectors, sessions["run_id"].to_numpy())
    case_pairs = _sum_pair_similarities(vectors, sessions["case_id"].to_numpy())
    all_pairs = _sum_pair_similarities(vectors, np.zeros(len(sessions)))
    return DiversityAudit(
        within_trajectory=_compute_mean(run_pairs),
        within_client=_compute_mean(case_pairs - run_pairs),
        between_clients=_compute_mean(all_pairs - case_pairs),
        **repetition_shares.row(0, named=True),
    )


def _sum_pair_similarities(vectors: csr_matrix, group_ids: np.ndarray) -> np.ndarray:
    """Return the sum of dot products, and the count, of the ordered pairs of `vectors` that share one of `group_ids`.

    The squared norm of a group's sum contains every such product, so the cost is linear in the number of vectors.
    """
    _, group_indices, group_sizes = np.unique(group_ids, return_inverse=True, return_counts=True)
    row_count = len(group_ids)
    membership = csr_matrix((np.ones(row_count), (group_indices, np.arange(row_count))), (len(group_sizes), row_count))
    similarity_sum = (membership @ vectors).power(2).sum() - vectors.power(2).sum()
    return np.array([similarity_sum, (group_sizes * (group_sizes - 1)).sum()])


def _compute_mean(sum_and_count: np.ndarray) -> float | None:
    similarity_sum, pair_count = sum_and_count
    return round(max(0.0, float(similarity_sum / pair_count)), 12) if pair_count else None
