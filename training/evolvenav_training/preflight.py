"""What a run would find wrong only after it has loaded its weights, or hours later."""

import os

import torch

from evolvenav_model.config import AgentConfig
from evolvenav_model.modeling.backbone import backbone_shape
from evolvenav_training.data.labels import read_free_form
from evolvenav_training.data.mixture import DatasetMixture
from evolvenav_training.recipe import NO_IMAGES, Recipe
from evolvenav_world.datasets.inventory import REMEDIES
from evolvenav_world.env.building import Building
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.views.store import WORDS

MOST_CPU_WEIGHTS = 1e9
OLDER_CUDA_INDEX = "https://download.pytorch.org/whl/cu126"


def check_device(config: AgentConfig) -> None:
    """PyTorch turns to the CPU when it cannot use a GPU, and a large model would then run for months."""
    if torch.cuda.is_available() or os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        return
    shape = backbone_shape(config)
    if 12 * shape.num_hidden_layers * shape.hidden_size**2 > MOST_CPU_WEIGHTS:
        install = f"pip install --force-reinstall torch=={torch.__version__.partition('+')[0]}"
        raise UserError(
            f"{config.backbone} needs a GPU to train, and PyTorch {torch.__version__} can use none here. Its default "
            f"build needs NVIDIA's driver 580 or later. If nvidia-smi shows an older one, run `{install} --index-url "
            f"{OLDER_CUDA_INDEX}`. To train on the CPU all the same, set CUDA_VISIBLE_DEVICES to nothing"
        )


def check_data(recipe: Recipe, config: AgentConfig, mixture: DatasetMixture) -> None:
    if config.perception != WORDS and recipe.needs_words:
        raise UserError(NO_IMAGES)
    for building in dict.fromkeys([*mixture.buildings, *(building for building, _ in mixture.held_out)]):
        _check_perception(building, config.perception)
    writes_labels = recipe.reasoning.step_share or recipe.reflection.step_share
    if writes_labels and recipe.reasoning.label not in ("direction", "free_form"):
        for building in mixture.buildings:
            _check_landmarks(building)
    read_free_form(recipe.reasoning)
    if recipe.auxiliary.question:
        mixture.world.sub_instructions("train")
    if recipe.uses("written", "dialogs"):
        assert mixture.room_labels is not None


def _check_perception(building: Building, perception: str) -> None:
    """Looking up what a viewpoint lacks raises the error that says how to make it."""
    for viewpoint in building.unperceived(perception)[:1]:
        building.captions(viewpoint) if perception == WORDS else building.features(perception, viewpoint)


def _check_landmarks(building: Building) -> None:
    for viewpoint in building.positions:
        try:
            building.landmarks(viewpoint, 0)
        except NotFoundError:
            raise NotFoundError(
                f"the reasoning's labels need t2t_landmarks/ in the data root, which lacks viewpoint {viewpoint} of "
                f"building {building.id}. It comes from {REMEDIES['t2t_landmarks']}"
            ) from None
