"""The page's client of the backend."""

from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx2

Json = Any


class ApiError(Exception):
    """The backend's refusal, or its absence, in words for the visitor."""


class Api:
    def __init__(self, url: str):
        self._client = httpx2.AsyncClient(base_url=url, timeout=120, trust_env=False)

    async def get(self, *path: str, **query: str | int | None) -> Json:
        return (await self.fetch(*path, **query)).json()

    async def fetch(self, *path: str, **query: str | int | None) -> httpx2.Response:
        url = "/".join(quote(part, safe="") for part in path)
        with _reaching():
            response = await self._client.get(url, params={k: v for k, v in query.items() if v is not None})
            await _check(response)
        return response

    async def step(self, request: Json) -> AsyncIterator[tuple[str, Json]]:
        """One step's events, as they arrive."""
        with _reaching():
            async with self._client.sse("step", method="POST", json=request) as events:
                await _check(events.response)
                async for event in events:
                    data: Json = event.json()
                    if event.event == "error":
                        raise ApiError(data["detail"])
                    yield event.event, data


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except httpx2.HTTPError as error:
        raise ApiError(f"the API cannot be reached: {error or type(error).__name__}") from None


async def _check(response: httpx2.Response) -> None:
    if not response.is_success:
        await response.aread()
        explained = response.headers.get("content-type") == "application/json"
        raise ApiError(response.json()["detail"] if explained else f"the API answered {response.status_code}")
