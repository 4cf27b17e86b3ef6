"""Free requests in generated houses: what is written, what the expert does, and training on them."""

import json
import math
import re
from dataclasses import replace
from random import Random

import pytest
import torch

from evolvenav_model.checkpoints.checkpoint import load_checkpoint, own_weights, save_checkpoint
from evolvenav_model.prompting.template import gives_up, read_sentence
from evolvenav_training.data.labels import Labeller
from evolvenav_training.data.searches import SearchHouse
from evolvenav_training.evaluation.runner import begin
from evolvenav_training.lessons import sample_lessons
from evolvenav_training.recipe import ReasoningConfig, load_recipe
from evolvenav_training.rollouts import dagger, teacher_forcing
from evolvenav_training.trainer import Trainer
from evolvenav_world.houses import generate_house
from evolvenav_world.instructions.free import KINDS

MAX_STEPS = 99


@pytest.fixture(scope="module")
def examples():
    house = SearchHouse(generate_house(1001, 2))
    return list(filter(None, (house.example(Random(seed), MAX_STEPS, 0, route_share=0.15) for seed in range(300))))


def of_kind(examples, *kinds):
    """First instructions alone."""
    chosen = [example for example in examples if example.episode.kind in kinds and not example.episode.earlier]
    assert len(chosen) > 5
    return chosen


def rooms(example, viewpoints):
    return {example.truth.home.room_of[viewpoint] for viewpoint in viewpoints}


def test_every_kind_is_written_with_a_path_that_leads_to_its_goals(examples, released):
    assert {example.episode.kind for example in examples} >= {*KINDS, "route"} - {"nonsense", "need"}
    for example in examples:
        episode = example.episode
        assert not set("(|){}") & set(episode.instruction)
        assert len(example.building.edges_of(episode.path)) == len(episode.path) - 1
        assert set(example.aim) <= set(episode.goals)
        assert (episode.kind in ("absent", "nonsense")) == (not episode.goals) == (not example.aim), episode
        assert not episode.goals or episode.path[-1] in example.aim
        run_map = begin(released, (example.building, episode), 1).map
        assert run_map.viewpoint == episode.start
        assert math.cos(run_map.heading_rad - episode.heading_rad) == pytest.approx(1)


def test_a_goal_lies_in_a_room_that_holds_what_is_named(examples):
    checked = 0
    for example in of_kind(examples, "room", "listed", "looks", "unlisted"):
        if named := [each for each in example.truth.referents.values() if each.is_goal]:
            holding = {example.truth.home.room_holding(thing) for each in named for thing in each.things}
            holding.update(*(each.rooms for each in named))
            assert rooms(example, example.episode.goals) <= holding, example.episode
            checked += 1
    assert checked > 50


def test_an_absent_goal_names_something_that_the_house_lacks(examples):
    for example in of_kind(examples, "absent"):
        assert any(not (each.things or each.rooms) for each in example.truth.referents.values()), example.episode


def test_the_expert_enters_every_room_before_it_gives_up(searcher, examples):
    for example in of_kind(examples, "absent")[:6]:
        prompt = teacher_forcing(searcher, example).prompt
        assert prompt.map.outcome == "stopped"
        assert rooms(example, prompt.map.path) == rooms(example, example.building.positions)
        assert gives_up(Labeller(searcher, ReasoningConfig()).label(example, prompt, prompt.map.chosen[-1]))


def test_the_expert_looks_everywhere_for_a_doubtful_goal_and_returns_to_it(searcher, examples):
    doubtful = [example for example in examples if example.truth.thorough]
    run_maps = [teacher_forcing(searcher, example).prompt.map for example in doubtful]
    for example, run_map in zip(doubtful, run_maps, strict=True):
        assert rooms(example, run_map.visited) == rooms(example, example.building.positions)
        assert run_map.outcome == "stopped"
    returned = [m.viewpoint in m.path[:-1] and e.is_right(m.viewpoint) for e, m in zip(doubtful, run_maps, strict=True)]
    assert sum(returned) > len(doubtful) / 2  # it can return only to a place that matched well enough to be offered


