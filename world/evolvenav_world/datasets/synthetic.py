"""From a generated house to what its views really hold, and to episodes."""

import math
import random
from collections import defaultdict
from dataclasses import replace

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.env.geometry import wrap
from evolvenav_world.houses import House, Sighting
from evolvenav_world.instructions import Writer
from evolvenav_world.views.captions import SLOT_COUNT, SLOT_STEP_RAD, Slot
from evolvenav_world.views.landmarks import landmarks_in

HALF_VIEW_RAD = math.radians(30)
MIN_WIDTH_RAD = math.radians(8)  # a narrower thing is too small to count as seen
NEAR_M = 3.0  # a viewpoint further from a thing does not stand by it
MIN_GOAL_DISTANCE_M = 6.0
DEMO_HOUSES = {"alder": (7, 1), "hazel": (3, 1), "linden": (5, 2)}  # the seed and the storeys of each


def true_slots(house: House, viewpoint: str) -> tuple[Slot, ...]:
    """What each view really holds: its room, then its things, the widest first."""
    things = sorted(house.sightings(viewpoint), key=lambda thing: -thing.width_rad)
    slots = []
    for heading_rad in (slot * SLOT_STEP_RAD for slot in range(SLOT_COUNT)):
        room = house.room_ahead(viewpoint, heading_rad)
        views = [[t.word for t in things if in_view(t, heading_rad, row * HALF_VIEW_RAD)] for row in (-1, 0, 1)]
        slots.append(Slot(*(", ".join(landmarks_in(", ".join([room, *words]))) for words in views)))
    return tuple(slots)


def in_view(thing: Sighting, heading_rad: float, elevation_rad: float) -> bool:
    return (
        thing.width_rad >= MIN_WIDTH_RAD
        and abs(wrap(thing.heading_rad - heading_rad)) < HALF_VIEW_RAD + thing.width_rad / 4
        and abs(thing.elevation_rad - elevation_rad) < HALF_VIEW_RAD + thing.width_rad / 8
    )


def true_building(house: House, id: str) -> Building:
    """Its captions are the truth, so it is for writing instructions and labels, and never for the agent."""
    captions = {viewpoint.id: true_slots(house, viewpoint.id) for viewpoint in house.viewpoints}
    return Building(id, house.layout(id), lambda: captions)


def house_writer(house: House, id: str, careful: bool = False) -> Writer:
    return Writer(true_building(house, id), house.room_labels(), _standing_by(house), careful)


def _standing_by(house: House) -> dict[str, list[str]]:
    """For each kind of thing, the viewpoints that are about the nearest to one of them, in the same room."""
    rooms = house.room_labels()
    near: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)  # metres, by thing and room
    for viewpoint, room in rooms.items():
        for thing in reversed(house.sightings(viewpoint)):
            if thing.distance_m < NEAR_M and thing.room == room and thing.word not in ("doorway", "window", "light"):
                near[(*landmarks_in(thing.word), thing.word)[0], room][viewpoint] = thing.distance_m
    things: dict[str, list[str]] = defaultdict(list)
    for (name, _), distances_m in sorted(near.items()):
        things[name] += [v for v, distance_m in distances_m.items() if distance_m < min(distances_m.values()) + 0.7]
    return dict(things)


def demo_episodes(house: House, id: str, count: int) -> list[Episode]:
    """In turn step by step, by landmarks, and a goal alone. All have goals well away from the start."""
    writer, rng = house_writer(house, id, careful=True), random.Random(house.seed)
    episodes: list[Episode] = []
    while len(episodes) < count:
        kind = len(episodes) % 3
        episode = writer.request(rng, 12) if kind == 2 else writer.route(rng, rng.randint(3, 7), 0.7, turns=kind == 0)
        if episode and writer.building.distance_m(episode.start, episode.goals) >= MIN_GOAL_DISTANCE_M:
            episodes.append(replace(episode, id=f"{id}_{len(episodes)}"))
    return episodes
