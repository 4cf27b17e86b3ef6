"""Episodes in one building, each with a start, a shortest path and an instruction."""

import math
from collections.abc import Sequence
from random import Random

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.instructions.grammar import join, sentence
from evolvenav_world.instructions.requests import absent_target, ask, chat, draw_target, no_instruction
from evolvenav_world.instructions.routes import Route
from evolvenav_world.instructions.survey import Survey


class Writer(Survey):
    def draw_path(self, rng: Random, moves: int) -> Episode | None:
        """A shortest path of `moves` moves with no instruction yet, if the start that is drawn has one."""
        start, heading_rad = self._draw_start(rng)
        paths = [path for path in self.building.shortest_paths(start).values() if len(path) == moves + 1]
        if not paths:
            return None
        path = rng.choice(paths)
        return self._episode("", heading_rad, path, path[-1:])

    def route(self, rng: Random, moves: int, detail: float = 0.6, turns: bool = True) -> Episode | None:
        """Directions step by step or, without `turns`, by landmarks alone."""
        if not (drawn := self.draw_path(rng, moves)):
            return None
        route = Route(self, drawn.path, drawn.heading_rad, rng)
        text = join(rng, route.clauses(0.3 + detail if turns else 0.0, detail))
        if route.vague and self.careful:
            return None
        arrival = next(number for number, viewpoint in enumerate(drawn.path) if viewpoint in route.goals)
        text = sentence(chat(self, text[0].lower() + text[1:], rng)) if rng.random() < 0.3 else text
        return self._episode(text, drawn.heading_rad, drawn.path[: arrival + 1], route.goals)

    def request(self, rng: Random, max_moves: int) -> Episode | None:
        """A goal alone."""
        (start, heading_rad), target = self._draw_start(rng), draw_target(self, rng)
        if not target or math.isinf(self.building.distance_m(start, target.goals)):
            return None
        path = self.building.shortest_path(start, target.goals)
        text = sentence(chat(self, ask(self, target, start, rng), rng))
        return self._episode(text, heading_rad, path, target.goals) if len(path) <= max_moves + 1 else None

    def in_vain(self, rng: Random) -> Episode:
        """A request for something that the building lacks. It has no goals."""
        start, heading_rad = self._draw_start(rng)
        return self._episode(sentence(ask(self, absent_target(self, rng), start, rng)), heading_rad, [start], ())

    def nonsense(self, rng: Random) -> Episode:
        start, heading_rad = self._draw_start(rng)
        return self._episode(no_instruction(rng), heading_rad, [start], ())

    def _draw_start(self, rng: Random) -> tuple[str, float]:
        return rng.choice(self.building.layout.viewpoints).id, round(rng.uniform(0, math.tau), 3)

    def _episode(self, text: str, heading_rad: float, path: Sequence[str], goals: Sequence[str]) -> Episode:
        return Episode("written", self.building.id, text, heading_rad, tuple(path), tuple(goals))
