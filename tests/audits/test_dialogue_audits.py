"""Tests of the dialogue audits and their gates: judge controls, the blind reader and label leakage."""

import random
from dataclasses import replace

import orjson
import polars as pl
import pytest

from longcounsel.audits.base import UnavailableAudit
from longcounsel.audits.early_check import find_significant_failures
from longcounsel.audits.labels.blind_reader import run_blind_reader, sample_sessions
from longcounsel.audits.labels.leakage import measure_label_leakage
from longcounsel.audits.realism.discrimination import draw_excerpts
from longcounsel.audits.result import Audit
from longcounsel.audits.runner import audit_release
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.judge.citations import parse_citations
from longcounsel.judge.controls import READING_CONTROL_TYPES, SCREENING_CONTROL_TYPES, run_controls
from longcounsel.llm.protocol import Reply
from longcounsel.phq8 import ITEMS
from tests.support.scripted_judge import ScriptedJudgeRunner, cite_marked_turns, decode_letters
from tests.support.synthetic_release import build_release, generate_synthetic_rows

SETTINGS = AuditSettings(reader_sessions=60, labelled_turns=0)


@pytest.fixture
def rows():
    return list(generate_synthetic_rows(courses=1))


def mark_states(rows, turn_index=1, get_source=lambda row: row, hidden_items=()):
    """Append the state, except `hidden_items`, to the turn at `turn_index` (0: counselor, 1: client) of each row."""
    for row in rows:
        letters = ("-" if item in hidden_items else "ABCD"[get_source(row)[f"state_{item}"]] for item in ITEMS)
        row["turns"][turn_index]["text"] += " I feel " + "".join(letters)
    return rows


def run_reader_on_rows(rows, choose_letters=decode_letters):
    return run_blind_reader(
        sample_sessions(build_release(rows), 60, 0),
        ModelAnnotator(ScriptedJudgeRunner(choose_letters), "reader", 32),
        0,
    )


def audit_rows(rows, job_runner=None, settings=SETTINGS):
    return audit_release(build_release(rows), settings, job_runner=job_runner or ScriptedJudgeRunner())


def get_blocking_failures(audit):
    return {gate.name for gate in audit.gates if not (gate.passed or gate.advisory)}


class ConstantCitationJudge(ScriptedJudgeRunner):
    """A judge that returns `turn_numbers` for every key of a citation request."""

    def __init__(self, turn_numbers):
        super().__init__()
        self.turn_numbers = turn_numbers

    async def answer_request(self, request):
        reply = await super().answer_request(request)
        if request.form:
            return reply
        return Reply(orjson.dumps(dict.fromkeys(cite_marked_turns(self.prompts[-1]), self.turn_numbers)).decode())


def test_dialogue_that_carries_the_state_passes_and_keeps_its_evidence(rows):
    audit = audit_rows(mark_states(rows))
    assert (audit.verdict, audit.to_manifest_quality()["dialogue_checked"]) == ("Passed its quality gates.", True)
    reader_audit = audit.blind_reader
    assert (
        len(reader_audit.totals),
        reader_audit.transcript.mae.value,
        reader_audit.evidence.direction_accuracy.value,
    ) == (60, 0, 1)
    assert (reader_audit.shuffled.within_clients, reader_audit.shuffled.p < 0.01) == (True, True)
    assert [session.evidence for session in reader_audit.evidence.sessions] == [{item: [2] for item in ITEMS}] * 60
    assert Audit.model_validate_json(audit.model_dump_json()) == audit


def test_errors_are_reported_separately_for_items_without_evidence(rows):
    evidence = run_reader_on_rows(mark_states(rows, hidden_items=("sleep", "fatigue"))).evidence
    sample = sample_sessions(build_release(rows), 60, 0)
    assert (evidence.coverage.value, evidence.mentioned_mae.value) == (0.75, 0)
    expected = (sample["state_sleep"].mean() + sample["state_fatigue"].mean()) / 2
    assert evidence.unmentioned_mae.value == pytest.approx(expected)
    assert evidence.sessions[0].evidence["sleep"] == []


@pytest.mark.parametrize("seed", range(5))
def test_random_words_fail_even_with_perfect_self_reports(seed):
    audit = audit_rows(generate_synthetic_rows(courses=1, noise=0, seed=seed))
    assert "unfit" in audit.verdict
    assert get_blocking_failures(audit) <= {"reader_shuffled", "reader_counselor"}
    assert audit.blind_reader.evidence.coverage.value == 0


