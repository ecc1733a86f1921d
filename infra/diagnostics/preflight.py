"""The cheap checks that a run makes itself. Each worker also checks its own node, and probes its server."""

from longcounsel.config import ModelSetup
from longcounsel.edition.layout import SNAPSHOT_KEY
from longcounsel.estimate import RunEstimate
from longcounsel.store import DirectoryStore, Store

from ..engines.failures import check_context_length, qualify_errors
from ..hardware.assessment import Assessment, raise_first_failure
from .machine_checks import check_memory, read_context_length
from .store_checks import assess_store_space


def check_local_engine(setup: ModelSetup, context_tokens: int) -> None:
    """Raise `RunError` if the engine of `setup` clearly lacks memory, or a context of `context_tokens`."""
    with qualify_errors(setup):
        results = [result for result in check_memory(setup.config) if result.name == "Memory"]
        raise_first_failure(Assessment(result.status, result.detail, result.remedy) for result in results)
        if context_tokens:
            check_context_length(read_context_length(setup.config), context_tokens)


def check_free_space(store: Store, estimate: RunEstimate) -> None:
    """Raise `RunError` if `store` is a directory with no edition yet, and has no room for that of `estimate`."""
    if isinstance(store, DirectoryStore) and store.get(SNAPSHOT_KEY) is None:
        raise_first_failure(assess_store_space(store, estimate.stored_bytes))
