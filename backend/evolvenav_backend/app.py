"""The FastAPI application."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from sqlalchemy import Engine
from starlette.requests import ClientDisconnect

from evolvenav_backend.db.probe import WriteProbe
from evolvenav_backend.db.rescoring import rescore_outdated
from evolvenav_backend.db.results import ResultsStore
from evolvenav_backend.db.runs import RunStore
from evolvenav_backend.dependencies import Services
from evolvenav_backend.engine.scheduler import Scheduler
from evolvenav_backend.guard import refusal
from evolvenav_backend.live.reader import PictureReader
from evolvenav_backend.live_world import LiveWorld
from evolvenav_backend.monitoring import Timer
from evolvenav_backend.problems import DATABASE_ERRORS, explain
from evolvenav_backend.routes import buildings, episodes, lessons, live_maps, results, runs, server, steps
from evolvenav_backend.schemas.common import Problem
from evolvenav_world.errors import UserError
from evolvenav_world.files import first_problem

RETRY = {"Retry-After": "1"}


def create_app(world: LiveWorld, database: Engine, scheduler: Scheduler) -> FastAPI:
    rescore_outdated(world, database)  # before any request, since lists of scores are cached
    app = FastAPIOffline(  # FastAPI's own documentation page loads its scripts from another host
        title="evolvenav",
        version=version("evolvenav"),
        summary="An LLM agent follows an instruction through a building. Angles are radians, and lengths metres.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        responses={"4XX": {"model": Problem}},
    )
    stores = RunStore(database), ResultsStore(database), WriteProbe(database)
    app.state.services = Services(world, *stores, scheduler, PictureReader(scheduler))
    app.add_middleware(Timer)
    for module in (steps, runs, lessons, live_maps, buildings, episodes, results, server):
        app.include_router(module.router)
    for kind in (UserError, RequestValidationError, ClientDisconnect, *DATABASE_ERRORS):
        app.add_exception_handler(kind, _refuse)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError(body=bytes()):
            return refusal(422, "the body must be JSON, sent with Content-Type: application/json")
        case RequestValidationError():
            return refusal(422, first_problem(error.errors()))
        case ClientDisconnect():
            return refusal(422, "the client has left")
    status, message = explain(error)
    return refusal(status, message, RETRY if status in (429, 503) else None)
