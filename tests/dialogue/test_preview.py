"""Tests of `longcounsel preview`, through the command line and against servers on loopback."""

import re
import threading

import pytest

from longcounsel.config import DatasetSettings
from longcounsel.dialogue.preview import choose_trajectory
from longcounsel.errors import InputError
from longcounsel.infra.processes.child_process import find_free_port
from longcounsel.phq8 import ITEMS
from tests.dialogue.test_session import SOURCES
from tests.support.harness import PROBE_CALLS, Cli, write_config
from tests.support.scripted_judge import serve_judge


def list_system_prompts(server):
    return [body["messages"][0]["content"] for body in server.get_requests()[PROBE_CALLS:]]


def test_the_chosen_session_is_printed_without_prefect_ray_or_files(server, tmp_path):
    config_path = write_config(tmp_path, server)
    arguments = ("--client", "Dorota_Wieczorek", "--visit", 3, "--state", "3,2,1,0,0,1,2,3")
    result = Cli(PYTHONPROFILEIMPORTTIME="1")("preview", config_path, *arguments, cwd=tmp_path)
    assert re.findall(r"^(Counselor|Client): ", result.stdout, re.MULTILINE) == ["Counselor", "Client"] * 3
    assert [re.search(rf"^{item} +(\d) +\d\.\d", result.stdout, re.MULTILINE)[1] for item in ITEMS] == list("32100123")
    assert "12 (moderate)" in result.stdout
    assert len(server.get_requests()) == PROBE_CALLS + 1 + 6 + 2
    assert all("Dorota" in prompt and "visit 3" in prompt for prompt in list_system_prompts(server))
    assert not re.search(r"\| +(?:prefect|ray|polars)$", result.stderr, re.MULTILINE)
    assert list(tmp_path.iterdir()) == [config_path]


def test_a_turn_is_printed_before_the_next_is_answered(tmp_path):
    was_printed = threading.Event()

    def generate_reply(body):
        is_client = body["messages"][0]["content"].startswith("You are a person")
        return "" if is_client and not was_printed.wait(10) else f"Remark {body['seed']}."

    with (
        serve_judge(generate_reply) as server,
        Cli().start_process("preview", write_config(tmp_path, server)) as process,
    ):
        next(line for line in process.stdout if line.startswith("Counselor: "))
        was_printed.set()
        assert "Rejected replies: 0" in process.communicate()[0]


def test_a_spending_cap_stops_a_preview(server, tmp_path):
    config_path = write_config(tmp_path, server, run={"max_total_tokens": 1})
    assert "run.max_total_tokens" in Cli()("preview", config_path, status=1).stderr
    assert server.get_stats()["calls"] == PROBE_CALLS


def test_history_gives_both_speakers_their_notes(server, tmp_path):
    output = Cli()("preview", write_config(tmp_path, server), "--visit", 2, "--history").stdout
    assert output.count("Counselor: ") == 3
    assert "What you remember of visit 1" in list_system_prompts(server)[-1]


def test_two_prompt_sets_get_the_same_client_and_state(server, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/client.j2").write_text("OWN PROMPT {{ intake }} {{ cues | join }}")
    output = Cli()("preview", write_config(tmp_path, server), "--compare", tmp_path / "mine", "--state", 17).stdout
    (first_client, first_prompt_set), (second_client, second_prompt_set) = re.findall(
        r"(\w+), visit 1, prompts: (.*)", output
    )
    assert (first_client, first_prompt_set, second_prompt_set) == (second_client, "built-in", str(tmp_path / "mine"))
    assert output.count("17 (moderately_severe)") == 2
    assert sum(prompt.startswith("OWN PROMPT") for prompt in list_system_prompts(server)) == 3 + 2


def test_failures_name_their_cause(server, tmp_path):
    config_path = write_config(tmp_path, server)
    server.configure_faults(spoil="You are a counselor")
    assert "every attempt was rejected (counselor/t1: empty)" in Cli()("preview", config_path, status=1).stderr
    unused_url_override = f"model.urls=[http://127.0.0.1:{find_free_port()}/v1]"
    assert "nothing answers" in Cli()("preview", config_path, "--set", unused_url_override, status=1).stderr


@pytest.mark.parametrize(
    ("client", "visit", "state", "message"),
    [
        ("dorota_wieczor", 1, None, "try dorota_wieczorek"),
        (None, 0, None, "give 1 to 5"),
        (None, 6, None, "give 1 to 5"),
        *((None, 1, state, "from 0 to 24") for state in ("25", "-1", "", "1,2", "severe", "0,0,0,0,0,0,0,4", "²")),
    ],
)
def test_bad_choices_are_refused(client, visit, state, message):
    with pytest.raises(InputError, match=message):
        choose_trajectory(DatasetSettings(), SOURCES, client, visit, state)


def test_every_total_is_met_exactly():
    states = [choose_trajectory(DatasetSettings(), SOURCES, None, 2, str(total)).states for total in range(25)]
    assert [(len(state), sum(state[-1])) for state in states] == [(2, total) for total in range(25)]
