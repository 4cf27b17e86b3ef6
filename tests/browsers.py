"""Chromium, and a server for it with buildings of each kind."""

import re
import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from evolvenav_world.files import write_text
from evolvenav_world.houses import generate_house
from servers import Server, connect

expect.set_options(timeout=60_000)
FLAGS = ["--disable-background-networking", "--enable-unsafe-swiftshader"]  # the second gives WebGL without a GPU
SKY = (200, 40, 40)


@pytest.fixture(scope="session")
def site(root, tmp_path_factory):
    """Beside the usual root: `ash` has skyboxes, and `tall` has two storeys, panoramas and no captions."""
    folder = tmp_path_factory.mktemp("site")
    data, tall = shutil.copytree(root, folder / "data"), generate_house(1, 2).layout("tall")
    write_text(data / "buildings" / "tall" / "building.json", tall.model_dump_json())
    (panoramas := data / "buildings" / "tall" / "panoramas").mkdir()
    for viewpoint in tall.viewpoints:
        Image.new("RGB", (64, 32), "grey").save(panoramas / f"{viewpoint.id}.jpg")
    (skyboxes := data / "v1" / "scans" / "ash" / "matterport_skybox_images").mkdir(parents=True)
    Image.new("RGB", (384, 64), SKY).save(skyboxes / "v01_skybox_small.jpg")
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
        pages.append(page := browser.new_page(**{"viewport": {"width": 1280, "height": 720}} | options))
        page.set_default_timeout(60_000)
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


def walk(page, instruction):
    page.get_by_placeholder("Where should the agent go?").fill(instruction)
    press(page, "Walk")


def go_to(page, tab):
    page.get_by_role("tab", name=tab).click()


def pick(page, label, option):
    page.get_by_label(label, exact=True).locator("visible=true").click()
    page.get_by_role("option", name=option, exact=True).click()


def shown_run(page, api):
    page.wait_for_url(re.compile(r"\?run="))
    return api.get(f"/runs/{page.url.partition('?run=')[2]}").json()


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
    page.wait_for_function("heading => Math.cos(evolvenav.viewer.heading - heading) > 0.998", arg=heading_rad)
