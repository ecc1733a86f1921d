"""OpenAI's models, on OpenAI's own API and on Azure."""

from dataclasses import dataclass, field

from tests.support.providers.base import (
    Body,
    Generation,
    ProviderError,
    ProviderImitation,
    RequestRecord,
    build_reasoning_details,
    render_messages,
)
from tests.support.providers.prompt_cache import Block, PromptCache, list_text_parts

KNOWN_FIELDS = {
    *("messages", "model", "audio", "frequency_penalty", "function_call", "functions", "logit_bias", "logprobs"),
    *("max_completion_tokens", "max_tokens", "metadata", "modalities", "moderation", "n", "parallel_tool_calls"),
    *("prediction", "presence_penalty", "prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
    *("reasoning_effort", "response_format", "safety_identifier", "seed", "service_tier", "stop", "store", "stream"),
    *("stream_options", "temperature", "tool_choice", "tools", "top_logprobs", "top_p", "user", "verbosity"),
    "web_search_options",
}
MIN_CACHEABLE_TOKENS = 1024


def _list_blocks(body: Body) -> list[Block]:
    return [
        Block(message["role"], part["text"], "prompt_cache_breakpoint" in part)
        for message in body["messages"]
        for part in list_text_parts(message["content"])
    ]


@dataclass(kw_only=True)
class OpenAIReasoningImitation(ProviderImitation):
    """https://api.openai.com/v1, for a reasoning model.

    Sources:
    - The openai SDK, `openai/types/chat/completion_create_params.py` and `openai/types/completion_usage.py`: the
      request fields, the breakpoint rules, and the usage fields.
    - https://github.com/fish2018/YPrompt/issues/26, https://github.com/decolua/9router/issues/560,
      https://github.com/chatboxai/chatbox/issues/2627 and https://github.com/spring-projects/spring-ai/issues/2969:
      the errors for `max_tokens`, `temperature`, `top_p` and an unknown field.
    - https://github.com/ax-llm/ax/pull/573: from GPT-5.6, only a prefix that ends at a breakpoint is read.

    Reported: the refusal of the cache fields by older models, and the daily-limit message.
    Assumed: the `logprobs` error, that `reasoning_effort: none` permits the sampling fields, the minimum cacheable
    length, and the 128-token units of older models.
    """

    model: str = "gpt-5.6-luna"
    thinking_tokens: int = 300
    can_disable_thinking: bool = True
    """Whether `reasoning_effort: none` is accepted."""
    accepts_cache_options: bool = True
    """Whether the model caches at breakpoints. Otherwise it refuses their fields and caches every prefix."""
    daily_request_limit: int | None = None
    """The number of completions after which every request gets HTTP 429."""
    prompt_cache: PromptCache = field(default_factory=PromptCache, init=False)

    reasoning_field = None

    def check_body(self, body: Body) -> None:
        for name in sorted(body.keys() - KNOWN_FIELDS):
            raise self.build_error(400, f"Unknown parameter: '{name}'.", param=name, code="unknown_parameter")
        if "max_tokens" in body:
            raise self.build_parameter_error("max_tokens", " Use 'max_completion_tokens' instead.")
        if body.get("reasoning_effort") == "none" and not self.can_disable_thinking:
            advice = "Supported values are: 'minimal', 'low', 'medium', and 'high'."
            raise self.build_value_error("reasoning_effort", "none", advice)
        if self.is_thinking_enabled(body):
            if body.get("temperature") not in (None, 1):
                advice = "Only the default (1) value is supported."
                raise self.build_value_error("temperature", body["temperature"], advice)
            for name, default in (("top_p", 1), ("presence_penalty", 0), ("frequency_penalty", 0), ("logprobs", False)):
                if body.get(name) not in (None, default):
                    raise self.build_parameter_error(name)
        has_breakpoint = any(block.is_breakpoint for block in _list_blocks(body))
        if not self.accepts_cache_options and (has_breakpoint or "prompt_cache_options" in body):
            name = "prompt_cache_options" if "prompt_cache_options" in body else "prompt_cache_breakpoint"
            raise self.build_error(400, f"{name} is not supported on this model", param=name, code="invalid_parameter")

    def build_parameter_error(self, name: str, advice: str = "") -> ProviderError:
        message = f"Unsupported parameter: '{name}' is not supported with this model.{advice}"
        return self.build_error(400, message, param=name, code="unsupported_parameter")

    def build_value_error(self, name: str, value: object, advice: str) -> ProviderError:
        message = f"Unsupported value: '{name}' does not support {value!r} with this model. {advice}"
        return self.build_error(400, message, param=name, code="unsupported_value")

    def check_quota(self) -> None:
        limit = self.daily_request_limit
        if limit is not None and self.completion_count >= limit:
            # The quota refills continuously, so the delay is one day divided by the limit.
            minutes, seconds = divmod(86400 / max(limit, 1), 60)
            hours, minutes = divmod(int(minutes), 60)
            delay = f"{hours}h{minutes}m{seconds:g}s".removeprefix("0h").removeprefix("0m")
            message = (
                f"Rate limit reached for {self.model} in organization org-test on requests per day (RPD): "
                f"Limit {limit}, Used {limit}, Requested 1. Please try again in {delay}. "
                "Visit https://platform.openai.com/account/rate-limits to learn more."
            )
            raise self.build_error(429, message, type="requests", code="rate_limit_exceeded")

    def is_thinking_enabled(self, body: Body) -> bool:
        return body.get("reasoning_effort") != "none"

    def build_usage(self, body: Body, generation: Generation) -> Body:
        if self.accepts_cache_options:
            blocks = _list_blocks(body)
            if (body.get("prompt_cache_options") or {}).get("mode") != "explicit":
                next((block for block in reversed(blocks) if block.scope == "user"), blocks[-1]).is_breakpoint = True
            read_tokens, written_tokens = self.prompt_cache.read_and_write(blocks, MIN_CACHEABLE_TOKENS, max_writes=4)
            details = {"cached_tokens": read_tokens, "cache_write_tokens": written_tokens}
        else:
            details = {"cached_tokens": self.prompt_cache.match_prefix(generation.prompt, 128, MIN_CACHEABLE_TOKENS)}
        usage = super().build_usage(body, generation) | build_reasoning_details(generation)
        return usage | {"prompt_tokens_details": details}


@dataclass(kw_only=True)
class AzureImitation(ProviderImitation):
    """https://RESOURCE.openai.azure.com/openai/deployments/NAME?api-version=VERSION, for a model that does not think.

    Sources:
    - https://github.com/browser-use/browser-use/issues/4783: the URL.
    - https://github.com/compl-ai/compl-ai/issues/20: the content filter error.

    Assumed: the 401, 404 and unknown-field errors, that a bearer token is never read as a key, that the `model` field
    is ignored, and the shape of a filtered completion.
    """

    model: str = "gpt-4.1-mini"
    """The deployment name."""
    filtered_prompt_text: str | None = None
    """A prompt that contains this text gets HTTP 400."""
    filtered_completions: int = 0
    """The number of next completions that have no content and the finish reason `content_filter`."""

    url_suffix = "?api-version=2024-10-21"

    @property
    def base_path(self) -> str:
        return f"/openai/deployments/{self.model}"

    def get_route(self, request: RequestRecord) -> tuple[str, str] | None:
        return super().get_route(request) if request.method == "POST" and request.query.get("api-version") else None

    def build_route_error(self, request: RequestRecord) -> ProviderError:
        return ProviderError(404, {"error": {"code": "404", "message": "Resource not found"}})

    def check_key(self, request: RequestRecord) -> None:
        if self.api_key and request.headers.get("api-key") != self.api_key:
            message = "Access denied due to invalid subscription key or wrong API endpoint."
            raise ProviderError(401, {"error": {"code": "401", "message": message}})

    def check_model(self, model: str | None) -> None:
        """Accept every `model`, because the path selects the deployment."""

    def check_body(self, body: Body) -> None:
        for name in sorted(body.keys() - KNOWN_FIELDS):
            raise self.build_error(400, f"Unrecognized request argument supplied: {name}")
        if self.filtered_prompt_text is not None and self.filtered_prompt_text in render_messages(body):
            message = (
                "The response was filtered due to the prompt triggering Azure OpenAI's content management policy. "
                "Please modify your prompt and retry."
            )
            inner_error = {
                "code": "ResponsibleAIPolicyViolation",
                "content_filter_result": {"self_harm": {"filtered": True, "severity": "medium"}},
            }
            error = self.build_error(400, message, type=None, param="prompt", code="content_filter")
            error.body["error"] |= {"status": 400, "innererror": inner_error}
            raise error

    def build_choice(self, generation: Generation) -> Body:
        if self.filtered_completions:
            self.filtered_completions -= 1
            return {"index": 0, "message": {"role": "assistant"}, "finish_reason": "content_filter"}
        return super().build_choice(generation)
