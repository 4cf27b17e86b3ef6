"""Steps, evaluation and training, each timed in turn with the baseline, if there is one, on the same episodes."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch

from evolvenav_benchmarks import paper_loop
from evolvenav_benchmarks.subjects import taught
from evolvenav_model.engine.session import Chooser, Session, most_likely
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.modeling.backbone import fast_precision
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_training.data.collate import collate
from evolvenav_training.evaluation.runner import Task, begin
from evolvenav_training.losses import Learner
from evolvenav_training.weights import trained
from evolvenav_world.env.run_map import RunMap

Figures = dict[str, float]
Samples = dict[str, list[float]]
MAX_STEPS = 15
UPDATE_EPISODES = 8  # the paper's, on each GPU


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - began


def summarize(name: str, product_s: Sequence[float], baseline_s: Sequence[float]) -> Figures:
    figures = {f"{name}_speedup": float(np.median(baseline_s) / np.median(product_s))} if baseline_s else {}
    for side, samples in (("", product_s), ("baseline_", baseline_s)):
        if samples:
            median, p95 = np.percentile(samples, (50, 95)) * 1000
            figures |= {f"{name}_{side}median_ms": float(median), f"{name}_{side}p95_ms": float(p95)}
    return figures


def _chooser(agent: Navigator, tasks_by_map: Mapping[RunMap, Task]) -> Chooser:
    """The paper's agent has not learned to navigate, so it is led along the reference paths."""
    if not agent.config.navillm:
        return most_likely
    paths = {run_map: [*episode.path[1:], episode.path[-1]] for run_map, (_, episode) in tasks_by_map.items()}
    return lambda run_map, step, _: run_map.candidate(paths[run_map][step])


def _replayed(agent: Navigator, task: Task, choices: Sequence[str]) -> Prompt:
    walk = begin(agent, task, MAX_STEPS)
    for viewpoint in choices:
        walk.take(walk.candidate(viewpoint))
    return agent.prompt(walk.map)


def time_steps(
    product: Navigator, baseline: Navigator | None, tasks: Sequence[Task], most_passes: int | None = None
) -> Samples:
    """At batch 1: each decision alone, and with its reasoning. The first episode's first step is a warm-up."""
    samples: Samples = defaultdict(list)
    for task in tasks:
        walk = begin(product, task, MAX_STEPS)
        session, lengths = Session(product, [walk.map]), []
        steps = run_steps(session, [walk], _chooser(product, {walk.map: task}))
        while not session.done:
            texts: list[list[str]] = []
            samples["decision"].append(decision_s := seconds(steps.__next__))
            samples["step"].append(decision_s + seconds(partial(texts.extend, islice(session.reason(), most_passes))))
            # A text that is cut off may not encode to the tokens that were written.
            lengths.append(len(texts) if most_passes else len(product.tokenizer.encode(texts[-1][0])) + 1)
            samples["passes"].append(len(texts))
        samples["tokens"] += lengths
        if baseline:
            choices = [chosen.viewpoint for chosen in walk.map.chosen]
            deciding, reasoning = (_replayed(baseline, task, choices) for _ in range(2))
            for step, tokens in enumerate(lengths):
                whole_step = partial(paper_loop.decide_and_reason, baseline, reasoning, step, tokens)
                samples["baseline_decision"].append(seconds(partial(paper_loop.decide, baseline, [(deciding, step)])))
                samples["baseline_step"].append(seconds(whole_step))
    return defaultdict(list, {name: values[1:] for name, values in samples.items()})


def time_evaluation(product: Navigator, baseline: Navigator | None, tasks: Sequence[Task]) -> Figures:
    """Without reasoning, in one batch against batches of 2. Times are for an episode."""
    walks = [begin(product, task, MAX_STEPS) for task in tasks]
    maps = [walk.map for walk in walks]
    steps = run_steps(Session(product, maps), walks, _chooser(product, dict(zip(maps, tasks, strict=True))))
    figures = {"eval_ms": 1000 * seconds(partial(list, steps)) / len(tasks)}
    if not baseline:
        return figures
    choices = ([chosen.viewpoint for chosen in run_map.chosen] for run_map in maps)
    prompts = list(map(partial(_replayed, baseline), tasks, choices))

    def in_pairs() -> None:
        for pair in (prompts[first : first + 2] for first in range(0, len(prompts), 2)):
            for step in range(max(prompt.map.step for prompt in pair)):
                paper_loop.decide(baseline, [(prompt, step) for prompt in pair if step < prompt.map.step])

    baseline_ms = 1000 * seconds(in_pairs) / len(tasks)
    return figures | {"eval_baseline_ms": baseline_ms, "eval_speedup": baseline_ms / figures["eval_ms"]}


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


def time_training(
    product: Navigator, baseline: Navigator | None, tasks: Sequence[Task], batch_episodes: int
) -> Figures:
    """Imitation, with reasoning at half of the steps. Times are for an episode.

    Both sides update every 8 episodes, at a rate of 0, so the weights stay. The first update is a warm-up.
    """
    optimizer = torch.optim.AdamW(trained(product).values(), lr=0.0, fused=True)

    def update(way: Callable[[Sequence[Task]], None], size: int, group: Sequence[Task]) -> None:
        for first in range(0, len(group), size):
            way(group[first : first + size])
        optimizer.step()
        optimizer.zero_grad()

    product_s, baseline_s = [], []
    for group in [tasks[:1], *(tasks[n : n + UPDATE_EPISODES] for n in range(0, len(tasks), UPDATE_EPISODES))]:
        product_s.append(seconds(partial(update, partial(learn, product), batch_episodes, group)) / len(group))
        if baseline:
            baseline_s.append(seconds(partial(update, partial(_learn_as_the_paper, baseline), 1, group)) / len(group))
    return summarize("train", product_s[1:], baseline_s[1:])
