"""Hosted APIs for open-weight models: DeepSeek, Mistral and DeepInfra."""

from dataclasses import dataclass, field
from typing import Any, Literal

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
from tests.support.providers.prompt_cache import PromptCache

MISTRAL_FIELDS = {
    *("model", "messages", "max_tokens", "temperature", "top_p", "random_seed", "stop", "stream", "n", "metadata"),
    *("response_format", "presence_penalty", "frequency_penalty", "tools", "tool_choice", "parallel_tool_calls"),
    *("prediction", "prompt_mode", "prompt_cache_key", "reasoning_effort", "safe_prompt", "logprobs", "top_logprobs"),
}


@dataclass(kw_only=True)
class DeepSeekImitation(ProviderImitation):
    """https://api.deepseek.com, with or without `/v1`.

    Sources:
    - https://api-docs.deepseek.com/guides/thinking_mode.md: thinking is on by default, and `thinking.type` switches it.
    - https://github.com/llm-exe/llm-exe/issues/662: the error shape and the refusal of `json_schema`.
    - https://github.com/browserbase/stagehand/issues/1204: `json_object` needs the word "json" in the prompt.
    - https://github.com/Gitlawb/openclaude/issues/35: the `max_tokens` error.

    Reported: the upper limit of 393216 tokens.
    Assumed: the key and model errors, the optional refusals, that `max_completion_tokens` and `reasoning_effort` are
    ignored, and the cache's usage fields and 64-token units.
    """

    model: str = "deepseek-flash"
    thinking_tokens: int = 300
    refuses_seed: bool = False
    refuses_logprobs: bool = False
    max_output_tokens: int = 393216
    prompt_cache: PromptCache = field(default_factory=PromptCache, init=False)

    base_path = ""

    def get_route(self, request: RequestRecord) -> tuple[str, str] | None:
        return request.method, request.path.removeprefix("/v1")

    def build_error(self, status: int, message: str, **fields: Any) -> ProviderError:
        return super().build_error(status, message, **fields | {"code": "invalid_request_error"})

    def build_key_error(self) -> ProviderError:
        return self.build_error(401, "Authentication Fails, Your api key: **** is invalid", type="authentication_error")

    def check_model(self, model: str | None) -> None:
        if model != self.model:
            raise self.build_error(400, "Model Not Exist")

    def check_body(self, body: Body) -> None:
        if get_format_type(body) == "json_schema":
            raise self.build_error(400, "This response_format type is unavailable now")
        if get_format_type(body) == "json_object" and "json" not in render_messages(body).lower():
            raise self.build_error(
                400, "Prompt must contain the word 'json' in some form to use 'response_format' of type 'json_object'."
            )
        if body.get("max_tokens") is not None and not 1 <= body["max_tokens"] <= self.max_output_tokens:
            raise self.build_error(
                400, f"Invalid max_tokens value, the valid range of max_tokens is [1, {self.max_output_tokens}]"
            )
        for name, is_refused in (("seed", self.refuses_seed), ("logprobs", self.refuses_logprobs)):
            if is_refused and name in body:
                raise self.build_error(400, f"{self.model} does not support the parameter `{name}`")

    def get_max_tokens(self, body: Body) -> int | None:
        return body.get("max_tokens")

    def is_thinking_enabled(self, body: Body) -> bool:
        return (body.get("thinking") or {}).get("type") != "disabled"

    def build_usage(self, body: Body, generation: Generation) -> Body:
        hit_tokens = self.prompt_cache.match_prefix(generation.prompt, 64)
        return {
            **super().build_usage(body, generation),
            **build_reasoning_details(generation),
            "prompt_cache_hit_tokens": hit_tokens,
            "prompt_cache_miss_tokens": generation.prompt_tokens - hit_tokens,
        }


