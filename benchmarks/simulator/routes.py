"""The simulated server's HTTP API: vLLM's routes, and /stats, /requests and /configure for tests and benchmarks."""

import os
import sys
import time
from argparse import Namespace
from collections import Counter
from dataclasses import fields, replace
from random import Random
from typing import Any

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler

from benchmarks.simulator.cache import count_tokens
from benchmarks.simulator.faults import (
    TRANSIENT_FAULT_KINDS,
    FaultSettings,
    build_error_response,
    build_json_response,
    inject_fault,
)
from benchmarks.simulator.hardware import HardwareSettings
from benchmarks.simulator.replica import SimulatedReplica
from benchmarks.simulator.replies import compute_log_probabilities, flatten_message, generate_completion, render_prompt


class SimulatedRoutes:
    """The request handlers and their state. `options` is the result of parsing with `server.build_parser`."""

    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.model_names: list[str] = options.served_model_name or [options.model]
        self.api_key = os.environ.get("VLLM_API_KEY")
        self.faults = FaultSettings(**{field.name: getattr(options, field.name) for field in fields(FaultSettings)})
        self.replica = SimulatedReplica(
            HardwareSettings(**{field.name: getattr(options, field.name) for field in fields(HardwareSettings)})
        )
        # A request that is larger than the cache would never be admitted.
        attention_block_count = self.replica.hardware.block_count - 2 * options.state_blocks
        self.max_model_len = min(options.max_model_len, attention_block_count * options.block_size)
        self.fault_rng = Random(options.fault_seed)
        self.fault_counts: Counter[str] = Counter()
        self.recorded_requests: list[dict[str, Any]] = []
        self.answered_request_hashes: set[int] = set()
        self.received_count = self.in_flight = self.peak_in_flight = 0
        self.first_request_time: float | None = None
        self.last_request_time: float | None = None
        self.last_reply_time: float | None = None

    def build_application(self) -> web.Application:
        """Return an application with the routes that the options enable."""
        application = web.Application(
            middlewares=[self.authenticate_request] if self.api_key else [], client_max_size=2**26
        )
        application.router.add_get("/health", self.handle_health)
        application.router.add_get("/v1/models", self.handle_models)
        application.router.add_post("/v1/chat/completions", self.handle_chat_completion)
        application.router.add_get("/stats", self.handle_stats)
        application.router.add_post("/configure", self.handle_configure)
        if self.options.metrics:
            application.router.add_get("/metrics", self.handle_metrics)
        if self.options.record:
            application.router.add_get("/requests", self.handle_requests)
        return application

    @web.middleware
    async def authenticate_request(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Pass `request` to `handler`, or return 401 if it is for /v1 and lacks the API key."""
        if request.path.startswith("/v1") and request.headers.get("Authorization") != f"Bearer {self.api_key}":
            return build_json_response({"error": "Unauthorized"}, 401)
        return await handler(request)

    async def handle_health(self, _: web.Request) -> web.Response:
        """Return an empty response with status 200."""
        return web.Response()

    async def handle_models(self, _: web.Request) -> web.Response:
        """Return a model card for each served model name."""
        model_card = {"object": "model", "created": int(time.time()), "owned_by": "vllm", "root": self.options.model}
        model_cards = [
            model_card | {"id": model_name, "max_model_len": self.max_model_len} for model_name in self.model_names
        ]
        return build_json_response({"object": "list", "data": model_cards})

    async def handle_chat_completion(self, request: web.Request) -> web.Response:
        """Return a completion or an injected fault for `request`, or status 400 if it is malformed."""
        raw_body = await request.read()
        self.received_count += 1
        self.last_request_time = time.time()
        self.first_request_time = self.first_request_time or self.last_request_time
        self.in_flight += 1
        self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            body = orjson.loads(raw_body)
            if self.options.record:
                self.recorded_requests.append(body)
            if fault_kind := self._draw_fault(raw_body):
                self.fault_counts[fault_kind] += 1
                return await inject_fault(request, fault_kind, self.faults)
            return await self._answer_request(body, hash(raw_body))
        except (orjson.JSONDecodeError, LookupError, TypeError, AttributeError) as error:
            return build_error_response(400, "BadRequestError", f"The request is not a chat completion: {error!r}")
        finally:
            self.in_flight -= 1
            self.save_stats()

    def _draw_fault(self, raw_body: bytes) -> str | None:
        if self.faults.poison and self.faults.poison.encode() in raw_body:
            return self.faults.poison_kind
        if self.faults.fail:
            return self.faults.fail
        if self.faults.max_concurrent is not None and self.in_flight > self.faults.max_concurrent:
            return "rate_limit"
        return (
            self.fault_rng.choice(TRANSIENT_FAULT_KINDS) if self.fault_rng.random() < self.faults.fault_rate else None
        )

    async def _answer_request(self, body: dict[str, Any], request_hash: int) -> web.Response:
        if (model_name := body.get("model") or self.model_names[0]) not in self.model_names:
            message = f"The model `{model_name}` does not exist. Valid aliases: {', '.join(self.model_names)}."
            return build_error_response(404, "NotFoundError", message, "model")
        body = body | {"messages": [flatten_message(message) for message in body["messages"]]}
        prompt = render_prompt(body["messages"])
        remaining_tokens = self.max_model_len - count_tokens(prompt)
        if remaining_tokens < 1:
            message = (
                f"This model's maximum context length is {self.max_model_len} tokens. However, your prompt contains "
                f"{count_tokens(prompt)} input tokens, which exceeds this limit even without any output tokens."
            )
            return build_error_response(400, "BadRequestError", message, "input_tokens")
        # vLLM 0.32 accepts a prompt that leaves fewer than `max_tokens` of context, and truncates the reply.
        max_tokens = min(
            remaining_tokens, body.get("max_completion_tokens") or body.get("max_tokens") or remaining_tokens
        )
        completion = generate_completion(
            body, prompt, max_tokens, self.options.thinking_tokens, self.faults, self.options.length_spread
        )
        output = completion.reasoning + (completion.content or "")
        prompt_tokens, cached_tokens, output_tokens = await self.replica.simulate_request(prompt, output)
        prompt_tokens = min(prompt_tokens, self.faults.truncate_tokens or prompt_tokens)
        self.answered_request_hashes.add(request_hash)
        self.last_reply_time = time.time()
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": completion.content, "reasoning": completion.reasoning or None},
            "logprobs": compute_log_probabilities(completion, body.get("top_logprobs") or 0)
            if body.get("logprobs")
            else None,
            "finish_reason": completion.finish_reason,
        }
        usage = {
            "prompt_tokens": prompt_tokens,
            "completion_tokens": output_tokens,
            "total_tokens": prompt_tokens + output_tokens,
            "prompt_tokens_details": {"cached_tokens": cached_tokens} if self.options.cached_tokens else None,
        }
        model_name = self.faults.reply_model or model_name
        reply = {"id": f"chatcmpl-{completion.key[:8].hex()}", "object": "chat.completion", "model": model_name}
        return build_json_response(reply | {"created": int(self.last_reply_time), "choices": [choice], "usage": usage})

    async def handle_metrics(self, _: web.Request) -> web.Response:
        """Return a subset of vLLM's metrics in the Prometheus text format."""
        self.replica.advance_scheduler()
        scheduler = self.replica.scheduler
        totals = self.replica.totals
        labels = self.replica.hardware.build_cache_labels(self.max_model_len)
        cache_labels = ",".join(f'{name}="{value}"' for name, value in labels.items())
        lines = ["# TYPE vllm:cache_config_info gauge", f'vllm:cache_config_info{{{cache_labels},engine="0"}} 1.0']
        for metric_name, value in {
            "num_requests_running": len(scheduler.running),
            "num_requests_waiting": len(scheduler.waiting),
            "kv_cache_usage_perc": len(scheduler.pool.pinned) / scheduler.pool.capacity,
            "prefix_cache_queries_total": totals.prompt_tokens,
            "prefix_cache_hits_total": totals.cached_tokens,
            "num_preemptions_total": scheduler.preemption_count,
            "prompt_tokens_total": totals.prompt_tokens,
            "generation_tokens_total": totals.output_tokens,
        }.items():
            lines.append(f"# TYPE vllm:{metric_name} {'counter' if metric_name.endswith('_total') else 'gauge'}")
            lines.append(f'vllm:{metric_name}{{engine="0",model_name="{self.model_names[0]}"}} {float(value)}')
        return web.Response(text="\n".join(lines) + "\n")

    async def handle_configure(self, request: web.Request) -> web.Response:
        """Update the fields of `FaultSettings` that the JSON body of `request` names."""
        self.faults = replace(self.faults, **await request.json())
        return build_json_response({})

    async def handle_requests(self, _: web.Request) -> web.Response:
        """Return the recorded body of every chat request."""
        return build_json_response(self.recorded_requests)

    async def handle_stats(self, _: web.Request) -> web.Response:
        """Return the current result of `collect_stats`."""
        self.replica.advance_scheduler()
        return build_json_response(self.collect_stats())

    def collect_stats(self) -> dict[str, Any]:
        """Return the counters and process details for /stats and the stats file."""
        return vars(self.replica.totals) | {
            "repeated": self.replica.totals.calls - len(self.answered_request_hashes),
            "received": self.received_count,
            "faults": dict(self.fault_counts),
            "in_flight": self.in_flight,
            "peak_in_flight": self.peak_in_flight,
            "preemptions": self.replica.scheduler.preemption_count,
            "busy_seconds": self.replica.scheduler.busy_seconds,
            "cpu_seconds": time.process_time(),
            "first_request_time": self.first_request_time,
            "last_request_time": self.last_request_time,
            "last_reply_time": self.last_reply_time,
            "pid": os.getpid(),
            "cuda_visible_devices": os.environ.get("CUDA_VISIBLE_DEVICES"),
            "arguments": sys.argv[1:],
        }

    def save_stats(self) -> None:
        """Write the stats file, if `--stats-dir` is set. This precedes each reply, so that SIGKILL loses no count."""
        if stats_directory := self.options.stats_dir:
            stats_directory.mkdir(parents=True, exist_ok=True)
            temporary_path = stats_directory / f"{os.getpid()}.partial"
            temporary_path.write_bytes(orjson.dumps(self.collect_stats()))
            temporary_path.replace(temporary_path.with_suffix(".json"))
