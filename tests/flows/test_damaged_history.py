"""A damaged history, or a full or read-only home directory, never stops a run."""

import contextlib
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import psutil
import pytest

from longcounsel import verify_release
from longcounsel.infra.orchestration import database
from longcounsel.infra.orchestration.liveness import FlowRunLock, mark_process_active
from longcounsel.infra.processes.child_process import ChildProcess
from tests.flows.test_access import get_mode
from tests.flows.test_history import (
    HANGING_FAULT_SETTINGS,
    LONG_OUTAGE_TIMEOUT_SETTINGS,
    find_private_server_process,
    wait_for_requests,
)
from tests.support.harness import BIN_DIRECTORY, Cli, wait_until, write_config
from tests.support.prefect_history import PrefectHistoryClient, get_anonymous_status, read_api_url, start_command


def overwrite_with_garbage(database_path):
    database_path.write_bytes(b"not a database" * 1000)


def truncate_to_half(database_path):
    os.truncate(database_path, database_path.stat().st_size // 2)


def truncate_to_zero(database_path):
    os.truncate(database_path, 0)


def overwrite_inner_pages(database_path):
    """Overwrite the root pages of `flow_run` and its indexes. The header and the schema stay intact."""
    with contextlib.closing(sqlite3.connect(database_path)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        [page_size] = connection.execute("PRAGMA page_size").fetchone()
        page_rows = connection.execute("SELECT rootpage FROM sqlite_master WHERE tbl_name = 'flow_run'").fetchall()
    with database_path.open("r+b") as file:
        for page_number in filter(None, (page_number for [page_number] in page_rows)):
            file.seek((page_number - 1) * page_size)
            file.write(b"\xff" * page_size)


def write_invalid_json(database_path):
    """Insert a row with invalid JSON, which SQLite's integrity check does not detect."""
    with contextlib.closing(sqlite3.connect(database_path)) as connection, connection:
        connection.execute(
            "INSERT OR REPLACE INTO flow (id, name, tags) VALUES (?, 'longcounsel', '[')", [str(uuid.uuid4())]
        )


DAMAGE_FUNCTIONS = [overwrite_with_garbage, truncate_to_half, truncate_to_zero, overwrite_inner_pages]


@pytest.fixture
def database_path(prefect_api, tmp_path):
    """A copy of the shared server's database, in a home directory whose subdirectories are world-readable."""
    source_directory = Path(os.environ["LONGCOUNSEL_HOME"], "prefect")
    target_directory = tmp_path / "home/prefect"
    for name in ("prefect", "logs", "claims"):
        (tmp_path / "home" / name).mkdir(mode=0o755, parents=True)
    for marker in source_directory.glob("*migrated*"):
        shutil.copy(marker, target_directory)
    with (
        contextlib.closing(sqlite3.connect(source_directory / "prefect.db")) as source_connection,
        contextlib.closing(sqlite3.connect(target_directory / "prefect.db")) as target_connection,
    ):
        source_connection.backup(target_connection)
    return target_directory / "prefect.db"


@pytest.fixture
def unwritable_path(tmp_path):
    """A path below a regular file, because file modes do not restrict root."""
    (tmp_path / "file").touch()
    return tmp_path / "file/home"


@pytest.mark.slow
@pytest.mark.parametrize("apply_damage", DAMAGE_FUNCTIONS)
def test_damage_is_detected_without_changing_the_file(apply_damage, database_path):
    assert database._find_damage(database_path) is None
    apply_damage(database_path)
    content = database_path.read_bytes()
    assert database._find_damage(database_path)
    assert database_path.read_bytes() == content


@pytest.mark.slow
@pytest.mark.parametrize("apply_damage", DAMAGE_FUNCTIONS)
@pytest.mark.optin
def test_a_run_replaces_a_damaged_history_with_a_private_one(
    apply_damage, database_path, ray_address, server, tmp_path
):
    apply_damage(database_path)
    content = database_path.read_bytes()
    home_directory = tmp_path / "home"
    output_directory = tmp_path / "out"
    server.configure_faults(**HANGING_FAULT_SETTINGS)
    cli = Cli(LONGCOUNSEL_HOME=str(home_directory), RAY_ADDRESS=ray_address)
    with start_command(
        cli, "run", write_config(tmp_path, server, run=LONG_OUTAGE_TIMEOUT_SETTINGS), "--out", output_directory
    ) as process:
        wait_until(lambda: server.get_stats()["received"] or process.poll() is not None, timeout=240)
        assert process.poll() is None, process.stderr.read()
        environment = find_private_server_process(process).environ()
        api_url = environment["PREFECT_API_URL"]
        password = environment["PREFECT_API_AUTH_STRING"]
        assert get_anonymous_status(api_url) == 401
        assert len(PrefectHistoryClient(api_url, password).list_runs()) == 1

        assert {get_mode(path) for path in home_directory.iterdir()} == {0o700}
        assert {
            get_mode(path) for path in (*home_directory.glob("logs/*"), *home_directory.glob("prefect/prefect-2.db"))
        } == {0o600}
        exposed_texts = [" ".join(child.cmdline()) for child in psutil.Process().children(recursive=True)]
        exposed_texts += [path.read_text() for path in home_directory.glob("logs/*")]
        server.configure_faults(fail=None)
        stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    assert verify_release(output_directory) == []
    assert f"{database_path} is damaged" in stderr
    assert database_path.read_bytes() == content
    with contextlib.closing(sqlite3.connect(home_directory / "prefect/prefect-2.db")) as connection:
        session_states = connection.execute("SELECT state_type FROM task_run WHERE name LIKE '% session %'").fetchall()
    assert session_states == [("COMPLETED",)] * 12, "the workers did not get the password"
    exposed_texts += [stdout, stderr, *(path.read_text("latin-1") for path in tmp_path.rglob("*") if path.is_file())]
    assert not any(password.partition(":")[2] in text for text in exposed_texts)


@pytest.mark.slow
@pytest.mark.optin
def test_a_run_continues_with_an_unwritable_home(unwritable_path, ray_address, server, tmp_path):
    cli = Cli(LONGCOUNSEL_HOME=str(unwritable_path), LONGCOUNSEL_CACHE=str(unwritable_path), RAY_ADDRESS=ray_address)
    config_path = write_config(tmp_path, server, dataset={"sessions": 2, "exchanges": 1})
    assert f"cannot write to {unwritable_path}" in cli("run", config_path, "--out", tmp_path / "out").stderr
    assert verify_release(tmp_path / "out") == []


@pytest.mark.optin
@pytest.mark.parametrize("free_kib", [0, 200])
def test_a_run_continues_with_a_full_home(free_kib, server, tmp_path):
    """Needs `unshare` and user namespaces, to mount a small private file system."""
    (home_directory := tmp_path / "home").mkdir()
    shell_script = f'mount -t tmpfs -o size=1m tmpfs ~ && head -c {1024 - free_kib}k /dev/zero > ~/filler && exec "$@"'
    command = [BIN_DIRECTORY / "longcounsel", "run", write_config(tmp_path, server), "--out", tmp_path / "out"]
    env = os.environ | {"HOME": str(home_directory), "LONGCOUNSEL_HOME": str(home_directory / "data")}
    result = subprocess.run(
        ["unshare", "-rm", "sh", "-c", shell_script, "sh", *command], env=env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert f"cannot write to {home_directory}/data/prefect (No space left on device)" in result.stderr
    assert verify_release(tmp_path / "out") == []


@pytest.mark.optin
def test_a_run_continues_with_a_history_that_only_prefect_cannot_read(database_path, ray_address, server, tmp_path):
    write_invalid_json(database_path)
    cli = Cli(LONGCOUNSEL_HOME=str(tmp_path / "home"), RAY_ADDRESS=ray_address)
    assert (
        f"{database_path} cannot be used"
        in cli("run", write_config(tmp_path, server), "--out", tmp_path / "out").stderr
    )
    assert verify_release(tmp_path / "out") == []


@pytest.mark.optin
def test_damage_stops_neither_a_live_run_nor_two_that_start_together(database_path, ray_address, server, tmp_path):
    cli = Cli(LONGCOUNSEL_HOME=str(tmp_path / "home"), RAY_ADDRESS=ray_address)
    config_path = write_config(tmp_path, server, run=LONG_OUTAGE_TIMEOUT_SETTINGS)
    server.configure_faults(**HANGING_FAULT_SETTINGS)
    with contextlib.ExitStack() as stack:

        def start_run(name):
            return stack.enter_context(start_command(cli, "run", config_path, "--out", tmp_path / name))

        processes = [start_run("live")]
        wait_for_requests(server)
        overwrite_inner_pages(database_path)
        processes += [start_run("second"), start_run("third")]
        wait_until((database_path.parent / "prefect-2.db").exists)
        server.configure_faults(fail=None)
        stderr_texts = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0], stderr_texts
    assert "".join(stderr_texts).count("is damaged") == 1
    with start_command(cli, "ui") as ui_process:
        runs = PrefectHistoryClient(read_api_url(ui_process)).list_runs()
    assert {(run["name"], run["state_type"]) for run in runs} == {("second", "COMPLETED"), ("third", "COMPLETED")}


@pytest.mark.optin
def test_the_ui_is_served_with_an_unwritable_cache(unwritable_path, tmp_path):
    with start_command(
        Cli(LONGCOUNSEL_HOME=str(tmp_path / "home"), LONGCOUNSEL_CACHE=str(unwritable_path)), "ui"
    ) as ui_process:
        address = re.search(r"http://[\d.:]+", ui_process.stdout.readline())[0]
        assert "<html" in httpx.get(address, trust_env=False).text


def test_a_child_starts_when_its_log_cannot_be_written(unwritable_path):
    child = ChildProcess([sys.executable, "-c", "print('started')"], unwritable_path / "server.log")
    wait_until(lambda: child.exit_status is not None)
    child.stop()
    assert (child.log_path.read_text(), get_mode(child.log_path)) == ("started\n", 0o600)
    child.log_path.unlink()


def test_a_flow_run_lock_that_cannot_be_written_is_skipped(unwritable_path, monkeypatch):
    monkeypatch.setenv("LONGCOUNSEL_HOME", str(unwritable_path))
    run_lock = FlowRunLock(uuid.uuid4())
    with mark_process_active(), run_lock.hold_lock():
        run_lock.record_state("COMPLETED")
    assert not run_lock.is_abandoned
    run_lock.remove_file()
