"""Turns a command's `--policy` or `--checkpoint` into the agent to run."""

import hashlib
import inspect
import re
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

from evolvenav.agent import Agent, driver_for
from evolvenav_model.engine.driver import Driver
from evolvenav_model.lesson import Tutor
from evolvenav_model.policy import Policy
from evolvenav_world.errors import UserError

REFERENCE = re.compile(r"(?P<module>\w+(\.\w+)*):(?P<name>\w+)")


def load_driver(policy: str | None, checkpoint: str | None) -> Driver:
    if policy is not None and checkpoint is not None:
        raise UserError("give --policy or --checkpoint, and not both")
    return driver_for(Agent.from_pretrained(checkpoint) if policy is None else load_policy(policy))


def load_tutor(driver: Driver) -> Tutor:
    """For a checkpoint's driver. The server cannot import the training code itself."""
    from evolvenav_model.engine.navigator_driver import NavigatorDriver
    from evolvenav_training.lessons import lesson_in_run

    assert isinstance(driver, NavigatorDriver)
    return partial(lesson_in_run, driver.navigator)


def policy_digest(reference: str) -> str:
    """SHA-256 of the class's name and its module's file. What that module loads in turn does not count."""
    module, _, name = reference.partition(":")
    file = sys.modules[module].__file__
    return hashlib.sha256(name.encode() + b"\0" + (Path(file).read_bytes() if file else b"")).hexdigest()


def load_policy(reference: str) -> Policy:
    """Calls MODULE:CLASS without arguments. The module is installed, or lies in the current folder."""
    match = REFERENCE.fullmatch(reference)
    if not match:
        raise UserError(f"--policy takes MODULE:CLASS, such as mine:Mine for mine.py, and not {reference!r}")
    sys.path.append(str(Path.cwd()))
    try:
        module = import_module(match["module"])
    except ModuleNotFoundError as error:
        raise UserError(f"the policy {reference} cannot be imported: there is no module {error.name}") from None
    build = getattr(module, match["name"], None)
    if not callable(build):
        raise UserError(f"{module.__file__ or match['module']} has no class {match['name']}")
    try:
        inspect.signature(build).bind()
    except TypeError as error:
        raise UserError(f"the policy {reference} is made without arguments, but is {error}") from None
    return build()
