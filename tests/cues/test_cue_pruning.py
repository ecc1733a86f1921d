"""Tests of cue linting, pruning and drafting, with a simulated client."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from longcounsel.config import Config
from longcounsel.config.cue_settings import CueSettings
from longcounsel.cues.evidence import prune_by_evidence
from longcounsel.cues.lint import lint_cues
from longcounsel.cues.probe import prune_by_probe
from longcounsel.cues.propose import propose_cues
from longcounsel.cues.pruning import prune_cue_entries
from longcounsel.cues.result import CueEvidence, PruningResult
from longcounsel.edition.planning import plan_trajectories
from longcounsel.edition.split import split_cases
from longcounsel.llm.protocol import Reply
from longcounsel.sources.cue_bank import CUE_CELLS, Cue, CueBank
from longcounsel.sources.cue_bank_file import read_cue_bank
from longcounsel.sources.load import load_sources
from longcounsel.store import DirectoryStore
from tests.support.cue_simulation import (
    InlineJobRunner,
    SimulatedClient,
    compute_removal_rates,
    mislabel_cues,
    simulate_run,
)

SOURCES = load_sources(Config().sources)
BANK = SOURCES.cues
TRUE_LEVELS = {cue.text: cue.score for cue in BANK.cues}


def build_config(**cue_settings):
    return Config.model_validate({"model": {"questions_per_call": 8}, "cues": {"held_out": 0} | cue_settings})


def run_probe(model, **cue_settings):
    return prune_by_probe(SOURCES, build_config(**cue_settings), InlineJobRunner(model))


def get_cell(cue):
    return cue.item, cue.score, cue.direction


@pytest.fixture(scope="module")
def training_trajectories():
    """Return the training split of a run of 3,690 trajectories."""
    splits = split_cases({profile.case_id for profile in SOURCES.profiles}, seed=0)
    plan = plan_trajectories(Config.model_validate({"dataset": {"trajectories": 3690}}).dataset, SOURCES)
    return [trajectory for trajectory in plan if splits[trajectory.case_id] == "train"]


@pytest.fixture(scope="module")
def mislabelled_probe():
    true_levels, mislabelled_texts = mislabel_cues(BANK, seed=0)
    return run_probe(SimulatedClient(BANK, true_levels), held_out=200), mislabelled_texts


def test_the_built_in_bank_passes_the_lint():
    assert [entry for entry in lint_cues(BANK.cues) if entry.is_faulty] == []


@pytest.mark.parametrize(
    "text",
    [
        "You lie awake NEARLY every day.",
        "You have had trouble falling or staying asleep.",
        "You slept badly on 9 nights this fortnight.",
        "You slept badly on three nights.",
    ],
)
def test_lint_faults_wording_that_gives_the_score_away(text):
    assert lint_cues([Cue(item="sleep", score=2, text=text)])[0].verdict == "wording"


def test_lint_faults_repeats_but_not_contrasts():
    text = "On most nights you lie awake for hours and watch the clock until the birds begin."
    cues = [
        Cue(item="sleep", score=2, direction="too_little", text=text),
        Cue(item="sleep", score=2, direction="too_little", text=text.replace("begin", "start")),
        Cue(item="fatigue", score=1, text=text.upper()),
        Cue(item="sleep", score=1, direction="too_little", text=text.replace("most", "odd")),
        Cue(item="sleep", score=2, direction="too_much", text=text),
    ]
    assert [entry.is_faulty for entry in lint_cues(cues)] == [False, True, True, False, False]


def test_probes_remove_mislabelled_cues_and_keep_sound_ones(mislabelled_probe):
    mislabelled_removal_rate, sound_removal_rate = compute_removal_rates(*mislabelled_probe)
    assert mislabelled_removal_rate >= 0.9 and sound_removal_rate <= 0.05


def test_held_out_states_show_what_pruning_gained(mislabelled_probe):
    comparison = mislabelled_probe[0].comparison
    assert comparison.states == 200
    assert comparison.figures["item_exact"].change.low > 0
    assert comparison.figures["total_mae"].change.high < 0
    # Once the mislabelled cues are dropped, only the simulated answer errors remain.
    for measure, expected in (("item_exact", 0.85), ("profile_exact", 0.85**8)):
        after = comparison.figures[measure].after
        # Any prompt change redraws the answer errors, so a tolerance of just the 95% interval would fail 5% of changes.
        assert after.value == pytest.approx(expected, abs=after.high - after.low)


def test_an_unchanged_bank_is_asked_once_on_seeds_that_no_probe_used():
    client = SimulatedClient(BANK, TRUE_LEVELS, expected_score_function=lambda level, rng: level)
    figures = run_probe(client, held_out=10, repeats=1).comparison.figures
    held_out_requests = [request for request in client.requests if len(request.form) == 8]
    assert len({request.seed for request in held_out_requests}) == len(held_out_requests) == 10
    assert not {request.seed for request in held_out_requests} & {
        request.seed for request in client.requests if len(request.form) == 1
    }
    assert figures["total_mae"].change.value == 0
    assert figures["profile_exact"].after.low < figures["profile_exact"].after.value == 1


def test_a_saved_pruning_reads_back_as_a_result_and_as_a_bank(mislabelled_probe, tmp_path):
    pruning, _ = mislabelled_probe
    pruning.save_files(DirectoryStore(tmp_path), "cues/probe")
    stored = PruningResult.model_validate_json((tmp_path / "cues/probe.json").read_bytes())
    assert stored.model_dump() == pruning.model_dump()
    assert set(read_cue_bank([tmp_path / "cues/probe.yaml"]).cues) == set(pruning.bank.cues)
    assert "is read as level" in (tmp_path / "cues/probe.yaml").read_text()


def test_a_model_with_compressed_and_biased_scores_still_finds_mislabelled_cues():
    true_levels, mislabelled_texts = mislabel_cues(BANK, seed=1)
    client = SimulatedClient(
        BANK, true_levels, expected_score_function=lambda level, rng: 1.8 + 0.2 * level + rng.gauss(0, 0.05)
    )
    mislabelled_removal_rate, sound_removal_rate = compute_removal_rates(
        run_probe(client, repeats=2), mislabelled_texts
    )
    assert mislabelled_removal_rate >= 0.9 and sound_removal_rate <= 0.05


def test_a_model_that_confuses_two_scores_costs_few_cues():
    client = SimulatedClient(BANK, TRUE_LEVELS, lambda level, rng: (0.2, 1.4, 1.5, 1.9)[int(level)] + rng.gauss(0, 0.1))
    assert len(run_probe(client, repeats=2).bank.cues) >= 0.98 * len(BANK.cues)


async def refuse_request(request):
    return Reply("I would rather not say.")


@pytest.mark.parametrize(
    "model", [SimulatedClient(BANK, TRUE_LEVELS, lambda level, rng: rng.uniform(0, 3)), refuse_request]
)
def test_a_model_that_cannot_read_cues_prunes_nothing_and_says_so(model):
    pruning = run_probe(model, repeats=1, held_out=3)
    assert pruning.bank.cues == BANK.cues
    assert "do not tell scores apart" in pruning.format_summary()


def test_a_cell_keeps_its_minimum_loses_its_worst_and_is_named():
    cell = BANK.cells["sleep", 1, "too_much"]
    true_levels = TRUE_LEVELS | {cue.text: 2 for cue in cell[:2]} | {cue.text: 3 for cue in cell[2:6]}
    pruning = run_probe(SimulatedClient(BANK, true_levels, expected_score_function=lambda level, rng: level), repeats=1)
    assert pruning.bank.cells["sleep", 1, "too_much"] == cell[:2] + cell[6:]
    assert "sleep 1 too_much (3 of 5)" in pruning.format_summary()


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.randoms(use_true_random=True), st.integers(1, 15))
def test_no_readings_take_a_cell_below_the_minimum(rng, min_per_cell):
    cues = [Cue(**cue.model_dump() | {"direction": rng.choice([cue.direction, None])}) for cue in BANK.cues]
    entries = [
        CueEvidence(cue=cue, reading=cue.score + rng.choice([0, 0, 0, 2]), verdict=rng.choice(["unjudged", "wording"]))
        for cue in cues
    ]
    cells_before = CueBank(cues=cues).cells
    cells_after = prune_cue_entries(entries, CueSettings(min_per_cell=min_per_cell), "probe").bank.cells
    assert all(len(cells_after[cell]) >= min(min_per_cell, len(cells_before[cell])) for cell in CUE_CELLS)


@pytest.mark.parametrize(("cues_per_item", "group_size"), [(3, 1), (5, 2)])
def test_a_runs_labels_remove_mislabelled_cues_and_keep_co_occurring_ones(
    training_trajectories, cues_per_item, group_size
):
    true_levels, mislabelled_texts = mislabel_cues(BANK, seed=0, group_size=group_size)
    mislabelled_removal_rate, sound_removal_rate = compute_removal_rates(
        prune_by_evidence(BANK, simulate_run(training_trajectories, BANK, true_levels, cues_per_item), CueSettings()),
        mislabelled_texts,
    )
    assert mislabelled_removal_rate >= 0.9 and sound_removal_rate <= 0.05


def test_with_five_cues_per_item_labels_remove_the_mislabelled_cues_that_can_change_a_label(training_trajectories):
    """One cue in five that is two levels off shifts the mean by 0.4, which rounding makes undetectable."""
    true_levels, mislabelled_texts = mislabel_cues(BANK, seed=0)
    mislabelled_counts = Counter(get_cell(cue) for cue in BANK.cues if cue.text in mislabelled_texts)
    isolated_texts = {
        cue.text for cue in BANK.cues if cue.text in mislabelled_texts and mislabelled_counts[get_cell(cue)] == 1
    }
    levels_without_isolated = true_levels | {text: TRUE_LEVELS[text] for text in isolated_texts}
    assert isolated_texts
    assert list(simulate_run(training_trajectories[:100], BANK, true_levels)) == list(
        simulate_run(training_trajectories[:100], BANK, levels_without_isolated)
    )
    mislabelled_removal_rate, sound_removal_rate = compute_removal_rates(
        prune_by_evidence(BANK, simulate_run(training_trajectories, BANK, true_levels), CueSettings()),
        mislabelled_texts - isolated_texts,
    )
    assert mislabelled_removal_rate >= 0.9 and sound_removal_rate <= 0.05


def test_a_small_run_prunes_nothing_and_says_why(training_trajectories):
    pruning = prune_by_evidence(
        BANK, simulate_run(training_trajectories[:7], BANK, mislabel_cues(BANK, seed=0)[0]), CueSettings()
    )
    assert pruning.bank.cues == BANK.cues
    assert "Too little evidence" in pruning.format_summary() and "35 training sessions" in pruning.format_summary()


def test_cues_that_are_always_seen_together_are_not_judged(training_trajectories):
    records = simulate_run(
        training_trajectories[:150], BANK, mislabel_cues(BANK, seed=0, group_size=4)[0], cues_per_item=20
    )
    assert {entry.verdict for entry in prune_by_evidence(BANK, records, CueSettings()).cues} == {"unjudged"}


def test_drafts_fill_a_shortfall_only_if_they_pass_the_lint_and_the_probe():
    cell = BANK.cells["fatigue", 2, None]
    sparse_bank = CueBank(cues=tuple(cue for cue in BANK.cues if cue not in cell[5:]))
    valid_texts = [cue.text for cue in cell[5:7]]
    misleading_text = "You have been brimming with strength from dawn until dusk for as long as you can recall."
    score_leaking_text = "You are worn out on more than half the days, though some are just as they used to be."
    drafts = iter(
        [f'"{valid_texts[0]}"', misleading_text, score_leaking_text, cell[1].text, "Too short.", valid_texts[1]]
    )
    client = SimulatedClient(
        BANK, TRUE_LEVELS | {misleading_text: 0, cell[0].text: 0}, expected_score_function=lambda level, rng: level
    )
    client.items[misleading_text] = "fatigue"

    async def generate_reply(request):
        return await client(request) if request.form else Reply(next(drafts))

    sources = SOURCES.model_copy(update={"cues": sparse_bank})
    pruning = propose_cues(sources, build_config(repeats=1), InlineJobRunner(generate_reply), cues_per_cell=7)
    assert [cue.text for cue in pruning.bank.cells["fatigue", 2, None]] == [cue.text for cue in cell[1:5]] + valid_texts
    verdicts = Counter(entry.verdict for entry in pruning.cues if not entry.kept)
    assert verdicts == {"misleads": 2, "wording": 2, "duplicate": 1}
    assert "fatigue 2 (6 of 7)" in pruning.format_summary()


@pytest.mark.optin
@pytest.mark.parametrize(("cues_per_item", "group_size"), [(None, 1), (5, 1), (5, 2), (3, 1)])
def test_removal_rates_over_twenty_seeds(training_trajectories, cues_per_item, group_size):
    """Print the pruning table of docs/measurements.md. If `cues_per_item` is None, prune by a probe."""
    removal_rates = []
    for seed in range(20):
        true_levels, mislabelled_texts = mislabel_cues(BANK, seed, group_size)
        if cues_per_item:
            pruning = prune_by_evidence(
                BANK, simulate_run(training_trajectories, BANK, true_levels, cues_per_item, seed), CueSettings()
            )
        else:
            pruning = run_probe(SimulatedClient(BANK, true_levels))
        mislabelled_counts = Counter(get_cell(cue) for cue in BANK.cues if cue.text in mislabelled_texts)
        isolated_texts = {
            cue.text
            for cue in BANK.cues
            if cue.text in mislabelled_texts and mislabelled_counts[get_cell(cue)] == 1 and cues_per_item == 5
        }
        removal_rates.append(
            (
                *compute_removal_rates(pruning, mislabelled_texts),
                compute_removal_rates(pruning, mislabelled_texts - isolated_texts)[0],
            )
        )
    mislabelled_removal_rate, sound_removal_rate, detectable_removal_rate = np.mean(removal_rates, axis=0)
    print(
        f"\n{cues_per_item=} {group_size=}: mislabelled {mislabelled_removal_rate:.1%}, "
        f"sound {sound_removal_rate:.1%}, mislabelled and detectable {detectable_removal_rate:.1%}"
    )
    assert detectable_removal_rate >= 0.9 and sound_removal_rate <= 0.05
