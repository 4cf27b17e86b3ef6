"""Reading words and image features from panoramas."""

import math
import shutil

import numpy as np
import pytest
from PIL import Image

from evolvenav_model.tagger import SLOT_ANGLES_RAD
from evolvenav_model.views import cut_views
from evolvenav_world.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.landmarks import landmarks_in
from evolvenav_world.layout import Layout, Viewpoint


def test_each_view_looks_along_its_own_heading_and_elevation():
    heading, elevation = np.meshgrid(np.linspace(-math.pi, math.pi, 720), np.linspace(1, -1, 360))
    pixels = (np.stack([np.sin(heading), np.cos(heading), elevation], -1) + 1) * 127.5
    centres = cut_views(Image.fromarray(pixels.astype(np.uint8)), SLOT_ANGLES_RAD, 224)[:, :, 112, 112]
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
