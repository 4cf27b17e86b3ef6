"""Importing Marzipano and Pannellum tours, and what holds for every import."""

import json
import math
import random
import shutil
import zipfile

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from evolvenav.buildings import import_tour
from evolvenav_world.env.building import Building
from evolvenav_world.env.geometry import bearing, wrap
from evolvenav_world.errors import UserError
from evolvenav_world.files import user_root
from evolvenav_world.importers import archive, import_building
from evolvenav_world.importers.solver import Bearing, solve
from evolvenav_world.views.embeddings import EMBEDDINGS_SHAPE, write_embeddings
from evolvenav_world.world import World
from tours import (
    EDGES,
    LINKS,
    PLACES,
    assert_has_the_flats_shape,
    assert_links_lie_on_their_doors,
    face,
    imported,
    marzipano,
    pannellum,
    photos,
    save,
    sphere,
)


@pytest.fixture
def tour(tmp_path):
    return marzipano(tmp_path / "tour" / "app-files")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_marzipano_export_becomes_the_same_building_from_a_folder_and_a_zip(tour, tmp_path):
    building = imported(tour, tmp_path / "root")
    assert_links_lie_on_their_doors(building)
    assert_has_the_flats_shape(building)
    assert (building.layout.name, building.layout.estimated) == ("Flat", True)
    assert [viewpoint.name for viewpoint in building.layout.viewpoints] == [id.title() for id in PLACES]
    zipped = shutil.make_archive(tmp_path / "export", "zip", tmp_path, "tour")
    assert imported(tmp_path / zipped, tmp_path / "root", "zipped").layout == building.layout
    assert sorted(path.name for path in (tmp_path / "root" / "buildings").iterdir()) == ["flat", "zipped"]


def test_a_scene_is_made_from_its_best_whole_level_or_its_preview(tour, tmp_path):
    (tour / "tiles" / "kitchen" / "2" / "u" / "1" / "0.jpg").unlink()
    shutil.rmtree(tour / "tiles" / "study")
    preview = Image.new("RGB", (24, 144))
    for index, letter in enumerate("bdflru"):
        preview.paste(face(letter, 24), (0, 24 * index))
    save(preview, tour / "tiles" / "study" / "preview.jpg")
    building = imported(tour, tmp_path / "root")
    assert [Image.open(building.panorama(viewpoint)).width for viewpoint in PLACES] == [256, 128, 96, 256]
    assert_links_lie_on_their_doors(building)


def test_a_one_way_link_can_be_walked_back(tmp_path):
    building = imported(marzipano(tmp_path / "tour", LINKS[:-1]), tmp_path / "root")
    assert_links_lie_on_their_doors(building)
    assert_has_the_flats_shape(building)


def test_a_jump_bends_no_layout_and_its_way_back_takes_a_real_door(tour, tmp_path):
    data = json.loads((tour / "data.js").read_text()[15:-2])
    data["scenes"][0]["linkHotspots"].append({"yaw": -2.4, "target": "study"})
    (tour / "data.js").write_text(f"APP_DATA={json.dumps(data)}")
    building = imported(tour, tmp_path / "root")
    assert building.links["hall"]["study"].heading_rad == pytest.approx(math.tau - 2.4, abs=0.01)
    back = building.links["study"]
    assert back["hall"].heading_rad in (back["kitchen"].heading_rad, back["porch"].heading_rad)
    for here, there in EDGES:
        assert math.dist(building.positions[here], building.positions[there]) == pytest.approx(2.5, abs=1)


def test_scenes_that_cannot_be_reached_are_kept_apart_and_named(tmp_path):
    tour = marzipano(tmp_path / "tour", [("kitchen", "study"), ("study", "porch"), ("study", "hall")])
    edit(tour / "data.js", '"target": "hall"', '"target": "deleted"')
    folder, warnings = import_building(tour, "flat", tmp_path / "root")
    building = Building.from_folder(folder)
    assert (building.start()[0], building.links["hall"]) == ("kitchen", {})
    assert all(math.dist(building.positions["hall"], building.positions[v]) > 5 for v in list(PLACES)[1:])
    assert warnings == [
        "data.js links 'study' to 'deleted', which is no scene: the link is left out",
        "no link leads from the start to 'hall'",
    ]


@pytest.mark.parametrize(
    ("file", "form"),
    [
        ("tour.json", "%s"),
        ("index.html", "<style>a {}</style><script>\nv = pannellum.viewer('panorama', %s);\nfetch('x')</script>"),
        ("tour.js", "function tip(div) {}\nconst config = %s;\npannellum.viewer(element, config);"),
    ],
)
def test_a_pannellum_tour_imports_with_every_kind_of_picture(tmp_path, file, form):
    text = json.dumps(pannellum(tmp_path / "tour"))
    if file != "tour.json":
        text = text.replace('"text": "A note"', "/* mine */ createTooltipFunc: tip, text: 'A note',")
    (tmp_path / "tour" / file).write_text(form % text)
    building = imported(tmp_path / "tour", tmp_path / "root")
    assert_links_lie_on_their_doors(building)
    assert_has_the_flats_shape(building)
    assert building.start()[0] == "study"


