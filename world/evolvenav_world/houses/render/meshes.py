"""Converts a model from the furniture package into parts of the right size, once, and caches the result."""

import json
import re
from dataclasses import asdict, replace
from functools import cache
from io import BytesIO
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

import numpy as np
import trimesh
from platformdirs import user_cache_path
from trimesh.visual.material import SimpleMaterial

from evolvenav_world.files import replacing
from evolvenav_world.houses.catalogue import Model
from evolvenav_world.houses.render.library import Entry, entry
from evolvenav_world.houses.render.parts import Finish, Part, smooth_normals

CACHE_VERSION = 1
LARGEST_TEXTURE = (512, 512)
Z_UP = np.array([[-1, 0, 0], [0, 0, 1], [0, 1, 0]])  # from y up and facing +z, to z up and facing +y


@cache
def model_parts(model: Model) -> list[Part]:
    """The model stands on the origin, and faces +y."""
    size_m = (model.width_m, model.depth_m, model.height_m)
    stem = re.sub(r"\W+", "-", f"{model.source} {size_m} v{CACHE_VERSION}")
    path = user_cache_path("evolvenav") / "meshes" / f"{stem}.npz"
    if not path.exists():
        _save(path, _convert(entry(model.source), np.array(size_m)))
    return _load(path)


def _convert(source: Entry, size_m: np.ndarray) -> list[Part]:
    meshes = _read_obj(source)
    turn = Z_UP @ np.reshape(source.rotation, (3, 3))
    triangles = [mesh.triangles @ turn.T for mesh in meshes]
    low, high = np.concatenate(triangles).min(axis=(0, 1)), np.concatenate(triangles).max(axis=(0, 1))
    parts = []
    for mesh, raw in zip(meshes, triangles, strict=True):
        corners = ((raw - low) / (high - low) - (0.5, 0.5, 0.0)) * size_m
        uv = getattr(mesh.visual, "uv", None)
        uvs = corners[..., ::2] if uv is None else uv[mesh.faces]
        finish = _finish(getattr(mesh.visual, "material", SimpleMaterial()))
        parts.append(Part(corners, smooth_normals(corners), uvs, finish))
    return parts


def _read_obj(source: Entry) -> list[trimesh.Trimesh]:
    folder = PurePosixPath(source.member).parent
    with ZipFile(source.archive) as zipped:
        beside = [name for name in zipped.namelist() if PurePosixPath(name).is_relative_to(folder)]
        files = {PurePosixPath(name).name: BytesIO(zipped.read(name)) for name in beside}
        obj = BytesIO(zipped.read(source.member))
    scene = trimesh.load_scene(obj, file_type="obj", resolver=trimesh.resolvers.ZipResolver(files), process=False)
    return [mesh for mesh in scene.geometry.values() if isinstance(mesh, trimesh.Trimesh)]


def _finish(material: SimpleMaterial) -> Finish:
    opacity = float(np.ravel(material.kwargs.get("d", 1.0))[0])
    gloss = min(1.0, 2 * float(np.mean(material.specular[:3])) / 255)
    finish = Finish(gloss=gloss, roughness=0.2, opacity=max(opacity, 0.2), name=material.name or "")
    if material.image is None or max(material.image.size) <= 2:  # trimesh stands in a tiny image for none
        red, green, blue = (0.88 * (material.diffuse[:3] / 255) ** 1.5).tolist()
        return replace(finish, colour=(red, green, blue))
    image = material.image.convert("RGBA")
    image.thumbnail(LARGEST_TEXTURE)
    return replace(finish, colour=(0.9, 0.9, 0.9), texture=np.asarray(image))


def _save(path: Path, parts: list[Part]) -> None:
    arrays: dict = {"finishes": json.dumps([asdict(replace(part.finish, texture=None)) for part in parts])}
    for index, part in enumerate(parts):
        arrays[f"mesh{index}"] = np.concatenate([part.corners, part.normals, part.uvs], axis=2, dtype=np.float32)
        if part.finish.texture is not None:
            arrays[f"texture{index}"] = part.finish.texture
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def _load(path: Path) -> list[Part]:
    parts = []
    with np.load(path) as arrays:
        for index, fields in enumerate(json.loads(str(arrays["finishes"]))):
            corners, normals, uvs = np.split(arrays[f"mesh{index}"], [3, 6], axis=2)
            parts.append(Part(corners, normals, uvs, Finish(**fields | {"texture": arrays.get(f"texture{index}")})))
    return parts
