"""An instruction's phrases, the pointers to them, and the headings at which landmarks were seen."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolvenav_model.prompting.phrases import MAX_PHRASES, find_phrases
from evolvenav_model.prompting.pointers import POINTERS, spell_out, unavailable
from evolvenav_model.prompting.sightings import landmark_heading
from evolvenav_model.prompting.template import gives_up, move_sentence, read_sentence, stop_sentence
from evolvenav_world.env.geometry import DIRECTIONS
from evolvenav_world.env.panorama import Link, Panorama
from evolvenav_world.env.run_map import MAX_INSTRUCTION_CHARS, RunMap
from evolvenav_world.views.captions import Slot

PIECES = ["the", "yellow", "bed", "chest of", "behind me", "cannot find", "[", "]", ",", "A", "{}", "<|im_end|>", "İ"]
instructions = (st.text() | st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map(" ".join)).map(
    lambda text: " ".join(text.lower().split())
)


def names(instruction):
    return [phrase.text for phrase in find_phrases(instruction)]


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("take me to the bedroom with the yellow bed.", ["bedroom", "yellow bed"]),
        ("where's the rocking horse?", ["rocking horse"]),
        ("find the chest of drawers by the side table", ["chest of drawers", "side table"]),
        ("the walk-in closet, not the fire place", ["walk-in closet", "fire place"]),
        ("don’t stop at the sofa", ["sofa"]),
        ("the bed, the sink, and the bed again", ["sink", "bed"]),
        ("the big old dusty green velvet sofa", ["dusty green velvet sofa"]),
        ("bed, sink, rug, lamp, desk, oven, vase, piano", ["bed", "sink", "desk", "oven", "vase", "piano"]),
        ("the rug with green and white stripes", ["rug with green and white stripes"]),
        ("a wardrobe made of light wood in the kids' bedroom", ["wardrobe made of light wood", "kids' bedroom"]),
        ("the kitchen with the red and white tiles and a sink", ["kitchen", "red and white tiles", "sink"]),
        ("turn left and go 2 steps", []),
        ("the room next door", []),
        ("no, the other one", []),
        ("", []),
        ("the café table 🙂 in the 厨房", ["café table", "厨房"]),
        ("<b>bed</b>; [sink], {rug}", ["bed", "sink", "rug"]),
    ],
)
def test_phrases_are_what_may_be_seen(instruction, expected):
    assert names(instruction) == expected


@given(instructions)
def test_phrases_are_few_distinct_ordered_parts_of_the_text(instruction):
    phrases = find_phrases(instruction)
    assert len(set(names(instruction))) == len(phrases) <= MAX_PHRASES
    assert all(instruction[phrase.start : phrase.end] == phrase.text for phrase in phrases)
    ends = [end for phrase in phrases for end in phrase[1:]]
    assert ends == sorted(ends)


@pytest.mark.parametrize("unit", ["x", "x-", "x ", "x'", "chest of ", "[", "\u0301"])
def test_the_longest_repetitive_text_has_one_phrase_at_most(unit):
    assert len(find_phrases((unit * MAX_INSTRUCTION_CHARS)[:MAX_INSTRUCTION_CHARS])) <= 1


@given(instructions, st.sampled_from(DIRECTIONS))
def test_no_phrase_changes_how_its_sentence_is_read(instruction, direction):
    phrases = names(instruction)
    pointers = list(POINTERS[: len(phrases)])
    assert read_sentence(spell_out(move_sentence(pointers, direction), phrases)) == (phrases, direction)
    found, missed = (spell_out(stop_sentence(arrived, pointers), phrases) for arrived in (True, False))
    assert (read_sentence(found), gives_up(found)) == ((phrases, None), False)
    assert (read_sentence(missed), gives_up(missed)) == (([], None), True)


def test_what_was_named_and_pointers_to_no_phrase_are_unavailable():
    phrases, opening = ["yellow bed", "sofa"], "I should go to an observation with ["
    assert unavailable(opening, phrases) == list("CDEF")
    assert set(unavailable(f"{opening}A,", phrases)) == {" A", " bed", " C", " D", " E", " F"}
    assert set(unavailable(f"{opening}couch, rug,", phrases)) == {" B", " couch", " rug", " C", " D", " E", " F"}
    assert unavailable(f"{opening}A, rug", phrases) == []


def test_a_landmarks_heading_is_its_best_view_near_the_way_or_anywhere_at_a_stop():
    captions = [Slot("", "", "")] * 8
    captions[3], captions[6] = Slot("", "sofa", ""), Slot("sofa", "sofa, lamp", "")
    east = Link("there", math.pi / 2, 0.0, 2.0, 15, (2.0, 0.0, 0.0))
    stop, move = RunMap("Go.", Panorama("here", (0.0, 0.0, 0.0), 0.0, (east,), tuple(captions)), 1, 0).candidates
    matches = {"yellow bed": [-9, -2, -3, -9, -9, 0, -9, -9]}

    def headings_deg(chosen):
        headings_rad = [landmark_heading(name, chosen, matches) for name in ("yellow bed", "couch", "lamp", "piano")]
        return [None if each is None else round(math.degrees(each)) for each in headings_rad]

    assert headings_deg(move) == [45, 135, None, None]
    assert headings_deg(stop) == [225, 270, 270, None]
