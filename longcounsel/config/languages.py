"""Converts between the tags and the English names of languages."""

DEFAULT_LANGUAGE = "en"


def normalize_language(text: str) -> str:
    """Return the tag, such as `de` or `pt-BR`, of the language whose tag or English name is `text`."""
    if text == DEFAULT_LANGUAGE:
        return text
    from babel import Locale, UnknownLocaleError

    tags_by_name = {name.casefold(): tag for tag, name in Locale(DEFAULT_LANGUAGE).languages.items()}
    try:
        locale = Locale.parse(tags_by_name.get(text.strip().casefold(), text.strip()).replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise ValueError("is not a known language: give a tag or an English name, such as de or German") from None
    return str(locale).replace("_", "-")


def get_language_name(tag: str) -> str:
    """Return the English name of the language with `tag`, a result of `normalize_language`."""
    if tag == DEFAULT_LANGUAGE:
        return "English"
    from babel import Locale

    return Locale.parse(tag, sep="-").get_display_name(DEFAULT_LANGUAGE) or tag


def is_english(tag: str) -> bool:
    """Return True if `tag` names any variety of English."""
    return tag.partition("-")[0] == DEFAULT_LANGUAGE