def test_a_counselor_who_leaks_the_label_fails(rows):
    audit = audit_rows(mark_states(rows, turn_index=0))
    assert get_blocking_failures(audit) == {"reader_counselor"}
    assert audit.blind_reader.counselor_only.correlation.value == pytest.approx(1)


def test_a_reader_who_knows_only_the_client_fails(rows):
    row_by_case = {row["case_id"]: row for row in rows}
    audit = audit_rows(mark_states(rows, get_source=lambda row: row_by_case[row["case_id"]]))
    assert (audit.blind_reader.transcript.correlation.value > 0.5, audit.blind_reader.shuffled.p) == (True, 1)
    assert "reader_shuffled" in get_blocking_failures(audit)


def test_single_sessions_are_shuffled_across_clients():
    audit = audit_rows(mark_states(list(generate_synthetic_rows(courses=1, sessions=1))))
    assert (audit.passed, audit.blind_reader.shuffled.within_clients) == (True, False)


@pytest.mark.parametrize("turn_numbers", [[], [1, 2, 3, 4], "all"])
def test_a_judge_that_fails_its_controls_reads_nothing_and_gives_no_pass(rows, turn_numbers):
    job_runner = ConstantCitationJudge(turn_numbers)
    audit = audit_rows(mark_states(rows), job_runner)
    assert (audit.passed, get_blocking_failures(audit)) == (False, {"judge"})
    assert audit.verdict.startswith("Not passed: the judge failed its planted controls")
    assert audit.judge.controls == {"a client who is well": False}
    assert "a client who is well" in audit.format_summary()
    assert "a client who is well" in audit.format_markdown()
    assert not any("I feel " in prompt for prompt in job_runner.prompts)
    assert not all(run_controls(ModelAnnotator(job_runner, "lazy", 32), SCREENING_CONTROL_TYPES).values())


def test_passing_the_first_control_does_not_skip_the_others():
    results = run_controls(ModelAnnotator(ConstantCitationJudge([]), "lazy", 32), SCREENING_CONTROL_TYPES)
    assert list(results.values()) == [True, False]


def test_a_competent_judge_gets_every_control_right():
    results = run_controls(
        ModelAnnotator(ScriptedJudgeRunner(), "scripted", 32), SCREENING_CONTROL_TYPES + READING_CONTROL_TYPES
    )
    assert list(results.values()) == [True] * 7


def test_with_the_reader_off_the_verdict_says_that_the_dialogue_was_not_checked(rows):
    job_runner = ScriptedJudgeRunner()
    audit = audit_rows(rows, job_runner, SETTINGS.model_copy(update={"reader_sessions": 0}))
    assert (audit.passed, audit.to_manifest_quality()["dialogue_checked"], job_runner.prompts) == (True, False, [])
    assert "the dialogue was not checked" in audit.verdict
    assert "audit.reader_sessions is 0" in audit.format_summary()


def test_a_previous_reader_audit_is_reused_only_for_the_same_content(rows):
    release = build_release(rows)
    audit = audit_release(release, SETTINGS, job_runner=ScriptedJudgeRunner())
    repeated_audit = audit_release(release, SETTINGS, previous_audit=audit)
    assert (repeated_audit.blind_reader, repeated_audit.gates) == (audit.blind_reader, audit.gates)
    other_content_audit = audit_release(replace(release, content_id="other"), SETTINGS, previous_audit=audit)
    assert isinstance(other_content_audit.blind_reader, UnavailableAudit)


def test_unparsable_ratings_are_excluded_and_counted(rows):
    assert isinstance(run_reader_on_rows(rows, lambda _: ""), UnavailableAudit)
    assert {"reader_shuffled", "reader_counselor"} == get_blocking_failures(
        audit_rows(rows, ScriptedJudgeRunner(lambda _: ""))
    )
    reader_audit = run_reader_on_rows(rows, lambda prompt: "B" * 8 * (prompt.index("</transcript>") % 5 > 0))
    assert 0 < reader_audit.unanswered == 60 - len(reader_audit.totals) == 60 - len(reader_audit.evidence.sessions)
    assert (reader_audit.transcript.correlation.value, reader_audit.shuffled) == (None, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('```json\n{"a": [3, "1", 3], "b": []}\n```', {"a": [1, 3], "b": []}),
        ('{"a": [2], "b": "no evidence"}', {"a": [2], "b": []}),
        ('{"a": 2, "b": null}', {"a": [2], "b": []}),
        ('{"a": [4], "b": []}', None),
        ('{"a": [0], "b": []}', None),
        ('{"a": [true], "b": []}', None),
        ('{"a": "yes", "b": []}', None),
        ('{"a": [1]}', None),
        ("Turn 2.", None),
    ],
)
def test_citations_must_be_complete_and_name_existing_turns(text, expected):
    assert parse_citations(text, ["a", "b"], 3) == expected


