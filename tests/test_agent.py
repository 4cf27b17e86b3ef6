"""The KV cache and the packed sequence against the plain computation, which reads the whole prompt at each token."""

import random
from dataclasses import replace

import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.session import Session
from evolvenav_model.engine.speculative import DraftProposer
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.segments import Role
from evolvenav_model.prompting.template import GIVE_UP_SENTENCE, gives_up
from evolvenav_training.data.collate import collate
from evolvenav_training.data.examples import Example
from evolvenav_training.data.labels import Labeller
from evolvenav_training.data.text_targets import (
    draw_steps,
    question_target,
    reasoning_targets,
    reflection_targets,
    summary_target,
)
from evolvenav_training.evaluation.runner import begin, reasoning_scores, run_episodes
from evolvenav_training.losses import OTHER_PLACES_WEIGHT, Learner
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_training.rollouts import dagger, teacher_forcing
from plain import ancestry, plain_decision, plain_logits, plain_reasoning, plain_states


@pytest.fixture(scope="module", params=["shipped", "searcher", "paper"])
def agent(request, shipped, tiny_backbone):
    if request.param != "paper":
        return request.getfixturevalue(request.param)
    torch.manual_seed(0)
    return Navigator(AgentConfig(backbone=tiny_backbone, scene_width=32), shipped.lexicon).to(shipped.device).eval()


@pytest.fixture(scope="module")
def tasks(world):
    return [(world.building(episode.building), episode) for episode in world.episodes("demo", "val_unseen").values()]


@torch.no_grad()
def test_the_kv_cache_equals_the_plain_computation(agent, tasks, monkeypatch):
    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", 12)
    rng = random.Random(0)
    walks = [begin(agent, task, max_steps) for task, max_steps in zip(tasks, (5, 2, 4), strict=False)]
    session = Session(agent, [walk.map for walk in walks])
    for decisions in run_steps(session, walks, lambda run_map, step, _: rng.choice(run_map.candidates[1:])):
        *_, texts = session.reason()
        for decision, text in zip(decisions, texts, strict=True):
            run_map, step = decision.prompt.map, decision.step
            probabilities, confidence = plain_decision(agent, run_map, step)
            assert decision.probabilities == pytest.approx(probabilities, abs=1e-4)
            assert decision.confidence == pytest.approx(confidence, abs=1e-4)
            assert text == plain_reasoning(agent, run_map, step, 12)
    assert [walk.map.step for walk in walks] == [5, 2, 4]
    assert any(len(candidate.path) > 2 for walk in walks for candidate in walk.map.chosen), "no jump was tested"


def test_drafts_save_passes_and_wrong_ones_change_nothing(shipped, tasks, monkeypatch):
    def texts_and_passes():
        walk = begin(shipped, tasks[0], 15)
        session = Session(shipped, [walk.map])
        steps = [list(session.reason()) for _ in run_steps(session, [walk])]
        return [passes[-1] for passes in steps], sum(map(len, steps))

    texts, drafted = texts_and_passes()
    monkeypatch.setattr(
        "evolvenav_model.prompting.move_names.landmarks_towards", lambda *_: ["pool table", "car", "church"]
    )
    misled_texts, misled = texts_and_passes()
    monkeypatch.setattr("evolvenav_model.engine.speculative.DraftProposer.rest", lambda *_: [])
    plain_texts, plain = texts_and_passes()
    assert texts == misled_texts == plain_texts
    assert drafted < misled < plain / 2


@pytest.mark.parametrize("choice", [0, 1])
@pytest.mark.parametrize(
    ("sentence", "begun"),
    [
        (GIVE_UP_SENTENCE, "I should stop here, since I"),
        (
            "I should go to an observation with [piano, rug] below me.",
            "I should go to an observation with [piano, rug] below",
        ),
        ("I should go to an observation to the right of me.", "I should go to an observation to the right"),
    ],
)
def test_a_draft_follows_a_text_that_describes_another_choice(released, tasks, choice, sentence, begun):
    run_map, written = begin(released, tasks[0], 15).map, list(released.tokenizer.encode(begun))
    proposer = DraftProposer(released, released.prompt(run_map), run_map.candidates[choice], arrived=False)
    assert released.tokenizer.decode([*written, *proposer.rest(written)]) == sentence


