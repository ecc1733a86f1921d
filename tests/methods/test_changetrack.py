"""Tests of ChangeTrack and its components, on planted data with the simulated feature model."""

import itertools
from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from benchmarks.planted.dataset import generate_planted_release
from benchmarks.planted.feature_model import SimulatedFeatureModel
from longcounsel.config import ModelSettings
from longcounsel.methods.examples import ExampleBuilder
from longcounsel.methods.method import Answers, Context, Example, ExampleTurn, Labelled
from longcounsel.methods.registry import find_method, find_methods
from longcounsel.methods.trackers import calibration, comparison_model, item_model, state_space, word_reader
from longcounsel.methods.trackers.session_tree import build_session_tree
from tests.support.signal_release import ScriptedFeatureModel, generate_signal_rows, get_mae_by_label, run_benchmark
from tests.support.synthetic_release import build_release

VARIANTS = ("changetrack", "changetrack,words=false", "changetrack-words")
FEATURE_MODEL = SimulatedFeatureModel()
CONTEXT = Context(0, lambda examples, questionnaire: FEATURE_MODEL.answer_questionnaire(questionnaire, examples), None)


@pytest.fixture(scope="module")
def splits():
    return ExampleBuilder(generate_planted_release(210, seed=2)).build_splits("all")


@pytest.fixture(scope="module", params=VARIANTS)
def predictor(request, splits):
    return find_method(request.param).fit(splits.train, splits.val, CONTEXT)


def compute_mae(predictions, labelled):
    return np.abs(predictions - labelled.totals).mean()


def select_first_sessions(labelled, count):
    rows = np.flatnonzero(labelled.previous_indices < 0)[:count]
    return Labelled([labelled.examples[row] for row in rows], labelled.items[rows])


def test_the_tracker_beats_the_median_and_its_interval_covers_the_validation_labels(predictor, splits):
    predictions = predictor(splits.val.examples)
    totals = splits.val.totals
    assert compute_mae(predictions.totals, splits.val) < 0.9 * compute_mae(np.median(splits.train.totals), splits.val)
    assert 0.9 <= np.mean((predictions.low - 1e-9 <= totals) & (totals <= predictions.high + 1e-9)) < 0.97


def test_a_prediction_depends_on_no_later_session_and_no_other_example(predictor, splits):
    batch_predictions = np.array(astuple(predictor(splits.val.examples)))
    for index in splits.val.list_trajectories()[0]:
        single_prediction = np.array(astuple(predictor([splits.val.examples[index]])))
        np.testing.assert_allclose(single_prediction[:, 0], batch_predictions[:, index])


def test_a_rise_in_stated_symptoms_raises_the_total_and_the_probability_of_worsening(predictor):
    symptoms = ("had no fun", "felt down", "slept badly", "been tired", "skipped meals", "felt worthless")
    mild, severe = (
        tuple(ExampleTurn("Client", f"I have {symptom} {frequency}.") for symptom in symptoms)
        for frequency in ("basically never", "nearly every day")
    )
    predictions = predictor([Example((mild,)), Example((mild, severe)), Example((severe, mild))])
    assert predictions.totals[1] - predictions.totals[0] > 5
    assert np.isnan(predictions.worsening_probability[0])
    assert predictions.worsening_probability[1] > 0.5
    assert predictions.worsening_probability[2] < 0.05


@pytest.mark.parametrize("method_spec", ["changetrack", "changetrack-words"])
def test_shuffled_labels_do_not_beat_the_median(method_spec, splits):
    rng = np.random.default_rng(0)
    train, val = (replace(split, items=rng.permutation(split.items)) for split in (splits.train, splits.val))
    predictions = find_method(method_spec).fit(train, val, CONTEXT)(splits.val.examples)
    assert compute_mae(predictions.totals, splits.val) >= compute_mae(np.median(train.totals), splits.val)


@pytest.mark.parametrize("method_spec", ["changetrack", "changetrack-words"])
@pytest.mark.parametrize("session_count", [1, 40])
def test_single_sessions_without_item_scores_give_finite_predictions(method_spec, session_count, splits):
    train, val = (
        replace(split, items=np.full_like(split.items, np.nan), reported_totals=split.totals)
        for split in (select_first_sessions(splits.train, session_count), select_first_sessions(splits.val, 1))
    )
    predictions = find_method(method_spec).fit(train, val, CONTEXT)([Example(splits.val.examples[0].transcripts * 2)])
    assert np.isfinite(astuple(predictions)).all()


def test_unanswered_questionnaires_give_the_prior(splits):
    method = find_method("changetrack,words=false")
    weights = method.fit_weights(splits.train, splits.val, CONTEXT)
    context = Context(0, lambda examples, _: Answers(*np.full((2, len(examples), 8), np.nan)), None)
    predictions = method.build_predictor(weights, context)(select_first_sessions(splits.val, 3).examples)
    np.testing.assert_allclose(predictions.totals, weights["balanced.initial_probabilities"] @ item_model.TOTALS)


def test_each_trajectory_type_has_the_same_total_weight_apart_from_worsening_weight():
    courses = [(0, 8), (8, 0), (8, 0), (4, 4), (4, 4), (4, 4), (4, 4)]
    items = np.ravel(courses)[:, None] * np.ones(8) / 8
    labelled = Labelled([None] * 14, items, np.array([index - 1 if index % 2 else -1 for index in range(14)]))
    weights = find_method("changetrack,worsening_weight=3").compute_trajectory_weights(labelled)
    np.testing.assert_allclose(weights / weights[-1], [12, 2, 2, 1, 1, 1, 1])


