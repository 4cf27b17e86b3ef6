"""The scene encoder: turns what the agent sees of a candidate into one vector of the LLM's width."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from evolvenav_model.config import AgentConfig
from evolvenav_model.segments import Role, Scene
from evolvenav_world.geometry import DIRECTIONS, VIEW_ANGLES_RAD
from evolvenav_world.walk import Candidate, Offset, Panorama

GEOMETRY_WIDTH = 36


def _angles(turn_rad: float, elevation_rad: float) -> list[float]:
    return [math.sin(turn_rad), math.cos(turn_rad), math.sin(elevation_rad), math.cos(elevation_rad)]


def _offset(offset: Offset) -> list[float]:
    turn_rad, climb_m = offset.turn_rad, offset.straight_m * math.sin(offset.elevation_rad)
    distances = [math.log1p(offset.straight_m), math.log1p(offset.route_m), math.tanh(offset.route_m / 15) * 3]
    return [*_angles(turn_rad, offset.elevation_rad), math.sin(2 * turn_rad), math.cos(2 * turn_rad), *distances,
            2 * math.tanh(climb_m / 2)]  # fmt: skip


def _geometry(candidate: Candidate) -> list[float]:
    return [
        *_offset(candidate.from_agent),
        *_offset(candidate.from_start),
        *(float(candidate.direction == direction) for direction in DIRECTIONS),
        *(float(min(len(candidate.path), 3) == length) for length in (1, 2, 3)),  # stop, neighbour or jump
        *(math.tanh(candidate.step - step) for step in (0, 2, 4, 6, 9)),
        math.log(1 + len(candidate.here.links)) - 1.5,
        math.log1p(candidate.from_start.route_m) - math.log1p(candidate.from_start.straight_m),
    ]


class PanoramaTransformer(nn.Module):
    """The paper's: a panorama's 36 views attend to each other, knowing their angles and which can be walked to."""

    def __init__(self, config: AgentConfig, feature_width: int):
        super().__init__()
        width = config.scene_width
        self.features = nn.Sequential(
            nn.Dropout(config.view_dropout), nn.Linear(feature_width, width), nn.LayerNorm(width)
        )
        self.angles = nn.Linear(4, width)
        self.navigable = nn.Embedding(2, width)
        layer = nn.TransformerEncoderLayer(width, 16, 4 * width, activation="gelu", batch_first=True, norm_first=True)
        self.layers = nn.TransformerEncoder(layer, config.scene_layers, enable_nested_tensor=False)

    def forward(self, views: Tensor, panoramas: Sequence[Panorama]) -> Tensor:
        angles = [[_angles(h - panorama.heading_rad, e) for h, e in VIEW_ANGLES_RAD] for panorama in panoramas]
        navigable = [[any(link.view == view for link in p.links) for view in range(36)] for p in panoramas]
        views = self.features(views) + self.angles(torch.tensor(angles, device=views.device))
        return normalize(
            self.layers(views + self.navigable(torch.tensor(navigable, device=views.device).long())), dim=-1
        )


class SceneEncoder(nn.Module):
    def __init__(self, config: AgentConfig, perception: nn.Module, width: int, token_norm: float):
        super().__init__()
        self.perception = perception
        self.transformer = PanoramaTransformer(config, width) if config.scene_layers else None
        self.dropout = nn.Dropout(0.0 if self.transformer else config.view_dropout)
        view_width = config.scene_width if self.transformer else width
        # Starting from the identity lets "sofa" in a view match "sofa" in the instruction from the first update.
        self.view = nn.Parameter(torch.eye(view_width, width))
        self.panorama = nn.Parameter(torch.eye(view_width, width) / 3)
        self.cue = nn.Parameter(torch.eye(view_width, width)) if config.cue else None
        self.geometry = nn.Sequential(nn.Linear(GEOMETRY_WIDTH, 256), nn.GELU(), nn.Linear(256, width))
        directions = torch.randn(len(DIRECTIONS) + 1, width) / width**0.5 / 2  # the last is for stopping
        self.direction = nn.Parameter(directions) if config.cue else None
        self.role = nn.Parameter(torch.randn(len(Role), width) / width**0.5 / 3)
        self.token_norm = token_norm

    def forward(self, scenes: Sequence[Scene]) -> Tensor:
        """[scenes, width]"""
        vectors = self.role[[scene.role for scene in scenes]]
        for roles, encode in (({Role.HISTORY, Role.CANDIDATE}, self._places), ({Role.CUE}, self._cues)):
            if rows := [row for row, scene in enumerate(scenes) if scene.role in roles]:
                encoded = encode([scenes[row].candidate for row in rows]).to(vectors.dtype)
                vectors = vectors.index_add(0, torch.tensor(rows, device=vectors.device), encoded)
        return vectors * self.token_norm

    def _places(self, candidates: Sequence[Candidate]) -> Tensor:
        views, panoramas = self._look([(candidate.seen_in, candidate.view) for candidate in candidates])
        geometry = torch.tensor([_geometry(candidate) for candidate in candidates], device=views.device)
        return self.dropout(views) @ self.view + self.dropout(panoramas) @ self.panorama + self.geometry(geometry) / 8

    def _cues(self, candidates: Sequence[Candidate]) -> Tensor:
        assert self.cue is not None and self.direction is not None
        views, _ = self._look([(candidate.here, candidate.departure_view) for candidate in candidates])
        return views @ self.cue + self.direction[[(*DIRECTIONS, None).index(c.direction) for c in candidates]]

    def _look(self, glances: Sequence[tuple[Panorama, int]]) -> tuple[Tensor, Tensor]:
        """For each (panorama, view index): that view's vector, and the whole panorama's."""
        row_of = {panorama: row for row, panorama in enumerate(dict.fromkeys(panorama for panorama, _ in glances))}
        views = self.perception(list(row_of))  # [panoramas, 36, width]
        if self.transformer:
            views = self.transformer(views, list(row_of))
        rows = [row_of[panorama] for panorama, _ in glances]
        return views[rows, [view for _, view in glances]], normalize(views.mean(1))[rows]
