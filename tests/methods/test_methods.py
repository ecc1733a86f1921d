"""Tests of method inputs, the methods that do not need torch, and the reuse of features and fits."""

import dataclasses
import pickle
import re
import sys
from typing import ClassVar

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from longcounsel.config import ModelSettings
from longcounsel.errors import InputError, RunError
from longcounsel.methods.baselines.questionnaire_methods import Aida, Lmiq, load_builtin_questionnaire
from longcounsel.methods.benchmark import Benchmark
from longcounsel.methods.examples import ExampleBuilder
from longcounsel.methods.method import Answers, Context, Example, ExampleTurn, Labelled, Method
from longcounsel.methods.registry import find_method, find_methods
from longcounsel.scoring.leaderboard import read_leaderboard
from longcounsel.store import DirectoryStore
from tests.support.paths import REPOSITORY_ROOT
from tests.support.signal_release import (
    ScriptedFeatureModel,
    compute_mae_differences_from_median,
    generate_signal_rows,
    get_mae_by_label,
    read_entry_predictions,
    run_benchmark,
    shuffle_labels,
)
from tests.support.synthetic_release import build_release

ROWS = generate_signal_rows(cases=10)
SMALL_RELEASE = build_release(ROWS)
MODEL_SETTINGS = ModelSettings(name="scripted", questions_per_call=32)
SMALL_FOREST_METHOD = "lmiq,trees=[10,20],depths=[3,10]"


class SpyMethod(Method):
    pickled_inputs: ClassVar[list] = []

    def fit(self, train, val, context):
        def predict_totals(examples):
            self.pickled_inputs.append(pickle.dumps((train, val, examples)))
            return [context.seed] * len(examples)

        return predict_totals


def test_method_inputs_do_not_depend_on_states_test_labels_or_run_ids(tmp_path):
    def mask_hidden_fields(row):
        masked_labels = {key: 0 for key in row if key.startswith("state_")}
        masked_labels |= {key: 0.0 for key in row if key.startswith("self_report") and row["split"] == "test"}
        replacement_id = str(99 - int(row["case_id"][1:]))
        masked_ids = dict.fromkeys(("run_id", "case_id", "profile_id", "trend_name"), replacement_id)
        return row | masked_labels | masked_ids | {"trajectory_type": "stable", "severity_band": "minimal"}

    for rows in (ROWS, map(mask_hidden_fields, ROWS)):
        run_benchmark(build_release(rows), tmp_path, {"spy": SpyMethod()}, windows=["all"])
    assert SpyMethod.pickled_inputs[-1] == SpyMethod.pickled_inputs[-2]
    assert b"course9" not in SpyMethod.pickled_inputs[-2]


def test_method_input_types_have_only_the_expected_fields():
    fields = {
        input_type: [field.name for field in dataclasses.fields(input_type)]
        for input_type in (ExampleTurn, Example, Labelled, Context)
    }
    assert list(fields.values()) == [
        ["speaker", "text"],
        ["transcripts"],
        ["examples", "items", "previous_indices", "reported_totals"],
        ["seed", "answers", "embed"],
    ]
    assert not any(
        hasattr(ExampleBuilder(SMALL_RELEASE).build_splits("0").test[0], name) for name in ("__dict__", "run_id")
    )


@pytest.mark.parametrize(
    ("window", "expected_sessions"), [("0", [4]), ("1", [3, 4]), ("2", [2, 3, 4]), ("all", [1, 2, 3, 4])]
)
def test_a_window_holds_the_last_sessions_and_no_later_one(window, expected_sessions):
    rows = [
        row | {"turns": [{"turn_id": 1, "speaker": "Client", "text": str(row["session_id"])}]}
        for row in generate_signal_rows(cases=3, sessions=5)
    ]
    splits = ExampleBuilder(build_release(rows)).build_splits(window)
    session_ids = [[int(turns[0].text) for turns in example.transcripts] for example in splits.test]
    history_by_session = dict(zip(splits.test_keys["session_id"], session_ids, strict=True))
    assert (history_by_session[1], history_by_session[4]) == ([1], expected_sessions)


