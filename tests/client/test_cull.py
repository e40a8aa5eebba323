"""apply --cull, judged by NumPy and plyfile."""

from pathlib import Path

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

RNG = np.random.default_rng(3)
POINTS = RNG.integers(-40, 40, (70_001, 3)) / 4
BOX = ["-t", "translate 1 0 0", "--cull", "--box", "-2,-inf,0,5,3.5,inf"]
INSIDE = (POINTS[:, 0] >= -3) & (POINTS[:, 0] <= 4) & (POINTS[:, 1] <= 3.5) & (POINTS[:, 2] >= 0)


def cloud(with_list):
    fields = [("x", "f4"), ("y", "f4"), ("z", "f4"), ("id", "u4")] + [("tags", "O")] * with_list
    vertices = np.empty(len(POINTS), fields)
    for axis, name in enumerate("xyz"):
        vertices[name] = POINTS[:, axis]
    vertices["id"] = np.arange(len(POINTS))
    if with_list:
        vertices["tags"] = [np.arange(i % 3, dtype="i4") for i in range(len(POINTS))]
    return PlyElement.describe(vertices, "vertex")


@pytest.mark.parametrize(
    ("text", "order", "with_list"), [(False, ">", False), (False, "<", True), (True, "=", False)]
)
def test_a_ply_keeps_whole_records_in_order(vexform, server, text, order, with_list):
    trailer = PlyElement.describe(np.array([(7,)], [("gain", "i4")]), "sensor")
    PlyData([cloud(with_list), trailer], text=text, byte_order=order, comments=["kept"]).write("in.ply")
    result = vexform.json("apply", "in.ply", "out.ply", *BOX)
    assert result["culled"] == np.count_nonzero(~INSIDE)
    out = PlyData.read("out.ply")
    assert np.array_equal(out["vertex"]["id"], np.flatnonzero(INSIDE))
    assert np.array_equal(out["vertex"]["x"], POINTS[INSIDE, 0] + 1)
    assert (out.comments, out["sensor"]["gain"][0]) == (["kept"], 7)
    if with_list:
        assert [len(tags) for tags in out["vertex"]["tags"]] == list(np.flatnonzero(INSIDE) % 3)
    vexform.run("apply", "in.ply", "remote.ply", *BOX, "--server", server, "--verify")
    assert Path("remote.ply").read_bytes() == Path("out.ply").read_bytes()


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f4", ">f8"])
def test_an_npy_keeps_its_other_columns(vexform, order, dtype):
    table = np.array(np.c_[np.arange(len(POINTS)), POINTS], dtype, order=order)
    np.save("in.npy", table)
    vexform.run("apply", "in.npy", "out.npy", *BOX, "--columns", "id,x,y,z")
    out = np.load("out.npy")
    assert out.dtype == dtype
    assert np.array_equal(out, table[INSIDE] + [0, 1, 0, 0])


def test_culled_points_are_still_widened(vexform):
    np.save("in.npy", POINTS.astype("f4").reshape(1, -1, 3))
    box = "0,0,1,inf,inf,inf"
    result = vexform.json("apply", "in.npy", "out.npy", "-t", "translate 5e5 45e5 0", "--cull", "--box", box)
    assert result["widened"]
    assert any("not a grid" in note for note in result["notes"])
    assert np.array_equal(np.load("out.npy"), POINTS[POINTS[:, 2] >= 1] + [5e5, 45e5, 0])


def test_a_camera_needs_cull_for_what_is_behind_it(vexform):
    np.save("in.npy", POINTS)
    camera = ["-t", "pinhole 8 8 4 3"]
    assert "--cull" in vexform.error("apply", "in.npy", "out.npy", *camera)
    front = POINTS[POINTS[:, 2] > 0]
    pixels = np.c_[(8 * front[:, :2] + [4, 3] * front[:, 2:]) / front[:, 2:], 1 / front[:, 2]]
    vexform.run("apply", "in.npy", "out.npy", *camera, "--cull")
    assert np.array_equal(np.load("out.npy"), pixels)
    vexform.run("apply", "in.npy", "image.npy", *camera, "--cull", "--size", "9x7")
    nearest = np.floor(pixels[:, :2] + 0.5)
    assert np.array_equal(np.load("image.npy"), pixels[((nearest >= 0) & (nearest < [9, 7])).all(axis=1)])


def test_text_as_people_save_it_and_nothing_left(vexform):
    header = "ply\r\nformat ascii 1.0\r\nelement vertex  {}\r\n" + "".join(
        f"property float {name}\r\n" for name in "xyz"
    )
    Path("in.ply").write_bytes((header.format(3) + "end_header\r\n1 1 1\r\n\r\n9 9 9\r\n\t2  2 2").encode())
    vexform.run("apply", "in.ply", "out.ply", "-t", "", "--cull", "--box", "0 0 0 2 2 2")
    assert Path("out.ply").read_bytes() == (header.format(2) + "end_header\r\n1 1 1\r\n\t2  2 2").encode()
    done = vexform.run("apply", "in.ply", "none.ply", "-t", "", "--cull", "--box", "5,5,5,6,6,6")
    assert "every vertex was culled" in done.stderr
    assert PlyData.read("none.ply")["vertex"].count == 0


def test_what_cannot_be_culled_is_refused(vexform):
    vexform.run("generate", "sphere", "mesh.ply", "-n", "100")
    vexform.run("generate", "cloud", "cloud.ply", "-n", "100")
    assert "for point clouds" in vexform.error("apply", "mesh.ply", "out.ply", *BOX)
    for options, words in [
        (["--cull"], "camera step"),
        (["--box", "0,0,0,1,1,1"], "--cull"),
        (["--cull", "--box", "0,0,1,1"], "six numbers"),
        (["--cull", "--box", "0,0,2,1,1,1"], "from 2 to 1 in z"),
    ]:
        assert words in vexform.error("apply", "cloud.ply", "out.ply", "-t", "scale 2", *options, status=2)
    assert not Path("out.ply").exists()
