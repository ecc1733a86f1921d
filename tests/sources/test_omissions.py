"""Source readers reject or report all input that they do not use, and read JSON tables in a directory."""

import json

import polars as pl
import pytest

from longcounsel.config.loader import load_config
from longcounsel.edition.snapshot import start_edition
from longcounsel.errors import InputError
from longcounsel.paths import get_builtin_path
from longcounsel.store import DirectoryStore
from tests.sources.test_commands import invoke_cli
from tests.sources.test_documents import EXAMPLE_PROFILES_YAML, build_case, write_cases
from tests.sources.test_tables import COURSES_HEADER, EXPECTED_COURSES, VALID_COURSES_CSV, read_source, write_file

EIGHT_VISITS_CSV = (
    f"{COURSES_HEADER},Visit 6,visit_7,visit_8,visit_9,site\n007,1,2,3,4,5,6,7,8,,x\nb,27,0,9,9,9,0,,,,y\n"
)
EIGHT_VISITS_NOTE = "left out: 4 visits in visit_6, visit_7, visit_8"
EXAMPLE_DIALOGUE = get_builtin_path("examples/dialogue.txt").read_text()


@pytest.mark.parametrize("file_format", ["csv", "json", "parquet"])
def test_check_reports_visits_after_the_fifth(tmp_path, file_format):
    path = tmp_path / f"courses.{file_format}"
    getattr(pl.read_csv(EIGHT_VISITS_CSV.encode(), infer_schema=False), f"write_{file_format}")(path)
    output = invoke_cli("sources", "check", "--courses", path)
    assert output.startswith("courses: 2 used, 4 visits left out\n") and f"\n  {EIGHT_VISITS_NOTE}" in output
    (omission,) = json.loads(invoke_cli("sources", "check", "--courses", path, "--json"))["courses"]["omissions"]
    assert (omission["count"], omission["unit"]) == (4, "visit")


def test_further_visits_change_the_provenance_of_an_edition_but_not_its_fingerprint(tmp_path):
    def start_edition_with_courses(text):
        path = write_file(tmp_path / "courses.csv", text)
        config = load_config("quickstart", [f"sources.courses={path}", "dataset.sessions=5"])
        return start_edition(config, DirectoryStore(tmp_path / "out"))[0]

    edition = start_edition_with_courses(EIGHT_VISITS_CSV)
    (source,) = [source for source in edition.sources.provenance if source.role == "courses"]
    assert EIGHT_VISITS_NOTE in source.note
    assert edition.fingerprint == start_edition_with_courses(VALID_COURSES_CSV).fingerprint


def test_an_omission_is_noted_only_on_its_own_source(tmp_path):
    paths = (
        write_file(tmp_path / "a.csv", EIGHT_VISITS_CSV),
        write_file(tmp_path / "b.csv", f"{COURSES_HEADER}\nc,1,1,1,1,1"),
    )
    assert ["left out" in source.note for source in read_source("courses", *paths)[1].provenance] == [True, False]


def test_psyche_d_totals_after_a_year_are_reported(tmp_path):
    rows = "".join(f"7_{month},4,4\n" for month in (3, 6, 9, 12, 15, 18))
    courses, load_report = read_source(
        "courses", write_file(tmp_path / "d.csv", f"index,phq9_score_start,phq9_score_end\n{rows}")
    )
    assert courses == {"7": (4,) * 5} and "left out: 2 visits outside months" in load_report.provenance[0].note


def test_psycheval_sessions_after_the_fifth_and_other_files_are_reported(tmp_path):
    write_file(write_cases(tmp_path, {"bt/1": build_case(), "bt/2": build_case()}) / "mine.yaml", EXAMPLE_PROFILES_YAML)
    note = read_source("profiles", tmp_path)[1].provenance[0].note
    assert "left out: 2 visits planned after the first 5" in note and "left out: 1 file" in note


def test_a_profile_with_more_than_52_visits_is_refused(tmp_path):
    profile = {"id": "a", "age": 30, "intake": "Tired.", "visits": [{"plan": "Listen."}] * 53}
    with pytest.raises(InputError, match=r"visits: .*at most 52 items"):
        read_source("profiles", write_file(tmp_path / "p.json", json.dumps(profile)))


