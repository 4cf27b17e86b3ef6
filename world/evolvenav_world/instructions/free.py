"""Free requests of every kind that a visitor types, and follow-ups to them, for training a searching agent."""

import math
from dataclasses import replace
from random import Random
from typing import NamedTuple

from evolvenav_world.datasets.episodes import EarlierRun, Episode
from evolvenav_world.instructions import requests
from evolvenav_world.instructions.grammar import say, sentence
from evolvenav_world.instructions.home import Goal, Home
from evolvenav_world.instructions.names import MOODS, WISHES
from evolvenav_world.instructions.needs import NEEDS
from evolvenav_world.instructions.orders import FOLLOW_UPS
from evolvenav_world.instructions.relations import order, relation
from evolvenav_world.instructions.targets import NOWHERE, Namer, Referent, Target
from evolvenav_world.instructions.vocabulary import ERRANDS, SMALL_TALK

KINDS = {
    "room": 7, "listed": 9, "looks": 14, "unlisted": 9, "need": 4, "route": 17, "order": 13, "relation": 14,
    "absent": 14, "follow_up": 16, "nonsense": 1,
}  # fmt: skip
FOLLOW_UP_KINDS = {
    "other": 4, "other_one": 2.5, "back_to_start": 3, "back_one": 1, "back_to": 1.5, "next": 3, "correction": 2,
    "then": 5, "one_with": 1.5, "closer": 0.7,
}  # fmt: skip
NAMED = ("room", "listed", "looks", "unlisted")
TRIES = 25  # for a kind, which may not fit the house or the start


class Request(NamedTuple):
    episode: Episode
    best: tuple[str, ...]  # where the expert stops
    mentions: dict[str, Referent]
    hint: Referent | None = None  # what the instruction's other words may look like
    found: str = ""  # the landmark that meets a need


def write_request(home: Home, rng: Random) -> Request | None:
    [kind] = rng.choices(list(KINDS), list(KINDS.values()))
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
        return _request(namer, kind, Target(requests.no_instruction(rng), NOWHERE), start, heading_rad)
    if kind == "order":
        target = order(namer, start, heading_rad)
    else:
        target = relation(namer, start) if kind == "relation" else _named(namer, kind)
        if target and (kind == "absent" or target.goal.best) and (start not in target.goal.best or rng.random() < 0.3):
            target = target._replace(text=_ask(namer, target, start))
        else:
            return None
    return target and _request(namer, kind, target._replace(text=_chat(namer, target.text)), start, heading_rad)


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
    home, rng, building = namer.home, namer.rng, namer.building
    [kind] = rng.choices(list(FOLLOW_UP_KINDS), list(FOLLOW_UP_KINDS.values()))
    for _ in range(TRIES):
        namer.mentions = {}
        first = _named(namer, rng.choice(NAMED[:2] if kind.startswith("other") else NAMED))
        if len({home.room_of[viewpoint] for viewpoint in first.goal.best}) > kind.startswith("other"):
            break
    else:
        return None
    detour = rng.choice(home.viewpoints) if rng.random() < 0.35 else start
    path = [*building.shortest_path(start, [detour])[:-1], *building.shortest_path(detour, first.goal.best)]
    if len(path) < 2:
        return None
    earlier = EarlierRun(sentence(_ask(namer, first, start)), heading_rad, tuple(path))
    earlier_mentions = {text: replace(each, is_goal=kind.startswith("other")) for text, each in namer.mentions.items()}
    namer.mentions, facing_rad = {}, building.links[path[-2]][path[-1]].heading_rad
    if not (request := _second(namer, kind, first, path, facing_rad)):
        return None
    episode = replace(request.episode, earlier=earlier)
    return request._replace(episode=episode, mentions=earlier_mentions | request.mentions)


def _second(namer: Namer, kind: str, first: Target, path: list[str], heading_rad: float) -> Request | None:
    home, rng, here = namer.home, namer.rng, path[-1]
    if kind == "then":
        request = _first(namer, rng.choice((*NAMED, "room", "need", "order", "order", "absent")), here, heading_rad)
        if not request or rng.random() < 0.5:
            return request
        text = sentence(say(rng, FOLLOW_UPS[kind], request.episode.instruction.lower()))
        return request._replace(episode=replace(request.episode, instruction=text))
    if kind.startswith("other"):
        elsewhere = (tuple(v for v in some if home.room_of[v] != home.room_of[here]) for some in first.goal)
        target = Target(first.text, Goal(*elsewhere))
    elif kind in ("back_to_start", "back_one"):
        back = (path[0 if kind == "back_to_start" else -2],)
        target = Target("", Goal(back, back))
    elif kind == "back_to":
        room = home.room_of[rng.choice(path)]
        target = Target(namer.room_name(room), home.inside([room]))
        namer.mark_goal()
    elif kind == "one_with":
        target = namer.room_by_its_thing(rng.choice(home.rooms_called(home.label(home.room_of[here]))))
        namer.mark_goal()
    elif kind == "closer":
        thing = namer.any_thing(home.room_of[here])
        target = Target(namer.name(rng, home.word(thing)), home.beside(namer.alike(thing)))
        namer.mark_goal()
    else:
        target = _named(namer, rng.choice((*NAMED, "room", "room")))
    if not target.goal.best or here in target.goal.best:
        return None
    episode_kind = "order" if kind in ("back_to_start", "back_one") else "relation" if "other" in kind else "follow_up"
    return _request(
        namer, episode_kind, target._replace(text=say(rng, FOLLOW_UPS[kind], target.text)), here, heading_rad
    )
