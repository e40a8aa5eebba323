"""The GIL, Ctrl-C and forks."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import vexform

POINTS = np.ones((400_000, 3), np.float32)


@contextmanager
def server_that_can_be_frozen(command):
    with subprocess.Popen(
        [command.server_path, "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process, vexform.connect(process.stdout.readline().split()[-1])
        finally:
            process.kill()


@pytest.mark.parametrize("call", ["small", "stream", "buffer", "file"])
def test_ctrl_c_ends_one_call_and_leaves_the_engine(command, call):
    np.save("in.npy", POINTS)
    with server_that_can_be_frozen(command) as (process, engine), engine.upload(POINTS[:9]) as buffer:
        work = {
            "small": lambda: engine.transform(POINTS[:9], "scale 2"),
            "stream": lambda: engine.transform(POINTS, "scale 2"),
            "buffer": buffer.measure,
            "file": lambda: engine.apply_file("in.npy", "out.npy", "scale 2"),
        }[call]
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()  # It needs the GIL.
        with pytest.raises(KeyboardInterrupt):
            work()
        assert os.listdir() == ["in.npy"]
        process.send_signal(signal.SIGCONT)
        work()
        assert buffer.measure().points == 9


def test_other_threads_run_during_a_long_call():
    points = np.ones((3_000_000, 3))
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(vexform.Engine("reference").transform, points, "scale 2", points)
        seen = set()
        while not done.done():
            seen.add((points[0, 0], points[-1, 0]))
    assert (2, 1) in seen


def test_threads_share_an_engine(engine):
    def work(factor):
        points = POINTS[: 1000 * factor, : 2 + factor % 2]
        return all((engine.transform(points, f"scale {factor}") == factor).all() for _ in range(20))

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(1, 13)))


def test_a_forked_child_can_go_on():
    script = """import os, numpy as np, vexform
points = np.ones((1_000_000, 3))
vexform.upload(vexform.transform(points, "scale 2"))
if os.fork() == 0:
    os._exit(int(vexform.upload(vexform.transform(points, "scale 7")).measure().centroid[0]))
assert os.waitstatus_to_exitcode(os.wait()[1]) == 7"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True, timeout=60)


def test_a_forked_child_leaves_its_parents_connection_alone(command):
    script = """import os, sys, numpy as np, vexform
engine = vexform.connect(sys.argv[1])
buffer, shared = engine.upload([[1, 2, 3]]), engine.empty((100_000, 3))
if os.fork() == 0:
    for call in (buffer.measure, lambda: engine.transform(shared, ""), lambda: vexform.connect(sys.argv[1])):
        try:
            call()
        except vexform.UnavailableError as error:
            print("forked" in str(error))
    sys.exit()
os.wait()
print(buffer.measure().points, len(engine.transform(shared, "", shared)))"""
    with command.serving("unix:socket") as address:
        printed = subprocess.check_output([sys.executable, "-W", "ignore", "-c", script, address], timeout=60)
    assert printed.split() == [b"True"] * 3 + [b"1", b"100000"]


def test_python_can_exit_while_a_daemon_thread_is_in_a_call():
    script = """import threading, time, numpy as np, vexform
def work():
    while True:
        vexform.transform(np.ones((300_000, 3)), "scale 2")
threading.Thread(target=work, daemon=True).start()
time.sleep(0.2)"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
