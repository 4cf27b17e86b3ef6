"""Fits the classifier of needs on the model-written templates:  python -m evolvenav_training.needs"""

from collections.abc import Iterator
from itertools import chain
from random import Random

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from evolvenav_model.perception.needs import CLASSIFIER, embed_sentences
from evolvenav_training.data.mixture import training_house
from evolvenav_training.data.searches import SearchHouse
from evolvenav_world.instructions.grammar import say, sentence
from evolvenav_world.instructions.names import MOODS, WISHES
from evolvenav_world.instructions.needs import NEEDS
from evolvenav_world.instructions.requests import ASKING, NO_INSTRUCTIONS, PLAINLY, PLEASANTRIES, WISHING
from evolvenav_world.instructions.vocabulary import ERRANDS, OBJECTS, OTHER_ROOMS, RARE_OBJECTS
from evolvenav_world.views.landmarks import ROOMS, THINGS

HOUSES, REQUESTS_PER_HOUSE, DRAWS_PER_PATTERN, DRAWS_PER_WISH = 6, 400, 3, 40
WEIGHT_DECAY = 1.5e-6
BATCH_TEXTS = 64
VISIBLE_NAMES = {"door": "front door", "entryway": "entrance hall"}
CHATTER = (
    "(what is|what's|tell me|do you know) the (capital|population|currency|flag|language|history) of {0}(?|)",
    "how (big|old|far away|cold|rich) is {0}?", "(have you been to|i was born in|we're flying to|i love) {0}",
    "who (wrote|invented|discovered|painted|won|directed) {1}?", "(explain|describe|define|summarise|translate) {1}",
    "(what do you think (of|about)|why do people like|what is the point of|when did we get|i don't understand) {1}",
    "(tell me|a fact|write an essay|any news) about ({0}|{1})", "(what is|what's|calculate) (7 times 8|half of 90|pi)?",
    "(are you|is this|you are|you're) (a robot|real|conscious|broken|funny|useless|an ai)(?|)",
    "(what's|what is) your (favourite|favorite) (colour|number|animal|word)?", "my name is (sam|alex|kim|maria)",
    "how many (planets|continents|bones|days|people) are there?", "(which|what) (year|day|month) is it?",
)  # fmt: skip
PLACES = "(france|peru|japan|canada|egypt|italy|india|kenya|norway|brazil|greece|mexico|rome|paris|texas|mars)"
TOPICS = (
    "(gravity|democracy|the telephone|the world cup|evolution|inflation|the moon|chess|the roman empire|algebra"
    "|dinosaurs|bitcoin|the election|volcanoes|electricity|love|the mona lisa|black holes|penguins|philosophy)"
)
CHATTER_TEXTS = 500


def _needs(landmark: str, rng: Random) -> Iterator[str]:
    texts = [say(rng, pattern) for pattern in NEEDS[landmark] * DRAWS_PER_PATTERN]
    texts += [say(rng, WISHING, say(rng, WISHES[landmark])) for _ in range(DRAWS_PER_WISH * (landmark in WISHES))]
    texts += [say(rng, MOODS[landmark]) for _ in range(DRAWS_PER_WISH // 3 * (landmark in MOODS))]
    for text in texts:
        text = say(rng, PLEASANTRIES, text) if rng.random() < 0.1 else text
        yield sentence(text) if rng.random() < 0.5 else text


def labelled_texts(rng: Random) -> dict[str, int]:
    """Class 0 holds chatter and the other kinds of request, some after a need, which then only gives the reason."""
    labels = {text: number for number, landmark in enumerate(NEEDS, 1) for text in _needs(landmark, rng)}
    needs = list(labels)
    for house in map(SearchHouse, map(training_house, range(HOUSES))):
        for example in filter(None, (house.example(rng, 1, 0.03) for _ in range(REQUESTS_PER_HOUSE))):
            if example.truth and not example.truth.found:
                reason = f"{rng.choice(needs)} " if example.searches and rng.random() < 0.06 else ""
                labels[reason + example.episode.instruction] = 0
    for name in [*ROOMS, *THINGS, *OTHER_ROOMS, *RARE_OBJECTS, *chain(*OBJECTS.values())] * 2:
        labels[say(rng, rng.choice((PLAINLY, ASKING, ERRANDS)), name)] = 0
    for _ in range(CHATTER_TEXTS):
        labels[say(rng, CHATTER + NO_INSTRUCTIONS, say(rng, PLACES), say(rng, TOPICS))] = 0
    return labels


def main() -> None:
    labels = labelled_texts(Random(0))
    texts = sorted(labels, key=len)
    batches = [embed_sentences(texts[first : first + BATCH_TEXTS]) for first in range(0, len(texts), BATCH_TEXTS)]
    vectors, classes = torch.from_numpy(np.concatenate(batches)), torch.tensor([labels[text] for text in texts])
    torch.manual_seed(0)
    layer = torch.nn.Linear(vectors.shape[1], 1 + len(NEEDS))
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = cross_entropy(layer(vectors), classes) + WEIGHT_DECAY * layer.weight.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    landmarks = np.array([VISIBLE_NAMES.get(landmark, landmark) for landmark in NEEDS])
    np.savez(CLASSIFIER, landmarks=landmarks, weight=layer.weight.detach().numpy(), bias=layer.bias.detach().numpy())
    print(f"Wrote {CLASSIFIER}, from {len(texts):,} texts")


if __name__ == "__main__":
    main()
