"""Prints the sessions of `longcounsel preview` as they are generated."""

from rich.table import Table
from rich.text import Text

from longcounsel.edition.records import Session, Turn
from longcounsel.phq8 import ITEMS, State, get_severity_band
from longcounsel.text import strip_control_characters

from ...api.previews import PreviewListener, PreviewResult
from ..output import create_console, print_text


class PreviewPrinter(PreviewListener):
    def show_status(self, message: str) -> None:
        """Print `message`."""
        print_text(message, style="dim")

    def start_session(self, profile_id: str, visit: int, prompts: str) -> None:
        """Print a heading with `profile_id`, `visit` and `prompts`."""
        print_text(f"\n{profile_id}, visit {visit}, prompts: {prompts}", style="bold")

    def show_turn(self, turn: Turn) -> None:
        """Print `turn`."""
        style = "bold cyan" if turn.speaker == "Client" else "bold"
        create_console().print(Text.assemble((f"{turn.speaker}: ", style), strip_control_characters(turn.text)))

    def end_session(self, result: PreviewResult) -> None:
        """Print the experiences, scores and usage of `result`."""
        session = result.session
        usage = result.usage
        if session.experiences:
            print_text(f"\nPrivate experiences: {session.experiences}", style="dim")
        _print_scores(result.state, session)
        reasons = ", ".join(sorted({rejection.reason for rejection in session.rejections}))
        print_text(
            f"{usage.calls:,} calls, {usage.tokens_in:,} tokens in, {usage.tokens_out:,} out. "
            f"Rejected replies: {len(session.rejections)}{f' ({reasons})' if reasons else ''}.",
            style="dim",
        )


def _print_scores(state: State, session: Session) -> None:
    table = Table("Item", "State", "Self-report", box=None, pad_edge=False)
    for item, score, label in zip(ITEMS, state, session.label, strict=True):
        table.add_row(item, str(score), f"{label:.1f}")
    table.add_row("total", f"{sum(state)} ({get_severity_band(sum(state))})", f"{sum(session.label):.1f}", style="bold")
    create_console().print("", table)
