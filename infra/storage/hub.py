"""Uploads a release to a dataset repository on the Hugging Face Hub.

A manifest in the repository always describes the files of its own revision. An update that needs several commits
replaces the manifest with `PENDING_FILE` in its first commit, and restores it in its last.
"""

import contextlib
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import orjson

from longcounsel.edition.layout import RELEASE_DIRECTORY, STAGED_RELEASE_DIRECTORY
from longcounsel.edition.review.flags import FlagLog
from longcounsel.errors import InputError, RunError
from longcounsel.hashing import compute_checksum
from longcounsel.logs import get_logger
from longcounsel.publishing.hub_layout import HubLayout, build_hub_layout, describe_hub_layout
from longcounsel.release.format import CARD_FILE, MANIFEST_FILE
from longcounsel.release.read import Release, find_release, read_manifest
from longcounsel.release.verify import open_and_verify_release
from longcounsel.store import Store, map_concurrently

from .hub_client import HubClient

if TYPE_CHECKING:
    from huggingface_hub.hf_api import RepoFile

PENDING_FILE = "push_in_progress.json"
"""Lists the files that earlier pushes and an unfinished one wrote, so that the next push can delete the stale ones."""
MAX_COMMIT_OPERATIONS = 99
"""The Hub recommends fewer than 100 files in a commit."""
logger = get_logger(__name__)


@dataclass(frozen=True)
class PushResult:
    url: str
    content_id: str
    is_public: bool
    uploaded_count: int
    deleted_count: int
    commit_count: int


def upload_release(
    source: Store,
    repository_id: str,
    *,
    public: bool = False,
    force: bool = False,
    on_commit: Callable[[int, int], None] = lambda commit_number, commit_count: None,
) -> PushResult:
    """Verify the release in `source`, and create or update the dataset repository `repository_id` with it.

    Raise `InputError` if the push is refused before any upload, and `RunError` if a request fails.

    Args:
        source: A release, an `OUT` or a schedule's root.
        repository_id: `OWNER/NAME`.
        public: Make the repository public once the upload is complete. If False, a public repository is refused.
        force: Upload a release that failed its quality gates, or that holds flagged trajectories.
        on_commit: Called after each commit with its number, from 1, and the number of commits.
    """
    store = find_release(source)
    if (manifest := read_manifest(store)) and manifest.imported:
        raise InputError(f"{store} holds real people's data, so nothing was uploaded. No option overrides this")
    client = HubClient(repository_id)
    layout = _open_layout(store, force)
    client.open_repository()
    if client.is_public and not public:
        raise InputError(
            f"{repository_id} is public, so nothing was uploaded: "
            "add --public, make the repository private on the Hub, or give another name"
        )
    remote_files = client.list_files()
    pushed_checksums = _read_pushed_checksums(client, remote_files)
    changed_paths = _list_changed_paths(layout, remote_files, pushed_checksums)
    stale_paths = sorted((pushed_checksums.keys() & remote_files.keys()) - layout.checksums.keys())
    other_paths = remote_files.keys() - pushed_checksums.keys() - {CARD_FILE, PENDING_FILE, ".gitattributes"}
    if conflicting_paths := sorted(other_paths.intersection(changed_paths)):
        raise InputError(
            f"{repository_id} has files that no push wrote and that this one would overwrite "
            f"({_format_paths(conflicting_paths)}): move them on the Hub, or give another name"
        )
    if public and not client.is_public and (private_paths := sorted(other_paths - layout.checksums.keys())):
        raise InputError(
            f"{repository_id} is private, and --public would expose files that are not part of the release "
            f"({_format_paths(private_paths)}): make it public in its settings on the Hub, or give another name"
        )
    if CARD_FILE in changed_paths and CARD_FILE in remote_files:
        _warn_if_card_was_edited(client, pushed_checksums)

    # The files in the root are written only by the last commit, which deletes the pending file.
    run_checksums = {path: checksum for path, checksum in layout.checksums.items() if "/" in path}
    pending_data = orjson.dumps({"parent_commit": client.revision, "checksums": pushed_checksums | run_checksums})

    def read_file(path: str) -> bytes:
        return pending_data if path == PENDING_FILE else layout.read_file(path)

    commits = _plan_commits(changed_paths, stale_paths, remote_files)
    for commit_number, (added_paths, deleted_paths) in enumerate(commits, 1):
        files = dict(zip(added_paths, map_concurrently(layout.store, read_file, added_paths), strict=True))
        message = f"Upload release {layout.manifest.content_id} ({commit_number}/{len(commits)})"
        client.create_commit(files, deleted_paths, message)
        on_commit(commit_number, len(commits))
    if public and not client.is_public:
        client.make_public()
    return PushResult(
        client.url, layout.manifest.content_id, client.is_public, len(changed_paths), len(stale_paths), len(commits)
    )


