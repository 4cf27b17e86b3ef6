"""What `evolvenav bench` runs for each agent."""

from collections.abc import Sequence

import torch
from peft import LoraConfig, get_peft_model

from evolvenav_benchmarks.subjects import Twins, lite, plain, with_papers_prompt
from evolvenav_benchmarks.timings import UPDATE_EPISODES, Figures, learn, time_evaluation, time_steps, time_training
from evolvenav_model.engine.cpu_tuning import for_inference, tune_for_cpu
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.evaluation.runner import Task
from evolvenav_training.weights import trained, upcast

TEMPLATE_EPISODES = 40


def bench_lite(tasks: Sequence[Task], size: int) -> Figures:
    twins = lite()
    training = time_training(twins, tasks[: 4 * size], UPDATE_EPISODES)
    for_inference(twins.product)
    steps = time_steps(twins, tasks[: size + 1], follow_reference=False)
    return steps | time_evaluation(twins, tasks[: 8 * size]) | training


def bench_papers_prompt(tasks: Sequence[Task], size: int, shape: str | None) -> Figures:
    """A shape's random weights train through LoRA, since all 7B of them do not fit one GPU."""
    agent = tune_for_cpu(with_papers_prompt(shape))
    adapters = (
        get_peft_model(agent.llm, LoraConfig(r=128, lora_alpha=256, target_modules="all-linear")) if shape else None
    )
    upcast(agent)
    figures = time_training(Twins(agent, plain(agent)), tasks[: 2 * size], 1)
    _teach_the_template(agent, tasks[-TEMPLATE_EPISODES:])
    if adapters:
        adapters.merge_and_unload()
    baseline = plain(agent)
    return time_steps(Twins(for_inference(agent), baseline), tasks[: size // 2 + 1], follow_reference=True) | figures


def _teach_the_template(agent: Navigator, tasks: Sequence[Task]) -> None:
    """Drafts save passes only for a model that writes the template, as every trained agent does."""
    optimizer = torch.optim.AdamW(
        trained(agent).values(), lr=1e-4 if agent.config.dtype == "bfloat16" else 3e-4, fused=True
    )
    for task in tasks:
        learn(agent, [task], step_share=1.0)
        torch.nn.utils.clip_grad_norm_(trained(agent).values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
