"""PCD, judged by PCL's own reader."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from judges import RIGID, ROTATION, SCAN_CHAINS, UNEVEN, chain_of, moved, turned
from plyfile import PlyData

STORAGES = ["ascii", "binary", "binary_compressed"]
NORMAL = ["normal_x", "normal_y", "normal_z"]
HEADER = """# made by hand
VERSION 0.7
FIELDS x y z rgb normal_x normal_y normal_z histogram
SIZE 4 4 4 4 4 4 4 2
TYPE F F F U F F F I
COUNT 1 1 1 1 1 1 1 3
WIDTH {}
HEIGHT {}
VIEWPOINT 1 2 3 0 1 0 0
POINTS {}
DATA ascii
"""


def header_of(path):
    lines = Path(path).read_bytes().split(b"\nDATA ")[0].decode().splitlines()
    return {line.split()[0]: line.split()[1:] for line in lines}


def stored_as(source, output, storage):
    command = ["pcl_convert_pcd_ascii_binary", source, output, str(STORAGES.index(storage)), "17"]
    subprocess.run(command, check=True, capture_output=True)


def read(path):
    stored_as(path, "judged.pcd", "binary")
    header = header_of("judged.pcd")
    fields = zip(*(header[key] for key in ("FIELDS", "TYPE", "SIZE", "COUNT")), strict=True)
    dtype = [(name.lower(), kind.lower() + size, (int(count),)) for name, kind, size, count in fields]
    return np.frombuffer(
        Path("judged.pcd").read_bytes().split(b"DATA binary\n", 1)[1], dtype, int(header["POINTS"][0])
    )


def vectors(points, names="xyz"):
    return np.hstack([points[name] for name in names]).astype(float)


def make(storage, width=6, height=4):
    rows = np.random.default_rng(1).uniform(-5, 5, (width * height, 6)).round(4)
    rows[1] = np.nan
    lines = [
        f"{x} {y} {z} {0xFF800001 + i} {a} {b} {c} 1 -2 {i % 999}\n"
        for i, (x, y, z, a, b, c) in enumerate(rows)
    ]
    Path("typed.pcd").write_text(HEADER.format(width, height, len(rows)) + "".join(lines))
    stored_as("typed.pcd", "in.pcd", storage)
    return read("in.pcd")


def assert_moved(before, after, matrix):
    expected = moved(vectors(before), matrix)
    np.testing.assert_allclose(vectors(after), expected, 0, 3e-7 * np.nanmax(np.abs(expected)))
    for name in set(before.dtype.names) - {*"xyz", *NORMAL}:
        assert after[name].tobytes() == before[name].tobytes(), name
    if NORMAL[0] in before.dtype.names:
        np.testing.assert_allclose(vectors(after, NORMAL), turned(vectors(before, NORMAL), matrix), atol=1e-6)


def test_the_samples(vexform, samples):
    paths = sorted((samples / "pcd").iterdir())
    assert len(paths) >= 5
    for path in paths:
        before = read(path)
        for name, matrix in SCAN_CHAINS.items():
            arguments = ["apply", path, "out.pcd", "-f", "-t", chain_of(matrix)]
            widens = name == "map" and before["x"].dtype == "f4"
            if widens:
                assert "--precision double" in vexform.error(*arguments)
            vexform.run(*arguments, *["--precision", "double"] * widens)
            assert_moved(before, read("out.pcd"), matrix)
            assert widens or header_of("out.pcd") == header_of(path)
            if name == "map":
                vexform.run("apply", "out.pcd", "back.pcd", "-f", "-t", f"inverse ( {chain_of(matrix)} )")
                np.testing.assert_allclose(vectors(read("back.pcd")), vectors(before), 1e-7, 1e-8)


@pytest.mark.parametrize("storage", STORAGES)
def test_each_storage_keeps_its_grid_and_colours(vexform, server, storage):
    before = make(storage, 300, 200)
    vexform.run("apply", "in.pcd", "out.pcd", "-t", chain_of(UNEVEN), "--server", server)
    assert_moved(before, read("out.pcd"), UNEVEN)
    assert header_of("out.pcd") == header_of("in.pcd")
    assert vexform.json("info", "out.pcd")["format"] == f"PCD, {storage}"


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("height", [1, 4])
def test_culling_leaves_holes_in_a_grid_and_shortens_a_list(vexform, storage, height):
    before = make(storage, 24 // height, height)
    inside = before["x"][:, 0] > 0
    report = vexform.json("apply", "in.pcd", "out.pcd", "-t", "scale 1", "--cull", "--box", "0,-9,-9,9,9,9")
    after = read("out.pcd")
    assert report["culled"] == (~inside).sum()
    assert header_of("out.pcd")["HEIGHT"] == [str(height)]
    if height > 1:
        assert np.isnan(vectors(after)[~inside]).all()
        after = after[inside]
    assert_moved(before[inside], after, np.eye(4))


def test_the_viewpoint_moves_on_request(vexform):
    make("binary")
    vexform.run("apply", "in.pcd", "out.pcd", "-t", chain_of(RIGID), "--viewpoint", "move")
    *position, w, x, y, z = map(float, header_of("out.pcd")["VIEWPOINT"])
    cross = np.cross(np.eye(3), [x, y, z])
    np.testing.assert_allclose(position, moved(np.array([1, 2, 3]), RIGID))
    np.testing.assert_allclose(
        np.eye(3) + 2 * w * cross + 2 * cross @ cross, ROTATION @ np.diag([1, -1, -1]), atol=1e-12
    )
    assert "mirrors" in vexform.error("apply", "in.pcd", "no.pcd", "-t", "mirror x", "--viewpoint", "move")


def test_an_old_header_with_commas_and_crlf(vexform):
    header = b"VERSION .5\r\nfields X Y Z\r\nSIZE 4 4 4\r\nTYPE F F F\r\n"
    header += b"WIDTH 2\r\nHEIGHT 1\r\n%sPOINTS 2\r\nDATA ASCII\r\n"
    Path("in.pcd").write_bytes(header % b"" + b"1,2,3\r\n\r\n4, 5, 6")
    vexform.run("apply", "in.pcd", "out.pcd", "-t", "translate 1 0 0", "--viewpoint", "move")
    assert Path("out.pcd").read_bytes() == header % b"VIEWPOINT 1 0 0 1 0 0 0\r\n" + b"2,2,3\r\n\r\n5, 5, 6"


def test_padding_in_text_stays(vexform):
    header = "FIELDS x _ y z\nSIZE 4 1 4 4\nTYPE F U F F\nCOUNT 1 2 1 1\nWIDTH 1\nDATA ascii\n"
    Path("in.pcd").write_text(header + "1 7 7 2 3\n")
    vexform.run("apply", "in.pcd", "out.pcd", "-t", "scale 2")
    assert Path("out.pcd").read_text() == header + "2 7 7 4 6\n"


@pytest.mark.parametrize("storage", STORAGES)
def test_conversion_unpacks_the_colour(vexform, storage):
    make(storage)
    report = vexform.json("apply", "in.pcd", "out.ply", "-t", "scale 1")
    vertices = PlyData.read("out.ply")["vertex"]
    assert [vertices[name][2] for name in ("red", "green", "blue")] == [0x80, 0, 3]
    assert report["notes"] == [
        "the conversion left out the properties histogram; the grid of 6 by 4",
        "1 vertices hold NaN or infinity, and were left as they are",
    ]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("POINTS 1", "POINTS 2", "WIDTH times"),
        ("SIZE 4 4 4 4", "SIZE 4 4 4", "7 values for 8 FIELDS"),
        ("SIZE 4 4 4", "SIZE 4 4 8", "different types"),
        ("FIELDS x", "FIELDS u", "names y but not x"),
        ("ascii", "zipped", "'zipped'"),
        (" 7 8 9\n", " 7 8\n", "line 12: the line has too few values"),
        (" 7 8 9\n", " 7 8 9 1\n", "line 12: the line has 11 values"),
    ],
)
def test_refusals(vexform, old, new, cause):
    Path("in.pcd").write_text((HEADER.format(1, 1, 1) + "1 2 3 4 0 0 1 7 8 9\n").replace(old, new))
    assert cause in vexform.error("apply", "in.pcd", "out.pcd", "-t", "scale 2")
