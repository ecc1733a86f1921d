"""`longcounsel verify`."""

from longcounsel.errors import RunError

from ..options import ReleaseArgument
from ..output import create_console, print_text


def check_release(release: ReleaseArgument) -> None:
    """Check that a release is complete, unchanged and consistent."""
    from longcounsel.release.real_data import REAL_DATA_NOTICE
    from longcounsel.release.verify import open_and_verify_release

    from ....infra.stores import open_store

    loaded_release, problems = open_and_verify_release(open_store(release))
    if problems or not loaded_release:
        overflow_lines = [f"and {len(problems) - 20:,} more"] if len(problems) > 20 else []
        raise RunError("\n  ".join(["the release is not sound:", *problems[:20], *overflow_lines]))
    checksum_note = "" if loaded_release.manifest else " It has no manifest, so no checksums were checked."
    size_summary = f"{len(loaded_release.runs):,} trajectories, {len(loaded_release.sessions):,} sessions"
    create_console().print(f"Release {loaded_release.content_id} is sound: {size_summary}.{checksum_note}")
    if loaded_release.manifest and (failure := loaded_release.manifest.describe_failure()):
        print_text(failure, style="red")
    if loaded_release.is_real:
        print_text(REAL_DATA_NOTICE, style="bold")
