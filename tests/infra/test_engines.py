"""The `vllm` and `cpu` engines, and clusters of several nodes."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import signal

import psutil
import pytest

from longcounsel import load_release, verify_release
from longcounsel.config import Config
from longcounsel.errors import RunError
from longcounsel.infra.serving.model_service import ReplicaSettings
from longcounsel.infra.workers.worker import Worker
from longcounsel.store import DirectoryStore
from tests.support.harness import (
    FAILED_CONTROL_CALLS,
    PROBE_CALLS,
    Cli,
    RayCluster,
    SimulatedVllmEngine,
    wait_until,
    write_config,
)

pytestmark = pytest.mark.slow


@pytest.mark.optin
def test_eight_workers_each_take_a_gpu_and_a_share_of_the_work(cli, tmp_path):
    engine = SimulatedVllmEngine(tmp_path, "--time-scale", "0.3")
    cli("run", engine.write_engine_config({"trajectories": 48, "sessions": 2}), "--out", tmp_path / "out")
    assert sorted(stats["cuda_visible_devices"] for stats in engine.read_stats()) == list("01234567")
    assert all(0.5 / 8 <= stats["calls"] / engine.count_calls() <= 2 / 8 for stats in engine.read_stats())
    assert len(load_release(tmp_path / "out").manifest.gpus) == 8
    assert engine.list_live_processes() == []


def test_a_server_that_cannot_start_stops_the_run_with_its_log_tail(cli, tmp_path):
    shell_script = 'echo "no memory on $CUDA_VISIBLE_DEVICES for $*"; stat -c "mode %a" $(dirname $6); exit 3'
    vllm_settings = {
        "command": ["sh", "-c", shell_script, "vllm"],
        "replicas": 1,
        "tensor_parallel": 2,
        "flags": ["--max-model-len", 9999],
    }
    config_path = write_config(tmp_path, model={"engine": "vllm"}, vllm=vllm_settings)
    stderr = cli("run", config_path, "--out", tmp_path / "out", status=1).stderr
    assert re.search(
        r"no memory on \d,\d for serve simulated --host 127.0.0.1 --uds .*--tensor-parallel-size 2 .*-len 9999", stderr
    )
    assert "mode 700" in stderr
    assert json.loads(cli("status", tmp_path / "out", "--json").stdout)["state"] == "failed"


@pytest.mark.optin
@pytest.mark.timeout(1200)
def test_the_embedded_model_makes_a_release_on_servers_of_its_own(tmp_path):
    size_overrides = (
        "--set",
        "dataset.trajectories=2",
        "--set",
        "dataset.sessions=2",
        "--set",
        "audit.reader_sessions=0",
    )
    result = Cli()("run", *size_overrides, "--out", tmp_path)
    assert "Kept 2 of 2" in result.stdout
    release = load_release(tmp_path)
    assert verify_release(tmp_path) == []
    assert release.turns["text"].n_unique() >= 14
    assert release.sessions["expected_total"].is_between(0, 24).all()
    assert release.manifest.versions["engine"].startswith("OpenVINO")
    assert re.fullmatch(r"HuggingFaceTB/SmolLM2-360M-Instruct@[0-9a-f]{40}", release.manifest.versions["model"])


@pytest.mark.optin
def test_the_loss_of_one_of_two_nodes_loses_no_work(prefect_api, tmp_path):
    engine = SimulatedVllmEngine(tmp_path, "--time-scale", "0.3")
    with RayCluster(gpus=1) as cluster:
        node = cluster.add_node(gpus=1)
        config_path = engine.write_engine_config({"trajectories": 12})
        address_override = f"run.ray_address={cluster.address}"
        with Cli(PREFECT_API_URL=prefect_api).start_process(
            "run", config_path, "--out", tmp_path / "out", "--set", address_override
        ) as run_process:
            wait_until(
                lambda: sum(stats["calls"] > 10 for stats in engine.read_stats()) == 2 or run_process.poll() is not None
            )
            for process in [node_process := psutil.Process(node.pid), *node_process.children(recursive=True)]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            stderr = run_process.communicate()[1]
    assert run_process.returncode == 0, stderr
    assert "is down" in stderr
    assert len(load_release(tmp_path / "out").sessions) == 36
    assert engine.count_calls() <= 12 * (3 * 9 + 2 * 2) + 12 * 4 + FAILED_CONTROL_CALLS + 2 * PROBE_CALLS


def test_a_node_that_cannot_read_the_output_directory_is_refused(tmp_path):
    worker = Worker(
        Config(), ReplicaSettings(*Config().list_model_setups()), DirectoryStore(tmp_path), DirectoryStore(tmp_path)
    )
    with pytest.raises(RunError, match="use --out s3://"):
        asyncio.run(worker.check_node("a token that the driver wrote on its own disk"))


@pytest.mark.optin
@pytest.mark.timeout(1200)
def test_a_real_vllm_server_generates_and_resumes(tmp_path):
    """Set LONGCOUNSEL_TEST_VLLM to a `vllm` executable. A CPU build is sufficient."""
    config_path = write_config(
        tmp_path,
        dataset={"trajectories": 3, "sessions": 2, "exchanges": 2, "cues_per_item": 1},
        model={"engine": "vllm", "name": "HuggingFaceTB/SmolLM2-135M-Instruct", "max_tokens": 64},
        vllm={
            "command": [os.environ["LONGCOUNSEL_TEST_VLLM"]],
            "use_gpus": bool(shutil.which("nvidia-smi")),
            "replicas": 1,
            # The CPU build crashes when a seeded request is prefilled in chunks.
            "flags": "--enforce-eager --max-model-len 4096 --no-enable-chunked-prefill --max-num-batched-tokens 8192",
        },
        filter={"max_dropped": 0.4},
    )
    output_directory = tmp_path / "out"
    with Cli().start_process("run", config_path, "--out", output_directory) as run_process:
        wait_until(
            lambda: list(output_directory.glob("sessions/*.jsonl")) or run_process.poll() is not None, timeout=600
        )
        run_process.send_signal(signal.SIGINT)
        assert "resume" in run_process.communicate()[1]
    modification_times = {path: path.stat().st_mtime_ns for path in output_directory.glob("sessions/*.jsonl")}
    assert 0 < len(modification_times) < 6
    Cli()("run", config_path, "--out", output_directory)
    assert all(path.stat().st_mtime_ns == modification_time for path, modification_time in modification_times.items())
    release = load_release(output_directory)
    assert release.manifest.versions["engine"].startswith("vLLM")
    assert release.sessions["expected_total"].null_count() == 0
    assert json.loads((output_directory / "progress.json").read_text())["spent"]["tokens_cached"] > 0
