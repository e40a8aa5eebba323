"""The two programs' options, output and exit status."""

import os
import pty
import resource
import signal
import socket
import stat
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def points():
    np.save("in.npy", np.float64([[1, 2, 3], [3, 6, 11]]))


@pytest.fixture
def huge():
    """Sparse, and so slow on the reference engine that it is never finished."""
    np.lib.format.open_memmap("in.npy", "w+", "f4", (400_000_000, 3))
    return ["apply", "in.npy", "out.npy", "-t", "scale 2", "--backend", "reference"]


def default_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def names():
    return sorted(path.name for path in Path().iterdir())


def test_matrix_prints_rows_that_read_back_and_says_what_they_are(vexform, server):
    chain = "rotate axis 1 2 3 40 | scale -2 | translate 1 2 3"
    text = vexform.run("matrix", chain).stdout
    assert "similarity, a mirror" in text
    Path("m.txt").write_text(text)
    described = vexform.json("matrix", chain)
    assert described["rows"] == np.loadtxt("m.txt").tolist()
    assert (
        described
        == vexform.json("matrix", "matrix file m.txt")
        == vexform.json("matrix", chain, "--server", server)
    )
    assert vexform.json("matrix", "translate", "-1", "2", "3")["rows"][0] == [1, 0, 0, -1]
    assert vexform.json("matrix", "")["kind"] == "rigid"


@pytest.mark.usefixtures("points")
def test_matrix_measures_a_file(vexform):
    assert "--on" in vexform.error("matrix", "center", status=2)
    assert [row[3] for row in vexform.json("matrix", "center", "--on", "in.npy")["rows"]] == [-2, -4, -7, 1]


@pytest.mark.usefixtures("points")
def test_chains_repeat_and_come_from_files(vexform):
    Path("chain.txt").write_text("# lift\ntranslate 0 0 1\nscale 2\n")
    done = vexform.run("apply", "-t", "mirror x", "in.npy", "out.npy", "-t", "@chain.txt", "--quiet")
    assert done.stdout == done.stderr == ""
    assert np.load("out.npy")[0].tolist() == [-2, 4, 8]


@pytest.mark.usefixtures("points")
@pytest.mark.parametrize(("chain", "words"), [("# nothing", "is empty"), ("scale 1 0 1", "is singular")])
def test_a_chain_that_is_likely_a_mistake_gets_a_note(vexform, chain, words):
    assert f"note: the chain {words}" in vexform.run("apply", "in.npy", "out.npy", "-t", chain).stderr


@pytest.mark.usefixtures("points")
def test_an_existing_file_is_replaced_only_with_force(vexform):
    Path("old.npy").write_text("precious")
    Path("old.npy").chmod(0o660)
    Path("out.npy").symlink_to("old.npy")
    assert "--force" in vexform.error("apply", "in.npy", "out.npy", "-t", "scale 2")
    vexform.error("apply", "in.npy", "out.npy", "-t", "scale 1e308", "--force")
    assert Path("old.npy").read_text() == "precious"
    vexform.run("apply", "in.npy", "out.npy", "-t", "scale 2", "--force")
    vexform.run("apply", "out.npy", "out.npy", "-t", "scale 2", "--force")
    assert np.load("old.npy")[0].tolist() == [4, 8, 12]
    assert stat.S_IMODE(Path("old.npy").stat().st_mode) == 0o660
    assert names() == ["in.npy", "old.npy", "out.npy"]


@pytest.mark.usefixtures("points")
@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "subcommand"),
        (["apply", "in.npy", "out.npy"], 2, "--transform"),
        (["apply", "in.npy", "out.npy", "-t", "scale"], 2, "step 1 (scale)"),
        (["apply", "in.npy", "out.npy", "-t", "@absent"], 2, "absent"),
        (["apply", "in.npy", "out.off", "-t", "scale 2"], 2, "extension"),
        (["apply", "absent.npy", "out.npy", "-t", "scale 2"], 1, "cannot open absent.npy"),
        (["apply", "in.npy", "absent/out.npy", "-t", "scale 2"], 1, "cannot create absent/out.npy"),
        (["apply", "in.npy", "out.npy", "-t", "scale 2", "--server", "unix:absent"], 1, "unix:absent"),
        (["apply", "in.npy", "out.npy", "-t", "scale", "2"], 2, "put it in quotes"),
        (["apply", "in.npy", "out.npy", "-t", "1 0 0"], 2, "matrix file PATH"),
        (["status", "--server", "http://127.0.0.1:1"], 2, "only its host:port"),
        (["info", "."], 2, "is a folder"),
        (["info", "in.doc"], 2, ".ply, .npy"),
        (["status", "--backend", "gpu"], 2, "cuda"),
        (["generate", "cloud", "out.npy", "-n", "1,000"], 2, "not a count"),
    ],
)
def test_exit_status_and_message(vexform, arguments, status, words):
    assert words in vexform.error(*arguments, status=status)
    assert names() == ["in.npy"]


@pytest.mark.usefixtures("points")
def test_the_backend_that_ran_is_named_and_never_swapped(vexform, server, monkeypatch):
    for address in ("", server):
        monkeypatch.setenv("VEXFORM_SERVER", address)
        status = vexform.json("status")
        assert status["server"] == (address or None)
        assert status["limits"]["chain_steps"] == 100_000
        for backend in status["backends"]:
            arguments = ["apply", "in.npy", "out.npy", "-t", "scale 2", "-f", "--backend", backend["name"]]
            if backend["available"]:
                assert vexform.json(*arguments)["backend"] == backend["name"]
            else:
                assert backend["detail"] in vexform.error(*arguments)


