"""The one pool for all model work. It runs jobs on replicas, and does not depend on what they do."""

import contextlib
import time
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from longcounsel.config import Config, ModelSetup
from longcounsel.config.roles import ROLES, ModelRole
from longcounsel.edition.accounting.ledger import read_ledger, store_unrecorded_usage
from longcounsel.edition.layout import get_journal_key, get_worker_token_key
from longcounsel.errors import InputError, RunError
from longcounsel.estimate import RunEstimate
from longcounsel.hashing import compute_digest
from longcounsel.llm.protocol import Job, JobRunner, Usage
from longcounsel.logs import get_logger
from longcounsel.store import Store, map_concurrently

from ..admission.spending import SpendingCap
from ..diagnostics.preflight import check_local_engine
from ..engines.credentials import read_credentials
from ..engines.failures import ReplicaCrashError
from ..hardware.gpus import count_replica_gpus
from ..serving.model_service import ReplicaSettings
from .cluster import allocate_replicas, connect_cluster, read_cluster_address
from .dispatcher import Dispatcher
from .job_context import JobContext
from .messages import JobAssignment, WorkerReport, WorkerScope
from .replay import replay_jobs
from .worker import Worker

if TYPE_CHECKING:
    from .replica import Replica, WorkerHandle
    from .replica_group import ReplicaGroup

T = TypeVar("T")
_TICK_SECONDS = 0.25
_EARLY_START_TIMEOUT_SECONDS = 15
"""A worker that Ray has not placed by then starts its engine with the first batch."""
_MAX_ACTOR_CALLS = 1_000_000
"""Requests from other workers wait inside an actor, and must not keep the driver's calls out."""
logger = get_logger(__name__)


@dataclass(frozen=True)
class _Batch:
    dispatcher: Dispatcher
    host: "ReplicaGroup"
    """The group that runs the jobs. The others answer the requests of their roles."""
    groups: list["ReplicaGroup"]


