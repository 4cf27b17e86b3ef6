"""A data root as NaviLLM's users have it, and `evolvenav data fetch`, `check` and `landmarks`."""

import hashlib
import json
import multiprocessing
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import h5py
import httpx2
import numpy as np
import pytest

from conftest import write_json
from evolvenav_world.datasets import public
from evolvenav_world.datasets.dataset import PublicFile
from evolvenav_world.datasets.reverie import boxes_from_archive, compact_rows
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.views.features import EVA, SIGLIP, features_file, write_features
from evolvenav_world.views.landmarks import landmarks_seen
from evolvenav_world.views.phrases import kept_phrases, phrases_file, write_phrases
from evolvenav_world.world import World


@pytest.fixture
def copy(root, tmp_path):
    return shutil.copytree(root, tmp_path / "root")


def test_navillms_features_are_read_once_and_in_worker_processes(copy):
    stored = np.random.default_rng(0).normal(size=(2, 36, 1030))
    features_file(copy, EVA).parent.mkdir()
    with h5py.File(features_file(copy, EVA), "w") as file:
        for viewpoint, values in zip(("v01", "v02"), stored, strict=True):
            file.create_dataset(f"elm_{viewpoint}", data=values, compression="gzip")
    elm, context = World(copy).building("elm"), multiprocessing.get_context("fork")
    np.testing.assert_array_equal(elm.features(EVA, "v01"), stored[0, :, :1024].astype(np.float32))
    assert elm.features(EVA, "v01") is elm.features(EVA, "v01")
    worker = context.Process(
        target=lambda: np.testing.assert_allclose(elm.features(EVA, "v02"), stored[1, :, :1024], 1e-6)
    )
    worker.start()
    worker.join(30)
    assert worker.exitcode == 0
    with pytest.raises(NotFoundError, match=f"lacks it.*evolvenav data features --encoder {EVA}"):
        elm.features(EVA, "v03")


def test_another_encoders_features_are_never_returned(copy):
    write_features(features_file(copy, EVA), EVA, [("elm", "v01", np.ones((36, 1024)))])
    with pytest.raises(NotFoundError, match=f"no features of {SIGLIP}"):
        World(copy).building("elm").features(SIGLIP, "v01")
    shutil.copy(features_file(copy, EVA), features_file(copy, SIGLIP))
    with pytest.raises(UserError, match=f"holds features of {EVA}"):
        World(copy).building("elm").features(SIGLIP, "v01")
    write_features(features_file(copy, SIGLIP), SIGLIP, [("elm", "v01", np.ones((36, 1024)))])
    with pytest.raises(UserError, match=r"has shape \(36, 1024\)"):
        World(copy).building("elm").features(SIGLIP, "v01")


def test_landmarks_come_from_their_folder_or_else_from_captions(copy):
    phrases = ["a Sofa", "the wood floor", "wallpaper", "the  sofa", "a floor lamp", "walls", "it", "an oven", "a room"]
    write_phrases(phrases_file(copy / "t2t_landmarks", "elm", "v01"), [[]] * 35 + [phrases])
    elm, ash = World(copy).building("elm"), World(copy).building("ash")
    assert (elm.landmarks("v01", 35), elm.landmarks("v01", 0)) == (["sofa", "wallpaper", "floor lamp", "oven"], [])
    assert ash.landmarks("v01", 14) == landmarks_seen(ash.captions("v01"), 14) != []
    with pytest.raises(NotFoundError, match=r"elm_v02\.json is missing"):
        elm.landmarks("v02", 0)


def test_navillms_names_for_r2r_give_the_same_episodes(world, copy):
    (copy / "R2R" / "R2R_val_unseen.json").rename(copy / "R2R" / "R2R_val_unseen_enc.json")
    (copy / "R2R" / "R2R_train.json").rename(copy / "R2R" / "FGR2R_train.json")
    assert World(copy).splits == world.splits
    assert all(World(copy).episodes("r2r", s) == world.episodes("r2r", s) for s in ("train", "val_unseen"))


