"""Calls a function in a child process, unless this process is longcounsel's own.

A flow sets signal handlers and environment variables, connects Ray, and points Prefect at a server. In a child, none of
that touches the caller, which may be a notebook, a thread, or a program with a Ray or Prefect of its own.
"""

import contextlib
import fcntl
import logging
import os
import signal
import socket
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from longcounsel.errors import InputError, QualityWarning, RunError
from longcounsel.logs import PACKAGE_LOGGER_NAME

from ...infra.environment import build_caller_environment, configure_orchestration
from ...infra.processes.child_process import ChildProcess
from ...infra.processes.private_directories import create_temporary_directory
from ..lifecycle.log_handlers import print_record
from ..lifecycle.parent_flow import ParentFlow, find_parent_flow, set_parent_flow

T = TypeVar("T")
_IS_OWN_PROCESS = ContextVar("is_own_process", default=False)


@contextlib.contextmanager
def claim_process() -> Iterator[None]:
    """Until exit, let `call_isolated` use this process. Only the command line's main thread may do so."""
    token = _IS_OWN_PROCESS.set(True)
    try:
        yield
    finally:
        _IS_OWN_PROCESS.reset(token)


def call_isolated(function: Callable[[], T], flow_name: str | None, quiet: bool) -> T:
    """Return the result of `function`, which is pickled, or raise its error. Ctrl-C stops it before it is raised.

    Inside a Prefect flow, a flow run that `function` starts is a subflow called `flow_name`. Messages go to standard
    error, or if `quiet` to the package's logger.
    """
    if _IS_OWN_PROCESS.get():
        return _call_with_signals(function)
    with contextlib.ExitStack() as stack:
        parent_flow = stack.enter_context(find_parent_flow(flow_name)) if flow_name else None
        own_socket, child_socket = socket.socketpair()
        connection = stack.enter_context(Connection(own_socket.detach()))
        log_path = stack.enter_context(create_temporary_directory()) / "log"
        with child_socket, socket.socket(fileno=fcntl.fcntl(child_socket, fcntl.F_DUPFD_CLOEXEC, 4)) as inherited:
            command = [
                sys.executable,
                "-P",
                "-c",
                f"import {__name__} as module; module.serve_call({inherited.fileno()})",
            ]
            environment = build_caller_environment(parent_flow.variables if parent_flow else {})
            child = ChildProcess(command, log_path, environment, [inherited.fileno()])
        stack.callback(child.stop)
        try:
            connection.send((function, parent_flow))
            return _receive_result(connection, child, quiet)
        except KeyboardInterrupt:
            with contextlib.suppress(InputError, RunError, EOFError, OSError):
                os.kill(child.pid, signal.SIGTERM)
                _receive_result(connection, child, quiet)
            raise
        except (EOFError, ConnectionError):
            output = "\n".join(child.read_log_tail().splitlines()[:-1])
            raise RunError(f"the process died. All finished work is kept: call again to resume\n{output}") from None


def _receive_result(connection: Connection, child: ChildProcess, quiet: bool) -> Any:
    while True:
        # The child's watchdog has the socket open too, so the child's exit does not close it.
        while not connection.poll(0.2):
            if child.exit_status is not None and not connection.poll():
                raise EOFError
        match connection.recv():
            case "result", result:
                return result
            case "error", error:
                raise error
            case "warning", message:
                warnings.warn(message, QualityWarning, stacklevel=4)
            case "log", (name, level, message) if not quiet:
                print_record(logging.LogRecord(name, level, "", 0, message, None, None))
            case "log", (name, level, message):
                logging.getLogger(name).log(level, "%s", message)


def _call_with_signals(function: Callable[[], T]) -> T:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return function()
    except KeyboardInterrupt:
        raise RunError("stopped. All finished work is kept: run the same command to resume") from None


class _ForwardingHandler(logging.Handler):
    def __init__(self, connection: Connection) -> None:
        super().__init__(logging.INFO)
        self._connection = connection

    def emit(self, record: logging.LogRecord) -> None:
        self.send_message("log", (record.name, record.levelno, record.getMessage()))

    def send_message(self, message_type: str, value: object) -> None:
        """Send from any thread. If the caller has died, its watchdog is about to end this process."""
        self.acquire()
        try:
            with contextlib.suppress(ConnectionError):
                self._connection.send((message_type, value))
        finally:
            self.release()


def serve_call(descriptor: int) -> None:
    """Run the child's side of `call_isolated`, on the socket with the file `descriptor`."""
    connection = Connection(descriptor)
    handler = _ForwardingHandler(connection)
    package_logger = logging.getLogger(PACKAGE_LOGGER_NAME)
    package_logger.setLevel(logging.DEBUG)
    package_logger.addHandler(handler)
    warnings.showwarning = lambda message, category, *_, **__: (
        handler.send_message("warning", str(message)) if category is QualityWarning else None
    )
    configure_orchestration()
    function: Callable[[], object]
    parent_flow: ParentFlow | None
    function, parent_flow = connection.recv()
    set_parent_flow(parent_flow)
    try:
        handler.send_message("result", _call_with_signals(function))
    except (InputError, RunError) as error:
        handler.send_message("error", error)
    except Exception:
        handler.send_message("error", RuntimeError(f"longcounsel failed in its process:\n{traceback.format_exc()}"))
