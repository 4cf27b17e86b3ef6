"""The phrases of an instruction that may name something to be seen. The word lists are model-written."""

import re
from typing import NamedTuple

from evolvenav_world.views.landmarks import ROOMS, SHADES

MAX_PHRASES = 6
MAX_PHRASE_WORDS, MAX_DESCRIPTION_WORDS = 4, 10

# A phrase is a run of other words than these.
FUNCTION_WORDS = frozenset(
    """
    a about above across actually after again against ahead all almost along already alright also always am an and
    another any anything anywhere are around as at away back be because been before behind being below beneath beside
    besides between beyond bit both but by bye can cannot cheers close closer closest could couple did different
    directly do does doing done down downstairs during each either else end enough even ever every exactly except
    far farthest few fifth finally first for forward forwards fourth from further furthest had halfway has have having
    he hello her here hers hey hi him his hmm how i if im immediately in inside instead into is it its just kind
    kindly last later least left let lets level like maybe me might mind mine more most much must my myself near
    nearby nearer nearest never next no nope nor not nothing now of off oh ok okay on once one ones only onto oops
    opposite or other our out outside over own past perhaps place please pls plz quick quickly quite rather really
    right same second she should side slightly slowly so some somebody someone something somewhere soon sorry spot
    still straight such sure than thank thanks that thats the their them then there these they thing things third this
    those though three through thx till time to today tonight too top toward towards twice two u um under underneath
    until up upon upstairs us very via was way we well were what whats when where wheres whether which while who
    whose why will with within without would wrong yeah yes yet you your yours yourself
    adjust approach arrive bear bring called carry check clean climb come continue cross descend dust empty enter
    entering exit exiting face facing fetch find finding finish fix fluff follow forget forgot get gets getting give go
    goes going gonna got goto grab guide halt hang hanging head heading help ignore inspect keep keeping know lead
    leading leads leave leaving locate located look looking looks lost make mean meant meet move moving navigate need
    needs open pass passing pick proceed pull push put reach remove return said say search see seen send set show sit
    sits sitting skip stand standing stands start started starting stay step stop stopping straighten take taking tell
    think tidy try trying turn turning use veer visit wait waiting walk walked walking wanna want wants went wipe wish
    ah backward backwards began begin beginning came cool feel good great love lovely nice perfect previous ready
    remain everything wanted adjacent adjoining adjoins alongside attached bigger biggest borders connected connects
    contains distant joins lacking lacks larger largest links made missing neighbouring opens shares smaller smallest
    """.split()  # noqa: SIM905
)
# Names that hold one of those words.
COMPOUNDS = (
    r"(?:chest|vase|bowl|bunch|pile|stack|set|pair|picture|painting|photo) of(?= (?!the|a\b))"
    r"|side(?= (?:table|board))|(?:walk|built)[ -]in(?= (?:closet|shower|wardrobe))|sitting(?= (?:room|area))"
    r"|(?:standing|hanging)(?= (?:lamp|light|plant|chair|desk))|back(?= (?:door|yard))|(?<=fire )place|(?<=night )stand"
    r"|(?<=tv )stand|(?<=coat )stand|end(?= table)|(?<=washing )up|exit(?= sign)|step(?= (?:ladder|stool))"
    r"|(?<=teddy )bear|(?<=trash )can|(?<=garbage )can|(?<=watering )can|(?<=shower )head|(?<=chess )set"
)
COLOUR = re.compile(rf"\b(?:{'|'.join(SHADES)})\b")
_ROOM = re.compile(
    rf"({'|'.join(ROOMS)}|room|study|hall|corridor|area|landing|cellar|foyer|\bden|nursery|ensuite|terrace|entrance"
    r"|laundry|\bloo|\bwc|passage|pantry|attic|basement|conservatory|driveway|yard|veranda)s?$"
)
# What joins a thing to a part or a look of it, as in "the rug with the blue stripes".
_DESCRIBES = re.compile(r" (with|(that |which )?has|made (of|from)|covered in|full of)( the| an?| some)? ")
BARE = frozenset({"room", "rooms", "area", "house", "home", "floor", "front", "steps", "middle", "corner", "robot"})
_WORD = re.compile(rf"\b(?P<compound>{COMPOUNDS})|(?P<word>[^\W\d_]+(?:-[^\W\d_]+)*)(?:['’]\w+|(?<=s)['’])?|\S")


class Phrase(NamedTuple):
    text: str
    start: int  # in characters of the instruction
    end: int


def is_room(phrase: str) -> bool:
    return bool(_ROOM.search(phrase))


def _joined(instruction: str, phrases: list[Phrase]) -> list[Phrase]:
    """SigLIP 2 finds a thing better by its whole description. A room stays apart from what is in it."""
    joined = phrases[:1]
    for phrase in phrases[1:]:
        last = joined[-1]
        gap, whole = instruction[last.end : phrase.start], instruction[last.start : phrase.end]
        two_colours = gap == " and " and COLOUR.fullmatch(last.text.split()[-1]) and COLOUR.match(phrase.text)
        describes = _DESCRIBES.fullmatch(gap) and not is_room(last.text)
        if (two_colours or describes) and len(whole.split()) <= MAX_DESCRIPTION_WORDS:
            joined[-1] = Phrase(whole, last.start, phrase.end)
        else:
            joined.append(phrase)
    return joined


def find_phrases(instruction: str) -> list[Phrase]:
    """In a lower-case instruction. Of too many, the first two and the last are kept, since goals stand there."""
    runs: list[list[re.Match[str]]] = [[]]
    for match in _WORD.finditer(instruction):
        word = match["word"]
        if match["compound"] or (word and word not in FUNCTION_WORDS and not match[0].endswith(("'t", "’t"))):
            runs[-1].append(match)
        elif runs[-1]:
            runs.append([])
    spans = [(run[-MAX_PHRASE_WORDS:][0].start(), run[-1].end()) for run in runs if run]
    phrases = [Phrase(instruction[start:end], start, end) for start, end in spans]
    phrases = [phrase for phrase in phrases if phrase.text not in BARE and len(phrase.text) > 1]
    phrases = _joined(instruction, [each for each in phrases if not instruction[: each.end].endswith("next door")])
    latest = list({phrase.text: phrase for phrase in phrases}.values())
    latest.sort(key=lambda phrase: phrase.start)
    return latest if len(latest) <= MAX_PHRASES else latest[:2] + latest[2 - MAX_PHRASES :]
