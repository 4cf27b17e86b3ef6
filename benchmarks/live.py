"""Does a house go as well when it is fed in through observations?  python benchmarks/live.py [--checkpoint DIR]

Runs a demo house's episodes through `evolvenav.Client` in three ways: stored, as panoramas with true poses, and as four
90° photos with noisy poses. The server reads each distinct picture once, so the cost is at most two readings for each
viewpoint: 46 in hazel, or about 10 CPU minutes at 12 s each. The steps add a few minutes more.
"""

import time
from statistics import fmean
from typing import Annotated, NamedTuple

import typer

import evolvenav
from evolvenav_benchmarks.robot import Robot
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.strict import score_run
from evolvenav_world.world import World


class Walked(NamedTuple):
    path: list[str]
    success: bool


def walk(client: evolvenav.Client, building: Building, episode: Episode, robot: Robot | None) -> Walked:
    if robot:
        answer = client.begin(episode.instruction, robot.observe(episode.start, episode.heading_rad))
    else:
        answer = client.begin(
            episode.instruction, building=building.id, start=episode.start, heading=episode.heading_rad
        )
    path = list(answer.action.path)
    while not answer.done:
        answer = client.step(answer, robot.observe(path[-1], answer.action.heading) if robot else None)
        path += answer.action.path[1:]
    client.delete(answer.run_id)
    scores = score_run(get_dataset("demo"), building, episode, path, answer.ending == "stopped")
    return Walked(path, answer.model_copy(update={"metrics": scores}).success is True)


def main(
    checkpoint: str = "lite",
    house: str = "hazel",
    split: Annotated[str, typer.Option(help="Of the demo. In `requests`, success is strict.")] = "val_unseen",
    episodes: Annotated[int, typer.Option(help="So many of the house's first.")] = 40,
    noise_m: Annotated[float, typer.Option(help="The deviation of each reported x and y.")] = 0.3,
) -> None:
    world = World()
    building = world.building(house)
    chosen = [each for each in world.episodes("demo", split).values() if each.building == house][:episodes]
    if any(episode.earlier for episode in chosen):
        raise UserError("follow-ups have an earlier run, which this does not walk")
    ways = {
        "Stored": None,
        "Panoramas": Robot(building),
        f"Four photos, {noise_m} m of noise": Robot(building, photos=True, noise_m=noise_m),
    }
    print(f"{checkpoint} in {house}, {len(chosen)} episodes of {split}")
    with evolvenav.Client.in_process(checkpoint) as client:
        runs = {}
        for name, robot in ways.items():
            began_s = time.process_time()
            runs[name] = [walk(client, building, episode, robot) for episode in chosen]
            same = fmean(ours.path == stored.path for ours, stored in zip(runs[name], runs["Stored"], strict=True))
            success, spent_s = fmean(run.success for run in runs[name]), time.process_time() - began_s
            print(f"{name:<32}success {success:6.1%}  same path {same:6.1%}  {spent_s:5.0f} CPU s", flush=True)


if __name__ == "__main__":
    typer.run(main)
