"""Child processes that cannot outlive their parent, even after kill -9."""

import asyncio
import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from longcounsel.errors import RunError

from .private_directories import check_writable, find_temporary_root

# The watchdog blocks on a pipe from the parent. When the pipe closes, it kills the process group, itself last.
_WATCHDOG_SCRIPT = """
exec 3<&0 </dev/null
(
    trap '' TERM
    read -r _ <&3
    kill -TERM 0
    n=0
    while [ $n -lt 50 ] && kill -0 $$; do sleep 0.1; n=$((n + 1)); done
    kill -KILL 0
) >/dev/null 2>&1 &
exec "$@" 3<&-
"""


def _create_log_file(path: Path) -> Path:
    """Create and return `path` with mode 0600, or a temporary file if its directory is full or read-only."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        check_writable(path.parent)
        path.unlink(missing_ok=True)
        path.touch(mode=0o600)
    except OSError:
        descriptor, temporary_path = tempfile.mkstemp(prefix="lc-", suffix=f"-{path.name}", dir=find_temporary_root())
        os.close(descriptor)
        return Path(temporary_path)
    return path


class ChildProcess:
    """A command that runs in a new process group, which a watchdog kills when this process exits."""

    def __init__(
        self, command: Sequence[str], log_path: Path, env: Mapping[str, str] | None = None, pass_fds: Sequence[int] = ()
    ) -> None:
        """Start `command` with the environment `env`, and write its output to `log_path`.

        The child inherits the descriptors in `pass_fds`, which must be above 3.
        """
        self.log_path = _create_log_file(log_path)
        with self.log_path.open("wb") as log_file:
            self._process = subprocess.Popen(
                ["sh", "-c", _WATCHDOG_SCRIPT, "longcounsel", *command],
                stdin=subprocess.PIPE,
                stdout=log_file,
                stderr=subprocess.STDOUT,
                env=env,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        self.pid = self._process.pid

    @property
    def exit_status(self) -> int | None:
        """The exit status, or None while the process runs."""
        return self._process.poll()

    def read_log_tail(self) -> str:
        """Return the last lines of the log and its path, for an error message."""
        lines = self.log_path.read_text(errors="replace").strip().splitlines()
        return "\n".join([*(line[:300] for line in lines[-12:]), f"(the full log is {self.log_path})"])

    def stop(self) -> None:
        """Terminate the process group, and kill it if it does not exit in time. It is safe to call this repeatedly."""
        if self._process.stdin is None or self._process.stdin.closed:
            return
        self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=8)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)


async def run_command(
    command: Sequence[str], log_path: Path, purpose: str, env: Mapping[str, str] | None = None
) -> None:
    """Run `command` with the environment `env` until it exits, and write its output to `log_path`.

    A nonzero exit status raises `RunError` with the message "could not `purpose`".
    """
    child = ChildProcess(command, log_path, env)
    try:
        while child.exit_status is None:  # noqa: ASYNC110 - a plain process has no event to await
            await asyncio.sleep(0.2)
    finally:
        child.stop()
    if child.exit_status:
        raise RunError(f"could not {purpose}:\n{child.read_log_tail()}")


def find_free_port() -> int:
    """Return a TCP port that is free on loopback at the time of the call."""
    with socket.socket() as probe_socket:
        probe_socket.bind(("127.0.0.1", 0))
        return probe_socket.getsockname()[1]
