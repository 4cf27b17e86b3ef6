"""The page in Chromium, served by `make run`."""

import math
import re
import shutil
import socket
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from evolvenav_world.geometry import wrap
from servers import serving

expect.set_options(timeout=60_000)
FLAGS = ["--disable-background-networking", "--enable-unsafe-swiftshader"]  # the second gives WebGL without a GPU
RECORD = """() => {
    window.seen = {texts: new Set(), places: []};
    new MutationObserver(() => {
        seen.texts.add(document.querySelector("#transcript li .text")?.textContent ?? "");
        const place = document.querySelector(".stage").dataset.place;
        if (place !== seen.places.at(-1)) seen.places.push(place);
    }).observe(document.body, {subtree: true, childList: true, characterData: true, attributes: true});
}"""


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return tmp_path_factory.mktemp("database") / "runs.db"


@pytest.fixture(scope="module")
def url(root, database):
    with serving("make", "run", f"ARGS=--port 0 --data {root} --database sqlite:///{database}") as url:
        yield url


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def open_page(browser):
    """Whatever a test does, the page must raise no error and ask no other host for anything."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 720}), []

    def visit(url):
        own = (url, "blob:", "data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(url)
        return page

    yield visit
    page.close()
    assert not faults


@pytest.fixture
def page(open_page, url):
    page = open_page(url)
    expect(page.locator(".stage")).to_have_attribute("data-place", re.compile("^alder/"))
    return page


def last_run(page, url, database):
    with closing(sqlite3.connect(database)) as connection:
        [(id,)] = connection.execute("select id from run order by created_at desc limit 1")
    return page.request.get(f"{url}/runs/{id}").json()


def walk(page, instruction):
    page.get_by_placeholder("Where should the agent go?").fill(instruction)
    page.get_by_role("button", name="Walk", exact=True).click()


def pick(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def trace(page, name):
    script = "name => document.querySelector('#map .js-plotly-plot')?.data?.find(trace => trace.name === name)"
    return page.wait_for_function(script, arg=name).json_value()


def test_a_typed_instruction_is_walked_with_streaming_reasoning(page, url, database, world):
    page.evaluate(RECORD)
    walk(page, "Go to the kitchen.")
    expect(page.locator("#transcript .ending")).to_contain_text("The agent chose to stop")
    run = last_run(page, url, database)
    path = [run["start"]] + [viewpoint for step in run["steps"] for viewpoint in step["action"]["path"][1:]]
    assert len(path) > 2
    expect(page.locator(".stage")).to_have_attribute("data-place", f"alder/{path[-1]}")
    assert page.evaluate("seen.places") == [f"alder/{viewpoint}" for viewpoint in path]
    expect(page.locator("#transcript li")).to_have_count(len(run["steps"]))
    first = page.locator("#transcript li").first
    assert first.locator("mark").all_inner_texts() == run["steps"][0]["reasoning"]["landmarks"]
    whole = first.locator(".text").text_content()
    assert len([text for text in page.evaluate("[...seen.texts]") if 0 < len(text) < len(whole)]) >= 2
    assert trace(page, "path")["x"][:-1] == [world.building("alder").positions[viewpoint][0] for viewpoint in path]


def test_dragging_turns_the_view_and_the_run_starts_that_way(page, url, database):
    box, before = page.locator(".stage").bounding_box(), page.evaluate("evolvenav.heading()")
    page.mouse.move(box["x"] + 600, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 100, steps=5)
    page.wait_for_timeout(300)  # so that the view has no momentum left
    page.mouse.up()
    after = page.evaluate("evolvenav.heading()")
    assert 0.3 < wrap(after - before) < math.pi / 2
    walk(page, "Turn left and stop.")
    expect(page.locator("#transcript li").first).to_contain_text("me.")
    assert last_run(page, url, database)["heading"] == pytest.approx(after, abs=0.05)


def test_a_marker_leads_to_its_viewpoint_and_reset_leads_back(page, world):
    building = world.building("alder")
    start, heading_rad = building.start()
    ahead = min(building.links[start].values(), key=lambda link: abs(wrap(link.heading_rad - heading_rad))).viewpoint
    page.get_by_role("button", name=f"Go to {ahead}").click()
    expect(page.locator(".stage")).to_have_attribute("data-place", f"alder/{ahead}")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator(".stage")).to_have_attribute("data-place", f"alder/{start}")


def test_a_run_can_be_halted_and_a_mistake_keeps_it_on_the_page(page):
    page.get_by_role("button", name="Find the bathroom.").click()
    expect(page.locator("#transcript li").first).to_be_visible()
    page.get_by_role("button", name="Halt").click()
    expect(page.locator("#transcript .ending")).to_have_text("The run was halted.")
    shown = page.locator("#transcript ol").inner_text()
    walk(page, "  ")
    expect(page.get_by_role("alert")).to_have_text("The instruction is empty.")
    page.wait_for_timeout(2000)
    assert page.locator("#transcript ol").inner_text() == shown


def test_markup_stays_text(page):
    text = "<img src=x onerror=alert(1)> ${1+1} {{value}} <cand> 厨房 🙂"
    walk(page, text)
    expect(page.locator("#transcript blockquote")).to_have_text(text)


def test_the_browser_pages_and_searches(page):
    expect(page.locator("#count")).to_have_text("1–10 of 120")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#count")).to_have_text("11–20 of 120")
    page.get_by_label("Search").fill("alder_42")
    expect(page.locator("#count")).to_have_text("1–1 of 1")
    expect(page.locator("#episodes")).to_contain_text("alder_42")


def test_an_episode_without_images_shows_captions_says_why_and_is_scored(page, world):
    episode, building = world.episode("r2r", "val_unseen", "1_0"), world.building("elm")
    pick(page, "Split", "r2r val_unseen")
    page.locator("#episodes").get_by_text("1_0", exact=True).last.click()
    expect(page.locator("#transcript .ending")).to_contain_text("m from the goal")
    expect(page.locator("#transcript blockquote")).to_have_text(episode.instruction)
    expect(page.locator(".stage")).to_be_in_viewport(ratio=1)
    expect(page.locator(".stage")).to_have_attribute("data-note", re.compile("holds no images"))
    assert trace(page, "goal")["x"] == [building.positions[episode.goals[0]][0]]
    expect(page.locator(".stage .layer")).to_have_count(1)
    here = page.locator(".stage").get_attribute("data-place").removeprefix("elm/")
    shown = page.locator(".stage .caption .middle").all_text_contents()
    assert sorted(shown) == sorted(slot.middle for slot in building.captions(here))


def test_the_page_alone_works_against_an_api_elsewhere(open_page, url):
    with serving(Path(sys.executable).with_name("evolvenav"), "ui", "--port=0", f"--api={url}") as own_url:
        page = open_page(own_url)
        expect(page.locator(".stage")).to_have_attribute("data-place", re.compile("^alder/"))
        pick(page, "Building", "elm")
        expect(page.locator(".stage")).to_have_attribute("data-place", "elm/v01")


def test_the_page_says_when_the_api_is_absent(open_page):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        api = f"--api=http://127.0.0.1:{deaf.getsockname()[1]}"
        with serving(Path(sys.executable).with_name("evolvenav"), "ui", "--port=0", api) as own_url:
            expect(open_page(own_url).get_by_role("alert")).to_contain_text("The API cannot be reached")
