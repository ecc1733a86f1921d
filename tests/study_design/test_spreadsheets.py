"""Tests of profile tables, attributes and workbooks."""

import json
import zipfile

import pytest
import xlsxwriter

from longcounsel.errors import InputError
from longcounsel.parsing.tabular import read_table
from longcounsel.paths import get_builtin_path
from tests.sources.test_tables import VALID_COURSES_CSV, read_source, write_file
from tests.study_design.support import CLIENTS_CSV, plan_study, summarise_source, write_workbook


def test_a_table_row_equals_the_same_profile_in_a_document(tmp_path):
    table = (
        "Our clients\n\nID;Case ID;AGE;Intake;Plan 1;plan-2;Plan 3;Events 2;Secrets;Disclosure;Age Group;Site;# notes\n"
        'ann;a;30,0;A {woman}.;Listen.;Ask.;;A letter.;"One.\nTwo.";Minimizing;25-34;;Never published.\n'
    )
    document = {"id": "ann", "case_id": "a", "age": 30, "intake": "A {woman}.", "secrets": ["One.", "Two."]} | {
        "disclosure": "minimising",
        "visits": [{"plan": "Listen."}, {"plan": "Ask.", "events": "A letter."}],
        "attributes": {"Age group": "25-34", "site": None},
    }
    profiles, load_report = read_source("profiles", write_file(tmp_path / "p.csv", table))
    assert profiles == read_source("profiles", write_file(tmp_path / "p.json", json.dumps(document)))[0]
    assert profiles[0].attributes == {"age_group": "25-34"}
    assert "published as the attribute age_group: 25-34 (1)" in load_report.remarks


def test_attribute_values_that_differ_only_in_case_are_one_value(tmp_path):
    table = CLIENTS_CSV + "cy,c,50,A third woman.,Listen., Female \n"
    profiles, _ = read_source("profiles", write_file(tmp_path / "p.csv", table))
    assert {profile.attributes["gender"] for profile in profiles} == {"female", "male"}


@pytest.mark.parametrize(
    ("header", "value", "message"),
    [
        *(
            (header, "Short.", "would be published as an attribute")
            for header in ("secret", "backround", "Event 2", "pln_2", "case", "Secrets 2", "clinician notes")
        ),
        ("history", "A long account of what happened to this client last year.", "row 2.*history would be published"),
        ("plan_3", "Review.", "row 2: plan_2 is empty or missing"),
        ("plan_53", "Review.", "1 to 52"),
        ("Plan 1", "Review.", "two columns named plan_1"),
    ],
)
def test_a_column_that_is_not_a_label_is_refused(tmp_path, header, value, message):
    path = write_file(tmp_path / "p.csv", f"id,age,intake,plan_1,{header}\na,30,Text.,Listen.,{value}\n")
    with pytest.raises(InputError, match=message):
        summarise_source("profiles", path)


def test_ordinary_and_prefixed_columns_are_attributes(tmp_path):
    table = "id,age,intake,plan_1,race,stage,row,province,attribute_wage\na,30,Text.,Listen.,v,w,x,y,z\n"
    (profile,), _ = read_source("profiles", write_file(tmp_path / "p.csv", table))
    assert profile.attributes == {"race": "v", "stage": "w", "row": "x", "province": "y", "wage": "z"}


def test_scores_in_the_profiles_table_belong_to_their_row_and_are_not_attributes(tmp_path):
    table = "id,age,intake,plan_1,phq8_1,phq8_2\nann,30,A woman.,Listen.,20,10\nal,30,A man.,Listen.,1,2\n"
    plan = plan_study(tmp_path, table, table, sessions=2)
    assert {(entry.profile_id, sum(entry.states[0]), len(entry.attributes)) for entry in plan} == {
        ("ann", 20, 0),
        ("al", 1, 0),
    }


def test_one_workbook_gives_each_role_the_content_of_its_csv(tmp_path):
    utterances = [f"1,{speaker},This is turn {index}." for index in range(8) for speaker in ("therapist", "client")]
    tables = {
        "profiles": CLIENTS_CSV,
        "courses": "Totals\n\n" + VALID_COURSES_CSV.replace("007", "a").replace("\nb", "\n\nb"),
        "symptoms": get_builtin_path("examples/symptoms.csv").read_text(),
        "turn_forms": "\n".join(["transcript_id,interlocutor,utterance_text", *utterances]),
    }
    (tmp_path / "directory").mkdir()
    workbook = write_workbook(tmp_path / "directory/study.xlsx", about="A study.", empty="", _old=CLIENTS_CSV, **tables)
    write_file(tmp_path / "directory/~$study.xlsx", "lock")
    for role, text in tables.items():
        expected_id = summarise_source(role, write_file(tmp_path / f"{role}.csv", text))["content_id"]
        assert [summarise_source(role, path)["content_id"] for path in (workbook, workbook.parent)] == [expected_id] * 2


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"one": "\n\nid,visit,phq8\n\nc,1,30"}, "row 5: phq8 is 30"),
        ({"one": VALID_COURSES_CSV, "two": VALID_COURSES_CSV}, "in the sheets one, two"),
        ({"one": "id,visit\nc,1"}, "has no column"),
    ],
)
def test_an_invalid_workbook_names_the_cause(tmp_path, sheets, message):
    with pytest.raises(InputError, match=message):
        read_source("courses", write_workbook(tmp_path / "c.xlsx", **sheets))


def test_a_formula_error_is_not_a_skipped_visit_and_a_huge_sheet_is_refused(tmp_path):
    for cell, message in (("D4", "row 4: phq8_2 holds a formula error"), ("XFD1048576", "cell XFD1048576")):
        with xlsxwriter.Workbook(tmp_path / "c.xlsx") as workbook:
            sheet = workbook.add_worksheet()
            sheet.write_row("B3", ["id", "phq8_1", "phq8_2"])
            sheet.write_row("B4", ["c", 1])
            sheet.write_formula(cell, "=1/0", None, "#DIV/0!")
        with pytest.raises(InputError, match=message):
            read_source("courses", tmp_path / "c.xlsx")


def test_an_opendocument_spreadsheet_is_read(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = (cell.format("k") + cell.format("v"), cell.format("a") + cell.format("b"))
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml",
            '<office:document-content><table:table table:name="one">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:document-content>",
        )
    assert read_table(tmp_path / "t.ods", ("k", "v")).rows() == [(2, "a", "b")]
