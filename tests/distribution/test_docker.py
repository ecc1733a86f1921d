"""The parts of the Compose stack that run without a Docker engine, and `prefect.yaml` on its Prefect server."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import httpx
import pytest
import yaml

from longcounsel.infra.environment import TELEMETRY_OPT_OUTS
from longcounsel.infra.orchestration.health import is_server_healthy
from longcounsel.infra.processes.child_process import ChildProcess, find_free_port
from tests.flows.test_schedule import trigger_run, wait_for_first_run
from tests.support.harness import BIN_DIRECTORY, Cli, is_port_listening, wait_until, write_config
from tests.support.paths import REPOSITORY_ROOT
from tests.support.prefect_history import LENIENT_AUDIT_SETTINGS, PrefectHistoryClient, start_command

SECRETS = {
    "POSTGRES_PASSWORD": "first@secret/%41:",
    "PREFECT_PASSWORD": "second-secret",
    "S3_SECRET_KEY": "third-secret",
}


def test_ports_are_on_loopback_and_no_secret_has_a_default():
    compose_text = (REPOSITORY_ROOT / "docker/compose.yaml").read_text()
    ports = [port for service in yaml.safe_load(compose_text)["services"].values() for port in service.get("ports", [])]
    assert {port.partition(":")[0] for port in ports} == {"127.0.0.1"}
    for name in SECRETS:
        assert f"${{{name}:?" in compose_text
        assert f"{name}=\n" in (REPOSITORY_ROOT / "docker/env.example").read_text()


def test_the_prefect_service_loads_nothing_from_outside_and_keeps_its_password_out_of_urls():
    service = yaml.safe_load((REPOSITORY_ROOT / "docker/compose.yaml").read_text())["services"]["prefect"]
    assert service["environment"].get("https_proxy") == "http://127.0.0.1:4200"
    assert service["command"][-1].startswith("Content-Security-Policy:default-src 'self'")
    assert not [value for value in service["environment"].values() if "://" in value and "PASSWORD" in value]


def render_compose_config(**env):
    command = [
        "docker-compose",
        "--file",
        REPOSITORY_ROOT / "docker/compose.yaml",
        "--env-file",
        REPOSITORY_ROOT / "docker/env.example",
    ]
    return subprocess.run(
        [*command, "config", "--format", "json"], env=os.environ | env, capture_output=True, text=True
    )


@contextlib.contextmanager
def run_postgres(port, settings):
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "password").write_text(settings["POSTGRES_PASSWORD"])
        user_prefix = []
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(directory, "nobody")
            user_prefix = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        username = settings["POSTGRES_USER"]
        data_directory = f"{directory}/data"
        init_command = [
            "initdb",
            data_directory,
            f"--username={username}",
            f"--pwfile={directory}/password",
            "--auth=scram-sha-256",
        ]
        subprocess.run([*user_prefix, *init_command], check=True, cwd=directory)
        subprocess.run(
            [*user_prefix, "postgres", "--single", "-D", data_directory, "postgres"],
            input=f"create database {username}".encode(),
            check=True,
        )
        command = ["postgres", "-D", data_directory, "-h", "127.0.0.1", "-p", str(port), "-k", directory]
        server = ChildProcess([*user_prefix, *command], Path(directory, "log"))
        try:
            wait_until(lambda: "ready to accept" in server.log_path.read_text())
            yield
        finally:
            server.stop()


@pytest.mark.optin
@pytest.mark.timeout(900)
def test_the_stacks_own_commands_and_a_work_pool_make_editions_on_postgresql_and_s3(server, tmp_path):
    """Needs docker-compose, weed, initdb and postgres on the PATH. Each service's address becomes a loopback port."""
    assert "set it in docker/.env" in render_compose_config().stderr
    config_path = write_config(tmp_path, server, audit=LENIENT_AUDIT_SETTINGS)
    compose_text = render_compose_config(**SECRETS, CONFIG=str(config_path)).stdout
    database_port = find_free_port()
    prefect_port = find_free_port()
    weed_ports = {
        f"{component}.port{suffix}": find_free_port()
        for component in ("master", "volume", "filer", "s3")
        for suffix in ("", ".grpc")
    }
    (tmp_path / "s3").mkdir()
    for container_value, local_value in {
        "0.0.0.0": "127.0.0.1",
        '_HOST": "postgres"': '_HOST": "127.0.0.1"',
        '"5432"': f'"{database_port}"',
        "127.0.0.1:4200": f"127.0.0.1:{prefect_port}",
        "prefect:4200": f"127.0.0.1:{prefect_port}",
        '"4200"': f'"{prefect_port}"',
        "s3:8333": f"127.0.0.1:{weed_ports['s3.port']}",
        "-dir=/data": f"-dir={tmp_path}/s3",
        "/tmp/prefect-ui": f"{tmp_path}/ui",
    }.items():
        compose_text = compose_text.replace(container_value, local_value)
    services = json.loads(compose_text)["services"]
    base_env = (
        os.environ
        | TELEMETRY_OPT_OUTS
        | {"PATH": f"{BIN_DIRECTORY}:{os.environ['PATH']}", "PREFECT_HOME": str(tmp_path / "prefect")}
    )
    base_env |= {"PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
    base_env |= {"no_proxy": "127.0.0.1"}
    service_env = {name: base_env | service["environment"] for name, service in services.items()}
    api_url = service_env["worker"]["PREFECT_API_URL"]
    assert service_env["prefect"]["https_proxy"] == api_url.removesuffix("/api"), (
        "without this https_proxy, `work-pool create` makes the server contact GitHub"
    )
    service_env["worker"]["https_proxy"] = service_env["prefect"]["https_proxy"]  # Prefect's CLI needs it too

    with contextlib.ExitStack() as stack:

        def start_service(name, command):
            child = ChildProcess(command, tmp_path / f"{command[0]}-{name}.log", service_env[name])
            stack.callback(child.stop)

        stack.enter_context(run_postgres(database_port, services["postgres"]["environment"]))
        start_service(
            "s3", ["weed", *services["s3"]["command"], *(f"-{flag}={port}" for flag, port in weed_ports.items())]
        )
        start_service("prefect", services["prefect"]["entrypoint"] + services["prefect"]["command"])
        wait_until(lambda: is_server_healthy(api_url) and is_port_listening(weed_ports["s3.port"]), timeout=240)
        with httpx.Client(trust_env=False) as anonymous_client:
            assert anonymous_client.get(f"{service_env['worker']['AWS_ENDPOINT_URL']}/healthz").status_code == 200
            for _ in range(2):
                subprocess.run(services["bucket"]["entrypoint"], env=service_env["bucket"], check=True)
            assert anonymous_client.get(f"{service_env['worker']['AWS_ENDPOINT_URL']}/longcounsel").status_code == 403
            assert anonymous_client.post(f"{api_url}/flow_runs/filter").status_code == 401
            page = anonymous_client.get(api_url.removesuffix("api")).raise_for_status()
            assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")

        cli = Cli(**service_env["worker"])
        history = PrefectHistoryClient(api_url, f"admin:{SECRETS['PREFECT_PASSWORD']}")
        with start_command(cli, *services["worker"]["command"], "--now"):
            served_run = history.wait_for_state(wait_for_first_run(history, "editions"), "COMPLETED")
        assert history.count_task_states(served_run) == {"COMPLETED": 4 * 4 + 9}
        assert not any(secret in history.dump_run(served_run) for secret in SECRETS.values())

        service_env["worker"] |= {
            "LONGCOUNSEL_CONFIG": str(config_path),
            "LONGCOUNSEL_ROOT": "s3://longcounsel/editions",
        }
        shutil.copy(REPOSITORY_ROOT / "prefect.yaml", tmp_path)
        for arguments in ("work-pool create --type process longcounsel", "deploy --all"):
            subprocess.run(
                ["prefect", "--no-prompt", *arguments.split()], env=service_env["worker"], cwd=tmp_path, check=True
            )
        [deployment] = history.find_objects("deployments", deployments={"name": {"any_": ["monthly"]}})
        runs = [trigger_run(history, {"deployment_id": deployment["id"]}) for _ in range(2)]
        start_service("worker", ["prefect", "worker", "start", "--pool", "longcounsel", "--install-policy", "never"])
        runs = [history.wait_for_state(run, "COMPLETED") for run in runs]
        assert sum("Waiting for another run" in history.read_log(run) for run in runs) == 1
        assert history.read_artifacts(runs[1])["progress"] == 100
        newest_output = cli("verify", f"s3://longcounsel/editions/{runs[1]['name']}").stdout
        assert cli("verify", "s3://longcounsel/editions").stdout == newest_output
