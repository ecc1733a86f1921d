"""Resolves a `--method` value, such as `lau`, `lau,epochs=20` or `mine.py:Mine`, to a method."""

import inspect
import re
import runpy
from collections.abc import Sequence
from importlib import import_module
from typing import Any, Literal, get_origin

from pydantic import ValidationError

from longcounsel.errors import InputError
from longcounsel.logs import get_logger
from longcounsel.methods.caches.embeddings import translate_load_errors
from longcounsel.methods.method import Method, SavableMethod
from longcounsel.methods.saved_tracker import SavedTracker, compute_questionnaires_digest, get_savable_method
from longcounsel.parsing.validation import format_validation_error
from longcounsel.parsing.yaml_loader import load_yaml

BUILT_IN_METHODS = {
    "aida": "baselines.questionnaire_methods:Aida",
    "lmiq": "baselines.questionnaire_methods:Lmiq",
    "ensembert": "baselines.ensembert:EnsemBert",
    "lau": "baselines.lau:Lau",
    "milintsevich": "baselines.milintsevich:Milintsevich",
    "lau-qwen3": "baselines.lau:Lau,encoder=Qwen/Qwen3-Embedding-0.6B",
    "aida-expected": "baselines.questionnaire_methods:Aida,expected=true",
    "lmiq-expected": "baselines.questionnaire_methods:Lmiq,expected=true",
    "lau-light": "baselines.lau:LauLight",
    "tfidf-ridge": "baselines.tfidf:TfidfRidge",
    "emotrack": "trackers.emotrack:EmoTrack",
    "changetrack": "trackers.changetrack:ChangeTrack",
    "changetrack-words": "trackers.changetrack:ChangeTrackWords",
    "counselor-only": "baselines.transcript_controls:CounselorOnly",
    "turn-length-only": "baselines.transcript_controls:TurnLengthOnly",
}
PAPER_METHODS = ("aida", "lmiq", "ensembert", "lau", "milintsevich")
logger = get_logger(__name__)


def find_methods(method_specs: Sequence[str]) -> dict[str, Method]:
    """Return the method for each of `method_specs`, in which `paper` expands to `PAPER_METHODS`.

    Each key is the full spec with its options, so that a variant is never listed as the original method.
    """
    return {name: find_method(name) for spec in method_specs for name in (PAPER_METHODS if spec == "paper" else [spec])}


def find_method(method_spec: str) -> Method:
    """Return the method for `method_spec`, or raise `InputError`.

    A spec is a built-in name, `FILE.py:CLASS` or `MODULE:CLASS`, followed by any number of `,KEY=VALUE` options.
    """
    name, separator, option_text = method_spec.partition(",")
    expanded_spec = (
        f"longcounsel.methods.{BUILT_IN_METHODS[name.lower()]}{separator}{option_text}"
        if name.lower() in BUILT_IN_METHODS
        else method_spec
    )
    # A comma inside brackets belongs to a list.
    class_path, *options = re.split(r",(?![^\[]*\])", expanded_spec)
    method_class = _load_method_class(name, class_path)
    option_values = {}
    for option in options:
        key, equals_sign, value = option.partition("=")
        if not equals_sign:
            raise InputError(
                f"--method {method_spec}: write options as KEY=VALUE, and --method again for another method"
            )
        option_values[key.strip()] = load_yaml(value, f"--method {name}, option {key}")
    try:
        return method_class.model_validate(option_values)
    except ValidationError as error:
        raise InputError(f"--method {method_spec}: {format_validation_error(error, method_class)}") from None


def get_built_in_name(method_class: type[Method]) -> str | None:
    """Return the first key of `BUILT_IN_METHODS` whose class is exactly `method_class`, or None if there is none."""
    return next(iter(_list_built_in_names(method_class)), None)


def restore_method(tracker: SavedTracker, method_spec: str | None = None) -> SavableMethod:
    """Return the method of `tracker` with its saved options, or raise `InputError`.

    The file selects only a built-in class. A user's class must come from `method_spec`, as must any text option that no
    built-in variant has: such an option can name an encoder, and loading an encoder's directory can run its code.
    """
    description = tracker.description
    if method_spec is None and description.built_in_name not in BUILT_IN_METHODS:
        raise InputError(
            f"{tracker.location} was fitted as {description.name!r:.200}, which is not built in. A tracker's file "
            "never selects code to run: if you trust that class, name it with --method FILE.py:CLASS"
        )
    named_method = find_method(method_spec or str(description.built_in_name))
    method_class = type(named_method)
    if method_class.__qualname__ != description.class_name:
        raise InputError(
            f"{tracker.location} holds a {description.class_name:.80}, not a {method_class.__qualname__}: "
            "correct or remove --method"
        )
    try:
        method = method_class.model_validate(_resolve_options(tracker, named_method))
    except ValidationError as error:
        raise InputError(f"{tracker.location}: {format_validation_error(error, method_class)}") from None
    savable_method = get_savable_method(method)
    if (
        savable_method is None
        or method.version != description.method_version
        or compute_questionnaires_digest(method) != description.questionnaires_digest
    ):
        raise InputError(
            f"{tracker.location} was fitted with another version of {method_class.__qualname__} or of its questions: "
            "use the code that fitted it, or fit it again with `longcounsel evaluate`"
        )
    return savable_method


def _resolve_options(tracker: SavedTracker, named_method: Method) -> dict[str, Any]:
    """Return the saved options of `tracker`, in which each text option is built in or comes from `named_method`."""
    method_class = type(named_method)
    named_options = named_method.model_dump(mode="json")
    variants = [find_method(name).model_dump(mode="json") for name in _list_built_in_names(method_class)]
    options = dict(tracker.description.options)
    for key, value in tracker.description.options.items():
        if key not in named_options or value == named_options[key]:
            continue  # Validation reports an unknown key.
        is_text = get_origin(method_class.model_fields[key].annotation) is not Literal and _contains_text(value)
        if key in named_method.model_fields_set:
            if not is_text:
                raise InputError(f"{tracker.location} was fitted with {key}={value!r:.200}: remove it from --method")
            logger.warning("Using %s=%s, although the tracker was fitted with %.200r.", key, named_options[key], value)
            options[key] = named_options[key]
        elif is_text and all(value != variant[key] for variant in variants):
            method_name = get_built_in_name(method_class) or "FILE.py:CLASS"
            raise InputError(
                f"{tracker.location} was fitted with {key}={value!r:.200}. A tracker's file never selects a model to "
                f"load: if you trust this one, name it with --method {method_name},{key}=VALUE"
            )
    return options


def _contains_text(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_contains_text, value))
    return isinstance(value, str | dict)


def _list_built_in_names(method_class: type[Method]) -> list[str]:
    class_path = f"{method_class.__module__}:{method_class.__qualname__}"
    return [
        name for name, spec in BUILT_IN_METHODS.items() if f"longcounsel.methods.{spec}".split(",")[0] == class_path
    ]


def _load_method_class(name: str, class_path: str) -> type[Method]:
    module, _, class_name = class_path.rpartition(":")
    if not module:
        raise InputError(
            f"no method is named {name}: use paper, {', '.join(BUILT_IN_METHODS)}, or FILE.py:CLASS for your own"
        )
    with translate_load_errors(name):
        namespace = runpy.run_path(module) if module.endswith(".py") else vars(import_module(module))
    method_class = namespace.get(class_name)
    if not (isinstance(method_class, type) and issubclass(method_class, Method)) or inspect.isabstract(method_class):
        raise InputError(f"{module} has no method {class_name}: subclass longcounsel.methods.method.Method, with `fit`")
    return method_class
