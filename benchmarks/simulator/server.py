"""A simulated vLLM server for tests and benchmarks. It runs no model.

`python -m benchmarks.simulator.server serve MODEL --port 8000` substitutes for `vllm serve`, and ignores unknown
flags. From Python, `run_simulated_server(**options)` takes the same options with underscores.
"""

import argparse
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import orjson
from aiohttp import web

if not __package__:
    # Started by its path: make the package importable from any working directory.
    sys.path[0] = str(Path(__file__).resolve().parents[2])

from benchmarks.simulator.faults import FAULT_KINDS, FaultSettings
from benchmarks.simulator.hardware import HardwareSettings
from benchmarks.simulator.routes import SimulatedRoutes

MODEL = "simulated"
LOOPBACK = "127.0.0.1"


def build_parser() -> argparse.ArgumentParser:
    """Return the parser for the simulator's options and the supported options of `vllm serve`."""
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add_argument = parser.add_argument
    add_argument("command", choices=["serve"])
    add_argument("model")
    add_argument("--host", default=LOOPBACK)
    add_argument("--port", type=int, default=8000, help="0 selects a free port")
    add_argument("--uds", help="a Unix socket to listen on, instead of the port")
    add_argument("--served-model-name", nargs="+")
    add_argument("--max-model-len", type=int, default=131_072, help="at most the cache's size")
    add_argument("--no-metrics", dest="metrics", action="store_false", help="serve no /metrics")
    add_argument("--no-cached-tokens", dest="cached_tokens", action="store_false", help="omit cached tokens from usage")
    add_argument("--record", action="store_true", help="record the request bodies for /requests")
    add_argument("--stats-dir", type=Path, help="directory in which PID.json mirrors /stats")
    add_argument("--exit-with-stdin", action="store_true", help="exit when standard input closes")

    add_argument = parser.add_argument_group("timing").add_argument
    add_argument(
        "--time-scale", type=float, help="0 (default) is instant, 1 is an 8B model on an A100, 0.5 is twice as fast"
    )
    add_argument("--cache-tokens", type=int, help="default: unlimited; that A100 holds 365000")
    add_argument("--block-size", type=int, help="tokens in a cache block (default: %(default)s)")
    add_argument("--max-num-seqs", type=int, help="requests running at once (default: %(default)s)")
    add_argument("--max-num-batched-tokens", type=int, help="tokens computed in a step (default: %(default)s)")
    add_argument("--state-blocks", type=int, help="blocks in a hybrid model's recurrent state; Qwen3.5 has 3")
    add_argument("--prefix-match-unit", type=int, help="granularity of a hybrid model's cache hits, in tokens")
    add_argument(
        "--sparse-checkpoints", action="store_true", help="retain states as vLLM 0.36 does, instead of as 0.26 does"
    )
    add_argument("--step-ms", type=float, help="fixed cost of a step (default: %(default)s)")
    add_argument("--prefill-us", type=float, help="cost of a computed prompt token (default: %(default)s)")
    add_argument("--decode-us", type=float, help="cost of a generated token (default: %(default)s)")
    add_argument("--context-ns", type=float, help="its cost for each token of its context (default: %(default)s)")
    add_argument("--slowdown", type=float, help="multiplies the duration of every step, for a slower replica")
    add_argument(
        "--thinking-tokens", type=int, default=0, help="decoded before each reply that is sampled and not a form"
    )
    add_argument(
        "--length-spread", type=float, default=1, help="largest factor by which a speaker's reply length varies"
    )

    add_argument = parser.add_argument_group("faults").add_argument
    add_argument("--fault-rate", type=float, help="fraction of requests that get a transient fault, at random")
    add_argument("--fault-seed", type=int, default=0)
    add_argument("--fail", choices=FAULT_KINDS, help="fail every request with this fault")
    add_argument("--hang-seconds", type=float, help="delay before `silence` disconnects (default: %(default)s)")
    add_argument("--retry-after-ms", type=int, help="retry-after-ms header of a 429 (default: %(default)s)")
    add_argument("--max-concurrent", type=int, help="answer 429 beyond this many requests in flight, like a hosted API")
    add_argument("--spoil", metavar="TEXT", help="reply null to every request that contains TEXT")
    add_argument("--poison", metavar="TEXT", help="fail every request that contains TEXT")
    add_argument("--poison-kind", choices=FAULT_KINDS, help="the fault for --poison (default: %(default)s)")
    add_argument("--reply-model", help="model name in replies, instead of the requested one")
    add_argument(
        "--truncate-tokens", type=int, help="count at most this many prompt tokens, like a server that truncates"
    )
    add_argument("--spoil-rate", type=float, help="fraction of replies to corrupt, chosen by prompt and seed")
    parser.set_defaults(**asdict(HardwareSettings()), **asdict(FaultSettings()))
    return parser


