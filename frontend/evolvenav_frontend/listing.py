"""A paged table of what the API lists, under its filters."""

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
        self._events: dict[str, Any] = {"inputs": filters, "outputs": self.table, **PRIVATE}
        gr.on([part.change for part in filters], self._first_page, **self._events)
        self.table.select(self._turn, **self._events)

    def refresh_after(self, event: Any) -> None:
        event.then(self._first_page, **self._events)

    async def _first_page(self, request: gr.Request, *values: Any) -> str:
        return await self._page(request, 0, values)

    async def _turn(self, request: gr.Request, event: gr.EventData, *values: Any) -> str:
        return await self._page(request, int(event.offset), values)

    async def _page(self, request: gr.Request, offset: int, values: tuple[Any, ...]) -> str:
        try:
            page = await self._fetch(request.headers, {"offset": offset, "limit": PAGE_ROWS}, *values)
        except ApiError as error:
            return render("problem", problem=str(error))
        if offset and offset >= page["total"]:  # its last row has been deleted
            return await self._page(request, max(page["total"] - 1, 0) // PAGE_ROWS * PAGE_ROWS, values)
        return render(self._template, offset=offset, rows=PAGE_ROWS, **page)
