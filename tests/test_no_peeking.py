"""Whatever the agent may not know is changed, and its decisions must stay exactly as they were."""

import json
import random
import shutil
from itertools import combinations, islice

import pytest

from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_training.evaluation.runner import begin
from evolvenav_world.env.building import Building
from evolvenav_world.env.layout import Layout, Viewpoint
from evolvenav_world.views.captions import Slot

OTHER_VIEWS = (Slot("garage, car", "gym, treadmill", "chandelier"),) * 8


def decisions(agent, building, episode, steps):
    """Each step's probabilities and reasoning, and where the agent had been when it decided."""
    walk = begin(agent, (building, episode), 6)  # always the same limit, since a searching agent knows it
    session, made = Session(agent, [walk.map]), []
    for [decision] in islice(run_steps(session, [walk]), steps):
        visited = set(walk.map.visited)
        made.append((decision.probabilities, list(session.reason())[-1], visited))
    return made


def with_embeddings(other, building, shown):
    """Gives each viewpoint of `other` the embeddings of the one in `building` that `shown` names for it."""
    other.store.embeddings = lambda viewpoint: building.store.embeddings(shown[viewpoint])
    return other


def rebuilt(building, visited, rng):
    """With new edges, views and positions wherever the agent has not looked, and other room labels everywhere."""
    seen = visited | {there for here in visited for there in building.links[here]}
    neighbors = {v: [n for n in links if v in visited or n in visited] for v, links in building.links.items()}
    for here, there in combinations(sorted(set(neighbors) - visited), 2):
        if rng.random() < 0.3:
            neighbors[here].append(there)
            neighbors[there].append(here)
    viewpoints = [
        Viewpoint(id=v, position=p if v in seen else [rng.uniform(-9, 9) for _ in "xyz"], neighbors=neighbors[v])
        for v, p in building.positions.items()
    ]
    plan = [shape.model_copy(update={"label": "garage"}) for shape in building.layout.plan]
    captions = {v: building.captions(v) if v in visited else OTHER_VIEWS for v in neighbors}
    other = Building("other", Layout(name="Other", viewpoints=viewpoints, plan=plan), lambda: captions)
    return with_embeddings(other, building, {v: v if v in visited else rng.choice(list(neighbors)) for v in neighbors})


@pytest.mark.parametrize("id", ["alder_0", "alder_1", "alder_2"])
def test_unseen_edges_views_and_room_labels_change_nothing(shipped, world, id):
    building, episode = world.building("alder"), world.episode("demo", "val_unseen", id)
    made = decisions(shipped, building, episode, 6)
    assert len(made) > 2
    for step, (_, _, visited) in enumerate(made):
        other = rebuilt(building, visited, random.Random(step))
        assert decisions(shipped, other, episode, step + 1) == made[: step + 1]


def test_what_is_seen_does_change_the_decision(shipped, world):
    building, episode = world.building("alder"), world.episode("demo", "val_unseen", "alder_0")
    other = Building("other", building.layout, lambda: dict.fromkeys(building.positions, OTHER_VIEWS))
    other = with_embeddings(other, building, dict.fromkeys(building.positions, "v20"))
    assert decisions(shipped, other, episode, 1)[0][0] != decisions(shipped, building, episode, 1)[0][0]


@pytest.mark.parametrize(("dataset", "file"), [("r2r", "R2R/R2R_val_unseen.json"), ("cvdn", "CVDN/val_unseen.json")])
def test_the_goal_and_the_reference_path_change_nothing(figures, root, world, tmp_path, dataset, file):
    other, building = shutil.copytree(root, tmp_path / "other"), world.building("elm")
    rows = json.loads((root / file).read_text())
    for row in rows:
        key = "path" if dataset == "r2r" else "planner_path"
        row[key] = max(building.shortest_paths(row[key][0]).values(), key=len)
        row["end_panos"] = row[key][-1:]
    (other / file).write_text(json.dumps(rows))
    (other / "train_room_labels.json").write_text(json.dumps({"elm": dict.fromkeys(building.positions, "garage")}))
    outs = {data: tmp_path / f"{data.name}.json" for data in (root, other)}
    scores = [figures("eval", "--dataset", dataset, "--data", data, "--out", out) for data, out in outs.items()]
    assert scores[0]["ne"] != scores[1]["ne"]
    assert outs[root].read_text() == outs[other].read_text()
