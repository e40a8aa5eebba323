"""Raw .bin scans, and the points that a scanner stores as zeros."""

from pathlib import Path

import numpy as np
import pytest
from judges import RIGID, SCAN_CHAINS, chain_of, moved
from PIL import Image
from plyfile import PlyData


def sweep(count, width):
    angles = np.linspace(0.1, 1.4, count)
    columns = [
        20 * np.cos(angles),
        30 * np.sin(angles),
        1 + angles,
        100 + angles,
        np.arange(count) // 64,
        angles,
    ]
    return np.float32(columns[:width]).T.copy()


def test_the_samples(vexform, samples):
    for name, options in [("source_kitti_layout.bin", []), ("001.pcd.bin", ["--columns", "x,y,z,intensity"])]:
        before = np.fromfile(samples / "bin" / name, "<f4").reshape(-1, 4)
        for chain, matrix in SCAN_CHAINS.items():
            arguments = ["apply", samples / "bin" / name, "out.bin", "-f", "-t", chain_of(matrix), *options]
            arguments.append("--move-zeros")
            if chain == "map":
                assert "no float64" in vexform.error(*arguments)
                continue
            vexform.run(*arguments)
            after = np.fromfile("out.bin", "<f4").reshape(-1, 4)
            np.testing.assert_allclose(after[:, :3], moved(before[:, :3], matrix), 1e-7, 1e-12)
            assert after[:, 3].tobytes() == before[:, 3].tobytes()


@pytest.mark.parametrize("width", [4, 5])
def test_a_size_that_fits_one_layout_needs_no_names(vexform, width):
    sweep(1001, width).tofile("in.bin")
    vexform.run("apply", "in.bin", "out.bin", "-t", "scale 2")
    assert np.array_equal(
        np.fromfile("out.bin", "f4").reshape(-1, width), sweep(1001, width) * [2, 2, 2, 1, 1][:width]
    )


@pytest.mark.parametrize(
    ("count", "width", "cause"),
    [
        (20, 4, "both 4 and 5"),
        (1001, 3, "neither 4 nor 5"),
        (1004, 3, "do not look"),
        (1002, 6, "do not look"),
    ],
)
def test_any_other_does(vexform, count, width, cause):
    sweep(count, width).tofile("in.bin")
    assert cause in vexform.error("apply", "in.bin", "out.bin", "-t", "scale 2")
    names = ",".join("xyzabc"[:width])
    assert vexform.json("info", "in.bin", "--columns", names)["vertices"] == count
    assert "no whole number" in vexform.error("info", "in.bin", "--columns", "x,y,z" + ",other" * 14)


def test_float64_is_not_taken_for_a_scan(vexform):
    sweep(1001, 4).astype(float).tofile("in.bin")
    assert "do not look" in vexform.error("info", "in.bin")


def test_no_return_points_stay_and_are_not_measured(vexform, server):
    before = sweep(30_001, 4)
    before[::7, :3] = [0, -0.0, 0]
    real = before[:, :3].any(axis=1)
    before.tofile("in.bin")
    np.savetxt("in.xyz", before, "%.9g")
    chain = ["-t", f"center centroid | {chain_of(RIGID)}", "--keep-zeros"]
    expected = moved(before[real, :3] - before[real, :3].mean(axis=0, dtype=float), RIGID)
    for source, output, read in [
        ("in.bin", "out.bin", lambda: np.fromfile("out.bin", "f4").reshape(-1, 4)),
        ("in.bin", "out.npy", lambda: np.load("out.npy")),
        ("in.xyz", "out.xyz", lambda: np.loadtxt("out.xyz", "f4")),
    ]:
        report = vexform.json("apply", source, output, *chain, *["--server", server] * (output == "out.bin"))
        assert read()[~real, :3].tobytes() == before[~real, :3].tobytes()
        np.testing.assert_allclose(read()[real, :3], expected, atol=1e-5)
        assert (report["non_finite"], report["bounds"]["min"]) == (
            0,
            pytest.approx(expected.min(axis=0), abs=1e-5),
        )


def test_the_sample_sweep_keeps_its_no_returns_on_the_map(vexform, samples):
    vexform.run(
        "apply", samples / "ply/source.ply", "out.ply", "-t", "translate 500000 4500000 0", "--keep-zeros"
    )
    x = PlyData.read("out.ply")["vertex"]["x"]
    assert ((x == 0).sum(), (x > 499000).sum(), x.dtype) == (5107, len(x) - 5107, "f8")


def test_zeros_are_not_kept_where_they_cannot_be(vexform):
    Path("in.obj").write_text("v 0 0 0\n")
    np.save("in.npy", np.int16([[0, 0, 0]]))
    assert "for point clouds" in vexform.error("apply", "in.obj", "out.obj", "-t", "scale 2", "--keep-zeros")
    assert "every point" in vexform.error("apply", "in.npy", "out.npy", "-t", "scale 2", "--keep-zeros")


def test_every_cloud_format_is_drawn(vexform):
    specimens = [
        path for path in (Path(__file__).parents[1] / "specimens").glob("cloud*") if path.suffix != ".laz"
    ]
    assert len(specimens) >= 6
    for path in specimens:  # Each has the points (1, 2, 3), (4, 5, 6) and (-1, 0.5, 2).
        vexform.run("depth", path, "depth.npy", "-f", "-t", "pinhole 6 6 5 5", "--size", "12x12")
        depths = np.load("depth.npy")
        assert (depths[9, 7], depths[10, 9], np.count_nonzero(depths)) == (3, 6, 3), path
        vexform.run("preview", path, "preview.png", "-f", "-t", "scale 2")
        assert len(Image.open("preview.png").getcolors(1 << 20)) > 2
