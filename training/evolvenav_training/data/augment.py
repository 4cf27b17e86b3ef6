"""More episodes from those at hand: in a mirror, mistyped, or as the last turn of a dialog."""

import re
from dataclasses import replace
from random import Random

from evolvenav_world.datasets.episodes import Episode, Turn, dialog_instruction, dialog_turns
from evolvenav_world.env.building import Building
from evolvenav_world.env.layout import Layout
from evolvenav_world.instructions import Writer
from evolvenav_world.instructions.grammar import say

# "Right" is no side in "stop right there", and is one in "turn right at the door".
NO_SIDE = re.compile(
    r"\b(stop|stopping|wait|waiting|stand|standing|is|are|be|it's|all|that's) right\b"
    r"|(?<!turn )(?<!the )(?<!your )(?<!a )(?<!go )\bright (in front|next to|there|here|away|outside|inside|by|beside)",
    re.IGNORECASE,
)
SIDE = re.compile(rf"{NO_SIDE.pattern}|\b(?P<side>left|right)(?=\b|most|hand)", re.IGNORECASE)
KEYS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
QUESTIONS = (
    "(where|which way) (should|do) i go(| now| next| from here)?",
    "(ok|okay|alright|done)(,|.) (where to|what) (now|next)?",
    "(left or right|straight or back|upstairs or down|in here|is this the room|which door|where to|now what)?",
    "(should|do) i (go (left|right|straight|back|outside|up the stairs|down the hall)|turn around|keep going)?",
)


def mirrored_building(building: Building) -> Building:
    """Mirrors a building east to west. The mirror has captions, and no images."""
    viewpoints = [
        each.model_copy(update={"position": (-each.position[0], *each.position[1:])})
        for each in building.layout.viewpoints
    ]

    def captions() -> dict:
        return {v: (slots[0], *slots[:0:-1]) for v in building.positions for slots in [building.captions(v)]}

    return Building(building.id, Layout(name=building.layout.name, viewpoints=viewpoints), captions)


def mirrored_episode(episode: Episode) -> Episode:
    def swap(match: re.Match[str]) -> str:
        return {"left": "right", "right": "left"}[match["side"].lower()] if match["side"] else match[0]

    return replace(episode, instruction=SIDE.sub(swap, episode.instruction), heading_rad=-episode.heading_rad)


def mistyped(text: str, rng: Random) -> str:
    words = [_slip(word, rng) if len(word) > 2 and rng.random() < 0.25 else word for word in text.lower().split()]
    text = " ".join(words)
    return re.sub(r"[.,?!']", "", text).strip() or text if rng.random() < 0.5 else text


def _slip(word: str, rng: Random) -> str:
    place = rng.randrange(1, len(word) - 1)
    before, letter, following, after = word[:place], word[place], word[place + 1], word[place + 2 :]
    row = next((row for row in KEYS if letter in row), letter)
    near = row[max(row.index(letter) - 1, 0) : row.index(letter) + 2]
    wrong = rng.choice("aeiou" if letter in "aeiou" else near)
    return (
        before + rng.choice((following, letter, following + letter, 2 * letter + following, wrong + following)) + after
    )


def as_dialog(writer: Writer, route: Episode, rng: Random, moves: int) -> Episode:
    """The route's instruction is the oracle's last answer, and the goal lies further on. `moves` bounds the path."""
    building, end = writer.building, route.path[-1]
    from_start_m, from_end_m = building.distances_m(route.start), building.distances_m(end)
    onward = [v for v, distance_m in from_start_m.items() if from_start_m[end] + from_end_m[v] < distance_m + 0.3]
    goal = rng.choice([v for v in onward if writer.rooms.get(v, "hallway") != "hallway"] or onward)
    path = [*route.path[:-1], *building.shortest_path(end, [goal])][: moves + 1]
    earlier = (writer.route(rng, rng.randint(2, 4), detail=0.2) for _ in range(rng.choice((0, 0, 1, 1, 2, 3))))
    answers = [*(each.instruction for each in earlier if each), route.instruction] if rng.random() < 0.85 else []
    turns = [
        turn
        for answer in answers
        for turn in (Turn("navigator", say(rng, QUESTIONS).strip()), Turn("oracle", answer.strip()))
    ]
    target = writer.thing_towards(rng, goal, rng.uniform(0, 6.28)) or "picture"
    goals = tuple(writer.areas.get(goal, [goal]))
    dialog = dialog_turns(target, turns)
    return replace(route, instruction=dialog_instruction(dialog), path=tuple(path), goals=goals, dialog=dialog)
