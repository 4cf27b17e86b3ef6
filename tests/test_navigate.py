"""`evolvenav navigate` with an episode, its JSON, and its last line."""

import pytest

import evolvenav
from evolvenav_model.prompting.template import GIVE_UP_SENTENCE

POLICY = "--policy=test_navigate:Quitter"


class Quitter:
    def act(self, observation):
        if observation.step < 2:
            return observation.candidates[0].viewpoint
        return evolvenav.Decision("stop", GIVE_UP_SENTENCE, confidence=0.25)


def test_the_last_line_and_the_json_say_that_the_agent_gave_up(cli, figures):
    run = evolvenav.run_policy(Quitter(), "alder", "Go.")
    last = cli("navigate", POLICY, "--building=alder", "Go.")[1].splitlines()[-1]
    assert last == f"The agent gave up at {run.path[-1]}, with 25% confidence of being at the goal."
    printed = figures("navigate", POLICY, "--building=alder", "Go.")
    expected = {"path": run.path, "outcome": "stopped", "gave_up": True, "confidence": 0.25, "metrics": None}
    assert printed.items() >= expected.items()
    assert [step["reasoning"]["text"] for step in printed["steps"]] == ["", "", GIVE_UP_SENTENCE]


@pytest.mark.parametrize(("dataset", "split"), [("demo", "requests"), ("demo", "follow_ups"), ("cvdn", "val_unseen")])
def test_an_episode_is_found_by_its_id_and_goes_as_in_eval(cli, figures, root, dataset, split):
    episode = next(each for each in evolvenav.load_episodes(dataset, split, data=root) if each.goals)
    result = evolvenav.evaluate(Quitter(), [episode])
    command = "navigate", POLICY, f"--data={root}", f"--episode={episode.id}"
    printed = figures(*command)
    assert (printed["dataset"], printed["split"], printed["path"]) == (dataset, split, result.runs[0].path)
    assert printed["metrics"].items() >= result.scores[0].items()
    *_, scores, last = cli(*command)[1].splitlines()
    assert (f"NE {result.scores[0]['ne']:.2f}" in scores, last.startswith("The agent gave up")) == (True, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--episode=0_0", "choose with --dataset and --split"),
        ("--episode=nothing", "no split at hand has the episode 'nothing'"),
        ("--episode=alder_0 --start=v01", "leave those out"),
        ("--building=alder", "an instruction"),
    ],
)
def test_a_mistake_about_an_episode_is_named(cli, root, arguments, cause):
    status, out, error = cli("navigate", f"--data={root}", "--json", *arguments.split())
    assert (status, out, cause in error) == (2, "", True)
