"""Prints the summary of a completed run."""

from typing import TYPE_CHECKING

from ..output import print_text

if TYPE_CHECKING:
    from ...api.generation import RunResult

_SHOWN_TURN_COUNT = 4


def print_run_summary(result: "RunResult") -> None:
    """Print the first turns and the verdict of `result`, and where its files are."""
    from longcounsel.audits.base import format_estimate

    trajectory = result.first_trajectory
    scores = f"state {sum(trajectory.states[0])}, self-report {sum(result.first_session.label):.1f}"
    print_text(f"\n{trajectory.run_id}, session 1 ({scores})", style="bold")
    for turn in result.first_session.turns[:_SHOWN_TURN_COUNT]:
        print_text(f"  {turn.speaker}: {turn.text}")
    print_text(f"\nKept {len(result.run_ids):,} of {result.planned_count:,} trajectories.")
    total_mae = format_estimate(result.audit.fidelity.overall.total_mae)
    print_text(f"Label fidelity (self-report against state): total MAE {total_mae}.")
    print_text(result.audit.format_summary(), style="green" if result.passed else "red")
    print_text(f"Release: {result.release}")
    print_text(f"Report:  {result.report}")
