"""Floors, tiles, rugs and paintings, drawn from noise. Each is an array of sRGB bytes with alpha."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

CREAM = "efe8da"


def _rgb(colour: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(colour)), dtype=float)


def _noise(rng: Generator, size: int, blur: float | tuple[float, float]) -> np.ndarray:
    """Repeats without a seam, and has unit variance."""
    values = gaussian_filter(rng.standard_normal((size, size)), blur, mode="wrap")
    return (values - values.mean()) / values.std()


def _shaded(colour: np.ndarray, shade: np.ndarray) -> np.ndarray:
    rgb = (colour * (1 + shade[..., None])).clip(0, 255)
    return np.dstack([rgb, np.full(shade.shape, 255)]).astype(np.uint8)


def planks(rng: Generator, colour: str) -> np.ndarray:
    """Sixteen boards across, each cut in two at a random place."""
    y, x = np.mgrid[:1024, :1024]
    row = y // 64
    along = (x + rng.integers(1024, size=16)[row]) % 1024
    board = 2 * row + along // 512
    rings = np.sin(5 * _noise(rng, 1024, (9, 90)) + y * 0.55)
    grain = 0.022 * _noise(rng, 1024, (0.7, 25)) + 0.022 * _noise(rng, 1024, (6, 60)) + 0.022 * rings
    joints = (y % 64 == 0) | (along % 512 == 0)
    shade = grain[(y + 131 * board) % 1024, along] + rng.normal(0, 0.04, 32)[board] - 0.3 * joints
    return _shaded(_rgb(colour), shade)


def tiles(rng: Generator, colour: str, rows: int, columns: int, grout: str) -> np.ndarray:
    """Oblong tiles are laid like bricks, and square ones in a grid."""
    y, x = np.mgrid[:512, :512]
    height, width = 512 // rows, 512 // columns
    x = (x + (rows != columns) * (y // height % 2) * width // 2) % 512
    joints = (y % height < 2) | (x % width < 2)
    clouds = 0.01 * _noise(rng, 512, 14) + 0.008 * _noise(rng, 512, 2)
    shade = rng.normal(0, 0.018, (rows, columns))[y // height, x // width] + clouds
    return _shaded(np.where(joints[..., None], _rgb(grout), _rgb(colour)), shade)


def speckle(rng: Generator, colour: str, strength: float) -> np.ndarray:
    """Cloth, carpet or grass."""
    return _shaded(_rgb(colour), strength * (_noise(rng, 256, 0.7) + 0.3 * _noise(rng, 256, 6)))


def rug(rng: Generator, colour: str, length_m: float, width_m: float) -> np.ndarray:
    """Wool with a lattice, stripes or a plain field, inside a border."""
    y, x = np.meshgrid(np.linspace(-0.5, 0.5, 512) * width_m, np.linspace(-0.5, 0.5, 512) * length_m, indexing="ij")
    inset_m = np.minimum(length_m / 2 - abs(x), width_m / 2 - abs(y))
    diamonds = abs(x / 0.4 % 1 - 0.5) + abs(y / 0.3 % 1 - 0.5) + 0.012 * _noise(rng, 512, 3)
    patterns = [abs(diamonds - 0.5) < 0.045, abs(diamonds % 0.25 - 0.125) > 0.035, abs(x) % 0.2 < 0.13]
    dyed = np.where(inset_m > 0.14, patterns[rng.integers(3)], abs(inset_m - 0.08) < 0.025)
    dye = dyed * (0.8 + 0.07 * _noise(rng, 512, (1, 5)))
    return _shaded(_rgb(CREAM) + dye[..., None] * (_rgb(colour) - _rgb(CREAM)), 0.03 * _noise(rng, 512, 0.7))


def painting(rng: Generator, colours: list[str], aspect: float) -> np.ndarray:
    """Hills under a sun, or overlapping shapes."""
    y, x = np.meshgrid(np.linspace(0, 1, 256), np.linspace(0, aspect, 256), indexing="ij")
    paints = [_rgb(colour) for colour in rng.permutation(colours)]
    canvas = np.tile(_rgb(CREAM), (256, 256, 1))
    if rng.random() < 0.55:
        canvas += (0.5 * (1 - y))[..., None] * (paints[0] - canvas)
        canvas[np.hypot(x - aspect * rng.uniform(0.25, 0.75), y - 0.27) < 0.1] = _rgb("e3a548")
        for layer in range(5):
            ridge = 0.4 + 0.11 * layer + 0.05 * _noise(rng, 256, (0, 22))[0] + 0.004 * _noise(rng, 256, (0, 2))[0]
            canvas[y > ridge] += (0.3 + 0.13 * layer) * (paints[1 + layer // 3] - canvas[y > ridge])
    else:
        for paint in paints[:5]:
            dx, dy = x - aspect * rng.uniform(0.25, 0.75), y - rng.uniform(0.25, 0.75)
            arch = (np.hypot(dx, dy.clip(max=0)) < rng.uniform(0.12, 0.22)) & (dy < 0.22)
            shape = arch if rng.random() < 0.5 else np.hypot(dx, dy) < rng.uniform(0.1, 0.24)
            canvas[shape] += 0.85 * (paint - canvas[shape])
    return _shaded(canvas, 0.018 * _noise(rng, 256, (0.7, 3)))


def timber(rng: Generator, colour: str) -> np.ndarray:
    return _shaded(_rgb(colour), 0.03 * _noise(rng, 256, (0.7, 20)) + 0.025 * _noise(rng, 256, (5, 40)))
