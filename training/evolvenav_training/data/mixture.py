"""The episodes that a recipe trains on, and those that it holds out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from random import Random

from evolvenav_training.data.augment import as_dialog, mirrored_building, mirrored_episode, mistyped
from evolvenav_training.data.examples import Example, SourceName
from evolvenav_training.data.tag_noise import as_tagged
from evolvenav_training.evaluation.runner import Task
from evolvenav_training.recipe import Mix, Recipe
from evolvenav_world.datasets.episodes import DatasetName, Episode
from evolvenav_world.datasets.synthetic import house_writer
from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json
from evolvenav_world.houses import generate_house
from evolvenav_world.instructions import Writer
from evolvenav_world.views.landmarks import ROOMS
from evolvenav_world.world import World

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
        self._mirrored = cache(mirrored_building)
        self.splits: dict[DatasetName, str] = (
            {"r2r": "train"} if recipe.uses("r2r", "written", "spoken", "dialogs") else {}
        )
        self.splits |= {"cvdn": recipe.cvdn_split} if recipe.uses("cvdn") else {}
        tasks = {dataset: self._tasks(dataset, split) for dataset, split in self.splits.items()}
        self.dataset: DatasetName = next(iter(tasks), "r2r")  # the one that it is validated on
        scans = sorted({building.id for building, _ in tasks.get(self.dataset, [])})
        if scans and recipe.held_out_buildings >= len(scans):
            raise UserError(f"held_out_buildings leaves none of the {len(scans)} training buildings to train on")
        held_out = Random(0).sample(scans, min(recipe.held_out_buildings, len(scans)))
        self.human = {dataset: [t for t in some if t[0].id not in held_out] for dataset, some in tasks.items()}
        self.held_out = [task for task in tasks.get(self.dataset, []) if task[0].id in held_out]
        if recipe.validation_split:
            self.held_out = self._tasks(self.dataset, recipe.validation_split)
        self.buildings = list(dict.fromkeys(building for some in self.human.values() for building, _ in some))

    def _tasks(self, dataset: DatasetName, split: str) -> list[Task]:
        episodes = self.world.episodes(dataset, split).values()
        return [(self.world.building(e.building), e) for e in episodes if e.scored or split == "train"]

    def captions(self) -> Iterator[str]:
        count = min(10, self._recipe.houses) if self._recipe.uses("houses") else 0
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
            if source != "houses" and self._recipe.mirror and rng.random() < 0.5:
                drawn = replace(drawn, building=self._mirrored(drawn.building), episode=mirrored_episode(drawn.episode))
            batch.append(drawn)
        return batch

    def _draw(self, source: SourceName, place: int, iteration: int, mix: Mix, rng: Random) -> Example | None:
        recipe = self._recipe
        if source == "houses":
            return self._in_house(iteration, mix, rng)
        if source in ("r2r", "cvdn"):
            epoch, index = divmod(place, len(self.human[source]))
            building, episode = self._epoch(source, epoch)[index]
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

    def _shuffle(self, dataset: DatasetName, epoch: int) -> list[Task]:
        return Random(f"{self._recipe.seed} {epoch}").sample(self.human[dataset], len(self.human[dataset]))

    @cached_property
    def room_labels(self) -> dict[str, dict[str, str]]:
        assert self._recipe.data
        return read_json(self._recipe.data / "train_room_labels.json", dict[str, dict[str, str]])

    def _survey(self, building: Building) -> Writer:
        labels = self.room_labels.get(building.id, {}).items() if self._recipe.uses("written", "dialogs") else ()
        rooms = {v: MATTERPORT_ROOMS[room] for v, room in labels if room in MATTERPORT_ROOMS and v in building.links}
        return Writer(building, rooms, {})

    def _in_house(self, iteration: int, mix: Mix, rng: Random) -> Example | None:
        recipe, kind = self._recipe, rng.random()
        # A worker always gets the same share of the houses, so it need not generate the others.
        shares = min(recipe.workers or 1, recipe.houses)
        numbers = range(iteration // recipe.worker_iterations % shares, recipe.houses, shares)
        building, writer = self._house(rng.choice(numbers))
        if kind < mix.hopeless_share / 2:
            return Example(building, writer.in_vain(rng), recipe.house_steps, (), "houses")
        if kind < mix.hopeless_share:
            return Example.of(building, writer.nonsense(rng), recipe.house_steps, "houses")
        episode = self._write(writer, rng, mix.request_share, request_moves=16)
        return Example.of(building, episode, recipe.house_steps, "houses") if episode else None

    def _generate(self, number: int) -> tuple[Building, Writer]:
        house = generate_house(seed := FIRST_HOUSE_SEED + number, storeys=2 if number % 5 in (1, 3) else 1)
        writer = house_writer(house, f"house{seed}")
        return as_tagged(writer.building, Random(seed)), writer

    def _write(self, writer: Writer, rng: Random, request_share: float, request_moves: int) -> Episode | None:
        if rng.random() < request_share:
            episode = writer.request(rng, request_moves)
        else:
            [moves] = rng.choices(list(MOVES), list(MOVES.values()))
            episode = writer.route(rng, moves, rng.uniform(0.2, 0.7), turns=moves < 3 or rng.random() < 0.7)
        if episode and rng.random() < self._recipe.typo_share:
            return replace(episode, instruction=mistyped(episode.instruction, rng))
        return episode


def _to_goal(building: Building, episode: Episode, most_moves: int | None) -> Episode:
    """A dialog's path may end short of its goals. The shortest path to them then takes its place."""
    if episode.path[-1] in episode.goals:
        return episode
    path = building.shortest_path(episode.start, episode.goals)
    return replace(episode, path=tuple(path[: most_moves and most_moves + 1]))
