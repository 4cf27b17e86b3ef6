"""Whole jobs on the page, in Chromium. Paths are steered or uploaded, so none depends on what the agent does."""

import base64
import io
import math
import re
from itertools import combinations, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from browsers import (
    EPISODE,
    click_map,
    download,
    expect_heading,
    expect_trace,
    go_to,
    guided,
    open_run,
    pick,
    press,
    shown_run,
    standing,
    upload,
    walk,
)
from evolvenav_world.datasets.synthetic import house_writer
from evolvenav_world.env.geometry import wrap
from evolvenav_world.evaluation.leaderboard import format_results
from evolvenav_world.houses import generate_house
from servers import COMMAND, KEY, TYPED, connect, serving, step
from skyboxes import simulated

PHONE = {"width": 375, "height": 600}


@pytest.fixture
def episode(world):
    return world.episode(*EPISODE.values())


@pytest.fixture
def add_file(api, world):
    """Uploads paths by episode id, and returns the file's id. All files are deleted afterwards."""

    def add(name, paths, dataset="demo", split="val_unseen"):
        content = format_results(world, dataset, split, paths)
        return api.post("/results", params={"name": name}, content=content).json()["id"]

    yield add
    for file in api.get("/results").json():
        api.delete(f"/results/{file['id']}")


def replay(file, episode, dataset="demo", split="val_unseen"):
    return f"?dataset={dataset}&split={split}&episode={episode}&results={file}"


def text_of(figure):
    return " ".join(" ".join(ElementTree.parse(figure).getroot().itertext()).split())


def test_after_the_end_a_dot_is_the_next_start_and_the_comparison_stays(open_page, api, world, episode, add_file):
    alder, file = world.building("alder"), add_file("other.json", {episode.id: episode.path})
    answers = guided(api, EPISODE, [episode.path[1], "stop"])
    page, runs = open_run(open_page, answers, f"&with={file}"), api.get("/runs").json()["total"]
    expect_trace(page, "other.json", alder, episode.path)
    seen = answers[-1]["candidates"][-1]["viewpoint"]
    click_map(page, *alder.positions[seen][:2])
    standing(page, f"alder/{seen}")
    expect(page.locator(".advice")).to_have_text("The next run starts where you stand now.")
    expect_trace(page, "other.json", alder, episode.path)
    assert api.get("/runs").json()["total"] == runs
    walk(page, "Stop.")
    page.wait_for_url(lambda url: "?run=" in url and answers[0]["run_id"] not in url)
    assert shown_run(page, api)["start"] == seen
    page.go_back()
    press(page, "Take over")
    click_map(page, *alder.positions[seen][:2])
    expect(page.locator(".advice")).to_contain_text("You are steering")
    assert shown_run(page, api)["branched_from"] == answers[0]["run_id"]


def test_the_comparisons_follow_uploads_and_deletions(open_page, world, episode, add_file):
    add_file("first.json", {episode.id: episode.path})
    page = open_page("?dataset=demo&split=val_unseen&episode=alder_0")
    options = page.get_by_label("Compare with")
    expect(options).to_be_visible()
    options.select_option(label="first.json, 0.0 m off")
    go_to(page, "Results")
    content = format_results(world, "demo", "val_unseen", {episode.id: episode.path})
    upload(page, "Choose a leaderboard file", "second.json", content.encode())
    expect(options).to_contain_text("second.json")
    expect(page.locator("#scores b")).to_have_count(2)
    page.get_by_label("Delete this file").last.click()
    expect(options).not_to_contain_text("first.json")
    page.wait_for_url(lambda url: "with=" not in url)
    go_to(page, "History")
    page.get_by_label("Delete this run").first.click()
    page.wait_for_url(re.compile(r"\?building=alder#history"))
    expect(page.locator("#transcript ol li")).to_have_count(0)


def test_a_steered_run_is_no_success_and_an_export_has_whole_sentences(open_page, api, episode):
    page = open_run(open_page, guided(api, EPISODE, [*episode.path[1:], "stop"]))
    for text in (page.locator(".ending").inner_text(), text_of(download(page, "SVG"))):
        assert "not the agent's own result" in text
        assert "Success" not in text
    go_to(page, "History")
    expect(page.locator("#history .badge").first).to_have_text("Steered")
    first = step(api, **TYPED)
    page = open_run(open_page, [first])
    cut = "evolvenav.run.steps[0].told = 7; evolvenav.run.steps.push({reasoning: {text: 'I shou'}})"
    page.evaluate(cut)  # one step is being written out, and the next streams in
    assert text_of(download(page, "SVG")).endswith(f"1. {first['reasoning']['text']}")


