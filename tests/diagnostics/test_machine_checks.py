"""The checks of GPUs, memory and disk, as diagnostics and as the engines make them before an installation."""

import asyncio
import shutil

import pytest
from huggingface_hub import constants, hf_api

from longcounsel.errors import RunError
from longcounsel.infra.diagnostics import machine_checks
from longcounsel.infra.diagnostics.machine_checks import (
    check_disk,
    check_gpus,
    check_memory,
    is_engine_installed,
    read_context_length,
)
from longcounsel.infra.engines.model_conversion import get_converted_model
from longcounsel.infra.engines.vllm_process import start_vllm_process
from longcounsel.infra.hardware.installation import get_converted_model_directory
from longcounsel.infra.hardware.memory import SystemMemory, read_system_memory
from longcounsel.infra.hardware.vllm_requirements import assess_python
from longcounsel.infra.processes import virtual_environments
from tests.diagnostics.machine_support import (
    GIB,
    build_config,
    install_nvidia_smi,
    install_program,
    respond_as_hub,
    run_http_server,
    set_free_space,
    write_model,
)
from tests.support.harness import wait_until


@pytest.fixture(autouse=True)
def bin_directory(tmp_path, monkeypatch):
    """The only directory on the `PATH` of a machine with empty caches, on which no installation may start."""
    directory = tmp_path / "bin"
    directory.mkdir()
    install_program(directory, "gcc", "")
    for name in ("sh", "sleep"):
        (directory / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(directory))
    monkeypatch.setenv("LONGCOUNSEL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(virtual_environments, "run_command", lambda *_: pytest.fail("an installation started"))
    for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CC", "LD_LIBRARY_PATH", "VLLM_USE_FLASHINFER_SAMPLER"):
        monkeypatch.delenv(name, raising=False)
    return directory


@pytest.fixture
def model_directory(tmp_path):
    return write_model(tmp_path / "model", 16)


@pytest.fixture
def hub(monkeypatch):
    with run_http_server(respond_as_hub) as url:
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        yield


def index_results(results):
    assert all(result.remedy for result in results if result.status in ("failed", "warning"))
    return {result.name: result for result in results}


def test_a_sufficient_machine_passes(bin_directory, model_directory):
    install_nvidia_smi(bin_directory, (24, 24))
    results = index_results(check_gpus(build_config(model_directory)))
    assert results.keys() == {"GPUs", "NVIDIA driver", "GPU memory", "Python", "C compiler", "Model files"}
    assert {result.status for name, result in results.items() if name != "C compiler"} == {"ok"}
    assert "16.0 GiB on each GPU for its weights and about 5.5 GiB" in results["GPU memory"].detail


def test_a_missing_or_failing_nvidia_smi_is_reported(bin_directory, model_directory):
    assert check_gpus(build_config(model_directory))[0].status == "failed"
    assert check_gpus(build_config(model_directory, command="vllm"))[0].status == "warning"
    install_program(bin_directory, "nvidia-smi", "echo 'Failed to initialize NVML'; exit 18")
    assert "status 18 (Failed to initialize NVML)" in check_gpus(build_config(model_directory))[0].detail


def test_gpus_that_the_run_does_not_use_are_skipped(model_directory, monkeypatch):
    assert check_gpus(build_config(model_directory, "cpu")) == []
    assert [result.status for result in check_gpus(build_config(model_directory, use_gpus=False))] == ["skipped"]
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:6379")
    config = build_config(model_directory)
    assert [result.status for result in check_gpus(config) + check_disk([config])] == ["skipped", "skipped"]


@pytest.mark.parametrize(
    ("selection", "reserved_gpu_count", "expected_status"),
    [
        ("0,1,2,3", 2, "ok"),
        ("0,1,2,3", 3, "failed"),
        ("3,GPU-1a", 0, "ok"),
        ("MIG-1,MIG-2", 0, "ok"),
        ("0,7,1", 0, "failed"),
        ("", 0, "failed"),
    ],
)
def test_only_visible_gpus_count(
    bin_directory, model_directory, monkeypatch, selection, reserved_gpu_count, expected_status
):
    install_nvidia_smi(bin_directory, *[(24, 24)] * 4)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", selection)
    results = check_gpus(build_config(model_directory, replicas=1, tensor_parallel=2), reserved_gpu_count)
    assert index_results(results)["GPUs"].status == expected_status


def test_only_the_pinned_vllm_needs_a_new_driver_and_a_compiler(bin_directory, model_directory, monkeypatch):
    install_nvidia_smi(bin_directory, (24, 24), driver="570.86.10")
    (bin_directory / "gcc").unlink()
    results = index_results(check_gpus(build_config(model_directory)))
    assert {name for name, result in results.items() if result.status == "failed"} == {"NVIDIA driver", "C compiler"}
    assert {result.status for result in check_gpus(build_config(model_directory, command="vllm"))} == {"ok"}
    monkeypatch.setenv("LD_LIBRARY_PATH", "/usr/local/cuda/compat")
    assert index_results(check_gpus(build_config(model_directory)))["NVIDIA driver"].status == "warning"
    assert [assess_python(version).status for version in [(3, 14), (3, 15)]] == ["ok", "failed"]


@pytest.mark.parametrize(
    ("gpus", "settings", "expected_status"),
    [
        ([(12, 12)], {}, "failed"),
        ([(80, 10)], {}, "failed"),
        ([(24, 24)], {"flags": "--gpu-memory-utilization 0.5"}, "failed"),
        ([(12, 12)] * 2, {"tensor_parallel": 2}, "ok"),
        ([(12, 12)], {"flags": "-q fp8_per_tensor"}, "warning"),
        ([(12, 12)], {"flags": "--cpu_offload_gb=10"}, "warning"),
        ([(20, 20)], {}, "warning"),
        ([(20, 20)], {"flags": "--max-model-len 8K"}, "ok"),
        ([(80, 80), (80, 10)], {"replicas": 1}, "warning"),
        ([(80, 80), (80, 10)], {"replicas": 2}, "failed"),
    ],
)
def test_gpu_memory_fails_only_if_the_weights_cannot_fit(
    bin_directory, model_directory, gpus, settings, expected_status
):
    install_nvidia_smi(bin_directory, *gpus)
    assert index_results(check_gpus(build_config(model_directory, **settings)))["GPU memory"].status == expected_status


def test_uncertain_sizes_give_no_false_failure(bin_directory, model_directory, tmp_path, monkeypatch):
    install_nvidia_smi(bin_directory, (24, 24))
    config = build_config(write_model(tmp_path / "float32", 32, torch_dtype="float32"))
    assert index_results(check_gpus(config))["GPU memory"].status == "ok"
    install_program(bin_directory, "nvidia-smi", "echo '0, GPU-0, 580.95.05, [N/A], [N/A], 12.1, NVIDIA GB10'")
    assert index_results(check_gpus(config))["GPU memory"].status == "skipped"
    install_nvidia_smi(bin_directory, (4, 4), (80, 80))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert index_results(check_gpus(config))["GPU memory"].status == "skipped"
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert index_results(check_gpus(config))["GPU memory"].status == "failed"


@pytest.mark.parametrize(
    ("name", "expected_statuses", "expected_text"),
    [
        ("owner/public", ["ok", "ok"], "can be downloaded"),
        ("owner/gated", ["failed", "skipped"], "is gated"),
        ("owner/missing", ["failed", "skipped"], "nor a repository"),
        ("owner/unavailable", ["warning", "skipped"], "could not be read"),
        ("/no/such/directory", ["failed", "skipped"], "neither a directory"),
    ],
)
def test_a_repository_is_checked_without_a_download(
    hub, bin_directory, tmp_path, name, expected_statuses, expected_text
):
    install_nvidia_smi(bin_directory, (24, 24))
    results = index_results(check_gpus(build_config(name)))
    assert [results["Model files"].status, results["GPU memory"].status] == expected_statuses
    assert expected_text in results["Model files"].detail
    assert not (tmp_path / "hub").exists()


def test_the_disk_check_sums_what_is_missing(hub, tmp_path, monkeypatch):
    set_free_space(monkeypatch, 20)
    config = build_config("owner/sharded")
    (result,) = check_disk([config, config])
    assert (result.status, "at least 22.0 GiB" in result.detail) == ("failed", True)
    assert "LONGCOUNSEL_CACHE or HF_HOME" in result.remedy
    assert "at least 31.0 GiB" in check_disk([config, build_config("owner/sharded", "cpu")])[0].detail

    repository = tmp_path / "hub/models--owner--sharded"
    snapshot = write_model(repository / "snapshots" / ("a" * 40), 8)
    (snapshot / "model.safetensors").rename(snapshot / "model-00001-of-00002.safetensors")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(snapshot.name)
    assert check_disk([config])[0].status == "warning"
    virtual_environments.VLLM_ENVIRONMENT.directory.mkdir(parents=True)
    (virtual_environments.VLLM_ENVIRONMENT.directory / ".ready").touch()
    (result,) = check_disk([config])
    assert (result.status, "about 8.0 GiB for the weights" in result.detail) == ("ok", True)


@pytest.mark.parametrize(("memory", "expected_status"), [((16, 14), "ok"), ((16, 8), "warning"), ((8, 8), "failed")])
def test_the_cpu_engine_needs_memory_for_weights_and_cache(model_directory, monkeypatch, memory, expected_status):
    monkeypatch.setattr(machine_checks, "read_system_memory", lambda: SystemMemory(*(size * GIB for size in memory)))
    assert index_results(check_memory(build_config(model_directory, "cpu")))["Memory"].status == expected_status


def test_the_limit_of_a_parent_cgroup_caps_the_memory(tmp_path):
    files = {
        "proc/meminfo": "MemTotal:  8388608 kB\nMemAvailable:  1048576 kB\n",
        "proc/self/cgroup": "0::/job/step\n",
        "sys/fs/cgroup/job/step/memory.max": "max\n",
        "sys/fs/cgroup/job/memory.max": f"{2 * GIB}\n",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert read_system_memory(tmp_path) == (2 * GIB, GIB)


@pytest.mark.parametrize(
    ("flags", "expected_length"),
    [
        ("", 32768),
        ("--max-model-len 4096", 4096),
        ("--max_model_len=16K", 16384),
        ("--max-model-l 25.6k", 25600),
        ("--max-model-len 1 --max-model-len 2", 2),
        ("--max-model-len auto", None),
        ("--max-model-len -1", None),
        ("--config CONFIG", 2000),
        ("--max-model-len 5 --config CONFIG", 5),
    ],
)
def test_the_context_length_comes_from_the_flags_or_the_model(model_directory, tmp_path, flags, expected_length):
    (tmp_path / "vllm.yaml").write_text("max-model-len: 2k")
    flags = flags.replace("CONFIG", str(tmp_path / "vllm.yaml"))
    assert read_context_length(build_config(model_directory, flags=flags)) == expected_length
    assert read_context_length(build_config(model_directory, "cpu", flags=flags)) == 32768


def test_the_context_length_of_a_multimodal_model_with_rope_scaling(tmp_path):
    text_config = {"max_position_embeddings": 4096, "rope_scaling": {"type": "linear", "factor": 2.0}}
    assert read_context_length(build_config(write_model(tmp_path / "model", 1, text_config=text_config))) == 8192


def test_the_cpu_engine_is_installed_once_its_model_is_converted(model_directory):
    config = build_config(model_directory, "cpu")
    directory = get_converted_model_directory(config.model)
    directory.mkdir(parents=True)
    assert not is_engine_installed(config)
    (directory / ".ready").touch()
    assert is_engine_installed(config)
    assert [result.status for result in check_disk([config])] == ["ok"]


@pytest.mark.parametrize(
    ("gpu_gib", "driver", "free_gib", "expected_text"),
    [(24, "535.54.03", 100, "upgrade the driver"), (12, "580.65", 100, "tensor_parallel"), (24, "580.65", 2, "_CACHE")],
)
def test_a_worker_installs_nothing_on_an_insufficient_node(
    bin_directory, model_directory, tmp_path, monkeypatch, gpu_gib, driver, free_gib, expected_text
):
    install_nvidia_smi(bin_directory, (gpu_gib, gpu_gib), driver=driver)
    set_free_space(monkeypatch, free_gib)
    with pytest.raises(RunError, match=expected_text):
        asyncio.run(start_vllm_process(build_config(model_directory), str(tmp_path / "socket")))
    assert not (tmp_path / "cache").exists()


def test_no_conversion_starts_on_a_full_disk(model_directory, monkeypatch):
    set_free_space(monkeypatch, 4)
    with pytest.raises(RunError, match=r"at least 9\.0 GiB for the converter environment, the converted"):
        asyncio.run(get_converted_model(build_config(model_directory, "cpu").model))


@pytest.mark.parametrize(("variables", "expected_sampler"), [({}, "0"), ({"VLLM_USE_FLASHINFER_SAMPLER": "1"}, "1")])
def test_vllm_gets_a_private_socket_directory_and_needs_no_nvcc(
    bin_directory, model_directory, tmp_path, monkeypatch, variables, expected_sampler
):
    install_nvidia_smi(bin_directory, (24, 1))  # the previous server of a restarting replica still holds memory
    install_program(bin_directory, "vllm", 'echo "$VLLM_USE_FLASHINFER_SAMPLER $VLLM_RPC_BASE_PATH"')
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    server = asyncio.run(start_vllm_process(build_config(model_directory, command="vllm"), str(tmp_path / "socket")))
    wait_until(lambda: server.exit_status is not None)
    server.stop()
    assert server.log_path.read_text() == f"{expected_sampler} {tmp_path}\n"
