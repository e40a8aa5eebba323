"""depth, preview and the examples, judged by NumPy and Pillow."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from plyfile import PlyData

PINHOLE = ["-t", "pinhole 50 50 31.5 23.5", "--size", "64x48"]
SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]


def write_ply(name, vertices, element, lists):
    lines = ["ply", "format ascii 1.0", f"element vertex {len(vertices)}"]
    lines += [f"property float {axis}" for axis in "xyz"]
    lines += [f"element {element} {len(lists)}", "property list uchar int vertex_indices", "end_header"]
    lines += [" ".join(map(str, row)) for row in vertices + [(len(row), *row) for row in lists]]
    Path(name).write_text("\n".join(lines) + "\n")


def projected(points, focal, centre, shape):
    """Depth and index images, by sorting."""
    with np.errstate(all="ignore"):
        u, v = np.floor(focal * points[:, :2] / points[:, 2:] + centre + 0.5).T
    seen = np.flatnonzero((points[:, 2] > 0) & (u >= 0) & (u < shape[1]) & (v >= 0) & (v < shape[0]))
    farthest_first = seen[np.lexsort((seen, points[seen, 2].astype("f4")))[::-1]]
    index = np.full(shape, -1)
    index[v[farthest_first].astype(int), u[farthest_first].astype(int)] = farthest_first
    return np.where(index >= 0, points[index, 2], 0).astype("f4"), index


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_cloud_gives_the_same_image_in_every_form(vexform, server, order):
    points = np.random.default_rng(1).uniform(-2, 4, (30_000, 3)).astype("f4")
    np.save("in.npy", np.asarray(points, order=order))
    depth, index = projected(points.astype("f8"), 50, [31.5, 23.5], (48, 64))
    result = vexform.json("depth", "in.npy", "out.npy", *PINHOLE, "--index", "index.npy")
    assert result["covered"] == np.count_nonzero(depth) < depth.size
    assert (np.load("out.npy").dtype, np.load("index.npy").dtype) == ("float32", "int32")
    assert np.array_equal(np.load("out.npy"), depth)
    assert np.array_equal(np.load("index.npy"), index)

    vexform.run("depth", "in.npy", "remote.npy", *PINHOLE, "--server", server, "--verify", "--empty", "-1")
    assert np.array_equal(np.load("remote.npy"), np.where(index < 0, -1, depth))
    vexform.run("depth", "in.npy", "out.PNG", *PINHOLE, "--depth-scale", "5000")
    assert np.array_equal(Image.open("out.PNG"), np.rint(depth.astype("f8") * 5000))


def test_a_real_sweep_lands_where_numpy_puts_it(vexform, samples):
    vertices = PlyData.read(samples / "ply/source.ply")["vertex"]
    points = np.c_[-vertices["y"], -vertices["z"], vertices["x"]].astype("f8")
    chain = "matrix rows 0 -1 0 0 0 -1 1 0 0 | pinhole 300 300 320 240"
    vexform.run("depth", samples / "ply/source.ply", "out.npy", "-t", chain, "--size", "640x480")
    depth, _ = projected(points, 300, [320, 240], (480, 640))
    assert np.count_nonzero(depth) > 1000
    assert np.array_equal(np.load("out.npy"), depth)


@pytest.mark.parametrize(("element", "corners"), [("face", (0, 1, 2, 3)), ("tristrips", (0, 1, 3, 2))])
@pytest.mark.parametrize("text", [True, False])
def test_a_tilted_square_has_perspective_depth_and_its_top_row_first(vexform, element, corners, text):
    write_ply("text.ply", SQUARE, element, [corners])
    square = PlyData.read("text.ply")
    square.text = text
    square.write("in.ply")
    chain = "scale 9 | shear zy 0.5 | translate 0 0 -2 | perspective 90 1 0.1 50"
    assert vexform.json("depth", "in.ply", "out.npy", "-t", chain, "--size", "8X8")["triangles"] == 2
    up = (3.5 - np.arange(8)) / 4
    assert np.allclose(np.load("out.npy"), (2 / (1 + 0.5 * up))[:, None], rtol=1e-7, atol=0)
    assert vexform.run("preview", "in.ply", "out.png").stderr == ""


def test_a_depth_that_a_png_cannot_hold_is_an_error(vexform):
    write_ply("in.ply", SQUARE, "face", [(0, 1, 2, 3)])
    ortho = ["-t", "ortho -2 2 -2 2 -99 99", "--size", "4x4"]
    vexform.run("depth", "in.ply", "out.npy", *ortho)
    assert np.array_equal(
        np.load("out.npy"), np.pad(np.zeros((2, 2)), 1, constant_values=np.nan), equal_nan=True
    )
    for z, words in [(-65.536, "overflows"), (1, "cannot hold the depth -1"), (0, "marks an empty pixel")]:
        assert words in vexform.error("depth", "in.ply", "out.png", "-t", f"translate 0 0 {z}", *ortho)
    assert not Path("out.png").exists()
    vexform.run("depth", "in.ply", "out.png", *ortho, "--empty", "65535")
    assert np.array_equal(Image.open("out.png"), np.pad(np.zeros((2, 2)), 1, constant_values=65535))


def test_bad_requests_for_pictures(vexform):
    write_ply("in.ply", SQUARE, "face", [(0, 1, 2, 3)])
    camera = PINHOLE[:2]
    for arguments, words in [
        (["out.jpg", *PINHOLE], ".npy or .png"),
        (["out.npy", *camera, "--size", "640"], "such as 1920x1080"),
        (["out.npy", *camera, "--size", "0x5"], "outside the limits"),
        (["out.npy", *camera, "--size", "99999x99999"], "outside the limits"),
        (["out.npy", "-t", "scale 2", "--size", "4x4"], "needs a camera step"),
        (["out.npy", *PINHOLE, "--depth-scale", "5"], "is for PNG"),
        (["out.png", *PINHOLE, "--empty", "nan"], "whole number"),
        (["out.npy", *PINHOLE, "--index", "./out.npy"], "of its own"),
    ]:
        assert words in vexform.error("depth", "in.ply", *arguments, status=2)
    assert "sees none" in vexform.run("depth", "in.ply", "out.npy", *PINHOLE).stderr
    assert "--force" in vexform.error("depth", "in.ply", "out.npy", *PINHOLE)
    write_ply("stray.ply", SQUARE, "face", [(0, 1, 4)])
    assert "stray.ply: line 14" in vexform.error("preview", "stray.ply", "out.png")
    assert sorted(path.name for path in Path().iterdir()) == ["in.ply", "out.npy", "stray.ply"]


def middles(name):
    """The middle of each panel, clear of its captions."""
    pixels = np.asarray(Image.open(name)).astype(int)
    return [pixels[70:490, left + 20 : left + 620] for left in range(0, pixels.shape[1], 640)]


def extent(panel):
    drawn = panel.sum(axis=2) < 700
    return drawn.any(axis=0).sum(), drawn.any(axis=1).sum()


@pytest.mark.parametrize("points", [[], ["--points"]])
def test_a_preview_frames_each_side_and_shows_which_way_is_up(vexform, server, points):
    vexform.run("generate", "sphere", "ball.ply", "-n", "5k")
    vexform.run("apply", "ball.ply", "in.ply", "-t", "scale 1 5 1 | translate 5e5 45e5 0")
    chain = ["-t", "up y z | units m mm | mirror x", *points]
    vexform.run("preview", "in.ply", "out.png", *chain)
    (wide, low), (narrow, tall) = map(extent, middles("out.png"))
    assert wide > 400 > low and narrow < 150 and tall > 380
    vexform.run("preview", "in.ply", "remote.png", *chain, "--server", server, "--verify")
    assert Path("remote.png").read_bytes() == Path("out.png").read_bytes()
    vexform.run("preview", "in.ply", "upright.png", "--up", "y", *points)
    [(narrow, tall)] = map(extent, middles("upright.png"))
    assert narrow < 150 and tall > 380


def test_a_preview_shows_the_backs_of_faces_in_red(vexform):
    write_ply("in.ply", SQUARE, "face", [(0, 1, 2, 3)])
    result = vexform.json("preview", "in.ply", "out.png", "-t", "mirror z")
    assert (result["before"]["backs"], result["after"]["backs"]) == (0, 1)
    (red, _, blue), (back_red, _, back_blue) = (panel[240, 300] for panel in middles("out.png"))
    assert blue > red and back_red > 2 * back_blue


@pytest.mark.parametrize("points", [np.zeros((0, 3)), np.ones((1, 3)), np.full((2, 3), np.nan), np.eye(2)])
def test_a_preview_of_next_to_nothing(vexform, points):
    np.save("in.npy", points)
    vexform.run("preview", "in.npy", "out.png", "-t", "scale 2")
    assert [extent(panel)[0] > 0 for panel in middles("out.png")] == [np.isfinite(points).any()] * 2


@pytest.mark.parametrize("remote", [False, True])
def test_the_examples(vexform, server, remote):
    def run(name, output):
        command = [vexform.path.with_name(name), output, *[server] * remote]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    assert run("example_scene", "scene.ply").startswith("17 boxes")
    scene = PlyData.read("scene.ply")
    corners = np.c_[tuple(scene["vertex"][axis] for axis in "xyz")][
        np.vstack(scene["face"]["vertex_indices"])
    ]
    chair = 0.44 * 0.04 * 0.44 + 0.04 * 0.5 * 0.44 + 4 * 0.04 * 0.42 * 0.04
    table = 1.4 * 0.05 * 0.9 + 4 * 0.07 * 0.7 * 0.07
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(table + 2 * chair, rel=1e-4)

    run("example_lidar", "depth.png")
    ahead = np.asarray(Image.open("depth.png"))[130:220, 450:790]
    assert np.count_nonzero(ahead) > 1000
    assert set(ahead.flat) == {0, 30_000}  # The far wall is flat again.


@pytest.mark.parametrize("first", range(8))
def test_a_concave_face_covers_itself_alone_and_keeps_its_number(vexform, first):
    outline = [(0, 0), (3, 0), (3, 2), (2, 2), (2, 1), (1, 1), (1, 2), (0, 2)]
    corners = [(first + i) % 8 for i in range(8)]
    write_ply(
        "in.ply", [(x, y, -1) for x, y in outline], "face", [(0, 1), corners[:: 1 if first < 4 else -1]]
    )
    vexform.run(
        "depth", "in.ply", "out.npy", "-t", "ortho 0 3 0 2 0 2", "--size", "30x20", "--index", "index.npy"
    )
    assert np.array_equal(np.load("index.npy"), np.kron([[1, -1, 1], [1, 1, 1]], np.ones((10, 10))))


@pytest.mark.parametrize(
    "arguments",
    [["preview"], ["depth", "-t", "translate 0 0 1 | pinhole 900 900 960 540", "--size", "1920x1080"]],
)
def test_an_interrupt_ends_heavy_overdraw(vexform, arguments):
    Path("in.obj").write_text("v -1 -1 0\nv 1 -1 0\nv 0 1 0\n" + "f 1 2 3\n" * 1_000_000)
    with subprocess.Popen([vexform.path, arguments[0], "in.obj", "out.png", *arguments[1:]]) as process:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1)
            process.send_signal(signal.SIGINT)
            assert process.wait(10) != 0  # Drawing them all takes minutes.
        finally:
            process.kill()
    assert [path.name for path in Path().iterdir()] == ["in.obj"]
