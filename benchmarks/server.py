"""Times the server under load, and at ten times the usual size:  python benchmarks/server.py [DATA_ROOT]"""

import asyncio
import json
import math
import sys
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

from evolvenav_backend.database import open_database
from evolvenav_backend.schemas.steps import StepAnswer
from evolvenav_backend.store import Store
from evolvenav_backend.tables import Run
from evolvenav_model.checkpoint import load_checkpoint
from evolvenav_model.pilot import Pilot
from evolvenav_world.captions import write_captions
from evolvenav_world.episodes import MAX_STEPS, Episode
from evolvenav_world.files import write_text
from evolvenav_world.world import World
from interfaces import SHORT, report, serving

HEAD = "POST /step HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
WORLD = World()
EPISODES = list(WORLD.episodes("demo", "val_unseen").values())


def episodes() -> Iterator[Episode]:
    return (EPISODES[number % len(EPISODES)] for number in count())


async def walk(url: httpx2.URL, queue: Iterator[Episode], seconds: list[float]) -> None:
    """One client. It speaks bare HTTP, since a library's client would take its own share of the cores."""
    reader, writer = await asyncio.open_connection(url.host, url.port)
    for episode in queue:
        request, answer = {"dataset": "demo", "split": "val_unseen", "episode": episode.id}, {"done": False}
        while not answer["done"]:
            began, body = time.perf_counter(), json.dumps(request)
            writer.write(f"{HEAD}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            length = (await reader.readuntil(b"\r\n\r\n")).partition(b"content-length: ")[2].split()[0]
            answer = json.loads(await reader.readexactly(int(length)))
            seconds.append(time.perf_counter() - began)
            request = {"run_id": answer["run_id"], "step": answer["step"] + 1}
    writer.close()


def run_over_http(client: httpx2.Client, queue: Iterator[Episode], clients: int) -> tuple[list[float], float]:
    """Each step's seconds, and the steps per second."""

    async def together() -> None:
        await asyncio.gather(*(walk(client.base_url, queue, seconds) for _ in range(clients)))

    seconds: list[float] = []
    began = time.perf_counter()
    asyncio.run(together())
    return seconds, len(seconds) / (time.perf_counter() - began)


def run_in_process(agent: Any, episode: Episode) -> Iterator[float]:
    began, building = time.perf_counter(), WORLD.building(episode.building)
    pilot = Pilot(
        agent, [agent.walk(building, episode.instruction, episode.start, episode.heading_rad, MAX_STEPS["demo"])]
    )
    while not pilot.done:
        pilot.step()
        pilot.explain()
        yield time.perf_counter() - began
        began = time.perf_counter()


def time_steps(client: httpx2.Client) -> None:
    agent, served, own = load_checkpoint().frozen(), [], []
    for episode in EPISODES[:5] + EPISODES[:40]:  # in turns, so that a change in the machine's load meets both
        own.append(list(run_in_process(agent, episode)))
        time.sleep(0.05)  # this process's threads go idle
        served.append(run_over_http(client, iter([episode]), 1)[0])
    served_s, own_s = (fmean(seconds for run in runs[5:] for seconds in run) for runs in (served, own))
    print(
        f"POST /step {served_s * 1000:.1f} ms, the model alone {own_s * 1000:.1f} ms (means): {served_s / own_s:.2f}×"
    )
    one, many = (run_over_http(client, islice(episodes(), runs), clients)[1] for runs, clients in ((120, 1), (360, 16)))
    print(f"Steps per second: {one:.1f} with 1 client, {many:.1f} with 16: {many / one:.2f}×", flush=True)


def watch_memory(client: httpx2.Client) -> None:
    queue = episodes()
    for runs in range(250, 1001, 250):
        run_over_http(client, islice(queue, 250), 16)
        resident = client.get("/metrics").text.partition("\nprocess_resident_memory_bytes ")[2].split()[0]
        print(f"Resident memory after {runs:,} more runs: {float(resident) / 2**20:,.0f} MiB", flush=True)


def write_large_building(folder: Path, columns: int = 60, rows: int = 50) -> None:
    alder, cells = WORLD.building("alder"), {(x, y): f"p{x}-{y}" for x in range(columns) for y in range(rows)}
    viewpoints = [
        {"id": id, "position": (2 * x, 2 * y, 1.5)}
        | {"neighbors": [cells[cell] for cell in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)) if cell in cells]}
        for (x, y), id in cells.items()
    ]
    write_text(folder / "building.json", json.dumps({"name": "Large", "viewpoints": viewpoints}))
    seen = list(map(alder.captions, alder.positions))
    write_captions(folder / "captions.json", {id: seen[n % len(seen)] for n, id in enumerate(cells.values())})


def fill(database: str, run: dict[str, Any], steps: int) -> None:
    """With copies of one run, under every episode's id."""
    store, answers = Store(open_database(database)), [StepAnswer(**answer) for answer in run["steps"]]
    fields = {key: run[key] for key in ("building", "instruction", "start", "dataset", "split")}
    copies = islice(episodes(), math.ceil(steps / len(answers)))
    store.add([(Run(**fields, episode=episode.id, heading_rad=0, max_steps=30), answers) for episode in copies])


def time_size(client: httpx2.Client, database: str) -> None:
    def get(path: str) -> None:
        report(f"GET {path}"[:50], lambda: client.get(path).raise_for_status(), 10)

    def step(building: str) -> None:
        client.post("/step", json={"building": building, "instruction": SHORT}).raise_for_status()

    report("POST /step, first, 3,000 viewpoints", lambda: step("large"), 10)
    get("/buildings/large")
    run = client.get(f"/runs/{client.get('/runs?building=alder').json()['runs'][0]['run_id']}").json()
    fill(database, run, 100_000)
    print("With 100,000 more stored steps:")
    report("POST /step, first", lambda: step("alder"), 10)
    for path in ("/runs", "/runs?search=kitchen", f"/runs/{run['run_id']}", "/episodes", "/episodes?outcome=failure"):
        get(path)


def main(*root: str) -> None:
    with TemporaryDirectory() as scratch:
        write_large_building(Path(scratch, "evolvenav", "buildings", "large"))
        with serving(scratch, *root) as client:
            time_steps(client)
            watch_memory(client)
            time_size(client, f"sqlite:///{scratch}/runs.db")


if __name__ == "__main__":
    main(*sys.argv[1:2])
