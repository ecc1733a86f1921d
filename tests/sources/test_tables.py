"""Tests of table parsing in common export formats, and of the course, symptom and corpus readers."""

import csv
import hashlib
import io
import json
import struct

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longcounsel.config import DatasetSettings
from longcounsel.config.source_settings import SourceSettings
from longcounsel.errors import InputError
from longcounsel.parsing import files
from longcounsel.parsing.tabular import parse_nonnegative_integer, read_table
from longcounsel.sources.load import read_role
from longcounsel.sources.provenance import SourceLoadReport
from longcounsel.sources.readers.corpus import read_corpus

COURSES_HEADER = "id,visit_1,visit_2,visit_3,visit_4,visit_5"
VALID_COURSES_CSV = f"{COURSES_HEADER}\n007,1,2,3,4,5\nb,27,0,9,9,9\n"
EXPECTED_COURSES = {"007": (1, 2, 3, 4, 5), "b": (27, 0, 9, 9, 9)}
DPQ_ITEM_COLUMNS = [f"DPQ0{item_number}0" for item_number in range(1, 10)]


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def read_source(role, *paths, **settings):
    load_report = SourceLoadReport(role)
    source_settings = SourceSettings(**{role: [str(path) for path in paths]}, **settings)
    return read_role(source_settings, load_report, DatasetSettings()), load_report


def build_sas_transport(rows):
    """Return `rows` as an NHANES-style XPT file of IBM floats: SEQN, nine items, DPQ100. None is a missing value."""

    def build_header(name, tail="0" * 30):
        return f"HEADER RECORD*******{name:8}HEADER RECORD!!!!!!!{tail}  ".encode()

    def encode_ibm_float(value):
        if not value:
            return (b"\0" if value == 0 else b".").ljust(8, b"\0")
        hex_digit_count = len(f"{value:x}")
        return bytes([64 + hex_digit_count]) + (value << 4 * (14 - hex_digit_count)).to_bytes(7, "big")

    def pad_record(data):
        return data + b" " * (-len(data) % 80)

    column_names = ["SEQN", *DPQ_ITEM_COLUMNS, "DPQ100"]
    date = "01JAN24:00:00:00"
    fields = b"".join(
        struct.pack(
            ">hhhh8s40s8shhh2s8shhl52s",
            1,
            0,
            8,
            index + 1,
            f"{name:8}".encode(),
            *(b"", b"", 0, 0, 0, b"", b"", 0, 0),
            8 * index,
            b"",
        )
        for index, name in enumerate(column_names)
    )
    return b"".join(
        [
            build_header("LIBRARY"),
            f"{'SAS     SAS     SASLIB  9.4     Linux':64}{date}{date:80}".encode(),
            build_header("MEMBER", "000000000000000001600000000140"),
            build_header("DSCRPTR"),
            f"{'SAS     DPQ     SASDATA 9.4     Linux':64}{date}{date:80}".encode(),
            build_header("NAMESTR", f"000000{len(column_names):04}" + "0" * 20),
            pad_record(fields),
            build_header("OBS"),
            pad_record(b"".join(encode_ibm_float(value) for row in rows for value in row)),
        ]
    )


