"""A hidden Markov model over the PHQ-8 total and a constant speaking style. It filters, and never smooths."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from longcounsel.methods.trackers.item_model import TOTALS, encode_fractional, normalize_rows
from longcounsel.methods.trackers.session_tree import SessionTree
from longcounsel.phq8 import MAX_PHQ8_TOTAL, MEANINGFUL_CHANGE

CHANGES = np.arange(-MAX_PHQ8_TOTAL, MAX_PHQ8_TOTAL + 1)
_CHANGE_INDICES = TOTALS - TOTALS[:, None] + MAX_PHQ8_TOTAL
"""The index in `CHANGES` of each transition, with the shape (previous total, current total)."""
_SMOOTHING_SD = 0.6
_PRIOR_CHANGE_SD = 5
_PRIOR_PSEUDOCOUNT = 2
"""The weight, in transitions from each total, of a random walk with `_PRIOR_CHANGE_SD`."""
_MIN_STEP_RATIO = 0.1


class Dynamics(NamedTuple):
    initial_probabilities: np.ndarray
    transition_probabilities: np.ndarray
    """With the shape (previous total, current total)."""


class Evidence(NamedTuple):
    """The likelihoods of the sessions in a `SessionTree`."""

    session_likelihoods: np.ndarray
    """With the shape (node, style, total)."""
    change_likelihoods: np.ndarray
    """With the shape (node, change)."""


class Posterior(NamedTuple):
    """The distributions for each node of a `SessionTree`, given that session and the earlier ones."""

    total_probabilities: np.ndarray
    change_probabilities: np.ndarray
    """Over `CHANGES`. The row of a first session is all zeros."""

    @property
    def worsening_probabilities(self) -> np.ndarray:
        """The probability of a rise of at least `MEANINGFUL_CHANGE`."""
        return self.change_probabilities[:, CHANGES >= MEANINGFUL_CHANGE].sum(axis=1)


def fit_dynamics(totals: np.ndarray, trajectories: Sequence[Sequence[int]], weights: np.ndarray) -> Dynamics:
    """Count the transitions in `totals`. `trajectories` lists each one's indices, and `weights` has its weight."""
    indicators = encode_fractional(totals, len(TOTALS))
    initial_counts = weights @ indicators[[indices[0] for indices in trajectories]]
    transition_counts = np.zeros((len(TOTALS), len(TOTALS)))
    for indices, weight in zip(trajectories, weights, strict=True):
        transition_counts += weight * indicators[indices[:-1]].T @ indicators[indices[1:]]
    random_walk = normalize_rows(np.exp(-((CHANGES[_CHANGE_INDICES] / _PRIOR_CHANGE_SD) ** 2) / 2))
    return Dynamics(
        normalize_rows(gaussian_filter(initial_counts, _SMOOTHING_SD) + 0.5),
        normalize_rows(gaussian_filter(transition_counts, _SMOOTHING_SD) + _PRIOR_PSEUDOCOUNT * random_walk),
    )


def filter_sessions(
    tree: SessionTree, evidence: Evidence, style_probabilities: np.ndarray, dynamics: Dynamics
) -> Posterior:
    """Run the forward algorithm over `tree`, from the prior of `style_probabilities` and `dynamics`, on `evidence`."""
    beliefs = np.empty_like(evidence.session_likelihoods)
    change_probabilities = np.zeros((len(beliefs), len(CHANGES)))
    change_indicators = np.eye(len(CHANGES))[_CHANGE_INDICES.ravel()]
    for depth, nodes in enumerate(tree.levels):
        likelihoods = evidence.session_likelihoods[nodes]
        if depth == 0:
            unnormalized = style_probabilities[:, None] * dynamics.initial_probabilities * likelihoods
        else:
            previous_beliefs = beliefs[tree.parents[nodes]]
            transitions = dynamics.transition_probabilities * evidence.change_likelihoods[nodes][:, _CHANGE_INDICES]
            unnormalized = (previous_beliefs @ transitions) * likelihoods
            joint = (previous_beliefs.swapaxes(1, 2) @ likelihoods) * transitions
            change_probabilities[nodes] = normalize_rows(joint.reshape(len(nodes), -1) @ change_indicators)
        beliefs[nodes] = unnormalized / unnormalized.sum(axis=(1, 2), keepdims=True)
    return Posterior(beliefs.sum(axis=1), change_probabilities)


def estimate_totals(tree: SessionTree, posterior: Posterior, continuity: float) -> np.ndarray:
    """Return a total for each node of `tree`, from `posterior`.

    A session also revises the estimate of the preceding one, whose reported total cannot change. With a `continuity` of
    0, the whole revision is added to the expected change, which gives the posterior mean. With 1, none of it is. The
    revision never reverses the sign of the expected change.
    """
    totals = posterior.total_probabilities @ TOTALS
    expected_changes = posterior.change_probabilities @ CHANGES
    for nodes in tree.levels[1:]:
        previous_totals = totals[tree.parents[nodes]]
        changes = expected_changes[nodes]
        steps = continuity * changes + (1 - continuity) * (totals[nodes] - previous_totals)
        steps = np.sign(changes) * np.maximum(np.sign(changes) * steps, _MIN_STEP_RATIO * abs(changes))
        totals[nodes] = previous_totals + steps
    return totals
