"""Files and folders from Python."""

import os
from pathlib import Path

import laspy
import numpy as np
import pytest
import vexform

SPECIMENS = Path(__file__).parents[1] / "specimens"


def test_a_file_comes_out_as_the_command_writes_it(engine, command):
    options = ["-t", "center | scale 2", "--crs", "keep", "--cull", "--box", "-9,-9,-9,0,9,9"]
    printed = command.json("apply", SPECIMENS / "cloud.las", "theirs.las", *options)
    result = engine.apply_file(
        SPECIMENS / "cloud.las",
        "ours.las",
        "center | scale 2",
        crs="keep",
        cull=True,
        box=[[-9] * 3, [0, 9, 9]],
    )
    assert Path("ours.las").read_bytes() == Path("theirs.las").read_bytes()
    assert [result[key] for key in ("culled", "bounds", "matrix")] == [
        1,
        printed["bounds"],
        printed["matrix"],
    ]
    assert engine.info("ours.las") == command.json("info", "ours.las")
    with pytest.raises(OSError, match="exists"):
        engine.apply_file(SPECIMENS / "cloud.las", "ours.las", "")
    with pytest.warns(vexform.Note, match="coordinate system was dropped"):
        engine.apply_file(SPECIMENS / "cloud.las", Path("ours.las"), vexform.Chain().scale(2), force=True)
    with pytest.raises(TypeError, match="'forse'"):
        engine.apply_file(SPECIMENS / "cloud.las", "ours.las", "", forse=True)


def test_reading():
    cloud, judged = vexform.read(SPECIMENS / "cloud.las"), laspy.read(SPECIMENS / "cloud.las")
    assert np.array_equal(cloud.points, judged.xyz)
    assert (cloud.normals, cloud.triangles.shape, cloud.properties["intensity"].dtype) == (None, (0, 3), "u2")
    scan = vexform.read(SPECIMENS / "cloud.bin", columns=["x", "y", "z", "echo"])
    assert (scan.points.dtype, scan.properties["echo"].tolist()) == ("f4", [9, 8, 7])
    Path("dart.obj").write_text("v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 4 0\nvn 0 0 1\nf 1//1 2//1 3//1 4//1\n")
    mesh = vexform.read("dart.obj")
    a, b, c = mesh.points[mesh.triangles].transpose(1, 0, 2)
    assert (np.cross(b - a, c - a)[:, 2].tolist(), mesh.normals.tolist()) == ([6, 6], [[0, 0, 1]] * 4)


def test_a_batch_does_what_it_can_and_then_raises(engine):
    os.mkdir("in")
    Path("in/a.xyz").write_text("1 2 3\n")
    Path("in/b.xyz").write_text("1 2 3\n4 5\n")
    assert len(engine.batch("in", "out", "scale 2", dry_run=True)["planned"]) == 2
    with pytest.raises(vexform.BatchError, match=r"b\.xyz: line 2") as raised:
        engine.batch("in", "out", "scale 2", to="npy")
    assert (raised.value.summary["done"], np.load("out/a.npy").tolist()) == (1, [[2, 4, 6]])
    assert engine.batch("in", "out", "scale 2", to="npy", exclude="b.*")["up_to_date"] == 1


def test_a_batch_needs_a_chain():
    with pytest.raises(ValueError, match="give a chain"):
        vexform.batch("in", "out")


def test_connect_reads_the_commands_variables(command, monkeypatch):
    Path("token").write_text("a-secret-of-some-length")
    with command.serving("127.0.0.1:0", "--token-file", "token") as address:
        with pytest.raises(vexform.Error, match="token"):
            vexform.connect(address).status()
        monkeypatch.setenv("VEXFORM_TOKEN_FILE", "token")
        assert vexform.connect(address).transform([1, 2], "scale 2").tolist() == [2, 4]
        monkeypatch.setenv("VEXFORM_TLS", "1")
        with pytest.raises(ConnectionError):
            vexform.connect(address).status()
