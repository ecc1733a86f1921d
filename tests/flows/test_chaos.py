"""Kills, suspensions and faults at random times must not change the release or omit usage from the ledger."""

import asyncio
import random
import time
import uuid

import psutil
import pytest

from benchmarks.simulator.server import run_simulated_server
from longcounsel import Release, load_release, verify_release
from longcounsel.config.loader import load_config
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.session import generate_session
from longcounsel.edition.accounting.ledger import read_ledger
from longcounsel.edition.planning import split_plan
from longcounsel.edition.records import TrajectoryRecord
from longcounsel.edition.snapshot import start_edition
from longcounsel.infra.admission.spending import ALLOWANCE_SECONDS
from longcounsel.infra.stores import open_store
from longcounsel.release.tables import build_session_rows, build_session_table
from tests.support.harness import (
    FAILED_CONTROL_CALLS,
    PROBE_CALLS,
    Cli,
    SimulatedVllmEngine,
    suspend_process,
    wait_until,
    wait_until_idle,
)
from tests.support.provider_session import build_permissive_capabilities, open_probed_model
from tests.support.s3_proxy import serve_s3_proxy

pytestmark = pytest.mark.slow
FAULT_FLAGS = ("--fault-rate", "0.1", "--hang-seconds", "1", "--spoil-rate", "0.05", "--time-scale", "0.5")
KILL_EVENTS = ("driver", "actor", "server")
MAX_CALLS_IN_FLIGHT = 4
"""Per trajectory: two notes and two self-reports."""


def generate_reference_release(edition, trajectories):
    """Return the release of `trajectories` and its call count, generated without a pool, journal or checkpoints."""
    resources = SessionResources(edition.config, edition.sources)
    splits = split_plan(trajectories, edition.assignment, edition.config.split)

    async def generate_release(url):
        config = edition.config.model_copy(update={"model": edition.config.model.model_copy(update={"urls": (url,)})})
        rows = []
        async with open_probed_model(config, build_permissive_capabilities()) as (_, model):
            for trajectory in trajectories:
                record = TrajectoryRecord(trajectory, ())
                while not record.is_complete:
                    session = await generate_session(resources, record, model)
                    record = TrajectoryRecord(trajectory, (*record.sessions, session))
                rows += build_session_rows(record, splits[trajectory.run_id])
        return Release.from_table(build_session_table(rows))

    with run_simulated_server(spoil_rate=0.05) as server:
        return asyncio.run(generate_release(server.url)), server.get_stats()[
            "calls"
        ] + PROBE_CALLS + FAILED_CONTROL_CALLS


