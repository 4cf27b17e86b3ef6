"""Steps, evaluation and training, each timed in turn with the baseline on the same episodes."""

import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from evolvenav_benchmarks import paper_loop
from evolvenav_benchmarks.subjects import Twins, taught
from evolvenav_model.engine.session import Session, most_likely
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.modeling.backbone import fast_precision
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_training.data.collate import collate
from evolvenav_training.evaluation.runner import Task, begin, run_episodes
from evolvenav_training.losses import Learner
from evolvenav_training.weights import trained

Figures = dict[str, float]
MAX_STEPS = 15
UPDATE_EPISODES = 8  # the paper's, on each GPU


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - began


def _compare(name: str, product_s: Sequence[float], baseline_s: Sequence[float]) -> Figures:
    figures = {f"{name}_speedup": float(np.median(baseline_s) / np.median(product_s))}
    for side, samples in (("", product_s), ("baseline_", baseline_s)):
        median, p95 = np.percentile(samples, (50, 95)) * 1000
        figures |= {f"{name}_{side}median_ms": float(median), f"{name}_{side}p95_ms": float(p95)}
    return figures


def _replayed(agent: Navigator, task: Task, viewpoints: Sequence[str]) -> Prompt:
    """The baseline's head is untrained, so it is led along the product's choices."""
    walk = begin(agent, task, MAX_STEPS)
    for viewpoint in viewpoints:
        walk.take(walk.candidate(viewpoint))
    return agent.prompt(walk.map)


def time_steps(twins: Twins, tasks: Sequence[Task], follow_reference: bool) -> Figures:
    """One decision and its whole reasoning, at batch 1. The first episode is a warm-up."""
    rows = []
    for number, task in enumerate(tasks):
        walk, path = begin(twins.product, task, MAX_STEPS), [*task[1].path[1:], task[1].path[-1]]
        session, texts = Session(twins.product, [walk.map]), list[list[str]]()
        steps = run_steps(session, [walk], _along(path) if follow_reference else most_likely)
        while not session.done:
            action_s, known = seconds(steps.__next__), len(texts)
            step_s = action_s + seconds(partial(texts.extend, session.reason()))
            prompt = _replayed(twins.baseline, task, [chosen.viewpoint for chosen in walk.map.chosen])
            tokens = len(twins.product.tokenizer.encode(texts[-1][0])) + 1
            baseline_s = seconds(partial(paper_loop.decide, twins.baseline, [(prompt, walk.map.step - 1)]))
            baseline_s += seconds(partial(paper_loop.reason, twins.baseline, prompt, walk.map.step - 1, tokens))
            rows += [(step_s, baseline_s, 1000 * action_s, tokens, len(texts) - known)] if number else []
    product_s, baselines_s, *others = np.array(rows).T
    medians = zip(("action_median_ms", "step_tokens", "step_passes"), np.median(others, 1).tolist(), strict=True)
    return _compare("step", product_s, baselines_s) | dict(medians) | {"steps": len(rows)}


def _along(path: Sequence[str]) -> Callable:
    return lambda run_map, step, probabilities: run_map.candidate(path[step])


def time_evaluation(twins: Twins, tasks: Sequence[Task]) -> Figures:
    """Without reasoning, against batches of 2. Times are for an episode."""
    walks = [begin(twins.product, task, MAX_STEPS) for task in tasks]
    session = Session(twins.product, [walk.map for walk in walks])
    list(run_steps(session, walks))

    def baseline() -> None:
        for first in range(0, len(tasks), 2):
            pair = zip(tasks[first : first + 2], walks[first : first + 2], strict=True)
            prompts = [_replayed(twins.baseline, task, [c.viewpoint for c in walk.map.chosen]) for task, walk in pair]
            for step in range(max(prompt.map.step for prompt in prompts)):
                paper_loop.decide(twins.baseline, [(prompt, step) for prompt in prompts if step < prompt.map.step])

    product_s, baseline_s = seconds(partial(run_episodes, twins.product, tasks, MAX_STEPS)), seconds(baseline)
    per_episode = {"eval_ms": 1000 * product_s / len(tasks), "eval_baseline_ms": 1000 * baseline_s / len(tasks)}
    return {"eval_speedup": baseline_s / product_s} | per_episode


def _autocast(agent: Navigator) -> torch.autocast:
    return torch.autocast(agent.device.type, torch.bfloat16, enabled=fast_precision() == "bfloat16")


def learn(agent: Navigator, tasks: Sequence[Task], step_share: float = 0.5) -> None:
    """The product's way: one pass over the packed episodes."""
    batch = collate(agent, *taught(agent, tasks, step_share))
    with _autocast(agent):
        losses = Learner(agent).train()(batch)
    torch.stack(list(losses.values())).sum().backward()
    agent.eval()


def _learn_as_the_paper(agent: Navigator, tasks: Sequence[Task]) -> None:
    [rollout], text_targets = taught(agent, tasks)
    paper_loop.learn(agent.train(), rollout, text_targets, _autocast(agent))
    agent.eval()


def time_training(twins: Twins, tasks: Sequence[Task], batch_episodes: int) -> Figures:
    """Imitation, with reasoning at half of the steps, at training's default precision. Times are for an episode.

    Both sides update every 8 episodes, at a rate of 0, so the weights stay. The first update is a warm-up.
    """

    def update(
        agent: Navigator, optimizer: torch.optim.Optimizer, way: Callable, size: int, group: Sequence[Task]
    ) -> None:
        for first in range(0, len(group), size):
            way(agent, group[first : first + size])
        optimizer.step()
        optimizer.zero_grad()

    weights = dict.fromkeys(weight for agent in twins for weight in trained(agent).values())
    optimizer = torch.optim.AdamW(weights, lr=0.0, fused=True)
    sides = (partial(update, twins.product, optimizer, learn, batch_episodes),)
    sides += (partial(update, twins.baseline, optimizer, _learn_as_the_paper, 1),)  # type: ignore[assignment]
    groups = [tasks[:1], *(tasks[first : first + UPDATE_EPISODES] for first in range(0, len(tasks), UPDATE_EPISODES))]
    rows = [[seconds(partial(side, group)) / len(group) for side in sides] for group in groups]
    return _compare("train", *np.array(rows[1:]).T)
