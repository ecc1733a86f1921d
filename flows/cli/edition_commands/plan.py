"""`longcounsel plan`."""

from dataclasses import asdict

from longcounsel.text import strip_control_characters

from ..options import ConfigArgument, JsonOption, SetOption
from ..output import create_console, print_json


def show_plan(config: ConfigArgument = "quickstart", overrides: SetOption = None, as_json: JsonOption = False) -> None:
    """Show what a config would generate and cost, with sample prompts. No model is called."""
    from ...api.planning import plan

    summary = plan(config, overrides=overrides)
    if as_json:
        print_json(asdict(summary))
        return
    console = create_console()
    for name, text in summary.prompts.items():
        console.print(f"Sample prompt: {name.replace('_', ' ')}", style="bold")
        console.print(strip_control_characters(text) + "\n")
    console.print(strip_control_characters(str(summary)))
