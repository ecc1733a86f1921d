"""Loopback imitations of model providers, and the proxies and certificates between a client and a provider.

Each imitation's docstring names its sources. "Assumed" marks behaviour that no source confirmed, and "reported" marks
behaviour that public third-party code or notes describe. None was checked against the live service.
"""

from tests.support.providers.anthropic import AnthropicImitation
from tests.support.providers.base import ProviderImitation, RequestRecord
from tests.support.providers.gemini import GeminiImitation
from tests.support.providers.open_weight_hosts import DeepInfraImitation, DeepSeekImitation, MistralImitation
from tests.support.providers.openai import AzureImitation, OpenAIReasoningImitation
from tests.support.providers.openrouter import OpenRouterImitation
from tests.support.providers.proxies import serve_http_proxy, serve_socks_proxy
from tests.support.providers.self_hosted import (
    AlwaysThinkingImitation,
    LMStudioImitation,
    NoSystemRoleImitation,
    OllamaImitation,
    SerialImitation,
)
from tests.support.providers.server import ProviderServer, serve_provider
from tests.support.providers.tls import create_private_ca

__all__ = [
    "AlwaysThinkingImitation",
    "AnthropicImitation",
    "AzureImitation",
    "DeepInfraImitation",
    "DeepSeekImitation",
    "GeminiImitation",
    "LMStudioImitation",
    "MistralImitation",
    "NoSystemRoleImitation",
    "OllamaImitation",
    "OpenAIReasoningImitation",
    "OpenRouterImitation",
    "ProviderImitation",
    "ProviderServer",
    "RequestRecord",
    "SerialImitation",
    "create_private_ca",
    "serve_http_proxy",
    "serve_provider",
    "serve_socks_proxy",
]
