"""The layers that the networks of Lau et al. and Milintsevich et al. share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence
from transformers import AutoModel, AutoTokenizer

from longcounsel.methods.baselines.training import get_device
from longcounsel.methods.caches.embeddings import translate_load_errors

TEXTS_PER_PASS = 32
MAX_TOKENS = 500
"""RoBERTa has 512 positions, and a tuned prefix occupies some of them."""


class MeanEncoder(nn.Module):
    """A pretrained transformer, initially frozen, that embeds each text as the mean of its token states."""

    def __init__(self, encoder_name: str) -> None:
        super().__init__()
        with translate_load_errors(encoder_name):
            self.tokenizer = AutoTokenizer.from_pretrained(encoder_name, trust_remote_code=False)
            self.model = AutoModel.from_pretrained(encoder_name, dtype=torch.float32, trust_remote_code=False)
        self.model.requires_grad_(False)
        self.hidden_size: int = self.model.config.hidden_size

    def forward(self, texts: Sequence[str]) -> Tensor:
        """Return an embedding for each of `texts`, in the same order."""
        # Batch texts of similar length, since padding tokens cost as much as real ones.
        order = torch.tensor([len(text) for text in texts]).argsort(stable=True)
        embeddings = [self._pool_texts([texts[int(index)] for index in batch]) for batch in order.split(TEXTS_PER_PASS)]
        return torch.cat(embeddings)[order.argsort()]

    def _pool_texts(self, texts: list[str]) -> Tensor:
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        token_ids = tokens["input_ids"].to(get_device())
        mask = tokens["attention_mask"].to(get_device())
        states = self.model(input_ids=token_ids, attention_mask=mask).last_hidden_state
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


class AttentiveLstm(nn.Module):
    """A bidirectional LSTM over a sequence of vectors, additive attention over its states, and a linear output."""

    def __init__(self, input_size: int, unit_count: int, dropout: float, label_means: Sequence[float]) -> None:
        """Initialize the output bias to `label_means`, since at these learning rates it barely changes in training."""
        super().__init__()
        self.lstm = nn.LSTM(input_size, unit_count, batch_first=True, bidirectional=True)
        self.attention = nn.Sequential(
            nn.Linear(2 * unit_count, 2 * unit_count), nn.Tanh(), nn.Linear(2 * unit_count, 1, bias=False)
        )
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(2 * unit_count, len(label_means))
        self.output.bias = nn.Parameter(torch.tensor(label_means, dtype=torch.float32))

    def forward(self, sequences: Sequence[Tensor]) -> Tensor:
        """Return a row of outputs for each of `sequences`, which may differ in length."""
        packed, _ = self.lstm(pack_sequence(list(sequences), enforce_sorted=False))
        states, lengths = pad_packed_sequence(packed, batch_first=True)
        padding_mask = (torch.arange(states.shape[1]) >= lengths[:, None]).to(states.device)
        weights = self.attention(states).masked_fill(padding_mask[..., None], -torch.inf).softmax(1)
        return self.output(self.dropout((weights * states).sum(1)))
