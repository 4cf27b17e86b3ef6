"""Takes equirectangular panoramas: heading 0 at the centre column, and growing to the right."""

import math

import drjit as dr
import numpy as np
import pyoidn

from evolvenav_world.env.layout import Position
from evolvenav_world.houses.render.stage import Stage
from evolvenav_world.houses.render.surfaces import mi
from evolvenav_world.houses.render.tracer import Tracer

MIDDLE_GREY = 0.36  # where the exposure puts a panorama's typical brightness
BRIGHTEST_SAMPLE = 8.0
SEAM_COLUMNS = 48  # wrapped around for the denoiser, so that the two edges match


class Camera:
    def __init__(self, stage: Stage, width: int, samples: int) -> None:
        self.tracer = Tracer(stage)
        self.width, self.height, self.samples = width, width // 2, samples

    def shoot(self, position: Position) -> np.ndarray:
        """sRGB bytes, (height, width, 3)."""
        passes = sum(self._sample(position, sample) for sample in range(self.samples)) / self.samples
        light, albedo, normal = np.pad(passes, ((0, 0), (0, 0), (SEAM_COLUMNS, SEAM_COLUMNS), (0, 0)), mode="wrap")
        clean = pyoidn.denoise(light, albedo=albedo.clip(0, 1), normal=normal, hdr=True)
        return _develop(clean[:, SEAM_COLUMNS:-SEAM_COLUMNS])

    def _sample(self, position: Position, sample: int) -> np.ndarray:
        """Light, albedo and normals: (3, height, width, 3). Opaque values let every call share one compiled kernel."""
        values = (*position, sample, (sample + 0.5) / self.samples, (0.5 + sample * 0.618034) % 1)
        x, y, z, number, right, down = (dr.opaque(mi.Float, value) for value in values)
        pixel = dr.arange(mi.UInt32, self.width * self.height)
        heading_rad = ((mi.Float(pixel % self.width) + right) / self.width - 0.5) * math.tau
        elevation_rad = (0.5 - (mi.Float(pixel // self.width) + down) / self.height) * math.pi
        level = dr.cos(elevation_rad)
        direction = mi.Vector3f(level * dr.sin(heading_rad), level * dr.cos(heading_rad), dr.sin(elevation_rad))
        path = self.tracer.trace(mi.Vector3f(x, y, z), direction, number)
        passes = [dr.minimum(path.light, BRIGHTEST_SAMPLE), path.albedo, path.normal]
        dr.eval(passes)
        return np.nan_to_num([each.numpy().T.reshape(self.height, self.width, 3) for each in passes])


def _develop(light: np.ndarray) -> np.ndarray:
    """Sets the exposure and partly the white balance by the walls, then rolls the highlights off."""
    band = light[len(light) // 5 : -len(light) // 3].reshape(-1, 3)
    typical = np.percentile(band, 65, axis=0).clip(1e-4)
    exposed = light.clip(0) * MIDDLE_GREY / typical.mean() * (typical.mean() / typical) ** 0.3
    toned = exposed * (2.51 * exposed + 0.03) / (exposed * (2.43 * exposed + 0.59) + 0.14)  # Narkowicz's fit of ACES
    return (255 * toned.clip(0, 1) ** (1 / 2.2) + 0.5).astype(np.uint8)
