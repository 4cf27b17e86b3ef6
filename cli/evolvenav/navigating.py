"""`evolvenav navigate`."""

from typing import Annotated

from typer import Argument, Option

from evolvenav.options import Checkpoint, Data
from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS
from evolvenav_world.env.run_map import check_instruction
from evolvenav_world.world import World


def navigate(
    instruction: Annotated[str, Argument()],
    building: Annotated[str, Option(metavar="ID")],
    start: Annotated[str | None, Option(metavar="VIEWPOINT", help="By default, the building's own.")] = None,
    heading: Annotated[float | None, Option(help="Radians, clockwise from the map's top.")] = None,
    data: Data = None,
    checkpoint: Checkpoint = None,
) -> None:
    """Follow one instruction, and print each step with its reasoning."""
    place = World(data).building(building)
    start, heading = place.start(start, heading)
    check_instruction(instruction)

    from evolvenav_model.checkpoints.checkpoint import load_checkpoint
    from evolvenav_model.engine.cpu_tuning import for_inference
    from evolvenav_model.engine.session import Session
    from evolvenav_model.engine.stepping import run_steps

    agent = for_inference(load_checkpoint(checkpoint))
    walk = agent.walk(place, instruction, start, heading, DEFAULT_MAX_STEPS)
    session = Session(agent, [walk.map])
    for [decision] in run_steps(session, [walk]):
        [text] = session.explain()
        print(
            f"{decision.step:>2}  {' -> '.join(decision.chosen.path)}  ({max(decision.probabilities):.0%})  {text}",
            flush=True,
        )
    ending = "chose to stop" if walk.map.outcome == "stopped" else "ran out of steps"
    print(f"The agent {ending} at {walk.map.viewpoint}.")
