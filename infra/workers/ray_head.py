"""The head of a private Ray cluster: `python ray_head.py DIRECTORY`. Only `cluster.start_private_cluster` runs it."""

import os
import shutil
import signal
import sys
from pathlib import Path

import ray


def main(directory: Path) -> None:
    """Run Ray in `directory`, and write its address to a file there. On SIGTERM, remove `directory` and exit."""

    def handle_sigterm(*_: object) -> None:
        shutil.rmtree(directory, ignore_errors=True)
        os._exit(0)

    ray.init(
        address="local",
        include_dashboard=False,
        num_cpus=0,  # workers mostly wait, and Ray starts an idle process for each CPU in this count
        object_store_memory=256 * 2**20,
        log_to_driver=False,
        # Ray gives this directory mode 0777, so its parent is what protects the logs and sockets.
        _temp_dir=str(directory / "ray"),
    )
    signal.signal(signal.SIGTERM, handle_sigterm)
    (directory / "address.partial").write_text(str(ray.get_runtime_context().gcs_address))
    (directory / "address.partial").replace(directory / "address")
    while True:
        signal.pause()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
