"""EmoTrack (Li, Wu and He, arXiv 2605.22286): item queries over AIDA's features and client turns, with a memory."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import PositiveInt
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from longcounsel.methods.baselines.questionnaire_methods import load_builtin_questionnaire
from longcounsel.methods.baselines.training import (
    Network,
    NeuralMethod,
    deduplicate_texts,
    export_weights,
    get_device,
    import_weights,
)
from longcounsel.methods.caches.embeddings import MPNET_ENCODER
from longcounsel.methods.method import Context, Example, Labelled, Predictor, Questionnaire, Weights
from longcounsel.phq8 import ITEMS, SCORES
from longcounsel.scoring.leaderboard import HistoryWindow

WIDTH = 64
HEAD_COUNT = 4
FEEDFORWARD_SIZE = 256
FEATURE_HIDDEN_SIZE = 32
ENCODER_LAYER_COUNT = 2
DECODER_LAYER_COUNT = 4
MEMORY_SLOT_COUNT = 4
DROPOUT = 0.1
MEMORY_DROPOUT = 0.1
ITEM_LOSS_WEIGHT = 0.5


class SessionInput(NamedTuple):
    features: Tensor
    """The z-scored AIDA features."""
    turn_embeddings: Tensor
    """Embeddings of turns, shared between inputs."""
    current_indices: Tensor
    previous_indices: Tensor
    """The indices in `turn_embeddings` of the preceding session's turns. It is empty for a first session."""


class GatedResidual(nn.Module):
    """Adds an update to each item query through a scalar gate. Its output layer starts at zero."""

    def __init__(self) -> None:
        super().__init__()
        self.gate = nn.Linear(2 * WIDTH, 1)
        self.output = nn.Linear(WIDTH, WIDTH)
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, queries: Tensor, updates: Tensor) -> Tensor:
        """Return `queries` plus the gated `updates`, which have the same shape."""
        return queries + self.gate(torch.cat([queries, updates], dim=-1)).sigmoid() * self.output(updates)


class EmoTrackNetwork(Network):
    """Encodes features and turns together, decodes a query for each item, and adds the preceding session."""

    def __init__(self, embedding_size: int) -> None:
        super().__init__()
        groups = [question.key.rpartition("_")[0] for question in load_builtin_questionnaire("aida").questions]
        group_names = list(dict.fromkeys(groups))
        self.group_indices = nn.Buffer(torch.tensor([group_names.index(group) for group in groups]))
        self.feature_mlp = nn.Sequential(
            nn.Linear(1, FEATURE_HIDDEN_SIZE), nn.GELU(), nn.Linear(FEATURE_HIDDEN_SIZE, WIDTH)
        )
        self.question_embeddings = _create_embeddings(len(groups))
        self.group_embeddings = _create_embeddings(len(group_names))
        self.turn_projection = nn.Sequential(nn.Linear(embedding_size, WIDTH), nn.LayerNorm(WIDTH))
        layer_sizes = (WIDTH, HEAD_COUNT, FEEDFORWARD_SIZE, DROPOUT)
        self.encoder_layers = nn.ModuleList(
            nn.TransformerEncoderLayer(*layer_sizes, batch_first=True, norm_first=True)
            for _ in range(ENCODER_LAYER_COUNT)
        )
        self.encoder_norm = nn.LayerNorm(WIDTH)
        self.item_queries = _create_embeddings(len(ITEMS))
        self.decoder_layers = nn.ModuleList(
            nn.TransformerDecoderLayer(*layer_sizes, batch_first=True, norm_first=True)
            for _ in range(DECODER_LAYER_COUNT)
        )
        self.memory_slots = _create_embeddings(MEMORY_SLOT_COUNT)
        self.slot_attention = nn.MultiheadAttention(WIDTH, HEAD_COUNT, DROPOUT, batch_first=True)
        self.memory_attention = nn.MultiheadAttention(WIDTH, HEAD_COUNT, DROPOUT, batch_first=True)
        self.slot_residual = GatedResidual()
        self.mean_residual = GatedResidual()
        self.output = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1))

    def forward(self, inputs: Sequence[SessionInput]) -> Tensor:
        """Return the item scores for each of `inputs`."""
        features = torch.stack([session.features for session in inputs]).to(get_device())
        feature_states = (
            self.feature_mlp(features[..., None]) + self.question_embeddings + self.group_embeddings[self.group_indices]
        )
        turns, turn_mask = self._project_turns([session.turn_embeddings[session.current_indices] for session in inputs])
        states = torch.cat([feature_states, turns], dim=1)
        padding_mask = torch.cat([torch.zeros_like(features, dtype=torch.bool), turn_mask], dim=1)
        for layer in self.encoder_layers:
            states = layer(states, src_key_padding_mask=padding_mask)
        states = self.encoder_norm(states)
        queries = self.item_queries.expand(len(inputs), -1, -1)
        for layer in self.decoder_layers:
            queries = layer(queries, states, memory_key_padding_mask=padding_mask)
        is_dropped = (torch.rand(len(inputs)) < MEMORY_DROPOUT).tolist() if self.training else [False] * len(inputs)
        rows = [row for row, session in enumerate(inputs) if len(session.previous_indices) and not is_dropped[row]]
        if rows:
            row_indices = torch.tensor(rows, device=queries.device)
            previous_turns = [inputs[row].turn_embeddings[inputs[row].previous_indices] for row in rows]
            queries = queries.index_copy(0, row_indices, self._add_memory(queries[row_indices], previous_turns))
        return max(SCORES) * self.output(queries)[..., 0].sigmoid()

    def compute_loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the Huber loss of the totals of `outputs` against those of `targets`, plus that of the items."""
        total_loss = functional.huber_loss(outputs.sum(1), targets.sum(1))
        return total_loss + ITEM_LOSS_WEIGHT * functional.huber_loss(outputs, targets)

    def _project_turns(self, embeddings: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Return the padded projections of each session's `embeddings`, and a mask that is True for padding."""
        padded = pad_sequence(embeddings, batch_first=True)
        padding_mask = torch.arange(padded.shape[1]) >= torch.tensor([len(turns) for turns in embeddings])[:, None]
        return self.turn_projection(padded.to(get_device())), padding_mask.to(get_device())

    def _add_memory(self, queries: Tensor, previous_turns: list[Tensor]) -> Tensor:
        turns, padding_mask = self._project_turns(previous_turns)
        slots = self.memory_slots.expand(len(turns), -1, -1)
        slots, _ = self.slot_attention(slots, turns, turns, key_padding_mask=padding_mask, need_weights=False)
        queries = self.slot_residual(queries, self.memory_attention(queries, slots, slots, need_weights=False)[0])
        mean_turn = turns.masked_fill(padding_mask[..., None], 0).sum(1) / (~padding_mask).sum(1, keepdim=True)
        return self.mean_residual(queries, mean_turn[:, None].expand_as(queries))


