"""A permissive chat-completions server, whose methods the provider imitations override."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import orjson
from aiohttp import web

from benchmarks.simulator.cache import CHARACTERS_PER_TOKEN, count_tokens
from benchmarks.simulator.faults import FaultSettings
from benchmarks.simulator.replies import compute_log_probabilities, flatten_message, generate_completion, render_prompt
from benchmarks.simulator.text import generate_text

Body = dict[str, Any]

DEFAULT_MAX_TOKENS = 16384
QUESTION_PATTERN = re.compile(r"^(q\d+): ([^\n]*)(?=.*?^((?:[A-Z]\. [^\n]*\n+)+))", re.MULTILINE | re.DOTALL)
"""Captures a question's key, its text and the next list of options, which several questions may share."""
OPTION_LETTER_PATTERN = re.compile(r"^[A-Z]", re.MULTILINE)


@dataclass
class RequestRecord:
    method: str
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]
    """Names are case-insensitive."""
    body: Any = None
    """The parsed request body, or None if it is not JSON."""
    status: int | None = None
    """The response status, or None while the request is in progress."""
    response: Any = None
    """The parsed response body, or None if it is not JSON."""


class ProviderError(Exception):
    """Ends a request with the HTTP `status` and the JSON `body`."""

    def __init__(self, status: int, body: Any, headers: dict[str, str] | None = None):
        super().__init__(status, body)
        self.status, self.body, self.headers = status, body, headers


@dataclass
class Generation:
    """The model's output, before a provider formats it."""

    prompt: str
    reasoning: str
    content: str = ""
    finish_reason: str = "length"
    logprobs: Body | None = None

    @property
    def prompt_tokens(self) -> int:
        return count_tokens(self.prompt)

    @property
    def reasoning_tokens(self) -> int:
        return count_tokens(self.reasoning)

    @property
    def output_tokens(self) -> int:
        return self.reasoning_tokens + count_tokens(self.content)


def render_messages(body: Body) -> str:
    return render_prompt([flatten_message(message) for message in body["messages"]])


def get_format_type(body: Body) -> str | None:
    return (body.get("response_format") or {}).get("type")


def generate_reply(body: Body, max_tokens: int, thinking_tokens: int) -> Generation:
    """Return the output for the chat request `body`, as a pure function of its messages and seed.

    Thinking counts against `max_tokens`. Without a JSON schema, a questionnaire is read from the last message.
    """
    messages = [flatten_message(message) for message in body["messages"]]
    prompt, last_text = render_prompt(messages), messages[-1]["content"]
    reasoning = (generate_text(b"reasoning", 40) + " ") * thinking_tokens
    generation = Generation(prompt, reasoning[: CHARACTERS_PER_TOKEN * min(thinking_tokens, max_tokens)])
    if thinking_tokens >= max_tokens:
        return generation

    response_format, is_bare_letter = body.get("response_format"), False
    if get_format_type(body) != "json_schema" and (questions := QUESTION_PATTERN.findall(last_text + "\n")):
        properties = {key: {"enum": OPTION_LETTER_PATTERN.findall(options)} for key, _, options in questions}
        response_format = {"type": "json_schema", "json_schema": {"schema": {"properties": properties}}}
        is_json_requested = get_format_type(body) == "json_object" or "json" in last_text.lower()
        is_bare_letter = len(properties) == 1 and not is_json_requested
    completion = generate_completion(
        {"messages": messages, "seed": body.get("seed"), "response_format": response_format},
        prompt,
        DEFAULT_MAX_TOKENS if is_bare_letter else max_tokens - thinking_tokens,
        0,
        FaultSettings(),
    )
    generation.content, generation.finish_reason = completion.content or "", completion.finish_reason
    if is_bare_letter:
        (generation.content,) = orjson.loads(generation.content).values()
    if body.get("logprobs"):
        entries = compute_log_probabilities(completion, body.get("top_logprobs") or 0)["content"]
        generation.logprobs = {
            "content": [entry for entry in entries if not is_bare_letter or entry["token"] == generation.content]
        }
    return generation


