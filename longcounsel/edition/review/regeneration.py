"""Stores the requests of `run --regenerate`, and archives what they replace. This is a stored format.

A request passes through three phases, and each transition is one atomic write, so a run may be killed at any point:

- `archiving`: the trajectory's files belong to the replaced version, and any run first moves them to `replaced/`.
- `generating`: its files belong to the new version. Repeating the request resumes that version.
- `finished`: a run has completed since. Repeating the request starts another version.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from longcounsel.config import Config
from longcounsel.edition import layout
from longcounsel.edition.checkpoints import Edition
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.review.run_ids import find_trajectories
from longcounsel.errors import InputError
from longcounsel.hashing import derive_seed
from longcounsel.logs import get_logger
from longcounsel.parsing.versioned import read_versioned
from longcounsel.store import Store, map_concurrently

logger = get_logger(__name__)


class Regeneration(BaseModel):
    count: int = Field(ge=1)
    phase: Literal["archiving", "generating", "finished"]
    session_count: int = Field(ge=1)
    """Lets a run finish archiving after `dataset.trajectories` has removed the trajectory from the plan."""


class RegenerationLog(BaseModel):
    format: int = 1
    runs: dict[str, Regeneration] = {}

    def save(self, store: Store) -> None:
        """Write the log to `store`."""
        store.put(layout.REGENERATIONS_KEY, self.model_dump_json(indent=1).encode())


def read_regeneration_counts(store: Store) -> dict[str, int]:
    """Return how often each trajectory in `store` has been regenerated, by run id. The others are omitted."""
    return {run_id: regeneration.count for run_id, regeneration in _read_log(store).runs.items()}


def list_replaced_trajectories(edition: Edition) -> list[Trajectory]:
    """Return each trajectory of `edition` once for each of its replaced versions."""
    counts = read_regeneration_counts(edition.store)
    return [trajectory for trajectory in edition.plan for _ in range(counts.get(trajectory.run_id, 0))]


def derive_regeneration_config(config: Config, regeneration_count: int) -> Config:
    """Return `config` with the `dataset.seed` of the dialogue of regeneration number `regeneration_count`."""
    seed = derive_seed(config.dataset.seed, "regeneration", regeneration_count)
    return config.model_copy(update={"dataset": config.dataset.model_copy(update={"seed": seed})})


def resolve_request(edition: Edition, run_ids: Sequence[str]) -> list[Trajectory]:
    """Return the trajectories of `edition` with `run_ids`, or raise `InputError` if one cannot be regenerated."""
    trajectories = find_trajectories(edition, run_ids, "--regenerate")
    log = _read_log(edition.store)
    for trajectory in trajectories:
        run_id = trajectory.run_id
        if edition.is_excluded(run_id):
            raise InputError(
                f"--regenerate has {run_id}, which is in filter.exclude: remove it from that list, "
                "as with --set 'filter.exclude=[]', to regenerate it"
            )
        keys = _list_keys(run_id, len(trajectory.states))
        if run_id not in log.runs and all(edition.store.get(key) is None for key in keys):
            raise InputError(
                f"--regenerate has {run_id}, which {edition.store} has not generated yet: "
                "check --out, or run without --regenerate"
            )
    return trajectories


def start_regenerations(edition: Edition, trajectories: Sequence[Trajectory], check_lock: Callable[[], None]) -> None:
    """Store the request to regenerate `trajectories` of `edition`, and archive the files of every stored request.

    A trajectory whose last regeneration is unfinished resumes it, unless it was dropped. `check_lock` precedes writes.
    """
    store = edition.store
    log = _read_log(store)
    drops = edition.read_drops() if trajectories else {}
    for trajectory in trajectories:
        run_id = trajectory.run_id
        previous = log.runs.get(run_id)
        is_dropped = run_id in drops and not drops[run_id].retrying
        if previous and (previous.phase == "archiving" or (previous.phase == "generating" and not is_dropped)):
            logger.info("Resuming the unfinished regeneration of %s.", run_id)
            continue
        # The archived versions are counted too, so that none is overwritten if the log was deleted.
        versions = store.get_child(layout.get_replaced_directory(run_id)).list_directories()
        count = 1 + max([previous.count if previous else 0, *map(int, filter(str.isdecimal, versions))])
        log.runs[run_id] = Regeneration(count=count, phase="archiving", session_count=len(trajectory.states))
    if not (requests := {run_id: entry for run_id, entry in log.runs.items() if entry.phase == "archiving"}):
        return
    check_lock()
    log.save(store)
    for run_id, regeneration in requests.items():
        check_lock()
        directory = f"{layout.get_replaced_directory(run_id)}/{regeneration.count}"
        keys = _list_keys(run_id, regeneration.session_count)
        list(map_concurrently(store, partial(_move_file, store, directory), keys))
        regeneration.phase = "generating"
        logger.info("Regenerating %s. The replaced version is in %s/%s.", run_id, store, directory)
    check_lock()
    log.save(store)


def finish_regenerations(edition: Edition, check_lock: Callable[[], None]) -> None:
    """Mark the regenerations in the published `edition` as finished. `check_lock` precedes the write."""
    log = _read_log(edition.store)
    regenerations = (log.runs.get(trajectory.run_id) for trajectory in edition.included_plan)
    if unfinished := [entry for entry in regenerations if entry and entry.phase == "generating"]:
        for regeneration in unfinished:
            regeneration.phase = "finished"
        check_lock()
        log.save(edition.store)


def _read_log(store: Store) -> RegenerationLog:
    remedy = "restore it, or delete it, after which the manifest omits the regenerations so far"
    return read_versioned(store, layout.REGENERATIONS_KEY, RegenerationLog, remedy) or RegenerationLog()


def _list_keys(run_id: str, session_count: int) -> list[str]:
    """Return the keys of the checkpoints, the drop and the journals that `run_id` may have."""
    numbers = range(1, session_count + 1)
    return [
        *(layout.get_session_key(run_id, number) for number in numbers),
        layout.get_drop_key(run_id),
        *(layout.get_journal_key(layout.get_session_name(run_id, number)) for number in numbers),
    ]


def _move_file(store: Store, directory: str, key: str) -> None:
    """Move `key`, if it exists, to the same key below `directory`. Repeating an interrupted move completes it."""
    if (data := store.get(key)) is not None:
        store.put(f"{directory}/{key}", data)
        store.delete(key)
