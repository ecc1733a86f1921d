"""Starts a private Ray cluster on loopback, or joins the user's."""

import contextlib
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from longcounsel.config import Config, ModelSetup
from longcounsel.errors import InputError, RunError
from longcounsel.logs import get_logger
from longcounsel.parsing.urls import has_login_or_query

from ..environment import (
    build_ray_head_environment,
    build_ray_worker_variables,
    configure_orchestration,
    configure_private_ray,
)
from ..hardware.gpus import count_replica_gpus
from ..processes.child_process import ChildProcess
from ..processes.private_directories import create_temporary_directory

logger = get_logger(__name__)


@contextlib.contextmanager
def start_private_cluster(**variables: str) -> Iterator[str]:
    """Yield the address of a new cluster, whose head also gets the environment `variables`.

    The head is a child process, because Ray's agents would outlive a killed driver by a minute.
    """
    configure_private_ray()
    with create_temporary_directory() as home:
        # Ray queries cloud metadata addresses, even with usage statistics off, unless its home has this file.
        (home / "ray_bootstrap_config.yaml").write_text("{}")
        command = [sys.executable, "-P", str(Path(__file__).with_name("ray_head.py")), str(home)]
        head = ChildProcess(command, home / "log", build_ray_head_environment(home) | variables)
        try:
            from ray._private import ray_constants  # the import overlaps the start of the head

            # Ray reads its loopback setting once, at an import that may have come before `configure_private_ray`.
            ray_constants.ENABLE_RAY_CLUSTER = False
            while not (home / "address").exists():
                if head.exit_status is not None:
                    raise RunError(f"Ray did not start:\n{head.read_log_tail()}")
                time.sleep(0.05)
            yield (home / "address").read_text()
        finally:
            head.stop()


def read_cluster_address(config: Config) -> str | None:
    """Return the address of the user's cluster from `config` or the environment, or None for a private one."""
    address = config.run.ray_address or os.environ.get("RAY_ADDRESS")
    if address and has_login_or_query(address):  # Ray would repeat it in its errors and logs
        raise InputError("RAY_ADDRESS holds a login or query: write HOST:PORT, and set RAY_AUTH_TOKEN")
    return address


@contextlib.contextmanager
def connect_cluster(address: str | None) -> Iterator[None]:
    """Connect this process to the cluster at `address`, or to a new private one if that is None."""
    configure_orchestration()
    sigterm_handler = signal.getsignal(signal.SIGTERM)
    runtime_environment = None if address else {"env_vars": build_ray_worker_variables()}
    with contextlib.nullcontext(address) if address else start_private_cluster() as address:
        import ray
        from ray.exceptions import RayError
        from ray.job_config import JobConfig

        # Ray otherwise puts the working directory first on each worker's `sys.path`, where a checkout of this project
        # or a user's own module would shadow an installed package.
        job_config = JobConfig(_client_job=True)
        try:
            ray.init(
                address=address,
                runtime_env=runtime_environment,
                job_config=job_config,
                logging_level=logging.ERROR,
                log_to_driver=False,
            )
        except (ConnectionError, RuntimeError, ValueError, RayError) as error:
            raise RunError(f"cannot join the Ray cluster at {address}: check run.ray_address ({error})") from None
        logger.debug("Connected to Ray at %s.", address)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, sigterm_handler)  # Ray's own handler would turn a cancellation into a crash
        try:
            yield
        finally:
            ray.shutdown()


def allocate_replicas(setups: Sequence[ModelSetup]) -> dict[str, int]:
    """Return how many replicas to start for each of `setups` on the connected cluster, by section."""
    import ray

    node_gpus = [int(node["Resources"].get("GPU", 0)) for node in ray.nodes() if node["Alive"]]
    return divide_gpus(setups, node_gpus)


def divide_gpus(setups: Sequence[ModelSetup], node_gpus: Sequence[int]) -> dict[str, int]:
    """Return the replicas of each of `setups`, by section, on nodes with `node_gpus`. Raise `RunError` if too few.

    Each gets its `vllm.replicas`, or else one. The remaining GPUs go in turn to the speakers' models that set no
    count, since the judge makes few of the calls.
    """
    free_gpus = list(node_gpus)

    def take_gpus(setup: ModelSetup) -> bool:
        gpu_count = count_replica_gpus(setup.config)
        node_index = max(range(len(free_gpus)), key=free_gpus.__getitem__, default=None)
        if node_index is None or free_gpus[node_index] < gpu_count:
            return False
        free_gpus[node_index] -= gpu_count
        return True

    counts = {
        setup.section: (setup.config.model.engine == "vllm" and setup.config.vllm.replicas) or 1 for setup in setups
    }
    gpu_setups = [setup for setup in setups if count_replica_gpus(setup.config)]
    for setup in sorted(gpu_setups, key=lambda setup: -count_replica_gpus(setup.config)):
        if not all(take_gpus(setup) for _ in range(counts[setup.section])):
            requests = (
                f"{counts[other.section]} of {count_replica_gpus(other.config)} GPUs for {other.section}"
                for other in gpu_setups
            )
            raise RunError(
                f"the cluster has {sum(node_gpus)} GPUs, too few for these replicas: {'; '.join(requests)}. "
                "Lower vllm.replicas or vllm.tensor_parallel, set run.ray_address, or choose another model.engine"
            )
    flexible_setups = [setup for setup in gpu_setups if not setup.config.vllm.replicas]
    flexible_setups = [setup for setup in flexible_setups if [*setup.role_models] != ["judge"]] or flexible_setups
    while flexible_setups := list(filter(take_gpus, flexible_setups)):
        for setup in flexible_setups:
            counts[setup.section] += 1
    return counts
