"""What a live run has been shown, in the same shapes as a stored building."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from evolvenav_backend.db.tables import ObservationRow
from evolvenav_backend.dependencies import ServicesDep
from evolvenav_backend.live.observations import layout_of, links_of, slots_of
from evolvenav_backend.routes.buildings import JPEG
from evolvenav_backend.schemas.buildings import LiveBuilding, ViewpointAnswer
from evolvenav_backend.schemas.common import Text
from evolvenav_backend.storeys import find_storeys
from evolvenav_world.errors import NotFoundError

router = APIRouter(prefix="/runs/{run_id}/building", tags=["runs"])
AsOf = Annotated[int | None, Query(ge=0, description="As it was known at this step. By default, the latest.")]


def _observations(run_id: Text, services: ServicesDep, step: AsOf = None) -> list[ObservationRow]:
    run = services.store.run(run_id)
    count = run.step_count if step is None else min(step + 1, run.step_count)
    if not (observations := services.store.observations(run.id, count, "arrays", "jpeg")):
        raise NotFoundError(f"run {run.id} is not live, so it has no building of its own")
    return observations


Observations = Annotated[list[ObservationRow], Depends(_observations)]


def _latest(viewpoint: Text, observations: Observations) -> ObservationRow:
    if not (there := [each for each in observations if each.pose["viewpoint"] == viewpoint]):
        raise NotFoundError(f"the run has not stood at {viewpoint!r}")
    return there[-1]


Latest = Annotated[ObservationRow, Depends(_latest)]


@router.get("")
def read_live_building(observations: Observations) -> LiveBuilding:
    layout, first = layout_of(observations), observations[0]
    return LiveBuilding(
        id=first.run_id,
        has_panoramas=True,
        imported=False,
        start=first.pose["viewpoint"],
        heading=first.pose["heading"],
        storeys=find_storeys(layout),
        visited=list(dict.fromkeys(each.pose["viewpoint"] for each in observations)),
        **layout.model_dump(include={"name", "estimated", "viewpoints", "plan"}),
    )


@router.get("/viewpoints/{viewpoint}")
def read_live_viewpoint(observation: Latest) -> ViewpointAnswer:
    return ViewpointAnswer.of(observation.pose["viewpoint"], links_of(observation), slots_of(observation))


@router.get("/viewpoints/{viewpoint}/panorama", response_class=Response, responses={200: JPEG})
def read_live_panorama(observation: Latest, services: ServicesDep) -> Response:
    """An equirectangular JPEG, with heading 0 at its centre."""
    return Response(services.store.jpeg(observation), media_type="image/jpeg", headers={"Cache-Control": "no-store"})
