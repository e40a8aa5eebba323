"""PLY results, judged by plyfile and NumPy."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

LINEAR = np.array([[-2, 0, 0], [0, 0, -3], [0, 0.5, 0]])
SHIFT = np.array([1, 2, 3])
MIRROR = "scale -2 0.5 3 | rotate x 90 | translate 1 2 3"
ENCODINGS = [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}]
XYZ = "property float x\nproperty float y\nproperty float z\n"


def split(path):
    return re.split(rb"(?<=end_header)", Path(path).read_bytes(), maxsplit=1)


def read(path):
    # plyfile stops at Rhino's bare carriage returns.
    header, data = split(path)
    if b"\n" not in header:
        header, data = header.replace(b"\r", b"\n"), b"\n" + data[1:]
    return PlyData.read(io.BytesIO(header + data), mmap=False)


def columns(element, names):
    return np.stack([element[name] for name in names], axis=1).astype(float)


def write(path, elements, **encoding):
    described = [
        PlyElement.describe(data, name, val_types={"texcoord": "f4"}) for name, data in elements.items()
    ]
    # plyfile writes the scalars of an element that has lists in the machine's byte order.
    if encoding.get("byte_order") != ">":
        PlyData(described, comments=["kept"], **encoding).write(str(path))
        return
    with open(path, "wb") as file:
        file.write(PlyData(described, comments=["kept"], **encoding).header.encode() + b"\n")
        for element in described:
            for record in element.data:
                for prop in element.properties:
                    if hasattr(prop, "len_dtype"):
                        file.write(np.array(len(record[prop.name]), ">" + prop.len_dtype).tobytes())
                    file.write(np.asarray(record[prop.name], ">" + prop.val_dtype).tobytes())


def text_ply(body, properties=XYZ, count=None, more=""):
    count = len(body.strip().splitlines()) if count is None else count
    Path("in.ply").write_bytes(
        f"ply\nformat ascii 1.0\nelement vertex {count}\n{properties}{more}end_header\n{body}".encode()
    )


def assert_mirrored(source, result):
    """Positions, normals and winding follow MIRROR, and nothing else has changed."""
    assert split(source)[0] == split(result)[0]
    for before, after in zip(read(source).elements, read(result).elements, strict=True):
        names = set(before.data.dtype.names)
        if before.name == "vertex":
            expected = columns(before, "xyz") @ LINEAR.T + SHIFT
            np.testing.assert_allclose(columns(after, "xyz"), expected, rtol=2e-7, atol=1e-6)
            names -= set("xyz")
        if "nx" in names:
            normal = ["nx", "ny", "nz"]
            expected = columns(before, normal) @ np.linalg.inv(LINEAR)
            expected /= np.maximum(np.linalg.norm(expected, axis=1, keepdims=True), 1e-300)
            np.testing.assert_allclose(columns(after, normal), expected, atol=2e-7)
            names -= set(normal)
        for name in names:
            share = {"vertex_indices": 1, "vertex_index": 1, "texcoord": 2}.get(name)
            if before[name].dtype != object:
                assert before[name].tobytes() == after[name].tobytes(), name
                continue
            for old, new in zip(before[name], after[name], strict=True):
                corners = old.reshape(-1, share or 1)
                turned = np.concatenate([corners[:1], corners[:0:-1]]).ravel()
                assert new.tolist() == (turned if share else old).tolist(), name


def test_every_sample_comes_through_a_mirror_and_an_uneven_scale(vexform, server, samples):
    paths = sorted((samples / "ply").glob("*.ply"))
    assert len(paths) >= 8
    for path in paths:
        vexform.run("apply", path, "here.ply", "-t", MIRROR, "--force", "--move-zeros")
        assert_mirrored(path, "here.ply")
        vexform.run(
            "apply",
            path,
            "there.ply",
            "-t",
            MIRROR,
            "--force",
            "--move-zeros",
            "--server",
            server,
            "--verify",
        )
        assert Path("there.ply").read_bytes() == Path("here.ply").read_bytes()


def test_a_lidar_sweep_is_registered_through_a_server(vexform, server, samples):
    matrix = samples / "matrix/T_target_source.txt"
    arguments = ["-t", f"matrix file '{matrix}'", "--server", server, "--verify"]
    report = vexform.json("apply", samples / "ply/source.ply", "out.ply", *arguments)
    assert (report["verified"], report["backend"]) == (69792, "cpu")
    source, target, moved = (
        columns(read(p)["vertex"], "xyz")
        for p in (samples / "ply/source.ply", samples / "ply/target.ply", "out.ply")
    )
    m = np.loadtxt(matrix)
    is_return = source.any(axis=1, keepdims=True)
    np.testing.assert_allclose(moved, (source @ m[:3, :3].T + m[:3, 3]) * is_return, rtol=1e-7)

    def gap(points):
        return np.median(
            [np.linalg.norm(target - p, axis=1).min() for p in points[source.any(axis=1)][::200]]
        )

    assert gap(moved) < 0.06 < gap(source)


def awkward_mesh(count):
    """Faces first, mixed polygons, per-corner lists, face normals, and a list in each vertex."""
    random = np.random.default_rng(count)
    kinds = [
        ("red", "u1"),
        ("z", "f4"),
        ("nx", "f4"),
        ("seen", "O"),
        ("x", "f4"),
        ("y", "f4"),
        ("ny", "f4"),
        ("nz", "f4"),
    ]
    vertices = np.zeros(count, kinds)
    faces = np.zeros(
        count,
        [
            ("flag", "i2"),
            ("texcoord", "O"),
            ("vertex_indices", "O"),
            ("nx", "f8"),
            ("ny", "f8"),
            ("nz", "f8"),
        ],
    )
    for table in (vertices, faces):
        for name in table.dtype.names:
            table[name] = random.uniform(0, 9, count) - (4 if name.startswith("n") else 0)
    for i, corners in enumerate(random.choice([3, 3, 3, 4, 7], count)):
        vertices["seen"][i] = np.arange(corners - 3, dtype="i4")
        faces["vertex_indices"][i] = random.integers(0, count, corners, "i4")
        faces["texcoord"][i] = random.random(2 * corners * (i % 5 > 0), "f4")
    return {
        "face": faces,
        "vertex": vertices,
        "edge": np.array([(0, 1)], [("vertex1", "i4"), ("vertex2", "i4")]),
    }


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("count", [2, 12_000])
def test_any_elements_and_properties(vexform, encoding, count):
    write("in.ply", awkward_mesh(count), **encoding)
    vexform.run("apply", "in.ply", "out.ply", "-t", MIRROR, "--verify")
    assert_mirrored("in.ply", "out.ply")


@pytest.mark.parametrize("flags", [[], ["--ascii"]])
def test_a_mirrored_sphere_still_faces_outwards(vexform, flags):
    made = vexform.json("generate", "sphere", "in.ply", "-n", "30k", *flags)
    assert abs(made["vertices"] - 30_000) < 200
    vexform.run("apply", "in.ply", "out.ply", "-t", MIRROR)
    assert_mirrored("in.ply", "out.ply")
    mesh = read("out.ply")
    a, b, c = (columns(mesh["vertex"], "xyz") - SHIFT)[np.stack(mesh["face"]["vertex_indices"])].transpose(
        1, 0, 2
    )
    assert np.sum(a * np.cross(b, c)) / 6 == pytest.approx(4 * np.pi, rel=1e-3)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_triangle_strips_are_turned_over(vexform, encoding):
    def triangles(indices):
        found = set()
        for strip in np.split(indices, np.flatnonzero(indices < 0)):
            strip = strip[strip >= 0].tolist()
            for i in range(len(strip) - 2):
                t = strip[i : i + 3][:: -1 if i % 2 else 1]
                if len(set(t)) == 3:
                    found.add(tuple(np.roll(t, -np.argmin(t))))
        return found

    strips = np.empty(1, [("vertex_indices", "O")])
    strips[0] = (np.int32([0, 1, 2, 3, 4, -1, 5, 6, 7, 8, -1]),)
    write("in.ply", {"vertex": np.zeros(9, [(n, "f4") for n in "xyz"]), "tristrips": strips}, **encoding)
    vexform.run("apply", "in.ply", "out.ply", "-t", "mirror x")
    assert triangles(read("out.ply")["tristrips"][0][0]) == {(a, c, b) for a, b, c in triangles(strips[0][0])}


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize(
    ("kinds", "chain", "flags", "stored", "expected"),
    [
        ("f4 f4 f4", "translate 4500000.1 0 0", [], "f8", [4500002.1, 4, 100]),
        ("f4 f4 f4", "translate 4500000.1 0 0", ["--precision", "keep"], "f4", [4500002, 4, 100]),
        ("f4 f4 f4", "translate 1000 0 0", [], "f4", [1002, 4, 100]),
        ("f4 f4 f4", "scale 1", ["--precision", "double"], "f8", [2, 4, 100]),
        ("i2 i2 i2", "scale 0.5", [], "i2", [1, 2, 50]),
        ("i2 i2 i2", "scale 0.25", [], "f8", [0.5, 1, 25]),
        ("u1 u1 u1", "mirror x", [], "f8", [-2, 4, 100]),
        ("i2 f4 f8", "scale 0.25", [], "f8", [0.5, 1, 25]),
    ],
)
def test_positions_are_widened_only_when_they_must_be(
    vexform, encoding, kinds, chain, flags, stored, expected
):
    write(
        "in.ply",
        {"vertex": np.array([(2, 4, 100, 7)], [*zip("xyz", kinds.split(), strict=True), ("tag", "u2")])},
        **encoding,
    )
    vexform.run("apply", "in.ply", "out.ply", "-t", chain, *flags)
    (vertex,) = read("out.ply")["vertex"].data
    assert [vertex.dtype[n].str[1:] for n in "xyz"] == [stored] * 3
    assert list(vertex)[:3] == expected
    assert vertex["tag"] == 7


def test_a_fine_start_does_not_widen_a_coarse_file(vexform):
    points = np.zeros(200_000, [(n, "f4") for n in "xyz"])
    points["x"] = np.linspace(0, 1, len(points))
    points["x"][-1] = 4e6
    write("in.ply", {"vertex": points})
    assert not vexform.json("apply", "in.ply", "out.ply", "-t", "translate 4500000 0 0")["widened"]
    assert read("out.ply")["vertex"]["x"].tolist() == (points["x"] + np.float32(4500000)).tolist()


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_integer_normals_keep_their_range(vexform, encoding):
    kinds = [(n, "f4") for n in "xyz"] + [(n, "i1") for n in ("nx", "ny", "nz")]
    write("in.ply", {"vertex": np.array([(0, 0, 0, 127, 0, 0)], kinds)}, **encoding)
    vexform.run("apply", "in.ply", "out.ply", "-t", "rotate z 135")
    assert list(read("out.ply")["vertex"][0])[3:] == [-90, 90, 0]


@pytest.mark.parametrize(
    ("line", "chain", "expected"),
    [
        ("1234.567 0.001 -5", "units mm m", "1.234567 0.000001 -0.005"),
        (
            "665187.522077 5648349.895035 241.767693",
            "translate -665000 -5648000 0",
            "187.522077 349.895035 241.767693",
        ),
        ("0.1 0.2 0.300", "translate 0.2 0.1 0", "0.3 0.3 0.300"),
        ("1 0 0", "rotate z 30", "0.8660254 0.5 0"),
        ("0.12345678901234568 1.5e-30 +2E+20", "scale 2", "0.24691357802469135 3e-30 4e+20"),
        ("  NaN\t1.0   2 ", "scale 2", "  NaN\t1.0   2 "),
        ("1 2 4", "pinhole 100 100 0.5 0", "25.5 50 0.25"),
        ("1.001 2.001 0", "matrix2d rows 1 0 500000 0 1 4500000 0 0 2", "250000.5005 2250001.0005 0"),
    ],
)
def test_text_keeps_its_accuracy_without_noise(vexform, line, chain, expected):
    text_ply(line + "\n")
    vexform.run("apply", "in.ply", "out.ply", "-t", chain)
    assert split("out.ply")[1].decode() == f"\n{expected}\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_text_as_people_save_it(vexform, end):
    lines = [
        "\ufeffPLY",
        "Format ASCII 1.0",
        "",
        "ELEMENT Vertex 3",
        "property FLOAT X",
        "property\tfloat Y",
        "property float Z ",
    ]
    lines += ["element face 1", "property list uchar int vertex_index", "end_header"]
    Path("IN.PLY").write_bytes(end.join([*lines, "", "1 0 0", " ", "0\t1\t0 ", "0 0 1", "3 0  1 2"]).encode())
    vexform.run("apply", "IN.PLY", "out.ply", "-t", "scale -2")
    assert (
        Path("out.ply").read_bytes()
        == end.join([*lines, "", "-2 0 0", " ", "0\t-2\t0 ", "0 0 -2", "3 0  2 1"]).encode()
    )


def test_text_in_double_on_request_keeps_a_small_move(vexform):
    text_ply("500000 4500000 3\n")
    vexform.run("apply", "in.ply", "out.ply", "-t", "translate 0.004 0.04 0", "--precision", "double")
    assert split("out.ply")[1] == b"\n500000.004 4500000.04 3\n"


def test_a_colour_list_is_reversed_only_if_it_has_one_for_each_corner(vexform):
    more = "element face 2\nproperty list uchar int vertex_indices\nproperty list uchar uchar color\n"
    text_ply("0 0 0\n" * 3 + "3 0 1 2 3 1 2 3\n3 0 1 2 9 1 2 3 4 5 6 7 8 9\n", count=3, more=more)
    vexform.run("apply", "in.ply", "out.ply", "-t", "mirror x")
    assert split("out.ply")[1].endswith(b"3 0 2 1 3 1 2 3\n3 0 2 1 9 1 2 3 7 8 9 4 5 6\n")


FACES = "element face 1\nproperty list uchar int vertex_indices\n"


@pytest.mark.parametrize(
    ("file", "chain", "words"),
    [
        ({"body": "1 2 3\n1 2\n"}, "", "line 9 (a vertex): the line has too few values"),
        ({"body": "1 2 3 4\n"}, "", "'4' is one value more"),
        ({"body": "1,5 2 3\n"}, "", "decimal points"),
        ({"body": "1 2 3\n", "count": 4_000_000_000}, "", "vertex 1 of the 4000000000"),
        ({"body": "1 2 3\n3 0 0 1\n", "count": 1, "more": FACES}, "", "line 11 (a face): the index 1"),
        ({"body": "1 2\n", "properties": "property float x\nproperty float z\n"}, "", "no property 'y'"),
        ({"body": "1 2 3 4\n", "more": "property float x\n"}, "", "more than one property 'x'"),
        ({"body": "1 2 3 4\n", "more": "property quad h\n"}, "", "line 7: unknown type 'quad'"),
        ({"body": "1 2 3 4\n", "more": "property float f_dc_0\n"}, "", "Gaussian splats"),
        (
            {"body": "1 2 3\n", "more": FACES + "property list uchar float wedge_normal\n"},
            "",
            "holds normals",
        ),
        ({"body": "1 2 -3\n"}, "pinhole 1 1 0 0", "behind the camera"),
        ({"body": "1 2 3e38\n"}, "scale 2", "overflow float32"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(vexform, file, chain, words):
    text_ply(**file)
    message = vexform.error("apply", "in.ply", "out.ply", "-t", chain or "scale 1")
    assert message.startswith("vexform: in.ply: ")
    assert words in message
    assert [path.name for path in Path().iterdir()] == ["in.ply"]


def test_a_binary_index_out_of_range_is_refused(vexform):
    mesh = awkward_mesh(100)
    mesh["face"]["vertex_indices"][57][1] = -4
    write("in.ply", mesh)
    assert re.search(r"face 57, at byte \d+: the index -4", vexform.error("info", "in.ply"))
