"""Compares each audit statistic with statsmodels, scipy or a worked example."""

import random

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.meta_analysis import effectsize_smd
from statsmodels.stats.weightstats import ttost_ind

from longcounsel.audits.integrity.duplicates import find_near_duplicates
from longcounsel.audits.integrity.generation import measure_card_compliance
from longcounsel.audits.labels.blind_reader import run_permutation_test
from longcounsel.audits.labels.fidelity import measure_fidelity
from longcounsel.audits.measures import PHRASE_POOL_SIZE, REALISM_MEASURES, measure_units
from longcounsel.audits.realism.equivalence import EffectEstimate, assign_verdicts, estimate_effect
from longcounsel.edition.records import Turn, TurnCard
from longcounsel.release.tables import build_score_columns
from tests.support.synthetic_release import build_release, generate_synthetic_rows


def generate_clustered_sample(rng, dialogue_count, rows_per_dialogue=6, shift=0.0):
    values = (
        shift
        + rng.normal(size=dialogue_count).repeat(rows_per_dialogue)
        + rng.normal(size=dialogue_count * rows_per_dialogue)
    )
    return pl.DataFrame({"dialogue": np.arange(dialogue_count).repeat(rows_per_dialogue), "x": values})


def test_fidelity_of_a_worked_example():
    first_row, second_row = generate_synthetic_rows(cases=1, courses=1, sessions=2)
    first_row |= build_score_columns("state", [1] * 8) | build_score_columns(
        "self_report", [1.4, 1.5, 0.5, 2.6, 1, 1, 1, 1]
    )
    second_row |= build_score_columns("state", [3] * 8) | build_score_columns("self_report", [3] * 7 + [2])
    first_row["severity_band"] = "mild"
    second_row["severity_band"] = "severe"
    fidelity = measure_fidelity(build_release([first_row, second_row]).sessions)
    assert {name: estimate.value for name, estimate in fidelity.overall} == pytest.approx(
        {
            "item_exact": 13 / 16,
            "item_mae": 4 / 16,
            "total_mae": 1.5,
            "bias": 0.5,
            "change_mae": 3,
            "correlation": 1,
            "band_agreement": 0.5,
            "threshold_agreement": 0.5,
        }
    )
    assert (fidelity.by_band["severe"].bias.value, fidelity.by_band["minimal"].bias.value) == (-1, None)
    assert (fidelity.item_mae["sleep"].value, fidelity.item_bias["sleep"].value) == (0.25, -0.25)


def test_fidelity_and_its_intervals_agree_with_scipy():
    sessions = build_release(generate_synthetic_rows(cases=200, courses=1, sessions=1, exchanges=1, noise=0.5)).sessions
    overall = measure_fidelity(sessions).overall
    totals = sessions.select("state_total", "self_report_total").to_numpy()
    for estimate, statistic in (
        (overall.correlation, lambda x, y, axis=-1: stats.pearsonr(x, y, axis=axis).statistic),
        (overall.total_mae, lambda x, y, axis=-1: np.abs(x - y).mean(axis)),
    ):
        interval = stats.bootstrap(totals.T, statistic, paired=True, method="percentile", rng=0).confidence_interval
        assert estimate.value == pytest.approx(statistic(*totals.T))
        assert (estimate.low, estimate.high) == pytest.approx(interval, rel=0.02)


def test_the_clustered_tests_agree_with_statsmodels():
    rng = np.random.default_rng(0)
    sample = generate_clustered_sample(rng, 30, shift=0.2)
    reference = generate_clustered_sample(rng, 45)
    pooled = pl.concat(
        [sample.with_columns(pl.col("dialogue") + 100, ours=1), reference.with_columns(ours=0)]
    ).to_pandas()
    fit = smf.ols("x ~ ours", pooled).fit(cov_type="cluster", cov_kwds={"groups": pooled["dialogue"]}, use_t=True)
    hedges_g = effectsize_smd(
        *(statistic for x in (sample["x"], reference["x"]) for statistic in (x.mean(), x.std(), len(x)))
    )[0]
    margin_t_values = [fit.t_test(f"ours = {sign * 0.3 * np.sqrt(fit.scale)}").tvalue.item() for sign in (-1, 1)]
    effect = estimate_effect(sample, reference, "x")
    assert effect.g == pytest.approx(hedges_g)
    assert effect.p_different == pytest.approx(fit.pvalues["ours"])
    assert effect.p_equivalent == pytest.approx(
        max(stats.t.sf(margin_t_values[0], 74), stats.t.cdf(margin_t_values[1], 74))
    )
    assert [effect.low, effect.high] == pytest.approx(
        list(fit.conf_int(0.1).loc["ours"] * hedges_g / fit.params["ours"])
    )
    pairwise_effect = estimate_effect(sample, reference, "x", pairwise=True)
    assert pairwise_effect.high - pairwise_effect.low == pytest.approx(2 * (effect.high - effect.low))


def test_duplicate_rows_within_a_dialogue_do_not_establish_equivalence():
    rng = np.random.default_rng(1)
    sample = generate_clustered_sample(rng, 20, rows_per_dialogue=1)
    reference = generate_clustered_sample(rng, 20, rows_per_dialogue=1)
    sample, reference = (
        pl.concat([frame.with_columns(pl.col("x") - pl.col("x").mean())] * 30) for frame in (sample, reference)
    )
    assert ttost_ind(sample["x"].to_numpy(), reference["x"].to_numpy(), -0.3, 0.3)[0] < 0.05
    assert assign_verdicts([estimate_effect(sample, reference, "x")])[0].verdict == "inconclusive"


