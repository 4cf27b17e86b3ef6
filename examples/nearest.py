"""The smallest policy: evolvenav eval --dataset demo --policy examples.nearest:Nearest"""

from evolvenav import STOP, Decision, Observation


class Nearest:
    """Makes five moves, each to the nearest unvisited viewpoint."""

    def act(self, observation: Observation) -> Decision:
        moves = [candidate for candidate in observation.candidates if not candidate.is_stop]
        if observation.step == 5 or not moves:
            return Decision(STOP, "That is far enough.")
        nearest = min(moves, key=lambda move: move.from_agent.route_m)
        return Decision(nearest.viewpoint, f"It is the nearest, at {nearest.from_agent.route_m:.1f} m.")
