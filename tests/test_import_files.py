"""Files as cameras, spreadsheets and zip programs save them."""

import csv
import io
import json
import math
import struct
import unicodedata
import zipfile
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from PIL import ExifTags, Image

from evolvenav_world.errors import UserError
from evolvenav_world.importers.formats import read_source
from tours import drafted, imported, marzipano, photos, ray_at, sphere

TABLE = "photo,x,y,heading,name,links\nhall,0,0,0,Diele,kitchen\nkitchen,0,2.5,70,Küche,study\n"
TABLE += "study,3,2.5,200,Büro,porch\nporch,3,0,310,Tür,\n"


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    layout, warnings = drafted(photos(tmp_path_factory.mktemp("tour"), a_csv=TABLE))
    assert ([viewpoint.name for viewpoint in layout.viewpoints], warnings) == (["Diele", "Küche", "Büro", "Tür"], [])
    return layout


def positions(folder):
    return [viewpoint.position for viewpoint in drafted(folder)[0].viewpoints]


@pytest.mark.parametrize(
    ("text", "y_m"),
    [
        ('photo,x (cm),y (cm)\nhall,100,800\nstudy,100,"1,100"', 11),
        ("photo;x (cm);y (cm)\nhall;100;800\nstudy;100;1.100", 11),
        ("photo;x (mm);y (mm)\nhall;0;0\nstudy;0;11\u202f000,0", 11),
        ("photo;x (mm);y (mm)\nhall;0;0\nstudy;0;11'000", 11),
        ('photo,x,y\nhall,0,998.5\nstudy,0,"1,001"', 1001),
        ("photo;x;y\nhall;0;998,5\nstudy;0;1.001", 1001),
        ("photo;x;y\nhall;0;998,5\nstudy;0;1.001,5", 1001.5),
        ("photo;x;y\n;cm;[cm]\nhall;0;0\nstudy;0;1.100", 11),
        ("photo;x;y\nhall;0;0\nstudy;0;1,100", 1.1),
        ('photo,x,y\nhall,0,0\nstudy,0,"1,100"', 1.1),
        ("photo,x (cm),y (cm)\nhall,100.000,100.000\nstudy,100.000,350.000", 3.5),
        ('photo,position (cm)\nhall,"0, 0"\nstudy,"(0, 250, 150)"', 2.5),
    ],
)
def test_thousands_and_decimals_are_told_apart(tmp_path, text, y_m):
    assert positions(photos(tmp_path, a_csv=text))[1][1] == pytest.approx(y_m)


@pytest.mark.parametrize(
    "text", ['photo,x,y\nhall,0,998\nstudy,0,"1,001"', "photo;x (cm);y (cm)\nhall;0;800\nstudy;0;1,001"]
)
def test_a_number_that_may_be_either_is_named(tmp_path, text):
    with pytest.raises(UserError, match=r"line 3: y is '1,001', which may mean 1\.001 or 1001"):
        drafted(photos(tmp_path, a_csv=text))


