"""Free requests of every kind that a visitor types, and follow-ups to them, for training a searching agent."""

import math
from dataclasses import replace
from random import Random
from typing import NamedTuple

from evolvenav_world.datasets.episodes import EarlierRun, Episode
from evolvenav_world.instructions import requests
from evolvenav_world.instructions.gist import Gist
from evolvenav_world.instructions.grammar import say, sentence
from evolvenav_world.instructions.home import Goal, Home
from evolvenav_world.instructions.names import MOODS, WISHES
from evolvenav_world.instructions.needs import NEEDS
from evolvenav_world.instructions.orders import ORDERS
from evolvenav_world.instructions.relations import order, relation
from evolvenav_world.instructions.targets import NOWHERE, Namer, Referent, Target
from evolvenav_world.instructions.vocabulary import ERRANDS, SMALL_TALK

KINDS = {
    "room": 9, "listed": 9, "looks": 15, "unlisted": 10, "need": 1, "order": 8, "relation": 14,
    "absent": 11, "follow_up": 14, "nonsense": 1,
}  # fmt: skip
FOLLOW_UP_KINDS = {"other": 4, "wrong": 3, "further": 2, "back_to_start": 2, "back_to": 1.5, "then": 8}
NAMED = ("room", "listed", "looks", "unlisted")
TRIES = 25  # for a kind, which may not fit the house or the start


class Request(NamedTuple):
    episode: Episode
    best: tuple[str, ...]  # where the expert stops
    mentions: dict[str, Referent]
    gist: Gist | None = None  # None where the wording must stay: a route's, or a need's
    hint: Referent | None = None  # what the instruction's other words may look like
    found: str = ""  # the landmark that meets a need


def write_request(home: Home, rng: Random, route_share: float) -> Request | None:
    [kind] = ["route"] if rng.random() < route_share else rng.choices(list(KINDS), list(KINDS.values()))
    for _ in range(TRIES):
        start, heading_rad = rng.choice(home.viewpoints), round(rng.uniform(0, math.tau), 3)
        namer = Namer(home, rng)
        if (
            request := _follow_up(namer, start, heading_rad)
            if kind == "follow_up"
            else _first(namer, kind, start, heading_rad)
        ):
            return request
    return None


def _first(namer: Namer, kind: str, start: str, heading_rad: float) -> Request | None:
    rng = namer.rng
    if kind == "route":
        return _route(namer)
    if kind == "need":
        return _need(namer, start, heading_rad)
    if kind == "nonsense":
        gist, text, goal = Gist(kind), requests.no_instruction(rng), NOWHERE
    elif kind == "order":
        intent, goal = order(namer, start, heading_rad)
        if not goal.best:
            return None
        gist, text = Gist(intent), _chat(namer, say(rng, ORDERS[intent]))
    else:
        target = relation(namer, start) if kind == "relation" else _named(namer, kind)
        if not target or not (kind == "absent" or target.goal.best):
            return None
        if start in target.goal.best and rng.random() < 0.7:
            return None
        gist, text, goal = Gist("find", target.text), _chat(namer, _ask(namer, target, start)), target.goal
    return _request(namer, kind, Target(text, goal), start, heading_rad)._replace(gist=gist)


def _named(namer: Namer, kind: str) -> Target:
    target: Target = getattr(namer, kind)()
    namer.mark_goal()
    return target


def _ask(namer: Namer, target: Target, start: str) -> str:
    form = namer.rng.random()
    if form < 0.15:
        return say(namer.rng, "(the |){}", target.text)
    if form < 0.4:
        return say(namer.rng, ERRANDS, target.text)
    return requests.ask(namer, requests.Destination("", target.text, target.goal.accepted), start, namer.rng)


def _chat(namer: Namer, text: str) -> str:
    form = namer.rng.random()
    if form < 0.1:
        return say(namer.rng, SMALL_TALK, text)
    return requests.chat(namer, text, namer.rng) if form < 0.5 else text


def _request(namer: Namer, kind: str, target: Target, start: str, heading_rad: float) -> Request:
    best = target.goal.best
    path = tuple(namer.building.shortest_path(start, best)) if best else (start,)
    text = sentence(target.text) if namer.rng.random() < 0.65 else target.text
    episode = Episode("written", namer.building.id, text, heading_rad, path, target.goal.accepted, kind=kind)
    return Request(episode, best, namer.mentions)


