"""Compares the simulator with measurements on one H200: `python -m benchmarks.admission.calibration`.

They were made with vLLM 0.26.0, random weights and the prompts of commit 14377c0, with one session a trajectory.
The step costs were fitted to the two dense runs' seconds and the two thinking runs' output rates.
A run under that commit's admission is replayed at a fixed concurrency equal to its measured requests in flight.
"""

import asyncio
import contextlib
from dataclasses import dataclass
from statistics import fmean

from benchmarks.admission.policies import CounterSample, ReplayEngine, run_at_fixed_concurrency
from benchmarks.admission.workloads import build_baseline_traces
from benchmarks.simulator.hardware import H200_DENSE, H200_HYBRID, HardwareSettings
from benchmarks.simulator.virtual_time import run_in_virtual_time
from longcounsel.config import Config

_WINDOW_SECONDS = 60


@dataclass(frozen=True)
class GpuMeasurement:
    name: str
    hardware: HardwareSettings
    trajectory_count: int
    thinking_budget: int
    concurrency: int | None
    cutoff_seconds: float | None
    """When the run was stopped. Its figures are then those of the last `_WINDOW_SECONDS`."""
    figures: dict[str, float]


MEASUREMENTS = (
    GpuMeasurement("dense, datatrove's default", H200_DENSE, 240, 0, None, None, {"seconds": 281, "cached": 0.491}),
    GpuMeasurement("dense, 90 trajectories", H200_DENSE, 240, 0, 90, None, {"seconds": 117, "cached": 0.889}),
    GpuMeasurement(
        "hybrid, thinking, datatrove's default",
        *(H200_HYBRID, 900, 4096, None, 112),
        {"output tokens/s": 4899, "calls/s": 9.6, "cached": 0},
    ),
    GpuMeasurement(
        "hybrid, thinking, 175 in flight",
        *(H200_HYBRID, 900, 4096, 175, 212),
        {"output tokens/s": 3803, "calls/s": 6.9, "cached": 0.46},
    ),
    GpuMeasurement(
        "hybrid, 388 in flight",
        *(H200_HYBRID, 900, 0, 388, 123),
        {"output tokens/s": 1652, "calls/s": 52, "cached": 0.28},
    ),
    GpuMeasurement("hybrid, datatrove's default", H200_HYBRID, 900, 0, None, 47, {"calls/s": 61}),
)


def compute_figures(samples: list[CounterSample]) -> dict[str, float]:
    """Return the rates between the first and the last of `samples`."""
    change = CounterSample(*(last - first for first, last in zip(samples[0], samples[-1], strict=True)))  # type: ignore
    return {
        "seconds": change.seconds,
        "in flight": fmean(sample.in_flight for sample in samples),
        "output tokens/s": change.output_tokens / change.seconds,
        "calls/s": change.calls / change.seconds,
        "cached": change.cached_tokens / change.prompt_tokens,
    }


def simulate_measurement(measurement: GpuMeasurement) -> dict[str, float]:
    """Return the simulator's figures for `measurement`."""
    dataset = {"trajectories": measurement.trajectory_count, "sessions": 1}
    config = Config.model_validate({"dataset": dataset, "model": {"thinking_budget": measurement.thinking_budget}})
    traces = build_baseline_traces(config)
    engine = ReplayEngine(measurement.hardware, traces)
    cutoff_seconds = measurement.cutoff_seconds
    with contextlib.suppress(TimeoutError):
        run = run_at_fixed_concurrency([engine], traces, measurement.concurrency)
        run_in_virtual_time(asyncio.wait_for(run, cutoff_seconds))
    start_time = cutoff_seconds - _WINDOW_SECONDS if cutoff_seconds else 0
    return compute_figures([sample for sample in engine.samples if sample.seconds >= start_time])


def main() -> None:
    """Print each measured figure beside the simulated one."""
    for measurement in MEASUREMENTS:
        simulated = simulate_measurement(measurement)
        print(measurement.name)
        for name, measured in measurement.figures.items():
            error = f" ({simulated[name] / measured - 1:+.0%})" if measured else ""
            print(f"  {name}: measured {measured:g}, simulated {simulated[name]:.4g}{error}", flush=True)


if __name__ == "__main__":
    main()
