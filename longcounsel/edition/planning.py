"""Pairs profiles with courses and draws the hidden states. A plan entry never depends on how many entries follow."""

import itertools
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from random import Random

from longcounsel.config import DatasetSettings, SplitSettings
from longcounsel.edition.split import Split, SplitAssignment, split_cases, split_trajectory
from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest, derive_random
from longcounsel.phq8 import (
    DIRECTED_ITEMS,
    DIRECTIONS,
    SCORES,
    TRAJECTORY_TYPES,
    Direction,
    Item,
    State,
    TrajectoryType,
    classify_trajectory,
)
from longcounsel.serialization import OMITTED_IF_ZERO, stored_as
from longcounsel.sources.course_usage import create_course_selector
from longcounsel.sources.design import build_design
from longcounsel.sources.therapy_simulator import fit_builtin_courses
from longcounsel.sources.types import CourseScale, Profile, Sources, VisitScore


@stored_as(
    index="index",
    run_id="run_id",
    profile_id="profile_id",
    case_id="case_id",
    course_id="course_id",
    states="states",
    directions="directions",
    visits="visits",
    attributes="attributes",
)
@dataclass(frozen=True, slots=True)
class Trajectory:
    index: int
    run_id: str
    profile_id: str
    case_id: str
    course_id: str
    states: tuple[State, ...]
    """One for each session."""
    directions: dict[Item, Direction]
    visits: tuple[int, ...] = field(default=(), metadata=OMITTED_IF_ZERO)
    """The scheduled visit, from 1, at which each session takes place. It is empty unless a visit is skipped."""
    attributes: dict[str, str] = field(default_factory=dict, metadata=OMITTED_IF_ZERO)
    """The client's attributes, such as gender, which are published."""

    @property
    def visit_numbers(self) -> tuple[int, ...]:
        return self.visits or tuple(range(1, len(self.states) + 1))

    @property
    def type(self) -> TrajectoryType:
        return classify_trajectory([sum(state) for state in self.states])


class _StateSampler:
    """Samples states from the answer vectors in `symptoms`, weighted by respondent count."""

    def __init__(self, symptoms: dict[str, int]) -> None:
        rows_by_total = defaultdict(list)
        for vector, count in sorted(symptoms.items()):
            answers = tuple(map(int, vector))
            rows_by_total["phq9", sum(answers)].append((answers[:8], count))
            rows_by_total["phq8", sum(answers[:8])].append((answers[:8], count))
        self._states_by_total = {key: [state for state, _ in rows] for key, rows in rows_by_total.items()}
        self._cumulative_counts_by_total = {
            key: list(itertools.accumulate(count for _, count in rows)) for key, rows in rows_by_total.items()
        }

    def draw_state(self, score: VisitScore, scale: CourseScale, rng: Random) -> State:
        """Return `score` if it is item scores, or else the eight answers of a random respondent with that total."""
        if not isinstance(score, int):
            return score
        if (scale, score) in self._states_by_total:
            cumulative_counts = self._cumulative_counts_by_total[scale, score]
            return self._states_by_total[scale, score][bisect(cumulative_counts, rng.random() * cumulative_counts[-1])]
        if scale == "phq8":
            return self._draw_adjusted_state(score, rng)
        raise InputError(
            f"sources.symptoms has no respondent with a PHQ-9 total of {score}, which a course needs: "
            "add more respondents, or leave it unset for the pooled NHANES counts"
        )

    def _draw_adjusted_state(self, total: int, rng: Random) -> State:
        """Draw a respondent with the PHQ-8 total nearest to `total`, and change random items by 1 until it is met."""
        known_totals = sorted(known_total for scale, known_total in self._states_by_total if scale == "phq8")
        state = list(self.draw_state(min(known_totals, key=lambda known: abs(known - total)), "phq8", rng))
        while difference := total - sum(state):
            step = 1 if difference > 0 else -1
            state[rng.choice([index for index, score in enumerate(state) if score + step in SCORES])] += step
        return tuple(state)