def _open_layout(store: Store, force: bool) -> HubLayout:
    release, problems = open_and_verify_release(store)
    if problems or release is None:
        raise InputError(
            f"{store} failed verification, so nothing was uploaded: {problems[0]}\n"
            "longcounsel verify lists the problems"
        )
    if release.manifest is None:
        raise InputError(f"{store} has no {MANIFEST_FILE}: give a release that longcounsel wrote")
    if failure := " ".join(filter(None, [release.manifest.describe_failure(), _describe_flags(store, release)])):
        if not force:
            raise InputError(f"{store}: {failure} Add --force to upload it regardless")
        logger.warning("%s: %s", store, failure)
    if layout_note := describe_hub_layout(len(release.runs)):
        logger.info("%s", layout_note)
    return build_hub_layout(store, release.manifest)


def _describe_flags(store: Store, release: Release) -> str | None:
    """Return a sentence on the trajectories of `release`, in `store`, that are flagged in its `OUT`, if any are."""
    flagged_run_ids = []
    if str(store).rpartition("/")[2] in (RELEASE_DIRECTORY, STAGED_RELEASE_DIRECTORY):
        with contextlib.suppress(RunError):  # A publisher may have access to the release directory only.
            flagged_run_ids = FlagLog(store.get_parent()).list_flagged_run_ids()
    if not (run_ids := sorted(set(flagged_run_ids) & set(release.runs["run_id"]))):
        return None
    return f"It still holds flagged trajectories ({len(run_ids):,}, such as {run_ids[0]}): run again to exclude them."


def _read_pushed_checksums(client: HubClient, remote_files: Mapping[str, "RepoFile"]) -> dict[str, str]:
    """Return the checksum of each path that an earlier push wrote or was about to write."""
    for path, required_key in ((PENDING_FILE, "checksums"), (MANIFEST_FILE, "content_id")):
        if path in remote_files:
            data = client.read_file(path)
            try:
                fields = orjson.loads(data)
                if required_key in fields:
                    return dict(fields["checksums"]) | {MANIFEST_FILE: compute_checksum(data)}
            except (ValueError, KeyError, TypeError):
                continue  # It is another program's file.
    return {}


def _list_changed_paths(
    layout: HubLayout, remote_files: Mapping[str, "RepoFile"], pushed_checksums: Mapping[str, str]
) -> list[str]:
    """Return the paths of `layout` that are missing from `remote_files` or have other content there."""

    def is_changed(path: str) -> bool:
        if (remote_file := remote_files.get(path)) is None:
            return True
        if path == CARD_FILE and pushed_checksums.get(path) == layout.checksums[path]:
            return False  # This preserves edits that were made on the Hub.
        if remote_file.lfs:
            return remote_file.lfs.sha256 != layout.checksums[path]
        data = layout.read_file(path)
        algorithm = "sha256" if len(remote_file.blob_id) == 64 else "sha1"
        return remote_file.blob_id != hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()

    paths = sorted(layout.checksums)
    return [
        path for path, changed in zip(paths, map_concurrently(layout.store, is_changed, paths), strict=True) if changed
    ]


def _warn_if_card_was_edited(client: HubClient, pushed_checksums: Mapping[str, str]) -> None:
    if compute_checksum(client.read_file(CARD_FILE)) != pushed_checksums.get(CARD_FILE):
        logger.warning(
            "%s was edited on the Hub, and this push replaces it. The edited card remains in revision %s.",
            CARD_FILE,
            client.revision,
        )


def _plan_commits(
    changed_paths: list[str], stale_paths: list[str], remote_files: Mapping[str, "RepoFile"]
) -> list[tuple[list[str], list[str]]]:
    """Return the paths that each commit adds and the paths that it deletes."""
    is_resumed = PENDING_FILE in remote_files
    deleted_paths = stale_paths + [PENDING_FILE] * is_resumed
    if len(changed_paths) + len(deleted_paths) <= MAX_COMMIT_OPERATIONS:
        return [(changed_paths, deleted_paths)] if changed_paths or deleted_paths else []
    run_paths = [path for path in changed_paths if "/" in path]
    root_paths = sorted({MANIFEST_FILE, *changed_paths}.difference(run_paths))
    return [
        ([PENDING_FILE], [MANIFEST_FILE] if MANIFEST_FILE in remote_files else []),
        # Deletions come first, so that no intermediate revision exceeds the limit on directory entries.
        *(([], batch) for batch in _split_batches(stale_paths)),
        *((batch, []) for batch in _split_batches(run_paths)),
        # The Parquet files and the card change together, so `datasets` reads one release at every revision.
        (root_paths, [PENDING_FILE]),
    ]


def _split_batches(paths: list[str]) -> list[list[str]]:
    return [paths[start : start + MAX_COMMIT_OPERATIONS] for start in range(0, len(paths), MAX_COMMIT_OPERATIONS)]


def _format_paths(paths: Sequence[str]) -> str:
    return ", ".join(map(repr, paths[:3])) + (f" and {len(paths) - 3:,} more" if len(paths) > 3 else "")
