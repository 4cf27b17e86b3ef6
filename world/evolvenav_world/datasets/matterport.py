"""Matterport3D's connectivity graphs, laid out as its simulator's users have them."""

from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from evolvenav_world.env.building import Building
from evolvenav_world.env.layout import Layout
from evolvenav_world.errors import UserError
from evolvenav_world.files import first_problem, read_json
from evolvenav_world.views.panoramas import Skyboxes
from evolvenav_world.views.store import ViewStore

SUFFIX = "_connectivity.json"


class ConnectivityRow(BaseModel):
    image_id: str
    pose: list[FiniteFloat] = Field(min_length=16, max_length=16)  # a 4×4 matrix, row by row
    included: bool
    unobstructed: list[bool]


def graph_files(root: Path) -> dict[str, Path]:
    """By scan. DUET and HAMT keep a folder for each dataset, and the graphs of all in R2R's."""
    folders = [root / "connectivity", root / "R2R" / "connectivity"]
    if (root / "annotations").is_dir():
        folders.append(root / ".." / "R2R" / "connectivity")
    files: dict[str, Path] = {}
    for folder in folders:
        for file in sorted(folder.glob(f"[!.]*{SUFFIX}")):
            files.setdefault(file.name.removesuffix(SUFFIX), file)
    return files


def scan_files(root: Path, graph: Path) -> tuple[Path, Path]:
    """A scan's captions and its folder of panoramas, whether or not they are there."""
    scan = graph.name.removesuffix(SUFFIX)
    return root / "captions" / f"{scan}.json", root / "v1" / "scans" / scan / "matterport_skybox_images"


def load_scan(root: Path, path: Path) -> Building:
    scan = path.name.removesuffix(SUFFIX)
    nodes = read_json(path, list[ConnectivityRow])
    if any(len(node.unobstructed) != len(nodes) for node in nodes):
        raise UserError(f"{path} is malformed: 'unobstructed' needs one entry for each of its {len(nodes)} viewpoints")
    viewpoints = [
        {
            "id": node.image_id,
            "position": node.pose[3:12:4],
            "neighbors": [
                n.image_id for n, clear in zip(nodes, node.unobstructed, strict=True) if clear and n.included
            ],
        }
        for node in nodes
        if node.included
    ]
    try:
        layout = Layout.model_validate({"name": scan, "viewpoints": viewpoints})
    except ValidationError as error:
        raise UserError(f"{path} is malformed: {first_problem(error.errors())}") from None
    captions, folder = scan_files(root, path)
    skyboxes = Skyboxes(scan, folder, {node.image_id: node.pose for node in nodes}) if folder.is_dir() else None
    store = ViewStore(scan, root, captions, skyboxes)
    return Building(scan, layout, store.read_captions, store)
