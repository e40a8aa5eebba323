"""vexform batch."""

import hashlib
import json
import os
import subprocess
import time
from pathlib import Path

import judges
import numpy as np
import pytest

REPORT = "vexform-report.jsonl"


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)


def tree(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes().decode()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name != REPORT
    }


def report(folder="out"):
    return {line["input"]: line for line in map(json.loads, Path(folder, REPORT).read_text().splitlines())}


def counts(vexform, *arguments, status=0):
    result = json.loads(vexform.run("batch", *arguments, "--json", status=status).stdout)
    return result["done"], result["up_to_date"], len(result["failed"])


def test_a_folder_is_fitted_file_by_file_or_together_and_undone(vexform, server):
    inputs = {"a.obj": "v 0 0 0\nv 2 0 0\n", "deep/er/B.OBJ": "v 6 0 0\nv 10 0 0\n"}
    for name, text in (inputs | {"notes.md": "", ".hidden/c.obj": "v 1 1 1\n", "._a.obj": "\0"}).items():
        put(f"in/{name}", text)
    assert counts(vexform, "in", "each", "-t", "fit cube 1") == (2, 0, 0)
    assert tree("each") == dict.fromkeys(inputs, "v -0.5 0 0\nv 0.5 0 0\n")
    line = report("each")["deep/er/B.OBJ"]
    assert (line["outcome"], line["matrix"]["rows"][0], line["bounds"]["max"]) == (
        "done",
        [0.25, 0, 0, -2],
        [0.5, 0, 0],
    )
    vexform.run(
        "batch", "in", "all", "-t", "fit cube 1 | ground x", "--together", "--server", server, "--verify"
    )
    assert tree("all") == {"a.obj": "v 0 0 0\nv 0.2 0 0\n", "deep/er/B.OBJ": "v 0.6 0 0\nv 1 0 0\n"}
    vexform.run("batch", "each", "back", "--undo")
    assert tree("back") == inputs


def test_one_bad_file_does_not_stop_the_rest(vexform):
    put("in/bad.obj", "v 1 2\n")
    put("in/good.obj", "v 1 2 3\n")
    put(os.fsdecode(b"in/caf\xe9\n.obj"), "v 1 2 3\n")
    done = vexform.run("batch", "in", "out", "-t", "scale 2", status=1)
    assert "bad.obj: line 1: the line has too few values" in done.stderr
    assert list(tree("out").values()) == ["v 2 4 6\n"] * 2
    assert report()["bad.obj"]["outcome"] == "failed"
    put("in/bad.obj", "v 1 2 0\n")
    assert counts(vexform, "in", "out", "-t", "scale 2") == (1, 2, 0)
    assert len(Path("out", REPORT).read_text().splitlines()) == 3
    put("in/bad.obj", "v 1\n")
    assert "earlier run" not in done.stderr
    assert (
        "from an earlier run remains" in vexform.run("batch", "in", "out", "-t", "scale 2", status=1).stderr
    )


def test_only_what_has_changed_is_redone_and_only_its_own_outputs_are_replaced(vexform):
    for name in "abc":
        put(f"in/{name}.obj", f"mtllib {name}.mtl\nv 1 2 3\nv 2 2 3\n")
    put("in/a.mtl", "newmtl a\n")
    put("in/out/c.obj", "mine")
    put("m.txt", "1 0 0 5 0 1 0 0 0 0 1 0")
    batch = ["in", "in/out", "-t", "matrix file m.txt | center"]
    assert counts(vexform, *batch, status=1) == (2, 0, 1)
    assert counts(vexform, *batch, status=1) == (0, 2, 1)
    assert Path("in/out/c.obj").read_text() == "mine"
    assert counts(vexform, *batch, "--force") == (1, 2, 0)
    put("in/a.mtl", "newmtl changed\n")
    Path("in/out/b.obj").unlink()
    assert counts(vexform, *batch) == (2, 1, 0)
    assert Path("in/out/a.mtl").read_text() == "newmtl changed\n"
    put("m.txt", "1 0 0 6 0 1 0 0 0 0 1 0")
    assert counts(vexform, *batch) == (3, 0, 0)
    put("in/out/b.obj", "edited")
    assert counts(vexform, "in", "in/out", "-t", "center | matrix file m.txt", status=1) == (2, 0, 1)
    assert tree("in/out") == {"a.mtl": "newmtl changed\n", "b.obj": "edited"} | {
        f"{name}.obj": f"mtllib {name}.mtl\nv 5.5 0 0\nv 6.5 0 0\n" for name in "ac"
    }


