"""Anthropic's native Messages API and its OpenAI-compatible route."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from aiohttp import web
from pydantic import TypeAdapter, ValidationError

from benchmarks.simulator.cache import count_tokens
from tests.support.providers.base import (
    Body,
    Generation,
    ProviderError,
    ProviderImitation,
    RequestRecord,
    get_format_type,
)
from tests.support.providers.prompt_cache import Block, PromptCache, list_text_parts

SAMPLING_FIELDS = ("temperature", "top_p", "top_k")
"""The SDK's types omit these fields, but older models accept them."""
MAX_BREAKPOINTS = 4
LOOKBACK_BLOCKS = 20
MAX_OUTPUT_TOKENS = 64000
ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}


@dataclass(frozen=True)
class ModelRules:
    thinking_types: tuple[str, ...]
    min_cacheable_tokens: int
    is_adaptive_only: bool = True
    """The model thinks by default, omits the thinking text by default, and refuses the sampling fields."""
    accepts_effort: bool = True
    accepts_prefill: bool = False


MODEL_RULES = {
    "claude-haiku-4-5": ModelRules(
        ("disabled", "enabled"), 4096, is_adaptive_only=False, accepts_effort=False, accepts_prefill=True
    ),
    "claude-sonnet-4-6": ModelRules(("disabled", "enabled", "adaptive"), 1024, is_adaptive_only=False),
    "claude-sonnet-5": ModelRules(("disabled", "adaptive"), 1024),
    "claude-haiku-5-5": ModelRules(("disabled", "adaptive"), 512),
    "claude-sonnet-5-5": ModelRules(("between_tools", "adaptive"), 512),
    "claude-opus-5-5": ModelRules(("adaptive",), 512),
}


@cache
def _load_request_adapter() -> TypeAdapter:
    # Importing the SDK takes about two seconds, so only the tests of this provider do it.
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    return TypeAdapter(MessageCreateParamsNonStreaming)


def _describe_error(error: ValidationError, path: tuple = ()) -> str:
    details = error.errors()
    # A union reports errors for every member. The members whose `type` or `role` differs are irrelevant.
    other_members = {
        detail["loc"][:-1]
        for detail in details
        if detail["type"] == "literal_error" and detail["loc"][-1] in ("type", "role") and detail["loc"][1:]
    }
    relevant_details = [
        detail for detail in details if not any(detail["loc"][: len(member)] == member for member in other_members)
    ]
    detail = (relevant_details or details)[0]
    location = [str(part) for part in (*path, *detail["loc"]) if str(part) == str(part).lower()]
    return f"{'.'.join(location)}: {detail['msg']}"


def _find_nested_error(value: Any, path: tuple = ()) -> str | None:
    """Consume the iterators in `value`, because pydantic validates the items of an `Iterable` only on iteration."""
    if not isinstance(value, dict | Iterator):
        return None
    try:
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            if message := _find_nested_error(child, (*path, key)):
                return message
    except ValidationError as error:
        return _describe_error(error, path)
    return None


def _find_type_error(body: Any) -> str | None:
    """Return the error message if `body` does not match the SDK's request type."""
    if not isinstance(body, dict):
        return "The request body is not valid JSON"
    typed_fields = {name: value for name, value in body.items() if name not in SAMPLING_FIELDS}
    try:
        return _find_nested_error(_load_request_adapter().validate_python(typed_fields, extra="forbid"))
    except ValidationError as error:
        return _describe_error(error)


def _list_blocks(body: Body) -> list[Block]:
    """Return the blocks of a native request. Its format invalidates all, and its thinking settings the messages."""
    output_config = body.get("output_config") or {}
    system_scope = repr(output_config.get("format"))
    message_scope = repr((system_scope, body.get("thinking"), output_config.get("effort")))
    contents = [(system_scope, body.get("system") or [])]
    contents += [(message["role"] + message_scope, message["content"]) for message in body["messages"]]
    blocks = [
        Block(scope, part["text"], bool(part.get("cache_control")))
        for scope, content in contents
        for part in list_text_parts(content)
    ]
    if blocks and body.get("cache_control"):
        blocks[-1].is_breakpoint = True
    return blocks


