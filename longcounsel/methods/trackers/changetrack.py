"""ChangeTrack: item ratings and paired comparisons, combined by a state-space model that reads no later session."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import yaml
from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.linear_model import LinearRegression

from longcounsel.llm.questionnaire import Question
from longcounsel.methods.method import (
    Context,
    Example,
    Labelled,
    Predictions,
    Predictor,
    Questionnaire,
    SavableMethod,
    Weights,
)
from longcounsel.methods.trackers.calibration import Calibration, fit_platt_coefficients, fit_tail_probability
from longcounsel.methods.trackers.comparison_model import (
    ComparisonModel,
    PairSummary,
    fit_comparison_model,
    summarize_pairs,
)
from longcounsel.methods.trackers.item_model import (
    TOTALS,
    UNANSWERED,
    ItemModel,
    convert_ratings_to_scores,
    convert_scores_to_ratings,
    encode_fractional,
    fit_item_model,
)
from longcounsel.methods.trackers.session_tree import SessionTree, build_session_tree
from longcounsel.methods.trackers.state_space import Dynamics, Evidence, estimate_totals, filter_sessions, fit_dynamics
from longcounsel.methods.trackers.word_reader import WordReader, fit_word_reader
from longcounsel.paths import get_builtin_path
from longcounsel.phq8 import ITEMS, MEANINGFUL_CHANGE, SCORES, WORDING, classify_trajectory
from longcounsel.scoring.leaderboard import HistoryWindow

_LIKELIHOOD_EXPONENTS = (0.25, 0.5, 0.75, 1.0)
"""Candidates for tempering the likelihood, which is too sharp if the errors of a session's ratings are correlated."""
_DEFAULT_LIKELIHOOD_EXPONENT = 0.5
_MIN_VALIDATION_SESSIONS = 30
_MIN_BLENDED_ITEM_COUNT = 100
ComponentT = TypeVar("ComponentT", ItemModel, ComparisonModel, Dynamics, Calibration, WordReader)


class Observations(NamedTuple):
    """What was read from the sessions of a `SessionTree`, with a row for each node and a column for each item."""

    ratings: np.ndarray
    """As defined in `item_model`."""
    comparisons: np.ndarray
    """The change since the parent session in score points, or NaN."""


