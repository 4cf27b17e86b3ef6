"""What training would make of a stored step."""

from typing import Annotated

from fastapi import APIRouter, Path
from fastapi.concurrency import run_in_threadpool

from evolvenav_backend.dependencies import Services, ServicesDep
from evolvenav_backend.problems import BusyError
from evolvenav_backend.schemas.common import Text
from evolvenav_model.lesson import Lesson
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.errors import ConflictError, NotFoundError

router = APIRouter(tags=["runs"])


@router.get("/runs/{run_id}/steps/{step}/lesson")
async def read_lesson(run_id: Text, step: Annotated[int, Path(ge=0)], services: ServicesDep) -> Lesson:
    """The training label, the agent's own reasoning and whether stage 2 would keep it, and its reflection."""
    async with services.teaching:
        return await run_in_threadpool(_lesson, services, run_id, step)


def _lesson(services: Services, run_id: str, number: int) -> Lesson:
    run = services.store.run(run_id)
    if number >= run.step_count:
        raise NotFoundError(f"run {run.id} has no step {number}")
    if not (worker := services.scheduler.worker):
        raise BusyError("the agent is loading: try again shortly")
    if not worker.tutor:
        raise ConflictError("this server's agent is a policy, which has no training labels")
    if run.live:
        raise ConflictError("labels come from a stored building, and a live run has none")
    steps, building = services.store.steps(run.id, number + 1), services.world.building(run.building)
    episode, taken = None, None
    if run.dataset and run.split and run.episode and not any(step.follow_up for step in steps):
        episode = services.world.episode(run.dataset, run.split, run.episode)
    with services.scheduler.model_lock:
        run_map = worker.map_at(run, steps)
        if not (episode and (episode.goals or episode.kind)):
            here, taken = steps[-1].viewpoint, steps[-1].action.viewpoint
            goals = () if steps[-1].gave_up else (here,)
            episode = Episode(run.id, run.building, run_map.instruction, run_map.heading_rad, (here,), goals)
        return worker.tutor(building, episode, run_map, taken)
