"""What training teaches: the expert's moves, the labels, and the episodes that are made from others."""

import json
import math
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolvenav_model.prompting.template import GIVE_UP_SENTENCE, STOP_SENTENCE, move_sentence, read_sentence
from evolvenav_training.data.augment import as_dialog, mirrored_building, mirrored_episode, mistyped
from evolvenav_training.data.examples import Example
from evolvenav_training.data.labels import Labeller, wrong_move
from evolvenav_training.data.speaker import speak
from evolvenav_training.data.text_targets import ReasoningStep, is_usable_label, reasoning_targets
from evolvenav_training.evaluation.runner import begin
from evolvenav_training.expert import expert
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_training.rollouts import teacher_forcing
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.synthetic import house_writer
from evolvenav_world.houses import generate_house


@pytest.fixture(scope="module")
def examples(world):
    episodes = [world.episode("demo", "val_unseen", f"alder_{number}") for number in range(20)]
    return [Example.of(world.building("alder"), episode, 40) for episode in episodes]


@pytest.fixture(scope="module")
def writer():
    return house_writer(generate_house(1001, 2), "house")


def test_text_that_is_empty_rambles_or_repeats_itself_is_no_label():
    label = move_sentence(["couch"], "left")
    texts = [move_sentence(["rug", "lamp"], "left"), "", 2 * label, move_sentence(["rug", "rug"], "left")]
    assert [is_usable_label(text, label) for text in texts] == [True, False, False, False]


def test_the_agents_own_claim_of_arrival_is_no_label_where_it_has_not_arrived():
    assert is_usable_label(STOP_SENTENCE, STOP_SENTENCE)
    assert not is_usable_label(STOP_SENTENCE, GIVE_UP_SENTENCE)


def test_the_agents_own_text_is_a_label_only_where_its_action_is_right(shipped, examples, monkeypatch):
    monkeypatch.setattr("evolvenav_training.data.text_targets.is_usable_label", lambda own, label: bool(own))
    for rollout in (teacher_forcing(shipped, example) for example in examples[:2]):
        steps = [
            ReasoningStep(rollout, 0, candidate, STOP_SENTENCE, True) for candidate in rollout.prompt.map.offered[0]
        ]
        assert sum(text_target.self_enriched for text_target in reasoning_targets(shipped, steps)) == 1


def test_the_expert_reaches_the_goal_from_wherever_the_agent_has_strayed(shipped, examples):
    rng = random.Random(0)
    for example in examples:
        walk = begin(shipped, (example.building, example.episode), 40)
        for _ in range(2):
            walk.take(rng.choice(walk.map.candidates[1:]))
        while not walk.map.outcome:
            walk.take(expert(example, walk.map, walk.map.candidates))
        assert walk.map.outcome == "stopped"
        assert walk.map.viewpoint in example.episode.goals


def test_an_absent_goal_is_searched_for_everywhere_and_then_given_up(shipped, writer):
    example = Example(writer.building, writer.in_vain(random.Random(0)), 99, ())
    prompt = teacher_forcing(shipped, example).prompt
    assert set(prompt.map.path) == set(writer.building.positions)
    assert Labeller(shipped, ReasoningConfig()).label(example, prompt, prompt.map.chosen[-1]) == GIVE_UP_SENTENCE


def test_a_reference_path_that_turns_back_is_followed_without_its_loop(shipped, examples):
    example = examples[0]
    first, second, *rest = example.episode.path
    looping = replace(example, episode=replace(example.episode, path=(first, second, first, second, *rest)))
    assert teacher_forcing(shipped, looping).prompt.map.path == list(example.episode.path)


def test_labels_state_their_direction_and_wrong_ones_another(shipped, examples):
    example, labeller, rng = examples[0], Labeller(shipped, ReasoningConfig()), random.Random(0)
    building = example.building
    for viewpoint in building.positions:
        prompt = shipped.prompt(shipped.walk(building, "Go.", viewpoint, rng.uniform(-7, 7), 1).map)
        stop, *moves = prompt.candidates(0)
        arrived = building.distance_m(viewpoint, example.episode.goals) < 3
        assert labeller.label(example, prompt, stop) == (STOP_SENTENCE if arrived else GIVE_UP_SENTENCE)
        for move in moves:
            landmarks, direction = read_sentence(labeller.label(example, prompt, move))
            assert direction == move.direction
            assert len(landmarks) <= shipped.config.max_landmarks
            wrong = wrong_move(move, prompt.names, rng)
            others = {other.direction for other in moves} - {move.direction}
            assert read_sentence(labeller.label(example, prompt, wrong))[1] in others if others else wrong is None


