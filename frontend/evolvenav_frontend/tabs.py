"""The tabs that list things: episodes, leaderboard files and stored runs. Each row links to the player."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import gradio as gr

from evolvenav_frontend.api import Api, ApiError, Json
from evolvenav_frontend.listing import Listing
from evolvenav_frontend.markup import PRIVATE, render, widget

Headers = Mapping[str, str]
ANY, NONE = ("Any", ""), ("None", "")
OUTCOMES = [ANY, ("Success", "success"), ("Failure", "failure")]
ORDERS = [("Furthest from the goal", "worst"), ("Nearest to the goal", "best"), ("The split's own", "file")]


def _choice(label: str, choices: list[tuple[str, str]], **options: Any) -> gr.Dropdown:
    return gr.Dropdown(choices, value=choices[0][1], label=label, interactive=True, min_width=140, **options)


def _search() -> gr.Textbox:
    placeholder = "Words, or an id"
    return gr.Textbox(label="Search", placeholder=placeholder, max_length=200, max_lines=1, scale=2, min_width=140)


async def _entries(api: Api, request: gr.Request, path: str) -> list[Json]:
    try:
        return await api.get(request.headers, path)
    except ApiError:
        return []  # the listing meets the same fault, and reports it


async def _buildings(api: Api, request: gr.Request) -> gr.Dropdown:
    return gr.Dropdown([ANY, *((entry["id"], entry["id"]) for entry in await _entries(api, request, "buildings"))])


def episodes_tab(api: Api, tab: gr.Tab) -> None:
    async def fetch(headers: Headers, paging: Json, search: str, split: str, building: str, outcome: str) -> Json:
        dataset, _, name = (split or "").partition(" ")
        filters = {"dataset": dataset, "split": name, "building": building, "outcome": outcome, "search": search}
        return await api.get(headers, "episodes", **filters, **paging) | {"link": {}}

    async def choices(request: gr.Request) -> tuple[gr.Dropdown, gr.Dropdown]:
        names = [f"{entry['dataset']} {entry['split']}" for entry in await _entries(api, request, "splits")]
        return gr.Dropdown([ANY, *((name, name) for name in names)]), await _buildings(api, request)

    with gr.Row(elem_classes="filters"):
        search = _search()
        split, building = _choice("Split", [ANY]), _choice("Building", [ANY])
        outcome = _choice("Latest run", [*OUTCOMES, ("None yet", "none")])
    listing = Listing("episodes", fetch, [search, split, building, outcome])
    listing.refresh_after(tab.select(choices, None, [split, building], **PRIVATE))


def results_tab(api: Api, tab: gr.Tab) -> None:
    async def fetch(
        headers: Headers, paging: Json, id: str, other: str, search: str, building: str, outcome: str, sort: str
    ) -> Json:
        if not id:
            return {"total": 0, "link": {}, "comparison": None}
        other = "" if other == id else other
        filters = {"results": id, "against": other, "building": building, "outcome": outcome, "sort": sort}
        page = await api.get(headers, "episodes", search=search, **filters, **paging)
        if not other:
            return page | {"link": {"results": id}, "comparison": None}
        comparison = await api.get(headers, f"results/{quote(id, '')}/against/{quote(other, '')}")
        names = {file["id"]: file["name"] for file in await api.get(headers, "results")}
        return page | {"link": {"results": id, "with": other}, "comparison": comparison, "names": names}

    async def files(request: gr.Request, chosen: str | None, other: str | None) -> tuple[Any, ...]:
        entries = await _entries(api, request, "results")
        ids = [entry["id"] for entry in entries]
        names = [(entry["name"], entry["id"]) for entry in entries]
        editable = bool(entries) and (await api.get(request.headers, "limits"))["may_upload"]
        return (
            render("scores", files=entries, editable=editable),
            gr.Dropdown(names or [NONE], value=chosen if chosen in ids else next(iter(ids), "")),
            gr.Dropdown([NONE, *names], value=other if other in ids else ""),
            gr.Row(visible=bool(entries)),
            await _buildings(api, request),
        )

    async def newest(request: gr.Request) -> tuple[Any, ...]:
        return await files(request, None, None)

    upload, scores = widget("upload", "upload_results"), widget("listing", elem_id="scores", elem_classes="listing")
    with gr.Row(elem_classes="filters", visible=False) as filters:
        file, other, search = _choice("File", [NONE], scale=2), _choice("Against", [NONE], scale=2), _search()
        building, outcome = _choice("Building", [ANY]), _choice("Outcome", OUTCOMES)
        order = _choice("Order", ORDERS, scale=2)
    listing = Listing("results", fetch, [file, other, search, building, outcome, order])
    outputs: list[Any] = [scores, file, other, filters, building]
    listing.refresh_after(gr.on([tab.select, scores.select], files, [file, other], outputs, **PRIVATE))
    upload.upload(newest, None, outputs, **PRIVATE)


def history_tab(api: Api, tab: gr.Tab) -> None:
    async def fetch(headers: Headers, paging: Json, search: str, building: str) -> Json:
        page = await api.get(headers, "runs", search=search, building=building, **paging)
        return page | {"editable": (await api.get(headers, "limits"))["may_upload"]}

    async def choices(request: gr.Request) -> gr.Dropdown:
        return await _buildings(api, request)

    with gr.Row(elem_classes="filters"):
        search, building = _search(), _choice("Building", [ANY])
    Listing("history", fetch, [search, building]).refresh_after(tab.select(choices, None, building, **PRIVATE))
