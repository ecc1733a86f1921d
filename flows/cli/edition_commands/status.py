"""`longcounsel status`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from longcounsel.errors import InputError
from longcounsel.text import strip_control_characters

from ..options import JsonOption
from ..output import create_console, print_json, print_text

if TYPE_CHECKING:
    from longcounsel.edition.accounting.progress import Progress
    from longcounsel.release.format import Manifest
    from longcounsel.store import Store


@dataclass(frozen=True)
class _EditionStatus:
    location: str
    progress: "Progress"
    manifest: "Manifest | None"
    cost: float | None

    def build_summary(self) -> dict[str, Any]:
        """Return the JSON fields that both the newest edition and each entry of `editions` have."""
        quality = self.manifest.quality if self.manifest else {}
        return self.progress.model_dump(include={"state", "error", "sessions_planned", "sessions_done", "dropped"}) | {
            "trajectories": self.progress.trajectories_planned,
            "published": self.manifest is not None,
            "passed": quality.get("passed"),
            "verdict": quality.get("verdict"),
            "cost": self.cost,
            "out": self.location,
        }


def show_status(
    out: Annotated[str, typer.Argument(help="The --out of a run, a schedule or an import.")],
    as_json: JsonOption = False,
) -> None:
    """Show the progress of a run, or the editions of a schedule."""
    from longcounsel.edition.latest import list_scheduled_editions
    from longcounsel.edition.layout import SNAPSHOT_KEY

    from ....infra.stores import open_store

    store = open_store(out)
    if _show_import_status(store, as_json):
        return
    edition_names = [] if store.get(SNAPSHOT_KEY) else list_scheduled_editions(store)
    status = _read_status(store.get_child(edition_names[-1]) if edition_names else store)
    editions = _summarize_editions(store, edition_names, status) if edition_names else []
    if as_json:
        fields = status.progress.model_dump(
            mode="json", exclude={"timeline", "trajectories_planned", "sessions_skipped"}
        )
        print_json(fields | status.build_summary() | ({"editions": editions} if editions else {}))
        return
    if editions:
        _print_editions(editions)
    _print_status(status)


def _show_import_status(store: "Store", as_json: bool) -> bool:
    """Print what the release in `store` holds and return True if it is an imported one. Otherwise return False."""
    from longcounsel.release.format import MANIFEST_FILE, REAL_DATA_FIELD

    if store.get(MANIFEST_FILE) is None:
        return False
    from longcounsel.importing.write import describe_import  # it imports polars
    from longcounsel.release.read import read_manifest
    from longcounsel.release.real_data import REAL_DATA_NOTICE

    if not ((manifest := read_manifest(store)) and manifest.imported):
        return False
    if as_json:
        fields = manifest.model_dump(include={"content_id", "counts"}) | manifest.imported.model_dump()
        print_json({"state": "imported", REAL_DATA_FIELD: True, **fields, "out": str(store)})
    else:
        heading = f"imported: {manifest.imported.corpus}, release {manifest.content_id}"
        print_text("\n".join([heading, *describe_import(manifest), REAL_DATA_NOTICE]))
    return True


def _read_status(store: "Store") -> _EditionStatus:
    from longcounsel.edition import layout
    from longcounsel.edition.accounting.ledger import read_ledger
    from longcounsel.edition.accounting.progress import Progress, read_progress
    from longcounsel.edition.checkpoints import normalize_run_ids
    from longcounsel.edition.snapshot import require_last_config
    from longcounsel.parsing.versioned import read_versioned
    from longcounsel.release.format import MANIFEST_FILE, Manifest

    from ....infra.storage.lock import is_store_locked

    config = require_last_config(store)
    progress = read_progress(store) or Progress(state="stopped")
    if progress.trajectories_planned is None:  # an earlier version wrote it, whose trajectories had equal lengths
        progress.trajectories_planned = progress.sessions_planned // config.dataset.sessions
        progress.sessions_skipped = progress.dropped * config.dataset.sessions
    # Checkpoints are counted by name here. A run also reads each one, and regenerates damaged ones.
    excluded_run_ids = normalize_run_ids(config.filter.exclude)
    run_ids = map(layout.parse_session_run_id, store.list(layout.SESSIONS_DIRECTORY))
    checkpoint_count = sum(run_id.casefold() not in excluded_run_ids for run_id in run_ids)
    progress.sessions_done = min(checkpoint_count, progress.sessions_planned or checkpoint_count)
    manifest = read_versioned(
        store.get_child(layout.RELEASE_DIRECTORY), MANIFEST_FILE, Manifest, "run again to rewrite it", is_derived=True
    )
    is_complete = manifest and progress.sessions_done >= progress.sessions_planned - progress.sessions_skipped
    if (progress.state == "running" and not is_store_locked(store)) or (
        progress.state == "complete" and not is_complete
    ):
        progress.state = "stopped"
    ledger = read_ledger(store)
    progress.spent = ledger.sum_usage()
    return _EditionStatus(str(store), progress, manifest, ledger.sum_cost(config))


def _summarize_editions(root: "Store", names: list[str], newest_status: _EditionStatus) -> list[dict[str, Any]]:
    """Return a summary of each edition in `names`. One that cannot be read has the state `unreadable`."""
    from longcounsel.edition.latest import read_latest_pointer
    from longcounsel.store import map_concurrently

    def summarize_edition(name: str) -> dict[str, Any]:
        store = root.get_child(name)
        try:
            return (newest_status if name == names[-1] else _read_status(store)).build_summary()
        except InputError as error:
            empty_summary = dict.fromkeys(newest_status.build_summary())
            return empty_summary | {"state": "unreadable", "error": str(error), "out": str(store)}

    pointer = read_latest_pointer(root)
    return [
        {"name": name, "is_latest": pointer is not None and pointer.edition == name} | summary
        for name, summary in zip(names, map_concurrently(root, summarize_edition, names), strict=True)
    ]


def _print_editions(editions: list[dict[str, Any]]) -> None:
    from rich.table import Column, Table

    def format_number(value: float | None, specification: str = ",") -> str:
        return "-" if value is None else format(value, specification)

    number_columns = (Column(title, justify="right") for title in ("Trajectories", "Sessions", "Cost"))
    table = Table(Column("Edition", no_wrap=True), "State", "Verdict", *number_columns, box=None, pad_edge=False)
    for edition in editions:
        table.add_row(
            edition["name"] + " *" * edition["is_latest"],
            edition["state"],
            {True: "passed", False: "failed", None: "-"}[edition["passed"]],
            format_number(edition["trajectories"]),
            format_number(edition["sessions_done"]),
            format_number(edition["cost"], ",.2f"),
        )
    console = create_console()
    console.print(table)
    if any(edition["is_latest"] for edition in editions):
        console.print("* The latest edition, which commands read when they are given the root.")
    console.print(f"\nThe newest of {len(editions):,} scheduled editions is {editions[-1]['name']}.")


def _print_status(status: _EditionStatus) -> None:
    from longcounsel.edition.layout import RELEASE_DIRECTORY

    from ...lifecycle.progress_display import build_replica_table, format_throughput

    console = create_console()
    progress = status.progress
    usage = progress.spent
    console.print(f"{progress.state}: {progress.sessions_done:,} of {progress.sessions_planned:,} sessions")
    console.print(
        format_throughput(progress) if progress.state == "running" else f"{progress.dropped} trajectories dropped"
    )
    console.print(
        f"Spent: {usage.calls:,} calls, {usage.tokens_in:,} tokens in ({usage.tokens_cached:,} cached), "
        f"{usage.tokens_out:,} out" + (f", at a cost of {status.cost:,.2f}" if status.cost is not None else "")
    )
    if progress.replicas:
        console.print(build_replica_table(progress))
    if progress.error:
        console.print(strip_control_characters(progress.error), style="red")
    if status.manifest:
        console.print(f"Release: {status.location}/{RELEASE_DIRECTORY}")
        if failure := status.manifest.describe_failure():
            console.print(strip_control_characters(failure), style="red")
