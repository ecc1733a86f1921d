"""The `cpu` engine: OpenVINO's continuous batching inside the worker, with prefix caching."""

import asyncio
import math
import queue
import threading
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import orjson

from longcounsel.config import ModelSettings
from longcounsel.edition.accounting.capabilities import ServerCapabilities
from longcounsel.errors import RunError
from longcounsel.llm.protocol import Model, Reply, Request, Usage

from ..environment import disable_telemetry
from ..hardware.memory import CPU_CACHE_BYTES
from .base import CacheSize, ProbeHooks
from .failures import ReplicaCrashError, TransientRequestError
from .model_conversion import get_converted_model

_BLOCK_TOKENS = 32


@dataclass(frozen=True)
class _GeneratedSequence:
    tokens: list[int]
    logprob: float
    cut_off: bool


class CpuEngine:
    """Runs the model in this process. One thread steps the pipeline for all requests."""

    def __init__(self, model: ModelSettings) -> None:
        disable_telemetry()  # OpenVINO would report its import
        import openvino_genai

        self._genai: Any = openvino_genai
        self.version = f"OpenVINO GenAI {openvino_genai.__version__.split('-')[0]}"
        self.context_length: int | None = None
        self._model_settings = model
        self._request_queue: queue.SimpleQueue[tuple[Any, Any, Future[list[_GeneratedSequence]]] | None] = (
            queue.SimpleQueue()
        )
        self._thread = threading.Thread(target=self._serve_requests, daemon=True)

    async def start(self) -> CacheSize:
        """Load the model, converting it on first use, and return the size of its KV cache."""
        model_directory = await get_converted_model(self._model_settings)
        scheduler_config = self._genai.SchedulerConfig()
        scheduler_config.enable_prefix_caching = True
        scheduler_config.cache_size = CPU_CACHE_BYTES // 2**30
        scheduler_config.max_num_batched_tokens = 512
        self._pipeline = self._genai.ContinuousBatchingPipeline(model_directory, scheduler_config, "CPU")
        self._tokenizer = self._pipeline.get_tokenizer()
        model_config = orjson.loads((model_directory / "config.json").read_bytes())
        self.context_length = model_config.get("max_position_embeddings")
        head_count = model_config["num_attention_heads"]
        head_dimension = model_config.get("head_dim") or model_config["hidden_size"] // head_count
        # Keys and values are cached in 8 bits, with 8 bytes of scale for each head.
        bytes_per_token = (
            2
            * model_config["num_hidden_layers"]
            * model_config.get("num_key_value_heads", head_count)
            * (head_dimension + 8)
        )
        self._thread.start()
        return CacheSize(CPU_CACHE_BYTES // bytes_per_token, _BLOCK_TOKENS)

    async def stop(self) -> None:
        """Stop the pipeline thread."""
        if self._thread.is_alive():
            self._request_queue.put(None)
            await asyncio.to_thread(self._thread.join)

    async def open_model(self, settings: ModelSettings, hooks: ProbeHooks) -> Model:
        """Return a model that applies `settings`. Those that only a server has are saved through `hooks`."""
        keys = [key for key in ("thinking_budget", "service_tier", "extra_body") if getattr(settings, key)]
        keys += ["reasoning_effort"] * (settings.reasoning_effort not in (None, "none"))
        reasons = dict.fromkeys(keys, "the cpu engine does not support it")
        await hooks.save_capabilities(
            ServerCapabilities(engine_version=self.version, has_logprobs=True, unapplied_settings=reasons)
        )
        return partial(self._answer_request, settings)

    async def _answer_request(self, model: ModelSettings, request: Request) -> Reply:
        prompt = self._tokenizer.apply_chat_template(
            list(request.messages), add_generation_prompt=True, extra_context={"enable_thinking": False}
        )
        usage = Usage(calls=1)
        if request.form:
            return await self._fill_form(prompt, request.form, usage)
        settings: dict[str, Any] = {"max_new_tokens": request.max_tokens}
        temperature = model.get_retry_temperature(request.rejection_count)
        if request.sample and temperature:
            settings |= {"do_sample": True, "temperature": temperature, "top_p": model.top_p}
            # Sorting the whole vocabulary for top-p would take longer than a small model's forward pass.
            settings |= {"top_k": model.top_k or 100, "rng_seed": request.seed}
        (output,) = await self._generate_outputs(prompt, settings, usage)
        return Reply(self._tokenizer.decode(output.tokens), output.cut_off, usage)

    async def _fill_form(self, prompt: str, form: dict[str, tuple[str, ...]], usage: Usage) -> Reply:
        """Answer each key of `form` by a one-token beam search, which gives the likeliest letters' probabilities.

        The prompt asks for the letter in plain text, and the JSON is built here: inside an open JSON string a small
        model starts to repeat the question, and the letters' probabilities are uninformative.
        """
        answers = {}
        probabilities = {}
        for key, letters in form.items():
            prompt += "Answer:" if len(form) == 1 else f"Answer to {key}:"
            beam_count = len(letters) + 4
            settings = {"max_new_tokens": 1, "num_beams": beam_count, "num_return_sequences": beam_count}
            letter_probabilities = probabilities[key] = {}
            for output in await self._generate_outputs(prompt, settings, usage):
                if (letter := self._tokenizer.decode(output.tokens).strip()) in letters:
                    letter_probabilities[letter] = letter_probabilities.get(letter, 0) + math.exp(output.logprob)
            answers[key] = max(letter_probabilities, key=letter_probabilities.__getitem__, default="")
            prompt += f" {answers[key]}\n"
        return Reply(orjson.dumps(answers).decode(), False, usage, probabilities)

    async def _generate_outputs(self, prompt: str, settings: dict[str, Any], usage: Usage) -> list[_GeneratedSequence]:
        input_ids = self._tokenizer.encode(prompt, add_special_tokens=False).input_ids
        if input_ids.shape[1] + settings["max_new_tokens"] > (self.context_length or math.inf):
            raise RunError(
                f"the context of {self._model_settings.name} is too short ({self.context_length} tokens): "
                "choose a larger model, or fewer exchanges or cues, for a new edition"
            )
        generation_config = self._pipeline.get_config()
        generation_config.update_generation_config(**{"do_sample": False} | settings)
        future: Future[list[_GeneratedSequence]] = Future()
        self._request_queue.put((input_ids, generation_config, future))
        outputs = await asyncio.wrap_future(future)
        usage.add(Usage(tokens_in=input_ids.shape[1], tokens_out=len(outputs[0].tokens)))
        return outputs

    def _serve_requests(self) -> None:
        running_requests: list[tuple[Any, Future[list[_GeneratedSequence]]]] = []
        request_ids = count()
        while True:
            try:
                while not running_requests or not self._request_queue.empty():
                    if (entry := self._request_queue.get()) is None:
                        return
                    input_ids, generation_config, future = entry
                    if future.set_running_or_notify_cancel():
                        running_requests.append((None, future))
                        running_requests[-1] = (
                            self._pipeline.add_request(next(request_ids), input_ids, generation_config),
                            future,
                        )
                self._pipeline.step()
                running_requests = [
                    (handle, future) for handle, future in running_requests if not self._deliver_outputs(handle, future)
                ]
            except RuntimeError as error:
                for _, future in running_requests:
                    if not future.done():
                        future.set_exception(ReplicaCrashError(f"the embedded model failed: {error}"))
                running_requests = []

    def _deliver_outputs(self, handle: Any, future: Future[list[_GeneratedSequence]]) -> bool:
        """Resolve `future` and return True if the request of `handle` has ended."""
        status = handle.get_status().name
        if status == "FINISHED":
            future.set_result(
                [
                    _GeneratedSequence(output.generated_ids, output.score, output.finish_reason.name == "LENGTH")
                    for output in handle.read_all()
                ]
            )
        elif status != "RUNNING":
            future.set_exception(TransientRequestError("the embedded model's cache was full"))
        return status != "RUNNING"
