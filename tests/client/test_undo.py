"""batch --undo, and reports of version 1."""

import hashlib
import json
import os
import shutil
import time
from pathlib import Path

import laspy
import numpy as np
import pytest
from test_batch import REPORT, counts, put, tree

CHAIN = ("-t", "rotate z 90 | translate 10 0 0")
PCD = "FIELDS x y z vx vy vz\nSIZE 4 4 4 4 4 4\nTYPE F F F F F F\n"
PCD += "WIDTH 1\nVIEWPOINT 1 2 3 1 0 0 0\nPOINTS 1\nDATA ascii\n"


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("a.txt", "0.7 1 2 3\n", ["--columns", "i,x,y,z"]),
        ("a.xyz", "0 0 0\n1 2 3\n", ["--keep-zeros"]),
        ("a.xyz", "0 0 0\n" * 16 + "1 2 3\n", []),
        ("a.xyz", "0 0 0\n" * 16 + "1 2 3\n", ["--move-zeros"]),
        ("a.xyz", "0 10 0\n" * 16 + "1 2 3\n", []),
        ("a.xyz", "1.5 2 3 0 -1 0\n", []),
    ],
)
def test_the_options_are_undone_too(vexform, name, text, options):
    put(f"in/{name}", text)
    vexform.run("batch", "in", "out", *CHAIN, *options)
    assert tree("out") != tree("in")
    vexform.run("batch", "out", "back", "--undo")
    assert tree("back") == tree("in")


def test_a_viewpoint_is_moved_back(vexform):
    put("in/a.pcd", PCD + "1 2 3 4 5 6\n")
    vexform.run("batch", "in", "out", "-t", "translate 10 0 0", "--viewpoint", "move")
    assert "VIEWPOINT 11 2 3" in tree("out")["a.pcd"]
    vexform.run("batch", "out", "back", "--undo")
    assert tree("back") == tree("in")


@pytest.mark.parametrize("options", [[], ["--crs", "keep"], ["--crs", "new.wkt"]])
def test_a_coordinate_system_is_restored(vexform, options):
    Path("in").mkdir()
    put("new.wkt", 'PROJCS["new"]')
    cloud = laspy.create(point_format=6)
    cloud.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr('PROJCS["original"]'))
    cloud.x, cloud.y, cloud.z = np.array([[1.0, 2], [3, 4], [5, 6]])
    cloud.write("in/a.las")
    vexform.run("batch", "in", "out", "-t", "translate 5000 0 0", *options)
    vexform.run("batch", "out", "back", "--undo")
    restored = laspy.read("back/a.las")
    assert [vlr.string for vlr in restored.vlrs] == ['PROJCS["original"]']
    np.testing.assert_allclose(restored.x, [1, 2])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1 2 3\n50 2 3\n", ["--cull", "--box", "0,0,0,20,20,20"], "culled"),
        ("0 0 0\n" * 16 + "0 10 0\n", [], "cannot be told apart"),
    ],
)
def test_what_cannot_be_undone_is_refused(vexform, text, options, message):
    put("in/a.xyz", text)
    vexform.run("batch", "in", "out", *CHAIN, *options)
    assert message in vexform.run("batch", "out", "back", "--undo", status=1).stderr
    assert tree("back") == {}


def test_a_copy_is_undone_and_an_edited_output_is_not(vexform):
    put("in/a.xyz", "1 2 3\n")
    put("in/b.xyz", "1 2 3\n")
    vexform.run("batch", "in", "out", *CHAIN)
    time.sleep(0.02)
    shutil.copytree("out", "copy", copy_function=shutil.copyfile)
    put("copy/b.xyz", "9 1 3\n")
    assert "modified since" in vexform.run("batch", "copy", "back", "--undo", status=1).stderr
    assert tree("back") == {"a.xyz": "1 2 3\n"}


def write_version1_batch(files, recipe_suffix=""):
    """Writes what release 0.4.0 left after `scale 2`. `files` maps each name to its input and its output."""
    recipe = hashlib.sha256(f"2 0 0 0;0 2 0 0;0 0 2 0;0 0 0 1;{recipe_suffix}".encode()).hexdigest()[:32]
    Path("out").mkdir()
    with open(f"out/{REPORT}", "w") as file:
        for name, (input_text, output_text) in files.items():
            put(f"in/{name}", input_text)
            put(f"out/{name}", output_text)
            source, output = os.stat(f"in/{name}"), os.stat(f"out/{name}")
            line = {"version": 1, "input": name, "output": name, "outcome": "done", "recipe": recipe}
            line |= {"matrix": {"rows": np.diag([2, 2, 2, 1]).tolist()}}
            line |= {"read": {name: [source.st_size, source.st_ctime_ns]}}
            print(json.dumps(line | {"wrote": {name: [output.st_size, output.st_mtime_ns]}}), file=file)


VERSION1_FILES = {"a.xyz": ("1 2 3\n", "2 4 6\n"), "b.pcd": (PCD + "1 2 3 4 5 6\n", PCD + "2 4 6 4 5 6\n")}


def test_resuming_version_1_redoes_only_what_the_new_defaults_change(vexform):
    write_version1_batch(VERSION1_FILES)
    inode = os.stat("out/a.xyz").st_ino
    assert counts(vexform, "in", "out", "-t", "scale 2") == (1, 1, 0)
    assert tree("out") == {"a.xyz": "2 4 6\n", "b.pcd": PCD + "2 4 6 8 10 12\n"}
    assert os.stat("out/a.xyz").st_ino == inode
    assert counts(vexform, "in", "out", "-t", "scale 2") == (0, 2, 0)


def test_undoing_version_1_moves_only_what_it_moved(vexform):
    write_version1_batch(VERSION1_FILES)
    vexform.run("batch", "out", "back", "--undo")
    assert tree("back") == tree("in")
    time.sleep(0.02)
    put("out/a.xyz", "2 4 7\n")
    assert counts(vexform, "out", "again", "--undo", status=1) == (1, 0, 1)


def test_undoing_version_1_asks_for_the_options_and_checks_them(vexform):
    write_version1_batch({"a.txt": ("0.7 1 2 3\n", "0.7 2 4 6\n")}, "columns i,x,y,z;")
    for options in ([], ["-t", "scale 2", "--columns", "x,y,z,i"]):
        assert (
            "original -t and options"
            in vexform.run("batch", "out", "back", "--undo", *options, status=1).stderr
        )
    vexform.run("batch", "out", "back", "--undo", "-t", "scale 2", "--columns", "i,x,y,z")
    assert tree("back") == tree("in")
