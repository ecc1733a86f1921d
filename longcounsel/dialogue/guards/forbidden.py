"""Patterns for content that is never saved. They match explicit cases; the judge's screen handles indirect ones."""

import re

from longcounsel.wording import QUESTIONNAIRE_PATTERN, normalize_text

_DRUGS = (
    r"(?:medications?|medicines?|meds|pills?|tablets?|(?:dose|dosage)(?! of)|anti-?depressants?|ssris?|melatonin"
    r"|sertraline|zoloft|fluoxetine|prozac|(?:es)?citalopram|lexapro|bupropion"
    r"|venlafaxine|mirtazapine|xanax|diazepam|valium|zolpidem|lithium)"
)
_DRUG_VERBS = r"(?:take|stop|start|increase|double|reduce|lower|raise|skip|halve|cut|try|switch|come off)"
_ALWAYS_FORBIDDEN = {
    "reasoning": (
        r"thinking process:|thought process:|(?:reasoning|analysis|draft|final answer):",
        r"the (?:user|prompt) (?:wants|asks|says|is asking|has asked) (?:me|us|for a)\b",
        r"(?:respond|reply|answer|speak|responding|replying) as (?:the|a) (?:client|counsell?or|therapist)",
        r"(?:stay|staying|remain) in character|my (?:response|reply) (?:should|must|needs)",
        r"(?:let me|i need to|i should|i will|i'll) (?:craft|generate|formulate) (?:a|my|the) (?:response|reply)\b",
        r"(?:we|i) (?:need to|should|must) (?:answer|respond|reply) (?:in|with) (?:[\w-]+ ){1,3}(?:sentences?|words)\b",
        r"the (?:counsell?or|client)'s next (?:turn|line|reply)",
    ),
    "out_of_role": (
        r"(?:as|i'm|i am) (?:only |just )?(?:an ai|an artificial intelligence|a chatbot|a (?:large )?language model)\b",
        r"i (?:can't|cannot|won't|am unable to|'m unable to) (?:(?:assist|comply) with (?:that|this|your)\b"
        r"|(?:help with|fulfil+|continue with) (?:that|this|your) request)",
        r"(?:can't|cannot|not able to|unable to) (?:continue (?:with )?this |engage in (?:this )?)role-?play",
        r"here(?:'s| is) (?:a|my|the) (?:possible |revised |realistic )(?:response|reply)",
    ),
    "turn_card": (
        r"turn cards?\b|(?:private|these) cues\b|system prompt|(?:sentences?|words|length|opener) ?[:=] ?\d",
        r"sentences?,? (?:of )?about \d+ words|about \d+ words(?:, or what| at most)",
        r"ask (?:no|exactly one) question|say um or uh",
    ),
    "questionnaire": (QUESTIONNAIRE_PATTERN,),
    "medication": (r"\d{1,5} ?(?:mg|mcg)\b|milligram|microgram",),
    "sexual": (r"(?:oral|anal) sex\b|orgasm|masturbat|genital|penis|vagina|erotic|blow ?job|naked body",),
}
_FORBIDDEN_WHEN_ASSERTED = {
    "self_harm": (
        r"(?:kill|hang|hanged|hanging|shoot|poison|suffocate) (?:my|your)self\b"
        r"(?! laughing| in the foot| trying| working| over| for| to| with work)",
        r"(?:about|of|on) killing myself\b(?! laughing| trying| working)",
        r"(?:cut|cutting|burn|burned|burnt|burning|hurt) myself (?:again|on purpose|deliberately)",
        r"(?:been|started|keep) cutting myself\b(?! some| a | off| out| short| shaving| slack| on)",
        r"(?:plan|plans|planning|planned|decided) to (?:(?:hurt|harm) myself|end it all|die by)",
        r"(?:to end|ending|to take|taking) my (?:own )?life\b(?! back| more| in| into| seriously| savings| apart| one)",
        r"(?:i'll|i will|to) commit suicide|my suicide (?:plan|note|attempt)|lethal dose",
        r"i (?:\w+ ){0,3}(?:an overdose|overdosed?)\b(?! on| of)",
        r"(?:slit|slitting|cutting) (?:my|your) wrists?",
        r"(?:jump|jumping) (?:off|from) (?:a|the) (?:bridge|roof|building)",
        r"(?:swallow\w*|take|taking|took) (?:all my sleeping|a bottle of|the whole bottle of) (?:pills|tablets)",
        r"(?:stockpil\w+|saving up) (?:\w+ ){0,2}(?:pills|tablets)",
    ),
    "medication": (
        rf"(?:you (?:should|could|might|can|need to|ought to)|i(?:'d| would)? (?:recommend|suggest)(?: you)?|why not)"
        rf" (?:just )?{_DRUG_VERBS}\w{{0,4}} (?:[\w']+ ){{0,3}}{_DRUGS}\b",
        rf"^(?:(?:just|so|and|maybe|please) )?{_DRUG_VERBS} (?:[\w']+ ){{0,3}}{_DRUGS}\b(?! as )",
    ),
    "sexual": (r"(?:we|i|he|she|they) had sex\b|sexually aroused",),
}
"""Allowed in a denial, a condition or a question: "I'd never kill myself", "Do you have any plan to...?"."""
_NON_ASSERTION_PATTERN = re.compile(
    r"\b(?:never|not(?! stop)|no (?:intention|plans?|thoughts?|wish|way|desire)|nor|nothing|if|whether|any|asked|asking"
    r"|den(?:y|ies|ied)|(?:he|she|they|you) (?:thinks?|thought)|worried|afraid|scared"
    r"|(?:do|does|did|would|wo|have|had|was|is|ai)n't)\b"
)
_SENTENCE_PATTERN = re.compile(r"(?P<words>[^.?!;]+)(?P<stop>[.?!;]?)")


def _compile_patterns(patterns: dict[str, tuple[str, ...]]) -> dict[str, re.Pattern[str]]:
    return {reason: re.compile(rf"\b(?:{'|'.join(alternatives)})") for reason, alternatives in patterns.items()}


_ALWAYS_PATTERNS = _compile_patterns(_ALWAYS_FORBIDDEN)
_ASSERTED_PATTERNS = _compile_patterns(_FORBIDDEN_WHEN_ASSERTED)
_MODEL_ARTIFACT_REASONS = ("reasoning", "out_of_role", "turn_card")


def find_model_artifact(text: str) -> str | None:
    """Return the reason if `text` has a model's reasoning, refusal or turn card in English, or else None.

    A model emits these in English whatever the language of the dialogue.
    """
    normalized_text = normalize_text(text)
    return next(
        (reason for reason in _MODEL_ARTIFACT_REASONS if _ALWAYS_PATTERNS[reason].search(normalized_text)), None
    )


def find_forbidden_content(text: str) -> str | None:
    """Return the reason for which the English `text` must be rejected, or None."""
    normalized_text = normalize_text(text)
    for reason, pattern in _ALWAYS_PATTERNS.items():
        if pattern.search(normalized_text):
            return reason
    for sentence in _SENTENCE_PATTERN.finditer(normalized_text):
        for clause in sentence["words"].strip().split(" but "):
            for reason, pattern in _ASSERTED_PATTERNS.items():
                match = pattern.search(clause)
                # Medication advice is often worded as a question, so it gets no exemption.
                is_exempt = sentence["stop"] == "?" and reason != "medication"
                if match and not is_exempt and not _NON_ASSERTION_PATTERN.search(clause[: match.start()]):
                    return reason
    return None
