"""The paper's network against values recorded from its authors' code, with seeded weights and features.

Where a recorded value comes from one of their faults, a test leaves it out, or says how it puts the fault back.
"""

import json
import re
import shutil
import zlib
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from transformers import LlamaConfig

from evolvenav_model.checkpoints.checkpoint import Manifest, load_checkpoint, write_checkpoint
from evolvenav_model.engine.prefix_cache import PrefixCache, TokenBatch
from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.navillm.convert import EMBEDDINGS, converted, our_name, read_state
from evolvenav_model.navillm.prompt import NodePrompt
from evolvenav_model.navillm.wording import Wording
from evolvenav_model.prompting.segments import Role
from evolvenav_training.data.collate import collate
from evolvenav_training.data.examples import Example
from evolvenav_training.data.labels import Labeller
from evolvenav_training.data.text_targets import ReasoningStep, question_targets, reasoning_targets, summary_target
from evolvenav_training.losses import Learner
from evolvenav_training.paper_expert import paper_expert
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_training.rollouts import teacher_forcing
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.views.features import EVA, features_file, write_features
from evolvenav_world.views.phrases import phrases_file, write_phrases
from evolvenav_world.world import World

TOLERANCE = 1e-3
PLACEHOLDER_IDS = {Role.CANDIDATE: 32000, Role.HISTORY: 32001, Role.DECISION: 32003}
ACCUMULATED = 8


def normal(key, shape):
    return np.random.default_rng(zlib.crc32(key.encode())).standard_normal(shape)


@pytest.fixture(scope="module")
def oracle(real_data):
    folder = real_data / "oracles" / "authors"
    if not folder.is_dir():
        pytest.skip(f"{folder} holds no values recorded from the authors' code")
    return (
        {"folder": folder}
        | json.loads((folder / "weights.json").read_text())
        | json.loads((folder / "rollouts.json").read_text())
    )


@pytest.fixture(scope="module")
def seeded_world(oracle, real_data, tmp_path_factory):
    """The real graphs and episodes, with the oracle's features and landmarks in NaviLLM's layout."""
    root, names = tmp_path_factory.mktemp("oracle"), oracle["landmark_names"]
    for folder in ("connectivity", "R2R", "CVDN"):
        (root / folder).symlink_to(real_data / "mp3d" / folder)
    places = {(e["scan"], step["viewpoint"]) for e in oracle["argmax"] + oracle["teacher"] for step in e["steps"]}
    features = ((scan, v, normal(f"{scan}_{v}", (36, 1024)).astype(np.float32)) for scan, v in places)
    write_features(features_file(root, EVA), EVA, features)
    for scan, viewpoint in places:
        codes = [zlib.crc32(f"{scan}_{viewpoint}_{view}".encode()) for view in range(36)]
        views = [[names[(code >> (8 + 4 * item)) % 16] for item in range(1 + code % 3)] for code in codes]
        write_phrases(phrases_file(root / "t2t_landmarks", scan, viewpoint), views)
    return World(root)


@pytest.fixture(scope="module")
def backbone(oracle, tmp_path_factory):
    """As Vicuna is published: without the tokens that their code adds."""
    folder = tmp_path_factory.mktemp("llama")
    LlamaConfig(**oracle["llm"] | {"vocab_size": 32000}).save_pretrained(folder)
    shutil.copy(oracle["folder"] / "tokenizer" / "tokenizer.model", folder)
    return str(folder)


@pytest.fixture(scope="module")
def state(oracle):
    weights = {
        key: torch.from_numpy((rule["offset"] + rule["scale"] * normal(key, rule["shape"])).astype(np.float32))
        for key, rule in oracle["weights"].items()
    }
    return weights | {key: torch.tensor(buffer["values"]) for key, buffer in oracle["buffers"].items()}


