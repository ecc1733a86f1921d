"""Runs the `longcounsel` command as a subprocess, with the configs, clusters and servers that it needs."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil

import benchmarks.simulator.server
from longcounsel.infra.processes.child_process import ChildProcess
from longcounsel.infra.workers.cluster import start_private_cluster

FAILED_CONTROL_CALLS = 2 * 2
"""Calls spent on screening controls: the simulated model fails both attempts at each of the two controls."""
PROBE_CALLS = 4
"""Test requests that the simulated server answers before a model's first use on an `OUT`."""
BIN_DIRECTORY = Path(sys.executable).parent
_NODE_SCRIPT = """
import signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams

settings = RayParams(
    gcs_address=sys.argv[1], node_ip_address="127.0.0.1", num_cpus=0, num_gpus=int(sys.argv[2]),
    object_store_memory=200_000_000, min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0,
)
node = Node(settings, head=False)
print("Ray runtime started")
signal.pause()
"""


def wait_until(condition, timeout=120):
    """Return the first truthy value of `condition()`. Fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"condition was not met within timeout={timeout} s"
        time.sleep(0.05)
    return result


def wait_until_idle(get_count, idle_seconds):
    """Return once `get_count()` has stayed the same for `idle_seconds`."""
    last_count = None
    while (count := get_count()) != last_count:
        last_count = count
        time.sleep(idle_seconds)


@contextlib.contextmanager
def suspend_process(process):
    """Suspend `process` for the duration of the block, like Ctrl-Z. Its workers, in other process groups, continue."""
    process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def is_port_listening(port):
    with socket.socket() as client_socket:
        return client_socket.connect_ex(("127.0.0.1", port)) == 0


def write_config(directory, *servers, **sections):
    """Write the config of a small edition on `servers` into `directory`, and return its path.

    No audit calls a model by default. Each of `sections` is merged into the default section of the same name.
    """
    config = {
        "dataset": {"trajectories": 4, "sessions": 3, "exchanges": 3, "self_reports": 2},
        "model": {"engine": "endpoint", "name": "simulated", "urls": [server.url for server in servers]},
        "audit": {"reader_sessions": 0, "labelled_turns": 0, "early_check": False},
    }
    for name, values in sections.items():
        config[name] = config.get(name, {}) | values
    path = Path(directory) / "config.yaml"
    path.write_text(json.dumps(config))
    return path


class Cli:
    """Runs `longcounsel` with the extra environment variables `env`. A call asserts that it exits with `status`."""

    def __init__(self, **env):
        self.env = env

    def start_process(self, *arguments, env=None, **options):
        return subprocess.Popen(
            [BIN_DIRECTORY / "longcounsel", *map(str, arguments)],
            env=os.environ | self.env | (env or {}),
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
        )

    def __call__(self, *arguments, status=0, **options):
        with self.start_process(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate()
            finally:
                process.kill()
        assert process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


class RayCluster(contextlib.ExitStack):
    """The product's private cluster with logical GPUs, as a substitute for a user's external cluster."""

    def __init__(self, gpus=0):
        super().__init__()
        # Workers inherit the cluster's temporary home directory, so pass them the real cache directory.
        cache_directory = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
        self.address = self.enter_context(
            start_private_cluster(XDG_CACHE_HOME=cache_directory, RAY_OVERRIDE_RESOURCES=json.dumps({"GPU": gpus}))
        )

    def add_node(self, gpus=0):
        """Start a node with `gpus` logical GPUs, and return its process.

        This uses Ray's `Node` class, because `ray start` adds a node only if it may listen beyond loopback.
        """
        log_path = Path(self.enter_context(tempfile.TemporaryDirectory())) / "log"
        node = ChildProcess([sys.executable, "-u", "-c", _NODE_SCRIPT, self.address, str(gpus)], log_path)
        self.callback(node.stop)
        wait_until(lambda: node.exit_status is not None or "Ray runtime started" in log_path.read_text())
        assert node.exit_status is None, node.read_log_tail()
        return node


class SimulatedVllmEngine:
    """The `vllm` engine with the simulated server as its command. Each process writes stats to `stats_directory`."""

    def __init__(self, directory, *flags):
        self.stats_directory = Path(directory) / f"stats-{uuid.uuid4().hex}"
        self.stats_directory.mkdir()
        self.sections = {
            "model": {"engine": "vllm", "urls": []},
            "vllm": {
                "command": [sys.executable, benchmarks.simulator.server.__file__],
                "flags": ["--stats-dir", str(self.stats_directory), *flags],
            },
        }

    def write_engine_config(self, dataset, **vllm_settings):
        sections = self.sections | {"vllm": self.sections["vllm"] | vllm_settings, "dataset": dataset}
        return write_config(self.stats_directory.parent, **sections)

    def read_stats(self):
        return [json.loads(path.read_text()) for path in self.stats_directory.glob("*.json")]

    def count_calls(self):
        return sum(stats["calls"] for stats in self.read_stats())

    def list_live_processes(self):
        server_processes = (
            process
            for process in psutil.process_iter(["cmdline"])
            if str(self.stats_directory) in (process.info["cmdline"] or ())
        )
        pids = {stats["pid"] for stats in self.read_stats()}
        return [process for process in server_processes if process.pid in pids]