def test_each_kind_of_label_holds_its_own_parts(shipped, examples, tmp_path):
    building = examples[0].building
    prompt = shipped.prompt(shipped.walk(building, "Go.", *building.start(), 1).map)
    candidates = prompt.candidates(0)
    move = next(each for each in candidates[1:] if building.landmarks(each.path[0], each.departure_view))
    seen = building.landmarks(move.path[0], move.departure_view)[0]
    example = examples[0].saying(f"Pass the fountain, the {seen} and the grill.")
    (file := tmp_path / "labels.json").write_text(json.dumps({f"alder_{move.path[0]}_{move.path[1]}": "That way."}))

    def label(kind, candidate=move, **more):
        return Labeller(shipped, ReasoningConfig(label=kind, **more)).label(example, prompt, candidate)

    landmarks, direction = read_sentence(label("both"))
    assert read_sentence(label("direction")) == ([], direction)
    assert read_sentence(label("landmarks")) == (landmarks, None)
    assert read_sentence(label("instruction_landmark")) == ([seen], direction)
    assert [label("free_form", each, labels_file=file) for each in candidates[1:]] == [
        "That way." if each is move else None for each in candidates[1:]
    ]


def test_a_mirror_swaps_the_sides_of_moves_views_and_words_alike(shipped, examples):
    building, other_side = examples[0].building, {"left": "right", "right": "left"}
    mirrored = mirrored_building(building)
    for episode in (example.episode for example in examples):
        worlds = ((building, episode), (mirrored, mirrored_episode(episode)))
        real, image = (teacher_forcing(shipped, Example.of(*each, 15)).targets for each in worlds)
        assert [other_side.get(move.direction, move.direction) for move in real] == [move.direction for move in image]
        assert [set(building.landmarks(move.path[0], move.departure_view)) for move in real] == [
            set(mirrored.landmarks(move.path[0], move.departure_view)) for move in image
        ]


@pytest.mark.parametrize(
    ("text", "image"),
    [
        ("Turn right by the bright lamp, then Left.", "Turn left by the bright lamp, then right."),
        ("Take the leftmost door and stop right there.", "Take the rightmost door and stop right there."),
        (
            "The bed on your right next to the door right in front.",
            "The bed on your left next to the door right in front.",
        ),
    ],
)
def test_right_is_mirrored_only_where_it_is_a_side(text, image):
    assert mirrored_episode(Episode("", "", text, 0.0, ("a",), ())).instruction == image


@given(st.text(min_size=1).filter(str.strip), st.randoms())
def test_mistyping_leaves_a_text_of_about_its_length(text, rng):
    assert 0 < len(mistyped(text, rng)) <= 2 * len(text.lower())


@given(st.randoms(use_true_random=True), st.integers(1, 8))
def test_written_episodes_follow_shortest_paths_to_their_goals(writer, rng, moves):
    route = writer.route(rng, moves, turns=rng.random() < 0.5)
    for episode in filter(None, [route, writer.request(rng, 30)]):
        assert episode.path[-1] in episode.goals
        assert not set("(|){}") & set(episode.instruction)
        length_m = sum(link.distance_m for link in writer.building.edges_of(episode.path))
        assert math.isclose(length_m, writer.building.distance_m(episode.start, episode.path[-1:]))
    if route:
        dialog = as_dialog(writer, route, rng, 8)
        assert dialog.path[: len(route.path)] == route.path
        assert len(writer.building.edges_of(dialog.path)) <= 8


def test_what_the_speaker_says_of_a_route_does_not_depend_on_the_others(shipped, examples):
    def spoken(numbers):
        prompts = [teacher_forcing(shipped, examples[number]).prompt for number in numbers]
        return speak(shipped, prompts, [random.Random(number) for number in numbers])

    texts = spoken([0, 1, 2])
    assert len(set(texts)) == 3
    assert spoken([1]) == texts[1:2]
