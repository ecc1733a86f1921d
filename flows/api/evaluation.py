"""`longcounsel.evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from longcounsel.errors import InputError

from .arguments import ConfigSource, Overrides, format_overrides, list_strings, resolve_config
from .isolation import call_isolated

if TYPE_CHECKING:
    import polars as pl

    from longcounsel.config import Config
    from longcounsel.scoring.leaderboard import HistoryWindow, Leaderboard
    from longcounsel.scoring.summaries.transfer_matrix import TransferMatrix
    from longcounsel.scoring.uncertainty.resampling import ResamplingUnit


@dataclass(frozen=True)
class EvaluationResult:
    out: str
    """The location of the leaderboard, the tables, the trackers, the predictions and the caches."""
    leaderboard: "Leaderboard" = field(repr=False)
    """The results on the first release."""
    transfer: "TransferMatrix | None" = field(default=None, repr=False)
    """The scores for each pair of a training and a test release. None if there is only one release."""

    @property
    def trackers(self) -> dict[str, list[str]]:
        """The location of each seed's saved tracker, by the label of its leaderboard entry."""
        return {
            entry.label: [f"{self.out}/{directory}" for directory in entry.trackers]
            for entry in self.leaderboard.entries
            if entry.trackers
        }

    def to_frame(self) -> "pl.DataFrame":
        """Return a row for each entry of the leaderboard, with the value of each overall metric."""
        import polars as pl

        return pl.DataFrame(
            [
                {"method": entry.label} | {name: estimate.value for name, estimate in entry.score.overall.items()}
                for entry in self.leaderboard.entries
            ]
        )


def evaluate(
    release: str | Path | Sequence[str | Path],
    *,
    test: str | Path | Sequence[str | Path] = (),
    test_split: Literal["test", "all"] = "test",
    methods: str | Sequence[str] = ("tfidf-ridge",),
    history: str | int | Sequence[int | Literal["all"]] = (0, 1, 2, "all"),
    seeds: int = 5,
    config: "ConfigSource | None" = None,
    overrides: Overrides = None,
    out: str | Path | None = None,
    unit: "ResamplingUnit" = "case",
    allow_remote_model: bool = False,
    quiet: bool = False,
) -> EvaluationResult:
    """Fit depression trackers on a release, and rank them beside the controls. Call it again to resume.

    Args:
        release: A release, or the `OUT` that contains it. With several, methods are fitted on each and tested on all.
        test: Further releases to test on, without the clients that a fit was trained or validated on.
        test_split: The sessions of each release that are scored across releases.
        methods: Each is `NAME[,KEY=VALUE]...` or `FILE.py:CLASS`, as for `--method`.
        history: The numbers of earlier sessions that a method reads: some of 0, 1, 2 and `all`.
        seeds: The number of fits for each history window, for stochastic methods.
        config: Its judge is the feature model. The default is the config of the first release's edition.
        overrides: Config values by dotted key.
        out: The location for results and caches. The default is `OUT/evaluation` of the first release.
        unit: What the intervals resample.
        allow_remote_model: Allow real people's transcripts to go to a model on another machine.
        quiet: Send progress to the `longcounsel` logger instead of standard error.
    """
    from typing import get_args

    from longcounsel.scoring.uncertainty.resampling import ResamplingUnit

    if not 1 <= seeds <= 100 or unit not in get_args(ResamplingUnit):
        raise InputError(f"seeds must be from 1 to 100, and unit one of {', '.join(get_args(ResamplingUnit))}")
    if not list_strings(release) or test_split not in ("test", "all"):
        raise InputError("release must name at least one release, and test_split must be test or all")
    if test_split == "all" and len([*list_strings(release), *list_strings(test)]) == 1:
        raise InputError("--test-split applies to scores across releases: add --test RELEASE")
    request = _EvaluationRequest(
        list_strings(release),
        list_strings(test),
        test_split,
        list_strings(methods),
        _parse_windows(str(history) if isinstance(history, str | int) else ",".join(map(str, history))),
        seeds,
        resolve_config(config, overrides) if config else None,
        format_overrides(overrides),
        str(out) if out else None,
        unit,
        allow_remote_model,
    )
    return call_isolated(partial(_evaluate_releases, request), "evaluate", quiet)


@dataclass(frozen=True, repr=False)
class _EvaluationRequest:
    training_releases: list[str]
    test_releases: list[str]
    test_split: Literal["test", "all"]
    methods: list[str]
    windows: "list[HistoryWindow]"
    seed_count: int
    config: "Config | None"
    overrides: list[str]
    out: str | None
    unit: "ResamplingUnit"
    allow_remote_model: bool


def _evaluate_releases(request: _EvaluationRequest) -> EvaluationResult:
    from longcounsel.methods.registry import find_methods
    from longcounsel.methods.transfer import Evaluation
    from longcounsel.release.read import find_release, open_release
    from longcounsel.release.real_data import check_remote_model, restrict_new_files

    from ...infra.orchestration.server import connect_prefect
    from ...infra.storage.lock import lock_store
    from ...infra.stores import open_store
    from ..lifecycle.log_handlers import open_run_log
    from .evaluation_inputs import check_outside_release, name_releases, resolve_feature_config, resolve_output_store

    methods = find_methods(request.methods)
    stores = [find_release(open_store(location)) for location in (*request.training_releases, *request.test_releases)]
    names = name_releases(stores)
    output_store = resolve_output_store(stores[0], request.out)
    for store in stores:
        check_outside_release(output_store, store)
    is_model_needed = any(method.list_feature_inputs([]) for method in methods.values())
    config = resolve_feature_config(stores[0], request.config, request.overrides, is_model_needed=is_model_needed)
    output_store = open_store(str(output_store), config.run.outage_timeout)
    releases = list(map(open_release, stores))
    named_releases = list(zip(names, releases, strict=True))
    training_count = len(request.training_releases)
    evaluation = Evaluation(
        dict(named_releases[:training_count]),
        dict(named_releases[training_count:]),
        output_store,
        methods,
        windows=request.windows,
        seed_count=request.seed_count,
        model=config.resolve_role("judge").model,
        test_split=request.test_split,
    )
    if any(release.is_real for release in releases) and evaluation.list_pending_feature_requests():
        check_remote_model(releases, config, request.allow_remote_model)
    run_name = (
        f"{', '.join(spec.partition(',')[0] for spec in request.methods):.80} on {', '.join(names[:training_count])}"
    )
    if request.test_releases:
        run_name += f", tested on {', '.join(names[training_count:])}"
    with (
        restrict_new_files(releases),
        lock_store(output_store) as check_lock,
        open_run_log("evaluate"),
        connect_prefect(),
    ):
        from ..evaluate import run_evaluation_flow

        leaderboards, matrix = run_evaluation_flow(evaluation, config, request.unit, check_lock, run_name)
    return EvaluationResult(str(output_store), leaderboards[names[0]], matrix)


def _parse_windows(text: str) -> "list[HistoryWindow]":
    from longcounsel.scoring.leaderboard import HISTORY_WINDOWS

    requested_windows = {word.strip().lower() for word in text.split(",")}
    if not requested_windows <= set(HISTORY_WINDOWS):
        raise InputError(f"--history {text}: list some of {', '.join(HISTORY_WINDOWS)}, such as 0,all")
    return [window for window in HISTORY_WINDOWS if window in requested_windows]
