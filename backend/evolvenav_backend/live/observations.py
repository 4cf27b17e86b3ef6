"""A stored observation: making one, and what the agent and the page read from it."""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from evolvenav_backend.db.tables import ObservationRow
from evolvenav_backend.schemas.observations import Pose
from evolvenav_world.env.layout import Layout, Position, Viewpoint
from evolvenav_world.env.panorama import IMAGE, Link, Panorama
from evolvenav_world.errors import UserError
from evolvenav_world.views.captions import Slot
from evolvenav_world.views.embeddings import EMBEDDINGS
from evolvenav_world.views.store import WORDS


def as_observation(
    pose: Pose, image: Image.Image, slots: Sequence[Slot], arrays: Mapping[str, np.ndarray]
) -> ObservationRow:
    image.save(jpeg := BytesIO(), "JPEG", quality=88)
    np.savez(packed := BytesIO(), allow_pickle=False, **arrays)
    fields, captions = pose.model_dump(mode="json", include=set(Pose.model_fields)), list(map(list, slots))
    size = len(jpeg.getvalue()) + len(packed.getvalue()) + len(json.dumps([fields, captions]))
    return ObservationRow(pose=fields, captions=captions, size=size, arrays=packed.getvalue(), jpeg=jpeg.getvalue())


def links_of(observation: ObservationRow) -> tuple[Link, ...]:
    pose = Pose(**observation.pose)
    return tuple(Link.between(pose.position, other.viewpoint, other.position) for other in pose.neighbors)


def slots_of(observation: ObservationRow) -> tuple[Slot, ...]:
    return tuple(Slot(*slot) for slot in observation.captions)


def as_panorama(observation: ObservationRow, perceives: Collection[str]) -> Panorama:
    """It holds what a stored building's would."""
    pose = Pose(**observation.pose)
    with np.load(BytesIO(observation.arrays)) as file:
        stored = dict(file)
    for array in stored.values():
        array.flags.writeable = False
    held = {IMAGE, *stored, *([WORDS] if observation.captions else [])}
    if lacking := set(perceives) - held:
        raise UserError(f"its pictures were read for an agent that does not perceive {min(lacking)}")
    return Panorama(
        pose.viewpoint,
        pose.position,
        math.fmod(pose.heading, math.tau),
        links_of(observation),
        captions=slots_of(observation),
        features={name: stored[name] for name in perceives if name not in (WORDS, IMAGE, EMBEDDINGS)},
        image=observation.jpeg if IMAGE in perceives else None,
        embeddings=stored[EMBEDDINGS] if EMBEDDINGS in perceives else None,
    )


def layout_of(observations: Sequence[ObservationRow]) -> Layout:
    """For a map to look at. An edge is as it was last reported from either end, and a place where it was stood at."""
    positions: dict[str, Position] = {}
    stood: dict[str, Position] = {}
    neighbors: dict[str, set[str]] = {}
    for pose in (Pose(**observation.pose) for observation in observations):
        here, listed = pose.viewpoint, {other.viewpoint: other.position for other in pose.neighbors}
        stood[here] = pose.position
        positions |= {here: pose.position} | listed
        for there in neighbors.get(here, ()):
            neighbors[there].discard(here)
        for there in listed:
            neighbors.setdefault(there, set()).add(here)
        neighbors[here] = set(listed)
    viewpoints = [
        Viewpoint(id=id, position=at, neighbors=sorted(neighbors[id])) for id, at in (positions | stood).items()
    ]
    return Layout(name="A live run", viewpoints=viewpoints)
