"""The base classes of audit results, and the sampling and formatting that all audits share."""

import polars as pl
from pydantic import BaseModel

from longcounsel.bootstrap import Estimate
from longcounsel.hashing import compute_digest


class AuditResult(BaseModel, frozen=True):
    """A result that holds only statistics and ids, and never a cue, a profile, a note or a path."""


class UnavailableAudit(AuditResult, frozen=True):
    """The placeholder for an audit that lacks a model, private state or enough data."""

    unavailable: str


def describe_disabled_audit(key: str) -> UnavailableAudit:
    """Return the placeholder for an audit that is disabled because the audit setting `key` is 0."""
    return UnavailableAudit(unavailable=f"It is switched off: audit.{key} is 0.")


def shuffle_ids(ids: pl.Series, seed: int, purpose: str) -> list[str]:
    """Return the distinct `ids`, shuffled by a hash of `seed`, `purpose` and each id.

    A sample from the front therefore stays mostly the same as an edition grows.
    """
    return sorted(ids.unique(), key=lambda identifier: compute_digest([seed, purpose, identifier]))


def format_estimate(estimate: Estimate, format_spec: str = ".2f") -> str:
    """Return the value and interval of `estimate`, each formatted with `format_spec`, or "n/a" if it has no value."""
    if estimate.value is None:
        return "n/a"
    interval = "" if estimate.low is None else f" ({estimate.low:{format_spec}} to {estimate.high:{format_spec}})"
    return f"{estimate.value:{format_spec}}{interval}"
