"""Taking steps, and reading stored runs."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC
from typing import Annotated

from fastapi import APIRouter, Header
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel

from evolvenav_backend.dependencies import StepperDep
from evolvenav_backend.schemas import Problem, RunAnswer, StepAnswer, StepRequest
from evolvenav_backend.stepper import Stepper
from evolvenav_world.errors import UserError

router = APIRouter(tags=["runs"])


@router.post("/step", response_model=StepAnswer, responses={200: {"content": {"text/event-stream": {}}}})
async def step(
    request: StepRequest, stepper: StepperDep, accept: Annotated[str, Header()] = "application/json"
) -> StepAnswer | EventSourceResponse:
    """Begins a run or continues one. With `Accept: text/event-stream`, it streams `action`, `token`s, then `step`."""
    if "text/event-stream" in accept.lower():
        return await _stream(stepper, request)
    return await run_in_threadpool(stepper.step, request)


async def _stream(stepper: Stepper, request: StepRequest) -> EventSourceResponse:
    """The step runs to its end in a thread, so a client that leaves can fetch it later by its number."""
    loop = asyncio.get_running_loop()
    events: asyncio.Queue[bytes | None] = asyncio.Queue()

    def emit(name: str, data: BaseModel) -> None:
        loop.call_soon_threadsafe(events.put_nowait, _event(name, data))

    work = asyncio.ensure_future(run_in_threadpool(stepper.step, request, emit))
    work.add_done_callback(lambda _: events.put_nowait(None))
    first = await events.get()
    if first is None:
        await work  # raises the refusal, while it can still be an HTTP status

    async def body(event: bytes | None) -> AsyncIterator[bytes]:
        while event is not None:
            yield event
            event = await events.get()
        try:
            yield _event("step", await work)
        except UserError as error:
            yield _event("error", Problem(detail=str(error)))

    return EventSourceResponse(body(first), headers={"Cache-Control": "no-cache", "X-Accel-Buffering": "no"})


def _event(name: str, data: BaseModel) -> bytes:
    return format_sse_event(event=name, data_str=data.model_dump_json())


@router.get("/runs/{run_id}")
def read_run(run_id: str, stepper: StepperDep) -> RunAnswer:
    run, steps = stepper.store.load(run_id)
    return RunAnswer(
        run_id=run.id,
        created_at=run.created_at.replace(tzinfo=run.created_at.tzinfo or UTC),  # SQLite keeps no zone
        heading=run.heading_rad,
        done=steps[-1].done,
        steps=steps,
        **run.model_dump(include={"building", "instruction", "start", "dataset", "split", "episode"}),
    )
