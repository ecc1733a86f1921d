"""Chooses the client, visit and state of a session to preview."""

import re
from dataclasses import replace
from difflib import get_close_matches

from longcounsel.config import DatasetSettings
from longcounsel.edition.planning import Trajectory, plan_trajectories
from longcounsel.errors import InputError
from longcounsel.hashing import derive_random
from longcounsel.phq8 import ITEMS, SCORES, State
from longcounsel.sources.types import Sources

MAX_TOTAL = len(ITEMS) * max(SCORES)


def choose_trajectory(
    dataset: DatasetSettings, sources: Sources, profile_id: str | None, visit: int, state: str | None
) -> Trajectory:
    """Return the trajectory to preview, or raise `InputError` if an argument is invalid.

    Args:
        dataset: The settings with which trajectories are planned.
        sources: The profiles, courses and symptom vectors to plan from.
        profile_id: Selects this profile's first trajectory, ignoring case. None selects the plan's first trajectory.
        visit: The scheduled visit, counted from 1, after which the trajectory is truncated.
        state: Text for `parse_state` that replaces the planned state at `visit`, or None.
    """
    if not 1 <= visit <= dataset.sessions:
        raise InputError(
            f"--visit is {visit}, but dataset.sessions is {dataset.sessions}: give 1 to {dataset.sessions}"
        )
    profile_ids = {profile.id.lower(): profile.id for profile in sources.profiles}
    if profile_id is not None and profile_id.lower() not in profile_ids:
        suggestions = get_close_matches(profile_id.lower(), profile_ids) or list(profile_ids)[:3]
        raise InputError(
            f"--client {profile_id} is not a profile id: try {', '.join(profile_ids[key] for key in suggestions)}"
        )
    plan = plan_trajectories(dataset.model_copy(update={"trajectories": None if profile_id else 1}), sources)
    trajectory = next(
        (entry for entry in plan if not profile_id or entry.profile_id.lower() == profile_id.lower()), None
    )
    if trajectory is None:
        raise InputError(
            f"--client {profile_id} has no course: assign one in sources.courses, or choose another client"
        )
    if visit not in trajectory.visit_numbers:
        raise InputError(
            f"--visit is {visit}, but course {trajectory.course_id} of {trajectory.profile_id} skips that visit: "
            f"give one of {', '.join(map(str, trajectory.visit_numbers))}"
        )
    index = trajectory.visit_numbers.index(visit)
    final_state = trajectory.states[index] if state is None else parse_state(state, sources, dataset.seed)
    return replace(trajectory, states=(*trajectory.states[:index], final_state), visits=trajectory.visits[: index + 1])


def parse_state(text: str, sources: Sources, seed: int) -> State:
    """Parse `text` as eight item scores or as a PHQ-8 total, or raise `InputError`.

    For a total, return the scores of a respondent with that total, drawn from `sources.symptoms` with `seed`.
    """
    tokens = re.split(r"[\s,;]+", text.strip())
    numbers = [int(word) for word in tokens if re.fullmatch(r"[0-9]{1,2}", word)]
    if len(tokens) == len(numbers) == len(ITEMS) and max(numbers) in SCORES:
        return tuple(numbers)
    if not (len(tokens) == len(numbers) == 1 and numbers[0] <= MAX_TOTAL):
        raise InputError(
            f"--state {text:.60}: give a total from 0 to {MAX_TOTAL}, or eight scores from 0 to 3 "
            f"with commas, in the order {', '.join(ITEMS)}"
        )
    vectors = [vector for vector in sorted(sources.symptoms) if sum(map(int, vector[: len(ITEMS)])) == numbers[0]]
    if not vectors:
        raise InputError(f"--state {text}: sources.symptoms has no respondent with that total; give eight scores")
    (vector,) = derive_random(seed, "preview").choices(vectors, [sources.symptoms[vector] for vector in vectors])
    return tuple(map(int, vector[: len(ITEMS)]))
