"""Each audit detects its injected defect, and reports nothing on a valid edition."""

import random
from dataclasses import replace

import polars as pl
import pytest

from benchmarks.synthetic_edition import write_edition
from longcounsel.audits.base import UnavailableAudit
from longcounsel.audits.corpora import (
    dump_statistics,
    load_measured_corpus,
    load_reference_corpus,
    measure_release_corpus,
)
from longcounsel.audits.early_check import find_significant_failures
from longcounsel.audits.integrity.checks import check_integrity
from longcounsel.audits.labels.controls import score_controls
from longcounsel.audits.measures import REALISM_MEASURES
from longcounsel.audits.realism.behaviour import label_behaviour
from longcounsel.audits.realism.comparison import measure_realism
from longcounsel.audits.realism.diversity import measure_diversity
from longcounsel.audits.result import Audit
from longcounsel.audits.runner import audit_release
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.dialogue.guards.forbidden import find_forbidden_content
from longcounsel.edition.records import Drop, Rejection
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.phq8 import get_severity_band
from longcounsel.release.read import load_release
from longcounsel.release.tables import build_score_columns
from tests.support.scripted_judge import ScriptedJudgeRunner
from tests.support.synthetic_release import build_release, generate_synthetic_rows

SETTINGS = AuditSettings()
SMALL_DATASET = {"trajectories": 10, "sessions": 2, "exchanges": 2}


def get_failed_gates(audit):
    return {gate.name for gate in audit.gates if not gate.passed}


@pytest.fixture
def rows():
    return list(generate_synthetic_rows())


@pytest.fixture
def edition(tmp_path):
    return write_edition(tmp_path, SMALL_DATASET)


def audit_edition(edition, release=None):
    return audit_release(release or load_release(edition.store), SETTINGS, edition=edition)


def test_a_valid_edition_passes_every_gate_and_the_audit_round_trips_through_json(edition):
    audit = audit_edition(edition)
    assert (audit.passed, get_failed_gates(audit), len(audit.gates)) == (True, set(), 8)
    assert "unfit" not in audit.format_markdown()
    assert Audit.model_validate_json(audit.model_dump_json()) == audit
    cards = audit.generation.cards["Client"]
    assert (cards.sentences, cards.length, cards.question) == (1, 1, 1)
    assert not any(band.rejections or band.dropped for band in audit.generation.by_band.values())


def test_noisy_labels_fail_and_are_marked_unfit():
    audit = audit_release(build_release(generate_synthetic_rows(noise=0.5)), SETTINGS)
    assert get_failed_gates(audit) == {"total_mae", "change_mae"}
    assert "unfit for research use" in audit.format_markdown()
    assert audit.to_manifest_quality()["passed"] is False


def test_bias_in_severe_sessions_reaches_the_card_and_the_manifest():
    rows = list(generate_synthetic_rows(noise=0))
    for row in rows:
        row["self_report_total"] -= 2 * (row["severity_band"] == "severe")
    audit = audit_release(build_release(rows), SETTINGS)
    assert audit.to_manifest_quality()["severe_sessions"]["bias"]["value"] == -2
    assert "-2.00 (-2.00 to -2.00)" in audit.format_markdown()
    assert audit.fidelity.by_band["mild"].bias.value == 0


@pytest.mark.parametrize("case_count", [0, 1])
def test_tiny_editions_report_unavailable_audits(case_count):
    release = build_release(generate_synthetic_rows(case_count, courses=1, sessions=1, exchanges=1, words=1))
    audit = audit_release(release, SETTINGS, job_runner=ScriptedJudgeRunner())
    assert isinstance(audit.controls, UnavailableAudit)
    assert isinstance(audit.generation, UnavailableAudit)
    assert {outcome.effect.verdict for outcome in audit.realism.corpora[0].outcomes} == {"inconclusive"}
    assert Audit.model_validate_json(audit.model_dump_json()) == audit


def test_a_shared_case_fails_only_where_the_split_is_by_case(edition):
    release = load_release(edition.store)
    single_case_release = replace(release, sessions=release.sessions.with_columns(case_id=pl.lit("one")))
    assert not audit_release(single_case_release, SETTINGS).passed
    audit_without_manifest = audit_release(replace(single_case_release, manifest=None), SETTINGS)
    assert (audit_without_manifest.passed, get_failed_gates(audit_without_manifest)) == (True, {"shared_cases"})


