"""Times what users call, on small and large inputs:  python benchmarks/interfaces.py DATA_ROOT"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

COMMAND = Path(sys.executable).with_name("evolvenav")
SHORT = "Go to the kitchen."
LONG = ("Walk past the couch, turn left at the piano and go on down the hallway. " * 60)[:4000]


def report(name: str, work: Callable[[], object], repeats: int) -> None:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    print(f"{name:<52}{median(seconds):9.3f} s  (slowest of {repeats}: {max(seconds):.3f})", flush=True)


def time_commands(root: str, scratch: str) -> None:
    r2r = ["--dataset", "r2r", "--data", root]
    commands = {
        "navigate, one instruction": ["navigate", "--building", "alder", SHORT],
        "eval, R2R val_unseen": ["eval", *r2r, "--out", f"{scratch}/results.json"],
        "score, R2R val_unseen": ["score", f"{scratch}/results.json", *r2r],
    }
    for name, arguments in commands.items():
        report(name, partial(subprocess.run, [COMMAND, *arguments], capture_output=True, check=True), 1)


def time_api(client: httpx2.Client) -> None:
    def step(**request: Any) -> Any:
        return client.post("/step", json=request).raise_for_status().json()

    def first_event() -> None:
        with client.sse("/step", method="POST", json={"building": "alder", "instruction": SHORT}) as events:
            next(iter(events))

    def two_steps(size: str, instruction: str) -> None:
        first, runs = {"building": "alder", "start": "v01", "instruction": instruction, "choose": "v02"}, []
        report(f"POST /step, first, {size} instruction", lambda: runs.append(step(**first)["run_id"]), 20)
        report(f"POST /step, second, {size} instruction", lambda: step(run_id=runs.pop(), choose="v03"), 20)

    two_steps("short", SHORT)
    two_steps("4,000-character", LONG)
    report("POST /step, streamed, until the action", first_event, 1)
    report(
        "GET /episodes, a search of every split", lambda: client.get("/episodes?search=piano").raise_for_status(), 20
    )


@contextmanager
def serving(scratch: str, root: str | None = None) -> Iterator[httpx2.Client]:
    """A client of `evolvenav serve`, whose data folder is `scratch`."""
    serve = [str(COMMAND), "serve", "--port=0", *([f"--data={root}"] if root else [])]
    environment = os.environ | {"XDG_DATA_HOME": scratch, "EVOLVENAV_DATABASE": f"sqlite:///{scratch}/runs.db"}
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            lines, output = [], server.stdout
            assert output
            report("serve, until it prints its address", lambda: lines.append(output.readline()), 1)
            yield httpx2.Client(base_url=lines[0].split()[-1], timeout=60, trust_env=False)
        finally:
            server.terminate()


def main(root: str) -> None:
    with TemporaryDirectory() as scratch:
        time_commands(root, scratch)
        with serving(scratch, root) as client:
            time_api(client)


if __name__ == "__main__":
    main(sys.argv[1])
