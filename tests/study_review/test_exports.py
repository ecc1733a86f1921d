"""`longcounsel export` and `longcounsel ratings`."""

import csv
import json
import random
import zipfile
from collections import Counter

import fastexcel
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import cohen_kappa_score

from benchmarks.synthetic_edition import write_edition
from longcounsel.errors import InputError
from longcounsel.exports.agreement import estimate_alpha, measure_rating_agreement
from longcounsel.exports.chat import write_chat
from longcounsel.exports.filled_sheets import read_filled_sheets
from longcounsel.exports.flat_csv import write_flat_csv
from longcounsel.exports.rating_sample import compute_opaque_id, sample_sessions
from longcounsel.exports.rating_sheet import write_rating_sheet
from longcounsel.exports.sessions import iter_sessions_with_turns
from longcounsel.flows.cli.release_commands.export import export_release
from longcounsel.flows.cli.release_commands.ratings import compare_ratings
from longcounsel.phq8 import BANDS, ITEMS, OPTIONS, WORDING
from longcounsel.release.read import load_release
from tests.support.synthetic_release import build_release, generate_synthetic_rows

ROWS = list(generate_synthetic_rows(cases=12, sessions=3, exchanges=2, words=4))
RELEASE = build_release(ROWS)
SESSIONS = {compute_opaque_id(row): row for row in iter_sessions_with_turns(RELEASE, RELEASE.sessions)}
FIRST_ID = next(iter(SESSIONS))
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "{=1+1}", "<r><t>a</t></r>", "http://example.invalid"]


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("edition")
    write_edition(directory, {"trajectories": 5, "sessions": 2, "exchanges": 2, "interval_days": 7}, 5)
    return directory


def build_single_session(texts, speakers=None):
    turns = [
        {"turn_id": index + 1, "speaker": speakers[index] if speakers else "Client", "text": text}
        for index, text in enumerate(texts)
    ]
    return build_release([ROWS[0] | {"turns": turns, "attribute_gender": "=female"}])


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_worksheet(path, name):
    return fastexcel.read_excel(path).load_sheet(name, header_row=None, dtypes="string").to_polars().rows()


def read_conversations(path):
    return [json.loads(line)["messages"] for line in path.read_bytes().splitlines()]


def write_sheet(path, rows, separator=","):
    pl.DataFrame(rows, infer_schema_length=None).write_csv(path, separator=separator)
    return path


def measure_sheets(*paths, release=RELEASE):
    return measure_rating_agreement(read_filled_sheets(release, paths), "id")


