"""Milintsevich, Sirts and Dias (2023): turns through a partly trained encoder, a BiLSTM, and eight item outputs."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from longcounsel.errors import InputError
from longcounsel.methods.baselines.layers import AttentiveLstm, MeanEncoder
from longcounsel.methods.baselines.training import Network, NeuralMethod, export_weights, import_weights
from longcounsel.methods.caches.transcripts import cache_by_transcript
from longcounsel.methods.method import Context, Example, Labelled, Predictor, Transcript, Weights
from longcounsel.phq8 import ITEMS


class TurnNetwork(Network):
    """Encodes each turn, and predicts the items with an `AttentiveLstm`. The encoder's last layer is trainable."""

    max_texts_per_pass = 1024

    def __init__(self, encoder_name: str, unit_count: int, dropout: float, label_means: Sequence[float]) -> None:
        super().__init__()
        self.encoder = MeanEncoder(encoder_name)
        layer_count = self.encoder.model.config.num_hidden_layers
        layer_stacks = [
            module
            for module in self.encoder.modules()
            if isinstance(module, nn.ModuleList) and len(module) == layer_count
        ]
        if not layer_stacks:
            raise InputError(f"{encoder_name} has no layer stack to fine-tune: choose a BERT-like encoder")
        layer_stacks[0][-1].requires_grad_(True)
        self.head = AttentiveLstm(self.encoder.hidden_size, unit_count, dropout, label_means)

    def forward(self, inputs: Sequence[Sequence[str]]) -> Tensor:
        """Return the item scores for each of `inputs`, which holds the turns of each example."""
        turn_embeddings = self.encoder([text for texts in inputs for text in texts])
        return self.head(turn_embeddings.split([len(texts) for texts in inputs]))

    def compute_loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the mean Smooth L1 loss between `outputs` and `targets`."""
        return functional.smooth_l1_loss(outputs, targets)


class Milintsevich(NeuralMethod):
    needs_items: ClassVar[bool] = True

    encoder: str = "sentence-transformers/all-distilroberta-v1"
    """Only its last layer is trained."""
    units: PositiveInt = 300
    dropout: float = Field(default=0.5, ge=0, lt=1)
    learning_rate: PositiveFloat = 3e-5
    batch: PositiveInt = 48
    epochs: PositiveInt = 100
    patience: PositiveInt = 10

    def fit_seeded(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Train a `TurnNetwork` on `train`, with early stopping on `val`. `context` is unused."""
        network = TurnNetwork(self.encoder, self.units, self.dropout, train.items.mean(axis=0).tolist())
        self.train_network(
            network, (_list_turn_texts(train.examples), train.items), (_list_turn_texts(val.examples), val.items)
        )
        return export_weights(network)

    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the predictor of a `TurnNetwork` with `weights`. `context` is unused."""
        network = TurnNetwork(self.encoder, self.units, self.dropout, [0.0] * len(ITEMS))
        import_weights(network, weights)
        return lambda examples: self.compute_outputs(network, _list_turn_texts(examples)).sum(1).cpu().numpy()


def _list_turn_texts(examples: Sequence[Example]) -> list[list[str]]:
    format_turns = cache_by_transcript(_format_turns)
    return [example.passages(format_turns) for example in examples]


def _format_turns(transcript: Transcript) -> list[str]:
    return [f"{turn.speaker}: {turn.text}" for turn in transcript]
