"""Every environment variable that the package sets, for its own process and for its children."""

import contextlib
import os
import secrets
import site
import urllib.request
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from longcounsel.logs import get_logger
from longcounsel.parsing.urls import is_loopback_url

TELEMETRY_OPT_OUTS = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "RAY_USAGE_STATS_ENABLED": "0",
    "VLLM_NO_USAGE_STATS": "1",
}
_DEFAULTS = {
    # Asking a metadata address for credentials is opt-in: set this to false on an instance that has a role.
    "AWS_EC2_METADATA_DISABLED": "true",
}
_ORCHESTRATION_SETTINGS = {
    # A worker that finds no server would otherwise start one of its own, and its history would be lost.
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
_ORCHESTRATION_DEFAULTS = {
    "PREFECT_LOGGING_LEVEL": "WARNING",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",  # the command line reports errors itself
    "PREFECT_CLIENT_MAX_RETRIES": "2",  # with five, each request to a lost server takes a minute
}
_RAY_WORKER_VARIABLES = ("PYTHONPATH", "OMP_NUM_THREADS")
"""Ray sets these for its workers. They must not reach the programs that a worker starts."""
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "127.0.0.0/8", "::1")
_PROXY_SCOPES = ("http", "https", "all")
"""The prefixes of the proxy variables, as in `https_proxy`."""
_HTTPX_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
logger = get_logger(__name__)


def disable_telemetry() -> None:
    """Switch off the telemetry and the metadata probes of every library. It is safe to call this repeatedly."""
    _update_environment(TELEMETRY_OPT_OUTS, _DEFAULTS)


def configure_orchestration() -> None:
    """Set up this process as a client of Prefect and Ray. It is safe to call this repeatedly."""
    disable_telemetry()
    _update_environment(_ORCHESTRATION_SETTINGS, _ORCHESTRATION_DEFAULTS)
    configure_proxies()


def configure_proxies() -> None:
    """Exempt loopback from the proxy variables, and rewrite the values on which httpx raises an exception.

    Remote hosts keep their proxy, in this process and its children. It is safe to call this repeatedly.
    """
    for name, url in list(os.environ.items()):
        if name.lower() in (f"{scope}_proxy" for scope in _PROXY_SCOPES) and url.lower().startswith("socks://"):
            os.environ[name] = f"socks5://{url.partition('://')[2]}"  # desktop settings write SOCKS5 as `socks://`
    no_proxy = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if no_proxy == "*":
        return
    entries = [*map(_normalize_no_proxy_entry, no_proxy.split(",")), *_LOOPBACK_HOSTS]
    # Most clients ignore a range such as 127.0.0.0/8.
    if is_loopback_url(prefect_url := os.environ.get("PREFECT_API_URL", "")):
        entries.append(urlsplit(prefect_url).hostname or "")
    for scope, url in urllib.request.getproxies().items():
        scheme = url.partition("://")[0].lower() if "://" in url else "http"
        if scope in _PROXY_SCOPES and scheme not in _HTTPX_PROXY_SCHEMES and f"{scope}://" not in entries:
            # httpx cannot even create a client for loopback with this proxy. The entry makes httpx, and no other
            # library, ignore the variable.
            entries.append(f"{scope}://")
            logger.warning("%s_proxy is not an HTTP or SOCKS5 proxy, so Prefect and Hugging Face ignore it.", scope)
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(dict.fromkeys(filter(None, entries)))


def _normalize_no_proxy_entry(entry: str) -> str:
    """Return `entry` without the brackets or the prefix length of an IPv6 address, neither of which httpx can parse."""
    entry = entry.strip()
    if entry.startswith("["):
        return entry[1:].partition("]")[0]
    return entry.partition("/")[0] if entry.count(":") > 1 and "://" not in entry else entry


def build_url_opener(url: str) -> urllib.request.OpenerDirector:
    """Return an opener for `url` that uses the proxy variables, unless `url` is on loopback."""
    return urllib.request.build_opener(urllib.request.ProxyHandler({} if is_loopback_url(url) else None))


