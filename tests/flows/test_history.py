"""The states in the Prefect history after a run is stopped or its Prefect server is killed."""

import json
import signal
import time

import psutil
import pytest

from benchmarks.simulator.server import run_simulated_server
from longcounsel import verify_release
from longcounsel.infra.processes.child_process import find_free_port
from tests.support.harness import Cli, wait_until, write_config
from tests.support.prefect_history import (
    PASSWORD_FILES,
    PrefectHistoryClient,
    read_api_url,
    serve_webhook,
    start_command,
)

pytestmark = pytest.mark.slow
HANGING_FAULT_SETTINGS = {"fail": "silence", "hang_seconds": 1}
"""Fault settings that prevent a run from finishing."""
LONG_OUTAGE_TIMEOUT_SETTINGS = {"outage_timeout": 600}


def wait_for_requests(server):
    initial_count = server.get_stats()["received"]
    wait_until(lambda: server.get_stats()["received"] > initial_count + 4, timeout=240)


def find_private_server_process(process):
    return next(child for child in psutil.Process(process.pid).children() if "uvicorn" in child.cmdline())


@pytest.mark.parametrize(
    "stop_method",
    ["cancel", pytest.param("SIGTERM", marks=pytest.mark.optin), pytest.param("SIGINT", marks=pytest.mark.optin)],
)
def test_a_stopped_run_is_cancelled_with_no_task_left_running(stop_method, cli, prefect_api, tmp_path):
    history = PrefectHistoryClient(prefect_api)
    run_name = f"stopped-by-{stop_method}"
    with run_simulated_server(time_scale=1) as server, serve_webhook() as webhook:
        config_path = write_config(tmp_path, server, dataset={"exchanges": 100}, run={"notify_url": webhook.url})
        with start_command(cli, "run", config_path, "--out", tmp_path / run_name) as process:
            wait_for_requests(server)
            [run] = history.list_runs(run_name)
            wait_until(lambda: history.count_task_states(run)["RUNNING"] > 4 and history.read_artifacts(run))
            assert run["deployment_id"], "the UI offers Cancel only for a run with a deployment_id"
            stop_time = time.time()
            history.cancel_run(run) if stop_method == "cancel" else process.send_signal(signal.Signals[stop_method])
            stderr = process.communicate()[1]
        print(f"{stop_method}: the last request came {server.get_stats()['last_request_time'] - stop_time:.1f} s later")
    assert (process.returncode, "Traceback" in stderr) == (1, False)
    assert stderr.endswith("stopped. All finished work is kept: run the same command to resume\n")
    assert history.read_run(run)["state_type"] == "CANCELLED"
    assert not {"RUNNING", "PENDING"} & set(history.count_task_states(run))
    assert json.loads((tmp_path / run_name / "progress.json").read_text())["state"] == "stopped"
    assert webhook.notices == []
    assert "marked-secret" not in history.dump_run(run) + stderr


@pytest.mark.optin
def test_a_run_reports_a_stall_and_outlives_its_prefect_server(ray_address, server, tmp_path):
    home_env = {"LONGCOUNSEL_HOME": str(tmp_path / "home")}
    server.configure_faults(**HANGING_FAULT_SETTINGS)
    with serve_webhook() as webhook, start_command(Cli(**home_env), "ui") as ui_process:
        config_path = write_config(
            tmp_path, server, run=LONG_OUTAGE_TIMEOUT_SETTINGS | {"notify_url": webhook.url, "stall_timeout": 2}
        )
        history = PrefectHistoryClient(api_url := read_api_url(ui_process))
        assert PASSWORD_FILES[api_url].stat().st_mode & 0o777 == 0o600
        cli = Cli(
            PREFECT_API_URL=api_url, PREFECT_API_AUTH_STRING=history.password, RAY_ADDRESS=ray_address, **home_env
        )
        with start_command(cli, "run", config_path, "--out", tmp_path / "out") as process:
            wait_for_requests(server)
            wait_until(lambda: webhook.notices)
            assert history.list_runs("out")
            server_process = find_private_server_process(ui_process)
            ui_process.kill()
            server_process.kill()
            server.configure_faults(fail=None)
            kill_time = time.monotonic()
            stderr = process.communicate()[1]
        assert history.password not in ui_process.stdout.read() + ui_process.stderr.read() + stderr
    print(f"ended {time.monotonic() - kill_time:.0f} s after the loss")
    assert (process.returncode, "Traceback" in stderr) == (0, False), stderr
    assert verify_release(tmp_path / "out") == []
    assert set(webhook.events()) == {"stall", "failed_gate"}
    assert [path.read_text() for path in (tmp_path / "home/claims").glob("*-*")] == ["COMPLETED"]


@pytest.mark.optin
def test_runs_and_the_ui_share_one_history_in_which_only_orphaned_runs_are_finalized(ray_address, tmp_path):
    cli = Cli(LONGCOUNSEL_HOME=str(tmp_path / "home"), RAY_ADDRESS=ray_address)
    with (
        run_simulated_server(**HANGING_FAULT_SETTINGS) as first_server,
        run_simulated_server(**HANGING_FAULT_SETTINGS) as second_server,
    ):
        config_path = write_config(tmp_path, first_server, run=LONG_OUTAGE_TIMEOUT_SETTINGS)
        url_override = ("--set", f"model.urls=[{second_server.url}]")
        with (
            start_command(cli, "run", config_path, "--out", tmp_path / "living") as live_process,
            start_command(cli, "run", config_path, "--out", tmp_path / "killed", *url_override) as killed_process,
        ):
            wait_for_requests(first_server)
            wait_for_requests(second_server)
            time.sleep(3)
            killed_process.kill()
            find_private_server_process(live_process).kill()  # the run restarts it
            with start_command(cli, "ui") as ui_process:
                history = PrefectHistoryClient(read_api_url(ui_process))
                [killed_run] = history.list_runs("killed")
                [live_run] = history.list_runs("living")
                history.wait_for_state(killed_run, "CRASHED")
                assert set(history.count_task_states(killed_run)) == {"COMPLETED", "CRASHED"}
                assert history.read_run(live_run)["state_type"] == "RUNNING"
                first_server.configure_faults(fail=None)
                assert live_process.wait() == 0
                assert history.wait_for_state(live_run, "COMPLETED")
                assert set(history.count_task_states(live_run)) == {"COMPLETED"}
                history.retry_run(killed_run)
                assert "run its command again" in history.wait_for_state(killed_run, "CANCELLED")["state"]["message"]


@pytest.mark.optin
def test_a_large_run_is_all_in_the_history_even_if_the_named_server_is_down(ray_address, server, tmp_path):
    cli = Cli(LONGCOUNSEL_HOME=str(tmp_path / "home"), RAY_ADDRESS=ray_address)
    dataset = {"trajectories": 400, "sessions": 5, "exchanges": 1, "self_reports": 1}
    unreachable_env = {"PREFECT_API_URL": f"http://127.0.0.1:{find_free_port()}/api"}
    result = cli("run", write_config(tmp_path, server, dataset=dataset), "--out", tmp_path / "out", env=unreachable_env)
    assert "goes in the local history" in result.stderr
    with start_command(cli, "ui") as ui_process:
        history = PrefectHistoryClient(read_api_url(ui_process))
        completed_response = history.api.post(
            "/task_runs/count", json={"task_runs": {"state": {"type": {"any_": ["COMPLETED"]}}}}
        )
        assert completed_response.json() == history.api.post("/task_runs/count", json={}).json() == 400 * 6 + 9
    assert not list((tmp_path / "home/logs").iterdir())
