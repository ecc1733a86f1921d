"""The page in Chromium, as the offline file and from the viewer. All tests share one browser and one server."""

import csv
import shutil
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

import longcounsel
from benchmarks.synthetic_edition import write_edition
from longcounsel.audits.runner import audit_release
from longcounsel.config.audit_settings import AuditSettings
from longcounsel.edition.accounting.progress import Progress
from longcounsel.edition.layout import AUDIT_KEY, get_session_key
from longcounsel.errors import RunError
from longcounsel.release.read import open_release
from longcounsel.reporting.browsing import sample
from longcounsel.reporting.comparison import compare_releases
from longcounsel.reporting.figures import collect_figures
from longcounsel.reporting.page import write_page
from longcounsel.scoring.ranking import PredictionFiles, publish_leaderboard
from longcounsel.scoring.summaries.transfer_matrix import (
    TransferCell,
    TransferMatrix,
    describe_release,
    write_transfer_matrix,
)
from longcounsel.store import DirectoryStore
from tests.support.imported_release import write_imported_release
from tests.support.scripted_judge import ScriptedJudgeRunner

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")]

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP_TEXT = '=1+1 </script><img src=x onerror="document.title=1"><!-- {{ 7 * 7 }} &amp; (a+b)* `x`'
DATASET = {"trajectories": 60, "sessions": 3, "exchanges": 6}
TURN_COUNT = 12
SLEEP_TURN = 10
BEST_METHOD = "=<b>best</b>"
NARROW_WINDOW = {"width": 390, "height": 800}
FIRST_REAL_WORDS = "um it has been"


def write_marked_edition(directory):
    """Write an edition whose second sessions have a turn about sleep, which the scripted judge cites."""

    def mark_session(_edition, trajectory, session):
        texts = {1: MARKUP_TEXT, 2: f"This is {directory.name}."}
        if session.number == 2:
            texts[SLEEP_TURN] = "I can’t  SLEEP, sleep mark."
        if (trajectory.index, session.number) == (7, 3):
            texts[4] = "Over the last two weeks, how often have you been bothered by this?"
        turns = (replace(turn, text=texts.get(number, turn.text)) for number, turn in enumerate(session.turns, 1))
        return replace(session, turns=tuple(turns))

    return write_edition(directory, DATASET, 12, mark_session)


def write_leaderboard(release, store):
    test_sessions = release.sessions.filter(split="test")
    files = {}
    for index, (name, prediction) in enumerate({"constant": 9.0, BEST_METHOD: pl.col("self_report_total")}.items()):
        predictions = test_sessions.select("run_id", "session_id", prediction=prediction)
        store.put(f"{index}.csv", predictions.write_csv().encode())
        files[name, "0"] = PredictionFiles((f"{index}.csv",))
    leaderboard = publish_leaderboard(release, store, files, "case", {"counselor_only": files["constant", "0"]})
    cells = [
        TransferCell(BEST_METHOD, "0", "june", name, 12, excluded_count, 36, score)
        for name, excluded_count, score in (("june", 0, leaderboard.entries[0].score), ("july", 12, None))
    ]
    releases = [describe_release(name, release) for name in ("june", "july")]
    write_transfer_matrix(store, TransferMatrix(releases=releases, split="test", unit="case", cells=cells))
    return leaderboard


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two editions of one plan and a real release, with a sampled offline report on all three."""
    root = tmp_path_factory.mktemp("study")
    june, july = (write_marked_edition(root / name) for name in ("june", "july"))
    write_imported_release(root / "<i>real", client_count=12)
    releases = []
    for name in ("june", "july", "<i>real"):
        release = open_release(root / name)
        settings = AuditSettings(reader_sessions=9, labelled_turns=0, realism_dialogues=12)
        audit = audit_release(release, settings, job_runner=ScriptedJudgeRunner() if name == "june" else None)
        releases.append((name, release, audit))
    _, release, audit = releases[0]
    june.store.put(AUDIT_KEY, audit.model_dump_json().encode())
    leaderboard = write_leaderboard(release, june.store.get_child("evaluation"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample, "MAX_TRANSCRIPT_BYTES", 300_000)
        samples = sample.sample_releases(releases)
    figures = [collect_figures(*entry, DirectoryStore(root / entry[0])) for entry in releases]
    write_page(DirectoryStore(root / "report"), figures, samples, comparison=compare_releases(releases))

    # The viewer gets july as a run in progress.
    shutil.rmtree(root / "july/release")
    pending_key = get_session_key(july.plan[0].run_id, 3)
    pending_checkpoint = july.store.get(pending_key)
    july.store.delete(pending_key)
    Progress(sessions_planned=180, sessions_done=179).save(july.store)
    return SimpleNamespace(
        root=root,
        june=june,
        july=july,
        pending=(pending_key, pending_checkpoint),
        sessions=release.sessions,
        leaderboard=leaderboard,
        read_run_id=audit.blind_reader.evidence.sessions[0].run_id,
        read_run_ids={session.run_id for session in audit.blind_reader.evidence.sessions},
        sampled_run_ids=[run_id for run_id, _ in samples[0]["trajectories"]],
    )


@pytest.fixture(scope="module")
def viewer(study):
    with longcounsel.view(*(study.root / name for name in ("june", "july", "<i>real"))) as running_viewer:
        yield running_viewer


@pytest.fixture(scope="module")
def pages(study, viewer):
    """A loaded page for each source. Tests share them, since opening one takes longer than most tests."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        expect.set_options(timeout=30_000)
        addresses = {"offline": (study.root / "report/report.html").as_uri(), "viewer": viewer.login_url}
        yield {source: open_page(browser, address) for source, address in addresses.items()}


