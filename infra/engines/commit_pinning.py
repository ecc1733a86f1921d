"""Pins a model's commit and served name at first use, so that one `OUT` never mixes two models under one name."""

from pathlib import Path

from longcounsel.config import Config, ModelSetup
from longcounsel.edition.accounting.model_pins import read_pin, write_pin
from longcounsel.logs import get_logger
from longcounsel.store import Store

from ..environment import disable_telemetry

logger = get_logger(__name__)


def pin_commit(setup: ModelSetup, store: Store) -> Config:
    """Return the config of `setup` with `model.revision` set to the commit pinned in `store`.

    The first call resolves the pin.
    """
    config = setup.config
    model = config.model
    is_repository = model.engine != "endpoint" and model.name.count("/") == 1 and not Path(model.name).exists()
    if not is_repository or any(flag.startswith("--revision") for flag in config.vllm.flags):
        return config
    pin = read_pin(store, setup)
    if pin.commit is None:
        pin.commit = _resolve_commit(model.name, model.revision)
        write_pin(store, setup, pin)
    return config.model_copy(update={"model": model.model_copy(update={"revision": pin.commit or model.revision})})


def _resolve_commit(repository: str, revision: str | None) -> str | None:
    """Return the commit of `revision`, or None if it cannot be resolved.

    The locally cached commit is preferred, since an edition that started without a pin has been using it.
    """
    disable_telemetry()
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached_path = try_to_load_from_cache(repository, "config.json", revision=revision)
        path = (
            cached_path
            if isinstance(cached_path, str)
            else hf_hub_download(repository, "config.json", revision=revision)
        )
    except Exception as error:  # the workers may have access that the driver lacks
        logger.warning(
            "could not resolve the commit of %s (%s). The next start tries again.", repository, type(error).__name__
        )
        return None
    return Path(path).parent.name
