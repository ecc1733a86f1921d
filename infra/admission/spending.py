"""The spending caps: the driver divides the remaining budget, and a worker spends only its share, until it expires."""

import asyncio
import math
from collections.abc import Mapping
from dataclasses import dataclass

from longcounsel.config import Config, PriceSettings
from longcounsel.edition.accounting.ledger import Ledger
from longcounsel.errors import LimitReachedError
from longcounsel.llm.protocol import Usage, sum_usage

DEFAULT_CAP_FACTOR = 3
ALLOWANCE_SECONDS = 5
"""A worker whose allowance has not been renewed for this long sends no new request."""


@dataclass(frozen=True)
class Allowance:
    """The tokens and cost that one worker may spend."""

    tokens: float = math.inf
    cost: float = math.inf


class SpendingCap:
    """Enforces the caps in the driver. `spent` and `cost` start at the totals of the ledger."""

    def __init__(self, config: Config, ledger: Ledger, estimates: Mapping[str, Usage] | None = None) -> None:
        """`estimates` has a run's expected usage of each model on a remote host, by section.

        If `config` sets no cap, they give the default one, which counts the entries of `ledger` that runs wrote.
        """
        self.spent = ledger.sum_usage()
        self._settings = config.run
        self._prices = {setup.section: setup.config.prices for setup in config.list_model_setups()}
        self.cost = ledger.sum_cost(config) or 0
        self._estimates = {} if config.run.max_total_tokens or config.run.max_cost else estimates or {}
        self._remote_usage = {
            section: sum_usage(
                entry.usage for entry in ledger.entries if entry.counts_toward_default_cap and entry.section == section
            )
            for section in self._estimates
        }

    def record_usage(self, section: str, usage: Usage) -> None:
        """Add the `usage` of the model of `section`."""
        self.spent.add(usage)
        self.cost += _compute_cost(self._prices[section], usage)
        if section in self._remote_usage:
            self._remote_usage[section].add(usage)

    def check_limits(self) -> None:
        """Raise `LimitReachedError` if `run.max_total_tokens`, `run.max_cost` or the default cap has been reached."""
        if self.spent.tokens >= (self._settings.max_total_tokens or math.inf):
            raise LimitReachedError(
                f"{self.spent.tokens:,} tokens are spent, which reaches run.max_total_tokens: raise it to resume"
            )
        if self.cost >= (self._settings.max_cost or math.inf):
            raise LimitReachedError(f"{self.cost:,.2f} is spent, which reaches run.max_cost: raise it to resume")
        if self._count_default_tokens_left() <= 0:
            raise LimitReachedError(
                f"{sum_usage(self._remote_usage.values()).tokens:,} tokens are spent on remote hosts, "
                f"{DEFAULT_CAP_FACTOR} times the estimate of {self._correct_estimate():,.0f} for the whole edition. "
                "All finished work is kept: check `longcounsel status`, and set run.max_total_tokens or run.max_cost "
                "to resume"
            )

    def describe_default_cap(self) -> str:
        """Return a sentence on the default cap, after a line break, or an empty string if the config sets a cap."""
        sentence = (
            f"No cap is set, so the run stops at {DEFAULT_CAP_FACTOR} times that, allowing for measured thinking."
        )
        return f"\n{sentence}" if self._estimates else ""

    def compute_allowance(self, section: str, worker_count: int) -> Allowance:
        """Return the remaining budget for the model of `section`, divided by `worker_count`."""
        tokens_left = (self._settings.max_total_tokens or math.inf) - self.spent.tokens
        if section in self._estimates:
            tokens_left = self._count_default_tokens_left()
        return Allowance(tokens_left / worker_count, ((self._settings.max_cost or math.inf) - self.cost) / worker_count)

    def _count_default_tokens_left(self) -> float:
        if not self._estimates:
            return math.inf
        return DEFAULT_CAP_FACTOR * self._correct_estimate() - sum_usage(self._remote_usage.values()).tokens

    def _correct_estimate(self) -> float:
        """Return the estimated tokens, with the measured reasoning of each call in place of the assumed."""
        total = 0.0
        for section, estimate in self._estimates.items():
            total += estimate.tokens
            if (spent := self._remote_usage[section]).calls:
                total += estimate.calls * spent.tokens_thinking / spent.calls - estimate.tokens_thinking
        return total


class SpendingGate:
    """Blocks a worker's requests while its allowance is spent or expired."""

    def __init__(self, prices: PriceSettings | None) -> None:
        self._prices = prices
        self._tokens_left = 0.0
        self._cost_left = 0.0
        self._expiry_time = -math.inf
        self._renewal_event = asyncio.Event()

    def renew_allowance(self, allowance: Allowance, unreported_usage: Usage) -> None:
        """Replace the allowance with `allowance` less `unreported_usage`, which the driver has not yet counted."""
        self._tokens_left = allowance.tokens
        self._cost_left = allowance.cost
        self._expiry_time = asyncio.get_running_loop().time() + ALLOWANCE_SECONDS
        self.charge_usage(unreported_usage)
        self._renewal_event.set()
        self._renewal_event.clear()

    def charge_usage(self, usage: Usage) -> None:
        """Deduct `usage` from the allowance."""
        self._tokens_left -= usage.tokens
        self._cost_left -= _compute_cost(self._prices, usage)

    async def wait_until_open(self) -> None:
        """Wait until the allowance is positive and has not expired."""
        while min(self._tokens_left, self._cost_left) <= 0 or asyncio.get_running_loop().time() > self._expiry_time:
            await self._renewal_event.wait()


def _compute_cost(prices: PriceSettings | None, usage: Usage) -> float:
    return prices.compute_cost(usage) if prices else 0