class WorkerPool(contextlib.ExitStack):
    """A context manager. Ray and the models start with `start_models` or the first job, so an idle run needs none."""

    def __init__(
        self,
        config: Config,
        journal_store: Store,
        ledger_store: Store | None = None,
        *,
        roles: Sequence[ModelRole] = ROLES,
        estimate: RunEstimate | None = None,
    ) -> None:
        """The ledger, pins and capabilities go into `ledger_store`, which defaults to `journal_store`.

        Only the models of `roles` in `config` need a key or get GPUs. A missing key raises `InputError` here, before
        anything starts. A run's `estimate` gives the default spending cap, and the context that each model must have.
        """
        super().__init__()
        self.fault_count = 0
        self.tick_listeners: list[Callable[[], None]] = []
        """Called several times a second while jobs run. One may raise to stop them."""
        self._config = config
        self._estimate = estimate
        self._setups = [setup for setup in config.list_model_setups() if setup.role_models.keys() & roles]
        self._credentials = {setup.section: read_credentials(setup) for setup in self._setups}
        self._groups: dict[str, ReplicaGroup] = {}
        self._required_roles: Sequence[ModelRole] = ()
        self._journal_store = journal_store
        self._ledger_store = ledger_store or journal_store
        self._start_error: Exception | None = None
        self._token = uuid.uuid4().hex

    @property
    def replicas(self) -> list["Replica"]:
        return [replica for group in self._groups.values() for replica in group.replicas]

    @property
    def spent(self) -> Usage:
        """The usage of every command on this `OUT`."""
        return self._spending_cap.spent

    @property
    def cost(self) -> float:
        """The cost of `spent`, for the models that have prices."""
        return self._spending_cap.cost

    @cached_property
    def _spending_cap(self) -> SpendingCap:
        """First used under the lock, when no earlier run can still add to the ledger."""
        ledger = read_ledger(self._ledger_store)
        store_unrecorded_usage(self._ledger_store, ledger)
        return SpendingCap(self._config, ledger, self._estimate.sum_remote_usage() if self._estimate else None)

    def get_runner(self, role: ModelRole) -> JobRunner:
        """Return the runner of jobs that call the model of `role`."""
        return _RoleRunner(self, role)

    @contextlib.contextmanager
    def require_all_roles(self) -> Iterator[None]:
        """Until exit, start no batch before every role's model is ready, and let its sessions call all of them.

        The models then load in parallel, and nothing is paid for while one of them is unusable.
        """
        self._required_roles = ROLES
        try:
            yield
        finally:
            self._required_roles = ()

    def start_models(self) -> None:
        """Begin to load the models, unless all are endpoints, and return without waiting until they are ready.

        An error is raised by the first batch, so that the flow run records it.
        """
        if self._groups or self._start_error or all(setup.config.model.urls for setup in self._setups):
            return
        try:
            self._spending_cap.check_limits()
            groups = self._ensure_groups([role for setup in self._setups for role in setup.role_models])
            for replica in self.replicas:
                replica.restart_if_due(self._token)
            deadline = time.monotonic() + _EARLY_START_TIMEOUT_SECONDS
            while time.monotonic() < deadline and any(replica.phase == "checking_node" for replica in self.replicas):
                for replica in self._wait_for_results(groups):
                    self._advance_replica(replica, _Batch(Dispatcher([]), groups[0], groups))
        except (InputError, RunError) as error:
            self._start_error = error

    def preload_module(self, name: str) -> None:
        """Have each worker whose model is loading import the module `name`, which its jobs will need."""
        for replica in self.replicas:
            if replica.phase == "starting":
                replica.get_worker().preload_module.remote(name)

    def run_jobs(self, jobs: Sequence[Job[T]], role: ModelRole) -> list[T]:
        """Return the results of `jobs` on the model of `role`. It is not loaded if their journals have every reply."""
        identity = compute_digest(self._config.resolve_role(role).model.identity)
        is_started = self._get_setup(role).section in self._groups
        results = {} if is_started else replay_jobs(jobs, self._journal_store, identity)
        pending_jobs = [job for job in jobs if job.key not in results]
        results |= {pending_jobs[index].key: result for index, result in self.stream_results(pending_jobs, role)}
        return [results[job.key] for job in jobs]

    def delete_journals(self, jobs: Sequence[Job[T]]) -> None:
        """Delete the journals of `jobs`."""
        store = self._journal_store
        list(map_concurrently(store, store.delete, (get_journal_key(job.key) for job in jobs)))

    def stream_results(
        self, jobs: Sequence[Job[T, JobContext]], role: ModelRole, scope: WorkerScope = contextlib.nullcontext
    ) -> Generator[tuple[int, T], None, None]:
        """Run `jobs` inside `scope` on the workers of `role`, and yield the index and result of each as it ends.

        Closing the generator cancels the rest.
        """
        if not jobs:
            return
        self._spending_cap.check_limits()
        groups = self._ensure_groups([role, *self._required_roles])
        batch = _Batch(Dispatcher(jobs), groups[0], groups)
        logger.debug("Running %d jobs on %d replicas.", len(jobs), len(batch.host.replicas))
        has_started = False
        for group in groups:
            group.reset_hang_detector()
        try:
            while not batch.dispatcher.is_done:
                # Replicas start together, or the first one that is ready would take all of a small batch.
                has_started = has_started or all(group.is_ready() for group in groups)
                for group in groups:
                    for replica in group.replicas:
                        replica.restart_if_due(self._token)
                        if has_started and replica.phase == "ready":
                            if group is batch.host:
                                batch.dispatcher.add_replica(replica)
                            replica.enter_scope(scope if group is batch.host else contextlib.nullcontext, role)
                for replica in self._wait_for_results(groups):
                    yield from self._advance_replica(replica, batch)
                self._check_replicas(batch)
                self._spending_cap.check_limits()
                for listener in self.tick_listeners:
                    listener()
        finally:
            self._end_batch()

    def _get_setup(self, role: ModelRole) -> ModelSetup:
        return next(setup for setup in self._setups if role in setup.role_models)

    def _ensure_groups(self, roles: Sequence[ModelRole]) -> list["ReplicaGroup"]:
        """Return the distinct replica groups of the models of `roles`, which are created on first use."""
        if self._start_error:
            raise self._start_error
        setups = {setup.section: setup for setup in map(self._get_setup, roles)}
        new_setups = [setup for section, setup in setups.items() if section not in self._groups]
        for setup in new_setups:
            check_local_engine(setup, self._get_context_tokens(setup))
        if not self._groups:
            self._connect_cluster()
        from .replica_group import ReplicaGroup

        for setup in new_setups:
            replica_count = allocate_replicas(self._setups)[setup.section]
            self._groups[setup.section] = ReplicaGroup(
                setup, self._ledger_store, replica_count, partial(self._spawn_worker, setup)
            )
        return [self._groups[section] for section in setups]

    def _get_context_tokens(self, setup: ModelSetup) -> int:
        return self._estimate.get_generation_context_tokens(setup) if self._estimate else 0

    def _connect_cluster(self) -> None:
        if self._estimate and (summary := self._estimate.format_remote_summary()):
            logger.info("%s%s", summary, self._spending_cap.describe_default_cap())
        self.enter_context(connect_cluster(read_cluster_address(self._config)))
        self._journal_store.put(get_worker_token_key(self._token), b"")
        self.callback(self._stop_replicas)

    def _spawn_worker(self, setup: ModelSetup, url: str | None) -> "WorkerHandle":
        import ray

        actor_class = ray.remote(Worker).options(
            num_cpus=0,
            num_gpus=count_replica_gpus(setup.config),
            scheduling_strategy="SPREAD",
            max_concurrency=_MAX_ACTOR_CALLS,
        )
        counts_toward_default_cap = self._estimate is not None and setup.is_remote
        settings = ReplicaSettings(setup, url, self._credentials[setup.section], counts_toward_default_cap)
        return cast("WorkerHandle", actor_class.remote(self._config, settings, self._ledger_store, self._journal_store))

    def _wait_for_results(self, groups: Sequence["ReplicaGroup"]) -> list["Replica"]:
        """Return the replicas of `groups` whose pending call has finished, after waiting at most one tick."""
        import ray

        replicas = {
            replica.pending_call: replica for group in groups for replica in group.replicas if replica.pending_call
        }
        if not replicas:
            time.sleep(_TICK_SECONDS)
            return []
        ray.wait(list(replicas), timeout=_TICK_SECONDS)
        finished_calls, _ = ray.wait(list(replicas), num_returns=len(replicas), timeout=0)
        return [replicas[call] for call in finished_calls]

    def _advance_replica(self, replica: "Replica", batch: _Batch) -> list[tuple[int, Any]]:
        """Take the result of the pending call of `replica`, make its next call, and return its finished jobs."""
        group = self._groups[replica.section]
        finished = []
        try:
            result = replica.receive_result()
            if replica.phase == "checking_node":
                replica.start_engine(result, group.engine_config)
            elif replica.phase == "starting":
                replica.mark_ready(result.version)
                group.check_engine(result, self._get_context_tokens(group.setup))
            else:
                if isinstance(result, WorkerReport):
                    self._record_report(replica, result)
                    if group is batch.host:
                        batch.dispatcher.record_report(replica, result)
                    finished = result.finished
                    if result.error:
                        raise result.error
                if not batch.dispatcher.is_done:
                    self._send_assignment(replica, group, batch)
        except ReplicaCrashError as error:
            self._fail_replica(replica, error, batch)
        return finished

    def _send_assignment(self, replica: "Replica", group: "ReplicaGroup", batch: _Batch) -> None:
        assignment = JobAssignment([], 0)
        if group is batch.host:
            peers = {
                role: other.list_serving_workers() for other in batch.groups[1:] for role in other.setup.role_models
            }
            assignment = replace(batch.dispatcher.assign_jobs(replica), peers=peers)
        worker_count = sum(len(other.replicas) for other in batch.groups)
        allowance = self._spending_cap.compute_allowance(replica.section, worker_count)
        assignment = replace(assignment, allowance=allowance, served_name=group.pin.served_name)
        replica.exchange_jobs(assignment, _TICK_SECONDS / 5 if assignment.jobs else _TICK_SECONDS)

    def _fail_replica(self, replica: "Replica", error: ReplicaCrashError, batch: _Batch) -> None:
        batch.dispatcher.remove_replica(replica)
        replica.record_failure(error)
        logger.warning("%s is down: %s", replica.progress.name, str(error).splitlines()[0])

    def _record_report(self, replica: "Replica", report: WorkerReport) -> None:
        self._spending_cap.record_usage(replica.section, report.activity.usage)
        self.fault_count += report.activity.fault_count
        self._groups[replica.section].record_report(replica, report)

    def _check_replicas(self, batch: _Batch) -> None:
        for group in batch.groups:
            for replica, error in group.find_failures():
                self.fault_count += 1
                self._fail_replica(replica, error, batch)
            group.check_availability()

    def _end_batch(self) -> None:
        import ray
        from ray.exceptions import RayError

        busy_replicas = [replica for replica in self.replicas if replica.phase in ("entering_scope", "exchanging")]
        calls = [
            (replica, call)
            for replica in busy_replicas
            for call in (replica.pending_call, replica.exit_scope())
            if call
        ]
        deadline = time.monotonic() + 60
        for replica, call in calls:
            with contextlib.suppress(RayError):
                if report := ray.get(call, timeout=max(0.1, deadline - time.monotonic())):
                    self._record_report(replica, report)

    def _stop_replicas(self) -> None:
        for replica in self.replicas:
            replica.stop_worker()
        deadline = time.monotonic() + 15
        for replica in self.replicas:
            replica.wait_until_stopped(deadline)
        with contextlib.suppress(RunError):
            self._journal_store.delete(get_worker_token_key(self._token))


@dataclass(frozen=True)
class _RoleRunner:
    pool: WorkerPool
    role: ModelRole

    def run_jobs(self, jobs: Sequence[Job[T]]) -> list[T]:
        return self.pool.run_jobs(jobs, self.role)

    def delete_journals(self, jobs: Sequence[Job[T]]) -> None:
        self.pool.delete_journals(jobs)
