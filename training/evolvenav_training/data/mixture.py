"""The episodes that a recipe trains on, and those that it holds out."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from random import Random

from evolvenav_training.data.augment import as_dialog, mirrored_building, mirrored_episode, mistyped
from evolvenav_training.data.examples import Example, SourceName, without_loops
from evolvenav_training.data.searches import SearchHouse
from evolvenav_training.data.tag_noise import as_tagged
from evolvenav_training.evaluation.runner import Task
from evolvenav_training.recipe import Mix, Recipe
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DatasetName, get_dataset
from evolvenav_world.datasets.synthetic import house_writer
from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.leaderboard import require_goals
from evolvenav_world.files import read_json
from evolvenav_world.houses import House, generate_house
from evolvenav_world.instructions import Writer
from evolvenav_world.views.landmarks import ROOMS
from evolvenav_world.world import World

logger = logging.getLogger(__name__)

FIRST_HOUSE_SEED = 1000  # the shipped houses have seeds below this, and are never trained on
MOVES = {1: 2, 2: 2, 3: 3, 4: 4, 5: 4, 6: 3, 7: 2, 8: 2, 9: 1, 10: 1}  # how often a written route has so many moves
MATTERPORT_ROOMS = {
    "familyroom": "living room", "tv": "living room", "laundryroom": "laundry room", "toilet": "bathroom",
    "workout": "gym", **{room: room for room in ROOMS},
}  # fmt: skip


class DatasetMixture:
    """A batch depends on the seed and its own number alone, so a resumed run sees the same episodes."""

    def __init__(self, recipe: Recipe):
        self._recipe = recipe
        self.world = World(recipe.data)
        self._house, self._epoch, self._writer = cache(self._generate), cache(self._shuffle), cache(self._survey)
        self._search_house = cache(lambda number: SearchHouse(training_house(number)))
        self._mirrored = cache(mirrored_building)
        self.splits = _splits(recipe)
        if recipe.episodes:
            self.world.add_split(*self.splits["own"], recipe.episodes)
        tasks = {source: self.world.tasks(*key) for source, key in self.splits.items()}
        first: SourceName = next(iter(tasks), "r2r")
        self.dataset = get_dataset(self.splits[first][0] if tasks else first)  # the one that it is validated on
        scans = sorted({building.id for building, _ in tasks.get(first, [])})
        if scans and recipe.held_out_buildings >= len(scans):
            raise UserError(f"held_out_buildings leaves none of the {len(scans)} training buildings to train on")
        held_out = Random(0).sample(scans, min(recipe.held_out_buildings, len(scans)))
        self.human = {source: [t for t in some if t[0].id not in held_out] for source, some in tasks.items()}
        if empty := [source for source, some in self.human.items() if not some]:
            raise UserError(f"mix.{empty[0]} has no episodes to train on")
        self.held_out = [task for task in tasks.get(first, []) if task[0].id in held_out and task[1].goals]
        if recipe.validation_split:
            validation = self.world.tasks(self.dataset.name, recipe.validation_split)
            require_goals([episode for _, episode in validation], self.dataset.name, recipe.validation_split)
            self.held_out = [task for task in validation if task[1].scored and task[1].goals]
        self.buildings = list(dict.fromkeys(building for some in self.human.values() for building, _ in some))

    def captions(self) -> Iterator[str]:
        count = min(10, self._recipe.houses) if self._recipe.uses("houses", "searches") else 0
        for building in [*self.buildings, *(self._house(number)[0] for number in range(count))]:
            for viewpoint in building.positions:
                yield from (caption for slot in building.captions(viewpoint) for caption in slot)

    def batch(self, number: int, iteration: int, rng: Random) -> list[Example]:
        """A spoken episode has no instruction yet."""
        mix, size = self._recipe.mix_at(iteration), self._recipe.batch_episodes
        sources = rng.choices(list(mix.weights), list(mix.weights.values()), k=size)
        batch = []
        for place, source in enumerate(sources, number * size):
            while not (drawn := self._draw(source, place, iteration, mix, rng)):
                pass
            if source not in ("houses", "searches") and self._recipe.mirror and rng.random() < 0.5:
                drawn = replace(drawn, building=self._mirrored(drawn.building), episode=mirrored_episode(drawn.episode))
            batch.append(drawn)
        return batch

    def _draw(self, source: SourceName, place: int, iteration: int, mix: Mix, rng: Random) -> Example | None:
        recipe = self._recipe
        if source == "houses":
            return self._in_house(iteration, mix, rng)
        if source == "searches":
            house = self._search_house(self._house_number(iteration, rng))
            return house.example(
                rng, recipe.house_steps, recipe.typo_share, mix.route_share, bool(recipe.branch_replays)
            )
        if source in self.human:
            epoch, index = divmod(place, len(self.human[source]))
            building, episode = self._epoch(source, epoch)[index]
            if not episode.goals:  # the building lacks what is asked for
                return Example(
                    building, replace(episode, path=without_loops(episode.path)), recipe.max_steps, (), source
                )
            return Example.of(building, _to_goal(building, episode, recipe.dialog_moves), recipe.max_steps, source)
        building, human = rng.choice(self.human["r2r"])
        writer = self._writer(building)
        if source == "spoken":
            drawn = writer.draw_path(rng, rng.choice((4, 4, 5, 5, 6, 6, 7)))
        elif source == "written":
            drawn = self._write(writer, rng, request_share=0.15, request_moves=4)
        else:
            route = human if rng.random() < 0.5 else writer.route(rng, 5, rng.uniform(0.1, 0.5))
            drawn = route and as_dialog(writer, route, rng, recipe.dialog_moves or recipe.max_steps)
        return Example.of(building, drawn, recipe.max_steps, source) if drawn else None

    def _shuffle(self, source: SourceName, epoch: int) -> list[Task]:
        return Random(f"{self._recipe.seed} {epoch}").sample(self.human[source], len(self.human[source]))

    @cached_property
    def room_labels(self) -> dict[str, dict[str, str]]:
        """By scan and viewpoint. They are optional, since `data fetch` does not bring them."""
        assert self._recipe.data
        path = self._recipe.data / "train_room_labels.json"
        if not path.exists():
            logger.warning("%s is missing, so templates in Matterport3D's buildings name no rooms.", path)
            return {}
        return read_json(path, dict[str, dict[str, str]])

    def _survey(self, building: Building) -> Writer:
        labels = self.room_labels.get(building.id, {}).items() if self._recipe.uses("written", "dialogs") else ()
        rooms = {v: MATTERPORT_ROOMS[room] for v, room in labels if room in MATTERPORT_ROOMS and v in building.links}
        return Writer(building, rooms, {})

    def _house_number(self, iteration: int, rng: Random) -> int:
        """A worker always gets the same share of the houses, so it need not generate the others."""
        recipe = self._recipe
        shares = min(recipe.workers or 1, recipe.houses)
        return rng.choice(range(iteration // recipe.worker_iterations % shares, recipe.houses, shares))

    def _in_house(self, iteration: int, mix: Mix, rng: Random) -> Example | None:
        recipe, kind = self._recipe, rng.random()
        building, writer = self._house(self._house_number(iteration, rng))
        if kind < mix.hopeless_share / 2:
            return Example(building, writer.in_vain(rng), recipe.house_steps, (), "houses")
        if kind < mix.hopeless_share:
            return Example.of(building, writer.nonsense(rng), recipe.house_steps, "houses")
        episode = self._write(writer, rng, mix.request_share, request_moves=16)
        return Example.of(building, episode, recipe.house_steps, "houses") if episode else None

    def _generate(self, number: int) -> tuple[Building, Writer]:
        house = training_house(number)
        writer = house_writer(house, f"house{house.seed}")
        return as_tagged(writer.building, Random(house.seed)), writer

    def _write(self, writer: Writer, rng: Random, request_share: float, request_moves: int) -> Episode | None:
        if rng.random() < request_share:
            episode = writer.request(rng, request_moves)
        else:
            [moves] = rng.choices(list(MOVES), list(MOVES.values()))
            episode = writer.route(rng, moves, rng.uniform(0.2, 0.7), turns=moves < 3 or rng.random() < 0.7)
        if episode and rng.random() < self._recipe.typo_share:
            return replace(episode, instruction=mistyped(episode.instruction, rng))
        return episode


def training_house(number: int) -> House:
    return generate_house(FIRST_HOUSE_SEED + number, storeys=2 if number % 5 in (1, 3) else 1)


def _splits(recipe: Recipe) -> dict[SourceName, tuple[DatasetName, str]]:
    """The dataset and split of each source in use that is read from files."""
    splits: dict[SourceName, tuple[DatasetName, str]] = {
        "r2r": ("r2r", "train"),
        "cvdn": ("cvdn", recipe.cvdn_split),
        "reverie": ("reverie", "train"),
        "own": ("demo", recipe.own_split),
    }
    needs_r2r = recipe.uses("written", "spoken", "dialogs")
    return {source: key for source, key in splits.items() if recipe.uses(source) or (source == "r2r" and needs_r2r)}


def _to_goal(building: Building, episode: Episode, dialog_moves: int | None) -> Episode:
    """A path that ends short of its goals gives way to the shortest. A dialog's is then cut to `dialog_moves`."""
    path = episode.path_to_goal(building)
    if episode.dialog and dialog_moves and path != episode.path:
        path = path[: dialog_moves + 1]
    return replace(episode, path=path)
