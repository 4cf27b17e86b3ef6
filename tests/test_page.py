"""The player, in Chromium: watching, the map, typing and taking over."""

import io
import math

import pytest
from PIL import Image
from playwright.sync_api import expect
from sqlalchemy import update

from browsers import (
    EPISODE,
    SKY,
    at_rest,
    click_map,
    click_marker,
    expect_heading,
    expect_trace,
    guided,
    press,
    shown_run,
    standing,
    walk,
)
from evolvenav_backend.db.database import open_database
from evolvenav_backend.db.tables import StepRow
from evolvenav_world.env.geometry import wrap
from servers import TYPED, finish, path_of, step

RECORD = """() => {
    window.seen = {texts: new Set(), places: []};
    new MutationObserver(() => {
        seen.texts.add(document.querySelector("#transcript li .text")?.textContent ?? "");
        const place = document.querySelector(".stage").dataset.place;
        if (place !== seen.places.at(-1)) seen.places.push(place);
    }).observe(document.body, {subtree: true, childList: true, characterData: true, attributes: true});
}"""


def test_one_click_starts_a_run_whose_reasoning_streams_in(page, api, world):
    page.evaluate(RECORD)
    press(page, "I haven't eaten all day.")
    expect(page.locator("#transcript .ending")).to_contain_text("The agent")
    steps, alder = shown_run(page, api)["steps"], world.building("alder")
    path, first = path_of(steps), page.locator("#transcript li").first
    assert len(path) > 1
    assert page.evaluate("seen.places") == [f"alder/{viewpoint}" for viewpoint in path]
    expect(page.locator("#transcript li")).to_have_count(len(steps))
    assert first.locator("mark").all_inner_texts() == steps[0]["reasoning"]["landmarks"]
    assert steps[0]["reasoning"]["text"].endswith(f"{first.locator('b').inner_text()}.")
    whole = first.locator(".text").text_content()
    assert len([text for text in page.evaluate("[...seen.texts]") if 0 < len(text) < len(whole)]) >= 5
    expect_trace(page, "path", alder, path)
    expect_trace(page, "seen, not visited", alder, {there for here in path for there in alder.links[here]} - set(path))


def test_pause_step_timeline_and_reset(page, api, world):
    alder = world.building("alder")
    press(page, "Which bedroom has the blue bedspread?")
    press(page, "Pause")
    at_rest(page)
    steps = shown_run(page, api)["steps"]
    chosen = steps[-1]["action"]["path"][1]
    standing(page, f"alder/{steps[-1]['viewpoint']}")
    expect_heading(page, alder.links[steps[-1]["viewpoint"]][chosen].heading_rad)
    [chance] = [c["probability"] for c in steps[-1]["candidates"] if c["viewpoint"] == chosen]
    expect(page.locator(".marker .chosen")).to_have_text(f"{chance:.0%}")
    press(page, "Step")
    expect(page.locator("#transcript li")).to_have_count(len(steps) + 1)
    at_rest(page)
    assert shown_run(page, api)["step_count"] == len(steps) + 1
    page.get_by_label("Timeline").fill("0")
    standing(page, f"alder/{steps[0]['viewpoint']}")
    expect_trace(page, "path", alder, [])
    page.locator("#transcript li button").last.click()
    standing(page, f"alder/{steps[-1]['action']['viewpoint']}")
    press(page, "Reset")
    standing(page, f"alder/{alder.start()[0]}")
    expect(page.locator("#transcript li")).to_have_count(0)


def test_taking_over_at_an_earlier_step_and_handing_back(open_page, api, world):
    alder, first = world.building("alder"), finish(api, step(api, **TYPED, choose="v02"))
    page = open_page(f"?run={first[0]['run_id']}")
    page.locator("#transcript li button").nth(1).click()
    standing(page, "alder/v02")
    other = next(there for there in alder.links["v02"] if there != first[1]["action"]["viewpoint"])
    page.evaluate("heading => evolvenav.viewer.turn(heading)", alder.links["v02"][other].heading_rad)
    click_marker(page, other)
    expect(page.locator(".advice")).to_contain_text("You are steering")
    expect(page.locator("#transcript li").last).to_contain_text("Steered by hand")
    press(page, "Run")
    expect(page.locator("#transcript li").nth(2)).to_contain_text("I should")
    page.wait_for_function("evolvenav.run.steps[2].metrics !== undefined")
    branch = shown_run(page, api)["steps"][:3]
    assert [(s["viewpoint"], s["overridden"]) for s in branch] == [("v01", True), ("v02", True), (other, False)]
    assert api.get(f"/runs/{first[0]['run_id']}").json()["steps"] == first


def test_the_start_and_heading_are_chosen_on_the_map(page, api, world):
    x, y, _ = world.building("alder").positions["v01"]
    click_map(page, x, y)
    standing(page, "alder/v01")
    click_map(page, x + 4, y)
    expect_heading(page, math.pi / 2)
    walk(page, "Turn left and stop.")
    run = shown_run(page, api)
    assert (run["start"], wrap(run["heading"])) == ("v01", pytest.approx(math.pi / 2, abs=0.1))


def test_dragging_turns_the_view_and_a_marker_leads_to_a_panorama_that_is_loaded_already(page, world):
    alder, box = world.building("alder"), page.locator(".stage").bounding_box()
    start, heading_rad = alder.start()
    ahead = min(alder.links[start].values(), key=lambda link: abs(wrap(link.heading_rad - heading_rad))).viewpoint
    loaded = "place => performance.getEntriesByType('resource').filter(entry => entry.name.endsWith(place)).length"
    page.wait_for_function(loaded, arg=f"panoramas/alder/{ahead}")
    click_marker(page, ahead)
    standing(page, f"alder/{ahead}")
    assert page.evaluate(loaded, f"panoramas/alder/{ahead}") == 1
    expect(page.locator(".layer")).to_have_count(1)
    before = page.evaluate("evolvenav.viewer.heading")
    page.mouse.move(box["x"] + 600, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 100, steps=5)
    page.wait_for_timeout(300)  # so that the view has no momentum left
    page.mouse.up()
    after = page.evaluate("evolvenav.viewer.heading")
    assert 0.3 < wrap(after - before) < math.pi / 2
    turned = page.locator("#map .agent").evaluate("agent => parseFloat(agent.style.rotate)")
    assert turned == pytest.approx(after, abs=0.05)


