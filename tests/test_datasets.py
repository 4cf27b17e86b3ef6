"""Datasets, other projects' files and result files, on a row of five viewpoints 4 m apart."""

import io
import json
import zipfile
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import write_json
from evolvenav_training.data.examples import without_loops
from evolvenav_training.data.mixture import DatasetMixture
from evolvenav_training.recipe import load_recipe
from evolvenav_world.datasets.dataset import Dataset
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DATASETS
from evolvenav_world.datasets.reverie import boxes_from_archive
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.leaderboard import find_split, format_results, score_results
from evolvenav_world.evaluation.results import MAX_TRAJECTORY, ResultFile, read_results
from evolvenav_world.world import World

GRAPH = [
    {"image_id": id, "pose": [1, 0, 0, 0, 0, 1, 0, 4 * n, 0, 0, 1, 0, 0, 0, 0, 1], "included": True}
    | {"unobstructed": [abs(m - n) == 1 for m in range(5)]}
    for n, id in enumerate("vwxyz")
]
PLACE = {"path_id": 8, "scan": "line", "heading": 0.5, "path": list("vwx")}
R2R = PLACE | {"instructions": ["Go on."]}
REVERIE = PLACE | {"path": list("vwxy"), "objId": 3, "instructions": ["Dust the lamp."]}
BOXES = {f"line_{id}": {"3": {"visible_pos": views}} for id, views in {"w": [], "x": [4], "y": [0]}.items()}
DIALOG = {"inst_idx": 8, "scan": "line", "target": "lamp", "start_pano": {"pano": "v", "heading": 0}}
DIALOG |= {"dialog_history": [], "planner_path": list("vwxy"), "end_panos": list("yz")}
OWN = {"id": 1, "building": "line", "instruction": "Go on.", "heading_rad": 0, "path": list("vwx"), "goals": ["x"]}


def make(root, files):
    for name, content in files.items():
        write_json(root / name, content)
    return root


@pytest.fixture
def line(tmp_path):
    return make(tmp_path / "line", {"connectivity/line_connectivity.json": GRAPH, "R2R/R2R_val_unseen.json": [R2R]})


@pytest.fixture
def score(cli, line, tmp_path):
    def run(paths, *options):
        write_json(tmp_path / "out.json", [{"instr_id": id, "trajectory": list(path)} for id, path in paths.items()])
        return cli("score", tmp_path / "out.json", "--data", line, "--json", *options)

    return run


def metrics(root, dataset, paths, split="val_unseen", names=("ne", "sr", "osr", "spl")):
    found = score_results(World(root), dataset, split, ResultFile(paths)).metrics
    return [found[name] for name in names]


@pytest.mark.parametrize(
    ("path", "expected"),
    [("vwx", [0, 100, 100, 100]), ("vwxyx", [0, 100, 100, 75]), ("vwxyz", [4, 0, 100, 0]), ("vw", [4, 0, 0, 0])],
)
def test_reverie_succeeds_where_the_object_is_visible(line, path, expected):
    make(line, {"REVERIE/REVERIE_val_unseen.json": [REVERIE], "REVERIE/BBoxes.json": BOXES})
    assert metrics(line, "reverie", {"8_3_0": path}) == expected


def test_reveries_boxes_may_be_a_folder_or_come_from_an_archive(line, tmp_path):
    files = {f"REVERIE/BBox/{place}.json": {place[-1]: boxes} for place, boxes in BOXES.items()}
    make(line, files | {"REVERIE/REVERIE_val_unseen.json": [REVERIE]})
    assert World(line).episode("reverie", "val_unseen", "8_3_0").goals == ("x", "y")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in (files | {"REVERIE/other.json": []}).items():
            archive.writestr(name.replace("REVERIE/", "repo/data/"), json.dumps(content))
    (tmp_path / "repo.zip").write_bytes(buffer.getvalue())
    assert json.loads(boxes_from_archive(tmp_path / "repo.zip")) == BOXES


def test_reveries_test_split_needs_no_boxes(line):
    row = {"id": "21", "scan": "line", "heading": 0, "path": ["v"], "instructions": ["Dust the lamp."]}
    make(line, {"REVERIE/REVERIE_test.json": [row], "REVERIE/REVERIE_val_seen.json": [REVERIE]})
    rows = json.loads(format_results(World(line), "reverie", "test", {"21_0": "v"}))
    assert rows == [{"instr_id": "21_0", "trajectory": [["v", 0, 0]], "predObjId": None}]
    assert find_split(World(line), {"21_0": "v"}) == ("reverie", "test")
    with pytest.raises(UserError, match=r"BBoxes\.json is missing"):
        find_split(World(line), {"8_3_0": "v"})


@pytest.mark.parametrize("planner_path", ["vwxy", "vw"])
def test_a_dialogs_room_counts_for_goal_progress_alone(line, planner_path):
    make(line, {"CVDN/val_unseen.json": [DIALOG | {"planner_path": list(planner_path)}]})
    assert metrics(line, "cvdn", {"8": "vwxyz"}, names=("ne", "sr", "osr", "spl", "gp")) == [4, 0, 100, 0, 12]


