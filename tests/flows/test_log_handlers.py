"""The log on standard error, and the log file of a run."""

import stat

import pytest

from longcounsel.errors import RunError
from longcounsel.flows.lifecycle.log_handlers import configure_logging, open_run_log
from longcounsel.logs import get_logger

logger = get_logger("longcounsel.example")


@pytest.mark.parametrize(("verbose", "expected_debug"), [(False, ""), (True, "debug: detail\n")])
def test_debug_messages_need_verbose_and_control_characters_are_removed(capsys, verbose, expected_debug):
    configure_logging(verbose)
    logger.debug("detail")
    logger.info("name %s", "\x1b[2J100%")
    logger.warning("careful")
    assert capsys.readouterr().err == f"{expected_debug}name [2J100%\nwarning: careful\n"


def test_the_private_log_file_has_debug_messages_and_the_error(tmp_path, monkeypatch):
    monkeypatch.setenv("LONGCOUNSEL_HOME", str(tmp_path))
    configure_logging(verbose=False)
    with pytest.raises(RunError), open_run_log("run"):
        logger.debug("detail")
        raise RunError("the cause")
    logger.info("after the run")
    (path,) = (tmp_path / "logs").iterdir()
    assert [text in path.read_text() for text in ("detail", "the cause", "after the run")] == [True, True, False]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_run_continues_without_a_log_file_that_cannot_be_created(tmp_path, monkeypatch, capsys):
    (tmp_path / "logs").touch()
    monkeypatch.setenv("LONGCOUNSEL_HOME", str(tmp_path))
    configure_logging(verbose=False)
    with open_run_log("run"):
        logger.info("working")
    assert capsys.readouterr().err == "working\n"
