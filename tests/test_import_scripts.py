"""Tours in scripts and pages: constants are followed, and what only running them would tell is reported."""

import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolvenav_world.errors import UserError
from tours import drafted, imported, marzipano, photos, save_tiles

DOOR = '{yaw: 10, type: "scene", sceneId: "kitchen"}'
HALL = f'{{panorama: "hall.jpg", hotSpots: [{DOOR}]}}'
KITCHEN = '{panorama: "kitchen.jpg", hotSpots: [{yaw: -100, sceneId: "hall"}, {yaw: 90, sceneId: "study"}]}'
SCENES = f'{{hall: {HALL}, kitchen: {KITCHEN}, study: {{panorama: "study.jpg"}}}}'
CONFIG = f"{{scenes: {SCENES}}}"
TOUR = f'pannellum.viewer("pano", {CONFIG});'
NAMED = f"const config = {CONFIG};\n%s\npannellum.viewer('pano', config);"
NO_DOOR = NAMED.replace(DOOR, "")


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    layout, warnings = drafted(photos(tmp_path_factory.mktemp("tour"), tour_js=TOUR))
    assert ([v.neighbors for v in layout.viewpoints], warnings) == ([["kitchen"], ["hall", "study"], ["kitchen"]], [])
    assert layout.viewpoints[0].headings_rad["kitchen"] == pytest.approx(math.radians(10), abs=0.01)
    return layout


SAME_SCRIPTS = [
    '// pannellum.viewer("pano", {\n//   panorama: "hall.jpg"});\n/* scenes: { */' + TOUR,
    "const help = \"pannellum.viewer('a', {scenes: {}})\", quote = /['\"]/;" + TOUR,
    TOUR.replace("panorama:", "autoRotate: spin(), hfov: mobile ? 50 : 100, onLoad() {}, panorama:"),
    f"const door = {DOOR}, doors = [door];" + TOUR.replace(f"[{DOOR}]", "doors"),
    f"const doors = [{DOOR}];" + TOUR.replace(DOOR, "...doors"),
    f"let scenes = {SCENES}; pannellum.viewer('pano', {{scenes}})",
    "const base = './', kind = {photo: 'jpg'};" + TOUR.replace('"hall.jpg"', "`${base}h\\x61\\u006cl.` + kind.photo"),
    "var turn = 0x5;" + TOUR.replace("yaw: 10", "yaw: (turn * 6 - 10) / 2"),
    "const HALL = 'hall';" + TOUR.replace("{hall:", "{[HALL]:"),
    f"const shared = {CONFIG}; pannellum.viewer('pano', {{autoLoad: true, ...shared}})",
    f"pannellum.viewer('pano', Object.assign({{}}, Object.freeze({CONFIG})))",
    f"addEventListener('load', () => {{ pannellum.viewer('pano', config) }}); const config = {CONFIG}",
    f"const config = 1; (function () {{ var config = {CONFIG}; pannellum.viewer('pano', config) }})()",
    f"var config; function start() {{ config = {CONFIG}; window.v = pannellum.viewer('pano', config) }}",
    f"window.config = {CONFIG}; if (ready) {{ pannellum.viewer('pano', config) }}",
    f"export default {CONFIG}",
    NAMED % "function other(config) { config.scenes = {} }",
    NO_DOOR % f"config.scenes.hall.hotSpots.push({DOOR})",
    NO_DOOR % f"config.scenes['hall'].hotSpots = [{DOOR}]",
    NO_DOOR % "" + f"viewer.addHotSpot({DOOR}, 'hall')",
    TOUR.replace(', study: {panorama: "study.jpg"}', "") + "viewer.addScene('study', {panorama: 'study.jpg'})",
    TOUR.replace(DOOR, "{yaw: 10, clickHandlerFunc: () => viewer.loadScene('kitchen')}"),
    TOUR.replace(DOOR, "{yaw: 10, clickHandlerFunc: go, clickHandlerArgs: {room: 'kitchen'}}")
    + "function go(event, args) { viewer.loadScene(args.room) }",
    TOUR.replace("hall.jpg", ".\\\\Hall.JPG?v=2"),
]
SAME_FILES = [
    {"index_html": f"<!-- <script>{TOUR.replace('10', '99')}</script> --><p>scenes: {{</p><script>{TOUR}</script>"},
    {"index_html": f"<script type=a>{{</script><script>c = {CONFIG}</script><script>p.viewer('a', c)</script>"},
    {"index_html": "<script src=Rooms.js></script><script>p.viewer('a', c)</script>", "rooms_js": f"c = {CONFIG}"},
    {"index_html": "<script src='tour.js'></script>", "tour_js": TOUR},
    {"index_html": "<script>fetch('a').then(c => pannellum.viewer('a', c))</script>", "tour_js": f"c = {CONFIG}"},
    {"tour_js": TOUR, "data_js": "var prices = [1];", "building_json": "{}", "package_json": "{", "a_js": "(("},
]  # fmt: skip