def test_a_near_duplicate_counts_only_across_splits(rows):
    (source_row, _, same_split_row, *_), test_rows = (
        [row for row in rows if row["split"] == split] for split in ("train", "test")
    )
    same_split_row["turns"] = source_row["turns"]
    assert check_integrity(build_release(rows)).near_duplicates.sessions == 0
    test_rows[0]["turns"] = [turn | {"text": turn["text"].upper()} for turn in source_row["turns"]]
    test_rows[0]["turns"][-1]["text"] += " and a few more words"
    duplicates = check_integrity(build_release(rows)).near_duplicates
    assert set(duplicates.examples) == {
        (row["run_id"], row["session_id"]) for row in (source_row, same_split_row, test_rows[0])
    }


def test_questionnaire_wording_is_found_and_fails(rows):
    unguarded_texts = [
        "Any trouble, when you're watching television or reading a newspaper, in concentrating?",
        "Is that not at all, or several days, or nearly every day?",
    ]
    assert [find_forbidden_content(text) for text in unguarded_texts] == [None, None]
    for row, text in zip(rows, [*unguarded_texts, "I’d score a two — on the PHQ-8, I mean."], strict=False):
        row["turns"][1]["text"] = text
    rows[4]["turns"][0]["text"] = "Do you have trouble falling asleep, or staying asleep?"
    rows[3]["turns"][1]["text"] = "We lost, and the score was never close."
    audit = audit_release(build_release(rows), SETTINGS)
    assert (audit.integrity.questionnaire_talk.sessions, get_failed_gates(audit)) == (3, {"questionnaire_talk"})


def test_a_recited_cue_fails_only_if_it_was_visible_to_the_client(tmp_path):
    def insert_cue(edition, trajectory, session):
        use_visible_cue = (trajectory.index, session.number) == (3, 2)
        cue = next(cue for cue in edition.sources.cues.cues if (cue.id in session.cue_ids) == use_visible_cue)
        text = " ".join(reversed(cue.text.split()))  # leaves no word sequence for a guard to match
        return replace(session, turns=(*session.turns[:-1], replace(session.turns[-1], text=f"Well. {text}")))

    edition = write_edition(tmp_path, SMALL_DATASET, transform_session=insert_cue)
    audit = audit_edition(edition)
    assert audit.generation.recited_cues.examples == [(edition.plan[3].run_id, 2)]
    assert "recited_cues" in get_failed_gates(audit)
    assert audit.generation.cards["Client"].sentences < 0.6 < audit.generation.cards["Counselor"].sentences

    release = load_release(edition.store)
    published_release = replace(
        release, manifest=release.manifest.model_copy(update={"quality": audit.to_manifest_quality()})
    )
    assert not audit_release(published_release, SETTINGS).passed


def test_drops_and_rejections_are_counted_under_their_band(edition):
    dropped_trajectory, retried_trajectory = edition.plan[:2]
    edition.save_drop(Drop(dropped_trajectory.run_id, 2, "self_harm", (Rejection("t1", "self_harm", "private"),) * 3))
    edition.save_drop(Drop(retried_trajectory.run_id, 1, "echo", (), retrying=True))
    audit = audit_edition(edition)
    band = audit.generation.by_band[get_severity_band(sum(dropped_trajectory.states[1]))]
    assert (band.dropped, band.rejections, get_failed_gates(audit)) == (1, {"self_harm": 3}, {"dropped"})
    assert sum(band.dropped for band in audit.generation.by_band.values()) == 1


def test_metadata_controls_expose_states_that_follow_the_profile(rows):
    controls = score_controls(build_release(rows).sessions)
    assert [control.informative for control in controls] == [True, True, False, False]
    assert min(control.mae.value for control in controls) > 3
    for row in rows:
        state = [int(row["case_id"][1:]) % 4] * 8
        row |= build_score_columns("state", state) | build_score_columns("self_report", state)
        row["split"] = ("train", "test")[int(row["trend_name"])]
    leaked_mae_by_control = {
        control.name: control.mae.value for control in score_controls(build_release(rows).sessions)
    }
    assert (leaked_mae_by_control["profile_median"], leaked_mae_by_control["global_median"]) == (0, 8)


