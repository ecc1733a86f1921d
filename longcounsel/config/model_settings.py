"""The sections of a config that describe one model: `model`, `vllm` and `prices`."""

import re
import shlex
from string import Template
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, StrictInt, field_validator, model_validator

from longcounsel.config.base import Section
from longcounsel.config.source_settings import SourcePaths
from longcounsel.llm.protocol import Usage
from longcounsel.parsing.urls import has_credentials, is_http_url, normalize_base_url

_SECRET_HEADER_PATTERN = re.compile(r"key|token|secret|auth|password|cookie", re.IGNORECASE)
_CACHE_WRITE_PRICE_RATIO = 1.25
"""What Anthropic and OpenAI charge for a cache write, relative to other prompt tokens."""


def _split_arguments(value: Any) -> Any:
    """Return `value` as a list of arguments. A string is split by shell rules, but is never passed to a shell."""
    if isinstance(value, str):
        return shlex.split(value)
    return [str(argument) for argument in value] if isinstance(value, list) else value


def _format_header_value(value: Any) -> Any:
    """Return the text of a scalar `value`, which YAML may have read as a number or a date."""
    if isinstance(value, dict | list):
        raise ValueError("should be text; write $NAME for the value of an environment variable")
    return str(value).lower() if isinstance(value, bool) else value if value is None else str(value)


CommandArguments = Annotated[tuple[str, ...], BeforeValidator(_split_arguments)]
HeaderValue = Annotated[str, BeforeValidator(_format_header_value)]
_NULL_AS_EMPTY = BeforeValidator(lambda value: {} if value is None else value)


class ModelFields(Section):
    """The keys that `model` and each of `roles` share."""

    engine: Literal["vllm", "endpoint", "cpu"] = "cpu"
    """`vllm` starts servers on GPUs, `endpoint` calls `urls`, and `cpu` runs a small model in the worker."""
    name: str = Field(default="HuggingFaceTB/SmolLM2-360M-Instruct", min_length=1)
    """A Hugging Face repository, a directory, or the name that the endpoint serves."""
    revision: str | None = None
    """A branch or commit of the repository."""
    urls: SourcePaths = ()
    """The base URLs of the `endpoint` engine. Each is one replica."""
    api_key_env: str | None = None
    """The name of the environment variable that contains the API key."""
    headers: Annotated[dict[str, HeaderValue], _NULL_AS_EMPTY] = Field(default_factory=dict)
    """Additional HTTP headers. `$NAME` in a value is replaced by that environment variable."""
    api: Literal["auto", "openai", "anthropic"] = "auto"
    """The request format. `auto` uses Anthropic's Messages API only where that caches prompts."""
    temperature: float = Field(default=0.6, ge=0, le=2)
    """The sampling temperature for turns. Notes and self-reports use greedy decoding."""
    top_p: float = Field(default=0.95, gt=0, le=1)
    """The nucleus sampling threshold for turns."""
    top_k: int | None = Field(default=None, ge=1)
    """The top-k sampling limit for turns."""
    max_tokens: StrictInt = Field(default=512, ge=16, le=32_768)
    """The maximum number of visible tokens in a turn or note."""
    thinking_budget: int | None = Field(default=None, ge=0, le=131_072)
    """The maximum number of reasoning tokens in a request (see `dataset.thinking`). 0 disables thinking."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """The effort of a reasoning model, for every request. `none` disables thinking."""
    service_tier: Literal["auto", "default", "flex", "scale", "priority", "fast"] | None = None
    """The OpenAI service tier. `flex` is cheaper and slower."""
    logprobs: bool = True
    """Request log-probabilities, from which expected scores are computed."""
    questions_per_call: int | None = Field(default=None, ge=1, le=200)
    """Questionnaire items per request. The default is 1 for `cpu`, whose small models need that, and otherwise 32."""
    extra_body: Annotated[dict[str, JsonValue], _NULL_AS_EMPTY] = Field(default_factory=dict)
    """Fields that are merged into every request. `null` removes a field."""

    @field_validator("urls")
    @classmethod
    def _check_urls(cls, urls: tuple[str, ...]) -> tuple[str, ...]:
        for url_number, url in enumerate(urls, 1):
            if has_credentials(url):
                raise ValueError(
                    f"URL {url_number} holds a login or query other than api-version; "
                    "give a key through model.api_key_env or model.headers"
                )
            if not is_http_url(url):
                raise ValueError(f"URL {url_number} should look like http://127.0.0.1:8000/v1")
        urls = tuple(map(normalize_base_url, urls))
        if len(set(urls)) < len(urls):
            raise ValueError("a URL is listed twice; list each replica once")
        return urls

    @field_validator("api_key_env")
    @classmethod
    def _check_variable_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_]\w{0,63}", name):
            raise ValueError("give the name of an environment variable, such as OPENAI_API_KEY, not the key")
        return name

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, str]) -> dict[str, str]:
        for number, (name, value) in enumerate(headers.items(), 1):
            template = Template(value)
            if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not (value.isascii() and value.isprintable()):
                raise ValueError(f"header {number} should be one line of ASCII, such as `X-Title: My study`")
            if not template.is_valid():
                raise ValueError(f"header {number} has a $ without a variable name; write $$ for the character")
            if _SECRET_HEADER_PATTERN.search(name) and not template.get_identifiers():
                raise ValueError(
                    f"header {number} is a credential, and the config is stored; "
                    "export the value in an environment variable, and write $NAME in its place"
                )
        return headers

    @field_validator("extra_body")
    @classmethod
    def _check_extra_body(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if "messages" in fields or "system" in fields or fields.get("stream"):
            raise ValueError("cannot set messages, system or stream; change the prompts through sources.prompts")
        return fields


class ModelSettings(ModelFields):
    @property
    def identity(self) -> dict[str, Any]:
        """The settings that affect the content of a reply. The others only control where and how a request is sent."""
        transport_keys = {"engine", "urls", "api_key_env", "headers", "api", "service_tier", "logprobs"}
        # Stored digests of an identity were computed without `extra_body`.
        return self.model_dump(mode="json", exclude=transport_keys | (set() if self.extra_body else {"extra_body"}))

    def get_retry_temperature(self, rejection_count: int) -> float:
        """Return the temperature for a turn after `rejection_count` rejected replies.

        It rises from the third attempt on, since a new seed alone does not stop a model from repeating one reply.
        """
        return max(self.temperature, round(min(self.temperature + 0.2 * (rejection_count - 1), 1.3), 2))

    @property
    def form_size(self) -> int:
        """The number of questionnaire items in one request: `questions_per_call`, or the engine's default."""
        return self.questions_per_call or (1 if self.engine == "cpu" else 32)

    @model_validator(mode="after")
    def _check_engine_settings(self) -> Self:
        if self.engine == "endpoint" and not self.urls:
            raise ValueError("the endpoint engine needs model.urls, such as [http://127.0.0.1:8000/v1]")
        if self.engine != "endpoint" and self.urls:
            raise ValueError(f"model.urls is unused by the {self.engine} engine; set model.engine to endpoint")
        if self.reasoning_effort and self.thinking_budget is not None:
            raise ValueError("reasoning_effort and thinking_budget both control thinking; set one of them to null")
        return self


