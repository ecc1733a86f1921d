"""The schema of a config, and `loader`, which reads one from a file or preset."""

from longcounsel.config.model_settings import ModelSettings, PriceSettings, VllmSettings
from longcounsel.config.schema import Config, DatasetSettings, FilterSettings, ModelSetup, RunSettings, SplitSettings

__all__ = [
    "Config",
    "DatasetSettings",
    "FilterSettings",
    "ModelSettings",
    "ModelSetup",
    "PriceSettings",
    "RunSettings",
    "SplitSettings",
    "VllmSettings",
    "audit_settings",
    "base",
    "card_settings",
    "cue_settings",
    "languages",
    "loader",
    "quickstart",
    "roles",
    "schema",
    "source_settings",
]
