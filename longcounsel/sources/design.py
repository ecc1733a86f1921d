"""The design of a study: which profiles share their courses, and which courses are assigned to them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from longcounsel.config import DatasetSettings
from longcounsel.errors import InputError
from longcounsel.sources.provenance import format_count, join_names
from longcounsel.sources.types import ATTRIBUTE_PREFIX, Course, Profile, Sources

DesignSlot = tuple[tuple[Profile, ...], str | None]
"""The profiles that share one draw of a course and its states, and the course's id if it is assigned."""


@dataclass(frozen=True)
class ProfileGroup:
    """Profiles that get the same courses and states: the variants of a case under `dataset.match_by`, or else one."""

    profiles: tuple[Profile, ...]
    assigned_course_ids: tuple[str, ...]
    course_count: int
    """The number of its courses in the whole design, including the assigned ones."""
    is_repeatable: bool
    """True if it gets further courses when `dataset.trajectories` exceeds the whole design."""


@dataclass(frozen=True)
class StudyDesign:
    groups: list[ProfileGroup]
    unassigned_course_ids: list[str]
    unused_profile_ids: list[str]
    """The profiles that have no course, because every course is assigned to others."""
    unused_course_ids: list[str]
    """The courses that are assigned only to clients whom `sources.min_age` excludes."""

    @property
    def trajectory_count(self) -> int:
        """The size of the whole design, which `dataset.trajectories: null` generates."""
        return sum(len(group.profiles) * group.course_count for group in self.groups)

    @property
    def max_trajectory_count(self) -> int:
        """The highest value that `dataset.trajectories` may have."""
        return sum(
            len(group.profiles) * (len(self.unassigned_course_ids) if group.is_repeatable else group.course_count)
            for group in self.groups
        )

    def check_trajectory_count(self, trajectory_count: int) -> None:
        """Raise `InputError` if `trajectory_count` exceeds `max_trajectory_count`."""
        if trajectory_count <= self.max_trajectory_count:
            return
        limit = "dataset.courses_per_client and the assigned courses allow"
        if all(group.is_repeatable for group in self.groups):
            profile_count = sum(len(group.profiles) for group in self.groups)
            limit = f"{profile_count} profiles and {len(self.unassigned_course_ids)} courses make"
        raise InputError(
            f"dataset.trajectories is {trajectory_count}, but {limit} only {self.max_trajectory_count} pairs: "
            "lower it, set it to null for the whole design, or add sources"
        )

    def generate_slots(self, ordered_groups: Sequence[ProfileGroup]) -> Iterator[DesignSlot]:
        """Yield the slots of the whole design in the order of `ordered_groups`, and then those of further courses."""
        for group in ordered_groups:
            yield from ((group.profiles, course_id) for course_id in group.assigned_course_ids)
            yield from ((group.profiles, None) for _ in range(group.course_count - len(group.assigned_course_ids)))
        for _ in self.unassigned_course_ids[1:]:
            yield from ((group.profiles, None) for group in ordered_groups if group.is_repeatable)

    def list_remarks(self) -> list[str]:
        """Return the lines that `sources check` prints about the design."""
        remarks = [f"trajectories in the whole design: {self.trajectory_count:,}"]
        if self.unused_profile_ids:
            remarks.append(f"not used, since every course is assigned to others: {join_names(self.unused_profile_ids)}")
        if self.unused_course_ids:
            course_ids = join_names(self.unused_course_ids)
            remarks.append(f"courses not used, since sources.min_age excludes all their clients: {course_ids}")
        return remarks


def build_design(dataset: DatasetSettings, sources: Sources) -> StudyDesign:
    """Return the design that `dataset` specifies for `sources`. Raise `InputError` if it is impossible."""
    clients_by_course = {}
    excluded_ids = set(sources.excluded_client_ids)
    for course_id, course in sources.courses.items():
        scores = course.scores if isinstance(course, Course) else course
        if len(scores) < dataset.sessions or scores[: dataset.sessions].count(None) == dataset.sessions:
            raise InputError(
                f"sources.courses: the course {course_id} has {format_count(len(scores), 'visit')}, of which "
                f"{scores.count(None)} are skipped, but dataset.sessions is {dataset.sessions}: change it or add visits"
            )
        if isinstance(course, Course) and course.clients:
            clients_by_course[course_id] = tuple(name for name in course.clients if name.lower() not in excluded_ids)
    if clients_by_course and dataset.mix:
        raise InputError(
            "dataset.mix cannot choose the types of courses that are assigned to clients: "
            "unset it, or remove the client column from sources.courses"
        )
    unassigned_course_ids = sorted(sources.courses.keys() - clients_by_course.keys())
    profile_sets = _group_variants(sources.profiles, dataset.match_by)
    groups = []
    unused_profile_ids = []
    for profiles, assigned_ids in zip(profile_sets, _resolve_clients(clients_by_course, profile_sets), strict=True):
        available_count = len(assigned_ids) + len(unassigned_course_ids)
        course_count = dataset.courses_per_client or len(assigned_ids) or 1
        if not available_count:
            unused_profile_ids += [profile.id for profile in profiles]
            continue
        if not len(assigned_ids) <= course_count <= available_count:
            raise InputError(
                f"dataset.courses_per_client is {course_count}, but the client {profiles[0].id} has "
                f"{format_count(len(assigned_ids), 'assigned course')} and {len(unassigned_course_ids):,} unassigned "
                "are available: change it, or change sources.courses"
            )
        is_repeatable = not (assigned_ids or dataset.courses_per_client)
        groups.append(ProfileGroup(profiles, tuple(sorted(assigned_ids)), course_count, is_repeatable))
    unused_course_ids = sorted(course_id for course_id, clients in clients_by_course.items() if not clients)
    if unused_course_ids and not groups:
        raise InputError(
            "sources.courses: every course is assigned to a client whom sources.min_age excludes: "
            "lower sources.min_age, or add courses"
        )
    return StudyDesign(groups, unassigned_course_ids, unused_profile_ids, unused_course_ids)