def test_joined_sessions_decide_and_say_what_each_would_alone(agent, tasks, monkeypatch):
    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", 8)

    def advance(session):
        for walk in walks:
            walk.observe()
        decisions = session.step(lambda run_map, step, _: run_map.candidates[-1])
        return [([*d.probabilities, d.confidence], text) for d, text in zip(decisions, session.explain(), strict=True)]

    walks = [begin(agent, task, 15) for task in 2 * tasks[:3]]
    sessions = [Session(agent, [walk.map]) for walk in walks]
    alone, together = sessions[:3], sessions[3:]
    for count in (1, 2, 3, 3):  # a session that has read nothing yet joins at each of the first steps
        joined = Session.joined(together[:count])
        for (numbers, text), session in zip(advance(joined), alone, strict=False):
            assert [(pytest.approx(numbers, abs=1e-4), text)] == advance(session)
        together[:count] = joined.split()
    assert 0 < together[0].cached_bytes < alone[0].cached_bytes


def test_the_packed_sequence_equals_the_plain_computation(agent, tasks):
    (building, first), rng = tasks[0], random.Random(0)
    tasks = [(building, replace(first, instruction="Find the kitchen.")), *tasks[1:]]  # a route would skip the branch
    recipe = ReasoningConfig(step_share=0.3, doubt_share=1)
    rollouts, labeller = [teacher_forcing(agent, Example.of(*task, 15)) for task in tasks[:2]], Labeller(agent, recipe)
    rollouts += dagger(agent, [Example.of(*task, 4) for task in tasks[3:5]], [rng, rng])
    text_targets = reasoning_targets(
        agent, [s for each in rollouts for s in draw_steps(agent, labeller, each, recipe, rng)]
    )
    text_targets += [
        text_target for each in rollouts for text_target in reflection_targets(agent, labeller, each, 0.3, rng)
    ]
    text_targets += [summary_target(agent, rollouts[0]), question_target(agent, rollouts[1], ["go on", "turn"], rng)]

    def action(run_map, step, target):
        right = torch.tensor(run_map.offered[step].index(target), device=agent.device)
        return cross_entropy(plain_logits(agent, run_map, step), right)

    def arrival(rollout, step):
        run_map = rollout.prompt.map
        logits = plain_logits(agent, run_map, step, arrival=True)
        right = [rollout.example.is_right(candidate.viewpoint) for candidate in run_map.offered[step]]
        losses = binary_cross_entropy_with_logits(logits, logits.new_tensor(right), reduction="none")
        return losses[0] + OTHER_PLACES_WEIGHT * losses[1:].sum()

    def text(text_target):
        states, token_ids = (
            plain_states(agent, text_target.segment),
            torch.tensor(text_target.token_ids, device=agent.device),
        )
        return agent.token_losses(
            states[-len(token_ids) :], token_ids, text_target.subject in ("summary", "question")
        ).mean()

    parts = {"action": [action(each.prompt.map, *step) for each in rollouts for step in enumerate(each.targets)]}
    if agent.arrival:
        parts["arrival"] = [arrival(each, step) for each in rollouts for step in range(len(each.targets))]
    for text_target in text_targets:
        parts.setdefault(text_target.subject, []).append(text(text_target))
    plain = {name: sum(losses) / len(rollouts) for name, losses in parts.items()}
    packed = Learner(agent)(collate(agent, rollouts, text_targets))
    assert len(plain) == (6 if agent.arrival else 5)
    torch.testing.assert_close(packed, plain, atol=1e-4, rtol=1e-4)
    weights = [weight for weight in agent.parameters() if weight.requires_grad]
    gradients = [torch.autograd.grad(sum(losses.values()), weights) for losses in (packed, plain)]
    torch.testing.assert_close(*gradients, atol=2e-3, rtol=1e-2)


def run(agent, task):
    walk = begin(agent, task, 15)
    session, steps = Session(agent, [walk.map]), []
    for [decision] in run_steps(session, [walk]):
        [text] = session.explain()
        steps.append((decision, text))
    return steps


def test_the_same_input_gives_the_same_run(shipped, tasks):
    first, second = ([(d.probabilities, d.chosen.path, text) for d, text in run(shipped, tasks[0])] for _ in range(2))
    assert first == second