def test_a_figures_labels_are_clear_of_one_another(open_page, world, add_file):
    _, episode = next(task for task in world.tasks("demo", "val_unseen") if task[0].id == "hazel")
    path = [*episode.path, *episode.path[-2::-1], *episode.path[1:]]  # it passes each viewpoint three times
    names = [f"a_very_long_name_of_an_agent_seed_{number}_val_unseen.json" for number in (1, 2)]
    first, second = (add_file(name, {episode.id: path}) for name in names)
    page = open_page(f"{replay(first, episode.id)}&with={second}")
    expect(page.locator("#map .legend")).to_contain_text("seed_2")
    framed = """() => {
        const {data, layout} = document.querySelector(".plot"), circle = data.find(({name}) => name?.startsWith("3 m"));
        const within = (values, [low, high]) => values.every(value => value === null || (low < value && value < high));
        return !circle || (within(circle.x, layout.xaxis.range) && within(circle.y, layout.yaxis.range));
    }"""
    assert page.evaluate(framed)
    figure = download(page, "SVG")
    assert all(part in text_of(figure) for part in ("seed_1", "seed_2", "Turned 180°"))
    sheet = page.context.browser.new_page()
    sheet.set_content(figure.read_text())
    boxes = [label.bounding_box() for label in sheet.locator(".label").all()]
    assert (sheet.locator(".compass").count(), len(boxes) > len(path)) == (len(path), True)
    sheet.close()
    for a, b in combinations(boxes, 2):
        assert any(
            a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in (("x", "width"), ("y", "height"))
        )


def test_a_search_takes_words_in_any_order_and_ids(page, api, episode):
    step(api, **TYPED | {"instruction": "Zum  BÜRO, dann links."})
    step(api, dataset="r2r", split="train", episode="13_0")
    go_to(page, "Episodes")
    search = page.get_by_label("Search").locator("visible=true")
    search.fill("13")
    expect(page.locator("#episodes td b")).to_have_text(["13_0"])
    search.fill(" ".join(reversed(episode.instruction[:150].upper().split())))
    expect(page.locator("#episodes td b").first).to_have_text(episode.id)
    go_to(page, "History")
    for words, found in (("links zum büro", "BÜRO"), ("13_0", "r2r 13_0")):
        search.fill(words)
        expect(page.locator("#history tbody tr")).to_have_text([re.compile(found)])


def test_back_returns_to_the_same_page_of_a_list_and_the_theme_is_kept(page, world, add_file):
    add_file("all.json", {id: e.path[:1] for id, e in world.episodes("demo", "val_unseen").items()})
    for tab in ("Episodes", "Results"):
        go_to(page, tab)
        press(page, "Next")
        expect(count := page.locator(f"#{tab.lower()} .count")).to_contain_text("21–40")
        page.locator(f"#{tab.lower()} a.row").first.click()
        page.wait_for_url(re.compile(r"\?(run|dataset)=[^#]*$"))
        page.go_back()
        expect(count).to_be_visible()
        page.wait_for_load_state("networkidle")
        page.wait_for_timeout(1000)  # the list is fetched again
        expect(count).to_contain_text("21–40", timeout=1)
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("body")).to_have_class(re.compile("dark"))
    expect(page.locator("#results .count")).to_be_visible()


def test_the_map_is_fitted_again_and_its_dots_are_reached_by_keyboard(page, world):
    alder, ranges = world.building("alder"), "document.querySelector('.plot').layout.xaxis.range"
    page.wait_for_selector("#map .main-svg")
    fitted = page.evaluate(ranges)
    page.locator("#map .plot").hover()
    page.mouse.wheel(0, -400)
    press(page, "Fit the map")
    expect(page.get_by_label("Fit the map")).to_be_hidden()
    assert page.evaluate(ranges) == fitted
    page.get_by_label("Swap the map and the view").focus()
    page.keyboard.press("Shift+Tab")
    for _ in alder.positions:
        page.keyboard.press("ArrowRight")
    reached = page.evaluate("document.activeElement.value")
    assert alder.positions[reached][0] > alder.positions[alder.start()[0]][0]
    page.keyboard.press("Enter")
    standing(page, f"alder/{reached}")


