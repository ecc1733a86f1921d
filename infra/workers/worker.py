"""The async Ray actor that owns one model replica and runs hundreds of jobs on it."""

import asyncio
import contextlib
import contextvars
import importlib
import traceback
from collections.abc import AsyncIterator, Mapping
from typing import Any

from longcounsel.config import Config
from longcounsel.config.roles import ModelRole, get_context_role
from longcounsel.edition.layout import get_worker_token_key
from longcounsel.errors import InputError, RunError
from longcounsel.hashing import compute_digest
from longcounsel.llm.protocol import Job, Model, Reply, Request
from longcounsel.store import Store

from ..admission.controller import JobState
from ..engines.failures import ReplicaCrashError
from ..engines.truncation import TruncationDetector
from ..environment import configure_proxies
from ..serving.guest_sessions import GuestSessions, SessionClosedError
from ..serving.model_service import EngineDescription, ModelService, ReplicaSettings
from ..serving.peer_models import PeerModels
from ..storage.journal import Journal, open_journal, run_store_operation
from .job_context import JobContext, JobMigration
from .messages import JobAssignment, WorkerReport, WorkerScope


class Worker:
    """The driver calls the methods up to `stop_engine`, in order. Jobs and other workers use the rest."""

    def __init__(self, config: Config, settings: ReplicaSettings, ledger_store: Store, journal_store: Store) -> None:
        """`settings` names the one model of `config` that this worker serves."""
        configure_proxies()  # a node of the user's cluster has its own variables
        self.shared: Any = None
        self._config = config
        self._journal_store = journal_store
        self._service = ModelService(settings, ledger_store)
        self._served_roles = settings.setup.role_models.keys()
        self._guest_sessions = GuestSessions(self._service)
        self._peer_models = PeerModels()
        self._identities = {
            role: compute_digest(model.identity) for role, model in config.resolve_role_models().items()
        }
        self._job_role: ModelRole = "client"
        self._report = WorkerReport()
        self._job_tasks: set[asyncio.Task[None]] = set()
        self._scope_task: asyncio.Task[None] | None = None

    async def check_node(self, token: str) -> list[str]:
        """Return the names of this worker's GPUs. Raise `RunError` if its node cannot read the driver's `token`."""
        store = self._journal_store
        if await run_store_operation(store, lambda: store.get(get_worker_token_key(token))) is None:
            raise RunError(
                f"a node of the Ray cluster does not see {store}: "
                "use --out s3://..., or a directory that every node mounts at the same path"
            )
        import ray
        from ray._private.accelerators import NvidiaGPUAcceleratorManager

        return [NvidiaGPUAcceleratorManager.get_current_node_accelerator_type() or "GPU" for _ in ray.get_gpu_ids()]

    async def start_engine(self, engine_config: Config, has_hung: bool = False) -> EngineDescription:
        """Describe the engine once it is ready. A replica that `has_hung` must first answer a request.

        `engine_config` names the pinned commit, which is not part of the journals' identity.
        """
        return await self._service.start_engine(engine_config, has_hung)

    async def preload_module(self, name: str) -> None:
        """Import the module `name` while the engine starts, so that the first job need not."""
        importlib.import_module(name)

    async def enter_scope(self, scope: WorkerScope, job_role: ModelRole = "client") -> None:
        """Enter `scope`, in which the jobs of the next batch run. Outside a session, they call `job_role`."""
        entered: asyncio.Future[contextvars.Context] = asyncio.get_running_loop().create_future()
        self._scope_exit = asyncio.Event()
        self._job_role = job_role
        self._service.admission.reset_size_estimates()

        async def hold_scope() -> None:
            # Context variables must be set and reset by one task, and each call on an actor is a task of its own.
            async with scope() as self.shared:
                entered.set_result(contextvars.copy_context())
                await self._scope_exit.wait()

        self._scope_task = asyncio.create_task(hold_scope())
        await asyncio.wait([entered, self._scope_task], return_when=asyncio.FIRST_COMPLETED)
        if self._scope_task.done():
            self._scope_task.result()
        self._scope_context = entered.result()

    async def exchange_jobs(self, assignment: JobAssignment, timeout: float) -> WorkerReport:
        """Start the jobs of `assignment`, and report after `timeout` seconds, or sooner if all jobs have ended."""
        self._service.admission.unassigned_calls = assignment.unassigned_calls
        self._service.renew_limits(assignment.allowance, assignment.served_name)
        self._peer_models.update_peers(assignment.peers)
        await self._guest_sessions.close_idle_sessions()
        for index, job in assignment.jobs:
            task = asyncio.create_task(self._run_job(index, job), context=self._scope_context.copy())
            self._job_tasks.add(task)
            task.add_done_callback(self._job_tasks.discard)
        await (asyncio.wait(self._job_tasks, timeout=timeout) if self._job_tasks else asyncio.sleep(timeout))
        return self._take_report()

    async def exit_scope(self) -> WorkerReport:
        """Cancel the remaining jobs, exit the scope, and return the last report of the batch."""
        scope_task = self._scope_task
        self._scope_task = None
        for task in self._job_tasks:
            task.cancel()
        await asyncio.gather(*self._job_tasks, return_exceptions=True)
        await self._guest_sessions.close_all_sessions()
        with contextlib.suppress(RunError):  # the store is down, which a job has reported
            await self._service.flush_usage()
        if scope_task:
            self._scope_exit.set()
            await scope_task
        return self._take_report()

    async def stop_engine(self) -> None:
        """Exit any scope, and stop the engine."""
        await self.exit_scope()
        await self._service.stop_engine()

    async def call_for_peer(self, session_id: str, role: ModelRole, calls: int, request: Request) -> Reply | Exception:
        """Return the reply to another worker's `request`, or its failure, which Ray would wrap if it were raised.

        `session_id`, `role` and `calls` are as in `GuestSessions.call_model`.
        """
        if self._scope_task is None:
            return SessionClosedError()
        try:
            return await self._guest_sessions.call_model(session_id, role, calls, request)
        except SessionClosedError as error:
            return error
        except Exception as error:
            failure = self._convert_error(error)
            self._report.error = self._report.error or failure
            return failure

    async def close_for_peer(self, session_id: str) -> None:
        """End the session `session_id` of another worker."""
        await self._guest_sessions.close_session(session_id)

    @contextlib.asynccontextmanager
    async def open_session(
        self, state: JobState, name: str, calls: int | Mapping[ModelRole, int], calls_after: int
    ) -> AsyncIterator[Journal]:
        """Implement `JobContext.open_session`, with its `name`, `calls` and `calls_after`, for the job with `state`."""
        role_calls: Mapping[ModelRole, int] = {self._job_role: calls} if isinstance(calls, int) else calls

        def get_role(request: Request) -> ModelRole:
            return self._job_role if isinstance(calls, int) else get_context_role(request.context)

        async def call_service(request: Request) -> Reply:
            return await self._service.call_model(get_role(request), request)

        async with contextlib.AsyncExitStack() as stack:
            local_calls = sum(count for role, count in role_calls.items() if role in self._served_roles)
            local_session = await stack.enter_async_context(
                self._service.admission.open_session(state, call_service, local_calls, calls_after)
            )
            peer_models: dict[ModelRole, Model] = {
                role: await stack.enter_async_context(self._peer_models.open_session(role, count))
                for role, count in role_calls.items()
                if role not in self._served_roles
            }

            async def route_request(request: Request) -> Reply:
                if (peer_model := peer_models.get(get_role(request))) is None:
                    return await local_session.model(request)
                # Every session takes its slot here first, so that no two wait for each other's.
                await local_session.wait_for_slot(request)
                return await peer_model(request)

            detector = TruncationDetector(route_request)
            model = detector if self._config.run.detect_truncation else route_request
            journal = await stack.enter_async_context(
                open_journal(model, self._journal_store, name, lambda request: self._identities[get_role(request)])
            )
            journal.on_replay = detector.record_size
            yield journal

    def should_migrate(self, state: JobState) -> bool:
        """Return True if another replica should continue the job with `state`."""
        return self._service.admission.should_migrate(state)

    def count_checkpoint(self) -> None:
        """Add a saved session to the next report."""
        self._report.checkpoint_count += 1

    async def _run_job(self, index: int, job: Job[Any, JobContext]) -> None:
        with self._service.admission.track_job(job.calls) as state:
            try:
                async with JobContext(self, state, job.key, self._service.has_recurrent_state) as context:
                    result = await job.run(context)
            except JobMigration:
                self._report.migrated.append((index, state.calls_left))
            except Exception as error:
                self._report.error = self._report.error or self._convert_error(error)
            else:
                self._report.finished.append((index, result))

    @staticmethod
    def _convert_error(error: Exception) -> Exception:
        """Return `error` if the driver handles its type, and otherwise a `RunError` with its traceback."""
        if isinstance(error, ReplicaCrashError | InputError | RunError):
            return error
        return RunError(f"a job failed:\n{''.join(traceback.format_exception(error))}")

    def _take_report(self) -> WorkerReport:
        report = self._report
        self._report = WorkerReport()
        report.running_count = self._service.admission.running_count
        report.calls_left = self._service.admission.calls_left
        report.activity = self._service.take_activity()
        return report
