"""Work that a thread does for a request, and the answer to that request: plain JSON, or a stream of events."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from typing import Any

from fastapi import Request, Response
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel

from evolvenav_backend.db.runs import RequestKey
from evolvenav_backend.db.tables import ObservationRow
from evolvenav_backend.problems import explain
from evolvenav_backend.schemas.common import Problem
from evolvenav_backend.schemas.steps import Move, StepAnswer, StepRequest, Token
from evolvenav_world.errors import UserError

STREAMED: dict[str, Any] = {"content": {"text/event-stream": {}}}


class AbandonedError(UserError):
    """The client has left, so no one waits for the work."""


class Job:
    """Made and answered in the event loop. Any thread may emit, and end it."""

    def __init__(self, request: Request):
        self.abandoned = False
        self.streamed = "text/event-stream" in request.headers.get("accept", "").lower()
        self._request = request
        self._loop = asyncio.get_running_loop()
        self._messages: asyncio.Queue[bytes | BaseModel | Exception] = asyncio.Queue()

    def emit(self, name: str, data: BaseModel) -> None:
        if self.streamed:
            self._post(_event(name, data))

    def end(self, result: BaseModel | Exception) -> None:
        self._post(result)

    def _post(self, message: bytes | BaseModel | Exception) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._messages.put_nowait, message)

    async def answer(self, last_event: str) -> Response:
        """Call it once the request's body has been read."""
        self._watcher = asyncio.ensure_future(self._watch())
        first = await self._messages.get()
        if isinstance(first, Exception):
            raise first  # while it can still be an HTTP status
        if isinstance(first, BaseModel) and not self.streamed:
            return Response(first.model_dump_json(), media_type="application/json")
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return EventSourceResponse(self._events(first, last_event), headers=headers)

    async def _watch(self) -> None:
        try:
            await self._request.receive()  # after the body, the only message is that the exchange is over
        finally:  # a server that stops cancels the wait
            self.abandoned = True
        self._messages.put_nowait(AbandonedError("the client has left"))

    async def _events(self, message: bytes | BaseModel | Exception, last_event: str) -> AsyncIterator[bytes]:
        while isinstance(message, bytes):
            yield message
            message = await self._messages.get()
        if isinstance(message, BaseModel):
            yield _event(last_event, message)
        else:
            yield _event("error", Problem(detail=explain(message)[1]))


class StepJob(Job):
    def __init__(self, request: Request, wish: StepRequest, visitor: str | None, key: str | None):
        super().__init__(request)
        self.wish, self.visitor = wish, visitor
        self.key = None
        if key is not None:  # a visitor's id is no part of it, since a lost first answer takes the cookie with it
            self.key = RequestKey(_digest(f"{visitor is None} {key}"), _digest(wish.model_dump_json()))
        self.observation: ObservationRow | None = None  # once its pictures have been read
        self.lane: int | None = None
        self.taken: int | None = None  # the number of the step, if this job added it to the run that it names

    def emit_stored(self, answer: StepAnswer) -> None:
        self.emit("action", Move(**dict(answer)))
        self.emit("token", Token(text=answer.reasoning.text))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _event(name: str, data: BaseModel) -> bytes:
    return format_sse_event(event=name, data_str=data.model_dump_json())
