"""`longcounsel run`."""

from typing import Annotated

import typer

from longcounsel.errors import InputError

from ..options import ConfigArgument, EditionOption, SetOption
from .run_summary import print_run_summary


def run_edition(
    config: ConfigArgument = "quickstart",
    # An option takes one value, so the ids after the first of `--regenerate A B C` arrive here.
    further_run_ids: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    out: EditionOption = None,
    overrides: SetOption = None,
    retry_dropped: Annotated[
        bool, typer.Option("--retry-dropped", help="Retry dropped trajectories with new attempts.")
    ] = False,
    regenerate: Annotated[
        list[str] | None,
        typer.Option(metavar="RUN_ID...", help="Regenerate these with new seeds. The old versions are kept."),
    ] = None,
    parent: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="OUT", help="An earlier edition, whose cases keep their train, val or test split."
        ),
    ] = None,
) -> None:
    """Generate an edition. Run the same command again to resume it."""
    from ...api.generation import FailedGatesError, run

    if further_run_ids and not regenerate:
        raise InputError("run takes one config, before any run ids of --regenerate")
    run_ids = [*(regenerate or ()), *(further_run_ids or ())]
    try:
        result = run(
            config, out=out, overrides=overrides, retry_dropped=retry_dropped, regenerate=run_ids, parent=parent
        )
    except FailedGatesError as error:
        print_run_summary(error.result)
        raise
    print_run_summary(result)
