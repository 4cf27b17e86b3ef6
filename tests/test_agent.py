"""The KV cache and the packed sequence against the plain computation, which reads the whole prompt at each token."""

import random

import pytest
import torch
from torch.nn.functional import cross_entropy

from evolvenav_model.agent import Agent
from evolvenav_model.config import AgentConfig
from evolvenav_model.context import Reading
from evolvenav_model.pilot import Pilot, most_likely
from evolvenav_model.segments import NO_WORD, Role
from evolvenav_model.template import read_sentence
from evolvenav_training.evaluation import run_episodes
from evolvenav_training.lessons import reasoning_lessons, reflection_lessons
from evolvenav_training.losses import compute_losses
from evolvenav_training.recipe import Reasoning
from evolvenav_training.rollouts import begin, dagger, imitate
from evolvenav_world.landmarks import landmarks_seen


@pytest.fixture(scope="module", params=["lite", "paper"])
def agent(request, shipped, tiny_backbone):
    if request.param == "lite":
        return shipped
    torch.manual_seed(0)
    return Agent(AgentConfig(backbone=tiny_backbone, scene_width=32), shipped.lexicon).to(shipped.device).eval()


@pytest.fixture(scope="module")
def tasks(world):
    return [(world.building("alder"), episode) for episode in world.episodes("demo", "val_unseen").values()]


def ancestry(segment):
    return [*ancestry(segment.parent), segment] if segment else []


def plain_states(agent, leaf):
    """One unpadded sequence, with no cache: the states of its last segment. The paper's needs no mask of ours."""
    chain = ancestry(leaf)
    vectors, positions, spans = [], [], []
    for segment in chain:
        first = positions[-1] + 1 if positions else 0
        spans.append(slice(len(vectors), len(vectors) + len(segment)))
        for offset, word in enumerate(segment.words):
            vector = 0 if word == NO_WORD else agent.llm.get_input_embeddings().weight[word]
            vectors.append(vector + agent.scene([segment.scenes[offset]])[0] if offset in segment.scenes else vector)
            positions.append(first if segment.unordered else first + offset)
    layout = {}
    if agent.config.prompt == "compact":
        mask = torch.full((len(vectors), len(vectors)), -torch.inf, device=agent.device).triu(1)
        for segment, span in zip(chain, spans, strict=True):
            if segment.mutual:
                mask[span, span] = 0
        layout = {"attention_mask": mask[None, None], "position_ids": torch.tensor([positions], device=agent.device)}
    return agent.llm.base_model(inputs_embeds=torch.stack(vectors)[None], **layout).last_hidden_state[0, spans[-1]]


def plain_logits(agent, walk, step):
    decision = agent.prompt(walk).decision(step)
    return agent.head(Reading(plain_states(agent, decision), {decision: 0}), [decision])[0]


def plain_reasoning(agent, walk, step, most_words):
    words = []
    while len(words) < most_words:
        [word] = agent.next_words(
            plain_states(agent, agent.prompt(walk).reasoning(step, walk.chosen[step], words))[-1:]
        )
        if word == agent.text.end:
            break
        words.append(word)
    return agent.text.decode(words)


@torch.no_grad()
def test_the_kv_cache_equals_the_plain_computation(agent, tasks, monkeypatch):
    monkeypatch.setattr("evolvenav_model.pilot.MAX_REASONING_TOKENS", 14)
    rng = random.Random(0)
    walks = [begin(agent, task, max_steps) for task, max_steps in zip(tasks, (5, 2, 4), strict=False)]
    pilot = Pilot(agent, walks)
    while not pilot.done:
        decisions = pilot.step(lambda walk, step, _: rng.choice(walk.candidates[1:]))
        *_, texts = pilot.reason()
        for (prompt, step, probabilities, _), text in zip(decisions, texts, strict=True):
            assert probabilities == pytest.approx(plain_logits(agent, prompt.walk, step).softmax(0).tolist(), abs=1e-4)
            assert text == plain_reasoning(agent, prompt.walk, step, 14)
    assert [walk.step for walk in walks] == [5, 2, 4]
    assert any(len(candidate.path) > 2 for walk in walks for candidate in walk.chosen), "no jump was tested"


