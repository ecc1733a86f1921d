"""Imports fictional files in the layouts of DAIC-WOZ and E-DAIC."""

import json
import zipfile

import jsonschema
import pytest

from benchmarks.interview_corpora import draw_items, write_daic_woz, write_e_daic, write_rows
from longcounsel import InputError, import_release, verify_release
from longcounsel.phq8 import ITEMS

TRANSCRIPT = """start_time\tstop_time\tspeaker\tvalue
0\t1\tParticipant\t<sync>
1\t2\tEllie\thow_doingV (so how are you doing today)

2\t3\tParticipant\t[synching]
3\t4\tParticipant\tnot bad <laughter>
4\t5\tEllie\twild_laughter2 ((laughter))
5\t6\tParticipant\t
6\t7\tParticipant\txxx a bit tired, (really)
7\t8\t\t
8\t9\tEllie\tmhm
9\t10\tEllie\twhy
10\t11\tParticipant\tscrubbed_entry
11\t12\tParticipant\twork
"""


@pytest.fixture
def daic(tmp_path):
    write_daic_woz(tmp_path / "daic", {"train": [300, 319], "dev": [451], "test": [452]}, row_count=6)
    return tmp_path / "daic"


def list_turns(result, run_id):
    return result.load_release().turns_of([run_id]).select("turn_id", "speaker", "text").rows()


def get_items(release, run_id):
    return list(release.sessions.filter(run_id=run_id).select(f"state_{item}" for item in ITEMS).row(0))


def test_official_splits_and_labels_are_kept_and_missing_items_stay_null(daic, tmp_path):
    labels = daic / "train_split_Depression_AVEC2017.csv"
    header, first_row, _ = labels.read_text().splitlines()
    labels.write_text(f"{header}\n{first_row}\n319,0,13,1,2,1,,1,1,2,3,1\n")  # Its binary label is wrong.
    release = import_release(daic, out=tmp_path / "out").load_release()
    assert dict(release.runs["run_id", "split"].rows()) == {"300": "train", "319": "train", "451": "val", "452": "test"}
    assert get_items(release, "300") == draw_items(300)
    assert get_items(release, "319") == [2, 1, None, 1, 1, 2, 3, 1]
    assert get_items(release, "452") == [None] * 8
    expected_totals = [sum(draw_items(300)), 13, sum(draw_items(451)), sum(draw_items(452))]
    assert (
        release.sessions["state_total"].to_list() == release.sessions["self_report_total"].to_list() == expected_totals
    )
    assert release.sessions.filter(run_id="319")["severity_band", "trajectory_type"].row(0) == ("moderate", None)
    assert (release.is_real, release.attribute_names, verify_release(tmp_path / "out")) == (True, ["gender"], [])
    for path in (tmp_path / "out/319/common/ground_truth.json", tmp_path / "out/manifest.json"):
        schema = json.loads((tmp_path / "out" / f"{path.stem}.schema.json").read_text())
        jsonschema.validate(json.loads(path.read_text()), schema)


def test_marks_are_removed_rows_are_joined_and_the_interviewer_is_omitted_by_default(daic, tmp_path):
    (daic / "300_TRANSCRIPT.csv").write_text(TRANSCRIPT)
    (daic / "300_P.zip").write_bytes(b"not opened, since its transcript is extracted")
    assert list_turns(import_release(daic, out=tmp_path / "both", speakers="both"), "300") == [
        (1, "Counselor", "so how are you doing today"),
        (1, "Client", "not bad a bit tired, (really)"),
        (2, "Counselor", "mhm why"),
        (2, "Client", "work"),
    ]
    result = import_release(daic, out=tmp_path / "default")
    assert list_turns(result, "300") == [(1, "Client", "not bad a bit tired, (really)"), (2, "Client", "work")]
    assert result.load_release().manifest.imported.is_client_only


