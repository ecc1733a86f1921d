"""Fits methods on a release, and caches their trackers and predictions under a digest of every input of the fit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from longcounsel.config import ModelSettings
from longcounsel.edition.generated_files import write_generated_files
from longcounsel.edition.layout import PREDICTIONS_DIRECTORY, TRACKER_KEY, TRACKERS_DIRECTORY
from longcounsel.errors import InputError
from longcounsel.hashing import compute_digest
from longcounsel.logs import get_logger
from longcounsel.methods.baselines.transcript_controls import CounselorOnly, TurnLengthOnly
from longcounsel.methods.caches.embeddings import compute_directory_fingerprint
from longcounsel.methods.caches.features import FeatureRequest
from longcounsel.methods.examples import ExampleBuilder, ExampleSplits, SessionSet
from longcounsel.methods.inference import FeatureCaches, compute_predictions
from longcounsel.methods.method import Example, Method, Predictor
from longcounsel.methods.registry import get_built_in_name
from longcounsel.methods.saved_tracker import (
    RESEARCH_NOTICE,
    SavedTracker,
    TrackerDescription,
    compute_questionnaires_digest,
    get_savable_method,
    read_tracker,
    save_tracker,
)
from longcounsel.methods.source_code import compute_source_digest, is_built_in
from longcounsel.methods.training_clients import list_training_keys
from longcounsel.parsing.versioned import DamagedFileError
from longcounsel.release.read import Release
from longcounsel.release.real_data import REAL_DATA_NOTICE
from longcounsel.scoring.leaderboard import HISTORY_WINDOWS, HistoryWindow, Leaderboard, read_leaderboard
from longcounsel.scoring.ranking import PredictionFiles, publish_leaderboard, read_predictions
from longcounsel.scoring.score import select_sessions
from longcounsel.scoring.uncertainty.resampling import ResamplingUnit
from longcounsel.store import Store

PREDICTIONS_FORMAT = 1
_CONTROL_NOTES = {
    "counselor_only": "a control that reads only the counselor's words",
    "turn_length_only": "a control that reads only the number and lengths of turns",
}
logger = get_logger(__name__)


@dataclass(frozen=True)
class FitSpec:
    """Identifies one fit by its method name, history window and seed."""

    name: str
    window: HistoryWindow
    seed: int

    @property
    def stem(self) -> str:
        """The name of the fit's files within the directories of its method."""
        return f"history-{self.window}-seed-{self.seed}"


