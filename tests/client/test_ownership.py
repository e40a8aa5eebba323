"""No command loses or exposes data: who owns an output, concurrent changes, permissions and hidden files."""

import fcntl
import json
import os
import shutil
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest
from test_batch import counts, put, report, tree

SCALE = ("-t", "scale 2")


def get_mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    previous = os.umask(0o022)
    yield
    os.umask(previous)


def test_an_output_belongs_to_the_directory_that_made_it(vexform):
    put("day1/scan.xyz", "1 1 1\n")
    put("day2/scan.xyz", "5 5 5\n")
    put("day2/other.xyz", "7 7 7\n")
    vexform.run("batch", "day1", "all", *SCALE)
    first_line = report("all")["scan.xyz"]
    for _ in range(2):
        assert "made from another input" in vexform.run("batch", "day2", "all", *SCALE, status=1).stderr
    assert tree("all") == {"scan.xyz": "2 2 2\n", "other.xyz": "14 14 14\n"}
    assert report("all")["scan.xyz"] == first_line
    assert counts(vexform, "day1", "all", *SCALE) == (0, 1, 0)
    assert counts(vexform, "day2", "all", *SCALE, "--force") == (1, 1, 0)
    assert counts(vexform, "day1", "all", *SCALE, status=1) == (0, 0, 1)


def test_an_output_belongs_to_the_file_that_made_it(vexform):
    put("in/a.obj", "v 1 1 1\n")
    put("in/a.xyz", "5 5 5\n")
    vexform.run("batch", "in", "out", *SCALE, "--to", "ply", "--include", "*.obj")
    vexform.run("batch", "in", "out", *SCALE, "--to", "ply", "--include", "*.xyz", status=1)
    assert vexform.json("info", "out/a.ply")["bounds"]["max"] == [2, 2, 2]


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_changed_input_is_updated_after_both_directories_move(vexform, is_copy):
    put("old/in/a.xyz", "1 1 1\n")
    vexform.run("batch", "old/in", "old/out", *SCALE)
    if is_copy:
        shutil.copytree("old", "new")
        source, destination = "new/in", "new/out"
    else:
        source, destination = Path("old/in").rename("inputs"), Path("old/out").rename("old/results")
    put(f"{source}/a.xyz", "3 3 3\n")
    assert counts(vexform, source, destination, *SCALE) == (1, 0, 0)
    assert tree(destination) == {"a.xyz": "6 6 6\n"}


def test_a_texture_that_another_directorys_output_uses_is_never_replaced(vexform):
    for directory, texture in [("first", "one"), ("second", "two")]:
        put(f"{directory}/{directory}.obj", f"mtllib {directory}.mtl\nv 1 1 1\n")
        put(f"{directory}/{directory}.mtl", "map_Kd t.png\n")
        put(f"{directory}/t.png", texture)
    vexform.run("batch", "first", "all", *SCALE)
    for options in ([], ["--force"]):
        assert "t.png" in vexform.run("batch", "second", "all", *SCALE, *options, status=1).stderr
    assert tree("all").keys() == {"first.obj", "first.mtl", "t.png"}
    assert tree("all")["t.png"] == "one"
    put("first/t.png", "updated")
    vexform.run("batch", "first", "all", *SCALE)
    assert tree("all")["t.png"] == "updated"


@pytest.mark.parametrize(
    ("link", "target"), [("out/sub", "../in/sub"), ("out/sub/a.xyz", "../../in/sub/a.xyz")]
)
def test_force_does_not_reach_an_input_through_a_link(vexform, link, target):
    put("in/sub/a.xyz", "1 1 1\n")
    Path(link).parent.mkdir(parents=True)
    Path(link).symlink_to(target)
    assert "among the inputs" in vexform.run("batch", "in", "out", *SCALE, "--force", status=1).stderr
    assert tree("in") == {"sub/a.xyz": "1 1 1\n"}


def test_a_shared_library_is_copied_and_reported_once(vexform):
    textures = {f"maps/{index}.png": str(index) for index in range(40)}
    models = {f"{index % 3}/{index}.obj": "mtllib ../all.mtl\nv 1 1 1\n" for index in range(30)}
    for name, text in (
        textures | models | {"all.mtl": "".join(f"map_Kd {name}\n" for name in textures)}
    ).items():
        put(f"in/{name}", text)
    assert counts(vexform, "in", "out", "-t", "") == (30, 0, 0)
    assert tree("out") == tree("in")
    assert sum(len(line["wrote"]) for line in report().values()) == 30 + 1 + 40
    assert counts(vexform, "in", "out", "-t", "") == (0, 30, 0)
    put("in/maps/7.png", "updated")
    Path("out/maps/8.png").unlink()
    vexform.run("batch", "in", "out", "-t", "")
    assert tree("out") == tree("in")
    put("other/a.obj", "mtllib a.mtl\nv 1 1 1\n")
    put("other/a.mtl", "map_Kd maps/7.png\n")
    put("other/maps/7.png", "another")
    assert counts(vexform, "other", "out", "-t", "", "--force", status=1) == (0, 0, 1)


