"""Times the page in Chromium, for `interfaces.py`. The browser shares the server's cores, and draws without a GPU."""

import time
from functools import partial

from playwright.sync_api import Page, sync_playwright

from harness import BROWSER, report, show

HOPS = """() => {
    const {viewer} = evolvenav, show = viewer.show.bind(viewer);
    window.hops = [];
    viewer.show = async (building, viewpoint, heading) => {
        const began = performance.now();
        await building.sight(viewpoint);
        const fetched = performance.now();
        await show(building, viewpoint, heading);
        hops.push([fetched - began, performance.now() - fetched]);
    };
}"""


def wait(page: Page, selector: str) -> None:
    """Playwright's own waiting polls too rarely to time anything."""
    page.wait_for_function("selector => document.querySelector(selector)", arg=selector, polling=10)


def time_walk(page: Page, url: str, building: str) -> None:
    began = time.perf_counter()
    page.goto(f"{url}/?building={building}", wait_until="commit")
    for name, selector in (("its view", ".stage[data-place]"), ("its map", "#map .main-svg")):
        wait(page, selector)
        show(f"Page: opening {building}, until {name}", time.perf_counter() - began)
    page.evaluate(HOPS)
    page.get_by_placeholder("Where should the agent go?").fill("Go to the kitchen.")
    report("Page: Walk, until the first words", lambda: (page.keyboard.press("Enter"), wait(page, "#transcript li")))
    page.wait_for_function("hops.length > 3 || !evolvenav.playing && !evolvenav.busy")
    waited_ms, drawn_ms = map(max, zip(*page.evaluate("hops.slice(1)"), strict=True))
    show("Page: the slowest move, waiting for its panorama", waited_ms / 1000)
    show("Page: the slowest move, drawing it", drawn_ms / 1000)


def open_tab(page: Page, name: str) -> None:
    page.locator(f"button[role=tab]:text-is('{name}')").dispatch_event("click")
    wait(page, f"#{name.lower()} a.row")


def search(page: Page) -> None:
    page.get_by_label("Search").first.fill("alder_42")
    wait(page, "#episodes a.row[href$=alder_42]")


def time_page(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**BROWSER)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        for building in ("alder", "grid"):
            time_walk(page, url, building)
        page.goto(url)
        wait(page, "#map .main-svg")
        for name in ("History", "Results", "Episodes"):
            report(f"Page: the tab {name}", partial(open_tab, page, name))
        report("Page: a search of the episodes", partial(search, page))
