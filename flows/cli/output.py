"""Output that several commands share."""

from typing import TYPE_CHECKING, Any

from longcounsel.text import strip_control_characters

if TYPE_CHECKING:
    from rich.console import Console


def create_console() -> "Console":
    """Return a console for standard output, with markup disabled so that brackets in text are printed literally."""
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def print_text(text: str, style: str | None = None) -> None:
    """Print `text` without its control characters, in the Rich `style` if one is given."""
    create_console().print(strip_control_characters(text), style=style)


def print_json(value: Any) -> None:
    """Print `value` as indented JSON."""
    import orjson

    print(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS).decode())