def test_the_pipeline_asks_once_about_each_session_and_each_adjacent_pair(tmp_path):
    feature_model = ScriptedFeatureModel()
    release = build_release(generate_signal_rows(cases=10, sessions=3))
    leaderboard = run_benchmark(
        release,
        tmp_path,
        find_methods(["changetrack"]),
        feature_model,
        model=ModelSettings(name="m", questions_per_call=8),
    )
    assert len(feature_model.requests) == 10 * (3 + 2)
    assert np.isfinite(get_mae_by_label(leaderboard)["changetrack, history all"])


def test_item_likelihoods_equal_an_enumeration_of_all_states():
    rng = np.random.default_rng(0)
    model = item_model.ItemModel(np.ones(1), rng.dirichlet(np.ones(8), (1, 8, 4)), rng.random((8, 4)))
    ratings = rng.integers(8, size=8)
    states = np.array(list(itertools.product(range(4), repeat=8)))
    priors = model.score_weights[range(8), states].prod(axis=1)
    likelihoods = model.rating_probabilities[0, range(8), states, ratings].prod(axis=1)
    expected = np.bincount(states.sum(axis=1), priors * likelihoods) / np.bincount(states.sum(axis=1), priors)
    np.testing.assert_allclose(model.compute_likelihoods(ratings[None])[0, 0], expected)


def test_the_filter_equals_an_enumeration_of_all_paths_and_totals_follow_the_expected_change():
    rng = np.random.default_rng(0)
    tree = build_session_tree([Example(tuple((ExampleTurn("Client", text),) for text in "abc"))])
    evidence = state_space.Evidence(rng.random((3, 2, 25)), rng.random((3, 49)))
    dynamics = state_space.Dynamics(rng.dirichlet(np.ones(25)), rng.dirichlet(np.ones(25), 25))
    styles = np.array([0.3, 0.7])
    posterior = state_space.filter_sessions(tree, evidence, styles, dynamics)
    changes = item_model.TOTALS - item_model.TOTALS[:, None]
    transitions = dynamics.transition_probabilities * evidence.change_likelihoods[1:, changes + 24]
    joint = np.einsum(
        "k,a,ka,kb,kc,ab,bc->bc", styles, dynamics.initial_probabilities, *evidence.session_likelihoods, *transitions
    )
    joint /= joint.sum()
    np.testing.assert_allclose(posterior.total_probabilities[2], joint.sum(axis=0))
    assert posterior.worsening_probabilities[2] == pytest.approx(joint[changes >= 5].sum())
    expected_changes = (posterior.change_probabilities @ state_space.CHANGES)[1:]
    np.testing.assert_allclose(np.diff(state_space.estimate_totals(tree, posterior, 1)), expected_changes)
    assert (np.diff(state_space.estimate_totals(tree, posterior, 0)) * expected_changes > 0).all()


@pytest.mark.parametrize("is_redundant", [False, True])
def test_a_comparison_counts_only_if_it_adds_to_the_ratings(is_redundant):
    rng = np.random.default_rng(0)
    total_changes = rng.normal(0, 4, 2000)
    rated_changes = rng.normal(total_changes / 8, 0.5)
    compared_changes = rng.normal(rated_changes if is_redundant else total_changes / 8, 0.2)
    pairs = comparison_model.PairSummary(np.ones(2000), compared_changes, rated_changes)
    model = comparison_model.fit_comparison_model(pairs, total_changes)
    assert model.coefficients[2] == pytest.approx(0 if is_redundant else 1 / 8, abs=0.01)


def test_calibration_corrects_an_overconfident_posterior():
    rng = np.random.default_rng(0)
    total_probabilities = np.tile(item_model.normalize_rows(np.exp(-((item_model.TOTALS - 12) ** 2) / 8)), (4000, 1))
    probabilities = rng.random(4000)
    fitted = calibration.Calibration(
        calibration.fit_tail_probability(total_probabilities, rng.normal(12, 3, 4000)),
        calibration.fit_platt_coefficients(probabilities, rng.random(4000) < 0.2),
    )
    np.testing.assert_allclose(fitted.compute_interval(total_probabilities[:1]), [[7.07], [16.93]], atol=0.3)
    np.testing.assert_allclose(fitted.calibrate_probabilities(np.array([0.1, 0.9])), 0.2, atol=0.03)


def test_the_word_reader_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    transcripts = [(ExampleTurn("Client", text),) for text in ("a b. c a.", "b c. b c. 睡不着", "")]
    counts = word_reader.count_sentences(transcripts, np.array(["a", "b", "c", "睡"]))
    assert counts.words.sum(axis=0)[3] == 1
    items = rng.uniform(0, 3, (3, 8))
    coefficients = rng.normal(size=(5, 9))
    expected = approx_fprime(
        coefficients.ravel(), lambda values: word_reader.compute_squared_error(values.reshape(5, 9), counts, items)[0]
    )
    np.testing.assert_allclose(
        word_reader.compute_squared_error(coefficients, counts, items)[1].ravel(), expected, atol=1e-4
    )
