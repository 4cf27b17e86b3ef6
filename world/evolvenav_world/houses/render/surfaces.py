"""All parts as one Mitsuba mesh, with flat tables that say what a ray has hit."""

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi
import numpy as np

from evolvenav_world.houses.render.parts import Finish, Part, unit

mi.set_variant("llvm_ad_rgb")
TEXEL_BLOCK = 256  # textures start at multiples of this, so that a float holds their offset exactly
BLANK = np.full((1, 1, 4), 255, dtype=np.uint8)


class LookupTable:
    """Rows of floats, looked up with one index for each ray."""

    def __init__(self, rows: np.ndarray) -> None:
        self.width = rows.shape[1]
        self.values = mi.Float(np.ascontiguousarray(rows, dtype=np.float32).ravel())

    def rows(self, index: mi.UInt32, active: mi.Bool) -> list[mi.Float]:
        return [dr.gather(mi.Float, self.values, index * self.width + column, active) for column in range(self.width)]


@dataclass
class Hit:
    found: mi.Bool
    point: mi.Vector3f
    flat: mi.Vector3f  # the triangle's normal, on the ray's side
    normal: mi.Vector3f  # the smoothed one
    colour: mi.Vector3f
    gloss: mi.Float
    roughness: mi.Float
    metal: mi.Float
    opacity: mi.Float
    glow: mi.Float


class Surfaces:
    def __init__(self, parts: list[Part]) -> None:
        corners = np.concatenate([part.corners for part in parts], dtype=np.float32)
        finishes = {finish: index for index, finish in enumerate(dict.fromkeys(part.finish for part in parts))}
        self.triangles = LookupTable(np.concatenate([_triangle_rows(part, finishes[part.finish]) for part in parts]))
        self.finishes, self.texels = _finish_tables(list(finishes))
        mesh = mi.Mesh("house", vertex_count=3 * len(corners), face_count=len(corners))
        buffers = mi.traverse(mesh)
        buffers["vertex_positions"] = mi.Float(corners.ravel())
        buffers["faces"] = dr.arange(mi.UInt32, 3 * len(corners))
        buffers.update()
        self.scene = mi.load_dict({"type": "scene", "house": mesh})

    def blocked(self, origin: mi.Vector3f, direction: mi.Vector3f, reach_m: mi.Float, active: mi.Bool) -> mi.Bool:
        return self.scene.ray_test(mi.Ray3f(mi.Ray3f(origin, direction), reach_m), active)

    def hit(self, origin: mi.Vector3f, direction: mi.Vector3f) -> Hit:
        crossing = self.scene.ray_intersect_preliminary(mi.Ray3f(origin, direction))
        found, (second, third) = crossing.is_valid(), crossing.prim_uv
        row = self.triangles.rows(crossing.prim_index, found)
        *smooth, u, v = (row[i] * (1 - second - third) + row[5 + i] * second + row[10 + i] * third for i in range(5))
        flat = mi.Vector3f(row[15:18])
        flat *= -dr.sign(dr.dot(flat, direction))
        normal = dr.normalize(mi.Vector3f(smooth) + 1e-6 * flat)
        normal *= dr.sign(dr.dot(normal, flat))
        *tint, gloss, roughness, metal, opacity, glow, start, height, width = self.finishes.rows(
            mi.UInt32(row[18]), found
        )
        *texel, alpha = self._texel(start, height, width, u, v, found)
        colour = mi.Vector3f(tint) * dr.power(mi.Vector3f(texel), 2.2)
        point = origin + direction * dr.select(found, crossing.t, 0)
        return Hit(found, point, flat, normal, colour, gloss, roughness, metal, opacity * alpha, glow)

    def _texel(
        self, start: mi.Float, height: mi.Float, width: mi.Float, u: mi.Float, v: mi.Float, active: mi.Bool
    ) -> list[mi.Float]:
        """The nearest texel. The samples of a pixel blend its neighbours in."""
        column = mi.UInt32(dr.clip((u - dr.floor(u)) * width, 0, width - 1))
        row = mi.UInt32(dr.clip((dr.ceil(v) - v) * height, 0, height - 1))
        packed = dr.gather(
            mi.UInt32, self.texels, mi.UInt32(start) * TEXEL_BLOCK + row * mi.UInt32(width) + column, active
        )
        return [mi.Float((packed >> shift) & 255) / 255 for shift in (0, 8, 16, 24)]


def _triangle_rows(part: Part, finish: int) -> np.ndarray:
    """Normal and uv at each of three corners, then the flat normal and the finish."""
    at_corners = np.concatenate([part.normals, np.nan_to_num(part.uvs)], axis=2).reshape(-1, 15)
    flat = unit(np.cross(part.corners[:, 1] - part.corners[:, 0], part.corners[:, 2] - part.corners[:, 0]))
    return np.column_stack([at_corners, flat, np.full(len(flat), finish)]).astype(np.float32)


def _finish_tables(finishes: list[Finish]) -> tuple[LookupTable, mi.UInt32]:
    rows, texels, start = [], [], 0
    for each in finishes:
        texture = BLANK if each.texture is None else each.texture
        rows.append([*each.colour, each.gloss, each.roughness, each.metal, each.opacity, each.glow, start])
        rows[-1] += texture.shape[:2]
        packed = np.ascontiguousarray(texture).view(np.uint32).ravel()
        texels.append(np.pad(packed, (0, -len(packed) % TEXEL_BLOCK)))
        start += len(texels[-1]) // TEXEL_BLOCK
    return LookupTable(np.array(rows)), mi.UInt32(np.concatenate(texels))
