"""Finds transcripts that nearly repeat one in another split, by MinHash over shingles of five words."""

import numpy as np
import polars as pl

from longcounsel.release.tables import SESSION_KEY_COLUMNS

SHINGLE_WORD_COUNT = 5
MINHASH_BIN_COUNT = 64
BINS_PER_BAND = 4
MIN_JACCARD_SIMILARITY = 0.6
"""Two transcripts with at least this Jaccard similarity count as near-duplicates."""
_EMPTY_BIN = np.iinfo(np.uint64).max
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def find_near_duplicates(turns: pl.DataFrame, sessions: pl.DataFrame) -> pl.DataFrame:
    """Return the pairs of `sessions` in different splits whose transcripts in `turns` are near-duplicates.

    The columns are `run_id`, `session_id`, the same with the suffix `_other`, and `similarity`. In each of its buckets,
    a session is compared with one session of each other split. The cost therefore stays linear even if all transcripts
    are similar, and the set of sessions is complete although the set of pairs may not be.
    """
    transcripts = (
        turns.group_by(SESSION_KEY_COLUMNS, maintain_order=True)
        .agg("text")
        .join(sessions.select(*SESSION_KEY_COLUMNS, "split"), on=SESSION_KEY_COLUMNS)
    )
    signatures = np.concatenate(
        [np.empty((0, MINHASH_BIN_COUNT), np.uint64), *map(_compute_signatures, transcripts.iter_slices(500))]
    )
    bands = signatures.reshape(len(signatures), MINHASH_BIN_COUNT // BINS_PER_BAND, BINS_PER_BAND)
    row_indices, band_indices = np.nonzero((bands != _EMPTY_BIN).any(axis=2))
    bucket_hashes = _combine_hashes([bands[row_indices, band_indices, bin_index] for bin_index in range(BINS_PER_BAND)])
    bucket_members = pl.DataFrame(
        {"row": row_indices, "bucket": bucket_hashes, "split": transcripts["split"].gather(row_indices)}
    )
    representatives = bucket_members.unique(["bucket", "split"], keep="first", maintain_order=True)
    pairs = bucket_members.join(representatives, on="bucket").filter(pl.col("split") != pl.col("split_right"))
    left_indices, right_indices = np.unique(np.sort(pairs.select("row", "row_right").to_numpy(), axis=1), axis=0).T
    is_filled = (signatures[left_indices] != _EMPTY_BIN) | (signatures[right_indices] != _EMPTY_BIN)
    is_equal = signatures[left_indices] == signatures[right_indices]
    similarity = (is_equal & is_filled).sum(axis=1) / is_filled.sum(axis=1)
    session_keys = transcripts.select(SESSION_KEY_COLUMNS)
    return (
        session_keys[left_indices]
        .hstack(session_keys[right_indices].rename(lambda column: f"{column}_other"))
        .with_columns(similarity=similarity)
        .filter(pl.col("similarity") >= MIN_JACCARD_SIMILARITY)
    )


def _compute_signatures(transcripts: pl.DataFrame) -> np.ndarray:
    """Return a MinHash signature for each transcript. A hash's top bits select its bin, which keeps the minimum."""
    words = transcripts["text"].list.join(" ").str.to_lowercase().str.split(" ")
    transcript_indices = np.repeat(np.arange(len(words)), words.list.len().to_numpy())
    word_hashes = words.explode().hash().to_numpy()
    shingle_count = max(len(word_hashes) - SHINGLE_WORD_COUNT + 1, 0)
    is_within_transcript = transcript_indices[:shingle_count] == transcript_indices[SHINGLE_WORD_COUNT - 1 :]
    shingle_hashes = _combine_hashes(
        [word_hashes[offset : offset + shingle_count] for offset in range(SHINGLE_WORD_COUNT)]
    )[is_within_transcript]
    min_hashes = np.full(len(words) * MINHASH_BIN_COUNT, _EMPTY_BIN)
    np.minimum.at(
        min_hashes,
        transcript_indices[:shingle_count][is_within_transcript] * MINHASH_BIN_COUNT
        + (shingle_hashes // np.uint64(2**64 // MINHASH_BIN_COUNT)).astype(int),
        shingle_hashes,
    )
    return min_hashes.reshape(-1, MINHASH_BIN_COUNT)


def _combine_hashes(hash_arrays: list[np.ndarray]) -> np.ndarray:
    combined = np.zeros_like(hash_arrays[0])
    for hashes in hash_arrays:
        combined = (combined + hashes) * _HASH_MULTIPLIER
    return combined
