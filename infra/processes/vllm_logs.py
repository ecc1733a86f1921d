"""Finds the root cause of a failure in the log of `vllm serve`, and its remedy."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

_MAX_SUMMARY_LENGTH = 500
_MAX_MESSAGE_LINE_COUNT = 4
_COLOR_PATTERN = re.compile(r"\x1b\[[\d;]*m")
_LINE_PATTERN = re.compile(
    r"(?P<process>(?:\([^()]* pid=\d+\) ?)*)(?:\[rank\d+\]: ?)?"
    r"(?:(?P<level>[A-Z]+) [\d-]+ [\d:]+ \[(?P<source>[^\]]*)\] ?)?(?P<text>.*)"
)
_ENGINE_PROCESS_PATTERN = re.compile(r"EngineCore|Worker|^core\.py")
_EXCEPTION_PATTERN = re.compile(r"[A-Za-z_][\w.]*(?:Error|Exception|Failed|Unsupported)(?::|$)")
_USAGE_ERROR_PATTERN = re.compile(r"[\w. ]+: error: (?:unrecognized|argument|ambiguous)")
_CHAIN_PATTERN = re.compile(r"The above exception was the direct cause|During handling of the above exception")
_GENERIC_PATTERN = re.compile(
    r"Engine core initialization failed|WorkerProc initialization failed|EngineDeadError|failed to be inspected"
    r"|Error raised in subprocess|RuntimeError: cancelled"
)
"""Exceptions that only report the failure of another process."""
_REMEDIES = {
    r"driver on your system is too old|driver version is insufficient|unsupported (?:display driver|toolchain)": (
        "Upgrade the NVIDIA driver (the pinned vLLM needs 580 or later), or set vllm.command to a vLLM that is built "
        "for this driver's CUDA version."
    ),
    r"KV cache is needed|larger than the (?:available|maximum number of tokens)": (
        "Lower --max-model-len in vllm.flags, raise vllm.tensor_parallel, or choose a smaller or quantized model."
    ),
    r"greater than the derived max_model_len": "Lower --max-model-len in vllm.flags to the model's context length.",
    r"Free memory on device": (
        "Stop the other processes on the GPU, set CUDA_VISIBLE_DEVICES to idle GPUs, or lower "
        "--gpu-memory-utilization in vllm.flags."
    ),
    r"out of memory|OutOfMemoryError|No available memory for the cache": (
        "Raise vllm.tensor_parallel, choose a smaller or quantized model, lower --max-num-seqs in vllm.flags, or stop "
        "the other processes on the GPU."
    ),
    r"gated repo|GatedRepoError": (
        "Request access on the model's Hugging Face page, and set HF_TOKEN to a token of that account."
    ),
    r"RepositoryNotFoundError|RevisionNotFoundError|Invalid repository ID|not a valid model identifier": (
        "Correct model.name and model.revision, or set HF_TOKEN if the repository is private."
    ),
    _USAGE_ERROR_PATTERN.pattern: "Correct vllm.flags: `vllm serve --help=all` lists the options.",
    r"Model architectures? .* (?:not supported|was supported)|does not recognize this architecture": (
        "Choose a model that this vLLM supports, or set vllm.command to a version that supports this one."
    ),
    r"\bnvcc\b|Ninja build failed": (
        "FlashInfer compiles kernels with nvcc. Set CUDA_HOME to a toolkit of vLLM's CUDA version, or remove the "
        "setting that needs FlashInfer, such as --kv-cache-dtype fp8 or VLLM_USE_FLASHINFER_SAMPLER=1."
    ),
    r"Failed to find C compiler|Python\.h|CalledProcessError.*\b(?:gcc|clang)\b": (
        "Install a C compiler and Python's headers (on Debian or Ubuntu, build-essential and python3-dev)."
    ),
    r"No space left on device": "Free some disk space, or set HF_HOME to a directory on a larger disk.",
}


@dataclass
class LoggedException:
    """An exception in a log."""

    message_lines: list[str]
    is_from_engine: bool
    """Whether the engine core or one of its workers raised it, rather than the API server."""
    cause_lines: list[str] = field(default_factory=list)
    """The messages of the exceptions that it is chained to."""

    @property
    def summary(self) -> str:
        """The type and the start of the message, on one line."""
        text = " ".join(self.message_lines[:_MAX_MESSAGE_LINE_COUNT])
        return text if len(text) <= _MAX_SUMMARY_LENGTH else f"{text[:_MAX_SUMMARY_LENGTH]}..."


def find_root_cause(log_text: str) -> LoggedException | None:
    """Return the exception in `log_text` that made the server fail, or None if the log does not have it.

    That is the first exception of the engine's processes, whose failure makes the others fail. Without one it is the
    API server's last, since the API server survives the exceptions of single requests.
    """
    # The lines of several processes are interleaved, so each logging call's lines are parsed separately.
    streams: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
    for index, line in enumerate(_COLOR_PATTERN.sub("", log_text).splitlines()):
        match = _LINE_PATTERN.fullmatch(line)
        if match and match["level"] in (None, "ERROR", "CRITICAL"):  # a warning's traceback was handled
            streams[match["process"].strip(), match["source"] or ""].append((index, match["text"]))
    indexed_exceptions = {
        index: exception
        for (process, source), lines in streams.items()
        for index, exception in _parse_exceptions(lines, bool(_ENGINE_PROCESS_PATTERN.search(process + source)))
    }
    exceptions = [indexed_exceptions[index] for index in sorted(indexed_exceptions)]
    exceptions = [exception for exception in exceptions if not _GENERIC_PATTERN.search(exception.message_lines[0])]
    engine_exceptions = [exception for exception in exceptions if exception.is_from_engine]
    return next(iter(engine_exceptions or reversed(exceptions)), None)


def find_remedy(exception: LoggedException) -> str | None:
    """Return what to do about `exception`, or None if it is not a known failure."""
    for text in ("\n".join(exception.message_lines), "\n".join(exception.cause_lines)):
        for pattern, remedy in _REMEDIES.items():
            if re.search(pattern, text):
                return remedy
    return None


def _parse_exceptions(lines: list[tuple[int, str]], is_from_engine: bool) -> list[tuple[int, LoggedException]]:
    """Return the last exception of each chain in `lines`. Each line and each exception is paired with its index."""
    exceptions: list[tuple[int, LoggedException]] = []
    cause_lines: list[str] = []
    is_in_traceback = False
    message_end_index = None
    for index, text in lines:
        if text.startswith("Traceback (most recent call last)"):
            is_in_traceback = True
        elif _CHAIN_PATTERN.match(text) and exceptions:
            _, cause = exceptions.pop()
            cause_lines = cause.cause_lines + cause.message_lines
        elif (is_in_traceback and _EXCEPTION_PATTERN.match(text)) or _USAGE_ERROR_PATTERN.match(text):
            exceptions.append((index, LoggedException([text.strip()], is_from_engine, cause_lines)))
            cause_lines = []
            is_in_traceback = False
            message_end_index = index + 1
        elif index == message_end_index and text.strip():
            exceptions[-1][1].message_lines.append(text.strip())
            message_end_index = index + 1
    return exceptions
