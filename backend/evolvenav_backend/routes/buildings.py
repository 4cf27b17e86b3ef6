"""Buildings, and what is seen in them."""

from fastapi import APIRouter
from fastapi.responses import FileResponse

from evolvenav_backend.dependencies import WorldDep
from evolvenav_backend.schemas import BuildingAnswer, BuildingEntry, SlotAnswer
from evolvenav_world.captions import SLOT_STEP_RAD

router = APIRouter(prefix="/buildings", tags=["buildings"])


@router.get("")
def list_buildings(world: WorldDep) -> list[BuildingEntry]:
    return [BuildingEntry(id=id) for id in world.building_ids]


@router.get("/{id}")
def read_building(id: str, world: WorldDep) -> BuildingAnswer:
    building = world.building(id)
    layout, has_panoramas = building.layout, building.panoramas is not None
    return BuildingAnswer(
        id=id, name=layout.name, has_panoramas=has_panoramas, viewpoints=layout.viewpoints, plan=layout.plan
    )


@router.get("/{id}/viewpoints/{viewpoint}/panorama", response_class=FileResponse)
def read_panorama(id: str, viewpoint: str, world: WorldDep) -> FileResponse:
    """An equirectangular JPEG, with heading 0 at its centre."""
    return FileResponse(world.building(id).panorama(viewpoint))


@router.get("/{id}/viewpoints/{viewpoint}/captions")
def read_captions(id: str, viewpoint: str, world: WorldDep) -> list[SlotAnswer]:
    """The words through which the agent sees this viewpoint."""
    slots = world.building(id).captions(viewpoint)
    return [SlotAnswer(heading=number * SLOT_STEP_RAD, **slot._asdict()) for number, slot in enumerate(slots)]
