"""Tests of the `report` and `show` commands."""

import json
import shutil
import stat
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from benchmarks.synthetic_edition import copy_in_authors_layout, write_edition
from longcounsel.audits.result import Audit
from longcounsel.cues import result as cues
from longcounsel.edition.accounting.progress import Progress, ReplicaProgress
from longcounsel.edition.latest import advance_latest_pointer
from longcounsel.errors import InputError
from longcounsel.flows.cli.application import app
from longcounsel.release.read import load_release
from longcounsel.reporting.figures import collect_figures
from longcounsel.reporting.page import write_page
from longcounsel.scoring.ranking import PredictionFiles, publish_leaderboard
from longcounsel.store import DirectoryStore
from tests.support.harness import write_config
from tests.support.imported_release import write_imported_release
from tests.support.paths import TESTS_DIRECTORY
from tests.support.scripted_judge import serve_judge

INJECTION_TEXT = '</script><img src=x onerror="document.title=1"><!-- [bold]x[/bold] {{ 7 * 7 }} &amp; \x1b[2J'


def invoke_cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def read_release_figures(directory):
    return json.loads((directory / "report.json").read_text())["releases"]


@pytest.fixture(scope="module")
def edition(tmp_path_factory):
    """An edition with markup in its turns, private notes, a pruning result, progress and a leaderboard."""

    def inject_text(_edition, _trajectory, session):
        first_turn = replace(session.turns[0], text=f"{INJECTION_TEXT} in session {session.number}")
        return replace(session, turns=(first_turn, *session.turns[1:]), client_note="A private note.")

    edition = write_edition(
        tmp_path_factory.mktemp("out") / "june", {"trajectories": 30, "exchanges": 3}, transform_session=inject_text
    )
    store = edition.store
    estimate = cues.MeanWithInterval(value=0.5, low=0.4, high=0.6)
    measure_change = cues.BankMeasureChange(before=estimate, after=estimate, change=estimate)
    comparison = cues.BankComparison(states=20, figures=dict.fromkeys(cues.BANK_MEASURE_LABELS, measure_change))
    cues.PruningResult(method="probe", bank=edition.sources.cues, cues=(), comparison=comparison).save_files(
        store, "cues/probe"
    )
    Progress(replicas=[ReplicaProgress(name="replica 1")], timeline=[(60, 150)]).save(store)
    release = load_release(store)
    evaluation_store = store.get_child("evaluation")
    predictions = release.sessions.filter(split="test").select("run_id", "session_id", prediction="self_report_total")
    evaluation_store.put("mine.csv", predictions.write_csv().encode())
    publish_leaderboard(
        release,
        evaluation_store,
        {("<b>mine</b>", window): PredictionFiles(("mine.csv",)) for window in ("0", "all")},
        "case",
    )
    return edition


@pytest.fixture(scope="module")
def comparison_report(edition, tmp_path_factory):
    """A report directory for `edition` and a copy in the authors' layout."""
    directory = tmp_path_factory.mktemp("both")
    copy_in_authors_layout(edition.store.root / "release", directory / "<i>theirs")
    (directory / "talk.txt").write_text("Counselor: How was it?\nClient: Long, and rather wet.\n")
    options = ["--corpus", directory / "talk.txt", "--out", directory / "report"]
    invoke_cli("report", edition.store, directory / "<i>theirs", *options)
    return directory / "report"


def test_a_report_compares_releases_with_the_data_available_for_each(comparison_report):
    original_figures, copy_figures = read_release_figures(comparison_report)
    assert (original_figures["name"], copy_figures["name"]) == ("june", "<i>theirs")
    assert original_figures["audit"]["fidelity"] == copy_figures["audit"]["fidelity"]
    assert [corpus["name"] for corpus in copy_figures["audit"]["realism"]["corpora"]] == ["this release", "talk.txt"]
    assert (
        original_figures["prunings"]
        and original_figures["throughput"]
        and original_figures["leaderboard"]
        and original_figures["audit"]["generation"]["cards"]
    )
    assert "unavailable" in copy_figures["audit"]["generation"]
    assert "unavailable" in original_figures["audit"]["blind_reader"]


def test_a_leaderboard_for_other_content_is_omitted(edition, comparison_report):
    audit = Audit.model_validate(read_release_figures(comparison_report)[0]["audit"])
    other_release = replace(load_release(edition.store), content_id="other")
    assert collect_figures("june", other_release, audit, edition.store).leaderboard is None


def get_methods_section(directory):
    return (directory / "report.html").read_text().partition('<section id="methods">')[2].partition("</section>")[0]


def test_the_leaderboard_shows_n_and_the_comparison_with_the_control(comparison_report):
    section = get_methods_section(comparison_report)
    leaderboard = read_release_figures(comparison_report)[0]["leaderboard"]
    assert f"<small>n={leaderboard['sessions']}</small>" in section
    assert f"&lt;b&gt;mine&lt;/b&gt; - {leaderboard['control']} (97.5% intervals)" in section


def test_a_verdict_stored_without_a_control_is_withheld(edition, comparison_report, tmp_path):
    stored_leaderboard = json.loads((TESTS_DIRECTORY / "format1_evaluation/evaluation/leaderboard.json").read_text())
    stored_leaderboard["findings"][1]["verdict"] = "yes"
    store = DirectoryStore(tmp_path)
    store.put("evaluation/leaderboard.json", json.dumps(stored_leaderboard).encode())
    release = replace(load_release(edition.store), content_id=stored_leaderboard["content_id"])
    figures = collect_figures(
        "june", release, Audit.model_validate(read_release_figures(comparison_report)[0]["audit"]), store
    )
    assert [finding.verdict for finding in figures.leaderboard.findings] == ["inconclusive"] * 3
    write_page(store, [figures], [])
    section = get_methods_section(tmp_path)
    assert "tfidf-ridge" in section and "run longcounsel evaluate again" in section
    assert (
        "data-low" not in section.partition("</table>")[0]
        and " to " not in section.partition("<table>")[2].partition("</table>")[0]
    ), "its intervals rest on two clusters"