def test_only_abandoned_temporary_files_are_removed(vexform):
    put("in/a.xyz", "1 1 1\n")
    live, side, dead = (f".vexform-{token}.part" for token in ("a" * 16, "a" * 16 + "b" * 16, "c" * 16))
    for name in (live, side, dead):
        put(f"out/{name}", "")
    with open(f"out/{live}") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        vexform.run("batch", "in", "out", *SCALE)
    assert tree("out").keys() == {"a.xyz", live, side}


@pytest.fixture
def start_stopped_command(vexform):
    """Starts `apply`, and stops the process while its temporary file exists."""
    processes = []

    def start(source, destination):
        put(source, "1.5 2.5 3.5\n" * 1_000_000)
        command = [vexform.path, "apply", source, destination, "--force", "--backend", "reference", *SCALE]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        processes.append(process)
        while not any(path.stat().st_size for path in Path(destination).parent.glob(".vexform-*.part")):
            assert process.poll() is None
            time.sleep(0.001)
        process.send_signal(signal.SIGSTOP)
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def resume(process):
    process.send_signal(signal.SIGCONT)
    errors = process.communicate(timeout=60)[1]
    return process.returncode, errors


def test_a_batch_leaves_a_running_commands_file(vexform, start_stopped_command):
    put("in/a.xyz", "1 1 1\n")
    Path("out").mkdir()
    process = start_stopped_command("large.xyz", "out/large.xyz")
    vexform.run("batch", "in", "out", *SCALE)
    assert resume(process)[0] == 0


@pytest.mark.parametrize(
    ("destination", "modified"), [("a.xyz", "a.xyz"), ("b.xyz", "a.xyz"), ("b.xyz", "b.xyz")]
)
def test_a_file_that_changes_meanwhile_is_not_lost(start_stopped_command, destination, modified):
    put("b.xyz", "0 0 1\n")
    process = start_stopped_command("a.xyz", destination)
    with open(modified, "a") as file:
        file.write("9 9 9\n")
    expected = tree(".").copy()
    status, errors = resume(process)
    assert (status, f"{modified} was modified by another program" in errors) == (1, True)
    assert tree(".") == {name: text for name, text in expected.items() if not name.endswith(".part")}


def test_of_two_commands_in_place_the_later_one_fails(vexform, start_stopped_command):
    process = start_stopped_command("a.xyz", "a.xyz")
    vexform.run("apply", "a.xyz", "a.xyz", "--force", "-t", "translate 1 1 1")
    assert resume(process)[0] == 1
    assert Path("a.xyz").read_text()[:12] == "2.5 3.5 4.5\n"


def test_new_files_and_directories_get_no_wider_mode_than_their_inputs(vexform):
    put("in/private/a.obj", "mtllib a.mtl\nv 1 1 1\n")
    put("in/private/a.mtl", "map_Kd t.png\n")
    put("in/private/t.png", "pixels")
    modes = {
        "private": 0o700,
        "private/a.obj": 0o600,
        "private/a.mtl": 0o640,
        "private/t.png": 0o666,
        "": 0o750,
    }
    for name, mode in modes.items():
        os.chmod(f"in/{name}", mode)
    vexform.run("batch", "in", "out", *SCALE)
    assert {name: get_mode(f"out/{name}") for name in modes} == modes | {"private/t.png": 0o644}
    vexform.run("preview", "in/private/a.obj", "a.png")
    assert get_mode("a.png") == 0o600


def test_a_replaced_file_keeps_its_owner_group_and_mode(vexform):
    put("a.xyz", "1 1 1\n")
    owner = (12345, 23456) if os.geteuid() == 0 else (os.geteuid(), os.getgroups()[-1])
    os.chown("a.xyz", *owner)
    os.chmod("a.xyz", 0o664)
    vexform.run("apply", "a.xyz", "a.xyz", "--force", *SCALE)
    assert (os.stat("a.xyz").st_uid, os.stat("a.xyz").st_gid, get_mode("a.xyz")) == (*owner, 0o664)


def test_hidden_files_are_never_copied(vexform):
    put("in/a.obj", "mtllib a.mtl\nv 1 1 1\n")
    put("in/a.mtl", "bump .env\nmap_Kd .git/config\nmap_Ks link.png\n")
    put("in/.env", "secret")
    put("in/.git/config", "secret")
    Path("in/link.png").symlink_to(".env")
    vexform.run("batch", "in", "out", *SCALE)
    assert tree("out").keys() == {"a.obj", "a.mtl"}
    put("in/a.gltf", json.dumps({"asset": {"version": "2.0"}, "buffers": [{"uri": ".env", "byteLength": 6}]}))
    assert "hidden" in vexform.error("apply", "in/a.gltf", "out/a.gltf", *SCALE)
    assert not any("secret" in text for text in tree("out").values())


def test_control_characters_and_a_full_output_are_reported(vexform):
    assert "\x9b" not in vexform.error("info", "a\x9b31m.ply")
    with open("/dev/full", "w") as full:
        assert (
            subprocess.run(
                [vexform.path, "completion", "bash"], stdout=full, stderr=subprocess.DEVNULL
            ).returncode
            == 1
        )
