"""The usage ledger: every model call that was paid for on one `OUT`. This is a stored format.

Each writer keeps its own running total under `ledger/`, so that no two processes write the same key.
"""

from dataclasses import astuple, dataclass

from pydantic import BaseModel, Field

from longcounsel.config import Config, PriceSettings
from longcounsel.config.roles import BASE_SECTION
from longcounsel.edition.accounting.progress import read_progress
from longcounsel.edition.layout import LEDGER_DIRECTORY, LEDGER_KEY_PATTERN, get_ledger_key
from longcounsel.llm.protocol import Usage, sum_usage
from longcounsel.parsing.versioned import read_versioned
from longcounsel.store import Store, map_concurrently


class LedgerEntry(BaseModel):
    format: int = 1
    model: str = ""
    prices: PriceSettings | None = None
    usage: Usage = Field(default_factory=Usage)
    section: str = BASE_SECTION
    """The config section of the model, such as `roles.judge`."""
    counts_toward_default_cap: bool = False
    """True for the calls that a run's estimate covers. Those of `evaluate` and `report` are not among them."""


@dataclass(frozen=True)
class Ledger:
    entries: list[LedgerEntry]
    unrecorded: Usage
    """Usage in `progress.json` that `entries` lack: all usage of a 0.1.0 edition, or that of a lost entry."""

    def sum_usage(self) -> Usage:
        """Return the total usage of all entries, including `unrecorded`."""
        return sum_usage([self.unrecorded, *(entry.usage for entry in self.entries)])

    def sum_cost(self, config: Config) -> float | None:
        """Return the cost at the prices in `config`, or None if it has none. A role without prices adds nothing.

        The calls of a model that `config` does not use keep their own prices.
        """
        current_prices = {
            (setup.section, setup.config.model.name): setup.config.prices for setup in config.list_model_setups()
        }
        if not any(current_prices.values()):
            return None
        return sum(
            prices.compute_cost(entry.usage)
            for entry in (LedgerEntry(usage=self.unrecorded), *self.entries)
            if (
                prices := current_prices.get(
                    (entry.section, entry.model), entry.prices or _get_default_prices(entry, config)
                )
            )
        )


def _get_default_prices(entry: LedgerEntry, config: Config) -> PriceSettings | None:
    return config.prices if entry.section == BASE_SECTION else None


def read_ledger(store: Store) -> Ledger:
    """Return the newest ledger entry of each writer in `store`, and the usage that only `progress.json` counts."""
    # Progress is read first, so that a concurrent run cannot make it newer than the entries.
    progress = read_progress(store)
    matches = [match for key in store.list(LEDGER_DIRECTORY) if (match := LEDGER_KEY_PATTERN.fullmatch(key))]
    slot_entries = map_concurrently(
        store, lambda match: read_versioned(store, match[0], LedgerEntry, "restore it", is_derived=True), matches
    )
    newest_by_writer: dict[str, LedgerEntry] = {}
    for match, entry in zip(matches, slot_entries, strict=True):
        if entry and entry.usage.calls >= newest_by_writer.get(match["writer"], entry).usage.calls:
            newest_by_writer[match["writer"]] = entry
    entries = list(newest_by_writer.values())
    ledger_totals = astuple(Ledger(entries, Usage()).sum_usage())
    progress_totals = astuple(progress.spent if progress else Usage())
    return Ledger(
        entries,
        Usage(
            *(
                max(0, progress_total - ledger_total)
                for progress_total, ledger_total in zip(progress_totals, ledger_totals, strict=True)
            )
        ),
    )


def store_unrecorded_usage(store: Store, ledger: Ledger) -> None:
    """Write `ledger.unrecorded` to `store` as an entry, so that later model calls add to it.

    This is idempotent: a repeated call writes the same key.
    """
    if ledger.unrecorded.calls:
        entry = LedgerEntry(usage=ledger.unrecorded)
        store.put(get_ledger_key(f"before-{ledger.sum_usage().calls}"), entry.model_dump_json().encode())
