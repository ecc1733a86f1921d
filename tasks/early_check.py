"""Applies the gates to the first trajectories of a run, so that a failing edition stops at a low cost."""

from collections.abc import Sequence
from datetime import timedelta

from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.planning import Trajectory
from longcounsel.errors import LimitReachedError
from longcounsel.logs import get_logger

from ..infra.workers.progress_tracker import ProgressTracker

_SAMPLE_RATIO = 0.02
_MIN_SAMPLE_SIZE = 10
_MIN_CASE_COUNT = 6
logger = get_logger(__name__)


class EarlyCheck:
    """Runs at most once, when `tracker` has counted enough trajectories of `edition`."""

    def __init__(self, edition: Edition, tracker: ProgressTracker) -> None:
        self._edition = edition
        self._tracker = tracker
        self._sample_size = max(round(_SAMPLE_RATIO * len(edition.included_plan)), _MIN_SAMPLE_SIZE)
        self._is_pending = edition.config.audit.early_check

    def run_if_due(self) -> None:
        """Run the check if it is due. Raise `LimitReachedError` if it fails."""
        progress = self._tracker.progress
        if not self._is_pending or max(len(self._tracker.completed_run_ids), progress.dropped) < self._sample_size:
            return
        if progress.sessions_done > progress.sessions_planned / 2:
            return  # most of the cost is already spent, and the full audit is more informative
        completed_run_ids = set(self._tracker.completed_run_ids)
        sample = [entry for entry in self._edition.plan if entry.run_id in completed_run_ids][: 10 * self._sample_size]
        # Trajectories of one profile end together, and a few cases are not representative.
        has_few_cases = len({entry.case_id for entry in sample}) < _MIN_CASE_COUNT
        if has_few_cases and max(len(sample) / 3, progress.dropped) < self._sample_size:
            return
        self._is_pending = False
        failures = self._find_failures(sample)
        outcome = "fail" if failures else "pass"
        logger.info("The first %d trajectories %s the early check. %s", len(sample), outcome, self._format_projection())
        if failures:
            raise LimitReachedError(
                "this edition is projected to fail its gates:\n  " + "\n  ".join(failures) + "\n"
                "Start a new edition with another --out, or resume with --set audit.early_check=false"
            )

    def _find_failures(self, sample: Sequence[Trajectory]) -> list[str]:
        from longcounsel.audits.early_check import find_significant_failures  # statsmodels takes a second to import
        from longcounsel.release.read import Release
        from longcounsel.release.tables import build_session_rows, build_session_table

        edition = self._edition
        progress = self._tracker.progress
        records = edition.read_records(sample)
        table = build_session_table(row for record in records for row in build_session_rows(record, "train"))
        if table["case_id"].n_unique() < _MIN_CASE_COUNT:
            table = table.with_columns(case_id="run_id")
        # A dropped trajectory ends early, so a plain count would overstate drops while hundreds of others are running.
        mean_session_count = progress.sessions_planned / len(edition.included_plan)
        generated_count = max(progress.sessions_done / mean_session_count, len(sample))
        dropped_count = round(progress.dropped * len(sample) / generated_count) if sample else progress.dropped
        return find_significant_failures(
            Release.from_table(table), dropped_count, edition.config.audit, edition.config.dataset.language
        )

    def _format_projection(self) -> str:
        progress = self._tracker.progress
        scale = progress.sessions_planned / max(progress.sessions_done, 1)
        parts = [f"{scale * progress.spent.tokens:,.0f} tokens in all"]
        if cost := self._tracker.cost:
            parts.append(f"a cost of {scale * cost:,.2f}")
        if progress.seconds_left:
            parts.append(f"{timedelta(seconds=round(progress.seconds_left))} to go")
        return f"Projected: {', '.join(parts)}."
