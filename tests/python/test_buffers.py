"""Batches, culling, depth images and resident buffers."""

import gc
from pathlib import Path

import numpy as np
import pytest
import vexform
from judges import MIRROR, RIGID, UNEVEN, moved, turned

POINTS = np.random.default_rng(1).uniform(-5, 5, (3001, 3)).astype(np.float32)
SCAN = np.column_stack([POINTS, np.arange(len(POINTS), dtype="f4")])
CAMERA = "translate 0 0 4 | pinhole 10 10 15 10"


def test_instances_and_ranges(engine):
    matrices = np.array([RIGID, UNEVEN, MIRROR])
    points, normals = engine.transform_many(SCAN[:, :3], matrices, normals=POINTS[::-1].copy(), dtype=float)
    np.testing.assert_allclose(points, [moved(POINTS, matrix) for matrix in matrices], atol=1e-13)
    np.testing.assert_allclose(normals, [turned(POINTS[::-1], matrix) for matrix in matrices], atol=1e-7)
    parts = engine.transform_many(
        SCAN, ["scale 2", "", vexform.Chain().center("centroid")], [1000, 0, 2001], layout="xyz"
    )
    assert np.array_equal(parts[:1000], SCAN[:1000] * [2, 2, 2, 1])
    np.testing.assert_allclose(parts[1000:, :3], POINTS[1000:] - POINTS[1000:].mean(0, float), atol=1e-6)
    with pytest.raises(ValueError, match="add up to 3, and there are 3001"):
        engine.transform_many(POINTS, ["", ""], [1, 2])


def test_culling_and_depth(engine):
    x, y, z = (POINTS.astype(float) + np.array([0, 0, 4])).T
    u, v = np.floor(10 * x / z + 15.5).astype(int), np.floor(10 * y / z + 10.5).astype(int)
    seen = (z > 0) & (u >= 0) & (u < 30) & (v >= 0) & (v < 20)
    assert np.array_equal(engine.cull(SCAN, CAMERA, size=(30, 20), layout="xyz"), SCAN[seen])
    assert np.array_equal(
        engine.inside(POINTS, "scale 2", box=[[0, -np.inf, -99], [4, np.inf, 99]]),
        np.flatnonzero((x >= 0) & (x <= 2)),
    )
    nearest = np.full((20, 30), np.inf, "f4")
    np.minimum.at(nearest, (v[seen], u[seen]), z[seen].astype("f4"))
    depth, index = engine.depth(SCAN[:, :3], CAMERA, (30, 20), empty=np.inf, index=True)
    assert np.array_equal(depth, nearest)
    assert np.array_equal(z[index[index >= 0]].astype("f4"), nearest[nearest < np.inf])
    wall = engine.depth(
        [[-99, -99, 1], [99, -99, 1], [0, 99, 1]], [CAMERA, "pinhole 1 1 0 0"], (3, 2), triangles=[[0, 1, 2]]
    )
    assert wall.tolist() == [[[5] * 3] * 2, [[1] * 3] * 2]


def test_a_resident_buffer(engine):
    with engine.upload(POINTS, normals=POINTS, triangles=[[0, 1, 2]]) as buffer:
        buffer.transform_in_place("scale -2 2 2")
        assert np.array_equal(buffer.download()[0], POINTS * [-2, 2, 2])
        assert buffer.triangles().tolist() == [[0, 2, 1]]
        with buffer.assemble(["", "translate 500000 0 0"], dtype=np.float64) as scene:
            assert scene.triangles().tolist() == [[0, 2, 1], [3001, 3003, 3002]]
            halves = scene.measure_many(["", ""], [3001, 3001])
            assert halves[1].centroid - halves[0].centroid == pytest.approx([500000, 0, 0])
        handle = buffer.transform("scale 0.5").detach()
    with pytest.raises(LookupError, match="released"):
        buffer.download()
    with engine.adopt(handle) as adopted:
        assert adopted.measure().bounds[1, 1] == POINTS[:, 1].max()
    with pytest.raises(LookupError):
        engine.adopt(handle)
    with engine.upload(SCAN, layout="xyz") as scan, scan.cull("", box=[0, -9, -9, 9, 9, 9]) as half:
        assert np.array_equal(half.download(), SCAN[SCAN[:, 0] >= 0])


def test_shared_arrays_and_buffers_outlive_their_engine(command, tmp_path):
    with command.serving(f"unix:{tmp_path}/socket") as address:
        engine = vexform.connect(address)
        shared = engine.empty((100_000, 3))
        shared[:] = 1
        assert engine.transform(shared, "scale 2", out=shared).min() == 2
        ranges = [
            line.split() for line in Path("/proc/self/maps").read_text().splitlines() if "memfd" in line
        ]
        assert any(
            int(start, 16) <= shared.ctypes.data < int(end, 16)
            for start, end in (one[0].split("-") for one in ranges)
        )
        buffer = engine.upload(shared)
        del engine
        gc.collect()
        assert np.array_equal(buffer.download(), shared)
        buffer.release()


def test_tokens(command):
    Path("token").write_text("a-secret-of-some-length\n")
    with command.serving("127.0.0.1:0", "--token-file", "token") as address:
        assert (
            vexform.connect(address, token="a-secret-of-some-length").status()["version"]
            == vexform.__version__
        )
        with pytest.raises(PermissionError):
            vexform.connect(address).measure(POINTS)
