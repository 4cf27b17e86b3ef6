"""Times the server's steps, alone and under load, and watches its memory:  python benchmarks/server.py [DATA_ROOT]

With a data root it walks R2R's val_unseen, and otherwise the demo's.
"""

import asyncio
import json
import sys
import time
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import fmean, median
from tempfile import TemporaryDirectory

import httpx2

from evolvenav.tuning import reuse_freed_memory
from evolvenav_model.checkpoints.checkpoint import load_checkpoint
from evolvenav_model.engine.cpu_tuning import for_inference
from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.evaluation.runner import begin
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DatasetName, get_dataset
from evolvenav_world.world import World
from harness import resident_mib, serving

HEAD = "POST /step HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
IDLE_S = 0.05  # after which the other process's threads have stopped spinning
ROUNDS = 5


class Load:
    def __init__(self, client: httpx2.Client, root: Path | None):
        self.client, self.world = client, World(root)
        self.dataset: DatasetName = "r2r" if root else "demo"
        episodes = list(self.world.episodes(self.dataset, "val_unseen").values())
        self.episodes = cycle(Random(0).sample(episodes, len(episodes)))

    def over_http(self, episodes: Iterable[Episode], clients: int) -> tuple[list[float], float]:
        """Each step's seconds, and the steps per second for as long as every client has a run."""

        async def together() -> list[float]:
            return await asyncio.gather(*(self._walk(queue, steps) for _ in range(clients)))

        queue, steps, began = iter(episodes), list[tuple[float, float]](), time.perf_counter()
        first_idle = min(asyncio.run(together()))
        return [end - start for start, end in steps], sum(end <= first_idle for _, end in steps) / (first_idle - began)

    async def _walk(self, queue: Iterator[Episode], steps: list[tuple[float, float]]) -> float:
        """One client. It speaks bare HTTP, since a library's client would take its own share of the cores."""
        reader, writer = await asyncio.open_connection(self.client.base_url.host, self.client.base_url.port)
        for episode in queue:
            request, answer = {"dataset": self.dataset, "split": "val_unseen", "episode": episode.id}, {"done": False}
            while not answer["done"]:
                began, body = time.perf_counter(), json.dumps(request)
                writer.write(f"{HEAD}Content-Length: {len(body)}\r\n\r\n{body}".encode())
                length = (await reader.readuntil(b"\r\n\r\n")).partition(b"content-length: ")[2].split()[0]
                answer = json.loads(await reader.readexactly(int(length)))
                steps.append((began, time.perf_counter()))
                request = {"run_id": answer["run_id"], "step": answer["step"] + 1}
        writer.close()
        return time.perf_counter()

    def in_process(self, agent: Navigator, episode: Episode) -> Iterator[float]:
        began, task = time.perf_counter(), (self.world.building(episode.building), episode)
        walk = begin(agent, task, get_dataset(self.dataset).max_steps)
        session = Session(agent, [walk.map])
        for _ in run_steps(session, [walk]):
            session.explain()
            yield time.perf_counter() - began
            began = time.perf_counter()


def time_overhead(load: Load) -> None:
    """In turns, so that a change in the machine's speed meets both."""
    agent, served, own = for_inference(load_checkpoint()), [], []
    for episode in islice(load.episodes, 120):
        time.sleep(IDLE_S)
        own.append(list(load.in_process(agent, episode)))
        time.sleep(IDLE_S)
        served.append(load.over_http([episode], 1)[0])
    served_ms, own_ms = (1000 * fmean(seconds for run in runs[40:] for seconds in run) for runs in (served, own))
    print(f"POST /step {served_ms:.1f} ms, the model alone {own_ms:.1f} ms (means): {served_ms / own_ms:.2f}×")


def time_throughput(load: Load) -> None:
    """Each round has episodes of its own, and the first is a warm-up."""
    rounds = []
    for _ in range(1 + ROUNDS):
        one, many = (load.over_http(islice(load.episodes, runs), clients)[1] for runs, clients in ((40, 1), (120, 16)))
        rounds.append((one, many, many / one))
    ones, manies, gains = zip(*rounds[1:], strict=True)
    print(f"Steps a second: {median(ones):.1f} with 1 client, {median(manies):.1f} with 16 (medians): ", end="")
    print(f"{median(gains):.2f}×, from {min(gains):.2f} to {max(gains):.2f}", flush=True)


def watch_memory(load: Load) -> None:
    for runs in range(250, 1001, 250):
        load.over_http(islice(load.episodes, 250), 16)
        print(f"Resident memory after {runs:,} more runs: {resident_mib(load.client):,.0f} MiB", flush=True)


def main(root: Path | None = None) -> None:
    reuse_freed_memory()
    with TemporaryDirectory() as scratch, serving(Path(scratch), root) as client:
        load = Load(client, root)
        for measure in (time_overhead, time_throughput, watch_memory):
            measure(load)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:2]))
