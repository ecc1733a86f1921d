"""`longcounsel cues`: prunes a cue bank on a model, or has the model add to it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from longcounsel.errors import RunError
from longcounsel.text import strip_control_characters

from ...lifecycle.log_handlers import open_run_log
from ..options import ConfigArgument, JsonOption, SetOption
from ..output import print_json

if TYPE_CHECKING:
    from longcounsel.store import Store


OutOption = Annotated[
    str, typer.Option("--out", help="A directory or s3://... for the bank, its evidence and the journal.")
]
DEFAULT_OUTPUT = "cue-pruning"


def prune_cue_bank(
    config: ConfigArgument = "quickstart",
    out: OutOption = DEFAULT_OUTPUT,
    overrides: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Lint and probe each cue on the config's model, and drop those that mislead. Run again to resume."""
    _update_bank(config, overrides, out, as_json, per_cell=None)


def propose_new_cues(
    config: ConfigArgument = "quickstart",
    out: OutOption = DEFAULT_OUTPUT,
    per_cell: Annotated[
        int, typer.Option(min=1, max=100, help="Draft cues for cells with fewer good cues than this.")
    ] = 8,
    overrides: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Prune, then have the model draft cues for cells that have too few. Drafts are linted and probed too."""
    _update_bank(config, overrides, out, as_json, per_cell)


def _update_bank(config_name: str, overrides: list[str] | None, out: str, as_json: bool, per_cell: int | None) -> None:
    from longcounsel.config.loader import load_config
    from longcounsel.sources.load import load_sources

    from ....infra.orchestration.server import connect_prefect
    from ....infra.storage.lock import lock_store
    from ....infra.stores import open_store
    from ....infra.workers.pool import WorkerPool

    config = load_config(config_name, overrides)
    sources = load_sources(config.sources, config.dataset)
    store = open_store(out, config.run.outage_timeout)
    pool = WorkerPool(config, store, roles=["client"])
    with lock_store(store), open_run_log("cues"), connect_prefect(), pool as active_pool:
        from ...prune_cues import run_pruning_flow

        pruning, bank_location = run_pruning_flow(config, sources, active_pool, store, per_cell)
    if as_json:
        print_json(pruning.model_dump(mode="json"))
    else:
        print(strip_control_characters(f"{pruning.format_summary()}\n{_format_hint(store, bank_location)}"))


def _format_hint(store: "Store", location: str) -> str:
    """Return the option that uses the bank at `location` in `store`. Sources are local, so one on S3 is copied."""
    from longcounsel.config.loader import format_path_override
    from longcounsel.sources.cue_bank_file import cache_cue_bank
    from longcounsel.store import DirectoryStore

    path = Path(location)
    if isinstance(store, DirectoryStore):
        return f"To generate with this bank: {format_path_override('sources.cues', path)}"
    if (content := store.get(path.name)) is None:
        raise RunError(f"{location} was deleted after it was written: run again")
    option = format_path_override("sources.cues", cache_cue_bank(content, path.name))
    return f"The bank is {location}. To generate with its local copy: {option}"
