"""The prompt templates of an edition: the built-in ones, each replaced by a user's file of the same name."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import TemplateSyntaxError

from longcounsel.config.source_settings import SMALL_PROMPTS
from longcounsel.errors import InputError
from longcounsel.llm.templates import ENVIRONMENT, find_variables, read_builtin_template
from longcounsel.parsing.files import decode_utf8, read_bytes
from longcounsel.paths import get_builtin_path
from longcounsel.sources.provenance import SourceCredit, SourceLoadReport, build_builtin_credit

_SESSION_PROMPT_NAMES = (
    "experiences",
    "counselor",
    "preparation",
    "client",
    "turn",
    "note",
    "summary",
    "recall",
    "self_report",
    "questionnaire",
)
PROMPT_FILE_NAMES = tuple(f"{name}.j2" for name in (*_SESSION_PROMPT_NAMES, "cue_probe", "cue_held_out", "cue_draft"))
MAX_PROMPT_BYTES = 1_000_000
_EXTRA_VARIABLES = {"turn.j2": {"card", "topic", "exchange", "exchanges"}, "experiences.j2": {"attempt"}}
"""Variables that are passed to a template although its built-in version does not use them."""


def list_builtin_prompts() -> list[Path]:
    """Return the paths of the built-in templates, in the order of `PROMPT_FILE_NAMES`."""
    return [path for name in PROMPT_FILE_NAMES if (path := get_builtin_path(f"prompts/{name}")).exists()]


def read_prompts(paths: Sequence[str], load_report: SourceLoadReport) -> dict[str, str]:
    """Return the text of each template by file name, and populate `load_report`.

    A file at `paths` is validated, and replaces the built-in template of the same name. If `paths` includes
    `SMALL_PROMPTS`, the built-in templates are those for small models.
    """
    user_prompts: dict[str, str] = {}
    for path in (path for path in paths if path != SMALL_PROMPTS):
        files = load_report.find_files(path, (".j2",))
        for file in files:
            if (name := file.name.lower()) not in PROMPT_FILE_NAMES:
                raise InputError(f"{file} replaces no prompt: name it one of {', '.join(PROMPT_FILE_NAMES)}")
            if name in user_prompts:
                raise InputError(f"{file} is the second {name} in sources.prompts: remove one")
            user_prompts[name] = _read_validated_prompt(file)
        load_report.record_provenance(
            SourceCredit(Path(path).name, note=f"replaces {', '.join(file.name for file in files)}"), files
        )
    files_by_name = {file.name: file for file in list_builtin_prompts()}
    source_name = "prompts"
    if SMALL_PROMPTS in paths:
        files_by_name |= {file.name: file for file in get_builtin_path("prompts/small").glob("*.j2")}
        source_name = "prompts for small models"
    if builtin_files := [file for name, file in files_by_name.items() if name not in user_prompts]:
        load_report.record_provenance(build_builtin_credit(source_name, "model-written"), builtin_files)
    load_report.used_count = len(user_prompts) + len(builtin_files)
    return dict(sorted((user_prompts | {file.name: _read_prompt_text(file) for file in builtin_files}).items()))


def _read_prompt_text(file: Path) -> str:
    return decode_utf8(read_bytes(file, MAX_PROMPT_BYTES), file)


def _read_validated_prompt(file: Path) -> str:
    if not (text := _read_prompt_text(file)).strip():
        raise InputError(f"{file} is empty: write the prompt, or remove the file to use the built-in one")
    try:
        ENVIRONMENT.compile(text)
    except TemplateSyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.message} Fix the Jinja syntax on that line") from None
    name = file.name.lower()
    known_variables = find_variables(read_builtin_template(name)).union(_EXTRA_VARIABLES.get(name, ()))
    if unknown_variables := find_variables(text) - known_variables:
        raise InputError(
            f"{file} uses {', '.join(sorted(unknown_variables))}, "
            f"but is given {', '.join(sorted(known_variables)) or 'nothing'}"
        )
    return text
