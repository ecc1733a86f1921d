"""Creates the engine that a config names."""

from longcounsel.config import Config

from .base import Engine
from .credentials import Credentials


def create_engine(config: Config, url: str | None, credentials: Credentials) -> Engine:
    """Return an engine, not yet started, for `url` and `credentials`, or else for `config.model.engine`."""
    if url:
        from .endpoint import EndpointEngine

        return EndpointEngine(url, config, credentials)
    if config.model.engine == "vllm":
        from .vllm import VllmEngine

        return VllmEngine(config)
    from .cpu import CpuEngine

    return CpuEngine(config.model)
