"""What the driver and a worker send each other."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from longcounsel.llm.protocol import Job

from ..admission.spending import Allowance
from ..serving.model_service import ServiceActivity
from ..serving.peer_models import PeerHandles

WorkerScope = Callable[[], contextlib.AbstractAsyncContextManager[Any]]
"""Entered once on each worker for a batch of jobs. They run inside it, and get its value as `JobContext.shared`."""


@dataclass(frozen=True)
class JobAssignment:
    """New jobs for a worker, and the limits that apply until the next assignment."""

    jobs: list[tuple[int, Job[Any, Any]]]
    """Each job with its index in the batch."""
    unassigned_calls: int
    """The rest of the replica's share of the batch. If it is negative, jobs with that many calls should migrate."""
    allowance: Allowance = field(default_factory=Allowance)
    served_name: str | None = None
    """The model name that replies must carry, once any reply has carried one."""
    peers: PeerHandles = field(default_factory=dict)
    """The workers that serve the roles of other models."""


@dataclass
class WorkerReport:
    """What has happened on a worker since its last report."""

    finished: list[tuple[int, Any]] = field(default_factory=list)
    """The index and result of each finished job."""
    migrated: list[tuple[int, int]] = field(default_factory=list)
    """The index and remaining calls of each job that another replica should continue."""
    activity: ServiceActivity = field(default_factory=ServiceActivity)
    checkpoint_count: int = 0
    running_count: int = 0
    """Sessions that hold a slot in the cache."""
    calls_left: int = 0
    error: Exception | None = None
