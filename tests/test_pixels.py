"""Rendering a house."""

import numpy as np
import pytest
from PIL import Image

from evolvenav_world.errors import UserError
from evolvenav_world.houses import generate_house
from evolvenav_world.houses.render.requirements import check_requirements
from evolvenav_world.world import World

ALDER_SEED = 7


def test_a_house_renders_as_the_demo_did(cli, world, tmp_path):
    try:
        check_requirements()
    except UserError as error:
        pytest.skip(str(error))
    command = ("houses", "--data", tmp_path, "--name", "again", "--width", 128, "--episodes", 3, "--seed")
    assert cli(*command, ALDER_SEED)[0] == 0
    rendered, alder = World(tmp_path), world.building("alder")
    assert len(rendered.episodes("demo", "own")) == 3
    for viewpoint in alder.positions:
        new, old = (
            np.array(Image.open(building.panorama(viewpoint)).resize((32, 16)), float)
            for building in (rendered.building("again"), alder)
        )
        assert np.abs(new - old).mean() < 8
    assert "holds another building" in cli(*command, ALDER_SEED + 1)[2]


def test_the_demo_is_the_generators_house(world):
    assert generate_house(ALDER_SEED).layout("Alder House") == world.building("alder").layout
