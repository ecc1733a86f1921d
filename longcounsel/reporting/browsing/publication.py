"""A release as the viewer holds it: with its stored audit, and its turns once they have been read."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from longcounsel.audits.result import Audit, read_audit
from longcounsel.edition.layout import REPORT_DATA_KEY
from longcounsel.parsing.versioned import read_versioned
from longcounsel.release.read import Release
from longcounsel.reporting.browsing.annotations import AuditAnnotations
from longcounsel.reporting.browsing.search import number_turns
from longcounsel.reporting.figures import ReportData
from longcounsel.store import Store


class Publication:
    """`release` and its `audit`, which is None until one is found or computed."""

    def __init__(self, release: Release, audit: Audit | None) -> None:
        self.release = release
        self.set_audit(audit)

    def set_audit(self, audit: Audit | None) -> None:
        """Use `audit` for the summary and for the annotations of the sessions."""
        self.audit = audit
        self.annotations = AuditAnnotations.from_audit(audit) if audit else AuditAnnotations()

    @cached_property
    def turns(self) -> pl.DataFrame:
        """All turns, numbered. The first access reads them."""
        return number_turns(self.release.turns)

    @cached_property
    def regeneration_counts(self) -> dict[str, int]:
        """The regeneration count of every trajectory in the release, by run id."""
        regenerated = self.release.manifest.review.regenerated if self.release.manifest else {}
        counts = {run_id: run.regeneration_count for run_id, run in regenerated.items()}
        return {run_id: counts.get(run_id, 0) for run_id in self.release.runs["run_id"]}

    def read_run_turns(self, run_id: str) -> pl.DataFrame:
        """Return the turns of `run_id`, without waiting for `turns` to be read."""
        return self.turns.filter(run_id=run_id) if "turns" in vars(self) else self.release.turns_of([run_id])


def find_stored_audit(content_id: str, report_stores: Sequence[Store], edition_store: Store) -> Audit | None:
    """Return an audit of `content_id`: from the first of `report_stores` that has one, or else from `edition_store`.

    A report comes first, since `longcounsel report --config` stores its judge's readings only there.
    """
    for store in report_stores:
        report = read_versioned(store, REPORT_DATA_KEY, ReportData, "run `longcounsel report`", is_derived=True)
        for figures in report.releases if report else ():
            if figures.audit.content_id == content_id:
                return figures.audit
    audit = read_audit(edition_store)
    return audit if audit and audit.content_id == content_id else None