def test_quick_keys_all_count_and_a_run_takes_the_heading_that_they_lead_to(page, api, world):
    start, heading_rad = world.building("alder").start()
    page.get_by_placeholder("Where should the agent go?").fill("Stop.")
    page.evaluate("""async () => {
        const press = key => document.querySelector(".stage").dispatchEvent(new KeyboardEvent("keydown", {key}));
        ["ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown"].forEach(press);
        await new Promise(resolve => setTimeout(resolve));
        document.querySelector(".ask").requestSubmit();
    }""")
    assert wrap(shown_run(page, api)["heading"] - heading_rad) == pytest.approx(-math.pi / 2, abs=0.01)
    press(page, "Reset")
    expect(page.locator("#transcript ol li")).to_have_count(0)
    expect_heading(page, heading_rad)
    page.evaluate("""() => {
        window.places = [];
        const stage = document.querySelector(".stage");
        new MutationObserver(() => places.push(stage.dataset.place)).observe(stage, {attributeFilter: ["data-place"]});
        for (const key of ["ArrowUp", "ArrowDown", "ArrowUp"]) stage.dispatchEvent(new KeyboardEvent("keydown", {key}));
    }""")
    page.wait_for_function("start => places.length === 2 && places[1] === start", arg=f"alder/{start}")


def test_after_a_failed_change_of_house_the_list_names_the_one_that_is_shown(page):
    page.route("**/api/buildings/elm", lambda route: route.abort())
    page.locator(".where select").select_option("elm")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.locator(".where select")).to_have_value("alder")


def test_a_small_phone_shows_the_newest_step_the_ending_and_errors(open_page, api, episode):
    page = open_run(open_page, guided(api, EPISODE, [*episode.path[1:], "stop"]), viewport=PHONE)
    for part in (".stage", "#transcript ol li:last-child", ".ending"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    walk(page, " ")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=0.99)
    go_to(page, "Import")
    page.get_by_text("An example table").click()
    for part in page.locator(".tour :is(.drop, .line > *, pre)").all():
        box = part.bounding_box()
        assert box["x"] + box["width"] <= PHONE["width"]


def test_a_long_dialog_shows_its_newest_turn_and_its_lists_give_goal_progress(page, api, world, add_file):
    def lengthen(route):
        episode = route.fetch().json()
        route.fulfill(json=episode | {"dialog": episode["dialog"][:1] + episode["dialog"][1:] * 8})

    episode = world.episode("cvdn", "val_unseen", "1")
    last = guided(api, EPISODE | {"dataset": "cvdn", "episode": "1"}, [*episode.path[1:], "stop"])[-1]
    add_file("dialogs.json", {"1": episode.path}, "cvdn")
    page.route("**/api/episodes/cvdn/val_unseen/1", lengthen)
    for tab in ("Results", "History"):
        go_to(page, tab)
        row = page.locator(f"#{tab.lower()} tbody tr").first
        expect(row).to_contain_text(f"{last['metrics']['gp']:.1f} m of goal progress")
    row.locator("a.row").click()
    expect(turns := page.locator("#transcript .turn")).to_have_count(17)
    for turn in (turns.first, turns.nth(14), turns.last):
        expect(turn).to_be_in_viewport(ratio=0.95)


def test_signing_in_keeps_the_link_lasts_and_can_be_undone(open_page, site, api):
    run, key = step(api, **TYPED)["run_id"], f"{KEY}+1"
    with serving(COMMAND, "ui", "--port=0", f"--api={site.url}", EVOLVENAV_API_KEY=key) as url:
        with connect(url) as monitor:
            assert [monitor.get(path).status_code for path in ("/health", "/api/health", "/api/runs")] == [
                200,
                200,
                401,
            ]
        page = open_page(f"?run={run}&key=wrong", url=url)
        expect(page.get_by_role("alert")).to_contain_text("not this server’s key")
        page.get_by_label("This server needs its key").fill(key)
        press(page, "Sign in")
        expect(page.locator("#transcript blockquote")).to_have_text(TYPED["instruction"])
        assert [cookie["expires"] > 0 for cookie in page.context.cookies()] == [True]
        press(page, "Sign out")
        expect(page.get_by_label("This server needs its key")).to_be_visible()
        page.goto(f"{url}/?key={key}&run={run}")
        expect(page.locator("#transcript blockquote")).to_have_text(TYPED["instruction"])
        assert page.url == f"{url}/?run={run}"


def test_the_first_wrong_move_is_marked_and_one_click_runs_our_agent(open_page, world, add_file):
    alder, episode = next(
        (building, e) for building, e in world.tasks("demo", "val_unseen") if len(building.links[e.path[1]]) > 2
    )
    astray = next(there for there in alder.links[episode.path[1]] if there not in episode.path)
    path = [*episode.path[:2], astray]
    page = open_page(replay(add_file("lost.json", {episode.id: path}), episode.id))
    expect(page.locator(".ending")).to_be_visible()
    rows = page.locator("#transcript ol li")
    expect(rows.first.get_by_title("As the expert")).to_be_visible()
    expect(rows.nth(1)).to_contain_text("First wrong move: the expert goes")
    expect(page.locator("#transcript .wrong")).to_have_count(1)
    expect_trace(page, "first wrong move", alder, path[1:2])
    expect(page.locator(".scores th")).to_have_text(["SR", "SPL", "OSR", "nDTW", "SDTW", "NE, m", "TL, m"])
    expect(page.locator(".scores .own td").nth(5)).to_have_text(f"{alder.distance_m(astray, episode.goals):.1f}")
    rows.nth(1).click()
    expect(page.locator(".layer.in:not(.out) .marker .expert")).to_have_attribute("value", episode.path[2])
    press(page, "Run our agent")
    page.wait_for_url(re.compile(r"\?run=\w+&with="))
    expect_trace(page, "lost.json", alder, path)


