"""Audits the edition before it is published, so that the verdict is part of the release."""

from collections.abc import Callable

from prefect import task
from prefect.cache_policies import NO_CACHE

from longcounsel.audits.result import Audit, read_audit
from longcounsel.edition.layout import AUDIT_KEY
from longcounsel.errors import RunError
from longcounsel.llm.protocol import JobRunner
from longcounsel.logs import get_logger
from longcounsel.release.draft import ReleaseDraft
from longcounsel.release.real_data import is_remote_model
from longcounsel.store import Store

logger = get_logger(__name__)


@task(name="audit", cache_policy=NO_CACHE)
def audit_draft(draft: ReleaseDraft, job_runner: JobRunner, check_lock: Callable[[], None]) -> Audit:
    """Store and return the audit of `draft`, with the judge on `job_runner`. `check_lock` precedes the write."""
    from longcounsel.audits.runner import audit_release  # statsmodels takes a second to import

    edition = draft.edition
    config = edition.config
    judge = config.resolve_role("judge").model
    logger.info("Auditing.")
    audit = audit_release(
        draft.release,
        config.audit,
        edition=edition,
        job_runner=job_runner,
        form_size=judge.form_size,
        model=judge.name,
        allow_real_data=not is_remote_model(config),
    )
    check_lock()
    edition.store.put(AUDIT_KEY, audit.model_dump_json().encode())
    return require_audit(edition.store)  # read it back, so that it equals what later readers get


def require_audit(store: Store) -> Audit:
    """Return the audit in `store`, or raise `RunError` if there is none."""
    if audit := read_audit(store):
        return audit
    raise RunError(f"{store}/{AUDIT_KEY} is missing or damaged: run again to write it")