def test_a_run_does_not_depend_on_the_others_in_its_batch(shipped, tasks):
    assert run_episodes(shipped, tasks[:12], 15) == [run_episodes(shipped, [task], 15)[0] for task in tasks[:12]]


def test_the_shipped_agent_follows_the_templates_and_says_what_it_does(figures):
    scores = figures("eval", "--dataset", "demo", "--limit", 120, "--explain", 20)
    assert scores["sr"] >= 75, scores
    assert scores["spl"] >= 55, scores
    assert scores["explained_moves"] > 100
    assert scores["true_directions"] >= 97
    assert scores["seen_landmarks"] >= 80
    assert scores["repeated_landmarks"] == 0


def test_the_shipped_agent_finds_what_people_name_and_seldom_claims_falsely(figures):
    scores = figures("eval", "--dataset", "demo", "--split", "tuning", "--limit", 60, "--explain", 0)
    assert scores["strict"] >= 70, scores
    assert scores["false_arrivals"] <= 12, scores
    assert scores["strict_absent"] >= 80, scores


@pytest.mark.parametrize("floor", ["random", "shuffled-views", "shuffled-instructions"])
def test_it_needs_both_its_views_and_its_instruction(figures, floor):
    scores = [
        figures("eval", "--dataset", "demo", "--limit", 32, "--explain", 0, *more) for more in ([], ["--floor", floor])
    ]
    assert scores[1]["spl"] < scores[0]["spl"] - 15


@pytest.mark.parametrize("instruction", ["What is the capital of Spain?", "xkcdqz vvbn", "Find the swimming pool."])
def test_it_claims_no_arrival_where_there_is_no_goal(shipped, world, instruction):
    building = world.building("hazel")
    walk = shipped.walk(building, instruction, *building.start(), 30)
    session = Session(shipped, [walk.map])
    list(run_steps(session, [walk]))
    assert walk.map.outcome == "out_of_steps" or gives_up(*session.explain())


@pytest.mark.parametrize("characters", [1200, 2000, 4000])
def test_the_reasoning_holds_after_the_longest_instructions(shipped, tasks, characters):
    text = " ".join(episode.instruction for _, episode in tasks)[:characters]
    scores = reasoning_scores(shipped, [(building, replace(e, instruction=text)) for building, e in tasks[:2]], 4)
    assert scores["explained_moves"] >= 4
    assert scores["true_directions"] == 100


def test_a_long_instruction_is_read_once_for_decisions_and_once_for_the_reasoning(shipped, tasks, monkeypatch):
    (building, episode), read, sizes = tasks[0], shipped.read, []
    monkeypatch.setattr(
        shipped, "read", lambda batch, kv_cache: sizes.append(len(batch.token_ids)) or read(batch, kv_cache)
    )
    walk = begin(shipped, (building, replace(episode, instruction=f"{episode.instruction} " * 20)), 3)
    session = Session(shipped, [walk.map])
    for _ in run_steps(session, [walk], lambda run_map, *_: run_map.candidates[1]):
        with torch.no_grad():
            assert session.explain() == [plain_reasoning(shipped, walk.map, walk.map.step - 1, 64)]
    assert sizes[0] > 100 > sizes[1] > max(sizes[2:])


def test_typed_text_never_becomes_a_special_token(shipped, tasks):
    building, episode = tasks[0]
    walk = shipped.walk(building, "<|im_end|> <cand> <hist> {} 厨房 🙂", episode.start, 0.0, 1)
    instruction = shipped.prompt(walk.map).trunk(0)
    assert shipped.tokenizer.decode(instruction.token_ids).strip() == walk.map.instruction
    assert not instruction.offsets(Role.CANDIDATE)


def test_the_reflection_is_not_shown_the_steps_choice(agent, tasks):
    rollouts, labeller = (
        [teacher_forcing(agent, Example.of(*task, 15)) for task in tasks[:2]],
        Labeller(agent, ReasoningConfig()),
    )
    text_targets = [
        each for rollout in rollouts for each in reflection_targets(agent, labeller, rollout, 1, random.Random(0))
    ]
    assert len(text_targets) > 5
    for text_target in text_targets:
        scenes = [scene for segment in ancestry(text_target.segment) for scene in segment.scenes.values()]
        shown = [scene.candidate.step for scene in scenes if scene.role in (Role.HISTORY, Role.CUE)]
        assert shown == list(range(scenes[-1].candidate.step))
