"""The embeddings that are kept with a building, and the phrases that are matched against them."""

import shutil

import numpy as np
import pytest

from evolvenav_model.perception.matches import match
from evolvenav_model.perception.pixel_matches import match_pixels
from evolvenav_model.perception.siglip import embed_jpeg
from evolvenav_model.perception.tagger import tag
from evolvenav_world.env.walk import panorama_at
from evolvenav_world.errors import UserError
from evolvenav_world.views.captions import Slot, write_captions
from evolvenav_world.views.embeddings import (
    EMBEDDINGS,
    EMBEDDINGS_SHAPE,
    quantized,
    read_embeddings,
    unit_vectors,
    write_embeddings,
)
from evolvenav_world.world import World
from tours import imported, save, sphere

VECTORS = np.random.default_rng(0).standard_normal(EMBEDDINGS_SHAPE)
STORED = quantized(VECTORS)
YELLOW_BED, OTHER_BEDS = "v09", ("v08", "v10", "v14", "v24", "v26")  # in alder


def cosines(first, second):
    return (unit_vectors(first) * unit_vectors(second)).sum(-1)


def test_embeddings_come_back_as_written_under_any_viewpoints_name(tmp_path):
    written = {name: np.roll(STORED, n) for n, name in enumerate(["v01", "file", "v01.npy", "the hall", "厨房"])}
    write_embeddings(path := tmp_path / "embeddings.npz", written)
    np.testing.assert_equal(read_embeddings(path), written)
    assert cosines(STORED, VECTORS).min() > 0.999


def as_one_array(path):
    with path.open("wb") as file:
        np.save(file, STORED)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_text("version https://git-lfs"),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.write_bytes(path.read_bytes()[:40] + b"\xff" * 60 + path.read_bytes()[100:]),
        lambda path: np.savez(path, v01=STORED[:4]),
        lambda path: np.savez(path, v01=STORED * 0),
        lambda path: np.savez(path, v01=VECTORS * np.nan),
        lambda path: np.savez(path, v01=np.array([{}])),
        as_one_array,
    ],
)
def test_a_malformed_file_is_named(tmp_path, spoil):
    write_embeddings(path := tmp_path / "embeddings.npz", {"v01": STORED})
    spoil(path)
    with pytest.raises(UserError, match=r"embeddings\.npz (is malformed|has shape)"):
        read_embeddings(path)


def test_the_demos_embeddings_and_captions_are_what_the_code_gives(world):
    alder = world.building("alder")
    stored = alder.store.embeddings(YELLOW_BED)
    assert cosines(embed_jpeg(alder.panorama(YELLOW_BED).read_bytes()), stored).min() > 0.98
    assert cosines(alder.store.embeddings(OTHER_BEDS[0]), stored).mean() < 0.9
    ours, theirs = (sum(slots, ()) for slots in (tag(stored), alder.captions(YELLOW_BED)))
    assert sum(new != old for new, old in zip(ours, theirs, strict=True)) <= 2  # a score may lie on its threshold


def test_the_yellow_bed_beats_the_other_beds_and_loses_as_a_blue_one(world):
    alder, phrases = world.building("alder"), ["yellow bed", "blue bed"]
    best = {v: match_pixels(alder.store.embeddings(v), phrases).max((1, 2)) for v in (YELLOW_BED, *OTHER_BEDS)}
    assert best[YELLOW_BED][0] > max(best[viewpoint][0] for viewpoint in OTHER_BEDS) + 1
    assert best[YELLOW_BED][1] < max(best[viewpoint][1] for viewpoint in OTHER_BEDS) - 1


def test_a_phrases_matches_do_not_depend_on_the_other_phrases(world):
    stored, phrases = world.building("alder").store.embeddings(YELLOW_BED), ["bedroom", "yellow bed", "厨房"]
    alone = [match_pixels(stored, [phrase])[0] for phrase in phrases]
    np.testing.assert_allclose(match_pixels(stored, phrases), alone, atol=1e-3)


def test_a_building_of_release_0_1_is_matched_from_its_photos_until_it_gets_embeddings(cli, world, tmp_path):
    save(sphere(), tmp_path / "tour" / "only.jpg")
    (tmp_path / "tour" / "positions.csv").write_text("photo,x,y\nonly,0,0\n")
    old, root = imported(tmp_path / "tour", tmp_path / "root", "old"), tmp_path / "root"
    shutil.copy(world.building("alder").panorama(YELLOW_BED), old.panorama("only"))
    write_captions(old.store.captions_file, {"only": 8 * (Slot("rug", "as it was", ""),)})
    captions = old.store.captions_file.read_bytes()

    before = panorama_at(World(root).building("old"), "only", 0.0, ("words", EMBEDDINGS))
    status, _, err = cli("data", "features", "--data", root)
    after = panorama_at(World(root).building("old"), "only", 0.0, ("words", EMBEDDINGS))
    assert (status, "read already" in err) == (0, False)
    assert (before.embeddings, after.image) == (None, None)
    np.testing.assert_allclose(*(match(each, ["yellow bed"], {}) for each in (before, after)), atol=0.05)
    assert list(read_embeddings(old.store.embeddings_file)) == ["only"]
    assert old.store.captions_file.read_bytes() == captions
    assert "read already" in cli("data", "features", "--data", root)[2]
