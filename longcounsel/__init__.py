"""Generate, check and score multi-session counseling datasets with controlled PHQ-8 states."""

# `flows` becomes a subpackage only when it is installed.
# pyright: reportMissingImports=false

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from longcounsel.errors import InputError, QualityWarning, RunError
    from longcounsel.flows.api.evaluation import EvaluationResult, evaluate
    from longcounsel.flows.api.generation import FailedGatesError, RunResult, run
    from longcounsel.flows.api.importing import ImportResult, import_release
    from longcounsel.flows.api.planning import plan
    from longcounsel.flows.api.prediction import predict
    from longcounsel.flows.api.previews import PreviewListener, PreviewResult, preview
    from longcounsel.flows.api.reports import ReportResult, report
    from longcounsel.flows.api.viewing import Viewer, read_flags, view
    from longcounsel.plan_summary import PlanSummary
    from longcounsel.release.read import Release, load_release
    from longcounsel.release.verify import verify_release
    from longcounsel.scoring.score import score

__all__ = [
    "EvaluationResult",
    "FailedGatesError",
    "ImportResult",
    "InputError",
    "PlanSummary",
    "PreviewListener",
    "PreviewResult",
    "QualityWarning",
    "Release",
    "ReportResult",
    "RunError",
    "RunResult",
    "Viewer",
    "evaluate",
    "import_release",
    "load_release",
    "plan",
    "predict",
    "preview",
    "read_flags",
    "report",
    "run",
    "score",
    "verify_release",
    "view",
]

# Exports are imported on first use: importing polars alone would double the time that `--help` takes.
_MODULES_BY_EXPORT = {
    "InputError": "errors",
    "QualityWarning": "errors",
    "Release": "release.read",
    "load_release": "release.read",
    "score": "scoring.score",
    "verify_release": "release.verify",
    "RunError": "errors",
    "PlanSummary": "plan_summary",
    "plan": "flows.api.planning",
    "predict": "flows.api.prediction",
    **dict.fromkeys(("EvaluationResult", "evaluate"), "flows.api.evaluation"),
    **dict.fromkeys(("FailedGatesError", "RunResult", "run"), "flows.api.generation"),
    **dict.fromkeys(("ImportResult", "import_release"), "flows.api.importing"),
    **dict.fromkeys(("PreviewListener", "PreviewResult", "preview"), "flows.api.previews"),
    **dict.fromkeys(("ReportResult", "report"), "flows.api.reports"),
    **dict.fromkeys(("Viewer", "read_flags", "view"), "flows.api.viewing"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES_BY_EXPORT:
        raise AttributeError(f"module 'longcounsel' has no attribute {name!r}")
    return getattr(import_module(f"longcounsel.{_MODULES_BY_EXPORT[name]}"), name)


def __dir__() -> list[str]:
    return __all__
