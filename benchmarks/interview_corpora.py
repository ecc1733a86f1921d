"""Writes fictional files in the layouts of DAIC-WOZ, E-DAIC and the authors' packaging, and times their import.

`python -m benchmarks.interview_corpora` uses the size of the real corpora.
"""

import argparse
import io
import random
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import orjson
import pyarrow as pa

from longcounsel.hashing import compute_checksum
from longcounsel.phq8 import ITEMS, get_severity_band

DAIC_ITEM_NAMES = ("NoInterest", "Depressed", "Sleep", "Tired", "Appetite", "Failure", "Concentrating", "Moving")
_WORDS = ("i", "um", "work", "family", "sleep", "today", "really", "think", "like", "feel", "people", "the", "and")
_WORDS_BY_SCORE = ("fine", "uneasy", "difficult", "unbearable")


def draw_items(participant_id: int) -> list[int]:
    """Return the item scores of `participant_id`, which are the same in both corpora."""
    generator = random.Random(participant_id)
    level = generator.choice([0, 0, 1, 1, 2, 3])
    return [generator.choice([level, level, generator.randrange(4)]) for _ in ITEMS]


def _draw_utterances(participant_id: int, row_count: int, word_count: int) -> list[str]:
    generator = random.Random(participant_id)
    words = [*_WORDS, *(_WORDS_BY_SCORE[score] for score in draw_items(participant_id))]
    return [" ".join(generator.choices(words, k=generator.randint(1, 2 * word_count))) for _ in range(row_count)]