@dataclass(kw_only=True)
class ProviderImitation:
    """A server that accepts every field, with OpenAI's reply and error shapes (openai SDK, `openai/types/chat`)."""

    model: str = "generic-chat"
    api_key: str | None = "test-key"
    """The required key, or None to accept every request."""
    thinking_tokens: int = 0
    """The length of the reasoning before each reply for which thinking is enabled."""
    completion_count: int = field(default=0, init=False)
    """The number of completions generated."""

    base_path: ClassVar[str] = "/v1"
    url_suffix: ClassVar[str] = ""
    """The text after `base_path` in the documented base URL."""
    reasoning_field: ClassVar[str | None] = "reasoning_content"
    """The message field that shows the reasoning, or None if it is hidden."""

    async def handle_request(self, request: RequestRecord) -> web.Response:
        route = self.get_route(request)
        if route == ("GET", "/models"):
            self.check_key(request)
            return web.json_response(self.list_models())
        if route != ("POST", "/chat/completions"):
            raise self.build_route_error(request)
        self.check_key(request)
        if not isinstance(request.body, dict) or not request.body.get("messages"):
            raise self.build_error(400, "The body must be a JSON object with a non-empty 'messages' array.")
        self.check_model(request.body.get("model"))
        self.check_body(request.body)
        self.check_quota()
        return await self.create_response(request.body)

    def get_route(self, request: RequestRecord) -> tuple[str, str] | None:
        """Return the method and the path below `base_path`, or None for a path outside it."""
        is_below_base = request.path.startswith(self.base_path)
        return (request.method, request.path.removeprefix(self.base_path)) if is_below_base else None

    def build_error(self, status: int, message: str, **fields: Any) -> ProviderError:
        """Return the provider's error response. `fields` override the defaults of the error object."""
        error = {"message": message, "type": "invalid_request_error", "param": None, "code": None}
        return ProviderError(status, {"error": error | fields})

    def build_route_error(self, request: RequestRecord) -> ProviderError:
        return self.build_error(404, f"Invalid URL ({request.method} {request.path})")

    def build_key_error(self) -> ProviderError:
        return self.build_error(401, "Incorrect API key provided.", code="invalid_api_key")

    def check_key(self, request: RequestRecord) -> None:
        if self.api_key and request.headers.get("Authorization") != f"Bearer {self.api_key}":
            raise self.build_key_error()

    def check_model(self, model: str | None) -> None:
        if model != self.model:
            raise self.build_error(404, f"The model `{model}` does not exist.", code="model_not_found")

    def check_body(self, body: Body) -> None:
        """Raise a `ProviderError` if the provider refuses `body`."""

    def check_quota(self) -> None:
        """Raise a `ProviderError` if the provider has no capacity for a valid request."""

    def list_models(self) -> Body:
        return {"object": "list", "data": [{"id": self.model, "object": "model", "created": 0, "owned_by": "test"}]}

    def get_max_tokens(self, body: Body) -> int | None:
        return body.get("max_completion_tokens") or body.get("max_tokens")

    def is_thinking_enabled(self, body: Body) -> bool:
        return True

    def generate_output(self, body: Body) -> Generation:
        self.completion_count += 1
        thinking_tokens = self.thinking_tokens if self.is_thinking_enabled(body) else 0
        return generate_reply(body, self.get_max_tokens(body) or DEFAULT_MAX_TOKENS, thinking_tokens)

    async def create_response(self, body: Body) -> web.Response:
        return web.json_response(self.build_completion(body))

    def build_completion(self, body: Body) -> Body:
        generation = self.generate_output(body)
        return {
            "id": f"chatcmpl-{self.completion_count}",
            "object": "chat.completion",
            "created": 0,
            "model": self.model,
            "choices": [self.build_choice(generation)],
            "usage": self.build_usage(body, generation),
        }

    def build_choice(self, generation: Generation) -> Body:
        message = {"role": "assistant", "content": generation.content}
        if generation.reasoning and self.reasoning_field:
            message[self.reasoning_field] = generation.reasoning
        return {
            "index": 0,
            "message": message,
            "logprobs": generation.logprobs,
            "finish_reason": generation.finish_reason,
        }

    def build_usage(self, body: Body, generation: Generation) -> Body:
        return {
            "prompt_tokens": generation.prompt_tokens,
            "completion_tokens": generation.output_tokens,
            "total_tokens": generation.prompt_tokens + generation.output_tokens,
        }


def build_reasoning_details(generation: Generation) -> Body:
    """Return the usage field in which most providers count the reasoning tokens."""
    return {"completion_tokens_details": {"reasoning_tokens": generation.reasoning_tokens}}
