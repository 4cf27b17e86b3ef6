"""An agent's decision and reasoning, in the API's schemas."""

import math

from evolvenav_backend.engine.run_cache import Turn
from evolvenav_backend.schemas.steps import Action, Move, Option, Reasoning, StepAnswer
from evolvenav_model.policy import STOP, Decision
from evolvenav_model.prompting.template import GIVE_UP_SENTENCE, read_sentence
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.env.run_map import RunMap
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.metrics import Scores
from evolvenav_world.world import World


def describe_move(turn: Turn, decision: Decision) -> Move:
    walk = turn.walk
    chosen = walk.map.chosen[-1]
    if not math.isfinite(decision.probability(STOP)):
        raise UserError(
            f"the agent's probabilities at {chosen.path[0]} are not numbers: check its weights and features"
        )
    return Move(
        run_id=turn.run.id,
        step=chosen.step,
        viewpoint=chosen.path[0],
        done=walk.map.outcome is not None,
        outcome=walk.map.outcome,
        action=Action(
            type="stop" if chosen.is_stop else "move",
            viewpoint=chosen.viewpoint,
            path=list(chosen.path),
            heading=walk.map.heading_rad,
        ),
        overridden=turn.choice is not None,
        candidates=_options(walk.map, decision),
        stop_probability=decision.probability(STOP),
    )


def _options(run_map: RunMap, decision: Decision) -> list[Option]:
    """The moves that were offered and, if a policy chose to go back to a visited viewpoint, that move."""
    moves, chosen = run_map.offered[-1], run_map.chosen[-1]
    if chosen not in moves and decision.probability(chosen.viewpoint):
        moves = [*moves, chosen]
    return [
        Option(viewpoint=move.viewpoint, direction=move.direction, probability=decision.probability(move.viewpoint))
        for move in moves
        if move.direction
    ]


def describe_step(world: World, turn: Turn, move: Move, text: str) -> StepAnswer:
    landmarks, direction = read_sentence(text)
    return StepAnswer(
        **dict(move),
        reasoning=Reasoning(text=text, landmarks=landmarks, direction=direction),
        metrics=_metrics(world, turn),
        warnings=turn.warnings,
        gave_up=move.outcome == "stopped" and not move.overridden and text.strip() == GIVE_UP_SENTENCE,
    )


def _metrics(world: World, turn: Turn) -> Scores | None:
    run, walk = turn.run, turn.walk
    if not (walk.map.outcome and run.dataset and run.split and run.episode):
        return None
    episode = world.episode(run.dataset, run.split, run.episode)
    return (
        get_dataset(run.dataset).score(world.building(run.building), episode, walk.map.path) if episode.goals else None
    )
