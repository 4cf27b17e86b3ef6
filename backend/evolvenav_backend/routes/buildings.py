"""Buildings, and what is seen in them."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from evolvenav_backend.dependencies import WorldDep
from evolvenav_backend.schemas import BuildingAnswer, BuildingEntry, LinkAnswer, SlotAnswer, ViewpointAnswer
from evolvenav_world.captions import SLOT_STEP_RAD

router = APIRouter(prefix="/buildings", tags=["buildings"])


@router.get("")
def list_buildings(world: WorldDep) -> list[BuildingEntry]:
    return [BuildingEntry(id=id) for id in world.building_ids]


@router.get("/{id}")
def read_building(id: str, world: WorldDep) -> BuildingAnswer:
    building = world.building(id)
    start, heading_rad = building.start()
    return BuildingAnswer(
        id=id,
        has_panoramas=building.has_panoramas,
        start=start,
        heading=heading_rad,
        **building.layout.model_dump(include={"name", "viewpoints", "plan"}),
    )


@router.get("/{id}/viewpoints/{viewpoint}/panorama", response_class=FileResponse)
def read_panorama(id: str, viewpoint: str, world: WorldDep) -> FileResponse:
    """An equirectangular JPEG, with heading 0 at its centre."""
    return FileResponse(world.building(id).panorama(viewpoint))


@router.get("/{id}/viewpoints/{viewpoint}")
def read_viewpoint(id: str, viewpoint: str, world: WorldDep) -> ViewpointAnswer:
    building = world.building(id)
    slots = enumerate(building.captions(viewpoint))
    return ViewpointAnswer(
        id=viewpoint,
        captions=[SlotAnswer(heading=number * SLOT_STEP_RAD, **slot._asdict()) for number, slot in slots],
        links=[
            LinkAnswer(
                viewpoint=there, heading=link.heading_rad, elevation=link.elevation_rad, distance=link.distance_m
            )
            for there, link in building.links[viewpoint].items()
        ],
    )
