"""Tests of the planted dataset, its simulated feature model and the benchmark command."""

import subprocess
import sys

import numpy as np
import orjson
import pytest

from benchmarks.planted.dataset import generate_planted_rows
from benchmarks.planted.feature_model import SimulatedFeatureModel
from longcounsel.methods.baselines.questionnaire_methods import load_builtin_questionnaire
from longcounsel.methods.method import Example, ExampleTurn
from longcounsel.methods.trackers.changetrack import load_changetrack_questionnaire
from tests.support.paths import REPOSITORY_ROOT


def test_a_seed_determines_the_dataset():
    first, repeated, other = (list(generate_planted_rows(3, seed)) for seed in (2, 2, 3))
    assert first == repeated != other


def test_the_feature_model_reads_the_same_evidence_for_every_questionnaire():
    examples = [
        Example(
            ((ExampleTurn("Client", f"{index}. I have slept badly constantly. My friend has been tired constantly."),),)
        )
        for index in range(200)
    ]
    model = SimulatedFeatureModel()
    aida, lmiq, ratings = (
        np.median(model.answer_questionnaire(questionnaire, examples).chosen, axis=0)
        for questionnaire in (
            *map(load_builtin_questionnaire, ("aida", "lmiq")),
            load_changetrack_questionnaire("ratings"),
        )
    )
    assert aida[2] == 10
    assert lmiq[112] == 4  # the PHQ-8 statement on sleep
    assert ratings.tolist() == [0, 0, 7, 0, 0, 0, 0, 0]


@pytest.mark.optin
def test_the_command_fits_reloads_and_compares_methods(tmp_path):
    arguments = [tmp_path, "--trajectories=140", "--method=changetrack@all", "--method=aida@0"]
    subprocess.run([sys.executable, "-m", "benchmarks.planted", *arguments], cwd=REPOSITORY_ROOT, check=True)
    assert orjson.loads((tmp_path / "changetrack@all.json").read_bytes())["reload"]["max_difference"] < 1e-9
    differences = orjson.loads((tmp_path / "summary.json").read_bytes())["differences"]
    assert differences["changetrack@all - global_median"]["mae"]["high"] < 0
