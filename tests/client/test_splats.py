"""Gaussian splats, judged by what a renderer would compute from them."""

import numpy as np
import pytest
from judges import RIGID, ROTATION, SCAN_CHAINS, UNEVEN, affine, chain_of, moved
from plyfile import PlyData, PlyElement

SIMILAR = affine(2.5 * ROTATION, (1, 2, 3))
MIRROR = affine(0.5 * ROTATION @ np.diag([1, -1, 1]))
SHEAR = affine(np.array([[1, 0.7, 0], [0, 1, 0], [0.2, 0, -1]]))


def make(count=200, degree=3, axes=3, dtype="<f4", text=False, scales=()):
    rest = sorted(f"f_rest_{i}" for i in range(3 * (degree + 1) ** 2 - 3))  # By their text, to mislead.
    names = [*"xyz", "nx", "ny", "nz", *(f"f_dc_{i}" for i in range(3)), *rest, "opacity"]
    names += [*(f"scale_{i}" for i in range(axes)), *(f"rot_{i}" for i in range(4))]
    splats = (
        np.random.default_rng(1)
        .normal(size=(count, len(names)))
        .astype(dtype)
        .view([(n, dtype) for n in names])[:, 0]
    )
    splats["nx"] = splats["ny"] = splats["nz"] = 0
    splats["opacity"][0] = np.inf
    for axis, scale in enumerate(scales):
        splats[f"scale_{axis}"] = scale
    PlyData([PlyElement.describe(splats, "vertex")], text, dtype[0], ["SplatRenderMode: mip"]).write("in.ply")
    return read("in.ply")


def read(path):
    return PlyData.read(path, mmap=False)["vertex"].data


def numbered(splats, stem):
    count = sum(name.startswith(stem) for name in splats.dtype.names)
    return np.array([splats[f"{stem}{i}"] for i in range(count)], float).reshape(count, len(splats)).T


def covariances(splats):
    quaternions = numbered(splats, "rot_")
    quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
    cross = np.cross(np.eye(3), quaternions[:, None, 1:])
    sizes = np.exp(numbered(splats, "scale_"))
    axes = (np.eye(3) + 2 * quaternions[:, :1, None] * cross + 2 * cross @ cross)[
        :, :, : sizes.shape[1]
    ] * sizes[:, None]
    return axes @ axes.transpose(0, 2, 1)


def colours(splats, directions):
    """The real harmonics as polynomials, with the Condon-Shortley phase."""
    x, y, z = directions.T
    polynomials = [-y, z, -x, x * y, -y * z, 3 * z * z - 1, -x * z, x * x - y * y]
    polynomials += [-y * (3 * x * x - y * y), x * y * z, -y * (5 * z * z - 1), z * (5 * z * z - 3)]
    polynomials += [-x * (5 * z * z - 1), z * (x * x - y * y), -x * (x * x - 3 * y * y)]
    squares = [3 / 4] * 3 + [
        15 / 4,
        15 / 4,
        5 / 16,
        15 / 4,
        15 / 16,
        35 / 32,
        105 / 4,
        21 / 32,
        7 / 16,
        21 / 32,
        105 / 16,
        35 / 32,
    ]
    basis = np.sqrt(np.array(squares) / np.pi)[:, None] * polynomials
    rest = numbered(splats, "f_rest_")
    return rest.reshape(len(splats), 3, rest.shape[1] // 3) @ basis[: rest.shape[1] // 3]


def assert_looks_the_same(before, after, matrix):
    linear = matrix[:3, :3]
    points = [np.column_stack([splats[name] for name in "xyz"]).astype(float) for splats in (before, after)]
    np.testing.assert_allclose(points[1], moved(points[0], matrix), 1e-7, 1e-6)
    expected = linear @ covariances(before) @ linear.T
    assert (
        np.abs(covariances(after) - expected).max(axis=(1, 2)) < 3e-6 * np.abs(expected).max(axis=(1, 2))
    ).all()
    directions = np.random.default_rng(2).normal(size=(30, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    left, _, right = np.linalg.svd(linear)
    np.testing.assert_allclose(
        colours(after, directions @ (left @ right).T), colours(before, directions), atol=3e-6
    )
    for name in {"opacity", "f_dc_0", "f_dc_2", "nx"} & set(before.dtype.names):
        assert np.array_equal(after[name], before[name])


@pytest.mark.parametrize("matrix", [RIGID, SIMILAR, MIRROR, UNEVEN, SHEAR])
@pytest.mark.parametrize(
    "form", [{}, {"text": True}, {"degree": 1, "dtype": ">f8"}, {"degree": 2, "axes": 2}, {"degree": 0}]
)
def test_a_splat_looks_the_same_from_the_turned_direction(vexform, matrix, form):
    before = make(**form)
    notes = vexform.json("apply", "in.ply", "out.ply", "-t", chain_of(matrix), "--verify")["notes"]
    assert_looks_the_same(before, read("out.ply"), matrix)
    assert bool(notes) == ((matrix is UNEVEN or matrix is SHEAR) and form.get("degree") != 0)
    assert PlyData.read("out.ply").header == PlyData.read("in.ply").header


@pytest.mark.parametrize(
    "scales", [(0, 0, 0), (-16, 2, 2), (-15, 1, -15), (-30, -3, -45), (-200, -201, -199)]
)
def test_balls_discs_and_needles_keep_their_thinnest_axis(vexform, scales):
    before = make(dtype="<f8", scales=scales)
    vexform.run("apply", "in.ply", "out.ply", "-t", chain_of(SHEAR))
    after = read("out.ply")
    assert_looks_the_same(before, after, SHEAR)
    volume = sum(scales) + np.linalg.slogdet(SHEAR).logabsdet
    np.testing.assert_allclose(numbered(after, "scale_").sum(axis=1), volume, atol=1e-6)


def test_a_move_changes_only_positions_and_culling_keeps_whole_splats(vexform, server):
    before = make(3000)
    vexform.run(
        "apply",
        "in.ply",
        "out.ply",
        "-t",
        "translate 1 0 0",
        "--cull",
        "--box",
        "1,-9,-9,9,9,9",
        "--server",
        server,
    )
    after = read("out.ply")
    assert all(np.array_equal(after[name], before[name][before["x"] >= 0]) for name in before.dtype.names[1:])


def test_the_sample(vexform, samples):
    path = samples / "splat/unitCube-ascii.ply"
    for name, matrix in SCAN_CHAINS.items():
        arguments = ["apply", path, "out.ply", "-f", "-t", chain_of(matrix)]
        if name == "map":
            assert "only as float32" in vexform.error(*arguments)
            arguments += ["--precision", "double"]
        vexform.run(*arguments)
        assert_looks_the_same(read(path), read("out.ply"), matrix)


@pytest.mark.parametrize("chain", ["scale 1 1 0", "translate 0 0 9 | pinhole 1 1 0 0"])
def test_a_chain_that_leaves_no_splats_is_refused(vexform, chain):
    make()
    assert "projects or flattens" in vexform.error("apply", "in.ply", "out.ply", "-t", chain)