def test_labelled_examples_are_grouped_into_their_trajectories():
    train = ExampleBuilder(SMALL_RELEASE).build_splits("all").train
    trajectories = train.list_trajectories()
    assert sorted(index for trajectory in trajectories for index in trajectory) == list(range(21))
    for trajectory in trajectories:
        assert tuple(train.examples[index].transcripts[-1] for index in trajectory) == (
            train.examples[trajectory[-1]].transcripts
        )


def test_requested_windows_are_clamped_to_those_that_a_method_supports(tmp_path):
    class AdjacentMethod(SpyMethod):
        min_history: ClassVar[str] = "1"
        max_history: ClassVar[str] = "2"

    benchmark = Benchmark(SMALL_RELEASE, DirectoryStore(tmp_path), {"m": AdjacentMethod()}, seed_count=1)
    assert [fit.window for fit in benchmark.list_pending_fits()] == ["1", "2"]


@pytest.mark.parametrize("name", ["aida", SMALL_FOREST_METHOD, "tfidf-ridge"])
def test_a_method_beats_the_median_on_a_planted_signal_but_not_with_shuffled_labels(name, tmp_path):
    signal_difference, shuffled_difference = compute_mae_differences_from_median(
        find_method(name), tmp_path, MODEL_SETTINGS
    )
    assert signal_difference.high < -2
    assert shuffled_difference.high > 0


def test_the_question_lists_have_the_papers_sizes():
    for name, question_count, option_count in (("aida", 23, 11), ("lmiq", 135, 5)):
        questions = load_builtin_questionnaire(name).questions
        assert len({question.text for question in questions}) == len(questions) == question_count
        assert {len(question.options) for question in questions} == {option_count}
        assert all(isinstance(text, str) for question in questions for text in (question.text, *question.options))


def test_lmiq_picks_the_forest_that_a_full_grid_search_would():
    rng = np.random.default_rng(0)
    features = rng.integers(0, 5, size=(90, 6)) / 3
    items = (3 * features[:, :1] + rng.normal(size=(90, 8))) / 2
    features[rng.random(features.shape) < 0.1] = np.nan
    train = Labelled(range(60), items[:60])
    val = Labelled(range(60, 90), items[60:])
    context = Context(3, lambda rows: Answers(features[rows], -features[rows]), None)
    grid = [
        RandomForestRegressor(tree_count, max_depth=depth, random_state=3).fit(features[:60], train.totals)
        for tree_count in (2, 5, 9)
        for depth in (1, 3)
    ]
    best_forest = max(grid, key=lambda forest: forest.score(features[60:], val.totals))
    predict_totals = Lmiq(trees=(2, 5, 9), depths=(1, 3)).fit(train, val, context)
    np.testing.assert_allclose(predict_totals(range(90)), best_forest.predict(features))


@pytest.mark.parametrize("window", ["0", "1", "all"])
def test_counting_each_transcript_once_predicts_as_plain_tfidf_does(window):
    def extract_terms(example):
        return [
            f"{age > 0} {word}"
            for age, transcript in enumerate(reversed(example.transcripts))
            for turn in transcript
            for word in re.findall(r"\w+|[^\w\s]", turn.text.lower())
            if turn.speaker == "Client"
        ]

    splits = ExampleBuilder(SMALL_RELEASE).build_splits(window)
    grid = [
        make_pipeline(TfidfVectorizer(analyzer=extract_terms, sublinear_tf=True), Ridge(alpha)).fit(
            splits.train.examples, splits.train.totals
        )
        for alpha in (0.1, 1, 10, 100)
    ]
    best_pipeline = max(grid, key=lambda pipeline: pipeline.score(splits.val.examples, splits.val.totals))
    predict_totals = find_method("tfidf-ridge").fit(splits.train, splits.val, None)
    np.testing.assert_allclose(predict_totals(splits.test), best_pipeline.predict(splits.test), atol=0.01)


