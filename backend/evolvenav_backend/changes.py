"""What has changed since a run was stored: its building, or the agent."""

from collections.abc import Sequence

from evolvenav_backend.db.tables import RunRow
from evolvenav_backend.live_world import LiveWorld
from evolvenav_backend.schemas.runs import BuildingState
from evolvenav_backend.schemas.steps import StepAnswer
from evolvenav_model.checkpoints.locate import CheckpointId
from evolvenav_world.errors import UserError


def agent_of(run: RunRow) -> str:
    if run.checkpoint and run.checkpoint_digest:
        return str(CheckpointId(run.checkpoint, run.checkpoint_digest))
    return f"{run.checkpoint or 'an agent'} (weights not recorded)"


def walked(run: RunRow, steps: Sequence[StepAnswer]) -> list[str]:
    return [run.start, *(viewpoint for step in steps for viewpoint in step.action.path[1:])]


def building_state(world: LiveWorld, run: RunRow, steps: Sequence[StepAnswer]) -> BuildingState:
    """Of a run that has no digest, only a change that breaks its path can be known."""
    if run.live:
        return "same"
    try:
        world.source(run.building)
    except UserError:
        return "gone"
    if run.building_digest:
        return "same" if world.has_version(run.building, run.building_digest) else "changed"
    try:
        world.building(run.building).edges_of(walked(run, steps))
    except UserError:
        return "changed"
    return "unknown"


def describe_changes(run: RunRow, state: BuildingState, agent: CheckpointId | None) -> list[str]:
    """`agent` is the server's, or None while it loads."""
    changes = []
    if state in ("changed", "gone"):
        changes.append(f"building {run.building} has {state} since the run was made")
    if agent and agent.digest != run.checkpoint_digest:
        changes.append(f"the run was made by {agent_of(run)}, and this server's agent is {agent}")
    return changes
