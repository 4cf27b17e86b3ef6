"""Headings and positions for scenes that have only bearings to each other, each from a north of its own.

A link that both ends show fixes the angle between their norths. A linear solve of those gives first headings, a second
gives first positions, and then both are fitted to all bearings at once. Each step discounts the links that disagree
with the rest, such as one that jumps back to the lobby.
"""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import spsolve

STEP_M = 2.5  # a link's length, where none is given
BEARING_SPREAD_RAD = math.radians(10)
STEP_SPREAD, DISTANCE_SPREAD = 0.7, 0.02  # of the logarithm of a length that is assumed, and of one that is given
MEASURED, HINTED = 1e3, 1e-2  # weights, where a link that both ends show has 1


class Bearing(NamedTuple):
    """Scenes are numbers here, and angles are clockwise from the centre of `here`'s picture."""

    here: int
    there: int
    yaw_rad: float
    distance_m: float | None = None
    arrival_yaw_rad: float | None = None


class Compass(NamedTuple):
    """What is known of the heading of a picture's centre."""

    scene: int
    heading_rad: float
    weight: float


class Equation(NamedTuple):
    """z[there] − factor · z[here] = value"""

    here: int
    there: int
    factor: complex
    value: complex
    weight: float


def solve(count: int, sightings: Sequence[Bearing], compasses: Sequence[Compass]) -> tuple[np.ndarray, np.ndarray]:
    """For scenes that are all connected: the headings of their pictures' centres, and [count, 2] positions."""
    compasses = compasses or [Compass(0, 0.0, MEASURED)]
    headings_rad = _first_headings(count, sightings, compasses)
    steps = [
        Equation(s.here, s.there, 1, cmath.rect(s.distance_m or STEP_M, headings_rad[s.here] + s.yaw_rad), 1)
        for s in sightings
    ]
    places = _robust_solve(count, [*steps, Equation(0, 0, 0, 0, 1)], STEP_M)  # y + ix, so that angles are headings
    start = np.stack([headings_rad, places.imag, places.real], 1)
    fitted = _refine(start, sightings, compasses) if sightings else start
    return fitted[:, 0], fitted[:, 1:] - fitted[0, 1:]


def _first_headings(count: int, sightings: Sequence[Bearing], compasses: Sequence[Compass]) -> np.ndarray:
    yaws_rad = {(s.here, s.there): s.yaw_rad for s in sightings}
    equations = [Equation(c.scene, c.scene, 0, cmath.rect(1, c.heading_rad), c.weight) for c in compasses]
    for here, there, yaw_rad, _, arrival_yaw_rad in sightings:
        if (there, here) in yaws_rad:
            turn_rad, weight = yaw_rad - yaws_rad[there, here] + math.pi, 1.0
        elif arrival_yaw_rad is not None:  # a visitor usually arrives looking the way that they came
            turn_rad, weight = yaw_rad - arrival_yaw_rad, HINTED / 10
        else:  # for want of anything better, the camera was not turned
            turn_rad, weight = 0.0, HINTED / 1000
        equations.append(Equation(here, there, cmath.rect(1, turn_rad), 0, weight))
    return np.angle(_robust_solve(count, equations, 2 * BEARING_SPREAD_RAD, on_circle=True))


def _robust_solve(count: int, equations: Sequence[Equation], spread: float, on_circle: bool = False) -> np.ndarray:
    here, there, factor, value, weight = map(np.array, zip(*equations, strict=True))
    rows = np.tile(np.arange(len(here)), 2)
    entries = np.concatenate([np.ones(len(here), complex), -factor])
    matrix = coo_array((entries, (rows, np.concatenate([there, here]))), (len(here), count)).tocsr()
    trust = np.ones(len(here))
    for _ in range(10):
        weighted = matrix.conj().T @ diags_array(weight * trust)
        solution = np.atleast_1d(spsolve((weighted @ matrix).tocsc(), weighted @ value))
        solution = np.exp(1j * np.angle(solution)) if on_circle else solution
        trust = 1 / (1 + np.abs((matrix @ solution - value) / spread) ** 2)
    return solution


def _refine(start: np.ndarray, sightings: Sequence[Bearing], compasses: Sequence[Compass]) -> np.ndarray:
    """`start` and the result are [scenes, (heading, x, y)]."""
    here, there, yaw_rad = (np.array([sighting[field] for sighting in sightings]) for field in range(3))
    lengths_m = np.array([s.distance_m or STEP_M for s in sightings])
    spreads = np.array([DISTANCE_SPREAD if s.distance_m else STEP_SPREAD for s in sightings])
    pull = np.full(len(start), HINTED**2)  # on each heading, towards where it began
    pull[[c.scene for c in compasses if c.weight == MEASURED]] = MEASURED

    def errors(flat: np.ndarray) -> np.ndarray:
        heading_rad, x, y = flat.reshape(-1, 3).T
        step = (y[there] - y[here] + 1j * (x[there] - x[here])) * np.exp(-1j * (heading_rad[here] + yaw_rad))
        off = np.log(step / lengths_m + 1e-9)  # its real part is the error in length, and the other that in angle
        held = (heading_rad - start[:, 0]) * np.sqrt(pull) / BEARING_SPREAD_RAD
        return np.concatenate([off.imag / BEARING_SPREAD_RAD, off.real / spreads, held])

    scenes = np.arange(len(start))
    involved = np.stack([np.concatenate([here, here, scenes]), np.concatenate([there, there, scenes])], 1)
    columns = (3 * involved[..., None] + np.arange(3)).ravel()
    sparsity = coo_array((np.ones(len(columns)), (np.arange(len(columns)) // 6, columns)))
    return least_squares(errors, start.ravel(), jac_sparsity=sparsity, loss="cauchy", max_nfev=60).x.reshape(-1, 3)
