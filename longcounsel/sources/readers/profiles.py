"""Reads client profiles: this project's YAML or JSON, a table with a row for each, and PsychEval as published."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from longcounsel.errors import InputError
from longcounsel.parsing.files import WORKBOOK_SUFFIXES, find_input_files, list_entries, normalize_keys, read_document
from longcounsel.parsing.validation import format_validation_error
from longcounsel.paths import get_builtin_path
from longcounsel.phq8 import VISITS
from longcounsel.sources.design import collect_client_ids
from longcounsel.sources.provenance import SourceCredit, SourceIdRegistry, SourceLoadReport, build_builtin_credit
from longcounsel.sources.public import PSYCHEVAL_CREDIT
from longcounsel.sources.readers import psycheval
from longcounsel.sources.readers.attributes import normalize_attributes, unify_attribute_values
from longcounsel.sources.types import Profile
from longcounsel.text import strip_control_characters

MAX_PROFILE_CHARACTERS = 100_000
_DOCUMENT_SUFFIXES = (".yaml", ".yml", ".json")
_TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)


def read_profiles(paths: Sequence[str], min_age: int, load_report: SourceLoadReport) -> tuple[Profile, ...]:
    """Return the profiles at `paths`, or the built-in ones if `paths` is empty, and populate `load_report`.

    Unless `min_age` is 0, clients who are younger or have no stated age are excluded.
    """
    profiles = []
    cases = []
    id_registry = SourceIdRegistry()
    for path in map(Path, paths or [get_builtin_path("profiles")]):
        files = _find_profile_files(path, load_report)
        notes = set()
        previous_case_count = len(cases)
        for file in files:
            if file.suffix.lower() in _TABLE_SUFFIXES:
                from longcounsel.sources.readers.profile_tables import read_profile_table  # Imports polars.

                entries_by_location, note = read_profile_table(file, load_report)
                notes.add(note)
                profiles += _parse_profile_entries(entries_by_location.items(), min_age, id_registry)
                continue
            document = read_document(file)
            if psycheval.is_case(document):
                cases.append(psycheval.read_case(document, file))
                id_registry.register_id(cases[-1].profile.id, str(file))
                load_report.record_omission(
                    cases[-1].session_count - VISITS, "visit", f"planned after the first {VISITS}"
                )
            else:
                entries, note = _extract_profile_entries(document, file, load_report)
                notes.add(note)
                located_entries = ((f"{file}, profile {number}", entry) for number, entry in enumerate(entries, 1))
                profiles += _parse_profile_entries(located_entries, min_age, id_registry)
        note = "; ".join(sorted(notes))
        credit = SourceCredit(path.name, note=note) if paths else build_builtin_credit("profiles", note)
        load_report.record_provenance(PSYCHEVAL_CREDIT if len(cases) > previous_case_count else credit, files)
    if cases:
        load_report.remarks.append(
            f"{len(cases)} PsychEval files, {len({case.main_problem for case in cases})} main problems"
        )
    eligible_profiles = _filter_by_age([*profiles, *psycheval.assign_case_ids(cases)], min_age, load_report)
    _check_case_ids(eligible_profiles, load_report)
    return unify_attribute_values(eligible_profiles, load_report)


def _check_case_ids(profiles: Iterable[Profile], load_report: SourceLoadReport) -> None:
    """Record a rejection in `load_report` if two case ids of `profiles` differ only in letter case."""
    profiles_by_case: dict[str, Profile] = {}
    for profile in profiles:
        first = profiles_by_case.setdefault(profile.case_id.casefold(), profile)
        if first.case_id != profile.case_id:
            load_report.record_rejection(
                f"the case ids {first.case_id!r:.90} of {first.id} and {profile.case_id!r:.90} of {profile.id} differ "
                "only in letter case: use one spelling for one case, or rename one"
            )


def _find_profile_files(path: Path, load_report: SourceLoadReport) -> list[Path]:
    files = psycheval.find_case_files(path)
    if not files and path.is_dir() and any(entry.suffix.lower() in _TABLE_SUFFIXES for entry in list_entries(path)):
        # These import polars, which would double the load time of the built-in profiles.
        from longcounsel.sources.readers.profile_tables import COLUMN_LAYOUTS
        from longcounsel.sources.readers.table_files import find_source_files

        return find_source_files(path, _DOCUMENT_SUFFIXES, COLUMN_LAYOUTS, load_report, _TABLE_SUFFIXES)
    files = files or find_input_files(path, (*_DOCUMENT_SUFFIXES, *_TABLE_SUFFIXES))
    load_report.record_unselected_files(path, files)
    return files


def _filter_by_age(profiles: list[Profile], min_age: int, load_report: SourceLoadReport) -> tuple[Profile, ...]:
    eligible_profiles = []
    for profile in profiles:
        if (profile.age or 0) >= min_age:
            eligible_profiles.append(profile)
        else:
            reason = "state no age in digits" if profile.age is None else f"are younger than {min_age}"
            load_report.excluded_counts[f"{reason} (see sources.min_age)"] += 1
            load_report.excluded_client_ids |= collect_client_ids([profile])
    load_report.used_count = len(eligible_profiles)
    load_report.check_not_empty()
    load_report.remarks.append(
        f"{len({profile.case_id for profile in eligible_profiles}):,} distinct cases among those used"
    )
    return tuple(eligible_profiles)


def _extract_profile_entries(document: Any, file: Path, load_report: SourceLoadReport) -> tuple[list[Any], str]:
    """Return the profile entries of `document` and its provenance note.

    `document` is one profile, a list of profiles, or a mapping with a list under `profiles`.
    """
    note = SourceCredit.note
    if isinstance(document, dict):
        fields = normalize_keys(document, file)
        fields.pop("format", None)
        note = str(fields.pop("provenance", note))
        if "profiles" in fields:
            load_report.record_unread_keys(file, fields, ("profiles",))
        document = fields.get("profiles", [fields])
    if not isinstance(document, list):
        raise InputError(f"{file} should hold a list under `profiles`; `longcounsel init` writes an example")
    return document, note


def _parse_profile_entries(
    located_entries: Iterable[tuple[str, Any]], min_age: int, id_registry: SourceIdRegistry
) -> Iterator[Profile]:
    for location, entry in located_entries:
        if not isinstance(entry, dict):
            raise InputError(f"{location} should hold the keys {', '.join(Profile.model_fields)}")
        entry = normalize_keys(entry, location)
        entry["id"] = str(entry.get("id", "")).strip()
        id_registry.register_id(entry["id"], location)
        location += f" ({entry['id']})"
        entry["case_id"] = strip_control_characters(str(entry.get("case_id", ""))).strip() or entry["id"]
        if isinstance(entry.get("secrets"), str):
            entry["secrets"] = [entry["secrets"]]
        if isinstance(entry.get("disclosure"), str):
            entry["disclosure"] = entry["disclosure"].strip().lower().replace("minimizing", "minimising") or None
        if isinstance(entry.get("visits"), list):
            entry["visits"] = [
                normalize_keys(raw_visit, location) if isinstance(raw_visit, dict) else raw_visit
                for raw_visit in entry["visits"]
            ]
        if isinstance(entry.get("attributes"), dict):
            entry["attributes"] = normalize_attributes(entry["attributes"], location)
        try:
            profile = Profile.model_validate(entry)
        except ValidationError as error:
            raise InputError(f"{location}: {format_validation_error(error, Profile)}") from None
        if not profile.intake.strip() or not all(visit.plan.strip() for visit in profile.visits):
            raise InputError(f"{location}: the intake or a visit's plan is empty; fill it in")
        if profile.age is None and min_age:
            raise InputError(f"{location}: age is missing; add it, or set sources.min_age to 0")
        if len(profile.model_dump_json()) > MAX_PROFILE_CHARACTERS:
            raise InputError(f"{location} is over the limit of {MAX_PROFILE_CHARACTERS:,} characters: shorten it")
        yield profile
