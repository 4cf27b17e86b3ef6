"""The public Python names."""

import re
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
from transformers.utils import logging

import evolvenav
from evolvenav_model.checkpoints.checkpoint import new_agent
from evolvenav_model.config import AgentConfig
from evolvenav_model.modeling.backbone import loading
from evolvenav_model.perception.encoders import ENCODERS
from evolvenav_world.datasets.registry import DATASETS
from evolvenav_world.views.features import ENCODER_WIDTHS

DOCS = Path(__file__).parent.parent / "docs"
PURITY = """
import ctypes, gc, logging, os, sys, warnings
import h5py, networkx, numpy, PIL.Image, pydantic, rich.progress
{dependencies}

def state():
    loggers = [logging.root, *filter(lambda each: hasattr(each, "level"), logging.root.manager.loggerDict.values())]
    configured = [(each.name, each.level, list(each.handlers)) for each in loggers if each.name in known]
    return dict(os.environ), list(warnings.filters), gc.get_threshold(), configured

known, looked_up = {{"root", *logging.root.manager.loggerDict}}, []
sys.addaudithook(lambda event, arguments: event == "ctypes.dlsym" and looked_up.append(arguments[1]))
before = state()
{statements}
for old, new in zip(before, state()):
    assert old == new, [each for each in new if each not in old]
assert "mallopt" not in looked_up
"""


def check_purity(statements, dependencies=""):
    script = PURITY.format(dependencies=dependencies, statements=statements)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_importing_the_public_names_changes_nothing_and_loads_no_torch():
    check_purity("from evolvenav import *\nevaluate(RandomPolicy(), load_episodes('demo')[:1])\n"
                 "assert 'torch' not in sys.modules")  # fmt: skip


def test_importing_the_model_changes_nothing_beyond_what_its_dependencies_do():
    check_purity(
        "import evolvenav_model.checkpoints.checkpoint, evolvenav_model.engine.cpu_tuning\n"
        "import evolvenav_model.engine.navigator_driver",
        "from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaForCausalLM",
    )


@pytest.fixture(scope="module")
def agent(shipped):
    return evolvenav.Agent(shipped, "lite")


def test_loading_a_model_leaves_the_logging_of_transformers_as_it_was(tiny_backbone, shipped, caplog):
    caplog.set_level("INFO", "transformers")
    new_agent(AgentConfig(backbone=tiny_backbone, scene_width=32), shipped.lexicon)
    with pytest.raises(evolvenav.UserError), loading("absent"):
        raise OSError("no such model")
    assert (logging.get_verbosity(), logging.set_tqdm_hook(None)) == (logging.INFO, None)
    assert logging.is_progress_bar_enabled()


def run_page(name):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (DOCS / name).read_text(), re.DOTALL):
        exec(block, names)
    return names


def test_a_dataset_a_policy_and_a_perception_are_added_as_the_docs_say(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch.dict(DATASETS), patch.dict(ENCODERS), patch.dict(ENCODER_WIDTHS):
        names = run_page("extending.md")
    assert names["ahead"].runs[0].path[0] == "v02"
    assert [step.decision.viewpoint == "stop" for step in names["ahead"].runs[0].steps] == [False, True]
    assert names["bright"].metrics["episodes"] == 1


def test_the_code_of_the_docs_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_page("python.md")
    assert names["run"].steps[0].reasoning.text.startswith("I should go")
    assert names["result"].metrics["episodes"] == 8
    assert (tmp_path / "results.json").is_file()


def test_the_agent_is_batched_and_decides_the_same_through_act(agent, monkeypatch):
    class Unbatched(evolvenav.Agent):
        def act(self, observation):
            return super().act(observation)

    episodes, read, passes = evolvenav.load_episodes("demo")[:3], agent.navigator.read, []
    one_by_one = evolvenav.evaluate(Unbatched(agent.navigator), episodes).runs
    batched = evolvenav.evaluate(agent, episodes, explain=True).runs
    for ours, theirs in zip(batched, one_by_one, strict=True):
        assert [(s.path, s.reasoning) for s in ours.steps] == [(s.path, s.reasoning) for s in theirs.steps]
    monkeypatch.setattr(agent.navigator, "read", lambda *arguments: passes.append(1) or read(*arguments))
    evolvenav.evaluate(agent, episodes)
    assert len(passes) == max(len(run.steps) for run in batched)
