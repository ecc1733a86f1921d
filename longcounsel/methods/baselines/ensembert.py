"""EnsemBERT (Ravenda et al.) as the benchmark adapts it: one network classifies each item from its nearest turns."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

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
from longcounsel.methods.method import (
    EARLIER_SESSION_HEADER,
    Context,
    Example,
    Labelled,
    Predictor,
    Transcript,
    Weights,
)
from longcounsel.phq8 import ITEMS, OPTIONS, WORDING

ATTENTION_HEAD_COUNT = 2
HIDDEN_SIZE = 256
_ITEM_DESCRIPTIONS = [WORDING[item] for item in ITEMS]


class ItemInput(NamedTuple):
    """The input for classifying one PHQ-8 item of one example."""

    item: int
    turn_embeddings: Tensor
    """Embeddings of turns, shared between inputs."""
    nearest_indices: Tensor
    """The indices in `turn_embeddings` of the example's turns that are most similar to the item."""


class ItemNetwork(Network):
    """Classifies an item with a cosine head, a dense head, and an ensemble head that makes the prediction."""

    def __init__(self, descriptions: Tensor, answers: Tensor) -> None:
        super().__init__()
        embedding_size = descriptions.shape[1]
        class_count = len(OPTIONS)
        self.descriptions = nn.Buffer(descriptions)
        self.answers = nn.Buffer(answers)
        self.turn_attention = nn.MultiheadAttention(embedding_size, ATTENTION_HEAD_COUNT, batch_first=True)
        self.answer_attention = nn.MultiheadAttention(embedding_size, ATTENTION_HEAD_COUNT, batch_first=True)
        self.dense = nn.Sequential(
            nn.Linear(3 * embedding_size, HIDDEN_SIZE), nn.ReLU(), nn.Linear(HIDDEN_SIZE, class_count)
        )
        self.ensemble = nn.Linear(2 * class_count, class_count)
        # Initialize the ensemble as the sum of the other two heads.
        # With random initial weights, a short training run would leave the classes permuted.
        self.ensemble.weight = nn.Parameter(torch.eye(class_count).repeat(1, 2))
        nn.init.zeros_(self.ensemble.bias)

    def forward(self, inputs: Sequence[ItemInput]) -> Tensor:
        """Return the logits for `inputs`, with shape (input, head, class). The ensemble head is last."""
        nearest_turns = [item_input.turn_embeddings[item_input.nearest_indices] for item_input in inputs]
        turns = pad_sequence(nearest_turns, batch_first=True).to(get_device())
        turn_counts = torch.tensor([len(item_input.nearest_indices) for item_input in inputs], device=get_device())[
            :, None
        ]
        padding_mask = torch.arange(turns.shape[1], device=get_device()) >= turn_counts
        turn_states, _ = self.turn_attention(turns, turns, turns, key_padding_mask=padding_mask, need_weights=False)
        pooled_turns = turn_states.masked_fill(padding_mask[..., None], 0).sum(1) / turn_counts
        item_indices = [item_input.item for item_input in inputs]
        answer_states, _ = self.answer_attention(
            self.descriptions[:, None], self.answers, self.answers, need_weights=False
        )
        cosine_logits = functional.cosine_similarity(pooled_turns[:, None], self.answers[item_indices], dim=-1)
        dense_logits = self.dense(
            torch.cat([pooled_turns, self.descriptions[item_indices], answer_states[item_indices, 0]], dim=1)
        )
        ensemble_logits = self.ensemble(torch.cat([cosine_logits.softmax(1), dense_logits.softmax(1)], dim=1))
        return torch.stack([cosine_logits, dense_logits, ensemble_logits], dim=1)

    def compute_loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the cross-entropy of `outputs` against the classes in `targets`, summed over the heads."""
        return torch.stack([functional.cross_entropy(logits, targets.long()) for logits in outputs.unbind(1)]).sum()


class EnsemBert(NeuralMethod):
    optimizer: ClassVar[type[torch.optim.Adam]] = torch.optim.Adam
    needs_items: ClassVar[bool] = True

    encoder: str = MPNET_ENCODER
    turns: PositiveInt = 30
    """The number of client turns selected for each item."""
    weight_decay: NonNegativeFloat = 1e-4

    def fit_seeded(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Train an `ItemNetwork` on `train`, with early stopping on `val` and embeddings from `context`."""
        network = self._build_network(context)
        self.train_network(
            network,
            (self._build_inputs(train.examples, context), compute_item_classes(train)),
            (self._build_inputs(val.examples, context), compute_item_classes(val)),
        )
        return export_weights(network)

    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the predictor of an `ItemNetwork` with `weights`, and embeddings from `context`."""
        network = self._build_network(context)
        import_weights(network, weights)

        def predict_totals(examples: Sequence[Example]) -> np.ndarray:
            item_scores = self.compute_outputs(network, self._build_inputs(examples, context))[:, -1].argmax(1)
            return item_scores.view(-1, len(ITEMS)).sum(1).cpu().numpy()

        return predict_totals

    def _embed_texts(self, texts: Sequence[str], context: Context) -> Tensor:
        return torch.from_numpy(context.embed(self.encoder, texts))

    def _build_network(self, context: Context) -> ItemNetwork:
        descriptions = self._embed_texts(_ITEM_DESCRIPTIONS, context)
        answer_texts = [f"{description}: {option.lower()}" for description in _ITEM_DESCRIPTIONS for option in OPTIONS]
        return ItemNetwork(descriptions, self._embed_texts(answer_texts, context).view(len(ITEMS), len(OPTIONS), -1))

    def _build_inputs(self, examples: Sequence[Example], context: Context) -> list[ItemInput]:
        texts, indices_by_example = deduplicate_texts(_list_client_turns(examples))
        turn_embeddings = self._embed_texts(texts, context)
        similarities = self._embed_texts(_ITEM_DESCRIPTIONS, context) @ turn_embeddings.T
        return [
            ItemInput(item, turn_embeddings, turn_indices[nearest])
            for turn_indices in indices_by_example
            for item, nearest in enumerate(
                similarities[:, turn_indices].topk(min(self.turns, len(turn_indices))).indices
            )
        ]


def compute_item_classes(labelled: Labelled) -> np.ndarray:
    """Return the item scores of `labelled`, flattened and rounded half up (`np.round` rounds half to even)."""
    return np.floor(labelled.items + 0.5).ravel()


def _list_client_turns(examples: Sequence[Example]) -> list[list[str]]:
    """Return the client turns of each of `examples`. Turns are selected singly, so each earlier one has a header."""

    def format_turns(transcript: Transcript, prefix: str = "") -> list[str]:
        return [prefix + turn.text for turn in transcript if turn.speaker == "Client"]

    format_earlier_turns = cache_by_transcript(lambda turns: format_turns(turns, f"{EARLIER_SESSION_HEADER}: "))
    return [
        [
            text
            for sessions_ago, transcript in enumerate(reversed(example.transcripts))
            for text in (format_earlier_turns if sessions_ago else format_turns)(transcript)
        ]
        for example in examples
    ]
