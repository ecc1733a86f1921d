"""Writes a small imported release from fictional interviews, whose words depend on their labels."""

import random
from pathlib import Path

from longcounsel.edition.split import split_cases
from longcounsel.importing.records import Interview, InterviewCorpus, Participant
from longcounsel.importing.write import write_interviews
from longcounsel.phq8 import ITEMS

WORDS_BY_SCORE = ("fine", "uneasy", "difficult", "unbearable")


def write_imported_release(path, client_count=30, session_count=1, has_items=False, has_counselor=False):
    """Write the release at `path`, and return `path`. Without `has_items`, every label is only a total."""
    generator = random.Random(0)

    def draw_interview(visit):
        level = generator.randrange(4)
        items = {item: generator.choice([level, level, generator.randrange(4)]) for item in ITEMS}
        turns = []
        for item, score in items.items():
            turns += [("Counselor", f"tell me about your {item}")] * has_counselor
            turns.append(("Client", f"um it has been {WORDS_BY_SCORE[score]} for {generator.randrange(99)} days"))
        return Interview(visit, turns, sum(items.values()), items if has_items else {})

    splits = split_cases([str(300 + index) for index in range(client_count)], 0)
    participants = [
        Participant(run_id, f"daic_{run_id}", split, [draw_interview(visit + 1) for visit in range(session_count)])
        for run_id, split in sorted(splits.items())
    ]
    write_interviews(InterviewCorpus("table", participants), Path(path))
    return path
