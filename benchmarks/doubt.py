"""How runs end in the demo's houses, and whether the agent claims to have arrived: python benchmarks/doubt.py"""

from collections import Counter
from random import Random

from evolvenav_model.checkpoints.checkpoint import load_checkpoint
from evolvenav_model.engine.cpu_tuning import for_inference
from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.prompting.template import STOP_SENTENCE
from evolvenav_training.evaluation.runner import Task, begin
from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS
from evolvenav_world.datasets.synthetic import DEMO_HOUSES, house_writer
from evolvenav_world.evaluation.metrics import SUCCESS_RADIUS_M
from evolvenav_world.houses import generate_house
from evolvenav_world.world import World

ENDINGS = ("claims arrival", "gives up", "out of steps")


def ending(task: Task) -> tuple[bool, str]:
    (building, episode), walk = task, begin(agent, task, DEFAULT_MAX_STEPS)
    session = Session(agent, [walk.map])
    list(run_steps(session, [walk]))
    arrived = bool(episode.goals) and building.distance_m(walk.map.viewpoint, episode.goals) < SUCCESS_RADIUS_M
    return arrived, ENDINGS[2 if walk.map.outcome != "stopped" else session.explain() != [STOP_SENTENCE]]


agent, world, rng = for_inference(load_checkpoint()), World(), Random(0)
writers = [house_writer(generate_house(*shape), id, careful=True) for id, shape in DEMO_HOUSES.items()] * 20
groups = {
    "Free instructions": list(world.episodes("demo", "free").values()),
    "Absent goals": [writer.in_vain(rng) for writer in writers],
    "No instruction": [writer.nonsense(rng) for writer in writers],
}
print(f"| Runs | {' | '.join(ENDINGS).capitalize()} |\n|---|---|---|---|")
for name, episodes in groups.items():
    counts = Counter(ending((world.building(episode.building), episode)) for episode in episodes)
    for arrived in sorted({arrived for arrived, _ in counts}, reverse=True):
        print(f"| {name}{', at the goal' * arrived} | {' | '.join(str(counts[arrived, each]) for each in ENDINGS)} |")
