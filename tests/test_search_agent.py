"""A searching agent: what it reads, what it may not read, what it may say, and its follow-ups."""

import random
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from evolvenav.agent import Agent, driver_for
from evolvenav_model.checkpoints.checkpoint import with_settings
from evolvenav_model.config import SearchConfig
from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_training.evaluation.runner import begin, run_tasks
from evolvenav_training.recipe import load_recipe
from evolvenav_training.weights import first_agent
from evolvenav_world.datasets.episodes import EarlierRun, Episode
from evolvenav_world.env.building import Building
from evolvenav_world.env.layout import Layout, Viewpoint
from evolvenav_world.env.walk import Walk
from evolvenav_world.views.landmarks import ROOMS, THINGS
from plain import plain_decision, plain_reasoning
from test_no_peeking import rebuilt, with_embeddings

STEPS, TOKENS = 5, 8
FIRST = Episode("first", "alder", "The bedroom with the yellow bed.", 1.0, ("v05",), ("v09",))
EARLIER = EarlierRun("Find a bedroom.", 0.3, ("v05", "v04", "v07", "v08"))
FOLLOW_UP = Episode("second", "alder", "No, the other one.", 0.0, ("v08",), ("v09",), earlier=EARLIER)
EPISODES = pytest.mark.parametrize("episode", [FIRST, FOLLOW_UP], ids=lambda episode: episode.id)


@pytest.fixture
def short_texts(monkeypatch):
    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", TOKENS)


@pytest.fixture(scope="module")
def alder(world):
    return world.building("alder")


def wander(run_map, step, _):
    """Onwards, but for the third move, which returns to a visited place. The last step is a stop."""
    return run_map.candidates[0 if step == STEPS - 1 else -1 if step == 2 else 1]


def story(agent, walk):
    """At each step until the run ends: the probabilities and the confidence, and the text."""
    session = Session(agent, [walk.map])
    steps = run_steps(session, [walk], wander)
    return [([*decision.probabilities, decision.confidence], *session.explain()) for [decision] in steps]


def roughly(steps):
    return [(pytest.approx(numbers, abs=1e-4), text) for numbers, text in steps]


@torch.no_grad()
def test_a_batch_of_pixels_captions_and_a_follow_up_equals_the_plain_computation(searcher, alder, short_texts):
    captions_only = Building("words", alder.layout, alder.store.read_captions)
    tasks = [(alder, FIRST), (captions_only, FIRST), (alder, FOLLOW_UP), (alder, replace(FIRST, instruction="Left."))]
    walks = [begin(searcher, task, STEPS) for task in tasks]
    session = Session(searcher, [walk.map for walk in walks])
    for decisions in run_steps(session, walks, wander):
        for decision, text in zip(decisions, session.explain(), strict=True):
            run_map, step = decision.prompt.map, decision.step
            probabilities, confidence = plain_decision(searcher, run_map, step)
            assert decision.probabilities == pytest.approx(probabilities, abs=1e-4)
            assert decision.confidence == pytest.approx(confidence, abs=1e-4)
            assert text == plain_reasoning(searcher, run_map, step, TOKENS)
    assert all(len(set(walk.map.path)) < len(walk.map.path) for walk in walks), "no return was tested"


@EPISODES
def test_a_run_resumed_from_its_history_goes_on_as_one_that_went_through(searcher, alder, short_texts, episode):
    whole = begin(searcher, (alder, episode), STEPS)
    steps = story(searcher, whole)
    for cut in range(1, STEPS):
        resumed = begin(searcher, (alder, episode), STEPS)
        for chosen in whole.map.chosen[:cut]:
            resumed.take(resumed.candidate(chosen.viewpoint))
        assert story(searcher, resumed) == roughly(steps[cut:])


@EPISODES
def test_unvisited_views_room_labels_and_goals_change_nothing(searcher, alder, short_texts, episode):
    walk = begin(searcher, (alder, episode), STEPS)
    steps = story(searcher, walk)
    other = rebuilt(alder, set(walk.map.visited), random.Random(0))
    assert story(searcher, begin(searcher, (other, replace(episode, goals=("v20",), kind="absent")), STEPS)) == steps


def test_a_step_does_not_read_the_view_that_the_next_one_does(searcher, alder, short_texts):
    walk = begin(searcher, (alder, FIRST), STEPS)
    steps, second = story(searcher, walk), walk.map.path[1]
    shown = {viewpoint: "v20" if viewpoint == second else viewpoint for viewpoint in alder.positions}
    other = with_embeddings(Building("other", alder.layout, alder.store.read_captions), alder, shown)
    changed = story(searcher, begin(searcher, (other, FIRST), STEPS))
    assert changed[0] == steps[0]
    assert changed[1][0] != pytest.approx(steps[1][0], abs=1e-4)


def test_the_viewpoints_ids_and_names_change_nothing(searcher, alder, short_texts):
    ids = {viewpoint: f"yellow-bed-{99 - number}" for number, viewpoint in enumerate(alder.positions)}
    viewpoints = [
        Viewpoint(id=ids[v], name="Yellow bedroom", position=position, neighbors=[ids[n] for n in alder.links[v]])
        for v, position in alder.positions.items()
    ]
    captions = {new: alder.captions(old) for old, new in ids.items()}
    other = Building("bedrooms", Layout(name="Bedrooms", viewpoints=viewpoints), lambda: captions)
    other = with_embeddings(other, alder, {new: old for old, new in ids.items()})
    renamed = replace(FIRST, path=(ids[FIRST.start],))
    steps = story(searcher, begin(searcher, (alder, FIRST), STEPS))
    assert story(searcher, begin(searcher, (other, renamed), STEPS)) == roughly(steps)


