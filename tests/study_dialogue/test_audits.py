"""Tests of the audits for other languages, and of their breakdowns by attribute."""

from dataclasses import replace
from itertools import combinations
from statistics import fmean

import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from longcounsel.audits.base import UnavailableAudit
from longcounsel.audits.early_check import find_significant_failures
from longcounsel.audits.integrity.checks import check_integrity
from longcounsel.audits.integrity.generation import audit_generation
from longcounsel.audits.labels.blind_reader import sample_sessions
from longcounsel.audits.labels.leakage import measure_label_leakage
from longcounsel.audits.realism.consistency import check_consistency
from longcounsel.audits.realism.diversity import measure_diversity
from longcounsel.audits.result import Audit
from longcounsel.audits.runner import audit_release
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.edition.records import Drop, Rejection
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.release.read import load_release
from longcounsel.reporting.page import write_report
from tests.audits.test_audits import write_edition
from tests.study_dialogue.test_language import TranslatingJudgeRunner, generate_chinese_text
from tests.support.scripted_judge import ScriptedJudgeRunner
from tests.support.synthetic_release import build_release, generate_synthetic_rows


def test_english_only_audits_are_unavailable_with_a_reason(tmp_path):
    edition = write_edition(tmp_path, {"trajectories": 3, "sessions": 2, "exchanges": 2, "language": "de"})
    release = load_release(edition.store)
    audit = audit_release(release, AuditSettings(), edition=edition, job_runner=TranslatingJudgeRunner())
    results = (audit.integrity.questionnaire_talk, audit.generation.recited_cues, audit.giveaways, audit.realism)
    assert all("German" in result.unavailable for result in (*results, audit.diversity, audit.behaviour))
    gate_names = {gate.name for gate in audit.gates}
    assert gate_names.isdisjoint({"questionnaire_talk", "recited_cues"})
    assert (audit.dialogue_checked, "frequency_statements" in gate_names) == (True, True)
    assert "Recited cues" in audit.format_summary()
    assert "checked every turn" not in audit.format_markdown()
    assert Audit.model_validate_json(audit.model_dump_json()) == audit
    write_report(edition.store, release, audit)
    assert b"Does anything leak" in edition.store.get("report/report.html")
    audit_from_manifest = audit_release(release, AuditSettings())
    assert isinstance(audit_from_manifest.giveaways, UnavailableAudit)
    assert "frequency_statements" not in {gate.name for gate in audit_from_manifest.gates}


def test_the_early_check_skips_english_patterns():
    rows = list(generate_synthetic_rows(cases=6, sessions=2, noise=0))
    for row in rows:
        row["turns"][1]["text"] = "PHQ-9"
    failure_counts = [
        len(find_significant_failures(build_release(rows), 0, AuditSettings(), tag)) for tag in ("en", "de")
    ]
    assert failure_counts == [1, 0]


def test_near_duplicates_are_found_without_spaces():
    rows = list(generate_synthetic_rows(cases=10, courses=1, sessions=1))
    duplicate_index = next(index for index, row in enumerate(rows) if row["split"] != rows[0]["split"])
    for index, row in enumerate(rows):
        for turn_index, turn in enumerate(row["turns"]):
            seed = f"{0 if index == duplicate_index else index}/{turn_index}"
            turn["text"] = generate_chinese_text(seed) + "啊" * (index == duplicate_index)
    assert check_integrity(build_release(rows), "zh").near_duplicates.sessions == 2


def test_wording_and_contradictions_are_broken_down_by_attribute():
    rows = list(generate_synthetic_rows(cases=6, courses=1, sessions=2))
    for row in rows[:2]:
        row["turns"][1]["text"] = "My PHQ-9 was bad, nine out of fourteen. contradiction mark"
    gender = pl.col("case_id").replace_strict({rows[0]["case_id"]: "f", rows[2]["case_id"]: "m"}, default=None)
    release = build_release(rows)
    release = replace(release, sessions=release.sessions.with_columns(attribute_gender=gender))
    groups = check_integrity(release).questionnaire_talk.by_attribute["gender"]
    assert {value: (group.sessions, group.share) for value, group in groups.items()} == {
        "f": (2, 1),
        "m": (0, 0),
        "(missing)": (0, 0),
    }
    groups = measure_label_leakage(release).by_attribute["gender"]
    assert {value: group.frequency_statements.value for value, group in groups.items()} == {
        "f": 5,
        "m": 0,
        "(missing)": 0,
    }
    audit = check_consistency(sample_sessions(release, 12, 0), [], ModelAnnotator(ScriptedJudgeRunner(), "judge", 32))
    assert audit.contradictions.by_attribute == {"gender": {"f": 1, "m": 0, "(missing)": 0}}


def test_drops_and_rejections_are_broken_down_by_attribute(tmp_path):
    edition = write_edition(tmp_path, {"trajectories": 3, "sessions": 2, "exchanges": 2})
    sessions = load_release(edition.store).sessions
    for index, gender in enumerate("fm"):
        record = edition.read_record(edition.plan[index])
        edition.plan[index] = replace(record.trajectory, attributes={"gender": gender})
        for count, session in enumerate(record.sessions):
            edition.save_session(
                replace(record, trajectory=edition.plan[index], sessions=record.sessions[:count]), session
            )
    edition.save_drop(Drop(edition.plan[0].run_id, 2, "empty", (Rejection("client/t1/a0", "empty", ""),)))
    groups = audit_generation(edition, sessions).by_attribute["gender"]
    assert {value: (group.sessions, group.dropped, group.rejections) for value, group in groups.items()} == {
        "f": (2, 1, {"empty": 1}),
        "m": (2, 0, {}),
        "(missing)": (2, 0, {}),
    }


@pytest.mark.parametrize("seed", range(2))
def test_diversity_equals_the_mean_over_all_pairs(seed):
    rows = list(generate_synthetic_rows(cases=4, sessions=3, seed=seed))
    texts = [" ".join(turn["text"] for turn in row["turns"][1::2]) for row in rows]
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts).toarray()
    similarities = [[], [], []]
    for (left, left_vector), (right, right_vector) in combinations(zip(rows, vectors, strict=True), 2):
        shared_id_count = (left["case_id"] == right["case_id"]) + (left["run_id"] == right["run_id"])
        similarities[shared_id_count].append(left_vector @ right_vector)
    audit = measure_diversity(build_release(rows), seed)
    expected = pytest.approx(list(map(fmean, similarities)))
    assert [audit.between_clients, audit.within_client, audit.within_trajectory] == expected
