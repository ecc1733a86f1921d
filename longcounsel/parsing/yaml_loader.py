"""Parses the YAML that users give, in bounded time and memory, with errors that quote none of its values."""

from dataclasses import dataclass
from typing import Any, ClassVar

import yaml

from longcounsel.errors import InputError
from longcounsel.parsing.validation import format_key

MAX_YAML_DEPTH = 100
MAX_ALIASED_VALUES = 10_000
"""The default limit on the number of keys, values and collections that all the aliases of a document expand to."""
CHARACTERS_PER_ALIASED_VALUE = 100
"""The limit on aliased characters is this number times the limit on aliased values."""
MAX_NUMBER_LENGTH = 100
"""PyYAML takes quadratic time on a base-60 number such as `1:2:3`."""


class _StrictLoader(yaml.CSafeLoader):
    """Rejects a duplicate key, of which PyYAML would keep only the last, and a value that is invalid for its type."""

    def __init__(self, text: str | bytes) -> None:
        super().__init__(text)
        self._flattened_nodes: set[yaml.Node] = set()

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        # Flattening copies merged keys into `node`, where they may duplicate its keys, so check it only once.
        if node in self._flattened_nodes:
            return
        self._flattened_nodes.add(node)
        line_numbers: dict[str, int] = {}
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            line_number = key.start_mark.line + 1
            if key.value in line_numbers:
                raise InputError(
                    f"{format_key(key.value)} is on line {line_numbers[key.value]} and again on line {line_number}"
                )
            line_numbers[key.value] = line_number
        super().flatten_mapping(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if node.tag.endswith((":int", ":float")) and len(node.value) > MAX_NUMBER_LENGTH:
            raise _build_error(f"a number has over {MAX_NUMBER_LENGTH} characters; put it in quotes", node.start_mark)
        try:
            return super().construct_object(node, deep)
        except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError):
            # PyYAML's messages for these quote the value or the tag.
            raise _build_error("a tag, date or number cannot be read; put it in quotes", node.start_mark) from None


class _StringScalarLoader(_StrictLoader):
    yaml_implicit_resolvers: ClassVar = {  # pyright: ignore[reportIncompatibleVariableOverride]
        first_character: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first_character, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }


def load_yaml(
    text: str | bytes, location: str, *, scalars_as_text: bool = False, max_aliased_values: int = MAX_ALIASED_VALUES
) -> Any:
    """Return the document in `text`, or raise an `InputError` that names `location`.

    `scalars_as_text` keeps `007` and `no` as written. `max_aliased_values` limits the expansion of aliases.
    """
    try:
        _check_expansion(text, max_aliased_values)
        return yaml.load(text, _StringScalarLoader if scalars_as_text else _StrictLoader)
    except yaml.MarkedYAMLError as error:
        # The messages of libyaml are constants, so they quote nothing from `text`.
        parts = ((error.context, error.context_mark), (error.problem, error.problem_mark))
        problem = ": ".join(f"{message}{_format_position(mark)}" for message, mark in parts if message)
    except (yaml.YAMLError, UnicodeError):
        problem = "it contains a control character, or is not UTF-8 text"
    except InputError as error:
        problem = str(error)
    raise InputError(f"{location} is not valid YAML: {problem}")


@dataclass
class _ExpandedSize:
    """The size of a node, with every alias in it expanded."""

    value_count: int = 0
    character_count: int = 0
    depth: int = 0

    def add_child(self, child: "_ExpandedSize") -> None:
        self.value_count += child.value_count
        self.character_count += child.character_count
        self.depth = max(self.depth, child.depth + 1)


def _check_expansion(text: str | bytes, max_aliased_values: int) -> None:
    """Raise `InputError` if `text` nests too deeply, or its aliases expand to more than `max_aliased_values` allows.

    It reads only parser events, so that nothing is constructed or recursed into before the check.
    """
    max_aliased_characters = max_aliased_values * CHARACTERS_PER_ALIASED_VALUE
    aliased_size = _ExpandedSize()
    sizes_by_anchor: dict[str | None, _ExpandedSize] = {}
    open_collections: list[_ExpandedSize] = []
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            size = sizes_by_anchor[event.anchor] = _ExpandedSize(1, len(event.value))
        elif isinstance(event, yaml.CollectionStartEvent):
            size = sizes_by_anchor[event.anchor] = _ExpandedSize(1, depth=1)
        elif isinstance(event, yaml.CollectionEndEvent):
            size = open_collections.pop()
        elif isinstance(event, yaml.AliasEvent):
            size = sizes_by_anchor.get(event.anchor, _ExpandedSize())  # The composer reports an undefined alias.
            if any(size is collection for collection in open_collections):
                raise _build_error("an alias is inside its own anchor; remove it", event.start_mark)
            aliased_size.add_child(size)
            if aliased_size.value_count > max_aliased_values or aliased_size.character_count > max_aliased_characters:
                raise _build_error(
                    f"aliases expand to over the limit of {max_aliased_values:,} values or "
                    f"{max_aliased_characters:,} characters; use fewer",
                    event.start_mark,
                )
        else:
            continue
        if len(open_collections) + size.depth > MAX_YAML_DEPTH:
            raise _build_error(f"nesting is over the limit of {MAX_YAML_DEPTH} levels; flatten it", event.start_mark)
        if isinstance(event, yaml.CollectionStartEvent):
            open_collections.append(size)
        elif open_collections:
            open_collections[-1].add_child(size)


def _build_error(problem: str, mark: Any) -> InputError:
    return InputError(f"{problem}{_format_position(mark)}")


def _format_position(mark: Any) -> str:
    return f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""