def test_a_dialog_keeps_its_turns(line):
    make(line, {"CVDN/val_unseen.json": [DIALOG | {"dialog_history": [{"role": "navigator", "message": "1\nA: 2"}]}]})
    episode = World(line).episode("cvdn", "val_unseen", "8")
    assert [(turn.role, turn.text) for turn in episode.dialog[1:]] == [("navigator", "1\nA: 2")]


@pytest.mark.parametrize(
    ("data", "dataset", "id"),
    [("R2R", "r2r", "8_0"), (".", "r2r", "8_0"), ("REVERIE", "reverie", "8_3_0"), (".", "reverie", "8_3_0"),
     ("CVDN", "cvdn", "8")],
)  # fmt: skip
def test_duets_folders_are_data_roots(tmp_path, data, dataset, id):
    files = {"R2R/connectivity/line_connectivity.json": GRAPH, "R2R/annotations/R2R_val_unseen_enc.json": [R2R]}
    files |= {"REVERIE/annotations/REVERIE_val_unseen_enc.json": [REVERIE], "REVERIE/annotations/BBoxes.json": BOXES}
    make(tmp_path, files | {"CVDN/annotations/val_unseen_enc.json": [DIALOG]})
    path = "vwx" if dataset == "r2r" else "vwxy"
    assert metrics(tmp_path / data, dataset, {id: path}) == [0, 100, 100, 100]


@pytest.mark.parametrize(
    "rows",
    [
        [PLACE | {"instr_id": "8_0", "instruction": "One."}, PLACE | {"instr_id": "8_1", "instruction": "Two."}],
        [PLACE | {"instruction": "One."}, PLACE | {"instruction": "Two."}],
        [PLACE | {"instr_id": "8_1", "instructions": ["Two."]}, PLACE | {"instr_id": "8_0", "instructions": ["One."]}],
        [PLACE | {"path_id": "8", "instructions": ["One.", "Two."]}],
    ],
)
def test_annotations_may_have_a_row_for_each_instruction(line, rows):
    episodes = World(make(line, {"R2R/R2R_val_unseen.json": rows})).episodes("r2r", "val_unseen")
    assert {id: episode.instruction for id, episode in episodes.items()} == {"8_0": "One.", "8_1": "Two."}


def test_annotations_and_results_may_be_json_lines(figures, line):
    rows = [PLACE | {"instr_id": id, "instruction": "Go.", "trajectory": list("vwx")} for id in ("8_0", "8_1")]
    (file := line / "R2R" / "R2R_lines_enc.jsonl").write_text("".join(f"{json.dumps(row)}\r\n\n" for row in rows))
    scores = figures("score", file, "--dataset", "r2r", "--split", "lines", "--data", line)
    assert (scores["episodes"], scores["spl"]) == (2, 100)


def test_a_split_may_have_any_name(line):
    make(line, {"R2R/R2R_my_part_enc.json": [R2R | {"path_id": 9}], "buildings/b/episodes_night.json": [OWN]})
    assert metrics(line, "r2r", {"9_0": "vwx"}, "my_part") == [0, 100, 100, 100]
    assert metrics(line, "demo", {"1": "vwx"}, "night") == [0, 100, 100, 100]
    assert find_split(World(line), {"9_0": "vwx"}) == ("r2r", "my_part")


@pytest.mark.parametrize(("rows", "options", "id"), [([OWN], (), "1"), ([R2R], ("--dataset", "R2R"), "8_0")])
def test_an_episode_file_is_evaluated_and_scored(figures, score, line, tmp_path, rows, options, id):
    write_json(tmp_path / "mine.json", rows)
    options = ("--episodes", tmp_path / "mine.json", *options)
    assert json.loads(score({id: "vwxyx"}, *options)[1])["spl"] == 50
    assert figures("eval", "--data", line, "--floor", "random", *options)["tl"] == 8


def test_a_new_dataset_is_one_class(line, monkeypatch):
    class Near(Dataset):
        name, folders, file_names, success_radius_m = "near", ("near",), ("{split}.txt",), 5.0

        def read(self, file, root):
            return [Episode("1", "line", file.read_text(), 0.0, tuple("vwx"), ("x",))]

    monkeypatch.setitem(DATASETS, "near", Near())
    assert metrics(make(line, {"near/val_unseen.txt": "Go on."}), "near", {"1": "vw"}) == [4, 100, 100, 100]


