"""Detects contradictions between a client's sessions, and imagery that different clients share."""

from collections import defaultdict

import polars as pl
from pydantic import Field

from longcounsel.audits.base import AuditResult
from longcounsel.audits.labels.blind_reader import SessionEvidence, list_transcripts
from longcounsel.judge.annotations import find_contradictions, find_shared_imagery
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.phq8 import ITEMS, Item
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.subgroups.attributes import group_by_attributes

EARLIER_SESSION_COUNT = 2
"""The number of previous sessions that a session is compared with, which bounds the prompt length."""
IMAGE_CLIENT_COUNT = 12
"""The number of clients compared for each item. It is fixed because the share of matches increases with it."""

TurnId = tuple[str, int, int]
"""A run id, a session id and a turn number."""


class CitationRate(AuditResult, frozen=True):
    examined: int
    share: float | None
    """The share of the examined sessions or turns that have a citation."""
    turns: list[TurnId]
    by_attribute: dict[str, dict[str, float | None]] = Field(default_factory=dict)
    """For contradictions, `share` for each attribute's name and value."""


class ConsistencyAudit(AuditResult, frozen=True):
    contradictions: CitationRate
    """The rate among sessions after the first of a trajectory."""
    shared_images: CitationRate
    """The rate in a sample of one turn for each symptom and client."""


def check_consistency(
    sample: pl.DataFrame, evidence: list[SessionEvidence], annotator: ModelAnnotator
) -> ConsistencyAudit:
    """Use `annotator` to compare the sessions of `sample`, and the turns that the blind reader cited as `evidence`."""
    return ConsistencyAudit(
        contradictions=_count_contradictions(sample, annotator),
        shared_images=_count_shared_images(sample, evidence, annotator),
    )


def _count_contradictions(sample: pl.DataFrame, annotator: ModelAnnotator) -> CitationRate:
    transcripts_by_run = defaultdict(list)
    inputs = {}
    for (run_id, session_id), turns in zip(
        sample.select(SESSION_KEY_COLUMNS).rows(), list_transcripts(sample), strict=True
    ):
        if transcripts_by_run[run_id]:
            inputs[run_id, session_id] = (turns, transcripts_by_run[run_id][-EARLIER_SESSION_COUNT:])
        transcripts_by_run[run_id].append(turns)
    results = annotator.run_jobs("judge/contradictions", find_contradictions, list(inputs.values()))
    citations = {
        session_key: turn_numbers
        for session_key, turn_numbers in zip(inputs, results, strict=True)
        if turn_numbers is not None
    }
    is_cited = [bool(citations[key]) if key in citations else None for key in sample.select(SESSION_KEY_COLUMNS).rows()]
    sessions = sample.with_columns(is_cited=pl.Series(is_cited, dtype=pl.Boolean))
    return CitationRate(
        by_attribute={
            name: {
                value: sessions.select(pl.col("is_cited").filter(is_member).mean()).item()
                for value, is_member in groups.items()
            }
            for name, groups in group_by_attributes(sample).predicates.items()
        },
        examined=len(citations),
        share=sum(map(bool, citations.values())) / len(citations) if citations else None,
        turns=[
            (*session_key, turn_number)
            for session_key, turn_numbers in citations.items()
            for turn_number in turn_numbers
        ],
    )


def _count_shared_images(
    sample: pl.DataFrame, evidence: list[SessionEvidence], annotator: ModelAnnotator
) -> CitationRate:
    rows_by_key = sample.rows_by_key(SESSION_KEY_COLUMNS, named=True, unique=True)
    turns_by_item: dict[Item, dict[str, tuple[TurnId, str]]] = {item: {} for item in ITEMS}
    for session in evidence:
        row = rows_by_key[session.run_id, session.session_id]
        for item, turns_by_case in turns_by_item.items():
            client_texts = {
                turn_number: row["text"][turn_number - 1]
                for turn_number in session.evidence[item]
                if row["speaker"][turn_number - 1] == "Client"
            }
            if client_texts and row[f"state_{item}"] and len(turns_by_case) < IMAGE_CLIENT_COUNT:
                turn_number = max(client_texts, key=lambda number: len(client_texts[number]))
                turns_by_case.setdefault(
                    row["case_id"], ((session.run_id, session.session_id, turn_number), client_texts[turn_number])
                )
    groups = [list(turns_by_case.values()) for turns_by_case in turns_by_item.values() if len(turns_by_case) > 1]
    results = annotator.run_jobs(
        "judge/images", find_shared_imagery, [([text for _, text in group],) for group in groups]
    )
    answered_groups = [
        (group, cited_numbers)
        for group, cited_numbers in zip(groups, results, strict=True)
        if cited_numbers is not None
    ]
    cited_turns = [group[number - 1][0] for group, cited_numbers in answered_groups for number in cited_numbers]
    examined_count = sum(len(group) for group, _ in answered_groups)
    return CitationRate(
        examined=examined_count, share=len(cited_turns) / examined_count if examined_count else None, turns=cited_turns
    )
