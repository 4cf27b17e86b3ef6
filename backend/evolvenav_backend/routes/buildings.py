"""Buildings, what is seen in them, and adding one."""

from contextlib import ExitStack
from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from evolvenav_backend.dependencies import OWNER_ONLY, ServicesDep, WorldDep
from evolvenav_backend.engine.jobs import STREAMED, Job
from evolvenav_backend.problems import BusyError
from evolvenav_backend.schemas.buildings import (
    AddedBuilding,
    BuildingAnswer,
    BuildingEntry,
    ViewpointAnswer,
)
from evolvenav_backend.storeys import find_storeys
from evolvenav_backend.tours import import_tour
from evolvenav_backend.uploads import FILE_BODY, FileName, receive, renamed
from evolvenav_world.errors import ConflictError, NotFoundError, UserError
from evolvenav_world.importers import check_id

router = APIRouter(prefix="/buildings", tags=["buildings"])
Id = Annotated[str, Path(examples=["alder"])]
ViewpointId = Annotated[str, Path(examples=["v01"])]
JPEG: dict[str, Any] = {"content": {"image/jpeg": {}}}


@router.get("")
def list_buildings(world: WorldDep, imported: bool = False) -> list[BuildingEntry]:
    """With `imported`, only those that can be deleted."""
    world.refresh()
    return [BuildingEntry(id=id) for id in world.building_ids if not imported or world.is_imported(id)]


@router.get("/{id}")
def read_building(id: Id, world: WorldDep) -> BuildingAnswer:
    building = world.building(id)
    start, heading_rad = building.start()
    return BuildingAnswer(
        id=id,
        has_panoramas=building.has_panoramas,
        imported=world.is_imported(id),
        start=start,
        heading=heading_rad,
        storeys=find_storeys(building.layout),
        **building.layout.model_dump(include={"name", "estimated", "viewpoints", "plan"}),
    )


@router.put(
    "/{id}",
    response_model=AddedBuilding,
    responses={200: STREAMED},
    dependencies=OWNER_ONLY,
    openapi_extra=FILE_BODY,
)
async def add_building(id: str, request: Request, services: ServicesDep, name: FileName = "tour.zip") -> Response:
    """The body is a zip of a tour. With `Accept: text/event-stream`, it streams `progress`, then `building`."""
    await run_in_threadpool(services.world.refresh)
    check_id(id, None)
    if id in services.world.building_ids:
        raise ConflictError(f"there is a building {id} already: choose another name")
    if not (worker := services.scheduler.worker):
        raise BusyError("the agent is loading: try again shortly")
    with ExitStack() as stack:
        archive = await receive(request, ".zip", stack)
        held, job = stack.pop_all(), Job(request)

    def work() -> None:
        try:
            with held:
                warnings = import_tour(archive, id, worker.perception, job)
            job.end(AddedBuilding(id=id, warnings=[warning.replace(str(archive), name) for warning in warnings]))
        except Exception as error:
            job.end(renamed(error, archive, name) if isinstance(error, UserError) else error)

    services.importer.submit(work)
    return await job.answer("building")


@router.delete("/{id}", status_code=204, dependencies=OWNER_ONLY)
def delete_building(id: str, world: WorldDep) -> None:
    """Only one that was imported into the server's own data folder. Its runs are kept."""
    world.delete(id)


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
    return ViewpointAnswer.of(viewpoint, links, slots)
