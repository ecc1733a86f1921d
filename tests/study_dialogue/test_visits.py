"""Tests of visit counts, intervals, skipped visits and bounded memory."""

import re
from dataclasses import replace

import pytest

from longcounsel.dialogue import preview
from longcounsel.dialogue.history import format_duration
from longcounsel.dialogue.resources import SessionResources
from longcounsel.dialogue.template_check import check_templates
from longcounsel.dialogue.views import CONTINUATION_PLAN, ClientView
from longcounsel.edition.planning import plan_trajectories
from longcounsel.edition.records import create_placeholder_record
from longcounsel.edition.snapshot import open_edition
from longcounsel.errors import InputError
from longcounsel.estimate import estimate_run
from longcounsel.hashing import compute_digest
from longcounsel.llm.protocol import Reply
from longcounsel.serialization import serialize_record
from longcounsel.store import DirectoryStore
from tests.dialogue.test_session import SOURCES, ScriptedSessionModel
from tests.formats.test_stored_formats import FORMAT_1_OUTPUT
from tests.study_dialogue.support import (
    build_config,
    build_sources,
    build_trajectory,
    generate_record,
    get_instruction,
    get_note_request,
    get_prompt,
)
from tests.support.paths import TESTS_DIRECTORY

PAPER_REQUESTS_DIGEST = "bddbac4bb20d15767e6dc881f4c97ca681600fc2272492cd79d7618cf58f6b5e"
"""Computed with the code and templates that supported only five English visits, three months apart."""


@pytest.fixture(scope="module")
def weekly_year():
    config = build_config(sessions=52, interval_days=7)
    return generate_record(ScriptedSessionModel(), config, build_sources(52), build_trajectory(52))


@pytest.fixture(scope="module")
def stored_prompts():
    return open_edition(DirectoryStore(FORMAT_1_OUTPUT.with_name("format1_half_made"))).sources.prompts


def test_an_edition_with_stored_templates_sends_the_requests_that_its_journal_has():
    def should_return_empty(request):
        is_first_attempt = request.request_id.endswith("a0")
        return is_first_attempt and request.seed % 9 == 0 and not request.form and request.context != "judge"

    model = ScriptedSessionModel(should_return_empty=should_return_empty)

    async def generate_reply(request):
        reply, seed = await model(request), request.seed
        text = f"Well {seed} it {seed % 97} was {seed % 89} so {seed % 83} and {seed % 79} then{'..?-'[seed % 4]}"
        return Reply(text) if reply.text.startswith("Remark") else reply

    config = build_config(trajectories=3, exchanges=20, cues_per_item=5)
    prompts = {path.name: path.read_text() for path in (TESTS_DIRECTORY / "stored_prompts").iterdir()}
    sources = SOURCES.model_copy(update={"prompts": SOURCES.prompts | prompts})
    for trajectory in plan_trajectories(config.dataset, SOURCES):
        generate_record(generate_reply, config, sources, trajectory, screening_enabled=True)
    requests = [(request.request_id, request.messages, request.seed, request.max_tokens) for request in model.requests]
    assert compute_digest(requests) == PAPER_REQUESTS_DIGEST
    assert all(request.suffix and "skip_thinking" not in serialize_record(request) for request in model.requests)


@pytest.mark.parametrize(
    ("day_count", "expected"),
    [
        (1, "one day"),
        (10, "ten days"),
        (14, "two weeks"),
        (30, "one month"),
        (45, "45 days"),
        (70, "ten weeks"),
        (91, "three months"),
        (182, "six months"),
        (365, "one year"),
        (3650, "ten years"),
    ],
)
def test_durations_are_formatted_in_a_natural_unit(day_count, expected):
    assert format_duration(day_count) == expected


def test_prompt_size_stops_growing(weekly_year):
    sizes = [sum(len(str(request.messages)) for request in requests) for requests in weekly_year[1]]
    assert max(sizes[13:]) < 1.05 * max(sizes[:13])


def test_each_omitted_note_and_event_was_in_the_context_of_a_summary(weekly_year):
    record, requests_by_session = weekly_year
    for role in ("counselor", "client"):
        notes = [getattr(session, f"{role}_note") for session in record.sessions]
        covered_by_note = {}
        for number, requests in enumerate(requests_by_session, 1):
            prompt = get_prompt(requests, role)
            visible_numbers = [earlier for earlier in range(1, number) if notes[earlier - 1] in prompt]
            covered_numbers = set().union(*(covered_by_note[earlier] for earlier in visible_numbers))
            assert covered_numbers == set(range(1, number))
            assert len(visible_numbers) <= 5
            event_numbers = list(map(int, re.findall(r"Event (\d+)", prompt)))
            assert event_numbers == (sorted({*visible_numbers, number}) if role == "client" else [])
            request = get_note_request(requests, role)
            is_summary = request is not None and "summary of all the visits" in request.suffix
            covered_by_note[number] = {number} | (covered_numbers if is_summary else set())


