"""`longcounsel doctor`, and the checks that a run makes itself."""

import asyncio
import json

import pytest

from benchmarks.simulator.server import run_simulated_server
from longcounsel.config import Config
from longcounsel.errors import RunError
from longcounsel.infra.diagnostics import model_checks
from longcounsel.infra.diagnostics.doctor import diagnose_config
from longcounsel.infra.diagnostics.preflight import check_local_engine
from longcounsel.store import DirectoryStore
from tests.support.harness import Cli, write_config
from tests.support.provider_session import KEY_VARIABLE, build_model_section
from tests.support.providers import (
    GeminiImitation,
    OpenRouterImitation,
    ProviderImitation,
    SerialImitation,
    serve_provider,
)


def diagnose_sections(directory, **sections):
    """Return the results for the config with `sections`, by check name."""
    groups = asyncio.run(diagnose_config(Config.model_validate(sections), DirectoryStore(directory / "out")))
    return {result.name: result for results in groups.values() for result in results}


def list_failures(results):
    return [name for name, result in results.items() if result.status == "failed"]


def test_the_command_passes_a_working_setup_and_names_each_failing_role(tmp_path):
    with serve_provider(GeminiImitation()) as server, serve_provider(ProviderImitation(api_key="other")) as judge:
        config_path = write_config(tmp_path, model=build_model_section(server))
        cli = Cli(**{KEY_VARIABLE: server.api_key, "PYTHONPROFILEIMPORTTIME": "1"})
        result = cli("doctor", config_path, cwd=tmp_path)
        roles = {"judge": build_model_section(judge), "counselor": {"api_key_env": "UNSET_KEY"}}
        report = json.loads(
            cli("doctor", config_path, "--json", "--set", f"roles={roles}", cwd=tmp_path, status=1).stdout
        )
    for expected_text in (
        "accepts the key",
        "seed is not applied",
        "a PHQ-8 total of",
        "it took a prompt of",
        "No check failed",
    ):
        assert expected_text in result.stdout
    assert not any(line.endswith((" prefect", " ray")) for line in result.stderr.splitlines())
    failures = [check["detail"] for check in report["checks"] if check["status"] == "failed"]
    assert [
        report["passed"],
        "roles.counselor.api_key_env" in failures[0],
        "roles.judge.api_key_env" in failures[1],
    ] == [False, True, True]
    assert list(tmp_path.iterdir()) == [config_path]


@pytest.mark.parametrize(("context_length", "expected_status"), [(2048, "failed"), (6000, "warning"), (32_768, "ok")])
def test_a_reported_context_is_compared_with_the_longest_session(tmp_path, context_length, expected_status):
    with serve_provider(OpenRouterImitation(api_key=None, context_length=context_length)) as server:
        assert diagnose_sections(tmp_path, model=build_model_section(server))["Context"].status == expected_status


def test_an_unreported_context_is_found_by_a_long_prompt(tmp_path):
    class TruncatingImitation(ProviderImitation):
        def build_completion(self, body):
            completion = super().build_completion(body)
            return completion | {"usage": {"prompt_tokens": min(completion["usage"]["prompt_tokens"], 3000)}}

    with serve_provider(TruncatingImitation(api_key=None)) as server:
        results = diagnose_sections(tmp_path, model=build_model_section(server))
    assert (list_failures(results), "OLLAMA_CONTEXT_LENGTH" in results["Context"].detail) == (["Context"], True)


def test_a_model_that_cannot_fill_in_a_form_fails(tmp_path):
    with run_simulated_server(spoil="bothered by") as server:
        results = diagnose_sections(tmp_path, model={"engine": "endpoint", "name": server.model, "urls": [server.url]})
    assert (list_failures(results), "stronger model" in results["Form"].remedy) == (["Form"], True)


@pytest.mark.parametrize(("seconds_per_request", "expected_status"), [(0.5, "warning"), (5, "failed")])
def test_a_slow_server_ends_at_the_timeout(tmp_path, monkeypatch, seconds_per_request, expected_status):
    monkeypatch.setattr(model_checks, "_TIMEOUT_SECONDS", 2)
    with serve_provider(SerialImitation(seconds_per_request=seconds_per_request)) as server:
        assert diagnose_sections(tmp_path, model=build_model_section(server))["Speed"].status == expected_status


def test_a_missing_source_and_a_foreign_directory_fail_without_hiding_the_other_checks(tmp_path):
    with serve_provider(ProviderImitation(api_key=None)) as server:
        results = diagnose_sections(tmp_path, model=build_model_section(server), sources={"cues": "absent.yaml"})
        assert (list_failures(results), results["Server"].status) == (["Sources"], "ok")
        DirectoryStore(tmp_path / "out").put("config.json", b"{}")
        assert list_failures(diagnose_sections(tmp_path, model=build_model_section(server))) == ["Edition"]


def test_a_run_refuses_a_short_vllm_context_before_it_installs_anything():
    config = Config.model_validate({"roles": {"judge": {"engine": "vllm", "vllm": {"flags": "--max-model-len 1024"}}}})
    judge_setup = config.list_model_setups()[-1]
    check_local_engine(judge_setup, 1200)
    with pytest.raises(RunError, match=r"roles\.judge: .*1,024 tokens, and the longest session needs about 5,000"):
        check_local_engine(judge_setup, 5000)
