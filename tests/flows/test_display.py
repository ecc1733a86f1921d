"""The progress text in the terminal before any session has finished."""

from types import SimpleNamespace

from longcounsel.edition.accounting.progress import Progress, ReplicaProgress
from longcounsel.flows.lifecycle.progress_display import format_activity, format_throughput
from longcounsel.llm.protocol import Usage


def test_a_model_that_is_still_loading_is_not_shown_as_idle():
    replica = ReplicaProgress(name="one")
    pool = SimpleNamespace(replicas=[SimpleNamespace(progress=replica)], spent=Usage(calls=7))
    assert format_activity(pool).startswith("loading the model")
    replica.up = True
    assert format_activity(pool) == "7 model calls so far"


def test_calls_are_counted_until_a_session_has_ended():
    progress = Progress(replicas=[ReplicaProgress(name="one", up=True, usage=Usage(calls=31))])
    assert format_throughput(progress).startswith("31 model calls, ")
    progress.sessions_per_hour = 20
    assert format_throughput(progress).startswith("20 sessions/h, ")