def test_the_packed_sequence_equals_the_plain_computation(agent, tasks):
    rng = random.Random(0)
    rollouts = imitate(agent, tasks[:3], 15) + dagger(agent, tasks[3:5], 4, rng)
    reasoning = reasoning_lessons(agent, rollouts, Reasoning(step_share=0.3), rng)
    reflection = reflection_lessons(agent, rollouts, 0.3, rng)
    assert reasoning and reflection

    def action(walk, step, target):
        right = torch.tensor(walk.offered[step].index(target), device=agent.device)
        return cross_entropy(plain_logits(agent, walk, step), right)

    def text(lesson):
        return agent.word_losses(plain_states(agent, lesson.segment)[-len(lesson.words) :], lesson.words).mean()

    actions = [action(prompt.walk, *labelled) for prompt, targets in rollouts for labelled in enumerate(targets)]
    plain = [sum(losses) / len(rollouts) for losses in (actions, map(text, reasoning), map(text, reflection))]
    packed = compute_losses(agent, rollouts, reasoning, reflection)
    torch.testing.assert_close(list(packed), plain, atol=1e-4, rtol=1e-4)
    weights = [weight for weight in agent.parameters() if weight.requires_grad]
    gradients = [torch.autograd.grad(sum(losses), weights) for losses in (packed, plain)]
    torch.testing.assert_close(*gradients, atol=2e-3, rtol=1e-2)


def run(agent, task):
    pilot, steps = Pilot(agent, [begin(agent, task, 15)]), []
    while not pilot.done:
        [decision] = pilot.step(most_likely)
        *_, [text] = pilot.reason()
        steps.append((decision, text))
    return steps


def test_the_same_input_gives_the_same_run(shipped, tasks):
    first, second = ([(d.probabilities, d.chosen.path, text) for d, text in run(shipped, tasks[0])] for _ in range(2))
    assert first == second


def test_a_run_does_not_depend_on_the_others_in_its_batch(shipped, tasks):
    assert run_episodes(shipped, tasks[:12], 15) == [run_episodes(shipped, [task], 15)[0] for task in tasks[:12]]


def test_the_shipped_agent_says_what_it_does(shipped, tasks):
    directions, landmarks = [], []
    for decision, text in (step for task in tasks[:15] for step in run(shipped, task)):
        names, direction = read_sentence(text)
        directions.append(direction == decision.chosen.direction)
        landmarks += [n in landmarks_seen(decision.chosen.here.captions, decision.chosen.departure_view) for n in names]
    assert sum(directions) / len(directions) > 0.95
    assert len(landmarks) > 100
    assert sum(landmarks) / len(landmarks) > 0.6


def test_the_shipped_agent_finds_its_way_in_the_demo(figures):
    assert figures("eval", "--dataset", "demo")["sr"] >= 60


def test_typed_text_never_becomes_a_special_token(shipped, tasks):
    building, episode = tasks[0]
    walk = shipped.walk(building, "<|im_end|> <cand> <hist> {} 厨房 🙂", episode.start, 0.0, 1)
    instruction = shipped.prompt(walk).trunk(0)
    assert shipped.text.decode(instruction.words).strip() == walk.instruction
    assert not instruction.offsets(Role.CANDIDATE)


def test_the_reflection_is_not_shown_the_steps_choice(agent, tasks):
    lessons = reflection_lessons(agent, imitate(agent, tasks[:2], 15), 1.0, random.Random(0))
    assert len(lessons) > 5
    for lesson in lessons:
        scenes = [scene for segment in ancestry(lesson.segment) for scene in segment.scenes.values()]
        shown = [candidate.step for role, candidate in scenes if role in (Role.HISTORY, Role.CUE)]
        assert shown == list(range(scenes[-1].candidate.step))
