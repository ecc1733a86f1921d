"""`longcounsel ratings`."""

from typing import TYPE_CHECKING, Annotated

import typer

from longcounsel.logs import get_logger

from ..options import JsonOption, ReleaseArgument
from ..output import print_json, print_text

if TYPE_CHECKING:
    from longcounsel.exports.agreement import RatingReport

_STATISTIC_TITLES = {
    "mae": "MAE of the total",
    "bias": "Rating minus state",
    "correlation": "Correlation",
    "band_kappa": "Band kappa",
    "item_mae": "MAE of an item",
    "believability": "Believability (1-5)",
}
logger = get_logger(__name__)


def compare_ratings(
    release: ReleaseArgument,
    sheets: Annotated[
        list[str], typer.Argument(metavar="SHEET...", help="Filled rating sheets, one for each rater: .xlsx or .csv.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Measure how well filled rating sheets agree with the hidden states, and with each other."""
    from longcounsel.exports.agreement import measure_rating_agreement
    from longcounsel.exports.filled_sheets import read_filled_sheets
    from longcounsel.release.read import load_release

    from ....infra.stores import open_store

    loaded_release = load_release(open_store(release))
    report = measure_rating_agreement(read_filled_sheets(loaded_release, sheets), loaded_release.content_id)
    for note in report.notes:
        logger.warning("%s", note)
    if as_json:
        print_json(report.model_dump(mode="json"))
    else:
        _print_report(report, "people's own PHQ-8" if loaded_release.is_real else "states")


def _print_report(report: "RatingReport", label_name: str) -> None:
    has_several_raters = len(report.raters) > 1
    for name, agreement in [*report.raters.items(), *[("all raters", report.overall)] * has_several_raters]:
        print_text(f"Agreement with the {label_name}: {name}", style="bold")
        for field_name, title in _STATISTIC_TITLES.items():
            print_text(f"  {title:<21}{getattr(agreement, field_name)}")
    print_text("Agreement between raters (Krippendorff's alpha)", style="bold")
    if estimates := {column: estimate for column, estimate in report.between_raters.items() if estimate.rows}:
        for column, estimate in estimates.items():
            print_text(f"  {column:<21}{estimate}")
    else:
        print_text("  No session has ratings from two raters.")
    if report.comments:
        print_text("Comments", style="bold")
    for comment in report.comments:
        print_text(f"  {comment.run_id}, session {comment.session_id} ({comment.rater}): {comment.text}")
    print_text(f"\nRelease {report.content_id}. Brackets are 95% intervals from resampling cases.")
