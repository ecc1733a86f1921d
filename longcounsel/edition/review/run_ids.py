"""Validates the run ids that a user gives against an edition's plan."""

from collections.abc import Iterable
from difflib import get_close_matches

from longcounsel.edition.checkpoints import Edition, normalize_run_ids
from longcounsel.edition.planning import Trajectory
from longcounsel.edition.snapshot import read_last_config
from longcounsel.errors import InputError

_MAX_REPORTED_RUN_IDS = 5
_MAX_QUOTED_CHARACTERS = 200


def find_trajectories(edition: Edition, entries: Iterable[str], origin: str) -> list[Trajectory]:
    """Return the trajectories of `edition` whose run ids, in any letter case, are in `entries`.

    An unknown id raises an `InputError` that names `origin`, the key or option that gave it, and close matches.
    """
    run_ids = normalize_run_ids(entries)
    trajectories = {trajectory.run_id.casefold(): trajectory for trajectory in edition.plan} if run_ids else {}
    if unknown_keys := [key for key in run_ids if key not in trajectories]:
        lines = []
        for key in unknown_keys[:_MAX_REPORTED_RUN_IDS]:
            matches = get_close_matches(key[:_MAX_QUOTED_CHARACTERS], trajectories)
            suggestions = ", ".join(trajectories[match].run_id for match in matches)
            advice = f"did you mean {suggestions}?" if matches else f"a run id looks like {edition.plan[0].run_id}"
            lines.append(f"\n  {run_ids[key][:_MAX_QUOTED_CHARACTERS]!r}: {advice}")
        raise InputError(
            f"{origin} has run ids that are not in the plan of {edition.store} ({len(unknown_keys):,} in all). "
            f"Correct or remove them:{''.join(lines)}"
        )
    return [trajectories[key] for key in run_ids]


def check_exclusions(edition: Edition, flagged_run_ids: Iterable[str] = ()) -> None:
    """Raise `InputError` if `filter.exclude` has an id that `edition` lacks, or leaves it no trajectory.

    `flagged_run_ids` and the ids that the last run accepted stay valid, since lowering `dataset.trajectories` may
    remove them from the plan.
    """
    if not (run_ids := normalize_run_ids(edition.config.filter.exclude)):
        return
    last_config = read_last_config(edition.store)
    accepted_run_ids = normalize_run_ids([*flagged_run_ids, *(last_config.filter.exclude if last_config else ())])
    new_run_ids = [run_id for key, run_id in run_ids.items() if key not in accepted_run_ids]
    find_trajectories(edition, new_run_ids, "filter.exclude")
    if not edition.included_plan:
        raise InputError("filter.exclude has every trajectory of the plan: remove an id, or raise dataset.trajectories")
