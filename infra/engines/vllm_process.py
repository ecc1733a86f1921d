"""Starts `vllm serve`, and describes its failure."""

import asyncio
import os
import time
from pathlib import Path

from longcounsel.config import Config
from longcounsel.paths import get_data_directory

from ..environment import build_vllm_environment
from ..hardware.assessment import raise_first_failure
from ..hardware.gpus import list_idle_gpus
from ..hardware.server_settings import choose_server_flags
from ..hardware.vllm_requirements import assess_worker_node
from ..processes.child_process import ChildProcess
from ..processes.virtual_environments import VLLM_ENVIRONMENT
from ..processes.vllm_logs import find_remedy, find_root_cause


async def start_vllm_process(config: Config, socket_path: str) -> ChildProcess:
    """Start the server for `config` on the Unix socket `socket_path`, installing vLLM on first use.

    Raise `RunError`, before any installation or download, if this node cannot run the server.
    """
    await asyncio.to_thread(raise_first_failure, assess_worker_node(config))
    model = config.model
    settings = config.vllm
    bin_directory = None if settings.command else await VLLM_ENVIRONMENT.ensure_installed()
    executable = [str(bin_directory / "vllm")] if bin_directory else settings.command
    command = [*executable, "serve", model.name, "--host", "127.0.0.1", "--uds", socket_path]
    command += ["--tensor-parallel-size", str(settings.tensor_parallel)]
    command += ["--enable-prefix-caching", "--enable-prompt-tokens-details"]
    command += ["--revision", model.revision] if model.revision else []
    if not settings.command:  # another version may not have the chosen options
        command += await asyncio.to_thread(lambda: choose_server_flags(config, list_idle_gpus(config)))
    log_path = get_data_directory("logs") / f"vllm-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    environment = build_vllm_environment(bin_directory, Path(socket_path).parent)
    return ChildProcess([*command, *settings.flags], log_path, environment)


def describe_vllm_failure(server: ChildProcess) -> str:
    """Return why `server` exited or hangs: the root exception, its remedy if one is known, and the log's path.

    If the log has no such exception, return its last lines.
    """
    root_cause = find_root_cause(server.log_path.read_text(errors="replace"))
    if root_cause is None:
        return server.read_log_tail()
    lines = [root_cause.summary, find_remedy(root_cause), f"(the full log is {server.log_path})"]
    return "\n".join(filter(None, lines))
