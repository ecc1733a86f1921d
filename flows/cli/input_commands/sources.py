"""`longcounsel sources`: fetch the public sources, check any source, and rebuild the built-in tables."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from longcounsel.errors import InputError, RunError
from longcounsel.text import strip_control_characters

from ..options import ConfigArgument, JsonOption, SetOption
from ..output import create_console, print_json

if TYPE_CHECKING:
    from longcounsel.sources.public import PublicSource

SourceOption = Annotated[
    list[str] | None, typer.Option(metavar="PATH", help="Check this source instead of the config's.")
]


def fetch_sources(
    names: Annotated[list[str] | None, typer.Argument(help="psycheval, psyche-d or nhanes. All by default.")] = None,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="A base URL with the files under the publishers' names.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Download sources even if they are cached.")] = False,
) -> None:
    """Download the paper's public sources into the cache."""
    from longcounsel.config.source_settings import PUBLIC_SOURCE_PREFIX
    from longcounsel.parsing.urls import format_path
    from longcounsel.sources.public import PUBLIC_SOURCES

    names = [name.lower().removeprefix(PUBLIC_SOURCE_PREFIX) for name in names or PUBLIC_SOURCES]
    if unknown_names := [name for name in names if name not in PUBLIC_SOURCES]:
        raise InputError(f"{format_path(unknown_names[0])} is not a public source: name {', '.join(PUBLIC_SOURCES)}")
    failures = []
    for source in (PUBLIC_SOURCES[name] for name in names):
        print(f"{source.credit.name} ({source.credit.note})\n  licence: {source.credit.licence}", flush=True)
        try:
            status = "downloaded to" if _fetch_with_bar(source, mirror, force) else "already in"
        except RunError as error:
            failures.append(str(error))
            print("  failed")
            continue
        print(f"  {status} {source.path} ({'SHA-256 checked' if source.sha256 else 'no hash is known'})")
        print(f"  use it with sources.{source.role}: {PUBLIC_SOURCE_PREFIX}{source.name}")
    if failures:
        raise RunError("\n".join(failures))


def _fetch_with_bar(source: "PublicSource", mirror: str | None, force: bool) -> bool:
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    from ....infra.storage import downloads

    columns = (" ", BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=create_console()) as bar:
        bar_task = bar.add_task(source.name, total=None, visible=False)
        return downloads.fetch_public_source(
            source,
            lambda downloaded_bytes, total_bytes: bar.update(
                bar_task, completed=downloaded_bytes, total=total_bytes, visible=True
            ),
            mirror,
            force,
        )


def check_sources(
    config: ConfigArgument = "quickstart",
    overrides: SetOption = None,
    profiles: SourceOption = None,
    courses: SourceOption = None,
    symptoms: SourceOption = None,
    turn_forms: SourceOption = None,
    cues: SourceOption = None,
    prompts: SourceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Report what is used of each source, and what is left out and why. By default, check all of a config's sources."""
    from longcounsel.config.loader import load_config
    from longcounsel.config.source_settings import SOURCE_ROLES
    from longcounsel.sources.design import build_design
    from longcounsel.sources.load import load_sources, summarise_role

    role_options = zip(SOURCE_ROLES, (profiles, courses, symptoms, turn_forms, cues, prompts), strict=True)
    paths_by_role = {role: tuple(paths) for role, paths in role_options if paths}
    # Files that are checked on their own must not be truncated to the quickstart's number of visits.
    loaded_config = load_config(config, overrides, is_general=bool(paths_by_role))
    settings = loaded_config.sources.model_copy(update=paths_by_role)
    summaries = {}
    problems = []
    for role in paths_by_role or SOURCE_ROLES:
        try:
            summaries[role] = summarise_role(settings, role, loaded_config.dataset)
        except InputError as error:
            problems.append(str(error))
    dataset = loaded_config.dataset
    if not (problems or paths_by_role) and (settings.courses or dataset.match_by or dataset.courses_per_client):
        try:
            summaries["profiles"]["remarks"] += build_design(dataset, load_sources(settings, dataset)).list_remarks()
        except InputError as error:
            problems.append(str(error))
    if as_json:
        print_json(summaries)
    else:
        for role, summary in summaries.items():
            print(strip_control_characters(_format_summary(role, summary)))
    if problems:
        raise InputError("\n".join(problems))


def _format_summary(role: str, summary: dict[str, Any]) -> str:
    from longcounsel.sources.provenance import SourceOmission, format_count

    omissions = [SourceOmission(**fields) for fields in summary["omissions"]]
    counts_by_unit: Counter[str] = Counter()
    for omission in omissions:
        counts_by_unit[omission.unit] += omission.count
    counts = [format_count(count, unit) for unit, count in counts_by_unit.items()]
    if summary["left_out"] or not omissions:
        counts.insert(0, f"{sum(summary['left_out'].values()):,}")
    lines = [", ".join([f"{role}: {summary['used']:,} used", *(f"{count} left out" for count in counts)])]
    lines += [
        f"from {source['name']} ({source['note']}); licence: {source['licence']}" for source in summary["sources"]
    ]
    lines += [f"left out: {count:,} {reason}" for reason, count in summary["left_out"].items()]
    lines += [f"left out: {omission}" for omission in omissions]
    return "\n  ".join([*lines, *summary["remarks"], f"content id: {summary['content_id']}"])


def build_tables(
    nhanes: Annotated[list[str] | None, typer.Option(metavar="PATH", help="DPQ files, or a directory of them.")] = None,
    annomi: Annotated[str | None, typer.Option(metavar="PATH", help="AnnoMI-simple.csv.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The output directory.")] = Path("configs/tables"),
) -> None:
    """Rebuild the built-in tables: the simulated courses, and the counts of each source that is named."""
    from longcounsel.config.source_settings import SourceSettings
    from longcounsel.sources.builtin_tables import dump_table
    from longcounsel.sources.course_simulator import simulate_courses
    from longcounsel.sources.load import read_role
    from longcounsel.sources.provenance import SourceLoadReport

    settings = SourceSettings.model_validate({"symptoms": nhanes, "turn_forms": annomi})
    courses = simulate_courses()
    tables = {"courses": dump_table(courses, SourceLoadReport("courses", used_count=len(courses)))}
    for load_report in (SourceLoadReport(role) for role in ("symptoms", "turn_forms") if getattr(settings, role)):
        tables[load_report.role] = dump_table(read_role(settings, load_report), load_report)
    try:
        out.mkdir(parents=True, exist_ok=True)
        for role, table in tables.items():
            (out / f"{role}.json").write_bytes(table)
            print(strip_control_characters(f"wrote {out / role}.json"))
    except OSError as error:
        raise InputError(f"{out} cannot be written ({error.strerror}): choose another --out") from None
