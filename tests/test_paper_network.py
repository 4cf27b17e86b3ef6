"""The paper's network with a tiny model: its training, converting its authors' files, and scoring its reasoning."""

import io
import json
import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import sentencepiece
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import LlamaConfig

from evolvenav_backend.live_world import LiveWorld
from evolvenav_model.checkpoints.checkpoint import load_checkpoint, new_agent, own_weights, read_manifest
from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.driver import Reasoning, Step
from evolvenav_model.engine.navigator_driver import NavigatorDriver
from evolvenav_model.engine.prefix_cache import PrefixCache
from evolvenav_model.engine.session import Session, decide, most_likely
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.navillm.convert import EMBEDDINGS, OUTPUTS, PREFIXES
from evolvenav_model.navillm.node_map import NodeMap
from evolvenav_model.navillm.wording import Wording, filled
from evolvenav_model.policy import Decision
from evolvenav_model.prompting.template import STOP_SENTENCE, move_sentence, sample_sentences
from evolvenav_training.data.collate import collate
from evolvenav_training.data.examples import Example
from evolvenav_training.evaluation.agreement import Agreement
from evolvenav_training.losses import Learner
from evolvenav_training.paper_expert import paper_expert
from evolvenav_training.recipe import load_recipe
from evolvenav_training.rollouts import dagger, teacher_forcing
from evolvenav_world.datasets.episodes import Turn, dialog_instruction, dialog_turns, read_dialog
from evolvenav_world.views.features import EVA, features_file, write_features
from evolvenav_world.world import World

PROMPTS = """
raise SystemExit("this file must never run")
class Agent:
    def get_navigation_prompt(self, instruction, hist_num, cand_num, cls_token):
        prompt = 'TASK {} \\n'.format(instruction)
        prompt += 'Been: {}\\n'.format(hist_text) + f'Ways: {obs_text}\\n'
        prompt += 'Which? {}'.format(cls_token)
    def get_navigation_cot_and_decision_prompt(self, instruction, hist_num, cand_num, cls_token):
        prompt = f'TASK {instruction} \\nBeen: {hist_text}\\nWays: {obs_text}\\nThis: {cls_token}. Why: '
    def get_navigation_self_reflective_prompt(self, instruction, hist_num, cand_num, cot_pair):
        prompt = f'{instruction} {hist_text} {obs_text}\\n{cot_pair[0]} or {cot_pair[1]}? '
    def get_summarization_prompt(self, instruction, hist_num, cand_num):
        prompt = f'Been: {hist_text}\\n'
        if cand_num != 0:
            prompt += f'Around: {obs_text}\\nTell: '
    def get_embodied_qa_prompt(self, instruction, hist_num, cand_num):
        prompt = ''
        if hist_num != 0:
            prompt += f'Been: {hist_text}'
        prompt += f'Around: {obs_text}\\n{instruction} Tell: '
"""
CODE = {
    "tasks/agents/r2r.py": PROMPTS.replace("TASK", "Walk:"),
    "tasks/agents/cvdn.py": PROMPTS.replace("TASK", "Talk:"),
    "tasks/agents/mp3d_agent.py": """
def prepare_cot():
    cot_label = f"Towards {landmarks}."
    cot_label = f"Here I stop."
def rollout():
    nav_inputs['instruction'] = instructions
    nav_inputs['instruction'] = ['Whither {}?'.format(idx) for idx in nav_targets]
""",
    "tasks/datasets/cvdn.py": """
def load_data():
    new_item['instruction'] = "Seek a {target}.\\n".format(target=item['target'])
    sentences.append("Asked: " + msg + "\\n")
    sentences.append("Told: " + msg + "\\n")
""",
}


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    """A Llama's settings and a SentencePiece model, with no weights."""
    folder, model = tmp_path_factory.mktemp("llama"), io.BytesIO()
    options = {"model_type": "bpe", "vocab_size": 400, "byte_fallback": True, "minloglevel": 2, "num_threads": 1}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(sample_sentences()), model_writer=model, **options)
    (folder / "tokenizer.model").write_bytes(model.getvalue())
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    LlamaConfig(vocab_size=400, initializer_range=0.2, **shape).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def seeing(root, tmp_path_factory):
    folder = shutil.copytree(root, tmp_path_factory.mktemp("seeing") / "root")
    world, rng = World(folder), np.random.default_rng(0)
    scans = [world.building(path.name.split("_")[0]) for path in sorted((folder / "connectivity").iterdir())]
    features = ((scan.id, v, rng.standard_normal((36, 1024), np.float32)) for scan in scans for v in scan.positions)
    write_features(features_file(folder, EVA), EVA, features)
    return World(folder)


