"""Taking a step."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from evolvenav_backend.dependencies import ServicesDep, Visitor
from evolvenav_backend.engine.jobs import STREAMED, StepJob
from evolvenav_backend.guard import refusal
from evolvenav_backend.schemas.common import LIMITS
from evolvenav_backend.schemas.steps import EXAMPLES, StepAnswer, StepRequest
from evolvenav_world.errors import UserError

MAX_COMMAS = 10_000  # an instruction of nothing else, and the largest observation, have fewer
VISITORS_KEY_CHARS = 16


class PictureSizedRoute(APIRoute):
    """Only pictures may make a body large. Parsing megabytes of other JSON would hold up every request."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def checked(request: Request) -> Response:
            body = await request.body()
            if len(body) > LIMITS.body_bytes and (b'"observation"' not in body or body.count(b",") > MAX_COMMAS):
                return refusal(413, f"apart from pictures, a body may have {LIMITS.body_bytes >> 20} MiB at most")
            return await handle(request)

        return checked


router = APIRouter(tags=["runs"], route_class=PictureSizedRoute)
Wish = Annotated[StepRequest, Body(openapi_examples={name: {"value": value} for name, value in EXAMPLES.items()})]
Key = Annotated[
    str | None,
    Header(
        min_length=1, max_length=200, description="A random text. Repeating the call with it gives the same answer."
    ),
]


@router.post("/step", response_model=StepAnswer, responses={200: STREAMED})
async def take_step(
    wish: Wish, request: Request, services: ServicesDep, visitor: Visitor, idempotency_key: Key = None
) -> Response:
    """Begins a run or continues one. With `Accept: text/event-stream`, it streams `action`, `token`s, then `step`."""
    if visitor is not None and idempotency_key and len(idempotency_key) < VISITORS_KEY_CHARS:
        raise UserError(f"on a public server, an Idempotency-Key needs {VISITORS_KEY_CHARS} or more random characters")
    job = StepJob(request, wish, visitor, idempotency_key)
    if wish.observation:
        await run_in_threadpool(services.reader.submit, job, wish.observation)
    else:
        services.scheduler.submit(job)
    return await job.answer("step")
