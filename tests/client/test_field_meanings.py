"""Velocities, covariances and other geometry besides positions, in every format that names its fields."""

from pathlib import Path

import laspy
import numpy as np
import pytest
from plyfile import PlyData, PlyElement

CHAIN = ("-t", "rotate z 90 | scale 2 | translate 100 0 0")
COVARIANCE = [f"cov_{axes}" for axes in ("xx", "xy", "xz", "yy", "yz", "zz")]

# The names, the input and the expected output of each field.
FIELDS = [
    ("x y z", [1, 2, 3], [96, 2, 6]),
    ("vx vy vz", [5, 0, 1.5], [0, 10, 3]),
    ("vx_comp vy_comp", [1, 2], [-4, 2]),
    ("scalar_Nx scalar_Ny scalar_Nz", [1, 0, 0], [0, 1, 0]),
    ("principal_curvature_x principal_curvature_y principal_curvature_z", [0, 1, 0], [-1, 0, 0]),
    ("pc1 radius quality", [3, 0.25, 7], [1.5, 0.5, 7]),
    ("vp_x vp_y vp_z", [500, 0, 0], [100, 1000, 0]),
    (" ".join(COVARIANCE), [1, 0.5, 0.25, 2, 0.125, 3], [8, -2, -0.5, 4, 1, 12]),
]
NAMES = [name for names, _, _ in FIELDS for name in names.split()]
INPUT, EXPECTED = ([value for field in FIELDS for value in field[side]] for side in (1, 2))
RECORDS = np.array([tuple(INPUT)] * 2, [(name, "<f4") for name in NAMES])


def write_pcd(path, storage, body):
    columns = [
        f"{key} {' '.join(words)}\n"
        for key, words in [("FIELDS", NAMES), ("SIZE", "4" * len(NAMES)), ("TYPE", "F" * len(NAMES))]
    ]
    Path(path).write_bytes(f"{''.join(columns)}WIDTH 2\nPOINTS 2\nDATA {storage}\n".encode() + body)


def write_las(path):
    cloud = laspy.create(point_format=6)
    cloud.add_extra_dims([laspy.ExtraBytesParams(name, "f4") for name in NAMES[3:]])
    for name in NAMES:
        setattr(cloud, name, RECORDS[name])
    cloud.write(path)


def read_by_names(table):
    return [table[name][1] for name in NAMES]


