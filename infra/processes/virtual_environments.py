"""Pinned virtual environments, created on first use, for programs whose dependencies conflict with this package's."""

import shutil
import sys
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import AsyncFileLock

from longcounsel.hashing import compute_digest
from longcounsel.paths import get_builtin_path, get_cache_directory

from ..environment import build_child_environment
from .child_process import run_command

_READY_MARKER_NAME = ".ready"


@dataclass(frozen=True)
class LockedEnvironment:
    """An environment whose requirements and lock file are in `configs/environments/`."""

    name: str
    minimum_bytes: int
    """A lower bound of its installed size."""
    typical_bytes: int
    """An estimate of the disk space that its installation takes, including pip's cache."""
    excluded_packages: tuple[str, ...] = ()
    """Transitive dependencies to uninstall after the installation."""

    @property
    def lock_path(self) -> Path:
        """The file that pins every direct and transitive dependency."""
        return get_builtin_path(f"environments/{self.name}-lock.txt")

    @property
    def requirements(self) -> list[str]:
        """The direct dependencies."""
        lines = get_builtin_path(f"environments/{self.name}-requirements.txt").read_text().splitlines()
        return [line for line in lines if line and not line.startswith("#")]

    @property
    def directory(self) -> Path:
        """The directory of the environment, which need not exist."""
        return _get_environment_directory(self.name, self.requirements, self.excluded_packages, self.lock_path)

    async def ensure_installed(self) -> Path:
        """Return the `bin` directory of the environment, installing it on first use."""
        return await provision_environment(self.name, self.requirements, self.excluded_packages, self.lock_path)


VLLM_ENVIRONMENT = LockedEnvironment("vllm", 6 * 2**30, 15 * 2**30)
# No text model needs torchvision, and beside a CPU build of torch it breaks the import of transformers.
CONVERTER_ENVIRONMENT = LockedEnvironment("converter", 2**30, 9 * 2**30, ("torchvision",))


def is_directory_built(directory: Path) -> bool:
    """Return True if `build_directory_once` has completed `directory`."""
    return (directory / _READY_MARKER_NAME).exists()


async def build_directory_once(directory: Path, build: Callable[[Path], Awaitable[None]]) -> Path:
    """Return `directory`, first calling `build` with a log path unless an earlier build has completed.

    Workers on one machine wait for the first. An incomplete directory, left by a killed worker, is rebuilt.
    """
    directory.parent.mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(f"{directory}.lock"):
        if not is_directory_built(directory):
            shutil.rmtree(directory, ignore_errors=True)
            await build(Path(f"{directory}.log"))
            (directory / _READY_MARKER_NAME).touch()
    return directory


async def provision_environment(
    name: str, requirements: Sequence[str], excluded_packages: Sequence[str] = (), lock_path: Path | None = None
) -> Path:
    """Return the `bin` directory of the cached environment `name`, with `requirements` installed.

    `excluded_packages` are transitive dependencies to uninstall afterwards. `lock_path` pins transitive dependencies.
    """
    directory = _get_environment_directory(name, requirements, excluded_packages, lock_path)
    # As a constraint file, the lock file installs no CUDA library beside a CPU build of torch.
    constraint_arguments = ["--constraint", str(lock_path)] if lock_path else []

    async def install_requirements(log_path: Path) -> None:
        pip_command = [str(directory / "bin/python"), "-m", "pip"]
        commands = [
            [sys.executable, "-m", "venv", str(directory)],
            [*pip_command, "install", "--no-compile", *constraint_arguments, *requirements],
        ]
        for command in commands + [[*pip_command, "uninstall", "--yes", package] for package in excluded_packages]:
            await run_command(command, log_path, f"install {name}", build_child_environment())

    return await build_directory_once(directory, install_requirements) / "bin"


def _get_environment_directory(
    name: str, requirements: Sequence[str], excluded_packages: Sequence[str], lock_path: Path | None
) -> Path:
    cache_key = [requirements, excluded_packages, sys.version, *([lock_path.read_text()] if lock_path else [])]
    return get_cache_directory("environments") / f"{name}-{compute_digest(cache_key)[:8]}"