def write_psyche_d(path):
    scores = {
        "34": {3: (10, 8), 6: (8, 5), 9: (9, 4), 12: (5, 20)},
        "35": {3: (1, 2), 6: (2, 3), 12: (3, 3)},
    }
    rows = {
        f"{participant_id}_{month}": scores_by_month.get(month, (None, None))
        for participant_id, scores_by_month in scores.items()
        for month in range(1, 13)
    }
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["phq9_score_start", "phq9_score_end"])
    table.assign(steps=1.5).to_parquet(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        *(VALID_COURSES_CSV.replace(",", separator) for separator in (",", ";", "\t", "|", " ", ", ")),
        "\ufeff" + VALID_COURSES_CSV.replace("\n", "\r\n"),
        VALID_COURSES_CSV.replace("\n", "\r"),
        VALID_COURSES_CSV.replace(COURSES_HEADER, "ID,Visit 1,Visit 2,Visit 3,Visit 4,VISIT-5"),
        'Our "courses, 2026\n,,,\n\n' + VALID_COURSES_CSV.replace("\n", "\n,,,,,\n\n"),
        "sep=;\n" + VALID_COURSES_CSV.replace(",", ";").replace(";27;", ";27,0;"),
        VALID_COURSES_CSV.replace(",27,", ",2.7e+01,"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read_source("courses", write_file(tmp_path / "c.csv", text))[0] == EXPECTED_COURSES


def test_parquet_and_json_read_like_csv(tmp_path):
    table = pl.read_csv(VALID_COURSES_CSV.encode()).with_columns(pl.col("visit_2").cast(pl.Float64))
    table.write_parquet(tmp_path / "c.parquet")
    table.write_ndjson(tmp_path / "c.jsonl")
    table.write_json(tmp_path / "c.json")
    assert [read_source("courses", path)[0] for path in tmp_path.iterdir()] == [EXPECTED_COURSES] * 3


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text('ab ,;"\n|é{', max_size=8), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_any_quoted_cell_survives_with_the_line_it_starts_on(tmp_path_factory, cells, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([("k", "v"), *enumerate(cells)])
    table = read_table(write_file(tmp_path_factory.mktemp("table") / "t.csv", text.getvalue()), ("k", "v"))
    assert table["v"].to_list() == [cell.strip() for cell in cells]
    assert table["row"].to_list() == [2 + index + "".join(cells[:index]).count("\n") for index in range(len(cells))]


@pytest.mark.parametrize("cell", ["", "2.5", "-1", "1,000", "1.000", "nan", "1e99", "²", "0.00001"])
def test_an_ambiguous_number_is_not_parsed(cell):
    assert parse_nonnegative_integer(cell) is None


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("c,1,2,31,4,5", r"c.csv, row 6: visit_3 is 31"),
        ("c,,,,,", r"row 6: the course has no score"),
        ("c,1,2,3,4,5,5", r"row 6: 7 cells"),
        ("B,1,2,3,4,5", r"row 6: the id B is a duplicate of .*row 4"),
        ("../c,1,2,3,4,5", r"row 6: the id '../c' cannot name a directory"),
        ('"c,1,2,3,4,5', r"row 6: .*check the quotes"),
    ],
)
def test_a_bad_course_names_the_row_that_an_editor_shows(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read_source("courses", write_file(tmp_path / "c.csv", f"Title\n{VALID_COURSES_CSV}\n{row}\n"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (VALID_COURSES_CSV.replace("visit_4", "v4").encode(), "no column visit_4"),
        (VALID_COURSES_CSV.encode("utf-16"), "save the file as UTF-8"),
        (COURSES_HEADER.encode(), "no rows"),
        (b"PAR1 cut short", "not a Parquet table"),
        (b"PK\x03\x04", "save the table as CSV"),
    ],
)
def test_an_unreadable_table_names_the_cause(tmp_path, content, message):
    (tmp_path / "c.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_source("courses", tmp_path / "c.csv")


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "c.csv").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="limit of 500 MB"):
        read_source("courses", tmp_path / "c.csv")


def test_psyche_d_gives_complete_courses_and_its_licence_under_any_name(tmp_path):
    path = write_psyche_d(tmp_path / "mine")
    courses, load_report = read_source("courses", path)
    assert courses == {"34": (10, 8, 7, 4, 20)}
    assert load_report.excluded_counts.total() == 1
    assert "CC BY-NC" in load_report.provenance[0].licence
    assert load_report.provenance[0].sha256 == hashlib.sha256(path.read_bytes()).hexdigest()


def test_nhanes_and_a_csv_copy_keep_only_full_answers(tmp_path):
    answers = [[0, 1, 2, 3, 0, 0, 0, 0, 1, None], [0, 1, 2, 3, 0, 0, 0, 0, 1, 3], [7] + [0] * 9, [9] * 10, [None] * 10]
    (tmp_path / "DPQ.xpt").write_bytes(
        build_sas_transport([[respondent_id, *row] for respondent_id, row in enumerate(answers, 1)])
    )
    pd.read_sas(tmp_path / "DPQ.xpt").to_csv(tmp_path / "copy.csv")
    assert "e-79" in (tmp_path / "copy.csv").read_text()
    for name in ("DPQ.xpt", "copy.csv"):
        vectors, load_report = read_source("symptoms", tmp_path / name)
        assert vectors == {"000000000": 1, "012300001": 2, "333333333": 1}
        assert (load_report.used_count, load_report.excluded_counts.total()) == (2, 3)
    with pytest.raises(InputError, match="SEQN 1 is a duplicate"):
        read_source("symptoms", tmp_path)


def test_the_pre_pandemic_file_is_never_pooled_with_cycle_j(tmp_path):
    (tmp_path / "J.xpt").write_bytes(build_sas_transport([[93_705] + [1] * 10]))
    (tmp_path / "P.xpt").write_bytes(build_sas_transport([[109_266] + [2] * 10]))
    assert "2" * 9 in read_source("symptoms", tmp_path / "P.xpt")[0]
    assert "2" * 9 not in read_source("symptoms", tmp_path)[0]


def test_user_symptom_vectors_are_counted_and_validated(tmp_path):
    table = ",".join(f"item_{item_number}" for item_number in range(1, 10)) + ",count\n" + "1,0,0,0,0,0,0,0,2,4\n" * 2
    assert read_source("symptoms", write_file(tmp_path / "s.csv", table))[0]["100000002"] == 8
    with pytest.raises(InputError, match="row 4: item_2 is 4"):
        read_source("symptoms", write_file(tmp_path / "s.csv", table + "0,4,0,0,0,0,0,0,0,1"))


def test_three_corpus_formats_are_read_in_turn_order(tmp_path):
    annomi_path = write_file(
        tmp_path / "a.csv",
        "transcript_id,mi_quality,utterance_id,interlocutor,utterance_text,main_therapist_behaviour\n"
        "0,high,10,client,Not bad.,n/a\n0,high,9,therapist,How so?,therapist_input\n",
    )
    lines = "Session 4\nTHERAPIST：How so?\n\n Client : Not\r\nbad.\n"
    for name in ("one/1.txt", "two/1.txt"):
        write_file(tmp_path / name, lines)
    cactus_path = write_file(tmp_path / "c.json", json.dumps([{"dialogue": lines}] * 2))
    corpus = read_corpus([str(path) for path in (annomi_path, tmp_path / "one", tmp_path / "two", cactus_path)])
    assert corpus.select("speaker", "text").rows() == [("Counselor", "How so?"), ("Client", "Not bad.")] * 5
    assert corpus["dialogue_id"].n_unique() == 5
    assert corpus.select("behaviour", "quality").rows()[:3] == [("input", "high"), (None, "high"), (None, None)]


def test_backchannels_are_not_turns_but_short_answers_are(tmp_path):
    dialogue = (
        "Counselor: Slept?\nClient: Yeah.\nCounselor: Go on.\nClient: Well, I woke\nCounselor: Mm-hmm.\nClient: at 3.\n"
    )
    forms, load_report = read_source("turn_forms", write_file(tmp_path / "t.txt", dialogue * 5))
    shapes = {(form.after_question, form.words, form.opener) for form in forms if form.speaker == "Client"}
    assert shapes == {(True, 1, ""), (False, 5, "Well")}
    assert (load_report.used_count, load_report.excluded_counts["backchannels"]) == (20, 5)


def test_a_corpus_that_leaves_a_stage_empty_is_refused(tmp_path):
    with pytest.raises(InputError, match="no Counselor turn in the opening"):
        read_source("turn_forms", write_file(tmp_path / "t.txt", "Counselor: Hello there.\nClient: Good morning."))