ROWS = (" ".join(map(str, INPUT)) + "\n") * 2
FORMATS = {
    "binary.ply": (
        PlyData([PlyElement.describe(RECORDS, "vertex")]).write,
        lambda path: read_by_names(PlyData.read(path)["vertex"]),
    ),
    "text.ply": (
        PlyData([PlyElement.describe(RECORDS, "vertex")], text=True).write,
        lambda path: read_by_names(PlyData.read(path)["vertex"]),
    ),
    "binary.pcd": (
        lambda path: write_pcd(path, "binary", RECORDS.tobytes()),
        lambda path: np.frombuffer(Path(path).read_bytes()[-4 * len(NAMES) :], "<f4"),
    ),
    "text.pcd": (
        lambda path: write_pcd(path, "ascii", ROWS.encode()),
        lambda path: np.loadtxt(path, skiprows=6)[1],
    ),
    "table.txt": (
        lambda path: Path(path).write_text(" ".join(NAMES) + "\n" + ROWS),
        lambda path: np.loadtxt(path, skiprows=1)[1],
    ),
    "structured.npy": (lambda path: np.save(path, RECORDS), lambda path: read_by_names(np.load(path))),
    "extra.las": (write_las, lambda path: [np.array(getattr(laspy.read(path), name))[1] for name in NAMES]),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_field_is_transformed_and_only_positions_count_in_bounds(vexform, server, name):
    write, read = FORMATS[name]
    write(name)
    for options in ([], ["--server", server]):
        result = vexform.json("apply", name, f"out_{name}", *CHAIN, "--verify", "--force", *options)
        np.testing.assert_allclose(read(f"out_{name}"), EXPECTED, atol=1e-6)
        assert (result["vertices"], result["bounds"]["max"]) == (2, [96, 2, 6])


@pytest.mark.parametrize("name", ["binary.pcd", "table.txt", "extra.las"])
def test_a_conversion_transforms_them_too(vexform, name):
    FORMATS[name][0](name)
    vexform.run("apply", name, "out.ply", *CHAIN)
    vertices = PlyData.read("out.ply")["vertex"].data
    by_lower_case = {field.lower(): vertices[field][1] for field in vertices.dtype.names}
    np.testing.assert_allclose([by_lower_case[field.lower()] for field in NAMES], EXPECTED, atol=1e-6)


def test_named_columns_of_an_array(vexform):
    np.save("in.npy", np.array([INPUT] * 2))
    vexform.run("apply", "in.npy", "out.npy", *CHAIN, "--columns", ",".join(NAMES))
    np.testing.assert_allclose(np.load("out.npy"), [EXPECTED] * 2, atol=1e-12)


@pytest.mark.parametrize("name", ["binary.ply", "structured.npy"])
def test_a_viewpoint_is_widened_with_the_positions(vexform, name):
    write, read = FORMATS[name]
    write(name)
    vexform.run("apply", name, f"out_{name}", "-t", "translate 4500000.01 0 0")
    assert read(f"out_{name}")[NAMES.index("vp_x")] == 4500500.01


def test_text_keeps_the_digits_of_small_results(vexform):
    Path("in.txt").write_text("x y z vx vy vz\n1 2 3 1.234567 0 0\n")
    vexform.run("apply", "in.txt", "out.txt", "-t", "scale 0.000001")
    assert np.loadtxt("out.txt", skiprows=1)[3] == 1.234567e-6


def test_a_field_that_cannot_hold_its_result_is_refused(vexform):
    Path("in.txt").write_text("x y z vx vy\n1 2 3 4 5\n")
    assert "no z component" in vexform.error("apply", "in.txt", "out.txt", "-t", "rotate x 90")


@pytest.mark.parametrize("scale", [None, 1 / 127])
def test_integer_normals_in_las_and_their_declared_range(vexform, scale):
    cloud = laspy.create(point_format=6)
    scaling = {"scales": np.array([scale]), "offsets": np.array([0.0])} if scale else {}
    cloud.add_extra_dims([laspy.ExtraBytesParams(f"normal {axis}", "i1", **scaling) for axis in "xyz"])
    cloud.x = np.array([1.0])
    cloud.points.array["normal x"] = 127
    cloud.write("in.las")
    data = bytearray(Path("in.las").read_bytes())
    descriptor = data.index(b"normal y") - 4
    data[descriptor + 3] |= 6  # It declares a minimum and a maximum.
    Path("in.las").write_bytes(data)
    vexform.run("apply", "in.las", "out.las", "-t", "rotate z 90")
    assert [laspy.read("out.las").points.array[f"normal {axis}"][0] for axis in "xyz"] == [0, 127, 0]
    output = Path("out.las").read_bytes()
    assert [int.from_bytes(output[descriptor + offset :][:8], "little") for offset in (64, 88)] == [127, 127]


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("a.xyz", "0.6 -0.8 0", "0.8 0.6 0"),
        ("a.asc", "255 0 0 0.6 -0.8 0", "255 0 0 0.8 0.6 0"),
        ("a.xyzn", "1 0 0", "0 1 0"),
        ("a.xyzrgb", "1 0 0", "1 0 0"),
        ("a.xyz", "0.5 -0.5 0.1", "0.5 -0.5 0.1"),
    ],
)
def test_unnamed_unit_vectors_are_normals(vexform, name, columns, expected):
    Path(name).write_text(f"1.5 2 3 {columns}\n")
    vexform.run("apply", name, f"out_{name}", "-t", "rotate z 90")
    assert Path(f"out_{name}").read_text() == f"-2 1.5 3 {expected}\n"


def test_ambiguous_columns_must_be_named(vexform):
    Path("a.xyz").write_text("1.5 2 3 1 0 0\n")
    assert "--columns" in vexform.error("apply", "a.xyz", "b.xyz", "-t", "rotate z 90")
    vexform.run("apply", "a.xyz", "b.xyz", "-t", "scale 2 | translate 1 0 0")
    assert Path("b.xyz").read_text() == "4 4 6 1 0 0\n"
    Path("times.txt").write_text("1700000000.25 1 2 3\n")
    assert "timestamp" in vexform.error("info", "times.txt")
