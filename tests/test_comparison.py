"""Reading a failure: the expert's moves, and two agents episode by episode. And search, which finds the episode."""

import math
import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolvenav_backend.search import WordSearch
from evolvenav_world.evaluation.comparison import compare
from evolvenav_world.evaluation.expert import expert_moves
from evolvenav_world.evaluation.leaderboard import format_results
from servers import TYPED, step


def results(world, arrives, dataset="r2r"):
    """A file that follows the reference path in the episodes with these numbers, and stays put in the others."""
    episodes = enumerate(world.episodes(dataset, "val_unseen").values())
    return format_results(
        world, dataset, "val_unseen", {e.id: e.path[: None if n in arrives else 1] for n, e in episodes}
    )


def test_the_expert_keeps_to_the_reference_and_arrives_from_anywhere(world):
    for building, episode in world.tasks("demo", "val_unseen")[::20]:
        moves = expert_moves(building, episode.path, episode.goals)
        for start in building.positions:
            path = [start]
            while moves[path[-1]] != path[-1] and len(path) <= len(moves):
                path.append(moves[path[-1]])
            building.edges_of(path)
            assert path[-1] in episode.goals
            assert start != episode.start or tuple(path) == episode.path[: len(path)]


def test_the_interval_is_paired_and_as_wide_as_theory_says():
    rng = random.Random(0)
    first = {str(n): {"sr": 100.0 * (n < 200), "tl": rng.uniform(0, 99)} for n in range(400)}
    second = {id: {"sr": 100.0 * (int(id) < 100), "tl": row["tl"] + 1} for id, row in reversed(first.items())}
    comparison = compare(first | {"alone": first["0"]}, second)
    sr, tl = comparison.differences.values()
    assert (comparison.episodes, len(comparison.wins), comparison.losses, sr.mean) == (400, 100, [], 25)
    assert (sr.high - sr.low) / 2 == pytest.approx(196 * math.sqrt(0.25 * 0.75 / 400), rel=0.1)
    assert (tl.low, tl.high) == pytest.approx((-1, -1))


def test_score_and_the_api_give_one_comparison(client, cli, figures, world, root, tmp_path):
    files = [tmp_path / "a.json", tmp_path / "b.json"]
    for file, arrives in zip(files, ({1, 2}, {2, 3}), strict=True):
        file.write_text(results(world, arrives))
    first, second = (client.post("/results", content=file.read_bytes()).json()["id"] for file in files)
    command = ("score", *files, "--dataset=r2r", f"--data={root}")
    comparison = figures(*command)
    assert (comparison["wins"], comparison["losses"]) == (["1_0"], ["3_0"])
    assert client.get(f"/results/{first}/against/{second}").json() == comparison
    assert f"Only {files[1]} succeeds in 1\n  3_0" in cli(*command)[1]
    lost = client.get("/episodes", params={"results": first, "against": second, "outcome": "failure"}).json()
    assert [episode["id"] for episode in lost["episodes"]] == ["3_0"]
    dialogs = client.post("/results", content=results(world, {0}, "cvdn")).json()["id"]
    assert "for one split" in client.get(f"/results/{first}/against/{dialogs}").json()["detail"]


@given(st.lists(st.text("abüÉßñ厨'", min_size=1), min_size=1), st.randoms())
def test_a_text_is_found_by_its_words_in_any_order_case_spacing_and_unicode_form(words, rng):
    query = unicodedata.normalize("NFD", " ".join(rng.sample(words, len(words))).upper())
    assert WordSearch(query).finds("  ".join(words))
    assert not WordSearch(f"{query} z").finds("  ".join(words))


def test_runs_are_found_by_words_and_ids_and_a_dialogs_has_its_goal_progress(client):
    typed = step(client, **TYPED | {"instruction": "Ins BÜRO, dann links."})
    dialog = step(client, dataset="cvdn", split="val_unseen", episode="4", choose="stop")
    for search, answer in (("links büro", typed), ("cvdn 4", dialog)):
        [run] = client.get("/runs", params={"search": search}).json()["runs"]
        assert (run["run_id"], run["progress"]) == (answer["run_id"], 0 if answer is dialog else None)
