"""Importing photos with a table of positions or links."""

import json
import math

import pytest

from evolvenav_world.errors import UserError
from servers import CHECKOUT
from tours import (
    LINKS,
    NORTHS_DEG,
    PLACES,
    assert_has_the_flats_shape,
    assert_links_lie_on_their_doors,
    imported,
    photos,
    yaw_rad,
)

CLEAN = """photo,x,y,z,heading,links
hall.jpg,0,0,1.5,0,kitchen;porch
kitchen.jpg,0,2.5,1.5,70,study
study.jpg,2.5,2.5,1.5,200,porch
porch.jpg,2.5,0,1.5,310,
"""
SPREADSHEET = (
    "\ufeffMy flat;;;;;;\r\n;;;;;;\r\nFile Name;X (m);Y (cm); Z ;HEADING (°);Neighbours;Notes\r\n"
    'HALL.JPG;0;0;1,5;0;"Kitchen; Porch";a, b\r\n;;;;;;\r\n\r\n kitchen ;0;250;1,50;70°;study.jpg;\r\n'
    "study;2,5;250;1,5;200;PORCH;\r\nporch;2,5 m;0;1,5;310\r\n"
)
ROWS = [
    {"id": id, "position": PLACES[id], "heading": NORTHS_DEG[id], "neighbors": [b for a, b in LINKS if a == id]}
    for id in PLACES
]
LINK_TABLE = "from,to,yaw\n" + "".join(f"{a},{b},{math.degrees(yaw_rad(a, b))}\n" for a, b in LINKS)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return imported(photos(tmp_path_factory.mktemp("tour"), positions_csv=CLEAN), tmp_path_factory.mktemp("root"))


def test_measured_positions_are_kept(clean):
    assert (clean.positions, clean.layout.estimated) == (PLACES, False)
    assert_links_lie_on_their_doors(clean)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("Sheet1_CSV", SPREADSHEET),
        ("positions_tsv", CLEAN.replace(",", "\t").replace(";", " ")),
        ("positions_json", json.dumps(ROWS)),
        ("positions_json", json.dumps({"name": "x", "photos": ROWS})),
        ("positions_json", json.dumps({row["id"]: {k: v for k, v in row.items() if k != "id"} for row in ROWS})),
    ],
)
def test_a_table_gives_the_same_building_however_it_is_saved(clean, tmp_path, file, text):
    building = imported(photos(tmp_path / "tour", **{file: text}), tmp_path / "root")
    assert building.layout == clean.layout
    assert all(building.panorama(id).read_bytes() == clean.panorama(id).read_bytes() for id in PLACES)


def test_links_alone_give_an_estimated_layout(tmp_path):
    building = imported(photos(tmp_path / "tour", links_csv=LINK_TABLE), tmp_path / "root")
    assert building.layout.estimated
    assert_links_lie_on_their_doors(building)
    assert_has_the_flats_shape(building)


def test_a_links_length_is_kept(tmp_path):
    building = imported(photos(tmp_path / "tour", links_csv="from,to,yaw,distance\nhall,study,9,7\n"), tmp_path / "r")
    assert building.links["study"]["hall"].distance_m == pytest.approx(7, abs=0.01)


def test_links_turn_photos_that_have_a_position_and_no_heading(tmp_path):
    positions = "photo,x,y\n" + "".join(f"{id},{x},{y}\n" for id, (x, y, _) in PLACES.items())
    building = imported(photos(tmp_path / "tour", links_csv=LINK_TABLE, positions_csv=positions), tmp_path / "root")
    assert (building.positions, building.layout.estimated) == (PLACES, False)
    assert_links_lie_on_their_doors(building)
    assert_has_the_flats_shape(building)


def test_positions_alone_are_joined_to_their_nearest_and_called_estimated(clean, tmp_path):
    building = imported(photos(tmp_path / "tour", positions_csv=CLEAN.replace("links", "notes")), tmp_path / "root")
    assert (building.links, building.layout.estimated) == (clean.links, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("70", "east"), r"positions\.csv, line 3: heading is 'east'"),
        (CLEAN.replace("0,2.5,1.5", "0,2,5,1.5"), "line 3 has more cells than the header"),
        (CLEAN.replace("0,2.5,1.5", ",2.5,1.5"), "line 3: a position needs both"),
        (CLEAN.replace("0,2.5,1.5", ",,"), "no position for 'kitchen'"),
        (CLEAN.replace("0,2.5,1.5", "0,0,1.5"), "'hall' and 'kitchen' in the same place"),
        (CLEAN.replace("2.5", "2500"), "lengths must be in metres"),
        (CLEAN.replace(",study\n", ",attic\n"), "line 3: there is no photo 'attic'"),
        (CLEAN.replace("porch.jpg", "Hall"), r"line 5: hall\.jpg is listed a second time"),
        (CLEAN.replace("porch.jpg", "../porch.jpg"), "line 5: .*porch.jpg leaves the folder"),
        (CLEAN.replace(",z,", ",x,"), "two columns give the x"),
        (CLEAN.replace(",y,", ",y (yards),"), "line 2: y is '0' yards"),
        ("from,to\nhall,kitchen\n", "does not say where 'kitchen' lies from 'hall'"),
        ("a,b\n1,2\n", r"positions\.csv has no rows under a header"),
        ("photo,x,y,heading\nhall,0,0,1.57\nstudy,1,1,3.14\n", "may be in radians: call it heading_rad"),
        ("photo,x,y,z\nhall,0,1.5,0\nstudy,2,1.5,0\nporch,2,1.5,2.5\n", "z must be up"),
    ],
)
def test_a_slip_in_a_table_is_named(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        imported(photos(tmp_path / "tour", positions_csv=text), tmp_path / "root")


def test_the_documented_tables_import(tmp_path):
    examples = [part.partition("```")[0] for part in (CHECKOUT / "docs" / "buildings.md").read_text().split("```csv\n")]
    buildings = [
        imported(photos(tmp_path / str(n), a_csv=text), tmp_path, f"b{n}") for n, text in enumerate(examples[1:])
    ]
    assert [set(building.links["kitchen"]) for building in buildings] == 2 * [{"hall", "study"}]
