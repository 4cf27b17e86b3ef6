"""Shows the method at one step: the label, the agent's own reasoning as a label, and its reflection."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from random import Random
from typing import Any

import torch

from evolvenav_model.engine.prefix_cache import PrefixCache
from evolvenav_model.engine.session import decide, decode, most_likely
from evolvenav_model.lesson import Fate, Lesson, Reflection
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.policy import choice_name
from evolvenav_training.data.examples import Example
from evolvenav_training.data.labels import Labeller
from evolvenav_training.data.text_targets import can_enrich, draw_pair, reflection_target
from evolvenav_training.evaluation.reflection import verdict_probabilities
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_training.rollouts import Rollout, expert_target, teacher_forcing
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.env.run_map import Candidate, RunMap

SAMPLED_EPISODES = 3


def sample_lessons(agent: Navigator, labeller: Labeller, examples: Sequence[Example]) -> Iterator[dict[str, Any]]:
    """For a training log: the first and the last step of some of the expert's walks."""
    for example in [each for each in examples if each.source != "spoken"][:SAMPLED_EPISODES]:
        rollout = teacher_forcing(agent, example)
        for target in dict.fromkeys((rollout.targets[0], rollout.targets[-1])):
            if label := labeller.label(example, rollout.prompt, target):
                lesson = _lesson(agent, labeller, rollout, target, label)
                yield {"instruction": example.episode.instruction, "step": target.step} | asdict(lesson)


def lesson_in_run(agent: Navigator, building: Building, episode: Episode, run_map: RunMap, taken: str | None) -> Lesson:
    """At the map's present step. The target is the viewpoint `taken` or, without one, the expert's."""
    example = Example.of(building, replace(episode, path=episode.path_to_goal(building)), run_map.max_steps)
    example = example if episode.goals else replace(example, aim=())
    prompt, path, walked = agent.prompt(run_map), example.episode.path, len(run_map.path)
    candidates = prompt.candidates(run_map.step)
    on_path = tuple(run_map.path) == path[:walked] and walked < len(path)
    there = taken or (path[walked] if on_path else None)
    target = run_map.candidate(there) if there else expert_target(agent, example, run_map, candidates)
    labeller = Labeller(agent, ReasoningConfig())
    label = labeller.label(example, prompt, target)
    assert label  # only a file of free-form labels can lack one
    return replace(_lesson(agent, labeller, Rollout(example, prompt), target, label), from_expert=taken is None)


@torch.no_grad()
def _lesson(agent: Navigator, labeller: Labeller, rollout: Rollout, target: Candidate, label: str) -> Lesson:
    prompt, prefix_cache = rollout.prompt, PrefixCache(agent.read)
    [decision] = decide(agent, prefix_cache, [(prompt, target.step)], most_likely)
    *_, [own] = decode(agent, prefix_cache, [decision])
    fate: Fate = "kept" if can_enrich(agent, own, label) else "unusable_text"
    reflection = None
    if pair := draw_pair(labeller, rollout, target, Random(f"{target.step} {target.path}")):
        asked = reflection_target(agent, rollout, target.step, pair)
        [probabilities] = verdict_probabilities(agent, prefix_cache, [asked]).tolist()
        reflection = Reflection([prompt.spell_out(text) for _, text in pair.outputs], pair.right, probabilities)
    return Lesson(
        target=choice_name(target),
        from_expert=True,
        label=prompt.spell_out(label),
        choice=choice_name(decision.chosen),
        own=prompt.spell_out(own),
        fate=fate if decision.chosen is target else "wrong_action",
        reflection=reflection,
    )
