"""The replicas of one model, as the driver sees them: their start, their health and the model's pin."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from longcounsel.config import ModelSetup
from longcounsel.config.roles import BASE_SECTION
from longcounsel.edition.accounting.capabilities import describe_unapplied_settings
from longcounsel.edition.accounting.model_pins import read_pin, write_pin
from longcounsel.errors import RunError
from longcounsel.logs import get_logger
from longcounsel.store import Store

from ..engines.commit_pinning import pin_commit
from ..engines.failures import ReplicaCrashError, ReplicaUnavailableError, check_context_length, qualify_errors
from ..hardware.precision_pinning import pin_precision
from ..serving.model_service import EngineDescription
from .hang_detection import HangDetector
from .messages import WorkerReport
from .replica import MAX_FAILURES, Replica

if TYPE_CHECKING:
    from .replica import WorkerHandle

_STRAGGLER_TIMEOUT_SECONDS = 60
_MIN_PLACEMENT_TIMEOUT_SECONDS = 180
logger = get_logger(__name__)


class ReplicaGroup:
    """Its replicas start in the pool's next batch."""

    def __init__(
        self, setup: ModelSetup, store: Store, replica_count: int, spawn_worker: Callable[[str | None], "WorkerHandle"]
    ) -> None:
        """The pin of `setup` is kept in `store`. `spawn_worker` creates an actor for a URL, or None.

        An engine without URLs gets `replica_count` replicas.
        """
        self.setup = setup
        self.engine_config = pin_precision(pin_commit(setup, store), setup, store)
        self.pin = read_pin(store, setup)
        prefix = "" if setup.section == BASE_SECTION else f"{'/'.join(setup.role_models)} "
        self.replicas = [
            Replica(f"{prefix}replica {number}", setup.section, partial(spawn_worker, url))
            for number, url in enumerate(setup.config.model.urls or [None] * replica_count, 1)
        ]
        self._store = store
        self._outage_timeout = setup.config.run.outage_timeout
        self._logged_messages: set[str] = set()
        self.reset_hang_detector()

    def reset_hang_detector(self) -> None:
        """Discard the reply times between two batches, whose jobs may be of different types."""
        self._hang_detector = HangDetector(self._outage_timeout)

    def is_ready(self) -> bool:
        """Return True if a replica is ready, and the others are too, have failed or are taking far longer."""
        ready_times = [replica.phase_start_time for replica in self.replicas if replica.phase == "ready"]
        is_none_starting = all(replica.phase == "ready" or replica.failure_count for replica in self.replicas)
        # A server that is already running has nothing to load.
        timeout = min(_STRAGGLER_TIMEOUT_SECONDS, self._outage_timeout if self.setup.config.model.urls else math.inf)
        return bool(ready_times) and (is_none_starting or time.monotonic() - min(ready_times) > timeout)

    def list_serving_workers(self) -> dict[str, Any]:
        """Return the handles of the workers that can take another worker's requests, by worker id."""
        return {replica.worker_id: replica.get_worker() for replica in self.replicas if replica.phase == "exchanging"}

    def check_engine(self, description: EngineDescription, context_tokens: int) -> None:
        """Log what the engine with `description` does not apply.

        Raise `RunError` if its context is clearly shorter than `context_tokens`.
        """
        for message in describe_unapplied_settings(self.setup, description.capabilities):
            if message not in self._logged_messages:
                self._logged_messages.add(message)
                logger.warning("%s", message)
        with qualify_errors(self.setup):
            check_context_length(description.context_length, context_tokens)

    def record_report(self, replica: Replica, report: WorkerReport) -> None:
        """Update `replica`, the reply times and the pin from `report`."""
        activity = report.activity
        replica.progress.usage.add(activity.usage)
        replica.progress.sessions += report.checkpoint_count
        replica.progress.in_flight = report.running_count
        if activity.slowest_reply_seconds:  # a job got a reply, which the test requests of a start do not show
            replica.failure_count = 0
            replica.has_hung = False
        replica.silent_seconds = activity.silent_seconds
        self._hang_detector.observe_reply(activity.slowest_reply_seconds)
        if activity.served_name and not self.pin.served_name:
            self.pin.served_name = activity.served_name
            write_pin(self._store, self.setup, self.pin)

    def find_failures(self) -> Iterator[tuple[Replica, ReplicaCrashError]]:
        """Yield each replica that hangs or that Ray cannot place, with its error."""
        for replica, cause in self._hang_detector.find_hangs(self.replicas):
            replica.has_hung = True
            yield replica, ReplicaCrashError(self.setup.qualify_message(cause))
        placement_timeout = max(self._outage_timeout, _MIN_PLACEMENT_TIMEOUT_SECONDS)
        for replica in self.replicas:
            if replica.phase == "checking_node" and time.monotonic() - replica.phase_start_time > placement_timeout:
                cause = self.setup.qualify_message("the Ray cluster has no node with free GPUs for it")
                yield replica, ReplicaUnavailableError(cause)

    def check_availability(self) -> None:
        """Raise `RunError` if every replica has failed too often."""
        if all(replica.failure_count >= MAX_FAILURES for replica in self.replicas):
            raise RunError(f"no replica is left: {self.replicas[0].last_error}\nRun again to resume")
