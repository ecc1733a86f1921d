"""The base class of everything that users write as YAML."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """An immutable model that rejects unknown keys, and whose errors quote no input."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, hide_input_in_errors=True
    )
