"""Are the landmarks that the agent names truly in that direction?  python benchmarks/landmarks.py [--checkpoint NAME]

It walks a split of the demo, and judges each move's sentence by what the generator put in view. Front, left, right
and behind are sectors of 90° around the agent's heading, and above and below the 90° around the way that it takes. A
sector holds the panorama's views whose centres lie in it.

A phrase counts by its last landmark or furniture word, so a colour is not judged. A phrase with no such word, and a
thing that the generator never names, such as curtains, are counted apart.
"""

import math
import re
from argparse import ArgumentParser
from collections import Counter
from functools import cache
from itertools import combinations

from evolvenav.policies import load_driver
from evolvenav_model.engine.driver import drive
from evolvenav_model.prompting.pointers import same_thing
from evolvenav_training.evaluation.runner import begin
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.datasets.synthetic import DEMO_HOUSES, in_view, true_slots
from evolvenav_world.env.geometry import Direction, wrap
from evolvenav_world.env.run_map import Candidate
from evolvenav_world.houses import House, generate_house
from evolvenav_world.views.captions import SLOT_COUNT, SLOT_STEP_RAD
from evolvenav_world.views.landmarks import ROOMS, landmarks_in, with_listed_names
from evolvenav_world.world import World

TURNS_RAD = {"front": 0.0, "right": math.pi / 2, "behind": math.pi, "left": -math.pi / 2}
HOUSES = {id: generate_house(*shape) for id, shape in DEMO_HOUSES.items()}


@cache
def true_names(building: str, viewpoint: str) -> list[set[str]]:
    """For each 45°: the rooms and listed things of `true_slots`, and the other furniture by the same rule."""
    house, names = HOUSES[building], []
    for number, slot in enumerate(true_slots(house, viewpoint)):
        views = [(number * SLOT_STEP_RAD, math.radians(degrees)) for degrees in (-30, 0, 30)]
        things = (thing for thing in house.sightings(viewpoint) if any(in_view(thing, *view) for view in views))
        names.append({*landmarks_in(", ".join(slot)), *(with_listed_names(thing.word) for thing in things)})
    return names


def generator_words(house: House) -> set[str]:
    words = {word for scenery, _ in house.places.values() for word in scenery.words}
    return {name for word in words for name in (with_listed_names(word), *landmarks_in(word))}


JUDGED = set(ROOMS).union(*map(generator_words, HOUSES.values()))
JUDGED_WORD = re.compile(rf"\b({'|'.join(sorted(JUDGED, key=len, reverse=True))})(?:e?s)?\b")


def names_in_sector(building: str, move: Candidate, direction: Direction) -> set[str]:
    here = move.here
    way_rad = here.link(move.path[1]).heading_rad
    centre_rad = here.heading_rad + TURNS_RAD[direction] if direction in TURNS_RAD else way_rad
    slots = (slot for slot in range(SLOT_COUNT) if abs(wrap(slot * SLOT_STEP_RAD - centre_rad)) <= math.pi / 4 + 1e-6)
    return set().union(*(true_names(building, here.viewpoint)[slot] for slot in slots))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint")
    parser.add_argument("--limit", type=int, help="so many episodes, spread evenly over the split")
    parser.add_argument("--split", default="requests")
    options = parser.parse_args()
    driver, tasks = load_driver(policy=None, checkpoint=options.checkpoint), World().tasks("demo", options.split)
    count = min(options.limit or len(tasks), len(tasks))
    tasks = [tasks[number * len(tasks) // count] for number in range(count)]
    true, false, unjudged, repeats = Counter(), Counter(), Counter(), []
    for first in range(0, count, driver.batch_size):
        batch = tasks[first : first + driver.batch_size]
        walks = {begin(driver, task, get_dataset("demo").max_steps): task[0].id for task in batch}
        for walk, step in drive(driver, list(walks), explain=True):
            move, (_, landmarks, direction, _) = walk.map.chosen[step.number], step.reasoning
            repeats.append(any(same_thing(*pair) for pair in combinations(landmarks, 2)))
            if move.is_stop:
                continue
            there = names_in_sector(walks[walk], move, direction) if direction else set()
            for name in landmarks:
                words = JUDGED_WORD.findall(with_listed_names(name))
                (unjudged if not words else true if words[-1] in there else false)[name] += 1
    judged = true.total() + false.total()
    print(f"{count} episodes, {len(repeats):,} sentences")
    print(f"Truly in that direction: {100 * true.total() / max(judged, 1):.1f}% of {judged:,} landmarks")
    print(f"Sentences that name one twice: {100 * sum(repeats) / len(repeats):.1f}%")
    for title, names in (("Not there", false), ("Not judged", unjudged)):
        print(f"{title}: {names.total():,} ({', '.join(f'{name} {n}' for name, n in names.most_common(8))})")


if __name__ == "__main__":
    main()
