"""A client for the Prefect API calls that the UI makes, and a webhook server that records notifications."""

import contextlib
import json
import os
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import httpx

from tests.support.harness import wait_until

LENIENT_AUDIT_SETTINGS = {"max_total_mae": 24, "max_change_mae": 48}
"""Audit settings with which the simulated server's random answers pass."""
PASSWORD_FILES = {}
"""The password file for each API URL, as printed by the `ui` and `schedule` commands."""


class PrefectHistoryClient:
    def __init__(self, api_url, password=None):
        if not password and api_url in PASSWORD_FILES:
            password = PASSWORD_FILES[api_url].read_text().strip()
        self.password = password or os.environ["PREFECT_API_AUTH_STRING"]
        credentials = tuple(self.password.split(":", 1))
        self.api = httpx.Client(base_url=api_url, auth=credentials, timeout=60, trust_env=False)

    def find_objects(self, object_type, **filters):
        return self.api.post(f"/{object_type}/filter", json=filters).raise_for_status().json()

    def list_runs(self, name=""):
        """Return the started flow runs whose name contains `name`, oldest first."""
        runs = self.find_objects(
            "flow_runs", flow_runs={"name": {"like_": name}} if name else {}, sort="START_TIME_ASC"
        )
        return [run for run in runs if run["start_time"]]

    def read_run(self, run):
        return self.api.get(f"/flow_runs/{run['id']}").json()

    def wait_for_state(self, run, state_type):
        return wait_until(
            lambda: (current_run := self.read_run(run))["state_type"] == state_type and current_run, timeout=240
        )

    def list_run_objects(self, run, object_type):
        return self.find_objects(object_type, flow_runs={"id": {"any_": [run["id"]]}})

    def count_task_states(self, run):
        return Counter(task["state_type"] for task in self.list_run_objects(run, "task_runs"))

    def read_artifacts(self, run):
        artifacts = self.list_run_objects(run, "artifacts")
        assert len({artifact["key"] for artifact in artifacts}) == len(artifacts)
        return {
            artifact["key"]: json.loads(artifact["data"]) if artifact["type"] == "table" else artifact["data"]
            for artifact in artifacts
        }

    def read_log(self, run):
        return "\n".join(
            entry["message"] for entry in self.find_objects("logs", logs={"flow_run_id": {"any_": [run["id"]]}})
        )

    def dump_run(self, run):
        objects = [
            self.read_run(run),
            self.list_run_objects(run, "task_runs"),
            self.list_run_objects(run, "artifacts"),
            self.list_run_objects(run, "deployments"),
        ]
        return json.dumps(objects) + self.read_log(run)

    def cancel_run(self, run):
        self._set_state(run, "CANCELLING", "Cancelling")

    def retry_run(self, run):
        self._set_state(run, "SCHEDULED", "AwaitingRetry")

    def _set_state(self, run, state_type, state_name):
        body = {"state": {"type": state_type, "name": state_name}, "force": True}
        self.api.post(f"/flow_runs/{run['id']}/set_state", json=body).raise_for_status()


@contextlib.contextmanager
def start_command(cli, *arguments, **options):
    """Yield the process of a `cli` command with `arguments`. On exit, send it SIGTERM if it is still running."""
    with cli.start_process(*arguments, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.communicate(timeout=120)


def read_api_url(process):
    """Return the API URL that `process` prints, and add its password file to `PASSWORD_FILES`."""
    line = process.stdout.readline()
    assert line, process.stderr.read()
    api_url = re.search(r"http://127\.0\.0\.1:\d+", line)[0] + "/api"
    assert get_anonymous_status(api_url) == 401
    PASSWORD_FILES[api_url] = Path(re.fullmatch(r"Log in with the password in (.+)\n", process.stdout.readline())[1])
    return api_url


def get_anonymous_status(api_url):
    return httpx.post(f"{api_url}/flow_runs/filter", trust_env=False).status_code


@contextlib.contextmanager
def serve_webhook():
    notifications = []

    class WebhookHandler(BaseHTTPRequestHandler):
        def do_POST(self):
            notifications.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), WebhookHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/hook/marked-secret"
        try:
            yield SimpleNamespace(
                url=url, notices=notifications, events=lambda: [notification["event"] for notification in notifications]
            )
        finally:
            server.shutdown()