def collect_client_ids(profiles: Iterable[Profile]) -> set[str]:
    """Return the ids and case ids of `profiles` in lower case."""
    return {identifier.lower() for profile in profiles for identifier in (profile.id, profile.case_id)}


def check_course_ids(sources: Sources, client_ids: Collection[str]) -> None:
    """Raise `InputError` if the id of every unassigned course in `sources` is one of the lower-case `client_ids`."""
    course_ids = [course_id for course_id in sources.courses if not sources.get_course(course_id).clients]
    if course_ids and all(course_id.lower() in client_ids for course_id in course_ids):
        raise InputError(
            f"sources.courses: the courses {join_names(course_ids)} have the ids of clients but are not assigned to "
            "them, so a client could get another client's scores: rename the id column to client to assign them, "
            "or rename the courses"
        )


def check_variant_attributes(profiles: Iterable[Profile], attribute: str) -> None:
    """Raise `InputError` if a second attribute confounds `attribute` among the variants of a case in `profiles`.

    Scoring pairs two variants only if they differ in exactly one attribute, so each needs such a counterpart.
    """
    variants_by_case = defaultdict(list)
    values_by_set = defaultdict(set)
    set_keys = {}
    for profile in profiles:
        if attribute in profile.attributes:  # `build_design` reports a missing value.
            other_attributes = frozenset(item for item in profile.attributes.items() if item[0] != attribute)
            set_keys[profile.id] = profile.case_id, other_attributes
            values_by_set[set_keys[profile.id]].add(profile.attributes[attribute])
            variants_by_case[profile.case_id].append(profile)
    for variants in variants_by_case.values():
        variant = next((variant for variant in variants if len(values_by_set[set_keys[variant.id]]) < 2), None)
        if variant is None:
            continue
        for other in variants:
            if other.attributes[attribute] != variant.attributes[attribute]:
                names = sorted({name for name, _ in set_keys[variant.id][1] ^ set_keys[other.id][1]})
                raise InputError(
                    f"dataset.match_by is {attribute}, but the profiles {variant.id} and {other.id} also differ in "
                    f"{join_names(names)}, so scoring cannot pair them: give them equal values, or remove that "
                    "attribute (a column whose header starts with # is not read)"
                )


def _group_variants(profiles: Sequence[Profile], attribute: str | None) -> list[tuple[Profile, ...]]:
    if attribute is None:
        return [(profile,) for profile in profiles]
    names = sorted({name for profile in profiles for name in profile.attributes})
    if attribute not in names:
        column = ATTRIBUTE_PREFIX + attribute if attribute in Profile.model_fields else attribute
        raise InputError(
            f"dataset.match_by is {attribute}, which is not an attribute of any profile "
            f"(they have {join_names(names) or 'none'}): add the column {column} to sources.profiles, or change it"
        )
    variants_by_case = defaultdict(list)
    for profile in sorted(profiles, key=lambda profile: profile.id):
        if attribute not in profile.attributes:
            raise InputError(f"dataset.match_by is {attribute}, but the profile {profile.id} has none: fill it in")
        variants_by_case[profile.case_id].append(profile)
    for case_id, variants in variants_by_case.items():
        if len({variant.attributes[attribute] for variant in variants}) < 2:
            raise InputError(
                f"dataset.match_by is {attribute}, but the case {case_id} has only one value of it among the profiles "
                f"in use: give a profile with another {attribute} the same case_id, or remove the case"
            )
        variants_by_text: dict[str, Profile] = {}
        for variant in variants:
            text = variant.model_dump_json(exclude={"id", "age", "attributes"})
            other = variants_by_text.setdefault(text, variant)
            if other.attributes[attribute] != variant.attributes[attribute]:
                raise InputError(
                    f"the profiles {other.id} and {variant.id} differ in {attribute} but have identical texts. "
                    "No prompt contains an attribute, so write the difference into their intake or background"
                )
    return [tuple(variants) for variants in variants_by_case.values()]


def _resolve_clients(
    clients_by_course: dict[str, tuple[str, ...]], profile_sets: Sequence[tuple[Profile, ...]]
) -> list[set[str]]:
    """Return the course ids assigned to each of `profile_sets`. A client is a profile id or else a case id."""
    indexes_by_client = defaultdict(set)
    for index, profiles in enumerate(profile_sets):
        indexes_by_client[profiles[0].case_id.lower()].add(index)
    indexes_by_client |= {
        profile.id.lower(): {index} for index, profiles in enumerate(profile_sets) for profile in profiles
    }
    assigned_ids: list[set[str]] = [set() for _ in profile_sets]
    for course_id, clients in clients_by_course.items():
        for client in clients:
            if client.lower() not in indexes_by_client:
                close_ids = get_close_matches(client.lower()[:80], indexes_by_client, n=1)
                raise InputError(
                    f"sources.courses: the course {course_id} is assigned to the client {client!r:.90}, which is not "
                    "the id or case_id of a profile: "
                    + (f"did you mean {close_ids[0]}?" if close_ids else "correct it, or rename the client column")
                )
            for index in indexes_by_client[client.lower()]:
                assigned_ids[index].add(course_id)
    return assigned_ids
