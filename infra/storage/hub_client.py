"""The requests of a push to one dataset repository, through `huggingface_hub`, with retries and readable errors."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import quote

from longcounsel.errors import InputError, RunError
from longcounsel.logs import get_logger
from longcounsel.parsing.urls import has_login_or_query, is_http_url
from longcounsel.parsing.validation import HIDDEN
from longcounsel.text import strip_control_characters

from ..backoff import call_with_retries
from ..environment import configure_proxies, disable_telemetry

if TYPE_CHECKING:
    from huggingface_hub.hf_api import RepoFile

T = TypeVar("T")
RETRY_DELAYS = (2, 10, 60)
"""The seconds before each retry after a server error."""
RATE_LIMIT_DELAYS = (10, 60, *(300,) * 14)
"""The seconds before each retry after HTTP 429. They add up to more than an hour, the window of the commit limit."""
_TIMEOUT_SECONDS = 30
logger = get_logger(__name__)


class HubClient:
    """A client of the dataset repository `repository_id` on `HF_ENDPOINT`. Its constructor sends no request."""

    def __init__(self, repository_id: str) -> None:
        """Raise `InputError` if `repository_id` or `HF_ENDPOINT` is invalid, or if there is no token."""
        disable_telemetry()
        configure_proxies()
        from huggingface_hub import HfApi, constants, get_token

        constants.HF_HUB_DISABLE_TELEMETRY = True  # The caller may have imported the library already.
        _validate_repository_id(repository_id)
        endpoint = (os.environ.get("HF_ENDPOINT") or constants.ENDPOINT).rstrip("/")
        if not is_http_url(endpoint) or has_login_or_query(endpoint):
            raise InputError(
                "HF_ENDPOINT must be an http:// or https:// URL with no login or query: correct or unset it"
            )
        self._token = get_token() or ""
        if not self._token:
            raise InputError("no Hugging Face token: set HF_TOKEN to a token with write access, or run hf auth login")
        if not (self._token.isascii() and self._token.isprintable()):
            raise InputError("the Hugging Face token has a character that is not printable ASCII: correct HF_TOKEN")
        self._api = HfApi(endpoint=endpoint, token=self._token)
        self._repository_id = repository_id
        self.url = f"{endpoint}/datasets/{repository_id}"
        self.is_public = False
        self.revision: str | None = None
        """The head commit. It is the required parent of the next commit, which detects a concurrent writer."""

    def open_repository(self) -> None:
        """Set `is_public` and `revision`. A repository that does not exist is first created as a private one."""
        from huggingface_hub.errors import RepositoryNotFoundError

        def read_state() -> None:
            info = self._api.dataset_info(self._repository_id, expand=["private", "sha"], timeout=_TIMEOUT_SECONDS)
            self.is_public, self.revision = not info.private, info.sha

        def read_or_create() -> None:
            try:
                read_state()
            except RepositoryNotFoundError:
                self._api.create_repo(self._repository_id, repo_type="dataset", private=True)
                read_state()

        self._send(read_or_create)

    def list_files(self) -> dict[str, "RepoFile"]:
        """Return the files of `revision`, by path."""
        from huggingface_hub.hf_api import RepoFile

        def list_tree() -> dict[str, RepoFile]:
            entries = self._api.list_repo_tree(
                self._repository_id, repo_type="dataset", revision=self.revision, recursive=True
            )
            return {entry.path: entry for entry in entries if isinstance(entry, RepoFile)}

        return self._send(list_tree)

    def read_file(self, path: str) -> bytes:
        """Return the content of `path` at `revision`, without writing to the Hugging Face cache."""
        from huggingface_hub import get_session
        from huggingface_hub import utils as hub_utils

        def download_file() -> bytes:
            url = f"{self.url}/resolve/{self.revision or 'main'}/{quote(path)}"
            headers = hub_utils.build_hf_headers(token=self._token)  # pyright: ignore[reportPrivateImportUsage]
            response = get_session().get(url, headers=headers, timeout=_TIMEOUT_SECONDS, follow_redirects=True)
            hub_utils.hf_raise_for_status(response)  # pyright: ignore[reportPrivateImportUsage]
            return response.content

        return self._send(download_file)

    def create_commit(self, files: Mapping[str, bytes], deleted_paths: Sequence[str], message: str) -> None:
        """Add `files` and delete `deleted_paths` in one commit with `message`, and advance `revision`."""
        from huggingface_hub import CommitOperationAdd, CommitOperationDelete

        def send_commit() -> str:
            additions = [CommitOperationAdd(path, data) for path, data in files.items()]
            # By default, the client silently omits the files that the repository's .gitignore matches.
            self._api.preupload_lfs_files(
                self._repository_id, additions, repo_type="dataset", free_memory=False, gitignore_content="#\n"
            )
            return self._api.create_commit(
                self._repository_id,
                [*map(CommitOperationDelete, deleted_paths), *additions],
                commit_message=message,
                repo_type="dataset",
                parent_commit=self.revision,
            ).oid

        self.revision = self._send(send_commit)

    def make_public(self) -> None:
        """Make the repository public, with its history."""
        self._send(lambda: self._api.update_repo_settings(self._repository_id, repo_type="dataset", private=False))
        self.is_public = True

    def _send(self, operation: Callable[[], T]) -> T:
        def log_retry(error: BaseException, _retry_number: int, delay: float) -> None:
            logger.warning("The Hub returned HTTP %s. Retrying in %g seconds.", _get_status_code(error), delay)

        def retry_server_errors() -> T:
            return call_with_retries(operation, RETRY_DELAYS, lambda error: _get_status_code(error) >= 500, log_retry)

        try:
            return call_with_retries(
                retry_server_errors, RATE_LIMIT_DELAYS, lambda error: _get_status_code(error) == 429, log_retry
            )
        except Exception as error:  # The Hub's client raises the exceptions of several libraries.
            message = strip_control_characters(self._describe_error(error)).replace(self._token, HIDDEN)
            raise RunError(message) from None

    def _describe_error(self, error: Exception) -> str:
        from huggingface_hub.errors import OfflineModeIsEnabled

        match status_code := _get_status_code(error):
            case 401:
                return "the Hub rejected the token (HTTP 401): set HF_TOKEN to a valid token with write access"
            case 403:
                return (
                    f"the token has no permission to write to {self._repository_id} (HTTP 403: {_get_reason(error)}): "
                    "check the owner's name and storage quota, and use a token with write access"
                )
            case 409 | 412:
                return f"{self._repository_id} changed during the push (HTTP {status_code}): push again to resume"
        if isinstance(error, OfflineModeIsEnabled):
            return "HF_HUB_OFFLINE is set: unset it, then push again"
        if any(base.__name__ == "TransportError" for base in type(error).__mro__):  # from httpx or httpx2
            return (
                f"cannot reach {self._api.endpoint} ({type(error).__name__}): "
                "check the network, the proxy and HF_ENDPOINT, then push again to resume"
            )
        cause = f"HTTP {status_code}" if status_code else type(error).__name__
        return f"the push to {self._repository_id} failed ({cause}: {_get_reason(error)}): push again to resume"


def _validate_repository_id(repository_id: str) -> None:
    from huggingface_hub.utils import validate_repo_id  # pyright: ignore[reportPrivateImportUsage]

    try:
        validate_repo_id(repository_id)
        is_valid = "/" in repository_id and repository_id.isascii()
    except ValueError:
        is_valid = False
    if not is_valid:  # The value is not quoted, since it may be a misplaced token.
        raise InputError("the repository must be OWNER/NAME, such as my-lab/my-study, in letters, digits, _ . and -")


def _get_status_code(error: BaseException | None) -> int:
    """Return the HTTP status of `error` or of the error that caused it, or 0 if there was no response."""
    if error is None:
        return 0
    return getattr(getattr(error, "response", None), "status_code", 0) or _get_status_code(error.__cause__)


def _get_reason(error: Exception) -> str:
    return " ".join(str(getattr(error, "server_message", None) or error).split())
