"""Requests to a language model, its replies, and the jobs that workers run."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, field
from typing import Generic, Literal, Protocol, TypedDict, TypeVar, runtime_checkable

import typing_extensions

from longcounsel.serialization import OMITTED_IF_ZERO, stored_as

T = TypeVar("T")
MESSAGE_TOKENS = 5
"""The approximate number of tokens that a chat template adds to each message."""


class Message(TypedDict):
    role: Literal["system", "user", "assistant"]
    content: str


@stored_as(
    request_id="place",
    context="context",
    messages="messages",
    seed="seed",
    max_tokens="max_tokens",
    sample="sample",
    form="form",
    rejection_count="rejected",
    suffix="ending",
    skip_thinking="skip_thinking",
)
@dataclass(frozen=True, slots=True)
class Request:
    request_id: str
    """An id that is unique within a job, such as `client/t3/a0`. The journal stores the reply under it."""
    context: str
    """Requests of one job with the same context share a prompt prefix, and therefore a cache slot."""
    messages: Sequence[Message]
    seed: int
    max_tokens: int
    """The limit on visible output tokens. The engine adds any budget for reasoning."""
    sample: bool = False
    """If True, use the configured temperature and thinking. If False, decode greedily without thinking."""
    form: dict[str, tuple[str, ...]] | None = None
    """If set, the reply should be a JSON object with these keys, each with one of its letters as the value."""
    rejection_count: int = 0
    """The number of replies to this turn that have been rejected."""
    suffix: str | None = ""
    """The end of the last message, which no later request repeats.

    An empty string means that whole message, and None means that later requests repeat all of it.
    """
    skip_thinking: bool = field(default=False, metadata=OMITTED_IF_ZERO)
    """If True, `model.thinking_budget` does not apply, even if the request is sampled."""

    @property
    def may_think(self) -> bool:
        """Whether `model.thinking_budget` applies."""
        return self.sample and not self.skip_thinking


@stored_as(
    calls="calls",
    tokens_in="tokens_in",
    tokens_cached="tokens_cached",
    tokens_out="tokens_out",
    tokens_cache_write="tokens_cache_write",
    tokens_thinking="tokens_thinking",
)
@dataclass(slots=True)
class Usage:
    calls: int = 0
    tokens_in: int = 0
    tokens_cached: int = 0
    """The part of `tokens_in` that the server reports as served from its cache."""
    tokens_out: int = 0
    tokens_cache_write: int = field(default=0, metadata=OMITTED_IF_ZERO)
    """The part of `tokens_in` that the server reports as written to its cache, which has a price of its own."""
    tokens_thinking: int = field(default=0, metadata=OMITTED_IF_ZERO)
    """The part of `tokens_out` that is reasoning."""

    @property
    def tokens(self) -> int:
        return self.tokens_in + self.tokens_out

    def add(self, other: "Usage") -> None:
        """Add the counts of `other` to this usage, in place."""
        self.calls += other.calls
        self.tokens_in += other.tokens_in
        self.tokens_cached += other.tokens_cached
        self.tokens_out += other.tokens_out
        self.tokens_cache_write += other.tokens_cache_write
        self.tokens_thinking += other.tokens_thinking

    def scale_counts(self, factor: float) -> "Usage":
        """Return this usage with each count multiplied by `factor`, and rounded."""
        return Usage(*(round(count * factor) for count in astuple(self)))


def sum_usage(usages: Iterable[Usage]) -> Usage:
    """Return the total of `usages`."""
    total = Usage()
    for usage in usages:
        total.add(usage)
    return total


def estimate_tokens(text: str) -> int:
    """Return the approximate token count of a message with `text`.

    It assumes four bytes of UTF-8 per token, which holds roughly for English and Chinese.
    """
    return len(text.encode(errors="replace")) // 4 + MESSAGE_TOKENS


@stored_as(
    text="text", cut_off="cut_off", usage="usage", probabilities="probabilities", failure="failure", model="model"
)
@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """The generated text. It is empty if the server sent null."""
    cut_off: bool = False
    usage: Usage = field(default_factory=Usage)
    probabilities: dict[str, dict[str, float]] | None = None
    """The probability of each letter under each key of the request's form, if the engine provides them."""
    failure: str = ""
    """The reason why this request failed on a server that answers other requests. If it is set, `text` is empty."""
    model: str = ""
    """The model name that the server reported in this reply."""


class Model(Protocol):
    async def __call__(self, request: Request, /) -> Reply: ...


@runtime_checkable
class CacheAwareModel(Model, Protocol):
    has_recurrent_state: bool
    """True for a hybrid model, whose server resumes a cached prefix only at a checkpoint of an earlier request."""


ModelT = typing_extensions.TypeVar("ModelT", bound=Model, default=Model, contravariant=True)


@dataclass(frozen=True)
class Job(Generic[T, ModelT]):
    """A unit of model work, such as a trajectory or all the questions about one transcript.

    It must be idempotent, since it is run again if its replica fails.
    """

    key: str
    """The name of the job's journal, such as `probe/sleep-2-1f3a`: unique, stable between runs and safe as a path."""
    run: Callable[[ModelT], Awaitable[T]]
    """The job's function. It and its result are pickled. On a worker, its argument is a `JobContext`."""
    calls: int = 1
    """The approximate number of requests that `run` makes."""
    affinity: str = ""
    """Adjacent jobs with the same affinity share a prompt prefix, and are assigned to one replica if possible."""


class JobRunner(Protocol):
    def run_jobs(self, jobs: Sequence[Job[T]]) -> list[T]:
        """Return the results of `jobs`, in order. Replies are journaled, so a repeated job makes no model call."""
        ...

    def delete_journals(self, jobs: Sequence[Job[T]]) -> None:
        """Delete the journals of `jobs`. Call it once their results are stored elsewhere."""
        ...
