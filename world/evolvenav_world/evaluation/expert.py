"""The move that an episode asks for at each viewpoint, against which any agent's path can be read."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import networkx as nx

from evolvenav_world.env.building import Building


def expert_moves(building: Building, reference: Sequence[str], destinations: Collection[str]) -> dict[str, str]:
    """By viewpoint, the next: along the reference path, and off it along the shortest way to a destination.

    A destination leads to itself, which is to stop. Viewpoints that reach none are left out.
    """
    if not destinations:
        return {}
    ways = nx.multi_source_dijkstra_path(building.graph, sorted(destinations))
    moves = {viewpoint: way[-2] for viewpoint, way in ways.items() if len(way) > 1}
    if reference[-1] in destinations:
        moves |= pairwise(reference)  # of a viewpoint that is passed twice, the later move counts
    return moves | {viewpoint: viewpoint for viewpoint in destinations}
