"""Rendering a house, and reading words from panoramas."""

import math
import shutil

import numpy as np
import pytest
from PIL import Image

from evolvenav_model.tagger import cut_views
from evolvenav_world.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.houses import generate_house
from evolvenav_world.houses.render.requirements import check_requirements
from evolvenav_world.landmarks import landmarks_in
from evolvenav_world.layout import Layout, Viewpoint
from evolvenav_world.world import World

ALDER_SEED = 7


def test_each_view_looks_along_its_own_heading_and_elevation():
    heading, elevation = np.meshgrid(np.linspace(-math.pi, math.pi, 720), np.linspace(1, -1, 360))
    pixels = (np.stack([np.sin(heading), np.cos(heading), elevation], -1) + 1) * 127.5
    centres = cut_views(Image.fromarray(pixels.astype(np.uint8)))[:, :, 112, 112]
    expected = [(math.sin(n * math.pi / 4), math.cos(n * math.pi / 4), row / 3) for n in range(8) for row in (-1, 0, 1)]
    np.testing.assert_allclose(centres, expected, atol=0.03)


def test_the_demos_words_come_from_its_pixels(cli, world, tmp_path):
    alder, folder = world.building("alder"), tmp_path / "buildings" / "copy"
    (folder / "panoramas").mkdir(parents=True)
    shutil.copy(alder.panorama("v15"), folder / "panoramas" / "only.jpg")
    layout = Layout(name="Copy", viewpoints=[Viewpoint(id="only", position=(0, 0, 0), neighbors=[])])
    (folder / "building.json").write_text(layout.model_dump_json())
    with pytest.raises(UserError, match="evolvenav data features"):
        Building.from_folder(folder).captions("only")
    assert cli("data", "features", "--data", tmp_path)[0] == 0
    slots = Building.from_folder(folder).captions("only")
    assert sum(new == old for new, old in zip(slots, alder.captions("v15"), strict=True)) >= 7  # but for rounding
    assert "kitchen" in landmarks_in(slots[0].middle)
    assert "piano" in landmarks_in(slots[2].middle)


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
