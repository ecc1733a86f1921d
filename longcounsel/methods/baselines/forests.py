"""Converts scikit-learn's regression trees to plain arrays, and predicts from those, so that saving needs no pickle."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from longcounsel.methods.method import Weights

_ROWS_PER_BATCH = 256


def export_trees(trees: Sequence[Any]) -> dict[str, np.ndarray]:
    """Return the nodes of the fitted `DecisionTreeRegressor`s in `trees`, concatenated. A leaf is its own child."""
    structures = [tree.tree_ for tree in trees]
    node_counts = [structure.node_count for structure in structures]
    roots = np.cumsum([0, *node_counts[:-1]])

    def concatenate_nodes(attribute: str) -> np.ndarray:
        return np.concatenate([getattr(structure, attribute) for structure in structures])

    children = np.column_stack([concatenate_nodes("children_left"), concatenate_nodes("children_right")])
    node_indices = np.arange(len(children))[:, None]
    return {
        "roots": roots,
        "children": np.where(children < 0, node_indices, children + roots.repeat(node_counts)[:, None]).astype("i4"),
        "feature_indices": concatenate_nodes("feature").clip(0).astype("i4"),
        "thresholds": concatenate_nodes("threshold"),
        "is_missing_left": concatenate_nodes("missing_go_to_left").astype(bool),
        "values": concatenate_nodes("value").ravel(),
    }


class ArrayForest:
    """The trees in `weights`, a result of `export_trees`, none of which is deeper than `max_depth`."""

    def __init__(self, weights: Weights, max_depth: int) -> None:
        self._max_depth = max_depth
        self._roots = weights["roots"]
        self._children = weights["children"]
        self._feature_indices = weights["feature_indices"]
        self._thresholds = weights["thresholds"]
        self._is_missing_left = weights["is_missing_left"]
        self._values = weights["values"]

    def predict_values(self, features: np.ndarray) -> np.ndarray:
        """Return the mean leaf value for each row of `features`, which may hold NaN."""
        features = features.astype(np.float32)  # scikit-learn compares thresholds with single-precision features.
        starts = range(0, len(features), _ROWS_PER_BATCH)
        return np.concatenate([self._predict_batch(features[start : start + _ROWS_PER_BATCH]) for start in starts])

    def _predict_batch(self, features: np.ndarray) -> np.ndarray:
        nodes = self._roots[:, None].repeat(len(features), axis=1)
        row_indices = np.arange(len(features))
        for _ in range(self._max_depth):
            cells = features[row_indices, self._feature_indices[nodes]]
            is_right = np.where(np.isnan(cells), ~self._is_missing_left[nodes], cells > self._thresholds[nodes])
            previous_nodes, nodes = nodes, self._children[nodes, is_right.view(np.int8)]
            if np.array_equal(nodes, previous_nodes):
                break
        return self._values[nodes].mean(axis=0)
