"""The other tabs, in Chromium: browsing, inspecting, keeping and importing. And the page as a server of its own."""

import io
import json
import math
import re
import socket
import zipfile
from xml.etree import ElementTree

from PIL import Image
from playwright.sync_api import expect

from browsers import download, expect_heading, expect_trace, go_to, pick, press, shown_run, standing, upload, walk
from evolvenav_world.evaluation.leaderboard import format_results
from servers import COMMAND, KEY, TYPED, connect, finish, serving, step
from test_api_tours import tour


def test_episodes_are_paged_searched_and_filtered(page, api):
    total, count = api.get("/episodes").json()["total"], page.locator("#episodes .count")
    last = finish(api, step(api, dataset="r2r", split="train", episode="7_0"))[-1]
    go_to(page, "Episodes")
    expect(count).to_have_text(f"1–20 of {total:,}")
    press(page, "Next")
    expect(count).to_have_text(f"21–40 of {total:,}")
    page.get_by_label("Search").first.fill("alder_42")
    expect(page.locator("#episodes td b")).to_have_text(["alder_42"])
    page.get_by_label("Search").first.fill("")
    pick(page, "Split", "r2r train")
    expect(count).to_have_text("1–18 of 18")
    pick(page, "Building", "birch")
    expect(count).to_have_text("1–6 of 6")
    pick(page, "Latest run", "Success" if last["metrics"]["sr"] else "Failure")
    expect(page.locator("#episodes td b")).to_have_text(["7_0"])
    page.locator("#episodes a.badge").click()
    assert shown_run(page, api)["run_id"] == last["run_id"]


def test_a_dialog_is_shown_as_one_and_without_images_the_captions_are(page, world):
    episode, elm = world.episode("cvdn", "val_unseen", "0"), world.building("elm")
    go_to(page, "Episodes")
    pick(page, "Split", "cvdn val_unseen")
    expect(page.locator("#episodes .turn.oracle")).to_have_text(["Left, then on."] * 6)
    page.locator("#episodes a.row").first.click()
    expect(page.locator("#transcript .turn")).to_have_text(
        ["Find the room with the sink.", "Left or right?", "Left, then on."]
    )
    expect(page.locator(".note")).to_contain_text("holds no images")
    expect_trace(page, "goal", elm, episode.goals)
    expect_trace(page, "reference", elm, episode.path)
    expect(page.locator("#map .legend")).to_contain_text("3 m from the goal")
    press(page, "Reset")
    standing(page, "elm/v01")
    expect(page.locator(".layer")).to_have_count(1)
    assert sorted(page.locator(".caption .middle").all_text_contents()) == sorted(s.middle for s in elm.captions("v01"))


def test_leaderboard_files_are_scored_sorted_replayed_and_compared(page, world):
    episodes, elm = world.episodes("r2r", "val_unseen").values(), world.building("elm")
    go_to(page, "Results")
    upload(page, "Choose a leaderboard file", "bad.json", b"[{}]")
    expect(page.get_by_role("alert")).to_contain_text("bad.json is malformed")
    for name, length in (("whole.json", None), ("<b>short.json", 2)):
        content = format_results(
            world, "r2r", "val_unseen", {episode.id: episode.path[:length] for episode in episodes}
        )
        upload(page, "Choose a leaderboard file", name, content.encode())
        expect(page.locator("#scores b").first).to_have_text(name)
    expect(page.locator("#scores [data-label=SR]").last).to_have_text("100.00")
    worst = sorted(episodes, key=lambda episode: -elm.distance_m(episode.path[1], episode.goals))
    expect(page.locator("#results .badge").first).to_have_text("Failure")
    expect(page.locator("#results td b")).to_have_text([episode.id for episode in worst])
    page.locator("#results a.row").first.click()
    standing(page, f"elm/{worst[0].path[1]}")
    expect(page.locator(".ending")).to_contain_text("A path from <b>short.json. Failure")
    page.get_by_label("Compare with").select_option(label="whole.json, 0.0 m off")
    expect_trace(page, "whole.json", elm, worst[0].path)
    expect_trace(page, "&lt;b>short.json", elm, worst[0].path[:2])
    go_to(page, "Results")
    page.get_by_label("Delete this file").first.click()
    expect(page.locator("#scores b")).to_have_text(["whole.json"])
    rows = [*json.loads(content), {"instr_id": "<i>", "trajectory": []}]
    upload(page, "Choose a leaderboard file", "more.json", json.dumps(rows).encode())
    expect(page.locator("#scores .warning")).to_contain_text("r2r val_unseen, such as '<i>'")


