"""What a model's name resolved to when an `OUT` first used it. This is a stored format."""

from pydantic import BaseModel

from longcounsel.config import ModelSetup
from longcounsel.config.roles import BASE_SECTION
from longcounsel.edition.layout import get_pin_key
from longcounsel.hashing import compute_digest
from longcounsel.parsing.versioned import read_versioned
from longcounsel.store import Store


class ModelPin(BaseModel):
    format: int = 1
    commit: str | None = None
    """The commit hash of the Hugging Face repository."""
    served_name: str | None = None
    """The `model` field of the server's first reply."""
    precision_flags: list[str] = []
    """The options of `vllm serve` that change the model's arithmetic, from every run, each as `--name=value`."""


def read_pin(store: Store, setup: ModelSetup) -> ModelPin:
    """Return the pin of the model of `setup` in `store`, or an empty pin if there is none."""
    remedy = "restore it, or delete it to accept the model that model.name currently resolves to"
    return read_versioned(store, _get_model_key(setup), ModelPin, remedy) or ModelPin()


def write_pin(store: Store, setup: ModelSetup, pin: ModelPin) -> None:
    """Write `pin` to `store`, under a key derived from the name and revision of the model of `setup`."""
    store.put(_get_model_key(setup), pin.model_dump_json().encode())


def _get_model_key(setup: ModelSetup) -> str:
    model = setup.config.model
    # A server may accept any name, so two roles' servers may have different models under one name.
    is_role_server = model.engine == "endpoint" and setup.section != BASE_SECTION
    return get_pin_key(compute_digest([model.name, model.revision] + [setup.section] * is_role_server))
