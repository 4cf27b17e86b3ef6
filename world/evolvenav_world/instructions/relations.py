"""Goals that depend on where the agent stands or on each other: short orders, and relations. None if none fits."""

import math

import networkx as nx

from evolvenav_world.env.geometry import direction_of, wrap
from evolvenav_world.instructions.grammar import say
from evolvenav_world.instructions.home import Goal, Home
from evolvenav_world.instructions.orders import ORDERS, RELATIONS
from evolvenav_world.instructions.targets import Namer, Target

TURNS_RAD = {"front": 0.0, "left": -math.pi / 2, "right": math.pi / 2, "behind": math.pi}
ORDER_WEIGHTS = {kind: 4.0 if kind.startswith("door") else 1.0 for kind in ORDERS} | {
    "leave": 3.0,
    "front": 2.0,
    "stay": 1.5,
    "up": 3.0,
    "down": 3.0,
}
RELATION_WEIGHTS = {
    "other": 12, "nearest": 2, "farthest": 0.5, "next_to": 5, "opposite": 4, "behind": 6, "without": 1, "thing_by": 4,
    "between": 4, "next_door": 1.5, "far_end": 0.7, "other_thing": 2.5, "nearest_to": 5, "farthest_from": 2.5,
    "stairs": 2, "hall_end": 1,
}  # fmt: skip


def order(namer: Namer, start: str, heading_rad: float) -> tuple[str, Goal]:
    """An intent, and where it leads."""
    [kind] = namer.rng.choices(list(ORDER_WEIGHTS), list(ORDER_WEIGHTS.values()))
    return kind, _order_goal(namer, kind, start, heading_rad)


def _one_move(home: Home, start: str, heading_rad: float, way: str, through_door: bool = False) -> Goal:
    links = [
        link
        for link in home.building.links[start].values()
        if direction_of(link.heading_rad - heading_rad, 0.0) == way
        and (home.room_of[link.viewpoint] != home.room_of[start] or not through_door)
    ]
    links.sort(key=lambda link: abs(wrap(link.heading_rad - heading_rad - TURNS_RAD[way])))
    viewpoints = tuple(link.viewpoint for link in links)
    return Goal(
        home.inside([home.room_of[viewpoints[0]]]).accepted if through_door and links else viewpoints, viewpoints[:1]
    )


def _order_goal(namer: Namer, kind: str, start: str, heading_rad: float) -> Goal:
    home, building = namer.home, namer.building
    room = home.room_of[start]
    if kind.removeprefix("door_") in TURNS_RAD:
        return _one_move(home, start, heading_rad, kind.removeprefix("door_"), kind.startswith("door_"))
    found: list[str] = []
    if kind == "stay":
        found = [start]
    elif kind == "two_front":
        for first in _one_move(home, start, heading_rad, "front").best:
            return _one_move(home, first, building.links[start][first].heading_rad, "front")
    elif kind == "leave" and home.label(room) != "hallway":
        found = [there for here in home.in_room[room] for there in building.links[here] if home.room_of[there] != room]
    elif kind == "hall_end" and home.label(room) == "hallway":
        farthest = max(home.in_room[room], key=lambda viewpoint: building.distance_m(viewpoint, [start]))
        found = [farthest] if building.distance_m(farthest, [start]) > 4 else []
    elif kind in ("up", "down") and namer.upstairs and (start in namer.upstairs) == (kind == "down"):
        heights_m = {viewpoint: position[2] for viewpoint, position in building.positions.items()}
        level_m = (max if kind == "up" else min)(heights_m.values())
        level = [viewpoint for viewpoint in home.viewpoints if abs(heights_m[viewpoint] - level_m) < 0.1]
        landing = building.shortest_path(start, level)[-1]
        return Goal((landing, *(there for there in building.links[landing] if there in level)), (landing,))
    return Goal(tuple(found), tuple(found))


def relation(namer: Namer, start: str) -> Target | None:
    home, rng, here = namer.home, namer.rng, namer.home.room_of[start]
    [kind] = rng.choices(list(RELATION_WEIGHTS), list(RELATION_WEIGHTS.values()))
    if kind == "thing_by":
        return _thing_by(namer)
    if kind == "between":
        return _between(namer)
    if kind in ("nearest_to", "farthest_from", "stairs", "hall_end"):
        return _by_distance(namer, kind, start)
    if kind in ("next_door", "far_end", "other_thing"):
        return _from_here(namer, kind, start)
    if kind in ("next_to", "opposite", "behind"):
        return _by_another_room(namer, kind, here)
    room = here if kind == "other" else namer.any_room()
    rooms = home.rooms_called(home.label(room))
    if len(rooms) < 2 or home.label(room) == "hallway":
        return None
    names = [namer.room_name(room)]
    namer.mark_goal()
    if kind == "other":
        goals = [each for each in rooms if each != here]
    elif kind == "without":
        word = home.word(namer.any_thing(room))
        goals = sorted(set(rooms) - set(map(home.room_holding, home.things_called(word))))
        names.append(namer.name(rng, word))
    else:
        by_distance = sorted(rooms, key=lambda each: home.building.distance_m(start, home.in_room[each]))
        goals = [by_distance[0 if kind == "nearest" else -1]]
    return Target(say(rng, RELATIONS[kind], *names), home.inside(goals)) if goals else None


