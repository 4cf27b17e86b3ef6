"""A paged table of what the API lists, under its filters."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

import gradio as gr

from evolvenav_frontend.api import ApiError, Json
from evolvenav_frontend.markup import PRIVATE, render, widget

PAGE_ROWS = 20
Fetch = Callable[..., Awaitable[Json]]  # takes the visitor's headers, the paging and the filters' values


class Listing:
    """`template` shows one page. Its buttons for other pages send their offset back as a `select` event."""

    def __init__(self, template: str, fetch: Fetch, filters: list[Any]):
        self._template, self._fetch, self._filters = template, fetch, filters
        self.table = widget("listing", elem_id=template, elem_classes="listing")
        shown = gr.Textbox(visible=False)  # the offset and the filters of the page that this browser shows
        self._events: dict[str, Any] = {"inputs": [shown, *filters], "outputs": [self.table, shown], **PRIVATE}
        gr.on([part.change for part in filters], self._refresh, **self._events)
        self.table.select(self._turn, **self._events)

    def refresh_after(self, event: Any) -> None:
        event.then(self._refresh, **self._events)

    async def _refresh(self, request: gr.Request, shown: str | None, *values: Any) -> tuple[str, str]:
        """Keeps the page, unless a filter has changed."""
        offset, *filters = json.loads(shown or "[0]")
        return await self._page(request, int(offset) if tuple(filters) == values else 0, values)

    async def _turn(self, request: gr.Request, event: gr.EventData, shown: str, *values: Any) -> tuple[str, str]:
        return await self._page(request, int(event.offset), values)

    async def _page(self, request: gr.Request, offset: int, values: tuple[Any, ...]) -> tuple[str, str]:
        shown = json.dumps([offset, *values])
        try:
            page = await self._fetch(request.headers, {"offset": offset, "limit": PAGE_ROWS}, *values)
        except ApiError as error:
            return render("problem", problem=str(error)), shown
        if offset and offset >= page["total"]:  # its last row has been deleted
            return await self._page(request, max(page["total"] - 1, 0) // PAGE_ROWS * PAGE_ROWS, values)
        return render(self._template, offset=offset, rows=PAGE_ROWS, **page), shown