@pytest.mark.parametrize(
    ("text", "is_counted"),
    [
        ("I was low on ten days of the last fourteen.", True),
        ("Most nights I lie there.", True),
        ("It’s there more days than not.", True),
        ("Only the odd morning.", True),
        ("I've had two or three bad evenings.", True),
        ("I rang her a few days ago.", False),
        ("The reply is due in twenty days.", False),
        ("I work three days a week.", False),
        ("On Tuesday night I couldn't sleep.", False),
    ],
)
def test_recitation_fails_without_a_model(rows, text, is_counted):
    for row in rows:
        row["turns"][1]["text"] = text
    release = build_release(rows)
    audit = audit_release(release, SETTINGS)
    assert audit.giveaways.frequency_statements.value == 5 * is_counted
    assert get_blocking_failures(audit) == ({"frequency_statements"} if is_counted else set())
    assert len(find_significant_failures(release, 0, SETTINGS)) == is_counted


def test_the_judge_counts_what_patterns_miss_in_client_turns_only(rows):
    for row in mark_states(rows):
        for turn in row["turns"][2:4]:
            turn["text"] += " frequency mark unprompted mark"
    audit = audit_rows(rows)
    evidence = audit.blind_reader.evidence
    assert (evidence.frequency_statements.value, evidence.unprompted_symptoms.value) == (5, 5)
    assert (audit.giveaways.frequency_statements.value, get_blocking_failures(audit)) == (0, {"frequency_statements"})


def test_referral_words_are_correlated_with_the_state(rows):
    assert measure_label_leakage(build_release(rows)).referral_correlation.value is None
    for row in rows:
        row["turns"][0]["text"] += " See a doctor." * row["state_total"]
        row["turns"][1]["text"] += " My GP." * (24 - row["state_total"])
    assert measure_label_leakage(build_release(rows)).referral_correlation.value == pytest.approx(1)


def test_contradictions_and_shared_images_are_traced_to_their_turns(rows):
    for row in mark_states(rows):
        row["turns"][3]["text"] += " contradiction mark" * (row["session_id"] in (1, 3))
        row["turns"][1]["text"] += " shared mark" * (row["case_id"] < "p15")
    consistency = audit_rows(rows).consistency
    assert (consistency.contradictions.examined, consistency.contradictions.share) == (48, 0.25)
    assert {turn[1:] for turn in consistency.contradictions.turns} == {(3, 4)}
    assert 0 < consistency.shared_images.share < 1
    assert all(run_id < "0_p15" and turn_number == 2 for run_id, _, turn_number in consistency.shared_images.turns)


def test_excerpts_are_judged_against_a_reference_with_text(rows, tmp_path):
    assert isinstance(audit_rows(rows).discrimination, UnavailableAudit)
    for index in range(10):
        lines = (
            f"{speaker}: Um, LINE-{index} {turn_index} [sighs]!"
            for turn_index in range(7)
            for speaker in ("Therapist", "Client")
        )
        (tmp_path / f"{index}.txt").write_text("\n".join(lines))
    job_runner = ScriptedJudgeRunner(lambda prompt: "AB"[": um line " in prompt] * 8)
    audit = audit_rows(rows, job_runner, SETTINGS.model_copy(update={"reference": (str(tmp_path),), "excerpts": 15}))
    shares = (audit.discrimination.release_judged_real, audit.discrimination.reference_judged_real)
    assert [(share.value, share.rows) for share in shares] == [(0, 15), (1, 15)]
    assert not any("sighs" in prompt for prompt in job_runner.prompts)


@pytest.mark.parametrize("seed", range(10))
def test_excerpts_are_complete_and_never_overlap(seed):
    rng = random.Random(seed)
    lengths = [rng.randint(1, 30) for _ in range(5)]
    turns = [
        (index, "Client", f"w{index}x{turn_index}")
        for index, length in enumerate(lengths)
        for turn_index in range(length)
    ]
    prompts = draw_excerpts(pl.DataFrame(turns, ["dialogue", "speaker", "text"], orient="row"), 99, seed)["prompt"]
    lines = [line for prompt in prompts for line in prompt.splitlines() if line.startswith("Client")]
    assert len(lines) == len(set(lines)) == 6 * sum(length // 6 for length in lengths)