def _route(namer: Namer) -> Request | None:
    rng = namer.rng
    namer.survey_things()
    episode = namer.route(rng, rng.choice((2, 3, 3, 4, 4, 5, 5, 6, 7)), rng.uniform(0.2, 0.7), turns=rng.random() < 0.8)
    if not episode:
        return None
    end, text = episode.path[-1], episode.instruction.lower()
    near = [link.viewpoint for link in namer.building.links[end].values() if link.distance_m < 1.9]
    goals = (*episode.goals, *(viewpoint for viewpoint in near if viewpoint in namer.areas[end]))
    if last := max(namer.mentions, key=lambda name: text.rfind(name) + len(name), default=""):
        namer.mentions[last] = replace(namer.mentions[last], is_goal=text.rfind(last) + len(last) > len(text) - 12)
    return Request(replace(episode, goals=goals, kind="route"), episode.goals, namer.mentions)


def _need(namer: Namer, start: str, heading_rad: float) -> Request | None:
    home, rng = namer.home, namer.rng
    [landmark] = rng.choices(list(NEEDS), [len(patterns) for patterns in NEEDS.values()])
    referent = namer.referent_of(landmark)
    rooms = home.inside([*referent.rooms, *map(home.room_holding, referent.things)])
    if not rooms.best:
        return None
    text = say(rng, NEEDS[landmark])
    if landmark in WISHES and rng.random() < 0.35:
        moody = landmark in MOODS and rng.random() < 0.3
        text = say(rng, MOODS[landmark]) if moody else say(rng, requests.WISHING, say(rng, WISHES[landmark]))
    goal = Goal(rooms.accepted, home.beside(referent.things).best or rooms.best)
    request = _request(namer, "need", Target(_chat(namer, text), goal), start, heading_rad)
    return request._replace(hint=replace(referent, kind="hint"), found=landmark)


def _follow_up(namer: Namer, start: str, heading_rad: float) -> Request | None:
    """Both of its instructions are in the plain wording."""
    home, rng, building = namer.home, namer.rng, namer.building
    [kind] = rng.choices(list(FOLLOW_UP_KINDS), list(FOLLOW_UP_KINDS.values()))
    for _ in range(TRIES):
        namer.mentions = {}
        first = _named(namer, rng.choice(NAMED[:2] if kind == "other" else NAMED))
        if len({home.room_of[viewpoint] for viewpoint in first.goal.best}) > (kind == "other"):
            break
    else:
        return None
    ends = _mistaken_ends(namer) if kind == "wrong" or (kind == "then" and rng.random() < 0.2) else first.goal.best
    detour = rng.choice(home.viewpoints) if rng.random() < 0.35 else start
    path = [*building.shortest_path(start, [detour])[:-1], *building.shortest_path(detour, ends)]
    path = path[: -rng.choice((1, 1, 2, 3))] if kind == "further" else path
    if len(path) < 2:
        return None
    earlier = EarlierRun(Gist("find", first.text).plainly, heading_rad, tuple(path))
    same_goal = kind in ("other", "wrong", "further")
    earlier_mentions = {text: replace(each, is_goal=same_goal) for text, each in namer.mentions.items()}
    namer.mentions, facing_rad = {}, building.links[path[-2]][path[-1]].heading_rad
    if not (request := _second(namer, kind, first, path, facing_rad)) or not request.gist:
        return None
    episode = replace(request.episode, instruction=request.gist.plainly, earlier=earlier)
    return request._replace(episode=episode, mentions=earlier_mentions | request.mentions)


def _mistaken_ends(namer: Namer) -> tuple[str, ...]:
    """By a thing that nearly fits what was named, or else in any room."""
    rivals = [thing for each in namer.mentions.values() if each.kind == "look" for thing in each.rivals]
    return namer.home.beside(rivals).best or namer.home.in_room[namer.any_room()]


def _second(namer: Namer, kind: str, first: Target, path: list[str], heading_rad: float) -> Request | None:
    home, rng, here = namer.home, namer.rng, path[-1]
    if kind == "then":
        then = rng.choice((*NAMED, *NAMED, "room", "room", "relation", "order", "order", "order", "order", "absent"))
        return _first(namer, then, here, heading_rad)
    target, intent = first, kind
    if kind in ("other", "wrong"):
        elsewhere = (tuple(v for v in some if home.room_of[v] != home.room_of[here]) for some in first.goal)
        target, intent = Target(first.text, Goal(*elsewhere)), "other"
    elif kind == "back_to_start":
        target = Target("", Goal((path[0],), (path[0],)))
    elif kind == "back_to":
        room = home.room_of[rng.choice(path)]
        thing = namer.any_thing(room)
        if rng.random() < 0.7:
            target = Target(namer.room_name(room), home.inside([room]))
        else:
            target = Target(namer.name(rng, home.word(thing)), home.beside(namer.alike(thing)))
        namer.mark_goal()
    if not target.goal.best or here in target.goal.best:
        return None
    episode_kind = {"back_to_start": "order", "other": "relation"}.get(intent, "follow_up")
    gist = Gist(intent, target.text)
    return _request(namer, episode_kind, Target(gist.plainly, target.goal), here, heading_rad)._replace(gist=gist)
