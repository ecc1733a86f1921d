"""Writes the release and its report."""

from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version

from prefect import task
from prefect.cache_policies import NO_CACHE

from longcounsel.audits.result import Audit, read_audit
from longcounsel.edition.layout import PUBLISHED_STAMP_KEY, RELEASE_DIRECTORY, REPORT_DIRECTORY
from longcounsel.hashing import compute_digest
from longcounsel.parsing.versioned import read_versioned
from longcounsel.publishing.card import build_manifest, render_dataset_card
from longcounsel.publishing.croissant import CROISSANT_FILE, build_croissant
from longcounsel.release.draft import ReleaseDraft
from longcounsel.release.format import MANIFEST_FILE, Manifest
from longcounsel.release.verify import find_changed_files
from longcounsel.release.write import write_release

from ..infra.workers.progress_tracker import ProgressTracker

_PUBLISHER_REVISION = 3
"""Increment it when a release that is already published should be written again, as for a fix to its card."""


def find_published_audit(draft: ReleaseDraft) -> Audit | None:
    """Return the stored audit if `draft` is already published, so that the remaining tasks would change nothing."""
    store = draft.edition.store
    release_store = store.get_child(RELEASE_DIRECTORY)
    manifest = read_versioned(release_store, MANIFEST_FILE, Manifest, "move it away, then run again", is_derived=True)
    audit = read_audit(store)
    is_published = (
        manifest is not None
        and audit is not None
        and manifest.content_id == audit.content_id == draft.content_id
        and store.get(PUBLISHED_STAMP_KEY) == _compute_stamp(draft)
        and bool(store.list(REPORT_DIRECTORY))
        and not find_changed_files(release_store, manifest)
    )
    return audit if is_published else None


@task(name="publish", cache_policy=NO_CACHE)
def publish_draft(draft: ReleaseDraft, audit: Audit, tracker: ProgressTracker, check_lock: Callable[[], None]) -> None:
    """Write `draft` and its report, with the verdict of `audit` and the hardware and throughput from `tracker`.

    `check_lock` precedes each phase that writes.
    """
    from longcounsel.reporting.page import write_report  # it imports matplotlib

    store = draft.edition.store
    selection = draft.selection
    check_lock()
    store.delete(PUBLISHED_STAMP_KEY)
    manifest = build_manifest(
        draft.edition,
        draft.release,
        selection.exclusion_reasons,
        audit.to_manifest_quality(),
        tracker.progress.replicas,
        draft.review,
    )
    card_settings = draft.edition.config.card
    manifest = write_release(
        store,
        draft.table,
        selection.read_records(selection.trajectories),
        manifest,
        render_dataset_card(manifest, audit.format_markdown(), card_settings, draft.table.columns),
        check_lock,
        lambda staged_manifest: {CROISSANT_FILE: build_croissant(staged_manifest, draft.table.schema, card_settings)},
    )
    tracker.save_progress()
    write_report(store, replace(draft.release, manifest=manifest), audit)
    store.put(PUBLISHED_STAMP_KEY, _compute_stamp(draft))


def _compute_stamp(draft: ReleaseDraft) -> bytes:
    settings = draft.edition.config.model_dump(mode="json", include={"split", "audit", "cues", "card"})
    if draft.edition.config.roles.judge:
        settings["judge"] = draft.edition.config.resolve_role("judge").model.identity
    inputs = [
        version("longcounsel"),
        _PUBLISHER_REVISION,
        draft.content_id,
        draft.selection.exclusion_reasons,
        draft.review.model_dump(mode="json"),
        settings,
    ]
    return compute_digest(inputs).encode()