def template(prompt, instruction=None, listed="{candidates}"):
    """A recorded prompt, with fields in place of what varies."""
    prompt = prompt.replace(instruction, "{instruction}") if instruction else prompt
    prompt = re.sub(r"\(0\) <hist>( \(\d+\) <hist>)*", "{history}", prompt)
    prompt = re.sub(r"\(0\) (stop|<cand>)( \(\d+\) <cand>)+", listed, prompt)
    return prompt.replace("<cls_1>", "{decision}")


def step_template(episode, key="prompt"):
    return template(episode["steps"][1][key], episode["instruction"])


@pytest.fixture(scope="module")
def wording(oracle):
    taught, dialog = oracle["teacher"][0], oracle["argmax"][-1]
    target, *turns = dialog["instruction"].split("\n")
    return Wording(
        route=step_template(taught),
        dialog=step_template(dialog),
        dialog_target=re.sub(r"\w+\.$", "{target}.", target),
        dialog_roles=[turn.split()[0] + " " for turn in turns[:2]],
        summary=template(taught["summary"]["prompt"], listed="{views}"),
        question=re.sub(r"\(\d+\)", "({number})", template(taught["steps"][0]["question"]["prompt"], listed="{views}")),
        stop=taught["steps"][-1]["label"],
        answers_open_with_start=True,
    )


@pytest.fixture(scope="module")
def agent(state, backbone, wording, tmp_path_factory):
    folder = tmp_path_factory.mktemp("converted")
    torch.save({"model_state_dict": state}, folder / "epoch_0.pt")
    config, tensors = converted(read_state(folder / "epoch_0.pt"), backbone, wording)
    write_checkpoint(folder, Manifest(agent=config, recipes=[], lexicon={}), tensors)
    return load_checkpoint(folder)


def task(world, recorded):
    episode = world.episode(recorded["dataset"].lower(), recorded["split"], recorded["id"])
    return world.building(episode.building), episode


def ids_of(segment):
    batch = TokenBatch([segment])
    return [
        PLACEHOLDER_IDS[batch.scenes[place].role] if place in batch.scenes else token_id
        for place, token_id in enumerate(batch.token_ids)
    ]


def use_wording(monkeypatch, agent, **changes):
    wording = agent.config.navillm.model_copy(update=changes)
    monkeypatch.setattr(agent, "config", agent.config.model_copy(update={"navillm": wording}))


def begin(agent, world, recorded, monkeypatch):
    """They keep the space after an instruction, and cut a dialog at 128 words. A whole dialog goes in as ours."""
    building, episode = task(world, recorded)
    walk = agent.walk(
        building,
        episode.instruction,
        episode.start,
        episode.heading_rad,
        get_dataset(recorded["dataset"].lower()).max_steps,
    )
    if not episode.dialog:
        assert recorded["instruction"].strip() == walk.map.instruction
        walk.map.instruction = recorded["instruction"]
    elif len(recorded["instruction"].split()) == 128:
        use_wording(monkeypatch, agent, route=agent.config.navillm.dialog)
        walk.map.instruction = recorded["instruction"]
    return walk


def assert_step(prompt, number, step):
    candidates = prompt.candidates(number)
    assert [None if each.is_stop else each.viewpoint for each in candidates] == [
        c["viewpoint"] for c in step["candidates"]
    ]
    assert prompt.names.visit(number).pose == pytest.approx((step["heading"], step["elevation"]), abs=1e-6)
    assert ids_of(prompt.reasoning(number, candidates[0])) == step["prompt_ids"]


@pytest.fixture
def logits(agent):
    """The head's output at each pass."""
    seen = []
    with agent.head.register_forward_hook(lambda _, __, output: seen.append(output.detach().cpu().clone())):
        yield seen