def test_adding_search_to_a_checkpoint_leaves_its_logits_as_they_were(released, released_folder, alder):
    settings = [f"init={released_folder}", "changes={search: {}}", "mix={r2r: 0, searches: 1}", "lora=null"]
    agent = first_agent(load_recipe("lite-stage2", settings), {}).eval()
    plain = replace(FIRST, instruction="find the bedroom with the yellow bed")  # restating leaves it as it is
    walks = [begin(each, (alder, plain), 4) for each in (released, agent)]
    sessions = [Session(each, [walk.map]) for each, walk in zip((released, agent), walks, strict=True)]
    runs = [run_steps(s, [w], lambda m, *_: m.candidates[1]) for s, w in zip(sessions, walks, strict=True)]
    compared = 0
    for [old], [new] in zip(*runs, strict=True):
        if len(old.probabilities) == len(new.probabilities):  # places to return to are new tokens, which all others see
            old_logits, new_logits = np.log(old.probabilities), np.log(new.probabilities)
            old_logits[0] -= released.config.stop_bias
            np.testing.assert_allclose(new_logits - new_logits[0], old_logits - old_logits[0], atol=1e-3)
            compared += 1
    assert compared
    assert 0 < new.confidence < 1


@pytest.mark.parametrize(("favourite", "name", "most"), [(" rug", "rug", 1), (" A", "bedroom", 1), (" F", "F", 0)])
def test_an_agent_that_would_repeat_itself_or_point_to_nothing_cannot(
    released, alder, monkeypatch, favourite, name, most
):
    agent = with_settings(released, released.config.model_copy(update={"search": SearchConfig()}))
    columns, token_logits = agent.vocabulary.tolist(), agent.token_logits
    spellings = [agent.tokenizer.encode(f" {each}") for each in ROOMS + THINGS]
    replaced = {token: "," for _, *rest in spellings for token in rest} | {first: favourite for first, *_ in spellings}

    def obsessed(states):
        logits = token_logits(states)
        for row in logits:
            if text := replaced.get(columns[row.argmax()]):
                row[columns.index(*agent.tokenizer.encode(text))] = row.max() + 1
        return logits

    def most_mentions():
        texts = (text for _, text in story(agent, begin(agent, (alder, FIRST), 2)))
        return max(len(re.findall(rf"(\[|, ){name}\b", text)) for text in texts)

    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", 16)
    monkeypatch.setattr(agent, "token_logits", obsessed)
    assert most_mentions() == most
    monkeypatch.setattr("evolvenav_model.engine.session.unavailable", lambda *_: [])
    assert most_mentions() > most


@pytest.mark.parametrize("ending", ["stopped", "out_of_steps"])
def test_a_follow_up_keeps_the_map_and_offers_visited_places_anew(alder, ending):
    walk = Walk(alder, "Find a bedroom.", "v05", 0.3, 4 if ending == "stopped" else 3, 99)
    walk.replay([*EARLIER.path, *["v08"] * (ending == "stopped")])
    first = walk.map
    visited = dict(first.visited)
    walk.follow_up("Go back.", 5)
    second, seen = walk.map, {there for here in EARLIER.path for there in alder.links[here]}
    assert (first.outcome, second.outcome, second.step, second.path) == (ending, None, 0, ["v08"])
    assert (second.earlier, second.heading_rad) == (first, pytest.approx(first.heading_rad))
    assert {candidate.viewpoint for candidate in second.candidates} == seen
    walk.take(walk.candidate("v05"))
    assert second.path == list(reversed(EARLIER.path))
    assert first.visited == visited


def test_it_searches_for_the_restated_goal_and_the_run_keeps_the_instruction(searcher, alder):
    walk, found = begin(searcher, (alder, FOLLOW_UP), 5), []
    for instruction in ("Not this one.", "Now I'm hungry.", "The other one.", "Good, stay there."):
        walk.follow_up(instruction, 5)
        search = searcher.prompt(walk.map).search
        found.append((search.names, search.repeats))
        assert walk.map.instruction == instruction
    assert found == [(["bedroom"], True), (["kitchen"], False), (["kitchen"], True), ([], False)]


@EPISODES
def test_it_decides_the_same_when_another_policy_calls_it(searcher, alder, short_texts, episode):
    agent = Agent(searcher)
    policy = SimpleNamespace(act=agent.act, perceives=agent.perceives)
    runs = (run_tasks(driver_for(each), [(alder, episode)], STEPS, explain=True)[0] for each in (agent, policy))
    batched, called = ([step.decision for step in run.steps] for run in runs)
    for ours, theirs in zip(batched, called, strict=True):
        assert (theirs.viewpoint, theirs.reasoning) == (ours.viewpoint, ours.reasoning)
        assert theirs.probabilities == pytest.approx(ours.probabilities, abs=1e-4)
