"""Rendering a house."""

import numpy as np
import pytest
from PIL import Image

from evolvenav_world.datasets.synthetic import DEMO_HOUSES
from evolvenav_world.errors import UserError
from evolvenav_world.houses import generate_house
from evolvenav_world.houses.render.requirements import check_requirements
from evolvenav_world.world import World


def test_a_house_renders_as_the_demos_did(cli, world, tmp_path):
    try:
        check_requirements()
    except UserError as error:
        pytest.skip(str(error))
    seed, storeys = DEMO_HOUSES["linden"]
    command = ("houses", "--data", tmp_path, "--name", "again", "--width", 128, "--episodes", 3, "--storeys", storeys)
    assert cli(*command, "--seed", seed)[0] == 0
    rendered, linden = World(tmp_path), world.building("linden")
    episodes = rendered.episodes("demo", "own").values()
    assert len({episode.instruction for episode in episodes}) == 3
    assert all(linden.edges_of(episode.path) and episode.path[-1] in episode.goals for episode in episodes)
    for viewpoint in linden.positions:
        new, old = (
            np.array(Image.open(building.panorama(viewpoint)).resize((32, 16)), float)
            for building in (rendered.building("again"), linden)
        )
        assert np.abs(new - old).mean() < 8
    assert "holds another building" in cli(*command, "--seed", seed + 1)[2]


@pytest.mark.parametrize("id", DEMO_HOUSES)
def test_the_demos_houses_are_the_generators(world, id):
    assert generate_house(*DEMO_HOUSES[id]).layout(f"{id.title()} House") == world.building(id).layout