def _by_another_room(namer: Namer, kind: str, here: int) -> Target | None:
    home, rng, anchor = namer.home, namer.rng, namer.any_room()
    halls, anchors = set(home.rooms_called("hallway")), home.rooms_called(home.label(anchor))
    depths = nx.single_source_shortest_path_length(home.doors, here)

    def fits(room: int, anchor: int) -> bool:
        if kind == "behind":
            return home.doors.has_edge(room, anchor) and depths[room] > depths[anchor]
        if kind == "next_to":
            return home.share_a_wall(room, anchor)
        across = any(home.doors.has_edge(hall, room) and home.doors.has_edge(hall, anchor) for hall in halls)
        first, second = home.visibility.rooms[room].box, home.visibility.rooms[anchor].box
        in_line = min(abs(a - b) for a, b in zip(first.centre, second.centre, strict=True)) < 2
        return across and in_line and not home.share_a_wall(room, anchor)

    rooms = [room for room in home.in_room if room not in {*halls, *anchors} and any(fits(room, a) for a in anchors)]
    if anchor in halls or not rooms:
        return None
    name = "room"
    if len(rooms) > 2 or rng.random() < 0.5:
        [chosen] = rng.choices(rooms, [len(home.rooms_called(home.label(room))) ** 2 for room in rooms])
        name = namer.room_name(chosen)
        rooms = [room for room in rooms if home.label(room) == home.label(chosen)]
        namer.mark_goal()
    return Target(say(rng, RELATIONS[kind], name, namer.room_name(anchor)), home.inside(rooms))


def _by_distance(namer: Namer, kind: str, start: str) -> Target | None:
    """Of several rooms of a kind, the one that lies nearest to something, or farthest from it."""
    home, rng, building = namer.home, namer.rng, namer.building
    label = home.label(namer.any_room())
    rooms, pattern = home.rooms_called(label), say(rng, RELATIONS[kind], "{0}", "{1}")
    if len(rooms) < 2 or label == "hallway":
        return None
    names = [namer.room_name(rooms[0])]
    namer.mark_goal()
    if kind == "stairs":
        if not namer.upstairs:
            return None
        up = rng.random() < 0.7
        rooms = tuple(room for room in rooms if (home.in_room[room][0] in namer.upstairs) == up)
        anchors = tuple(v for v in home.viewpoints if (v in namer.upstairs) != up)
        pattern = pattern.replace("END", "top" if up else "bottom")
    elif kind == "hall_end":
        anchors = (start,)
    elif rng.random() < 0.7:
        other = namer.any_room()
        anchors = home.inside(home.rooms_called(home.label(other))).best
        names.append(namer.room_name(other))
    else:
        word = home.word(namer.any_thing())
        anchors = home.beside(home.things_called(word)).best
        names.append(namer.name(rng, word))
    if not (rooms and anchors):
        return None
    distances_m = {room: min(building.distance_m(v, anchors) for v in home.in_room[room]) for room in rooms}
    chosen = (max if kind in ("farthest_from", "hall_end") else min)(rooms, key=distances_m.__getitem__)
    clear = sum(abs(distance_m - distances_m[chosen]) < 1.5 for distance_m in distances_m.values()) == 1
    return Target(pattern.format(*names), home.inside([chosen])) if clear and min(distances_m.values()) else None


def _between(namer: Namer) -> Target | None:
    home, room = namer.home, namer.any_room()
    sides = [each for each in home.doors[room] if len(home.rooms_called(home.label(each))) == 1]
    if len(sides) < 2 or home.label(room) == "hallway":
        return None
    names = map(namer.room_name, namer.rng.sample(sides, 2))
    return Target(say(namer.rng, RELATIONS["between"], "room", *names), home.inside([room]))


def _from_here(namer: Namer, kind: str, start: str) -> Target | None:
    home, rng, here = namer.home, namer.rng, namer.home.room_of[start]
    if kind == "far_end":
        farthest = max(home.in_room[here], key=lambda viewpoint: home.building.distance_m(viewpoint, [start]))
        near = [v for v in home.in_room[here] if home.building.distance_m(v, [farthest]) < 2 and v != start]
        text = say(rng, RELATIONS[kind], namer.room_name(here))
        return Target(text, Goal(tuple(near), (farthest,))) if near else None
    if kind == "other_thing":
        word = home.word(namer.any_thing(here))
        others = [thing for thing in home.things_called(word) if home.room_holding(thing) != here]
        target = Target(say(rng, RELATIONS["other"], namer.name(rng, word)), home.beside(others))
    else:
        label = home.label(namer.any_room())
        rooms = [room for room in home.rooms_called(label) if home.share_a_wall(room, here)]
        target = Target(say(rng, RELATIONS[kind], namer.name(rng, label)), home.inside(rooms))
    namer.mark_goal()
    return target


def _thing_by(namer: Namer) -> Target | None:
    home, rng, anchor = namer.home, namer.rng, namer.any_thing()
    things = home.visibility.things

    def near(thing: int, other: int) -> bool:
        return things[thing].room == things[other].room and math.dist(things[thing].point, things[other].point) < 1.8

    neighbours = [thing for thing in home.things if near(thing, anchor) and home.word(thing) != home.word(anchor)]
    if not neighbours:
        return None
    word, anchors = home.word(rng.choice(neighbours)), home.things_called(home.word(anchor))
    goals = [thing for thing in home.things_called(word) if any(near(thing, each) for each in anchors)]
    name = namer.name(rng, word)
    namer.mark_goal()
    return Target(say(rng, RELATIONS["thing_by"], name, namer.name(rng, home.word(anchor))), home.beside(goals))
