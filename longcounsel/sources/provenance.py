"""The report on loading one role's sources: their provenance, and what was used or excluded."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from pathlib import Path

from longcounsel.errors import InputError
from longcounsel.parsing.files import compute_files_sha256, find_input_files, list_entries
from longcounsel.parsing.validation import format_key
from longcounsel.sources.types import ID_PATTERN, UNSTATED_LICENCE, Provenance, SourceOrigin

MAX_LISTED_NAMES = 10
_DOCUMENTATION_FILE_PATTERN = re.compile(r"(?:readme|licen[cs]e)(?:\.md|\.txt|\.rst)?", re.IGNORECASE)


@dataclass(frozen=True)
class SourceCredit:
    """The fields of `Provenance` that a reader sets."""

    name: str
    licence: str = UNSTATED_LICENCE
    note: str = "supplied by the user"
    _: KW_ONLY
    is_builtin: bool = False
    origin: SourceOrigin | None = None
    is_noncommercial: bool = False


def build_builtin_credit(source_name: str, note: str) -> SourceCredit:
    """Return the Apache-2.0 credit of the built-in source `source_name`, with `note` on its origin."""
    return SourceCredit(f"built-in {source_name}", "Apache-2.0", note, is_builtin=True)


def format_count(count: int, unit: str) -> str:
    """Return `count` followed by the singular noun `unit`, pluralized as needed: "1 file", "1,200 files"."""
    return f"{count:,} {unit}{'' if count == 1 else 's'}"


def join_names(names: Sequence[str]) -> str:
    """Return the first `MAX_LISTED_NAMES` of `names` joined by commas, and the number of the others."""
    unlisted_count = len(names) - MAX_LISTED_NAMES
    return ", ".join(names[:MAX_LISTED_NAMES]) + (f" and {unlisted_count:,} more" if unlisted_count > 0 else "")


@dataclass(frozen=True)
class SourceOmission:
    """Unused parts of a source, in a unit other than the rows that `SourceLoadReport.used_count` counts."""

    count: int
    unit: str
    """A singular noun, such as `visit` or `file`."""
    reason: str

    def __str__(self) -> str:
        return f"{format_count(self.count, self.unit)} {self.reason}"


@dataclass
class SourceLoadReport:
    """Populated by a reader. `sources check` prints it, and the manifest includes its provenance."""

    role: str
    used_count: int = 0
    excluded_counts: Counter[str] = field(default_factory=Counter)
    """The number of excluded rows for each reason."""
    omissions: list[SourceOmission] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    provenance: list[Provenance] = field(default_factory=list)
    rejection_reason: str | None = None
    """Why no new edition may use the source. It is still read, so that a stored edition can be compared with it."""
    is_legacy: bool = False
    """Set by the caller to read only the files and columns that a snapshot with `reader_version` 1 was read from."""
    excluded_client_ids: set[str] = field(default_factory=set)
    """The ids and case ids, in lower case, of the profiles that `sources.min_age` excludes."""
    _pending_omission_counts: Counter[tuple[str, str]] = field(default_factory=Counter, init=False)

    def record_rejection(self, reason: str) -> None:
        """Set `rejection_reason` to `reason`, unless an earlier reason is recorded."""
        self.rejection_reason = self.rejection_reason or reason

    def record_omission(self, count: int, unit: str, reason: str) -> None:
        """Count `count` omitted parts of type `unit` for the source of the next `record_provenance` call.

        `reason` is published, so it must not contain a path.
        """
        if count:
            self._pending_omission_counts[unit, reason] += count

    def record_omitted_files(self, files: Sequence[Path], reason: str) -> None:
        """Count `files`, except a README or licence, as omitted for `reason`; list them in an unpublished remark."""
        if names := [str(file) for file in files if not _DOCUMENTATION_FILE_PATTERN.fullmatch(file.name)]:
            self.record_omission(len(names), "file", reason)
            self.remarks.append(f"not read ({reason}): {join_names(names)}")

    def record_unselected_files(self, path: str | Path, files: Sequence[Path]) -> None:
        """Count the entries of the directory `path` that are not in `files` as omitted."""
        if Path(path).is_dir():
            selected_files = set(files)
            unselected_files = [entry for entry in list_entries(Path(path)) if entry not in selected_files]
            self.record_omitted_files(unselected_files, "of another type, or not accessible")

    def find_files(self, path: str | Path, suffixes: tuple[str, ...]) -> list[Path]:
        """Return the input files at `path` that match `suffixes`, and count the skipped files as omitted."""
        files = find_input_files(path, suffixes)
        self.record_unselected_files(path, files)
        return files

    def record_unread_keys(self, file: Path, keys: Iterable[str], known_keys: Collection[str]) -> None:
        """Add a remark that lists the top-level `keys` of `file` that are not in `known_keys`.

        They are not counted as omissions, since an extra top-level key may only define YAML anchors.
        """
        if unread_keys := [format_key(key) for key in keys if key not in known_keys]:
            self.remarks.append(f"top-level keys of {file} that are not read: {join_names(unread_keys)}")

    def record_provenance(self, credit: SourceCredit, files: Sequence[Path]) -> None:
        """Add a provenance entry with `credit`, the checksum of `files` and the omissions since the previous entry."""
        omissions = [
            SourceOmission(count, *unit_and_reason) for unit_and_reason, count in self._pending_omission_counts.items()
        ]
        self._pending_omission_counts.clear()
        self.omissions += omissions
        note = "; ".join([credit.note, *(f"left out: {omission}" for omission in omissions)])
        fields = asdict(replace(credit, note=note))
        self.provenance.append(Provenance(role=self.role, sha256=compute_files_sha256(files), **fields))

    def check_not_empty(self) -> None:
        """Raise `InputError`, with the exclusion reasons, if `used_count` is 0."""
        if not self.used_count:
            row_reasons = [f"{count} {reason}" for reason, count in self.excluded_counts.items()] or ["no rows"]
            reasons = "; ".join([*row_reasons, *map(str, self.omissions)])
            names = ", ".join(source.name for source in self.provenance)
            raise InputError(f"sources.{self.role}: nothing in {names} can be used ({reasons}); add to it")


class SourceIdRegistry:
    """Validates ids. They become directory names, so they must be path-safe and unique ignoring letter case."""

    def __init__(self) -> None:
        self._locations_by_id: dict[str, str] = {}

    def register_id(self, identifier: str, location: str) -> None:
        """Record that `identifier` is defined at `location`. Raise `InputError` if it is invalid or a duplicate."""
        if not re.fullmatch(ID_PATTERN, identifier):
            raise InputError(
                f"{location}: the id {identifier!r:.90} cannot name a directory; "
                "use 1 to 80 of A-Z, a-z, 0-9, _ . and -, starting with a letter or digit"
            )
        if identifier.lower() in self._locations_by_id:
            first_location = self._locations_by_id[identifier.lower()]
            raise InputError(f"{location}: the id {identifier} is a duplicate of {first_location}; change one")
        self._locations_by_id[identifier.lower()] = location
