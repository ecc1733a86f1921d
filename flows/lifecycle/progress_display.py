"""Displays a run's progress in the terminal."""

import contextlib
import time
from collections.abc import Callable, Iterator
from datetime import timedelta

from rich import progress as rich_progress
from rich.console import Console
from rich.table import Table

from longcounsel.edition.accounting.progress import Progress
from longcounsel.logs import get_logger

from ...infra.workers.pool import WorkerPool
from ...infra.workers.progress_tracker import ProgressTracker

_LOG_INTERVAL_SECONDS = 15
_LOADING_MESSAGE = "loading the model (first use also installs and downloads)"
logger = get_logger(__name__)


def format_throughput(progress: Progress) -> str:
    """Return one line on the rate, faults and remaining time in `progress`."""
    if not any(replica.up for replica in progress.replicas):
        return _LOADING_MESSAGE
    tokens_in = sum(replica.usage.tokens_in for replica in progress.replicas)
    tokens_cached = sum(replica.usage.tokens_cached for replica in progress.replicas)
    # A session can take minutes, and until one ends only the calls show progress.
    call_count = sum(replica.usage.calls for replica in progress.replicas)
    rate = progress.sessions_per_hour
    parts = [f"{rate:,.0f} sessions/h" if rate else f"{call_count:,} model calls"]
    parts += [f"{tokens_cached / tokens_in:.0%} cached"] if tokens_cached else []
    parts += [f"{progress.dropped} dropped", f"{progress.faults} faults"]
    if progress.seconds_left is not None:
        parts.append(f"{timedelta(seconds=round(progress.seconds_left))} left")
    return ", ".join(parts)


def format_activity(pool: WorkerPool) -> str:
    """Return one line on the model work in `pool`, for jobs that are not sessions."""
    is_up = any(replica.progress.up for replica in pool.replicas)
    return f"{pool.spent.calls:,} model calls so far" if is_up else _LOADING_MESSAGE


def build_replica_table(progress: Progress) -> Table:
    """Return a table with a row for each replica in `progress`."""
    table = Table("Replica", "Sessions", "An hour", "In flight", "Tokens in", "Cached", "Out", "Hit rate", box=None)
    for replica in progress.replicas:
        usage = replica.usage
        counts = (replica.sessions, replica.sessions_per_hour, replica.in_flight)
        cells = [f"{count:,.0f}" for count in (*counts, usage.tokens_in, usage.tokens_cached, usage.tokens_out)]
        hit_rate = f"{replica.cache_hit_rate:.0%}" if usage.tokens_cached else "-"
        table.add_row(replica.name + ("" if replica.up else " (down)"), *cells, hit_rate)
    return table


@contextlib.contextmanager
def display_progress(pool: WorkerPool, tracker: ProgressTracker) -> Iterator[None]:
    """Show the work in `pool`, as `tracker` measures it: as a live bar on a terminal, and otherwise as log lines."""
    progress = tracker.progress
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    bar = rich_progress.Progress(
        rich_progress.BarColumn(20),
        rich_progress.MofNCompleteColumn(),
        rich_progress.TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        refresh_per_second=2,
    )
    bar_task = bar.add_task("starting", total=progress.sessions_planned)

    def format_status() -> str:
        return format_throughput(progress) if tracker.is_generating else format_activity(pool)

    def format_line() -> str:
        return f"{progress.sessions_done:,}/{progress.sessions_planned:,} sessions, {format_status()}"

    if console.is_terminal:
        pool.tick_listeners.append(
            lambda: bar.update(bar_task, completed=progress.sessions_done, description=format_status())
        )
    else:
        _log_periodically(pool, format_line)
    with bar:
        yield


def log_call_counts(pool: WorkerPool) -> None:
    """Log the activity of `pool` periodically, for model work outside a run."""
    _log_periodically(pool, lambda: format_activity(pool).capitalize())


def _log_periodically(pool: WorkerPool, format_line: Callable[[], str]) -> None:
    log_time = time.monotonic()

    def log_if_due() -> None:
        nonlocal log_time
        if time.monotonic() - log_time > _LOG_INTERVAL_SECONDS:
            log_time = time.monotonic()
            logger.info("%s", format_line())

    pool.tick_listeners.append(log_if_due)
