"""Tests of the neural methods, using tiny encoders with random weights."""

import numpy as np
import polars as pl
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("peft")
pytest.importorskip("sentence_transformers")

from longcounsel.errors import InputError  # noqa: E402
from longcounsel.methods.baselines import ensembert, lau, layers, milintsevich, training  # noqa: E402
from longcounsel.methods.caches.embeddings import EmbeddingCache  # noqa: E402
from longcounsel.methods.method import Example, ExampleTurn, Labelled  # noqa: E402
from longcounsel.methods.registry import find_method  # noqa: E402
from longcounsel.store import DirectoryStore  # noqa: E402
from tests.support.signal_release import (  # noqa: E402
    apply_tracker,
    build_encoder,
    compute_mae_differences_from_median,
    generate_signal_rows,
    get_mae_by_label,
    read_entry_predictions,
    run_benchmark,
)
from tests.support.synthetic_release import build_release  # noqa: E402

# Training runs for a few dozen steps instead of thousands, so the learning rates are higher than the paper's.
FAST_METHOD_SPECS = {
    "ensembert": "ensembert,encoder={0},epochs=8,learning_rate=0.005",
    "lau": "lau,encoder={0},prefix_encoder={0},epochs=6,learning_rate=0.005",
    "lau-light": "lau-light,encoder={0},epochs=12,learning_rate=0.01",
    "milintsevich": "milintsevich,encoder={0},units=16,batch=16,epochs=8,learning_rate=0.005",
}
TEXTS = ["my nights are rough", "okay", "lately my meals are wonderful and my walks are okay"]


@pytest.fixture(scope="module", autouse=True)
def _limit_torch_threads():
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(thread_count)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return build_encoder(tmp_path_factory.mktemp("roberta"))


@pytest.mark.parametrize("name", FAST_METHOD_SPECS)
def test_a_method_beats_the_median_on_a_planted_signal_but_not_with_shuffled_labels(name, encoder, tmp_path):
    signal_difference, shuffled_difference = compute_mae_differences_from_median(
        find_method(FAST_METHOD_SPECS[name].format(encoder)), tmp_path
    )
    assert signal_difference.high < -2
    assert shuffled_difference.high > 0


@pytest.mark.parametrize("name", ["ensembert", "lau", "milintsevich"])
def test_a_seed_fixes_the_predictions_whether_or_not_the_cache_is_warm(name, encoder, tmp_path):
    release = build_release(generate_signal_rows(cases=5))
    methods = {name: find_method(FAST_METHOD_SPECS[name].format(encoder) + ",epochs=1")}

    def compute_predictions():
        leaderboard = run_benchmark(release, tmp_path, methods, windows=["all"], seed_count=2)
        predictions = read_entry_predictions(leaderboard, tmp_path, f"{name}, history all")
        for path in (*tmp_path.rglob("*.csv"), *tmp_path.rglob("tracker.json")):
            path.unlink()
        return predictions

    cold_predictions = compute_predictions()
    warm_predictions = compute_predictions()
    assert cold_predictions == warm_predictions
    # EnsemBERT predicts integers, which may be equal across seeds
    assert cold_predictions[0] != cold_predictions[1] or name == "ensembert"


@pytest.mark.parametrize("name", ["ensembert", "lau", "milintsevich"])
def test_a_saved_tracker_repeats_its_predictions_and_holds_no_frozen_weights(name, encoder, tmp_path):
    release = build_release(generate_signal_rows(cases=5))
    method_spec = FAST_METHOD_SPECS[name].format(encoder) + ",epochs=1"
    leaderboard = run_benchmark(release, tmp_path, {name: find_method(method_spec)}, windows=["1"])
    tracker_directory = tmp_path / leaderboard.entries[0].trackers[0]
    with pytest.raises(InputError, match=f"name it with --method {name},encoder=VALUE"):
        apply_tracker(tracker_directory, release, tmp_path / "cache")
    predictions = apply_tracker(tracker_directory, release, tmp_path / "cache", split="test", method_spec=method_spec)
    assert [predictions["prediction"].to_list()] == read_entry_predictions(leaderboard, tmp_path, f"{name}, history 1")
    with np.load(tracker_directory / "weights.npz") as weights:
        assert not [key for key in weights if "word_embeddings" in key or "layer.0." in key]


@pytest.mark.skipif(not torch.accelerator.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("is_fitted_on_gpu", [True, False])
@pytest.mark.parametrize("name", [*FAST_METHOD_SPECS, "emotrack"])
def test_a_saved_tracker_moves_between_the_gpu_and_the_cpu(name, is_fitted_on_gpu, encoder, tmp_path, monkeypatch):
    def select_device(is_gpu):
        monkeypatch.undo()
        if not is_gpu:
            monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available=False: None)
        assert (training.get_device().type != "cpu") == is_gpu

    release = build_release(generate_signal_rows(cases=10))
    method_spec = FAST_METHOD_SPECS.get(name, "emotrack,encoder={0}").format(encoder) + ",epochs=2"
    select_device(is_fitted_on_gpu)
    entry = run_benchmark(release, tmp_path, {name: find_method(method_spec)}, windows=["1"]).entries[0]
    select_device(not is_fitted_on_gpu)
    predictions = apply_tracker(tmp_path / entry.trackers[0], release, tmp_path, split="test", method_spec=method_spec)
    np.testing.assert_allclose(
        predictions["prediction"], pl.read_csv(tmp_path / entry.predictions[0])["prediction"], atol=0.05
    )


