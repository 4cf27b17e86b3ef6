"""What `evolvenav bench` runs for each agent."""

from collections.abc import Sequence
from statistics import median

import torch
from peft import LoraConfig, get_peft_model

from evolvenav_benchmarks.subjects import papers_agent, plain, served
from evolvenav_benchmarks.timings import (
    UPDATE_EPISODES,
    Figures,
    Samples,
    learn,
    summarize,
    time_evaluation,
    time_steps,
    time_training,
)
from evolvenav_model.checkpoints.checkpoint import load_checkpoint
from evolvenav_model.engine.cpu_tuning import for_inference, tune_for_cpu
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.evaluation.runner import Task
from evolvenav_training.weights import trained, upcast

SENTENCE_TOKENS = 22  # a typical label's
TEACHING_PER_SIZE = 5  # episodes


def bench_lite(tasks: Sequence[Task], size: int) -> Figures:
    """The authors' loop cannot run this agent, so it has no baseline."""
    training = time_training(tune_for_cpu(load_checkpoint()), None, tasks[: 4 * size], UPDATE_EPISODES)
    agent = for_inference(load_checkpoint())
    steps = _step_figures(time_steps(agent, None, tasks[: 2 * size]))
    return steps | time_evaluation(agent, None, tasks[: 4 * size]) | training


def bench_papers_agent(tasks: Sequence[Task], size: int, shape: str | None) -> Figures:
    """A shape's random weights train through LoRA, since all 7B of them do not fit one GPU."""
    agent = tune_for_cpu(papers_agent(shape))
    untaught = time_steps(*served(agent), tasks[: size // 2], SENTENCE_TOKENS)
    figures = summarize("undrafted_step", untaught["step"], untaught["baseline_step"])
    lora = LoraConfig(r=128, lora_alpha=256, target_modules="all-linear")
    adapters = get_peft_model(agent.llm, lora) if shape else None
    upcast(agent)
    figures |= time_training(agent, plain(agent), tasks[:size], 1)
    _teach_the_template(agent, tasks[-TEACHING_PER_SIZE * size :])
    if adapters:
        adapters.merge_and_unload()
    twins = served(agent)
    return _step_figures(time_steps(*twins, tasks[: size // 2])) | time_evaluation(*twins, tasks[: size // 2]) | figures


def _step_figures(samples: Samples) -> Figures:
    figures = summarize("decision", samples["decision"], samples["baseline_decision"])
    figures |= summarize("step", samples["step"], samples["baseline_step"])
    counts = {"step_tokens": median(samples["tokens"]), "step_passes": median(samples["passes"])}
    return figures | counts | {"action_median_ms": figures["decision_median_ms"], "steps": len(samples["step"])}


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