@pytest.mark.parametrize("role", ["counselor", "client"])
def test_chat_alternates_from_user_to_assistant_for_any_speaker_order(tmp_path, role):
    rng = random.Random(0)
    for _ in range(15):
        speakers = rng.choices(["Counselor", "Client"], k=rng.randint(1, 6))
        release = build_single_session(speakers, speakers)
        conversation_count = write_chat(release, release.sessions, tmp_path / "chat.jsonl", role)
        assert conversation_count == (role.title() in speakers)
        for system, *messages in read_conversations(tmp_path / "chat.jsonl"):
            assert system["role"] == "system"
            assert [message["role"] for message in messages] == ["user", "assistant"] * (len(messages) // 2)
            replies = " ".join(message["content"] for message in messages[1::2])
            assert replies.split() == [role.title()] * speakers.count(role.title())


def test_chat_defaults_to_the_train_split_and_only_the_client_has_the_state(output_directory, tmp_path):
    sessions = load_release(output_directory).sessions.filter(split="train")
    export_release(str(output_directory), "chat", str(tmp_path / "counselor.jsonl"))
    export_release(str(output_directory), "chat", str(tmp_path / "client.jsonl"), role="client")
    assert {messages[0]["content"] for messages in read_conversations(tmp_path / "counselor.jsonl")} == {
        "You are a counselor in a session with a client. This is session 1.",
        "You are a counselor in a session with a client. This is session 2, 7 days after the previous one.",
    }
    for messages, score in zip(read_conversations(tmp_path / "client.jsonl"), sessions["state_sleep"], strict=True):
        assert f"{WORDING['sleep']}: {OPTIONS[score].lower()}" in messages[0]["content"]


def test_chat_counts_the_days_of_a_skipped_visit(tmp_path):
    release = build_release([ROWS[0], ROWS[1] | {"visit": 3}])
    write_chat(release, release.sessions, tmp_path / "chat.jsonl", "counselor")
    assert "182 days" in read_conversations(tmp_path / "chat.jsonl")[1][0]["content"]


def test_csv_escapes_formulas_and_keeps_other_text(tmp_path):
    texts = [*FORMULAS, 'a "quote",\nolé - 😀']
    release = build_single_session(texts)
    write_flat_csv(release, release.sessions, tmp_path / "turns.csv", "turn")
    rows = read_csv(tmp_path / "turns.csv")
    assert (tmp_path / "turns.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [row["text"] for row in rows] == [f"'{text}" for text in texts[:6]] + texts[6:]
    assert (rows[0]["attribute_gender"], rows[0]["visit"]) == ("'=female", "1")


def test_csv_continues_a_long_transcript_in_further_columns(tmp_path):
    release = build_single_session(["😀" * 20_000, "b" * 15_000])
    write_flat_csv(release, release.sessions, tmp_path / "sessions.csv", "session")
    (row,) = read_csv(tmp_path / "sessions.csv")
    parts = [row["transcript"], row["transcript_2"], row["transcript_3"]]
    assert "".join(parts) == f"Client: {'😀' * 20_000}\nClient: {'b' * 15_000}"
    assert max(len(part.encode("utf-16-le")) // 2 for part in parts) <= 32_767


def test_sample_is_stratified_seeded_and_shuffled():
    samples = [sample_sessions(RELEASE.sessions, 20, seed) for seed in (0, 0, 1)]
    assert samples[0].equals(samples[1])
    assert not samples[0].equals(samples[2])
    bands = samples[0]["severity_band"].to_list()
    assert Counter(bands) == dict.fromkeys(BANDS, 4)
    assert bands not in (list(BANDS) * 4, sorted(bands, key=BANDS.index))
    assert len(sample_sessions(RELEASE.sessions, 1000, 0)) == len(ROWS)


def test_rating_sheet_has_only_ids_and_transcripts(tmp_path):
    write_rating_sheet(RELEASE, RELEASE.sessions, tmp_path / "sheet.xlsx", 10, 0)
    _, *rows = read_worksheet(tmp_path / "sheet.xlsx", "Ratings")
    assert {row[1:] for row in rows} == {("Read", *[None] * 11)}
    expected_rows = [
        (opaque_id, *turn)
        for opaque_id, *_ in rows
        for turn in [
            ("Speaker", "Text"),
            *zip(SESSIONS[opaque_id]["speaker"], SESSIONS[opaque_id]["text"], strict=True),
        ]
    ]
    assert [row for row in read_worksheet(tmp_path / "sheet.xlsx", "Transcripts") if row[0]] == expected_rows
    assert zipfile.ZipFile(tmp_path / "sheet.xlsx").read("xl/worksheets/sheet1.xml").count(b'type="whole"') == 10


def test_rating_sheet_stores_formulas_and_long_turns_as_text(tmp_path):
    release = build_single_session([*FORMULAS, "x" * 40_000])
    write_rating_sheet(release, release.sessions, tmp_path / "sheet.xlsx", 1, 0)
    texts = [row[2].rstrip() for row in read_worksheet(tmp_path / "sheet.xlsx", "Transcripts")[1:]]
    assert texts[: len(FORMULAS)] == FORMULAS
    assert "".join(texts[len(FORMULAS) :]) == "x" * 40_000


def test_export_never_overwrites_or_writes_inside_the_release(output_directory, tmp_path):
    path = tmp_path / "sheet.xlsx"
    for _ in range(2):  # the same export again changes nothing
        export_release(str(output_directory), "ratings", str(path))
    path.write_bytes(b"filled")
    with pytest.raises(InputError, match="never overwritten"):
        export_release(str(output_directory), "ratings", str(path))
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"filled", [path])
    (tmp_path / "link").symlink_to(output_directory / "release")
    with pytest.raises(InputError, match="inside the release"):
        export_release(str(output_directory), "csv", str(tmp_path / "link/new/turns.csv"))
    with pytest.raises(InputError, match="--role applies only to --format chat"):
        export_release(str(output_directory), "csv", str(tmp_path / "turns.csv"), role="client")


def test_agreement_with_states_matches_reference_implementations(tmp_path):
    rng = random.Random(0)
    states = np.array([row["state_total"] for row in SESSIONS.values()])
    totals = np.clip(states + [rng.randint(-6, 4) for _ in states], 0, 24)
    overall = measure_sheets(write_sheet(tmp_path / "a.csv", {"id": list(SESSIONS), "total": totals})).overall
    expected_kappa = cohen_kappa_score(totals // 5, states // 5, labels=range(5), weights="quadratic")
    assert [
        overall.mae.value,
        overall.bias.value,
        overall.correlation.value,
        overall.band_kappa.value,
    ] == pytest.approx(
        [np.abs(totals - states).mean(), (totals - states).mean(), np.corrcoef(totals, states)[0, 1], expected_kappa]
    )
    assert (overall.mae.rows, overall.mae.clusters, overall.item_mae.value) == (len(ROWS), 12, None)
    assert overall.mae.low < overall.mae.value < overall.mae.high


def test_alpha_matches_the_published_example():
    """Krippendorff (2011), Computing Krippendorff's Alpha-Reliability: four observers, twelve units, missing values."""
    rows = [
        (str(unit), str(unit), 1, int(value))
        for values in ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
        for unit, value in enumerate(values)
        if value != "."
    ]
    alpha = estimate_alpha(pl.DataFrame(rows, ["case_id", "run_id", "session_id", "total"], orient="row"), "total")
    assert (round(alpha.value, 3), alpha.rows) == (0.849, 11)


@pytest.mark.parametrize("missing_value", ["NA", "null", "."])
def test_a_missing_value_is_read_as_an_empty_cell(tmp_path, missing_value):
    path = write_sheet(tmp_path / "a.csv", [{"id": FIRST_ID, "total": 5, "sleep": missing_value}])
    assert read_filled_sheets(RELEASE, [path]).table.select("total", "sleep").rows() == [(5, None)]


def test_resorted_and_partly_filled_sheets_match_after_an_exclusion(tmp_path):
    rows = [{"id": key} | {item: row[f"state_{item}"] for item in ITEMS} for key, row in SESSIONS.items()]
    partial_rows = [{"id": rows[0]["id"]}, rows[1] | {"sleep": None}, *rows[2:]]
    report = measure_sheets(
        write_sheet(tmp_path / "a.csv", rows),
        write_sheet(tmp_path / "b.csv", [row | {"id": row["id"].lower()} for row in reversed(partial_rows)], ";"),
        release=build_release(row for row in ROWS if row["run_id"] != "1_p9"),
    )
    assert {name: (rater.mae.value, rater.mae.rows) for name, rater in report.raters.items()} == {
        "a": (0, len(ROWS) - 3),
        "b": (0, len(ROWS) - 5),
    }
    assert (report.between_raters["total"].value, report.between_raters["total"].rows) == (1, len(ROWS) - 5)
    assert ["excluded or regenerated" in note for note in report.notes] == [True, True, False]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "S-0123456789AB", "total": 3}], "exported from another release"),
        ([{"id": FIRST_ID, "total": None}], "has no ratings"),
        ([{"id": FIRST_ID, "sleep": 4}], "row 2: sleep is '4'; enter a whole number from 0 to 3"),
        ([{"id": FIRST_ID, "total": 9} | dict.fromkeys(ITEMS, 1)], "row 2: total is 9, but the items add up to 8"),
        ([{"id": FIRST_ID, "total": 1}, {"id": FIRST_ID, "total": 2}], "row 3: .* has other ratings"),
    ],
)
def test_an_invalid_sheet_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        measure_sheets(write_sheet(tmp_path / "a.csv", rows))


