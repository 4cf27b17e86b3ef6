"""The viewer, the map and the transcript, kept in step with a visit."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

import gradio as gr

from evolvenav_frontend.api import ApiError
from evolvenav_frontend.floor_map import draw_map
from evolvenav_frontend.playback import Change
from evolvenav_frontend.transcript import write_transcript
from evolvenav_frontend.viewer import cue
from evolvenav_frontend.visit import Visit

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "concurrency_limit": None}


@dataclass
class Tab:
    visit: Visit = field(default_factory=Visit)


class Screen:
    def __init__(self, viewer: gr.HTML, plot: gr.Plot, transcript: gr.HTML, building: gr.Dropdown):
        self._tab = gr.State(Tab())
        self._viewer, self._plot, self._transcript, self._building = viewer, plot, transcript, building

    def on(self, triggers: list[Any], action: Callable[..., Any], *inputs: Any, js: str | None = None) -> None:
        """`action` is an async generator of changes to the visit. It halts whatever the visitor asked for before."""

        @wraps(action)  # Gradio reads from the signature whether to pass the event's data
        async def act(tab: Tab, *values: Any) -> AsyncIterator[dict[Any, Any]]:
            tab.visit = visit = tab.visit.successor()
            async with aclosing(_changes(action, visit, *values)) as changes:
                async for change in changes:
                    if tab.visit is not visit:
                        break
                    yield self._show(visit, change)
            yield gr.skip()  # Gradio sends the last output again, and by then it may be stale

        outputs = [self._viewer, self._plot, self._transcript, self._building]
        gr.on(triggers, act, [self._tab, *inputs], outputs, js=js, trigger_mode="multiple", **PRIVATE)

    def _show(self, visit: Visit, change: Change) -> dict[Any, Any]:
        shown: dict[Any, Any] = {self._transcript: write_transcript(visit)}
        if change == "everything" and visit.place:
            shown |= {self._viewer: cue(visit), self._plot: draw_map(visit), self._building: visit.building["id"]}
        return shown


async def _changes(action: Callable[..., Any], visit: Visit, *values: Any) -> AsyncGenerator[Change, None]:
    try:
        async for change in action(visit, *values):
            yield change
    except ApiError as error:
        visit.halt()
        visit.problem = str(error)
        yield "everything"
