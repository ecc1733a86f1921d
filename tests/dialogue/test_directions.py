"""Tests of turn directions: the move schedule, move selection, and the client's traits."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise
from random import Random

import pytest

from longcounsel.dialogue.language import ENGLISH
from longcounsel.dialogue.traits import DISCLOSURE_STYLES, get_disclosure, list_manners, list_unlocked_secrets
from longcounsel.dialogue.turn_cards.directions import TurnDirector
from longcounsel.dialogue.turn_cards.move_schedule import draw_move_schedule
from longcounsel.dialogue.views import ClientView
from longcounsel.edition.records import TrajectoryRecord, Turn
from longcounsel.llm.templates import read_builtin_template, render_template
from longcounsel.phq8 import ITEMS
from tests.dialogue.test_session import SOURCES, TRAJECTORY

PROFILE = SOURCES.profiles[0]
STATE = (0, 1, 3, 0, 2, 0, 0, 0)


@cache
def direct_dialogue(seed, exchange_count=20, state=STATE):
    """Return each turn's speaker, direction and text, from simulated speakers that follow every direction."""
    rng = Random(seed)
    client = replace(
        ClientView.from_profile(PROFILE, TrajectoryRecord(TRAJECTORY, ()), (), 0),
        unlocked_secrets=("A secret.",) * (seed % 2),
    )
    director = TurnDirector(
        draw_move_schedule(1 + seed % 3, exchange_count, rng),
        client,
        state,
        exchange_count,
        {"Counselor": 512, "Client": 512},
        rng,
    )
    turns = []
    directed_turns = []
    for speaker in ("Counselor", "Client") * exchange_count:
        direction = director.direct_turn(speaker, turns, rng.randint(1, 80), rng)
        terminator = "?" if direction.card.question else "-" if direction.unfinished else "."
        text = "Mm-hmm." if direction.move == "acknowledge" else " ".join(["word"] * direction.words) + terminator
        turns.append(Turn(speaker, text, direction.card))
        directed_turns.append((speaker, direction, text))
    return directed_turns


def list_directions(speaker):
    return [
        direction
        for seed in range(200)
        for turn_speaker, direction, _ in direct_dialogue(seed)
        if turn_speaker == speaker
    ]


@pytest.mark.parametrize("exchange_count", [1, 2, 3, 4, 7, 20, 100])
def test_every_direction_renders_at_any_session_length(exchange_count):
    for seed in range(20):
        for speaker, direction, _ in direct_dialogue(seed, exchange_count):
            card = render_template(
                read_builtin_template("turn.j2"),
                is_english=True,
                format_length=ENGLISH.format_length,
                missed_visits=0,
                exchange=seed,
                speaker=speaker,
                direction=direction,
                attempt=0,
                rejected="",
            )
            assert re.fullmatch(r"\[[A-Z][^\n\[\]]+; about \d+ words[^\n\[\]]*\]", card)
            assert "None" not in card


def test_moves_follow_what_was_just_said():
    for seed in range(200):
        for (_, previous_direction, previous_text), (speaker, direction, _) in pairwise(direct_dialogue(seed)[:-2]):
            if previous_text.endswith("?"):
                assert direction.move in ("answer", "clarify")
                assert (
                    direction.words >= 20
                    or direction.move == "clarify"
                    or previous_direction.move in ("closed_question", "check")
                )
            elif previous_direction.unfinished:
                assert direction.move == "acknowledge"
            elif previous_direction.move == "acknowledge":
                assert direction.move in ("continue", "digress", "resume") or speaker == "Counselor"
                assert direction.move not in ("acknowledge", "reflect")
            elif previous_direction.move == "confide":
                assert direction.move != "acknowledge"


def test_goodbyes_take_one_short_exchange():
    for seed in range(200):
        directions = [direction for _, direction, _ in direct_dialogue(seed)]
        assert [direction.move == "goodbye" for direction in directions] == [False] * 38 + [True] * 2
        assert max(direction.words for direction in directions[-2:]) <= 12


def test_fillers_and_acknowledgements_come_at_about_the_corpus_rates():
    for speaker, expected_rate in (("Client", 2.2), ("Counselor", 1.35)):
        directions = list_directions(speaker)
        rate = (
            100 * sum(direction.fillers for direction in directions) / sum(direction.words for direction in directions)
        )
        assert rate == pytest.approx(expected_rate, rel=0.15)
        assert 0.08 < sum(direction.move == "acknowledge" for direction in directions) / len(directions) < 0.35


def test_only_present_symptoms_are_offered_to_the_client_and_the_most_severe_tends_to_come_first():
    offered_areas = [
        [
            direction.area
            for turn_speaker, direction, _ in direct_dialogue(seed)
            if turn_speaker == "Client" and direction.area
        ]
        for seed in range(200)
    ]
    assert all(len(areas) == len(set(areas)) for areas in offered_areas)
    counts = Counter(areas[0] for areas in offered_areas)
    assert [item for item, _ in counts.most_common()] == ["sleep", "appetite", "depressed_mood"]
    symptom_free_dialogue = direct_dialogue(0, state=(0,) * len(ITEMS))
    assert not any(direction.area for speaker, direction, _ in symptom_free_dialogue if speaker == "Client")


def test_move_schedules_vary_and_only_first_visits_cover_confidentiality():
    first_visit_schedules, later_visit_schedules = (
        [draw_move_schedule(visit, 20, Random(seed)) for seed in range(200)] for visit in (1, 3)
    )
    assert len({(schedule.opening_move, schedule.closing_move) for schedule in later_visit_schedules}) == 12
    assert len({schedule.scheduled_moves for schedule in later_visit_schedules}) > 190
    counts = [
        sum(
            schedule.opening_move == "introduce" or schedule.scheduled_moves[0].move == "confidentiality"
            for schedule in schedules
        )
        for schedules in (first_visit_schedules, later_visit_schedules)
    ]
    assert counts == [200, 0]


def test_manner_follows_its_own_item():
    def list_state_manners(state, direction="too_little"):
        return list_manners(replace(TRAJECTORY, states=(state,), directions={"psychomotor": direction}), 1)

    assert list_state_manners((1,) * 8) == ()
    assert list_state_manners((0, 0, 3, 0, 3, 2, 0, 0)) == ("self_blaming",)
    assert "slowed" not in list_state_manners((3,) * 7 + (0,))
    assert [list_state_manners((0,) * 7 + (2,), direction) for direction in ("too_little", "too_much")] == [
        ("slowed",),
        ("restless",),
    ]


def test_secrets_unlock_permanently_and_some_never_do():
    histories = [
        [bool(list_unlocked_secrets(PROFILE, 0, str(run_index), visit)) for visit in range(1, 6)]
        for run_index in range(200)
    ]
    assert all(history == sorted(history) for history in histories)
    assert {sum(history) for history in histories} == set(range(6))


def test_a_profile_without_a_style_gets_the_same_one_for_its_whole_case():
    unstyled_profiles = [profile.model_copy(update={"disclosure": None}) for profile in SOURCES.profiles]
    assert (
        {get_disclosure(profile) for profile in unstyled_profiles}
        == {profile.disclosure for profile in SOURCES.profiles}
        == set(DISCLOSURE_STYLES)
    )
    assert all(
        get_disclosure(profile.model_copy(update={"id": "other"})) == get_disclosure(profile)
        for profile in unstyled_profiles
    )