class EmoTrack(NeuralMethod):
    """At the history window 0, the memory is never used."""

    max_history: ClassVar[HistoryWindow] = "1"
    needs_items: ClassVar[bool] = True
    warmup_ratio: ClassVar[float | None] = 0.05
    max_gradient_norm: ClassVar[float | None] = 1.0

    encoder: str = MPNET_ENCODER
    """Any sentence-transformers model, by name or directory. The paper uses `Qwen/Qwen3-Embedding-8B`."""
    turns: PositiveInt = 80
    """The number of client turns that are read from the start of each session."""
    batch: PositiveInt = 32

    def questionnaire(self) -> Questionnaire:
        """Return AIDA's 23 questions, so that both methods share cached answers."""
        return load_builtin_questionnaire("aida")

    def list_feature_inputs(self, examples: Sequence[Example]) -> Mapping[Questionnaire, Sequence[Example]]:
        """Return the current session of each of `examples`. History reaches the network only through its memory."""
        return {self.questionnaire(): [Example(example.transcripts[-1:]) for example in examples]}

    def fit_seeded(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Train an `EmoTrackNetwork` on `train`, with early stopping on `val` and features from `context`."""
        scaler = StandardScaler().fit(self._read_features(train.examples, context))
        statistics = {"feature_means": np.asarray(scaler.mean_), "feature_scales": np.asarray(scaler.scale_)}
        train_inputs, val_inputs = (self._build_inputs(split.examples, statistics, context) for split in (train, val))
        network = EmoTrackNetwork(train_inputs[0].turn_embeddings.shape[1])
        self.train_network(network, (train_inputs, train.items), (val_inputs, val.items))
        return statistics | export_weights(network)

    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the predictor for `weights`, which reads answers and embeddings from `context`."""
        network = EmoTrackNetwork(weights["turn_projection.0.weight"].shape[1])
        import_weights(network, weights)

        def predict_totals(examples: Sequence[Example]) -> np.ndarray:
            return self.compute_outputs(network, self._build_inputs(examples, weights, context)).sum(1).cpu().numpy()

        return predict_totals

    def _read_features(self, examples: Sequence[Example], context: Context) -> np.ndarray:
        questionnaire = self.questionnaire()
        return context.answers(self.list_feature_inputs(examples)[questionnaire], questionnaire).chosen

    def _build_inputs(self, examples: Sequence[Example], statistics: Weights, context: Context) -> list[SessionInput]:
        """Return an input for each of `examples`. An unanswered feature gets the training mean in `statistics`."""
        features = (self._read_features(examples, context) - statistics["feature_means"]) / statistics["feature_scales"]
        texts, indices = deduplicate_texts(
            [
                [turn.text for turn in transcript if turn.speaker == "Client"][: self.turns]
                for example in examples
                for transcript in ((), *example.transcripts)[-2:]
            ]
        )
        embeddings = torch.from_numpy(context.embed(self.encoder, texts))
        return [
            SessionInput(row, embeddings, current_indices, previous_indices)
            for row, previous_indices, current_indices in zip(
                torch.tensor(np.nan_to_num(features), dtype=torch.float32), indices[::2], indices[1::2], strict=True
            )
        ]


def _create_embeddings(count: int) -> nn.Parameter:
    return nn.Parameter(0.02 * torch.randn(count, WIDTH))
