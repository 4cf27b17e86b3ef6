"""The baseline that `evolvenav bench` times computes what the product does."""

import pytest
import torch

from evolvenav_benchmarks import paper_loop
from evolvenav_benchmarks.subjects import plain, taught
from evolvenav_benchmarks.timings import time_training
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
    return new_agent(AgentConfig(backbone=tiny_backbone, scene_width=32), shipped.lexicon)


@pytest.fixture(scope="module")
def tasks(world):
    return [(world.building("alder"), world.episode("demo", "val_unseen", f"alder_{number}")) for number in range(2)]


def test_the_papers_loop_decides_and_says_the_same(agent, tasks, monkeypatch):
    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", 6)
    walks = [begin(agent, task, 3) for task in tasks]
    session, baseline = Session(agent, [walk.map for walk in walks]), plain(agent)
    for decisions in run_steps(session, walks, lambda run_map, *_: run_map.candidates[-1]):
        theirs = paper_loop.decide(baseline, [decision[:2] for decision in decisions])
        for (prompt, step, ours, *_), text, probabilities in zip(decisions, session.explain(), theirs, strict=True):
            assert probabilities == pytest.approx(ours, abs=1e-4)
            assert agent.tokenizer.decode(paper_loop.reason(baseline, prompt, step, 6)) == text


def test_the_papers_loop_has_the_same_gradients(agent, tasks):
    [rollout], text_targets = taught(agent, tasks[:1])
    assert text_targets
    weights = list(agent.parameters())
    ours = torch.autograd.grad(sum(Learner(agent)(collate(agent, [rollout], text_targets)).values()), weights)
    paper_loop.learn(plain(agent), rollout, text_targets, torch.autocast("cpu", enabled=False))
    torch.testing.assert_close([weight.grad for weight in weights], ours, atol=2e-3, rtol=1e-2)


def test_bench_reports_each_speedup_with_the_times_that_make_it(figures, monkeypatch):
    monkeypatch.setattr("evolvenav_benchmarks.timings.MAX_STEPS", 3)
    monkeypatch.setattr("evolvenav_benchmarks.suite.time_training", lambda twins, t, n: time_training(twins, t[:2], n))
    timed = figures("bench", "--size", 2)
    assert timed["step_speedup"] == pytest.approx(timed["step_baseline_median_ms"] / timed["step_median_ms"])
    assert timed["train_speedup"] == pytest.approx(timed["train_baseline_median_ms"] / timed["train_median_ms"])
    assert timed["eval_speedup"] == pytest.approx(timed["eval_baseline_ms"] / timed["eval_ms"])
    assert timed["step_passes"] < timed["step_tokens"]
