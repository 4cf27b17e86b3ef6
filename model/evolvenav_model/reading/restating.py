"""An instruction in the plain wording that a searching agent is told, with what it refers back to filled in."""

import re

from evolvenav_model.perception.matches import has_pixels
from evolvenav_model.prompting.phrases import COLOUR, find_phrases
from evolvenav_model.reading.reader import read
from evolvenav_world.env.run_map import RunMap
from evolvenav_world.instructions.gist import WITH_A_GOAL, Gist

_ONE = re.compile(r"(?<!this )\bones?(?=$| (with|in|on|by|that|which|next|near|behind|opposite|upstairs|downstairs)\b)")
_OTHER = re.compile(r"^(another|(a )?different) ")
_COLOURED_ONE = re.compile(rf"(.*{COLOUR.pattern})( ones?)?")


def restated(run_map: RunMap) -> str:
    """In lower case. Where there are captions alone, as in the benchmarks, a first instruction stays as it is."""
    simulated = run_map.start.matches is not None  # training's requests come restated, with matches for their phrases
    if simulated or not (has_pixels(run_map.start) or run_map.earlier):
        return _lower(run_map.instruction)
    return gists(run_map)[-1].plainly


def gists(run_map: RunMap) -> list[Gist]:
    """Of each instruction of a run so far."""
    texts = [_lower(run_map.instruction)]
    while run_map.earlier:
        run_map = run_map.earlier
        texts.insert(0, _lower(run_map.instruction))
    found: list[Gist] = []
    goal = ""
    for text in texts:
        found.append(resolved(read(text), text, goal, follows=bool(found)))
        goal = _goal_of(found[-1]) or goal
    return found


def resolved(gist: Gist, text: str, goal: str, follows: bool) -> Gist:
    """`goal` describes the last thing that was asked for, if there was one."""
    intent, words = gist
    if intent == "back_to_start" and not follows:
        return Gist("behind")
    if intent not in WITH_A_GOAL:
        return gist
    if not follows and intent in ("further", "back_to"):
        intent = "find"
    if words := _with_its_noun(words, goal) or goal:
        words = _OTHER.sub("other ", words.removeprefix("the "))
        return Gist(intent, words.removeprefix("other ") if intent == "other" else words)
    return Gist("front") if gist.intent == "further" else Gist("route", text)


def _with_its_noun(words: str, goal: str) -> str:
    """After "the bedroom with the blue bed", "the green one" has a green bed, and "the one upstairs" is a bedroom."""
    if (colour := _COLOURED_ONE.fullmatch(words)) and COLOUR.search(goal):
        return COLOUR.sub(lambda _: colour[1], goal, count=1)
    phrases = find_phrases(goal)
    noun = phrases[0].text if phrases else "room"
    return _ONE.sub(lambda _: noun, words, count=1)


def _goal_of(gist: Gist) -> str:
    phrases = find_phrases(gist.words)
    return gist.words.removeprefix("other ") if gist.intent != "route" else phrases[-1].text if phrases else ""


def _lower(text: str) -> str:
    return " ".join(text.lower().split())
