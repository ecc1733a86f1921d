"""The functions of the Python API, such as `longcounsel.run`, which the commands of the same names call."""

__all__ = [
    "arguments",
    "evaluation",
    "generation",
    "importing",
    "isolation",
    "planning",
    "prediction",
    "previews",
    "reports",
    "viewing",
]