def main() -> None:
    """Run the server with the options on the command line."""
    options, _ = build_parser().parse_known_args()
    routes = SimulatedRoutes(options)
    routes.save_stats()
    if options.exit_with_stdin:
        threading.Thread(target=_exit_with_stdin, daemon=True).start()
    if options.uds:
        listener = socket.create_server(options.uds, family=socket.AF_UNIX, backlog=4096)
    else:
        listener = socket.create_server((options.host, options.port), backlog=4096)
        print(f"Simulated vLLM on port {listener.getsockname()[1]}", flush=True)
    web.run_app(
        routes.build_application(),
        sock=listener,
        backlog=4096,
        print=None,
        access_log=None,
        handler_cancellation=True,
        shutdown_timeout=0.1,
    )


def _exit_with_stdin() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


class SimulatedServer:
    """A server in a child process that exits with its parent. A restart clears its stats, requests and cache."""

    def __init__(self, model: str, api_key: str, options: dict[str, Any]) -> None:
        self.model = model
        self.port = 0
        self._api_key = api_key
        self._options = options
        self._start_process()

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/v1"

    def get_stats(self) -> dict[str, Any]:
        """Return the server's counters from /stats."""
        return self._send_request("GET", "/stats")

    def get_requests(self) -> list[dict[str, Any]]:
        """Return the body of every chat request, including failed ones. This requires `record=True`."""
        return self._send_request("GET", "/requests")

    def configure_faults(self, **faults: Any) -> None:
        """Set the fields of `FaultSettings` that `faults` names. The values persist across restarts."""
        FaultSettings(**faults)  # validate here, so that an invalid value does not raise in the child
        self._send_request("POST", "/configure", orjson.dumps(faults))
        self._options |= faults

    def kill(self) -> None:
        """Kill the process and wait for it to exit."""
        with self._process:
            self._process.kill()

    def restart(self) -> None:
        """Kill the process and start another on the same port."""
        self.kill()
        self._start_process()

    def _start_process(self) -> None:
        arguments = ["serve", self.model, f"--port={self.port}", "--exit-with-stdin"]
        for name, value in self._options.items():
            flag = name.replace("_", "-")
            if value is True and name not in ("metrics", "cached_tokens"):
                arguments.append(f"--{flag}")
            elif value is False and name in ("metrics", "cached_tokens"):
                arguments.append(f"--no-{flag}")
            elif value is not None and not isinstance(value, bool):
                arguments.append(f"--{flag}={value}")
        if unknown_arguments := build_parser().parse_known_args(arguments)[1]:
            raise TypeError(f"the simulated server has no option {unknown_arguments[0]}")
        self._process = subprocess.Popen(
            [sys.executable, __file__, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"VLLM_API_KEY": self._api_key},
        )
        assert self._process.stdout
        if not (startup_line := self._process.stdout.readline()):
            self.kill()
            raise RuntimeError("the simulated server did not start: see its standard error")
        self.port = int(startup_line.split()[-1])

    def _send_request(self, method: str, path: str, body: bytes | None = None) -> Any:
        with closing(HTTPConnection(LOOPBACK, self.port, timeout=60)) as connection:
            connection.request(method, path, body)
            response = connection.getresponse()
            if response.status != 200:
                raise RuntimeError(f"the simulated server answered {response.status} to {path}")
            return orjson.loads(response.read())


@contextmanager
def run_simulated_server(model: str = MODEL, api_key: str = "", **options: Any) -> Iterator[SimulatedServer]:
    """Yield a server for `model` on a free loopback port. It requires `api_key`, unless that is empty.

    `options` are the flags of `build_parser`. `metrics=False` and `cached_tokens=False` select the `--no-` flags.
    """
    server = SimulatedServer(model, api_key, options)
    try:
        yield server
    finally:
        server.kill()


if __name__ == "__main__":
    main()
