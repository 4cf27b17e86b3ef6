"""Buildings, what is seen in them, and adding one."""

import asyncio
from contextlib import AsyncExitStack
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from evolvenav_backend.dependencies import OWNER_ONLY, ServicesDep, WorldDep
from evolvenav_backend.engine.jobs import STREAMED, Job
from evolvenav_backend.engine.scheduler import BusyError
from evolvenav_backend.schemas.buildings import BuildingAnswer, BuildingEntry, LinkAnswer, SlotAnswer, ViewpointAnswer
from evolvenav_backend.storeys import find_storeys
from evolvenav_backend.tours import import_tour
from evolvenav_backend.uploads import FILE_BODY, FileName, received, renamed
from evolvenav_world.errors import ConflictError, NotFoundError, UserError
from evolvenav_world.importers import check_id
from evolvenav_world.views.captions import SLOT_STEP_RAD

router = APIRouter(prefix="/buildings", tags=["buildings"])
Id = Annotated[str, Path(examples=["alder"])]
ViewpointId = Annotated[str, Path(examples=["v01"])]
JPEG: dict[str, Any] = {"content": {"image/jpeg": {}}}


@router.get("")
def list_buildings(world: WorldDep) -> list[BuildingEntry]:
    world.refresh()
    return [BuildingEntry(id=id) for id in world.building_ids]


@router.get("/{id}")
def read_building(id: Id, world: WorldDep) -> BuildingAnswer:
    building = world.building(id)
    start, heading_rad = building.start()
    return BuildingAnswer(
        id=id,
        has_panoramas=building.has_panoramas,
        start=start,
        heading=heading_rad,
        storeys=find_storeys(building.layout),
        **building.layout.model_dump(include={"name", "estimated", "viewpoints", "plan"}),
    )


@router.put(
    "/{id}",
    response_model=BuildingEntry,
    responses={200: STREAMED},
    dependencies=OWNER_ONLY,
    openapi_extra=FILE_BODY,
)
async def add_building(id: str, request: Request, services: ServicesDep, name: FileName = "tour.zip") -> Response:
    """The body is a zip of a tour. With `Accept: text/event-stream`, it streams `progress`, then `building`."""
    check_id(id, None)
    if id in services.world.building_ids:
        raise ConflictError(f"there is a building {id} already: choose another name")
    if not (worker := services.scheduler.worker) or services.importing.locked():
        raise BusyError(f"{'another tour is being imported' if worker else 'the agent is loading'}: try again shortly")
    async with AsyncExitStack() as stack:
        await stack.enter_async_context(services.importing)
        archive = await stack.enter_async_context(received(request, ".zip"))
        held, job = stack.pop_all(), Job(request)

    async def work() -> None:
        try:
            async with held:
                await run_in_threadpool(import_tour, archive, id, worker.perception, job)
            job.end(BuildingEntry(id=id))
        except Exception as error:
            job.end(renamed(error, archive, name) if isinstance(error, UserError) else error)

    services.last_import = asyncio.ensure_future(work())
    return await job.answer("building")


@router.get("/{id}/viewpoints/{viewpoint}/panorama", response_class=FileResponse, responses={200: JPEG})
def read_panorama(id: Id, viewpoint: ViewpointId, world: WorldDep) -> FileResponse:
    """An equirectangular JPEG, with heading 0 at its centre."""
    return FileResponse(world.building(id).panorama(viewpoint), headers={"Cache-Control": "private, max-age=60"})


@router.get("/{id}/viewpoints/{viewpoint}")
def read_viewpoint(id: Id, viewpoint: ViewpointId, world: WorldDep) -> ViewpointAnswer:
    building = world.building(id)
    links = building.links[building.require(viewpoint)].values()
    try:
        slots = building.captions(viewpoint)
    except NotFoundError:  # an agent that sees image features needs none
        slots = ()
    return ViewpointAnswer(
        id=viewpoint,
        captions=[SlotAnswer(heading=number * SLOT_STEP_RAD, **slot._asdict()) for number, slot in enumerate(slots)],
        links=[
            LinkAnswer(
                viewpoint=link.viewpoint,
                heading=link.heading_rad,
                elevation=link.elevation_rad,
                distance=link.distance_m,
            )
            for link in links
        ],
    )
