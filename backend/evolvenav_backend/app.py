"""The FastAPI application."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from evolvenav_backend.routes import buildings, episodes, runs
from evolvenav_backend.schemas import Health, Problem
from evolvenav_backend.stepper import Stepper
from evolvenav_world.errors import ConflictError, NotFoundError, UserError
from evolvenav_world.files import first_problem

STATUS_OF: dict[type, int] = {NotFoundError: 404, ConflictError: 409}


def _refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status)


def create_app(stepper: Stepper, checkpoint_name: str) -> FastAPI:
    # The documentation pages are off because they load their scripts from another host. /openapi.json is served.
    app = FastAPI(title="evolvenav", docs_url=None, redoc_url=None, responses={"4XX": {"model": Problem}})
    app.state.stepper = stepper
    for module in (runs, buildings, episodes):
        app.include_router(module.router)

    @app.get("/health")
    async def health() -> Health:
        return Health(checkpoint=checkpoint_name, device=str(stepper.agent.device))

    @app.exception_handler(UserError)
    async def refuse(request: Request, error: UserError) -> JSONResponse:
        return _refusal(STATUS_OF.get(type(error), 422), str(error))

    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        if isinstance(error.body, bytes):
            return _refusal(422, "the body must be JSON, sent with Content-Type: application/json")
        return _refusal(422, first_problem(error.errors()))

    return app