@pytest.mark.parametrize(
    ("role", "example"),
    [
        ("profiles", "examples/profiles.yaml"),
        ("courses", "examples/courses.csv"),
        ("symptoms", "examples/symptoms.csv"),
        ("turn_forms", "examples/dialogue.txt"),
        ("cues", "cues.yaml"),
        ("prompts", "prompts/note.j2"),
    ],
)
def test_skipped_files_are_counted_in_the_note_and_named_only_in_remarks(tmp_path, role, example):
    write_file(tmp_path / example, get_builtin_path(example).read_text())
    for name in ("clinic/private.xlsx", "README.md", ".git/config", ".DS_Store"):
        write_file(tmp_path / name, "x")
    (tmp_path / "linked").symlink_to(tmp_path / "clinic")
    _, load_report = read_source(role, tmp_path)
    assert "left out: 2 files" in load_report.provenance[0].note and "private" not in load_report.provenance[0].note
    assert f"{tmp_path}/clinic/private.xlsx, {tmp_path}/linked" in load_report.remarks[0]


def test_unread_top_level_keys_are_named(tmp_path):
    _, load_report = read_source(
        "profiles", write_file(tmp_path / "p.yaml", f"{EXAMPLE_PROFILES_YAML}\nmore_profiles: [{{id: a}}]")
    )
    assert load_report.remarks[0].endswith("not read: more_profiles")
    bank_yaml = get_builtin_path("cues.yaml").read_text() + "\nfatigue: {0: [Wrongly indented.]}"
    assert (
        read_source("cues", write_file(tmp_path / "bank.yaml", bank_yaml))[1].remarks[0].endswith("not read: fatigue")
    )


def test_corpus_text_that_gives_no_turn_is_reported(tmp_path):
    write_file(tmp_path / "a.txt", "Speaker 1: Hello.\nSpeaker 2: Hi.")
    write_file(tmp_path / "b.json", json.dumps([{"dialogue": EXAMPLE_DIALOGUE}, {"dialogue": "T: Hello."}]))
    write_file(
        tmp_path / "c.csv", "transcript_id,utterance_id,interlocutor,utterance_text\n1,1,client,A\n1,1,client,B\n"
    )
    note = read_source("turn_forms", tmp_path)[1].provenance[0].note
    for expected in ("1 file without a labelled turn", "1 record without a labelled turn", "1 row with the utterance"):
        assert expected in note


def test_a_corpus_whose_words_cannot_be_counted_is_refused_only_for_a_new_edition(tmp_path):
    path = write_file(tmp_path / "zh.txt", "Counselor: 你最近睡得怎么样？\nClient: 我每天晚上都睡不着。\n" * 8)
    with pytest.raises(InputError, match="no spaces between words"):
        invoke_cli("plan", "--set", f"sources.turn_forms={path}")
    assert read_source("turn_forms", path)[1].used_count == 16


def test_json_tables_in_a_directory_are_read_and_other_json_is_reported(tmp_path):
    write_file(tmp_path / "a.csv", VALID_COURSES_CSV)
    write_file(tmp_path / "b.json", json.dumps([dict(zip(COURSES_HEADER.split(","), "c11111", strict=True))]))
    write_file(tmp_path / "metadata.json", json.dumps({"id": "study", "year": 2026}, indent=2))
    courses, load_report = read_source("courses", tmp_path)
    assert courses == EXPECTED_COURSES | {"c": (1,) * 5}
    assert "left out: 1 file of JSON without" in load_report.provenance[0].note
    write_file(tmp_path / "b.json", '[{"id": "c", "visit_1"')
    with pytest.raises(InputError, match=r"b\.json, line 1: not valid JSON"):
        read_source("courses", tmp_path)


def test_a_directory_of_json_symptoms_is_read(tmp_path):
    write_file(
        tmp_path / "s.json", json.dumps([{f"item_{item_number}": 1 for item_number in range(1, 10)} | {"count": 4}])
    )
    assert read_source("symptoms", tmp_path)[0]["1" * 9] == 4
