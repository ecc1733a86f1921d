"""`longcounsel show`."""

from typing import Annotated, Any

import typer

from longcounsel.errors import InputError
from longcounsel.text import strip_control_characters

from ..options import ReleaseArgument
from ..output import create_console

_BAR_WIDTH = 24
"""The width in characters, one for each point of the PHQ-8 total."""


def show_trajectory(
    release: ReleaseArgument,
    run_id: Annotated[str, typer.Argument(help="A trajectory, such as 4207_cbt_079.")],
    session: Annotated[int | None, typer.Option(min=1, help="Print only this session.")] = None,
) -> None:
    """Print a trajectory: its scores as a curve, and its sessions as a chat."""
    from difflib import get_close_matches

    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    from longcounsel.phq8 import ITEMS
    from longcounsel.release.read import load_release
    from longcounsel.release.real_data import REAL_DATA_NOTICE
    from longcounsel.release.tables import get_attribute_column

    from ....infra.stores import open_store

    loaded_release = load_release(open_store(release))
    run_ids = loaded_release.runs["run_id"].to_list()
    if run_id not in run_ids:
        run_id = next((known_id for known_id in run_ids if known_id.casefold() == run_id.casefold()), run_id)
    rows = loaded_release.sessions.filter(run_id=run_id).rows(named=True)
    if not rows:
        suggestions = get_close_matches(run_id, run_ids) or run_ids[:3]
        raise InputError(f"{release} has no run {run_id}: try {', '.join(suggestions)}")
    selected_rows = [row for row in rows if session in (None, row["session_id"])]
    if not selected_rows:
        raise InputError(f"{run_id} has no session {session}: give one from 1 to {len(rows)}")

    console = create_console()
    is_real = loaded_release.is_real
    if is_real:
        console.print(REAL_DATA_NOTICE, style="dim")
    trajectory_type = rows[0]["trajectory_type"] or "one session"
    console.print(strip_control_characters(f"{run_id}: {trajectory_type}, {rows[0]['split']} split"), style="bold")
    for name in loaded_release.attribute_names:
        if value := rows[0][get_attribute_column(name)]:
            console.print(Text(strip_control_characters(f"{name}: {value}")))
    has_skipped_visit = rows[-1]["visit"] != rows[-1]["session_id"]
    headings = {"session_id": "Session"} | ({"visit": "Visit"} if has_skipped_visit else {})
    label_titles = ["PHQ-8"] if is_real else ["State", "Self-report"]

    def format_labels(row: dict[str, Any], name: str) -> list[str]:
        """Return the score of the item or total `name` in `row`, for each of `label_titles`."""
        state = row[f"state_{name}"]
        if is_real:
            return ["unknown" if state is None else str(state)]
        return [str(state), f"{row[f'self_report_{name}']:.1f}"]

    score_table = Table(*headings.values(), *label_titles, "", "Band", box=None, pad_edge=False)
    for row in rows:
        total = row["state_total"]
        bar = Text.assemble(("█" * total, "blue"), ("·" * (_BAR_WIDTH - total), "dim"))
        score_table.add_row(
            *(str(row[column]) for column in headings),
            *format_labels(row, "total"),
            bar,
            row["severity_band"],
        )
    console.print(score_table)
    turns = loaded_release.turns_of([run_id])
    for row in selected_rows:
        scores = ", ".join(f"{item} {'/'.join(format_labels(row, item))}" for item in ITEMS)
        console.print()
        console.rule(", ".join(f"{heading} {row[column]}" for column, heading in headings.items()))
        console.print(f"{'Items' if is_real else 'State/self-report'}: {scores}\n", style="dim", soft_wrap=False)
        for speaker, text in turns.filter(session_id=row["session_id"]).select("speaker", "text").rows():
            console.print(speaker, style="bold cyan" if speaker == "Client" else "bold")
            console.print(Padding.indent(Text(strip_control_characters(text)), 2), soft_wrap=False)
