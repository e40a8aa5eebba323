"""Points at 0, 0, 0 in scans."""

from pathlib import Path

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

SHIFT = ("-t", "translate 10 0 0")


def make_points(count, zero_count):
    """The zeros are spread evenly, so that no block of a large file has enough by itself."""
    points = np.random.default_rng(1).integers(1, 100, (count, 3)).astype(float)
    points[np.linspace(0, count - 1, zero_count, dtype=int)] = 0
    return points


def write_ply(path, points, dtype="f4", **options):
    vertices = np.rec.fromarrays(points.T.astype(dtype), names="x,y,z")
    PlyData([PlyElement.describe(vertices, "vertex")], **options).write(path)


def read_ply(path):
    vertices = PlyData.read(path)["vertex"]
    return np.column_stack([vertices[axis] for axis in "xyz"])


def shift_others(points):
    return points + np.outer(points.any(axis=1), [10, 0, 0])


@pytest.mark.parametrize(
    ("dtype", "options"), [("f4", {}), ("i2", {}), ("f8", {"byte_order": ">"}), ("i4", {"text": True})]
)
@pytest.mark.parametrize("zero_count", [15, 16])
def test_sixteen_zeros_stay_and_count_in_no_bounds(vexform, dtype, options, zero_count):
    points = make_points(2000 if "text" in options else 200_000, zero_count)
    write_ply("in.ply", points, dtype, **options)
    are_no_returns = zero_count >= 16
    result = vexform.json("apply", "in.ply", "out.ply", *SHIFT, "--verify")
    expected = shift_others(points) if are_no_returns else np.add(points, [10, 0, 0])
    np.testing.assert_array_equal(read_ply("out.ply"), expected)
    assert (result["no_returns"], result["non_finite"], len(result["notes"])) == (
        16 * are_no_returns,
        0,
        are_no_returns,
    )
    assert result["bounds"]["min"] == np.add([10, 0, 0], are_no_returns).tolist()
    info = vexform.json("info", "in.ply")
    assert (info["bounds"]["min"], info["non_finite"]) == ([are_no_returns] * 3, 0)
    np.testing.assert_allclose(
        info["centroid"], points[points.any(axis=1) | (not are_no_returns)].mean(axis=0)
    )
    vexform.run("apply", "in.ply", "out.npy", *SHIFT)
    np.testing.assert_array_equal(np.load("out.npy"), expected)


def test_the_options_override_the_count(vexform):
    for zero_count, option, dtype in [
        (20, "--move-zeros", "f4"),
        (1, "--keep-zeros", "f4"),
        (1, "--keep-zeros", "i2"),
    ]:
        points = make_points(100, zero_count)
        write_ply("in.ply", points, dtype)
        vexform.run("apply", "in.ply", "out.ply", *SHIFT, option, "--force")
        expected = shift_others(points) if option == "--keep-zeros" else np.add(points, [10, 0, 0])
        np.testing.assert_array_equal(read_ply("out.ply"), expected)
    assert "only one" in vexform.error("info", "in.ply", "--keep-zeros", "--move-zeros", status=2)


def test_text_and_raw_scans_have_no_returns(vexform):
    points = make_points(101, 20)
    np.savetxt("in.xyz", points, "%d")
    np.column_stack([points, np.ones(101)]).astype("<f4").tofile("in.bin")
    vexform.run("apply", "in.xyz", "out.xyz", *SHIFT)
    vexform.run("apply", "in.bin", "out.bin", *SHIFT, "--columns", "x,y,z,i")
    np.testing.assert_array_equal(np.loadtxt("out.xyz"), shift_others(points))
    np.testing.assert_array_equal(np.fromfile("out.bin", "<f4").reshape(-1, 4)[:, :3], shift_others(points))


def test_arrays_meshes_and_files_of_only_zeros_have_none(vexform):
    points = make_points(100, 20)
    np.save("in.npy", points)
    np.savetxt("in.obj", points, "v %d %d %d")
    Path("in.xyz").write_text("0 0 0\n" * 20)
    for extension in ("npy", "obj", "xyz"):
        result = vexform.json("apply", f"in.{extension}", f"out.{extension}", *SHIFT)
        assert (result["no_returns"], result["bounds"]["min"]) == (0, [10, 0, 0])


def test_the_first_no_returns_cause_no_error_before_they_are_detected(vexform):
    points = make_points(200_000, 16)
    write_ply("in.ply", points)
    vexform.run("apply", "in.ply", "out.ply", "-t", "pinhole 1 1 0 0")
    assert (read_ply("out.ply") == 0).all(axis=1).sum() == 16


def test_a_real_scan(vexform, samples):
    assert vexform.json("apply", samples / "ply/source.ply", "out.ply", *SHIFT)["no_returns"] == 5107
    assert (read_ply("out.ply") == 0).all(axis=1).sum() == 5107
