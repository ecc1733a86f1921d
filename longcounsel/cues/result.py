"""The result of pruning a cue bank. This is a stored format."""

from collections import Counter
from typing import Literal

from longcounsel.config.base import Section
from longcounsel.edition.generated_files import write_generated_files
from longcounsel.edition.layout import get_bank_key, get_pruning_key
from longcounsel.phq8 import Direction, Item
from longcounsel.serialization import define_stored_keys
from longcounsel.sources.cue_bank import Cue, CueBank, CueCell
from longcounsel.sources.cue_bank_file import dump_cue_bank
from longcounsel.store import Store

PruningMethod = Literal["probe", "evidence", "proposal"]
CueVerdict = Literal["sound", "unjudged", "misleads", "wording", "duplicate"]
BankMeasure = Literal["item_exact", "profile_exact", "total_exact", "total_mae"]
BANK_MEASURE_LABELS: dict[BankMeasure, str] = {
    "item_exact": "Item exact match",
    "profile_exact": "Full-profile exact match",
    "total_exact": "Total exact match",
    "total_mae": "Total MAE",
}
_DROP_CAUSE_LABELS = {
    "misleads": "misleading",
    "wording": "for wording",
    "duplicate": "repeated",
    "unjudged": "untested",
}


class CueEvidence(Section):
    """One cue with its measurements and verdict."""

    cue: Cue
    verdict: CueVerdict = "unjudged"
    reason: str = ""
    kept: bool = True
    """A faulty cue is kept where its cell would otherwise fall below the minimum."""
    observations: int = 0
    """The number of probe answers, or of sessions in which the cue was shown."""
    reading: float | None = None
    """The score that the model gives for the cue."""
    error: float | None = None
    """The standard error of a reading that was estimated from sessions."""
    level: float | None = None
    """The reading mapped through the item's fitted scale, which is comparable with `cue.score`."""

    @property
    def is_faulty(self) -> bool:
        return self.verdict not in ("sound", "unjudged")


class CueShortfall(Section):
    """A cell with fewer usable cues than required."""

    model_config = define_stored_keys(
        item="item", score="score", direction="direction", usable_count="usable", required_count="wanted"
    )

    item: Item
    score: int
    direction: Direction | None
    usable_count: int
    required_count: int

    @property
    def cell(self) -> CueCell:
        return self.item, self.score, self.direction

    def __str__(self) -> str:
        name = " ".join(str(part) for part in self.cell if part is not None)
        return f"{name} ({self.usable_count} of {self.required_count})"


class MeanWithInterval(Section):
    """A mean with its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} [{self.low:.3f}, {self.high:.3f}]"


class BankMeasureChange(Section):
    """One measure before and after pruning, and the paired difference."""

    before: MeanWithInterval
    after: MeanWithInterval
    change: MeanWithInterval


class BankComparison(Section):
    """The measures of the original and pruned banks on the same held-out states."""

    states: int
    figures: dict[BankMeasure, BankMeasureChange]


class PruningResult(Section):
    """A pruned bank, with the evidence for each cue."""

    format: Literal[1] = 1
    method: PruningMethod
    bank: CueBank
    """The cues that were kept."""
    cues: tuple[CueEvidence, ...]
    """Every cue that was examined."""
    shortfalls: tuple[CueShortfall, ...] = ()
    comparison: BankComparison | None = None
    notes: tuple[str, ...] = ()
    """Sentences for the user, such as why nothing could be judged."""

    def format_summary(self) -> str:
        """Return a plain-text summary of the dropped cues, shortfalls, notes and held-out comparison."""
        dropped_counts = Counter(entry.verdict for entry in self.cues if not entry.kept)
        causes = ", ".join(f"{count} {_DROP_CAUSE_LABELS[verdict]}" for verdict, count in dropped_counts.most_common())
        lines = [f"Kept {len(self.bank.cues)} of {len(self.cues)} cues" + (f"; dropped {causes}." if causes else ".")]
        if retained_faulty_count := sum(entry.is_faulty and entry.kept for entry in self.cues):
            lines.append(f"Faulty cues kept so that their cells hold the minimum: {retained_faulty_count}.")
        if self.shortfalls:
            cells = ", ".join(map(str, self.shortfalls))
            lines.append(f"Cells that fall short: {cells}. Add cues, or draft some with `longcounsel cues propose`.")
        lines += self.notes
        if self.comparison:
            lines.append(f"On {self.comparison.states} held-out states, with 95% intervals:")
            lines.append(f"{'':26}{'Before':26}{'After':26}Change")
            for measure, measure_change in self.comparison.figures.items():
                lines.append(
                    f"{BANK_MEASURE_LABELS[measure]:26}{measure_change.before!s:26}{measure_change.after!s:26}{measure_change.change}"
                )
        return "\n".join(lines)

    def save_files(self, store: Store, name: str) -> None:
        """Write the bank to `store` as `name` + ".yaml", then the whole result as `name` + ".json"."""
        evidence = {
            entry.cue.id: {"text": entry.cue.text} | entry.model_dump(exclude={"cue"}, exclude_none=True)
            for entry in self.cues
        }
        bank_yaml = dump_cue_bank(self.bank, evidence, provenance=f"pruned by longcounsel ({self.method})")
        write_generated_files(
            store, {get_bank_key(name): bank_yaml, get_pruning_key(name): self.model_dump_json(indent=1).encode()}
        )