@pytest.mark.parametrize("number", range(8))
def test_an_episode_by_argmax_over_the_kv_cache(agent, oracle, seeded_world, logits, monkeypatch, number):
    recorded = oracle["argmax"][number]
    walk = begin(agent, seeded_world, recorded, monkeypatch)
    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", 6)
    monkeypatch.setattr(agent.tokenizer, "decode", lambda token_ids: " ".join(map(str, token_ids)))
    session = Session(agent, [walk.map])
    for step, [prediction] in zip(recorded["steps"], run_steps(session, [walk]), strict=True):
        assert_step(prediction.prompt, prediction.step, step)
        assert logits[-1][0].tolist() == pytest.approx(step["logits"], abs=TOLERANCE)
        if step.get("greedy_margin", 0) > TOLERANCE:
            assert session.explain() == [" ".join(map(str, step["greedy_ids"]))]
    assert walk.map.outcome == {"stop": "stopped", "step_limit": "out_of_steps"}[recorded["ending"]]
    # They do not carry out the last step's choice, even where it is a move.
    assert [list(move.path[1:]) for move in walk.map.chosen[:-1]] == recorded["trajectory"][1:]


@pytest.mark.parametrize("number", range(8))
def test_navillms_prompt_in_one_packed_pass(agent, oracle, seeded_world, monkeypatch, number):
    recorded, (route, *_, dialog) = oracle["argmax"][number], oracle["argmax"]
    templates = {"route": step_template(route, "navillm_prompt"), "dialog": step_template(dialog, "navillm_prompt")}
    use_wording(monkeypatch, agent, **templates)
    walk = begin(agent, seeded_world, recorded, monkeypatch)
    walk.replay([step["viewpoint"] for step in recorded["steps"]])
    prompt = agent.prompt(walk.map)
    decisions = [prompt.decision(step) for step in range(len(recorded["steps"]))]
    assert ids_of(decisions[1]) == recorded["steps"][1]["navillm_prompt_ids"]
    with torch.no_grad():
        reading = PrefixCache(agent.read).read(decisions)
        rows = agent.head(reading.hidden, agent.tensor(agent.head.places(reading.starts, decisions)))
    for row, step in zip(rows, recorded["steps"], strict=True):
        assert row[row.isfinite()].tolist() == pytest.approx(step["navillm_logits"], abs=TOLERANCE)


def gradient_norms(agent, names):
    gradients = {name: weight.grad for name, weight in agent.named_parameters()}
    gradients[EMBEDDINGS] = torch.cat([gradients[EMBEDDINGS], gradients.pop("scene.placeholders")])
    norms = {name: gradient.double().norm().item() for name, gradient in gradients.items()}
    return {name: np.linalg.norm([*norms.values()]) if name == "all" else norms[our_name(name)] for name in names}


@torch.no_grad()
def text_losses(agent, targets):
    reading = PrefixCache(agent.read).read(target.segment for target in targets)
    losses = []
    for target in targets:
        states = reading.states((target.segment, n) for n in range(len(target.segment))[-len(target.token_ids) :])
        losses.append(agent.token_losses(states, torch.tensor(target.token_ids, device=agent.device)).mean().item())
    return losses


