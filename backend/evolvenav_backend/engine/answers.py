"""An agent's decision and reasoning, in the API's schemas."""

import math

from evolvenav_backend.engine.run_cache import ModelTurn
from evolvenav_backend.schemas.steps import Action, Move, Option, PhraseMatches, StepAnswer, StepReasoning
from evolvenav_model.engine import driver
from evolvenav_model.policy import STOP, Decision
from evolvenav_model.prompting.sightings import logits_towards
from evolvenav_model.prompting.template import gives_up
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.env.run_map import RunMap
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.metrics import Scores
from evolvenav_world.evaluation.strict import score_run
from evolvenav_world.world import World


def describe_move(turn: ModelTurn, decision: Decision) -> Move:
    walk = turn.walk
    chosen = walk.map.chosen[-1]
    if not math.isfinite(decision.probability(STOP)):
        raise UserError(
            f"the agent's probabilities at {chosen.path[0]} are not numbers: check its weights and features"
        )
    return Move(
        run_id=turn.plan.run.id,
        step=turn.plan.number,
        viewpoint=chosen.path[0],
        heading=chosen.here.heading_rad,
        follow_up=turn.plan.follow_up,
        done=walk.map.outcome is not None,
        outcome=walk.map.outcome,
        action=Action(
            type="stop" if chosen.is_stop else "move",
            viewpoint=chosen.viewpoint,
            path=list(chosen.path),
            heading=walk.map.heading_rad,
            positions=list(map(walk.map.position, chosen.path)),
        ),
        overridden=turn.choice is not None,
        candidates=_options(walk.map, decision),
        stop_probability=decision.probability(STOP),
        confidence=decision.confidence if chosen.is_stop else None,
        phrases=[PhraseMatches(text=text, matches=list(logits)) for text, logits in decision.matches.items()],
    )


def _options(run_map: RunMap, decision: Decision) -> list[Option]:
    """The moves that were offered and, if a policy chose to go back to a visited viewpoint, that move."""
    moves, chosen = {move.viewpoint: move for move in run_map.offered[-1]}, run_map.chosen[-1]
    if decision.probability(chosen.viewpoint):
        moves.setdefault(chosen.viewpoint, chosen)
    return [
        Option(
            viewpoint=move.viewpoint,
            direction=move.direction,
            probability=decision.probability(move.viewpoint),
            words=move.here.landmarks(move.departure_view) if move.here.captions or move.here.phrases else [],
            matches=logits_towards(move, decision.matches),
        )
        for move in moves.values()
        if move.direction
    ]


def describe_step(world: World, turn: ModelTurn, move: Move, text: str) -> StepAnswer:
    matches = {phrase.text: phrase.matches for phrase in move.phrases}
    read = driver.Reasoning.of(text, turn.walk.map.chosen[-1], Decision(move.action.viewpoint, matches=matches))
    stopped = move.outcome == "stopped"
    gave_up = stopped and not move.overridden and gives_up(text)
    return StepAnswer(
        **dict(move),
        reasoning=StepReasoning(
            text=text, landmarks=read.landmarks, direction=read.direction, headings=read.headings_rad
        ),
        metrics=_metrics(world, turn, claimed=stopped and not gave_up),
        warnings=turn.plan.warnings,
        gave_up=gave_up,
    )


def _metrics(world: World, turn: ModelTurn, claimed: bool) -> Scores | None:
    """After a follow-up, the run is no longer the episode."""
    run, run_map = turn.plan.run, turn.walk.map
    if turn.plan.follow_up_count or not (run_map.outcome and run.dataset and run.split and run.episode):
        return None
    episode = world.episode(run.dataset, run.split, run.episode)
    return score_run(get_dataset(run.dataset), world.building(run.building), episode, run_map.path, claimed) or None
