"""The loop between a session, which decides, and the walks in stored buildings, which supply its panoramas."""

from collections.abc import Iterator, Sequence

from evolvenav_model.engine.session import Chooser, Prediction, Session, most_likely
from evolvenav_world.env.walk import Walk


def run_steps(session: Session, walks: Sequence[Walk], choose: Chooser = most_likely) -> Iterator[list[Prediction]]:
    """Yields after each step until every run has ended. `session` was made from the maps of `walks`."""
    while not session.done:
        for walk in walks:
            walk.observe()
        yield session.step(choose)
