"""Handlers for the package's log: standard error, and a file for each run."""

import contextlib
import logging
import os
import sys
import time
from collections.abc import Iterator
from typing import TextIO

from longcounsel.logs import PACKAGE_LOGGER_NAME, get_logger
from longcounsel.paths import get_data_directory
from longcounsel.text import strip_control_characters

from ...infra.processes.private_directories import make_private_directory

logger = get_logger(__name__)


class _ConsoleHandler(logging.StreamHandler[TextIO]):
    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr  # a progress bar replaces it, to print above itself
        super().emit(record)

    def format(self, record: logging.LogRecord) -> str:
        prefix = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        return prefix + strip_control_characters(super().format(record))


class _RunLogHandler(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Drop `record`: a full disk must not add a traceback to standard error for every line."""


_CONSOLE_HANDLER = _ConsoleHandler()


def configure_logging(verbose: bool) -> None:
    """Send the package's log to standard error, with debug messages if `verbose`. A later call replaces the level."""
    _CONSOLE_HANDLER.setLevel(logging.DEBUG if verbose else logging.INFO)
    package_logger = logging.getLogger(PACKAGE_LOGGER_NAME)
    package_logger.setLevel(logging.DEBUG)
    package_logger.propagate = False  # Prefect adds a console handler to the root logger
    package_logger.addHandler(_CONSOLE_HANDLER)


def print_record(record: logging.LogRecord) -> None:
    """Write `record` to standard error, as the command line would."""
    _CONSOLE_HANDLER.handle(record)


def is_verbose() -> bool:
    """Return the `verbose` of the last call of `configure_logging`."""
    return _CONSOLE_HANDLER.level == logging.DEBUG


@contextlib.contextmanager
def attach_handler(handler: logging.Handler, logger_name: str = PACKAGE_LOGGER_NAME) -> Iterator[None]:
    """Give `handler` the messages of the logger called `logger_name` until exit."""
    logging.getLogger(logger_name).addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger(logger_name).removeHandler(handler)


@contextlib.contextmanager
def open_run_log(command: str) -> Iterator[None]:
    """Write the whole log, and any error that ends the run, to a new private file that is named after `command`."""
    path = get_data_directory("logs") / f"{command}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    with contextlib.ExitStack() as stack:
        try:
            make_private_directory(path.parent)
            path.touch(mode=0o600)
            handler = _RunLogHandler(path, encoding="utf-8", errors="backslashreplace")
        except OSError as error:
            logger.debug("This run has no log file, since %s cannot be written (%s).", path, error.strerror)
        else:
            handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
            stack.callback(_close_handler, handler)
            stack.enter_context(attach_handler(handler))
            logger.info("Log: %s", path)
        try:
            yield
        except BaseException:
            logger.debug("The run ends with an exception.", exc_info=True)
            raise


def _close_handler(handler: logging.Handler) -> None:
    with contextlib.suppress(OSError):  # closing flushes, which fails on a full disk
        handler.close()