def test_a_rater_column_separates_raters_and_a_single_rating_has_no_correlation(tmp_path):
    rows = [{"id": FIRST_ID, "total": 4, "Rater": name} for name in ("Kim", "Lee")]
    report = measure_sheets(write_sheet(tmp_path / "a.csv", rows))
    assert (list(report.raters), report.overall.correlation.value) == (["kim", "lee"], None)


def test_ratings_command_reads_an_exported_sheet(output_directory, tmp_path, capsys):
    export_release(str(output_directory), "ratings", str(tmp_path / "sheet.xlsx"), sample=6)
    header, *rows = read_worksheet(tmp_path / "sheet.xlsx", "Ratings")
    filled = pl.DataFrame(rows, header, orient="row").with_columns(
        *(pl.lit(1).alias(item) for item in ITEMS), believability=4, comments=pl.lit("[bold]Flat.")
    )
    filled.write_csv(tmp_path / "kim.csv")
    filled.write_excel(tmp_path / "lee.xlsx")
    sheets = [str(tmp_path / "kim.csv"), str(tmp_path / "lee.xlsx")]
    compare_ratings(str(output_directory), sheets)
    assert "(kim): [bold]Flat." in capsys.readouterr().out
    compare_ratings(str(output_directory), sheets, as_json=True)
    report = json.loads(capsys.readouterr().out)
    assert report["raters"]["kim"] == report["raters"]["lee"]
    assert (report["overall"]["believability"]["value"], report["overall"]["mae"]["rows"]) == (4, 12)
    with pytest.raises(InputError, match="has no ratings"):
        compare_ratings(str(output_directory), [str(tmp_path / "sheet.xlsx")])
