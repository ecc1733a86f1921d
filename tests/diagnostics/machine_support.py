"""A simulated `nvidia-smi`, model directories with sparse weight files, and a simulated Hugging Face Hub."""

import contextlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from longcounsel.config import Config

GIB = 2**30
MODEL_CONFIG = {
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "hidden_size": 4096,
    "max_position_embeddings": 32768,
    "torch_dtype": "bfloat16",
}
"""Its KV cache takes 1 GiB for 8,192 tokens."""


def install_program(directory, name, script):
    path = directory / name
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def install_nvidia_smi(directory, *gpus, driver="580.65.06", capability="8.9"):
    """Each of `gpus` is its total and free memory in GiB. The output has the format of `--format=csv,nounits`."""
    rows = [
        f"{index}, GPU-{index}abc, {driver}, {total * 1024}, {free * 1024}, {capability}, NVIDIA {total}GB"
        for index, (total, free) in enumerate(gpus)
    ]
    install_program(directory, "nvidia-smi", "\n".join(f"echo '{row}'" for row in rows))


def write_model(directory, weight_gib, **config):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "config.json").write_text(json.dumps(MODEL_CONFIG | config))
    (directory / "model.safetensors").touch()
    os.truncate(directory / "model.safetensors", weight_gib * GIB)
    return directory


def build_config(model_name, engine="vllm", **vllm_settings):
    return Config.model_validate({"model": {"engine": engine, "name": str(model_name)}, "vllm": vllm_settings})


def set_free_space(monkeypatch, free_gib):
    usage = shutil.disk_usage("/")._replace(free=int(free_gib * GIB))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)


@contextlib.contextmanager
def run_http_server(respond, host="127.0.0.1"):
    """Yield the URL of a server on `host`. `respond` maps a method and a path to a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        def send_reply(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = respond(self.command, self.path)
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_DELETE = send_reply

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((host, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://{host}:{server.server_port}"
        finally:
            server.shutdown()


def respond_as_hub(_, path):
    """Serve 16 GiB of weights in two formats. The error codes are those that `huggingface_hub` parses."""
    is_listing = path.startswith("/api/")
    if "/missing" in path:
        return 401, {"X-Error-Code": "RepoNotFound"}, b""
    if "/gated" in path and not is_listing:
        return 401, {"X-Error-Code": "GatedRepo"}, b""
    if "/unavailable" in path:
        return 503, {}, b""
    names = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors", "consolidated.safetensors"]
    files = [{"rfilename": name, "size": size * GIB} for name, size in zip(names, [8, 8, 16], strict=True)]
    return 200, {}, json.dumps({"id": "owner/name", "siblings": files} if is_listing else MODEL_CONFIG).encode()
