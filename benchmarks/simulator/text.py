"""Plain first-person sentences of an exact length, as a pure function of a key."""

import hashlib
from collections import defaultdict
from itertools import product

# Nearly every word is drawn independently, so that two turns rarely share six words in a row.
VOCABULARY = {
    "I": "I",
    "opener": "Yesterday Later Earlier Afterwards Eventually Then Anyway Meanwhile Recently Today Honestly Somehow",
    "ask": "Should Could Might Shall Can Would",
    "have": "have",
    "adverb": """finally quietly gently carefully simply almost nearly casually promptly gladly briefly patiently
        calmly neatly proudly politely happily loosely firmly boldly idly duly partly hastily secretly actually
        apparently probably definitely cheerfully cautiously absently awkwardly eagerly openly stubbornly""",
    "verb": """carried painted cleaned opened closed moved borrowed returned packed unpacked washed dusted polished
        mended fixed sorted stacked wrapped unwrapped noticed spotted found bought sold left kept dropped lifted
        pushed pulled placed arranged collected delivered fetched ordered sketched photographed labelled covered
        uncovered rinsed wiped scrubbed dried shifted tucked stored displayed admired examined inspected compared
        swapped traded shared offered described mentioned remembered misplaced recovered rescued repaired replaced
        adjusted balanced gathered hauled dragged nudged turned flipped tilted decorated brushed brought held""",
    "article": "the my our that this another their your her his one some",
    "adjective": """red blue green yellow orange purple brown grey silver golden white black pink beige crimson teal
        amber ivory old new small large tiny huge narrow wide tall short round square curved flat plain fancy simple
        shiny dusty muddy rusty faded bright pale striped spotted wooden plastic smooth rough sturdy wobbly crooked
        tidy messy spare favourite familiar unusual odd ordinary modern antique rustic cheap elegant humble neat
        lovely charming colourful damp dry warm cool clean weathered patterned speckled glossy handsome modest""",
    "thing": """basket blanket bucket kettle teapot lantern ladder mirror cushion curtain jacket scarf umbrella
        suitcase backpack notebook envelope parcel postcard calendar clock radio guitar violin drum bicycle helmet
        shovel rake broom mop sponge towel apron bowl plate mug jug jar tray saucepan spoon ladle vase candle lamp
        stool chair bench table shelf drawer carpet rug quilt frame poster map atlas novel magazine folder crate box
        barrel hamper wagon trolley kite puzzle camera telescope compass whistle ribbon button zipper glove boot
        sandal sweater hat wallet keyring toolbox hammer wrench paintbrush easel flowerpot fern cactus birdhouse""",
    "near": "near beside behind outside inside past by at around opposite beyond toward",
    "place": """kitchen garden garage hallway porch attic cellar balcony courtyard driveway shed barn greenhouse
        workshop studio office library museum bakery market cafe diner station harbour pier meadow orchard pond
        fountain park playground stadium theatre gallery cottage cabin farmhouse tower gate fence doorway staircase
        window corner alley avenue lane path trail hillside riverbank beach campsite terrace lobby pantry laundry
        bookshop warehouse boathouse chapel plaza arcade pavilion gazebo stable windmill lighthouse depot kiosk""",
    "link": "and but before after because while until although once when",
    "aside": "Okay Right Sure Maybe Perhaps Alright Yes Indeed Exactly Possibly True Fine",
}
WORDS_BY_CATEGORY = {category: tuple(words.split()) for category, words in VOCABULARY.items()}
MAX_SENTENCE_WORDS = 18

SentencePattern = tuple[list[tuple[str, ...]], str]
"""The candidate words for each slot of a sentence, and its final punctuation."""


def _build_patterns() -> dict[int, list[SentencePattern]]:
    templates = ["aside", "aside adverb", "I adverb verb", "I verb article thing", "I verb article adjective thing"]
    templates += map(
        " ".join,
        product(
            ["I adverb", "opener I", "opener I adverb", "ask I have adverb"],
            ["verb article adjective thing"],
            ["", "near article place", "near article adjective place"],
            ["", "link I verb article adjective thing", "link I adverb verb article adjective thing"],
        ),
    )
    patterns_by_length = defaultdict(list)
    for categories in map(str.split, templates):
        slots = [WORDS_BY_CATEGORY[category] for category in categories]
        patterns_by_length[len(categories)].append((slots, "?" if categories[0] == "ask" else "."))
    return patterns_by_length


PATTERNS_BY_LENGTH = _build_patterns()


def generate_text(key: bytes, word_count: int) -> str:
    """Return sentences with exactly `word_count` words in total, determined by `key`."""
    random_bytes = iter(hashlib.shake_128(key).digest(2 * word_count + 2))
    sentences = []
    while word_count:
        # Leave at least six words for the last sentence: shorter ones have too few variants.
        sentence_length = (
            word_count if word_count <= MAX_SENTENCE_WORDS else min(9 + next(random_bytes) % 8, word_count - 6)
        )
        slots, punctuation = PATTERNS_BY_LENGTH[sentence_length][
            next(random_bytes) % len(PATTERNS_BY_LENGTH[sentence_length])
        ]
        sentences.append(" ".join([slot[next(random_bytes) % len(slot)] for slot in slots]) + punctuation)
        word_count -= sentence_length
    return " ".join(sentences)
