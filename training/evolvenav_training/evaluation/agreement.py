"""Whether the reasoning of an agent without a cue, which writes it apart from its action, goes with that action.

The F1 is that of EvolveNav-F1-score, with the landmark labels in place of its vision model.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from statistics import fmean

from evolvenav_model.engine.driver import Reasoning, Step
from evolvenav_model.prompting.move_names import MoveNames
from evolvenav_training.data.examples import Example
from evolvenav_training.paper_expert import paper_expert
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.env.run_map import Candidate
from evolvenav_world.errors import NotFoundError
from evolvenav_world.evaluation.metrics import Scores


def states_direction(reasoning: Reasoning, choice: Candidate, names: MoveNames) -> bool:
    return reasoning.direction == names.direction(choice) and (not choice.is_stop or "stop" in reasoning.text.lower())


def describes(reasoning: Reasoning, choice: Candidate, names: MoveNames) -> bool:
    """It states the direction, and at least half of the landmarks that it names are among the labels that way."""
    if choice.is_stop:
        return states_direction(reasoning, choice, names)
    labels, named = set(names.landmarks(choice)), set(reasoning.landmarks)
    true_enough = 2 * len(named & labels) >= len(named) if named else not labels
    return true_enough and states_direction(reasoning, choice, names)


@dataclass
class Agreement:
    """Counts the steps of the agent's own runs."""

    agreed: list[bool] = field(default_factory=list)
    judged: list[tuple[bool, bool] | None] = field(default_factory=list)  # whether text and action are the expert's

    def add(self, building: Building, episode: Episode, names: MoveNames, step: Step) -> None:
        chosen = names.map.chosen[step.number]
        self.agreed.append(states_direction(step.reasoning, chosen, names))
        if episode.goals:
            example = Example.of(building, replace(episode, path=episode.path_to_goal(building)), names.map.max_steps)
            target, verdict = paper_expert(example, names.map.offered[step.number]), None
            with suppress(NotFoundError):  # the building has no landmark labels
                verdict = describes(step.reasoning, target, names), chosen is target
            self.judged.append(verdict)

    def scores(self) -> Scores:
        """In percent. The F1 is left out if a step could not be judged."""
        scores = {"agreement": 100 * fmean(self.agreed)} if self.agreed else {}
        verdicts = [verdict for verdict in self.judged if verdict]
        if verdicts and len(verdicts) == len(self.judged):
            scores["reasoning_f1"] = 200 * sum(map(all, verdicts)) / max(sum(map(sum, verdicts)), 1)
        return scores
