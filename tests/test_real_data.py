"""Against Matterport3D, and other people's results on it. These skip without EVOLVENAV_TEST_DATA."""

import json
import math

import pytest

from evolvenav_world.env.geometry import VIEW_ANGLES_RAD, wrap
from evolvenav_world.world import World


@pytest.fixture(scope="module")
def mp3d(real_data):
    return World(real_data / "mp3d")


def test_neighbors_and_angles_are_the_simulators(real_data, mp3d):
    files = sorted((real_data / "oracles" / "navigable").glob("*_navigable.json"))
    assert len(files) == 11
    for file in files:
        building = mp3d.building(file.name.removesuffix("_navigable.json"))
        oracle = json.loads(file.read_text())
        assert {v: set(links) for v, links in building.links.items()} == {v: set(oracle[v]) for v in oracle}
        for here, links in building.links.items():
            for there, link in links.items():
                theirs, (heading_rad, elevation_rad) = oracle[here][there], VIEW_ANGLES_RAD[link.view]
                off_centre_rad = math.hypot(wrap(link.heading_rad - heading_rad), link.elevation_rad - elevation_rad)
                assert wrap(link.heading_rad - theirs["heading"]) == pytest.approx(0, abs=1e-3)
                assert (link.elevation_rad, link.distance_m, off_centre_rad) == pytest.approx(
                    (theirs["elevation"], theirs["distance"], theirs["ang_dis"]), abs=1e-3
                )


def test_every_episode_opens(mp3d):
    counts = {split: len([mp3d.episode(*split, id) for id in mp3d.episodes(*split)]) for split in mp3d.splits}
    assert (counts["r2r", "train"], counts["r2r", "val_unseen"], counts["cvdn", "val_unseen"]) == (14039, 2349, 907)
    assert [counts["reverie", split] for split in ("train", "val_seen", "val_unseen")] == [10290, 1423, 3521]


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        ("navillm_r2r_val_unseen", ["r2r"], {"episodes": 2349, "tl": 13.110, "ne": 3.478, "sr": 67.348, "osr": 77.650,
                                             "spl": 59.014, "ndtw": 67.730, "sdtw": 56.721}),
        ("navgpt_r2r_100", ["r2r", "--partial"], {"episodes": 100, "tl": 18.350, "ne": 7.456, "sr": 21, "osr": 46,
                                                  "spl": 13.783, "ndtw": 32.822, "sdtw": 14.805}),
        ("seq2seq_cvdn_val_unseen", ["cvdn"], {"episodes": 907, "gp": 1.878, "tl": 9.572}),
    ],
)  # fmt: skip
def test_published_results_get_their_scores(figures, real_data, file, options, expected):
    scores = figures(
        "score", real_data / "oracles" / f"{file}.json", "--data", real_data / "mp3d", "--dataset", *options
    )
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=5e-4)


def test_the_shipped_agent_on_r2r(figures, real_data):
    scores = figures("eval", "--dataset", "r2r", "--split", "val_unseen", "--data", real_data / "mp3d")
    assert scores["episodes"] == 2349
    assert scores["sr"] >= 57.7
    assert scores["spl"] >= 49
    assert scores["true_directions"] >= 99
    assert scores["seen_landmarks"] >= 85


def test_the_agent_of_release_0_1_on_reverie(figures, real_data, released_folder):
    options = ("--data", real_data / "mp3d", "--checkpoint", released_folder, "--explain", 0)
    scores = figures("eval", "--dataset", "reverie", *options)
    expected = {"episodes": 3521, "tl": 10.43, "sr": 17.30, "osr": 18.69, "spl": 13.64}
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=0.1)
