"""What the page shows of the agent, in Chromium: its evidence, its lessons, follow-ups and live runs."""

import re

import pytest
from playwright.sync_api import expect

from browsers import EPISODE, expect_heading, expect_trace, go_to, guided, open_run, press, shown_run, standing, walk
from robots import seen
from servers import CHECKOUT, Server, connect, step, until


def test_a_step_shows_its_landmarks_its_evidence_and_its_lesson(open_page, api, world):
    answer = step(api, **EPISODE)
    reasoning, links = answer["reasoning"], world.building("alder").links[answer["viewpoint"]]
    page = open_run(open_page, [answer])
    page.locator("#transcript li button").click()
    placed = {
        name: at for name, at in zip(reasoning["landmarks"], reasoning["headings"], strict=True) if at is not None
    }
    expect(page.locator(".layer.in:not(.out) .landmark span")).to_have_count(len(placed))
    name, heading_rad = next(iter(placed.items()))
    page.evaluate("heading => evolvenav.viewer.turn(heading)", heading_rad)
    expect_heading(page, heading_rad)
    stage, label = (
        part.bounding_box()
        for part in (page.locator(".stage"), page.locator(".landmark").get_by_text(name, exact=True))
    )
    assert label["x"] + label["width"] / 2 == pytest.approx(stage["x"] + stage["width"] / 2, abs=10)

    press(page, "What it sees")
    for candidate in answer["candidates"]:
        row = page.locator(f".choice[value={candidate['viewpoint']}]")
        expect(row.locator(".words")).to_have_text(", ".join(candidate["words"]))
        expect(row.locator("mark")).to_have_text(
            [f"{text} {logit:.1f}" for text, logit in candidate["matches"].items()]
        )
    row.click()
    expect_heading(page, links[candidate["viewpoint"]].heading_rad)

    press(page, "Training")
    lesson = api.get(f"/runs/{answer['run_id']}/steps/0/lesson").json()
    for part in ("label", "own"):
        expect(page.locator(f".inspector .{part}")).to_have_text(re.sub(r"[\[\]]|,(?=.*\])", "", lesson[part]))
    expect(page.locator(".verdict").first).to_contain_text("Kept" if lesson["fate"] == "kept" else "Not kept")
    expect(page.locator(".inspector .output")).to_have_count(2 if lesson["reflection"] else 0)


def test_a_run_is_corrected_in_words_and_reads_as_a_conversation(open_page, api, world):
    episode = world.episode(*EPISODE.values())
    answers = guided(api, EPISODE, [episode.path[1], "stop"])

    def from_another_agent(route):
        run = route.fetch().json()
        run["steps"][1]["confidence"] = 0.83
        route.fulfill(json=run | {"warnings": ["the run was made by another checkpoint"]})

    page = standing(open_page(), "alder/.*")
    page.route(f"**/api/runs/{answers[0]['run_id']}", from_another_agent)
    go_to(page, "History")
    page.locator("#history a.row").first.click()
    expect(page.locator(".sureness")).to_have_text("83% sure of having arrived")
    expect(page.locator("#transcript .warnings")).to_have_text("The run was made by another checkpoint.")
    walk(page, " ", "Follow up")
    expect(page.get_by_role("alert")).to_have_text("The instruction is empty.")
    expect(page.locator(".scores")).to_be_visible()
    walk(page, text := "No, <b>turn around</b> and stop.", "Follow up")
    expect(page.locator(".said:visible")).to_have_text([episode.instruction, text])
    expect(page.get_by_label("Instruction")).to_have_value("")
    expect(page.locator(".scores")).to_be_hidden()
    run = shown_run(page, api)
    assert (run["run_id"], run["follow_ups"], run["steps"][2]["follow_up"]) == (answers[0]["run_id"], [text], text)
    page.locator("#transcript li button").nth(1).click()
    expect(page.locator(".moment")).to_contain_text("Step 2")
    press(page, "Step")  # from a stop to its follow-up
    expect(page.locator(".moment")).to_contain_text("Step 3")
    go_to(page, "History")
    expect(page.locator("#history tbody tr").first).to_contain_text(text)


def test_a_live_run_is_watched_with_its_panoramas_and_its_growing_map(open_page, world, tmp_path):
    alder = world.building("alder")
    path = world.episode(*EPISODE.values()).path[:3]
    with (
        Server("--policy=robots:Explorer", XDG_DATA_HOME=str(tmp_path), cwd=CHECKOUT / "tests") as server,
        connect(server.url) as api,
    ):
        until(lambda: api.get("/health").is_success)
        run = step(api, instruction="Look around.", observation=seen(alder, path[0]), choose=path[1])["run_id"]
        page = open_page("#history", url=server.url)
        expect(page.locator("#history tbody tr")).to_contain_text("Live run")
        page.locator("#history a.row").click()
        standing(page, f"{run}/{path[0]}")
        expect(page.get_by_label("Instruction")).to_be_disabled()
        for count, choice in ((2, path[2]), (3, "stop")):
            step(api, run_id=run, observation=seen(alder, path[count - 1]), choose=choice)
            standing(page, f"{run}/{path[count - 1]}")
            expect(page.locator(".note")).to_be_hidden()  # it would say why there is no panorama
            expect_trace(page, "path", alder, path[:count])
            ahead = {there for here in path[:count] for there in alder.links[here]} - set(path[:count])
            expect_trace(page, "seen, not visited", alder, ahead)
        expect(page.locator(".ending")).to_be_visible()
        step(api, run_id=run, instruction="Now come back.")
        expect(page.locator(".said:visible")).to_have_text(["Look around.", "Now come back."])
        api.delete(f"/runs/{run}")
        standing(page, "alder/.*")
