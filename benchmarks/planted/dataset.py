"""Generates a release whose client turns hold partial, noisy evidence of the hidden item scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from benchmarks.planted import phrases
from longcounsel.config import DatasetSettings
from longcounsel.config.source_settings import SourceSettings
from longcounsel.edition.planning import Trajectory, plan_trajectories
from longcounsel.edition.split import split_cases
from longcounsel.hashing import derive_random
from longcounsel.phq8 import ITEMS, SCORES, State, get_severity_band
from longcounsel.release.read import Release
from longcounsel.release.tables import SessionRow, build_score_columns, build_session_table
from longcounsel.sources.load import load_sources

PAPER_TRAJECTORY_COUNT = 7749
TRAJECTORIES_PER_CLIENT = 7
EXCHANGE_COUNT = 10
SELF_REPORT_COUNT = 5
# Standard deviations, in item score points.
CLIENT_BIAS_SD = 0.35
SESSION_BIAS_SD = 0.15
STATEMENT_NOISE_SD = 0.45
SELF_REPORT_ITEM_SD = 0.22
SELF_REPORT_SAMPLE_SD = 0.2
MENTION_PROBABILITIES = (0.35, 0.55, 0.65, 0.75)
"""The probability that a client with a disclosure of 1 mentions an item, for each item score."""
REPEAT_PROBABILITY = 0.25
"""The probability that a mentioned item is mentioned a second time, with independent noise."""
SYNONYM_COUNT = 4


@dataclass(frozen=True)
class SpeakingStyle:
    """How one client speaks, in all sessions of all trajectories. It is independent of the states."""

    bias: float
    """Added to each stated score: positive for overstating, and negative for understating."""
    gain: float
    """Multiplies each stated score."""
    disclosure: float
    """Multiplies `MENTION_PROBABILITIES`."""
    verbosity: float
    """The mean number of sentences in a turn that are unrelated to the state."""
    synonym_weights: list[float]
    opener_weights: list[float]


def draw_speaking_style(rng: Random) -> SpeakingStyle:
    """Return a style drawn from `rng`."""
    return SpeakingStyle(
        bias=rng.gauss(0, CLIENT_BIAS_SD),
        gain=rng.lognormvariate(0, 0.15),
        disclosure=rng.uniform(0.6, 1.3),
        verbosity=rng.uniform(0.3, 1.8),
        synonym_weights=[rng.gammavariate(0.7, 1) for _ in range(SYNONYM_COUNT)],
        opener_weights=[rng.gammavariate(0.5, 1) for _ in phrases.OPENERS],
    )


def generate_client_turns(state: State, style: SpeakingStyle, rng: Random) -> list[str]:
    """Return the `EXCHANGE_COUNT` turns in which a client with `style` describes `state`, drawn from `rng`."""

    def compose_sentence(subject: str, predicate: str, score: int) -> str:
        (opener,) = rng.choices(phrases.OPENERS, style.opener_weights)
        (frequency,) = rng.choices(phrases.FREQUENCY_PHRASES[score], style.synonym_weights)
        if opener and subject != phrases.CLIENT_SUBJECT:
            subject = subject[0].lower() + subject[1:]
        return f"{opener}{subject} {predicate} {frequency}."

    def compose_unrelated_sentence() -> str:
        draw = rng.random()
        if draw < 0.7:
            return rng.choice(phrases.FILLER_SENTENCES)
        if draw < 0.93:
            return compose_sentence(phrases.CLIENT_SUBJECT, rng.choice(phrases.ACTIVITY_PHRASES), rng.choice(SCORES))
        symptom = rng.choice(phrases.SYMPTOM_PHRASES[rng.choice(ITEMS)])
        symptom = symptom.replace("myself", "themselves").replace("my ", "their ")
        return compose_sentence(rng.choice(phrases.OTHER_SUBJECTS), symptom, rng.choice(SCORES))

    turns = [
        [compose_unrelated_sentence() for _ in range(int(style.verbosity + rng.random()))]
        for _ in range(EXCHANGE_COUNT)
    ]
    bias = style.bias + rng.gauss(0, SESSION_BIAS_SD)
    for item, score in zip(ITEMS, state, strict=True):
        if rng.random() < style.disclosure * MENTION_PROBABILITIES[score]:
            for _ in range(1 + (rng.random() < REPEAT_PROBABILITY)):
                stated_score = _round_score(rng.gauss(style.gain * score + bias, STATEMENT_NOISE_SD))
                (symptom,) = rng.choices(phrases.SYMPTOM_PHRASES[item], style.synonym_weights)
                sentences = rng.choice(turns)
                sentence = compose_sentence(phrases.CLIENT_SUBJECT, symptom, stated_score)
                sentences.insert(rng.randint(0, len(sentences)), sentence)
    return [" ".join(sentences) or rng.choice(phrases.FILLER_SENTENCES) for sentences in turns]


def draw_self_report(state: State, rng: Random) -> list[float]:
    """Return the mean of `SELF_REPORT_COUNT` noisy answers for each item of `state`, drawn from `rng`."""
    means = [rng.gauss(score, SELF_REPORT_ITEM_SD) for score in state]
    return [
        sum(_round_score(rng.gauss(mean, SELF_REPORT_SAMPLE_SD)) for _ in range(SELF_REPORT_COUNT)) / SELF_REPORT_COUNT
        for mean in means
    ]


def generate_planted_rows(trajectory_count: int, seed: int) -> Iterator[SessionRow]:
    """Yield the session rows of `trajectory_count` trajectories, split by client. `seed` determines all of them."""
    plan = _plan_trajectories(trajectory_count, seed)
    splits = split_cases({trajectory.case_id for trajectory in plan}, seed)
    for trajectory in plan:
        style = draw_speaking_style(derive_random(seed, "style", trajectory.case_id))
        rng = derive_random(seed, "text", trajectory.run_id)
        for session_id, state in enumerate(trajectory.states, 1):
            turns = [
                {"turn_id": turn_id, "speaker": speaker, "text": text}
                for turn_id, client_text in enumerate(generate_client_turns(state, style, rng), 1)
                for speaker, text in (("Counselor", rng.choice(phrases.COUNSELOR_TURNS)), ("Client", client_text))
            ]
            yield {
                "run_id": trajectory.run_id,
                "session_id": session_id,
                "profile_id": trajectory.profile_id,
                "case_id": trajectory.case_id,
                "trend_name": trajectory.course_id,
                "split": splits[trajectory.case_id],
                "trajectory_type": trajectory.type,
                "severity_band": get_severity_band(sum(state)),
                **build_score_columns("state", state),
                **build_score_columns("self_report", draw_self_report(state, rng)),
                "turns": turns,
            }


def generate_planted_release(trajectory_count: int = PAPER_TRAJECTORY_COUNT, seed: int = 0) -> Release:
    """Return an in-memory release with the rows of `generate_planted_rows` for `trajectory_count` and `seed`."""
    table = build_session_table(generate_planted_rows(trajectory_count, seed))
    return Release.from_table(table, "planted", f"planted-{trajectory_count}-{seed}")


def _plan_trajectories(trajectory_count: int, seed: int) -> list[Trajectory]:
    """Draw courses and states from the built-in sources, as an edition with the default settings does."""
    sources = load_sources(SourceSettings())
    client_ids = [f"client{index}" for index in range(max(3, trajectory_count // TRAJECTORIES_PER_CLIENT))]
    profiles = tuple(sources.profiles[0].model_copy(update={"id": name, "case_id": name}) for name in client_ids)
    dataset = DatasetSettings(trajectories=trajectory_count, seed=seed)
    return plan_trajectories(dataset, sources.model_copy(update={"profiles": profiles}))


def _round_score(value: float) -> int:
    return min(max(SCORES), max(0, round(value)))
