"""AIDA and LMIQ: a language model answers questions about the transcript, and a regressor is fitted on the answers."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import ClassVar

import numpy as np
import yaml
from pydantic import Field, PositiveInt
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error
from sklearn.preprocessing import StandardScaler

from longcounsel.llm.questionnaire import Question
from longcounsel.methods.baselines.forests import ArrayForest, export_trees
from longcounsel.methods.method import Context, Example, Labelled, Predictor, Questionnaire, SavableMethod, Weights
from longcounsel.paths import get_builtin_path


@cache
def load_builtin_questionnaire(name: str) -> Questionnaire:
    """Return the questionnaire in the built-in file `methods/{name}.yaml`, where `name` is `aida` or `lmiq`."""
    definition = yaml.safe_load(get_builtin_path(f"methods/{name}.yaml").read_bytes())
    questions = tuple(
        Question(f"{topic}_{index}", text, tuple(definition["options"]))
        for topic, texts in definition["questions"].items()
        for index, text in enumerate(texts, 1)
    )
    return Questionnaire(definition["instruction"], questions)


class QuestionnaireMethod(SavableMethod):
    """The base class of methods whose features are the feature model's answers."""

    version: ClassVar[int | None] = 1
    expected: bool = False
    """Use expected scores instead of the chosen answers, which are uninformative when the feature model is small."""

    def features(self, context: Context, examples: Sequence[Example]) -> np.ndarray:
        """Return the answers from `context`, with a row for each of `examples` and a column for each question."""
        answers = context.answers(examples)
        return answers.expected if self.expected else answers.chosen


class Aida(QuestionnaireMethod):
    """Lee, Han and Woo (2026): 23 ratings, z-scored, then least squares."""

    seeded: ClassVar[bool] = False

    def questionnaire(self) -> Questionnaire:
        """Return AIDA's 23 questions."""
        return load_builtin_questionnaire("aida")

    def fit_weights(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Fit a linear regression on the answers that `context` has for `train`. `val` is unused."""
        scaler = StandardScaler()
        features = SimpleImputer(keep_empty_features=True).fit_transform(self.features(context, train.examples))
        regression = LinearRegression().fit(scaler.fit_transform(features), train.totals)
        return {
            "mean": np.asarray(scaler.mean_),
            "coefficients": regression.coef_ / np.asarray(scaler.scale_),
            "intercept": np.asarray(regression.intercept_),
        }

    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the linear predictor with `weights`. An answer that `context` lacks counts as the training mean."""
        mean, coefficients, intercept = weights["mean"], weights["coefficients"], weights["intercept"]
        return lambda examples: np.nan_to_num(self.features(context, examples) - mean) @ coefficients + intercept


class Lmiq(QuestionnaireMethod):
    """Rosenman, Wolf and Hendler (2024): 135 answers given as the client, then a forest chosen on validation MSE."""

    trees: tuple[PositiveInt, ...] = Field(default=(100, 200, 300), min_length=1)
    depths: tuple[PositiveInt, ...] = Field(default=(10, 20, 30), min_length=1)

    def questionnaire(self) -> Questionnaire:
        """Return LMIQ's 135 questions."""
        return load_builtin_questionnaire("lmiq")

    def fit_weights(self, train: Labelled, val: Labelled, context: Context) -> Weights:
        """Fit forests on the answers that `context` has for `train`, and select the one with the least MSE on `val`."""
        train_features = self.features(context, train.examples)
        val_features = self.features(context, val.examples)
        # A forest's first trees are the smaller forest of the same seed, so one fit for each depth covers the grid.
        forests = [
            RandomForestRegressor(max(self.trees), max_depth=depth, random_state=context.seed, n_jobs=-1)
            for depth in self.depths
        ]
        trees_by_depth = [forest.fit(train_features, train.totals).estimators_ for forest in forests]

        def average_predictions(trees: Sequence, features: np.ndarray) -> np.ndarray:
            return np.mean([tree.predict(features) for tree in trees], axis=0)

        candidates = (trees[:tree_count] for trees, tree_count in product(trees_by_depth, self.trees))
        best_trees = min(
            candidates, key=lambda trees: mean_squared_error(val.totals, average_predictions(trees, val_features))
        )
        return export_trees(best_trees)

    def build_predictor(self, weights: Weights, context: Context) -> Predictor:
        """Return the predictor of the forest in `weights`, on the answers from `context`."""
        forest = ArrayForest(weights, max(self.depths))
        return lambda examples: forest.predict_values(self.features(context, examples))