def test_each_move_gets_its_sub_instruction(copy):
    parts = [[["turn", "left"], ["pass", "the", "sofa"], ["go", "up"], ["stop"]], [["walk"]]]
    row = {"path_id": 7, "path": list("abcd"), "chunk_view": [[[1, 1], [1, 3], [3, 4], [4, 4]], [[1, 2]]]}
    write_json(copy / "R2R" / "FGR2R_train.json", [row | {"new_instructions": str(parts)}])
    assert World(copy).sub_instructions("train") == {"7_0": ["pass the sofa", "pass the sofa", "go up"]}
    write_json(copy / "R2R" / "FGR2R_train.json", [row | {"new_instructions": "exit()"}])
    with pytest.raises(UserError, match="new_instructions: this is not a Python literal"):
        World(copy).sub_instructions("train")


def test_real_sub_instructions_cover_their_paths(real_data):
    world = World(real_data / "mp3d")
    episodes, texts = world.episodes("r2r", "val_seen"), world.sub_instructions("val_seen")
    assert texts.keys() == {id for id, episode in episodes.items() if episode.scored}
    assert all(len(texts[id]) == len(episodes[id].path) - 1 for id in texts)


@pytest.fixture
def mirror(copy, tmp_path, monkeypatch):
    """A local server for a copy of the data root, whose files stand in for the public ones."""
    sums = {str(f.relative_to(copy)): hashlib.sha256(f.read_bytes()).hexdigest() for f in copy.glob("[cR]*/*")}
    files = [PublicFile(path, "", sha256) for path, sha256 in (sums | {"CVDN/val_unseen.json": None}).items()]
    monkeypatch.setattr("evolvenav.data.public_files", lambda datasets: files)
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=copy)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_nothing_is_fetched_before_the_terms_are_accepted(cli, mirror, tmp_path):
    status, _, err = cli("data", "fetch", "--data", tmp_path / "new", "--mirror", mirror)
    assert (status, (tmp_path / "new").exists()) == (2, False)
    assert "non-commercial research only" in err


def test_a_fetch_keeps_only_good_files_and_resumes(cli, world, root, copy, mirror, tmp_path):
    new = tmp_path / "new"
    command = ("data", "fetch", "--data", new, "--mirror", mirror, "--accept-terms")
    write_json(new / "captions" / "ash.json", "the user's own")
    write_json(copy / "R2R" / "R2R_train.json", [])
    (copy / "CVDN" / "val_unseen.json").write_text("<html>Sign in</html>")
    (copy / "captions" / "elm.json").unlink()
    status, _, err = cli(*command)
    assert status == 2
    assert "3 of 11 files failed" in err
    assert len([path for path in new.rglob("*") if path.is_file()]) == 9
    shutil.copytree(root, copy, dirs_exist_ok=True)
    assert cli(*command)[1].startswith("Downloaded 3 files.")
    assert World(new).episodes("r2r", "train") == world.episodes("r2r", "train")
    assert json.loads((new / "captions" / "ash.json").read_text()) == "the user's own"


def test_a_download_is_converted_before_its_checksum_is_taken(copy, mirror, tmp_path):
    (copy / "rows.json").write_text('[\n  {"a": 1}\n]')
    file = PublicFile("rows.json", f"{mirror}/rows.json", hashlib.sha256(b'[{"a":1}]').hexdigest(), compact_rows)
    with httpx2.Client() as client:
        public.download(client, file, tmp_path / "new")
        with pytest.raises(UserError, match="cannot be made into"):
            public.download(client, file._replace(convert=boxes_from_archive), tmp_path / "new")
    assert (tmp_path / "new" / "rows.json").read_text() == '[{"a":1}]'


def test_every_public_file_has_an_address():
    urls = {file.path: file.url for file in public.public_files()}
    assert len(set(urls.values())) == 2 * 90 + 4 + 2 + 4 + 5
    assert len(public.public_files(["reverie"])) == 2 * 90 + 5
    assert urls["CVDN/test_cleaned.json"] == "https://cvdn.dev/dataset/NDH/test_cleaned/test_cleaned.json"


def statuses(cli, root):
    status, out, _ = cli("data", "check", "--data", root, "--json")
    return status, {item: finding["status"] for item, finding in json.loads(out).items()}