def test_markup_stays_text_and_a_mistake_keeps_the_run(page, api):
    text = "<img src=x onerror=alert(1)> ${1+1} {{value}} <cand> 厨房 🙂"
    walk(page, text)
    assert shown_run(page, api)["instruction"] == text
    walk(page, "  ", "Walk|Follow up")
    expect(page.get_by_role("alert")).to_have_text("The instruction is empty.")
    expect(page.locator("#transcript blockquote")).to_have_text(text)
    page.get_by_role("tab", name="History").click()
    expect(page.locator("#history a.row").first).to_have_text(text)


def test_an_ending_in_doubt_never_claims_arrival(open_page, site, api, world):
    path = world.episode(*EPISODE.values()).path
    arrived = guided(api, EPISODE, [*path[1:], "stop"])[-1]
    pacing = [path[-2], path[-1]] * 15
    tired = guided(api, EPISODE, [*path[1:], *pacing][:30])[-1]

    def ending(last, **changes):
        with open_database(site.database).begin() as connection:
            for number, answer in enumerate(api.get(f"/runs/{last['run_id']}").json()["steps"]):
                its = update(StepRow).where(StepRow.run_id == last["run_id"], StepRow.number == number)
                connection.execute(its.values(answer=answer | {"overridden": False}))
            its = update(StepRow).where(StepRow.run_id == last["run_id"], StepRow.number == last["step"])
            connection.execute(its.values(answer=last | {"stop_probability": 0.4} | changes))
        return open_page(f"?run={last['run_id']}").locator(".ending:visible").inner_text()

    assert ending(arrived, overridden=False).startswith("The agent chose to stop, with probability 40%. Success: 0.0 m")
    gave_up, ran_out = ending(arrived, overridden=False, gave_up=True), ending(tired)
    assert "cannot find the goal" in gave_up
    assert "ran out of steps after 30" in ran_out
    assert all("40%" in text and "Success" not in text for text in (gave_up, ran_out))


def test_the_map_shows_one_storey_and_a_building_needs_no_captions(open_page, api):
    page, tall = standing(open_page("?building=tall"), "tall/.*"), api.get("/buildings/tall").json()
    for number, storey in enumerate(tall["storeys"], 1):
        press(page, f"Storey {number}")
        rooms = [
            shape["label"] for shape in tall["plan"] if (shape["kind"], shape["floor_m"]) == ("room", storey["floor"])
        ]
        expect(page.locator("#map .textpoint")).to_have_text(rooms)
    expect(page.locator("#map .agent")).to_be_hidden()
    top = max(tall["viewpoints"], key=lambda viewpoint: viewpoint["position"][2])
    click_map(page, *top["position"][:2])
    standing(page, f"tall/{top['id']}")
    expect(page.locator("#map .agent")).to_be_visible()
    expect(page.locator(".note, .estimated").locator("visible=true")).to_have_count(0)


def test_a_skybox_is_displayed(open_page):
    page = standing(open_page("?building=ash"), "ash/v01")
    expect(page.locator(".layer")).to_have_css("opacity", "1")
    assert Image.open(io.BytesIO(page.locator(".stage").screenshot())).getpixel((200, 60))[:3] == pytest.approx(
        SKY, abs=8
    )


def test_the_keyboard_is_enough(page, world):
    alder = world.building("alder")
    start, heading_rad = alder.start()
    page.locator(".stage").focus()
    for key, turned_rad in (("ArrowRight", math.pi / 6), ("ArrowLeft", 0)):
        page.keyboard.press(key)
        expect_heading(page, heading_rad + turned_rad)
    page.keyboard.press("ArrowUp")
    standing(page, f"alder/(?!{start}).*")
    while page.evaluate("document.activeElement.tagName") != "TEXTAREA":
        page.keyboard.press("Tab")
    page.keyboard.type("Go to the kitchen.\n")
    expect(page.locator("#transcript li").first).to_contain_text("I should")
    page.get_by_role("tab", name="Episodes").press("Enter")
    page.locator("#episodes a.row").first.press("Enter")
    expect(page.locator("#transcript blockquote")).to_have_text(world.episode(*EPISODE.values()).instruction)


@pytest.mark.parametrize(("width", "height", "scheme"), [(1280, 720, "light"), (390, 844, "dark")])
def test_it_fits_a_laptop_and_a_phone_in_light_and_dark(open_page, api, width, height, scheme):
    query = f"?run={step(api, **EPISODE)['run_id']}"
    page = open_page(query, viewport={"width": width, "height": height}, color_scheme=scheme)
    for part in (".stage", ".transport", ".ask", "#transcript li", *["#map", "#transcript"] * (width > height)):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    papers = ["#ffffff", "#0f172a"][:: 1 if scheme == "light" else -1]
    for paper in papers:
        page.wait_for_function("paper => document.querySelector('.plot').layout?.paper_bgcolor === paper", arg=paper)
        press(page, "Switch between light and dark")
    for tab, content in (("Episodes", "#episodes table"), ("History", "#history table"), ("Import", ".tour")):
        page.get_by_role("tab", name=tab).click()
        expect(page.locator(content)).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