def test_a_report_of_version_1_is_still_read(vexform):
    put("in/a.obj", "v 1 2 3\n")
    put("out/a.obj", "v 2 4 6\n")
    os.utime("out/a.obj", ns=(0, 1234))
    changed = Path("in/a.obj").stat().st_ctime_ns
    rows = np.diag([2, 2, 2, 1]).tolist()
    line = {"version": 1, "input": "a.obj", "output": "a.obj", "outcome": "done", "matrix": {"rows": rows}}
    recipe = hashlib.sha256(b"2 0 0 0;0 2 0 0;0 0 2 0;0 0 0 1;").hexdigest()[:32]
    put(
        f"out/{REPORT}",
        json.dumps(line | {"recipe": recipe, "read": {"a.obj": [8, changed]}, "wrote": {"a.obj": [8, 1234]}})
        + '\n{"version":1,"inp',
    )
    assert counts(vexform, "in", "out", "-t", "scale 2") == (0, 1, 0)


def test_undoing_goes_by_the_line_that_made_the_file(vexform):
    put("in/a.obj", "v 1 2 3\n")
    vexform.run("batch", "in", "out", "-t", "scale 2")
    vexform.run("batch", "in", "other", "-t", "scale 10")
    with open(f"out/{REPORT}", "a") as file:  # As from a run that was killed before its output appeared.
        file.write(Path("other", REPORT).read_text())
    for folder in ("back", "back_after_a_failure"):
        vexform.run("batch", "out", folder, "--undo")
        assert tree(folder) == {"a.obj": "v 1 2 3\n"}
        put("in/a.obj", "v")
        vexform.run("batch", "in", "out", "-t", "scale 3", status=1)


def test_files_that_swap_their_names_and_damaged_side_files_are_noticed(vexform):
    for name, text in (
        ("a.obj", "mtllib m.mtl\nv 1 1 1\n"),
        ("b.obj", "mtllib m.mtl\nv 2 2 2\n"),
        ("m.mtl", "#"),
    ):
        put(f"in/{name}", text)
        os.utime(f"in/{name}", ns=(0, 0))
    vexform.run("batch", "in", "out", "-t", "")
    time.sleep(0.02)
    for old, new in ("ac", "ba", "cb"):
        Path(f"in/{old}.obj").rename(f"in/{new}.obj")
    assert counts(vexform, "in", "out", "-t", "") == (2, 0, 0)
    put("out/m.mtl", "")
    assert counts(vexform, "in", "out", "-t", "", "--force") == (2, 0, 0)
    assert tree("out") == tree("in")


def test_it_finishes_the_job_after_being_killed_again_and_again(vexform):
    names = [f"{number % 7}/{number}.obj" for number in range(300)]
    for name in names:
        put(f"in/{name}", "mtllib ../shared.mtl\n" + "v 1 2 3\n" * 3000)
    put("in/shared.mtl", "newmtl a\n")
    kills = 0
    for chain in ("translate 5 0 0", "translate 1 0 0"):
        command = [vexform.path, "batch", "in", "out", "-t", chain]
        for _ in range(4):
            size = Path("out", REPORT).stat().st_size if kills else 0
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
                while process.poll() is None and (
                    not Path("out", REPORT).exists() or Path("out", REPORT).stat().st_size < size + 8000
                ):
                    time.sleep(0.0005)
                process.kill()
            kills += process.returncode == -9
    done, up_to_date, _ = counts(vexform, *command[2:])
    assert (kills > 0, done + up_to_date, up_to_date > 0) == (True, 300, True)
    assert tree("out") == dict.fromkeys(names, "mtllib ../shared.mtl\n" + "v 2 2 3\n" * 3000) | {
        "shared.mtl": "newmtl a\n"
    }


def test_globs_conversion_and_a_dry_run(vexform):
    for name in ("a.obj", "a.off", "x/b.obj", "x/y/c.obj", "old/d.obj"):
        put(f"in/{name}", "v 1 2 3\n" if name.endswith("obj") else "OFF 1 0 0\n1 2 3\n")

    def planned(*options, status=0):
        result = json.loads(
            vexform.run("batch", "in", "out", "-t", "", "-n", "--json", *options, status=status).stdout
        )
        return [file["output"] for file in result["planned"]]

    assert planned("--include", "*.OBJ", "--exclude", "old") == ["a.obj", "x/b.obj", "x/y/c.obj"]
    assert planned("--include", "x/*.obj", "--include", "*.off") == ["a.off", "x/b.obj"]
    assert planned("--include", "x/**/*.obj") == ["x/b.obj", "x/y/c.obj"]
    assert planned("--to", "xyz", "--exclude", "x/", status=1) == ["old/d.xyz"]
    assert not Path("out").exists()
    vexform.run("batch", "in", "out", "-t", "scale 2", "--to", "xyz", "--include", "?.off")
    assert tree("out") == {"a.xyz": "2 4 6\n"}
    assert "must not be the input folder" in vexform.error("batch", "in", "in/x/..", "-t", "", status=2)
    assert "cannot list" in vexform.error("batch", "absent", "new", "-t", "")


