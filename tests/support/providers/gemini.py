"""Gemini's OpenAI-compatible API."""

from dataclasses import dataclass
from typing import Any

from tests.support.providers.base import Body, Generation, ProviderError, ProviderImitation

KNOWN_FIELDS = {
    *("model", "messages", "max_tokens", "max_completion_tokens", "temperature", "top_p", "presence_penalty", "n"),
    *("stop", "stream", "stream_options", "response_format", "reasoning_effort", "tools", "tool_choice", "extra_body"),
}
STATUS_NAMES = {400: "INVALID_ARGUMENT", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
QUOTA_METRIC = "generativelanguage.googleapis.com/generate_content_free_tier_requests"


def _build_detail(type_name: str, **fields: Any) -> Body:
    return {"@type": f"type.googleapis.com/google.rpc.{type_name}", **fields}


@dataclass(kw_only=True)
class GeminiImitation(ProviderImitation):
    """https://generativelanguage.googleapis.com/v1beta/openai/

    Sources:
    - https://ai.google.dev/gemini-api/docs/openai.md.txt: the base URL and the model name.
    - https://github.com/Vali-98/ChatterUI/issues/227 and https://github.com/MinLL/SkyrimNet-GamePlugin/issues/77:
      errors in a list, with one line for each unknown field (`seed`, `frequency_penalty`, `top_k`).
    - https://github.com/google-gemini/gemini-cli/issues/8437 and https://github.com/continuedev/continue/issues/9570:
      the quota message and the `quotaId` values.
    - https://github.com/BerriAI/litellm-docs/pull/559: thinking is on by default and counts against `max_tokens`.
    - https://github.com/confident-ai/deepeval/pull/2943: the native API counts thinking only in the total.

    Reported: the refusal of `logprobs` and `top_logprobs`, and HTTP 400 for a bad key.
    Assumed: the accepted fields, the native usage and quota details on this route, a short `retryDelay` for the daily
    quota too, the absent `content` after a token limit, the `models/` prefix, and the effect of `reasoning_effort`.
    """

    model: str = "gemini-3.8-flash"
    thinking_tokens: int = 300
    can_disable_thinking: bool = True
    """Whether `reasoning_effort: none` stops thinking. Otherwise it is refused."""
    rate_limited_requests: int = 0
    """The number of next requests that exceed the per-minute quota."""
    retry_delay_seconds: float = 1
    daily_request_limit: int | None = None
    """The number of completions after which every request exceeds the daily quota."""

    base_path = "/v1beta/openai"
    url_suffix = "/"
    reasoning_field = None

    def build_error(self, status: int, message: str, **fields: Any) -> ProviderError:
        return ProviderError(
            status, [{"error": {"code": status, "message": message, "status": STATUS_NAMES[status], **fields}}]
        )

    def build_key_error(self) -> ProviderError:
        details = [_build_detail("ErrorInfo", reason="API_KEY_INVALID", domain="googleapis.com")]
        return self.build_error(400, "API key not valid. Please pass a valid API key.", details=details)

    def check_model(self, model: str | None) -> None:
        if model not in (self.model, f"models/{self.model}"):
            raise self.build_error(404, f"models/{model} is not found for API version v1main")

    def check_body(self, body: Body) -> None:
        if unknown_fields := sorted(body.keys() - KNOWN_FIELDS):
            lines = [
                f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.' for name in unknown_fields
            ]
            details = [_build_detail("BadRequest", fieldViolations=[{"description": line} for line in lines])]
            raise self.build_error(400, "\n".join(lines), details=details)
        if body.get("reasoning_effort") == "none" and not self.can_disable_thinking:
            raise self.build_error(400, "Budget 0 is invalid. This model only works in thinking mode.")

    def check_quota(self) -> None:
        if self.daily_request_limit is not None and self.completion_count >= self.daily_request_limit:
            raise self.build_quota_error("Day", self.daily_request_limit)
        if self.rate_limited_requests:
            self.rate_limited_requests -= 1
            raise self.build_quota_error("Minute", 10)

    def build_quota_error(self, period: str, limit: int) -> ProviderError:
        """Return the HTTP 429 error. Only its `quotaId` names the `period`."""
        message = (
            "You exceeded your current quota, please check your plan and billing details. For more information on "
            "this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits.\n"
            f"* Quota exceeded for metric: {QUOTA_METRIC}, limit: {limit}, model: {self.model}\n"
            f"Please retry in {self.retry_delay_seconds:g}s."
        )
        violation = {
            "quotaMetric": QUOTA_METRIC,
            "quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier",
            "quotaDimensions": {"location": "global", "model": self.model},
        }
        details = [
            _build_detail("QuotaFailure", violations=[violation]),
            _build_detail("RetryInfo", retryDelay=f"{self.retry_delay_seconds:g}s"),
        ]
        return self.build_error(429, message, details=details)

    def list_models(self) -> Body:
        return {"object": "list", "data": [{"id": f"models/{self.model}", "object": "model", "owned_by": "google"}]}

    def is_thinking_enabled(self, body: Body) -> bool:
        return body.get("reasoning_effort") != "none"

    def build_choice(self, generation: Generation) -> Body:
        message = {"role": "assistant"} | ({"content": generation.content} if generation.content else {})
        return {"index": 0, "message": message, "finish_reason": generation.finish_reason}

    def build_usage(self, body: Body, generation: Generation) -> Body:
        visible_tokens = generation.output_tokens - generation.reasoning_tokens
        return super().build_usage(body, generation) | {"completion_tokens": visible_tokens}
