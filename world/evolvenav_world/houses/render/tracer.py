"""A short path tracer, tuned for bright interiors at few samples.

Mitsuba's own integrators pick among a house's lights evenly, though most are behind walls. This one favours the
lights of the room that it is in, and ends each path with an ambient term in place of further bounces.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import drjit as dr
import numpy as np

from evolvenav_world.houses.render.stage import Stage
from evolvenav_world.houses.render.surfaces import Hit, LookupTable, Surfaces, mi

BOUNCES = 3
PASSING_COST = 0.34  # the part of a bounce that a mirror or a pane of glass uses up
OFFSET_M = 3e-4
SUNLIGHT = (2.0, 1.75, 1.4)
AMBIENT = (0.3, 0.3, 0.3)
HORIZON, ZENITH = (0.8, 0.95, 1.15), (0.25, 0.5, 1.1)
STRIDES = [prime**0.5 % 1 for prime in (11, 2, 3, 19, 29, 13, 7, 5)]


@dataclass
class Path:
    origin: mi.Vector3f
    direction: mi.Vector3f
    weight: mi.Vector3f
    light: mi.Vector3f
    albedo: mi.Vector3f  # of the first surface that is neither glass nor mirror: a guide for the denoiser
    normal: mi.Vector3f
    fresh: mi.Bool  # it has met no such surface yet
    depth: mi.Float
    rng: mi.PCG32


class Tracer:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.surfaces = Surfaces(stage.parts)
        lights = [[*each.box, *each.intensity, *each.aim, each.radius_m] for each in stage.lights]
        self.lights = LookupTable(np.array(lights))

    def trace(self, origin: mi.Vector3f, direction: mi.Vector3f, sample: mi.Float) -> Path:
        """One path for each direction. Successive values of `sample` spread evenly over every random choice."""
        light, albedo, normal = (dr.zeros(mi.Vector3f, dr.width(direction)) for _ in range(3))
        rng = mi.PCG32(initstate=mi.sample_tea_64(dr.arange(mi.UInt32, dr.width(direction)), mi.UInt32(1)))
        path = Path(origin, direction, mi.Vector3f(1), light, albedo, normal, mi.Bool(True), mi.Float(0), rng)
        (path,) = dr.while_loop((path,), lambda path: path.depth < BOUNCES, lambda path: (self._step(path, sample),))
        return path

    def _step(self, path: Path, sample: mi.Float) -> Path:
        numbers = [path.rng.next_float32() + sample * stride for stride in STRIDES]
        dice = (number - dr.floor(number) for number in numbers)
        hit = self.surfaces.hit(path.origin, path.direction)
        through = hit.found & (next(dice) >= hit.opacity)
        solid, passing = hit.found & ~through, through | (hit.metal == 1)
        depth = path.depth + dr.select(hit.found, dr.select(passing, PASSING_COST, 1), BOUNCES)

        sheen = hit.gloss * (0.04 + 0.5 * dr.power(1 - dr.abs(dr.dot(path.direction, hit.normal)), 5))
        reflected = dr.lerp(dr.maximum(sheen, 0), 1, hit.metal)
        incoming = self._direct(hit, dice, solid) + dr.select(depth >= BOUNCES, mi.Vector3f(AMBIENT), 0)
        sky = dr.lerp(mi.Vector3f(HORIZON), mi.Vector3f(ZENITH), dr.sqrt(dr.clip(1.5 * path.direction.z, 0, 1)))
        leaving = dr.select(solid, hit.colour * (hit.glow + (1 - reflected) * incoming), 0)
        light = path.light + path.weight * dr.select(hit.found, leaving, sky)

        glances = next(dice) < reflected
        direction = dr.select(through, path.direction, _scatter(path.direction, hit, glances, dice))
        tint = dr.select(glances, dr.lerp(mi.Vector3f(1), hit.colour, dr.ceil(hit.metal)), hit.colour)
        return Path(
            origin=hit.point + hit.flat * dr.select(through, -OFFSET_M, OFFSET_M),
            direction=direction,
            weight=path.weight * dr.select(through, 1, tint),
            light=light,
            albedo=dr.select(path.fresh, dr.select(hit.found, hit.colour, sky / 1.6), path.albedo),
            normal=dr.select(path.fresh & hit.found, hit.normal, path.normal),
            fresh=path.fresh & passing,
            depth=depth,
            rng=path.rng,
        )

    def _direct(self, hit: Hit, dice: Iterator[mi.Float], active: mi.Bool) -> mi.Vector3f:
        """What the sun and one of the lights add to a white matt surface."""
        index, chance = self._pick_light(hit.point, next(dice))
        row = self.lights.rows(index, active)
        low, high, intensity, aim = (mi.Vector3f(row[start : start + 3]) for start in (0, 3, 6, 9))
        offset = dr.lerp(low, high, mi.Vector3f(next(dice), next(dice), next(dice))) - hit.point
        distance_m = dr.norm(offset)
        towards = offset / distance_m
        beam = dr.select(dr.squared_norm(aim) > 0, dr.maximum(-dr.dot(aim, towards), 0), 1)
        lit = self._lit(hit, towards, dr.maximum(distance_m - row[12], 0), active & (beam > 0))
        sunlit = self._lit(hit, mi.Vector3f(self.stage.to_sun), mi.Float(100), active)
        return intensity * lit * beam / ((distance_m**2 + 0.35) * chance * 2) + mi.Vector3f(SUNLIGHT) * sunlit

    def _lit(self, hit: Hit, towards: mi.Vector3f, reach_m: mi.Float, active: mi.Bool) -> mi.Float:
        cosine = dr.dot(hit.normal, towards)
        facing = active & (cosine > 0)
        blocked = self.surfaces.blocked(hit.point + hit.flat * OFFSET_M, towards, reach_m, facing)
        return dr.select(facing & ~blocked, cosine, 0)

    def _pick_light(self, point: mi.Vector3f, die: mi.Float) -> tuple[mi.UInt32, mi.Float]:
        """Bright, near lights are likelier, and those of other rooms much less so."""
        weights = []
        for light in self.stage.lights:
            centre, room = mi.Vector3f(*light.box.centre, light.box.z1), light.room
            within = (point.x > room.x0) & (point.x < room.x1) & (point.y > room.y0) & (point.y < room.y1)
            within &= (point.z > room.z0 - 0.2) & (point.z < room.z1 + 0.2)
            nearness = float(light.intensity.mean()) / (dr.squared_norm(point - centre) + 0.5)
            weights.append(nearness * dr.select(within, 1, 0.15))
        total, below, index, picked = sum(weights), mi.Float(0), mi.UInt32(0), weights[0]
        for number, weight in enumerate(weights):
            reached = die * total >= below
            index, picked, below = dr.select(reached, number, index), dr.select(reached, weight, picked), below + weight
        return index, picked / total


def _scatter(direction: mi.Vector3f, hit: Hit, glances: mi.Bool, dice: Iterator[mi.Float]) -> mi.Vector3f:
    wobble = mi.warp.square_to_uniform_sphere(mi.Point2f(next(dice), next(dice)))
    mirrored = direction - 2 * dr.dot(direction, hit.normal) * hit.normal
    onward = dr.normalize(dr.select(glances, mirrored + hit.roughness * wobble, hit.normal + 0.999 * wobble))
    return onward - 2 * dr.minimum(dr.dot(onward, hit.flat), 0) * hit.flat