@given(st.dictionaries(st.sampled_from(["1_0", "2_1", "7"]), st.permutations("vwxyz")), st.data())
def test_every_form_of_a_result_file_gives_the_same_paths(tmp_path_factory, paths, data):
    forms = [list, lambda path: [[v, 0.5, None] for v in path for _ in range(2)], lambda path: [path[:1], [], path[1:]]]
    trajectories = {id: data.draw(st.sampled_from(forms))(path) for id, path in paths.items()}
    rows = {id: {"instr_id": id, "trajectory": trajectory} for id, trajectory in trajectories.items()}
    bare = {id: {"trajectory": trajectory} for id, trajectory in trajectories.items()}
    file = tmp_path_factory.getbasetemp() / "forms.json"
    for content in (list(rows.values()), rows, bare, trajectories):
        write_json(file, content)
        assert read_results(file) == ResultFile(paths)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (3, "neither a list"),
        ([{"trajectory": []}], "neither 'instr_id' nor 'inst_idx'"),
        ({"1_0": {"path": ["v"]}}, "trajectory: Field required"),
        ({"1_0": [[4, 0, 0]]}, "entry 0 is not a viewpoint's id"),
        ({"1_0": ["v"] * (MAX_TRAJECTORY + 1)}, "which is the limit"),
    ],
)
def test_a_bad_result_file_is_refused_by_its_cause(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read_results(make(tmp_path, {"bad.json": content}) / "bad.json")


def test_results_of_another_split_need_partial(score, caplog):
    paths = {"8_0": "vwx", "5_0": "z"}
    assert "'5_0': --partial" in score(paths, "--dataset", "r2r")[2]
    assert json.loads(score(paths, "--dataset", "r2r", "--partial")[1])["episodes"] == 1
    assert "no episode of r2r val_unseen, such as '5_0'" in caplog.text


@pytest.mark.parametrize(
    ("paths", "status", "said"),
    [
        ({"8_0": "vw", "8_1": "v"}, 0, '{"episodes": 2}'),
        ({"8_0": "vx", "8_1": "v"}, 2, "episode 8_0: the move from v to x is no edge"),
        ({"8_0": "w", "8_1": "vq"}, 2, "does not begin at the start, v (2 trajectories are not valid)"),
        ({"8_0": "v"}, 2, "no result, such as 8_1"),
    ],
)
def test_a_test_submission_is_checked(score, line, paths, status, said):
    make(line, {"R2R/R2R_test.json": [PLACE | {"path": ["v"], "instructions": ["One.", "Two."]}]})
    answer = score(paths, "--dataset", "r2r", "--split", "test")
    assert (answer[0], said in answer[1] + answer[2]) == (status, True)


@given(st.lists(st.sampled_from("vwxyz"), min_size=1))
def test_a_path_without_its_loops_keeps_its_ends_and_makes_no_new_move(path):
    kept = without_loops(tuple(path))
    assert (kept[0], kept[-1], len(set(kept))) == (path[0], path[-1], len(kept))
    assert set(pairwise(kept)) <= set(pairwise(path))


def test_training_draws_from_reverie_and_from_an_episode_file(line):
    files = {"REVERIE/REVERIE_train.json": [REVERIE | {"path": list("vwxyx")}], "REVERIE/BBoxes.json": BOXES}
    make(line, files | {"mine.json": [OWN | {"path": list("vwvwx")}]})
    settings = [f"data={line}", f"episodes={line}/mine.json", "mix={r2r: 0, reverie: 1, own: 1}", "batch_episodes=9"]
    mixture = DatasetMixture(load_recipe("paper-stage1", [*settings, "validation_split=null"]))
    drawn = {(each.source, each.episode.path, each.aim) for each in mixture.batch(0, 0, Random(0))}
    assert drawn == {("reverie", tuple("vwx"), ("x", "y")), ("own", tuple("vwx"), ("x",))}


class TestTheServer:
    @pytest.fixture
    def root(self, line):
        files = {"R2R/R2R_val_unseen.json": [PLACE | {"instructions": ["Go on."] * 4}], "CVDN/val_seen.json": [DIALOG]}
        return make(line, files | {"REVERIE/REVERIE_val_seen.json": [REVERIE], "R2R/R2R_aug.json": [R2R]})

    def test_it_counts_what_score_counts(self, client, score):
        paths = {f"8_{index}": list("vwx") for index in range(4)}
        added = client.post("/results", json=paths).json()
        listed = [
            client.get("/episodes", params=by).json()["total"] for by in ({"dataset": "r2r"}, {"results": added["id"]})
        ]
        assert [added["episodes"], *listed, json.loads(score(paths, "--dataset", "r2r")[1])["episodes"]] == [3] * 4
        assert added["warnings"] == [
            "1 of the results are for episodes that r2r val_unseen does not score, such as 8_3"
        ]
        assert client.get("/episodes", params={"search": "8_3"}).json()["total"] == 1

    def test_it_says_what_success_is_measured_to(self, client, root):
        make(root, {"REVERIE/BBoxes.json": BOXES})
        answers = [client.get(f"/episodes/{key}").json() for key in ("cvdn/val_seen/8", "reverie/val_seen/8_3_0")]
        assert [(each["destinations"], each["success_radius"]) for each in answers] == [(["y"], 3), (["x", "y"], 0)]