@pytest.mark.parametrize("files", [{"tour_js": script} for script in SAME_SCRIPTS] + SAME_FILES)
def test_a_tour_is_the_same_however_it_is_spelt_out(clean, tmp_path, files):
    assert drafted(photos(tmp_path, **files)) == (clean, [])


@pytest.mark.parametrize(
    ("script", "warning"),
    [
        (TOUR.replace(DOOR, DOOR + ", {yaw: 55, text: 'A vase'}"), "name no scene are left out, in 'hall' at 55°"),
        (
            "function tell(e, room) { alert(room) }"
            + TOUR.replace(DOOR, DOOR + ", {yaw: 55, clickHandlerFunc: tell, clickHandlerArgs: 'study'}"),
            "'hall' at 55° (its click handler is not run)",
        ),
        (TOUR.replace(DOOR, DOOR + ",\ndoor('study')"), "tour.js, line 2: `door('study')` is code"),
        (TOUR.replace(DOOR, DOOR + ", {yaw: turn(), sceneId: 'study'}"), "a hotspot of 'hall' is left out"),
        (TOUR.replace(DOOR, DOOR + ", {yaw: 55, sceneId: 'kitchen'}"), "the link at 55° is left out"),
        (TOUR.replace(DOOR, DOOR + ", {yaw: 55, sceneId: 'hall'}"), "which is itself"),
        (TOUR.replace("{hall: {", "{hall: {title: t('hall'), "), "the option title is left out"),
        (TOUR.replace("{hall: {", "{hall: {...more(), "), "whatever it sets is left out"),
        (TOUR.replace("{scenes", "{default: {firstScene: 'attic'}, scenes"), "'attic', is missing"),
        (NAMED % "if (open) config.scenes.hall.hotSpots.push({sceneId: 'study'})", "a hotspot of 'hall' is left out"),
        (NAMED % "for (const id of more) config.scenes[id] = {}", "any scene that it adds is left out"),
        (NAMED % "Object.values(config.scenes).forEach(s => s.hotSpots.push(home))", "any hotspot that it adds"),
        (TOUR + "viewer.addHotSpot({sceneId: 'study'})", "any hotspot that it adds"),
        (TOUR + TOUR, "has 2 tours"),
    ],
)
def test_what_is_left_out_is_reported(clean, tmp_path, script, warning):
    layout, (given,) = drafted(photos(tmp_path, tour_js=script))
    assert layout == clean
    assert warning in given


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (TOUR.replace('"hall.jpg"', "\npick()"), r"tour\.js, line 2: `pick\(\)` is code, which is not run"),
        ("let p = 'hall.jpg'; if (dark) p = 'porch.jpg';" + TOUR.replace('"hall.jpg"', "p"), "`p = 'porch.jpg'` is"),
        ("const p = 'hall.jpg'; p => {" + TOUR.replace('"hall.jpg"', "p") + "}", "`p` is code"),
        ("pannellum.viewer('pano', {scenes: build()})", r"`build\(\)` is code, .* the tour's scenes are in it"),
        ("pannellum.viewer('pano', {panorama: 'hall.jpg'})", "shows one panorama"),
        ("\n\n" + TOUR.replace("yaw: 10,", "yaw: 10"), r"tour\.js, line 3 is not valid JavaScript"),
        (TOUR + "x = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        (TOUR + "let a = 'a';" + "a = a + a;" * 60, "which is the limit"),
    ],
    ids=range(8),
)
def test_a_script_that_cannot_be_followed_names_the_line(tmp_path, script, cause):
    with pytest.raises(UserError, match=cause):
        drafted(photos(tmp_path, tour_js=script))


def test_a_pages_line_numbers_are_its_own(tmp_path):
    page = "<p>\n<script>\n" + TOUR.replace('"hall.jpg"', "pick()") + "</script>"
    with pytest.raises(UserError, match=r"index\.html, line 3: "):
        drafted(photos(tmp_path, index_html=page))


