"""The model-written phrases from which the planted transcripts are composed."""

from longcounsel.phq8 import Item

SYMPTOM_PHRASES: dict[Item, tuple[str, ...]] = {
    "anhedonia": ("lost interest in my hobbies", "found nothing enjoyable", "been bored by everything", "had no fun"),
    "depressed_mood": ("felt down", "been miserable", "felt hopeless", "been close to tears"),
    "sleep": ("slept badly", "been lying awake", "woken far too early", "overslept"),
    "fatigue": ("felt exhausted", "had no energy", "been worn out", "been tired"),
    "appetite": ("skipped meals", "had no appetite", "overeaten", "picked at my food"),
    "self_worth": ("felt like a failure", "blamed myself", "felt worthless", "been ashamed of myself"),
    "concentration": ("lost my focus", "struggled to concentrate", "been distracted", "reread the same page"),
    "psychomotor": ("moved slowly", "been restless", "paced around", "been fidgeting"),
}
FREQUENCY_PHRASES = (
    ("on no day at all", "not even once", "basically never", "at no point"),
    ("on a few days", "now and then", "once or twice a week", "occasionally"),
    ("more often than not", "on most days", "over half the time", "frequently"),
    ("nearly every day", "constantly", "day after day", "all the time"),
)
"""The synonyms for each item score, from 0 to 3."""
ACTIVITY_PHRASES = (
    "taken the bus",
    "worked late",
    "called my cousin",
    "cooked at home",
    "watched the news",
    "driven to town",
    "checked my email",
    "done the laundry",
)
"""Distractors: they take a frequency phrase like a symptom, and are independent of the state."""
OTHER_SUBJECTS = ("My sister has", "My neighbour has", "A colleague has", "My friend has")
"""Distractors: a symptom with one of these subjects is not the client's."""
CLIENT_SUBJECT = "I have"
OPENERS = ("", "Well, ", "Honestly, ", "I suppose ", "You know, ", "To be fair, ", "Lately ", "I mean, ")
FILLER_SENTENCES = (
    "The traffic was heavy on the way here.",
    "Work is much the same.",
    "I am not sure how to put it.",
    "We had visitors at the weekend.",
    "The rent is due next week.",
    "That is a good question.",
    "My manager changed the schedule again.",
    "It rained for most of the morning.",
    "I thought about what you said.",
    "There is a lot going on at home.",
    "The car needs a repair.",
    "I have to think about that.",
)
COUNSELOR_TURNS = (
    "How have things been?",
    "Tell me more about that.",
    "What else have you noticed?",
    "And the rest of the week?",
    "What was that like for you?",
    "Go on.",
)
"""Drawn independently of the state."""
