"""A Python name is not a format: stored and hashed records go through their declared keys."""

from dataclasses import dataclass

import pytest
from pydantic import BaseModel, TypeAdapter

from longcounsel.hashing import compute_digest
from longcounsel.serialization import define_stored_keys, dump_json, stored_as


@stored_as(old_name="key", values="values")
@dataclass
class Original:
    old_name: str
    values: dict


@stored_as(new_name="key", values="values")
@dataclass
class Renamed:
    values: dict
    new_name: str


@dataclass
class Undeclared:
    name: str


def test_renaming_and_reordering_fields_changes_neither_bytes_nor_digest():
    original = Original("a", {"x": 1, "y": 2})
    assert dump_json(Renamed({"x": 1, "y": 2}, "a")) == dump_json(original) == b'{"key":"a","values":{"x":1,"y":2}}'
    assert compute_digest(Renamed({"y": 2, "x": 1}, "a")) == compute_digest(original)
    assert TypeAdapter(Renamed).validate_json(dump_json(original)) == Renamed({"x": 1, "y": 2}, "a")


@pytest.mark.parametrize("function", [dump_json, compute_digest])
def test_a_dataclass_without_declared_keys_is_refused(function):
    with pytest.raises(TypeError, match="Undeclared"):
        function([Undeclared("a")])


def test_a_field_without_a_key_is_refused_when_its_class_is_defined():
    with pytest.raises(TypeError, match="name"):
        stored_as(title="name")(Undeclared)
    with pytest.raises(TypeError, match="added"):

        class Extended(BaseModel):
            model_config = define_stored_keys(name="name")
            name: str
            added: int = 0
