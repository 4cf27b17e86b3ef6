"""Reading an instruction: its intent, its goal, and what it refers back to."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evolvenav_model.reading.reader import MAX_CHARACTERS, read
from evolvenav_model.reading.restating import restated
from evolvenav_training.data.mixture import training_house
from evolvenav_training.data.searches import true_home
from evolvenav_training.reader.texts import TextWriter
from evolvenav_world.env.building import Building
from evolvenav_world.env.walk import Walk
from evolvenav_world.instructions.gist import PLAIN_WORDING, WITH_A_GOAL, Gist, is_plain
from evolvenav_world.views.embeddings import EMBEDDINGS

ROUTE = "leave the kitchen, turn right at the piano, and take the second door on the left."


def last_restated(building, first, *follow_ups):
    walk = Walk(building, first, "v05", 0.0, 1, 0, (EMBEDDINGS,))
    for instruction in follow_ups:
        walk.follow_up(instruction, 1)
    return restated(walk.map)


@pytest.mark.parametrize(
    ("conversation", "plainly"),
    [
        (["Take me to the toaster."], "find the toaster"),
        (["My nephew would love to see the guitar, if there is one."], "find the guitar"),
        (["Which bedroom has the blue bedspread?"], "find the bedroom has the blue bedspread"),
        (["Go to the stairs"], "find the stairs"),
        (["Go to dock two."], "find the dock two"),
        (["Find bedroom number 3, please"], "find the bedroom number 3"),
        (["I haven't eaten all day."], "find the kitchen"),
        (["So sleepy"], "find the bedroom"),
        (["My socks need washing"], "find the laundry room"),
        (["Who is the president?"], "hello"),
        (["Could you shift left a little?"], "go left once"),
        (["Could you shift right a little?"], "go right once"),
        (["Go back."], "go backwards once"),
        ([ROUTE], ROUTE),
        (["The kitchen.", "Go back."], "go back to the start"),
        (["The kitchen.", "Lovely, wait there."], "stay here"),
        (["Find a bathroom", "No, the other one."], "find the other bathroom"),
        (["Find the office", "No, this is the kitchen!"], "find the other office"),
        (["The piano", "You're not there yet."], "keep going to the piano"),
        (["The bedroom with the blue bed", "I meant the green one"], "find the bedroom with the green bed"),
        (["Find a sink", "Stop.", "No, the one in the kitchen"], "find the sink in the kitchen"),
    ],
)
def test_an_instruction_is_restated_plainly(world, conversation, plainly):
    assert last_restated(world.building("alder"), *conversation) == plainly


def test_with_captions_alone_only_a_follow_up_is_restated(world):
    alder = world.building("alder")
    captioned = Building("words", alder.layout, alder.store.read_captions)
    assert last_restated(captioned, "Show me a  Bathroom.") == "show me a bathroom."
    assert last_restated(captioned, "Show me a bathroom.", "The other one.") == "find the other bathroom"


def test_the_plain_wordings_are_told_from_a_route():
    words = "go back to the hall and take the second door"
    assert [intent for intent in PLAIN_WORDING if not is_plain(Gist(intent, words).plainly)] == ["route"]


@settings(max_examples=40)
@given(st.lists(st.text(max_size=MAX_CHARACTERS + 20).filter(str.strip), min_size=1, max_size=2))
def test_any_text_is_restated_plainly_or_kept(world, conversation):
    text = last_restated(world.building("alder"), *conversation)
    assert is_plain(text) or text.startswith(" ".join(conversation[-1].lower().split()))


def test_the_reader_knows_the_intents_of_new_draws_from_its_templates():
    writer = TextWriter([true_home(training_house(9))], Random(1))
    texts = [(intent, writer.marked(intent).lower()) for intent in PLAIN_WORDING for _ in range(5)]
    assert all("[" in text for intent, text in texts if intent == "find")
    assert all(intent in WITH_A_GOAL for intent, text in texts if "[" in text)
    right = [read(text.replace("[", "").replace("]", "")).intent == intent for intent, text in texts]
    assert sum(right) > 0.9 * len(right)