def open_page(browser, address):
    """Return a page at `address`, and a list that collects its script errors and requests to other addresses."""
    page = browser.new_page(offline=address.startswith("file:"))
    problems = []
    allowed_prefixes = ("data:", "blob:", address.partition("#")[0])
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: "Failed to load" in message.text or problems.append(message.text))
    page.on("request", lambda request: request.url.startswith(allowed_prefixes) or problems.append(request.url))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(address)
    expect(page.locator("h1:visible").first).to_be_visible()
    assert "password" not in page.url
    return page, problems


@pytest.fixture(params=["offline", "viewer"])
def page(request, pages):
    page, problems = pages[request.param]
    page.set_viewport_size({"width": 1400, "height": 800})
    page.emulate_media(media="screen", color_scheme="light")
    page.evaluate("document.querySelector('#filter-panel').open = true")
    yield page
    new_problems = problems.copy()
    problems.clear()
    assert new_problems == []


offline_only = pytest.mark.parametrize("page", ["offline"], indirect=True)
viewer_only = pytest.mark.parametrize("page", ["viewer"], indirect=True)


def open_fragment(page, fragment):
    page.goto(f"{page.url.partition('#')[0]}#{fragment}")


def get_route(page):
    return dict(parse_qsl(urlsplit(page.url).fragment))


def expect_session(page, run_id, session):
    expect(page.locator("#detail h1")).to_contain_text(run_id)
    expect(page.locator("#detail h2")).to_have_text(f"Session {session}")


