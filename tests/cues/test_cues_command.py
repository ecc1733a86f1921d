"""Tests of `longcounsel cues prune` and `longcounsel cues propose`."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import nullcontext

import pytest

from benchmarks.simulator.server import run_simulated_server
from longcounsel.config.loader import load_config
from longcounsel.cues.result import PruningResult
from longcounsel.sources.cue_bank import CueBank
from longcounsel.sources.cue_bank_file import dump_cue_bank, read_cue_bank
from tests.sources.test_commands import invoke_cli

pytestmark = pytest.mark.slow


def read_hinted_bank(output):
    """Return the cues that a run gets from the option at the end of `output`, as a shell would pass it."""
    option, override = shlex.split(output[output.rindex("--set ") :])
    assert option == "--set"
    return set(read_cue_bank(load_config("quickstart", [override]).sources.cues).cues)


@pytest.mark.long
def test_prune_writes_a_usable_bank_and_propose_reuses_its_journal(tmp_path):
    base_cues = tuple(cue for cell in read_cue_bank([]).cells.values() for cue in cell[:2])
    score_leaking_cue = base_cues[0].model_copy(
        update={"text": "You have had little interest or pleasure in your hobbies."}
    )
    (tmp_path / "bank.yaml").write_bytes(dump_cue_bank(CueBank(cues=(*base_cues, score_leaking_cue))))
    with run_simulated_server(record=True) as server:
        config = {
            "sources": {"cues": "bank.yaml"},
            "model": {"engine": "endpoint", "name": server.model, "urls": [server.url]},
            "cues": {"min_per_cell": 2, "repeats": 2, "held_out": 4},
        }
        (tmp_path / "config.yaml").write_text(json.dumps(config))

        def run_cues_command(*arguments):
            command = [
                sys.executable,
                "-c",
                "from longcounsel.flows.cli.application import main; main()",
                "cues",
                *arguments,
            ]
            environment = os.environ | {"LONGCOUNSEL_HOME": str(tmp_path / "home")}
            process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
            assert process.returncode == 0, process.stderr
            return process.stdout

        output = run_cues_command("prune", "config.yaml")
        assert "1 for wording" in output and "On 4 held-out states" in output
        assert set(read_cue_bank([tmp_path / "cue-pruning/pruned.yaml"]).cues) == set(base_cues)
        assert read_hinted_bank(output) == set(base_cues)
        request_count = len(server.get_requests())
        result = json.loads(run_cues_command("propose", "config.yaml", "--per-cell", "2", "--json"))
        assert result["method"] == "proposal" and len(result["bank"]["cues"]) == len(base_cues)
        assert len(server.get_requests()) == request_count


@pytest.mark.parametrize("output_directory", ["s3", "my banks", 'it\'s: #1 [new] "$HOME" é\x1b'])
def test_the_printed_option_loads_the_pruned_bank(tmp_path, monkeypatch, request, output_directory):
    bank = CueBank(cues=tuple(cell[0] for cell in read_cue_bank([]).cells.values()))

    def save_bank(config, sources, job_runner, store, cues_per_cell):
        pruning = PruningResult(method="probe", bank=bank, cues=())
        pruning.save_files(store, "pruned")
        return pruning, f"{store}/pruned.yaml"

    # The test above covers the flow and its servers. Here only the command and the store are real.
    monkeypatch.setattr("longcounsel.flows.prune_cues.run_pruning_flow", save_bank)
    monkeypatch.setattr("longcounsel.infra.orchestration.server.connect_prefect", nullcontext)
    monkeypatch.setattr("longcounsel.infra.workers.pool.WorkerPool", lambda *_, **__: nullcontext())
    monkeypatch.setenv("LONGCOUNSEL_CACHE", str(tmp_path / "my cache"))
    output = invoke_cli(
        "cues",
        "prune",
        "--out",
        request.getfixturevalue("s3_url") if output_directory == "s3" else tmp_path / output_directory,
    )
    assert read_hinted_bank(output) == set(bank.cues)
