"""The Prefect UI in Chromium. With SCREENSHOT=docs/images/prefect.png, the test also saves the docs' screenshot."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.simulator.server import run_simulated_server
from longcounsel import verify_release
from longcounsel.edition.records import Drop, Rejection
from longcounsel.edition.snapshot import open_edition
from longcounsel.infra.stores import open_store
from tests.flows.test_history import HANGING_FAULT_SETTINGS, LONG_OUTAGE_TIMEOUT_SETTINGS, wait_for_requests
from tests.flows.test_schedule import LEAP_DAY_CRON_ARGUMENTS, wait_for_first_run
from tests.support.harness import Cli, wait_until, write_config
from tests.support.prefect_history import LENIENT_AUDIT_SETTINGS, PrefectHistoryClient, read_api_url, start_command

pytestmark = [pytest.mark.optin, pytest.mark.timeout(900)]
MARKUP = '<img src="/planted.png"> ![x](/planted.png) **bold**'


@pytest.fixture
def page():
    """A browser page that blocks requests beyond loopback or for the image in `MARKUP`, and fails the test on any."""
    blocked_urls = []

    def filter_request(route):
        url = route.request.url
        if urlsplit(url).hostname == "127.0.0.1" and "planted" not in url:
            return route.continue_()
        blocked_urls.append(url)
        route.abort()

    with sync_playwright() as playwright:
        resolver_flag = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[resolver_flag])
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(90_000)
        page.route(lambda url: urlsplit(url).hostname != "127.0.0.1" or "planted" in url, filter_request)
        page.on(
            "websocket", lambda socket: urlsplit(socket.url).hostname == "127.0.0.1" or blocked_urls.append(socket.url)
        )
        yield page
    assert blocked_urls == []


def log_in(page, page_url, password):
    page.goto(page_url)
    for entered_password in ("admin:wrong", password):
        page.get_by_placeholder("admin:pass").fill(entered_password)
        page.get_by_role("button", name="Login").click()
        if entered_password != password:
            expect(page.get_by_text("Invalid credentials")).to_be_visible(timeout=90_000)
    page.wait_for_url(lambda url: urlsplit(url).path.endswith(urlsplit(page_url).path))


def click_menu_action(page, page_url, action):
    page.goto(page_url)
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name=action, exact=True).click()
    dialog = page.get_by_role("dialog").or_(page.get_by_role("alertdialog"))
    dialog.get_by_role("button", name={"Cancel": "Cancel Flow Run"}.get(action, action)).click()
    expect(dialog).to_be_hidden(timeout=90_000)
    page.goto("about:blank")


def test_cancel_stops_a_scheduled_or_a_plain_run_and_retry_resumes(page, ray_address, tmp_path):
    cli = Cli(LONGCOUNSEL_HOME=str(tmp_path / "home"), RAY_ADDRESS=ray_address)
    root = tmp_path / "monthly"
    with run_simulated_server(time_scale=0.3, spoil_rate=0.01) as server:
        dataset = {"trajectories": 12, "sessions": 5, "exchanges": 6}
        run_settings = LONG_OUTAGE_TIMEOUT_SETTINGS | {"max_in_flight": 2}
        config_path = write_config(
            tmp_path,
            server,
            dataset=dataset,
            audit=LENIENT_AUDIT_SETTINGS,
            run=run_settings,
            filter={"max_dropped": 0.5},
        )
        with start_command(
            cli, "schedule", config_path, *LEAP_DAY_CRON_ARGUMENTS, "--out", root, "--now"
        ) as schedule_process:
            api_url = read_api_url(schedule_process)
            history = PrefectHistoryClient(api_url)
            run = wait_for_first_run(history, "monthly")
            page_url = f"{api_url.removesuffix('/api')}/runs/flow-run/{run['id']}"
            wait_until(lambda: history.read_artifacts(run).get("progress", 0) > 30, timeout=300)
            server.configure_faults(**HANGING_FAULT_SETTINGS)
            log_in(page, page_url, history.password)
            page.goto(f"{page_url}?tab=Task Runs")
            expect(page.get_by_text(" session ").first).to_be_visible(timeout=90_000)
            page.wait_for_timeout(15_000)  # the graph renders slowly without a GPU
            page.screenshot(path=os.environ.get("SCREENSHOT") or tmp_path / "running.png")

            click_menu_action(page, page_url, "Cancel")
            run = history.wait_for_state(run, "CANCELLED")
            assert not {"RUNNING", "PENDING"} & set(history.count_task_states(run))
            assert "RolledBack" not in {task["state_name"] for task in history.list_run_objects(run, "task_runs")}
            modification_times = {path: path.stat().st_mtime_ns for path in root.glob("*/sessions/*")}
            assert 18 <= len(modification_times) < 60

            edition = open_edition(open_store(root / run["name"]))
            incomplete_record = next(record for record in edition.read_records(edition.plan) if not record.is_complete)
            edition.save_drop(
                Drop(incomplete_record.trajectory.run_id, 5, "why", (Rejection("client/t1", "why", MARKUP),))
            )
            server.configure_faults(fail=None)
            click_menu_action(page, page_url, "Retry")
            # One dropped trajectory in twelve fails a gate.
            assert "Trajectories dropped" in history.wait_for_state(run, "FAILED")["state"]["message"]
            assert verify_release(root / run["name"]) == []
            assert modification_times == {path: path.stat().st_mtime_ns for path in modification_times}
            assert server.get_stats()["repeated"] <= 2

            [failures_artifact] = [
                artifact for artifact in history.list_run_objects(run, "artifacts") if artifact["key"] == "failures"
            ]
            page.goto(f"{api_url.removesuffix('/api')}/artifacts/artifact/{failures_artifact['id']}")
            page.wait_for_timeout(5000)
            page.screenshot(path=tmp_path / "failures.png")
            expect(page.get_by_text(MARKUP).first).to_be_visible(timeout=30_000)
            for path in ("dashboard", "deployments", "work-pools/create"):
                page.goto(f"{api_url.removesuffix('/api')}/{path}")
                page.wait_for_timeout(3000)

            server.configure_faults(**HANGING_FAULT_SETTINGS)
            with start_command(cli, "run", config_path, "--out", tmp_path / "plain") as plain_process:
                wait_for_requests(server)
                [run] = history.list_runs("plain")
                click_menu_action(page, f"{page_url.rpartition('/')[0]}/{run['id']}", "Cancel")
                assert plain_process.wait() == 1
            assert history.read_run(run)["state_type"] == "CANCELLED"
