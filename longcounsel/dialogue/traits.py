"""A client's traits: a fixed disclosure style, the manners that a state causes, and when each secret unlocks."""

from typing import Literal, NamedTuple, get_args

from longcounsel.edition.planning import Trajectory
from longcounsel.hashing import derive_random
from longcounsel.phq8 import ITEMS, Item
from longcounsel.sources.types import Profile, ProfileDisclosureStyle

Manner = Literal["flat", "low", "weary", "self_blaming", "distracted", "slowed", "restless"]


class DisclosureStyle(NamedTuple):
    """The numeric parameters of a disclosure style."""

    length_ratio: float
    """Multiplies the turn lengths that are drawn from the corpus."""
    trust_probability: float
    """The probability, at each visit after the first, that a locked secret unlocks. It is halved at the first."""


DISCLOSURE_STYLES: dict[ProfileDisclosureStyle, DisclosureStyle] = {
    "direct": DisclosureStyle(1.0, 0.4),
    "reserved": DisclosureStyle(0.7, 0.2),
    "minimising": DisclosureStyle(0.9, 0.25),
    "somatic": DisclosureStyle(1.0, 0.25),
    "rambling": DisclosureStyle(1.4, 0.4),
    "agreeable": DisclosureStyle(1.0, 0.3),
    "wary": DisclosureStyle(0.9, 0.2),
}
MIN_VISIBLE_SCORE = 2
_MANNER_BY_ITEM: dict[Item, Manner] = {
    "anhedonia": "flat",
    "depressed_mood": "low",
    "fatigue": "weary",
    "self_worth": "self_blaming",
    "concentration": "distracted",
}


def get_disclosure(profile: Profile) -> ProfileDisclosureStyle:
    """Return `profile.disclosure`, or else a style drawn from `profile.case_id`, which is the same in every edition."""
    return profile.disclosure or derive_random("disclosure", profile.case_id).choice(get_args(ProfileDisclosureStyle))


def list_manners(trajectory: Trajectory, visit: int) -> tuple[Manner, ...]:
    """Return the manners of the client of `trajectory` at `visit` (counted from 1).

    Each item that affects speech and scores `MIN_VISIBLE_SCORE` or more contributes one manner.
    """
    psychomotor_manner: Manner = "slowed" if trajectory.directions["psychomotor"] == "too_little" else "restless"
    manners: dict[Item, Manner] = {**_MANNER_BY_ITEM, "psychomotor": psychomotor_manner}
    scores = zip(ITEMS, trajectory.states[visit - 1], strict=True)
    return tuple(manners[item] for item, score in scores if score >= MIN_VISIBLE_SCORE and item in manners)


def list_unlocked_secrets(profile: Profile, seed: int, run_id: str, visit: int) -> tuple[str, ...]:
    """Return the secrets of `profile` that the client may disclose at `visit`, drawn with `seed` and `run_id`.

    An unlocked secret stays unlocked at later visits. Some secrets never unlock.
    """
    probability = DISCLOSURE_STYLES[get_disclosure(profile)].trust_probability
    thresholds = [probability / 2, *[probability] * (visit - 1)]

    def is_unlocked(index: int) -> bool:
        rng = derive_random(seed, run_id, "trust", index)
        return any(rng.random() < threshold for threshold in thresholds)

    return tuple(secret for index, secret in enumerate(profile.secrets) if is_unlocked(index))
