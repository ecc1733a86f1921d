"""Tests of config loading, presets and config validation errors."""

import json
import subprocess
import sys

import pytest

from longcounsel.config import Config
from longcounsel.config.loader import build_config, list_presets, load_config
from longcounsel.errors import InputError
from tests.support.harness import Cli
from tests.support.paths import REPOSITORY_ROOT


@pytest.mark.parametrize(
    ("override", "expected_message"),
    [
        ("dataset.trajectorys=5", "dataset.trajectorys: unknown key; did you mean trajectories?"),
        ("datset.seed=5", "did you mean dataset?"),
        ("dataset.sessions=53", "dataset.sessions: Input should be less than or equal to 52, but is 53"),
        ("dataset.language=Elvish", "dataset.language: is not a known language"),
        ("dataset.seed=yes", "dataset.seed"),
        ("dataset=5", "dataset: should hold the keys seed"),
        ("dataset.mix={worse: 1}", "'worsening'"),
        ("model.engine=gpu", "'vllm', 'endpoint' or 'cpu'"),
        ("model.engine=endpoint", "needs model.urls"),
        ("model.urls=127.0.0.1:8000", "should look like http://127.0.0.1:8000/v1"),
        ("run.max_cost=5", "needs prices"),
        ("dataset.seed", "write KEY=VALUE"),
        ("dataset.seed=[", "not valid YAML"),
    ],
)
def test_an_invalid_override_names_the_key_and_the_fix(override, expected_message):
    with pytest.raises(InputError) as error_info:
        load_config("quickstart", [override])
    assert expected_message in str(error_info.value)


@pytest.mark.parametrize(
    "override", ["model.api_key_env=sk-secret", "model.api_key=sk-secret", "model.urls=https://me:sk-secret@host/v1"]
)
def test_a_misplaced_api_key_is_not_echoed(override):
    with pytest.raises(InputError) as error_info:
        load_config("quickstart", [override])
    assert "sk-secret" not in str(error_info.value)


def test_a_duplicate_section_is_refused_and_paths_are_relative_to_the_config_file(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("dataset: {seed: 1}\ndataset: {sessions: 2}\n")
    with pytest.raises(InputError, match="line 1 and again on line 2"):
        load_config(str(path))
    path.write_text("sources:\r\n  cues: mine.yaml\r\nsplit:\r\n", encoding="utf-8-sig")
    assert load_config(str(path)).sources.cues == (str(tmp_path / "mine.yaml"),)


def test_presets_pin_the_papers_settings():
    presets = {name: load_config(name) for name in list_presets()}
    assert set(presets) == {"quickstart", "one-gpu", "weekly", "lc8-qwen", "lc8-luna", "lc8-gpt-5.4-mini"}
    qwen = presets["lc8-qwen"]
    assert (qwen.dataset.trajectories, qwen.model.thinking_budget, qwen.split.by) == (3690, 4096, "trajectory")
    assert qwen.vllm.replicas * qwen.vllm.tensor_parallel == 8
    assert all(config.cues.probe for name, config in presets.items() if name.startswith("lc8"))


@pytest.mark.parametrize(
    "override", ["dataset.exchanges=0", "sources.courses=absent.csv", "model.api_key_env=UNSET_KEY"]
)
def test_bad_input_exits_2_and_writes_nothing(tmp_path, override):
    endpoint = ("--set", "model.engine=endpoint", "--set", "model.urls=http://127.0.0.1:1/v1")
    result = Cli()("run", "--out", tmp_path / "out", *endpoint, "--set", override, status=2)
    assert override.partition("=")[0] in result.stderr
    assert not (tmp_path / "out").exists()


def test_plan_counts_the_calls_and_prices_them():
    prices = "prices={input: 2, cached: 1, output: 10}"
    summary = json.loads(Cli()("plan", "one-gpu", "--set", prices, "--json").stdout)
    assert (summary["profiles"], summary["trajectories"], summary["calls"]) == (64, 320, 320 * (5 * 44 + 4 * 2))
    expected_cost = 2 * summary["tokens_in"] - summary["tokens_cached"] + 10 * summary["tokens_out"]
    assert summary["cost"] == pytest.approx(expected_cost / 1e6, abs=0.01)


@pytest.mark.parametrize(
    ("modules", "heavy_modules"),
    [
        ("longcounsel.flows.cli.application", {"pydantic", "polars", "prefect", "ray", "numpy"}),
        (
            "longcounsel.flows.lifecycle.run_setup, longcounsel.flows.lifecycle.progress_display",
            {"prefect", "ray", "polars", "boto3"},
        ),
        (
            "longcounsel.edition.snapshot, longcounsel.dialogue.session, longcounsel.release.verify",
            {"prefect", "ray", "aiohttp"},
        ),
    ],
)
def test_startup_modules_import_no_heavy_library(modules, heavy_modules):
    code = f"import sys, {modules}; print(*sys.modules)"
    assert not heavy_modules & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_the_reference_lists_every_key():
    page = (REPOSITORY_ROOT / "docs/config.md").read_text()
    for section, field in Config.model_fields.items():
        section_class = field.annotation if field.default is not None else field.annotation.__args__[0]
        assert [key for key in section_class.model_fields if f"`{section}.{key}`" not in page] == []


def test_a_wrong_reference_corpus_is_refused_before_any_generating(tmp_path):
    assert (
        "absent.csv" in Cli()("run", "--out", tmp_path / "out", "--set", "audit.reference=absent.csv", status=2).stderr
    )


def test_a_command_may_be_a_line_or_a_list():
    vllm = load_config("one-gpu", ["vllm.command=/opt/vllm", "vllm.flags=--chat-template 'a b.j2'"]).vllm
    assert (vllm.command, vllm.flags) == (("/opt/vllm",), ("--chat-template", "a b.j2"))


def test_an_override_sets_a_key_in_a_null_section():
    config = build_config(Config().model_dump(mode="json"), ["prices.input=1", "prices.output=2"], "stored config")
    assert (config.prices.input, config.prices.output) == (1, 2)
