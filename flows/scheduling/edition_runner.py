"""The body of a scheduled flow run: a new dated edition, with retries, one at a time."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from prefect import get_run_logger, runtime

from longcounsel.audits.result import Audit
from longcounsel.config import Config
from longcounsel.config.loader import load_config
from longcounsel.edition.accounting.progress import read_progress
from longcounsel.edition.latest import advance_latest_pointer, read_latest_pointer
from longcounsel.edition.layout import SNAPSHOT_KEY
from longcounsel.edition.retained_settings import retain_preset_values
from longcounsel.edition.snapshot import reload_cue_bank
from longcounsel.errors import InputError, LimitReachedError, RunError, StoreLockedError
from longcounsel.release.split_inheritance import extend_root_assignment, read_root_assignment
from longcounsel.store import Store

from ...infra.backoff import call_with_retries, generate_doubling_delays
from ...infra.environment import configure_orchestration
from ...infra.storage.lock import lock_store
from ...infra.stores import open_store
from ...tasks.audit import require_audit
from ..generate import generate_edition
from ..lifecycle.cancellation import supervise_flow_run
from ..lifecycle.log_handlers import configure_logging, open_run_log
from ..lifecycle.notifications import send_notification
from ..lifecycle.progress_display import display_progress
from ..lifecycle.run_setup import open_run
from .edition_series import check_root, derive_edition_config, format_edition_name, freeze_bank

_LOCK_POLL_SECONDS = 5


@dataclass(frozen=True, repr=False)
class ScheduleRequest:
    """The settings of each run of a schedule. `overrides` may contain secrets, so it is never stored or printed."""

    config: str
    out: str
    carry_cues: bool
    retries: int
    retry_delay: float
    overrides: Sequence[str] = ()
    notify_url: str | None = None
    """The URL to notify if the config can no longer be read."""
    verbose: bool = False


def get_scheduled_name() -> str:
    """Return the name of the current flow run's edition, from its scheduled time, which Retry keeps."""
    return format_edition_name(runtime.flow_run.scheduled_start_time)


def run_scheduled_edition(request: ScheduleRequest) -> None:
    """Generate the current flow run's edition for `request`. Raise `RunError` if it fails its gates."""
    configure_orchestration()
    configure_logging(request.verbose)
    name = get_scheduled_name()
    notify_url = request.notify_url
    location = f"{request.out.rstrip('/')}/{name}"
    with supervise_flow_run(), open_run_log("schedule"):
        try:
            config = load_config(request.config, request.overrides)
            notify_url = config.run.notify_url
            root = open_store(request.out, config.run.outage_timeout)
            audit = _EditionRunner(request, config, root, name).run_with_retries()
        except Exception as error:
            send_notification(notify_url, "failure", location, str(error))
            raise
        if not audit.passed:
            send_notification(notify_url, "failed_gate", location, audit.format_summary())
            raise RunError(audit.format_summary())


class _EditionRunner:
    def __init__(self, request: ScheduleRequest, config: Config, root: Store, name: str) -> None:
        self._request = request
        self._config = config
        self._root = root
        self._name = name
        self._store = root.get_child(name)
        self._run_logger = get_run_logger()
        self._has_opened_run = False

    def run_with_retries(self) -> Audit:
        """Return the edition's audit. Prefect's own retries would repeat any error, and need its server."""

        def log_retry(error: BaseException, retry_number: int, delay: float) -> None:
            self._run_logger.warning("%s\nRetry %d of %d in %.0f s.", error, retry_number, self._request.retries, delay)

        return call_with_retries(
            self._run_attempt,
            generate_doubling_delays(self._request.retry_delay, self._request.retries),
            should_retry=lambda error: not isinstance(error, InputError | LimitReachedError),
            on_retry=log_retry,
        )

    def _run_attempt(self) -> Audit:
        check_root(self._root)
        with self._wait_for_root_lock() as check_root_lock:
            if (latest := read_latest_pointer(self._root)) and latest.edition == self._name:
                return require_audit(self._store)  # readers rely on the latest edition, so it must not change
            audit = self._generate_edition(check_root_lock)
            check_root_lock()
            if audit.passed and advance_latest_pointer(self._root, self._name, audit.content_id):
                self._run_logger.info("This is now the latest edition in %s.", self._root)
            return audit

    def _generate_edition(self, check_root_lock: Callable[[], None]) -> Audit:
        config = retain_preset_values(self._config, self._request.config, self._request.overrides, self._store)
        config = derive_edition_config(config, self._root, self._name, self._request.carry_cues)
        # Retry in the UI is the only way to ask a schedule for `--retry-dropped`.
        previous_progress = read_progress(self._store)
        retry_dropped = (
            not self._has_opened_run and previous_progress is not None and previous_progress.state == "failed"
        )
        is_by_case = config.split.by == "case"
        is_new = self._store.get(SNAPSHOT_KEY) is None
        parent_split = read_root_assignment(self._root) if is_by_case and is_new else None
        with (
            open_run(config, self._store, parent_split, check_root_lock) as run,
            display_progress(run.pool, run.tracker),
        ):
            self._has_opened_run = True
            if is_by_case:
                extend_root_assignment(self._root, run.edition.assignment)
            self._run_logger.info("Edition %s, with seed %d.", self._store, config.dataset.seed)
            try:
                return generate_edition(run, retry_dropped).audit
            finally:
                with contextlib.suppress(RunError):  # it must not hide the first error, and the next run repeats it
                    freeze_bank(self._root, reload_cue_bank(run.edition))

    @contextlib.contextmanager
    def _wait_for_root_lock(self) -> Iterator[Callable[[], None]]:
        """Acquire the root's lock, and yield the function that checks it.

        The lock is in the store, since a Prefect concurrency limit would stay acquired after a reboot.
        """

        def log_first_wait(_error: BaseException, retry_number: int, _delay: float) -> None:
            if retry_number == 1:
                self._run_logger.info("Waiting for another run in %s to end.", self._root)

        with contextlib.ExitStack() as stack:
            yield call_with_retries(
                lambda: stack.enter_context(lock_store(self._root)),
                itertools.repeat(_LOCK_POLL_SECONDS),
                should_retry=lambda error: isinstance(error, StoreLockedError),
                on_retry=log_first_wait,
            )
