"""The options of `vllm serve` that are chosen from a simulated GPU and a model's config."""

import asyncio
import os

import pytest

from longcounsel.edition.accounting.model_pins import read_pin, write_pin
from longcounsel.infra.engines import vllm_process
from longcounsel.infra.hardware.gpu_memory import FP8_FLAG, estimate_session_capacity
from longcounsel.infra.hardware.gpus import list_idle_gpus
from longcounsel.infra.hardware.precision_pinning import pin_precision
from longcounsel.infra.hardware.server_settings import choose_server_flags
from longcounsel.publishing.model_entries import build_model_entries
from longcounsel.store import DirectoryStore
from tests.diagnostics.machine_support import build_config, install_nvidia_smi, install_program, write_model
from tests.diagnostics.test_machine_checks import bin_directory  # noqa: F401 - a fixture
from tests.support.harness import wait_until

HYBRID_CONFIG = {
    "model_type": "qwen3_5_moe",
    "num_hidden_layers": 40,
    "full_attention_interval": 4,
    "num_key_value_heads": 2,
    "head_dim": 256,
    "linear_num_value_heads": 32,
    "linear_key_head_dim": 128,
    "linear_value_head_dim": 128,
}


@pytest.fixture
def build_machine(tmp_path, monkeypatch):
    """Returns a function that simulates a machine of 16 cores with GPUs of `gpu_gibs`, and returns a config for it."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))

    def simulate_machine(gpu_gibs, weight_gib=16, model_config=None, capability="8.9", **vllm_settings):
        install_nvidia_smi(tmp_path / "bin", *((gib, gib) for gib in gpu_gibs), capability=capability)
        return build_config(write_model(tmp_path / "model", weight_gib, **model_config or {}), **vllm_settings)

    return simulate_machine


def choose_options(config):
    flags = choose_server_flags(config, list_idle_gpus(config))
    return {name.removeprefix("--"): int(value) for name, value in zip(flags[::2], flags[1::2], strict=True)}


def pin_flags(config, store):
    return pin_precision(config, *config.list_model_setups(), store).vllm.flags


def test_options_follow_the_size_of_the_cache_and_each_replicas_cores(build_machine):
    assert choose_options(build_machine([24])) == {"block-size": 16, "max-num-seqs": 32}
    large_options = {"block-size": 16, "max-num-seqs": 415, "max-num-batched-tokens": 8192}
    assert choose_options(build_machine([80])) == large_options | {"api-server-count": 4}
    assert choose_options(build_machine([80] * 8)) == large_options


def test_a_hybrid_model_gets_a_match_unit_and_no_more_sequences_than_it_has_states(build_machine):
    config = build_machine([80], 67, HYBRID_CONFIG)
    assert estimate_session_capacity(config, list_idle_gpus(config)) == 9
    assert choose_options(config) == {"block-size": 64, "prefix-match-unit": 64, "max-num-seqs": 45}


@pytest.mark.parametrize(
    "machine", [{"capability": "10.0"}, {"capability": "[N/A]"}, {"model_config": {"kv_lora_rank": 512}}]
)
def test_the_block_size_is_left_to_vllm_where_a_kernel_may_need_its_own(build_machine, machine):
    assert "block-size" not in choose_options(build_machine([80], **machine))


def test_the_users_options_are_never_contradicted(build_machine):
    flags = ["--block_size=32", "--max-num-batched-tokens", "64", "-asc", "1"]
    assert choose_options(build_machine([80], flags=flags)) == {}
    assert choose_options(build_machine([80], use_gpus=False)) == {}


def test_the_pinned_server_is_started_with_the_chosen_options(build_machine, tmp_path, monkeypatch):
    async def ensure_installed(_):
        return tmp_path / "bin"

    monkeypatch.setenv("LONGCOUNSEL_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(type(vllm_process.VLLM_ENVIRONMENT), "ensure_installed", ensure_installed)
    monkeypatch.setattr(vllm_process, "assess_worker_node", lambda _: [])
    install_program(tmp_path / "bin", "vllm", 'echo "$@"')
    config = build_machine([24], flags=["--seed", "1"])
    server = asyncio.run(vllm_process.start_vllm_process(config, str(tmp_path / "socket")))
    wait_until(lambda: server.exit_status is not None)
    server.stop()
    assert server.log_path.read_text().endswith("--block-size 16 --max-num-seqs 32 --seed 1\n")


@pytest.mark.parametrize(
    ("machine", "is_expected"),
    [
        ({"gpu_gibs": [24]}, True),
        ({"gpu_gibs": [80]}, False),
        ({"gpu_gibs": [12]}, False),
        ({"gpu_gibs": [24], "capability": "7.0"}, False),
        ({"gpu_gibs": [24], "auto_fp8": False}, False),
        ({"gpu_gibs": [24], "command": ["vllm"]}, False),
        ({"gpu_gibs": [24], "flags": ["--dtype", "half"]}, False),
        ({"gpu_gibs": [24], "model_config": {"quantization_config": {}}}, False),
        ({"gpu_gibs": [80] * 8, "weight_gib": 67, "model_config": HYBRID_CONFIG, "tensor_parallel": 2}, False),
    ],
)
def test_fp8_is_chosen_only_where_the_weights_leave_little_cache(build_machine, tmp_path, machine, is_expected):
    assert (FP8_FLAG in pin_flags(build_machine(**machine), DirectoryStore(tmp_path / "out"))) == is_expected


@pytest.mark.parametrize(("first_gib", "second_gib", "expected"), [(24, 80, (FP8_FLAG,)), (80, 24, ())])
def test_a_resume_on_another_gpu_keeps_the_precision(build_machine, tmp_path, first_gib, second_gib, expected):
    store = DirectoryStore(tmp_path / "out")
    config = build_machine([first_gib])
    assert pin_flags(config, store) == expected
    (setup,) = config.list_model_setups()
    write_pin(store, setup, read_pin(store, setup).model_copy(update={"served_name": "model"}))
    assert pin_flags(build_machine([second_gib]), store) == expected
    pin_flags(build_machine([second_gib], flags=["--kv-cache-dtype", "fp8", "--dtype=auto"]), store)
    assert build_model_entries(config, store)["client"].precision_flags == ["--kv-cache-dtype=fp8", *expected]


def test_an_edition_with_checkpoints_and_no_pin_stays_in_half_precision(build_machine, tmp_path):
    store = DirectoryStore(tmp_path / "out")
    store.put("sessions/run/1.json", b"{}")
    assert pin_flags(build_machine([24]), store) == ()