@pytest.mark.parametrize(
    ("dialogue_count", "shift", "expected_verdict"),
    [(400, 0, "equivalent"), (400, 1, "different"), (15, 0, "inconclusive"), (5, 9, "inconclusive")],
)
def test_verdicts_follow_the_evidence(dialogue_count, shift, expected_verdict):
    rng = np.random.default_rng(2)
    effect = estimate_effect(
        generate_clustered_sample(rng, dialogue_count, shift=shift), generate_clustered_sample(rng, dialogue_count), "x"
    )
    assert assign_verdicts([effect])[0].verdict == expected_verdict


def test_holm_corrects_within_a_family_and_skips_what_was_not_tested():
    family = [EffectEstimate(0, 0, p_different=p_value, p_equivalent=0.9) for p_value in (0.01, 0.04, 0.03)]
    adjusted_effects = assign_verdicts([*family, EffectEstimate(None, 0)])
    assert [effect.p_different for effect in adjusted_effects] == pytest.approx([0.03, 0.06, 0.06, None])
    assert [effect.verdict for effect in adjusted_effects] == ["different", *["inconclusive"] * 3]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(*[st.lists(st.integers(0, 3), max_size=14)] * 2)
def test_swapping_the_samples_changes_only_the_sign(first_values, second_values):
    samples = [pl.DataFrame({"x": x}, {"x": int}).with_row_index("dialogue") for x in (first_values, second_values)]
    effect = estimate_effect(*samples, "x")
    swapped_effect = estimate_effect(*reversed(samples), "x")
    assert effect.g == pytest.approx(swapped_effect.g and -swapped_effect.g)
    assert (effect.p_different, effect.p_equivalent) == pytest.approx(
        (swapped_effect.p_different, swapped_effect.p_equivalent)
    )


def test_measures_of_a_worked_example():
    texts = ["Well, I’m always tired, aren't I?", "Exactly.", "That sounds hard for my " + "mother " * 18]
    units = measure_units(pl.DataFrame({"dialogue": 0, "speaker": "Client", "text": texts}), seed=0)
    assert units.select(*REALISM_MEASURES).to_dicts() == [
        pytest.approx(
            {
                "length": 10,
                "spread": np.std([6, 1, 23], ddof=1),
                "very_short": 1 / 3,
                "questions": 1 / 3,
                "openers": 1 / 3,
                "variety": 13 / 25,
                "repetition": None,
                "empathy": 1 / 3,
                "agreement": 1 / 3,
                "first_person": 100 * 3 / 30,
                "absolutist": 100 / 30,
                "fillers": 0,
                "hedges": 0,
            }
        )
    ]


def test_fillers_and_hedges_of_a_worked_example():
    texts = ["Um, uh, maybe the umbrella.", "Uh-huh, it's kind of, erm"]
    units = measure_units(pl.DataFrame({"dialogue": 0, "speaker": "Client", "text": texts}), seed=0)
    assert units.select("fillers", "hedges").rows() == [(30, 20)]


def test_a_phrase_is_repeated_only_in_another_dialogue():
    filler = " ".join(f"w{index}" for index in range(PHRASE_POOL_SIZE - 4 + 3))
    texts = [(0, "a b c d"), (1, "a b c d"), (2, "e f g h"), (2, "e f g h"), (3, filler)]
    turns = pl.DataFrame(texts, ["dialogue", "text"], orient="row").with_columns(speaker=pl.lit("Client"))
    assert measure_units(turns, seed=0)["repetition"].to_list() == [1, 1, 0, 0]


def test_snippets_have_exactly_ten_consecutive_turns():
    turns = pl.DataFrame({"dialogue": 0, "speaker": "Client", "text": ["one"] * 10 + ["one two"] * 15})
    assert measure_units(turns, seed=0).filter(scope="snippets")["length"].to_list() == [1, 2]


def test_the_sampled_permutation_test_agrees_with_the_exact_one():
    state_totals = [1, 4, 9, 2, 7]
    predicted_totals = [2.0, 6.0, 5.0, 1.0, 4.0]
    exact_result = stats.permutation_test(
        (state_totals,),
        lambda x: np.corrcoef(x, predicted_totals)[0, 1],
        permutation_type="pairings",
        alternative="greater",
    )
    baseline = run_permutation_test(
        pl.DataFrame({"case_id": "a", "state_total": state_totals, "transcript": predicted_totals}), 0
    )
    assert (baseline.p, baseline.correlation) == pytest.approx((exact_result.pvalue, 0), abs=0.03)


def test_minhash_estimates_the_jaccard_similarity():
    rng = random.Random(0)
    rows = list(generate_synthetic_rows(cases=40, courses=1, sessions=1))
    for index in range(0, 40, 2):
        words = [str(rng.random()) for _ in range(1004)]
        for row, split, text in zip(rows[index:], ("train", "test"), (words, words[:804]), strict=False):
            row |= {"split": split, "turns": [{"turn_id": 1, "speaker": "Client", "text": " ".join(text)}]}
    release = build_release(rows)
    pairs = find_near_duplicates(release.turns, release.sessions)
    assert len(pairs) == 20
    assert pairs["similarity"].mean() == pytest.approx(800 / 1000, abs=0.03)


def test_card_compliance_of_a_worked_example():
    card = TurnCard(sentences=2, words=6, question=True, opener="So")
    compliance = measure_card_compliance(
        [Turn("Client", "So, it rained. Did you notice?", card), Turn("Client", "Sorry.", card)]
    )
    assert compliance.model_dump() == {"turns": 2, "sentences": 0.5, "length": 0.5, "question": 0.5, "opener": 0.5}
