"""Decides once whether an edition's model runs in FP8, and records every option that changes its arithmetic."""

import re

from longcounsel.config import Config, ModelSetup
from longcounsel.edition.accounting.model_pins import read_pin, write_pin
from longcounsel.edition.layout import RESERVED_DIRECTORIES, SESSION_JOURNAL_DIRECTORY
from longcounsel.logs import get_logger
from longcounsel.store import Store

from .gpu_memory import FP8_FLAG
from .gpus import list_idle_gpus
from .server_settings import should_use_fp8
from .vllm_flags import get_flag_value

logger = get_logger(__name__)
_PRECISION_OPTIONS = (("--quantization", "-q"), ("--dtype",), ("--kv-cache-dtype",), ("--mamba-ssm-cache-dtype",))


def pin_precision(config: Config, setup: ModelSetup, store: Store) -> Config:
    """Return `config`, the engine's config for `setup`, with the option for FP8 if the edition in `store` uses it.

    The GPUs decide that only until the model has replied, so a resume on other GPUs keeps the precision.
    """
    if config.model.engine != "vllm":
        return config
    pin = read_pin(store, setup)
    is_started = pin.served_name is not None or any(map(store.list, (SESSION_JOURNAL_DIRECTORY, *RESERVED_DIRECTORIES)))
    if is_started:
        uses_fp8 = FP8_FLAG in pin.precision_flags and get_flag_value(config.vllm.flags, *_PRECISION_OPTIONS[0]) is None
    else:
        # This process sees neither the GPUs of another cluster, nor the options of another vLLM.
        is_own_server = not (config.run.ray_address or config.vllm.command)
        uses_fp8 = is_own_server and should_use_fp8(config, list_idle_gpus(config))
    if uses_fp8 and config.vllm.auto_fp8:
        logger.info("Serving %s with FP8 weights, to leave room for sessions (vllm.auto_fp8).", config.model.name)
        vllm_settings = config.vllm.model_copy(update={"flags": (*config.vllm.flags, FP8_FLAG)})
        config = config.model_copy(update={"vllm": vllm_settings})
    flags = sorted({*(pin.precision_flags if is_started else ()), *_list_precision_flags(config)})
    if flags != pin.precision_flags:
        write_pin(store, setup, pin.model_copy(update={"precision_flags": flags}))
    return config


def _list_precision_flags(config: Config) -> list[str]:
    """Return the options of `config` that change the model's arithmetic. They are published, so only names count."""
    values = {names[0]: get_flag_value(config.vllm.flags, *names) or "" for names in _PRECISION_OPTIONS}
    return [f"{name}={value}" for name, value in values.items() if re.fullmatch(r"(?!auto$)[\w.-]+", value)]