def test_features_are_read_once_across_seeds_methods_windows_and_runs(tmp_path):
    def count_model_calls(method_names, model=MODEL_SETTINGS):
        feature_model = ScriptedFeatureModel()
        run_benchmark(
            SMALL_RELEASE,
            tmp_path,
            find_methods(method_names),
            feature_model,
            ["0", "1", "all"],
            seed_count=2,
            model=model,
        )
        assert feature_model.discarded_jobs == feature_model.jobs
        return len(feature_model.requests)

    assert count_model_calls(["aida", "aida-expected"]) == 10 * 6  # sessions 1, 2, 3, 1-2, 2-3 and 1-3
    assert count_model_calls(["aida"], MODEL_SETTINGS.model_copy(update={"temperature": 0.1})) == 0
    assert count_model_calls(["aida"], MODEL_SETTINGS.model_copy(update={"name": "another"})) == 60


def test_all_questions_about_a_transcript_follow_it_in_one_job(tmp_path):
    feature_model = ScriptedFeatureModel()
    run_benchmark(
        SMALL_RELEASE, tmp_path, find_methods(["aida", SMALL_FOREST_METHOD]), feature_model, model=MODEL_SETTINGS
    )
    assert [job.calls for job in feature_model.jobs] == [1 + 5] * 30
    prompt_prefixes = {request.messages[0]["content"].partition("## End")[0] for request in feature_model.requests[:6]}
    assert len(prompt_prefixes) == 1
    assert "q1" not in prompt_prefixes.pop()


@pytest.mark.parametrize(("is_hybrid", "expected_lengths"), [(False, [3, 2, 1]), (True, [1, 2, 3])])
def test_a_job_sends_its_longest_record_first_unless_the_model_is_hybrid(is_hybrid, expected_lengths, tmp_path):
    feature_model = ScriptedFeatureModel()
    feature_model.has_recurrent_state = is_hybrid
    run_benchmark(SMALL_RELEASE, tmp_path, find_methods(["aida"]), feature_model, ["all"], model=MODEL_SETTINGS)
    prompts = [request.messages[0]["content"] for request in feature_model.requests[:3]]
    assert [prompt.count("## Transcript") for prompt in prompts] == expected_lengths


def test_a_few_unreadable_answers_are_imputed_and_noted_and_many_stop_the_run(tmp_path):
    with pytest.raises(RunError, match="no readable answer to 30 of 30"):
        run_benchmark(
            SMALL_RELEASE, tmp_path, {"aida": Aida()}, ScriptedFeatureModel(lambda prompt: True), model=MODEL_SETTINGS
        )
    refused_text = ExampleBuilder(SMALL_RELEASE).build_splits("0").test[0].text
    feature_model = ScriptedFeatureModel(lambda prompt: prompt.startswith(refused_text))
    leaderboard = run_benchmark(
        SMALL_RELEASE, tmp_path, find_methods(["aida", SMALL_FOREST_METHOD]), feature_model, model=MODEL_SETTINGS
    )
    assert {entry.note for entry in leaderboard.entries[:2]} == {"features from scripted; 1 sessions unanswered"}


def test_damaged_caches_are_rebuilt(tmp_path):
    def run_aida():
        return run_benchmark(SMALL_RELEASE, tmp_path, {"aida": Aida()}, model=MODEL_SETTINGS)

    original_leaderboard = run_aida()
    for path in (*tmp_path.rglob("*.npz"), *tmp_path.rglob("*.csv")):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert run_aida() == original_leaderboard == read_leaderboard(DirectoryStore(tmp_path))


