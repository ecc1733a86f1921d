"""The English-only audits, and the reason that each gives for a release in another language."""

from longcounsel.config.languages import get_language_name, is_english

_EXPLANATIONS = {
    "questionnaire_talk": "Its patterns match only English. The judge's screen covers it during generation",
    "recited_cues": "It compares English word stems. The judge's screen covers it during generation",
    "frequency_statements": "Its patterns match only English. The gate uses the judge's count alone, if there is one",
    "realism": "Its measures and its reference corpus are for English",
    "diversity": "Its similarity of words is defined only for English. Verbatim repeats are still counted",
}
_TITLES = {
    "questionnaire_talk": "Questionnaire wording",
    "recited_cues": "Recited cues",
    "frequency_statements": "Frequency statements and referral words, by patterns",
    "realism": "Realism, counselor behaviour and excerpts",
    "diversity": "Similarity between sessions",
}


def explain_skipped_audit(name: str, language: str) -> str:
    """Return why the English-only audit `name` is unavailable for dialogue in `language`, a tag."""
    return f"The dialogue is in {get_language_name(language)}. {_EXPLANATIONS[name]}."


def list_skipped_audits(language: str) -> list[str]:
    """Return the title and explanation of each audit that is unavailable for dialogue in `language`, a tag."""
    return [] if is_english(language) else [f"{_TITLES[name]}: {text}." for name, text in _EXPLANATIONS.items()]
