"""Renders the report's sections, from the verdict to the leaderboard, as HTML in which every value is escaped."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined

from longcounsel.audits.base import UnavailableAudit
from longcounsel.audits.gates import GATES
from longcounsel.audits.measures import REALISM_MEASURES, SNIPPET_TURN_COUNT
from longcounsel.audits.realism.equivalence import EQUIVALENCE_MARGIN, MIN_DIALOGUE_COUNT
from longcounsel.cues import result as cues
from longcounsel.release.real_data import REAL_DATA_NOTICE
from longcounsel.reporting import plots
from longcounsel.reporting.breakdowns import iter_breakdown_tables
from longcounsel.reporting.comparison import PAIRED_MEASURE_TITLES
from longcounsel.reporting.figures import ReportData
from longcounsel.reporting.ranked_rows import rank_rows
from longcounsel.scoring.export import select_measured_metrics
from longcounsel.scoring.metrics import ALL_METRIC_TITLES, METRIC_TITLES, MONITORING_METRICS


def create_environment() -> Environment:
    """Return a Jinja environment for the templates in `page/`, which escapes every value."""
    environment = Environment(
        loader=PackageLoader("longcounsel.reporting", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["unavailable"] = lambda result: isinstance(result, UnavailableAudit)
    environment.filters["number"] = lambda value, spec=".2f": "–" if value is None else format(value, spec)
    environment.filters["words"] = lambda name: name.replace("_", " ").capitalize()
    environment.filters["metric_title"] = ALL_METRIC_TITLES.__getitem__
    environment.filters["prefix"] = lambda text, prefix: prefix + text
    return environment


def render_summary(report: ReportData, crossings: Mapping[str, list[list[str]]] | None, page_release_count: int) -> str:
    """Return the sections of `report`. `crossings` is the result of `comparison.find_crossings`.

    `page_release_count` also counts the page's unpublished editions. If it is 1, links do not name their release.
    """
    environment = create_environment()
    environment.globals.update(
        plots=plots,
        iter_breakdown_tables=iter_breakdown_tables,
        rank_rows=rank_rows,
        releases=report.releases,
        paper=report.paper,
        comparison=report.comparison,
        crossings=crossings,
        page_release_count=page_release_count,
        PAIRED_MEASURES=PAIRED_MEASURE_TITLES,
        GATES=GATES,
        MEASURES=REALISM_MEASURES,
        CUE_MEASURES=cues.BANK_MEASURE_LABELS,
        select_measured_metrics=select_measured_metrics,
        METRICS=METRIC_TITLES,
        MONITORING_METRICS=MONITORING_METRICS,
        METRIC_COLUMNS=[(metric, title, ".2f") for metric, title in METRIC_TITLES.items()],
        MARGIN=EQUIVALENCE_MARGIN,
        MIN_DIALOGUES=MIN_DIALOGUE_COUNT,
        SNIPPET=SNIPPET_TURN_COUNT,
        REAL_DATA_NOTICE=REAL_DATA_NOTICE,
    )
    return environment.get_template("summary.j2").render()
