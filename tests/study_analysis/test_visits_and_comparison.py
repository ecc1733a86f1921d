"""Audits and methods for any number of visits, and the comparison of releases in the report."""

from dataclasses import replace

import orjson
import polars as pl
import pytest
from pydantic import create_model

from longcounsel import load_release
from longcounsel.audits.labels.blind_reader import run_blind_reader, sample_sessions
from longcounsel.audits.runner import audit_release
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.judge.annotator import ModelAnnotator
from longcounsel.methods.baselines.tfidf import TfidfRidge
from longcounsel.release.format import ModelEntry
from longcounsel.release.read import Release
from longcounsel.release.tables import build_session_table
from longcounsel.reporting.breakdowns import iter_breakdown_tables
from longcounsel.reporting.browsing.sample import sample_releases
from longcounsel.reporting.comparison import compare_releases
from longcounsel.reporting.figures import ReportData, collect_figures
from longcounsel.reporting.page import write_page
from longcounsel.store import DirectoryStore
from tests.support.paths import TESTS_DIRECTORY
from tests.support.scripted_judge import ScriptedJudgeRunner
from tests.support.signal_release import generate_signal_rows, run_benchmark
from tests.support.synthetic_release import build_release, generate_study_rows, generate_synthetic_rows

TABLE = build_session_table(generate_study_rows(cases=12, max_visit=4, exchanges=1, words=3, noise=0))
RELEASE = Release.from_table(TABLE)


def read_blindly(release, letters):
    annotator = ModelAnnotator(ScriptedJudgeRunner(lambda prompt: letters), "reader", 32)
    return run_blind_reader(sample_sessions(release, 20, 0), annotator, 0)


@pytest.fixture(scope="module")
def audit():
    return audit_release(RELEASE, AuditSettings()).model_copy(update={"blind_reader": read_blindly(RELEASE, "A" * 8)})


@pytest.mark.parametrize(("session_count", "sample_size"), [(1, 7), (5, 12), (8, 16), (52, 25), (52, 300)])
def test_the_reader_sample_spans_many_trajectories(session_count, sample_size):
    release = build_release(generate_synthetic_rows(cases=10, courses=1, sessions=session_count, exchanges=1, words=1))
    sample = sample_sessions(release, sample_size, 0)
    runs = sample.group_by("run_id").agg(steps=pl.col("session_id").diff().drop_nulls())
    assert sample.height == sample_size
    assert runs.height >= min(10, sample_size / 5)
    assert sample["run_id"].rle().len() == runs.height
    assert all(step == 1 or (step > 1 and sample_size > 50) for steps in runs["steps"] for step in steps)


def test_the_blind_reader_is_broken_down_by_attribute(audit):
    sample = sample_sessions(RELEASE, 20, 0)
    for gender, accuracy in audit.blind_reader.by_attribute["gender"].items():
        totals = sample.filter(attribute_gender=gender)["state_total"]
        assert (accuracy.bias.value, accuracy.mae.rows) == (pytest.approx(-totals.mean()), len(totals))


def test_a_nested_breakdown_gets_a_table():
    def build_model(**fields):
        return create_model("Result", **dict.fromkeys(fields, object))(**fields)

    rate = build_model(by_attribute={"gender": {"female": 0.25, "male": None}})
    (table,) = iter_breakdown_tables(build_model(fidelity=rate, consistency=build_model(contradictions=rate)))
    assert table.rows == {("gender", "female"): {"share": "25.0%"}, ("gender", "male"): {"share": "–"}}


def test_a_single_visit_has_no_change_metrics(tmp_path):
    release = build_release(generate_signal_rows(cases=20, sessions=1))
    leaderboard = run_benchmark(release, tmp_path / "evaluation", {"tfidf": TfidfRidge()}, windows=("0", "all"))
    single_audit = audit_release(release, AuditSettings())
    assert {entry.score.overall["change_mae"].value for entry in leaderboard.entries} == {None}
    assert {finding.verdict for finding in leaderboard.findings} == {"inconclusive"}
    assert "change_mae" not in [gate.name for gate in single_audit.gates]
    figures = collect_figures("one", release, single_audit, DirectoryStore(tmp_path))
    assert {course.visits for course in figures.courses.values()} == {(1,)}


def test_equal_runs_are_paired_by_session(audit):
    other = Release.from_table(TABLE.filter(trend_name="0").with_columns(pl.col("self_report_total") + 2))
    other_audit = audit.model_copy(update={"blind_reader": read_blindly(RELEASE, "A" * 8)})
    (pair,) = compare_releases([("a", RELEASE, audit), ("b", other, other_audit)]).pairs
    differences = {key: measure.difference for key, measure in pair.measures.items()}
    assert (pair.run_match_count, pair.profile_match_count) == (24, 0)
    assert (differences["total_mae"].low, differences["total_mae"].high, differences["total_mae"].clusters) == (
        2,
        2,
        12,
    )
    assert [differences[key].value for key in ("change_mae", "reader_mae", "client_words")] == [0, 0, 0]


def test_other_clients_are_paired_by_profile_or_not_at_all(audit):
    other = build_release(generate_study_rows(cases=12, max_visit=4, exchanges=1, words=30, seed=1))
    unrelated = Release.from_table(TABLE.with_columns(pl.col("profile_id") + "x"))
    comparison = compare_releases([("a", RELEASE, audit), ("b", other, audit), ("c", unrelated, audit)])
    assert [(pair.run_match_count, pair.profile_match_count) for pair in comparison.pairs] == [(0, 24), (0, 0)]
    assert comparison.pairs[0].measures["client_words"].difference.low > 15
    assert "c minus a. No profile id occurs in both" in comparison.format_summary()
    assert "a has no manifest" in comparison.format_summary()


def test_the_report_names_recipe_differences_as_text(audit, tmp_path):
    manifest = load_release(TESTS_DIRECTORY / "format1").manifest
    first_source, second_source, *other_sources = manifest.sources
    judge = ModelEntry.model_construct(name="<i>j</i>", revision="r", served_name=None, engine="cpu", settings={})
    changes = {
        "recipe": manifest.recipe | {"dataset.interval_days": 7, "dataset.language": "en"},
        "sources": [
            first_source.model_copy(update={"sha256": "0" * 64}),
            second_source.model_copy(update={"name": "renamed"}),
            *other_sources,
        ],
        "versions": manifest.versions | {"ray": "0"},
        "models": {"judge": judge},
    }
    releases = [
        (name, replace(RELEASE, manifest=release_manifest), audit)
        for name, release_manifest in (("a", manifest), ("b", manifest.model_copy(update=changes)))
    ]
    comparison = compare_releases(releases)
    expected_keys = ["dataset.interval_days", "models.judge", f"sources.{first_source.role}", "versions.ray"]
    assert [difference.key for difference in comparison.recipe_differences] == expected_keys
    assert "dataset.interval_days: 91 | 7" in comparison.format_summary()

    figures = [collect_figures(*release) for release in releases]
    write_page(DirectoryStore(tmp_path), figures, sample_releases(releases), comparison=comparison)
    html = (tmp_path / "report.html").read_text()
    for expected in (
        "&lt;i&gt;j&lt;/i&gt;@r (cpu)",
        "b minus a",
        "Gender: male minus female",
        "4 visits, 7 days apart",
    ):
        assert expected in html
    assert ReportData.model_validate(orjson.loads((tmp_path / "report.json").read_bytes())).comparison == comparison
    assert sum(course.trajectories for course in figures[0].courses.values()) == len(RELEASE.runs)
