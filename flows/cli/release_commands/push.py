"""`longcounsel push`."""

from typing import Annotated

import typer

from longcounsel.logs import get_logger

from ..options import ReleaseArgument
from ..output import print_text

_COMMITS_PER_PROGRESS_MESSAGE = 10
logger = get_logger(__name__)


def push_release(
    release: ReleaseArgument,
    repository: Annotated[str, typer.Argument(metavar="OWNER/NAME", help="A dataset repository. It may be new.")],
    public: Annotated[bool, typer.Option("--public", help="Make the repository public, with its history.")] = False,
    force: Annotated[
        bool,
        typer.Option("--force", help="Upload a release that failed its quality gates, or holds flagged trajectories."),
    ] = False,
) -> None:
    """Upload a release to the Hugging Face Hub, privately by default. The token is read from HF_TOKEN."""
    from ....infra.storage.hub import upload_release
    from ....infra.stores import open_store

    result = upload_release(open_store(release), repository, public=public, force=force, on_commit=_log_progress)
    changes = f"Files uploaded: {result.uploaded_count:,}. Files deleted: {result.deleted_count:,}."
    print_text(
        f"Release {result.content_id} is at {result.url} ({'public' if result.is_public else 'private'}). "
        + (changes if result.commit_count else "No file changed.")
    )


def _log_progress(commit_number: int, commit_count: int) -> None:
    if commit_number % _COMMITS_PER_PROGRESS_MESSAGE == 0:
        logger.info("Sent %d of %d commits.", commit_number, commit_count)
