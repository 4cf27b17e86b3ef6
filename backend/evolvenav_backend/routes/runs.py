"""Stored runs."""

from typing import Any

from fastapi import APIRouter

from evolvenav_backend.changes import building_state, describe_changes
from evolvenav_backend.db.tables import RunRow
from evolvenav_backend.dependencies import OWNER_ONLY, Limit, Offset, ServicesDep, Visitor, Words
from evolvenav_backend.schemas.common import Text
from evolvenav_backend.schemas.runs import RunAnswer, RunEntry, RunPage

router = APIRouter(tags=["runs"])


@router.get("/runs")
def list_runs(
    services: ServicesDep,
    visitor: Visitor,
    building: Text | None = None,
    search: Words = "",
    offset: Offset = 0,
    limit: Limit = 50,
) -> RunPage:
    """The latest first. A visitor of a public server sees only their own."""
    total, runs = services.store.page(offset, limit, search, building=building, visitor=visitor)
    progress_m = services.store.goal_progress_m([run.id for run in runs])
    return RunPage(total=total, runs=[RunEntry(**_fields(run), progress=progress_m.get(run.id)) for run in runs])


@router.get("/runs/{run_id}")
def read_run(run_id: Text, services: ServicesDep) -> RunAnswer:
    run = services.store.run(run_id)
    progress_m = services.store.goal_progress_m([run.id]).get(run.id)
    steps = services.store.steps(run.id, run.step_count)
    state = building_state(services.world, run, steps)
    warnings = describe_changes(run, state, services.scheduler.agent)
    if run.inherited_steps:
        warnings.append(f"it takes {run.inherited_steps} of its steps from a run with another agent or building")
    return RunAnswer(**_fields(run), progress=progress_m, steps=steps, building_state=state, warnings=warnings)


@router.delete("/runs/{run_id}", status_code=204, dependencies=OWNER_ONLY)
def delete_run(run_id: Text, services: ServicesDep) -> None:
    services.store.delete(services.store.run(run_id))


def _fields(run: RunRow) -> dict[str, Any]:
    place = {"building": None if run.live else run.building, "heading": run.heading_rad}
    return run.model_dump() | place | {"run_id": run.id, "done": run.ending is not None}
