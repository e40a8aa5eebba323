"""XYZ, CSV, TXT and PTS, as people save and type them."""

import os
from pathlib import Path

import numpy as np
import pytest
from judges import SCAN_CHAINS, chain_of, moved, turned
from plyfile import PlyData


def apply(vexform, text, *options, name="in.csv", chain="translate 0.5 1 0"):
    Path(name).write_bytes(text.encode())
    vexform.run("apply", name, "out" + name[-4:], "-f", "-t", chain, *options)
    return Path("out" + name[-4:]).read_bytes().decode()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("points_agisoft.xyz", {}),
        ("car_cloud400.csv", {"delimiter": ",", "skiprows": 1}),
        ("autzen.pts", {"skiprows": 1}),
    ],
)
def test_the_samples(vexform, samples, name, options):
    path = samples / "text" / name
    before = np.loadtxt(path, **options)
    for matrix in SCAN_CHAINS.values():
        vexform.run("apply", path, name, "-f", "-t", chain_of(matrix))
        after = np.loadtxt(name, **options)
        np.testing.assert_allclose(after[:, :3], moved(before[:, :3], matrix), 0, 6e-7)
        if name.endswith(".csv"):
            np.testing.assert_allclose(after[:, 3:], turned(before[:, 3:], matrix), atol=1e-7)
        else:
            rests = [
                [line.split(b" ", 3)[3:] for line in file.read_bytes().split(b"\n")]
                for file in (path, Path(name))
            ]
            assert rests[0] == rests[1]
        vexform.run("apply", name, "back" + path.suffix, "-f", "-t", f"inverse ( {chain_of(matrix)} )")
        np.testing.assert_allclose(np.loadtxt("back" + path.suffix, **options)[:, :3], before[:, :3], 0, 3e-6)


# Each has the points (a, b, 3.50) and (c, d, 6).
SHAPES = [
    "{a} {b} 3.50\n{c} {d} 6\n",
    "  {a}\t {b}   3.50 007 a b\r\n\r\n{c} {d} 6 # last",
    "{a}\t{b}\t3.50\r{c}\t{d}\t6\r",
    "\ufeffX,Y,Z\r\n{a},{b},3.50\r\n,,\r\n{c} , {d} , 6\r\n",
    "Survey of 12 May 2024, north side\n\n# a comment\n2\n{a} {b} 3.50\n// another\n{c} {d} 6\n",
    "My scan export\n{a} {b} 3.50\n{c} {d} 6\n",
    'Name,"Z (m)",Y [m],x\nunit,m,m,m\n"gate, ""old""",3.50,{b},{a}\n#N/A,6,"{d}","{c}"\n',
    "id\tnote\tNorthing\tEasting\tElevation\n1\t\t{b}\t{a}\t3.50\n2\tby the wall\t{d}\t{c}\t6\n",
    "//X Y Z R G B\n2\n{a} {b} 3.50 1 2 3\n{c} {d} 6 4 5 6\n",
    "# y, x, z\n{b} {a} 3.50\n{d} {c} 6\n",
    "X (m) Y (m) Z (m)\n{a} {b} 3.50\nX (m) Y (m) Z (m)\n{c} {d} 6\n",
    ",x,y,z\n0,{a},{b},3.50\n1,{c},{d},6\n",
    "sep=;\nTitle;;;\nx;y;z;\n{a};{b};3.50;\n;;;\n{c};{d};6;\n",
    "# Columns: x y z\n{a} {b} 3.50\n{c} {d} 6\n",
    "# This file has x and y in metres\n{a} {b} 3.50\n{c} {d} 6\n",
    "# id x y z\n# x y z in m\n7 {a} {b} 3.50\n8 {c} {d} 6\n",
    "id,x,y,z\n#1,{a},{b},3.50\n#2,{c},{d},6\n",
    "{a}|{b}|3.50\n{c}|{d}|6\n\x1a",
]
BEFORE = {"a": "1.25", "b": "-2e0", "c": "4", "d": "+5"}
AFTER = {"a": "1.75", "b": "-1", "c": "4.5", "d": "6"}


@pytest.mark.parametrize("shape", SHAPES)
def test_only_the_coordinates_change(vexform, shape):
    assert apply(vexform, shape.format(**BEFORE)) == shape.format(**AFTER)
    assert vexform.json("info", "in.csv")["bounds"] == {"min": [1.25, -2, 3.5], "max": [4, 5, 6]}
    if "," not in shape:
        assert apply(vexform, shape.format(**BEFORE).replace(".", ",")) == shape.format(**AFTER).replace(
            ".", ","
        )


def test_decimal_commas_between_commas_are_quoted(vexform):
    assert apply(vexform, 'x,y,z\n"1,25",2,3\n4,"5,5",6\n') == 'x,y,z\n"1,75",3,3\n"4,5","6,5",6\n'


def test_a_decimal_mark_that_comes_late_is_found(vexform):
    assert apply(vexform, "1;2;3\n" * 60_000 + "1,25;2;3\n") == "1,5;3;3\n" * 60_000 + "1,75;3;3\n"


def test_columns_can_be_named(vexform):
    assert apply(vexform, "1 2 3 9 0 0\n", chain="rotate z 90") == "-2 1 3 9 0 0\n"
    assert (
        apply(vexform, "1 2 3 1 0 0\n", "--columns", "x,y,z,nx,ny,nz", chain="rotate z 90")
        == "-2 1 3 0 1 0\n"
    )
    assert apply(vexform, "P1 2 1 3\n", "--columns", "id,y,x,z") == "P1 3 1.5 3\n"


