"""For live runs: a small building, a policy that needs no model, and a tiny image-text model."""

import base64
import os
import sys
from io import BytesIO

import pytest

from evolvenav_benchmarks.robot import Robot
from evolvenav_model.engine.policy_driver import PolicyDriver
from evolvenav_model.policy import Decision
from evolvenav_world.env.building import Building
from evolvenav_world.env.layout import Layout
from evolvenav_world.files import write_text
from servers import Server
from tours import EDGES, PLACES, save, sphere


class Explorer:
    """Goes to the first candidate until none is left, and says all that it has been told."""

    perceives = "image"

    def act(self, observation):
        told = f"{observation.instruction} {' '.join(observation.visited)} {len(observation.panorama.image)}"
        return Decision(observation.candidates[0].viewpoint, told)


def explorer_server(database, **environment):
    options = f"--database={database}", "--no-page", "--policy=robots:Explorer"
    return Server(*options, PYTHONPATH=os.pathsep.join(sys.path), **environment)


@pytest.fixture
def explorer(start_server):
    return start_server(driver=PolicyDriver(Explorer()))


@pytest.fixture(scope="session")
def ring(tmp_path_factory):
    """Four places in a ring, each with a picture of its own. That of the hall has each direction's colour."""
    folder = tmp_path_factory.mktemp("robots") / "buildings" / "ring"
    viewpoints = [
        {"id": id, "position": at, "neighbors": [b if a == id else a for a, b in EDGES if id in (a, b)]}
        for id, at in PLACES.items()
    ]
    write_text(folder / "building.json", Layout(name="Ring", viewpoints=viewpoints).model_dump_json())
    for number, id in enumerate(PLACES):
        save(sphere(256).rotate(40 * number), folder / "panoramas" / f"{id}.jpg")
    return Building.from_folder(folder)


@pytest.fixture
def tiny_siglip(monkeypatch):
    """Both SigLIPs' vision towers become random ones without layers. It lists the panoramas' views that they read."""
    import torch
    from transformers import SiglipVisionConfig, SiglipVisionModel

    from evolvenav_model.perception import encoders, percepts, siglip

    def tiny(name, **options):
        torch.manual_seed(0)
        side = siglip.VIEW_PIXELS if name == siglip.SIGLIP2 else encoders.Siglip.view_pixels
        config = SiglipVisionConfig(num_hidden_layers=0, intermediate_size=16, image_size=side, patch_size=2)
        model = SiglipVisionModel(config).eval()
        model.register_forward_pre_hook(lambda model, inputs: read.append(len(inputs[0])))
        return model

    read = []
    monkeypatch.setattr(siglip, "VIEW_PIXELS", 2 * siglip.PATCHES)
    monkeypatch.setattr(encoders.Siglip, "view_pixels", 6)
    monkeypatch.setattr(SiglipVisionModel, "from_pretrained", tiny)
    monkeypatch.setattr(percepts, "_encoder", percepts.cache(lambda name: encoders.ENCODERS[name]()))
    monkeypatch.setattr(percepts, "panorama_embedder", percepts.cache(siglip.PanoramaEmbedder))
    return read


def seen(building, viewpoint, heading=0.0, /, **changes):
    return Robot(building).observe(viewpoint, heading).model_dump(mode="json") | changes


def encoded(image, format="PNG", **options):
    image.save(buffer := BytesIO(), format, **options)
    return base64.b64encode(buffer.getvalue()).decode()
