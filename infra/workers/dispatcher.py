"""Assigns jobs to replicas, so that all replicas stay saturated and finish at the same time."""

import math
import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from longcounsel.llm.protocol import Job

from .messages import JobAssignment, WorkerReport

_INITIAL_JOB_COUNT = 32
_AFFINITY_GROUP_SIZE = 8
"""Jobs that a replica may take beyond its target count, to keep jobs with the same affinity together."""
_RATE_DECAY_SECONDS = 900
_MIN_CALLS_FOR_RATE = 200
"""The replies needed before a replica's measured call rate is used."""
_MAX_SURPLUS_RATIO = 0.03
"""The fraction of its remaining calls by which a replica may exceed its share before jobs migrate."""


@dataclass
class _ReplicaLoad:
    """The jobs and the measured throughput of one replica."""

    assignment_time: float
    job_indices: set[int] = field(default_factory=set)
    unsent_indices: list[int] = field(default_factory=list)
    target_job_count: int = _INITIAL_JOB_COUNT
    calls_left: int = 0
    calls_made: int = 0
    recent_calls: float = 0
    recent_seconds: float = 1e-3

    @property
    def call_rate(self) -> float:
        return max(self.recent_calls, 1) / self.recent_seconds

    @property
    def max_call_rate(self) -> float:
        """An upper bound on the call rate of a replica with fewer than `_MIN_CALLS_FOR_RATE` replies."""
        return _MIN_CALLS_FOR_RATE / self.recent_seconds


class Dispatcher:
    """Assigns jobs just before they can start, so faster replicas take more. The last are divided by call rate."""

    def __init__(self, jobs: Sequence[Job[Any, Any]], clock: Callable[[], float] = time.monotonic) -> None:
        self._jobs = list(jobs)
        self._clock = clock
        first_index_by_affinity: dict[str | int, int] = {}
        self._queue = deque(
            sorted(
                range(len(jobs)),
                key=lambda index: first_index_by_affinity.setdefault(jobs[index].affinity or index, index),
            )
        )
        self._queued_calls = sum(job.calls for job in jobs)
        self._loads: dict[Hashable, _ReplicaLoad] = {}

    @property
    def is_done(self) -> bool:
        return not self._queue and not any(load.job_indices for load in self._loads.values())

    def add_replica(self, replica: Hashable) -> None:
        """Make `replica` eligible for jobs."""
        self._loads[replica] = _ReplicaLoad(self._clock())

    def remove_replica(self, replica: Hashable) -> None:
        """Remove `replica`, and move its jobs to the front of the queue."""
        if load := self._loads.pop(replica, None):
            for index in sorted(load.job_indices, reverse=True):
                self._requeue_job(index)

    def record_report(self, replica: Hashable, report: WorkerReport) -> None:
        """Update the jobs, target job count and call rate of `replica` from `report`. Requeue its migrated jobs."""
        load = self._loads[replica]
        load.job_indices.difference_update(index for index, _ in report.finished + report.migrated)
        for index, calls in report.migrated:
            self._jobs[index] = replace(self._jobs[index], calls=calls)
            self._requeue_job(index)
        load.calls_left = report.calls_left + sum(self._jobs[index].calls for index in load.unsent_indices)
        load.calls_made += report.activity.usage.calls
        # The target covers any slots that free up before the next report, and doubles while all jobs are admitted.
        spare_job_count = max(4, report.running_count // 4, 2 * len(report.finished))
        load.target_job_count = report.running_count + (
            max(spare_job_count, report.running_count)
            if report.running_count >= len(load.job_indices)
            else spare_job_count
        )
        if report.running_count or report.activity.usage.calls:
            elapsed_seconds = self._clock() - load.assignment_time
            decay_factor = math.exp(-elapsed_seconds / _RATE_DECAY_SECONDS)
            load.recent_calls = load.recent_calls * decay_factor + report.activity.usage.calls
            load.recent_seconds = load.recent_seconds * decay_factor + elapsed_seconds

    def assign_jobs(self, replica: Hashable) -> JobAssignment:
        """Return the new jobs for `replica`, with the remainder of its share of the calls."""
        load = self._loads[replica]
        shares = self._compute_shares()
        self._distribute_jobs(shares)
        indices = load.unsent_indices
        load.unsent_indices = []
        load.assignment_time = self._clock()
        unassigned_calls = shares[replica] - load.calls_left
        if unassigned_calls < 0:
            unassigned_calls = min(0, unassigned_calls + _MAX_SURPLUS_RATIO * load.calls_left)
        return JobAssignment([(index, self._jobs[index]) for index in indices], round(unassigned_calls))

    def _requeue_job(self, index: int) -> None:
        self._queue.appendleft(index)
        self._queued_calls += self._jobs[index].calls

    def _compute_shares(self) -> dict[Hashable, float]:
        """Return the calls that each replica must still make for all to finish at the same time."""
        measured_rates = [load.call_rate for load in self._loads.values() if load.calls_made >= _MIN_CALLS_FOR_RATE]
        call_rates = dict.fromkeys(self._loads, 1.0)
        if measured_rates:
            # A replica with too few replies is assumed to be average, unless its elapsed time implies a lower rate.
            call_rates = {
                replica: load.call_rate
                if load.calls_made >= _MIN_CALLS_FOR_RATE
                else min(fmean(measured_rates), load.max_call_rate)
                for replica, load in self._loads.items()
            }
        total_calls = max(self._queued_calls + sum(load.calls_left for load in self._loads.values()), 1)
        return {
            replica: total_calls * call_rate / sum(call_rates.values()) for replica, call_rate in call_rates.items()
        }

    def _distribute_jobs(self, shares: dict[Hashable, float]) -> None:
        """Assign queued jobs to all replicas at once, so that the first to report does not take a whole small batch."""
        loads = self._loads
        selected_replica = None
        previous_affinity = ""
        # A job makes its calls one after another, so the last ones must be able to start well before the end.
        is_final_phase = len(self._queue) <= sum(load.target_job_count for load in loads.values())
        while self._queue:
            job = self._jobs[self._queue[0]]
            # The fraction of its share that each replica would hold with this job.
            fill_ratios = {replica: (load.calls_left + job.calls) / shares[replica] for replica, load in loads.items()}
            has_same_affinity = job.affinity and job.affinity == previous_affinity
            if not (
                has_same_affinity
                and fill_ratios[selected_replica] <= 1
                and (
                    is_final_phase
                    or len(loads[selected_replica].job_indices)
                    < loads[selected_replica].target_job_count + _AFFINITY_GROUP_SIZE
                )
            ):
                eligible_replicas = [
                    replica
                    for replica, load in loads.items()
                    if is_final_phase or len(load.job_indices) < load.target_job_count
                ]
                selected_replica = min(eligible_replicas, key=fill_ratios.__getitem__, default=None)
                if selected_replica is None or fill_ratios[selected_replica] > max(1, min(fill_ratios.values())):
                    return
            index = self._queue.popleft()
            previous_affinity = job.affinity
            self._queued_calls -= job.calls
            loads[selected_replica].job_indices.add(index)
            loads[selected_replica].unsent_indices.append(index)
            loads[selected_replica].calls_left += job.calls
