"""`longcounsel.report`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from longcounsel.errors import InputError

from .arguments import ConfigSource, Overrides, list_strings, resolve_config
from .isolation import call_isolated

if TYPE_CHECKING:
    from longcounsel.audits.result import Audit
    from longcounsel.config import Config
    from longcounsel.release.read import Release
    from longcounsel.reporting.comparison import ReleaseComparison
    from longcounsel.store import Store


@dataclass(frozen=True)
class ReportResult:
    page: str
    """The location of the report's page."""
    audits: "dict[str, Audit]" = field(repr=False)
    """The audit of each release, by its name in the report."""
    comparison: "ReleaseComparison" = field(repr=False)
    """What differs between the recipes, and the paired differences from the first release."""
    split_changes: Mapping[str, list[list[str]]] = field(repr=False)
    """The splits in each release of every client that changes split between them."""


def report(
    *locations: str | Path,
    out: str | Path | None = None,
    reference: str | Path | Sequence[str | Path] = (),
    corpora: str | Path | Sequence[str | Path] = (),
    config: "ConfigSource | None" = None,
    overrides: Overrides = None,
    allow_remote_model: bool = False,
    quiet: bool = False,
) -> ReportResult:
    """Audit releases, and write a report that works offline. Several are compared.

    Args:
        *locations: Editions or releases.
        out: The output directory. The default is `OUT/report` for one `OUT`, and otherwise `report`.
        reference: A corpus of real counseling to compare with, instead of AnnoMI.
        corpora: Other corpora to compare with the reference.
        config: The config for the judge and the audit settings. Without it, no model is called.
        overrides: Values of `config` by dotted key.
        allow_remote_model: Let a judge on another machine read real people's data.
        quiet: Send progress to the `longcounsel` logger instead of standard error.
    """
    if not locations:
        raise InputError("give at least one edition or release")
    if overrides and not config:
        raise InputError("--set changes the config that --config names: pass --config too")
    paths = {"reference": list_strings(reference), "corpora": list_strings(corpora)}
    write_report = partial(
        _write_report,
        list_strings(locations),
        str(out) if out else None,
        resolve_config(config, overrides) if config else None,
        {key: tuple(values) for key, values in paths.items() if values},
        allow_remote_model,
    )
    return call_isolated(write_report, None, quiet)


def _write_report(
    locations: list[str],
    out: str | None,
    judge_config: "Config | None",
    corpora: dict[str, tuple[str, ...]],
    allow_remote_model: bool,
) -> ReportResult:
    from longcounsel.edition.latest import resolve_latest_edition
    from longcounsel.edition.layout import REPORT_DIRECTORY
    from longcounsel.release.read import find_release, open_release
    from longcounsel.release.real_data import check_remote_model, is_remote_model, restrict_new_files
    from longcounsel.reporting.browsing.sample import sample_releases
    from longcounsel.reporting.comparison import compare_releases, find_crossings
    from longcounsel.reporting.figures import collect_figures
    from longcounsel.reporting.page import build_display_names, write_page

    from ...infra.stores import open_store

    stores = [resolve_latest_edition(open_store(location)) for location in locations]
    release_locations = [str(find_release(store)) for store in stores]
    edition_stores = [
        store if release_location.startswith(f"{store}/") else None
        for store, release_location in zip(stores, release_locations, strict=True)
    ]
    report_store = (
        edition_stores[0].get_child(REPORT_DIRECTORY)
        if out is None and len(edition_stores) == 1 and edition_stores[0]
        else open_store(out or REPORT_DIRECTORY)
    )
    for release_location in release_locations:
        if Path(str(report_store)).resolve().is_relative_to(Path(release_location).resolve()):
            raise InputError(
                f"{report_store} is inside the release {release_location}, which must not change: choose another --out"
            )

    releases = list(map(open_release, stores))
    if judge_config:
        check_remote_model(releases, judge_config, allow_remote_model)
    allow_real_data = judge_config is not None and (allow_remote_model or not is_remote_model(judge_config))
    names = build_display_names(release_locations)
    audited_releases = []
    figures = []
    with restrict_new_files(releases):
        for name, release, store, edition_store in zip(names, releases, stores, edition_stores, strict=True):
            audit = _run_audits(release, edition_store, judge_config, corpora, allow_real_data)
            audited_releases.append((name, release, audit))
            figures.append(collect_figures(name, release, audit, store))
        crossings = find_crossings(audited_releases)
        comparison = compare_releases(audited_releases)
        page = write_page(report_store, figures, sample_releases(audited_releases), crossings, comparison)
    return ReportResult(page, {name: audit for name, _, audit in audited_releases}, comparison, crossings)


def _run_audits(
    release: "Release",
    edition_store: "Store | None",
    judge_config: "Config | None",
    corpora: dict[str, tuple[str, ...]],
    allow_real_data: bool,
) -> "Audit":
    from longcounsel.audits.result import read_audit
    from longcounsel.audits.runner import audit_release
    from longcounsel.config.audit_settings import AuditSettings
    from longcounsel.edition.layout import SNAPSHOT_KEY
    from longcounsel.edition.snapshot import open_edition
    from longcounsel.paths import get_cache_directory
    from longcounsel.store import DirectoryStore

    edition = open_edition(edition_store) if edition_store and edition_store.get(SNAPSHOT_KEY) else None
    settings = judge_config.audit if judge_config else edition.config.audit if edition else AuditSettings()
    run_audit = partial(audit_release, release, settings.model_copy(update=corpora), edition=edition)
    if judge_config is None:
        return run_audit(previous_audit=read_audit(edition_store) if edition_store else None)

    from ...infra.workers.pool import WorkerPool

    # The journals are kept, so that a repeated or resumed report repeats no model call.
    store = edition_store or DirectoryStore(get_cache_directory("reports"))
    judge = judge_config.resolve_role("judge").model
    with WorkerPool(judge_config, store, roles=["judge"]) as pool:
        return run_audit(
            job_runner=pool.get_runner("judge"),
            form_size=judge.form_size,
            model=judge.name,
            allow_real_data=allow_real_data,
        )
