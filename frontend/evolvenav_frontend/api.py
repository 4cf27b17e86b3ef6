"""The page's client of the backend. It has no rights of its own, and passes on those of the visitor."""

from collections.abc import Mapping
from typing import Any

import httpx2
from fastapi import Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from starlette.background import BackgroundTask

Json = Any
CREDENTIALS = ("authorization", "cookie", "x-evolvenav-visitor")
ASKED = (*CREDENTIALS, "accept", "content-type", "content-length", "idempotency-key")
ANSWERED = ("content-type", "content-length", "cache-control", "retry-after", "x-accel-buffering", "set-cookie")


class ApiError(Exception):
    """The backend's refusal, or its absence, in words for the visitor."""


class Api:
    def __init__(self, url: str):
        self._url = httpx2.URL(url.rstrip("/") + "/")
        self._transport = httpx2.AsyncHTTPTransport(limits=httpx2.Limits())  # a client would keep visitors' cookies

    async def get(self, headers: Mapping[str, str], path: str, **query: str | int | None) -> Json:
        params = {name: value for name, value in query.items() if value not in (None, "")}
        url = self._url.join(path)
        response = await self._send(httpx2.Request("GET", url, params=params, headers=_only(CREDENTIALS, headers)))
        await response.aread()
        if not response.is_success:
            explained = response.headers.get("content-type") == "application/json"
            raise ApiError(response.json()["detail"] if explained else f"the API answered {response.status_code}")
        return response.json()

    async def relay(self, request: Request, target: str) -> Response:
        """Passes a browser's request on, since it may not reach the API itself. `target` is a quoted path and query."""
        url = self._url.copy_with(raw_path=self._url.raw_path + target.encode())
        body = request.stream() if "content-length" in request.headers else None
        try:
            answer = await self._send(
                httpx2.Request(request.method, url, headers=_only(ASKED, request.headers), content=body)
            )
        except ApiError as error:
            return JSONResponse({"detail": str(error)}, 502)
        headers = _only(ANSWERED, answer.headers)
        return StreamingResponse(
            answer.aiter_raw(), answer.status_code, headers, background=BackgroundTask(answer.aclose)
        )

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        request.extensions["timeout"] = {"connect": 10}
        try:
            return await self._transport.handle_async_request(request)
        except httpx2.HTTPError as error:
            raise ApiError(f"the API cannot be reached: {error or type(error).__name__}") from None


def _only(names: tuple[str, ...], headers: Mapping[str, str]) -> dict[str, str]:
    return {name: headers[name] for name in names if name in headers}
