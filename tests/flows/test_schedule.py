"""`longcounsel schedule`, on real Prefect and Ray against the simulated server."""

import json
import time

import psutil
import pytest

from benchmarks.simulator.server import run_simulated_server
from longcounsel import load_release
from longcounsel.edition.latest import read_latest_pointer
from longcounsel.infra.stores import open_store
from tests.flows.test_damaged_history import overwrite_inner_pages
from tests.flows.test_history import (
    HANGING_FAULT_SETTINGS,
    LONG_OUTAGE_TIMEOUT_SETTINGS,
    find_private_server_process,
    wait_for_requests,
)
from tests.support.harness import Cli, wait_until, write_config
from tests.support.prefect_history import (
    LENIENT_AUDIT_SETTINGS,
    PrefectHistoryClient,
    read_api_url,
    serve_webhook,
    start_command,
)

pytestmark = pytest.mark.slow
LEAP_DAY_CRON_ARGUMENTS = ("--cron", "0 3 29 2 *")


def wait_for_first_run(history, deployment_name):
    def find_started_runs():
        return history.find_objects(
            "flow_runs", deployments={"name": {"like_": deployment_name}}, flow_runs={"start_time": {"is_null_": False}}
        )

    return wait_until(find_started_runs, timeout=240)[0]


def trigger_run(history, reference_run):
    time.sleep(1)  # edition names have a resolution of one second
    body = {"state": {"type": "SCHEDULED"}}
    return history.api.post(f"/deployments/{reference_run['deployment_id']}/create_flow_run", json=body).json()


def test_a_failed_run_retries_then_becomes_the_latest_and_publishes_its_artifacts(cli, prefect_api, tmp_path):
    history = PrefectHistoryClient(prefect_api)
    root = tmp_path / "monthly"
    with run_simulated_server(fail="insufficient_quota", spoil_rate=0.1) as server, serve_webhook() as webhook:
        config_path = write_config(tmp_path, server, audit=LENIENT_AUDIT_SETTINGS)
        notify_override = f"run.notify_url={webhook.url}"
        with start_command(
            cli,
            "schedule",
            config_path,
            *LEAP_DAY_CRON_ARGUMENTS,
            "--out",
            root,
            "--now",
            "--retry-delay",
            6,
            "--set",
            notify_override,
        ):
            run = wait_for_first_run(history, "monthly")
            wait_until(lambda: "Retry 1 of 3" in history.read_log(run), timeout=240)
            server.configure_faults(fail=None)
            run = history.wait_for_state(run, "COMPLETED")
    assert webhook.notices == []
    assert history.list_run_objects(run, "deployments")[0]["paused"]
    assert "marked-secret" not in history.dump_run(run)

    release = load_release(root)
    assert release.location == str(root / run["name"] / "release")
    assert release.manifest.recipe["dataset.seed"] != 0
    assert (root / "cues.yaml").exists()
    split_by_case = json.loads((root / "split.json").read_text())["cases"]
    assert dict(release.runs["case_id", "split"].rows()).items() < split_by_case.items()

    completed_names = {
        task["name"] for task in history.list_run_objects(run, "task_runs") if task["state_type"] == "COMPLETED"
    }
    assert {
        f"{run_id} session {session_number}" for run_id in release.runs["run_id"] for session_number in (1, 2, 3)
    } < completed_names
    assert set(release.runs["run_id"]) < completed_names
    assert not {"RUNNING", "PENDING"} & set(history.count_task_states(run))
    artifacts = history.read_artifacts(run)
    assert (artifacts["progress"], artifacts["throughput"][0]["Sessions"]) == (100, 12)
    assert any(row["Rejected text"] for row in artifacts["failures"])
    assert "passed" in {row["Outcome"] for row in artifacts["quality"]}
    assert "Making 4 trajectories" in history.read_log(run)


