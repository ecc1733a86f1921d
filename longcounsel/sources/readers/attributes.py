"""Validates the attributes of profiles. They are published, so they are limited to short labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from longcounsel.errors import InputError
from longcounsel.parsing.files import convert_to_snake_case
from longcounsel.sources.provenance import SourceLoadReport, join_names
from longcounsel.sources.types import Profile
from longcounsel.text import strip_control_characters

MAX_ATTRIBUTE_COUNT = 50
MAX_ATTRIBUTE_CHARACTERS = 60
MAX_ATTRIBUTE_WORDS = 8


def normalize_attributes(attributes: Mapping[Any, Any], location: str) -> dict[str, str]:
    """Return the non-empty `attributes` as text, by snake_case name in sorted order.

    Raise an `InputError` that names `location` if a name is invalid or repeated, or a value is not a short label.
    """
    if len(attributes) > MAX_ATTRIBUTE_COUNT:
        raise InputError(f"{location} is over the limit of {MAX_ATTRIBUTE_COUNT} attributes: remove some")
    labels = {}
    for key, value in attributes.items():
        name = convert_to_snake_case(str(key))
        if not 0 < len(name) <= MAX_ATTRIBUTE_CHARACTERS or name in labels:
            raise InputError(
                f"{location}: the attribute name {key!r:.80} is repeated, or is not 1 to {MAX_ATTRIBUTE_CHARACTERS} "
                "letters and digits; rename it"
            )
        words = strip_control_characters("" if value is None else str(value)).split()
        labels[name] = " ".join(words)
        if (
            isinstance(value, dict | list)
            or len(words) > MAX_ATTRIBUTE_WORDS
            or len(labels[name]) > MAX_ATTRIBUTE_CHARACTERS
        ):
            raise InputError(
                f"{location}: {name} would be published as an attribute, but is not a label of at most "
                f"{MAX_ATTRIBUTE_WORDS} words and {MAX_ATTRIBUTE_CHARACTERS} characters; move the text to intake or "
                "background, or remove it (a column whose header starts with # is not read)"
            )
    return {name: label for name, label in sorted(labels.items()) if label}


def count_attribute_values(attribute_sets: Iterable[Mapping[str, str]]) -> dict[str, dict[str, int]]:
    """Return, for each attribute name in `attribute_sets`, the count of each value in descending order."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for attributes in attribute_sets:
        for name, value in attributes.items():
            counts[name][value] += 1
    return {name: dict(value_counts.most_common()) for name, value_counts in sorted(counts.items())}


def unify_attribute_values(profiles: tuple[Profile, ...], load_report: SourceLoadReport) -> tuple[Profile, ...]:
    """Return `profiles` with the most common spelling of attribute values that differ only in letter case.

    Each attribute is listed with its values in a remark of `load_report`.
    """
    spellings: dict[tuple[str, str], str] = {}
    for name, value_counts in count_attribute_values(profile.attributes for profile in profiles).items():
        for value in value_counts:
            spellings.setdefault((name, value.casefold()), value)
    unified_profiles = []
    for profile in profiles:
        attributes = {name: spellings[name, value.casefold()] for name, value in profile.attributes.items()}
        unified_profiles.append(profile.model_copy(update={"attributes": attributes}) if attributes else profile)
    for name, value_counts in count_attribute_values(profile.attributes for profile in unified_profiles).items():
        values = join_names([f"{value} ({count:,})" for value, count in value_counts.items()])
        load_report.remarks.append(f"published as the attribute {name}: {values}")
    return tuple(unified_profiles)
