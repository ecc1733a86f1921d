"""Connects to the user's Prefect server, or runs a private one on loopback."""

import contextlib
import fcntl
import os
import secrets
import socket
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from longcounsel.errors import RunError
from longcounsel.logs import get_logger
from longcounsel.paths import get_cache_directory, get_data_directory

from ..environment import build_prefect_server_environment, configure_orchestration, use_private_prefect
from ..processes.child_process import ChildProcess
from ..processes.periodic import run_periodically
from ..processes.private_directories import (
    create_temporary_directory,
    ensure_writable_home,
    make_private_directory,
    use_temporary_home,
    warn_of_temporary_home,
)
from .database import choose_database, get_migration_marker, get_newest_database
from .health import get_error_status, is_server_healthy
from .liveness import get_idle_timestamp, mark_process_active

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient

_UI_BYTES = 16 * 2**20
_SERVER_SETTINGS = {
    # With its defaults the server falls behind a large run and drops task runs.
    "SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",
    "SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",  # an integer: a fraction becomes 0, which busy-loops
    "SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "SERVICES_TRIGGERS_ENABLED": "false",
    "EVENTS_STREAM_OUT_ENABLED": "false",
    "DATABASE_TIMEOUT": "60",
    "REGISTER_BLOCKS_ON_START": "false",
    "UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "UI_API_URL": "/api",  # so that the page works through an SSH tunnel too
    # Several servers share one database, and none may modify the runs of another.
    "SERVICES_CANCELLATION_CLEANUP_ENABLED": "false",
    "SERVICES_PAUSE_EXPIRATIONS_ENABLED": "false",
    "SERVICES_FOREMAN_ENABLED": "false",
    "SERVICES_REPOSSESSOR_ENABLED": "false",
}
# Some of the UI's pages would load logos from GitHub.
_CONTENT_SECURITY_POLICY_HEADER = "Content-Security-Policy:default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
logger = get_logger(__name__)


@contextlib.contextmanager
def connect_prefect(preload: Callable[[], object] | None = None) -> Iterator[str]:
    """Yield the API URL for running flows: `PREFECT_API_URL` if it is usable, or else a private server's.

    `preload` is called while a private server starts, with Prefect's variables already set.
    """
    configure_orchestration()
    external_url = get_external_server_url()
    if external_url and (problem := diagnose_external_server(external_url)):
        logger.warning("the server at PREFECT_API_URL %s, so this run goes in the local history.", problem)
        external_url = None
    with contextlib.ExitStack() as stack:
        if external_url:
            stack.enter_context(ensure_writable_home())
        url = external_url or stack.enter_context(start_private_server(preload=preload))
        stack.enter_context(mark_process_active())
        try:
            yield url
        finally:
            if "prefect" in sys.modules:
                from .flow_run_states import flush_events

                flush_events(url)


def get_external_server_url() -> str | None:
    """Return the URL of the user's own Prefect server, or None."""
    return os.environ.get("PREFECT_API_URL", "").rstrip("/") or None


def diagnose_external_server(api_url: str) -> str | None:
    """Return the reason why the user's server at `api_url` cannot be used, or None if it can."""
    if not is_server_healthy(api_url):
        return "does not answer"
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        is_unauthorized = get_error_status(client.hello) == 401
    return "needs a valid PREFECT_API_AUTH_STRING or PREFECT_API_KEY" if is_unauthorized else None


@contextlib.contextmanager
def start_private_server(
    ui_listener: socket.socket | None = None,
    enable_scheduling: bool = False,
    preload: Callable[[], object] | None = None,
) -> Iterator[str]:
    """Start a child Prefect server on the history of local runs, and yield its API URL.

    Its URL and password are in `PREFECT_API_URL` and `PREFECT_API_AUTH_STRING` until exit.

    Args:
        ui_listener: If set, the server listens on this socket and also serves the UI.
        enable_scheduling: Whether the server creates the scheduled runs of deployments.
        preload: Called while the server starts, and again if it has to start a second time.
    """
    configure_orchestration()
    with contextlib.ExitStack() as stack:
        stack.enter_context(ensure_writable_home())
        ui_directory = _prepare_ui_directory(stack) if ui_listener else None
        listener = ui_listener or stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = _PrivateServer(listener, enable_scheduling, ui_directory)
        try:
            client = stack.enter_context(server.serve_history(preload))
        except (OSError, sqlite3.Error, RunError) as error:
            cause = f"the history in {server.database} cannot be used: {error}"
            stack.enter_context(use_temporary_home())
            client = stack.enter_context(server.serve_history(preload))
            warn_of_temporary_home(cause)  # the second start proves that the history caused the failure

        from .flow_run_states import cancel_command_line_retries, finalize_orphaned_runs

        idle_timestamp = get_idle_timestamp()
        stack.enter_context(run_periodically(1, server.restart_if_exited))
        stack.enter_context(
            run_periodically(
                5, lambda: finalize_orphaned_runs(client, get_idle_timestamp() or idle_timestamp), join_timeout=10
            )
        )
        stack.enter_context(run_periodically(5, lambda: cancel_command_line_retries(client)))
        yield server.url