def test_a_session_without_the_interviewer_keeps_a_turn_for_each_row(daic, tmp_path):
    with zipfile.ZipFile(daic / "451_P.zip", "w") as archive:
        archive.writestr("._451_TRANSCRIPT.csv", b"\0\5\26\7")
        archive.writestr("451_TRANSCRIPT.csv", "speaker\tvalue\r\nParticipant\tyes\r\nParticipant\tno\r\n")
    result = import_release(daic, out=tmp_path / "out", speakers="both")
    assert list_turns(result, "451") == [(1, "Client", "yes"), (2, "Client", "no")]


def test_one_person_is_the_same_case_in_both_corpora(daic, tmp_path):
    write_e_daic(tmp_path / "edaic", {"train": [300, 452], "dev": [319], "test": [600]}, row_count=3)
    daic_release = import_release(daic, out=tmp_path / "a").load_release()
    release = import_release(tmp_path / "edaic", out=tmp_path / "b").load_release()
    assert set(release.runs["case_id"]) - set(daic_release.runs["case_id"]) == {"daic_600"}
    assert (get_items(release, "452"), get_items(release, "600")) == (draw_items(452), [None] * 8)
    assert release.runs["attribute_gender"].to_list() == ["female", "male", "female", "female"]
    assert (release.manifest.imported.corpus, release.turns["speaker"].to_list()) == ("e-daic", ["Client"] * 12)
    with pytest.raises(InputError, match="directory of each corpus"):
        import_release(tmp_path, out=tmp_path / "c", labels=daic)
    with pytest.raises(InputError, match="319 is in both the"):
        import_release(daic, out=tmp_path / "c", labels=[daic, tmp_path / "edaic"])


def test_the_split_file_takes_precedence_over_detailed_labels(daic, tmp_path):
    names = ("NoInterest", "Depressed", "Sleep", "Tired", "Appetite", "Failure", "Concentration", "Psychomotor")
    header = ["Participant", *(f"PHQ8_{n}_{name}" for n, name in enumerate(names, 1)), "Depression_severity", "split"]
    write_rows(daic / "detailed_lables.csv", [header, [452, *draw_items(452), sum(draw_items(452)), "train"]])
    release = import_release(daic, out=tmp_path / "a").load_release()
    assert (get_items(release, "452"), release.runs["split"][-1]) == (draw_items(452), "test")

    assert sum(draw_items(452)) != 24
    write_rows(daic / "detailed_lables.csv", [header, [452, *[3] * 8, 24, "train"]])
    result = import_release(daic, out=tmp_path / "b")
    assert result.load_release().sessions["state_total"][-1] == sum(draw_items(452))
    assert get_items(result.load_release(), "452") == [None] * 8
    assert "The items contradict the total, so only the total was used: 452." in result.summary


def test_omitted_people_are_listed(daic, tmp_path):
    (daic / "300_P.zip").unlink()
    (daic / "full_test_split.csv").unlink()
    (daic / "451_TRANSCRIPT.csv").write_text("speaker\tvalue\nEllie\thi\nParticipant\t<sync>\n")
    result = import_release(daic, out=tmp_path / "out")
    assert result.load_release().runs["run_id"].to_list() == ["319"]
    assert result.summary[2:] == [
        "Left out, with a label but no transcript (1): 300.",
        "Left out, with no turn of the client (1): 451.",
        "Left out, with no PHQ-8 total (1): 452.",
    ]


def test_one_label_file_with_any_name_is_enough(daic, tmp_path):
    labels = (daic / "train_split_Depression_AVEC2017.csv").rename(tmp_path / "mine.csv")
    result = import_release(daic, out=tmp_path / "out", labels=labels, split="test")
    assert result.load_release().runs["run_id", "split"].rows() == [("300", "test"), ("319", "test")]


def test_a_damaged_archive_is_named_and_nothing_is_written(daic, tmp_path):
    (daic / "300_P.zip").write_bytes((daic / "300_P.zip").read_bytes()[:100])
    with pytest.raises(InputError, match=r"300_P\.zip cannot be read"):
        import_release(daic, out=tmp_path / "out")
    assert list(tmp_path.iterdir()) == [daic]
