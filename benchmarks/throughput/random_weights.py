"""A proxy that makes a vLLM server with random weights (`--load-format dummy`) usable for timing.

python -m benchmarks.throughput.random_weights PORT VLLM_SOCKET TOKENIZER_JSON

Random weights emit neither English nor a stop token. So the proxy writes each reply from random words, at the length
that the request asks for, and has the server generate as many tokens. Times and cache hits are real, and text is not.
The probe and the judge's controls are answered without the server, so they count as start-up.
"""

import argparse
import hashlib
import time
import uuid
from collections import Counter
from random import Random
from typing import Any

import aiohttp
import orjson
from aiohttp import web
from tokenizers import Tokenizer

from benchmarks.simulator.text import generate_text
from benchmarks.throughput.reply_texts import find_reply_length, write_citations
from longcounsel.judge.controls import load_controls

_RUN_GAP_SECONDS = 1.5
"""After this idle time the cache salt changes, so that no run gets hits from the one before."""
_REPLACED_FIELDS = ("max_completion_tokens", "response_format", "logprobs", "top_logprobs", "thinking_token_budget")


class RandomWeightsProxy:
    """Forwards to the server of `session`. A request with a thinking budget gets `thinking_tokens` on average."""

    def __init__(self, session: aiohttp.ClientSession, tokenizer: Tokenizer, thinking_tokens: int) -> None:
        self._session = session
        self._tokenizer = tokenizer
        self._thinking_tokens = thinking_tokens
        self._controls = [control for controls in load_controls().values() for control in controls]
        self._counters: Counter[str] = Counter()
        self._cache_salt = ""
        self._in_flight_count = 0
        self._last_reply_time = 0.0

    async def forward_get(self, request: web.Request) -> web.Response:
        """Return the server's response to `request`. The proxy's own counters are appended to `/metrics`."""
        async with self._session.get(request.path) as response:
            body = await response.read()
        if request.path == "/metrics":
            body += "".join(f"proxy:{name}_total {count}\n" for name, count in self._counters.items()).encode()
        return web.Response(body=body, status=response.status, content_type=response.content_type)

    async def complete_chat(self, request: web.Request) -> web.Response:
        """Return a completion for `request`, after the server has generated as many tokens."""
        body = orjson.loads(await request.read())
        first_text, last_text = (str(body["messages"][index]["content"]) for index in (0, -1))
        key = hashlib.sha256(f"{body.get('seed')}{last_text}".encode()).digest()
        control = next((control for control in self._controls if control["turns"][-1] in first_text), None)
        text, spoken_word_count = _write_reply(body, last_text, key, control)
        token_count = len(self._tokenizer.encode(text).ids) + 1
        if body.get("thinking_token_budget"):
            token_count += round(self._thinking_tokens * Random(key).uniform(0.5, 1.5))
        reply = {"model": body["model"], "usage": {"completion_tokens": token_count}}
        if not control and first_text.startswith(
            ("You are a counselor", "You are a person", "You write", "You review")
        ):
            reply = await self._generate_tokens(body, token_count)
            usage = reply["usage"]
            cached_tokens = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            self._counters.update(
                spoken_words=spoken_word_count, computed_tokens=usage["prompt_tokens"] - cached_tokens
            )
        reply["choices"] = [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]
        return web.Response(body=orjson.dumps(reply), content_type="application/json")

    async def _generate_tokens(self, body: dict[str, Any], token_count: int) -> dict[str, Any]:
        if not self._in_flight_count and time.monotonic() - self._last_reply_time > _RUN_GAP_SECONDS:
            self._cache_salt = uuid.uuid4().hex
        body = {name: value for name, value in body.items() if name not in _REPLACED_FIELDS}
        body |= {"max_tokens": token_count, "ignore_eos": True, "cache_salt": self._cache_salt}
        self._in_flight_count += 1
        try:
            data = aiohttp.BytesPayload(orjson.dumps(body), content_type="application/json")
            async with self._session.post("/v1/chat/completions", data=data, raise_for_status=True) as response:
                return orjson.loads(await response.read())
        finally:
            self._in_flight_count -= 1
            self._last_reply_time = time.monotonic()


def _write_reply(body: dict[str, Any], last_text: str, key: bytes, control: Any) -> tuple[str, int]:
    """Return the text of the reply to `body`, and its word count if it is a spoken turn."""
    if schema := body.get("response_format", {}).get("json_schema", {}).get("schema"):
        rng = Random(key)
        answers = {name: rng.choice(field["enum"]) for name, field in schema["properties"].items()}
        return orjson.dumps(answers).decode(), 0
    if citations := write_citations(last_text, (control or {}).get("flagged", [])):
        return citations, 0
    word_count, is_spoken = find_reply_length(last_text)
    return generate_text(key, word_count), word_count * is_spoken


async def create_application(options: argparse.Namespace) -> web.Application:
    """Return the proxy for the command-line `options`."""
    connector = aiohttp.UnixConnector(options.socket, limit=0, keepalive_timeout=3)
    session = aiohttp.ClientSession("http://vllm", connector=connector, timeout=aiohttp.ClientTimeout())
    proxy = RandomWeightsProxy(session, Tokenizer.from_file(options.tokenizer), options.thinking_tokens)
    application = web.Application()
    application.add_routes(
        [
            web.post("/v1/chat/completions", proxy.complete_chat),
            web.get("/{path:metrics|version|v1/models}", proxy.forward_get),
        ]
    )
    return application


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("port", type=int)
    parser.add_argument("socket", help="the --uds of vllm serve")
    parser.add_argument("tokenizer", help="the model's tokenizer.json")
    parser.add_argument("--thinking-tokens", type=int, default=500)
    arguments = parser.parse_args()
    web.run_app(create_application(arguments), host="127.0.0.1", port=arguments.port, access_log=None, backlog=4096)