@given(
    st.lists(st.integers(30, 2000), min_size=2, max_size=2),
    st.sampled_from([("m", 0.01), ("cm", 1), ("mm", 10)]),
    st.sampled_from([(",", ".", ","), (",", ".", ""), (";", ",", "."), (";", ",", "\xa0"), ("\t", ".", ",")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.permutations(range(4)),
)
def test_a_table_reads_the_same_in_any_locale(tmp_path_factory, cm, unit, marks, encoding, ending, order):
    (unit, per_cm), (separator, decimal, thousands) = unit, marks
    x, y = (f"{n * per_cm:,.{2 * (unit == 'm')}f}".translate({44: thousands, 46: decimal}) for n in cm)
    rows = [["Photo", f"X ({unit})", f"Y [{unit}]", "Name"], ["hall", 0, 0, "Entrée"], ["STUDY.jpg", x, y, 'a; "b", €']]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows([row[n] for n in order] for row in rows)
    folder = photos(tmp_path_factory.mktemp("tour"))
    (folder / "a.csv").write_bytes(text.getvalue().encode(encoding))
    hall, study = drafted(folder)[0].viewpoints
    assert (hall.name, study.name) == ("Entrée", 'a; "b", €')
    assert study.position == pytest.approx((cm[0] / 100, cm[1] / 100, 1.5))


def test_a_code_page_is_reported_with_a_word_to_check(clean, tmp_path):
    (photos(tmp_path) / "a.csv").write_bytes(TABLE.encode("cp1252"))
    assert drafted(tmp_path) == (clean, ["a.csv was read as windows-1252: if 'Küche' is misspelt, save it as UTF-8"])


def test_a_name_is_stored_in_one_unicode_form(clean, tmp_path):
    assert drafted(photos(tmp_path, a_csv=unicodedata.normalize("NFD", TABLE))) == (clean, [])


def test_a_workbook_imports_alone_and_beside_its_csv(clean, tmp_path):
    book = Workbook()
    book.active.append(["Item", "Price"])
    sheet = book.create_sheet("Photos")
    for row in [["My flat"], [], *csv.reader(TABLE.splitlines())]:
        sheet.append([float(cell) if cell[:1].isdigit() else cell for cell in row])
    book.save(photos(tmp_path / "tour") / "a.xlsx")
    (tmp_path / "tour" / "~$a.xlsx").write_bytes(b"Excel's lock")
    assert drafted(tmp_path / "tour") == (clean, [])
    assert imported(tmp_path / "tour" / "a.xlsx", tmp_path / "root").layout.viewpoints == clean.viewpoints
    assert drafted(photos(tmp_path / "tour", a_csv=TABLE)) == (clean, [])


@pytest.mark.parametrize("title", ["Rotation", "azimuth (°)", "compass_heading"])
def test_a_heading_under_another_name_is_applied(tmp_path, title):
    draft, warnings = read_source(photos(tmp_path, a_csv=TABLE.replace("heading", title)))
    np.testing.assert_allclose(ray_at(draft.pictures["kitchen"](), math.radians(70)), (0, 1, 0), atol=0.08)
    assert warnings == [f"a.csv: the column {title!r} is read as the heading, which grows clockwise"]


def test_columns_and_photos_that_go_unused_are_reported(tmp_path):
    text = "photo,x,y,Winkel,pitch,,empty,links\nhall,0,0,5,1,a,,study\nstudy,0,2,70,0,b,,\n"
    assert drafted(photos(tmp_path, a_csv=text))[1] == [
        "a.csv gives no heading for 'hall', 'study': each is taken to face +y",
        "a.csv: these columns are not used: 'Winkel', 'pitch', 'column 6'",
        "photos that no table names are left out: kitchen.jpg, porch.jpg",
    ]


@pytest.mark.parametrize("title", ["image_path", "Aufnahme"])
def test_a_column_of_files_names_the_photos_whatever_its_title(tmp_path, title):
    photos(tmp_path / "panos")
    (tmp_path / "a.csv").write_text(f"{title},label,x,y\npanos/hall.jpg,A,0,0\npanos\\study.jpg,B,0,2\n")
    assert [(v.id, v.name) for v in drafted(tmp_path)[0].viewpoints] == [("hall", "A"), ("study", "B")]


def test_latitude_and_longitude_become_metres(tmp_path):
    """At 60° a degree is 111,412 m to the north and 55,800 m to the east."""
    text = "photo,lat,lng\nhall,60° S,179.99995\nstudy,-59.9999,-179.99995\n"
    assert positions(photos(tmp_path, a_csv=text)) == [(0, 0, 1.5), (5.58, 11.141, 1.5)]


STRAYS = {
    "costs.csv": "Posten;Preis\nStativ;25 €\n".encode("cp1252"),
    "people.csv": b"id,name\n1,Ada\n",
    "trips.csv": b"from,to,distance\nOslo,Bergen,460\n",
    "points.csv": b"name,x,y\nsocket,1,2\n",
    "noise.csv": bytes(range(256)) * 9,
    "broken.json": b"{",
    "broken.xlsx": b"PK",
    "old.xls": b"",
    "manifest.json": b'{"icons": [{"id": 1, "name": "a"}]}',
    "data.js": b"let a = 1",
    "README.txt": b"The hall comes first.",
}


@pytest.mark.parametrize("name", STRAYS)
def test_an_unrelated_file_plays_no_part(clean, tmp_path, name):
    for folder in (photos(tmp_path / "tour", a_csv=TABLE), tmp_path):
        (folder / name).write_bytes(STRAYS[name])
    assert drafted(tmp_path) == (clean, [])


def test_a_table_that_names_photos_and_cannot_be_read_is_reported(clean, tmp_path):
    layout, (warning,) = drafted(photos(tmp_path, a_csv=TABLE, b_csv="start,end,angle\nhall,study,9\n"))
    assert layout == clean
    assert warning.startswith("a file is not used: b.csv has no rows under a header")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a_json": '[{"id": "hall", "links": [{"nodeId": "study"}]}]'}, "nodeId and no `to`.* Marzipano .* Pannellum"),
        ({"tour_xml": "<krpano/>"}, "nothing to import.* Marzipano .* Pannellum"),
        ({"a_ods": ""}, r"save it as \.xlsx or CSV"),
        ({"a_csv": "photo,x,y\nhall.png,0,0"}, r"no photo 'hall\.png' .*: is it hall\.jpg\?"),
        ({"a_csv": "photo,x,y\nattic,0,0"}, "line 2: there is no photo 'attic'"),
        ({"a_csv": "name,x,y\nhall,0,0", "b_csv": "name,x,y\nhall,0,1"}, "another position"),
        ({"a_csv": "a,b\n1,2", "tour_json": '{"scenes": {\n"a" 1}}'}, r"tour\.json, line 2 is malformed"),
    ],
)
def test_a_near_miss_names_the_real_cause(tmp_path, files, cause):
    with pytest.raises(UserError, match=cause):
        drafted(photos(tmp_path, **files))