def test_a_report_from_a_release_alone_holds_nothing_private(edition, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "june: Passed the gates that were run" in invoke_cli("report", edition.store.root / "release")
    (figures,) = read_release_figures(tmp_path / "report")
    assert (figures["prunings"], figures["throughput"], figures["leaderboard"]) == ([], None, None)
    report_text = "".join(path.read_text() for path in (tmp_path / "report").iterdir())
    private_texts = [cue.text[:40] for cue in edition.sources.cues.cues]
    private_texts += [profile.background[:40] for profile in edition.sources.profiles]
    assert not [
        text for text in [*private_texts, "A private note", str(edition.store.root.parent)] if text in report_text
    ]


def test_a_real_release_has_its_leaderboard_and_no_self_report_measures(tmp_path, monkeypatch):
    release = load_release(write_imported_release(tmp_path / "real", client_count=12))
    store = DirectoryStore(tmp_path / "real-evaluation")
    predictions = release.sessions.filter(split="test").select("run_id", "session_id", prediction="state_total")
    store.put("mine.csv", predictions.write_csv().encode())
    publish_leaderboard(release, store, {("mine", "0"): PredictionFiles(("mine.csv",))}, "case")
    write_imported_release(tmp_path / "copy", client_count=12)
    invoke_cli("report", tmp_path / "real", tmp_path / "copy", "--out", tmp_path / "report")
    report_path = tmp_path / "report/report.json"
    assert stat.S_IMODE(report_path.stat().st_mode) == 0o600
    assert list(json.loads(report_path.read_text())["comparison"]["pairs"][0]["measures"]) == ["client_words"]
    assert "<b>mine</b> has the lowest MAE" in get_methods_section(tmp_path / "report")

    monkeypatch.setattr("longcounsel.release.real_data.is_remote_model", lambda _config: True)
    with serve_judge() as server, pytest.raises(InputError, match="nothing was sent"):
        invoke_cli("report", tmp_path / "real", "--config", write_config(tmp_path, server), "--out", tmp_path / "b")
    assert server.bodies == []


def test_a_report_on_a_schedules_root_has_the_private_state_of_its_latest_edition(edition, tmp_path):
    shutil.copytree(edition.store.root, tmp_path / "june")
    advance_latest_pointer(DirectoryStore(tmp_path), "june", "any")
    invoke_cli("report", tmp_path)
    (figures,) = read_release_figures(tmp_path / "june/report")
    assert figures["audit"]["generation"]["recited_cues"]["sessions"] == 0
    assert figures["leaderboard"]


def test_selected_runs_are_read_without_the_others_in_either_layout(edition, tmp_path):
    copy_in_authors_layout(edition.store.root / "release", tmp_path / "theirs")
    all_turns = load_release(edition.store).turns
    run_ids = [trajectory.run_id for trajectory in edition.plan[3:5]]
    (tmp_path / "theirs" / edition.plan[0].run_id / "common/transcript.jsonl").unlink()
    for location in (edition.store, tmp_path / "theirs"):
        assert load_release(location).turns_of(run_ids).rows() == [row for row in all_turns.rows() if row[0] in run_ids]


def test_bad_arguments_are_refused_before_any_work(edition, tmp_path):
    release = edition.store.root / "release"
    for arguments, message in (
        (["report", release, "--out", release / "report"], "inside the release"),
        (["report", tmp_path], "holds no release"),
        (["report", release, "--set", "audit.seed=1"], "--config"),
        (["report", release, "--reference", tmp_path / "absent.csv"], "absent.csv"),
        (["show", release, edition.plan[0].run_id[:-1]], f"try {edition.plan[0].run_id}"),
        (["show", release, edition.plan[0].run_id, "--session", 6], "from 1 to 5"),
    ):
        with pytest.raises(InputError, match=message):
            invoke_cli(*arguments)


def test_show_prints_the_curve_and_the_chat_as_plain_text(edition):
    trajectory = edition.plan[0]
    output = invoke_cli("show", edition.store, trajectory.run_id, "--session", 2)
    assert [line.count("█") for line in output.splitlines()[2:7]] == [sum(state) for state in trajectory.states]
    assert "[bold]x[/bold]" in output and "\x1b" not in output
    assert "session 2" in output and "session 1" not in output


@pytest.mark.slow
def test_the_blind_reader_uses_the_configured_model_and_repeats_no_call(edition, cli, tmp_path):
    with serve_judge() as server:
        config = write_config(tmp_path, server, audit={"reader_sessions": 5, "labelled_turns": 4})
        for _ in range(2):
            cli("report", edition.store, "--config", config)
            # Controls, three calls for each session, comparisons with earlier sessions, and behaviour labels.
            assert len(server.bodies) == (4 * 2 + 1) + 3 * 5 + 4 + 4
    audit = read_release_figures(edition.store.root / "report")[0]["audit"]
    assert (audit["blind_reader"]["model"], len(audit["blind_reader"]["totals"])) == ("simulated", 5)
    assert "rated 5 sessions" in (edition.store.root / "report/report.html").read_text()
