"""Controls that read a transcript without the client's words. A low error shows that the state leaks by other means."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from longcounsel.methods.baselines.tfidf import TfidfRidge, select_ridge
from longcounsel.methods.method import Context, Example, Labelled, Predictor, SavableMethod, Weights
from longcounsel.scoring.leaderboard import HistoryWindow
from longcounsel.sources.types import Speaker


class CounselorOnly(TfidfRidge):
    """`TfidfRidge` on the counselor's words in the current session."""

    speaker: ClassVar[Speaker] = "Counselor"
    max_history: ClassVar[HistoryWindow] = "0"


class TurnLengthOnly(SavableMethod):
    """Ridge regression on the number of each speaker's turns in the current session, and statistics of their length."""

    version: ClassVar[int | None] = 1
    seeded: ClassVar[bool] = False
    max_history: ClassVar[HistoryWindow] = "0"

    def fit_weights(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Fit on `train`, and select the penalty with the lowest MSE on `val`. `context` is unused."""
        features = _measure_turns(train.examples)
        mean = features.mean(axis=0)
        # A feature that is constant in training, such as the turn count of an edition, must get no weight.
        scale = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), np.inf)
        ridge = select_ridge((features - mean) / scale, train, (_measure_turns(val.examples) - mean) / scale, val)
        return {"mean": mean, "coefficients": ridge.coef_ / scale, "intercept": np.asarray(ridge.intercept_)}

    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the linear predictor with `weights`. `context` is unused."""
        mean, coefficients, intercept = weights["mean"], weights["coefficients"], weights["intercept"]
        return lambda examples: (_measure_turns(examples) - mean) @ coefficients + intercept


def _measure_turns(examples: Sequence[Example]) -> np.ndarray:
    """Return a row for each of `examples`. Lengths count characters, since some languages have no spaces."""
    rows = []
    for example in examples:
        row = []
        for speaker in ("Client", "Counselor"):
            lengths = sorted(len(turn.text) for turn in example.transcripts[-1] if turn.speaker == speaker)
            log_lengths = np.log1p(lengths or [0])
            row += [np.log1p(len(lengths)), np.log1p(sum(lengths)), log_lengths.mean(), log_lengths.std()]
            row += [log_lengths[0], log_lengths[len(log_lengths) // 2], log_lengths[-1]]
        rows.append(row)
    return np.array(rows)
