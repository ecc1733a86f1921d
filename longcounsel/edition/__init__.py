"""An edition under `OUT`: its snapshot, plan, split, checkpoints and selection. `layout` names every key."""

__all__ = [
    "accounting",
    "checkpoints",
    "generated_files",
    "latest",
    "layout",
    "planning",
    "records",
    "retained_settings",
    "review",
    "selection",
    "snapshot",
    "split",
]