@dataclass(kw_only=True)
class MistralImitation(ProviderImitation):
    """https://api.mistral.ai/v1. Errors have no `error` key, and in a validation error `message` is an object.

    Sources:
    - https://github.com/editor-code-assistant/eca/issues/231: the HTTP 422 body, for `max_completion_tokens`.
    - https://docs.mistral.ai/resources/cookbooks/mistral-reasoning: with reasoning, the content is a list of chunks.
    - https://socket.dev/npm/package/@ai-sdk/mistral/diff/3.0.52: the shape of a thinking chunk.

    Reported: the refusals of `logprobs`, and of `top_p` below 1 at temperature 0.
    Assumed: the accepted fields, the key and model errors, thinking by default, and the finish reason `model_length`.
    """

    model: str = "mistral-small-latest"
    thinking_tokens: int = 20
    length_finish_reason: Literal["length", "model_length"] = "model_length"
    """The finish reason of a truncated reply. The real API is assumed to use `model_length` for a full context."""
    truncated_requests: int = 0
    """The number of next replies whose content is cut in half."""

    def build_error(self, status: int, message: Any, **fields: Any) -> ProviderError:
        error = {"object": "error", "message": message, "type": "invalid_request_error", "param": None, "code": None}
        return ProviderError(status, error | fields)

    def build_route_error(self, request: RequestRecord) -> ProviderError:
        return ProviderError(404, {"message": "no Route matched with those values"})

    def build_key_error(self) -> ProviderError:
        return ProviderError(401, {"detail": "Unauthorized"})

    def check_model(self, model: str | None) -> None:
        if model != self.model:
            raise self.build_error(400, f"Invalid model: {model}", type="invalid_model", code="1500")

    def check_body(self, body: Body) -> None:
        details = [
            {"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted", "input": value}
            for name, value in body.items()
            if name not in MISTRAL_FIELDS
        ]
        if details:
            raise self.build_error(422, {"detail": details})
        if body.get("logprobs"):
            raise self.build_error(400, "Logprobs are not enabled for this model", code="3051")
        if body.get("temperature") == 0 and body.get("top_p") not in (None, 1):
            message = "top_p must be 1 when using greedy sampling."
            raise self.build_error(400, message, type="invalid_request_greedy_sampling", code="3054")

    def is_thinking_enabled(self, body: Body) -> bool:
        return body.get("reasoning_effort") != "none"

    def generate_output(self, body: Body) -> Generation:
        generation = super().generate_output(body | {"seed": body.get("random_seed")})
        if self.truncated_requests:
            self.truncated_requests -= 1
            generation.content, generation.finish_reason = generation.content[: len(generation.content) // 2], "length"
        return generation

    def build_choice(self, generation: Generation) -> Body:
        content: str | list[Body] = generation.content
        if generation.reasoning:
            content = [{"type": "thinking", "thinking": [{"type": "text", "text": generation.reasoning}]}]
            if generation.content:
                content.append({"type": "text", "text": generation.content})
        return {
            "index": 0,
            "message": {"role": "assistant", "content": content, "tool_calls": None},
            "finish_reason": self.length_finish_reason if generation.finish_reason == "length" else "stop",
        }


@dataclass(kw_only=True)
class DeepInfraImitation(ProviderImitation):
    """https://api.deepinfra.com/v1/openai

    Source: https://deepinfra.com/docs/advanced/openai_api, for the base URL.
    Assumed: the error shapes, and every null log-probability.
    """

    model: str = "deepseek-ai/DeepSeek-V4-Flash"
    null_logprobs: Literal["last_alternative", "all", "top_logprobs"] = "last_alternative"
    """What is null: the least probable alternative's `logprob`, every `logprob`, or each `top_logprobs` list."""

    base_path = "/v1/openai"

    def build_route_error(self, request: RequestRecord) -> ProviderError:
        return ProviderError(404, {"detail": "Not Found"})

    def build_key_error(self) -> ProviderError:
        return ProviderError(401, {"detail": "User is not authorized to access this resource"})

    def build_choice(self, generation: Generation) -> Body:
        for entry in generation.logprobs["content"] if generation.logprobs else []:
            if self.null_logprobs == "top_logprobs":
                entry["top_logprobs"] = None
            elif self.null_logprobs == "all":
                for candidate in (entry, *entry["top_logprobs"]):
                    candidate["logprob"] = None
            elif len(entry["top_logprobs"]) > 1:
                entry["top_logprobs"][-1]["logprob"] = None
        return super().build_choice(generation)
