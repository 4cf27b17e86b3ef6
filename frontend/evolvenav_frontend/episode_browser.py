"""The table of episodes, with its filters and pages."""

from functools import partial
from html import escape
from typing import Any

import gradio as gr

from evolvenav_frontend.api import Api, ApiError
from evolvenav_frontend.screen import PRIVATE

PAGE_ROWS = 10
ANYWHERE = "any building"


class EpisodeBrowser:
    def __init__(self, api: Api):
        self._api = api
        gr.Markdown(
            "### Episodes\nClick one to watch the agent follow it, with its reference path and goal on the map."
        )
        with gr.Row():
            self.split = gr.Dropdown(label="Split", allow_custom_value=True, interactive=True)
            self.building = gr.Dropdown(label="In building", allow_custom_value=True, interactive=True)
            search = gr.Textbox(label="Search", placeholder="words of an instruction, or an id", max_length=200)
        self.table = gr.Dataframe(
            headers=["Episode", "Building", "Instruction"],
            column_widths=["11%", "13%", "76%"],
            type="array",
            wrap=True,
            interactive=False,
            buttons=[],
            max_height=2000,
            elem_id="episodes",
        )
        with gr.Row(equal_height=True):
            previous = gr.Button("Previous", size="sm", scale=0)
            count = gr.Markdown(elem_id="count")
            following = gr.Button("Next", size="sm", scale=0)
        offset = gr.State(0)
        listing: dict[str, Any] = {
            "inputs": [self.split, self.building, search, offset],
            "outputs": [self.table, count, offset, previous, following],
            "trigger_mode": "always_last",
        } | PRIVATE
        gr.on([self.split.change, self.building.input, search.change], partial(self._list, 0), **listing)
        previous.click(partial(self._list, -1), **listing)
        following.click(partial(self._list, 1), **listing)

    async def _list(self, turn: int, split: str, building: str, search: str, offset: int) -> tuple[Any, ...]:
        """`turn` is the number of pages to turn, and 0 goes to the first."""
        offset = max(offset + turn * PAGE_ROWS, 0) if turn else 0
        dataset, _, name = (split or "").partition(" ")
        within = building if building and building != ANYWHERE else None
        try:
            page = await self._api.get(
                "episodes", dataset=dataset, split=name, building=within, search=search, offset=offset, limit=PAGE_ROWS
            )
        except ApiError as error:
            raise gr.Error(escape(str(error)), print_exception=False) from None
        rows = [[episode["id"], episode["building"], episode["instruction"]] for episode in page["episodes"]]
        end = offset + len(rows)
        count = f"{offset + 1:,}–{end:,} of {page['total']:,}" if rows else "No episode matches."
        return rows, count, offset, gr.Button(interactive=offset > 0), gr.Button(interactive=end < page["total"])
