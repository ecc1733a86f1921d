"""Resolves the licence of a release from `card.licence` and the licences of its sources."""

import re
from collections.abc import Sequence

from longcounsel.config import Config
from longcounsel.errors import InputError
from longcounsel.logs import get_logger
from longcounsel.sources.types import Provenance, Sources

UNSPECIFIED_LICENCE = "unspecified"
_NONCOMMERCIAL_IDS = ("cc-by-nc-4.0", "cc-by-nc-sa-4.0", "cc-by-nc-nd-4.0")
"""The licences that an adaptation of a CC BY-NC 4.0 source may have. The first is the default."""
_HUB_LICENCE_PATTERN = re.compile(
    r"cc0-1\.0|cc-by-(?:2\.0|2\.5|3\.0|4\.0)|cc-by-(?:sa|nc-nd)-[34]\.0|cc-by-nd-4\.0|cc-by-nc(?:-sa)?-[234]\.0"
    r"|cdla-sharing-1\.0|cdla-permissive-[12]\.0|odc-by|odbl|pddl|c-uda|etalab-2\.0|lgpl-lr|openrail|unlicense"
    r"|apache-2\.0|mit|bsd-[23]-clause|gpl-[23]\.0|agpl-3\.0|lgpl-(?:2\.1|3\.0)|mpl-2\.0|afl-3\.0|other|unknown"
)
"""The identifiers on the Hub's list of licences that datasets use. The Hub rejects a `license` outside its list."""
logger = get_logger(__name__)


def check_card_settings(config: Config, sources: Sources) -> None:
    """Raise `InputError` if one of `sources` forbids `card.licence` of `config`. Warn if the licence is unknown."""
    licence = resolve_licence(config.card.licence, sources.provenance)
    if "license_name" in build_licence_metadata(licence):
        logger.warning(
            "card.licence %r is not a known identifier such as cc-by-4.0, so the Hub will list it as 'other'.", licence
        )


def resolve_licence(configured_licence: str | None, provenance: Sequence[Provenance]) -> str:
    """Return the manifest's licence for `configured_licence`, the value of `card.licence`.

    Raise `InputError` if a source in `provenance` forbids it.
    """
    noncommercial_names = dict.fromkeys(source.name for source in provenance if source.is_noncommercial)
    licence = configured_licence or (_NONCOMMERCIAL_IDS[0] if noncommercial_names else UNSPECIFIED_LICENCE)
    identifier = _normalize_identifier(licence)
    if noncommercial_names and identifier not in _NONCOMMERCIAL_IDS:
        raise InputError(
            f"card.licence is {licence!r}, but CC BY-NC 4.0 applies to {' and '.join(noncommercial_names)}: "
            f"unset card.licence, set it to one of {', '.join(_NONCOMMERCIAL_IDS)}, or use other sources"
        )
    if not _HUB_LICENCE_PATTERN.fullmatch(identifier):
        return licence
    if match := _match_creative_commons(identifier):
        return f"CC {match['terms'].upper()} {match['version']}"
    return identifier


def build_licence_metadata(licence: str) -> dict[str, str]:
    """Return the keys of a dataset card's front matter for the manifest's `licence`. No value needs YAML quotes."""
    identifier = _normalize_identifier(licence)
    if licence == UNSPECIFIED_LICENCE:
        return {}
    if _HUB_LICENCE_PATTERN.fullmatch(identifier):
        return {"license": identifier}
    # The prefix keeps a name such as `2.0` or `no` a YAML string.
    slug = "-".join(["custom", *re.findall(r"[a-z0-9.]+", identifier)])
    return {"license": "other", "license_name": slug}


def get_licence_url(licence: str) -> str | None:
    """Return the URL of the manifest's `licence` if it is a Creative Commons attribution licence, or else None."""
    identifier = _normalize_identifier(licence)
    match = _match_creative_commons(identifier) if _HUB_LICENCE_PATTERN.fullmatch(identifier) else None
    return f"https://creativecommons.org/licenses/{match['terms']}/{match['version']}/" if match else None


def _normalize_identifier(licence: str) -> str:
    return re.sub(r"[\s_-]+", "-", licence.lower())


def _match_creative_commons(identifier: str) -> re.Match[str] | None:
    return re.fullmatch(r"cc-(?P<terms>by[a-z-]*)-(?P<version>\d\.\d)", identifier)