def download_file(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_text("utf-8-sig")


def test_the_address_holds_the_view_through_reload_back_and_a_filter_change(page, study):
    run_id = study.read_run_id
    run_type = study.sessions.filter(run_id=run_id)["trajectory_type"][0]
    other_type = study.sessions.filter(pl.col("trajectory_type") != run_type)["trajectory_type"][0]
    counts = dict(study.sessions.group_by("trajectory_type").agg(pl.col("run_id").n_unique()).rows())
    open_fragment(page, f"run={run_id.upper()}&session=2&turn={SLEEP_TURN}&type={run_type}")
    expect_session(page, run_id, 2)
    expect(page.locator(".turn[aria-current]")).to_contain_text("sleep mark")
    expect(page.locator(".turn[aria-current]")).to_be_in_viewport()

    page.locator("#tab-3").click()
    page.select_option("[name=type]", other_type)
    expect(page.locator(".run")).to_have_count(counts[other_type])
    expect_session(page, run_id, 3)
    expect(page.locator("#detail")).to_contain_text("does not pass the filters")
    assert get_route(page) == {"run": run_id, "session": "3", "type": other_type}

    page.reload()
    expect_session(page, run_id, 3)
    expect(page.locator("[name=type]")).to_have_value(other_type)
    page.go_back()
    expect(page.locator("[name=type]")).to_have_value(run_type)
    expect(page.locator(".run")).to_have_count(counts[run_type])
    expect(page.locator(".run[aria-current]")).to_contain_text(run_id)
    page.go_back()
    expect_session(page, run_id, 2)

    for fragment, message in (
        ("run=absent", "june has no trajectory absent"),
        (f"run={run_id}&session=9&turn=x", "choose one from 1 to 3"),
        ("release=absent", "no release named absent"),
        ("error=20", "No trajectory fits"),
    ):
        open_fragment(page, fragment)
        expect(page.locator("#detail")).to_contain_text(message)


def test_a_search_lists_and_highlights_matching_turns(page, study):
    run_count = len(study.sampled_run_ids) if page.url.startswith("file:") else DATASET["trajectories"]
    open_fragment(page, f"run={study.read_run_id}&session=1")
    page.fill("[name=q]", "can't sleep")
    expect(page.locator("#match-count")).to_have_text(f"{run_count} turns in {run_count} trajectories")
    expect_session(page, study.read_run_id, 1)
    if run_count > 50:
        page.locator("#matches .more").click()
    expect(page.locator(".match mark")).to_have_text(["can’t SLEEP"] * run_count)
    page.locator(".match").last.click()
    expect(page.locator(".turn[aria-current] mark")).to_be_in_viewport()
    assert get_route(page).items() >= {"q": "can't sleep", "session": "2", "turn": str(SLEEP_TURN)}.items()

    page.fill("[name=q]", "(a+b)* `x")
    expect(page.locator("#match-count")).to_have_text(f"{3 * run_count} turns in {run_count} trajectories")
    page.select_option("[name=speaker]", "Client")
    expect(page.locator("#match-count")).to_contain_text("No turn matches")
    page.fill("[name=q]", study.read_run_id)
    expect(page.locator(".run mark")).to_have_text([study.read_run_id])


def test_evidence_is_marked_only_where_the_reader_read_and_text_stays_text(page, study):
    open_fragment(page, f"run={study.read_run_id}&session=2&show=read")
    expect(page.locator(".run")).to_have_count(len(study.read_run_ids))
    expect(page.locator(".number")).to_have_text([str(number + 1) for number in range(TURN_COUNT)])
    assert page.locator(".turn p").first.text_content() == MARKUP_TEXT
    expect(page.locator(".citations")).to_have_text(["not mentioned"] * 2 + ["turn 10"] + ["not mentioned"] * 5)
    page.locator(".citations a").click()
    expect(page.locator(".turn[aria-current] .evidence")).to_have_text("Sleep")
    expect(page.locator(".cited")).to_have_count(1)

    open_fragment(page, f"run={min(set(study.sampled_run_ids) - study.read_run_ids)}&session=2")
    expect(page.locator(".reading")).to_contain_text("no reading of this session, so no evidence is marked. It rated 9")
    expect(page.locator(".citations, .cited")).to_have_count(0)
    assert page.title().endswith("june, july, <i>real: longcounsel report")


def test_an_audit_links_to_its_session_and_back_returns(page, study):
    open_fragment(page, "integrity")
    details = page.locator("#integrity tr", has_text="questionnaire wording").locator("details").first
    details.locator("summary").click(timeout=60_000)
    details.locator("a").click()
    expect_session(page, study.june.plan[7].run_id, 3)
    expect(page.locator(".session > header")).to_contain_text("Questionnaire wording")
    expect(page.locator(".turn")).to_have_count(TURN_COUNT)
    page.go_back()
    expect(details).to_be_in_viewport()
    page.get_by_role("link", name="read the sessions").click()
    expect(page.locator(".run")).to_have_count(len(study.read_run_ids))
    expect(page.locator("#detail h1")).to_be_in_viewport()


def test_two_editions_of_a_client_are_side_by_side(page, study):
    open_fragment(page, f"run={study.read_run_id}&session=2")
    page.select_option("#compare", label=f"july: {study.read_run_id}")
    page.reload()
    turns = page.locator("[data-turn='2'] p")
    expect(turns).to_have_text(["This is june.", "This is july."])
    assert turns.first.bounding_box()["x"] + turns.first.bounding_box()["width"] < turns.last.bounding_box()["x"]
    page.select_option("[name=release]", "july")
    expect(turns).to_have_text(["This is july.", "This is june."])


@offline_only
def test_a_sampled_report_lists_every_trajectory_and_says_which_it_lacks(page, study):
    assert study.read_run_ids < set(study.sampled_run_ids) < set(study.sessions["run_id"])
    open_fragment(page, "trajectories")
    expect(page.locator("#run-count")).to_have_text("60 of 60 trajectories")
    expect(page.locator("#sample")).to_contain_text(f"transcripts of {len(study.sampled_run_ids)} trajectories")
    page.locator("#runs .more").click()
    expect(page.locator(".run", has_text="no transcript")).to_have_count(60 - len(study.sampled_run_ids))
    page.locator(".run").last.click()
    expect(page.locator("#detail")).to_contain_text("Run longcounsel view")
    expect(page.locator(".curve .state circle")).to_have_count(3)
    expect(page.locator("#flag")).to_have_count(0)


@offline_only
def test_real_interviews_are_withheld_from_the_file(page, study):
    assert FIRST_REAL_WORDS not in (study.root / "report/report.html").read_text()
    open_fragment(page, "verdict")
    expect(page.locator(".verdict").last).to_contain_text("real people's health data")
    expect(page.locator("#verdict thead").first).to_have_text("Gatejunejuly")
    expect(page.locator("footer")).not_to_contain_text("no real person")
    open_fragment(page, "release=<i>real")
    expect(page.locator("#detail h1")).to_have_text("Sessions withheld")


@viewer_only
def test_real_interviews_have_one_label_in_the_viewer(page):
    open_fragment(page, "trajectories")
    page.select_option("[name=release]", "<i>real")
    expect(page.locator(".turn").first).to_contain_text(FIRST_REAL_WORDS)
    expect(page.locator(".scores thead th")).to_have_text(["Item, 0 to 3", "PHQ-8"])
    expect(page.locator(".scores tbody td")).to_have_text(["–"] * 8)
    expect(page.locator("#detail")).not_to_contain_text("Hidden state")
    expect(page.locator("#flag")).to_have_count(0)


@offline_only
def test_the_leaderboard_is_ranked_and_downloads_as_numbers(page, study):
    open_fragment(page, "methods")
    methods = page.locator("#methods .card").first
    expect(methods.locator("table").first.locator("tbody th")).to_have_text([BEST_METHOD, "constant"])
    expect(methods.locator("table").nth(1)).to_contain_text("global_median")
    expect(methods.locator(".conclusion")).to_contain_text(f"{BEST_METHOD} has the lowest MAE")
    verb = "beats" if study.leaderboard.entries[0].beats_control else "is not shown to beat"
    expect(methods.locator(".conclusion")).to_contain_text(f"It {verb} the best metadata control")
    expect(methods.locator(".conclusion")).to_contain_text("best transcript control, counselor_only")
    expect(methods.locator("table").nth(2).locator("thead")).to_contain_text("SensitivityFalse alarms")
    expect(methods.locator("details", has_text="MAE across releases").first).to_contain_text("12 clients left out")

    rows = list(csv.DictReader(download_file(page, methods.get_by_text("Download CSV").first).splitlines()))
    assert [(row["#"], row["Method"]) for row in rows] == [("1", f"'{BEST_METHOD}"), ("2", "constant")]
    mae = study.leaderboard.entries[1].score.overall["mae"]
    assert [float(rows[1][key]) for key in ("MAE", "MAE low", "MAE n")] == [mae.value, mae.low, mae.rows]
    for figure, texts in (("#methods", {"1", "Control"}), ("#labels", {"Visit"})):
        svg = ElementTree.fromstring(download_file(page, page.locator(figure).get_by_text("Download SVG").first))
        assert texts <= {element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")}

    open_fragment(page, f"run={study.read_run_id}&session=2")
    turns = list(csv.DictReader(download_file(page, page.get_by_text("Transcript as CSV")).splitlines()))
    assert (turns[0]["Text"], turns[SLEEP_TURN - 1]["Evidence for"]) == (f"'{MARKUP_TEXT}", "Sleep")


@offline_only
def test_print_has_whole_sessions(page, study):
    open_fragment(page, f"run={study.read_run_id}&session=all")
    page.emulate_media(media="print")
    expect(page.locator(".turn:visible")).to_have_count(3 * TURN_COUNT)
    expect(page.locator("#sidebar")).to_be_hidden()
    clipped_count = """[...document.querySelectorAll("main *")].filter((element) =>
        getComputedStyle(element).overflowY !== "visible" && element.scrollHeight > element.clientHeight + 1
        && element.querySelector(".turn, table")).length"""
    assert page.evaluate(clipped_count) == 0


@offline_only
def test_a_narrow_window_cuts_nothing(page, study):
    page.set_viewport_size(NARROW_WINDOW)
    open_fragment(page, "verdict")
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW_WINDOW["width"]
    badge_edges = page.locator("#verdict .badge").evaluate_all("all => all.map(e => e.getBoundingClientRect().right)")
    assert 0 < max(badge_edges) < NARROW_WINDOW["width"]
    plot_scales = page.locator("img:visible").evaluate_all("all => all.map(image => image.width / image.naturalWidth)")
    assert min(plot_scales) * 13.3 >= 9.5, "the plots' text is 13.3 px at full size"
    open_fragment(page, "trajectories")
    page.locator(".run").nth(1).click()
    expect(page.locator("#detail h1")).to_be_in_viewport()
    page.select_option("#compare", index=1)
    expect(page.locator(".turn")).to_have_count(2 * TURN_COUNT)
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW_WINDOW["width"]


@offline_only
def test_the_keyboard_reaches_a_session_in_a_few_steps(page, study):
    open_fragment(page, "trajectories")
    page.reload()
    expect(page.locator(".turn")).to_have_count(TURN_COUNT)
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#detail")).to_be_focused()
    for key in ("Shift+Tab", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect_session(page, study.sampled_run_ids[1], 1)
    page.keyboard.press("Tab")
    expect(page.locator("#previous-run")).to_be_focused()


@pytest.mark.parametrize(("color_scheme", "background"), [("light", "rgb(244, 246, 249)"), ("dark", "rgb(18, 23, 29)")])
@viewer_only
def test_axe_finds_no_violation(page, study, color_scheme, background):
    def check_accessibility(selector=None):
        # Only contrast depends on the theme.
        options = {"runOnly": ["color-contrast"]} if color_scheme == "dark" else {}
        results = Axe().run(page, selector, {"resultTypes": ["violations"]} | options)
        assert results.violations_count == 0, results.generate_report()

    page.emulate_media(color_scheme=color_scheme)
    expect(page.locator("body")).to_have_css("background-color", background)
    open_fragment(page, f"run={study.read_run_id}&session=2&turn={SLEEP_TURN}&q=sleep&split=test&compare=july")
    expect(page.locator("#match-count")).to_contain_text("turns in")
    expect(page.locator(".turn[aria-current]")).to_be_in_viewport()
    page.evaluate("scrollTo(0, 0)")
    check_accessibility()
    page.locator("#flag").click()
    check_accessibility("#flag-dialog")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Verdict").click()
    expect(page.locator(".verdict")).to_have_count(2, timeout=60_000)
    check_accessibility()


@viewer_only
def test_the_viewer_asks_for_its_password_and_then_opens_the_link(page, viewer, study):
    open_fragment(page, f"run={study.read_run_id}&session=3")
    page.evaluate("localStorage.clear()")
    page.reload()
    for password in ("wrong ü", viewer.password):
        expect(page.locator("#login")).to_be_visible()
        expect(page.locator(".run")).to_have_count(0)
        with page.expect_response("**/api/status"):
            page.fill("#password", password)
            page.keyboard.press("Enter")
    expect_session(page, study.read_run_id, 3)
    assert page.context.cookies() == []


@viewer_only
def test_a_note_survives_a_failed_save_and_a_reload(page, study, monkeypatch):
    def fail_write(*_):
        raise RunError("the disk is full")

    open_fragment(page, f"run={study.read_run_id}&session=2&turn={SLEEP_TURN}")
    page.locator("#flag-turn").click()
    page.fill("#flag-note", MARKUP_TEXT)
    with monkeypatch.context() as patch:
        patch.setattr(DirectoryStore, "put", fail_write)
        page.locator("#flag-save").click()
        expect(page.locator("#flag-error")).to_contain_text("the disk is full")
    page.reload()
    page.locator("#flag-turn").click()
    expect(page.locator("#flag-note")).to_have_value(MARKUP_TEXT)
    page.locator("#flag-save").click()
    expect(page.locator(".flag-history.flagged p")).to_have_text(MARKUP_TEXT)
    (flag,) = longcounsel.read_flags(study.root / "june")
    assert (flag.run_id, flag.status) == (study.read_run_id, "flagged")
    assert [(event.note, event.session, event.turn) for event in flag.events] == [(MARKUP_TEXT, 2, SLEEP_TURN)]

    open_fragment(page, "show=flagged")
    expect(page.locator(".run")).to_have_count(1)
    page.locator("#clear-flag").click()
    page.locator("#flag-save").click()
    expect(page.locator(".run")).to_have_count(0)
    expect(page.locator(".flag-history.cleared p").first).to_have_text(MARKUP_TEXT)


@viewer_only
def test_a_run_in_progress_gains_sessions_without_a_reload(page, study):
    run_id = study.july.plan[0].run_id
    open_fragment(page, f"release=july&run={run_id}&session=2")
    expect(page.locator("#detail h1")).to_have_text(f"{run_id} unfinished")
    expect(page.locator("#progress")).to_contain_text("july: a run is in progress, at 179 of 180 sessions")
    page.locator("#runs .more").click()
    study.july.store.put(*study.pending)
    Progress(sessions_planned=180, sessions_done=180).save(study.july.store)
    expect(page.locator("#detail h1")).to_have_text(f"{run_id} unpublished")
    expect_session(page, run_id, 2)
    expect(page.locator(".run")).to_have_count(DATASET["trajectories"])