def test_fits_are_reused_until_the_options_or_transcripts_change(tmp_path):
    def count_pending_fits(release, method):
        return len(
            Benchmark(
                release, DirectoryStore(tmp_path), {"m": method}, windows=["0"], model=MODEL_SETTINGS
            ).list_pending_fits()
        )

    run_benchmark(SMALL_RELEASE, tmp_path, {"m": Lmiq(trees=(5,))}, seed_count=2, model=MODEL_SETTINGS)
    assert count_pending_fits(SMALL_RELEASE, Lmiq(trees=(5,))) == 3
    assert count_pending_fits(SMALL_RELEASE, Lmiq(trees=(5,), expected=True)) == 5
    assert count_pending_fits(build_release([ROWS[0] | {"turns": ROWS[1]["turns"]}, *ROWS[1:]]), Lmiq(trees=(5,))) == 5
    # the method is deterministic, so it is fitted for one seed only
    assert count_pending_fits(SMALL_RELEASE, Aida()) == 1
    run_benchmark(SMALL_RELEASE, tmp_path, {"m": SpyMethod()})
    # `SpyMethod` has no `version`, so its fits are never reused
    assert count_pending_fits(SMALL_RELEASE, SpyMethod()) == 5


def test_the_leaderboard_keeps_earlier_rows_only_while_they_are_comparable(tmp_path):
    def run_and_get_labels(release, name, window, model=MODEL_SETTINGS):
        leaderboard = run_benchmark(release, tmp_path, find_methods([name]), windows=[window], model=model)
        return {entry.label for entry in leaderboard.entries if entry.history}

    run_and_get_labels(SMALL_RELEASE, "tfidf-ridge", "0")
    run_and_get_labels(SMALL_RELEASE, "aida", "0")
    assert run_and_get_labels(SMALL_RELEASE, "aida", "1") == {"tfidf-ridge", "aida", "aida, history 1"}
    assert run_and_get_labels(SMALL_RELEASE, "aida", "0", MODEL_SETTINGS.model_copy(update={"name": "another"})) == {
        "tfidf-ridge",
        "aida",
    }
    assert run_and_get_labels(build_release(shuffle_labels(ROWS)), "aida", "0") == {"aida"}


def test_the_method_in_the_manual_runs_as_it_is_written(tmp_path):
    manual = (REPOSITORY_ROOT / "docs/evaluation.md").read_text()
    (code,) = [block for block in re.findall(r"```python\n(.*?)```", manual, re.DOTALL) if "(Method)" in block]
    (tmp_path / "mine.py").write_text(code)
    methods = {"mine": find_method(f"{tmp_path}/mine.py:Neighbours,count=3")}
    leaderboard = run_benchmark(build_release(generate_signal_rows()), tmp_path, methods, seed_count=2)
    assert get_mae_by_label(leaderboard)["mine"] < get_mae_by_label(leaderboard)["global_median"]
    assert len(read_entry_predictions(leaderboard, tmp_path, "mine")) == 2


@pytest.mark.parametrize("predictions", [[1.0], [np.nan] * 6])
def test_a_method_that_predicts_too_few_or_nan_is_named(predictions, tmp_path):
    class InvalidOutputMethod(Method):
        def fit(self, train, val, context):
            return lambda examples: predictions

    with pytest.raises(RunError, match=r"faulty gave .* for 6 examples"):
        run_benchmark(SMALL_RELEASE, tmp_path, {"faulty": InvalidOutputMethod()})


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bert", "no method is named bert"),
        ("aida,lmiq", "--method again"),
        ("lmiq,tress=[3]", "did you mean trees"),
        ("absent.py:Mine", "cannot load"),
        ("json:JSONDecoder", "has no method JSONDecoder"),
    ],
)
def test_an_invalid_method_name_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        find_method(name)


def test_a_neural_method_without_torch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "longcounsel.methods.baselines.ensembert", raising=False)
    with pytest.raises(InputError, match=r"longcounsel\[neural\]"):
        find_method("ensembert")
