"""Reading words and image features from panoramas."""

import math
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from evolvenav_model.perception import precompute
from evolvenav_model.perception.encoders import ENCODERS, Encoder, Siglip
from evolvenav_model.perception.siglip import VIEW_ANGLES_RAD
from evolvenav_model.perception.views import cut_views
from evolvenav_world.errors import NotFoundError
from evolvenav_world.views.captions import Slot
from evolvenav_world.views.embeddings import EMBEDDINGS_SHAPE
from evolvenav_world.views.features import ENCODER_WIDTHS, SIGLIP, features_file
from evolvenav_world.world import World
from test_photos import CLEAN
from tours import PLACES, imported, photos, save, sphere


def test_each_view_looks_along_its_own_heading_and_elevation():
    heading, elevation = np.meshgrid(np.linspace(-math.pi, math.pi, 720), np.linspace(1, -1, 360))
    pixels = (np.stack([np.sin(heading), np.cos(heading), elevation], -1) + 1) * 127.5
    centres = cut_views(Image.fromarray(pixels.astype(np.uint8)), VIEW_ANGLES_RAD, 224)[:, :, 112, 112]
    expected = [(math.sin(n * math.pi / 4), math.cos(n * math.pi / 4), row / 3) for n in range(8) for row in (-1, 0)]
    np.testing.assert_allclose(centres, expected, atol=0.03)


def test_an_import_reads_the_demos_words_from_its_pixels_and_can_be_walked(cli, world, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user"))
    alder = world.building("alder")
    kitchen = max(alder.positions, key=lambda viewpoint: str(alder.captions(viewpoint)).count("kitchen"))
    shutil.copy(alder.panorama(kitchen), tmp_path / "only.jpg")
    (tmp_path / "positions.csv").write_text("photo,x,y\nonly,0,0\n")
    status, out, _ = cli("import", tmp_path, "--name", "copy")
    assert (status, out) == (0, f"{tmp_path / 'user' / 'evolvenav' / 'buildings' / 'copy'}\n")
    new, old = (
        {(n, name) for n, text in enumerate(sum(slots, ())) for name in text.split(", ")}
        for slots in (World().building("copy").store.read_captions()["only"], alder.captions(kitchen))
    )
    assert len(new & old) > 0.8 * len(new | old)  # the photo has been compressed once more
    assert "kitchen" in {name for _, name in new}
    assert World().building("copy").store.embeddings_file.exists()
    assert " at only, with " in cli("navigate", "--building", "copy", "Wait here.")[1].splitlines()[-1]


def test_siglips_features_are_closer_for_overlapping_views_than_for_opposite_ones(world):
    alder, encoder = world.building("alder"), Siglip()
    features = encoder(encoder.views(Image.open(alder.panorama("v09")))[[12, 13, 18, 19]]).numpy()
    assert features.shape == (4, ENCODER_WIDTHS[SIGLIP])
    likeness = np.corrcoef(features)
    assert likeness[0, 1] + likeness[2, 3] > likeness[0, 2] + likeness[1, 3]


@pytest.fixture
def looks(monkeypatch):
    """In SigLIP's place, an encoder that gives the colour of a view's middle. Its third panorama interrupts it."""
    seen = []

    class Colours(Encoder):
        view_pixels = 15

        def encode(self, views):
            seen.append(views)
            if len(seen) == 3:
                raise KeyboardInterrupt
            return views[:, :, 7, 7].repeat(1, 256)

    monkeypatch.setitem(ENCODERS, SIGLIP, Colours)
    return seen


@pytest.fixture
def flat(tmp_path):
    return imported(photos(tmp_path / "tour", positions_csv=CLEAN), tmp_path / "root")


def test_features_resume_stay_out_of_the_data_root_and_follow_their_panorama(cli, looks, flat, tmp_path):
    root = tmp_path / "root"
    command, before = ("data", "features", "--data", root, "--encoder", SIGLIP), set(root.rglob("*"))
    with pytest.raises(KeyboardInterrupt):
        precompute.perceive(flat, SIGLIP)
    assert (cli(*command)[0], len(looks), set(root.rglob("*"))) == (0, len(PLACES) + 1, before)
    features = World(root).building("flat").features(SIGLIP, "hall")
    np.testing.assert_allclose(features[[12, 15, 30], :3], [(0, 1, 0), (1, 0, 0), (0, -0.87, 0.5)], atol=0.05)
    save(sphere().rotate(180), flat.panorama("hall"))
    with pytest.raises(NotFoundError, match=f"evolvenav data features --encoder {SIGLIP}"):
        World(root).building("flat").features(SIGLIP, "hall")
    assert (cli(*command, "--out", features_file(root, SIGLIP))[0], len(looks)) == (0, len(PLACES) + 2)
    shutil.rmtree(root / "buildings" / "flat" / "panoramas")
    assert World(root).building("flat").features(SIGLIP, "hall")[30, 2] == pytest.approx(-0.5, abs=0.05)
    assert "exists already" in cli(*command, "--out", features_file(root, SIGLIP))[2]


@pytest.mark.parametrize("is_writable", [True, False])
def test_cached_words_are_seen_and_go_into_a_folder_that_can_take_them(cli, flat, tmp_path, monkeypatch, is_writable):
    monkeypatch.setattr(os, "access", lambda _, mode: is_writable or mode != os.W_OK)  # root may write anywhere
    with pytest.raises(NotFoundError, match=r"captions\.json is missing.*evolvenav data features"):
        flat.captions("hall")
    for viewpoint in PLACES:
        flat.store.cache_tags(viewpoint, 8 * (Slot("rug", viewpoint, ""),))
        flat.store.cache_embeddings(viewpoint, np.ones(EMBEDDINGS_SHAPE, np.int8))
    assert cli("data", "features", "--data", tmp_path / "root")[0] == 0
    assert World(tmp_path / "root").building("flat").captions("study")[7] == ("rug", "study", "")
    assert flat.store.captions_file.exists() == flat.store.embeddings_file.exists() == is_writable


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--encoder", "clip"], "no image encoder 'clip'"),
        (["--encoder", SIGLIP], "4 of 4 buildings have no panoramas"),
        (["--out", "x.hdf5"], "needs an --encoder"),
    ],
)
def test_features_that_cannot_be_made_are_refused(cli, root, options, cause):
    status, _, err = cli("data", "features", "--data", root, *options)
    assert status == 2
    assert cause in err
