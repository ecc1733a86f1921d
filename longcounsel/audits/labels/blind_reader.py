"""The blind reader audit: whether a model that sees no cue can infer the state from the dialogue."""

import numpy as np
import polars as pl
from pydantic import Field

from longcounsel.audits.base import AuditResult, UnavailableAudit, shuffle_ids
from longcounsel.audits.labels.fidelity import STATE_TOTAL, resample_correlation
from longcounsel.audits.labels.leakage import STANDARD_TURN_COUNT
from longcounsel.bootstrap import RESAMPLE_COUNT, Estimate
from longcounsel.hashing import derive_seed
from longcounsel.judge.annotations import SessionAnnotation, annotate_session, score_counselor_turns
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.llm.questionnaire import QuestionnaireReader
from longcounsel.phq8 import ITEMS, Item
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.metrics import compute_outcomes
from longcounsel.scoring.subgroups.attributes import group_by_attributes
from longcounsel.scoring.uncertainty.resampling import ClusterBootstrap

MAX_BLOCK_LENGTH = 5
"""Longer trajectories are sampled in blocks of consecutive sessions, so that a sample still spans many clients."""
MIN_VARYING_CLIENTS = 5
"""With fewer clients whose states vary, at two sessions each, no permutation within clients gives p below 0.05."""


class ReaderAccuracy(AuditResult, frozen=True):
    """The accuracy of PHQ-8 totals. A total is the sum of expected scores if the engine returns probabilities."""

    mae: Estimate
    correlation: Estimate
    bias: Estimate | None = None
    """The rated total minus the state total. None in an audit that was stored without it."""


class PermutationBaseline(AuditResult, frozen=True):
    """The accuracy against states permuted within each client, which knowing only the client would achieve."""

    mae: float
    correlation: float
    p: float
    """The share of permutations whose correlation is at least that of the true states."""
    within_clients: bool = True
    """False if too few clients' states vary, in which case states are permuted across all sessions."""


class SessionEvidence(AuditResult, frozen=True):
    """One session's item scores and cited turns. Turns are numbered from 1, counting both speakers."""

    run_id: str
    session_id: int
    scores: dict[Item, float]
    evidence: dict[Item, list[int]]
    """The turns cited for each item. An empty list means no evidence, and the item's score is then a guess."""
    frequency: list[int]
    """Client turns that state the frequency of a symptom."""
    unprompted: list[int]
    """Client turns that mention a symptom with no connection to the conversation."""


class EvidenceSummary(AuditResult, frozen=True):
    coverage: Estimate
    """The share of items that have evidence."""
    symptom_coverage: Estimate
    """The share of items that have evidence, among those whose state is above 0."""
    mentioned_mae: Estimate
    """The MAE of an item's score, among items that have evidence."""
    unmentioned_mae: Estimate
    direction_accuracy: Estimate
    """The share of correct directions, among changes of the total by 5 or more."""
    counselor_margin: Estimate
    """Total MAE from the counselor's turns alone, minus that from the transcript."""
    frequency_statements: Estimate
    """The rate per `STANDARD_TURN_COUNT` client turns, as is `unprompted_symptoms`."""
    unprompted_symptoms: Estimate
    sessions: list[SessionEvidence]


class BlindReaderAudit(AuditResult, frozen=True):
    model: str
    unanswered: int
    """The number of sessions excluded because one of their two ratings had no parsable reply."""
    transcript: ReaderAccuracy
    counselor_only: ReaderAccuracy
    shuffled: PermutationBaseline | None
    """None if the rated totals or the states are constant."""
    totals: list[tuple[int, float]]
    """The state total and the rated total of each session."""
    evidence: EvidenceSummary | None = None
    """None in an audit that was stored without it."""
    by_attribute: dict[str, dict[str, ReaderAccuracy]] = Field(default_factory=dict)
    """The accuracy from the transcript, by attribute name and then by value or bin."""
    attribute_notes: list[str] = Field(default_factory=list)
    """What `by_attribute` bins or omits."""


