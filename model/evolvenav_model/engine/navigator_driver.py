"""Drives a navigator, whose runs share forward passes and keep a KV cache between steps."""

from collections.abc import Iterator, Sequence

from evolvenav_model.engine.driver import Driver, Overrides, RunBatch
from evolvenav_model.engine.session import Prediction, Session, most_likely
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.perception import pixel_matches
from evolvenav_model.policy import Decision, choice_name
from evolvenav_model.reading.reader import read
from evolvenav_world.env.building import Building
from evolvenav_world.env.run_map import RunMap
from evolvenav_world.env.walk import Walk

BATCH_WEIGHTS = 2e10  # on a GPU, the episodes in a batch times the LLM's weights
CPU_BATCH_EPISODES = 32


def as_decision(prediction: Prediction) -> Decision:
    offered = map(choice_name, prediction.prompt.map.offered[prediction.step])
    probabilities = dict(zip(offered, prediction.probabilities, strict=True))
    confidence = prediction.confidence if prediction.chosen.is_stop else None
    search = prediction.prompt.search
    matches = search.matches_at(prediction.chosen) if search else {}
    return Decision(choice_name(prediction.chosen), "", probabilities, confidence, matches)


class NavigatorBatch(RunBatch):
    def __init__(self, session: Session):
        self.session = session

    def step(self, overrides: Overrides) -> list[Decision]:
        predictions = self.session.step(lambda run_map, *rest: overrides.get(run_map) or most_likely(run_map, *rest))
        return list(map(as_decision, predictions))

    def reason(self) -> Iterator[list[str]]:
        return self.session.reason()

    def split(self) -> Sequence[RunBatch]:
        return list(map(NavigatorBatch, self.session.split()))

    @property
    def cached_bytes(self) -> int:
        return self.session.cached_bytes


class NavigatorDriver(Driver):
    def __init__(self, navigator: Navigator, name: str = "navigator"):
        self.navigator, self.name = navigator, name
        self.device, self.perceives = str(navigator.device), navigator.perceives
        self.far_candidates = navigator.config.far_candidates
        self.batch_size = CPU_BATCH_EPISODES
        if navigator.device.type != "cpu":
            self.batch_size = max(8, int(BATCH_WEIGHTS / navigator.llm.num_parameters()))

    def warm_up(self) -> None:
        if self.navigator.config.search:
            pixel_matches.warm_up()
            read("hello")

    def walk(self, building: Building, instruction: str, start: str, heading_rad: float, max_steps: int) -> Walk:
        return self.navigator.walk(building, instruction, start, heading_rad, max_steps)

    def batch(self, maps: Sequence[RunMap]) -> RunBatch:
        return NavigatorBatch(Session(self.navigator, maps))

    def join(self, batches: Sequence[NavigatorBatch]) -> RunBatch:
        return NavigatorBatch(Session.joined([batch.session for batch in batches]))
