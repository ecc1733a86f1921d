"""Whole editions whose roles are on different servers and engines."""

import json
import os
import signal
from collections import Counter

import psutil
import pytest

from benchmarks.simulator.server import run_simulated_server
from longcounsel import load_release, verify_release
from longcounsel.edition.accounting.ledger import read_ledger
from longcounsel.store import DirectoryStore
from tests.support.harness import Cli, SimulatedVllmEngine, wait_until, write_config
from tests.support.provider_session import build_model_section
from tests.support.providers import AnthropicImitation, DeepSeekImitation, serve_http_proxy, serve_provider
from tests.support.scripted_judge import serve_judge

pytestmark = pytest.mark.slow


def list_first_prompts(bodies):
    return [json.dumps(body.get("system") or body["messages"][0]) for body in bodies]


class InflatingImitation(DeepSeekImitation):
    """While `is_inflating`, it reports a hundred times the prompt tokens of a session's request."""

    is_inflating = True

    def build_completion(self, body):
        completion = super().build_completion(body)
        if self.is_inflating and "You are a counselor" in str(body):
            completion["usage"] = {"prompt_tokens": 100 * completion["usage"]["prompt_tokens"], "completion_tokens": 9}
        return completion


@pytest.mark.long
def test_three_servers_make_one_edition_that_outlasts_the_default_cap_and_kill_9(prefect_api, tmp_path):
    output_directory = tmp_path / "out"
    with (
        serve_provider(InflatingImitation(api_key="counselor-key")) as counselor,
        serve_http_proxy(counselor.port) as proxy,
        serve_provider(AnthropicImitation(api_key="client-key")) as client,
        serve_judge() as judge,
    ):
        roles = {
            "counselor": build_model_section(
                counselor,
                "COUNSELOR_KEY",
                urls=[counselor.build_url("api.example.test")],
                prices={"input": 7, "output": 7},
            ),
            "judge": {"name": "scripted", "urls": [judge.url]},
        }
        config_path = write_config(
            tmp_path,
            model=build_model_section(client, "CLIENT_KEY"),
            roles=roles,
            dataset={"trajectories": 6, "sessions": 2},
            audit={"reader_sessions": 4},
            prices={"input": 0, "output": 0},
            run={"max_in_flight": 2, "detect_truncation": False},
        )
        cli = Cli(
            PREFECT_API_URL=prefect_api, http_proxy=proxy.url, COUNSELOR_KEY="counselor-key", CLIENT_KEY="client-key"
        )
        arguments = ["run", config_path, "--out", output_directory]
        stderr = cli(*arguments, status=1).stderr
        assert 0 <= stderr.index("Estimate for deepseek-flash") < stderr.index("top_p is not applied")
        assert ("3 times the estimate" in stderr, "Estimate for claude" in stderr) == (True, False)

        counselor.imitation.is_inflating = False
        arguments += ["--set", "run.max_total_tokens=100000000"]
        with cli.start_process(*arguments) as process:
            wait_until(lambda: len(list(output_directory.glob("sessions/*"))) >= 3 or process.poll() is not None)
            process.kill()
        assert len(list(output_directory.glob("sessions/*"))) < 12
        cli(*arguments)
        cost = json.loads(cli("status", output_directory, "--json").stdout)["cost"]

    assert verify_release(output_directory) == []
    manifest = load_release(output_directory).manifest
    assert manifest.counts["sessions"] == 12
    assert {role: (entry.name, entry.api) for role, entry in manifest.models.items()} == {
        "counselor": ("deepseek-flash", "openai"),
        "client": ("claude-sonnet-4-6", "anthropic"),
        "judge": ("scripted", "openai"),
    }
    assert set(manifest.models["client"].unapplied_settings) == {"top_p", "seed", "logprobs"}
    assert (manifest.quality["dialogue_checked"], manifest.versions["model"]) == (
        True,
        "deepseek-flash and claude-sonnet-4-6",
    )
    card = (output_directory / "release/README.md").read_text()
    assert ("| judge | scripted |" in card, "example.test" in card + manifest.model_dump_json()) == (True, False)

    for server, own_prompt, other_prompt, other_key in (
        (counselor, "You are a counselor", "You are a person", "client-key"),
        (client, "You are a person", "You are a counselor", "counselor-key"),
    ):
        bodies = [record.body for record in server.requests if record.method == "POST" and record.status == 200]
        assert {own_prompt in prompt for prompt in list_first_prompts(bodies)} == {True, False}
        assert not any(other_prompt in prompt for prompt in list_first_prompts(bodies))
        assert not any(other_key in str(dict(record.headers)) for record in server.requests)
        # Each stop repeats at most the calls in flight: those of two sessions. No test request is repeated.
        assert sum(count - 1 for count in Counter(map(json.dumps, bodies)).values()) <= 2 * 2 * 3
    entries = read_ledger(DirectoryStore(output_directory)).entries
    counselor_tokens = sum(entry.usage.tokens for entry in entries if entry.section == "roles.counselor")
    assert cost == pytest.approx(7 * counselor_tokens / 1e6)


@pytest.mark.optin
def test_two_vllm_models_share_the_gpus_and_a_lost_peer_loses_no_work(cli, tmp_path):
    engine = SimulatedVllmEngine(tmp_path, "--time-scale", "0.3")
    counselor_engine = SimulatedVllmEngine(tmp_path, "--time-scale", "0.3")
    counselor = {"name": "counselor", "vllm": counselor_engine.sections["vllm"] | {"replicas": 2}}
    with run_simulated_server() as judge:
        sections = engine.sections | {"vllm": engine.sections["vllm"] | {"replicas": 2}}
        roles = {"counselor": counselor, "judge": {"urls": [judge.url]}}
        config_path = write_config(tmp_path, **sections, roles=roles, dataset={"trajectories": 24})
        with cli.start_process("run", config_path, "--out", tmp_path / "out") as process:
            wait_until(lambda: counselor_engine.count_calls() > 40 or process.poll() is not None)
            first_server, second_server = counselor_engine.list_live_processes()
            worker = psutil.Process(second_server.ppid())
            os.kill(first_server.pid, signal.SIGKILL)
            worker.kill()
            stderr = process.communicate()[1]
    assert process.returncode == 0, stderr
    assert stderr.count("counselor replica") >= 2
    release = load_release(tmp_path / "out")
    assert (len(release.sessions), len(release.manifest.gpus)) == (72, 4)
    gpus = [{stats["cuda_visible_devices"] for stats in each.read_stats()} for each in (engine, counselor_engine)]
    assert not gpus[0] & gpus[1]
    assert engine.list_live_processes() == counselor_engine.list_live_processes() == []
