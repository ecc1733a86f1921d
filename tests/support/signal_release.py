"""A small release whose client turns state their item scores, a scripted model that reads it, and tiny encoders."""

import asyncio
import random
import re
from statistics import fmean

import numpy as np
import orjson
import polars as pl

from longcounsel.edition.split import split_cases
from longcounsel.llm.protocol import Reply
from longcounsel.methods.benchmark import Benchmark
from longcounsel.methods.prediction import TrackerApplication, find_tracker
from longcounsel.phq8 import ITEMS, WORDING, classify_trajectory, get_severity_band
from longcounsel.release import format as release_format
from longcounsel.release.tables import build_score_columns
from longcounsel.scoring.controls import build_metadata_controls
from longcounsel.scoring.score import score
from longcounsel.store import DirectoryStore
from tests.support.synthetic_release import build_release

LEVELS = ("wonderful", "okay", "rough", "unbearable")
TOPICS = ("hobbies", "moods", "nights", "mornings", "meals", "thoughts", "books", "walks")
FILLERS = ("lately", "honestly", "somehow", "overall", "mostly", "really", "today", "again")


def generate_signal_rows(cases=50, sessions=3, exchanges=2, seed=0):
    """Return session rows whose item scores vary around the session's level. Each client turn reveals one score."""
    rng = random.Random(seed)
    rows = []
    for case, split in sorted(split_cases([f"p{case}" for case in range(cases)], 0).items()):
        levels = [rng.uniform(-0.3, 3.3) for _ in range(sessions)]
        states = [[min(3, max(0, round(rng.gauss(level, 0.3)))) for _ in ITEMS] for level in levels]
        for session_number, state in enumerate(states, 1):
            turns = []
            for turn_id, item_index in enumerate(rng.sample(range(8), exchanges), 1):
                client_text = (
                    f"{' '.join(rng.sample(FILLERS, 2))} my {TOPICS[item_index]} are {LEVELS[state[item_index]]} ."
                )
                turns.append(
                    {"turn_id": turn_id, "speaker": "Counselor", "text": f"how are your {TOPICS[item_index]} ?"}
                )
                turns.append({"turn_id": turn_id, "speaker": "Client", "text": client_text})
            rows.append(
                {"run_id": f"course9_{case}", "session_id": session_number, "profile_id": case, "case_id": case}
                | {
                    "trend_name": "course9",
                    "split": split,
                    "turns": turns,
                    "severity_band": get_severity_band(sum(state)),
                }
                | {"trajectory_type": classify_trajectory([sum(state) for state in states])}
                | build_score_columns("state", state)
                | build_score_columns("self_report", map(float, state))
            )
    return rows


def shuffle_labels(rows):
    """Return `rows` with the self-reports shuffled within each split.

    Of 200 permutations, this uses the one least correlated with the true totals, because in so few rows most
    permutations retain some correlation.
    """
    rng = np.random.default_rng(0)
    shuffled_rows = []
    for split in ("train", "val", "test"):
        split_rows = [row for row in rows if row["split"] == split]
        totals = np.array([row["state_total"] for row in split_rows])
        permutations = [rng.permutation(len(split_rows)) for _ in range(200)]
        permutation = min(permutations, key=lambda permutation: abs(np.corrcoef(totals, totals[permutation])[0, 1]))
        for row, source_index in zip(split_rows, permutation, strict=True):
            shuffled_rows.append(
                row | {key: value for key, value in split_rows[source_index].items() if key.startswith("self_report")}
            )
    return shuffled_rows


def write_authors_layout(rows, root):
    store = DirectoryStore(root)
    rows_by_run = {}
    for row in rows:
        rows_by_run.setdefault(row["run_id"], []).append(row)

    def build_scores(row, prefix):
        items = {item: row[f"{prefix}_{item}"] for item in ITEMS}
        return {"symptom_scores": items, "overall_score": row[f"{prefix}_total"]}

    for run_id, session_rows in rows_by_run.items():
        states = []
        self_reports = []
        transcript_lines = []
        for row in session_rows:
            session_key = {"session_id": row["session_id"]}
            states.append(
                session_key
                | {"visit": row.get("visit")}
                | {"ground_truth_score": build_scores(row, "state") | {"severity_band": row["severity_band"]}}
            )
            self_reports.append(
                session_key
                | {"self_report_score": build_scores(row, "self_report") | {"sample_count": 0, "samples": []}}
            )
            transcript_lines += [orjson.dumps(session_key | turn | {"message_id": ""}) for turn in row["turns"]]
        run_store = store.get_child(run_id)
        run_store.put(release_format.GROUND_TRUTH_FILE, orjson.dumps({"sessions": states}))
        run_store.put(
            release_format.SELF_REPORT_FILE,
            orjson.dumps({"run_id": run_id, "scale": "PHQ-8", "sessions": self_reports}),
        )
        run_store.put(release_format.TRANSCRIPT_FILE, b"\n".join(transcript_lines))
    entries = [
        release_format.RunEntry.model_validate(run_rows[0]).model_dump(exclude_none=True)
        for run_rows in rows_by_run.values()
    ]
    store.put(release_format.SPLIT_FILE, orjson.dumps({"runs": entries}))
    return root


