"""The rule behind `filter.max_dropped` and `audit.max_dropped`."""

import pytest

from longcounsel.edition.selection import DropLimitResult, evaluate_drop_limit


@pytest.mark.parametrize(
    ("dropped_count", "trajectory_count", "max_dropped", "expected"),
    [
        (0, 0, 0.0, DropLimitResult(0.0, passed=True)),
        (1, 20, 0.05, DropLimitResult(0.05, passed=True)),
        (2, 20, 0.05, DropLimitResult(0.1, passed=False)),
        (19, 20, 1.0, DropLimitResult(0.95, passed=True)),
        (20, 20, 1.0, DropLimitResult(1.0, passed=False)),
    ],
)
def test_drop_limit_is_inclusive_unless_every_trajectory_is_dropped(
    dropped_count, trajectory_count, max_dropped, expected
):
    assert evaluate_drop_limit(dropped_count, trajectory_count, max_dropped) == expected