def plan_trajectories(
    dataset: DatasetSettings, sources: Sources, inherited_split: Mapping[str, Split] | None = None
) -> list[Trajectory]:
    """Return the trajectories that `dataset` specifies, drawn from `sources`. A matched set's entries are adjacent.

    `inherited_split` gives the split of each case, for an edition that has a parent.
    """
    sources = fit_builtin_courses(sources, dataset)
    design = build_design(dataset, sources)
    trajectory_count = dataset.trajectories or design.trajectory_count
    design.check_trajectory_count(trajectory_count)
    groups_by_first_id = {group.profiles[0].id: group for group in design.groups}
    first_profiles = _order_profiles(tuple(group.profiles[0] for group in design.groups), dataset.seed, inherited_split)
    slots = design.generate_slots([groups_by_first_id[profile.id] for profile in first_profiles])
    state_sampler = _StateSampler(sources.symptoms)
    course_selector = create_course_selector(dataset, sources, design)
    used_run_ids: set[str] = set()
    plan: list[Trajectory] = []

    def plan_slot(
        profiles: tuple[Profile, ...], assigned_course_id: str | None, required_type: TrajectoryType | None
    ) -> list[Trajectory]:
        rng = derive_random(dataset.seed, "plan", len(plan))
        course_ids = [assigned_course_id] if assigned_course_id else course_selector.propose_courses(required_type, rng)
        for course_id in course_ids:
            run_ids = [f"{course_id}_{profile.id}" for profile in profiles]
            if not used_run_ids.isdisjoint(map(str.lower, run_ids)):
                continue
            course = sources.get_course(course_id)
            scores = course.get_attended_scores(dataset.sessions)
            states = tuple(state_sampler.draw_state(score, course.scale, rng) for score in scores.values())
            directions: dict[Item, Direction] = {item: rng.choice(DIRECTIONS) for item in DIRECTED_ITEMS}
            if required_type and required_type != classify_trajectory([sum(state) for state in states]):
                continue
            used_run_ids.update(map(str.lower, run_ids))
            if not assigned_course_id:
                course_selector.record_use(course_id)
            visits = tuple(scores) if len(scores) < dataset.sessions else ()
            return [
                Trajectory(
                    index,
                    run_id,
                    profile.id,
                    profile.case_id,
                    course_id,
                    states,
                    directions,
                    visits,
                    profile.attributes,
                )
                for index, (run_id, profile) in enumerate(zip(run_ids, profiles, strict=True), len(plan))
            ]
        if assigned_course_id:
            raise InputError(
                f"the course {assigned_course_id} and the client {profiles[0].id} give a run id that another pair "
                "gives too: change one of the ids"
            )
        raise InputError(
            f"sources.courses has too few {required_type or 'unused'} courses for trajectory {len(plan) + 1}: "
            f"lower dataset.{'courses_per_client' if dataset.courses_per_client else 'trajectories'}, "
            "change dataset.mix or add courses"
        )

    required_types = _generate_required_types(dataset)
    while len(plan) < trajectory_count:
        plan += plan_slot(*next(slots), next(required_types))
    return plan[:trajectory_count]


def _order_profiles(
    profiles: tuple[Profile, ...], seed: int, inherited_split: Mapping[str, Split] | None
) -> list[Profile]:
    """Shuffle `profiles`, interleaving the inherited or default splits so that ten entries cover all three."""
    splits_by_case = inherited_split or split_cases({profile.case_id for profile in profiles}, seed=0)
    profiles_by_split = defaultdict(list)
    for profile in sorted(profiles, key=lambda profile: compute_digest([seed, "profiles", profile.id])):
        profiles_by_split[splits_by_case[profile.case_id]].append(profile)
    relative_ranks = {
        profile.id: (rank + 0.5) / len(split_profiles)
        for split_profiles in profiles_by_split.values()
        for rank, profile in enumerate(split_profiles)
    }
    return sorted(profiles, key=lambda profile: (relative_ranks[profile.id], profile.id))


def _generate_required_types(dataset: DatasetSettings) -> Iterator[TrajectoryType | None]:
    """Yield the required type of each trajectory, or None for each if `dataset.mix` is unset.

    The type is drawn among those below their target ratio, so that a profile does not always get the same one.
    """
    if not dataset.mix:
        yield from itertools.repeat(None)
        return
    target_ratios = [
        dataset.mix.get(trajectory_type, 0) / sum(dataset.mix.values()) for trajectory_type in TRAJECTORY_TYPES
    ]
    type_counts = [0] * len(target_ratios)
    for index in itertools.count():
        deficits = [
            max(0.0, (index + 1) * ratio - count) for ratio, count in zip(target_ratios, type_counts, strict=True)
        ]
        (type_index,) = derive_random(dataset.seed, "mix", index).choices(range(len(target_ratios)), deficits)
        type_counts[type_index] += 1
        yield TRAJECTORY_TYPES[type_index]


def split_plan(plan: Iterable[Trajectory], assignment: SplitAssignment, settings: SplitSettings) -> dict[str, Split]:
    """Return the split of each trajectory in `plan` by run id.

    It is the split of the trajectory's case in `assignment`, unless `settings.by` is `trajectory`.
    """
    if settings.by == "trajectory":
        return {trajectory.run_id: split_trajectory(trajectory.index, settings.seed) for trajectory in plan}
    return {trajectory.run_id: assignment.cases[trajectory.case_id] for trajectory in plan}