@pytest.fixture(scope="module")
def agent(backbone):
    torch.manual_seed(0)
    config = AgentConfig(backbone=backbone, pretrained=False, perception=EVA, scene_width=32, navillm=Wording())
    return new_agent(config, {})


@pytest.fixture(scope="module")
def examples(seeing):
    return [Example.of(*task, 15) for task in seeing.tasks("r2r", "val_unseen")]


@pytest.fixture
def their_state(agent):
    """The agent's weights under the authors' keys, with the rows and layers that it has no use for."""
    weights = {name: weight.detach().cpu() for name, weight in own_weights(agent).items()}
    history, candidate, decision = weights.pop("scene.placeholders")
    added = torch.stack([candidate, history, -history, decision, -decision, -candidate])
    weights |= {name: torch.cat([weights[name], added]) for name in (EMBEDDINGS, OUTPUTS)}
    weights["scene.unvisited"] = weights["scene.unvisited"] * torch.arange(1, 101)[:, None]
    for name in ("scene.reach.weight", "scene.panorama.navigable.weight"):
        weights[name] = torch.cat([weights[name], torch.ones(1, 32)])
    state = {
        theirs + name.removeprefix(ours): weight
        for name, weight in weights.items()
        for theirs, ours in PREFIXES.items()
        if name.startswith(ours)
    }
    return state | {"og_head.0.bias": torch.zeros(100)}


@pytest.fixture
def convert(cli, backbone, tmp_path):
    for name, text in CODE.items():
        (tmp_path / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "code" / name).write_text(text)

    def run(state, *options):
        if state is not None:
            torch.save({"model_state_dict": state}, tmp_path / "model.pt")
        places = ("--code", tmp_path / "code", "--out", tmp_path / "out", "--backbone", backbone)
        return cli("convert", tmp_path / "model.pt", *places, *options)

    return run


def test_the_schedule_is_the_papers_episodes_on_each_gpu():
    for name, episodes, between_validations in (("stage1", 60_000, 2000), ("stage2", 9000, 300)):
        for prefix in ("paper", "paper-cvdn"):
            recipe = load_recipe(f"{prefix}-{name}", ["data=."])
            per_update = recipe.accumulate * recipe.batch_episodes
            assert recipe.iterations == episodes // per_update
            assert recipe.validate_every == round(between_validations / per_update)


def test_training_shuffles_the_slots_and_its_packed_pass_equals_the_rollouts(agent, examples):
    seen = []
    with agent.head.register_forward_hook(lambda _, __, output: seen.append(output.detach().clone())):
        for seed, example in enumerate(examples * 5):  # an untrained agent may stop at once
            seen.clear()
            [rollout] = dagger(agent, [example], [Random(seed)])
            if len(seen) > 3:
                break
        Learner(agent)(collate(agent, [rollout], []))
    *stepwise, packed = seen
    assert len(stepwise) > 2
    for one, row in zip(stepwise, packed, strict=True):
        torch.testing.assert_close(one[0], row[row.isfinite()], atol=1e-4, rtol=0)
    run_map = rollout.prompt.map
    assert all(candidates[0].is_stop for candidates in run_map.offered)
    assert any(each[1:] != NodeMap(run_map).in_order(step) for step, each in enumerate(run_map.offered))


def test_dagger_ends_at_the_goal_or_where_the_agent_draws_stop(agent, examples):
    rollouts = dagger(agent, examples * 2, list(map(Random, range(12))))
    for rollout in rollouts:
        assert not any(target.is_stop for target in rollout.targets[:-1])
        assert rollout.prompt.map.chosen[-1].is_stop or not rollout.targets[-1].is_stop
    assert any(each.prompt.map.outcome == "stopped" and not each.targets[-1].is_stop for each in rollouts)


def test_a_step_knows_nothing_of_later_ones(agent, examples):
    building, episode = examples[0].building, examples[0].episode
    whole, begun = (agent.walk(building, episode.instruction, episode.start, episode.heading_rad, 15) for _ in "ab")
    whole.replay(episode.path)
    begun.replay(episode.path[:2])
    prompts = [agent.prompt(walk.map) for walk in (whole, begun)]
    prompts[0].decision(whole.map.step)
    later, now = decide(agent, PrefixCache(agent.read), [(prompt, 1) for prompt in prompts], most_likely)
    assert later.probabilities == pytest.approx(now.probabilities, abs=1e-5)