def test_a_check_tells_present_from_missing_partial_and_broken(cli, copy):
    status, found = statuses(cli, copy)
    assert (status, found["r2r train"], found["captions"], found["r2r val_seen"]) == (0, "ok", "ok", "missing")
    edited = copy / "R2R" / "R2R_val_unseen.json"
    edited.write_text(edited.read_text().replace('"path": ["v', '"path": ["w', 1))
    (copy / "connectivity" / "ash_connectivity.json").write_text("[{")
    (copy / "captions" / "elm.json").unlink()
    write_features(features_file(copy, EVA), EVA, [("elm", "v01", np.ones((12, 1024)))])
    write_phrases(phrases_file(copy / "t2t_landmarks", "elm", "v01"), [[]] * 36)
    broken, partly = ("r2r val_unseen", "buildings", EVA), ("r2r train", "captions", "t2t_landmarks")
    assert statuses(cli, copy) == (1, found | dict.fromkeys(broken, "broken") | dict.fromkeys(partly, "partial"))
    assert "has no viewpoint 'w" in cli("data", "check", "--data", copy)[1]


def test_a_check_of_an_empty_folder_says_where_to_get_each_thing(cli, tmp_path):
    status, out, _ = cli("data", "check", "--data", tmp_path, "--json")
    assert status == 0
    assert all(finding["status"] == "missing" and finding["remedy"] for finding in json.loads(out).values())


def test_the_real_data_passes_the_check(cli, real_data):
    status, found = statuses(cli, real_data / "mp3d")
    assert (status, found["checksums"], found["captions"], found["cvdn val_seen"]) == (0, "ok", "ok", "ok")


@pytest.fixture(scope="module")
def nouns():
    pytest.importorskip("en_core_web_sm", reason="run `python -m spacy download en_core_web_sm`")
    from evolvenav_world.views.nouns import Nouns

    return Nouns("en_core_web_sm")


def test_a_caption_becomes_its_noun_phrases(nouns):
    captions = ["A room with two wooden chairs and a lamp on the floor, next to it.", ""]
    assert nouns(captions) == [["wooden chair", "lamp"], []]


def test_labels_from_captions_face_the_right_way_and_resume(cli, nouns, copy):
    slots = ["down: a rug\nmiddle: a wall\ntop: the ceiling"] * 8
    slots[2] = "down: a rug\nmiddle: a red piano\ntop: a fan"
    write_json(copy / "captions" / "elm.json", dict.fromkeys(World(copy).building("elm").positions, slots))
    write_phrases(phrases_file(copy / "t2t_landmarks", "elm", "v02"), [["mine"]] * 36)
    assert cli("data", "landmarks", "--data", copy, "--building", "elm", "--from-captions")[0] == 0
    elm = World(copy).building("elm")
    assert [elm.landmarks("v01", view) for view in (3, 12, 15, 27)] == [["rug"], [], ["red piano"], ["fan"]]
    assert elm.landmarks("v02", 15) == ["mine"]


def test_labels_from_pixels_are_written_for_every_view(cli, nouns, world, tmp_path):
    """With the real captioner's processor, and a model of its kind that is tiny and random."""
    from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

    name = "HuggingFaceTB/SmolVLM-256M-Instruct"
    config, shape = (
        AutoConfig.from_pretrained(name),
        {"hidden_size": 12, "intermediate_size": 8, "num_hidden_layers": 1},
    )
    config.vision_config.update(shape | {"num_attention_heads": 1})
    config.text_config.update(shape | {"num_attention_heads": 1, "num_key_value_heads": 1, "head_dim": 12})
    AutoModelForImageTextToText.from_config(config, dtype="float32").save_pretrained(tmp_path / "tiny")
    AutoProcessor.from_pretrained(name).save_pretrained(tmp_path / "tiny")
    *done, last = world.building("alder").positions
    for viewpoint in done:
        write_phrases(phrases_file(tmp_path, "alder", viewpoint), [[]] * 36)
    assert cli("data", "landmarks", "--building", "alder", "--out", tmp_path, "--captioner", tmp_path / "tiny")[0] == 0
    written = json.loads(phrases_file(tmp_path, "alder", last).read_text())
    assert list(written) == [str(view) for view in range(36)]
    assert all(phrases == kept_phrases(phrases) for phrases in written.values())
