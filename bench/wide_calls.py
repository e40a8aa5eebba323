"""Times the rows of wide_bench.cpp from Python, each beside a peer, and prints points a second as JSON.

usage: wide_calls.py POINTS ROUNDS
"""

import json
import math
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
import scenes
import vexform
from turns import Call, Calls, rates_in_turns

AFFINE = vexform.Chain("scale 2 1 3 | rotate axis 1 2 3 40 | translate 1 2 3")
PROJECTIVE = vexform.Chain("look-at 3 4 9 0 0 0 0 1 0 | perspective 60 1.5 0.1 100")
CAMERA = vexform.Chain(scenes.CAMERA)
ROWS = AFFINE.matrix[:3].astype(np.float32)

# A name, what makes vexform's call on an engine, and the peers.
Row = tuple[str, Callable[[vexform.Engine], Call], Calls]


def with_opencv(points: Any, out: Any, matrix: Any, function: Any = cv2.transform) -> Calls:
    return {"OpenCV": partial(function, points[None], matrix, out[None])}


def with_numpy(points: Any, out: Any) -> Calls:
    return {"NumPy": lambda: np.add(points @ ROWS[:, :3].T.astype(out.dtype.char), ROWS[:, 3], out)}


def transform(
    points: Any, chain: vexform.Chain, out: Any, **options: Any
) -> Callable[[vexform.Engine], Call]:
    return lambda engine: partial(engine.transform, points, chain, out, **options)


def resident(
    work: Callable[[vexform.Buffer], object], points: Any, **more: Any
) -> Callable[[vexform.Engine], Call]:
    return lambda engine: partial(work, engine.upload(points, **more))


def array_rows(points: Any) -> Iterator[Row]:
    out = np.empty_like(points)
    yield "xyz", transform(points, AFFINE, out), with_opencv(points, out, ROWS)
    peer = with_opencv(points, out, PROJECTIVE.matrix, cv2.perspectiveTransform)
    yield "projective", transform(points, PROJECTIVE, out), peer
    yield "projective, half unseen", transform(points, vexform.Chain("pinhole 500 500 320 240"), out), {}
    yield "fit cube 1", transform(points, vexform.Chain("fit cube 1"), out), {}
    peer = {"NumPy": lambda: (points.min(0), points.max(0), points.mean(0))}
    yield "measure", lambda engine: partial(engine.measure, points, AFFINE), peer
    yield "upload", lambda engine: partial(engine.upload, points), {}
    for name, kind, order in (
        ("big-endian", ">f4", "C"),
        ("a column each", "f4", "F"),
        ("float64", "f8", "C"),
    ):
        given = points.astype(kind, order)
        out = np.empty_like(given)
        peer = with_opencv(given, out, ROWS) if name == "float64" else with_numpy(given, out)
        yield name, transform(given, AFFINE, out), peer
    yield "float32 to float64", transform(points, AFFINE, out), with_numpy(points, out)


def record_rows(points: Any) -> Iterator[Row]:
    given = np.pad(points, ((0, 0), (0, 1)), constant_values=1)
    out = np.empty_like(given)
    peer = with_opencv(given, out, PROJECTIVE.matrix)
    yield "xyzw, projective", transform(given, PROJECTIVE, out, layout="xyzw"), peer
    peer = with_opencv(given, out, np.r_[np.insert(ROWS, 3, 0, axis=1), [[0, 0, 0, 1, 0]]])
    yield "xyz and intensity", transform(given, AFFINE, out, layout="xyz"), peer
    given, out = np.empty((2, len(points)), [("xyz", "f4", 3), ("normal", "f4", 3), ("colour", "u1", 3)])
    given["xyz"] = given["normal"] = points
    both = out["xyz"], out["normal"]
    yield "normals, in 27 bytes", transform(given["xyz"], AFFINE, both, normals=given["normal"]), {}


def resident_rows(points: Any) -> Iterator[Row]:
    count = len(points)
    points = scenes.cloud_in_view(count)
    poses = np.tile(AFFINE.matrix, (count // 1000, 1, 1))
    ends = np.log1p(np.arange(len(poses) + 1))
    counts = np.diff((count * (ends / ends[-1])).astype(int))
    yield "resident transform", resident(lambda buffer: buffer.transform(AFFINE), points), {}
    yield "uneven meshes", resident(lambda buffer: buffer.assemble(poses, counts), points), {}
    yield "instances", resident(lambda buffer: buffer.assemble(poses), points[:1000]), {}
    yield "cull to a quarter", resident(lambda buffer: buffer.cull(CAMERA, size=(960, 540)), points), {}
    draw = partial(vexform.Buffer.depth, chain=CAMERA, size=scenes.FULL_HD)
    yield "depth, shuffled", resident(draw, points), {}
    yield "depth, scan order", resident(draw, scenes.cloud_in_view(count, scan_order=True)), {}
    vertices, triangles = scenes.sheet(1 + math.isqrt(count // 2))
    yield "depth, triangles", resident(draw, vertices, triangles=triangles), {}


def main(count: int, rounds: int) -> None:
    engines = {
        "Python": vexform.Engine("cpu"),
        "Python, server": vexform.connect(os.environ["VEXFORM_SERVER"]),
    }
    points = np.random.default_rng(1).uniform(-1, 1, (count, 3)).astype(np.float32)
    rates = {
        name: rates_in_turns({who: ours(engine) for who, engine in engines.items()} | peers, count, rounds)
        for rows in (array_rows, record_rows, resident_rows)
        for name, ours, peers in rows(points)
    }
    print(json.dumps(rates))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
