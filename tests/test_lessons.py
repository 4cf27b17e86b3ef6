"""Lessons, against what the trainer makes of the same steps."""

import pytest

from evolvenav.policies import load_tutor
from evolvenav_model.engine.navigator_driver import NavigatorDriver
from evolvenav_model.policy import choice_name
from evolvenav_training.data.examples import Example
from evolvenav_training.data.labels import Labeller
from evolvenav_training.data.text_targets import ReasoningStep, reasoning_targets
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_training.rollouts import teacher_forcing
from servers import step

EPISODE = {"dataset": "r2r", "split": "train", "episode": "7_0"}
pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


@pytest.fixture
def tutored(start_server, shipped):
    def add_tutor(worker):
        worker.tutor = load_tutor(NavigatorDriver(shipped))
        return worker

    return start_server(wrap=add_tutor)


def lesson(client, answer):
    return client.get(f"/runs/{answer['run_id']}/steps/{answer['step']}/lesson").raise_for_status().json()


def test_along_the_reference_path_a_lesson_is_what_the_trainer_computes(tutored, shipped, world):
    episode, labeller = world.episode(*EPISODE.values()), Labeller(shipped, ReasoningConfig())
    rollout, origin = teacher_forcing(shipped, Example.of(world.building(episode.building), episode, 15)), EPISODE
    for number, target in enumerate(rollout.targets):
        answer = step(tutored, **origin, choose=choice_name(target))
        origin, taught = {"run_id": answer["run_id"]}, lesson(tutored, answer)
        label = labeller.label(rollout.example, rollout.prompt, target)
        [trained] = reasoning_targets(shipped, [ReasoningStep(rollout, number, target, label, True)])
        assert (taught["target"], taught["from_expert"]) == (choice_name(target), True)
        assert taught["label"] == rollout.prompt.spell_out(label)
        assert (taught["fate"] == "kept") == trained.self_enriched
        if reflection := taught["reflection"]:
            assert [text == taught["label"] for text in reflection["outputs"]].index(True) == reflection["right"]
            assert sum(reflection["probabilities"]) == pytest.approx(1)


def test_without_a_goal_the_move_that_was_taken_is_taught(tutored, start_server):
    first = step(tutored, **EPISODE, choose="stop")
    own = step(tutored, run_id=first["run_id"], instruction="Go to the kitchen.")
    taught = lesson(tutored, own)
    assert (taught["from_expert"], taught["own"]) == (False, own["reasoning"]["text"])
    assert taught["target"] == taught["choice"]
    other = next(each["viewpoint"] for each in own["candidates"] if each["viewpoint"] != own["action"]["viewpoint"])
    steered = lesson(tutored, step(tutored, run_id=own["run_id"], step=1, branch=True, choose=other))
    assert (steered["target"], steered["choice"], steered["fate"]) == (other, taught["choice"], "wrong_action")
    assert lesson(tutored, first)["from_expert"]
    assert tutored.get(f"/runs/{own['run_id']}/steps/2/lesson").status_code == 404
    assert start_server().get(f"/runs/{own['run_id']}/steps/0/lesson").status_code == 409