def configure_private_ray() -> None:
    """Make this process and its children bind Ray to loopback, and require a token."""
    configure_orchestration()
    # Despite its name, the first of these makes Ray bind loopback on Linux too.
    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token"}
    _update_environment(settings, {"RAY_AUTH_TOKEN": secrets.token_hex(32)})


def use_private_prefect(home: Path, api_url: str, password: str) -> contextlib.AbstractContextManager[None]:
    """Point Prefect at the server on `api_url` with `password`, and at its `home` directory, until exit.

    Child processes inherit the variables, and Ray workers get them in Prefect's serialized context.
    """
    return _override_environment(PREFECT_HOME=str(home), PREFECT_API_URL=api_url, PREFECT_API_AUTH_STRING=password)


def use_data_directory(directory: Path) -> contextlib.AbstractContextManager[None]:
    """Make `directory` the root of `paths.get_data_directory`, for this process and its children, until exit."""
    return _override_environment(LONGCOUNSEL_HOME=str(directory))


def build_child_environment(**variables: str) -> dict[str, str]:
    """Return the environment for a child program: this one with `variables`, and without telemetry."""
    inherited = {name: value for name, value in os.environ.items() if name not in _RAY_WORKER_VARIABLES}
    return inherited | TELEMETRY_OPT_OUTS | variables


def build_caller_environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the environment for a child that works on behalf of this process: this one, with `variables`."""
    # A notebook selects a Matplotlib backend that only its own process can use.
    return {name: value for name, value in os.environ.items() if name != "MPLBACKEND"} | dict(variables)


def build_vllm_environment(bin_directory: Path | None, socket_directory: Path) -> dict[str, str]:
    """Return the environment for `vllm serve`, which binds only loopback.

    `bin_directory` goes first on its `PATH`, and its internal sockets go in `socket_directory`.
    """
    environment = build_child_environment(
        VLLM_API_KEY="", VLLM_HOST_IP="127.0.0.1", GLOO_SOCKET_IFNAME="lo", NCCL_SOCKET_IFNAME="lo"
    )
    # The default is TMPDIR, which other users can open, and which may be too long for the path of a Unix socket.
    environment["VLLM_RPC_BASE_PATH"] = str(socket_directory)
    # FlashInfer compiles its sampler at start, and fails if nvcc is missing or is of another CUDA version.
    environment.setdefault("VLLM_USE_FLASHINFER_SAMPLER", "0")
    if bin_directory:
        environment["PATH"] = f"{bin_directory}{os.pathsep}{environment['PATH']}"
    return environment


def build_ray_head_environment(home: Path) -> dict[str, str]:
    """Return the environment for the head of a private Ray cluster, with `home` as its home directory."""
    return os.environ | {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_worker_niceness": "0",  # workers and their model servers do all the work, so they keep normal priority
        # Workers stay in the watched process group. In its own group, a worker that is still starting would survive.
        "RAY_process_group_cleanup_enabled": "0",
    }


def build_ray_worker_variables() -> dict[str, str]:
    """Return the variables that undo `build_ray_head_environment` in a worker, so that it finds the user's caches."""
    return {"HOME": str(Path.home())}


def build_prefect_server_environment(settings: Mapping[str, str], port: int) -> dict[str, str]:
    """Return the environment for a Prefect server on `port`. `settings` lack the prefix `PREFECT_SERVER_`."""
    unproxied = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    return unproxied | {
        **{f"PREFECT_SERVER_{name}": value for name, value in settings.items()},
        "PREFECT__SERVER_FINAL": "1",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        # Its work pool pages fetch a catalogue from GitHub. With itself as the proxy, it uses its bundled copy.
        "https_proxy": f"http://127.0.0.1:{port}",
        "no_proxy": ",".join(_LOOPBACK_HOSTS),
    }


def _update_environment(settings: Mapping[str, str], defaults: Mapping[str, str]) -> None:
    os.environ.update(settings)
    for name, value in defaults.items():
        os.environ.setdefault(name, value)


@contextlib.contextmanager
def _override_environment(**variables: str) -> Iterator[None]:
    previous_values = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(previous_values)
