"""Loads the sources that the `sources` section of a config names."""

from dataclasses import asdict
from typing import Any

from pydantic_core import to_jsonable_python

from longcounsel.config import DatasetSettings
from longcounsel.config.source_settings import SOURCE_ROLES, SourceSettings
from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest
from longcounsel.sources.builtin_tables import read_builtin_table
from longcounsel.sources.cue_bank_file import read_cue_bank
from longcounsel.sources.design import check_course_ids, check_variant_attributes, collect_client_ids
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.sources.public import resolve_source_path
from longcounsel.sources.readers.profiles import read_profiles
from longcounsel.sources.readers.prompts import read_prompts
from longcounsel.sources.therapy_simulator import needs_therapy_courses, read_therapy_courses
from longcounsel.sources.types import Course, Sources


def load_sources(settings: SourceSettings, dataset: DatasetSettings | None = None) -> Sources:
    """Read the sources of every role in `settings`. Raise `InputError` if one is missing, invalid or rejected.

    With `dataset`, the courses are those that fit its visits, as an edition stores them. The plan is the same without.
    A stored edition uses its snapshot instead, so the checks in this function apply only to new editions.
    """
    for role in SOURCE_ROLES:  # Report a missing file before a large one is read.
        _resolve_role_paths(settings, role)
    load_reports = [SourceLoadReport(role) for role in SOURCE_ROLES]
    # Profiles are read last for the same reason: reading PsychEval takes seconds.
    content_by_role = {
        load_report.role: _read_usable_role(settings, load_report, dataset) for load_report in reversed(load_reports)
    }
    provenance = tuple(source for load_report in load_reports for source in load_report.provenance)
    has_supplied_courses = any(
        source.role == "courses" and not source.is_builtin and source.origin is None for source in provenance
    )
    excluded_ids = load_reports[SOURCE_ROLES.index("profiles")].excluded_client_ids
    used_ids = collect_client_ids(content_by_role["profiles"])
    assigned_ids = {
        client.lower()
        for course in content_by_role["courses"].values()
        if isinstance(course, Course)
        for client in course.clients
    }
    sources = Sources(
        **content_by_role,
        provenance=provenance,
        uses_courses_evenly=has_supplied_courses,
        excluded_client_ids=tuple(sorted(assigned_ids & (excluded_ids - used_ids))),
    )
    if has_supplied_courses:
        check_course_ids(sources, used_ids | excluded_ids)
    if dataset and dataset.match_by:
        check_variant_attributes(sources.profiles, dataset.match_by)
    return sources


def read_role(settings: SourceSettings, load_report: SourceLoadReport, dataset: DatasetSettings | None = None) -> Any:
    """Return the value of the `Sources` field named `load_report.role`, read from its paths in `settings`.

    `dataset` is as for `load_sources`.
    """
    paths = _resolve_role_paths(settings, load_report.role)
    # The table readers are imported lazily: importing polars would double the load time of the built-in sources.
    match load_report.role:
        case "profiles":
            return read_profiles(paths, settings.min_age, load_report)
        case "cues":
            return read_cue_bank(paths, load_report)
        case "prompts":
            return read_prompts(paths, load_report)
        case "courses" if paths:
            from longcounsel.sources.readers.courses import read_courses

            return read_courses(paths, settings.course_scale, dataset, load_report)
        case "courses" if dataset and needs_therapy_courses(dataset):
            return read_therapy_courses(dataset, load_report)
        case "symptoms" if paths:
            from longcounsel.sources.readers.symptoms import read_symptoms

            return read_symptoms(paths, load_report)
        case "turn_forms" if paths:
            from longcounsel.sources.readers.turn_forms import read_turn_forms

            return read_turn_forms(paths, load_report)
        case _:
            return read_builtin_table(load_report)


def summarise_role(settings: SourceSettings, role: str, dataset: DatasetSettings | None = None) -> dict[str, Any]:
    """Read the sources of `role` in `settings`, and return their counts, omissions, provenance and content id.

    Two sources with the same `content_id` give generation the same input, regardless of their file format.
    `dataset` is as for `load_sources`.
    """
    load_report = SourceLoadReport(role)
    content = _read_usable_role(settings, load_report, dataset)
    return {
        "used": load_report.used_count,
        "left_out": dict(load_report.excluded_counts),
        "omissions": list(map(asdict, load_report.omissions)),
        "remarks": load_report.remarks,
        "sources": [source.model_dump() for source in load_report.provenance],
        "content_id": compute_digest(to_jsonable_python(content))[:12],
    }


def _read_usable_role(settings: SourceSettings, load_report: SourceLoadReport, dataset: DatasetSettings | None) -> Any:
    try:
        content = read_role(settings, load_report, dataset)
        if not load_report.rejection_reason:
            return content
    except InputError:
        # A rejection that was recorded before the error takes precedence, since it may be the error's cause.
        if not load_report.rejection_reason:
            raise
    raise InputError(f"sources.{load_report.role}: {load_report.rejection_reason}")


def _resolve_role_paths(settings: SourceSettings, role: str) -> list[str]:
    return [resolve_source_path(configured_path, role) for configured_path in getattr(settings, role)]
