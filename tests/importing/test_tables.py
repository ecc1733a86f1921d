"""Imports plain tables of turns and labels."""

import random

import polars as pl
import pytest

from longcounsel import InputError, import_release, verify_release
from longcounsel.phq8 import ITEMS

TURNS = "client_id,session,speaker,text\na,1,therapist,Hello\na,1,client,Hi\na,2,client,Worse\na,3,client,Bad\n"
LABELS = "client_id,session,total\na,1,4\na,2,8\na,3,12\n"


@pytest.fixture
def import_text(tmp_path):
    def import_files(turns=TURNS, labels=LABELS, **options):
        directory = tmp_path / str(len(list(tmp_path.iterdir())))
        directory.mkdir()
        (directory / "turns.csv").write_text(turns)
        (directory / "labels.csv").write_text(labels)
        return import_release(directory, out=directory / "out", **options)

    return import_files


def test_a_table_as_users_save_it_gives_the_same_release(import_text):
    turns = (
        "\ufeffStudy export\nID;Participant ID;Visit;Turn;Role;Utterance\n1;A;1;2;Patient;Hi\n\n"
        "2;a;1,0;1;THERAPIST:;Hello\n3;A;3;1;client; Bad \n4;A;2;1;client;Worse\n5;A;2;2;client;\n"
    )
    labels = "Participant scores\nParticipant\tSession\tPHQ-8\tTotal\nA\t3\t12\t90\nA\t1\t4.0\t90\nA\t2\t8\t90\n"
    assert import_text(turns, labels).content_id == import_text().content_id


def test_an_unlabelled_session_becomes_a_skipped_visit(import_text):
    result = import_text(labels=LABELS.replace("a,2,8", "a,2,NA"))
    sessions = result.load_release().sessions
    assert sessions["session_id", "visit", "trajectory_type"].rows() == [(1, 1, "worsening"), (2, 3, "worsening")]
    assert result.summary[-1] == "Left out, with no PHQ-8 total (1): a session 2."


def test_one_file_may_hold_turns_and_labels(tmp_path):
    items = {f"phq{number}": [number % 4] * 2 for number in range(1, 10)}
    columns = {"id": [7.0, 7.0], "speaker": ["counselor", "client"], "text": ["Hello", "Hi"], "split": ["Dev"] * 2}
    pl.DataFrame(columns | items | {"attribute_site": ["North"] * 2}).write_excel(tmp_path / "study.xlsx")
    result = import_release(tmp_path / "study.xlsx", out=tmp_path / "out", speakers="client", language="German")
    release = result.load_release()
    columns = ("run_id", "split", "state_total", "state_psychomotor", "attribute_site")
    assert release.sessions[columns].rows() == [("7", "val", 12, 0, "north")]
    assert (release.turns["text"].to_list(), release.manifest.language) == (["Hi"], "de")


@pytest.mark.parametrize("seed", range(3))
def test_random_labels_are_read_back_exactly(import_text, seed):
    generator = random.Random(seed)
    turns, labels, expected_rows = ["client_id,session,speaker,text"], [f"id,session,total,{','.join(ITEMS)}"], []
    for client in "abcdefghij":
        for session in sorted(generator.sample(range(1, 9), generator.randint(1, 4))):
            scores = [generator.randrange(4) for _ in ITEMS]
            known_scores = [score if generator.random() < 0.8 else None for score in scores]
            turns.append(f"{client},{session},client,Text {generator.random()}")
            labels.append(",".join(map(str, [client, session, sum(scores), *known_scores])).replace("None", ""))
            expected_rows.append((client, session, sum(scores), *known_scores))
    result = import_text("\n".join(turns), "\n".join(labels))
    release = result.load_release()
    columns = ["run_id", "visit", "state_total", *(f"state_{item}" for item in ITEMS)]
    assert (release.sessions[columns].rows(), verify_release(result.release)) == (expected_rows, [])
    assert dict(release.runs["split"].value_counts().rows()) == {"train": 7, "val": 1, "test": 2}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"labels": LABELS.replace("12", "27")}, "row 4: total is '27'"),
        ({"labels": LABELS + "a,1,5"}, "row 5: .*row 2 has other scores"),
        ({"labels": "client_id,session,total,sleep\na,1,2,3"}, "the total is 2, but the given items add up to 3"),
        ({"labels": "client_id,total\na,4"}, "add a column called session"),
        ({"labels": "client_id,session,phq9_total\na,1,4"}, "has no labels"),
        ({"labels": "client_id,session,total\nb,1,4"}, "no session with a label"),
        ({"labels": "client_id,session,total,split\na,1,4,train\na,2,4,test"}, "in both the train and the test"),
        ({"turns": TURNS.replace("therapist", "S1")}, "row 2: speaker is 'S1'"),
        ({"turns": TURNS.replace("a,2", "../a,2")}, "row 4: the client's id is"),
        ({"turns": TURNS.replace("a,2", "a,2024-01-05")}, "row 4: session is"),
        ({"turns": TURNS.replace("speaker", "who")}, r"turns\.csv has no column speaker"),
    ],
)
def test_invalid_input_is_named_and_nothing_is_written(import_text, tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        import_text(**files)
    assert sorted(path.name for path in (tmp_path / "0").iterdir()) == ["labels.csv", "turns.csv"]


def test_an_existing_directory_is_never_overwritten(import_text, tmp_path):
    result = import_text()
    for output_directory, message in ((result.release, "never overwritten"), (f"{result.release}/new", "inside the")):
        with pytest.raises(InputError, match=message):
            import_release(tmp_path / "0/turns.csv", labels=tmp_path / "0/labels.csv", out=output_directory)
    assert verify_release(result.release) == []