def test_any_ids_are_made_safe_and_names_stay_as_they_are(tmp_path):
    save(sphere(), tmp_path / "tour" / "a.jpg")
    ids, title = ["../Küche", "kuche", "厨房", "客厅"], "<img src=x onerror=alert(1)> =1+1 [bold]"
    scenes = {id: {"title": title, "panorama": "a.jpg", "hotSpots": [{"sceneId": ids[0], "yaw": 9}]} for id in ids}
    (tmp_path / "tour" / "tour.json").write_text(json.dumps({"scenes": scenes}))
    viewpoints = imported(tmp_path / "tour", tmp_path / "root").layout.viewpoints
    assert [(v.id, v.name) for v in viewpoints] == [(id, title) for id in ("Kuche", "kuche-2", "scene", "scene-2")]


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_the_solver_finds_the_norths_of_a_house_from_rough_bearings(world, seed):
    rng, house = random.Random(seed), world.building("elm")
    ids, norths_rad = list(house.positions), [0] + [rng.uniform(0, math.tau) for _ in range(len(house.positions) - 1)]
    tree = nx.minimum_spanning_tree(house.graph)
    sightings = [
        Bearing(ids.index(a), ids.index(b), link.heading_rad - norths_rad[ids.index(a)] + rng.gauss(0, 0.05))
        for a in ids
        for b, link in house.links[a].items()
        if tree.has_edge(a, b) or rng.random() < 0.7
    ]
    headings_rad, places = solve(len(ids), sightings, [])
    for here, there, yaw_rad, *_ in sightings:
        assert abs(wrap(headings_rad[here] + yaw_rad - bearing((*places[here], 0), (*places[there], 0))[0])) < 0.3
    assert max(abs(wrap(found - true)) for found, true in zip(headings_rad, norths_rad, strict=True)) < 0.5


def zip_with(tour, name, text="x"):
    path = tour.parent / shutil.make_archive(tour.parent / "bad", "zip", tour)
    with zipfile.ZipFile(path, "a") as file:
        file.writestr(name, text)
    return path


def pannellum_of(tour, panorama):
    (tour / "tour.json").write_text(json.dumps({"scenes": {"a": {"panorama": panorama}}}))


def link_out(tour):
    (tour / "tiles" / "hall").rename(tour.parent / "hall")
    (tour / "tiles" / "hall").symlink_to(tour.parent / "hall")


def cut_short(file):
    file.write_bytes(file.read_bytes()[:-40])


BREAKAGES = [
    (lambda t: edit(t / "data.js", '"Flat"', "require('fs')"), r"data\.js, line \d+: `require\('fs'\)` is code"),
    (lambda t: edit(t / "data.js", '"yaw"', '"jaw"'), r"data\.js is malformed: scenes\[0\]\.linkHotspots\[0\]\.yaw"),
    (lambda t: edit(t / "data.js", '"id": "porch"', '"id": "hall"'), "a second scene has the id 'hall'"),
    (lambda t: edit(t / "data.js", '"id": "porch"', '"id": "../../porch"'), "leaves the folder"),
    (lambda t: edit(t / "data.js", "linkHotspots", "other"), "neither positions nor links"),
    (lambda t: shutil.rmtree(t / "tiles" / "porch"), "porch has no level with all of its tiles"),
    (lambda t: cut_short(t / "tiles/porch/2/d/1/1.jpg"), r"porch/2/d/1/1\.jpg cannot be read"),
    (lambda t: (t / "data.js").unlink(), "holds nothing to import"),
    (lambda t: t / "absent", "absent is missing"),
    (link_out, "leaves the folder"),
    (lambda t: pannellum_of(t, "../a.jpg"), "leaves the folder"),
    (lambda t: pannellum_of(t, "https://example.invalid/a.jpg"), "only files in the tour's own folder"),
    (lambda t: pannellum_of(t, "tiles/hall/1/f/0/0.jpg"), "is 32×32, and an equirectangular photo"),
    (lambda t: pannellum_of(t, "data.js"), r"data\.js is not a JPEG, PNG or WebP image"),
    (lambda t: Image.new("1", (17000, 8500)).save(t / "a.png") or pannellum_of(t, "a.png"), r"a\.png has more pixels"),
    (lambda t: zip_with(t, "../escaped"), "'../escaped', which leaves its folder"),
    (lambda t: zip_with(t, "C:\\escaped"), "which leaves its folder"),
    (lambda t: zip_with(t, "building.json", '{"viewpoints"'), r"bad\.zip/building\.json is malformed"),
    (lambda t: cut_short(zip_with(t, "x")) or t.parent / "bad.zip", r"bad\.zip cannot be unpacked"),
]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(("spoil", "cause"), BREAKAGES)
def test_a_broken_import_names_the_cause_and_leaves_nothing(tour, tmp_path, spoil, cause):
    with pytest.raises(UserError, match=cause):
        import_building(spoil(tour) or tour, "flat", tmp_path / "new" / "root")
    assert [path.name for path in tmp_path.iterdir()] == ["tour"]