def test_embeddings_are_computed_once_across_seeds_methods_and_runs(encoder, tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    encoded_texts = []
    original_encode = SentenceTransformer.encode
    monkeypatch.setattr(
        SentenceTransformer,
        "encode",
        lambda self, texts, **options: encoded_texts.extend(texts) or original_encode(self, texts, **options),
    )
    release = build_release(generate_signal_rows(cases=5))
    for dropout in (0.1, 0.2):
        methods = {"light": lau.LauLight(encoder=encoder, epochs=1, dropout=dropout)}
        run_benchmark(release, tmp_path, methods, windows=["0", "1"], seed_count=2)
    assert encoded_texts
    assert len(encoded_texts) == len(set(encoded_texts))


def test_a_qwen3_encoder_is_pooled_by_its_last_token(tmp_path):
    encoder_directory = build_encoder(tmp_path / "qwen3", "qwen3")
    mean_encoder = layers.MeanEncoder(encoder_directory)
    last_token_states = [
        mean_encoder.model(mean_encoder.tokenizer(text, return_tensors="pt").input_ids).last_hidden_state[0, -1]
        for text in TEXTS
    ]
    embeddings = EmbeddingCache(DirectoryStore(tmp_path / "cache")).embed_texts(encoder_directory, TEXTS)
    np.testing.assert_allclose(embeddings, torch.nn.functional.normalize(torch.stack(last_token_states)), atol=1e-5)
    leaderboard = run_benchmark(
        build_release(generate_signal_rows(cases=5)), tmp_path, {"q": lau.LauLight(encoder=encoder_directory, epochs=1)}
    )
    assert np.isfinite(get_mae_by_label(leaderboard)["q"])


def test_lau_trains_ten_prefix_positions_in_every_layer_and_nothing_else_of_the_encoder(encoder):
    branch = lau.PrefixBranch(encoder, lau.FusionNetwork(0.5, 8.0)).eval()
    (prefix,) = [weight for weight in branch.encoder.parameters() if weight.requires_grad]
    branch([TEXTS]).sum().backward()
    gradients = prefix.grad.view(10, 2, 2, 32)  # position, layer, key or value, width
    assert (gradients.abs().sum(-1) > 0).all()


def test_padding_changes_no_output(encoder):
    inputs = [TEXTS, TEXTS[1:2]]
    for network in (
        lau.PrefixBranch(encoder, lau.FusionNetwork(0.5, 0.0)),
        milintsevich.TurnNetwork(encoder, 8, 0.5, [0] * 8),
    ):
        network.eval()
        torch.testing.assert_close(network(inputs), torch.cat([network([single_input]) for single_input in inputs]))
    item_network = ensembert.ItemNetwork(torch.randn(8, 6), torch.randn(8, 4, 6)).eval()
    embeddings = torch.randn(5, 6)
    inputs = [
        ensembert.ItemInput(0, embeddings, torch.arange(5)),
        ensembert.ItemInput(3, embeddings, torch.tensor([2])),
    ]
    torch.testing.assert_close(
        item_network(inputs), torch.cat([item_network([single_input]) for single_input in inputs])
    )


def test_milintsevich_trains_only_the_last_layer_of_its_encoder(encoder):
    network = milintsevich.TurnNetwork(encoder, 8, 0.5, [0] * 8)
    weights = dict(network.encoder.model.named_parameters())
    assert {name for name in weights if weights[name].requires_grad} == {name for name in weights if "layer.1." in name}


def test_ensembert_rounds_labels_half_up():
    labelled = Labelled([], np.array([[0.4, 0.5, 1.5, 2.5, 3.0]]))
    assert ensembert.compute_item_classes(labelled).tolist() == [0, 1, 2, 3, 3]


def test_exchanges_with_history_are_preceded_by_session_headers():
    session = (ExampleTurn("Counselor", "Hi"), ExampleTurn("Client", "Hello"), ExampleTurn("Counselor", "Bye"))
    expected_exchanges = ["Counselor: Hi\nClient: Hello", "Counselor: Bye"]
    without_history, with_history = lau.list_exchanges([Example((session,)), Example((session, session))])
    assert without_history == expected_exchanges
    assert with_history == ["Earlier session", *expected_exchanges, "Current session", *expected_exchanges]


class ConstantNetwork(training.Network):
    def __init__(self):
        super().__init__()
        self.constant = torch.nn.Parameter(torch.zeros(()))
        self.step_count = 0

    def forward(self, inputs):
        self.step_count += self.training
        return self.constant.expand(len(inputs))

    def compute_loss(self, outputs, targets):
        return (outputs - targets).abs().mean()


def test_early_stopping_restores_the_weights_of_the_best_epoch():
    network = ConstantNetwork()
    method = lau.LauLight(learning_rate=1, weight_decay=0, patience=4)
    method.train_network(network, (["x"], np.array([100.0])), (["x"], np.array([3.0])))
    assert network.step_count == 3 + 4
    assert network.constant.item() == pytest.approx(3)


def test_an_encoder_that_cannot_be_loaded_is_bad_input(tmp_path):
    release = build_release(generate_signal_rows(cases=5))
    (tmp_path / "empty").mkdir()
    for method_class in (lau.LauLight, milintsevich.Milintsevich):
        for directory_name in ("absent", "empty"):
            with pytest.raises(InputError, match="cannot load"):
                run_benchmark(release, tmp_path, {"m": method_class(encoder=str(tmp_path / directory_name))})
