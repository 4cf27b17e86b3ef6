"""What a visitor can ask for."""

from collections.abc import AsyncIterator

import gradio as gr

from evolvenav_frontend.api import Api, ApiError
from evolvenav_frontend.playback import Change, play
from evolvenav_frontend.visit import Run, Visit


class Actions:
    def __init__(self, api: Api):
        self._api = api

    async def arrive(self, visit: Visit) -> AsyncIterator[Change]:
        await visit.go(self._api, (await self._api.get("buildings"))[0]["id"])
        yield "everything"

    async def enter(self, visit: Visit, building: str) -> AsyncIterator[Change]:
        await visit.go(self._api, building)
        visit.run = None
        yield "everything"

    async def stroll(self, visit: Visit, event: gr.EventData) -> AsyncIterator[Change]:
        _require_place(visit)
        await visit.go(self._api, visit.building["id"], event.viewpoint, visit.heading_to(event.viewpoint))
        yield "everything"

    async def halt(self, visit: Visit) -> AsyncIterator[Change]:
        _require_place(visit)
        yield "everything"

    async def follow(self, visit: Visit, instruction: str, heading_rad: float) -> AsyncIterator[Change]:
        _require_place(visit)
        visit.heading_rad, start = heading_rad, visit.place["id"]
        request = {"building": visit.building["id"], "start": start, "heading": heading_rad, "instruction": instruction}
        async for change in play(self._api, visit, Run(instruction, [start]), request):
            yield change

    async def run_episode(self, visit: Visit, split: str, event: gr.SelectData) -> AsyncIterator[Change]:
        episode = await self._api.get("episodes", *split.split(), str(event.row_value[0]))
        await visit.go(self._api, episode["building"], episode["start"], episode["heading"])
        request = {"dataset": episode["dataset"], "split": episode["split"], "episode": episode["id"]}
        async for change in play(self._api, visit, Run(episode["instruction"], [episode["start"]], episode), request):
            yield change


def _require_place(visit: Visit) -> None:
    if visit.place is None:
        raise ApiError("the page has lost its place, perhaps because the server restarted: reload it")