@pytest.mark.parametrize(
    "manifest",
    [
        'file,chain\na.obj,"translate 1,0,0"\nx/b.obj,scale 2\n',
        "\ufeffMy parts\r\n\r\nChain;Note;FILE\r\ntranslate 1 0 0;a, b;./a.obj\r\n;;\r\n scale 2 ;;x\\b.obj",
        'name\ttransform\ra.obj\t"scale 1\ntranslate 1 0 0"\r# none\rx/b.obj\tscale 2\r',
        '{"file": "a.obj", "chain": "translate 1 0 0"}\r\n\r\n'
        '{"input": "x/b.obj", "matrix": [[2,0,0],[0,2,0],[0,0,2]]}',
    ],
)
def test_a_manifest_gives_each_file_its_chain(vexform, manifest):
    for name in ("a.obj", "x/b.obj", "unlisted.obj"):
        put(f"in/{name}", "v 1 2 3\n")
    put("list", manifest)
    done = vexform.run("batch", "in", "out", "--manifest", "list", "-t", "translate 0 0 10")
    assert tree("out") == {"a.obj": "v 2 2 13\n", "x/b.obj": "v 2 4 16\n"}
    assert "1 files have no chain" in done.stderr


@pytest.mark.parametrize(
    ("manifest", "words"),
    [
        ("file,chain\na.obj,translate 1,0,0\n", "line 2: it has 4 cells"),
        ("file,chain\n\na.obj,scael 2\n", "line 3: "),
        ("file,chain\na.obj,scale 1\na.obj,scale 1\n", "listed twice"),
        ("file,chain\n../a.obj,scale 1\n", "not a file in the input folder"),
        ("file,chain\nb.obj,scale 2\n", "b.obj: it is listed"),
        ("a.obj,scale 2\n", "no header"),
        ("file,chain\na.obj,\n", "line 2: it has no chain"),
        ("file,chain\n", "no file is given a chain"),
        ('{"file": "a.obj"}', "line 1: it needs"),
    ],
)
def test_a_bad_manifest_is_named(vexform, manifest, words):
    put("in/a.obj", "v 1 2 3\n")
    put("list", manifest)
    done = subprocess.run(
        [vexform.path, "batch", "in", "out", "--manifest", "list"], capture_output=True, text=True
    )
    assert done.returncode > 0
    assert words in done.stderr
    assert not Path("out/a.obj").exists()


def scans(*names):
    Path("in").mkdir()
    for name in names:
        np.save(f"in/{name}.npy", np.array([[1.0, 2, 3]]))


def row_of(matrix):
    return " ".join(f"{number:e}" for number in matrix[:3].ravel())


def test_kitti_poses_go_through_the_calibration(vexform):
    scans("000000", "000002")
    to_camera = judges.affine([[0, -1, 0], [0, 0, -1], [1, 0, 0]], (0, -0.08, -0.27))
    put("poses.txt", "\n".join(row_of(pose) for pose in (np.eye(4), judges.MIRROR, judges.RIGID)) + "\n")
    put("calib.txt", f"P0: {row_of(judges.UNEVEN)}\nTr: {row_of(to_camera)}\n")
    assert "camera's" in vexform.error("batch", "in", "out", "--poses", "poses.txt", status=2)
    for options, matrix in (
        (["--calibration", "calib.txt"], np.linalg.inv(to_camera) @ judges.RIGID @ to_camera),
        (["--scanner-poses"], judges.RIGID),
    ):
        vexform.run("batch", "in", "out", "--poses", "poses.txt", *options)
        np.testing.assert_allclose(np.load("out/000000.npy"), [[1, 2, 3]], atol=1e-14)
        np.testing.assert_allclose(np.load("out/000002.npy"), judges.moved(np.array([[1, 2, 3]]), matrix))
    Path("in/000002.npy").rename("in/last.npy")
    assert "3 poses for 2 files" in vexform.error(
        "batch", "in", "out", "--poses", "poses.txt", "--scanner-poses"
    )


@pytest.mark.parametrize("lines", [["3 30", "1 10", "2 20"], ["0.1 10", "0.2 20", "0.3 30"]])
def test_choosing_some_files_does_not_change_their_poses(vexform, lines):
    scans("1", "2", "3")
    put("poses.txt", "".join(f"{line} 0 0 0 0 0 1\n" for line in lines))
    vexform.run("batch", "in", "out", "--poses", "poses.txt", "--include", "1.*")
    assert np.load("out/1.npy").tolist() == [[11, 2, 3]]


def test_tum_poses_are_paired_by_time(vexform):
    scans("1305031102.175", "1305031102.505", "1305031109.0")
    lines = [
        "# timestamp tx ty tz qx qy qz qw",
        "1305031102.17 10 0 0 0 0 0 1",
        "1305031102.3 0 0 0 0 0 0 1",
        "1305031102.51 0 0 5 0 0 1 1",
    ]
    put("poses.txt", "\r\n".join(lines))
    assert "no pose is within" in vexform.run("batch", "in", "out", "--poses", "poses.txt", status=1).stderr
    assert np.load("out/1305031102.175.npy").tolist() == [[11, 2, 3]]
    np.testing.assert_allclose(np.load("out/1305031102.505.npy"), [[-2, 1, 8]])