def test_the_expert_walks_to_a_plain_goal_and_its_labels_can_be_written(searcher, examples):
    labeller = Labeller(searcher, ReasoningConfig())
    for example in [each for each in examples if each.aim and not each.truth.thorough][:60]:
        prompt = teacher_forcing(searcher, example).prompt
        assert (prompt.map.outcome, prompt.map.viewpoint in example.aim) == ("stopped", True), example.episode
        for chosen in prompt.map.chosen:
            label = labeller.label(example, prompt, chosen)
            landmarks, direction = read_sentence(prompt.spell_out(label))
            assert searcher.can_write(searcher.tokenizer.encode(label)), label
            assert (direction, len(set(landmarks)), gives_up(label)) == (chosen.direction, len(landmarks), False)


def test_a_blind_walk_is_the_same_wherever_the_goal_is(searcher, examples):
    found = [replace(example, max_steps=4) for example in of_kind(examples, "listed")[:4]]
    moved = [replace(example, aim=(example.episode.start,)) for example in found]

    def paths(some, blind):
        return [
            each.prompt.map.path for each in dagger(searcher.eval(), some, list(map(Random, range(4))), blind=blind)
        ]

    assert paths(found, blind=True) == paths(moved, blind=True)
    assert paths(found, blind=False) != paths(moved, blind=False)


def test_the_search_recipe_trains_a_checkpoint_that_did_not_search(tiny_backbone, tmp_path):
    small = ["houses=1", "batch_episodes=4", "house_steps=8", "precision=float32", "held_out_buildings=0", "workers=0"]
    small += ["mix={r2r: 0, reverie: 0, dialogs: 0, cvdn: 0, written: 0, houses: 0, searches: 1}", "late_mix=null"]
    agent = [f"agent.backbone={tiny_backbone}", "agent.layers=2"]
    start = Trainer(load_recipe("lite-stage1", [*small, *agent, "iterations=1", f"out={tmp_path / 'start'}"])).train()
    settings = [f"init={start}", "iterations=6", "optimizer.warmup_iterations=0", f"out={tmp_path / 'search'}"]
    checkpoint = Trainer(load_recipe("lite-search-stage1", [*small, *settings])).train()
    rows = [json.loads(line) for line in (checkpoint.parent / "metrics.jsonl").read_text().splitlines()]
    assert len(rows) == 6
    assert all(0 < row[loss] < math.inf for row in rows for loss in ("action", "arrival"))
    assert any(row["dagger"] for row in rows)
    assert any(row["reasoning"] for row in rows)
    evidence = load_checkpoint(checkpoint).evidence
    assert all(weight.any() for weight in evidence.parameters())


def test_the_branch_recipe_teaches_the_match_branch_and_changes_nothing_else(searcher, tmp_path):
    save_checkpoint(
        searcher, start := tmp_path / "start", searcher.config, [], "float16", own_weights(searcher).items()
    )
    settings = [f"init={start}", f"out={tmp_path / 'branch'}", "houses=1", "batch_episodes=4", "house_steps=8"]
    trainer = Trainer(load_recipe("lite-search-branch", [*settings, "iterations=40", "optimizer.warmup_iterations=0"]))
    first = trainer.builder.prepare([(0, 0)])
    losses = [trainer.replica.learner(*first)["action"].item()]
    before, after = own_weights(load_checkpoint(start)), own_weights(load_checkpoint(trainer.train()))
    losses.append(trainer.replica.learner(*first)["action"].item())
    assert losses[1] < 0.8 * losses[0]
    assert {name.partition(".")[0] for name in before if not torch.equal(before[name], after[name])} == {"branch"}


def test_a_searching_agents_samples_spell_out_its_pointers(searcher, examples):
    samples = list(sample_lessons(searcher.eval(), Labeller(searcher, ReasoningConfig()), examples))
    texts = [text for each in samples for text in (each["label"], *(each["reflection"] or {}).get("outputs", ()))]
    assert len(texts) > len(samples) >= 3
    assert not any(re.search(r"[\[ ][A-H][,\]]", text) for text in texts)
