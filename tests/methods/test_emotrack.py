"""Tests of EmoTrack, using a tiny encoder with random weights."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("sentence_transformers")

from longcounsel.config import ModelSettings  # noqa: E402
from longcounsel.methods.method import Example, ExampleTurn  # noqa: E402
from longcounsel.methods.trackers.emotrack import EmoTrack, EmoTrackNetwork, SessionInput  # noqa: E402
from tests.support.signal_release import build_encoder, compute_mae_differences_from_median  # noqa: E402


@pytest.fixture(scope="module", autouse=True)
def _limit_torch_threads():
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


def build_input(current_indices, previous_indices):
    generator = torch.Generator().manual_seed(0)
    features, embeddings = torch.randn(23, generator=generator), torch.randn(6, 5, generator=generator)
    return SessionInput(features, embeddings, torch.tensor(current_indices), torch.tensor(previous_indices))


def test_emotrack_beats_the_median_on_a_planted_signal_but_not_with_shuffled_labels(tmp_path):
    method = EmoTrack(encoder=build_encoder(tmp_path / "encoder"), epochs=5, learning_rate=0.003)
    signal_difference, shuffled_difference = compute_mae_differences_from_median(
        method, tmp_path, ModelSettings(name="scripted", questions_per_call=32)
    )
    assert signal_difference.high < -2
    assert shuffled_difference.high > 0


def test_memory_starts_at_zero_and_never_affects_a_first_session():
    network = EmoTrackNetwork(5).eval()
    inputs = [build_input([0, 1], []), build_input([0, 1], [2, 3])]
    initial_outputs = network(inputs)
    torch.testing.assert_close(initial_outputs[0], initial_outputs[1])
    torch.nn.init.normal_(network.slot_residual.output.weight)
    outputs = network(inputs)
    torch.testing.assert_close(outputs[0], initial_outputs[0])
    assert not torch.allclose(outputs[1], initial_outputs[1], atol=1e-3)


def test_padding_and_turn_order_change_no_output():
    network = EmoTrackNetwork(5).eval()
    for residual in (network.slot_residual, network.mean_residual):
        torch.nn.init.normal_(residual.output.weight)
    batch_outputs = network([build_input([0, 1, 2, 3], [3, 4, 5]), build_input([0, 1], [2, 3])])
    torch.testing.assert_close(batch_outputs[1:], network([build_input([1, 0], [3, 2])]), atol=1e-4, rtol=0)


def test_the_learning_rate_warms_up_and_then_decays_linearly():
    factors = [EmoTrack().compute_rate_factor(step, 100) for step in (0, 4, 5, 43, 100)]
    np.testing.assert_allclose(factors, [0.2, 1, 1, 0.6, 0])


def test_features_are_read_from_the_current_session_alone():
    earlier, current = ((ExampleTurn("Client", text),) for text in ("earlier", "current"))
    assert list(EmoTrack().list_feature_inputs([Example((earlier, current))]).values()) == [[Example((current,))]]
