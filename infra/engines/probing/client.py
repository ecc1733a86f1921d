"""The test requests of a probe, and the client that sends them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from longcounsel.config import ModelSettings, RunSettings
from longcounsel.edition.accounting.capabilities import RequestProfile, ServerCapabilities
from longcounsel.errors import RunError
from longcounsel.llm.protocol import Message, Reply, Request, Usage
from longcounsel.llm.questionnaire import append_user_text

from ..apis.connection import Connection
from ..apis.request_bodies import build_request_body
from ..apis.server_model import send_body
from ..failures import ContextTooShortError, RequestRefusedError, ServerRejectionError
from ..retries import RetryingModel

_MAX_TOKENS = 48
_QUESTION = "A talk starts at 9:40 and lasts 50 minutes. When does it end? Answer in one short sentence."
_DIALOGUE: list[Message] = [
    {"role": "system", "content": "You answer briefly."},
    {"role": "user", "content": "Good morning."},
    {"role": "assistant", "content": "Good morning. How can I help?"},
    {"role": "user", "content": "I have a question."},
]
_FORM_TEXT = (
    "q1: Which of these is a fruit?\nA. An apple\nB. A chair\n\nq2: Which of these is a number?\nA. Blue\nB. Seven\n\n"
    "Reply with only a JSON object that gives the letter of one option under each key: q1, q2."
)
PLAIN_REQUEST = Request("probe", "probe", [{"role": "user", "content": _QUESTION}], 1, _MAX_TOKENS)
TURN_REQUEST = Request("probe", "probe", append_user_text(_DIALOGUE, _QUESTION), 1, _MAX_TOKENS, True, suffix=_QUESTION)
FORM_REQUEST = Request(
    "probe",
    "probe",
    append_user_text(_DIALOGUE, _FORM_TEXT),
    1,
    _MAX_TOKENS,
    # The second key allows enough letters to request the highest number of log-probabilities.
    form={"q1": ("A", "B"), "q2": tuple(ascii_uppercase[:19])},
    suffix=_FORM_TEXT,
)


@dataclass(frozen=True)
class ProbeClient:
    """Sends test requests on `connection`, for the model with `settings`."""

    connection: Connection
    settings: ModelSettings
    run_settings: RunSettings
    record_usage: Callable[[Usage], Awaitable[None]]

    async def send_once(
        self, request: Request, capabilities: ServerCapabilities, profile: RequestProfile
    ) -> tuple[Reply, Any]:
        """Send `request` by `capabilities` and `profile`, with no retry. Return the reply and its JSON value."""
        limit = request.max_tokens + profile.thinking_tokens
        body = build_request_body(request, self.settings, capabilities, profile, limit)
        reply, reply_body = await send_body(self.connection, capabilities, body, request)
        await self.record_usage(reply.usage)
        return reply, reply_body

    async def try_request(
        self, request: Request, capabilities: ServerCapabilities, profile: RequestProfile
    ) -> Reply | RunError:
        """Return the reply to `request` by `capabilities` and `profile`, or the error if the server refuses it.

        Transient faults are retried. One that persists while the plainest request succeeds counts as a refusal.
        """

        async def send_or_control(sent_request: Request) -> Reply:
            is_control = sent_request is not request
            arguments = (PLAIN_REQUEST, RequestProfile()) if is_control else (request, profile)
            try:
                return (await self.send_once(arguments[0], capabilities, arguments[1]))[0]
            except RequestRefusedError as error:
                raise error.run_error from None

        try:
            reply = await RetryingModel(send_or_control, self.run_settings)(request)
        except (ServerRejectionError, ContextTooShortError) as error:
            return error
        return ServerRejectionError(f"the server refused a test request ({reply.failure})") if reply.failure else reply
