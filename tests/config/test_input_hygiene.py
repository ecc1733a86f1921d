"""Error messages contain no credentials, and published source names contain no control characters."""

import json
import shutil

import pytest
from pydantic import ValidationError

from longcounsel.config import Config
from longcounsel.config.loader import load_config
from longcounsel.edition.snapshot import open_edition
from longcounsel.errors import InputError, RunError
from longcounsel.paths import get_builtin_path
from longcounsel.store import DirectoryStore
from tests.sources.test_commands import invoke_cli, server  # noqa: F401
from tests.sources.test_documents import EXAMPLE_PROFILES_YAML
from tests.sources.test_tables import VALID_COURSES_CSV, read_source, write_file
from tests.support.paths import TESTS_DIRECTORY

SECRET = "swordfish"


def capture_error_message(operation, *arguments):
    with pytest.raises((InputError, RunError)) as error_info:
        operation(*arguments)
    return str(error_info.value)


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("model.urls=user:{}@host/v1", "model.urls: URL 1 holds a login"),
        ("model.urls=host/v1?key={}", "model.urls: URL 1 holds a login or query"),
        ("model.urls=host/{}/v1", "model.urls: URL 1 should look like"),
        ("model.urls=http://user:{}/v1", "model.urls: URL 1 should look like"),
        ("model.urls=http://[{}]/v1", "model.urls: URL 1 should look like"),
        ("model.urls=http://user:{}＠host/v1", "model.urls: URL 1 should look like"),
        ("model.urls={{key: {}}}", "model.urls: Input should be a valid tuple, but is a mapping"),
        ("model.api_key_env=[{}]", "model.api_key_env: Input should be a valid string, but is a list"),
        ("model.engine=user:{}@host/v1", "model.engine: Input should be 'vllm'"),
        ("run.notify_url=host/hooks/{}", "run.notify_url: should be a URL"),
        ("run.notify_url=[https://host/hooks/{}]", "run.notify_url: Input should be a valid string"),
        ("run.ray_address=ray://user:{}@host:10001", "run.ray_address: holds a login"),
        ("run.ray_address=host:10001?token={}", "run.ray_address: holds a login or query"),
        ("vllm.flags={{--api-key: {}}}", "vllm.flags: Input should be a valid tuple"),
        ("vllm.flags=--api-key '{}", "vllm.flags: No closing quotation"),
        ("vllm.flags=[--api-key, {}", "--set vllm.flags is not valid YAML"),
        ("vllm.flags=!{}", "--set vllm.flags is not valid YAML"),
        ("model.urls:https://user:{}@host/v1", "--set number 1: write KEY=VALUE"),
        ("{}", "--set number 1: write KEY=VALUE"),
        ("model.urls:host/{}?key=[", "--set number 1 is not valid YAML"),
        ("model.api_key:{}=", "model.<hidden>: unknown key"),
        ("dataset.mix={{sk-{}: 1}}", "dataset.mix.<hidden>"),
        ("sources.cues=https://host/{}/bank.yaml", "sources.cues is a URL"),
    ],
)
def test_an_error_in_an_override_names_the_key_but_not_the_secret(override, expected):
    message = capture_error_message(load_config, "quickstart", [override.format(SECRET)])
    assert expected in message and SECRET not in message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("model: {{api_key:{}}}", "model.<hidden>: unknown key"),
        ("run:\n  https://host/{}: x", "run.<hidden>: unknown key"),
        ("run:\n  sk-{0}: 1\n  sk-{0}: 2", "on line 2 and again on line 3"),
        ("run:\n  notify_url: 'https://host/{}", "line 2"),
        ("run:\n  notify_url: a: {}", "line 2"),
        ("run:\n  notify_url: *{}", "line 2"),
        ("run:\n  notify_url: !{} x", "line 2"),
        ("run:\n  notify_url: !!int {}", "line 2"),
        ("run:\n  notify_url: !!bool {}", "line 2"),
    ],
)
def test_an_error_in_a_config_file_gives_the_position_but_not_the_secret(tmp_path, text, expected):
    message = capture_error_message(load_config, str(write_file(tmp_path / "config.yaml", text.format(SECRET))))
    assert expected in message and SECRET not in message


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("sources fetch nhanes --mirror user:{secret}@{host}", "--mirror should be"),
        ("sources fetch nhanes --mirror http://user:{secret}@{host}", "--mirror should be"),
        ("sources fetch nhanes --mirror http://{host}/{secret}", "mirror at 127.0.0.1: HTTP status 404"),
        ("sources fetch nhanes --mirror http://{host}/absent?key={secret}", "mirror at 127.0.0.1: HTTP status 404"),
        ("sources fetch http://{host}/{secret}", "is not a public source"),
        ("sources check --courses user:{secret}@{host}/c.csv", "does not exist"),
        ("plan {host}/config.yaml?key={secret}", "neither a file nor a preset"),
    ],
)
def test_an_error_in_an_argument_does_not_repeat_the_secret(server, command, expected):  # noqa: F811
    message = capture_error_message(
        invoke_cli, *command.format(secret=SECRET, host=server.url.removeprefix("http://")).split()
    )
    assert expected in message and SECRET not in message


def test_a_validation_error_in_the_python_api_does_not_repeat_the_secret():
    with pytest.raises(ValidationError, match=r"model\.urls") as error_info:
        Config.model_validate({"model": {"urls": [f"https://user:{SECRET}@host/v1"]}})
    assert SECRET not in str(error_info.value)


def test_control_characters_are_stripped_from_names_notes_and_case_ids(tmp_path):
    _, load_report = read_source("courses", write_file(tmp_path / "a\x1b[2J\x9b.csv", VALID_COURSES_CSV))
    assert load_report.provenance[0].name == "a[2J.csv"
    bank_yaml = (
        get_builtin_path("cues.yaml").read_text().replace("provenance: model-written", r'provenance: "ours\e\a"')
    )
    assert read_source("cues", write_file(tmp_path / "bank.yaml", bank_yaml))[1].provenance[0].note == "ours"
    text = EXAMPLE_PROFILES_YAML.replace("id: marit_solheim", 'id: marit_solheim\n    case_id: "story\\e"')
    assert read_source("profiles", write_file(tmp_path / "p.yaml", text))[0][2].case_id == "story"


def test_control_characters_are_stripped_from_stored_provenance(tmp_path):
    directory = shutil.copytree(TESTS_DIRECTORY / "format1", tmp_path / "out")
    snapshot = json.loads((directory / "edition.json").read_text())
    snapshot["sources"]["provenance"][0] |= {"name": "a\x1b", "licence": "b\x1b", "note": "c\x1b"}
    write_file(directory / "edition.json", json.dumps(snapshot))
    source = open_edition(DirectoryStore(directory)).sources.provenance[0]
    assert (source.name, source.licence, source.note) == ("a", "b", "c")
