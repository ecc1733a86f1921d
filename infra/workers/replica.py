"""The driver's handle on one worker: it places and starts the actor, and does so again when that dies."""

import contextlib
import time
import uuid
from collections.abc import Callable
from typing import Any, Literal, ParamSpec, Protocol, TypeVar

import ray
from ray.exceptions import RayError, RayTaskError

from longcounsel.config import Config
from longcounsel.config.roles import ModelRole
from longcounsel.edition.accounting.progress import ReplicaProgress
from longcounsel.errors import InputError, RunError
from longcounsel.logs import get_logger

from ..engines.failures import ReplicaCrashError, ReplicaUnavailableError
from ..serving.model_service import EngineDescription
from .messages import JobAssignment, WorkerReport, WorkerScope

P = ParamSpec("P")
R = TypeVar("R")
ReplicaPhase = Literal["down", "checking_node", "starting", "ready", "entering_scope", "exchanging"]
MAX_FAILURES = 3
_MAX_RESTART_DELAY_SECONDS = 120
_STOP_TIMEOUT_SECONDS = 30
logger = get_logger(__name__)


class _RemoteMethod(Protocol[P, R]):
    def remote(self, *args: P.args, **kwargs: P.kwargs) -> "ray.ObjectRef[R]": ...


class WorkerHandle(Protocol):
    """The methods of `Worker` as Ray's actor handle offers them."""

    check_node: _RemoteMethod[[str], list[str]]
    start_engine: _RemoteMethod[[Config, bool], EngineDescription]
    preload_module: _RemoteMethod[[str], None]
    enter_scope: _RemoteMethod[[WorkerScope, ModelRole], None]
    exchange_jobs: _RemoteMethod[[JobAssignment, float], WorkerReport]
    exit_scope: _RemoteMethod[[], WorkerReport]
    stop_engine: _RemoteMethod[[], None]


class Replica:
    """At most one call is pending at a time, and `phase` says which. In `ready` and `down` there is none."""

    def __init__(self, name: str, section: str, spawn_worker: Callable[[], WorkerHandle]) -> None:
        """`name` is for display, `section` is that of its model, and `spawn_worker` creates the actor."""
        self.progress = ReplicaProgress(name=name)
        self.section = section
        self.worker_id = ""
        """It changes with each restart."""
        self.phase: ReplicaPhase = "down"
        self.phase_start_time = time.monotonic()
        self.pending_call: ray.ObjectRef[Any] | None = None
        self.failure_count = 0
        """Failures since its last model reply. A `ReplicaUnavailableError` counts as `MAX_FAILURES`."""
        self.last_error = ""
        self.has_hung = False
        self.unanswered_seconds = 0.0
        """How long `pending_call` has been pending."""
        self.silent_seconds = 0.0
        """How long its engine had been silent at its last report."""
        self._spawn_worker = spawn_worker
        self._worker: WorkerHandle | None = None
        self._stopping: tuple[Any, ray.ObjectRef[None]] | None = None
        """The previous actor, and the call that stops its engine."""

    def restart_if_due(self, token: str) -> None:
        """Start a replica that is down, once its backoff is over and its last server has released the GPUs.

        The new worker first checks that it can read `token` from the store.
        """
        elapsed = time.monotonic() - self.phase_start_time
        if self.phase != "down" or elapsed < min(2**self.failure_count - 1, _MAX_RESTART_DELAY_SECONDS):
            return
        if self._stopping:
            actor, stop_call = self._stopping
            if elapsed < _STOP_TIMEOUT_SECONDS and not ray.wait([stop_call], timeout=0)[0]:
                return
            ray.kill(actor)
            self._stopping = None
        self._worker = self._spawn_worker()
        self.worker_id = uuid.uuid4().hex
        self._enter_phase("checking_node", self._worker.check_node.remote(token))

    def start_engine(self, gpu_names: list[str], engine_config: Config) -> None:
        """Start the engine for `engine_config` on the worker, which has reported `gpu_names`."""
        logger.debug("%s starts its engine on GPUs %s.", self.progress.name, gpu_names)
        self.progress.gpus = gpu_names
        self._enter_phase("starting", self.get_worker().start_engine.remote(engine_config, self.has_hung))

    def mark_ready(self, engine_version: str) -> None:
        """Record that the engine, which has reported `engine_version`, accepts requests."""
        logger.debug("%s is ready, with %s.", self.progress.name, engine_version)
        self.progress.engine_version = engine_version
        self.progress.up = True
        self._enter_phase("ready")

    def enter_scope(self, scope: WorkerScope, job_role: ModelRole) -> None:
        """Have the worker enter `scope` for a batch of jobs that call the model of `job_role`."""
        self._enter_phase("entering_scope", self.get_worker().enter_scope.remote(scope, job_role))

    def exchange_jobs(self, assignment: JobAssignment, timeout: float) -> None:
        """Send `assignment`. The worker reports within `timeout` seconds."""
        self._enter_phase("exchanging", self.get_worker().exchange_jobs.remote(assignment, timeout))

    def exit_scope(self) -> "ray.ObjectRef[WorkerReport]":
        """Have the worker cancel its jobs, and return that call."""
        self._enter_phase("ready")
        return self.get_worker().exit_scope.remote()

    def receive_result(self) -> Any:
        """Return the result of `pending_call`, which has finished. Raise `ReplicaCrashError` if the worker failed."""
        call = self.pending_call
        self.pending_call = None
        assert call is not None
        try:
            return ray.get(call)
        except RayTaskError as error:
            if isinstance(error.cause, ReplicaCrashError | InputError | RunError):
                raise error.cause from None
            raise ReplicaUnavailableError(f"the worker failed: {error}") from None
        except RayError as error:
            raise ReplicaCrashError(f"the worker died: {str(error).splitlines()[0]}") from None

    def record_failure(self, error: ReplicaCrashError) -> None:
        """Count `error`, and stop the worker so that it can be restarted."""
        self.failure_count += MAX_FAILURES if isinstance(error, ReplicaUnavailableError) else 1
        self.last_error = str(error)
        self.progress.up = False
        self.progress.in_flight = 0
        self.silent_seconds = 0
        self.stop_worker()

    def stop_worker(self) -> None:
        """Ask the worker to stop its engine, without waiting for it."""
        if self._worker:
            self._stopping = (self._worker, self._worker.stop_engine.remote())
        self._worker = None
        self._enter_phase("down")

    def wait_until_stopped(self, deadline: float) -> None:
        """Wait for `stop_worker` until `deadline`, by `time.monotonic`, and then kill the actor."""
        if self._stopping:
            actor, stop_call = self._stopping
            with contextlib.suppress(RayError):
                ray.get(stop_call, timeout=max(0.1, deadline - time.monotonic()))
            ray.kill(actor)

    def get_worker(self) -> WorkerHandle:
        """Return the actor of a replica that is not down."""
        assert self._worker is not None, f"{self.progress.name} is down"
        return self._worker

    def _enter_phase(self, phase: ReplicaPhase, call: "ray.ObjectRef[Any] | None" = None) -> None:
        self.phase = phase
        self.phase_start_time = time.monotonic()
        self.pending_call = call
        self.unanswered_seconds = 0
