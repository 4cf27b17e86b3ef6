"""The 360° viewer. Its markup never changes: `static/viewer.js` acts on each new value, which is called a cue."""

from pathlib import Path
from urllib.parse import quote

import gradio as gr
from fastapi import FastAPI, HTTPException, Response
from fastapi.staticfiles import StaticFiles

from evolvenav_frontend.api import Api, ApiError, Json
from evolvenav_frontend.visit import Visit

STATIC = Path(__file__).parent / "static"
HEAD = """
<link rel="stylesheet" href="viewer/pannellum/pannellum.css">
<script src="viewer/pannellum/pannellum.js"></script>
<script src="viewer/viewer.js"></script>
"""
NO_IMAGES = "This building's data holds no images, so you see what the agent reads: captions, by direction."


def create_viewer() -> gr.HTML:
    return gr.HTML(
        html_template='<div class="stage" role="group" aria-label="360° view"></div>',
        js_on_load="evolvenav.attach(element, props, watch, trigger)",
        head=HEAD,
        apply_default_css=False,
        elem_id="viewer",
    )


def add_viewer_routes(app: FastAPI, api: Api) -> None:
    """Panoramas pass through the page's own server, since a browser may not reach the API's."""

    @app.get("/viewer/panoramas/{building}/{viewpoint}", include_in_schema=False)
    async def panorama(building: str, viewpoint: str) -> Response:
        try:
            image = await api.fetch("buildings", building, "viewpoints", viewpoint, "panorama")
        except ApiError as error:
            raise HTTPException(404, str(error)) from None
        return Response(image.content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=60"})

    app.mount("/viewer", StaticFiles(directory=STATIC))


def cue(visit: Visit) -> Json:
    building, place, decision = visit.building, visit.place, visit.decision
    chances = {c["viewpoint"]: c["probability"] for c in decision["candidates"]} if decision else {}
    chosen = decision["action"]["path"][1:2] if decision else []
    path = f"{quote(building['id'], safe='')}/{quote(place['id'], safe='')}"
    return {
        "number": visit.number,  # of the visitor's request, so that Reset turns the view back even on the spot
        "place": path,
        "label": f"{building['name']} · {place['id'][:8]}",
        "panorama": f"viewer/panoramas/{path}" if building["has_panoramas"] else None,
        "note": "" if building["has_panoramas"] else NO_IMAGES,
        "captions": place["captions"],
        "heading": visit.heading_rad,
        "markers": [
            link | {"probability": chances.get(link["viewpoint"]), "chosen": link["viewpoint"] in chosen}
            for link in place["links"]
        ],
        "walking": visit.walking,
    }