class VllmSettings(Section):
    replicas: StrictInt | None = Field(default=None, ge=1, le=1024)
    """The number of vLLM servers. If unset, all the GPUs of the cluster are used."""
    tensor_parallel: StrictInt = Field(default=1, ge=1, le=64)
    """The number of GPUs for each replica."""
    use_gpus: bool = True
    """Set it to false for a CPU build of vLLM."""
    command: CommandArguments = ()
    """The command that runs your own `vllm`. If unset, the pinned version is installed on first use."""
    flags: CommandArguments = ()
    """Additional arguments for `vllm serve`."""
    auto_fp8: bool = True
    """Quantize the weights of a new edition to FP8 if they would leave room for fewer than 16 sessions."""
    start_timeout: float = Field(default=3600, gt=0)
    """The timeout in seconds for a server to start, including its download."""


class PriceSettings(Section):
    """Prices per million tokens, in any currency."""

    input: float = Field(ge=0)
    """The price of prompt tokens."""
    cached: float | None = Field(default=None, ge=0)
    """The price of prompt tokens that are served from the cache. If unset, it equals `input`."""
    cache_write: float | None = Field(default=None, ge=0)
    """The price of prompt tokens that the server reports as cache writes. If unset, it is 1.25 times `input`."""
    output: float = Field(ge=0)
    """The price of generated tokens, including reasoning tokens."""

    def compute_cost(self, usage: Usage) -> float:
        """Return the cost of the tokens in `usage`, in the currency of the prices."""
        cached_price = self.input if self.cached is None else self.cached
        write_price = _CACHE_WRITE_PRICE_RATIO * self.input if self.cache_write is None else self.cache_write
        return (
            (usage.tokens_in - usage.tokens_cached - usage.tokens_cache_write) * self.input
            + usage.tokens_cached * cached_price
            + usage.tokens_cache_write * write_price
            + usage.tokens_out * self.output
        ) / 1e6
