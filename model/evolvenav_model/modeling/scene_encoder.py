"""The scene encoder: turns what the agent sees of a candidate into one vector of the LLM's width."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from evolvenav_model.config import AgentConfig
from evolvenav_model.modeling.arrays import beside
from evolvenav_model.modeling.caption_views import CaptionViews
from evolvenav_model.modeling.geometry_features import GEOMETRY_WIDTH, geometry_features
from evolvenav_model.modeling.image_views import ImageViews
from evolvenav_model.prompting.segments import Role, SceneToken
from evolvenav_world.env.geometry import DIRECTIONS, VIEW_ANGLES_RAD
from evolvenav_world.env.panorama import Panorama

DIRECTION_NUMBERS = {direction: number for number, direction in enumerate((*DIRECTIONS, None))}


class SceneInputs(NamedTuple):
    """A candidate is encoded once as a place and once as a cue, however many tokens show it."""

    scenes: np.ndarray  # [scenes, 2]: its role, and its row among one blank, the places and the cues
    places: np.ndarray  # [places, 2]: panorama and view
    geometry: np.ndarray  # [places, geometry width]
    cues: np.ndarray  # [cues, 3]: panorama, view and direction
    perceived: tuple[np.ndarray, ...]
    bearings: np.ndarray  # [panoramas, 36, 5], for the transformer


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

    @staticmethod
    def bearings(panorama: Panorama) -> np.ndarray:
        turns_rad, elevations_rad = (np.array(VIEW_ANGLES_RAD) - (panorama.heading_rad, 0.0)).T
        navigable = np.isin(np.arange(36), [link.view for link in panorama.links])
        return np.stack(
            [f(angles) for angles in (turns_rad, elevations_rad) for f in (np.sin, np.cos)] + [navigable], 1
        )

    def forward(self, views: Tensor, bearings: Tensor) -> Tensor:
        views = self.features(views) + self.angles(bearings[..., :4]) + self.navigable(bearings[..., 4].long())
        return normalize(self.layers(views), dim=-1)


class SceneEncoder(nn.Module):
    token_norm: Tensor

    def __init__(self, config: AgentConfig, perception: CaptionViews | ImageViews, width: int, token_norm: Tensor):
        super().__init__()
        self.perception = perception
        self.transformer = PanoramaTransformer(config, perception.width) if config.scene_layers else None
        self.dropout = nn.Dropout(0.0 if self.transformer else config.view_dropout)
        view_width = config.scene_width if self.transformer else perception.width
        # Starting from the identity lets "sofa" in a view match "sofa" in the instruction from the first update.
        self.view = nn.Parameter(torch.eye(view_width, width))
        self.panorama = nn.Parameter(torch.eye(view_width, width) / 3)
        self.around = nn.Parameter(torch.zeros(3 * view_width, width)) if config.surroundings else None
        self.cue = nn.Parameter(torch.eye(view_width, width)) if config.cue else None
        self._geometry_width = GEOMETRY_WIDTH + config.surroundings
        self.geometry = nn.Sequential(nn.Linear(self._geometry_width, 256), nn.GELU(), nn.Linear(256, width))
        directions = torch.randn(len(DIRECTION_NUMBERS), width) / width**0.5 / 2  # the last is for stopping
        self.direction = nn.Parameter(directions) if config.cue else None
        self.role = nn.Parameter(torch.randn(len(Role), width) / width**0.5 / 3)
        self.register_buffer("token_norm", token_norm, persistent=False)

    def gather(self, tokens: Sequence[SceneToken]) -> SceneInputs:
        scenes = [(token.role, token.candidate) for token in tokens]
        places = dict.fromkeys((c for role, c in scenes if role != Role.CUE), 0)
        cues = dict.fromkeys((candidate for role, candidate in scenes if role == Role.CUE), 0)
        places = {candidate: row for row, candidate in enumerate(places, 1)}
        cues = {candidate: row for row, candidate in enumerate(cues, 1 + len(places))}
        seen = dict.fromkeys([*(candidate.seen_in for candidate in places), *(candidate.here for candidate in cues)])
        rows = {panorama: row for row, panorama in enumerate(seen)}
        geometry = np.array([geometry_features(candidate) for candidate in places], np.float32)
        return SceneInputs(
            np.array(
                [
                    (role, 0 if role == Role.DECISION else (cues if role == Role.CUE else places)[c])
                    for role, c in scenes
                ]
            ),
            np.array([(rows[candidate.seen_in], candidate.view) for candidate in places]),
            geometry[..., : self._geometry_width],
            np.array([(rows[c.here], c.departure_view, DIRECTION_NUMBERS[c.direction]) for c in cues], int).reshape(
                -1, 3
            ),
            self.perception.gather(list(rows)),
            np.array(
                [self.transformer.bearings(panorama) for panorama in rows] if self.transformer else [], np.float32
            ),
        )

    def forward(self, inputs: SceneInputs) -> Tensor:
        """[scenes, width]"""
        views = self.perception(*map(self._tensor, inputs.perceived))  # [panoramas, 36, view width]
        if self.transformer:
            views = self.transformer(views, self._tensor(inputs.bearings))
        table = [torch.zeros_like(self.role[:1])]
        if len(inputs.places):
            table.append(self._places(views, self._tensor(inputs.places), self._tensor(inputs.geometry)))
        if self.cue is not None and self.direction is not None and (len(inputs.cues) or self.training):
            panorama, view, direction = self._tensor(inputs.cues).T
            table.append(views[panorama, view] @ self.cue + self.direction.index_select(0, direction))
        role, row = self._tensor(inputs.scenes).T
        return (self.role.index_select(0, role) + torch.cat(table).index_select(0, row)) * self.token_norm

    def _tensor(self, array: np.ndarray) -> Tensor:
        return beside(self.role, array)

    def _places(self, views: Tensor, places: Tensor, geometry: Tensor) -> Tensor:
        panorama, view = places.T
        vectors = self.dropout(views[panorama, view]) @ self.view + self.geometry(geometry) / 8
        vectors = vectors + self.dropout(normalize(views.mean(1))[panorama]) @ self.panorama
        if self.around is None:
            return vectors
        left, right = (views[panorama, 12 + (view + steps) % 12] for steps in (-3, 3))
        nearby = normalize(views[:, :12].mean(1) - views[:, 24:].mean(1))  # what lies low in a view is near
        return vectors + self.dropout(torch.cat([left, right, nearby[panorama]], -1)) @ self.around