def sample_sessions(release: Release, sample_size: int, seed: int) -> pl.DataFrame:
    """Return up to `sample_size` sessions of `release`, with the list columns `speaker` and `text`.

    `seed` selects blocks of up to `MAX_BLOCK_LENGTH` consecutive sessions, so that states can vary within a client.
    Every trajectory contributes one block before any contributes a second. Each run's rows are adjacent and in order.
    """
    run_ids = shuffle_ids(release.runs["run_id"], seed, "blind reader")
    shuffled_runs = pl.DataFrame(
        {"run_id": run_ids, "block_offset": [derive_seed(seed, "reader block", run_id) for run_id in run_ids]},
        {"run_id": str, "block_offset": int},
    )
    session_count = pl.len().over("run_id")
    block_count = (session_count + MAX_BLOCK_LENGTH - 1) // MAX_BLOCK_LENGTH
    block_index = (pl.col("session_id") - 1) * block_count // session_count
    block_rank = (block_index + pl.col("block_offset")) % block_count
    sample = (
        shuffled_runs.join(release.sessions, on="run_id", maintain_order="left_right")
        .with_columns(block_rank=block_rank)
        .filter(pl.col("block_rank").rank("ordinal") <= sample_size)
        .drop("block_offset", "block_rank")
    )
    sampled_turns = release.turns.join(
        sample.select(SESSION_KEY_COLUMNS), on=SESSION_KEY_COLUMNS, how="semi", maintain_order="left"
    )
    return sample.join(
        sampled_turns.group_by(SESSION_KEY_COLUMNS).agg("speaker", "text"),
        on=SESSION_KEY_COLUMNS,
        maintain_order="left",
    )


def list_transcripts(sample: pl.DataFrame) -> list[list[tuple[str, str]]]:
    """Return the speaker and text of each turn, for each row of `sample`, a result of `sample_sessions`."""
    return [list(zip(*row, strict=True)) for row in sample.select("speaker", "text").iter_rows()]


def run_blind_reader(sample: pl.DataFrame, annotator: ModelAnnotator, seed: int) -> BlindReaderAudit | UnavailableAudit:
    """Rate each session of `sample` with `annotator`, from the transcript and from the counselor's turns alone.

    `seed` determines the bootstrap resamples and the permutations.
    """
    inputs = [(turns, annotator.form_size) for turns in list_transcripts(sample)]
    form_call_count = QuestionnaireReader(annotator.form_size).count_calls(len(ITEMS))
    annotations = annotator.run_jobs("judge/readings", annotate_session, inputs, 1 + form_call_count)
    has_counselor = pl.col("speaker").list.contains("Counselor")  # An imported session may have only the client.
    counselor_indices = sample.select(pl.arg_where(has_counselor)).to_series().to_list()
    counselor_totals = annotator.run_jobs(
        "judge/counselor_readings",
        score_counselor_turns,
        [inputs[index] for index in counselor_indices],
        form_call_count,
    )
    totals_by_index = dict(zip(counselor_indices, counselor_totals, strict=True))
    rated_sessions = sample.with_columns(
        transcript=pl.Series(
            [annotation and sum(annotation.scores.values()) for annotation in annotations], dtype=pl.Float64
        ),
        counselor_only=pl.Series([totals_by_index.get(index) for index in range(len(sample))], dtype=pl.Float64),
    ).filter(pl.col("transcript").is_not_null(), pl.col("counselor_only").is_not_null() | ~has_counselor)
    if rated_sessions.is_empty():
        return UnavailableAudit(unavailable=f"{annotator.model_name} gave no readable rating of any session.")
    rated_annotations = [
        annotation
        for index, annotation in enumerate(annotations)
        if annotation and totals_by_index.get(index, 0) is not None
    ]
    bootstrap = ClusterBootstrap(rated_sessions["case_id"], seed=seed)

    def score_totals(column: str, predicate: pl.Expr | bool = True) -> ReaderAccuracy:
        rows = rated_sessions.filter(predicate).drop_nulls(column)
        error = pl.col(column) - STATE_TOTAL
        draws = bootstrap.resample_means(rows, {"mae": error.abs(), "bias": error})
        return ReaderAccuracy(
            mae=draws["mae"].compute_estimate(),
            correlation=resample_correlation(bootstrap, rows, STATE_TOTAL, pl.col(column)).compute_estimate(),
            bias=draws["bias"].compute_estimate(),
        )

    transcript_accuracy = score_totals("transcript")
    groups = group_by_attributes(rated_sessions)
    return BlindReaderAudit(
        model=annotator.model_name,
        unanswered=len(sample) - len(rated_sessions),
        transcript=transcript_accuracy,
        counselor_only=score_totals("counselor_only"),
        shuffled=None if transcript_accuracy.correlation.value is None else run_permutation_test(rated_sessions, seed),
        totals=rated_sessions.select(STATE_TOTAL, pl.col("transcript").round(2)).rows(),
        evidence=_measure_evidence(rated_sessions, rated_annotations, bootstrap),
        by_attribute=groups.measure_groups(lambda predicate: score_totals("transcript", predicate)),
        attribute_notes=groups.notes,
    )


