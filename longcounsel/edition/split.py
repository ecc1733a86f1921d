"""The 7:1:2 split. A case keeps its split as an edition grows, and in every edition that inherits the assignment."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, get_args

from pydantic import BaseModel

from longcounsel.config import SplitSettings
from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest, derive_random
from longcounsel.sources.types import Profile

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)
# In this order every prefix is near 7:1:2, and three cases already cover all three splits.
_SPLIT_CYCLE: tuple[Split, ...] = (
    "train",
    "test",
    "val",
    "train",
    "train",
    "train",
    "train",
    "test",
    "train",
    "train",
)


class SplitAssignment(BaseModel, frozen=True):
    """The split of each case, including the cases of previous editions. This is a stored format."""

    format: int = 1
    seed: int
    cases: dict[str, Split]
    profiles: dict[str, Split] = {}
    """The split of each profile, since a case's id can change when another profile joins the case."""
    is_inherited: bool = False

    def add_missing(self, other: "SplitAssignment") -> "SplitAssignment":
        """Return this assignment with the cases and profiles that only `other` has."""
        return self.model_copy(update={"cases": other.cases | self.cases, "profiles": other.profiles | self.profiles})


def assign_cases(
    profiles: Iterable[Profile], settings: SplitSettings, parent: SplitAssignment | None = None
) -> SplitAssignment:
    """Assign the cases of `profiles` to splits, using `settings.seed` or the seed of `parent`.

    Cases and profiles in `parent` keep their splits, and the others are assigned so as to approach 7:1:2.
    """
    case_ids_by_profile = {profile.id: profile.case_id for profile in profiles}
    if parent:
        check_inheritable(parent, settings)
    splits_by_case = (
        _inherit_splits(case_ids_by_profile, parent)
        if parent
        else split_cases(case_ids_by_profile.values(), settings.seed)
    )
    assignment = SplitAssignment(
        seed=parent.seed if parent else settings.seed,
        cases=splits_by_case,
        profiles={profile_id: splits_by_case[case_id] for profile_id, case_id in case_ids_by_profile.items()},
        is_inherited=parent is not None,
    )
    return assignment.add_missing(parent) if parent else assignment


def _inherit_splits(case_ids_by_profile: Mapping[str, str], parent: SplitAssignment) -> dict[str, Split]:
    """Return the split of each case: the one in `parent`, or else the one that is furthest below its ratio."""
    splits_by_case: dict[str, Split] = {}
    for profile_id, case_id in case_ids_by_profile.items():
        split = parent.profiles.get(profile_id) or parent.cases.get(case_id)
        if split and splits_by_case.setdefault(case_id, split) != split:
            raise InputError(
                f"case {case_id} now joins profiles that the inherited split has on two sides, such as {profile_id}: "
                "remove the profile that joins them, or choose another --out for a new split"
            )
    split_counts = Counter(splits_by_case.values())
    for case_id in _rank_cases(set(case_ids_by_profile.values()) - splits_by_case.keys(), parent.seed):
        case_count = split_counts.total() + 1
        splits_by_case[case_id] = max(
            SPLITS, key=lambda split: _SPLIT_CYCLE.count(split) * case_count - 10 * split_counts[split]
        )
        split_counts[splits_by_case[case_id]] += 1
    return splits_by_case


def check_inheritable(parent: SplitAssignment, settings: SplitSettings) -> None:
    """Raise `InputError` if `settings` ask for a split that would move the cases of `parent`."""
    if settings.by != "case":
        raise InputError(
            "split.by=trajectory allows a case in several splits, so it cannot inherit a split: set it to case"
        )
    if "seed" in settings.model_fields_set and settings.seed != parent.seed:
        raise InputError(
            f"split.seed is {settings.seed}, but the inherited split has seed {parent.seed}: "
            "restore that, or choose another --out for a new split"
        )


def split_cases(case_ids: Collection[str], seed: int) -> dict[str, Split]:
    """Return the split of each of `case_ids`.

    The result depends only on `seed` and the set of ids, not on which of the cases an edition uses.
    """
    return {case_id: _SPLIT_CYCLE[rank % 10] for rank, case_id in enumerate(_rank_cases(set(case_ids), seed))}


def _rank_cases(case_ids: set[str], seed: int) -> list[str]:
    return sorted(case_ids, key=lambda case_id: compute_digest([seed, "split", case_id]))


def split_trajectory(index: int, seed: int) -> Split:
    """Return the split of the plan entry at `index` for `seed`. Each block of ten entries is split exactly 7:1:2."""
    return derive_random(seed, "split", index // 10).sample(_SPLIT_CYCLE, 10)[index % 10]


def find_split_changes(editions: Iterable[Iterable[tuple[str, str]]]) -> Mapping[str, list[list[str]]]:
    """Return, for each case whose splits differ between `editions`, its splits in each edition.

    Each edition is an iterable of (case id, split) pairs.
    """
    splits_by_edition: list[dict[str, set[str]]] = []
    for case_split_pairs in editions:
        splits_by_edition.append({})
        for case_id, split in case_split_pairs:
            splits_by_edition[-1].setdefault(case_id, set()).add(split)
    crossings = {}
    for case_id in sorted(set().union(*splits_by_edition)):
        case_splits = [
            [split for split in SPLITS if split in splits_by_case.get(case_id, ())]
            for splits_by_case in splits_by_edition
        ]
        nonempty_splits = [edition_splits for edition_splits in case_splits if edition_splits]
        if len(nonempty_splits) > 1 and len(set().union(*nonempty_splits)) > 1:
            crossings[case_id] = case_splits
    return crossings