class ScriptedFeatureModel:
    """Both a model and a `JobRunner`. It answers each question with the current transcript's level, plus noise."""

    def __init__(self, should_refuse=lambda prompt: False):
        self.requests = []
        self.jobs = []
        self.discarded_jobs = []
        self._should_refuse = should_refuse

    async def __call__(self, request):
        self.requests.append(request)
        prompt = request.messages[-1]["content"]
        rng = random.Random(request.seed)
        if self._should_refuse(prompt):
            return Reply("I would rather not say.")
        current_transcript = prompt.rpartition("## Transcript")[2].partition("## End")[0]
        level = fmean(LEVELS.index(word) for word in re.findall("|".join(LEVELS), current_transcript)) / 3
        answers = {
            key: letters[round(min(1, max(0, rng.gauss(level, 0.2))) * (len(letters) - 1))]
            for key, letters in request.form.items()
        }
        return Reply(orjson.dumps(answers).decode())

    def run_jobs(self, jobs):
        self.jobs += jobs
        return [asyncio.run(job.run(self)) for job in jobs]

    def delete_journals(self, jobs):
        self.discarded_jobs += jobs


def run_benchmark(release, directory, methods, job_runner=None, windows=("0",), seed_count=1, model=None):
    benchmark = Benchmark(
        release, DirectoryStore(directory), methods, windows=windows, seed_count=seed_count, model=model
    )
    if feature_requests := benchmark.list_pending_feature_requests():
        benchmark.features.extract_features(job_runner or ScriptedFeatureModel(), feature_requests)
    for fit in benchmark.list_pending_fits():
        benchmark.run_fit(fit)
    return benchmark.publish_results()


def apply_tracker(tracker_directory, release, cache_directory, **options):
    """Return the predictions of the saved tracker for `release`. `options` are those of `TrackerApplication`."""
    tracker = find_tracker(DirectoryStore(tracker_directory))
    application = TrackerApplication(tracker, release, DirectoryStore(cache_directory), **options)
    application.check_feature_model(allow_other_model=False)
    if feature_requests := application.list_pending_feature_requests():
        application.features.extract_features(ScriptedFeatureModel(), feature_requests)
    return application.predict_sessions()


def compute_mae_differences_from_median(method, directory, model=None):
    """Return the paired MAE difference between `method` and the median, with true and then with shuffled labels."""
    rows = generate_signal_rows()
    differences = []
    for release in map(build_release, (rows, shuffle_labels(rows))):
        (predictions_file,) = run_benchmark(release, directory, {"method": method}, model=model).entries[0].predictions
        median_predictions = build_metadata_controls(release.sessions)[0].sessions
        differences.append(
            score(release, {"method": directory / predictions_file, "median": median_predictions})
            .comparisons[0]
            .differences["mae"]
        )
    return differences


def get_mae_by_label(leaderboard):
    return {entry.label: entry.score.overall["mae"].value for entry in leaderboard.entries}


def read_entry_predictions(leaderboard, directory, label):
    entry = next(entry for entry in leaderboard.entries if entry.label == label)
    return [pl.read_csv(directory / file)["prediction"].to_list() for file in entry.predictions]


def build_encoder(directory, family="roberta"):
    """Save a transformer with random weights and a word-level vocabulary in `directory`, and return its path.

    `family` is the model type, and the layout is that of sentence-transformers.
    """
    import torch
    import transformers
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from tokenizers import Tokenizer, models, pre_tokenizers

    known_words = [
        *LEVELS,
        *TOPICS,
        *FILLERS,
        *" ".join(WORDING.values()).split(),
        "Earlier",
        "Current",
        "not",
        "nearly",
    ]
    vocabulary = {word: token_id for token_id, word in enumerate(dict.fromkeys(["<unk>", "<pad>", *known_words]))}
    word_tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    word_tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=word_tokenizer, unk_token="<unk>", pad_token="<pad>"
    )
    model_settings = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    model_settings |= {"vocab_size": len(vocabulary), "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 0}
    if family == "qwen3":
        model_settings |= {"num_key_value_heads": 2, "head_dim": 16}
    torch.manual_seed(0)
    model = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **model_settings))
    # Zero the position, token type and filler embeddings so that informative words dominate, as after pretraining.
    for name, weight in model.named_parameters():
        if "position_embeddings" in name or "token_type" in name:
            weight.data.zero_()
    model.get_input_embeddings().weight.data[[vocabulary[word] for word in ("<unk>", *FILLERS)]] = 0
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    pooling = Pooling(32, pooling_mode="lasttoken" if family == "qwen3" else "mean")
    SentenceTransformer(modules=[Transformer(str(directory)), pooling]).save(str(directory), create_model_card=False)
    return str(directory)
