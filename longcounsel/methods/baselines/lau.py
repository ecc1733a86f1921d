"""Lau, Zhu and Chan (2023): a prefix-tuned and a frozen encoder over exchanges, fused under a BiLSTM."""

from collections.abc import Sequence

import numpy as np
import torch
from peft import PrefixTuningConfig, TaskType, get_peft_model
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from longcounsel.methods.baselines.layers import AttentiveLstm, MeanEncoder
from longcounsel.methods.baselines.training import (
    Network,
    NeuralMethod,
    deduplicate_texts,
    export_weights,
    get_device,
    import_weights,
)
from longcounsel.methods.caches.embeddings import MPNET_ENCODER
from longcounsel.methods.caches.transcripts import cache_by_transcript
from longcounsel.methods.method import Context, Example, Labelled, Predictor, Transcript, Weights

PREFIX_TOKEN_COUNT = 10
PROJECTION_SIZE = 128
LSTM_UNIT_COUNT = 64


class FusionNetwork(Network):
    """Averages the projected embeddings of all branches, and predicts the total with an `AttentiveLstm`."""

    def __init__(self, dropout: float, mean_total: float) -> None:
        super().__init__()
        self.projections = nn.ModuleList()
        self.dropout = nn.Dropout(dropout)
        self.head = AttentiveLstm(PROJECTION_SIZE, LSTM_UNIT_COUNT, dropout, [mean_total])

    def add_branch(self, embedding_size: int) -> None:
        """Add a projection for a branch whose embeddings have `embedding_size` dimensions."""
        self.projections.append(nn.Linear(embedding_size, PROJECTION_SIZE))

    def forward(self, inputs: Sequence[tuple[Sequence[Tensor], Tensor]]) -> Tensor:
        """Return a total for each of `inputs`.

        An input holds an embedding table for each branch, and the indices of one example's exchanges in those tables.
        """
        branches = [
            torch.cat([tables[branch_index][indices] for tables, indices in inputs])
            for branch_index in range(len(self.projections))
        ]
        return self.fuse_branches(
            [branch.to(get_device()) for branch in branches], [len(indices) for _, indices in inputs]
        )

    def fuse_branches(self, branches: Sequence[Tensor], lengths: list[int]) -> Tensor:
        """Return a total for each example from the embeddings in `branches`. `lengths` has their exchange counts."""
        projected = [projection(branch) for projection, branch in zip(self.projections, branches, strict=True)]
        return self.head(self.dropout(torch.stack(projected).mean(0)).split(lengths))[:, 0]

    def compute_loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the mean squared error between `outputs` and `targets`."""
        return functional.mse_loss(outputs, targets)


class PrefixBranch(Network):
    """Branch A in the first training stage. Within the encoder, only the prefix of each layer is trainable."""

    max_texts_per_pass = 128

    def __init__(self, encoder_name: str, fusion: FusionNetwork) -> None:
        super().__init__()
        self.encoder = MeanEncoder(encoder_name)
        self.fusion = fusion
        prefix_config = PrefixTuningConfig(task_type=TaskType.FEATURE_EXTRACTION, num_virtual_tokens=PREFIX_TOKEN_COUNT)
        self.encoder.model = get_peft_model(self.encoder.model, prefix_config)
        fusion.add_branch(self.encoder.hidden_size)

    def forward(self, inputs: Sequence[Sequence[str]]) -> Tensor:
        """Return a total for each of `inputs`, which holds the exchanges of each example."""
        embeddings = self.encoder([text for texts in inputs for text in texts])
        return self.fusion.fuse_branches([embeddings], [len(texts) for texts in inputs])

    def compute_loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the fusion network's loss for `outputs` and `targets`."""
        return self.fusion.compute_loss(outputs, targets)

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str]) -> Tensor:
        """Return the embeddings of `texts` on the CPU, computed in evaluation mode."""
        return self.encoder.eval()(texts).cpu()


class LauLight(NeuralMethod):
    """Branch B alone, which is not in the paper. It trains on cached embeddings, and so needs no GPU."""

    encoder: str = MPNET_ENCODER
    """Branch B: any sentence-transformers model, by name or directory."""
    dropout: float = Field(default=0.5, ge=0, lt=1)
    learning_rate: PositiveFloat = 3e-4
    batch: PositiveInt = 16
    epochs: PositiveInt = 200
    patience: PositiveInt = 20

    def build_branches(self, fusion: FusionNetwork) -> list[PrefixBranch]:
        """Add the branches that are trained before `fusion` to it, and return them."""
        return []

    def fit_seeded(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Train a `FusionNetwork` on `train`, with early stopping on `val` and embeddings from `context`."""
        # Load this encoder before the slow training of branch A, so that an invalid name fails immediately.
        embedding_size = context.embed(self.encoder, list_exchanges(train.examples[:1])[0]).shape[1]
        fusion = FusionNetwork(self.dropout, train.totals.mean())
        branches = self.build_branches(fusion)
        weights = {"embedding_size": np.array(embedding_size)}
        for index, branch in enumerate(branches):
            self.train_network(
                branch, (list_exchanges(train.examples), train.totals), (list_exchanges(val.examples), val.totals)
            )
            weights |= export_weights(branch.encoder, f"branches.{index}.")
        fusion.add_branch(embedding_size)
        self.train_network(
            fusion,
            (self._build_inputs(train.examples, branches, context), train.totals),
            (self._build_inputs(val.examples, branches, context), val.totals),
        )
        return weights | export_weights(fusion, "fusion.")

    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the predictor of a `FusionNetwork` and branches with `weights`, and embeddings from `context`."""
        fusion = FusionNetwork(self.dropout, 0.0)
        branches = self.build_branches(fusion)
        for index, branch in enumerate(branches):
            import_weights(branch.encoder, weights, f"branches.{index}.")
        fusion.add_branch(int(weights["embedding_size"]))
        import_weights(fusion, weights, "fusion.")
        return lambda examples: (
            self.compute_outputs(fusion, self._build_inputs(examples, branches, context)).cpu().numpy()
        )

    def _build_inputs(
        self, examples: Sequence[Example], branches: Sequence[PrefixBranch], context: Context
    ) -> list[tuple[list[Tensor], Tensor]]:
        texts, indices_by_example = deduplicate_texts(list_exchanges(examples))
        tables = [branch.embed_texts(texts) for branch in branches]
        tables.append(torch.from_numpy(context.embed(self.encoder, texts)))
        return [(tables, indices) for indices in indices_by_example]


class Lau(LauLight):
    """The full method, with both branches."""

    prefix_encoder: str = "FacebookAI/roberta-base"
    """Branch A: the transformer to prefix-tune."""

    def build_branches(self, fusion: FusionNetwork) -> list[PrefixBranch]:
        """Add branch A to `fusion`, and return it."""
        return [PrefixBranch(self.prefix_encoder, fusion)]


def list_exchanges(examples: Sequence[Example]) -> list[list[str]]:
    """Return the text of each exchange in each of `examples`, with session headers if it has history."""
    split_exchanges = cache_by_transcript(_split_exchanges)
    return [example.passages(split_exchanges) for example in examples]


def _split_exchanges(transcript: Transcript) -> list[str]:
    """Split `transcript` into exchanges, each of which starts at a counselor turn."""
    texts: list[str] = []
    for turn in transcript:
        preceding_text = texts.pop() + "\n" if texts and turn.speaker == "Client" else ""
        texts.append(f"{preceding_text}{turn.speaker}: {turn.text}")
    return texts
