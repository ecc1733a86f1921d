"""The flow that generates an edition."""

from dataclasses import dataclass

from longcounsel.audits.result import Audit
from longcounsel.edition.selection import Selection

from ..tasks.audit import audit_draft
from ..tasks.filter import filter_trajectories
from ..tasks.generate import generate_trajectories
from ..tasks.plan import plan_backlog
from ..tasks.probe_cues import probe_cues
from ..tasks.prune_cues import prune_cues
from ..tasks.publish import find_published_audit, publish_draft
from ..tasks.split import split_selection
from .lifecycle.artifacts import publish_artifacts
from .lifecycle.command_line_flow import run_as_flow
from .lifecycle.run_setup import RunResources


@dataclass(frozen=True)
class GenerationResult:
    selection: Selection
    audit: Audit


def generate_edition(run: RunResources, retry_dropped: bool) -> GenerationResult:
    """Generate and publish the edition of `run`, inside a flow run. `retry_dropped` gives drops new attempts."""
    with publish_artifacts(run.edition, run.tracker), run.pool:
        with run.pool.require_all_roles():
            edition = probe_cues(run.edition, run.pool.get_runner("client"), run.check_lock)
            backlog = plan_backlog(edition, retry_dropped, run.check_lock)
            content_digests = generate_trajectories(edition, backlog, run.pool, run.tracker, run.check_lock)
        selection = filter_trajectories(edition, content_digests)
        draft = split_selection(selection)
        audit = find_published_audit(draft)
        if audit is None:
            prune_cues(draft, run.check_lock)
            audit = audit_draft(draft, run.pool.get_runner("judge"), run.check_lock)
            run.pool.close()  # nothing after this needs the GPUs
            publish_draft(draft, audit, run.tracker, run.check_lock)
        run.tracker.record_success()
    return GenerationResult(selection, audit)


def run_generation_flow(run: RunResources, retry_dropped: bool) -> GenerationResult:
    """Call `generate_edition` with `run` and `retry_dropped`, as a new flow run in this process."""

    def describe_failure(result: GenerationResult) -> str | None:
        is_failure = run.edition.config.audit.require_pass and not result.audit.passed
        return result.audit.format_summary() if is_failure else None

    return run_as_flow(lambda: generate_edition(run, retry_dropped), str(run.edition.store), describe_failure)
