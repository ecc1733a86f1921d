"""The flow behind `longcounsel cues`: prunes or extends a bank outside any edition."""

from prefect import flow

from longcounsel.config import Config
from longcounsel.cues.probe import prune_by_probe
from longcounsel.cues.propose import propose_cues
from longcounsel.cues.result import PruningResult
from longcounsel.edition.layout import PROPOSED_STEM, PRUNED_STEM, get_bank_key
from longcounsel.sources.types import Sources
from longcounsel.store import Store

from ..infra.workers.pool import WorkerPool
from .lifecycle.progress_display import log_call_counts


def run_pruning_flow(
    config: Config, sources: Sources, pool: WorkerPool, store: Store, per_cell: int | None
) -> tuple[PruningResult, str]:
    """Probe the cue bank of `sources` with `config` on `pool`, and return the result and the new bank's location.

    The files are written to `store`. With `per_cell`, the model also drafts cues for cells that have fewer good cues
    than that. The journal is kept, so that after a few cues are edited only those are probed again.
    """
    stem = PROPOSED_STEM if per_cell else PRUNED_STEM
    log_call_counts(pool)

    # No parameters: Prefect would copy the sources and the config's URLs into its database.
    @flow(name="propose-cues" if per_cell else "prune-cues", description=f"Writes {store}/{get_bank_key(stem)}")
    def update_bank() -> PruningResult:
        runner = pool.get_runner("client")
        pruning = (
            propose_cues(sources, config, runner, per_cell) if per_cell else prune_by_probe(sources, config, runner)
        )
        pruning.save_files(store, stem)
        return pruning

    return update_bank(), f"{store}/{get_bank_key(stem)}"
