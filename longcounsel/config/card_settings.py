"""The `card` section of a config."""

from pydantic import Field, field_validator

from longcounsel.config.base import Section
from longcounsel.config.source_settings import SourcePaths
from longcounsel.text import strip_control_characters


def _normalize_line(text: str) -> str:
    return " ".join(strip_control_characters(text).split())


class CardSettings(Section):
    title: str | None = Field(default=None, max_length=200)
    """The dataset's title."""
    authors: SourcePaths = ()
    """The names of the dataset's authors."""
    licence: str | None = Field(default=None, max_length=100)
    """The dataset's licence, as an identifier such as `cc-by-4.0`."""
    citation: str | None = Field(default=None, max_length=10_000)
    """How to cite the dataset, as text or BibTeX."""
    text: str | None = Field(default=None, max_length=100_000)
    """Your own Markdown, which follows the card's summary."""

    @field_validator("title", "licence")
    @classmethod
    def _normalize_single_line(cls, text: str | None) -> str | None:
        return _normalize_line(text or "") or None

    @field_validator("authors")
    @classmethod
    def _normalize_authors(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, map(_normalize_line, names)))

    @field_validator("citation", "text")
    @classmethod
    def _normalize_multiline(cls, text: str | None) -> str | None:
        return strip_control_characters(text or "").lstrip("\n").rstrip() or None