class Benchmark:
    """An evaluation of several methods on one release. It has three steps.

    1. Pass the result of `list_pending_feature_requests` to `features.extract_features`.
    2. Call `run_fit` for each result of `list_pending_fits`.
    3. Call `publish_results`.
    """

    def __init__(
        self,
        release: Release,
        store: Store,
        methods: Mapping[str, Method],
        *,
        windows: Sequence[HistoryWindow] = HISTORY_WINDOWS,
        seed_count: int = 5,
        model: ModelSettings | None = None,
        caches: FeatureCaches | None = None,
    ) -> None:
        """Prepare the examples of `release`. `store` is the evaluation directory, and `model` the feature model.

        `caches` replaces those of `store` and `model`, so that several benchmarks can share features.
        """
        self.release = release
        self.store = store
        self._seed_count = seed_count
        self._notes: list[str] = []
        for split in ("train", "val"):
            select_sessions(release, split)
        test_sessions = select_sessions(release, "test")
        read_leaderboard(store)  # an unreadable leaderboard must raise here, not after hours of fitting
        self._caches = caches or FeatureCaches(store, model)
        self.features = self._caches.extractor
        self.builder = ExampleBuilder(release)
        self._own_test_set = SessionSet(self.builder, test_sessions)
        self._test_sets = {self._own_test_set.digest: self._own_test_set}
        self._splits: dict[tuple[HistoryWindow, bool], ExampleSplits] = {}
        self._controls = self._select_controls()
        self._methods = self._select_methods(methods) | self._controls
        if release.sessions["run_id"].is_unique().all() and list(windows) != ["0"]:
            self._notes.append("Every client has one session, so each method is fitted for one history window only.")
            windows = ["0"]
        self._windows: dict[str, list[HistoryWindow]] = {
            name: [window for window in HISTORY_WINDOWS if window in map(method.select_window, windows)]
            for name, method in self._methods.items()
        }
        self._predictions_directory = (
            f"{PREDICTIONS_DIRECTORY}/{compute_digest([PREDICTIONS_FORMAT, self.builder.content_digest])[:12]}/"
        )
        self._code_versions = {name: _get_code_version(method) for name, method in self._methods.items()}
        self._method_directories = {name: self._build_method_directory(name) for name in self._methods}

    @cached_property
    def training_keys(self) -> list[str]:
        """The keys by which other releases' clients are recognized as training or validation clients."""
        return list_training_keys(self.builder)

    def add_test_set(self, test_set: SessionSet) -> None:
        """Make every fit predict `test_set` too."""
        self._test_sets.setdefault(test_set.digest, test_set)

    def list_method_inputs(self) -> list[tuple[Method, Sequence[Example]]]:
        """Return each method that needs the feature model, paired with each group of examples that it will read."""
        return [
            (method, examples)
            for name, method in self._methods.items()
            if method.list_feature_inputs([])
            for window in self._windows[name]
            for examples in (
                self._get_splits(name, window).examples,
                *(
                    test_set.get_examples(window).examples
                    for test_set in self._test_sets.values()
                    if test_set is not self._own_test_set
                ),
            )
        ]

    def list_pending_feature_requests(self) -> list[FeatureRequest]:
        """Return a request for each pair of an example and a method's questionnaire that has no cached answers."""
        return self._caches.list_pending_requests(self.list_method_inputs())

    def list_pending_fits(self) -> list[FitSpec]:
        """Return the fits that lack reusable predictions. Those of an unversioned method are always pending."""
        names = [name for name in self._methods if name not in self._controls]
        fits = [fit for name in names for window in self._windows[name] for fit in self._list_fits(name, window)]
        return [fit for fit in fits if self._list_pending_test_sets(fit)]

    def run_fit(self, fit: FitSpec) -> None:
        """Store the predictions of `fit` for each test set, from its saved tracker or else by training and saving it.

        Raise `RunError` if the method's output is invalid.
        """
        method = self._methods[fit.name]
        savable_method = get_savable_method(method)
        context = self._caches.build_context(fit.name, method, fit.seed)
        test_sets = list(self._test_sets.values())
        predictor: Predictor
        if savable_method and (tracker := self._read_reusable_tracker(fit)):
            predictor = tracker.build_predictor(savable_method, context)
            test_sets = self._list_pending_test_sets(fit)
        else:
            splits = self._get_splits(fit.name, fit.window)
            if savable_method:
                weights = savable_method.fit_weights(splits.train, splits.val, context)
                save_tracker(self.store.get_child(self._get_tracker_directory(fit)), self._describe_fit(fit), weights)
                predictor = savable_method.build_predictor(weights, context)
            else:
                predictor = method.fit(splits.train, splits.val, context)
        for test_set in test_sets:
            table = compute_predictions(fit.name, predictor, test_set.get_examples(fit.window))
            write_generated_files(self.store, {self._get_predictions_path(fit, test_set): table.write_csv().encode()})

    def publish_results(self, unit: ResamplingUnit = "case") -> Leaderboard:
        """Fit the transcript controls, then write and return the leaderboard, with intervals from resampling by `unit`.

        Entries from previous runs on the same data are retained, so that methods and windows can be run one at a time.
        """
        for name in self._controls:
            if self._list_pending_test_sets(fit := FitSpec(name, "0", 0)):
                self.run_fit(fit)
        previous_leaderboard = read_leaderboard(self.store)
        prediction_files: dict[tuple[str, HistoryWindow], PredictionFiles] = {
            (entry.score.name, entry.history): PredictionFiles(entry.predictions, entry.note, entry.trackers)
            for entry in (previous_leaderboard.entries if previous_leaderboard else ())
            if entry.history
            and entry.predictions
            and self._is_prediction_current(entry.score.name, entry.predictions[0])
        }
        for name in self._methods:
            for window in self._windows[name]:
                prediction_files[name, window] = self._collect_files(name, window)
        control_files = {name: prediction_files.pop((name, "0")) for name in self._controls}
        return publish_leaderboard(self.release, self.store, prediction_files, unit, control_files, self._notes)

    def list_prediction_paths(self, test_set: SessionSet) -> dict[tuple[str, HistoryWindow | None], list[str]]:
        """Return each seed's predictions file for `test_set`, by method and window. A control's window is None.

        The list is empty for a control that has nothing to read in `test_set`.
        """
        omitted_name = None if test_set.builder.has_counselor_text(test_set.sessions) else "counselor_only"
        return {
            (name, None if name in self._controls else window): [
                self._get_predictions_path(fit, test_set)
                for fit in self._list_fits(name, window)
                if name != omitted_name
            ]
            for name in self._methods
            for window in self._windows[name]
        }

    def _select_controls(self) -> dict[str, Method]:
        controls: dict[str, Method] = {"counselor_only": CounselorOnly(), "turn_length_only": TurnLengthOnly()}
        if not self.builder.has_counselor_text(select_sessions(self.release, "train")):
            del controls["counselor_only"]
            self._notes.append("The training split has no counselor turns, so the control counselor_only is omitted.")
        return controls

    def _select_methods(self, methods: Mapping[str, Method]) -> dict[str, Method]:
        """Return `methods` without those that need item scores, if the release has none. One method must remain."""
        omitted_names = [name for name, method in methods.items() if method.needs_items and not self.builder.has_items]
        reason = "needs all eight item scores of some training and some validation sessions"
        if omitted_names and len(omitted_names) == len(methods):
            raise InputError(
                f"{omitted_names[0]} {reason}, which {self.release.location} lacks: "
                "choose a method that is fitted on totals, or fit on another release and pass this one to --test"
            )
        for name in omitted_names:
            self._notes.append(f"{name} is omitted: it {reason}.")
            logger.warning("%s", self._notes[-1])
        return {name: method for name, method in methods.items() if name not in omitted_names}

    def _get_splits(self, name: str, window: HistoryWindow) -> ExampleSplits:
        key = window, self._methods[name].needs_items
        if key not in self._splits:
            self._splits[key] = self.builder.build_splits(window, require_items=key[1])
        return self._splits[key]

    def _list_fits(self, name: str, window: HistoryWindow) -> list[FitSpec]:
        return [FitSpec(name, window, seed) for seed in range(self._seed_count if self._methods[name].seeded else 1)]

    def _list_pending_test_sets(self, fit: FitSpec) -> list[SessionSet]:
        return [
            test_set
            for test_set in self._test_sets.values()
            if self._code_versions[fit.name] is None
            or read_predictions(self.store, self._get_predictions_path(fit, test_set), test_set.sessions) is None
        ]

    def _read_reusable_tracker(self, fit: FitSpec) -> SavedTracker | None:
        if self._code_versions[fit.name] is None:
            return None
        tracker_store = self.store.get_child(self._get_tracker_directory(fit))
        try:
            return read_tracker(tracker_store)
        except DamagedFileError:
            logger.warning("%s is damaged: it is fitted again", tracker_store)
            return None

    def _describe_fit(self, fit: FitSpec) -> TrackerDescription:
        method = self._methods[fit.name]
        has_features = bool(method.list_feature_inputs([]))
        return TrackerDescription(
            notice=REAL_DATA_NOTICE if self.release.is_real else RESEARCH_NOTICE,
            name=fit.name,
            class_name=type(method).__qualname__,
            built_in_name=get_built_in_name(type(method)),
            method_version=method.version,
            options=method.model_dump(mode="json"),
            history=fit.window,
            seed=fit.seed,
            content_id=self.release.content_id,
            is_fitted_on_real_data=self.release.is_real,
            feature_model=self.features.model_name if has_features else None,
            feature_settings_digest=self.features.settings_digest if has_features else None,
            questionnaires_digest=compute_questionnaires_digest(method),
            training_keys=self.training_keys,
        )

    def _is_prediction_current(self, name: str, path: str) -> bool:
        """Return True if the predictions of the method `name` at `path` are comparable with those of this run.

        All windows of a method must share one cache key, or the effect of a change would be attributed to history.
        """
        if name not in self._methods:
            return path.startswith(self._predictions_directory)
        return self._code_versions[name] is not None and path.startswith(self._method_directories[name])

    def _build_method_directory(self, name: str) -> str:
        method = self._methods[name]
        options = method.model_dump(mode="json")
        questionnaires = list(method.list_feature_inputs([]))
        fingerprints = [compute_directory_fingerprint(value) for value in options.values() if isinstance(value, str)]
        features_key = [*questionnaires, self.features.settings_digest] if questionnaires else None
        cache_key = [name, self._code_versions[name], options, fingerprints, features_key]
        return f"{self._predictions_directory}{build_slug(name)}-{compute_digest(cache_key)[:12]}/"

    def _get_predictions_path(self, fit: FitSpec, test_set: SessionSet) -> str:
        subdirectory = "" if test_set.digest == self._own_test_set.digest else f"test-{test_set.digest[:12]}/"
        return f"{self._method_directories[fit.name]}{subdirectory}{fit.stem}.csv"

    def _get_tracker_directory(self, fit: FitSpec) -> str:
        digest = compute_digest(self._method_directories[fit.name])[:12]
        return f"{TRACKERS_DIRECTORY}/{build_slug(fit.name)}-{digest}/{fit.stem}"

    def _collect_files(self, name: str, window: HistoryWindow) -> PredictionFiles:
        method = self._methods[name]
        fits = self._list_fits(name, window)
        directories = map(self._get_tracker_directory, fits)
        trackers = tuple(directory for directory in directories if self.store.get(f"{directory}/{TRACKER_KEY}"))
        notes = [_CONTROL_NOTES[name]] if name in self._controls else []
        if method.list_feature_inputs([]):
            notes.append(f"features from {self.features.model_name}")
            if unanswered_count := self._caches.count_unanswered(method, self._get_splits(name, window).examples):
                notes.append(f"{unanswered_count} sessions unanswered")
        if method.needs_items and self.builder.incomplete_session_count:
            notes.append(f"fitted without {self.builder.incomplete_session_count} sessions that lack an item score")
        if not get_savable_method(method):
            notes.append("cannot be saved, since it implements `fit` instead of the two methods of `SavableMethod`")
        elif len(trackers) < len(fits):
            notes.append(f"has no saved tracker: delete {self._method_directories[name]} to fit and save it")
        paths = tuple(self._get_predictions_path(fit, self._own_test_set) for fit in fits)
        return PredictionFiles(paths, "; ".join(notes), trackers)


def build_slug(name: str) -> str:
    """Return a short form of `name` that is safe in a path."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[:40].strip("-")


def _get_code_version(method: Method) -> int | str | None:
    """Return a value that changes with the code of `method`, or None if its predictions must not be reused."""
    if method.version is None or is_built_in(type(method)):
        return method.version
    source_digest = compute_source_digest(type(method))
    return None if source_digest is None else f"{method.version}-{source_digest}"
