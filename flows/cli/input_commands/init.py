"""`longcounsel init`: writes a config and an example of each source format, as the start of a custom edition."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from longcounsel.errors import InputError
from longcounsel.text import strip_control_characters


def write_examples(
    directory: Annotated[Path, typer.Argument(metavar="[DIR]", help="The output directory.")] = Path(),
) -> None:
    """Write a commented config, examples of sources, providers and a study, and the prompts. Existing files stay."""
    from longcounsel.paths import get_builtin_path
    from longcounsel.sources.readers.prompts import list_builtin_prompts

    examples_directory = get_builtin_path("examples")
    examples = {
        path.relative_to(examples_directory).as_posix(): path
        for path in sorted(examples_directory.rglob("*"))
        if path.is_file()
    }
    examples["cues.yaml"] = get_builtin_path("cues.yaml")
    examples |= {f"prompts/{path.name}": path for path in list_builtin_prompts()}
    examples |= {f"providers/{path.name}": path for path in sorted(get_builtin_path("providers").iterdir())}
    for name, example_path in examples.items():
        target_path = directory / name
        print(
            strip_control_characters(
                f"wrote {target_path}"
                if _write_new_file(target_path, example_path.read_bytes())
                else f"kept {target_path} as it was"
            )
        )
    config_argument = strip_control_characters(shlex.quote(str(directory / "config.yaml")))
    print(f"\nEdit them, then:\n  longcounsel sources check {config_argument}\n  longcounsel run {config_argument}")


def _write_new_file(path: Path, content: bytes) -> bool:
    """Write `content` to `path` and return True, or return False if `path` already exists."""
    try:
        if path.exists() or path.is_symlink():
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}): choose another directory") from None
    return True