def _prepare_ui_directory(stack: contextlib.ExitStack) -> Path:
    """Return a directory for the UI's static files.

    By default they are copied into Prefect's installation, which may be read-only.
    """
    directory = get_cache_directory(f"prefect-ui-{version('prefect')}")
    try:
        make_private_directory(directory, _UI_BYTES)
    except OSError as error:
        logger.warning("cannot write to %s (%s), so the UI is not cached.", directory, error.strerror)
        return stack.enter_context(create_temporary_directory())
    return directory


class _PrivateServer:
    """A Prefect server process.

    The caller keeps `listener` open throughout, so no other process can bind the port and receive the password.
    """

    def __init__(self, listener: socket.socket, enable_scheduling: bool, ui_directory: Path | None) -> None:
        # Accepted connections inherit this. Uvicorn treats an inherited socket as a Unix one, and does not set it.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}/api"
        self.database = get_newest_database(get_data_directory("prefect"))
        self._listener = listener
        self._port = port
        # Unique to each server: a browser sends its stored password to whoever listens on this port next.
        self._password = os.environ.get("PREFECT_SERVER_API_AUTH_STRING") or f"admin:{secrets.token_hex(16)}"
        self._settings = _SERVER_SETTINGS | {
            "API_AUTH_STRING": self._password,
            "SERVICES_SCHEDULER_ENABLED": str(enable_scheduling),
            "SERVICES_LATE_RUNS_ENABLED": str(enable_scheduling),
            # By default any web page open in the user's browser could call the API.
            "API_CORS_ALLOWED_ORIGINS": f"http://127.0.0.1:{port},http://localhost:{port}",
        }
        self._settings |= {"UI_STATIC_DIRECTORY": str(ui_directory)} if ui_directory else {"UI_ENABLED": "false"}
        self._child: ChildProcess | None = None
        self._child_lock = threading.Lock()

    @contextlib.contextmanager
    def serve_history(self, preload: Callable[[], object] | None) -> Iterator["SyncPrefectClient"]:
        """Run the server on the database in the data directory, and yield a client for it."""
        home = get_data_directory("prefect")
        with use_private_prefect(home, self.url, self._password), contextlib.ExitStack() as stack:
            stack.callback(self._stop_process)
            with self._start_process(home):
                if preload:
                    preload()
                from prefect.client.orchestration import SyncPrefectClient
                from prefect.context import refresh_global_settings_context

                refresh_global_settings_context()  # Prefect reads its settings at import, which may have come first
            client = stack.enter_context(SyncPrefectClient(self.url, auth_string=self._password))
            # Every run reads these rows, and SQLite's own check does not cover the values in them.
            if 500 in map(get_error_status, (client.read_flows, client.read_deployments)):
                raise RunError("Prefect fails to read it. Delete it to start a new one")
            yield client

    @contextlib.contextmanager
    def _start_process(self, home: Path) -> Iterator[None]:
        """Spawn the server on entry, and wait on exit until it responds."""
        with FileLock(home / "start.lock") as lock:  # two first starts would both migrate the database
            self.database = choose_database(home)
            migration_marker = get_migration_marker(self.database)
            should_migrate = not migration_marker.exists()
            if not should_migrate:
                lock.release()
            self._child = child = self._spawn_process(should_migrate)
            yield
            while not is_server_healthy(self.url):
                if child.exit_status is not None:
                    self._child = None
                    child.stop()
                    raise RunError(f"the Prefect server did not start:\n{child.read_log_tail()}")
                time.sleep(0.1)
            migration_marker.touch()

    def restart_if_exited(self) -> None:
        with self._child_lock:
            if self._child and self._child.exit_status is not None:
                self._child.stop()
                self._child = self._spawn_process(should_migrate=False)

    def _stop_process(self) -> None:
        with self._child_lock:
            child = self._child
            self._child = None
        if child:
            child.stop()
            with contextlib.suppress(OSError):
                child.log_path.unlink()

    def _spawn_process(self, should_migrate: bool) -> ChildProcess:
        # `prefect server start` runs the same app, after importing all of its command line.
        command = [sys.executable, "-P", "-m", "uvicorn", "--factory", "prefect.server.api.server:create_app"]
        command += [
            "--log-level",
            "warning",
            "--timeout-graceful-shutdown",
            "1",
            "--header",
            _CONTENT_SECURITY_POLICY_HEADER,
        ]
        settings = self._settings | {"DATABASE_MIGRATE_ON_START": str(should_migrate)}
        settings["DATABASE_CONNECTION_URL"] = f"sqlite+aiosqlite:///{self.database}"
        environment = build_prefect_server_environment(settings, self._port)
        log_path = get_data_directory("logs") / f"prefect-{self._port}.log"
        with socket.socket(fileno=fcntl.fcntl(self._listener, fcntl.F_DUPFD_CLOEXEC, 4)) as inherited_socket:
            return ChildProcess(
                [*command, "--fd", str(inherited_socket.fileno())], log_path, environment, [inherited_socket.fileno()]
            )
