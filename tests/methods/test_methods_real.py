"""Tests of each method with its pretrained encoders or a real model. They download models and take minutes."""

import numpy as np
import pytest

from longcounsel.infra.stores import open_store
from longcounsel.scoring.leaderboard import read_leaderboard
from tests.support.signal_release import generate_signal_rows, get_mae_by_label, write_authors_layout

pytestmark = pytest.mark.optin


def run_evaluation(cli, directory, rows, *methods):
    release = write_authors_layout(rows, directory / "release")
    arguments = [f"--method={method}" for method in methods]
    arguments += ["--history=0", "--seeds=1", "--config=quickstart"]
    # On a loaded machine, torch's threads spend more time synchronizing than computing.
    print(cli("evaluate", release, *arguments, env={"OMP_NUM_THREADS": "1"}).stdout)
    return read_leaderboard(open_store(directory / "evaluation"))


@pytest.mark.parametrize(
    "method", ["ensembert,epochs=15", "lau,epochs=4,batch=4", "lau-light,epochs=40", "milintsevich,epochs=6,batch=4"]
)
def test_a_neural_method_beats_the_median_with_pretrained_encoders(cli, tmp_path, method):
    pytest.importorskip("sentence_transformers")
    mae_by_label = get_mae_by_label(run_evaluation(cli, tmp_path, generate_signal_rows(cases=20), method))
    assert mae_by_label[method] < mae_by_label["global_median"]


def test_a_real_model_answers_every_question_of_aida_and_lmiq(cli, tmp_path):
    methods = ["aida", "lmiq", "aida-expected", "lmiq-expected"]
    leaderboard = run_evaluation(cli, tmp_path, generate_signal_rows(cases=3, sessions=1), *methods)
    assert {entry.note for entry in leaderboard.entries[:4]} == {"features from HuggingFaceTB/SmolLM2-360M-Instruct"}
    features = [np.load(path)["rows"] for path in tmp_path.glob("evaluation/features/*/*.npz")]
    assert sorted(rows.shape for rows in features) == [(3, 2, 23), (3, 2, 135)]
    assert all(rows[:, 1].std(axis=0).all() for rows in features), "expected scores should follow the transcript"
