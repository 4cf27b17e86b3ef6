"""What the timing scripts share."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import httpx2

COMMAND = Path(sys.executable).with_name("evolvenav")


BROWSER = {
    "executable_path": shutil.which("chromium"),
    "args": ["--disable-background-networking", "--enable-unsafe-swiftshader"],
}


def show(name: str, seconds: float, remark: str = "") -> None:
    print(f"{name:<60}{seconds:9.3f} s  {remark}", flush=True)


def report(name: str, work: Callable[[], object], repeats: int = 1) -> None:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    show(name, median(seconds), f"(the first of {repeats}: {seconds[0]:.3f})" if repeats > 1 else "")


def _start(scratch: Path, *arguments: object) -> subprocess.Popen[str]:
    folders = {"XDG_DATA_HOME": str(scratch), "EVOLVENAV_CACHE": str(scratch / "cache")}
    environment = os.environ | folders | {"EVOLVENAV_DATABASE": database_in(scratch)}
    return subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, text=True, env=environment)


def database_in(scratch: Path) -> str:
    return f"sqlite:///{scratch}/runs.db"


def report_command(scratch: Path, name: str, *arguments: object) -> None:
    """`scratch` stands in for the user's folders."""
    began = time.perf_counter()
    with _start(scratch, *arguments) as command:
        command.stdout.read()
        _, status, usage = os.wait4(command.pid, 0)  # its peak is never below this process's, which it was forked from
    assert status == 0, name
    show(name, time.perf_counter() - began, f"(at most {usage.ru_maxrss >> 10:,} MiB)")


def resident_mib(client: httpx2.Client) -> float:
    return float(client.get("/metrics").text.partition("\nprocess_resident_memory_bytes ")[2].split()[0]) / 2**20


@contextmanager
def serving(scratch: Path, root: Path | None) -> Iterator[httpx2.Client]:
    began = time.perf_counter()
    with _start(scratch, "serve", "--port=0", *([f"--data={root}"] if root else [])) as server:
        try:
            address = server.stdout.readline().split()[-1]
            show("serve, until it prints its address", time.perf_counter() - began)
            hooks = {"response": [httpx2.Response.raise_for_status]}
            yield httpx2.Client(base_url=address, timeout=120, trust_env=False, event_hooks=hooks)
        finally:
            server.terminate()
