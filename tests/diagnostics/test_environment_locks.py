"""The lock files of the provisioned environments."""

import asyncio
import re

import pytest
from packaging.requirements import Requirement

from longcounsel.infra.processes import virtual_environments
from longcounsel.infra.processes.virtual_environments import CONVERTER_ENVIRONMENT, VLLM_ENVIRONMENT


def read_pins(environment, python_version):
    lines = [line for line in environment.lock_path.read_text().splitlines() if not line.startswith("#")]
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+( ; .*)?", line)] == []
    markers = {"sys_platform": "linux", "platform_machine": "x86_64", "python_full_version": python_version}
    return [pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate(markers)]


@pytest.mark.parametrize("environment", [VLLM_ENVIRONMENT, CONVERTER_ENVIRONMENT], ids=lambda value: value.name)
@pytest.mark.parametrize("python_version", ["3.11.0", "3.14.0"])
def test_a_lock_file_has_one_version_of_each_package_and_matches_its_requirements(environment, python_version):
    pins = read_pins(environment, python_version)
    assert len({pin.name for pin in pins}) == len(pins) > 5 * len(environment.requirements)
    assert set(environment.requirements) <= {f"{pin.name}{pin.specifier}" for pin in pins}


def test_the_locked_cuda_version_is_that_of_the_driver_check():
    """If this fails, update `MIN_DRIVER_VERSION`, the Dockerfile and the docs."""
    (runtime,) = [pin for pin in read_pins(VLLM_ENVIRONMENT, "3.11.0") if pin.name == "nvidia-cuda-runtime"]
    assert str(runtime.specifier).startswith("==13.")


def test_a_changed_lock_file_gives_a_new_environment(tmp_path, monkeypatch):
    install_commands = []

    async def record_command(command, *_):
        if "venv" in command:
            (tmp_path / command[-1]).mkdir()
        else:
            install_commands.append(command)

    monkeypatch.setenv("LONGCOUNSEL_CACHE", str(tmp_path))
    monkeypatch.setattr(virtual_environments, "run_command", record_command)
    monkeypatch.setattr(virtual_environments, "get_builtin_path", lambda name: tmp_path / name.partition("/")[2])
    (tmp_path / "vllm-requirements.txt").write_text("# A comment.\nvllm==1\n")
    directories = []
    for pin in ["torch==1", "torch==1", "torch==2"]:
        (tmp_path / "vllm-lock.txt").write_text(pin)
        directories.append(asyncio.run(VLLM_ENVIRONMENT.ensure_installed()))
    assert directories[0] == directories[1] != directories[2]
    expected_arguments = ["--constraint", str(tmp_path / "vllm-lock.txt"), "vllm==1"]
    assert [command[-3:] for command in install_commands] == [expected_arguments] * 2
    asyncio.run(virtual_environments.provision_environment("unlocked", ["six"]))
    assert "--constraint" not in install_commands[-1]