def test_an_archive_past_the_limit_is_refused(tour, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_ARCHIVE_BYTES", 2**20)
    with pytest.raises(UserError, match="unpacks to more than"):
        import_building(zip_with(tour, "zeros", "0" * 2**20), "flat", tmp_path / "root")


def test_a_building_appears_only_once_it_is_finished(tour, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "user"))
    world = World()

    def finish(building):
        assert building.panorama("hall").is_file()
        assert "flat" not in World().building_ids
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_building(tour, "flat", None, finish)
    assert not (tmp_path / "user").exists()
    assert import_building(tour, "flat", None).folder == user_root() / "buildings" / "flat"
    world.refresh()
    assert set(world.building("flat").positions) == set(PLACES)
    import_building(photos(tmp_path / "other", a_csv="photo,x,y\nhall,0,0\n"), "flat", tmp_path / "root")
    assert set(World(tmp_path / "root").building("flat").positions) == {"hall"}


@pytest.mark.parametrize(("id", "cause"), [("flat", "already"), ("alder", "demo building"), ("../up", "must be")])
def test_an_import_takes_the_place_of_nothing(tour, tmp_path, id, cause):
    before = imported(tour, tmp_path / "root").panorama("hall").stat()
    with pytest.raises(UserError, match=cause):
        import_building(tour, id, tmp_path / "root")
    assert World(tmp_path / "root").building("flat").panorama("hall").stat() == before


def test_a_building_folder_imports_as_it_is(tour, tmp_path):
    first = imported(tour, tmp_path / "root")
    embeddings = {id: np.full(EMBEDDINGS_SHAPE, number, np.int8) for number, id in enumerate(first.positions, 1)}
    write_embeddings(first.store.embeddings_file, embeddings)
    again = imported(tmp_path / "root" / "buildings" / "flat", tmp_path / "root", "again")
    assert all(np.array_equal(again.store.embeddings(id), array) for id, array in embeddings.items())
    assert again.layout == first.layout
    assert_links_lie_on_their_doors(again)


def test_a_building_folders_episodes_come_along_unless_their_file_is_faulty(tour, tmp_path):
    imported(tour, root := tmp_path / "root")
    row = {"id": "1", "building": "flat", "instruction": "Stay.", "heading_rad": 0, "path": ["hall"], "goals": ["hall"]}
    files = {"episodes": [row], "Episodes_Hard": [row], "episodes_twice": [row, row], "episodes_cut": "[{"}
    for name, rows in (files | {"episodes_lost": [row | {"goals": ["attic"]}]}).items():
        (root / "buildings" / "flat" / f"{name}.json").write_text(json.dumps(rows))
    folder, warnings = import_building(root / "buildings" / "flat", "again", root)
    own = World(root).episodes("demo", "own")
    assert {id: episode.building for id, episode in own.items()} == {"1": "flat", "again_1": "again"}
    assert {file.stem for file in folder.glob("episodes*")} == {"episodes", "episodes_Hard"}
    assert [each.split(".")[0] for each in warnings] == ["episodes_cut", "episodes_lost", "episodes_twice"]


def test_an_8k_photo_is_shrunk(tmp_path):
    folder = photos(tmp_path / "tour", positions_csv="photo,x,y\nhall,0,0\n")
    save(sphere().resize((8192, 4096), Image.Resampling.NEAREST), folder / "hall.jpg")
    assert Image.open(imported(folder, tmp_path / "root").panorama("hall")).size == (4096, 2048)


def test_a_real_tour_is_laid_out_as_its_links_say(real_data, tmp_path):
    building = imported(real_data / "tours" / "makerspace", tmp_path)
    assert len(building.positions) == 21
    assert nx.is_connected(building.graph)
    errors_rad = sorted(
        abs(wrap(link.heading_rad - bearing(building.positions[here], building.positions[there])[0]))
        for here in building.links
        for there, link in building.links[here].items()
    )
    assert errors_rad[-4] < math.radians(10)  # all but those that go through a corridor which the tour leaves out


def test_the_command_prints_the_warnings(tmp_path, monkeypatch, caplog, capsys):
    tour = photos(tmp_path / "tour", a_csv="photo,x,y,heading,tripod\nhall,0,0,0,low\n")
    monkeypatch.setattr("evolvenav_model.perception.precompute.perceive", lambda *arguments: None)  # the slow part
    import_tour(tour, "flat", tmp_path / "root")
    assert "a.csv: these columns are not used: 'tripod'" in caplog.messages
    assert capsys.readouterr().out == f"{tmp_path / 'root' / 'buildings' / 'flat'}\n"
