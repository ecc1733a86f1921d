"""Real Prefect, Ray and S3 servers on loopback, started once and shared by the tests that request them."""

import logging
import os
import sys
import uuid

import pytest

from benchmarks.simulator.server import run_simulated_server
from longcounsel.infra.environment import TELEMETRY_OPT_OUTS
from longcounsel.infra.orchestration.server import connect_prefect
from longcounsel.infra.processes.child_process import ChildProcess, find_free_port
from tests.support.harness import Cli, RayCluster, is_port_listening, wait_until

# If an S3-compatible server already listens on this loopback port, the tests use it instead of starting moto.
S3_PORT = int(os.environ.get("LONGCOUNSEL_TEST_S3_PORT") or find_free_port())

os.environ.update(
    TELEMETRY_OPT_OUTS, AWS_EC2_METADATA_DISABLED="true", AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test"
)
os.environ.update(AWS_DEFAULT_REGION="us-east-1", AWS_ENDPOINT_URL=f"http://127.0.0.1:{S3_PORT}")
for name in ("PREFECT_API_URL", "PREFECT_API_KEY", "PREFECT_API_AUTH_STRING", "PREFECT_SERVER_API_AUTH_STRING"):
    os.environ.pop(name, None)
for name in ("RAY_ADDRESS", "AWS_PROFILE", "AWS_ENDPOINT_URL_S3"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def _temporary_home(tmp_path_factory):
    os.environ["LONGCOUNSEL_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def prefect_api():
    """The API URL. Commands and `PrefectHistoryClient` read the password from `PREFECT_API_AUTH_STRING`."""
    with connect_prefect() as url:
        del os.environ["PREFECT_API_URL"]  # only the `cli` fixture passes it to commands
        yield url


@pytest.fixture(scope="session")
def ray_address():
    """The address of a cluster with eight logical GPUs."""
    with RayCluster(gpus=8) as cluster:
        yield cluster.address


@pytest.fixture(scope="session")
def cli(prefect_api, ray_address):
    """A `Cli` that uses the shared servers. With a plain `Cli()`, a command starts private ones, as for a user."""
    return Cli(PREFECT_API_URL=prefect_api, RAY_ADDRESS=ray_address)


@pytest.fixture
def server():
    with run_simulated_server(record=True) as simulated_server:
        yield simulated_server


@pytest.fixture(scope="session")
def _s3_server(tmp_path_factory):
    if is_port_listening(S3_PORT):
        yield
        return
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(S3_PORT)]
    moto_process = ChildProcess(command, tmp_path_factory.mktemp("moto") / "log")
    wait_until(lambda: is_port_listening(S3_PORT))
    yield
    moto_process.stop()


@pytest.fixture
def s3_url(_s3_server):
    from longcounsel.infra.storage.s3 import get_s3_client

    bucket = uuid.uuid4().hex
    get_s3_client().create_bucket(Bucket=bucket)
    return f"s3://{bucket}/editions/first"


@pytest.fixture
def package_log(caplog, monkeypatch):
    """`caplog` for the package's loggers, which the command line detaches from the root logger."""
    monkeypatch.setattr(logging.getLogger("longcounsel"), "propagate", True)
    return caplog


def pytest_collection_modifyitems(items):
    """Start with the files that have slow tests, so that parallel processes end together."""
    slow_paths = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_paths)
