import json
import math
from itertools import pairwise

import pytest

from evolvenav_world.datasets.cvdn import CVDN
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.env.layout import Layout, Viewpoint


@pytest.fixture
def corridor():
    """Five viewpoints in a line, 2 m apart."""
    viewpoints = [
        Viewpoint(
            id=id, position=(0, 2 * n, 0), neighbors=[other for m, other in enumerate("abcde") if abs(m - n) == 1]
        )
        for n, id in enumerate("abcde")
    ]
    return Building("corridor", Layout(name="", viewpoints=viewpoints), dict)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("abcd", {"tl": 6, "ne": 0, "sr": 100, "osr": 100, "spl": 100, "ndtw": 100, "sdtw": 100, "gp": 6}),
        ("abcde", {"tl": 8, "ne": 2, "sr": 100, "spl": 75, "ndtw": 100 * math.exp(-2 / 12), "gp": 4}),
        ("abcb", {"tl": 6, "ne": 4, "sr": 0, "osr": 100, "spl": 0, "sdtw": 0, "gp": 2}),
        ("a", {"tl": 0, "ne": 6, "osr": 0, "ndtw": 100 * math.exp(-12 / 12), "gp": 0}),
    ],
)
def test_scores_worked_by_hand(corridor, path, expected):
    scores = CVDN().score(corridor, Episode("1", "corridor", "Go.", 0, tuple("abcd"), ("d",)), path)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(("dataset", "key", "kind"), [("r2r", "instr_id", str), ("cvdn", "inst_idx", int)])
def test_eval_writes_a_leaderboard_file_that_scores_the_same(figures, root, world, tmp_path, dataset, key, kind):
    split, out = ("--dataset", dataset, "--split", "val_unseen", "--data", root), tmp_path / "results.json"
    scores = figures("eval", *split, "--out", out, "--explain", 0)
    scores = {name: value for name, value in scores.items() if not name.startswith("confidence_")}  # no file holds it
    assert scores == figures("score", out, *split)
    assert set(scores) - {"gp"} == {"episodes", "tl", "ne", "sr", "osr", "spl", "ndtw", "sdtw"}
    assert ("gp" in scores) == (dataset == "cvdn")
    episodes, links = world.episodes(dataset, "val_unseen").values(), world.building("elm").links
    for row, episode in zip(json.loads(out.read_text()), episodes, strict=True):
        assert row[key] == kind(episode.id)
        assert row["trajectory"][0] == [episode.start, episode.heading_rad, 0]
        for (here, _, _), (there, heading_rad, _) in pairwise(row["trajectory"]):
            assert heading_rad == links[here][there].heading_rad


def test_the_test_split_can_be_submitted(figures, root, tmp_path):
    out = tmp_path / "submission.json"
    assert figures("eval", "--dataset", "r2r", "--split", "test", "--data", root, "--out", out).keys() == {
        "episodes", "explained_moves", "true_directions", "seen_landmarks", "repeated_landmarks",
    }  # fmt: skip
    assert len(json.loads(out.read_text())) == 6


def test_turning_on_the_spot_and_repeated_rows_change_no_score(figures, root, world, tmp_path, caplog):
    episodes = world.episodes("r2r", "val_unseen").values()
    rows = [{"instr_id": e.id, "trajectory": [[v, turn, 0] for v in e.path for turn in (0, 1)]} for e in episodes]
    file = tmp_path / "results.json"
    file.write_text(json.dumps([*rows, rows[0] | {"trajectory": rows[0]["trajectory"][:1]}]), encoding="utf-8-sig")
    scores = figures("score", file, "--dataset", "r2r", "--data", root)
    assert (scores["episodes"], scores["spl"], scores["ndtw"]) == pytest.approx((6, 100, 100))
    assert "repeat an episode" in caplog.text
