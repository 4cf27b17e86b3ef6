"""The baseline that `evolvenav bench` times computes what the product does."""

import pytest
import torch

from evolvenav_benchmarks import paper_loop
from evolvenav_benchmarks.subjects import plain, taught
from evolvenav_model.checkpoints.checkpoint import new_agent
from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_training.data.collate import collate
from evolvenav_training.evaluation.runner import begin
from evolvenav_training.losses import Learner


@pytest.fixture(scope="module")
def agent(shipped, tiny_backbone):
    torch.manual_seed(0)
    return new_agent(AgentConfig(backbone=tiny_backbone, scene_width=32, navillm={}), shipped.lexicon)


@pytest.fixture(scope="module")
def tasks(world):
    return [(world.building("alder"), world.episode("demo", "val_unseen", f"alder_{number}")) for number in range(2)]


def test_the_papers_loop_decides_and_says_the_same(agent, tasks, monkeypatch):
    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", 6)
    walks = [begin(agent, task, 3) for task in tasks]
    session, baseline = Session(agent, [walk.map for walk in walks]), plain(agent)
    for decisions in run_steps(session, walks, lambda run_map, *_: run_map.candidates[-1]):
        anew = [(baseline.prompt(decision.prompt.map), decision.step) for decision in decisions]
        theirs = paper_loop.decide(baseline, anew)
        for decision, text, alone, step in zip(decisions, session.explain(), theirs, anew, strict=True):
            probabilities, token_ids = paper_loop.decide_and_reason(baseline, *step, 6)
            assert alone == pytest.approx(decision.probabilities, abs=1e-4)
            assert probabilities == pytest.approx(alone, abs=1e-4)
            assert agent.tokenizer.decode(token_ids) == text


def test_the_papers_loop_has_the_same_gradients(agent, tasks):
    [rollout], text_targets = taught(agent, tasks[:1])
    assert text_targets
    weights = list(agent.parameters())
    ours = torch.autograd.grad(sum(Learner(agent)(collate(agent, [rollout], text_targets)).values()), weights)
    paper_loop.learn(plain(agent), rollout, text_targets, torch.autocast("cpu", enabled=False))
    torch.testing.assert_close([weight.grad for weight in weights], ours, atol=2e-3, rtol=1e-2)


def test_a_run_encodes_each_panorama_once(agent, tasks):
    encoded, walk = [], begin(agent, tasks[0], 4)
    with agent.scene.panorama.register_forward_hook(lambda module, inputs, tokens: encoded.append(len(tokens))):
        list(run_steps(Session(agent, [walk.map]), [walk], lambda run_map, *_: run_map.candidates[-1]))
    assert encoded == [1] * 4


def test_bench_reports_each_speedup_with_the_times_that_make_it(agent, figures, monkeypatch):
    monkeypatch.setattr("evolvenav_benchmarks.timings.MAX_STEPS", 3)
    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", 4)
    monkeypatch.setattr("evolvenav_benchmarks.suite.papers_agent", lambda _: new_agent(agent.config, agent.lexicon))
    timed = figures("bench", "--size", 2)
    for name in ("decision", "step", "undrafted_step", "train"):
        ratio = timed[f"{name}_baseline_median_ms"] / timed[f"{name}_median_ms"]
        assert timed[f"{name}_speedup"] == pytest.approx(ratio)
    assert timed["eval_speedup"] == pytest.approx(timed["eval_baseline_ms"] / timed["eval_ms"])


def test_the_shipped_agent_is_timed_with_no_ratio_against_another(figures, monkeypatch):
    monkeypatch.setattr("evolvenav_benchmarks.timings.MAX_STEPS", 3)
    timed = figures("bench", "--agent", "lite", "--size", 2)
    assert not [name for name in timed if "speedup" in name or "baseline" in name]
    assert timed["decision_median_ms"] < timed["step_median_ms"]
    assert timed["step_passes"] < timed["step_tokens"]
