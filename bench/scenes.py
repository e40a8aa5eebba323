"""The clouds, meshes and camera of scenes.h, as NumPy arrays."""

from typing import Any

import numpy as np

CAMERA = "translate 0 0 1 | pinhole 1000 1000 959.5 539.5"
FULL_HD = (1920, 1080)


def in_view(u: Any, v: Any, depth: Any) -> Any:
    """Points at fractions of the image's width and height."""
    return np.stack([(u - 0.5) * 1.92 * depth, (v - 0.5) * 1.08 * depth, depth - 1], -1, dtype=np.float32)


def cloud_in_view(count: int, scan_order: bool = False) -> Any:
    u, v, w = np.random.default_rng(1).random((3, count), dtype=np.float32)
    if scan_order:
        down = np.arange(count) / count
        return in_view(down * np.ceil(np.sqrt(count * FULL_HD[1] / FULL_HD[0])) % 1, down, 2 + 8 * w)
    return in_view(u, v, 2 + 8 * w)


def quads(side: int) -> Any:
    """The corners of the cells in a grid of `side` by `side` vertices."""
    first = np.arange(side * side, dtype=np.uint32).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return first + np.array([0, 1, side + 1, side], np.uint32)


def sheet(side: int) -> tuple[Any, Any]:
    """The points and triangles of a wavy sheet that fills the image."""
    u, v = np.meshgrid(*np.linspace([0, 0], [1, 1], side, axis=1, dtype=np.float32))
    points = in_view(u, v, 5 + np.sin(9 * (u + v - 1))).reshape(-1, 3)
    return points, quads(side).take([0, 1, 2, 0, 2, 3], axis=1).reshape(-1, 3)
