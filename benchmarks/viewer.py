"""Times `longcounsel view` in Chromium: opening a session and searching, on a release and on checkpoints alone.

`python -m benchmarks.viewer DIRECTORY`. The edition, of the paper's size by default, remains in DIRECTORY.
"""

import argparse
import contextlib
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.synthetic_edition import write_edition
from longcounsel import load_release
from longcounsel.edition.layout import LAST_CONFIG_KEY, RELEASE_DIRECTORY, SESSIONS_DIRECTORY, SNAPSHOT_KEY

COMMAND = Path(sys.executable).with_name("longcounsel")
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
QUERIES = ("a", "baba", "BEFU", "kiko’s", "tutun", "baba babe", "sleep", "no such phrase")
"""From a match in nearly every turn to no match at all."""
SESSION_SAMPLE_SIZE = 30
_TIMING_SCRIPT = """async ([link, isDone]) => {
    const startTime = performance.now();
    location.hash = link;
    do await new Promise(requestAnimationFrame); while (!eval(isDone));
    await new Promise(requestAnimationFrame);
    return (performance.now() - startTime) / 1000;
}"""
"""Returns the seconds from a change of the address until the frame after the expression `isDone` is true."""


def write_editions(directory: Path, trajectory_count: int) -> list[str]:
    """Write `directory/published`, unless it exists, and `directory/checkpoints`, which lacks the release.

    Return the run ids of the edition, which has `trajectory_count` trajectories.
    """
    if not (directory / "published" / RELEASE_DIRECTORY).exists():
        write_edition(directory / "published", {"trajectories": trajectory_count})
    shutil.rmtree(directory / "checkpoints", ignore_errors=True)
    (directory / "checkpoints").mkdir()
    for name in (SNAPSHOT_KEY, LAST_CONFIG_KEY, SESSIONS_DIRECTORY):
        (directory / "checkpoints" / name).symlink_to(directory / "published" / name)
    return load_release(directory / "published").runs["run_id"].to_list()


@contextlib.contextmanager
def start_viewer(out: Path) -> Iterator[tuple[str, psutil.Process]]:
    """Run `longcounsel view` on `out`, and yield its login address and its process."""
    with subprocess.Popen([COMMAND, "view", out], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            output = process.stdout.readline() + process.stdout.readline()
            url, password_path = re.findall(r"(http://\S+/)#.*password in (\S+)", output, re.DOTALL)[0]
            yield f"{url}#password={Path(password_path).read_text().strip()}", psutil.Process(process.pid)
        finally:
            process.terminate()


def measure_viewer(page: Page, out: Path, run_ids: list[str]) -> None:
    """Print the times that `page` takes to show sessions of `run_ids` and search results, in a viewer of `out`."""
    start_time = time.monotonic()
    with start_viewer(out) as (login_url, process):
        page.goto(login_url)
        page.wait_for_selector(".turn")
        print(f"  first session, from the start of the command: {time.monotonic() - start_time:.1f} s")
        page.get_by_text(f"{len(run_ids):,} of {len(run_ids):,} trajectories").wait_for()
        page.get_by_text("is still being read").wait_for(state="detached")
        cpu_seconds = sum(process.cpu_times()[:2])
        print(f"  everything read: {time.monotonic() - start_time:.1f} s, {cpu_seconds:.1f} CPU s in the server")

        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable")

        def get_cpu_seconds() -> np.ndarray:
            metrics = {entry["name"]: entry["value"] for entry in devtools.send("Performance.getMetrics")["metrics"]}
            return np.array([sum(process.cpu_times()[:2]), metrics["ThreadTime"]])

        def print_times(title: str, steps: list[tuple[str, str]]) -> None:
            initial_cpu_seconds = get_cpu_seconds()
            seconds = [page.evaluate(_TIMING_SCRIPT, step) for step in steps]
            server_seconds, page_seconds = (get_cpu_seconds() - initial_cpu_seconds) / len(steps)
            print(
                f"  {title}: median {median(seconds):.3f} s, slowest of {len(steps)} {max(seconds):.3f} s, "
                f"mean CPU {server_seconds:.3f} s in the server and {page_seconds:.3f} s in the page",
                flush=True,
            )

        sample = random.Random(0).sample(run_ids[1:], min(SESSION_SAMPLE_SIZE, len(run_ids) - 1))
        is_open = "document.querySelector('#detail h1').firstChild.data === {!r} && document.querySelector('.turn')"
        print_times("open a session", [(f"run={run_id}&session=3", is_open.format(run_id)) for run_id in sample])
        is_listed = (
            "document.querySelector('[name=q]').value === {!r} && "
            "document.querySelector('#match-count').textContent.includes(' in ')"
        )
        print_times("search", [(f"run={sample[-1]}&session=3&q={query}", is_listed.format(query)) for query in QUERIES])
        print(f"  server memory: {process.memory_info().rss / 2**30:.2f} GiB")


def main() -> None:
    """Print the measurements for the edition that the command line describes."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--trajectories", type=int, default=7749)
    options = parser.parse_args()
    directory = options.directory.absolute() / str(options.trajectories)
    with ProcessPoolExecutor(1) as executor:  # so that its memory is released
        run_ids = executor.submit(write_editions, directory, options.trajectories).result()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        for name in ("published", "checkpoints"):
            print(f"{len(run_ids):,} trajectories, {name}", flush=True)
            with browser.new_context(bypass_csp=True) as context:  # the timing script uses `eval`
                context.set_default_timeout(600_000)
                measure_viewer(context.new_page(), directory / name, run_ids)


if __name__ == "__main__":
    main()