def test_points_that_are_missing_or_flat(vexform):
    assert (
        apply(vexform, "x,y,z,i\n1,2,3,4\n,,,5\nnan,NaN,nan,6\n")
        == "x,y,z,i\n1.5,3,3,4\n,,,5\nnan,NaN,nan,6\n"
    )
    assert apply(vexform, "1 2\n") == "1.5 3\n"
    assert apply(vexform, "x,y,z\n") == "x,y,z\n"
    assert apply(vexform, "") == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2 3\n4 5\n", "line 2: the line has too few values"),
        ("1,2,3\n4,5,\n", "line 2: a coordinate is missing"),
        ("1 2 3\n4 five 6\n", "line 2: 'five' is not a number"),
        ("l.5 2 3\n4 5 6\n", "line 1: 'l.5' is not a number"),
        ("1.5;2;3\n1,500;2;3\n", "line 2: '1,500' is not a number with '.'"),
        ("name,x,y,z\na,1,2,3\nb,4,1,2,3\n", "line 3: the line has 5 values"),
        ("lat,lon,alt\n1,2,3\n", "does not name x and y"),
        ("x,y,depth\n1,2,3\n", "names no z"),
        ("x,y,z,X\n1,2,3,4\n", "names x twice"),
        ("x y z\n1 7.5 8.5 9.5\n", "has 3 names, and its rows have 4"),
        ("1,7.5,8.5,9.5\n2,7.6,8.6,9.6\n", "could be x, or the point's number"),
        ("10,7.5,8.5,0,TREE\n2,7.6,8.6,0,EP\n", "could be x, or the point's number"),
        ("# timestamp u v w\n1.5 2 3 4\n", "does not name x and y"),
        ("N E H\n1\n1.5 2 3\n", "does not name x and y"),
        ("# Columns: x y z\n1.5 2.5 3.5 7\n", "has 3 names, and its rows have 4"),
        ("//X Y Z Scalar field Nx Ny Nz\n1 2 3 4 0 0 1\n", "has 8 names"),
        ("name,x,y,z\nCP1,1.5,2.5,\nB,1,2,3\n", "line 2: a coordinate is missing"),
        ('x,y,z\n"1,234",987,100\n', "decimals or thousands"),
        ("P1 1 2 3\nP2 4 5 6\n", "first column is not a number"),
        ("0,1,2\n0.5,0.6,0.7\n", "could be a header or a point"),
        ("Only words\nare here\n", "no line has the numbers of a point"),
        ("\udcff\udcfe1\0", "UTF-16"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(vexform, text, cause):
    Path("in.txt").write_bytes(text.encode(errors="surrogateescape"))
    assert cause in vexform.error("apply", "in.txt", "out.txt", "-t", "scale 2")
    assert os.listdir() == ["in.txt"]


def test_the_counts_of_a_pts_file(vexform):
    text = "2\r\n1 2 3 -9\r\n-1 2 3 -8\r\n1\r\n4 5 6 -7\r\n"
    assert (
        apply(vexform, text, name="in.pts", chain="scale 2")
        == "2\r\n2 4 6 -9\r\n-2 4 6 -8\r\n1\r\n8 10 12 -7\r\n"
    )
    assert (
        apply(vexform, text, "--cull", "--box", "0,0,0,9,9,9", name="in.pts")
        == "2\r\n1.5 3 3 -9\r\n4.5 6 6 -7\r\n"
    )
    Path("in.pts").write_text("3\n1 2 3\n4 5 6\n")
    assert "2 of the 3 points" in vexform.error("apply", "in.pts", "no.pts", "-t", "scale 2")


def test_many_blocks_are_culled_and_converted(vexform, server):
    rows = np.random.default_rng(1).integers(0, 256, (60_000, 7))
    np.savetxt("in.csv", rows, "%d", ",", "\r\n", "time,x,y,z,red,green,blue", comments="")
    options = ["-t", "scale 2", "--cull", "--box", "-1,-1,-1,201,600,600", "--server", server]
    expected = rows[rows[:, 1] <= 100] * [1, 2, 2, 2, 1, 1, 1]
    assert vexform.json("apply", "in.csv", "out.csv", *options)["culled"] == len(rows) - len(expected)
    assert np.array_equal(np.loadtxt("out.csv", delimiter=",", skiprows=1), expected)
    vexform.run("apply", "in.csv", "out.ply", *options)
    vertices = PlyData.read("out.ply")["vertex"]
    assert np.array_equal(
        np.column_stack([vertices[name] for name in ["time", *"xyz", "red", "green", "blue"]]), expected
    )
    assert vertices["red"].dtype == "u1"


def test_a_batch_tells_clouds_from_other_files(vexform):
    os.mkdir("in")
    Path("in/README.txt").write_text("Scans of 2024, by the river\n")
    np.savetxt("in/pose.txt", np.eye(4))
    Path("in/notes.txt").write_text("Measured on 12 May 2024 with 2 scanners\n")
    Path("in/a.txt").write_text("1 2 3\n")
    np.float32([1, 2, 3, 4]).tofile("in/scan.bin")
    Path("in/model.gltf").write_text(
        '{"asset": {"version": "2.0"}, "buffers": [{"uri": "model.bin", "byteLength": 16}]}'
    )
    np.float32([1, 2, 3, 4]).tofile("in/model.bin")
    vexform.run("batch", "in", "out", "-t", "scale 2")
    assert sorted(os.listdir("out")) == [
        "a.txt",
        "model.bin",
        "model.gltf",
        "scan.bin",
        "vexform-report.jsonl",
    ]
    assert [np.fromfile(f"out/{name}.bin", "f4")[0] for name in ("scan", "model")] == [2, 1]
