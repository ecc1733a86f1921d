"""The retry mechanism for everything but model requests."""

import pytest

from longcounsel.infra.backoff import call_with_retries, generate_doubling_delays


def build_operation(*outcomes):
    remaining = list(outcomes)

    def return_or_raise():
        if isinstance(outcome := remaining.pop(0), BaseException):
            raise outcome
        return outcome

    return return_or_raise


def test_each_retry_is_reported_with_its_delay():
    errors = [OSError("first"), OSError("second")]
    retries = []
    delays = generate_doubling_delays(0.001, retry_count=2)
    result = call_with_retries(build_operation(*errors, "done"), delays, bool, lambda *retry: retries.append(retry))
    assert (result, retries) == ("done", [(errors[0], 1, 0.001), (errors[1], 2, 0.002)])


@pytest.mark.parametrize("retry_count", [0, 1, 2])
def test_the_last_failure_is_raised_when_the_delays_run_out(retry_count):
    operation = build_operation(*(OSError(f"failure {index}") for index in range(3)), "done")
    with pytest.raises(OSError, match=f"failure {retry_count}"):
        call_with_retries(operation, [0] * retry_count, bool)


@pytest.mark.parametrize("error", [ValueError(), KeyboardInterrupt()], ids=repr)
def test_a_permanent_failure_or_an_interrupt_is_not_retried(error):
    with pytest.raises(type(error)):
        call_with_retries(build_operation(error, "done"), [0], lambda failure: not isinstance(failure, ValueError))
