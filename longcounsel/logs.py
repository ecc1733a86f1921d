"""The package's loggers. Handlers are added by the command line, or by a program that imports the package."""

import logging

from longcounsel.text import strip_control_characters

PACKAGE_LOGGER_NAME = "longcounsel"


def get_logger(name: str) -> logging.Logger:
    """Return the logger called `name`. Control characters are removed from its messages before any handler runs."""
    logger = logging.getLogger(name)
    logger.addFilter(_sanitize_record)
    return logger


def _sanitize_record(record: logging.LogRecord) -> bool:
    record.msg = strip_control_characters(record.getMessage())
    record.args = None
    return True
