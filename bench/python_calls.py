"""Times one call from Python and its peers, in turns, and prints their points a second as JSON.

usage: python_calls.py xyz|normals|remote|open3d POINTS ROUNDS
"""

import json
import os
import sys
from typing import Any

import numpy as np
from turns import Calls, rates_in_turns

MATRIX = np.array([[0.36, 0.48, -0.8, 1], [-0.8, 0.6, 0, 2], [0.48, 0.64, 0.6, 3], [0, 0, 0, 1]])


def xyz(points: Any) -> Calls:
    import cv2
    import vexform

    chain, out, rows = vexform.Chain(MATRIX), np.empty_like(points), MATRIX[:3].astype(np.float32)
    linear, shift = rows[:, :3].copy(), rows[:, 3].copy()
    pixels, out_pixels = points.reshape(1, -1, 3), out.reshape(1, -1, 3)
    scan = np.column_stack([points, points[:, 0]])[:, :3]
    return {
        "vexform": lambda: vexform.transform(points, chain, out),
        "vexform, new array": lambda: vexform.transform(points, chain),
        "vexform, scan[:, :3]": lambda: vexform.transform(scan, chain, out),
        "NumPy": lambda: points @ linear.T + shift,
        "cv2.transform": lambda: cv2.transform(pixels, rows, out_pixels),
    }


def normals(points: Any) -> Calls:
    import vexform

    chain, both = vexform.Chain(MATRIX), (points, points[::-1].copy())
    return {"vexform": lambda: vexform.transform(both[0], chain, both, normals=both[1], report=True)}


def open3d(points: Any) -> Calls:
    from open3d import core, t

    cloud, matrix = t.geometry.PointCloud(core.Tensor(points)), core.Tensor(MATRIX.astype(np.float32))
    cloud.point.normals = core.Tensor(points[::-1].copy())
    return {"Open3D": lambda: (cloud.transform(matrix), cloud.get_min_bound(), cloud.get_max_bound())}


def remote(points: Any) -> Calls:
    import vexform

    engine, chain, out = (
        vexform.connect(os.environ["VEXFORM_SERVER"]),
        vexform.Chain(MATRIX),
        np.empty_like(points),
    )
    return {"vexform": lambda: engine.transform(points, chain, out)}


def main(work: str, count: int, rounds: int) -> None:
    np.empty(31 << 20, np.uint8)  # Once it has freed this, glibc reuses the pages of NumPy's temporaries.
    points = np.random.default_rng(1).random((count, 3), np.float32)
    calls = {make.__name__: make for make in (xyz, normals, open3d, remote)}[work](points)
    print(json.dumps(rates_in_turns(calls, count, rounds)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
