"""What the page's server gives besides Gradio's own page."""

from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from evolvenav_frontend.api import Api

STATIC = Path(__file__).parent / "static"
GRADIO_FILE_ROUTES = ("upload", "file=", "file/", "proxy=")  # the page uses none, so they are closed


def add_routes(app: FastAPI, api: Api) -> None:
    router = APIRouter(include_in_schema=False)

    @router.api_route("/api/{path:path}", methods=["GET", "POST", "PUT", "DELETE"])
    async def relay(path: str, request: Request) -> Response:
        if path.split("/")[0] in ("api", ".", ".."):
            raise HTTPException(404)
        return await api.relay(request, quote(path) + (f"?{request.url.query}" if request.url.query else ""))

    @router.get("/health")  # under `serve`, the API's own route comes first
    async def health(request: Request) -> Response:
        return await api.relay(request, "health")

    @router.get("/viewer/panoramas/{building}/{viewpoint}")
    async def panorama(building: str, viewpoint: str, request: Request) -> Response:
        return await api.relay(request, quote(f"buildings/{building}/viewpoints/{viewpoint}/panorama"))

    @router.get("/viewer/plotly.js")
    async def plotly() -> Response:
        return FileResponse(str(files("plotly") / "package_data" / "plotly.min.js"))

    async def closed() -> Response:
        raise HTTPException(404)

    for prefix in GRADIO_FILE_ROUTES:
        router.add_api_route(f"/gradio_api/{prefix}{{rest:path}}", closed, methods=["GET", "HEAD", "POST"])
    app.include_router(router)
    app.mount("/viewer", StaticFiles(directory=STATIC))