def unicode_path_field(stored, name):
    field = struct.pack("<BI", 1, zlib.crc32(stored)) + name.encode()
    return struct.pack("<HH", 0x7075, len(field)) + field


@pytest.mark.parametrize(
    "description", [("a.csv", "photo,x,y\nKÜCHE,0,0"), ("a.json", '{"scenes": {"a": {"panorama": "K%C3%BCche.JPG"}}}')]
)
@pytest.mark.parametrize(
    ("stored", "extra"),
    [
        (unicodedata.normalize("NFD", "küche.jpg").encode(), b""),
        ("küche.jpg".encode(), b""),
        ("küche.jpg".encode("cp850"), b""),
        (b"k_che.jpg", unicode_path_field(b"k_che.jpg", "küche.jpg")),
    ],
    ids=["macOS", "Info-ZIP", "Windows", "extra field"],
)
def test_a_name_is_found_however_a_zip_spells_it(tmp_path, description, stored, extra):
    member, packed = zipfile.ZipInfo("?" * len(stored)), io.BytesIO()
    member.extra = extra
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(member, (photos(tmp_path) / "hall.jpg").read_bytes())
        archive.writestr(*description)
        archive.writestr(f"__MACOSX/._{description[0]}", b"\0\5\x16\7")
    (tmp_path / "tour.zip").write_bytes(packed.getvalue().replace(member.filename.encode(), stored))
    building = imported(tmp_path / "tour.zip", tmp_path / "root")
    assert Image.open(building.panorama(building.start()[0])).size == (128, 64)


def test_letter_case_does_not_matter_to_tiles_or_a_building_folder(tmp_path):
    first = imported(marzipano(tmp_path / "tour"), tmp_path / "root")
    for path in sorted(tmp_path.glob("*/**/*"), reverse=True):
        path.rename(path.with_name(path.name.upper()))
    assert drafted(tmp_path / "tour") == drafted(tmp_path / "root") == (first.layout, [])


