"""Runs every check for a config, concurrently, so that all of them end within a minute."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

from longcounsel.config import Config, ModelSetup
from longcounsel.edition.planning import plan_trajectories
from longcounsel.edition.review.run_ids import check_exclusions
from longcounsel.edition.snapshot import start_edition
from longcounsel.errors import InputError, RunError
from longcounsel.estimate import RunEstimate, estimate_run
from longcounsel.llm.protocol import sum_usage
from longcounsel.plan_summary import check_study
from longcounsel.sources.load import load_sources
from longcounsel.store import Store

from ..hardware.gpus import count_replica_gpus
from .machine_checks import check_disk, check_gpus, check_memory, is_engine_installed, read_context_length
from .model_checks import SessionSample, check_context, check_replica
from .result import CheckResult
from .store_checks import check_store


async def diagnose_config(
    config: Config, store: Store, retain_values: Callable[[Config], Config] = lambda config: config
) -> dict[str, list[CheckResult]]:
    """Check whether a run of `config` into `store` would work, and return the results by heading.

    `retain_values` returns the config with which a run would resume the edition in `store`. It is called only once
    `store` has passed its checks. Nothing is installed, downloaded or left in `store`.
    """
    estimate = sample = None
    try:
        sources = load_sources(config.sources, config.dataset)
        plan = plan_trajectories(config.dataset, sources)
        check_study(config, sources, plan)
        estimate = estimate_run(config, sources, plan)
        sample = SessionSample(sources, plan[0])
        source_result = CheckResult("Plan", "ok", _describe_estimate(estimate, len(plan)))
    except (InputError, RunError) as error:
        source_result = CheckResult("Sources", "failed", str(error))
    setups = config.list_model_setups()
    store_results, disk_results, *model_results = await asyncio.gather(
        asyncio.to_thread(_check_edition_store, config, store, estimate, retain_values),
        asyncio.to_thread(check_disk, [setup.config for setup in setups]),
        *(_check_model(setup, setups[:index], estimate, sample) for index, setup in enumerate(setups)),
    )
    return {"Edition": [source_result, *store_results, *disk_results]} | {
        f"{setup.config.model.name} ({', '.join(setup.role_models)})": [
            replace(result, detail=setup.qualify_keys(result.detail), remedy=setup.qualify_keys(result.remedy))
            for result in results
        ]
        for setup, results in zip(setups, model_results, strict=True)
    }


def _describe_estimate(estimate: RunEstimate, trajectory_count: int) -> str:
    usage = sum_usage(estimate.role_usage.values())
    cost = estimate.compute_cost(estimate.role_usage)
    description = f"{trajectory_count:,} trajectories, in about {usage.calls:,} calls and {usage.tokens:,} tokens"
    return description if cost is None else f"{description}, at a cost of {cost:,.2f}"


def _check_edition_store(
    config: Config, store: Store, estimate: RunEstimate | None, retain_values: Callable[[Config], Config]
) -> list[CheckResult]:
    results = check_store(store, estimate.stored_bytes if estimate else 0)
    if estimate and all(result.status != "failed" for result in results):
        try:
            check_exclusions(start_edition(retain_values(config), store)[0])
        except (InputError, RunError) as error:
            results.append(CheckResult("Edition", "failed", str(error)))
    return results


async def _check_model(
    setup: ModelSetup, earlier_setups: Sequence[ModelSetup], estimate: RunEstimate | None, sample: SessionSample | None
) -> list[CheckResult]:
    config = setup.config
    context_tokens = estimate.get_context_tokens(setup) if estimate else 0
    if config.model.urls:
        checks = (check_replica(setup, url, context_tokens, sample) for url in config.model.urls)
        return list(chain.from_iterable(await asyncio.gather(*checks)))
    reserved_gpu_count = sum(
        count_replica_gpus(other.config) * (other.config.vllm.replicas or 1) for other in earlier_setups
    )
    results = await asyncio.to_thread(lambda: check_gpus(config, reserved_gpu_count) + check_memory(config))
    if context_length := await asyncio.to_thread(read_context_length, config):
        results.append(check_context(context_length, context_tokens))
    if is_engine_installed(config) and all(result.status != "failed" for result in results):
        return results + await check_replica(setup, None, context_tokens, sample)
    detail = "starting this model takes minutes, or needs an installation; `longcounsel preview` does both"
    return [*results, CheckResult("Turn", "skipped", detail)]
