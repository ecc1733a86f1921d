"""The conditions that do and do not stop a run. A stopped run keeps its completed work."""

import json
import os

import pytest

from benchmarks.simulator.server import run_simulated_server
from longcounsel import load_release
from longcounsel.config.loader import load_config
from longcounsel.edition.accounting.capabilities import write_capabilities
from longcounsel.errors import RunError
from longcounsel.store import DirectoryStore
from tests.support.harness import PROBE_CALLS, suspend_process, wait_until, wait_until_idle, write_config
from tests.support.provider_session import build_permissive_capabilities

pytestmark = pytest.mark.slow


@pytest.mark.long
def test_a_cap_and_an_outage_stop_a_run_that_then_resumes_without_repeating_itself(cli, tmp_path):
    with run_simulated_server(time_scale=0.2) as server:
        config_path = write_config(tmp_path, server, prices={"input": 1, "output": 1})
        output_directory = tmp_path / "out"
        with cli.start_process(
            "run", config_path, "--out", output_directory, "--set", "run.max_cost=0.06"
        ) as capped_process:
            wait_until(lambda: server.get_stats()["calls"] > PROBE_CALLS + 8 or capped_process.poll() is not None)
            with suspend_process(capped_process):
                wait_until_idle(lambda: server.get_stats()["received"], idle_seconds=2)
            assert "run.max_cost" in capped_process.communicate()[1]
        paid_call_count = server.get_stats()["calls"]
        (output_directory / "progress.json").write_text("")
        status = json.loads(cli("status", output_directory, "--json").stdout)
        assert (0.06 <= status["cost"] < 0.1, status["spent"]["calls"]) == (True, paid_call_count)

        server.configure_faults(fail="unavailable")
        with cli.start_process(
            "run", config_path, "--out", output_directory, "--set", "run.outage_timeout=4"
        ) as failing_process:
            wait_until(lambda: server.get_stats()["received"] > paid_call_count + 8)
            assert "another run" in cli("run", config_path, "--out", output_directory, status=1).stderr
            assert "HTTP 503" in failing_process.communicate()[1]
        assert failing_process.returncode == 1

        server.configure_faults(fail=None)
        cli("run", config_path, "--out", output_directory)
        assert server.get_stats()["repeated"] <= 4
    assert len(load_release(output_directory).sessions) == 12


def test_truncated_prompts_and_a_changed_model_each_stop_a_run_before_they_reach_a_checkpoint(cli, server, tmp_path):
    config_path = write_config(tmp_path, server)
    output_directory = tmp_path / "out"
    server.configure_faults(truncate_tokens=300)
    assert "truncates prompts" in cli("run", config_path, "--out", output_directory, status=1).stderr
    server.configure_faults(truncate_tokens=None, reply_model="another")
    assert (
        "changed from 'simulated' to 'another'" in cli("run", config_path, "--out", output_directory, status=1).stderr
    )
    assert not (output_directory / "sessions").exists()


def test_the_work_of_a_hung_replica_moves_long_before_its_requests_time_out(cli, tmp_path):
    with (
        run_simulated_server(time_scale=0.1) as healthy_server,
        run_simulated_server(fail="silence", hang_seconds=3600) as hung_server,
    ):
        config_path = write_config(
            tmp_path, healthy_server, hung_server, dataset={"sessions": 1}, run={"outage_timeout": 3}
        )
        # With stored capabilities, the replica starts without a test request, and hangs only once it has work.
        model = load_config(str(config_path)).model
        write_capabilities(DirectoryStore(tmp_path / "out"), model, hung_server.url, build_permissive_capabilities())
        assert "replica 2 is down: no reply" in cli("run", config_path, "--out", tmp_path / "out").stderr
    assert len(load_release(tmp_path / "out").runs) == 4
    assert json.loads((tmp_path / "out/progress.json").read_text())["faults"] == 1


@pytest.mark.long
def test_a_run_stops_once_too_many_drops_are_certain_and_a_retry_keeps_the_paid_dialogue(cli, server, tmp_path):
    dataset = {"trajectories": 100, "sessions": 1, "attempts": 2}
    config_path = write_config(tmp_path, server, dataset=dataset, run={"max_in_flight": 4})
    output_directory = tmp_path / "out"
    server.configure_faults(spoil="bothered by")
    assert "6 of 100 trajectories were dropped" in cli("run", config_path, "--out", output_directory, status=1).stderr
    dropped_count = len(list((output_directory / "dropped").iterdir()))
    assert len(list((output_directory / "journal/sessions").iterdir())) >= dropped_count
    assert server.get_stats()["calls"] < 50 * (1 + 6 + 2 * 2)

    # Reduce the edition to dropped trajectories, so that any dialogue request would repeat a paid one.
    server.configure_faults(spoil=None)
    initial_request_count = len(server.get_requests())
    cli("run", config_path, "--out", output_directory, "--retry-dropped", "--set", "dataset.trajectories=3")
    assert ["response_format" in body for body in server.get_requests()[initial_request_count:]] == [True] * 3 * 2


def test_a_run_of_any_size_that_clearly_fails_its_gates_stops_early(cli, tmp_path):
    dataset = {"trajectories": 150, "sessions": 1, "exchanges": 1, "self_reports": 1}
    with run_simulated_server(time_scale=0.1) as server:
        config_path = write_config(
            tmp_path, server, dataset=dataset, run={"max_in_flight": 4}, audit={"early_check": True}
        )
        stderr = cli("run", config_path, "--out", tmp_path / "out", status=1).stderr
    assert all(expected_text in stderr for expected_text in ("Projected", "total MAE", "audit.early_check=false"))
    assert 10 <= len(list((tmp_path / "out/sessions").iterdir())) < 75


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path, monkeypatch):
    store = DirectoryStore(tmp_path)
    store.put("kept", b"old")
    monkeypatch.setattr(
        "pathlib.Path.write_bytes", lambda path, data: os.write(os.open("/dev/full", os.O_WRONLY), data)
    )
    with pytest.raises(RunError, match="No space left on device"):
        store.put("kept", b"new")
    assert (store.list(), store.get("kept")) == (["kept"], b"old")
