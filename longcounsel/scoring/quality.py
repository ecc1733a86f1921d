"""The verdict of a release's quality gates, which every result for that release includes."""

from dataclasses import asdict, dataclass

from longcounsel.release.format import format_gate_failure
from longcounsel.release.read import Release
from longcounsel.serialization import stored_as


@stored_as(passed="passed", verdict="verdict")
@dataclass(frozen=True)
class QualityVerdict:
    passed: bool
    verdict: str


def get_quality(release: Release) -> QualityVerdict | None:
    """Return the verdict in the manifest of `release`, or None if there is none, as in the authors' releases."""
    manifest_quality = release.manifest.quality if release.manifest else {}
    if manifest_quality.get("passed") is None:
        return None
    return QualityVerdict(bool(manifest_quality["passed"]), str(manifest_quality.get("verdict", "")))


def describe_failure(quality: QualityVerdict | None) -> str:
    """Return a warning if `quality` is a failed verdict, and otherwise an empty string."""
    failure = format_gate_failure(asdict(quality)) if quality else ""
    return f"Release verdict: {failure}" if failure else ""