def test_call_counts_follow_the_trajectorys_length(weekly_year):
    resources = SessionResources(build_config(sessions=52), build_sources())
    assert list(map(len, weekly_year[1])) == [resources.count_calls(number, 52) for number in range(1, 53)]
    record, _ = generate_record(ScriptedSessionModel(), build_config(), build_sources(), build_trajectory(2, (1, 5)))
    assert [bool(session.counselor_note) for session in record.sessions] == [True, False]


def test_weekly_visits_state_their_interval_and_overlap(weekly_year):
    first_requests, second_requests = weekly_year[1][:2]
    assert not any(
        "months" in get_instruction(request) for request in second_requests if request.context == "counselor"
    )
    assert "visits are one week apart" in get_prompt(first_requests, "client")
    assert "about one week apart" in get_prompt(second_requests, "counselor")
    assert "share one week" in get_prompt(second_requests, "writer")
    assert "what you said of that time stands" in get_prompt(second_requests, "client")
    assert "share one week" not in get_prompt(first_requests, "writer")


def test_both_speakers_know_of_a_skipped_visit():
    trajectory = build_trajectory(3, visits=(2, 3, 6))
    _, requests = generate_record(
        ScriptedSessionModel(), build_config(sessions=6, interval_days=7), build_sources(), trajectory
    )
    for context in ("counselor", "client", "writer"):
        prompts = [get_prompt(session_requests, context) for session_requests in requests]
        assert [re.findall(r"missed (the (?:\d )?appointments?)", prompt) for prompt in prompts] == [
            ["the appointment"],
            [],
            ["the 2 appointments"],
        ]
        assert "three weeks" in prompts[2]
    assert "share" not in get_prompt(requests[2], "writer").partition("This is before")[2]
    assert sum("missed appointment" in get_instruction(request) for request in requests[2]) == 1


def test_the_counselors_aim_continues_a_short_profile():
    _, requests = generate_record(ScriptedSessionModel(), build_config(), build_sources(2), build_trajectory(4))
    assert [CONTINUATION_PLAN in get_prompt(session, "counselor") for session in requests] == [False, False, True, True]
    asks_for_aim = ["aim for next time" in get_note_request(session, "counselor").suffix for session in requests[:3]]
    assert asks_for_aim == [False, True, True]
    assert "aim for next time" not in get_note_request(requests[2], "client").suffix


def test_a_secret_stays_unlocked_but_is_not_prompted_forever():
    profile = build_sources().profiles[0].model_copy(update={"secrets": ("A debt.",)})
    for seed in range(5):
        views = [
            ClientView.from_profile(profile, create_placeholder_record(build_trajectory(52), count), (), seed)
            for count in range(52)
        ]
        assert sum(bool(view.unlocked_secrets) and not view.has_only_old_secrets for view in views) == 5
        assert views[-1].unlocked_secrets == ("A debt.",)


def test_stored_templates_get_the_summary_in_a_long_trajectory(stored_prompts):
    sources = build_sources(prompts=stored_prompts)
    check_templates(build_config(sessions=10).dataset, sources.prompts, [build_trajectory(10)])
    record, requests = generate_record(ScriptedSessionModel(), build_config(sessions=10), sources, build_trajectory(10))
    prompt = get_prompt(requests[-1], "counselor")
    assert [session.number for session in record.sessions[:-1] if session.counselor_note in prompt] == [1, 6, 7, 8, 9]


@pytest.mark.parametrize(
    ("dataset", "visits", "expected"),
    [
        ({"interval_days": 7}, (), 'counselor.j2 hard-codes "three months", but dataset.interval_days is 7'),
        ({}, (1, 3), "but a course skips a visit"),
        ({"language": "de"}, (), 'client.j2 hard-codes "in English", but dataset.language is German'),
    ],
)
def test_templates_that_contradict_the_config_are_refused(stored_prompts, dataset, visits, expected):
    settings, plan = build_config(**dataset).dataset, [build_trajectory(2, visits)]
    check_templates(settings, SOURCES.prompts, plan)
    with pytest.raises(InputError, match=expected):
        check_templates(settings, stored_prompts, plan)


def test_preview_selects_by_scheduled_visit(monkeypatch):
    monkeypatch.setattr(preview, "plan_trajectories", lambda *_: [build_trajectory(3, visits=(1, 3, 4))])
    dataset = build_config().dataset
    trajectory = preview.choose_trajectory(dataset, SOURCES, None, 3, "0,0,0,0,0,0,0,0")
    assert (trajectory.visit_numbers, trajectory.states[1:]) == ((1, 3), ((0,) * 8,))
    with pytest.raises(InputError, match="skips that visit: give one of 1, 3, 4"):
        preview.choose_trajectory(dataset, SOURCES, None, 2, None)


def test_the_estimate_follows_variable_lengths_and_bounded_memory():
    config, sources = build_config(sessions=52), build_sources()
    short, long = (estimate_run(config, sources, [build_trajectory(count)]) for count in (13, 52))
    assert long.context_tokens["counselor"] <= 1.05 * short.context_tokens["counselor"]
    assert long.stored_bytes == 4 * short.stored_bytes
    plan = [build_trajectory(1), replace(build_trajectory(12), index=1)]
    assert estimate_run(config, sources, plan, sample_size=1).stored_bytes == short.stored_bytes
