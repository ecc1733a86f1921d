"""The `sources` section of a config."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from longcounsel.config.base import Section

SourcePaths = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value or ())
]
PUBLIC_SOURCE_PREFIX = "public:"
"""Marks the name of a public source in the download cache, such as `public:nhanes`, instead of a path."""
BUILTIN_SOURCE_PREFIX = "builtin:"
SMALL_PROMPTS = f"{BUILTIN_SOURCE_PREFIX}small"
"""The entry of `sources.prompts` that selects the built-in templates for small models."""
SOURCE_ROLES = ("profiles", "courses", "symptoms", "turn_forms", "cues", "prompts")
TotalScale = Literal["phq9", "phq8"]


def _normalize_scale(value: object) -> object:
    return re.sub(r"[\s_-]", "", value).lower() if isinstance(value, str) else value


class SourceSettings(Section):
    profiles: SourcePaths = ()
    """Client profiles with their plans. As for every source, the built-in data is used if this is unset."""
    courses: SourcePaths = ()
    """For each course, a PHQ-9 total, a PHQ-8 total or eight item scores at each visit."""
    course_scale: Annotated[TotalScale, BeforeValidator(_normalize_scale)] = "phq9"
    """The scale of the totals in a courses table whose header does not name one: `phq9` or `phq8`."""
    symptoms: SourcePaths = ()
    """PHQ-9 answer vectors."""
    turn_forms: SourcePaths = ()
    """A counseling corpus, from which turn cards are drawn."""
    cues: SourcePaths = ()
    """Cue banks."""
    prompts: SourcePaths = ()
    """Templates, directories of templates or `builtin:small`, which replace the built-in ones of the same name."""
    min_age: int = Field(default=18, ge=0, le=120)
    """Use only clients whose stated age is at least this. With 0, every client is used."""