def xmp(as_elements=False, **tags):
    attributes = "".join(f' GPano:{tag}="{value}"' for tag, value in tags.items() if not as_elements)
    elements = "".join(f"<GPano:{tag}>{value}</GPano:{tag}>" for tag, value in tags.items() if as_elements)
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description/><rdf:Description xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"{attributes}>'
        f"{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def shown(folder, image, options=None, orientation=1, **metadata):
    """The panorama that comes of one photo, and the warnings. With `options`, it is a Pannellum scene."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image.save(folder / "a.jpg", quality=95, exif=exif, **metadata)
    if options is None:
        (folder / "a.csv").write_text("photo,x,y,heading\na,0,0,0")
    else:
        (folder / "a.json").write_text(json.dumps({"scenes": {"a": {"panorama": "a.jpg"} | options}}))
    draft, warnings = read_source(folder)
    return draft.pictures["a"](), warnings


def assert_is_the_sphere(image, box=(0, 0, 128, 64)):
    assert np.abs(np.asarray(image.crop(box), int) - np.asarray(sphere().crop(box))).mean() < 3


STORED_AS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    8: "ROTATE_270",
}


@pytest.mark.parametrize("orientation", STORED_AS)
def test_the_exif_orientation_is_applied(tmp_path, orientation):
    image, warnings = shown(tmp_path, sphere().transpose(Image.Transpose[STORED_AS[orientation]]), None, orientation)
    assert_is_the_sphere(image)
    assert not warnings


BAND = {"FullPanoWidthPixels": 1280, "FullPanoHeightPixels": 640, "CroppedAreaTopPixels": 80}
BAND |= {"CroppedAreaImageWidthPixels": 640, "CroppedAreaImageHeightPixels": 320, "CroppedAreaLeftPixels": 320}


@pytest.mark.parametrize(("options", "as_elements"), [(None, False), ({}, True)])
def test_a_gpano_crop_is_put_where_it_belongs(tmp_path, options, as_elements):
    image, warnings = shown(tmp_path, sphere().crop((32, 8, 96, 40)), options, xmp=xmp(as_elements, **BAND))
    assert_is_the_sphere(image, (32, 8, 96, 40))
    assert (image.getbbox(), warnings) == ((32, 8, 96, 40), [])


@pytest.mark.parametrize(
    ("metadata", "warning"),
    [
        ({"orientation": 6}, "EXIF orientation"),
        ({"xmp": xmp(**BAND | {"CroppedAreaImageHeightPixels": 100})}, "the crop in its XMP data"),
        ({"xmp": b"<x"}, "XMP data is malformed"),
    ],
)
def test_tags_that_do_not_fit_the_photo_are_reported(tmp_path, metadata, warning):
    image, (given,) = shown(tmp_path, sphere(), **metadata)
    assert_is_the_sphere(image)
    assert warning in given


@pytest.mark.parametrize(
    ("options", "tags"),
    [
        ({"horizonPitch": 30, "horizonRoll": 20}, {}),
        ({"horizonPitch": 30}, {"PosePitchDegrees": -5, "PoseRollDegrees": 20}),
        (None, {"PosePitchDegrees": 30, "PoseRollDegrees": 20}),
    ],
)
def test_the_horizon_is_levelled(tmp_path, options, tags):
    """A camera that looks up sees the horizon ahead below its centre, and one that leans right sees it rise there."""
    image, _ = shown(tmp_path, sphere(), options, xmp=xmp(**tags))
    pitch, roll = math.radians(30), math.radians(20)
    ahead = (0, math.cos(pitch), -math.sin(pitch))
    right = (math.cos(roll), math.sin(roll) * math.sin(pitch), math.sin(roll) * math.cos(pitch))
    np.testing.assert_allclose([ray_at(image, 0), ray_at(image, math.pi / 2)], [ahead, right], atol=0.05)


def test_a_tour_may_turn_xmp_off(tmp_path):
    assert_is_the_sphere(shown(tmp_path, sphere(), {"ignoreGPanoXMP": True}, xmp=xmp(PosePitchDegrees=30))[0])


def test_a_photos_compass_stands_in_for_a_missing_heading(tmp_path):
    sphere().save(tmp_path / "a.jpg", xmp=xmp(PoseHeadingDegrees=90))
    (tmp_path / "a.csv").write_text("photo,x,y\na,0,0")
    draft, warnings = read_source(tmp_path)
    np.testing.assert_allclose(ray_at(draft.pictures["a"](), math.pi / 2), (0, 1, 0), atol=0.08)
    assert warnings == ["a.csv gives no heading for 'a': XMP's is used, with +y as north"]
