"""Assembles the page: as one offline file with its data, or as the viewer's shell, which fetches its data."""

import base64
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import orjson

from longcounsel.audits.result import Audit
from longcounsel.edition.generated_files import write_generated_files
from longcounsel.edition.layout import RELEASE_DIRECTORY, REPORT_DATA_KEY, REPORT_DIRECTORY, REPORT_PAGE_KEY
from longcounsel.edition.review.flags import MAX_NOTE_LENGTH
from longcounsel.edition.split import SPLITS
from longcounsel.hashing import compute_checksum
from longcounsel.phq8 import BANDS, ITEMS, TRAJECTORY_TYPES, WORDING
from longcounsel.release.read import Release
from longcounsel.release.real_data import REAL_DATA_NOTICE
from longcounsel.reporting.browsing.sample import sample_releases
from longcounsel.reporting.comparison import ReleaseComparison
from longcounsel.reporting.figures import ReleaseFigures, ReportData, collect_figures
from longcounsel.reporting.summary import create_environment, render_summary
from longcounsel.store import Store

_STYLESHEETS = ("base.css", "summary.css", "browser.css", "print.css")
_ITEM_TITLES = {"anhedonia": "Loss of interest", "self_worth": "Self-worth", "psychomotor": "Slowed or restless"}


def write_report(store: Store, release: Release, audit: Audit) -> str:
    """Write the report of `release` and `audit` under `report/` in `store`, and return the page's location."""
    (name,) = build_display_names([str(store)])
    figures = collect_figures(name, release, audit, store)
    return write_page(store.get_child(REPORT_DIRECTORY), [figures], sample_releases([(name, release, audit)]))


def build_display_names(locations: Sequence[str]) -> list[str]:
    """Return a distinct name for each of `locations`. It is only a directory's name, since the page may be shared."""
    paths = [Path(location).resolve() for location in locations]
    names = [path.parent.name if path.name == RELEASE_DIRECTORY else path.name for path in paths]
    return [name + f" ({number})" * (names.count(name) > 1) for number, name in enumerate(names, 1)]


def write_page(
    directory: Store,
    releases: Sequence[ReleaseFigures],
    samples: Sequence[dict[str, Any]],
    crossings: Mapping[str, list[list[str]]] | None = None,
    comparison: ReleaseComparison | None = None,
) -> str:
    """Write the offline page and its JSON for one or more `releases` to `directory`, and return the page's location.

    `samples` is the result of `browsing.sample.sample_releases`, `crossings` that of `comparison.find_crossings`, and
    `comparison` that of `comparison.compare_releases`.
    """
    report = ReportData(releases=list(releases), comparison=comparison if len(releases) > 1 else None)
    html = render_page(
        [release.name for release in releases],
        any(release.is_real for release in releases),
        render_summary(report, crossings, len(releases)),
        samples,
    )
    write_generated_files(
        directory, {REPORT_DATA_KEY: report.model_dump_json(indent=1).encode(), REPORT_PAGE_KEY: html.encode()}
    )
    return f"{directory}/{REPORT_PAGE_KEY}"


def render_page(
    names: Sequence[str], has_real_data: bool, summary: str = "", samples: Sequence[dict[str, Any]] | None = None
) -> str:
    """Return the page for the releases with `names`. `has_real_data` selects the notice for real people's data.

    The offline file has the markup `summary` and the transcripts in `samples`. Without `samples`, it is the viewer's.
    """
    assets = files("longcounsel.reporting") / "page"
    # An import map of data URIs lets the scripts be ES modules in a single file, with no build step.
    imports = {
        f"report/{script.name}": f"data:text/javascript;base64,{base64.b64encode(script.read_bytes()).decode()}"
        for script in sorted((assets / "scripts").iterdir(), key=str)
        if script.name.endswith(".js")
    }
    items = [
        {"title": _ITEM_TITLES.get(item, item.replace("_", " ").capitalize()), "wording": WORDING[item]}
        for item in ITEMS
    ]
    data = _encode_script_json({"items": items, "bands": BANDS, "names": names, "releases": samples})
    return (
        create_environment()
        .get_template("page.j2")
        .render(
            names=names,
            is_offline=samples is not None,
            notice=REAL_DATA_NOTICE if has_real_data else None,
            summary=summary,
            data=data,
            style="".join((assets / "styles" / name).read_text("utf-8") for name in _STYLESHEETS),
            import_map=_encode_script_json({"imports": imports}),
            # No text in the page can contain a hash of that text, so the nonce is unguessable and also reproducible.
            nonce=compute_checksum((summary + data).encode()),
            BANDS=BANDS,
            TYPES=TRAJECTORY_TYPES,
            SPLITS=SPLITS,
            MAX_NOTE_LENGTH=MAX_NOTE_LENGTH,
        )
    )


def _encode_script_json(value: Any) -> str:
    """Return `value` as JSON with `<` escaped, so that no string in it can close the enclosing script element."""
    return orjson.dumps(value).decode().replace("<", "\\u003c")
