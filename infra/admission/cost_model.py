"""Estimates from measured throughput what a larger batch is worth on a replica, in computed prompt tokens.

A server's busy time is modelled as `step cost x steps + decode cost x output tokens + prefill cost x computed prompt
tokens`. The requests in flight share each step, so only the first term falls as concurrency rises.
"""

import asyncio
import math
from dataclasses import dataclass
from itertools import product

from longcounsel.llm.protocol import Model, Reply, Request, Usage

_LOG_STEP_COSTS = [math.log(2) * exponent / 2 for exponent in range(4, 26)]
_LOG_DECODE_COSTS = [math.log(2) * exponent for exponent in range(6)]
"""The candidate costs, in computed prompt tokens: 4 to about 5,800 for a step, and 1 to 32 for an output token."""
_CACHE_TOKENS_PER_STEP_TOKEN = 2000
_CACHE_TOKENS_PER_SQUARED_DECODE_COST = 40_000
"""The priors. A model whose tokens take little memory also computes them quickly, so both costs rise with the cache."""
_PRIOR_LOG_DEVIATION = 0.6
_MIN_LOG_ERROR = 0.05
"""The model's own error, below which a better fit is no evidence."""
_MAX_EVIDENCE_ROUNDS = 12
_MAX_MEMORY_ROUNDS = 200


@dataclass(slots=True)
class _Hypothesis:
    """A pair of costs, with the mean and variance of the logarithm of measured seconds per predicted token."""

    log_step_cost: float
    log_decode_cost: float
    mean: float = 0.0
    variance: float = 0.0


class CostModel:
    """Weights candidate costs by how well each predicts the busy time of recent rounds.

    Rounds with the same concurrency and mix of tokens favour no candidate, and the prior then decides.
    """

    def __init__(self) -> None:
        self._hypotheses = [_Hypothesis(*costs) for costs in product(_LOG_STEP_COSTS, _LOG_DECODE_COSTS)]
        self._round_count = 0
        self._in_flight_count = 0
        self._update_time = 0.0
        self._seconds_per_request = 0.0
        """The integral over time of one over the requests in flight."""
        self._round_seconds = 0.0
        self._round_steps = 0.0
        self._round_usage = Usage()

    async def call_model(self, model: Model, request: Request) -> Reply:
        """Return the reply of `model` to `request`, and add its share of the busy time and the steps to the round."""
        self._update_clocks()
        start_time = self._update_time
        initial_seconds = self._seconds_per_request
        self._in_flight_count += 1
        try:
            reply = await model(request)
        finally:
            self._update_clocks()
            self._in_flight_count -= 1
        if (latency := self._update_time - start_time) > 0:
            seconds = self._seconds_per_request - initial_seconds
            self._round_seconds += seconds
            self._round_steps += reply.usage.tokens_out * seconds / latency
            self._round_usage.add(reply.usage)
        return reply

    def end_round(self, is_measurable: bool) -> None:
        """Start a new round. The last one is evidence only if it `is_measurable`: its computed tokens are known."""
        usage = self._round_usage
        if is_measurable and self._round_steps > 0:
            self._round_count += 1
            weight = 1 / min(self._round_count, _MAX_MEMORY_ROUNDS)
            for hypothesis in self._hypotheses:
                predicted_tokens = (
                    math.exp(hypothesis.log_step_cost) * self._round_steps
                    + math.exp(hypothesis.log_decode_cost) * usage.tokens_out
                    + max(usage.tokens_in - usage.tokens_cached, 0)
                )
                error = math.log(self._round_seconds / predicted_tokens) - hypothesis.mean
                hypothesis.mean += weight * error
                hypothesis.variance = (1 - weight) * (hypothesis.variance + weight * error**2)
        self._round_seconds = self._round_steps = 0
        self._round_usage = Usage()

    def estimate_step_cost(self, cache_tokens: float) -> float:
        """Return the computed prompt tokens that equal a step's fixed cost. `cache_tokens` sets the prior."""
        prior_step_cost = math.log(cache_tokens / _CACHE_TOKENS_PER_STEP_TOKEN)
        prior_decode_cost = math.log(cache_tokens / _CACHE_TOKENS_PER_SQUARED_DECODE_COST) / 2
        evidence_count = min(self._round_count, _MAX_EVIDENCE_ROUNDS)
        log_weights = []
        for hypothesis in self._hypotheses:
            step_error = hypothesis.log_step_cost - prior_step_cost
            # Both costs are relative to prefill, so a surprise in one is expected in the other too.
            decode_error = hypothesis.log_decode_cost - prior_decode_cost - step_error / 2
            log_weights.append(
                -evidence_count * math.log(hypothesis.variance + _MIN_LOG_ERROR**2) / 2
                - (step_error**2 + decode_error**2) / (2 * _PRIOR_LOG_DEVIATION**2)
            )
        max_log_weight = max(log_weights)
        weights = [math.exp(log_weight - max_log_weight) for log_weight in log_weights]
        pairs = zip(weights, self._hypotheses, strict=True)
        return math.exp(sum(weight * hypothesis.log_step_cost for weight, hypothesis in pairs) / sum(weights))

    def _update_clocks(self) -> None:
        now = asyncio.get_running_loop().time()
        if self._in_flight_count:
            self._seconds_per_request += (now - self._update_time) / self._in_flight_count
        self._update_time = now
