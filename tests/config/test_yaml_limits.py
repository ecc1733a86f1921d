"""Every reader of user-supplied YAML parses it in bounded time and memory."""

import subprocess
import sys

import pytest
import yaml

from longcounsel.config.loader import load_config
from longcounsel.errors import InputError
from longcounsel.paths import get_builtin_path
from tests.sources.test_tables import read_source, write_file

pytestmark = pytest.mark.timeout(60)


def build_aliases(first_value, template, level_count=9, width=9):
    """Return a one-line YAML list in which each level fills `template` with `width` aliases of the previous level."""
    levels = [f"&a{level + 1} {template.format(', '.join([f'*a{level}'] * width))}" for level in range(level_count)]
    return f"[&a0 {first_value}, {', '.join(levels)}]"


NESTED_ALIASES = build_aliases("[x]", "[{}]")
OVER_LIMIT_CASES = {
    "nested aliases": (NESTED_ALIASES, "aliases expand to over the limit"),
    "nested merge keys": (build_aliases("{x: y}", "{{<<: [{}]}}"), "aliases expand to over the limit"),
    "aliased text": (build_aliases("x" * 200_000, "[{}]", 1, 600), "aliases expand to over the limit"),
    "recursive alias": ("&a [*a]", "inside its own anchor"),
    "recursive merge key": ("&a {<<: *a}", "inside its own anchor"),
    "deep nesting": ("[" * 900 + "]" * 900, "limit of 100 levels"),
    "deep nesting by aliases": (build_aliases("x", "[" * 60 + "{}" + "]" * 60, 20, 1), "limit of 100 levels"),
    "base-60 number": ("!!int " + "1:" * 400_000 + "1", "a number has over 100 characters"),
}
READERS = {
    "config": lambda text, path: load_config(str(write_file(path, f"sources: {{cues: {text}}}"))),
    "override": lambda text, path: load_config("quickstart", [f"vllm.flags={text}"]),
    "profiles": lambda text, path: read_source("profiles", write_file(path, f"provenance: {text}")),
    "cues": lambda text, path: read_source("cues", write_file(path, f"provenance: {text}\ncues: {{}}")),
}


@pytest.mark.parametrize("reader_name", READERS)
@pytest.mark.parametrize("case_name", OVER_LIMIT_CASES)
def test_yaml_over_a_limit_is_refused(tmp_path, case_name, reader_name):
    text, expected = OVER_LIMIT_CASES[case_name]
    with pytest.raises(InputError, match=expected):
        READERS[reader_name](text, tmp_path / "input.yaml")


@pytest.mark.parametrize("text", ["- " * 100_000, "? " * 100_000, "[" * 100_000], ids=["list", "key", "flow"])
def test_each_style_of_deep_nesting_is_refused(tmp_path, text):
    with pytest.raises(InputError, match="nesting"):
        load_config(str(write_file(tmp_path / "config.yaml", text)))


def test_nested_aliases_in_a_config_exit_2(tmp_path):
    path = write_file(tmp_path / "config.yaml", f"sources: {{cues: {NESTED_ALIASES}}}")
    command = [sys.executable, "-c", "from longcounsel.flows.cli.application import main; main()", "plan", path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert result.returncode == 2 and "limit of 10,000 values" in result.stderr


def test_a_config_may_use_anchors_and_merge_keys(tmp_path):
    path = write_file(tmp_path / "config.yaml", "split: &shared {seed: &n 7}\ndataset: {<<: *shared, exchanges: *n}\n")
    config = load_config(str(path))
    assert (config.split.seed, config.dataset.seed, config.dataset.exchanges) == (7, 7, 7)


def test_a_thousand_profiles_may_merge_one_template(tmp_path):
    template = yaml.safe_load(get_builtin_path("examples/profiles.yaml").read_text())["profiles"][0]
    lines = [f"- &template {yaml.safe_dump(template, default_flow_style=True)}"]
    lines += [f"- {{<<: *template, id: p{index}}}" for index in range(1000)]
    profiles, _ = read_source("profiles", write_file(tmp_path / "p.yaml", "\n".join(lines)))
    assert (len(profiles), profiles[-1].id, profiles[-1].visits) == (1001, "p999", profiles[0].visits)


def test_a_key_that_overrides_a_merged_one_is_not_a_duplicate(tmp_path):
    visits = "[&first {plan: A}, &second {<<: *first, plan: B}, *first, *first, *first]"
    text = f"profiles: [{{id: a, age: 30, intake: Tired., visits: {visits}}}]\nspare: {{<<: *second}}"
    (profile,), _ = read_source("profiles", write_file(tmp_path / "p.yaml", text))
    assert [visit.plan for visit in profile.visits] == list("ABAAA")
