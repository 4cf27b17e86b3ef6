"""Chromium, and a server for it with buildings of each kind."""

import re
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from evolvenav_world.files import write_text
from evolvenav_world.houses import generate_house
from evolvenav_world.world import World
from servers import Server, connect, step
from skyboxes import faces
from tours import save

expect.set_options(timeout=30_000)
FLAGS = ["--disable-background-networking", "--enable-unsafe-swiftshader"]  # the second gives WebGL without a GPU
# Without a GPU, drawing is most of a test's time, so there are few pixels and no animations.
SCREEN = {"viewport": {"width": 1280, "height": 720}, "device_scale_factor": 0.5, "reduced_motion": "reduce"}
EPISODE = {"dataset": "demo", "split": "val_unseen", "episode": "alder_0"}
SKY = (200, 40, 40)


@pytest.fixture(scope="session")
def site(root, tmp_path_factory):
    """Beside the usual root: `ash` and `cedar` have skyboxes, and `tall` has two storeys, panoramas and no captions."""
    folder = tmp_path_factory.mktemp("site")
    data, tall = shutil.copytree(root, folder / "data"), generate_house(1, 2).layout("tall")
    write_text(data / "buildings" / "tall" / "building.json", tall.model_dump_json())
    (panoramas := data / "buildings" / "tall" / "panoramas").mkdir()
    for viewpoint in tall.viewpoints:
        Image.new("RGB", (64, 32), "grey").save(panoramas / f"{viewpoint.id}.jpg")
    (skyboxes := data / "v1" / "scans" / "ash" / "matterport_skybox_images").mkdir(parents=True)
    Image.new("RGB", (384, 64), SKY).save(skyboxes / "v01_skybox_small.jpg")
    cube = faces()
    for viewpoint in World(root).building("cedar").positions:
        for number, face in enumerate(cube):
            save(face, data / f"v1/scans/cedar/matterport_skybox_images/{viewpoint}_skybox{number}_sami.jpg")
    with Server(f"--data={data}", XDG_DATA_HOME=str(folder)) as server:
        server.database = f"sqlite:///{folder}/evolvenav/runs.db"
        yield server


@pytest.fixture
def api(site):
    with connect(site.url) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def open_page(browser, site):
    """Whatever a test does, the page must raise no error and ask no other host for anything."""
    pages, faults = [], []

    def visit(query="", url=site.url, **options):
        pages.append(page := browser.new_page(**SCREEN | options))
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request", lambda request: request.url.startswith((url, "blob:", "data:")) or faults.append(request.url)
        )
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog))
        page.goto(f"{url}/{query}")
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def page(open_page):
    return standing(open_page(), "alder/.*")


def standing(page, place):
    expect(page.locator(".stage")).to_have_attribute("data-place", re.compile(f"^{place}$"))
    return page


def at_rest(page):
    page.wait_for_function("window.evolvenav?.place && !evolvenav.busy")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_run(open_page, answers, rest="", **options):
    page = open_page(f"?run={answers[0]['run_id']}{rest}", **options)
    expect(page.locator("#transcript ol li")).to_have_count(len(answers))
    return page


def click_marker(page, viewpoint):
    page.locator(f".layer.in:not(.out) .marker button[value={viewpoint}]").click()


def upload(page, label, name, content):
    expect(page.get_by_label(label)).to_be_enabled()
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value.path()


def guided(api, origin, path):
    """A stored run along `path`, whatever the agent would have done."""
    answers = [step(api, **origin, choose=path[0])]
    return answers + [step(api, run_id=answers[0]["run_id"], choose=viewpoint) for viewpoint in path[1:]]


def walk(page, instruction, button="Walk|New run"):
    page.get_by_label("Instruction").fill(instruction)
    page.locator(".ask").get_by_role("button", name=re.compile(button)).click()


def go_to(page, tab):
    page.get_by_role("tab", name=tab).click()


def pick(page, label, option):
    page.get_by_label(label, exact=True).locator("visible=true").click()
    page.get_by_role("option", name=option, exact=True).click()


def shown_run(page, api):
    page.wait_for_url(re.compile(r"\?run="))
    return api.get(f"/runs/{parse_qs(urlsplit(page.url).query)['run'][0]}").json()


def expect_trace(page, name, building, viewpoints):
    """Waits until the map's trace of that name passes through just these viewpoints."""
    script = """([name, wanted]) => {
        const trace = document.querySelector("#map .plot").data?.find(trace => trace.name === name) ?? {x: []};
        const drawn = new Set(trace.x.flatMap((x, n) => x === null ? [] : [`${x},${trace.y[n]}`]));
        return drawn.size === wanted.length && wanted.every(point => drawn.has(`${point}`));
    }"""
    page.wait_for_function(script, arg=[name, [list(building.positions[v][:2]) for v in set(viewpoints)]])


def click_map(page, x, y):
    """At a position in metres."""
    page.wait_for_selector("#map .main-svg")
    layout, box = (
        page.evaluate("document.querySelector('#map .plot').layout"),
        page.locator("#map .plot").bounding_box(),
    )
    (west, east), (south, north) = layout["xaxis"]["range"], layout["yaxis"]["range"]
    left, top = (x - west) / (east - west) * box["width"], (north - y) / (north - south) * box["height"]
    page.mouse.click(box["x"] + left, box["y"] + top)


def expect_heading(page, heading_rad):
    page.wait_for_function("heading => Math.cos(evolvenav.viewer.facing - heading) > 0.998", arg=heading_rad)
