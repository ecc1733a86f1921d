"""The order in which planning tries the unassigned courses: at random, or so that they are used evenly."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from longcounsel.config import DatasetSettings
from longcounsel.hashing import derive_random
from longcounsel.phq8 import TrajectoryType, classify_trajectory
from longcounsel.sources.design import StudyDesign
from longcounsel.sources.types import Sources

_DRAWS_PER_COURSE = 20
"""The states drawn for PHQ-9 totals lack item 9, so they may need several draws to have the type of their course."""


class RandomCourseSelector:
    """Proposes `course_ids` in random order, regardless of their earlier use."""

    def __init__(self, course_ids: Sequence[str]) -> None:
        self._course_ids = course_ids

    def propose_courses(self, required_type: TrajectoryType | None, rng: Random) -> Iterator[str]:
        """Yield the course ids to try for a trajectory of `required_type`, in an order drawn with `rng`."""
        return _shuffle_lazily(self._course_ids, rng)

    def record_use(self, course_id: str) -> None:
        """Record that the proposed `course_id` was accepted."""


class _RotatingCourseSelector(RandomCourseSelector):
    """Cycles through the courses while `group_count` groups take turns.

    The cycle shifts by one whenever the pairs would repeat, so every pair occurs once and every prefix is even. Picking
    the least used course would not achieve that: the last one left may be one that the group has had.
    """

    def __init__(self, course_ids: Sequence[str], group_count: int, seed: int) -> None:
        rng = derive_random(seed, "course rotation")
        super().__init__(rng.sample(course_ids, len(course_ids)))
        # Permuting each block keeps both properties, and keeps the cycle from aligning with that of the splits.
        block_size = math.gcd(group_count, len(course_ids))
        self._group_offsets = [
            start + offset
            for start in range(0, group_count, block_size)
            for offset in rng.sample(range(block_size), block_size)
        ]
        self._period = math.lcm(group_count, len(course_ids))
        self._use_count = 0

    def propose_courses(self, required_type: TrajectoryType | None, rng: Random) -> Iterator[str]:
        group_index = self._use_count % len(self._group_offsets)
        position = self._use_count - group_index + self._group_offsets[group_index]
        yield self._course_ids[(position + position // self._period) % len(self._course_ids)]
        yield from super().propose_courses(required_type, rng)

    def record_use(self, course_id: str) -> None:
        self._use_count += 1


class _LeastUsedCourseSelector(RandomCourseSelector):
    """Proposes the least used courses of the required type first, with ties in random order."""

    def __init__(self, types_by_course: dict[str, TrajectoryType | None]) -> None:
        super().__init__(list(types_by_course))
        self._types_by_course = types_by_course
        self._buckets: dict[TrajectoryType | None, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
        """The course ids for each type and use count."""
        self._positions: dict[str, tuple[int, int]] = {}
        """Each course's use count, and its index in that bucket."""
        for course_id in types_by_course:
            self._insert_course(course_id, 0)

    def propose_courses(self, required_type: TrajectoryType | None, rng: Random) -> Iterator[str]:
        for _, bucket in sorted(self._buckets[required_type].items()):
            for course_id in _shuffle_lazily(bucket, rng):
                yield from [course_id] * (_DRAWS_PER_COURSE if required_type else 1)
        yield from super().propose_courses(required_type, rng)

    def record_use(self, course_id: str) -> None:
        use_count, index = self._positions[course_id]
        buckets = self._buckets[self._types_by_course[course_id]]
        bucket = buckets[use_count]
        bucket[index] = bucket[-1]
        self._positions[bucket.pop()] = use_count, index
        if not bucket:
            del buckets[use_count]
        self._insert_course(course_id, use_count + 1)

    def _insert_course(self, course_id: str, use_count: int) -> None:
        bucket = self._buckets[self._types_by_course[course_id]][use_count]
        self._positions[course_id] = use_count, len(bucket)
        bucket.append(course_id)


def create_course_selector(dataset: DatasetSettings, sources: Sources, design: StudyDesign) -> RandomCourseSelector:
    """Return the selector for the unassigned courses of `design`, which was built from `dataset` and `sources`."""
    course_ids = design.unassigned_course_ids
    if not sources.uses_courses_evenly:
        return RandomCourseSelector(course_ids)
    group_count = sum(group.is_repeatable for group in design.groups)
    if group_count and not dataset.mix:
        return _RotatingCourseSelector(course_ids, group_count, dataset.seed)

    def classify_course(course_id: str) -> TrajectoryType:
        scores = sources.get_course(course_id).get_attended_scores(dataset.sessions).values()
        return classify_trajectory([score if isinstance(score, int) else sum(score) for score in scores])

    return _LeastUsedCourseSelector(
        {course_id: classify_course(course_id) if dataset.mix else None for course_id in course_ids}
    )


def _shuffle_lazily(course_ids: Sequence[str], rng: Random) -> Iterator[str]:
    """Yield `course_ids` in random order, at a cost proportional to the number of ids consumed."""
    swapped_indexes: dict[int, int] = {}
    for last_index in reversed(range(len(course_ids))):
        chosen_index = rng.randint(0, last_index)
        yield course_ids[swapped_indexes.get(chosen_index, chosen_index)]
        swapped_indexes[chosen_index] = swapped_indexes.get(last_index, last_index)
