"""Free requests in generated houses as training examples: simulated matches, and what the expert may know."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from random import Random

import numpy as np

from evolvenav_model.prompting.phrases import find_phrases
from evolvenav_training.data.augment import mistyped
from evolvenav_training.data.examples import Example, SearchTruth
from evolvenav_training.data.match_noise import MatchSimulator, sort_of
from evolvenav_training.data.tag_noise import as_tagged
from evolvenav_world.datasets.synthetic import true_building
from evolvenav_world.env.walk import Matches
from evolvenav_world.houses import House
from evolvenav_world.houses.visibility import Visibility
from evolvenav_world.instructions.free import Request, write_request
from evolvenav_world.instructions.home import Home
from evolvenav_world.instructions.targets import Namer, Referent
from evolvenav_world.views.landmarks import landmarks_in

THINNED_SHARE = 0.25
OWN_WORDING_SHARE = 0.1  # of requests that are not restated, as where there are captions alone
COMPARES = re.compile(r"\b(near|clos|f[au]r|most|longest|beside|next to|by|adj|neighb|opposite|across|facing|end|top)")
GUIDED = ("route", "order", "nonsense")  # kinds that say the way, so nothing is searched for


class Variant:
    """A house with all of its viewpoints, or with one a room, and the tags that it is seen through."""

    def __init__(self, home: Home, rng: Random):
        self.home, self.simulator = home, MatchSimulator(home)
        self.tagged = as_tagged(home.building, rng, sloppiness=rng.choice((0.4, 0.4, 0.6, 1.0)))


def true_home(house: House) -> Home:
    building = true_building(house, f"house{house.seed}")
    return Home(building, Visibility(house), {v: position[:2] for v, position in building.positions.items()})


class SearchHouse:
    def __init__(self, house: House):
        rng, home = Random(house.seed), true_home(house)
        self._whole, self._thinned = Variant(home, rng), Variant(home.thinned(rng), rng)

    def example(
        self, rng: Random, max_steps: int, typo_share: float, route_share: float = 0, plain: bool = False
    ) -> Example | None:
        """With `plain`, as the match branch needs, every request is restated."""
        variant = self._thinned if rng.random() < THINNED_SHARE else self._whole
        home = variant.home
        if not (request := write_request(home, rng, route_share)) or (plain and not request.gist):
            return None
        episode = request.episode
        if request.gist and (plain or rng.random() > OWN_WORDING_SHARE):
            episode = replace(episode, instruction=request.gist.plainly)
        elif not episode.earlier and rng.random() < typo_share:
            episode = replace(episode, instruction=mistyped(episode.instruction, rng))
        texts = [*([episode.earlier.instruction] if episode.earlier else []), episode.instruction]
        phrases = [phrase.text for text in texts for phrase in find_phrases(" ".join(text.lower().split()))]
        referents = {phrase: _referent(phrase, request, Namer(home, rng)) for phrase in phrases}
        noise = np.random.default_rng(rng.getrandbits(63))
        logits = {phrase: variant.simulator.draw(phrase, each, noise) for phrase, each in referents.items()}
        matches = {v: {phrase: each[row] for phrase, each in logits.items()} for row, v in enumerate(home.viewpoints)}
        searches = episode.kind not in GUIDED
        thorough = searches and bool(request.best) and _is_doubtful(request, episode.instruction, referents, matches)
        truth = SearchTruth(home, matches, referents, request.found, searches, thorough)
        return Example(variant.tagged, episode, max_steps, request.best, "searches", truth)


def _is_doubtful(request: Request, instruction: str, referents: dict[str, Referent], matches: Matches) -> bool:
    """Whether the goal matches weakly, or is told from others of its kind by what lies near it."""
    if request.episode.kind == "relation" and COMPARES.search(instruction.lower()):
        return True
    return any(
        max(matches[viewpoint][phrase].max() for viewpoint in request.best) < sort_of(phrase, referent).sure
        for phrase, referent in referents.items()
        if referent.is_goal
    )


def _referent(phrase: str, request: Request, namer: Namer) -> Referent:
    """The phrases that the agent finds are not quite the names that were written: split, joined or mistyped."""

    def likeness(name: str) -> float:
        shares_a_word = bool(set(name.split()) & set(phrase.split()))
        same_ending = name.split()[-1] == phrase.split()[-1]
        return SequenceMatcher(None, name, phrase).ratio() + 0.5 * shares_a_word + 0.3 * same_ending

    name = max(request.mentions, key=likeness, default="")
    if name and likeness(name) > 0.74:
        return request.mentions[name]
    if landmarks := landmarks_in(phrase):
        return namer.referent_of("doorway" if landmarks[-1] == "door" and not request.hint else landmarks[-1])
    return request.hint or Referent("nothing")
