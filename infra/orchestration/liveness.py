"""Detects the flow runs of dead processes, by file locks that are released when a process exits."""

import contextlib
import fcntl
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

from longcounsel.paths import get_data_directory

from ..processes.private_directories import make_private_directory


@contextlib.contextmanager
def mark_process_active() -> Iterator[None]:
    """Hold the lock that every process that may run a flow shares, until exit.

    While any process holds it, a new flow run without a `FlowRunLock` does not count as orphaned.
    """
    with _hold_shared_lock(_get_lock_path("working")):
        yield


def get_idle_timestamp() -> datetime | None:
    """Return the current time if no process is inside `mark_process_active`, or else None."""
    now = datetime.now(UTC)
    return None if _is_locked(_get_lock_path("working")) else now


class FlowRunLock:
    """A file that a flow run's process locks. An unlocked file marks a run whose end Prefect did not record."""

    def __init__(self, flow_run_id: UUID) -> None:
        self.path = _get_lock_path(str(flow_run_id))

    @contextlib.contextmanager
    def hold_lock(self) -> Iterator[None]:
        """Lock the file until exit, and clear any recorded state."""
        with _hold_shared_lock(self.path):
            self.record_state("")
            yield

    def record_state(self, state_type: str) -> None:
        """Save `state_type` for `finalize_orphaned_runs`, in case Prefect does not receive the final state."""
        with contextlib.suppress(OSError):
            self.path.write_text(state_type)

    @property
    def is_abandoned(self) -> bool:
        return self.path.exists() and not _is_locked(self.path)

    def remove_file(self) -> None:
        """Delete the lock file, ignoring errors."""
        with contextlib.suppress(OSError):
            self.path.unlink()


def _get_lock_path(name: str) -> Path:
    return get_data_directory("claims") / name


@contextlib.contextmanager
def _hold_shared_lock(path: Path) -> Iterator[None]:
    """Lock `path` if possible. The locks only keep the history accurate, so a run continues without one."""
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):
            make_private_directory(path.parent, byte_count=0)
            fcntl.flock(stack.enter_context(path.open("a")), fcntl.LOCK_SH)
        yield


def _is_locked(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except OSError:  # it is locked, or else there is no evidence that its process has ended
        return True
    return False