class StateSpaceTracker(SavableMethod):
    """The base class of the ChangeTrack variants, which differ in how they read a session."""

    version: ClassVar[int | None] = 1
    seeded: ClassVar[bool] = False
    min_history: ClassVar[HistoryWindow] = "all"

    styles: PositiveInt = 8
    """The maximum number of speaking styles."""
    balance: float = Field(default=1, ge=0, le=1)
    """1 gives each trajectory type the same total weight in training, and 0 gives each trajectory the same weight."""
    worsening_weight: PositiveFloat = 2
    """A further factor on the weight of worsening trajectories."""
    continuity: float = Field(default=0.5, ge=0, le=1)
    """0 reports the expected total. 1 reports the previously reported total plus the expected change."""

    @abstractmethod
    def fit_reader(self, tree: SessionTree, items: np.ndarray, context: Context) -> tuple[Weights, Observations]:
        """Return the weights that `read_sessions` needs, and out-of-sample observations of the training `tree`.

        `items` has the self-reports of `tree.example_nodes`, and `context` the cached features.
        """

    @abstractmethod
    def read_sessions(self, tree: SessionTree, weights: Weights, context: Context) -> Observations:
        """Return the observations of `tree`, from `weights` and the cached features in `context`."""

    def fit_weights(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Fit the reader and the state-space model on `train`, and calibrate on `val`, with features from `context`."""
        tree = build_session_tree(train.examples)
        items = _impute_items(train)
        trajectories = train.list_trajectories()
        reader_weights, observations = self.fit_reader(tree, items, context)
        pairs = summarize_pairs(observations.comparisons, observations.ratings, tree.parents)
        total_changes = _compute_total_changes(train)
        has_previous = np.isfinite(total_changes)
        labelled_pairs = PairSummary(*(field[tree.example_nodes[has_previous]] for field in pairs))
        trajectory_weights = self.compute_trajectory_weights(train)
        weights = {
            **reader_weights,
            **_pack_arrays(
                "items", fit_item_model(observations.ratings[tree.example_nodes], items, trajectories, self.styles)
            ),
            **_pack_arrays("comparisons", fit_comparison_model(labelled_pairs, total_changes[has_previous])),
            **_pack_arrays("balanced", fit_dynamics(train.totals, trajectories, trajectory_weights)),
            **_pack_arrays("unweighted", fit_dynamics(train.totals, trajectories, np.ones(len(trajectories)))),
        }
        return weights | self._calibrate_posterior(weights, val, context)

    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the predictor for `weights`, which reads features from `context`.

        The total uses the balanced dynamics. The interval and the probability use the unweighted ones, since balancing
        overstates how often clients change.
        """
        style_probabilities = _unpack_arrays(ItemModel, "items", weights).style_probabilities
        balanced, unweighted = (_unpack_arrays(Dynamics, name, weights) for name in ("balanced", "unweighted"))
        calibration = _unpack_arrays(Calibration, "calibration", weights)
        exponent = float(weights["likelihood_exponent"])

        def predict_sessions(examples: Sequence[Example]) -> Predictions:
            tree = build_session_tree(examples)
            evidence = _temper_evidence(self._compute_evidence(tree, weights, context), exponent)
            totals = estimate_totals(
                tree, filter_sessions(tree, evidence, style_probabilities, balanced), self.continuity
            )
            posterior = filter_sessions(tree, evidence, style_probabilities, unweighted)
            low, high = calibration.compute_interval(posterior.total_probabilities)
            probabilities = calibration.calibrate_probabilities(posterior.worsening_probabilities)
            probabilities[tree.parents < 0] = np.nan
            columns = (totals, np.minimum(low, totals), np.maximum(high, totals), probabilities)
            return Predictions(*(column[tree.example_nodes] for column in columns))

        return predict_sessions

    def compute_trajectory_weights(self, train: Labelled) -> np.ndarray:
        """Return a weight for each trajectory of `train`, from its type in the self-reports. The mean weight is 1."""
        totals = train.totals
        types = np.array([classify_trajectory(totals[indices].tolist()) for indices in train.list_trajectories()])
        _, type_indices, type_counts = np.unique(types, return_inverse=True, return_counts=True)
        weights = np.where(types == "worsening", self.worsening_weight, 1) / type_counts[type_indices] ** self.balance
        return weights / weights.mean()

    def _compute_evidence(self, tree: SessionTree, weights: Weights, context: Context) -> Evidence:
        observations = self.read_sessions(tree, weights, context)
        pairs = summarize_pairs(observations.comparisons, observations.ratings, tree.parents)
        return Evidence(
            _unpack_arrays(ItemModel, "items", weights).compute_likelihoods(observations.ratings),
            _unpack_arrays(ComparisonModel, "comparisons", weights).compute_likelihoods(pairs),
        )

    def _calibrate_posterior(self, weights: Weights, val: Labelled, context: Context) -> dict[str, np.ndarray]:
        """Return the likelihood exponent with the highest log score on `val`, and the calibration that follows it."""
        tree = build_session_tree(val.examples)
        evidence = self._compute_evidence(tree, weights, context)
        style_probabilities = _unpack_arrays(ItemModel, "items", weights).style_probabilities
        dynamics = _unpack_arrays(Dynamics, "unweighted", weights)
        can_select = len(val.examples) >= _MIN_VALIDATION_SESSIONS
        posteriors = {
            exponent: filter_sessions(tree, _temper_evidence(evidence, exponent), style_probabilities, dynamics)
            for exponent in (_LIKELIHOOD_EXPONENTS if can_select else [_DEFAULT_LIKELIHOOD_EXPONENT])
        }
        indicators = encode_fractional(val.totals, len(TOTALS))

        def compute_log_score(exponent: float) -> float:
            return np.log((posteriors[exponent].total_probabilities[tree.example_nodes] * indicators).sum(axis=1)).sum()

        exponent = max(posteriors, key=compute_log_score)
        changes = _compute_total_changes(val)
        has_previous = np.isfinite(changes)
        calibration = Calibration(
            fit_tail_probability(posteriors[exponent].total_probabilities[tree.example_nodes], val.totals),
            fit_platt_coefficients(
                posteriors[exponent].worsening_probabilities[tree.example_nodes[has_previous]],
                changes[has_previous] >= MEANINGFUL_CHANGE - 0.5,  # A mean of self-reports is not an integer.
            ),
        )
        return {"likelihood_exponent": np.array(exponent), **_pack_arrays("calibration", calibration)}


class ChangeTrack(StateSpaceTracker):
    """The feature model rates each session, and compares it with the preceding one."""

    compare: bool = True
    """False omits the paired comparison, and with it one of the two model calls for each session."""
    words: bool = True
    """Average each rating with the estimate of `word_reader`, by a weight that is fitted on the training split."""

    def list_feature_inputs(self, examples: Sequence[Example]) -> Mapping[Questionnaire, Sequence[Example]]:
        """Return each session in `examples` for the ratings, and each adjacent pair for the comparisons."""
        return self._list_tree_inputs(build_session_tree(examples))

    def fit_reader(self, tree: SessionTree, items: np.ndarray, context: Context) -> tuple[Weights, Observations]:
        """Fit a word reader and its weight on `items`, and combine it with the answers in `context` about `tree`."""
        observations = self._read_answers(tree, context)
        if not self.words:
            return {}, observations
        reader, word_scores = fit_word_reader(tree, items)
        model_scores = convert_ratings_to_scores(observations.ratings)
        word_weight = _fit_word_weight(model_scores[tree.example_nodes], word_scores[tree.example_nodes], items)
        weights = {"word_weight": np.array(word_weight), **_pack_arrays("words", reader)}
        return weights, _blend_word_scores(observations, word_scores, word_weight)

    def read_sessions(self, tree: SessionTree, weights: Weights, context: Context) -> Observations:
        """Return the answers in `context` about `tree`, combined with the word reader in `weights`."""
        observations = self._read_answers(tree, context)
        if not self.words:
            return observations
        word_scores = _unpack_arrays(WordReader, "words", weights).estimate_scores(tree.transcripts)
        return _blend_word_scores(observations, word_scores, float(weights["word_weight"]))

    def _read_answers(self, tree: SessionTree, context: Context) -> Observations:
        inputs = self._list_tree_inputs(tree)
        questionnaire = load_changetrack_questionnaire("ratings")
        ratings = np.nan_to_num(context.answers(inputs[questionnaire], questionnaire).chosen, nan=UNANSWERED)
        comparisons = np.full(ratings.shape, np.nan)
        questionnaire = load_changetrack_questionnaire("comparisons")
        if pairs := inputs.get(questionnaire):
            chosen = context.answers(pairs, questionnaire).chosen
            option_changes = np.linspace(-max(SCORES), max(SCORES), len(questionnaire.questions[0].options) - 1)
            comparisons[tree.parents >= 0] = np.array([np.nan, *option_changes])[np.nan_to_num(chosen).astype(int)]
        return Observations(ratings.astype(int), comparisons)

    def _list_tree_inputs(self, tree: SessionTree) -> dict[Questionnaire, list[Example]]:
        inputs = {load_changetrack_questionnaire("ratings"): [Example((session,)) for session in tree.transcripts]}
        if self.compare:
            inputs[load_changetrack_questionnaire("comparisons")] = [
                Example((tree.transcripts[parent], session))
                for session, parent in zip(tree.transcripts, tree.parents, strict=True)
                if parent >= 0
            ]
        return inputs


class ChangeTrackWords(StateSpaceTracker):
    """The ratings come from `word_reader` alone, so no language model is needed."""

    def fit_reader(self, tree: SessionTree, items: np.ndarray, context: Context) -> tuple[Weights, Observations]:
        """Fit a word reader on the `items` of `tree`. `context` is unused."""
        reader, scores = fit_word_reader(tree, items)
        return _pack_arrays("words", reader), _observe_scores(scores)

    def read_sessions(self, tree: SessionTree, weights: Weights, context: Context) -> Observations:
        """Rate the sessions of `tree` with the word reader in `weights`. `context` is unused."""
        return _observe_scores(_unpack_arrays(WordReader, "words", weights).estimate_scores(tree.transcripts))


@cache
def load_changetrack_questionnaire(name: str) -> Questionnaire:
    """Return the questionnaire `name`, which is `ratings` or `comparisons`, with a question for each PHQ-8 item."""
    definition = yaml.safe_load(get_builtin_path("methods/changetrack.yaml").read_bytes())[name]
    questions = tuple(Question(item, WORDING[item], tuple(definition["options"])) for item in ITEMS)
    return Questionnaire(definition["instruction"], questions)


def _observe_scores(scores: np.ndarray) -> Observations:
    return Observations(convert_scores_to_ratings(scores), np.full(scores.shape, np.nan))


def _fit_word_weight(model_scores: np.ndarray, word_scores: np.ndarray, items: np.ndarray) -> float:
    """Return the share of `word_scores` in a regression of `items` on them and `model_scores`, from 0 to 1."""
    has_both = np.isfinite(model_scores + word_scores)
    if has_both.sum() < _MIN_BLENDED_ITEM_COUNT:
        return 0
    design = np.column_stack([model_scores[has_both], word_scores[has_both]])
    slopes = LinearRegression(positive=True).fit(design, items[has_both]).coef_
    return slopes[1] / slopes.sum() if slopes.any() else 0


def _blend_word_scores(observations: Observations, word_scores: np.ndarray, word_weight: float) -> Observations:
    """Mix `word_scores` into the ratings in `observations` by `word_weight`, where both have evidence.

    A word score replaces a missing rating only if it has the larger weight, and so is the more reliable source.
    """
    scores = (1 - word_weight) * convert_ratings_to_scores(observations.ratings) + word_weight * word_scores
    if word_weight > 0.5:
        scores = np.where(np.isnan(scores), word_scores, scores)
    ratings = np.where(np.isnan(scores), observations.ratings, convert_scores_to_ratings(scores))
    return observations._replace(ratings=ratings)


def _impute_items(labelled: Labelled) -> np.ndarray:
    """Return the items of `labelled`. The missing items of a session share the remainder of its total equally."""
    is_missing = np.isnan(labelled.items)
    remainders = (labelled.totals - np.nansum(labelled.items, axis=1)) / np.maximum(is_missing.sum(axis=1), 1)
    return np.where(is_missing, remainders[:, None], labelled.items)


def _compute_total_changes(labelled: Labelled) -> np.ndarray:
    """Return the change in each total of `labelled` since the preceding session, or NaN if there is none."""
    totals = labelled.totals
    changes = np.full(len(totals), np.nan)
    for indices in labelled.list_trajectories():
        changes[indices[1:]] = np.diff(totals[indices])
    return changes


def _temper_evidence(evidence: Evidence, exponent: float) -> Evidence:
    return Evidence(*(likelihoods**exponent for likelihoods in evidence))


def _pack_arrays(prefix: str, component: Any) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in component._asdict().items()}


def _unpack_arrays(component_type: type[ComponentT], prefix: str, weights: Weights) -> ComponentT:
    return component_type(*(weights[f"{prefix}.{name}"] for name in component_type._fields))
