"""Reads what a server publishes about itself: its version, KV cache and context length. All of it is optional."""

import asyncio
import contextlib
import math
import re
from collections.abc import Mapping
from typing import Any

import orjson
from prometheus_client.parser import text_string_to_metric_families

from longcounsel.edition.accounting.capabilities import ServerCapabilities
from longcounsel.parsing.urls import join_url

from ..apis.connection import Connection
from ..apis.server_model import build_route_headers
from ..base import CacheSize
from ..failures import TransientRequestError

_CONTEXT_LENGTH_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens")
_VERSION_FIELDS = (
    ("vLLM", "version", "version"),
    ("Ollama", "api/version", "version"),
    ("llama.cpp", "props", "build_info"),
)
"""The name of a server, the route beside `/v1` that only it has, and the field with its version."""
_READ_ERRORS = (TransientRequestError, ValueError, LookupError, TypeError, AttributeError)


async def check_reachable(connection: Connection) -> None:
    """Raise `TransientRequestError` unless the server of `connection` responds, with any status."""
    await connection.fetch_url(join_url(connection.url, "/models"), connection.build_headers({}, "Authorization"))


async def read_version(connection: Connection) -> str | None:
    """Return the name and version of the server of `connection`, or None."""

    async def read_route(name: str, route: str, field_name: str) -> str | None:
        with contextlib.suppress(*_READ_ERRORS):
            version = orjson.loads(await _fetch_root_route(connection, route))[field_name]
            return f"{name} {version}" if re.fullmatch(r"[\w.+-]{1,60}", version) else None

    return next(filter(None, await asyncio.gather(*(read_route(*entry) for entry in _VERSION_FIELDS))), None)


async def read_cache_size(connection: Connection) -> CacheSize | None:
    """Return the size of the first KV cache in the vLLM metrics of the server of `connection`, or None.

    A data-parallel server lists a cache for each rank, but spreads one context over all of them, so only one counts.
    """
    with contextlib.suppress(*_READ_ERRORS):
        for family in text_string_to_metric_families(await _fetch_root_route(connection, "metrics")):
            if family.name == "vllm:cache_config_info" and family.samples:
                rank_count = len({sample.labels.get("engine") for sample in family.samples})
                return parse_cache_labels(family.samples[0].labels, rank_count)
    return None


def parse_cache_labels(labels: Mapping[str, str], rank_count: int = 1) -> CacheSize:
    """Return the size of one cache from the `labels` of `vllm:cache_config_info`, on a server with `rank_count`."""
    values = {name: int(value) for name, value in labels.items() if value.isdigit()}
    block_tokens = values["block_size"]
    block_count = values["num_gpu_blocks"] // rank_count  # the only label that is a sum over the ranks
    pool_tokens = block_tokens * block_count
    reported_tokens = values.get("kv_cache_size_tokens", pool_tokens)
    if "mamba_block_size" not in values or "kv_cache_size_tokens" not in values:
        return CacheSize(reported_tokens, block_tokens)
    # vLLM reports how many requests of the full context length fit, each with attention blocks and two states.
    max_concurrency = float(labels["kv_cache_max_concurrency"])
    attention_block_count = math.ceil(round(reported_tokens / max_concurrency) / block_tokens)
    state_block_count = round(block_count / max_concurrency - attention_block_count) // 2
    return CacheSize(pool_tokens, block_tokens, state_block_count * block_tokens, values.get("prefix_match_unit"))


async def read_context_length(connection: Connection, capabilities: ServerCapabilities, name: str) -> int | None:
    """Return the context length of the model `name` on the server of `connection` with `capabilities`, or None."""
    with contextlib.suppress(*_READ_ERRORS):
        url = join_url(connection.url, f"{capabilities.path_suffix}/models")
        response = await connection.fetch_url(url, build_route_headers(connection, capabilities))
        if context_length := _find_context_length(orjson.loads(response.text)["data"], name):
            return context_length
    with contextlib.suppress(*_READ_ERRORS):  # llama-server, whose value is that of one slot
        properties = orjson.loads(await _fetch_root_route(connection, "props"))
        return int(properties["default_generation_settings"]["n_ctx"]) or None
    with contextlib.suppress(*_READ_ERRORS):  # Ollama
        return _find_context_length(orjson.loads(await _fetch_root_route(connection, "api/ps"))["models"], name)
    return None


def _find_context_length(entries: list[dict[str, Any]], name: str) -> int | None:
    names = {name.lower(), f"{name.lower()}:latest"}
    for entry in entries:
        if (entry.get("id") or entry["name"]).lower() in names:
            return next((int(entry[field]) for field in _CONTEXT_LENGTH_FIELDS if entry.get(field)), None)
    return None


async def _fetch_root_route(connection: Connection, route: str) -> str:
    """Return the response body of `route`, which a self-hosted server has beside `/v1`."""
    url = join_url(connection.url.removesuffix("/v1"), f"/{route}")
    return (await connection.fetch_url(url, connection.build_headers({}, "Authorization"))).text
