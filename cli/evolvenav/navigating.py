"""`evolvenav navigate`."""

from typing import Annotated

from typer import Argument, Option

from evolvenav.options import Checkpoint, Data, PolicyOption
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
    policy: PolicyOption = None,
) -> None:
    """Follow one instruction, and print each step with its reasoning."""
    place = World(data).building(building)
    start, heading = place.start(start, heading)
    check_instruction(instruction)

    from evolvenav.policies import load_driver
    from evolvenav_model.engine.driver import drive
    from evolvenav_model.prompting.template import gives_up

    driver = load_driver(policy, checkpoint)
    walk = driver.walk(place, instruction, start, heading, DEFAULT_MAX_STEPS)
    for _, step in drive(driver, [walk], explain=True):
        route, text = " -> ".join(step.path), " ".join(step.reasoning.text.split())
        print(f"{step.number:>2}  {route}  ({step.probability:.0%})  {text}".rstrip(), flush=True)
    ending = "gave up" if gives_up(step.reasoning.text) else "chose to stop"
    confidence = step.decision.confidence
    chance = "" if confidence is None else f", with {confidence:.0%} confidence of being at the goal"
    print(
        f"The agent {ending if walk.map.outcome == 'stopped' else 'ran out of steps'} at {walk.map.viewpoint}{chance}."
    )
