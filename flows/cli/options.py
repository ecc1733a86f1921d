"""Arguments and options that several commands share."""

from typing import Annotated

import typer

ConfigArgument = Annotated[str, typer.Argument(metavar="[CONFIG|PRESET]", help="A YAML file, or the name of a preset.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a config key. Values are YAML."),
]
EditionOption = Annotated[
    str | None, typer.Option("--out", help="A directory or s3://... [default: out/<the config's name>]")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ReleaseArgument = Annotated[str, typer.Argument(help="A release, or the OUT that contains it: a directory or s3://...")]
AllowRemoteModelOption = Annotated[
    bool,
    typer.Option("--allow-remote-model", help="Allow real people's transcripts to go to a model on another machine."),
]
FeatureConfigOption = Annotated[
    str | None,
    typer.Option(metavar="CONFIG|PRESET", help="Its judge is the feature model. Default: the config of the edition."),
]
