"""The outcome of comparing one requirement with this machine."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from longcounsel.errors import RunError


class Assessment(NamedTuple):
    """The status is `failed` only if the engine cannot start, and `warning` if that rests on an estimate."""

    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str
    remedy: str = ""


def raise_first_failure(assessments: Iterable[Assessment]) -> None:
    """Raise `RunError` with the detail and the remedy of the first of `assessments` that failed."""
    for assessment in assessments:
        if assessment.status == "failed":
            raise RunError(f"{assessment.detail}: {assessment.remedy}")


def format_bytes(byte_count: float) -> str:
    """Return `byte_count` in GiB, or in MiB if it is less than one GiB."""
    return f"{byte_count / 2**30:,.1f} GiB" if byte_count >= 2**30 else f"{byte_count / 2**20:,.0f} MiB"
