"""The stored format of a fitted tracker: a JSON description and NumPy arrays. Loading one runs no code from it."""

import io
import zipfile
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from longcounsel.edition.layout import TRACKER_KEY, TRACKER_WEIGHTS_KEY
from longcounsel.errors import InputError, RunError
from longcounsel.hashing import compute_checksum, compute_digest
from longcounsel.methods.method import Context, Method, Predictor, SavableMethod, Weights
from longcounsel.parsing.versioned import DamagedFileError, read_versioned
from longcounsel.scoring.leaderboard import HistoryWindow
from longcounsel.serialization import define_stored_keys
from longcounsel.store import Store

TRACKER_FORMAT = 1
RESEARCH_NOTICE = "For research only: never for diagnosis, triage, treatment or care."
MAX_WEIGHTS_BYTES = 4 * 2**30
"""The limit on the uncompressed size of a tracker's arrays."""
_REMEDY = "copy the tracker again, or run `longcounsel evaluate` to fit it again"


class TrackerDescription(BaseModel):
    """The content of `tracker.json`. It holds no URL, and no field in it selects code outside the built-in methods."""

    model_config = define_stored_keys(
        format="format",
        notice="notice",
        name="name",
        class_name="class_name",
        built_in_name="built_in_name",
        method_version="method_version",
        options="options",
        history="history",
        seed="seed",
        content_id="content_id",
        is_fitted_on_real_data="is_fitted_on_real_data",
        feature_model="feature_model",
        feature_settings_digest="feature_settings_digest",
        questionnaires_digest="questionnaires_digest",
        weights_checksum="weights_checksum",
        training_keys="training_keys",
    )

    format: int = TRACKER_FORMAT
    notice: str = RESEARCH_NOTICE
    name: str
    """The `--method` value of the fit. It is only displayed."""
    class_name: str
    built_in_name: str | None
    """A key of `registry.BUILT_IN_METHODS` that has the method's class, or None for a user's class."""
    method_version: int | None
    options: dict[str, Any]
    history: HistoryWindow
    seed: int
    content_id: str
    """The content id of the training release."""
    is_fitted_on_real_data: bool
    feature_model: str | None
    """The name of the model that answered the questionnaires, or None if the method has none."""
    feature_settings_digest: str | None
    questionnaires_digest: str
    weights_checksum: str = ""
    training_keys: list[str]
    """The result of `training_clients.list_training_keys`."""


@dataclass(frozen=True)
class SavedTracker:
    location: str
    description: TrackerDescription
    weights: Weights

    def build_predictor(self, method: SavableMethod, context: Context) -> Predictor:
        """Return the predictor of `method` for the weights and `context`. Raise `InputError` if they do not fit it."""
        try:
            return method.build_predictor(self.weights, context)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InputError(
                f"the weights in {self.location} do not fit {type(method).__name__} ({error!r:.200}): "
                f"check its encoder, or {_REMEDY}"
            ) from None


def get_savable_method(method: Method) -> SavableMethod | None:
    """Return `method` if its weights determine its predictions, which is not so if its class overrides `fit`."""
    return method if isinstance(method, SavableMethod) and type(method).fit is SavableMethod.fit else None


def compute_questionnaires_digest(method: Method) -> str:
    """Return a digest of the questions whose answers are the features of `method`."""
    return compute_digest(list(method.list_feature_inputs([])))


def save_tracker(store: Store, description: TrackerDescription, weights: Weights) -> None:
    """Write `description` and `weights` to the tracker directory `store`. The description is written last."""
    buffer = io.BytesIO()
    try:
        np.savez_compressed(buffer, allow_pickle=False, **weights)
    except ValueError as error:
        raise RunError(
            f"the weights of {description.name} cannot be saved ({error}): "
            "return only arrays of numbers, booleans or strings from `fit_weights`"
        ) from None
    data = buffer.getvalue()
    store.put(TRACKER_WEIGHTS_KEY, data)
    description = description.model_copy(update={"weights_checksum": compute_checksum(data)})
    store.put(TRACKER_KEY, description.model_dump_json(indent=2).encode())


def read_tracker(store: Store) -> SavedTracker | None:
    """Return the tracker in the directory `store`, or None if there is none.

    Raise `DamagedFileError` if a file is damaged, and `InputError` if it is intact but not understood.
    """
    description = read_versioned(store, TRACKER_KEY, TrackerDescription, _REMEDY)
    if description is None:
        return None
    location = f"{store}/{TRACKER_WEIGHTS_KEY}"
    data = store.get(TRACKER_WEIGHTS_KEY)
    if data is None or compute_checksum(data) != description.weights_checksum:
        raise DamagedFileError(f"{location} is missing or does not match its checksum: {_REMEDY}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_WEIGHTS_BYTES:
                raise InputError(f"{location} is over the limit of {MAX_WEIGHTS_BYTES // 2**30} GiB: {_REMEDY}")
            weights = {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
    except (zipfile.BadZipFile, ValueError, EOFError, MemoryError) as error:
        raise InputError(f"{location} is not an archive of plain arrays ({error}): {_REMEDY}") from None
    return SavedTracker(str(store), description, weights)
