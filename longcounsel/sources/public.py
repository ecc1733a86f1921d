"""The paper's published sources: their URLs, their licences and their paths in the download cache."""

from dataclasses import dataclass
from pathlib import Path

from longcounsel.config.source_settings import BUILTIN_SOURCE_PREFIX, PUBLIC_SOURCE_PREFIX, SMALL_PROMPTS
from longcounsel.errors import InputError
from longcounsel.parsing.urls import check_not_url, format_path
from longcounsel.paths import get_cache_directory
from longcounsel.sources.provenance import SourceCredit

PSYCHEVAL_COMMIT = "e04df535749e5bca76fcc45d9a85f3f46a082d91"
PSYCHEVAL_CREDIT = SourceCredit(
    "PsychEval",
    "CC BY-NC 4.0",
    "ECNU-ICALK, github.com/ECNU-ICALK/PsychEval",
    origin="psycheval",
    is_noncommercial=True,
)
PSYCHE_D_CREDIT = SourceCredit(
    "PSYCHE-D", "CC BY-NC 4.0", "Zenodo record 5085146", origin="psyche-d", is_noncommercial=True
)
NHANES_CREDIT = SourceCredit(
    "NHANES depression screener",
    "US government data, for statistical analysis only",
    "US National Center for Health Statistics; unweighted",
    origin="nhanes",
)


@dataclass(frozen=True)
class PublicSource:
    name: str
    role: str
    credit: SourceCredit
    url: str
    cache_name: str
    sha256: str | None = None
    """The checksum of the downloaded file, or None if it is unknown."""

    @property
    def path(self) -> Path:
        return get_cache_directory("sources") / self.cache_name


PUBLIC_SOURCES = {
    source.name: source
    for source in (
        PublicSource(
            "psycheval",
            "profiles",
            PSYCHEVAL_CREDIT,
            f"https://github.com/ECNU-ICALK/PsychEval/archive/{PSYCHEVAL_COMMIT}.tar.gz",
            "psycheval",
        ),
        PublicSource(
            "psyche-d",
            "courses",
            PSYCHE_D_CREDIT,
            "https://zenodo.org/records/5085146/files/anon_processed_df_parquet",
            "anon_processed_df_parquet",
        ),
        PublicSource(
            "nhanes",
            "symptoms",
            NHANES_CREDIT,
            "https://wwwn.cdc.gov/Nchs/Data/Nhanes/Public/2021/DataFiles/DPQ_L.xpt",
            "DPQ_L.xpt",
            "25605a02685035fe997477b31a0991cca2776b0f72f24a8e61ac5b018456304b",
        ),
    )
}


def resolve_source_path(configured_path: str, role: str) -> str:
    """Return `configured_path`, or the path of the cached download if it names a `public:` source.

    Raise `InputError` if it is a URL, does not exist, or names a public or built-in source that is not for `role`.
    """
    if configured_path.startswith(BUILTIN_SOURCE_PREFIX):
        if (role, configured_path) != ("prompts", SMALL_PROMPTS):
            raise InputError(
                f"sources.{role} cannot be {format_path(configured_path)}; there is {SMALL_PROMPTS} for prompts"
            )
        return configured_path
    if not configured_path.startswith(PUBLIC_SOURCE_PREFIX):
        check_not_url(configured_path, f"sources.{role}")
        if not configured_path or not Path(configured_path).exists():
            raise InputError(
                f"sources.{role}: {format_path(configured_path)!r} does not exist; "
                "check the path, or unset it to use the built-in source"
            )
        return configured_path
    source = PUBLIC_SOURCES.get(configured_path.removeprefix(PUBLIC_SOURCE_PREFIX).lower())
    if source is None or source.role != role:
        known_sources = ", ".join(
            f"{PUBLIC_SOURCE_PREFIX}{source.name} for {source.role}" for source in PUBLIC_SOURCES.values()
        )
        raise InputError(f"sources.{role} cannot be {format_path(configured_path)}; there are {known_sources}")
    if not source.path.exists():
        raise InputError(
            f"sources.{role} is {configured_path}, which is not downloaded yet: run `longcounsel sources fetch`"
        )
    return str(source.path)
