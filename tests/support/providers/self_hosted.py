"""Servers that users run themselves. They need no API key."""

import asyncio
from dataclasses import dataclass, field
from typing import Any, Literal

from aiohttp import web

from benchmarks.simulator.cache import count_tokens
from tests.support.providers.base import (
    Body,
    Generation,
    ProviderError,
    ProviderImitation,
    RequestRecord,
    build_reasoning_details,
    get_format_type,
    render_messages,
)


@dataclass(kw_only=True)
class OllamaImitation(ProviderImitation):
    """http://localhost:11434/v1

    Sources:
    - Repository ollama/ollama, `openai/openai.go`: the error shape.
    - https://github.com/ollama/ollama/issues/14820 and /17785: only `reasoning_effort: none` or its nested form stops
      thinking, `chat_template_kwargs` is ignored, and the reasoning is in `reasoning`.
    - https://github.com/ollama/ollama/pull/14464: `max_completion_tokens` is ignored.

    Assumed: the model error's message, and thinking before a reply that a schema constrains.
    """

    model: str = "qwen3.5"
    api_key: str | None = None
    thinking_tokens: int = 300

    reasoning_field = "reasoning"

    def check_model(self, model: str | None) -> None:
        if model != self.model:
            raise self.build_error(404, f"model '{model}' not found", type="not_found_error")

    def get_max_tokens(self, body: Body) -> int | None:
        return body.get("max_tokens")

    def is_thinking_enabled(self, body: Body) -> bool:
        return (body.get("reasoning") or {}).get("effort", body.get("reasoning_effort")) != "none"


@dataclass(kw_only=True)
class LMStudioImitation(ProviderImitation):
    """http://localhost:1234/v1. An `error` is a string, and an unknown path gets HTTP 200.

    Sources:
    - https://github.com/lmstudio-ai/lmstudio-bug-tracker/issues/2057, /1990 and /618: `reasoning_effort: none`, empty
      content after a token limit, and the reply for an unknown path.
    - https://github.com/LoadShine/tada/issues/16: the refusal of `json_object`.
    - https://github.com/GD4AI/obsidian-llm-wiki/pull/372 and /issues/481: `chat_template_kwargs` and `thinking` are
      ignored, and a JSON schema stops thinking.

    Assumed: that `max_completion_tokens` is ignored, and that the loaded model answers for any model name.
    """

    model: str = "qwen/qwen3.5-9b"
    api_key: str | None = None
    thinking_tokens: int = 300

    def build_error(self, status: int, message: str, **fields: Any) -> ProviderError:
        return ProviderError(status, {"error": message})

    def build_route_error(self, request: RequestRecord) -> ProviderError:
        return self.build_error(200, f"Unexpected endpoint or method. ({request.method} {request.path})")

    def check_model(self, model: str | None) -> None:
        """Accept every `model`."""

    def check_body(self, body: Body) -> None:
        if get_format_type(body) not in (None, "json_schema", "text"):
            raise self.build_error(400, "'response_format.type' must be 'json_schema' or 'text'")

    def get_max_tokens(self, body: Body) -> int | None:
        return body.get("max_tokens")

    def is_thinking_enabled(self, body: Body) -> bool:
        return body.get("reasoning_effort") != "none" and get_format_type(body) != "json_schema"

    def build_usage(self, body: Body, generation: Generation) -> Body:
        return super().build_usage(body, generation) | build_reasoning_details(generation)


