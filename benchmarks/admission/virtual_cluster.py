"""The real workers and dispatcher on simulated replicas, with no socket, file or Ray. It runs in virtual time."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import Any
from unittest.mock import patch

from longcounsel.config import Config
from longcounsel.infra.serving import model_service  # pyright: ignore[reportMissingImports]
from longcounsel.infra.workers import worker as worker_module  # pyright: ignore[reportMissingImports]
from longcounsel.infra.workers.dispatcher import Dispatcher  # pyright: ignore[reportMissingImports]
from longcounsel.llm.protocol import Job

_TICK_SECONDS = 0.25


class _NullLedgerWriter:
    async def create_entry(self, *_: Any) -> None:
        pass

    record_usage = flush_usage = create_entry


async def dispatch_batches(config: Config, engines: Sequence[Any], *batches: Sequence[Job[Any, Any]]) -> float:
    """Run each of `batches` as `WorkerPool` does, on a worker with `config` for each of `engines`.

    Return the last batch's duration in seconds.
    """
    get_time = asyncio.get_running_loop().time
    start_time = get_time()
    (setup,) = config.list_model_setups()
    with (
        patch.multiple(
            model_service,
            create_engine=lambda config, engine, credentials: engine,
            read_capabilities=lambda *_: None,
            run_store_operation=lambda _, operation: asyncio.sleep(0, operation()),
            LedgerWriter=lambda *_: _NullLedgerWriter(),
        ),
        patch.object(worker_module, "open_journal", lambda model, *_: contextlib.nullcontext(model)),
    ):
        workers = [
            worker_module.Worker(config, model_service.ReplicaSettings(setup, engine), None, None) for engine in engines
        ]
        for worker in workers:
            await worker.start_engine(None)
        for jobs in batches:
            start_time = get_time()
            dispatcher = Dispatcher(jobs, get_time)
            for worker in workers:
                dispatcher.add_replica(worker)
            finished_indices = await asyncio.gather(*(_drive_worker(worker, dispatcher) for worker in workers))
            assert sorted(index for indices in finished_indices for index in indices) == list(range(len(jobs)))
    return get_time() - start_time


async def _drive_worker(worker: Any, dispatcher: Any) -> list[int]:
    finished_indices = []
    await worker.enter_scope(contextlib.nullcontext)
    while not dispatcher.is_done:
        assignment = dispatcher.assign_jobs(worker)
        report = await worker.exchange_jobs(assignment, _TICK_SECONDS / 5 if assignment.jobs else _TICK_SECONDS)
        if report.error:
            raise report.error
        dispatcher.record_report(worker, report)
        finished_indices += [index for index, _ in report.finished]
    await worker.exit_scope()
    return finished_indices