def test_every_help_has_examples(vexform):
    for command in ([], ["apply"], ["matrix"], ["info"], ["generate"], ["status"]):
        assert "Examples:\n  vexform" in vexform.run(*command, "--help").stdout


def test_a_terminal_gets_progress_and_ctrl_c_leaves_nothing(vexform, huge):
    ours, theirs = pty.openpty()

    with subprocess.Popen([vexform.path, *huge], stderr=theirs, preexec_fn=default_ctrl_c) as process:
        os.close(theirs)
        shown = os.read(ours, 100)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 1
    assert b"transforming [" in shown
    assert names() == ["in.npy"]


def test_a_server_that_dies_fails_the_command_and_leaves_nothing(vexform, huge):
    with subprocess.Popen(
        [vexform.server_path, "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True
    ) as server:
        address = server.stdout.readline().split()[-1]
        with subprocess.Popen(
            [vexform.path, *huge, "--server", address], stderr=subprocess.PIPE, text=True
        ) as client:
            while client.poll() is None and not any(
                path.stat().st_size > 1 << 20 for path in Path().glob(".*")
            ):
                time.sleep(0.01)
            server.kill()
            assert address in client.communicate(timeout=30)[1]
    assert (client.returncode, names()) == (1, ["in.npy"])


@pytest.mark.usefixtures("points")
@pytest.mark.parametrize("chain", ["center", "scale 2"])
def test_ctrl_c_ends_a_wait_for_a_silent_server(vexform, chain):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        command = [vexform.path, "apply", "in.npy", "out.npy", "-t", chain, "--server", address]
        with (
            subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=default_ctrl_c) as client,
            silent.accept()[0],
        ):
            client.send_signal(signal.SIGINT)
            assert client.communicate(timeout=30)[1] == b"vexform: cancelled\n"
    assert names() == ["in.npy"]


def test_a_silent_unix_socket_is_given_up(vexform):
    with socket.create_server("silent", family=socket.AF_UNIX):
        assert "cannot reach a server at unix:silent" in vexform.error("status", "--server", "unix:silent")


def test_a_server_can_start_while_the_last_is_still_stopping(vexform):
    with subprocess.Popen([vexform.server_path, "--listen", "unix:socket"], stdout=subprocess.PIPE) as old:
        old.stdout.readline()
        with socket.socket(socket.AF_UNIX) as lingering:
            lingering.connect("socket")
            lingering.recv(1)
            old.terminate()
            deadline = time.monotonic() + 20
            while names():
                assert time.monotonic() < deadline
            with vexform.serving("unix:socket") as address:
                lingering.close()
                assert old.wait(timeout=30) == 0
                assert vexform.json("status", "--server", address)["limits"]["shared_bytes"] > 0
                assert names() == ["socket", "socket.shm"]


def test_a_failed_write_leaves_nothing(vexform, huge):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    done = subprocess.run(
        [vexform.path, *huge], capture_output=True, text=True, preexec_fn=limit_files, timeout=60
    )
    assert "cannot write out.npy" in done.stderr
    assert (done.returncode, names()) == (1, ["in.npy"])


def test_the_server_refuses_an_address_that_is_open_or_taken(vexform, server):
    def start(address):
        done = subprocess.run(
            [vexform.server_path, "--listen", address], capture_output=True, text=True, timeout=30
        )
        return done.returncode, done.stderr.splitlines()[-1]

    assert start("0.0.0.0:0")[0] == start("nonsense")[0] == 2
    assert start(server) == (
        1,
        f"vexform-server: cannot listen on {server}: it is in use, or not one of this machine's",
    )
    with vexform.serving("unix:socket") as address:
        assert [stat.S_IMODE(path.stat().st_mode) for path in Path().iterdir()] == [0o600, 0o600]
        assert start(address)[0] == 1
        assert vexform.json("status", "--server", address)["server"] == "unix:socket"
    assert names() == []
    Path("precious").write_text("kept")
    assert start("unix:precious")[0] == 1
    assert Path("precious").read_text() == "kept"


def test_a_file_goes_through_a_unix_socket_whatever_is_beside_it(vexform):
    points = np.random.default_rng(1).integers(-999, 999, (900_000, 3)).astype("<f4")
    np.save("in.npy", points)

    def check(*options):
        vexform.run("apply", "in.npy", "out.npy", "-f", "-t", "ground z", "--server", "unix:socket", *options)
        assert np.array_equal(np.load("out.npy"), points - [0, 0, points[:, 2].min()])

    with socket.socket(socket.AF_UNIX) as left_by_a_crash:
        left_by_a_crash.bind("socket")
    with vexform.serving("unix:socket"):
        for options in ([], ["--verify"], ["--no-shared-memory"]):
            check(*options)
    with (
        vexform.serving("unix:socket", "--shared-bytes", "0"),
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as stranger,
    ):
        stranger.bind("socket.shm")
        stranger.listen()
        check()
        with stranger.accept()[0] as connection:
            assert connection.recv(99) == b""
