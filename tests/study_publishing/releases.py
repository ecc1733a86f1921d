"""Publishes variants of a synthetic edition through the product's publish task."""

from dataclasses import replace
from types import SimpleNamespace
from unittest import mock

from longcounsel.config.card_settings import CardSettings
from longcounsel.infra.stores import open_store
from longcounsel.release.format import ManualReview
from longcounsel.release.read import Release
from longcounsel.release.tables import build_session_rows, build_session_table
from longcounsel.tasks.publish import publish_draft


def build_draft(edition, output_location, indexes=range(3), card=None, dataset=None, transform_record=None):
    """Return a substitute for a `ReleaseDraft` of the plan entries at `indexes`. Entry 0 is in the test split."""
    config = edition.config.model_copy(
        update={"card": CardSettings(**card or {}), "dataset": edition.config.dataset.model_copy(update=dataset)}
    )
    records = list(edition.read_records(edition.plan[index] for index in indexes))
    records = list(map(transform_record, records)) if transform_record else records
    table = build_session_table(
        row for record in records for row in build_session_rows(record, "train" if record.trajectory.index else "test")
    )
    content_id = f"of-{'-'.join(map(str, indexes))}"
    edition_fields = {name: getattr(edition, name) for name in ("sources", "plan", "assignment")}
    return SimpleNamespace(
        edition=SimpleNamespace(store=open_store(output_location), config=config, **edition_fields),
        selection=SimpleNamespace(exclusion_reasons={}, trajectories=(), read_records=lambda _: records),
        table=table,
        release=Release.from_table(table, content_id=content_id),
        content_id=content_id,
        review=ManualReview(),
    )


def publish_release(draft, quality=None):
    """Publish `draft` without a report, and return the store of its release."""
    audit = SimpleNamespace(to_manifest_quality=lambda: quality or {}, format_markdown=str)
    tracker = SimpleNamespace(progress=SimpleNamespace(replicas=[]), save_progress=lambda: None)
    with mock.patch("longcounsel.reporting.page.write_report"):
        publish_draft.fn(draft, audit, tracker, lambda: None)
    return draft.edition.store.get_child("release")


def add_study_fields(record):
    """Return `record` with attributes. Entry 0 skips its second visit, and has no attribute."""
    trajectory = record.trajectory
    if trajectory.index:
        return replace(record, trajectory=replace(trajectory, attributes={"gender": "female", "größe": "1.70"}))
    trajectory = replace(trajectory, states=trajectory.states[:2], visits=(1, 3))
    return replace(record, trajectory=trajectory, sessions=record.sessions[:2])
