"""A real scheduler with two worker processes, on loopback."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import dask.array
import distributed
import numpy as np
import pytest
import vexform
import vexform.dask
from judges import UNEVEN, turned
from vexform.workers import _ranks

REPORT = "vexform-report.jsonl"
POINTS = np.random.default_rng(1).uniform(-5, 5, (50_001, 3)).astype(np.float32)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    options |= {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    options |= {"local_directory": str(tmp_path_factory.mktemp("workers"))}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def make_folder(count, rows=50):
    text = "".join(f"{x} {y} {z}\n" for x, y, z in POINTS[:rows].round(3))
    for number in range(count):
        path = Path(f"in/{number % 3}/{number}.xyz")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}{number} 0.5 0\n")


def outputs(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name != REPORT
    }


def report(folder):
    lines = [json.loads(line) for line in Path(folder, REPORT).read_text().splitlines()]
    return sorted(
        ({**line, "wrote": sorted(line["wrote"])} for line in lines), key=lambda line: line["output"]
    )


def test_outputs_report_and_resuming_are_as_on_one_machine(client):
    make_folder(60)
    Path("in/model.obj").write_text("mtllib model.mtl\nv 1 2 3\n")
    Path("in/model.mtl").write_text("newmtl red\n")
    Path("in/bad.ply").write_text("ply\n")
    Path(os.fsdecode(b"in/caf\xe9.xyz")).write_text("1 2 3\n")
    summaries = []
    for run in (
        lambda *a, **k: vexform.dask.batch(client, "in", "out", *a, **k),
        lambda *a, **k: vexform.batch("in", "alone", *a, **k),
    ):
        with pytest.raises(vexform.BatchError, match=r"bad\.ply") as raised:
            run("rotate z 30 | fit sphere 1", together=True, precision="double")
        summaries.append({**raised.value.summary, "report": None})
    assert summaries[0] == summaries[1]
    assert (outputs("out"), report("out")) == (outputs("alone"), report("alone"))
    assert len(outputs("out")) == 63

    os.remove("in/bad.ply")
    assert (
        vexform.batch("in", "out", "rotate z 30 | fit sphere 1", together=True, precision="double")[
            "up_to_date"
        ]
        == 62
    )
    Path("in/model.mtl").write_text("newmtl blue\n")
    assert vexform.dask.batch(client, "in", "out", "scale 2")["done"] == 62
    Path("in/0/0.xyz").write_text("1 1 1\n")
    assert vexform.dask.batch(client, "in", "out", "scale 2")["done"] == 1
    assert (Path("out/0/0.xyz").read_text(), Path("out/model.mtl").read_text()) == (
        "2 2 2\n",
        "newmtl blue\n",
    )


def test_a_worker_is_killed_in_mid_run(client):
    make_folder(300, 5000)
    victim = next(iter(client.run(os.getpid).values()))
    stamps = {}

    def kill():
        while len(list(Path("out").rglob("*.xyz"))) < 30:
            time.sleep(0.002)
        os.kill(victim, signal.SIGKILL)
        stamps.update({path: path.stat().st_mtime_ns for path in Path("out").rglob("*.xyz")})

    killer = threading.Thread(target=kill, daemon=True)
    killer.start()
    summary = vexform.dask.batch(client, "in", "out", "translate 1 2 3", backend="reference")
    killer.join()
    assert 30 <= len(stamps) < 300
    assert {path: path.stat().st_mtime_ns for path in stamps} == stamps
    assert (summary["done"], summary["vertices"], summary["backend"]) == (300, 300 * 5001, "reference")
    vexform.batch("in", "alone", "translate 1 2 3")
    assert (outputs("out"), report("out")) == (outputs("alone"), report("alone"))
    client.wait_for_workers(2, timeout=60)


def test_the_shards_of_a_run_that_never_ended_are_taken_up():
    make_folder(4)
    vexform.batch("in", "out", "scale 2")
    Path("out", REPORT).rename("out/.vexform-report-1234.jsonl")
    assert vexform.batch("in", "out", "scale 2")["up_to_date"] == 4
    assert (len(report("out")), len(outputs("out"))) == (4, 4)


def test_the_command(client):
    make_folder(5)
    command = [
        sys.executable,
        "-m",
        "vexform.dask_command",
        "--scheduler",
        client.scheduler.address,
        "in",
        "out",
    ]
    done = subprocess.run(
        [*command, "-t", "scale 2", "--cull", "--box", "0,-inf,0,99,inf,0", "--to", "npy", "--json"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, json.loads(done.stdout)["done"]) == (0, 5), done.stderr
    assert np.load("out/1/4.npy").tolist() == [[8, 1, 0]]
    assert subprocess.run([*command, "-t", "scale two"], capture_output=True).returncode == 2


def test_arrays_go_by_blocks_and_measuring_steps_are_reductions(client):
    points = dask.array.from_array(POINTS, (1000, 2))
    chain = vexform.Chain("center centroid | fit sphere 2") | vexform.Chain(UNEVEN)
    moved, normals = dask.compute(*vexform.dask.transform(points, chain, normals=points))
    assert moved.tobytes() == vexform.transform(POINTS, chain).tobytes()
    np.testing.assert_allclose(normals, turned(POINTS, UNEVEN), atol=1e-7)
    assert (
        vexform.dask.measure(points, chain).centroid.tolist()
        == vexform.measure(POINTS, chain).centroid.tolist()
    )
    assert np.array_equal(vexform.dask.resolve(points, chain), vexform.resolve(POINTS, chain))
    assert vexform.dask.transform(points, "scale 2", dtype=float).sum().compute() == pytest.approx(
        2 * POINTS.sum(dtype=float)
    )


def test_workers_that_see_the_same_gpus_take_turns_among_them():
    places = {"a": ("one", None), "b": ("one", None), "c": ("two", "0,1"), "d": ("two", "1,0")}
    assert _ranks(places) == {"a": 0, "b": 1, "c": 0, "d": 0}


def test_blocks_that_dask_has_broadcast_and_functions_that_it_pickles(client):
    ones = dask.array.ones((10, 3), chunks=(4, 3))
    assert (vexform.dask.transform(ones, "scale 2").compute(scheduler="sync") == 2).all()
    assert (
        ones.map_blocks(np.copy).map_blocks(vexform.transform, "scale 3", dtype=float).compute() == 3
    ).all()


def test_files_of_a_task_that_is_given_up_are_tried_alone():
    def run(shares, answer):
        for number, share in enumerate(shares):
            names = [file[0] for file in share["files"]]
            fatal = names.index(b"0/6.xyz") if b"0/6.xyz" in names else len(names)
            done = vexform.Engine()._core.do_share({**share, "files": share["files"][:fatal]})
            answer(number, done if fatal == len(names) else None)

    make_folder(40)
    with pytest.raises(vexform.BatchError, match="died") as raised:
        vexform.Engine()._batch("in", "out", "scale 2", {}, (1, run))
    assert [file["input"] for file in raised.value.summary["failed"]] == ["0/6.xyz"]
    assert len(outputs("out")) == 39


def test_float32_arithmetic_gives_the_bits_of_the_embedded_call(client):
    chain = "scale 1.1 0.7 3 | rotate axis 1 2 3 40"
    blocks = dask.array.from_array(POINTS, chunks=(7000, 3))
    actual = dask.compute(*vexform.dask.transform(blocks, chain, normals=blocks, arithmetic="float32"))
    np.testing.assert_array_equal(
        actual, vexform.transform(POINTS, chain, normals=POINTS, arithmetic="float32")
    )
    assert not np.array_equal(actual[0], vexform.transform(POINTS, chain))
