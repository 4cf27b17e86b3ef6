"""Takes one step of a run. The database holds the run, and a KV cache only saves reading it again."""

from collections.abc import Callable
from threading import Lock

from pydantic import BaseModel

from evolvenav_backend.schemas import Action, Move, Option, Reasoning, StepAnswer, StepRequest, Token
from evolvenav_backend.store import Run, Store
from evolvenav_model.agent import Agent
from evolvenav_model.pilot import Decision, Pilot, Policy, most_likely
from evolvenav_model.template import read_sentence
from evolvenav_world.episodes import MAX_STEPS
from evolvenav_world.errors import ConflictError, UserError
from evolvenav_world.metrics import Scores, score_path
from evolvenav_world.walk import Walk
from evolvenav_world.world import World

CACHED_RUNS = 32
Emit = Callable[[str, BaseModel], None]  # takes an event's name and its data


class Stepper:
    def __init__(self, agent: Agent, world: World, store: Store):
        self.agent, self.world, self.store = agent, world, store
        self._pilots: dict[tuple[str, int], Pilot] = {}  # by run and next step, the oldest first
        self._lock = Lock()

    def step(self, request: StepRequest, emit: Emit = lambda name, data: None) -> StepAnswer:
        """The answer is stored before it is returned. A request that is refused changes nothing."""
        with self._lock:
            run, past = (self._new_run(request), []) if request.run_id is None else self.store.load(request.run_id)
            number = len(past) if request.step is None else request.step
            if number < len(past):
                emit("action", Move.model_validate(past[number].model_dump()))
                emit("token", Token(text=past[number].reasoning.text))
                return past[number]
            if past and past[-1].done:
                raise ConflictError(f"run {run.id} has ended, at step {len(past) - 1}")
            if number > len(past):
                raise ConflictError(f"step {number} cannot be taken yet: the next step is {len(past)}")
            pilot = self._pilots.pop((run.id, number), None) or Pilot(self.agent, [self._replay(run, past)])
            answer = self._advance(run, pilot, request.choose, emit)
            if not self.store.add(run, answer):
                return self.store.load(run.id)[1][number]
            if not answer.done:
                self._pilots[run.id, number + 1] = pilot
            if len(self._pilots) > CACHED_RUNS:
                del self._pilots[next(iter(self._pilots))]
            return answer

    def _new_run(self, request: StepRequest) -> Run:
        if request.dataset:
            assert request.split is not None and request.episode is not None
            episode = self.world.episode(request.dataset, request.split, request.episode)
            building, text = episode.building, episode.instruction
            start, heading_rad = episode.start, episode.heading_rad
        else:
            assert request.building is not None and request.instruction is not None
            building, text = request.building, request.instruction
            start, heading_rad = self.world.building(building).start(request.start, request.heading)
        return Run(
            building=building,
            instruction=text,
            start=start,
            heading_rad=heading_rad,
            max_steps=MAX_STEPS[request.dataset],
            **request.model_dump(include={"dataset", "split", "episode"}),
        )

    def _replay(self, run: Run, past: list[StepAnswer]) -> Walk:
        building = self.world.building(run.building)
        walk = self.agent.walk(building, run.instruction, run.start, run.heading_rad, run.max_steps)
        try:
            for answer in past:
                walk.take(walk.candidate(answer.action.viewpoint))
        except UserError as error:
            raise ConflictError(f"run {run.id} cannot go on with this building and checkpoint: {error}") from None
        return walk

    def _advance(self, run: Run, pilot: Pilot, choose: str | None, emit: Emit) -> StepAnswer:
        [decision] = pilot.step(most_likely if choose is None else _choosing(choose))
        emit("action", move := _move(run, decision, overridden=choose is not None))
        text = ""
        for [longer] in pilot.reason():
            emit("token", Token(text=longer[len(text) :]))
            text = longer
        landmarks, direction = read_sentence(text)
        reasoning = Reasoning(text=text, landmarks=landmarks, direction=direction)
        return StepAnswer(**dict(move), reasoning=reasoning, metrics=self._metrics(run, decision.prompt.walk))

    def _metrics(self, run: Run, walk: Walk) -> Scores | None:
        if not (walk.outcome and run.dataset and run.split and run.episode):
            return None
        episode = self.world.episode(run.dataset, run.split, run.episode)
        return score_path(self.world.building(run.building), episode, walk.path, run.dataset) if episode.goals else None


def _choosing(choice: str) -> Policy:
    return lambda walk, step, probabilities: walk.candidate(walk.viewpoint if choice == "stop" else choice)


def _move(run: Run, decision: Decision, overridden: bool) -> Move:
    walk, chosen = decision.prompt.walk, decision.chosen
    offered = zip(walk.offered[decision.step], decision.probabilities, strict=True)
    return Move(
        run_id=run.id,
        step=decision.step,
        viewpoint=chosen.path[0],
        done=walk.outcome is not None,
        outcome=walk.outcome,
        action=Action(
            type="stop" if chosen.is_stop else "move",
            viewpoint=chosen.viewpoint,
            path=list(chosen.path),
            heading=walk.heading_rad,
        ),
        overridden=overridden,
        candidates=[
            Option(viewpoint=c.viewpoint, direction=c.direction, probability=p) for c, p in offered if c.direction
        ],
        stop_probability=decision.probabilities[0],
    )
