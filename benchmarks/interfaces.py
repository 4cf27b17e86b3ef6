"""Times the commands, the API and the page, at the usual size and ten times it:

python benchmarks/interfaces.py DATA_ROOT [FACTOR...]
"""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.evaluation.leaderboard import format_results
from evolvenav_world.files import write_text
from evolvenav_world.world import World
from harness import database_in, report, report_command, resident_mib, serving
from page import time_page
from tenfold import store_copies, write_grid, write_root

ROUTE = "Walk past the couch, turn left at the piano and go on down the hallway. " * 60


def time_commands(scratch: Path, factor: int) -> None:
    data, run = ["--data", scratch / "root"], partial(report_command, scratch)
    run("--help", "--help")
    run("data check", "data", "check", *data)
    run("score, R2R val_unseen", "score", scratch / "results.json", "--dataset=r2r", *data)
    for dataset, episodes in (("r2r", 235 * factor), ("cvdn", 90 * factor)):
        run(f"eval, {episodes:,} of {dataset}", "eval", f"--dataset={dataset}", f"--limit={episodes}", *data)
    run(f"navigate, {400 * factor:,} characters", "navigate", "--building=grid", ROUTE[: 400 * factor], *data)


def time_steps(client: httpx2.Client, world: World, factor: int) -> None:
    def step(**request: Any) -> Any:
        return client.post("/step", json=request).json()

    def dialog(steps: int) -> None:
        """Led from each viewpoint to a neighbour, so that it does not stop."""
        request, path = {"dataset": "cvdn", "split": "val_unseen", "episode": episode.id}, [episode.start]
        for _ in range(steps):
            path.append(min(world.building(episode.building).links[path[-1]], key=path.count))
            request = {"run_id": step(**request, choose=path[-1])["run_id"]}

    first, runs = {"building": "grid", "instruction": ROUTE[: 400 * factor], "choose": "p0-1"}, []
    report(f"POST /step, first, {400 * factor:,} characters", lambda: runs.append(step(**first)["run_id"]), 10)
    report("POST /step, second", lambda: step(run_id=runs.pop(), choose="p0-2"), 10)
    dialogs = sorted(world.episodes("cvdn", "val_unseen").values(), key=lambda each: len(each.instruction))
    episode, steps = dialogs[len(dialogs) // 2], min(3 * factor, get_dataset("cvdn").max_steps)
    report(f"A CVDN run of {steps} steps, {len(episode.instruction)} characters", partial(dialog, steps), 5)


def time_browsing(client: httpx2.Client, scratch: Path, world: World, factor: int) -> None:
    episodes = world.episodes("r2r", "val_unseen")
    answer = client.post("/step", json={"dataset": "r2r", "split": "val_unseen", "episode": min(episodes)}).json()
    while not answer["done"]:
        answer = client.post("/step", json={"run_id": answer["run_id"]}).json()
    run = client.get(f"/runs/{answer['run_id']}").json()
    store_copies(database_in(scratch), scratch / "root", run, episodes.values(), 10_000 * factor)
    report("POST /results", partial(client.post, "/results", content=(scratch / "results.json").read_bytes()), 2)
    paths = ["/buildings", "/buildings/grid", "/runs", "/runs?search=kitchen", f"/runs/{run['run_id']}", "/episodes"]
    paths += ["/episodes?search=piano", "/episodes?outcome=failure"]
    for path in (*paths, f"/episodes?sort=worst&results={client.get('/results').json()[0]['id']}"):
        report(f"GET {path}"[:40], partial(client.get, path), 10)


def time_all(scratch: Path, source: Path, factor: int) -> None:
    write_root(root := scratch / "root", source, factor)
    write_grid(root / "buildings" / "grid", 6 * factor, 50)
    world = World(root)
    paths = {id: episode.path[:4] for id, episode in world.episodes("r2r", "val_unseen").items()}
    write_text(scratch / "results.json", format_results(world, "r2r", "val_unseen", paths))
    print(f"{factor}×: {len(world.building_ids):,} buildings, one of {300 * factor:,} viewpoints, ", end="")
    print(f"{len(paths):,} results, {10_000 * factor:,} stored steps", flush=True)
    time_commands(scratch, factor)
    with serving(scratch, root) as client:
        time_browsing(client, scratch, world, factor)
        time_steps(client, world, factor)
        time_page(str(client.base_url))
        print(f"The server's resident memory: {resident_mib(client):,.0f} MiB")


if __name__ == "__main__":
    for factor in map(int, sys.argv[2:] or (1, 10)):
        with TemporaryDirectory() as folder:
            time_all(Path(folder), Path(sys.argv[1]), factor)
