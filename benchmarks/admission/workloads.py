"""Traces of the requests of trajectories, which every scheduling policy replays unchanged."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

import orjson

from benchmarks.simulator.cache import CHARACTERS_PER_TOKEN
from benchmarks.simulator.text import generate_text
from benchmarks.simulator.virtual_time import run_in_virtual_time
from benchmarks.throughput.reply_texts import find_reply_length, write_citations
from longcounsel.config import Config
from longcounsel.dialogue.estimate import THINKING_TOKENS
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.edition.planning import plan_trajectories
from longcounsel.edition.records import TrajectoryRecord
from longcounsel.llm.protocol import Message, Reply, Request
from longcounsel.llm.questionnaire import append_user_text
from longcounsel.sources.load import load_sources

_FORM_REPLY_TOKENS = 60
_SIMULATED_WORDS_PER_WORD = 0.85
"""The simulator's words are longer than average, so this many give the 1.25 tokens of a real word."""

# The prompts of commit 14377c0, measured with the tokenizer of the GPU runs.
_PROFILE_COUNT = 64
_SYSTEM_TOKENS = {"counselor": (208, 107, 0), "client": (175, 282, 915)}
"""The tokens that all sessions share, that those of one profile share, and that are private."""
_CARD_TOKENS = 39
_FORM_COUNT = 5
_FORM_TOKENS = (44, 490)
"""The tokens that all forms share, and the rest."""
_LOG_WORD_COUNT = (2.8, 0.93)
"""The mean and standard deviation of the logarithm of a turn's word count."""


class TracedCall(NamedTuple):
    request: Request
    output: str
    """The reasoning and the reply."""


SessionTrace = list[list[TracedCall]]
"""The stages of a session, in order. The calls of one stage are concurrent."""


@dataclass(frozen=True)
class TrajectoryTrace:
    affinity: str
    sessions: list[SessionTrace]


def count_calls(sessions: list[SessionTrace]) -> int:
    """Return the number of calls in `sessions`."""
    return sum(len(stage) for session in sessions for stage in session)


def generate_filler(seed: object, token_count: int) -> str:
    """Return text of `token_count` simulated tokens, determined by `seed`."""
    return Random(str(seed)).randbytes(token_count * CHARACTERS_PER_TOKEN // 2).hex()


def build_baseline_traces(config: Config) -> list[TrajectoryTrace]:
    """Return traces in the shape of the prompts of commit 14377c0, for the counts and the seed in `config`."""
    dataset = config.dataset
    traces = []
    for index in range(dataset.trajectories or _PROFILE_COUNT):
        profile = str(index % _PROFILE_COUNT)
        rng = Random(f"{dataset.seed}/{index}")
        traces.append(
            TrajectoryTrace(profile, [_build_baseline_session(config, profile, rng) for _ in range(dataset.sessions)])
        )
    return traces


def record_traces(config: Config) -> list[TrajectoryTrace]:
    """Return the requests that `generate_session` makes for the plan of `config`, with simulated replies."""
    sources = load_sources(config.sources)
    resources = SessionResources(config, sources, screening_enabled=True)
    stages: defaultdict[float, list[TracedCall]] = defaultdict(list)

    async def record_call(request: Request) -> Reply:
        rng = Random(request.seed)
        if request.form:
            text = orjson.dumps({key: rng.choice(letters) for key, letters in request.form.items()}).decode()
            output = generate_filler(request.seed, _FORM_REPLY_TOKENS)
        elif citations := write_citations(request.messages[-1]["content"]):
            text = output = citations
        else:
            word_count, _ = find_reply_length(request.messages[-1]["content"])
            text = generate_text(rng.randbytes(8), round(word_count * _SIMULATED_WORDS_PER_WORD))
            output = _generate_reasoning(config, request, rng) + text
        snapshot = replace(request, messages=list(request.messages))
        stages[round(asyncio.get_running_loop().time())].append(TracedCall(snapshot, output))
        return await asyncio.sleep(1, Reply(text))

    traces = []
    for trajectory in plan_trajectories(config.dataset, sources):
        record = TrajectoryRecord(trajectory, ())
        traces.append(trace := TrajectoryTrace(trajectory.profile_id, []))
        while not record.is_complete:
            session = run_in_virtual_time(generate_session(resources, record, record_call))
            record = TrajectoryRecord(trajectory, (*record.sessions, session))
            trace.sessions.append(list(stages.values()))
            stages.clear()
    return traces


def _generate_reasoning(config: Config, request: Request, rng: Random) -> str:
    mean_tokens = request.may_think * min(THINKING_TOKENS, config.model.thinking_budget or 0)
    return generate_filler(rng.random(), int(mean_tokens * rng.uniform(0.5, 1.5)))


def _build_baseline_session(config: Config, profile: str, rng: Random) -> SessionTrace:
    contexts: dict[str, list[Message]] = {}
    for speaker, token_counts in _SYSTEM_TOKENS.items():
        parts = map(generate_filler, (speaker, speaker + profile, rng.random()), token_counts)
        contexts[speaker] = [{"role": "system", "content": "".join(parts)}]

    def build_request(speaker: str, suffix: str, is_sampled: bool) -> Request:
        return Request("", speaker, append_user_text(contexts[speaker], suffix), 0, 512, is_sampled, suffix=suffix)

    stages = []
    for speaker in [*contexts] * config.dataset.exchanges:
        request = build_request(speaker, generate_filler(rng.random(), _CARD_TOKENS), True)
        word_count = min(max(rng.lognormvariate(*_LOG_WORD_COUNT), 3), 200)
        text = generate_filler(rng.random(), int(1.25 * word_count) + 1)
        stages.append([TracedCall(request, _generate_reasoning(config, request, rng) + text)])
        for name, messages in contexts.items():
            messages.append({"role": "assistant" if name == speaker else "user", "content": text})
    forms = ("".join(map(generate_filler, ("form", rng.random()), _FORM_TOKENS)) for _ in range(_FORM_COUNT))
    form_reply = generate_filler("answers", _FORM_REPLY_TOKENS)
    return [*stages, [TracedCall(build_request("client", form, False), form_reply) for form in forms]]
