"""OpenRouter, which reports upstream errors inside HTTP 200 responses."""

import time
from dataclasses import dataclass
from typing import Any, Literal

import orjson
from aiohttp import web

from tests.support.providers.base import (
    Body,
    Generation,
    ProviderError,
    ProviderImitation,
    RequestRecord,
    build_reasoning_details,
)

KEEP_ALIVE_PADDING = b"\n         \n" * 3
SECONDS_PER_DAY = 86400


@dataclass(kw_only=True)
class OpenRouterImitation(ProviderImitation):
    """https://openrouter.ai/api/v1

    Sources:
    - https://openrouter.ai/docs/api/reference/errors-and-debugging: the error shape and codes, and HTTP 200 for an
      error after the model has started.
    - https://openrouter.ai/announcements/standardized-finish-reasons: `native_finish_reason`.
    - https://github.com/Gitlawb/openclaude/issues/936 and https://github.com/Avarok-Cybersecurity/atlas/pull/543: the
      daily limit of free models.

    Assumed: the other error messages, the keep-alive padding, the unit of `X-RateLimit-Reset` (epoch milliseconds), the
    shape of an error inside a choice, a model list that needs no key, and the effect of the reasoning fields.
    """

    model: str = "openai/gpt-4o-mini"
    context_length: int = 128000
    embedded_error_code: int | None = None
    """The `error.code` to report inside HTTP 200, such as 400, 402 or 502."""
    embedded_error_requests: int | None = None
    """The number of next requests that get that error, or None for all."""
    embedded_error_location: Literal["body", "choice"] = "body"
    daily_request_limit: int | None = None
    """The number of completions after which every request gets HTTP 429."""

    base_path = "/api/v1"
    reasoning_field = "reasoning"

    def build_error(self, status: int, message: str, **fields: Any) -> ProviderError:
        return ProviderError(status, {"error": {"message": message, "code": status, **fields}})

    def build_key_error(self) -> ProviderError:
        return self.build_error(401, "User not found.")

    def check_key(self, request: RequestRecord) -> None:
        if request.method != "GET":
            super().check_key(request)

    def check_model(self, model: str | None) -> None:
        if model != self.model:
            raise self.build_error(400, f"{model} is not a valid model ID")

    def check_quota(self) -> None:
        if self.daily_request_limit is not None and self.completion_count >= self.daily_request_limit:
            headers = {
                "X-RateLimit-Limit": str(self.daily_request_limit),
                "X-RateLimit-Remaining": "0",
                "X-RateLimit-Reset": str((int(time.time()) // SECONDS_PER_DAY + 1) * SECONDS_PER_DAY * 1000),
            }
            raise self.build_error(
                429,
                "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 free model requests per day",
                metadata={"headers": headers, "limit_source": "openrouter_free_tier_daily"},
            )

    def list_models(self) -> Body:
        other_model = {"id": "example/other-model", "context_length": 4096}
        return {"data": [other_model, {"id": self.model, "context_length": self.context_length}]}

    def is_thinking_enabled(self, body: Body) -> bool:
        reasoning = body.get("reasoning") or {}
        return reasoning.get("enabled", True) and reasoning.get("effort", body.get("reasoning_effort")) != "none"

    async def create_response(self, body: Body) -> web.Response:
        if self.embedded_error_code is None or self.embedded_error_requests == 0:
            reply = self.build_completion(body)
        else:
            if self.embedded_error_requests:
                self.embedded_error_requests -= 1
            message = "Insufficient credits" if self.embedded_error_code == 402 else "Provider returned error"
            reply = self.build_error(self.embedded_error_code, message, metadata={"provider_name": "Example"}).body
            if self.embedded_error_location == "choice":
                completion = self.build_completion(body)
                choice = completion["choices"][0]
                partial_content = choice["message"]["content"][: len(choice["message"]["content"]) // 2]
                choice["message"]["content"] = partial_content
                choice |= reply | {"finish_reason": "error", "native_finish_reason": "error", "logprobs": None}
                reply = completion
        return web.Response(body=KEEP_ALIVE_PADDING + orjson.dumps(reply), content_type="application/json")

    def build_choice(self, generation: Generation) -> Body:
        return super().build_choice(generation) | {"native_finish_reason": generation.finish_reason}

    def build_usage(self, body: Body, generation: Generation) -> Body:
        return super().build_usage(body, generation) | build_reasoning_details(generation)
