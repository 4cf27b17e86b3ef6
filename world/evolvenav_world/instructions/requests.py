"""A goal with no way to it: a room, a thing, or a wish. Whatever fits the words will do."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from evolvenav_world.instructions.grammar import say
from evolvenav_world.instructions.names import MOODS, WISHES
from evolvenav_world.instructions.survey import Survey
from evolvenav_world.views.landmarks import ROOMS, THINGS

PLAINLY = (
    "(go to|find|take me to|head for) the {}",
    "(where is|which way is|can you show me|could you take me to) the {}?",
    "(walk to|look for|make your way to) the {}( and (stop|wait) there|)",
    "(i'm looking for|i need to get to|please find) the {}",
)
ASKING = (
    "{}",
    "{}(| please| now)",
    "(the|to the|find|go to|goto) {}",
    "(walk|go|head|get|move|navigate|run|proceed) (over |)to the {}( and (stop|wait|stay)( there|)||)",
    "(where's|wheres|how do i get to|is there) (the|the|a) {}?",
    "(show|get|bring|lead|guide) me (to |)the {}",
    "(can|could|would|will) you (please |)(find|go to|head to|walk over to|look for) (the|the|a) {}?",
    "i (need|want|would like|have) to (get to|go to|see|find|visit|use|check) the {}",
    "(search for|find|locate|reach|i'm trying to find) (a|my|the) {}",
    "(let's|lets) (go to|see|find|have a look at|check out) the {}",
    "(meet me|wait for me|wait|stop|stand|go and stand|end up) (in|at|by|next to|near) the {}",
    "i (left|forgot|lost) my (phone|keys|glasses|bag|coat) (in|by|near|on) the {}(, go there|, can you look?|)",
    "(go and |please |)(check|clean|inspect|tidy|dust|look at|have a look at|turn off|fix) the {}",
    "(take|bring|carry|put) (this|these|the (box|mail|cup|parcel|plates)) (to|in|by) the {}",
)
WISHING = (
    "(i want|i need|i'd like|time|i have|i'm going|i wanna|need) to {}", "where (can|do|could|would) (i|you|we) {}?",
    "(find|take me|go|show me) (somewhere|to a place|to the room|the place) (to|where i can|where you) {}",
    "(go|let's|go and|help me) {}",
)  # fmt: skip
LEAVING = (
    "(leave|exit|get out of|go out of|walk out of) (the {0}|this room)(,| and| and then) {1}",
    "(from|starting in|we're in|you are in|i'm done in) the {0}, {1}",
)
REFUSING = ("(not|skip|ignore|forget|never mind|don't stop in) the {0}, {1}", "{1}, not the {0}")
PLEASANTRIES = (
    "(hi|hey|hello|ok|okay|so|right|alright|hey there|hi robot|good morning|excuse me|um|sorry|please)(,|!|) {}",
    "{} (thanks|thank you|please|cheers|thanks a lot|if you can|and wait for me|quickly|no rush|i'll follow you)(!|.|)",
    "(i just got home|it's been a long day|we have guests coming|i'm new here|i've never been here|this place is"
    " huge|one more thing|change of plan|i'm lost|my friend is waiting|that was great)(,|.|!|, so) {}",
)
NO_INSTRUCTIONS = (
    "(what is|what's|tell me|do you know) (the (time|weather|capital of peru|meaning of life)|your name|2 + 2)(?|)",
    "(hello|hi|hey|thanks|thank you|good morning|ok|yes|no|lol|test|help|hmm|why|bye)(|!|?|.)",
    "(how|who|what) are you(| doing| today)?",
    "(tell me a|write a|sing a) (joke|poem|story|song)(| about (cats|love|the sea))",
    "(i like|i hate|they sell|she bought) (turtles|bananas|mondays|jazz|purple elephants|shares)",
    "(lorem ipsum dolor sit amet|the quick brown fox jumps over the lazy dog|to be or not to be|blah blah blah)",
)


class Destination(NamedTuple):
    landmark: str
    text: str
    goals: Sequence[str]


def draw_target(survey: Survey, rng: Random) -> Destination | None:
    rooms = [room for room in survey.by_room if room != "hallway" or rng.random() < 0.3]
    if not rooms:
        return None
    room = rng.choice(rooms)
    area, kind = survey.areas[rng.choice(survey.by_room[room])], rng.random()
    thing = survey.thing_by(rng, area)
    if not thing or kind < 0.42:
        text = survey.name(rng, room) + survey.decor(rng)
        return _on_a_storey(survey, Destination(room, text, survey.by_room[room]), rng)
    if kind < 0.74:
        return _on_a_storey(survey, Destination(thing, survey.name(rng, thing), survey.things[thing]), rng)
    goals = [viewpoint for viewpoint in survey.things[thing] if survey.rooms.get(viewpoint) == room]
    if kind < 0.88:
        return Destination(
            "",
            say(
                rng,
                "{} in the {}" if survey.careful else ("{} in the {}", "{1} {0}", "{1}, (by|near) the {0}"),
                survey.name(rng, thing),
                survey.name(rng, room),
            ),
            goals,
        )
    whole = sorted({viewpoint for goal in goals for viewpoint in survey.areas[goal]})
    text = say(rng, "({0}|{0}|room) (with|that has|with) (the|a) {1}", survey.name(rng, room), survey.name(rng, thing))
    return Destination("", text, whole)


def _on_a_storey(survey: Survey, target: Destination, rng: Random) -> Destination:
    if not survey.upstairs or rng.random() < 0.45:
        return target
    up = rng.choice(target.goals) in survey.upstairs
    patterns = (
        ("{} upstairs", "upstairs {}", "{} on the (top|upper|second) floor")
        if up
        else ("{} downstairs", "downstairs {}", "{} on the (ground|lower|bottom) floor")
    )
    return Destination("", say(rng, patterns, target.text), [v for v in target.goals if (v in survey.upstairs) == up])


def absent_target(survey: Survey, rng: Random) -> Destination:
    """Only a generated house is known well enough for this."""
    present = {*survey.by_room, *survey.things, "window", "doorway", "curtains", "pillows", "books", "oven", "lounge"}
    landmark = rng.choice([each for each in rng.choice((ROOMS, THINGS)) if each not in present])
    return Destination(landmark, landmark, ())


def ask(survey: Survey, target: Destination, start: str, rng: Random) -> str:
    if survey.careful:
        return say(rng, PLAINLY, target.text)
    text = say(rng, PLAINLY + ASKING, target.text)
    if target.landmark in WISHES and rng.random() < 0.3:
        wish = say(rng, WISHING, say(rng, WISHES[target.landmark]))
        wish = say(rng, MOODS[target.landmark]) if target.landmark in MOODS and rng.random() < 0.25 else wish
        text = say(rng, ("{}", "{}", "{}, {}"), wish, text)
    here, other = survey.rooms.get(start), rng.choice(list(survey.by_room))
    if target.goals and (start in survey.upstairs) != (target.goals[0] in survey.upstairs) and rng.random() < 0.25:
        way = "down" if start in survey.upstairs else "up"
        if len({goal in survey.upstairs for goal in target.goals}) == 1:
            text = say(rng, f"(go|head|walk) {way}(stairs| the stairs)(,| and| and then) {{}}", text)
    elif here and start not in target.goals and rng.random() < 0.1:
        text = say(rng, LEAVING, survey.name(rng, here), text)
    elif other not in map(survey.rooms.get, target.goals) and rng.random() < 0.04:
        text = say(rng, REFUSING, survey.name(rng, other), text)
    return text


def chat(survey: Survey, text: str, rng: Random) -> str:
    for _ in range(0 if survey.careful else rng.choices((0, 1, 2), (7, 2, 1))[0]):
        text = say(rng, PLEASANTRIES, text)
    return text


def no_instruction(rng: Random) -> str:
    if rng.random() < 0.6:
        return say(rng, NO_INSTRUCTIONS)
    keys = rng.choice(("asdfghjkl", "qwertyuiop", "0123456789", "abcdefghijklmnopqrstuvwxyz", "?!.*#"))
    return " ".join("".join(rng.choices(keys, k=rng.randint(3, 9))) for _ in range(rng.randint(1, 3)))
