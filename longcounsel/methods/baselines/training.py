"""The training loop that all neural methods share: minibatches, and early stopping on the validation loss."""

import math
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from longcounsel.errors import RunError
from longcounsel.logs import get_logger
from longcounsel.methods.method import Context, Labelled, SavableMethod, Weights

PROGRESS_INTERVAL_SECONDS = 60
logger = get_logger(__name__)


def get_device() -> torch.device:
    """Return the available accelerator, or the CPU if there is none."""
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class Network(nn.Module):
    """A network whose `forward` takes a list of inputs of any type, and returns a row of outputs for each."""

    max_texts_per_pass: int | None = None
    """Bounds the memory of a network that runs a transformer. If it is set, each input must be a list of texts."""

    @abstractmethod
    def compute_loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Return the loss of `outputs` against `targets`, averaged over rows."""

    def compute_microbatch_size(self, inputs: Sequence[Any], batch_size: int) -> int:
        """Return how many of `inputs` one forward pass takes: `batch_size`, unless `max_texts_per_pass` is set."""
        return (
            batch_size if self.max_texts_per_pass is None else max(1, self.max_texts_per_pass // max(map(len, inputs)))
        )


class NeuralMethod(SavableMethod):
    """The base class of methods that train a `Network`."""

    version: ClassVar[int | None] = 1
    optimizer: ClassVar[type[torch.optim.Adam]] = torch.optim.AdamW
    warmup_ratio: ClassVar[float | None] = None
    """If set, the learning rate rises linearly over this fraction of all steps, and then decays linearly to 0."""
    max_gradient_norm: ClassVar[float | None] = None

    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat = 0.01
    batch: PositiveInt = 64
    epochs: PositiveInt = 50
    patience: PositiveInt = 8
    """Epochs without a lower validation loss after which training stops."""

    def fit_weights(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Seed torch from `context`, and return the result of `fit_seeded` for `train` and `val`."""
        torch.manual_seed(context.seed)
        return self.fit_seeded(train, val, context)

    @abstractmethod
    def fit_seeded(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Return the weights trained on `train` and tuned on `val`. torch is already seeded from `context`."""

    def train_network(
        self, network: Network, train: tuple[Sequence[Any], np.ndarray], val: tuple[Sequence[Any], np.ndarray]
    ) -> None:
        """Train `network`, and restore the weights of the epoch with the lowest validation loss.

        `train` and `val` are pairs of inputs and targets. Raise `RunError` if the validation loss is never finite.
        """
        inputs = train[0]
        targets = _convert_targets(train[1])
        network.to(get_device())
        weights = [weight for weight in network.parameters() if weight.requires_grad]
        optimizer = self.optimizer(weights, lr=self.learning_rate, weight_decay=self.weight_decay)
        step_count = self.epochs * math.ceil(len(inputs) / self.batch)
        scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: self.compute_rate_factor(step, step_count)
        )
        microbatch_size = network.compute_microbatch_size(inputs, self.batch)
        best_loss = math.inf
        best_epoch = 0
        best_weights = []
        last_log_time = time.monotonic()
        for epoch, batches in enumerate(self.generate_epochs(len(inputs)), 1):
            network.train()
            for batch in batches:
                optimizer.zero_grad()
                for microbatch in batch.split(microbatch_size):
                    loss = network.compute_loss(
                        network([inputs[index] for index in microbatch.tolist()]), targets[microbatch]
                    )
                    (loss * len(microbatch) / len(batch)).backward()
                if self.max_gradient_norm:
                    nn.utils.clip_grad_norm_(weights, self.max_gradient_norm)
                optimizer.step()
                scheduler.step()
            val_loss = network.compute_loss(self.compute_outputs(network, val[0]), _convert_targets(val[1])).item()
            if time.monotonic() - last_log_time > PROGRESS_INTERVAL_SECONDS:
                last_log_time = time.monotonic()
                logger.info("  epoch %d of at most %d: validation loss %.4f", epoch, self.epochs, val_loss)
            if val_loss < best_loss:
                best_loss = val_loss
                best_epoch = epoch
                best_weights = [weight.detach().clone() for weight in weights]
            elif epoch - best_epoch >= self.patience:
                break
        if not best_weights:
            raise RunError(f"{type(self).__name__} never reached a finite validation loss: lower learning_rate")
        for weight, best_weight in zip(weights, best_weights, strict=True):
            weight.data.copy_(best_weight)

    def generate_epochs(self, input_count: int) -> Iterator[Iterable[Tensor]]:
        """Yield the batches of each epoch, which hold the shuffled indices of `input_count` inputs."""
        for _ in range(self.epochs):
            yield torch.randperm(input_count).split(self.batch)

    def compute_rate_factor(self, step: int, step_count: int) -> float:
        """Return the factor on `learning_rate` at the zero-based `step` of `step_count`."""
        if self.warmup_ratio is None:
            return 1
        warmup_step_count = math.ceil(self.warmup_ratio * step_count)
        return min((step + 1) / warmup_step_count, (step_count - step) / max(step_count - warmup_step_count, 1))

    @torch.no_grad()
    def compute_outputs(self, network: Network, inputs: Sequence[Any]) -> Tensor:
        """Return the outputs of `network` for `inputs`, in evaluation mode."""
        network.eval()
        microbatch_size = network.compute_microbatch_size(inputs, self.batch)
        return torch.cat(
            [network(inputs[start : start + microbatch_size]) for start in range(0, len(inputs), microbatch_size)]
        )


def export_weights(network: nn.Module, prefix: str = "") -> dict[str, np.ndarray]:
    """Return a CPU copy of the trainable parameters of `network`, with `prefix` before each name.

    Frozen parameters and buffers are omitted.
    """
    return {
        prefix + name: parameter.detach().cpu().numpy().copy()
        for name, parameter in network.named_parameters()
        if parameter.requires_grad
    }


@torch.no_grad()
def import_weights(network: nn.Module, weights: Weights, prefix: str = "") -> None:
    """Copy the `weights` that `export_weights` returned for `prefix` into `network`, and move it to `get_device()`."""
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            array = weights[prefix + name]
            if array.shape != parameter.shape:
                raise ValueError(f"{prefix}{name} has the shape {array.shape}, expected {tuple(parameter.shape)}")
            parameter.copy_(torch.tensor(array))
    network.to(get_device()).eval()


def _convert_targets(targets: np.ndarray) -> Tensor:
    return torch.tensor(targets, dtype=torch.float32, device=get_device())


def deduplicate_texts(text_lists: Sequence[Sequence[str]]) -> tuple[list[str], list[Tensor]]:
    """Return the distinct texts in `text_lists`, and for each list the indices of its texts among them.

    With history, a text occurs in the example of every later session too.
    """
    index_by_text: dict[str, int] = {}
    indices = [
        torch.tensor([index_by_text.setdefault(text, len(index_by_text)) for text in texts]) for texts in text_lists
    ]
    return list(index_by_text), indices