def test_a_run_survives_a_restart_and_is_linked_exported_and_deleted(open_page, site, api):
    text = "Go to the kitchen & <wait>."
    steps = finish(api, step(api, **TYPED | {"instruction": text}))
    page = standing(open_page(permissions=["clipboard-read", "clipboard-write"]), "alder/.*")
    site.restart()
    go_to(page, "History")
    page.locator("#history").get_by_text(text).click()
    press(page, "Copy link")
    expect(page.locator(".keep")).to_contain_text("Copied")
    page.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(page.locator("#transcript li")).to_have_count(len(steps))
    assert json.loads(download(page, "JSON").read_text())["steps"] == steps
    figure = ElementTree.parse(download(page, "SVG")).getroot()
    assert len(figure.findall("{*}image")) == len(steps)
    assert all(part in "".join(figure.itertext()) for part in (text, "kitchen", steps[0]["reasoning"]["text"]))
    assert Image.open(download(page, "PNG")).width == 2800
    go_to(page, "History")
    page.get_by_label("Delete this run").first.click()
    expect(page.locator("#history")).not_to_contain_text(text)
    page.goto(f"{site.url}/?run={steps[0]['run_id']}")
    expect(page.get_by_role("alert")).to_contain_text("There is no run")


def test_a_tour_is_refused_cancelled_imported_walked_and_removed_and_its_names_stay_text(page, api, world):
    page.route("**/api/limits", lambda route: route.abort(), times=1)
    go_to(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    upload(page, "Choose a zip file", "My home.zip", tour(world, **{"v02.jpg": "words"}))
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("My home.zip/v02.jpg is not a JPEG")
    with zipfile.ZipFile(io.BytesIO(tour(world))) as archive:
        scenes = json.loads(archive.read("tour.json"))
    scenes["scenes"]["v02"]["hotSpots"].append({"type": "scene", "sceneId": "cellar", "yaw": 9})
    upload(page, "Choose a zip file", "My home.zip", tour(world, **{"tour.json": json.dumps(scenes)}))
    press(page, "Import")
    expect(page.locator(".tour [role=status]")).to_have_text(re.compile("Loading the image model|Looking at the"))
    press(page, "Cancel")
    expect(page.locator(".tour .notice")).to_contain_text("cancelled")
    press(page, "Import")
    expect(page.locator(".stage")).to_have_attribute("data-place", "my-home/v01", timeout=300_000)
    expect(page.locator(".estimated")).to_be_visible()
    expect(page.locator("#transcript .warnings")).to_contain_text("cellar")
    expect(page.locator(".place")).to_have_text("<img src=x onerror=alert(1)> v01")
    expect(page.locator(".layer.in:not(.out) .marker span")).to_have_text("<img src=x onerror=alert(1)> v02")

    start, stage = api.get("/buildings/my-home").json()["heading"], page.locator(".stage").bounding_box()
    page.evaluate("heading => evolvenav.viewer.turn(heading)", door_rad := start + math.radians(30))
    expect_heading(page, door_rad)
    page.wait_for_timeout(500)
    marker = page.locator(".marker button").bounding_box()
    assert abs(marker["x"] + marker["width"] / 2 - stage["x"] - stage["width"] / 2) < 25
    walk(page, "Go through the door.")
    assert shown_run(page, api)["building"] == "my-home"
    go_to(page, "Import")
    expect(page.locator(".tour .warnings")).to_contain_text("cellar")
    press(page, "Remove my-home")
    standing(page, "alder/.*")
    expect(page.locator(".where select")).not_to_contain_text("my-home")
    expect(page.locator("#transcript .warnings")).to_contain_text("my-home")
    expect(page.locator("#transcript blockquote")).to_have_text("Go through the door.")


def test_the_page_alone_keeps_visitors_apart_and_lets_its_owner_in(open_page, site, api):
    step(api, **TYPED)
    with serving(COMMAND, "ui", "--port=0", f"--api={site.url}", "--public", EVOLVENAV_API_KEY=KEY) as url:
        page = standing(open_page(url=url), "alder/.*")
        page.get_by_label("Building", exact=True).first.select_option("elm")
        standing(page, "elm/v01")
        walk(page, "Only mine.")
        shown_run(page, api)
        go_to(page, "History")
        expect(page.locator("#history a.row")).to_have_text(["Only mine."])
        expect(page.get_by_label("Delete this run")).to_have_count(0)
        go_to(page, "Import")
        expect(page.get_by_role("alert")).to_contain_text("only its owner may upload")
        with connect(url) as visitor:
            assert visitor.put("/api/buildings/mine", content=b"zip").status_code == 403
            assert visitor.post("/gradio_api/upload", files={"files": b"x"}).status_code == 404
        page.goto(f"{url}/?key={KEY}")
        go_to(page, "History")
        expect(page.get_by_label("Delete this run").nth(1)).to_be_visible()


def test_the_page_asks_for_its_key_and_says_when_the_api_is_absent(open_page):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        api = f"--api=http://127.0.0.1:{deaf.getsockname()[1]}"
        with serving(COMMAND, "ui", "--port=0", api, EVOLVENAV_API_KEY=KEY) as url:
            page = open_page(url=url)
            page.get_by_label("This server needs its key").fill(KEY)
            press(page, "Sign in")
            expect(page.get_by_role("alert")).to_contain_text("The API cannot be reached")


def test_the_apis_own_page_needs_no_other_host(open_page):
    page = open_page("docs")
    page.locator(".opblock-summary-path[data-path='/step']").click()
    expect(page.locator(".opblock.is-open")).to_contain_text("Go to the kitchen.")
