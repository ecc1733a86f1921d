"""The integrity audit: overlap between splits, and questionnaire wording in transcripts."""

import polars as pl
from pydantic import Field

from longcounsel.audits.base import AuditResult
from longcounsel.audits.integrity.duplicates import find_near_duplicates
from longcounsel.audits.integrity.language import explain_skipped_audit
from longcounsel.audits.integrity.paraphrases import compute_stem_signature
from longcounsel.audits.measures import iter_normalized_slices, to_ascii_boundaries
from longcounsel.config.languages import DEFAULT_LANGUAGE, is_english
from longcounsel.phq8 import BANDS, OPTIONS, WORDING, Band
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.subgroups.attributes import group_by_attributes
from longcounsel.wording import CJK_CHARACTERS, QUESTIONNAIRE_PATTERN, SOUTHEAST_ASIAN_CHARACTERS

MAX_EXAMPLE_COUNT = 10
MIN_ITEM_STEM_COUNT = 6
"""Items with fewer stems, such as the sleep item, are skipped: any description of the symptom uses their words."""
MIN_OPTION_COUNT = 3
"""A turn that contains at least this many of the PHQ-8's answer options is flagged."""


class FlaggedGroup(AuditResult, frozen=True):
    sessions: int
    share: float
    """The share of the group's sessions that are flagged."""


class FlaggedSessions(AuditResult, frozen=True):
    sessions: int | None
    share: float | None
    by_band: dict[Band, int]
    examples: list[tuple[str, int]]
    """The run id and session id of up to `MAX_EXAMPLE_COUNT` flagged sessions."""
    by_attribute: dict[str, dict[str, FlaggedGroup]] = Field(default_factory=dict)
    """The flagged sessions for each attribute's name and value."""
    unavailable: str | None = None
    """Why the check was not run, in which case `sessions` and `share` are None."""


class IntegrityAudit(AuditResult, frozen=True):
    shared_cases: int
    """The number of cases with trajectories in more than one split."""
    near_duplicates: FlaggedSessions
    """Sessions whose transcript nearly repeats one in another split."""
    questionnaire_talk: FlaggedSessions


def check_integrity(release: Release, language: str = DEFAULT_LANGUAGE) -> IntegrityAudit:
    """Check `release` for cases and transcripts that are shared between splits, and for questionnaire wording.

    The wording is checked only if the tag `language` is English.
    """
    sessions = release.sessions
    turns = release.turns
    if not is_english(language):  # shingles consist of words, so each character of an unspaced script becomes one
        turns = turns.with_columns(
            pl.col("text").str.replace_all(f"[{CJK_CHARACTERS}{SOUTHEAST_ASIAN_CHARACTERS}]", "$0 ")
        )
    duplicate_pairs = find_near_duplicates(turns, sessions)
    other_sessions = duplicate_pairs.select(pl.col(f"{column}_other").alias(column) for column in SESSION_KEY_COLUMNS)
    return IntegrityAudit(
        shared_cases=int((sessions.group_by("case_id").agg(pl.col("split").n_unique())["split"] > 1).sum()),
        near_duplicates=summarize_flagged_sessions(
            pl.concat([duplicate_pairs.select(SESSION_KEY_COLUMNS), other_sessions]), sessions
        ),
        questionnaire_talk=find_questionnaire_wording(release)
        if is_english(language)
        else skip_flagging("questionnaire_talk", language),
    )


def skip_flagging(name: str, language: str) -> FlaggedSessions:
    """Return the result of the English-only check `name` for dialogue in another `language`."""
    reason = explain_skipped_audit(name, language)
    return FlaggedSessions(sessions=None, share=None, by_band={}, examples=[], unavailable=reason)


def find_questionnaire_wording(release: Release) -> FlaggedSessions:
    """Flag the sessions of `release` that quote or paraphrase the questionnaire.

    This covers the wording that the guards reject, for releases generated elsewhere, and paraphrases that they accept.
    """
    text = pl.col("text")
    conditions = [text.str.contains(to_ascii_boundaries(QUESTIONNAIRE_PATTERN))]
    for stems, min_match_count in map(compute_stem_signature, WORDING.values()):
        if len(stems) >= MIN_ITEM_STEM_COUNT:
            conditions.append(_count_matches([rf"\b{stem}" for stem in stems]) >= min_match_count)
    conditions.append(_count_matches([rf"\b{option.lower()}" for option in OPTIONS]) >= MIN_OPTION_COUNT)
    matches = [turns.filter(pl.any_horizontal(conditions)) for turns in iter_normalized_slices(release.turns)]
    return summarize_flagged_sessions(pl.concat(matches), release.sessions)


def _count_matches(patterns: list[str]) -> pl.Expr:
    """Return how many of `patterns` occur in `text`."""
    return pl.col("text").str.extract_all(to_ascii_boundaries("|".join(patterns))).list.n_unique()


def summarize_flagged_sessions(matches: pl.DataFrame, sessions: pl.DataFrame) -> FlaggedSessions:
    """Return the count, share, breakdowns and examples of the rows of `sessions` whose key occurs in `matches`."""
    flagged_sessions = sessions.join(
        matches.select(SESSION_KEY_COLUMNS), on=SESSION_KEY_COLUMNS, how="semi", maintain_order="left"
    )

    def summarize_group(is_member: pl.Expr) -> FlaggedGroup:
        flagged_count = len(flagged_sessions.filter(is_member))
        return FlaggedGroup(sessions=flagged_count, share=flagged_count / sessions.select(is_member.sum()).item())

    return FlaggedSessions(
        sessions=len(flagged_sessions),
        share=len(flagged_sessions) / max(len(sessions), 1),
        by_band={band: len(flagged_sessions.filter(severity_band=band)) for band in BANDS},
        examples=flagged_sessions.head(MAX_EXAMPLE_COUNT).select(SESSION_KEY_COLUMNS).rows(),
        by_attribute={
            name: {value: summarize_group(is_member) for value, is_member in groups.items()}
            for name, groups in group_by_attributes(sessions).predicates.items()
        },
    )