@dataclass(kw_only=True)
class AnthropicImitation(ProviderImitation):
    """https://api.anthropic.com/v1, for text blocks. `model` selects an entry of `MODEL_RULES`.

    Sources:
    - The anthropic SDK, `anthropic/types`: request, reply and model-list types, and the range of `budget_tokens`.
    - Repository anthropics/skills, `prompt-caching.md` and `error-codes.md` of the claude-api skill: cache semantics
      and minimum lengths, statuses, and the native error shape.
    - https://docs.anthropic.com/ko/api/openai-sdk: the compatible route ignores `seed`, `logprobs` and
      `reasoning_effort`, caps `temperature` at 1, and hides thinking.
    - https://github.com/chrisvel/tududi/issues/1353 and /1383: contrary to that page, the compatible route validates
      `response_format`, and accepts only `json_schema` with `strict: true`.
    - https://github.com/anomalyco/opencode/issues/28930: `temperature` together with `top_p`.
    - https://github.com/onyx-dot-app/onyx/pull/12734 and https://github.com/cortexkit/anthropic-auth/pull/100:
      Sonnet 5 refuses sampling fields and `budget_tokens`, thinks by default, and omits the thinking text.

    Reported: the thinking types and cache minimums of the 5.5 models, the breakpoint and `strict` error messages, cache
    invalidation by `output_config.format`, and code fences around JSON that no schema constrains.
    Assumed: the other error messages, the compatible route's error shape, the 512-token minimum of Sonnet 5.5, that
    a format change also invalidates the system blocks, and that adaptive thinking always thinks.
    """

    model: str = "claude-sonnet-4-6"
    thinking_tokens: int = 300
    min_cacheable_tokens: int | None = None
    """Overrides the model's minimum."""
    overloaded_requests: int = 0
    """The number of next requests that get HTTP 529."""
    rate_limited_requests: int = 0
    """The number of next requests that get HTTP 429 with a `retry-after` of `retry_after_seconds`."""
    retry_after_seconds: int = 1
    stop_reason: str | None = None
    """Overrides the native `stop_reason`. With `refusal`, the content is empty."""
    prompt_cache: PromptCache = field(default_factory=PromptCache, init=False)

    reasoning_field = None

    def __post_init__(self) -> None:
        self.rules = MODEL_RULES[self.model]
        _load_request_adapter()

    async def handle_request(self, request: RequestRecord) -> web.Response:
        route = self.get_route(request)
        try:
            if route in (("POST", "/messages"), ("GET", "/models")):
                self.check_key(request)
                if "anthropic-version" not in request.headers:
                    raise self.build_error(400, "anthropic-version: header is required")
            if route == ("POST", "/messages"):
                self.check_native_body(request.body)
                self.check_quota()
                return web.json_response(self.build_message(request.body))
            return await super().handle_request(request)
        except ProviderError as error:
            if route == ("POST", "/chat/completions"):
                details = error.body["error"]
                error.body = {"error": details | {"code": details["type"], "param": None}}
            raise

    def build_error(self, status: int, message: str, **fields: Any) -> ProviderError:
        error = {"type": ERROR_TYPES.get(status, "invalid_request_error"), "message": message}
        headers = {"retry-after": str(self.retry_after_seconds)} if status == 429 else None
        return ProviderError(status, {"type": "error", "error": error, "request_id": "req_test"}, headers)

    def build_route_error(self, request: RequestRecord) -> ProviderError:
        return self.build_error(404, "Not found")

    def build_key_error(self) -> ProviderError:
        return self.build_error(401, "invalid x-api-key")

    def check_key(self, request: RequestRecord) -> None:
        if request.headers.get("x-api-key") != self.api_key:
            super().check_key(request)

    def check_model(self, model: str | None) -> None:
        if model != self.model:
            raise self.build_error(404, f"model: {model}")

    def check_quota(self) -> None:
        if self.overloaded_requests:
            self.overloaded_requests -= 1
            raise self.build_error(529, "Overloaded")
        if self.rate_limited_requests:
            self.rate_limited_requests -= 1
            raise self.build_error(429, "This request would exceed the rate limit for your organization")

    def check_body(self, body: Body) -> None:
        if get_format_type(body) not in (None, "json_schema"):
            raise self.build_error(400, "response_format.type: Input should be 'json_schema'")
        if get_format_type(body):
            json_schema = body["response_format"]["json_schema"]
            if json_schema.get("strict") is not True:
                reason = "Input should be True" if "strict" in json_schema else "Field required"
                raise self.build_error(400, f"response_format.json_schema.strict: {reason}")
            self.check_schema(json_schema["schema"], "response_format.json_schema.schema")
        self.check_thinking(body)
        self.check_sampling(body | ({"temperature": 1} if (body.get("temperature") or 0) > 1 else {}))

    def check_native_body(self, body: Any) -> None:
        if message := _find_type_error(body):
            raise self.build_error(400, message)
        self.check_model(body["model"])
        if body["max_tokens"] > MAX_OUTPUT_TOKENS:
            limit = f"{MAX_OUTPUT_TOKENS}, which is the maximum allowed number of output tokens for {self.model}"
            raise self.build_error(400, f"max_tokens: {body['max_tokens']} > {limit}")
        self.check_messages(body)
        self.check_thinking(body)
        self.check_sampling(body)
        output_config = body.get("output_config") or {}
        if output_config.get("effort") and not self.rules.accepts_effort:
            raise self.build_error(400, "This model does not support the effort parameter.")
        if output_config.get("format"):
            self.check_schema(output_config["format"]["schema"], "output_config.format.schema")

    def check_messages(self, body: Body) -> None:
        roles = [message["role"] for message in body["messages"]]
        if not roles:
            raise self.build_error(400, "messages: at least one message is required")
        if "system" in roles:
            raise self.build_error(400, "role 'system' is not supported on this model")
        if roles[-1] == "assistant" and not self.rules.accepts_prefill:
            raise self.build_error(
                400,
                "This model does not support assistant message prefill. The conversation must end with a user message.",
            )
        blocks = _list_blocks(body)
        if not all(block.text for block in blocks) or not all(message["content"] for message in body["messages"]):
            raise self.build_error(400, "messages: text content blocks must be non-empty")
        if any(block.text.isspace() for block in blocks):
            raise self.build_error(400, "messages: text content blocks must contain non-whitespace text")
        if (breakpoint_count := sum(block.is_breakpoint for block in blocks)) > MAX_BREAKPOINTS:
            raise self.build_error(
                400,
                f"A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided. Found {breakpoint_count}.",
            )

    def check_schema(self, schema: Body, location: str) -> None:
        if schema.get("additionalProperties") is not False:
            raise self.build_error(
                400, f"{location}: For 'object' type, 'additionalProperties' must be explicitly set to false"
            )

    def check_thinking(self, body: Body) -> None:
        thinking = body.get("thinking")
        if thinking and thinking["type"] not in self.rules.thinking_types:
            message = f'"thinking.type.{thinking["type"]}" is not supported for this model.'
            if thinking["type"] == "adaptive":
                message = "adaptive thinking is not supported on this model"
            elif thinking["type"] == "disabled" and "between_tools" in self.rules.thinking_types:
                message = (
                    'To turn thinking off on this model, send "thinking": {"type": "between_tools"} '
                    'instead of {"type": "disabled"}.'
                )
            elif thinking["type"] != "between_tools":
                message += ' Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.'
            raise self.build_error(400, message)
        if thinking and thinking["type"] == "enabled":
            if thinking["budget_tokens"] < 1024:
                raise self.build_error(
                    400, "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024"
                )
            if thinking["budget_tokens"] >= (self.get_max_tokens(body) or MAX_OUTPUT_TOKENS):
                raise self.build_error(400, "`max_tokens` must be greater than `thinking.budget_tokens`.")

    def check_sampling(self, body: Body) -> None:
        temperature, top_p, top_k = (body.get(name) for name in SAMPLING_FIELDS)
        if temperature is not None and not 0 <= temperature <= 1:
            raise self.build_error(400, "temperature: range: 0..1")
        if self.rules.is_adaptive_only:
            for name in SAMPLING_FIELDS:
                if body.get(name) is not None and (name, body[name]) != ("temperature", 1):
                    raise self.build_error(400, f"`{name}` is deprecated for this model.")
        if temperature is not None and top_p is not None:
            raise self.build_error(
                400, "`temperature` and `top_p` cannot both be specified for this model. Please use only one."
            )
        if self.is_thinking_enabled(body):
            if temperature not in (None, 1):
                raise self.build_error(400, "`temperature` may only be set to 1 when thinking is enabled.")
            if top_k is not None:
                raise self.build_error(400, "`top_k` must be unset when thinking is enabled.")
            if top_p is not None and top_p < 0.95:
                raise self.build_error(
                    400, "`top_p` must be greater than or equal to 0.95 or unset when thinking is enabled."
                )

    def list_models(self) -> Body:
        model_info = {
            "type": "model",
            "id": self.model,
            "display_name": self.model,
            "created_at": "2026-01-01T00:00:00Z",
            "lifecycle": "active",
            "max_input_tokens": 200000,
            "max_tokens": MAX_OUTPUT_TOKENS,
        }
        return {"data": [model_info], "has_more": False, "first_id": self.model, "last_id": self.model}

    def is_thinking_enabled(self, body: Body) -> bool:
        thinking = body.get("thinking")
        return thinking["type"] in ("enabled", "adaptive") if thinking else self.rules.is_adaptive_only

    def generate_output(self, body: Body) -> Generation:
        generation = super().generate_output(body | {"seed": None, "logprobs": False})
        if generation.content.startswith("{") and generation.finish_reason == "stop" and not get_format_type(body):
            generation.content = f"```json\n{generation.content}\n```"
        return generation

    def build_message(self, body: Body) -> Body:
        """Return the reply to the valid native request `body`."""
        system_messages = [{"role": "system", "content": body["system"]}] if body.get("system") else []
        chat_body = body | {"messages": system_messages + body["messages"]}
        if output_format := (body.get("output_config") or {}).get("format"):
            chat_body["response_format"] = {"type": "json_schema", "json_schema": output_format}
        generation = self.generate_output(chat_body)
        if self.stop_reason == "refusal" or body["max_tokens"] == 0:
            generation = Generation(generation.prompt, reasoning="")

        content = []
        if generation.reasoning:
            default_display = "omitted" if self.rules.is_adaptive_only else "summarized"
            is_omitted = ((body.get("thinking") or {}).get("display") or default_display) == "omitted"
            thinking_text = "" if is_omitted else generation.reasoning
            content.append({"type": "thinking", "thinking": thinking_text, "signature": "dGVzdA=="})
        if generation.content:
            content.append({"type": "text", "text": generation.content})

        blocks = _list_blocks(body)
        min_tokens = self.rules.min_cacheable_tokens if self.min_cacheable_tokens is None else self.min_cacheable_tokens
        read_tokens, written_tokens = self.prompt_cache.read_and_write(blocks, min_tokens, LOOKBACK_BLOCKS)
        return {
            "id": f"msg_{self.completion_count}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "stop_reason": self.stop_reason or ("end_turn" if generation.finish_reason == "stop" else "max_tokens"),
            "stop_sequence": None,
            "usage": {
                "input_tokens": sum(count_tokens(block.text) for block in blocks) - read_tokens - written_tokens,
                "cache_creation_input_tokens": written_tokens,
                "cache_read_input_tokens": read_tokens,
                "output_tokens": generation.output_tokens,
                "output_tokens_details": {"thinking_tokens": generation.reasoning_tokens},
            },
        }