def test_a_follow_up_and_a_step_without_moves_can_be_decided(agent, examples):
    building, episode = examples[0].building, examples[0].episode
    walk = agent.walk(building, "Go {history} <cand>.", episode.start, episode.heading_rad, 15)
    walk.replay(episode.path)
    walk.follow_up("Go back.", 3)
    predictions = [step for [step] in run_steps(Session(agent, [walk.map]), [walk])]
    assert episode.start in [candidate.viewpoint for candidate in walk.map.offered[0]]
    assert all(sum(each.probabilities) == pytest.approx(1) for each in predictions)
    alone = agent.walk(building, "Go.", episode.start, 0.0, 1)
    del alone.map.candidates[1:]
    assert Session(agent, [alone.map]).step()[0].probabilities == [1.0]


LINES = st.text(st.characters(exclude_characters="\n")).map(str.strip)


@given(st.lists(st.builds(Turn, st.sampled_from(["navigator", "oracle"]), LINES), max_size=4))
def test_a_dialog_is_read_back_from_its_instruction(turns):
    assert read_dialog(dialog_instruction(dialog_turns("red chair", turns)).strip()) == ("red chair", turns)


def test_other_text_is_no_dialog_and_stays_text():
    assert read_dialog("Find the room with the sofa. Then wait.") is None
    assert filled("{first} or {second}?", "{second}", "\\1") == "{second} or \\1?"
    with pytest.raises(ValueError, match="in that order"):
        Wording(reflection="{second} {first}")


def test_a_converted_model_has_its_weights_and_the_wording_of_its_code(agent, their_state, convert, tmp_path):
    assert convert({f"module.{key}": each for key, each in their_state.items()})[:2] == (0, f"{tmp_path / 'out'}\n")
    loaded = load_checkpoint(tmp_path / "out")
    torch.testing.assert_close(loaded.state_dict(), agent.state_dict(), atol=0, rtol=0)
    step = "{instruction} \nBeen: {history}\nWays: {candidates}\nThis: {decision}. Why: "
    assert loaded.config.reasons
    assert loaded.config.navillm == Wording(
        route=f"Walk: {step}",
        dialog=f"Talk: {step}",
        dialog_target="Seek a {target}.",
        dialog_roles=("Asked: ", "Told: "),
        reflection="\n{first} or {second}? ",
        summary="Been: {history}\nAround: {views}\nTell: ",
        question="Around: {views}\nWhither {number}? Tell: ",
        stop="Here I stop.",
        answers_open_with_start=True,
    )
    assert "not an empty folder" in convert(their_state)[2]


