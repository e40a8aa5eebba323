"""What calls give back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Report:
    """What a transform saw. `bounds` has the least and the greatest x, y and z of the finite results."""

    bounds: NDArray[np.float64] | None
    non_finite: int
    no_image: int
    backend: str


@dataclass(frozen=True)
class Measurement(Report):
    """Of the `points` that have a finite image. `radius` is the distance of the farthest from the origin."""

    points: int
    centroid: NDArray[np.float64] | None
    radius: float | None


@dataclass(frozen=True)
class Geometry:
    """What a file holds. Polygons are split into triangles. `properties` has the vertices' other numbers."""

    points: NDArray[np.floating[Any]]
    normals: NDArray[np.float32] | None
    triangles: NDArray[np.uint32]
    properties: dict[str, NDArray[Any]]
