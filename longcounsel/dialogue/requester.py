"""Requests one session's texts from the model until a guard accepts each, and records usage and rejections."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from longcounsel.config.roles import get_context_role
from longcounsel.dialogue.guards.repair import RejectedReplyError
from longcounsel.dialogue.resources import SessionResources
from longcounsel.edition.records import Rejection
from longcounsel.hashing import derive_seed
from longcounsel.llm.attempts import list_attempts
from longcounsel.llm.protocol import Message, Model, Reply, Request, Usage
from longcounsel.llm.questionnaire import append_user_text

MAX_REJECTION_CHARACTERS = 2000
SERVER_FAILURE = "server_failure"
"""A rejection reason. Reasons are published, so the server's message, which may hold URLs, goes in the text."""


class AttemptsExhaustedError(Exception):
    """Every attempt at a turn, note, screening or self-report was rejected."""

    def __init__(self, reason: str, rejections: tuple[Rejection, ...]) -> None:
        super().__init__(reason)
        self.rejections = rejections


class SessionRequester:
    """Sends the model requests of one session.

    Request seeds derive from `seed_key`. Each `retry_round` has distinct attempt numbers, and so distinct seeds.
    """

    def __init__(
        self, model: Model, resources: SessionResources, seed_key: tuple[int, str, int], retry_round: int
    ) -> None:
        self._seed_key = seed_key
        self.attempts = list_attempts(resources.config.dataset.attempts, retry_round)
        self.usage = Usage()
        self._model = model
        self._role_models = resources.models
        self._roles_thinking_once = resources.roles_thinking_once
        self._rejections: list[Rejection] = []

    @property
    def rejections(self) -> tuple[Rejection, ...]:
        return tuple(sorted(self._rejections, key=lambda rejection: rejection.request_id))

    async def __call__(self, request: Request, /) -> Reply:
        # A speaker's context has the name of its role. The contexts `writer` and `planner` keep their thinking.
        if request.context in self._roles_thinking_once:
            request = replace(request, skip_thinking=True)
        reply = await self._model(request)
        self.usage.add(reply.usage)
        return reply

    def record_rejection(self, request_id: str, reason: str, text: str) -> None:
        """Record that `request_id` was rejected for `reason`, with `text` truncated to `MAX_REJECTION_CHARACTERS`."""
        self._rejections.append(Rejection(request_id, reason, text[:MAX_REJECTION_CHARACTERS]))

    def reject_reply(self, request_id: str, reason: str, reply: Reply) -> str:
        """Record `reply` to `request_id` as rejected, and return the recorded reason.

        That is `SERVER_FAILURE` if the request failed on the server, and otherwise `reason`.
        """
        reason = SERVER_FAILURE if reply.failure else reason
        self.record_rejection(request_id, reason, reply.failure or reply.text)
        return reason

    async def request_text(
        self,
        context: str,
        purpose: str,
        messages: Sequence[Message],
        render_suffix: Callable[..., str],
        validate_reply: Callable[[Reply], str],
        *,
        sample: bool,
        reason: str = "",
        max_tokens: int | None = None,
        attempt_count: int | None = None,
        keeps_suffix: bool = False,
    ) -> str:
        """Return the text of the first valid reply, or raise `AttemptsExhaustedError`.

        Args:
            context: The name of the model context, such as `client`. It is the first part of each request id.
            purpose: The second part of each request id, such as `note`.
            messages: The history to which the suffix is appended.
            render_suffix: Renders the suffix from the keywords `attempt` and `rejected` (the last rejection reason).
            validate_reply: Returns the text to save, or raises `RejectedReplyError`.
            sample: Whether the first attempt is sampled. Retries always are.
            reason: The value of `rejected` in the first attempt of each round.
            max_tokens: The token limit of a reply. Defaults to the role's `max_tokens`.
            attempt_count: The maximum number of attempts. Defaults to `dataset.attempts` for each round.
            keeps_suffix: Whether later requests repeat the suffix, as it is rendered without a rejection.
        """
        initial_reason = reason
        for attempt_number, retry_count in self.attempts[:attempt_count]:
            request_id = f"{context}/{purpose}/a{attempt_number}"
            rejected = reason if retry_count else initial_reason
            suffix = render_suffix(attempt=retry_count, rejected=rejected)
            request = Request(
                request_id,
                context,
                append_user_text(messages, suffix),
                derive_seed(*self._seed_key, request_id),
                max_tokens or self._role_models[get_context_role(context)].max_tokens,
                # Greedy decoding would repeat the rejected reply, so retries are sampled.
                sample or retry_count > 0,
                rejection_count=retry_count,
                suffix=None if keeps_suffix and not rejected else suffix,
            )
            reply = await self(request)
            try:
                return validate_reply(reply)
            except RejectedReplyError as error:
                reason = self.reject_reply(request_id, str(error), reply)
        raise AttemptsExhaustedError(f"{context}/{purpose}: {reason}", self.rejections)
