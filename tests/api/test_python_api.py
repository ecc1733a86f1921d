"""`longcounsel.run` and its siblings, in the places from which programs call them."""

import asyncio
import json
import logging
import os
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import psutil
import pytest

import longcounsel
from longcounsel.config import Config
from longcounsel.errors import StoreLockedError
from longcounsel.flows.api.arguments import resolve_config
from longcounsel.flows.api.isolation import call_isolated
from tests.support.harness import wait_until, write_config
from tests.support.prefect_history import PrefectHistoryClient

SUBFLOW_SCRIPT = """
import json, sys, threading
from prefect import flow, runtime, task
import longcounsel

@task
def generate():
    assert threading.current_thread() is not threading.main_thread()
    return longcounsel.run(sys.argv[1], out=sys.argv[2], overrides={"dataset.sessions": 1})

@flow
def study():
    result = generate.submit().result()
    try:
        longcounsel.evaluate(result.out, methods="unknown")
    except longcounsel.InputError:
        return {"flow_run_id": runtime.flow_run.id, "run_ids": result.run_ids}

print(json.dumps(study()))
"""


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("filter.exclude", ["12_3", "no"], ("12_3", "no")),
        ("filter.exclude", pl.Series(["a", "b"]), ("a", "b")),
        ("dataset.seed", np.int64(7), 7),
        ("dataset.trajectories", None, None),
        ("run.max_cost", None, None),
        ("cues.tolerance", 1e-5, 1e-5),
        ("card.text", "Two lines: é\n# [a]", "Two lines: é\n# [a]"),
        ("sources.cues", Path("bank.yaml"), (str(Path("bank.yaml").resolve()),)),
    ],
)
def test_an_override_keeps_its_python_value(key, value, expected):
    section, name = key.split(".")
    assert getattr(getattr(resolve_config("quickstart", {key: value}), section), name) == expected


def test_a_config_may_be_a_mapping_or_a_model_and_is_not_changed():
    sections = {"dataset": {"seed": 3}}
    config = resolve_config(sections, {"dataset.sessions": 2})
    assert (config.dataset.seed, config.dataset.sessions, sections) == (3, 2, {"dataset": {"seed": 3}})
    assert resolve_config(config, None).dataset.model_fields_set == {"seed", "sessions"}
    with pytest.raises(longcounsel.InputError, match="give out"):
        longcounsel.run(Config())
    with pytest.raises(longcounsel.InputError, match=r"dataset\.seed holds a value"):
        resolve_config("quickstart", {"dataset.seed": object()})


def test_no_export_is_replaced_by_a_module_of_its_name():
    package_directory = Path(longcounsel.__file__).parent
    assert not {module.name for module in pkgutil.iter_modules([str(package_directory)])} & set(longcounsel.__all__)
    assert all(callable(getattr(longcounsel, name)) for name in longcounsel.__all__)


def test_preview_works_inside_a_running_event_loop_and_off_the_main_thread(server, tmp_path):
    preview = partial(longcounsel.preview, write_config(tmp_path, server), state=[3, 2, 1, 0, 0, 1, 2, 3])

    async def call_in_loop():
        return preview()

    first_result = asyncio.run(call_in_loop())
    with ThreadPoolExecutor(1) as executor:
        second_result = executor.submit(preview, compare="built-in").result()
    assert (first_result.state, str(first_result).count("\nClient: ")) == ((3, 2, 1, 0, 0, 1, 2, 3), 3)
    assert str(first_result) == str(second_result) == str(second_result.comparison)


def test_an_isolated_call_returns_logs_and_raises_without_touching_the_caller(package_log):
    package_log.set_level(logging.INFO, "longcounsel")
    environment = dict(os.environ)
    assert call_isolated(os.getpid, None, quiet=True) != os.getpid()
    call_isolated(partial(logging.getLogger("longcounsel.test").info, "100% done"), None, quiet=True)
    assert (package_log.messages, dict(os.environ)) == (["100% done"], environment)
    with pytest.raises(longcounsel.InputError, match="holds no release"):
        call_isolated(partial(longcounsel.load_release, "absent"), None, quiet=True)
    with pytest.raises(longcounsel.RunError, match="the process died"):
        call_isolated(partial(os._exit, 3), None, quiet=True)
    assert str(pickle.loads(pickle.dumps(StoreLockedError("out")))) == str(StoreLockedError("out"))


def test_an_interrupt_stops_the_child_before_it_is_raised(tmp_path, request):
    marker = tmp_path / "pid"
    code = f"import os, time, pathlib; pathlib.Path({str(marker)!r}).write_text(str(os.getpid())); time.sleep(60)"

    def interrupt_when_started():
        wait_until(lambda: marker.exists() and marker.read_text())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A shell's background job inherits an ignored SIGINT.
    request.addfinalizer(
        partial(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
    )
    threading.Thread(target=interrupt_when_started).start()
    with pytest.raises(KeyboardInterrupt):
        call_isolated(partial(exec, code), None, quiet=True)
    assert not psutil.pid_exists(int(marker.read_text()))


@pytest.mark.slow
@pytest.mark.long
def test_a_run_on_a_task_thread_is_a_subflow_of_the_callers_flow(cli, prefect_api, server, tmp_path):
    arguments = [sys.executable, "-P", "-c", SUBFLOW_SCRIPT, write_config(tmp_path, server), tmp_path / "subflow"]
    process = subprocess.run(arguments, env=os.environ | cli.env, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    result = json.loads(process.stdout)
    history = PrefectHistoryClient(prefect_api)
    (subflow_run,) = history.list_runs("subflow")
    task_runs = history.list_run_objects({"id": result["flow_run_id"]}, "task_runs")
    states = {
        task_run["id"]: task_run["state_type"] for task_run in task_runs if not task_run["name"].startswith("generate")
    }
    assert (len(result["run_ids"]), subflow_run["state_type"]) == (4, "COMPLETED")
    assert (states.pop(subflow_run["parent_task_run_id"]), list(states.values())) == ("COMPLETED", ["FAILED"])
