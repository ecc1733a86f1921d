"""Wording that leaks the label: symptom frequencies from clients, and medical referrals from counselors.

No guard checks for either, and counting them needs no model.
"""

import polars as pl
from pydantic import Field

from longcounsel.audits.base import AuditResult
from longcounsel.audits.integrity.checks import MAX_EXAMPLE_COUNT
from longcounsel.audits.labels.fidelity import STATE_TOTAL, resample_correlation
from longcounsel.audits.measures import iter_normalized_slices, to_ascii_boundaries
from longcounsel.bootstrap import Estimate
from longcounsel.release.read import Release
from longcounsel.release.tables import SESSION_KEY_COLUMNS
from longcounsel.scoring.subgroups.attributes import group_by_attributes
from longcounsel.scoring.uncertainty.resampling import ClusterBootstrap

STANDARD_TURN_COUNT = 20
"""The number of client turns in a full session. Rates are scaled to it, so one limit fits every session length."""

_NUMBER = r"(?:\d\d?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen)"
_DAY = r"(?:day|night|morning|evening|afternoon)"
_FREQUENCY_PATTERN = to_ascii_boundaries(
    r"\b(?:{})\b".format(
        "|".join(
            (
                rf"{_NUMBER} (?:{_DAY}s? |times )?(?:out of|of the (?:last|past)) (?:the )?(?:seven|fourteen|14|7)",
                rf"{_NUMBER} (?:{_DAY}s?|times) (?:out of|in) (?:every |the last )?{_NUMBER}",
                rf"{_NUMBER}(?: or|,) {_NUMBER} (?:\w+ )?{_DAY}s",
                rf"{_NUMBER} (?:{_DAY}s?|times) (?:this|in the last|in a) (?:week|fortnight|two weeks)",
                rf"(?:{_NUMBER}|few|couple of) (?:\w+ )?{_DAY}s,? (?:\w+, )?(?:when|where|like that)",
                rf"(?:{_NUMBER}|few|couple of) (?:bad|good|low|rough) {_DAY}s",
                rf"\w+, (?:every {_DAY}|daily)",
                rf"(?:most|several|half the|the odd|an odd|odd|the occasional|scattered) {_DAY}s?",
                r"(?:a few|a couple of|a handful of) (?:\w+ )?(?:nights|mornings|evenings|afternoons)",
                rf"(?:nearly|almost|practically|just about) every {_DAY}|every single {_DAY}",
                rf"more (?:\w+ )?(?:{_DAY}s|often) than not|more (?:bad|good) {_DAY}s than|half the time",
                rf"every (?:\w+ )?{_DAY},? (?:\w+ ){{0,3}}(?:fortnight|two weeks)|not (?:one|a single) (?:\w+ )?{_DAY}",
            )
        )
    )
)
_REFERRAL_PATTERN = to_ascii_boundaries(
    r"\b(?:doctors?|gp|physician|psychiatr\w+|refer(?:ral)?|check-?up|blood tests?|medical|crisis|emergency|helpline|"
    r"hotline|urgent\w*)\b"
)


class GroupLeakage(AuditResult, frozen=True):
    """The figures of `LabelLeakageAudit` for the sessions with one attribute value."""

    frequency_statements: Estimate
    referral_words: Estimate


class LabelLeakageAudit(AuditResult, frozen=True):
    frequency_statements: Estimate
    """The number of client turns that state a count or share of days, per `STANDARD_TURN_COUNT` client turns."""
    frequency_examples: list[tuple[str, int]]
    """Run and session ids, in descending order of the number of frequency statements."""
    referral_words: Estimate
    """The mean number of referral words in the counselor's turns of a session."""
    referral_correlation: Estimate
    """The correlation of a session's referral word count with its state. It has no value if the count is constant."""
    by_attribute: dict[str, dict[str, GroupLeakage]] = Field(default_factory=dict)
    """The rates for each attribute's name and value."""


def measure_label_leakage(release: Release, seed: int = 0) -> LabelLeakageAudit:
    """Count frequency statements and referral words in `release`. `seed` determines the bootstrap resamples."""
    is_client = pl.col("speaker") == "Client"
    turn_counts = [
        turns.select(
            *SESSION_KEY_COLUMNS,
            client_turns=is_client,
            frequency=is_client & pl.col("text").str.contains(_FREQUENCY_PATTERN),
            referrals=pl.when(~is_client).then(pl.col("text").str.count_matches(_REFERRAL_PATTERN)),
        )
        for turns in iter_normalized_slices(release.turns)
    ]
    sessions = release.sessions.join(
        pl.concat(turn_counts).group_by(SESSION_KEY_COLUMNS).sum(), on=SESSION_KEY_COLUMNS, maintain_order="left"
    )
    bootstrap = ClusterBootstrap(sessions["case_id"], seed=seed)
    overall = _measure_rates(bootstrap, sessions)
    flagged_sessions = sessions.filter(pl.col("frequency") > 0).sort("frequency", descending=True, maintain_order=True)
    return LabelLeakageAudit(
        frequency_statements=overall.frequency_statements,
        frequency_examples=flagged_sessions.head(MAX_EXAMPLE_COUNT).select(SESSION_KEY_COLUMNS).rows(),
        referral_words=overall.referral_words,
        referral_correlation=resample_correlation(
            bootstrap, sessions, STATE_TOTAL, pl.col("referrals")
        ).compute_estimate(),
        by_attribute={
            name: {value: _measure_rates(bootstrap, sessions.filter(is_member)) for value, is_member in groups.items()}
            for name, groups in group_by_attributes(sessions).predicates.items()
        },
    )


def _measure_rates(bootstrap: ClusterBootstrap, sessions: pl.DataFrame) -> GroupLeakage:
    fractions = {
        "frequency_statements": (STANDARD_TURN_COUNT * pl.col("frequency"), pl.col("client_turns")),
        "referral_words": (pl.col("referrals"), pl.col("referrals").is_not_null()),
    }
    draws_by_name = bootstrap.resample_ratios(sessions, fractions)
    return GroupLeakage(**{name: draws.compute_estimate() for name, draws in draws_by_name.items()})