@pytest.mark.optin
def test_a_late_retry_resumes_its_own_edition_and_leaves_latest_alone(cli, prefect_api, server, tmp_path, s3_url):
    history = PrefectHistoryClient(prefect_api)
    root = open_store(s3_url)
    with serve_webhook() as webhook:
        run_settings = {"notify_url": webhook.url, "max_total_tokens": 20_000, "max_in_flight": 1}
        dataset = {"exchanges": 20}
        config_path = write_config(tmp_path, server, dataset=dataset, audit=LENIENT_AUDIT_SETTINGS, run=run_settings)
        with start_command(
            cli, "schedule", config_path, *LEAP_DAY_CRON_ARGUMENTS, "--out", s3_url, "--now", "--carry-cues"
        ):
            old_run = history.wait_for_state(wait_for_first_run(history, "first"), "FAILED")
            assert "run.max_total_tokens" in webhook.notices[0]["message"]
            assert "Retry 1" not in history.read_log(old_run)

            write_config(tmp_path, server, run={"notify_url": webhook.url})
            failed_gate_run = history.wait_for_state(trigger_run(history, old_run), "FAILED")
            assert (webhook.events(), read_latest_pointer(root)) == (["failure", "failed_gate"], None)
            assert "Retry 1" not in history.read_log(failed_gate_run)

            write_config(tmp_path, server, audit=LENIENT_AUDIT_SETTINGS)
            new_run = history.wait_for_state(trigger_run(history, old_run), "COMPLETED")
            write_config(tmp_path, server, dataset=dataset, audit=LENIENT_AUDIT_SETTINGS)
            history.retry_run(old_run)
            assert history.wait_for_state(old_run, "COMPLETED")["name"] == old_run["name"]
    assert read_latest_pointer(root).edition == new_run["name"]
    assert (
        len(
            {
                load_release(root.get_child(run["name"])).manifest.recipe["dataset.seed"]
                for run in (old_run, failed_gate_run, new_run)
            }
        )
        == 3
    )
    assert server.get_stats()["repeated"] <= 2  # the calls in flight when run.max_total_tokens was reached


@pytest.mark.optin
def test_a_cron_run_survives_a_kill_and_a_plain_run_beside_it_and_none_overlap(ray_address, server, tmp_path):
    cli = Cli(LONGCOUNSEL_HOME=str(tmp_path / "home"), RAY_ADDRESS=ray_address)
    root = tmp_path / "minutely"
    server.configure_faults(**HANGING_FAULT_SETTINGS)
    config_path = write_config(tmp_path, server, audit=LENIENT_AUDIT_SETTINGS, run=LONG_OUTAGE_TIMEOUT_SETTINGS)
    with start_command(cli, "schedule", config_path, "--cron", "* * * * *", "--out", root) as schedule_process:
        history = PrefectHistoryClient(read_api_url(schedule_process))
        run = wait_for_first_run(history, "minutely")
        wait_for_requests(server)
        with run_simulated_server() as other_server:
            cli("run", config_path, "--out", tmp_path / "plain", "--set", f"model.urls=[{other_server.url}]")
        wait_until(lambda: history.find_objects("flow_runs", flow_runs={"state": {"name": {"any_": ["Late"]}}}))
        running_ids = [flow_run["id"] for flow_run in history.list_runs() if flow_run["state_type"] == "RUNNING"]
        assert running_ids == [run["id"]]
        assert len(list(root.glob("*Z"))) == 1

        # Pause the deployment, or on a slow machine newer runs would always take priority over the killed one.
        history.api.post(f"/deployments/{run['deployment_id']}/pause_deployment")
        next(
            child
            for child in psutil.Process(schedule_process.pid).children()
            if "spawn_main" in " ".join(child.cmdline())
        ).kill()
        server.configure_faults(fail=None)
        run = history.wait_for_state(run, "COMPLETED")
        assert run["run_count"] == 2
        assert not {"RUNNING", "PENDING"} & set(history.count_task_states(run))
    assert schedule_process.returncode == 0
    assert json.loads((root / run["name"] / "progress.json").read_text())["state"] == "complete"


@pytest.mark.optin
def test_a_schedule_continues_when_its_history_is_damaged_while_it_waits(ray_address, server, tmp_path):
    cli = Cli(LONGCOUNSEL_HOME=str(tmp_path / "home"), RAY_ADDRESS=ray_address)
    root = tmp_path / "minutely"
    database_path = tmp_path / "home/prefect/prefect.db"
    config_path = write_config(tmp_path, server, audit=LENIENT_AUDIT_SETTINGS)
    with start_command(cli, "schedule", config_path, "--cron", "* * * * *", "--out", root) as schedule_process:
        schedule_process.stdout.readline()
        server_process = find_private_server_process(schedule_process)
        psutil.Process(schedule_process.pid).suspend()
        server_process.kill()  # so that it restarts without its cached database pages
        overwrite_inner_pages(database_path)
        psutil.Process(schedule_process.pid).resume()
        wait_until(lambda: read_latest_pointer(open_store(root)), timeout=200)
        schedule_process.terminate()
        assert f"{database_path} is damaged" in schedule_process.stderr.read()
    assert schedule_process.returncode == 0


@pytest.mark.optin
@pytest.mark.parametrize(
    "invalid_arguments", [("--cron", "monthly"), (*LEAP_DAY_CRON_ARGUMENTS, "--timezone", "Mars/Olympus")]
)
def test_an_invalid_cron_expression_or_timezone_is_refused(cli, server, tmp_path, invalid_arguments):
    assert (
        "is no schedule"
        in cli("schedule", write_config(tmp_path, server), *invalid_arguments, status=2, cwd=tmp_path).stderr
    )