def _measure_evidence(
    rated_sessions: pl.DataFrame, annotations: list[SessionAnnotation], bootstrap: ClusterBootstrap
) -> EvidenceSummary:
    session_evidence = []
    item_rows = []
    for row, annotation in zip(rated_sessions.iter_rows(named=True), annotations, strict=True):
        frequency_turns, unprompted_turns = (
            [turn_number for turn_number in annotation.citations[key] if row["speaker"][turn_number - 1] == "Client"]
            for key in ("frequency", "unprompted")
        )
        session_evidence.append(
            SessionEvidence(
                run_id=row["run_id"],
                session_id=row["session_id"],
                scores={item: round(score, 2) for item, score in annotation.scores.items()},
                evidence={item: annotation.citations[item] for item in ITEMS},
                frequency=frequency_turns,
                unprompted=unprompted_turns,
            )
        )
        item_rows += [
            (row["case_id"], row[f"state_{item}"], annotation.scores[item], bool(annotation.citations[item]))
            for item in ITEMS
        ]
    items = pl.DataFrame(item_rows, {"case_id": str, "state": int, "score": float, "cited": bool}, orient="row")
    is_cited = pl.col("cited")
    absolute_error = (pl.col("score") - pl.col("state")).abs()
    item_expressions = {
        "coverage": is_cited,
        "symptom_coverage": pl.when(pl.col("state") > 0).then(is_cited),
        "mentioned_mae": pl.when(is_cited).then(absolute_error),
        "unmentioned_mae": pl.when(~is_cited).then(absolute_error),
    }
    sessions_with_counts = rated_sessions.with_columns(
        frequency=pl.Series([len(session.frequency) for session in session_evidence]),
        unprompted=pl.Series([len(session.unprompted) for session in session_evidence]),
    )
    scale = STANDARD_TURN_COUNT / pl.col("speaker").list.count_matches("Client").clip(1)
    session_expressions = {
        "direction_accuracy": pl.col("direction_accuracy"),
        "counselor_margin": (pl.col("counselor_only") - STATE_TOTAL).abs() - pl.col("mae"),
        "frequency_statements": scale * pl.col("frequency"),
        "unprompted_symptoms": scale * pl.col("unprompted"),
    }
    draws_by_name = bootstrap.resample_means(items, item_expressions) | bootstrap.resample_means(
        compute_outcomes(sessions_with_counts, "transcript"), session_expressions
    )
    return EvidenceSummary(
        **{name: draws.compute_estimate() for name, draws in draws_by_name.items()}, sessions=session_evidence
    )


def run_permutation_test(rated_sessions: pl.DataFrame, seed: int) -> PermutationBaseline:
    """Compare the column `transcript` of `rated_sessions` with states permuted by `seed`.

    States are permuted within each client if at least `MIN_VARYING_CLIENTS` clients vary, and otherwise across all.
    """
    rated_sessions = rated_sessions.sort("case_id", maintain_order=True)
    is_within_clients = (
        rated_sessions.filter(STATE_TOTAL.n_unique().over("case_id") > 1)["case_id"].n_unique() >= MIN_VARYING_CLIENTS
    )
    group_index = pl.col("case_id").rle_id() * int(is_within_clients)
    group_indices, state_totals, rated_totals = (
        series.to_numpy() for series in rated_sessions.select(group_index, STATE_TOTAL, "transcript")
    )
    rng = np.random.default_rng(seed)
    # Sorting by the group index plus a random fraction permutes the sessions within each group.
    permutations = (
        state_totals[np.argsort(group_indices + rng.random(len(group_indices)))] for _ in range(RESAMPLE_COUNT)
    )
    mean_errors, correlations = np.array(
        [
            (np.abs(permuted_totals - rated_totals).mean(), np.corrcoef(permuted_totals, rated_totals)[0, 1])
            for permuted_totals in permutations
        ]
    ).T
    extreme_count = np.count_nonzero(correlations >= np.corrcoef(state_totals, rated_totals)[0, 1] - 1e-12)
    return PermutationBaseline(
        mae=mean_errors.mean(),
        correlation=correlations.mean(),
        p=(1 + extreme_count) / (1 + RESAMPLE_COUNT),
        within_clients=is_within_clients,
    )
