"""NaviLLM's scene encoder: a transformer over each panorama's tokens, and sums of those that stand for viewpoints."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from evolvenav_model.config import AgentConfig
from evolvenav_model.modeling.arrays import beside
from evolvenav_model.modeling.caption_views import CaptionViews
from evolvenav_model.modeling.image_views import ImageViews
from evolvenav_model.navillm.node_map import STOP_GEOMETRY, Node, PanoramaTokens, ViewPose
from evolvenav_model.prompting.segments import Role, SceneToken

EPSILON = 1e-12
HEADS = 16
DROPOUT = 0.1
PLACEHOLDERS = (Role.HISTORY, Role.CANDIDATE, Role.DECISION)
ABSENT = -1


class NodeInputs(NamedTuple):
    """A token is given by its row among the padded tokens of all panoramas."""

    perceived: tuple[np.ndarray, ...]
    views: np.ndarray  # [panoramas, tokens], and ABSENT for padding
    angles: np.ndarray  # [panoramas, tokens, 4]
    navigable: np.ndarray  # [panoramas, tokens]
    sightings: np.ndarray  # [sightings, 2]: scene and token
    scenes: np.ndarray  # [scenes, 4]: role, whether it is on the map, whether it is far, and its own token or ABSENT
    geometry: np.ndarray  # [scenes, 7 on the map + 14 local]
    known: list[Tensor]  # the tokens of visits that were encoded before, whose rows follow the others
    to_keep: list[PanoramaTokens]  # the visits that keep their tokens from this pass


def _normed(inputs: int, width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.LayerNorm(width, EPSILON))


class PanoramaEncoder(nn.Module):
    def __init__(self, config: AgentConfig, feature_width: int, llm_width: int):
        super().__init__()
        width = config.scene_width
        self.view_dropout, self.dropout = nn.Dropout(config.view_dropout), nn.Dropout(DROPOUT)
        self.features, self.angles = _normed(feature_width, width), _normed(7, width)
        self.navigable = nn.Embedding(2, width)
        self.norm = nn.LayerNorm(width, EPSILON)
        layer = nn.TransformerEncoderLayer(width, HEADS, 4 * width, DROPOUT, "gelu", batch_first=True, norm_first=True)
        last_norm = nn.LayerNorm(width, EPSILON)
        self.transformer = nn.TransformerEncoder(layer, config.scene_layers, last_norm, enable_nested_tensor=False)
        self.to_llm = nn.Linear(width, llm_width)

    def forward(self, features: Tensor, angles: Tensor, navigable: Tensor, padding: Tensor) -> Tensor:
        """[panoramas, tokens, LLM width]"""
        located = self.angles(pad(angles, (0, 3), value=1.0))  # the three ones are the size of a whole view
        tokens = self.norm(self.features(self.view_dropout(features)) + located + self.navigable(navigable))
        return self.to_llm(self.transformer(self.dropout(tokens), src_key_padding_mask=padding))


class NodeEncoder(nn.Module):
    def __init__(self, config: AgentConfig, perception: CaptionViews | ImageViews, width: int):
        super().__init__()
        self.perception = perception
        self.panorama = PanoramaEncoder(config, perception.width, width)
        self.on_map, self.local = _normed(7, width), _normed(14, width)
        self.unvisited = nn.Parameter(torch.randn(width))
        self.reach = nn.Embedding(2, width)  # near or far
        self.placeholders = nn.Parameter(0.02 * torch.randn(len(PLACEHOLDERS), width))  # <hist>, <cand> and <cls>

    def gather(self, scenes: Sequence[SceneToken], reuse: bool = False) -> NodeInputs:
        """With `reuse`, a visit is encoded only once in its run. No gradient then reaches it from a later pass."""
        nodes = [scene.node for scene in scenes]
        seen = [each for node in nodes if node for each in (*node.sightings, node.in_sight) if each]
        # A pass that shows no view still encodes one panorama, so that every weight has a gradient on every rank.
        fallback = [] if seen else [PanoramaTokens.of_views(scenes[0].candidate.here, ViewPose(0.0, 0.0))]
        shown = list(dict.fromkeys(each.tokens for each in seen)) or fallback
        known = {visit: visit.encoded for visit in shown if reuse and visit.encoded is not None}
        visits = [visit for visit in shown if visit not in known]
        length = max((len(visit.views) for visit in visits), default=0)
        sizes = [length] * len(visits) + [len(tokens) for tokens in known.values()]
        first_rows = dict(zip([*visits, *known], accumulate(sizes, initial=0), strict=False))
        views, angles = np.full((len(visits), length), ABSENT), np.zeros((len(visits), length, 4), np.float32)
        navigable = np.zeros_like(views)
        for number, visit in enumerate(visits):
            own = number, slice(len(visit.views))
            views[own], angles[own], navigable[own] = visit.views, visit.angles, visit.navigable
        sightings, rows, geometry = [], [], []
        for number, scene in enumerate(scenes):
            node = scene.node or Node()
            sightings += [(number, first_rows[tokens] + place) for tokens, place in node.sightings]
            own_token = first_rows[node.in_sight.tokens] + node.in_sight.place if node.in_sight else ABSENT
            rows.append((scene.role, node.on_map is not None, node.far, own_token))
            geometry.append((node.on_map or STOP_GEOMETRY) + node.local)
        return NodeInputs(
            self.perception.gather([visit.panorama for visit in visits]) if visits else (),
            views,
            angles,
            navigable,
            np.array(sightings, int).reshape(-1, 2),
            np.array(rows, int),
            np.array(geometry, np.float32),
            list(known.values()),
            visits if reuse else [],
        )

    def forward(self, inputs: NodeInputs) -> Tensor:
        """[scenes, width]. No gradient passes through a node's mean, nor through an item of the history."""
        tokens = self._tokens(inputs)
        role, on_map, far, own_token = self._tensor(inputs.scenes).T[..., None]
        map_geometry, local_geometry = self._tensor(inputs.geometry).split([7, 14], 1)
        mapped = self.unvisited + self.on_map(map_geometry)
        in_sight = tokens.index_select(0, own_token[:, 0].clamp(min=0)) + self.local(local_geometry)
        vectors = self._means(tokens.detach(), self._tensor(inputs.sightings), len(role))
        vectors = vectors + mapped * on_map + in_sight * (own_token != ABSENT) + self.reach(far[:, 0])
        vectors = torch.where(role == Role.HISTORY, vectors.detach(), vectors) * (role != Role.DECISION)
        return self.placeholders.index_select(0, role[:, 0]) + vectors

    def _tokens(self, inputs: NodeInputs) -> Tensor:
        if not len(inputs.views):
            return torch.cat(inputs.known)
        views, features = self._tensor(inputs.views), self.perception(*map(self._tensor, inputs.perceived))
        features = features.take_along_dim(views.clamp(min=0)[..., None], 1)
        angles, navigable = self._tensor(inputs.angles), self._tensor(inputs.navigable)
        tokens = self.panorama(features, angles, navigable, views == ABSENT).float()
        for visit, own in zip(inputs.to_keep, tokens.detach(), strict=False):
            visit.encoded = own.clone()
        return torch.cat([tokens.flatten(0, 1), *inputs.known])

    @staticmethod
    def _means(tokens: Tensor, sightings: Tensor, scenes: int) -> Tensor:
        scene, token = sightings.T
        sums = tokens.new_zeros(scenes, tokens.shape[1]).index_add(0, scene, tokens.index_select(0, token))
        return sums / scene.bincount(minlength=scenes).clamp(min=1)[:, None]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return beside(self.unvisited, array)