@dataclass(kw_only=True)
class AlwaysThinkingImitation(ProviderImitation):
    """A model that ignores every thinking switch.

    Source: https://github.com/BerriAI/litellm-docs/pull/559, for empty content with the finish reason `length`.
    Assumed: the inline and hidden forms.
    """

    model: str = "always-thinking"
    api_key: str | None = None
    thinking_tokens: int = 300
    display: Literal["reasoning_content", "inline", "hidden"] = "reasoning_content"
    """Where the reasoning appears. Hidden reasoning is visible only in `usage.completion_tokens`."""
    thinks_above_prompt_tokens: int = 0
    """The model thinks only if the prompt is longer than this."""

    def is_thinking_enabled(self, body: Body) -> bool:
        return count_tokens(render_messages(body)) > self.thinks_above_prompt_tokens

    def build_choice(self, generation: Generation) -> Body:
        choice = super().build_choice(generation)
        if self.display != "reasoning_content":
            choice["message"].pop("reasoning_content", None)
        if self.display == "inline" and generation.reasoning:
            prefix = f"<think>\n{generation.reasoning}" + ("\n</think>\n\n" if generation.content else "")
            choice["message"]["content"] = prefix + generation.content
            if generation.logprobs:
                # One entry represents all the reasoning tokens, so that the tokens still concatenate to the content.
                entry = {"token": prefix, "logprob": 0.0, "bytes": list(prefix.encode()), "top_logprobs": []}
                generation.logprobs["content"].insert(0, entry)
        return choice


@dataclass(kw_only=True)
class SerialImitation(ProviderImitation):
    """A server that generates one reply at a time, in order of arrival.

    Source: https://github.com/ollama/ollama/issues/18575, for one request at a time by default.
    Assumed: that a request stays queued after its client disconnects or the gateway times out.
    """

    model: str = "serial-chat"
    api_key: str | None = None
    seconds_per_request: float = 0.05
    gateway_timeout_seconds: float | None = None
    """The time in the queue after which a gateway answers HTTP 504 with an HTML body."""
    received_count: int = field(default=0, init=False)
    finished_count: int = field(default=0, init=False)
    """The number of replies generated, including those that no client received."""
    peak_queue_length: int = field(default=0, init=False)
    """The largest number of unfinished requests, including the one in progress."""
    _lock: asyncio.Lock = field(default_factory=asyncio.Lock, init=False)
    _tasks: set[asyncio.Task] = field(default_factory=set, init=False)

    async def create_response(self, body: Body) -> web.Response:
        self.received_count += 1
        self.peak_queue_length = max(self.peak_queue_length, self.received_count - self.finished_count)
        started = asyncio.Event()
        task = asyncio.create_task(self.process_request(body, started))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        try:
            await asyncio.wait_for(started.wait(), self.gateway_timeout_seconds)
        except TimeoutError:
            page = "<html><body><h1>504 Gateway Time-out</h1></body></html>"
            return web.Response(status=504, text=page, content_type="text/html")
        return web.json_response(await asyncio.shield(task))

    async def process_request(self, body: Body, started: asyncio.Event) -> Body:
        async with self._lock:
            started.set()
            await asyncio.sleep(self.seconds_per_request)
            self.finished_count += 1
            return self.build_completion(body)


@dataclass(kw_only=True)
class NoSystemRoleImitation(ProviderImitation):
    """Gemma 2 on vLLM, whose chat template refuses the system role.

    Sources: https://github.com/huggingface/chat-ui/issues/1386 and https://github.com/vllm-project/vllm/pull/2964.
    Assumed: the error for roles that do not alternate. The error shape is the flat one of the vLLM in those sources.
    """

    model: str = "google/gemma-2-2b-it"
    api_key: str | None = None

    def build_error(self, status: int, message: str, **fields: Any) -> ProviderError:
        error_type = "NotFoundError" if status == 404 else "BadRequestError"
        return ProviderError(
            status, {"object": "error", "message": message, "type": error_type, "param": None, "code": status}
        )

    def check_body(self, body: Body) -> None:
        roles = [message["role"] for message in body["messages"]]
        if roles[0] == "system":
            raise self.build_error(400, "System role not supported")
        if any((role == "user") != (index % 2 == 0) for index, role in enumerate(roles)):
            raise self.build_error(400, "Conversation roles must alternate user/assistant/user/assistant/...")
