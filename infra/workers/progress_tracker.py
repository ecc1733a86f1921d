"""Measures a run's progress from its pool, and saves it under `OUT`."""

import time
from collections.abc import Callable, Iterable

from longcounsel.edition.accounting.progress import Progress, read_progress
from longcounsel.store import Store

from .pool import WorkerPool

_SAVE_INTERVAL_SECONDS = 5
_LOCK_CHECK_INTERVAL_SECONDS = 1
_TIMELINE_STEP_RATIO = 0.02
"""Points of the timeline are this fraction of the elapsed time apart, so that a long run stores few."""


class ProgressTracker:
    """The only writer of `progress`. It is for display and for the early check: no result depends on it."""

    def __init__(self, store: Store, pool: WorkerPool, sessions_planned: int, check_lock: Callable[[], None]) -> None:
        """While `pool` runs jobs, call `check_lock`, which raises if another run has taken `store`, and save."""
        previous = read_progress(store) or Progress()
        self.progress = previous.model_copy(
            update={"state": "running", "error": None, "sessions_planned": sessions_planned, "spent": pool.spent}
        )
        self.completed_run_ids: list[str] = []
        self._store = store
        self._pool = pool
        self._check_lock = check_lock
        self._save_time = 0.0
        self._lock_check_time = 0.0
        self._generation_start_time: float | None = None
        self._sessions_done_before = 0
        self._skipped_session_count = 0
        pool.tick_listeners.append(self._handle_tick)

    @property
    def is_generating(self) -> bool:
        return self._generation_start_time is not None

    @property
    def cost(self) -> float:
        """The cost of `progress.spent`, for the models that have prices."""
        return self._pool.cost

    def record_stored_work(
        self, completed_run_ids: Iterable[str], session_count: int, dropped_count: int, skipped_session_count: int
    ) -> None:
        """Start from what earlier runs stored.

        Args:
            completed_run_ids: The trajectories that have all their sessions.
            session_count: The valid checkpoints.
            dropped_count: The dropped trajectories.
            skipped_session_count: The sessions that those trajectories will not get.
        """
        self.completed_run_ids = list(completed_run_ids)
        self.progress.sessions_done = self._sessions_done_before = session_count
        self.progress.dropped = dropped_count
        self._skipped_session_count = skipped_session_count

    def record_completion(self, run_id: str) -> None:
        """Count the trajectory `run_id` as complete."""
        self.completed_run_ids.append(run_id)

    def record_drop(self, skipped_session_count: int) -> None:
        """Count a dropped trajectory, which lacks `skipped_session_count` sessions."""
        self.progress.dropped += 1
        self._skipped_session_count += skipped_session_count

    def start_generation(self) -> None:
        """Start measuring throughput."""
        self._generation_start_time = time.monotonic()
        self.progress.timeline = []

    def stop_generation(self) -> None:
        """Take the last measurement of throughput."""
        self._measure_throughput()
        self._generation_start_time = None
        self.progress.seconds_left = None

    def record_success(self) -> None:
        """Mark the run as complete."""
        self.progress.state = "complete"

    def record_end(self, error: Exception | None) -> None:
        """Mark the run as failed with `error`, or as stopped if it neither failed nor completed."""
        if error:
            self.progress.state = "failed"
            self.progress.error = str(error)[:4000]
        elif self.progress.state == "running":
            self.progress.state = "stopped"

    def save_progress(self) -> None:
        """Write `progress` to the store."""
        self._save_time = time.monotonic()
        self.progress.save(self._store)

    def _handle_tick(self) -> None:
        self._measure_throughput()
        if time.monotonic() - self._lock_check_time > _LOCK_CHECK_INTERVAL_SECONDS:
            self._check_lock()
            self._lock_check_time = time.monotonic()
        if time.monotonic() - self._save_time > _SAVE_INTERVAL_SECONDS:
            self.save_progress()

    def _measure_throughput(self) -> None:
        if self._generation_start_time is None:
            return
        progress = self.progress
        replicas = [replica.progress.model_copy(deep=True) for replica in self._pool.replicas]
        if not any(replica.in_flight or replica.usage.calls for replica in replicas):
            self._generation_start_time = time.monotonic()  # the time to load the model is not part of the rate
        elapsed = max(time.monotonic() - self._generation_start_time, 1e-3)
        generated_count = sum(replica.sessions for replica in replicas)
        for replica in replicas:
            replica.sessions_per_hour = 3600 * replica.sessions / elapsed
        progress.replicas = replicas
        progress.faults = self._pool.fault_count
        progress.sessions_per_hour = 3600 * generated_count / elapsed
        progress.sessions_done = min(self._sessions_done_before + generated_count, progress.sessions_planned)
        remaining_count = max(progress.sessions_planned - progress.sessions_done - self._skipped_session_count, 0)
        progress.seconds_left = remaining_count * elapsed / generated_count if generated_count else None
        last_point_time = progress.timeline[-1][0] if progress.timeline else 0
        if generated_count and elapsed > last_point_time + elapsed * _TIMELINE_STEP_RATIO + 0.2:
            progress.timeline.append((round(elapsed, 1), generated_count))