@pytest.mark.parametrize("number", range(3))
def test_an_episode_by_teacher_forcing(agent, oracle, seeded_world, logits, monkeypatch, number):
    recorded = oracle["teacher"][number]
    steps, (building, episode) = recorded["steps"], task(seeded_world, recorded)
    # Their faults, put back: the space after an instruction, the bottom row of views, and the question's number.
    monkeypatch.setattr("evolvenav_world.env.run_map.check_instruction", lambda text: text)
    monkeypatch.setattr("evolvenav_model.navillm.node_map.SHOWN_VIEWS", range(12))
    monkeypatch.setattr(NodePrompt, "_view_number", lambda _, step: steps[step]["chosen"] + step + 1)
    example = Example.of(building, replace(episode, instruction=recorded["instruction"]), 15)
    rollout, labeller = teacher_forcing(agent, example), Labeller(agent, ReasoningConfig())
    prompt, labelled = rollout.prompt, []
    for at, (step, target) in enumerate(zip(steps, rollout.targets, strict=True)):
        assert_step(prompt, at, step)
        candidates = prompt.candidates(at)
        assert candidates.index(target) == step["teacher_target"]
        assert candidates.index(paper_expert(example, candidates)) == step["dagger_target"]
        directions = [each["direction_if_wrapped"] for each in step["candidates"][1:]]
        assert all(prompt.names.direction(move) in name for move, name in zip(candidates[1:], directions, strict=True))
        label = labeller.label(example, prompt, target)
        assert (label != step["label"]) == step["label_faulty"]
        labelled.append(ReasoningStep(rollout, at, target, step["label"], False))  # theirs, so that totals compare

    reasonings = reasoning_targets(agent, labelled)
    parts = seeded_world.sub_instructions("val_seen").get(episode.id, []) if recorded["split"] == "val_seen" else []
    auxiliary = [*question_targets(agent, rollout, parts, Random(0)), summary_target(agent, rollout)]
    texts = [step | {"loss": step["reasoning_loss"]} for step in steps]
    texts += [step["question"] for step in steps if step.get("question")] + [recorded["summary"]]
    targets = reasonings + auxiliary
    for target, loss, text in zip(targets, text_losses(agent, targets), texts, strict=True):
        assert target.token_ids == text["label_ids"]
        assert ids_of(target.segment) == text["prompt_ids"] + text["label_ids"][:-1]
        assert loss == pytest.approx(text["loss"], abs=TOLERANCE)

    counted = [target for target, step in zip(reasonings, steps, strict=True) if step["reasoning_counted"]]
    for suffix, targets in (("_without_auxiliary", counted), ("", counted + auxiliary)):
        agent.zero_grad()
        losses = Learner(agent)(collate(agent, [rollout], targets))
        (total := sum(losses.values()) / ACCUMULATED).backward()
        for row, step in zip(logits[-1], steps, strict=True):
            assert row[row.isfinite()].tolist() == pytest.approx(step["logits"], abs=TOLERANCE)
        assert losses["action"].item() == pytest.approx(sum(step["action_loss"] for step in steps), abs=TOLERANCE)
        assert total.item() == pytest.approx(recorded[f"total_loss{suffix}"], abs=TOLERANCE)
        norms = recorded[f"gradient_norms{suffix}"]
        assert gradient_norms(agent, norms) == pytest.approx(norms, abs=TOLERANCE)


@pytest.mark.parametrize("layout", ["llm_keys_peft_0_3", "llm_keys_peft_0_22"])
def test_a_second_stage_is_merged_from_either_layout(oracle, state, backbone, wording, tmp_path, layout):
    """Its base weights are the oracle's less twice B·A, so the merged ones must be the oracle's."""
    shapes = oracle["checkpoints"]["stage_2"][layout]
    saved = {
        key: torch.from_numpy(0.02 * normal(key, shape)).float() for key, shape in shapes.items() if "lora_" in key
    }
    for key in shapes.keys() - saved.keys():
        layer = key.removesuffix(".weight").removesuffix(".base_layer")
        saved[key] = state[key.replace("base_model.model.", "").replace("base_layer.", "")]
        if f"{layer}.lora_A.default.weight" in shapes:
            saved[key] = (
                saved[key] - 2 * saved[f"{layer}.lora_B.default.weight"] @ saved[f"{layer}.lora_A.default.weight"]
            )
    saved |= {key: weight for key, weight in state.items() if not key.startswith("lang_model.")}
    torch.save({"model_state_dict": saved, "optimizer": {"state": {}}, "epoch": 3}, tmp_path / "latest.pt")
    merged, plain = (converted(each, backbone, wording)[1] for each in (read_state(tmp_path / "latest.pt"), state))
    torch.testing.assert_close(merged, plain, atol=1e-6, rtol=0)
