"""`longcounsel.plan`."""

from typing import TYPE_CHECKING

from .arguments import ConfigSource, Overrides, resolve_config

if TYPE_CHECKING:
    from longcounsel.plan_summary import PlanSummary


def plan(config: ConfigSource = "quickstart", *, overrides: Overrides = None) -> "PlanSummary":
    """Return what a config would generate and cost, with sample prompts. No model is called.

    Args:
        config: A YAML file, the name of a preset, or the sections of a config.
        overrides: Config values by dotted key.
    """
    settings = resolve_config(config, overrides)

    from longcounsel.plan_summary import summarise_plan  # a bad config is refused before this slow import

    return summarise_plan(settings)
