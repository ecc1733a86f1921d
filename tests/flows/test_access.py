"""Only the owner has access to the private servers and their files."""

import contextlib
import json
import os
import pty
import socket
import sys
import time
from pathlib import Path

import httpx
import psutil
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from longcounsel.infra.processes.child_process import ChildProcess, find_free_port
from tests.flows.test_history import find_private_server_process
from tests.support.harness import Cli, wait_until, write_config
from tests.support.prefect_history import PrefectHistoryClient, get_anonymous_status, read_api_url, start_command

GRPC_METHODS = (
    "NodeInfoGcsService/GetAllNodeInfo",
    "NodeManagerService/GetSystemConfig",
    "ObjectManagerService/Pull",
    "CoreWorkerService/NumPendingTasks",
)
GRPC_UNIMPLEMENTED = "12"
GRPC_UNAUTHENTICATED = "16"


def get_mode(path):
    return path.stat().st_mode & 0o777


def find_ray_head():
    """Return the head process of the Ray cluster that this test session started."""
    return next(child for child in psutil.Process().children() if "ray_head.py" in " ".join(child.cmdline()))


def refuses_anonymous_requests(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).status_code == 401
    except httpx.TransportError:
        with httpx.Client(
            http1=False, http2=True, headers={"content-type": "application/grpc"}, trust_env=False
        ) as grpc_client:
            urls = (f"http://127.0.0.1:{port}/ray.rpc.{method}" for method in GRPC_METHODS)
            responses = [grpc_client.post(url, content=bytes(5), headers={"te": "trailers"}) for url in urls]
        return {response.headers.get("grpc-status") for response in responses} == {
            GRPC_UNIMPLEMENTED,
            GRPC_UNAUTHENTICATED,
        }


@pytest.mark.slow
def test_the_prefect_api_and_its_event_websocket_need_the_password(prefect_api):
    assert get_anonymous_status(prefect_api) == 401
    assert PrefectHistoryClient(prefect_api, "admin:wrong").api.post("/flow_runs/filter").status_code == 401
    assert PrefectHistoryClient(prefect_api).api.post("/flow_runs/filter").status_code == 200
    with connect(f"{prefect_api.replace('http', 'ws')}/events/in", subprotocols=["prefect"], proxy=None) as websocket:
        websocket.send(json.dumps({"type": "auth", "token": None}))
        with pytest.raises(ConnectionClosed, match="no token"):
            websocket.recv(timeout=30)


@pytest.mark.slow
def test_rays_logs_and_sockets_are_in_a_private_directory(ray_address):
    directory = Path(find_ray_head().cmdline()[-1])
    assert list(directory.rglob("sockets/raylet"))
    assert get_mode(directory) == 0o700


@pytest.mark.slow
def test_each_port_of_the_ray_cluster_needs_the_token(ray_address):
    head = find_ray_head()
    ports = set()
    for process in (head, *head.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.name() != "ray::IDLE":  # an idle worker can exit at any time
                ports |= {
                    connection.laddr.port for connection in process.net_connections() if connection.status == "LISTEN"
                }
    assert int(ray_address.rpartition(":")[2]) in ports
    assert [port for port in ports if not refuses_anonymous_requests(port)] == []


def test_a_log_is_private(tmp_path):
    child = ChildProcess([sys.executable, "-c", ""], tmp_path / "logs/server.log")
    child.stop()
    assert (get_mode(tmp_path / "logs"), get_mode(tmp_path / "logs/server.log")) == (0o700, 0o600)


@pytest.mark.optin
def test_the_ui_shows_its_password_on_a_terminal_and_uses_a_chosen_one(tmp_path):
    cli = Cli(LONGCOUNSEL_HOME=str(tmp_path), PREFECT_SERVER_API_AUTH_STRING="me:chosen")
    reader_descriptor, terminal_descriptor = pty.openpty()
    with start_command(cli, "ui", "--no-browser", stdout=terminal_descriptor), os.fdopen(reader_descriptor) as output:
        os.close(terminal_descriptor)
        api_url = output.readline().partition(" at ")[2].partition("/runs")[0] + "/api"
        assert PrefectHistoryClient(api_url, "me:chosen").list_runs() == []
        assert output.readline().endswith("which is me:chosen\n")
    assert not list(tmp_path.rglob("password*"))


@pytest.mark.optin
def test_no_other_process_can_take_the_port_while_the_server_starts_or_restarts(tmp_path):
    port = find_free_port()
    with start_command(Cli(LONGCOUNSEL_HOME=str(tmp_path)), "ui", "--port", port) as ui_process:
        wait_until(lambda: list(tmp_path.glob("logs/prefect-*")))
        with pytest.raises(OSError, match="in use"):
            socket.create_server(("127.0.0.1", port)).close()
        history = PrefectHistoryClient(read_api_url(ui_process))
        find_private_server_process(ui_process).kill()
        time.sleep(0.5)
        with pytest.raises(OSError, match="in use"):
            socket.create_server(("127.0.0.1", port)).close()
        assert history.list_runs() == []


@pytest.mark.optin
def test_a_server_that_refuses_the_password_stops_a_schedule_but_not_a_run(cli, server, tmp_path):
    config_path = write_config(tmp_path, server)
    env = {"PREFECT_API_AUTH_STRING": "admin:wrong"}
    stderr = cli("run", config_path, "--out", tmp_path / "refused", env=env).stderr
    assert "needs a valid PREFECT_API_AUTH_STRING" in stderr
    history = PrefectHistoryClient(cli.env["PREFECT_API_URL"])  # this server also serves the local history
    [run] = history.list_runs("refused")
    assert history.count_task_states(run) == {"COMPLETED": 4 * 4 + 9}
    schedule_result = cli("schedule", config_path, "--cron", "0 3 1 * *", env=env, cwd=tmp_path, status=1)
    assert "needs a valid PREFECT_API_AUTH_STRING" in schedule_result.stderr