def test_diversity_distinguishes_repetition_within_and_between_clients(rows):
    baseline = measure_diversity(build_release(rows), 0)
    assert max(baseline.within_trajectory, baseline.within_client, baseline.between_clients) < 0.3
    assert (baseline.repeated_within_trajectory, baseline.repeated_between_clients) == (0, 0)
    turns_by_run = {row["run_id"]: row["turns"] for row in rows}
    repetitive = measure_diversity(build_release(row | {"turns": turns_by_run[row["run_id"]]} for row in rows), 0)
    assert (repetitive.within_trajectory, repetitive.repeated_within_trajectory) == pytest.approx((1, 4 / 5))
    assert max(repetitive.within_client, repetitive.between_clients) < 0.3
    identical = measure_diversity(build_release(row | {"turns": rows[0]["turns"]} for row in rows), 0)
    assert (identical.between_clients, identical.repeated_between_clients) == pytest.approx((1, 1))


def find_different_measures(corpus, reference):
    outcomes = measure_realism([corpus], reference).corpora[0].outcomes
    return {outcome.measure for outcome in outcomes if outcome.effect.verdict == "different"}


@pytest.mark.optin
def test_halves_of_annomi_are_not_called_different_and_generated_text_is(rows):
    annomi = load_reference_corpus(SETTINGS)
    assert all(annomi.units[name].mean() > 0 for name in REALISM_MEASURES)
    halves = [pl.col("dialogue").is_in(random.Random(seed).sample(range(110), 55)) for seed in range(10)]
    false_positives = [
        find_different_measures(*(replace(annomi, units=annomi.units.filter(mask)) for mask in (half, ~half)))
        for half in halves
    ]
    # Each of the two measure families has a false positive rate of up to 5%.
    assert sum(map(len, false_positives)) <= 2
    assert {"openers", "first_person", "questions"} <= find_different_measures(
        measure_release_corpus(build_release(rows), SETTINGS), annomi
    )


def test_formulaic_empathy_is_detected_against_an_otherwise_similar_corpus(rows):
    reference = measure_release_corpus(build_release(generate_synthetic_rows(seed=1)), SETTINGS)
    assert not find_different_measures(measure_release_corpus(build_release(rows), SETTINGS), reference)
    for row in rows:
        row["turns"][0]["text"] += " That must be so hard."
    assert {"empathy", "repetition"} <= find_different_measures(
        measure_release_corpus(build_release(rows), SETTINGS), reference
    )


def test_behaviour_is_compared_and_the_labeller_is_checked_against_the_references_labels(tmp_path, rows):
    turns = [
        {
            "transcript_id": index,
            "interlocutor": "therapist",
            "utterance_text": turn["text"],
            "main_therapist_behaviour": "question" if "?" in turn["text"] else "reflection",
        }
        for index, row in enumerate(generate_synthetic_rows(seed=1))
        for turn in row["turns"]
    ]
    pl.DataFrame(turns).write_csv(tmp_path / "own.csv")
    reference = load_measured_corpus([str(tmp_path / "own.csv")], SETTINGS)
    assert turns[0]["utterance_text"].split()[1].encode() not in dump_statistics(reference).split(b'"')
    corpus = measure_release_corpus(build_release(rows), SETTINGS)
    question_corpus = replace(corpus, passages=corpus.passages.with_columns(pl.col("text") + "?"))
    annotator = ModelAnnotator(ScriptedJudgeRunner(lambda prompt: "A" if "?</turn>" in prompt else "B"), "labeller", 32)
    behaviour = label_behaviour([corpus, question_corpus], reference, annotator, sample_size=200, seed=0)
    assert (behaviour.trust.turns, behaviour.trust.accuracy, behaviour.trust.kappa) == (200, 1, 1)
    assert [outcomes[0].effect.verdict == "different" for _, outcomes in behaviour.corpora] == [False, True]


def test_the_early_check_reports_only_significant_failures():
    release = build_release(generate_synthetic_rows(courses=1))
    assert find_significant_failures(release, 2, SETTINGS) == []
    assert find_significant_failures(release, 6, SETTINGS) == ["Trajectories dropped: 23.1%, should be at most 5.0%"]
    assert len(find_significant_failures(build_release([]), 20, SETTINGS)) == 1
    assert (
        len(find_significant_failures(build_release(generate_synthetic_rows(courses=1, noise=0.5)), 0, SETTINGS)) == 2
    )
    total_mae = (release.sessions["state_total"] - release.sessions["self_report_total"]).abs().mean()
    assert find_significant_failures(release, 0, AuditSettings(max_total_mae=0.9 * total_mae)) == []