class ChaosRun:
    """An edition on two simulated replicas, which always refuse the prompts of its first client."""

    def __init__(self, cli, output_location, tmp_path, dataset, waits_for_lease=True):
        self.cli = cli
        self.store = open_store(output_location)
        self.tmp_path = tmp_path
        self.waits_for_lease = waits_for_lease
        self.engine = SimulatedVllmEngine(tmp_path, *FAULT_FLAGS)
        self.engine.sections["filter"] = {"max_dropped": 0.25}
        config = load_config(str(self.engine.write_engine_config(dataset)))
        self.edition, _ = start_edition(config, open_store(tmp_path / "unused"))
        refused_profile = self.edition.profiles[self.edition.plan[0].profile_id]
        self.engine.sections["vllm"]["flags"] += ["--poison", refused_profile.intake[:24]]
        self.config_path = self.engine.write_engine_config(dataset, replicas=2, use_gpus=False)
        self.marker = uuid.uuid4().hex

    def start_driver(self):
        """Start the driver with an empty cache and working directory, to simulate a new machine."""
        home_directory = self.tmp_path / uuid.uuid4().hex
        home_directory.mkdir()
        env = {"CHAOS_MARK": self.marker, "LONGCOUNSEL_CACHE": str(home_directory)}
        with (self.tmp_path / "log").open("a") as log_file:
            arguments = ("run", self.config_path, "--out", self.store)
            self.driver = self.cli.start_process(
                *arguments, env=env, cwd=home_directory, stdout=log_file, stderr=log_file
            )

    def wait_until(self, condition):
        wait_until(lambda: condition() or self.driver.poll() is not None, 400)
        assert self.driver.poll() is None, (self.tmp_path / "log").read_text()

    def has_processes(self):
        environments = (process.info["environ"] or {} for process in psutil.process_iter(["environ"]))
        return self.engine.list_live_processes() or any(
            environment.get("CHAOS_MARK") == self.marker for environment in environments
        )

    def restart_driver(self):
        self.driver.kill()
        self.driver.wait()
        wait_until(lambda: not self.has_processes(), timeout=60)
        if not self.waits_for_lease:
            self.store.delete("lock")
        self.start_driver()

    def apply_event(self, event, rng, proxy):
        if event == "driver":
            self.restart_driver()
        elif event == "suspension":
            with suspend_process(self.driver):
                time.sleep(ALLOWANCE_SECONDS + 1)
                call_count = self.engine.count_calls()
                wait_until_idle(self.engine.count_calls, idle_seconds=2)
                assert self.engine.count_calls() - call_count <= len(self.edition.plan) * MAX_CALLS_IN_FLIGHT
        elif event == "outage":
            proxy.start_outage(12)
            time.sleep(12)
            assert proxy.refused_count
        else:
            server = rng.choice(self.engine.list_live_processes())
            (server if event == "server" else server.parent()).kill()
            wait_until(lambda: server not in self.engine.list_live_processes())

    def run_events(self, events, seed, proxy=None):
        """Apply `events` in order, kill the driver as it publishes, and check the release.

        Return the number of calls beyond those of an uninterrupted run.
        """
        rng = random.Random(seed)
        expected_release, required_count = generate_reference_release(self.edition, self.edition.plan[1:])
        event_call_counts = sorted(rng.uniform(0.05, 0.7) * required_count for _ in events)
        self.start_driver()
        try:
            for event, event_call_count in zip(events, event_call_counts, strict=True):
                call_threshold = max(event_call_count, self.engine.count_calls() + 1)
                self.wait_until(
                    lambda call_threshold=call_threshold: (
                        self.engine.count_calls() > call_threshold and self.engine.list_live_processes()
                    )
                )
                self.apply_event(event, rng, proxy)
            self.wait_until(lambda: {"release.staged", "release"} & set(self.store.list_directories()))
            self.restart_driver()
            assert self.driver.wait() == 0, (self.tmp_path / "log").read_text()
        finally:
            self.driver.kill()
        wait_until(lambda: not self.has_processes(), timeout=30)

        release = load_release(self.store)
        assert verify_release(self.store) == []
        assert list(release.manifest.dropped) == [self.edition.plan[0].run_id]
        assert release.turns.equals(expected_release.turns)
        assert release.sessions.equals(expected_release.sessions)
        extra_count = self.engine.count_calls() - required_count
        unrecorded_count = self.engine.count_calls() - read_ledger(self.store).sum_usage().calls
        print(
            f"\n{self.store}: {extra_count} calls beyond {required_count}, {unrecorded_count} missing from the ledger"
        )
        kill_count = sum(event in KILL_EVENTS for event in events)
        assert 0 <= unrecorded_count <= kill_count * len(self.edition.plan) * MAX_CALLS_IN_FLIGHT
        return extra_count


@pytest.mark.long
def test_kills_and_a_suspension_in_a_directory_repeat_only_calls_in_flight(tmp_path):
    run = ChaosRun(Cli(), tmp_path / "out", tmp_path, {"trajectories": 8})
    assert 0 <= run.run_events([*KILL_EVENTS, "suspension"], seed=1) <= 3 * 8 * MAX_CALLS_IN_FLIGHT


@pytest.mark.optin
def test_a_run_on_s3_outlasts_an_outage_and_resumes_from_an_empty_disk(cli, s3_url, tmp_path):
    with serve_s3_proxy() as proxy:
        # Workers of the shared cluster would bypass the proxy.
        proxied_cli = Cli(**cli.env | {"RAY_ADDRESS": "", "AWS_ENDPOINT_URL": proxy.url})
        run = ChaosRun(proxied_cli, s3_url, tmp_path, {"trajectories": 5, "sessions": 2}, waits_for_lease=False)
        run.run_events(["outage", "driver"], seed=2, proxy=proxy)
    assert cli("status", s3_url).stdout.startswith("complete: 8 of 10")


@pytest.mark.optin
@pytest.mark.timeout(2400)
@pytest.mark.parametrize("location", ["directory", "s3"])
def test_twenty_kills(request, tmp_path, location):
    is_s3 = location == "s3"
    output_location = request.getfixturevalue("s3_url") if is_s3 else tmp_path / "out"
    events = ["driver"] * 6 + ["actor"] * 7 + ["server"] * 7 + ["suspension"] * 2 + ["outage"] * 2 * is_s3
    random.Random(3).shuffle(events)
    with serve_s3_proxy() as proxy:
        dataset = {"trajectories": 24, "sessions": 5, "exchanges": 10}
        extra_count = ChaosRun(Cli(AWS_ENDPOINT_URL=proxy.url), output_location, tmp_path, dataset).run_events(
            events, 3, proxy
        )
    assert is_s3 or extra_count <= 20 * 24 * MAX_CALLS_IN_FLIGHT
