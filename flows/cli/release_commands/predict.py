"""`longcounsel predict`."""

import sys
from typing import Annotated, Literal

import typer

from longcounsel.logs import get_logger

from ..options import AllowRemoteModelOption, FeatureConfigOption, ReleaseArgument, SetOption

logger = get_logger(__name__)


def apply_tracker(
    tracker: Annotated[str, typer.Argument(help="The directory of a tracker that evaluate saved, or s3://...")],
    release: ReleaseArgument,
    split: Annotated[Literal["train", "val", "test", "all"], typer.Option(help="The sessions to predict.")] = "all",
    out: Annotated[
        str | None, typer.Option(help="A .csv, .jsonl or .parquet file. Default: CSV on standard output.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME[,KEY=VALUE]...",
            help="As for evaluate. Needed if the tracker has your own class, or an encoder that is not built in.",
        ),
    ] = None,
    config: FeatureConfigOption = None,
    overrides: SetOption = None,
    cache: Annotated[
        str | None, typer.Option(help="The directory for features and embeddings. Default: OUT/evaluation.")
    ] = None,
    allow_other_model: Annotated[
        bool, typer.Option("--allow-other-model", help="Accept another feature model than that of the fit.")
    ] = False,
    allow_remote_model: AllowRemoteModelOption = False,
) -> None:
    """Apply a saved tracker to a release. For research only: never for diagnosis, triage, treatment or care."""
    from longcounsel.methods.prediction_files import format_predictions_csv
    from longcounsel.methods.saved_tracker import RESEARCH_NOTICE

    from ...api.prediction import predict

    predictions = predict(
        tracker,
        release,
        split=split,
        out=out,
        method=method,
        config=config,
        overrides=overrides,
        cache=cache,
        allow_other_model=allow_other_model,
        allow_remote_model=allow_remote_model,
    )
    if not out:
        sys.stdout.write(format_predictions_csv(predictions))
    logger.info("Predicted %s sessions%s. %s", f"{predictions.height:,}", f" in {out}" if out else "", RESEARCH_NOTICE)
