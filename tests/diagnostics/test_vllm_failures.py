"""The description of a failed `vllm serve`.

The files in `vllm_logs/` are the output of vLLM 0.32.0, built for the CPU, with shortened paths and lines. For the
gated and the missing model, a local server returned the Hub's status and error code.
"""

from pathlib import Path

import pytest

from longcounsel.infra.engines.vllm_process import describe_vllm_failure
from longcounsel.infra.processes.child_process import ChildProcess

LOG_DIRECTORY = Path(__file__).with_name("vllm_logs")
ENGINE_LOG = (LOG_DIRECTORY / "kv_cache.log").read_text()
GENERIC_TRACEBACK = ENGINE_LOG[ENGINE_LOG.rindex("Traceback (most recent call last)") :]


@pytest.fixture(scope="module")
def describe_log(tmp_path_factory):
    server = ChildProcess(["true"], tmp_path_factory.mktemp("vllm") / "log")
    server.stop()

    def describe(text):
        server.log_path.write_text(text)
        *lines, last_line = describe_vllm_failure(server).splitlines()
        assert last_line == f"(the full log is {server.log_path})"
        return lines

    return describe


def format_traceback(prefix, message):
    lines = ["Traceback (most recent call last):", '  File "worker.py", line 1, in start', "    start()", message]
    return [f"{prefix}{line}\n" for line in lines]


@pytest.mark.parametrize(
    ("name", "expected_cause", "expected_remedy"),
    [
        ("kv_cache", "ValueError: To serve at least one request", "Lower --max-model-len"),
        ("context_length", "User-specified max_model_len (65536)", "model's context length"),
        ("unknown_flag", "unrecognized arguments: --max-context 4096", "Correct vllm.flags"),
        ("architecture", "['NovelForCausalLM'] are not supported", "Choose a model"),
        ("gated_model", "gated repo", "Request access"),
        ("missing_model", "owner/missing", "Correct model.name"),
    ],
)
def test_the_root_cause_of_a_real_log_comes_first(describe_log, name, expected_cause, expected_remedy):
    cause, remedy = describe_log((LOG_DIRECTORY / f"{name}.log").read_text())
    assert expected_cause in cause
    assert expected_remedy in remedy
    assert len(cause) < 510


@pytest.mark.parametrize(
    ("message", "expected_remedy"),
    [
        # vLLM 0.36.0, in v1/core/kv_cache_planning.py and v1/worker/utils.py
        ("ValueError: No available memory for the cache blocks.", "Raise vllm.tensor_parallel"),
        ("ValueError: Free memory on device cuda:0 (3.1/79.2 GiB) on startup is less than", "Stop the other"),
        # The messages of PyTorch, FlashInfer and Triton, as vLLM's users quote them
        ("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 MiB.", "Raise vllm.tensor_parallel"),
        ("RuntimeError: The NVIDIA driver on your system is too old (found version 12080).", "580"),
        ("RuntimeError: Could not find nvcc and default cuda_home='/usr/local/cuda' doesn't exist", "CUDA_HOME"),
        ("RuntimeError: Failed to find C compiler.", "Install a C compiler"),
        ("OSError: [Errno 28] No space left on device", "HF_HOME"),
    ],
)
def test_the_exception_of_a_worker_precedes_those_that_it_causes(describe_log, message, expected_remedy):
    prefix = "\x1b[1;36m(Worker_TP{0} pid=7{0})\x1b[0;0m ERROR 01-08 12:30:23 [multiproc_executor.py:900] "
    first_lines = format_traceback(prefix.format(0), message)
    second_lines = format_traceback(prefix.format(1), "RuntimeError: Connection closed by peer")
    interleaved_lines = [line for pair in zip(first_lines, second_lines, strict=True) for line in pair]
    handled_lines = format_traceback("(Worker_TP0 pid=70) WARNING 01-08 12:30:20 [utils.py:1] ", "ImportError: x")
    cause, remedy = describe_log("".join(handled_lines + interleaved_lines) + GENERIC_TRACEBACK)
    assert cause == message
    assert expected_remedy in remedy


def test_an_unknown_exception_has_no_remedy(describe_log):
    lines = format_traceback("(EngineCore pid=1) ERROR 01-08 12:30:23 [core.py:1510] ", "KeyError: 'layers.0'")
    assert describe_log("".join(lines) + GENERIC_TRACEBACK) == ["KeyError: 'layers.0'"]


@pytest.mark.parametrize("text", ["", "Loading weights\n" * 20, GENERIC_TRACEBACK], ids=["empty", "hang", "generic"])
def test_a_log_without_a_root_cause_gives_its_tail(describe_log, text):
    assert describe_log(text) == text.splitlines()[-12:]
