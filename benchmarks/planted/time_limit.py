"""Adapts a neural method to the planted benchmark: a deadline for training, and larger passes for its short texts."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Any

from torch import Tensor

from longcounsel.methods.baselines import layers
from longcounsel.methods.baselines.lau import Lau, PrefixBranch
from longcounsel.methods.baselines.training import NeuralMethod
from longcounsel.methods.method import SavableMethod

TEXTS_PER_PASS = 256
PREFIX_TEXTS_PER_MICROBATCH = 1024
PREFIX_STAGE_RATIO = 0.3
"""The fraction of the remaining time for Lau's first stage, after which every exchange must still be embedded."""
MIN_STAGE_SECONDS = 10


def limit_training_time(method: SavableMethod, deadline: float | None, stages: list[dict[str, Any]]) -> SavableMethod:
    """Return a copy of `method` that stops training at the Unix time `deadline`, unless that is None.

    A record of each training stage is appended to `stages`. The pass sizes change for the whole process.
    """
    if not isinstance(method, NeuralMethod):
        return method
    layers.TEXTS_PER_PASS = TEXTS_PER_PASS
    PrefixBranch.max_texts_per_pass = PREFIX_TEXTS_PER_MICROBATCH

    def generate_epochs(_: NeuralMethod, input_count: int) -> Iterator[Iterable[Tensor]]:
        start_time = time.time()
        ratio = PREFIX_STAGE_RATIO if isinstance(method, Lau) and not stages else 1
        limit_seconds = math.inf if deadline is None else max(MIN_STAGE_SECONDS, ratio * (deadline - start_time))
        stage = {"limit_seconds": limit_seconds, "epochs": 0.0, "seconds": 0.0, "reached_limit": False}
        stages.append(stage)

        def generate_batches(batches: Iterable[Tensor]) -> Iterator[Tensor]:
            for batch in batches:
                yield batch
                stage["epochs"] += len(batch) / input_count
                stage["seconds"] = time.time() - start_time
                stage["reached_limit"] = stage["seconds"] >= limit_seconds
                if stage["reached_limit"]:
                    return

        for batches in method.generate_epochs(input_count):
            yield generate_batches(batches)
            if stage["reached_limit"]:
                return

    limited_class = type(type(method).__name__, (type(method),), {"generate_epochs": generate_epochs})
    return limited_class.model_validate(method.model_dump())