def test_two_files_list_what_one_wins_and_the_other_loses(page, world, add_file):
    far = [e for building, e in world.tasks("demo", "val_unseen") if building.distance_m(e.start, e.goals) > 3][:4]
    for name, arrives in (("b.json", {2, 3}), ("a.json", {0, 1, 2})):
        add_file(name, {e.id: e.path[: None if number in arrives else 1] for number, e in enumerate(far)})
    go_to(page, "Results")
    pick(page, "Against", "b.json")
    expect(page.locator(".comparison")).to_contain_text("2 won, 1 lost")
    expect(page.locator(".comparison [data-label=SR]")).to_have_text(re.compile(r"\+25.00 +-\d+.0 to \+100.0"))
    expect(page.locator("#results .badge")).to_have_text(["Lost", "Won", "Won"])
    page.locator("#results a.row").first.click()
    expect_trace(page, "b.json", world.building(far[3].building), far[3].path)


def test_places_are_named_by_their_room(page, world):
    rooms = house_writer(generate_house(1, 2), "tall").rooms
    page.locator(".where select").select_option("tall")
    standing(page, "tall/.*")
    names = page.evaluate("ids => Object.fromEntries(ids.map(id => [id, evolvenav.building.nameOf(id)]))", list(rooms))
    named = {id: name for id, name in names.items() if name not in ("doorway", "stairs")}
    assert len(named) > len(rooms) / 2
    assert named == {id: rooms[id] for id in named}
    expect(page.locator(".place")).to_have_text(names[page.evaluate("evolvenav.place")])


def test_a_file_is_replayed_and_drawn_on_skyboxes(open_page, world, add_file):
    episode = next(e for e in world.episodes("r2r", "train").values() if e.building == "cedar")
    page = open_page(
        replay(add_file("sky.json", {episode.id: episode.path}, "r2r", "train"), episode.id, "r2r", "train")
    )
    expect(page.locator(".ending")).to_contain_text("Success")
    standing(page, f"cedar/{episode.path[-1]}")
    images = ElementTree.parse(download(page, "SVG")).getroot().findall("{*}image")
    headings_rad = [world.building("cedar").links[here][there].heading_rad for here, there in pairwise(episode.path)]
    checked = 0
    for image, heading_rad in zip(images, [*headings_rad, headings_rad[-1]], strict=True):
        picture = Image.open(io.BytesIO(base64.b64decode(image.get("href").partition(",")[2])))
        for column in (60, 300, 540):  # on the horizon, in a field of 90°
            if colour := simulated(np.eye(3), heading_rad + math.atan(column / 300 - 1), 0, 0, 0):
                assert picture.getpixel((column, 144)) == pytest.approx([255 * part for part in colour], abs=12)
                checked += 1
    assert checked >= len(images)


def test_the_map_of_a_large_building_draws_only_what_is_near_its_frame(open_page):
    def enlarge(route):
        elm, ids = route.fetch().json(), [f"far{number}" for number in range(3000)]
        elm["viewpoints"] += [
            {"id": id, "position": [60 + number, 0, 1.5], "neighbors": ids[max(number - 1, 0) : number + 2 : 2]}
            for number, id in enumerate(ids)
        ]
        elm["storeys"][0]["viewpoints"] += ids
        route.fulfill(json=elm)

    page = standing(open_page(), "alder/.*")
    page.route("**/api/buildings/elm", enlarge)
    page.locator(".where select").select_option("elm")
    page.wait_for_function("evolvenav.building.id === 'elm' && document.querySelector('.plot').data?.length < 4")
    drawn = "document.querySelector('.plot').data.flatMap(trace => trace.x)"
    assert 0 < len(page.evaluate(drawn)) < 300
    far = {"xaxis.range": [990, 1010], "yaxis.range": [-9, 9]}
    page.evaluate("ranges => void Plotly.relayout(document.querySelector('.plot'), ranges)", far)
    page.wait_for_function(f"{drawn}.includes(1000)")
    assert len(page.evaluate(drawn)) < 300
