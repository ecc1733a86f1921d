"""Renders prompt templates in a sandbox. Values are inserted as text, and Python internals are inaccessible."""

from functools import cache
from typing import Any

from jinja2 import StrictUndefined, Template, meta, nodes
from jinja2.sandbox import SandboxedEnvironment

from longcounsel.paths import get_builtin_path

ENVIRONMENT = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)


@cache
def _compile_template(source: str) -> Template:
    return ENVIRONMENT.from_string(source)


def render_template(source: str, /, **values: Any) -> str:
    """Return the template `source` rendered with `values` and stripped. An undefined variable is an error."""
    return _compile_template(source).render(values).strip()


@cache
def find_variables(source: str) -> frozenset[str]:
    """Return the names that the template `source` reads from its caller."""
    return frozenset(meta.find_undeclared_variables(ENVIRONMENT.parse(source)))


@cache
def is_flag_set(source: str, name: str) -> bool:
    """Return True if the template `source` has the statement `{% set NAME = true %}` for `name`."""
    assignments = ENVIRONMENT.parse(source).find_all(nodes.Assign)
    return nodes.Assign(nodes.Name(name, "store"), nodes.Const(True)) in assignments


@cache
def read_builtin_template(name: str) -> str:
    """Return the source of the template `name` in `configs/prompts/`."""
    return get_builtin_path(f"prompts/{name}").read_text(encoding="utf-8")
