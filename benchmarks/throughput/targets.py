"""The systems that the throughput benchmark compares. Each starts its processes and counts its sessions."""

import asyncio
import contextlib
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import orjson
import psutil

from longcounsel.config import Config
from longcounsel.edition.snapshot import start_edition
from longcounsel.infra.environment import build_child_environment  # pyright: ignore[reportMissingImports]
from longcounsel.infra.processes.virtual_environments import (  # pyright: ignore[reportMissingImports]
    provision_environment,
)
from longcounsel.store import DirectoryStore

DATATROVE_REQUIREMENTS = ("datatrove==0.10.1", "httpx", "aiofiles", "aiosqlite", "orjson", "xxhash")
DATATROVE_REQUIREMENTS += ("jinja2", "platformdirs", "pydantic", "pyyaml", "tenacity")  # for `generate_session`


class BenchmarkTarget:
    """The base class of a system whose throughput is measured."""

    name: str

    def __init__(self) -> None:
        self.processes: list[subprocess.Popen[bytes]] = []
        self._log_paths: list[Path] = []

    @contextlib.contextmanager
    def run_processes(self, config: Config, directory: Path) -> Iterator[None]:
        """Start generating `config` in `directory`, and terminate the processes on exit."""
        try:
            self._start_processes(config, directory)
            yield
        finally:
            for process in self.processes:
                with process:
                    process.terminate()

    def has_ended(self) -> bool:
        """Return True if every process has exited successfully. Raise `SystemExit` if one has failed."""
        for process, log_path in zip(self.processes, self._log_paths, strict=True):
            if process.poll():
                raise SystemExit(f"{self.name} failed:\n{log_path.read_text()[-3000:]}")
        return all(process.returncode == 0 for process in self.processes)

    def is_worker(self, process: psutil.Process) -> bool:
        """Return True if `process` generates sessions."""
        raise NotImplementedError

    def count_sessions(self, directory: Path) -> int:
        """Return the number of sessions that the finished run wrote to `directory`."""
        raise NotImplementedError

    def _start_processes(self, config: Config, directory: Path) -> None:
        raise NotImplementedError

    def _spawn_process(self, command: list[Any], log_path: Path, **variables: str) -> None:
        with log_path.open("wb") as log_file:
            self._log_paths.append(log_path)
            environment = build_child_environment(**variables)
            self.processes.append(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log_file, stderr=log_file, env=environment)
            )


class LongcounselTarget(BenchmarkTarget):
    """The `longcounsel run` command, with a private Prefect server and Ray cluster.

    `baseline_command` is the command of another version, which runs in place of this one's.
    """

    name = "longcounsel"

    def __init__(self, baseline_command: Path | None = None) -> None:
        super().__init__()
        self._command = baseline_command or Path(sys.executable).with_name("longcounsel")
        if baseline_command:
            self.name = "baseline"

    def is_worker(self, process: psutil.Process) -> bool:
        """Return True if `process` is a Ray actor of the class `Worker`."""
        return process.cmdline()[0].startswith("ray::Worker")

    def count_sessions(self, directory: Path) -> int:
        """Return the number of session checkpoints under `directory`."""
        return len(DirectoryStore(directory / "out").list("sessions"))

    def _start_processes(self, config: Config, directory: Path) -> None:
        (directory / "config.yaml").write_text(config.model_dump_json(exclude_unset=True))
        command = [self._command, "run", directory / "config.yaml"]
        self._spawn_process(
            [*command, "--out", directory / "out"], directory / "log", LONGCOUNSEL_HOME=str(directory / "home")
        )


class DatatroveTarget(BenchmarkTarget):
    """A task for each replica, without checkpoints. Trajectories are sharded round-robin, as datatrove shards files."""

    def __init__(self, concurrency: int | None, python_path: Path | None, screens: bool) -> None:
        """Run `concurrency` trajectories at once, or datatrove's default, on the Python at `python_path`.

        If `screens` is True, each dialogue is screened, as `longcounsel run` does once the model passes the controls.
        """
        super().__init__()
        self._screens = screens
        self.name = f"datatrove, {concurrency or 'default'}"
        self._options = {"max_concurrent_documents": concurrency}
        if concurrency:
            # Limit trajectories, not requests, so that notes and self-reports are concurrent, as in longcounsel.
            self._options["max_concurrent_generations"] = 32 * concurrency
        self._python_path = python_path or _provision_datatrove() / "python"

    def is_worker(self, process: psutil.Process) -> bool:
        """Return True for every `process`, since datatrove has no separate driver."""
        return True

    def count_sessions(self, directory: Path) -> int:
        """Return the number of sessions in the output files of the tasks under `directory`."""
        lines = (line for path in directory.glob("*/out/*.jsonl") for line in path.read_bytes().splitlines())
        return sum(len(orjson.loads(line)["metadata"]["rollout_results"][0]) for line in lines)

    def _start_processes(self, config: Config, directory: Path) -> None:
        edition = start_edition(config, DirectoryStore(directory / "unused"))[0]
        urls = config.model.urls
        for replica_index, url in enumerate(urls):
            (task_directory := directory / str(replica_index)).mkdir()
            options = self._options | {"endpoint_url": url.removesuffix("/v1")}
            trajectories = edition.plan[replica_index :: len(urls)]
            (task_directory / "task.pickle").write_bytes(
                pickle.dumps((edition.config, edition.sources, trajectories, options, self._screens))
            )
            command = [self._python_path, "-m", "benchmarks.throughput.datatrove_task", task_directory]
            self._spawn_process(command, task_directory / "log", PYTHONPATH=str(Path(__file__).parents[2]))
        while len(list(directory.glob("*/ready"))) < len(urls) and not self.has_ended():
            time.sleep(0.2)
        for process in self.processes:
            assert process.stdin
            process.stdin.close()


@cache
def _provision_datatrove() -> Path:
    return asyncio.run(provision_environment("datatrove", DATATROVE_REQUIREMENTS))
