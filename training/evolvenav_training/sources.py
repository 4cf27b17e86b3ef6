"""The episodes that a recipe trains on, and those that it holds out."""

import random
from collections.abc import Callable, Iterator
from functools import cache, partial

from evolvenav_training.recipe import Mix, Recipe
from evolvenav_training.rollouts import Task
from evolvenav_training.tag_noise import as_tagged
from evolvenav_world.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json
from evolvenav_world.houses import generate_house
from evolvenav_world.instructions import Writer
from evolvenav_world.landmarks import ROOMS
from evolvenav_world.synthetic import house_writer
from evolvenav_world.world import World

FIRST_HOUSE_SEED = 1000  # the shipped houses have seeds below this, and are never trained on
MOVES = {1: 2, 2: 2, 3: 3, 4: 4, 5: 4, 6: 3, 7: 2, 8: 1, 9: 1}  # how often a written route has so many moves
MATTERPORT_ROOMS = {
    "familyroom": "living room", "tv": "living room", "laundryroom": "laundry room", "toilet": "bathroom",
    "workout": "gym", **{room: room for room in ROOMS},
}  # fmt: skip


class Sources:
    """A batch depends on the seed and its own number alone, so a resumed run sees the same episodes."""

    def __init__(self, recipe: Recipe):
        self._recipe = recipe
        self._world = World(recipe.data)
        self._writers: dict[str, Writer] = {}
        self._house = cache(self._generate_house)
        self._epoch = cache(self._shuffle)
        episodes = list(self._world.episodes("r2r", "train").values()) if recipe.data else []
        scans = sorted({episode.building for episode in episodes})
        if scans and recipe.held_out_buildings >= len(scans):
            raise UserError(f"held_out_buildings leaves none of the {len(scans)} training buildings to train on")
        held_out = random.Random(0).sample(scans, min(recipe.held_out_buildings, len(scans)))
        tasks = [(self._world.building(episode.building), episode) for episode in episodes]
        self._scans = [scan for scan in scans if scan not in held_out]
        self._human = [task for task in tasks if task[0].id not in held_out]
        self.held_out = [task for task in tasks if task[0].id in held_out]
        if recipe.data and any(mix.written for mix in recipe.mixes):
            self._rooms = read_json(recipe.data / "train_room_labels.json", dict[str, dict[str, str]])

    def captions(self) -> Iterator[str]:
        count = min(10, self._recipe.houses) if any(mix.houses for mix in self._recipe.mixes) else 0
        houses = [self._house(number)[0] for number in range(count)]
        for building in [*map(self._world.building, self._scans), *houses]:
            for viewpoint in building.positions:
                yield from (caption for slot in building.captions(viewpoint) for caption in slot)

    def batch(self, number: int, rng: random.Random) -> list[Task]:
        mix, size = self._recipe.mix_at(number // self._recipe.accumulate), self._recipe.batch_episodes
        human_per_batch = size * mix.r2r / (mix.r2r + mix.written + mix.houses)
        indices = range(int(number * human_per_batch), int((number + 1) * human_per_batch))
        tasks = [self._epoch(index // len(self._human))[index % len(self._human)] for index in indices]
        writers: list[Callable[[random.Random], Task | None]] = [self._written, partial(self._in_house, mix)]
        while len(tasks) < size:
            if task := rng.choices(writers, (mix.written, mix.houses))[0](rng):
                tasks.append(task)
        return tasks

    def _shuffle(self, epoch: int) -> list[Task]:
        return random.Random(f"{self._recipe.seed} {epoch}").sample(self._human, len(self._human))

    def _written(self, rng: random.Random) -> Task | None:
        building = rng.choice(self._human)[0]
        if building.id not in self._writers:
            labels = self._rooms.get(building.id, {}).items()
            rooms = {
                v: MATTERPORT_ROOMS[room] for v, room in labels if room in MATTERPORT_ROOMS and v in building.links
            }
            self._writers[building.id] = Writer(building, rooms, {})
        return _write(building, self._writers[building.id], rng, request_share=0.15, request_moves=4)

    def _in_house(self, mix: Mix, rng: random.Random) -> Task | None:
        return _write(*self._house(rng.randrange(self._recipe.houses)), rng, mix.request_share, request_moves=12)

    def _generate_house(self, number: int) -> tuple[Building, Writer]:
        house = generate_house(seed := FIRST_HOUSE_SEED + number)
        writer = house_writer(house, f"house{seed}")
        return as_tagged(writer.building, random.Random(seed)), writer


def _write(
    building: Building, writer: Writer, rng: random.Random, request_share: float, request_moves: int
) -> Task | None:
    if rng.random() < request_share:
        episode = writer.request(rng, request_moves)
    else:
        episode = writer.route(rng, rng.choices(list(MOVES), list(MOVES.values()))[0], detail=rng.uniform(0.2, 0.7))
    return (building, episode) if episode else None
