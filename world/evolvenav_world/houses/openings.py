"""Cuts doorways, the front door and windows into a floor plan."""

from itertools import combinations
from random import Random

from evolvenav_world.houses.floorplan import OUTLOOK_M, Plan
from evolvenav_world.houses.geometry import Side, collide, stack
from evolvenav_world.houses.storey import Opening, Room, UnfitError

OPEN_PLAN = {"hallway", "entryway", "living room", "dining room", "kitchen"}
HIGH_SILLS = {"kitchen", "bathroom", "laundry room"}
NEED_DAYLIGHT = {"living room", "dining room", "kitchen", "bedroom", "office"}
DOOR_WIDTH_M = 1.0
DOOR_TOP_M = 2.15
WINDOW_TOP_M = 2.3


def cut_openings(plan: Plan, on_the_ground: bool, rng: Random) -> list[Opening]:
    shortcuts = [
        pair
        for pair in combinations((room for room in plan.rooms if room.label in OPEN_PLAN), 2)
        if pair not in plan.links and rng.random() < 0.7
    ]
    doorways = [doorway for pair in plan.links + shortcuts for doorway in _doorways(*pair, plan, rng)]
    doors = [_front_door(plan, rng)] if on_the_ground else []
    return doorways + doors + [window for room in plan.rooms for window in _windows(room, plan, doors, rng)]


def _doorways(first: Room, second: Room, plan: Plan, rng: Random) -> list[Opening]:
    """One doorway if the rooms share enough wall: wide between living spaces, else narrow and near a corner."""
    walls = [part for side in first.box.sides() for part in plan.free(side)]
    shared = [part for side in second.box.sides() for part in side.shared(walls) if part.length_m >= 1.5]
    if not shared:
        return []
    wall = shared[0]
    if {first.label, second.label} <= OPEN_PLAN:
        width_m = max(DOOR_WIDTH_M, min(wall.length_m - 0.6, rng.choice([1.6, 2.0, 2.4])))
        return [Opening("doorway", wall.around(wall.middle_m, width_m), 0.0, WINDOW_TOP_M)]
    inset_m = min(1.0, wall.length_m / 2)
    middle_m = rng.choice([wall.start_m + inset_m, wall.end_m - inset_m])
    return [Opening("doorway", wall.around(middle_m, DOOR_WIDTH_M), 0.0, DOOR_TOP_M)]


def _outer_walls(room: Room, plan: Plan) -> list[Side]:
    """The stretches of a room's walls that look out on open ground, longest first."""
    others = [other.box for other in plan.rooms if other != room]
    inner = [side for box in others for side in box.sides()]
    walls = [part for side in room.box.sides() for part in plan.free(side)]
    parts = [part for wall in walls for part in wall.without(inner) if part.length_m >= 2]
    shut_in = collide(stack(part.longer(-0.5).box(0.0, -OUTLOOK_M) for part in parts), stack(others))
    return sorted((part for part, shut in zip(parts, shut_in, strict=True) if not shut), key=lambda p: -p.length_m)


def _front_door(plan: Plan, rng: Random) -> Opening:
    for label in ("entryway", "hallway", "living room"):
        if walls := [wall for room in plan.rooms if room.label == label for wall in _outer_walls(room, plan)]:
            wall = rng.choice(walls)
            return Opening("door", wall.around(wall.middle_m, DOOR_WIDTH_M), 0.0, DOOR_TOP_M)
    raise UnfitError


def _windows(room: Room, plan: Plan, doors: list[Opening], rng: Random) -> list[Opening]:
    walls = [wall for wall in _outer_walls(room, plan) if not wall.shared(door.side for door in doors)]
    if not walls and room.label in NEED_DAYLIGHT:
        raise UnfitError
    rng.shuffle(walls)
    count = 2 if room.label in ("living room", "dining room") else 1
    return [_window(wall, room.label) for wall in walls[:count]]


def _window(wall: Side, label: str) -> Opening:
    if label in HIGH_SILLS:
        width_m, sill_m = (1.8 if label == "kitchen" and wall.length_m > 3 else 1.0), 1.1
    else:
        width_m, sill_m = min(max(0.8, wall.length_m - 1.8), 2.7 if label in OPEN_PLAN else 2.0), 0.7
    return Opening("window", wall.around(wall.middle_m, width_m), sill_m, WINDOW_TOP_M)