def test_marzipanos_placeholder_is_no_name(tmp_path):
    script = marzipano(tmp_path / "tour") / "data.js"
    script.write_text(script.read_text().replace("Flat", "Project Title"))
    assert imported(script.parent, tmp_path / "root", "cottage").layout.name == "cottage"


def test_marzipanos_variable_may_have_any_name(tmp_path):
    clean, _ = drafted(marzipano(tmp_path))
    script = (tmp_path / "data.js").read_text().replace("APP_DATA", "data").replace('"Flat"', "name")
    script = script.replace('"id": "hall"', '"infoHotspots": [{}], "id": "hall"')
    (tmp_path / "data.js").write_text("// var APP_DATA = {};\nconst name = 'Flat';\n" + script)
    assert drafted(tmp_path) == (clean, ["data.js: info hotspots are left out, in 'hall'"])


def test_a_scenes_base_path_goes_before_its_tiles(tmp_path):
    save_tiles(16, 16, lambda f, y, x: tmp_path / "a" / "1" / f"{f}{y}_{x}.jpg")
    tiles = {"path": "/%l/%s%y_%x", "extension": "jpg", "tileResolution": 16, "maxLevel": 1, "cubeResolution": 16}
    (tmp_path / "tour.json").write_text(json.dumps({"scenes": {"a": {"basePath": "a", "multiRes": tiles}}}))
    assert [viewpoint.id for viewpoint in drafted(tmp_path)[0].viewpoints] == ["a"]


def test_a_configuration_in_a_subfolder_asks_for_the_folder_above(clean, tmp_path):
    (photos(tmp_path) / "configs").mkdir()
    (tmp_path / "configs" / "tour.js").write_text(TOUR.replace('panorama: "', 'panorama: "../'))
    with pytest.raises(UserError, match="import the folder above"):
        drafted(tmp_path / "configs" / "tour.js")
    assert drafted(tmp_path) == (clean, [])


def spelt(value, rng, constants):
    """JavaScript for `value`, with comments, and with any part of it moved to a constant."""
    if isinstance(value, dict):
        pairs = [f"{rng.choice([key, repr(key)])}: {spelt(item, rng, constants)}" for key, item in value.items()]
        code = "{" + rng.choice([", ", ", // }\n", " /* ' */,"]).join(pairs) + rng.choice(["}", ",}"])
    elif isinstance(value, list):
        code = "[" + ", ".join(spelt(item, rng, constants) for item in value) + "]"
    else:
        code = json.dumps(value, ensure_ascii=rng.random() < 0.5)
    if rng.random() < 0.7:
        return code
    constants.append(f"{rng.choice(['var', 'let', 'const'])} c{len(constants)} = {code};")
    return f"c{len(constants) - 1}"


@settings(max_examples=30)
@given(st.text(st.characters(codec="utf-8"), min_size=1), st.floats(-180, 180), st.randoms(use_true_random=False))
def test_any_spelling_of_a_tour_equals_its_json(tmp_path_factory, title, yaw, rng):
    hall = {"title": title, "panorama": "hall.jpg", "hotSpots": [{"sceneId": "study", "yaw": yaw}]}
    config, constants = {"scenes": {"hall": hall, "study": {"panorama": "study.jpg"}}}, []
    call = f"pannellum.viewer('pano', {spelt(config, rng, constants)})"
    folder = photos(
        tmp_path_factory.mktemp("tour"), tour_js="\n".join([*constants, call]), tour_json=json.dumps(config)
    )
    assert drafted(folder / "tour.js") == drafted(folder / "tour.json")
    assert drafted(folder / "tour.js")[0].viewpoints[0].name == title


@given(st.sampled_from(SAME_SCRIPTS), st.sampled_from(SAME_SCRIPTS), st.data())
def test_a_spliced_script_imports_or_is_refused_with_a_message(tmp_path_factory, first, second, data):
    start, end = (data.draw(st.integers(0, len(script))) for script in (first, second))
    try:
        layout, _ = drafted(photos(tmp_path_factory.mktemp("tour"), tour_js=first[:start] + second[end:]))
    except UserError as error:
        assert "tour" in str(error)
    else:
        assert {"hall", "kitchen", "study"} & {viewpoint.id for viewpoint in layout.viewpoints}