def write_rows(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Write `rows`, whose cells contain no comma, as the CSV file `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def write_tar(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Write the name and content in each of `files` to the archive `path`, compressed as its suffix says."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with pa.output_stream(path) as stream, tarfile.open(fileobj=stream, mode="w|") as archive:
        for name, content in files:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def write_daic_woz(directory: Path, ids_by_split: Mapping[str, Sequence[int]], row_count: int = 250) -> None:
    """Write label files to `directory`, and a ZIP archive with `row_count` rows for each id in `ids_by_split`."""
    for split, ids in ids_by_split.items():
        if split == "test":
            rows = [[id_, 0, sum(draw_items(id_)), id_ % 2] for id_ in ids]
            write_rows(directory / "full_test_split.csv", [["Participant_ID,PHQ_Binary,PHQ_Score,Gender"], *rows])
            rows = [["participant_ID,Gender"], *([id_, id_ % 2] for id_ in ids)]
        else:
            header = ["Participant_ID,PHQ8_Binary,PHQ8_Score,Gender", *(f"PHQ8_{name}" for name in DAIC_ITEM_NAMES)]
            rows = [header, *([id_, 0, sum(draw_items(id_)), id_ % 2, *draw_items(id_)] for id_ in ids)]
        write_rows(directory / f"{split}_split_Depression_AVEC2017.csv", rows)
        for id_ in ids:
            lines = [
                f"{index}\t{index + 1}\t{'Participant' if index % 3 else 'Ellie'}\t{text}\n"
                for index, text in enumerate(_draw_utterances(id_, row_count, 8))
            ]
            with zipfile.ZipFile(directory / f"{id_}_P.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(f"{id_}_TRANSCRIPT.csv", "start_time\tstop_time\tspeaker\tvalue\n" + "".join(lines))


def write_e_daic(
    directory: Path, ids_by_split: Mapping[str, Sequence[int]], row_count: int = 100, media_byte_count: int = 0
) -> None:
    """Write label files to `directory`, and a tar archive with `row_count` rows for each id in `ids_by_split`.

    In each archive, `media_byte_count` bytes of decimal digits precede the transcript.
    """
    media = bytes(random.Random(0).choices(b"0123456789,", k=min(media_byte_count, 10**6)))
    media *= max(1, media_byte_count // 10**6)
    item_rows: list[Sequence[object]] = [
        ["Participant_ID", *(f"PHQ_8{name}" for name in DAIC_ITEM_NAMES), "PHQ_8Total"]
    ]
    for split, ids in ids_by_split.items():
        rows = [[id_, ("female", "male ")[id_ % 2], 0, sum(draw_items(id_))] for id_ in ids]
        write_rows(directory / f"labels/{split}_split.csv", [["Participant_ID,Gender,PHQ_Binary,PHQ_Score"], *rows])
        item_rows += [[id_, *draw_items(id_), sum(draw_items(id_))] for id_ in ids if split != "test"]
        for id_ in ids:
            lines = [f"{i},{i + 1}, {text},0.9\n" for i, text in enumerate(_draw_utterances(id_, row_count, 14))]
            transcript = ("Start_Time,End_Time,Text,Confidence\n" + "".join(lines)).encode()
            files = [(f"{id_}_P/features.csv", media), (f"{id_}_P/{id_}_Transcript.csv", transcript)]
            write_tar(directory / f"data/{id_}_P.tar.gz", files)
    write_rows(directory / "labels/Detailed_PHQ8_Labels.csv", item_rows)


def write_authors_package(directory: Path, names: Sequence[str], run_count: int, exchange_count: int = 20) -> None:
    """Write a manifest to `directory`, and for each of `names` an edition of `run_count` runs of five sessions."""
    datasets = {}
    for name in names:
        runs = [
            {"run_id": f"{index}_cbt_{index}", "profile_id": f"cbt_{index}", "trend_name": index, "split": split}
            for index, split in zip(range(run_count), ("train", "test", "val") * run_count, strict=False)
        ]
        files = (
            (f"{name}/{run['run_id']}/common/{file_name}", content)
            for index, run in enumerate(runs)
            for file_name, content in _build_run_files(index, run["run_id"], exchange_count).items()
        )
        paths = {"archive": f"{name}/data.tar.zst", "split": f"{name}/train_val_test_split.json"}
        write_tar(directory / paths["archive"], files)
        (directory / paths["split"]).write_bytes(orjson.dumps({"runs": runs}))
        datasets[name] = {"archive": paths["archive"], "split_file": paths["split"], "archive_root": name} | {
            f"{key}_sha256": compute_checksum((directory / path).read_bytes()) for key, path in paths.items()
        }
    (directory / "manifest.json").write_bytes(orjson.dumps({"schema_version": 3, "datasets": datasets}))


def _build_run_files(index: int, run_id: str, exchange_count: int) -> dict[str, bytes]:
    texts = _draw_utterances(index, 2 * exchange_count, 40)
    lines, states, reports = [], [], []
    for session_id in range(1, 6):
        items = draw_items(5 * index + session_id)
        score = {"symptom_scores": dict(zip(ITEMS, items, strict=True)), "overall_score": sum(items)}
        band = {"severity_band": get_severity_band(sum(items))}
        states.append({"session_id": session_id, "ground_truth_score": score | band})
        reports.append({"session_id": session_id, "self_report_score": score | {"sample_count": 0, "samples": []}})
        lines += [
            {"session_id": session_id, "turn_id": i // 2 + 1, "speaker": ("Counselor", "Client")[i % 2], "text": text}
            | {"message_id": f"{run_id}_{session_id}_{i}"}
            for i, text in enumerate(texts)
        ]
    return {
        "transcript.jsonl": b"\n".join(map(orjson.dumps, lines)),
        "ground_truth.json": orjson.dumps({"sessions": states}),
        "self_report.json": orjson.dumps({"run_id": run_id, "scale": "PHQ-8", "sessions": reports}),
    }


def _time_import(name: str, source: Path) -> None:
    start_usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    start_time = time.perf_counter()
    command = [Path(sys.executable).with_name("longcounsel"), "import", source, "--out", f"{source}-release"]
    subprocess.run(command, check=True, capture_output=True)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = usage.ru_utime + usage.ru_stime - start_usage.ru_utime - start_usage.ru_stime
    print(f"{name}: {time.perf_counter() - start_time:.1f} s, CPU {cpu_seconds:.1f} s", flush=True)


def main() -> None:
    """Print the wall and CPU time of `longcounsel import` on each kind of source."""
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        write_daic_woz(root / "daic", {"train": range(300, 407), "dev": range(407, 442), "test": range(442, 489)})
        _time_import("DAIC-WOZ, 189 ZIP archives without media", root / "daic")
        write_e_daic(root / "edaic", {"train": range(300, 463), "dev": range(463, 519), "test": range(600, 656)})
        _time_import("E-DAIC, 275 tar archives without media", root / "edaic")
        write_e_daic(root / "media", {"train": range(300, 302)}, media_byte_count=100 * 10**6)
        _time_import("E-DAIC, 2 tar archives with 100 MB before each transcript", root / "media")
        turn_rows = (
            [client, session, ("counselor", "client")[index % 2], text]
            for client in range(500)
            for session in range(1, 6)
            for index, text in enumerate(_draw_utterances(client, 100, 14))
        )
        write_rows(root / "table/turns.csv", [["client_id,session,speaker,text"], *turn_rows])
        label_rows = ([client, session, client % 25] for client in range(500) for session in range(1, 6))
        write_rows(root / "table/labels.csv", [["client_id,session,total"], *label_rows])
        _time_import("A table of 250,000 turns", root / "table")
        write_authors_package(root / "authors", ["edition"], 3690)
        _time_import("The authors' archive, 3,690 trajectories", root / "authors")


if __name__ == "__main__":
    main()
