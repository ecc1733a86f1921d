"""Frozen sentence embeddings, computed once for each text and encoder."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest
from longcounsel.methods.caches.vectors import VectorCache
from longcounsel.store import Store

MPNET_ENCODER = "sentence-transformers/all-mpnet-base-v2"
TEXTS_PER_FILE = 8192
CPU_BATCH_SIZE = 32
ACCELERATOR_BATCH_SIZE = 128


class EmbeddingCache:
    """Caches embeddings in `store`, with one `VectorCache` for each encoder."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._caches: dict[str, VectorCache] = {}

    def embed_texts(self, encoder: str, texts: Sequence[str]) -> np.ndarray:
        """Return a normalized embedding of each of `texts` from the sentence-transformers model `encoder`.

        The encoder's configuration sets the pooling: the mean for MPNet, and the last token for Qwen3.
        """
        if encoder not in self._caches:
            self._caches[encoder] = VectorCache(self._store, [encoder, compute_directory_fingerprint(encoder)])
        cache = self._caches[encoder]
        keys = [compute_digest(text)[:32] for text in texts]
        uncached = list({key: text for key, text in zip(keys, texts, strict=True) if key not in cache.rows}.items())
        if uncached:
            with translate_load_errors(encoder):
                import torch
                from sentence_transformers import SentenceTransformer

                # Loading draws random numbers, and a fit must not depend on whether the cache was warm.
                with torch.random.fork_rng(devices=[]):
                    model = SentenceTransformer(encoder)
            batch_size = CPU_BATCH_SIZE if model.device.type == "cpu" else ACCELERATOR_BATCH_SIZE
            for start in range(0, len(uncached), TEXTS_PER_FILE):
                batch = dict(uncached[start : start + TEXTS_PER_FILE])
                embeddings = model.encode(
                    list(batch.values()), batch_size=batch_size, normalize_embeddings=True, show_progress_bar=False
                )
                cache.add_rows(list(batch), np.asarray(embeddings, dtype=np.float32))
        return np.stack([cache.rows[key] for key in keys])


def compute_directory_fingerprint(name: str) -> list[tuple[str, int, int]]:
    """Return the path, size and mtime of each file in the model directory `name`, or [] if `name` is not one."""
    if not (Path(name) / "config.json").is_file():
        return []
    file_stats = {path: path.stat() for path in sorted(Path(name).resolve().rglob("*")) if path.is_file()}
    return [(str(path), stat.st_size, stat.st_mtime_ns) for path, stat in file_stats.items()]


@contextmanager
def translate_load_errors(name: str) -> Iterator[None]:
    """Convert an error from importing or loading the method or encoder `name` into an `InputError`."""
    try:
        yield
    except ModuleNotFoundError as error:
        is_neural_dependency = error.name in ("torch", "transformers", "sentence_transformers", "peft")
        remedy = "pip install 'longcounsel[neural]'" if is_neural_dependency else "install it, or check the name"
        raise InputError(f"{name} needs the module {error.name}: {remedy}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load {name}: check the name or path. The cause: {error}") from None
