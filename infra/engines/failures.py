"""The failures of a model request, by whether they belong to the request, the replica or the run.

| Failure                                        | Scope                                                     |
|------------------------------------------------|-----------------------------------------------------------|
| `RunError`                                     | The run, which stops                                      |
| `ReplicaCrashError`, `ReplicaUnavailableError` | The replica, whose work moves to the others               |
| `TransientRequestError`, `RequestRefusedError` | Unknown until `retries.RetryingModel` sends a control     |
| `Reply.failure`                                | The request, whose reply counts as rejected               |
"""

import contextlib
from collections.abc import Iterator

from longcounsel.config import ModelSetup
from longcounsel.errors import RunError
from longcounsel.llm.protocol import Usage

_MIN_CONTEXT_RATIO = 0.8


class TransientRequestError(Exception):
    """The request may succeed if it is sent again. `retry_after` is the server's requested delay in seconds."""

    def __init__(self, cause: str, retry_after: float | None = None, is_throttled: bool = False) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
        self.is_throttled = is_throttled

    @property
    def category(self) -> str:
        """The cause without the server's message, which may differ for each request."""
        return str(self).partition(": ")[0]


class RequestTimeoutError(TransientRequestError):
    """The client or a gateway stopped waiting for the reply."""


class ThinkingOverrunError(TransientRequestError):
    """Reasoning used up the output limit, which is now higher. The discarded reply had `usage`."""

    def __init__(self, usage: Usage) -> None:
        super().__init__("reasoning used up the output limit")
        self.usage = usage


class MalformedReplyError(TransientRequestError):
    """A response with status 200 that is not in the API's format."""


class RequestRefusedError(TransientRequestError):
    """The server refused a request. `run_error` is the error for when it refuses the control request too."""

    def __init__(self, cause: str, run_error: "ServerRejectionError") -> None:
        super().__init__(cause)
        self.run_error = run_error


class ServerRejectionError(RunError):
    """The server refuses requests of this form, whatever their prompt."""


class KeyRefusedError(ServerRejectionError):
    """The server does not accept the credentials."""


class UnknownRouteError(ServerRejectionError):
    """The server does not know the path or the model."""


class ContextTooShortError(RunError):
    """A prompt and its reply do not fit in the server's context."""


class ReplicaCrashError(Exception):
    """The replica has died. It is restarted, and meanwhile the others take its work."""


class ReplicaUnavailableError(ReplicaCrashError):
    """The replica did not start, or no request to it has succeeded within the timeout."""


def build_short_context_error(evidence: str) -> ContextTooShortError:
    """Return the error for a server whose context length is too short, quoting `evidence`."""
    return ContextTooShortError(
        f"the server's context is too short ({evidence}). Raise its limit (vLLM's --max-model-len, Ollama's "
        "OLLAMA_CONTEXT_LENGTH, llama-server's --ctx-size) or use a model with a longer one, then run again to resume"
    )


def check_context_length(context_length: int | None, estimated_tokens: int) -> None:
    """Raise `ContextTooShortError` if `context_length` is clearly below `estimated_tokens`."""
    if context_length and context_length < _MIN_CONTEXT_RATIO * estimated_tokens:
        raise build_short_context_error(
            f"{context_length:,} tokens, and the longest session needs about {estimated_tokens:,}"
        )


@contextlib.contextmanager
def qualify_errors(setup: ModelSetup) -> Iterator[None]:
    """Make an error in the block name the section of `setup`, whose model it concerns."""
    try:
        yield
    except (RunError, ReplicaCrashError) as error:
        error.args = (setup.qualify_message(error),)
        raise
