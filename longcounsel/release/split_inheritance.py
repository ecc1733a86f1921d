"""Finds the split assignment that a new edition inherits: from `run --from`, or from its schedule's root."""

from longcounsel.edition.latest import list_scheduled_editions
from longcounsel.edition.layout import RELEASE_DIRECTORY, ROOT_ASSIGNMENT_KEY, SNAPSHOT_KEY
from longcounsel.edition.snapshot import open_edition
from longcounsel.edition.split import SplitAssignment
from longcounsel.errors import InputError
from longcounsel.parsing.versioned import read_versioned
from longcounsel.store import Store


def read_parent_assignment(parent: Store) -> SplitAssignment:
    """Return the split assignment of `parent`, which is an `OUT`, a schedule's root or a release."""
    if parent.get(SNAPSHOT_KEY) is None and (assignment := read_root_assignment(parent)):
        return assignment
    for candidate in (parent, parent.get_parent()) if str(parent).endswith(f"/{RELEASE_DIRECTORY}") else (parent,):
        if candidate.get(SNAPSHOT_KEY) is not None:
            edition = open_edition(candidate)
            if edition.config.split.by != "case":
                raise _build_trajectory_split_error(parent)
            return edition.assignment
    return _read_release_assignment(parent)


def read_root_assignment(root: Store) -> SplitAssignment | None:
    """Return the split assignment of the schedule in `root`, or None if it has none.

    If none is stored, it is rebuilt from the editions: each case gets its split from the newest one that has it.
    """
    if stored_assignment := read_versioned(
        root, ROOT_ASSIGNMENT_KEY, SplitAssignment, "delete it, to rebuild it from the editions"
    ):
        return stored_assignment
    merged_assignment = None
    for edition_name in list_scheduled_editions(root):
        edition = open_edition(root.get_child(edition_name))
        if edition.config.split.by == "case":
            merged_assignment = edition.assignment.add_missing(merged_assignment or edition.assignment)
    return merged_assignment


def extend_root_assignment(root: Store, assignment: SplitAssignment) -> None:
    """Add the new cases of `assignment` to the assignment stored in `root`, which outlives the editions.

    The caller must hold the lock of `root`.
    """
    root_assignment = read_root_assignment(root) or assignment
    root.put(ROOT_ASSIGNMENT_KEY, root_assignment.add_missing(assignment).model_dump_json(indent=1).encode())


def _read_release_assignment(parent: Store) -> SplitAssignment:
    from longcounsel.release.read import open_release

    release = open_release(parent)
    case_split_pairs = release.runs["case_id", "split"].unique().sort("case_id").rows()
    if len(dict(case_split_pairs)) < len(case_split_pairs):
        raise _build_trajectory_split_error(parent)
    return SplitAssignment(
        seed=release.manifest.recipe["split.seed"] if release.manifest else 0,
        cases=dict(case_split_pairs),
        profiles=dict(release.runs["profile_id", "split"].rows()),
    )


def _build_trajectory_split_error(parent: Store) -> InputError:
    return InputError(f"{parent} is split by trajectory, so its cases have no split to inherit: omit --from")
