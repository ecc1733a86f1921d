"""Safeguards for imported releases, which hold real people's data."""

import contextlib
import os
from collections.abc import Iterable, Iterator

from longcounsel.config import Config
from longcounsel.errors import InputError
from longcounsel.parsing.urls import is_loopback_url
from longcounsel.release.read import Release

REAL_DATA_NOTICE = (
    "This is real people's health data. Keep it private, and follow the agreement under which you hold it. "
    "It is for research only, and never for diagnosis, triage, treatment or care."
)


def is_remote_model(config: Config) -> bool:
    """Return True if a request to the judge of `config` may leave this machine, by its URL or through a Ray cluster."""
    has_cluster = bool(config.run.ray_address or os.environ.get("RAY_ADDRESS"))
    return has_cluster or not all(map(is_loopback_url, config.resolve_role("judge").model.urls))


def check_remote_model(releases: Iterable[Release], config: Config, allow_remote_model: bool) -> None:
    """Unless `allow_remote_model`, raise `InputError` if one of `releases` is real and `is_remote_model(config)`."""
    real_release = next((release for release in releases if release.is_real), None)
    if real_release and not allow_remote_model and is_remote_model(config):
        raise InputError(
            f"{real_release.location} holds real people's data, and {config.resolve_role('judge').model.name} is "
            "reached through a remote URL or a Ray cluster, so nothing was sent: use a model on this machine, or add "
            "--allow-remote-model (allow_remote_model=True) if your data agreement permits it"
        )


@contextlib.contextmanager
def restrict_new_files(releases: Iterable[Release]) -> Iterator[None]:
    """If one of `releases` is real, deny other users access to what this process and its new children create."""
    if not any(release.is_real for release in releases):
        yield
        return
    previous_umask = os.umask(0o077)
    try:
        yield
    finally:
        os.umask(previous_umask)
