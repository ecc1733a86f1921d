"""The values of the `quickstart` preset that depend on its model.

The preset is also the default config of most commands, so its small size and templates must not apply to other models.
"""

from pathlib import Path
from typing import Any

from longcounsel.config.roles import SPEAKER_ROLES
from longcounsel.config.schema import Config

QUICKSTART_NAME = "quickstart"
GENERAL_VALUES: dict[tuple[str, str], Any] = {
    ("dataset", "trajectories"): 10,
    ("dataset", "sessions"): 5,
    ("dataset", "exchanges"): 2,
    ("sources", "prompts"): (),
    ("split", "seed"): 0,
}
"""The values, by section and field name, that replace the preset's if a speaker uses another model or engine.

Stored editions that predate the small templates were begun with these values, whatever their model.
"""


def is_quickstart(name: str | None) -> bool:
    """Return True if `name`, a config argument, is the `quickstart` preset and not a file of that name."""
    return name == QUICKSTART_NAME and not Path(QUICKSTART_NAME).is_file()


def uses_model(config: Config, model_values: dict[str, Any]) -> bool:
    """Return True if both speakers of `config` use the `engine` and `name` in `model_values`."""
    models = [config.resolve_role(role).model for role in SPEAKER_ROLES]
    return all((model.engine, model.name) == (model_values["engine"], model_values["name"]) for model in models)
