"""Reads a model's secrets from the environment, and keeps them out of messages."""

import os
import re
from dataclasses import dataclass, field
from string import Template

from longcounsel.config import ModelSetup
from longcounsel.errors import InputError


@dataclass(frozen=True, repr=False)
class Credentials:
    """The driver reads them, so that the nodes of a cluster need no variables."""

    api_key: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """`model.headers`, with its variables replaced."""
    secrets: tuple[str, ...] = ()
    """The value of every variable that was read."""

    def redact_text(self, text: str) -> str:
        """Return `text` without the secrets. Servers echo an invalid key, in full or with its middle masked."""
        for secret in self.secrets:
            text = text.replace(secret, "[key]")
        return re.sub(r"(?<![\w-])[\w-]*\*{3,}[\w-]*", "[key]", text) if self.secrets else text


def read_credentials(setup: ModelSetup) -> Credentials:
    """Return the credentials of `setup`. Raise `InputError` if a variable is unset, empty or not printable ASCII."""
    model = setup.config.model
    if model.engine != "endpoint":
        return Credentials()

    def read_variable(name: str, key: str) -> str:
        value = os.environ.get(name, "").strip()
        if not (value and value.isascii() and value.isprintable()):
            # The name is not quoted, since it may be a key that was pasted in its place.
            raise InputError(f"{setup.section}.{key} names a variable that holds no key: export it, then run again")
        return value

    api_key = read_variable(model.api_key_env, "api_key_env") if model.api_key_env else None
    templates = {header: Template(value) for header, value in model.headers.items()}
    variables = {
        name: read_variable(name, f"headers.{header}")
        for header, template in templates.items()
        for name in template.get_identifiers()
    }
    headers = {header: template.substitute(variables) for header, template in templates.items()}
    return Credentials(api_key, headers, tuple(filter(None, (api_key, *variables.values()))))