class Trap:
    def __reduce__(self):
        return print, ("unpickled",)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"out_head.0.bias": torch.zeros(7)}, "head.slots.bias is missing, extra or misshapen"),
        ({"other.weight": torch.zeros(7)}, "other.weight, for which"),
        ({"lang_model.lm_head.lora_A.default.weight": torch.zeros(7)}, "lacks lang_model.lm_head.lora_B"),
        ({"lang_model.model.embed_tokens.weight": torch.zeros(900, 32)}, "900 tokens"),
        ({"out_head.0.bias": Trap()}, "not safe to load"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_its_cause(their_state, convert, tmp_path, change, cause):
    status, out, error = convert(their_state | change)
    assert (status, out, cause in error, (tmp_path / "out").exists()) == (2, "", True, False)


def test_a_cut_file_and_other_code_are_refused(their_state, convert, tmp_path):
    (tmp_path / "code/tasks/agents/r2r.py").write_text(PROMPTS.replace("{hist_text}", "{input()}"))
    assert "cannot be read without running it" in convert(their_state)[2]
    (tmp_path / "code/tasks/agents/r2r.py").write_text(PROMPTS.replace("cot_and", "other"))
    assert "--origin navillm" in convert(their_state)[2]
    (tmp_path / "model.pt").write_bytes((tmp_path / "model.pt").read_bytes()[:5000])
    assert "download has finished" in convert(None)[2]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_navillm_is_served_without_reasoning_until_it_is_taught(
    their_state, convert, cli, figures, seeing, start_server, monkeypatch, tmp_path
):
    monkeypatch.setattr("evolvenav_model.engine.session.MAX_REASONING_TOKENS", 3)
    halved = {key: each.bfloat16() if key.startswith("lang_model.") else each for key, each in their_state.items()}
    assert convert(halved | {"img_embeddings.obj_projector.0.bias": torch.zeros(32)})[0] == 0
    config = read_manifest(tmp_path / "out").agent
    assert (config.dtype, config.reasons, "Which? {decision}" in config.navillm.route) == ("bfloat16", False, True)
    monkeypatch.setattr("servers.LiveWorld", lambda _: LiveWorld(seeing.root))
    client = start_server(driver=NavigatorDriver(load_checkpoint(tmp_path / "out")))
    step = client.post("/step", json={"building": "elm", "instruction": "Go to the kitchen."}).json()
    assert (step["reasoning"]["text"], len(step["candidates"]) > 0) == ("", True)
    evaluation = ("eval", "--dataset", "r2r", "--data", seeing.root, "--limit", 1, "--checkpoint")
    assert not figures(*evaluation, tmp_path / "out").keys() & {"agreement", "explained_moves", "reflection"}

    sizes = ["iterations=4", "accumulate=2", "max_steps=4", "lora.rank=4", "optimizer.learning_rate=0.01"]
    places = [f"init={tmp_path / 'out'}", f"data={seeing.root}", f"out={tmp_path / 'run'}", "validation_split=null"]
    status, _, error = cli("train", "paper-teach", *sizes, *places, "reasoning.step_share=1", "dagger.share=0")
    assert status == 0, error
    losses = [json.loads(line)["reasoning"] for line in (tmp_path / "run/metrics.jsonl").read_text().splitlines()]
    assert losses[-1] < losses[0]
    taught = figures(*evaluation, tmp_path / "run/checkpoint")
    assert taught.keys() >= {"agreement", "reasoning_f1", "reflection"}
    status, table, _ = cli("tables", tmp_path, "--data", seeing.root)
    header, _, row = ([cell.strip() for cell in line.split("|")[-3:-1]] for line in table.splitlines()[2:])
    assert (status, header) == (0, ["Text and move agree", "Reasoning F1"])
    assert all(0 <= float(cell) <= 100 for cell in row)


def test_the_f1_counts_right_texts_against_right_actions(agent, examples):
    def has_a_wrong_way(example):
        run_map = agent.walk(example.building, "Go.", example.episode.start, 0.0, 15).map
        names, target = NodeMap(run_map), paper_expert(example, run_map.candidates)
        return names.landmarks(target) and len(set(map(names.direction, run_map.candidates[1:]))) > 1

    example, agreement = next(filter(has_a_wrong_way, examples)), Agreement()

    def add(action_is_right, text_of):
        walk = agent.walk(example.building, "Go.", example.episode.start, 0.0, 15)
        names, target = NodeMap(walk.map), paper_expert(example, walk.map.candidates)
        others = (c for c in walk.map.candidates[1:] if names.direction(c) != names.direction(target))
        walk.take(chosen := target if action_is_right else next(others))
        text, decision = text_of(names.landmarks(target), names.direction(target)), Decision(chosen.viewpoint)
        step = Step(0, chosen.path, decision, Reasoning.of(text, chosen, decision))
        agreement.add(example.building, example.episode, names, step)

    add(True, move_sentence)
    add(True, lambda landmarks, direction: move_sentence([landmarks[0], "yeti"], direction))
    add(True, lambda landmarks, direction: move_sentence([landmarks[0], "yeti", "elf"], direction))
    add(True, lambda *_: STOP_SENTENCE)
    add(False, move_sentence)
    add(False, lambda *_: "")
    precision, recall = 2 / 3, 2 / 4
    assert agreement.scores() == pytest.approx({"agreement": 50, "reasoning_f1": 200 / (1 / precision + 1 / recall)})


def test_teacher_forcing_on_cvdn_follows_the_expert(agent, examples):
    building, episode = examples[0].building, examples[0].episode
    start = episode.start
    aside = next((a, b) for a in building.links[start] for b in building.links[a] if b in building.links[start])
    detour = Example.of(building, replace(episode, path=(start, *aside), goals=aside[-1:]), 15)
    assert teacher_forcing(agent, detour).prompt.map.path == [start, *aside]
    assert teacher_forcing(agent, replace(detour, source="cvdn")).prompt.map.path == [start, aside[-1]]
