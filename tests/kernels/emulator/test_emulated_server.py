"""The main job, with the cuda backend of the server on the emulator."""

from pathlib import Path

import numpy as np
import pytest
from plyfile import PlyData


@pytest.fixture(scope="module")
def cuda_server(vexform):
    command = type(vexform)()
    command.server_path = vexform.path.with_name("emulated_server")
    with command.serving("127.0.0.1:0", "--backend", "cuda", "--device", "1") as address:
        yield address


def read_positions(path):
    vertices = PlyData.read(path)["vertex"]
    return np.column_stack([vertices[axis] for axis in "xyz"])


def check_verified_transform(vexform, server, source):
    report = vexform.json(
        "apply",
        source,
        "out.ply",
        "-t",
        "rotate z 90 | scale 2 | translate 1 2 3",
        "--server",
        server,
        "--verify",
    )
    assert report["backend"] == "cuda"
    expected = read_positions(source)[:, [1, 0, 2]].astype(float) * [-2, 2, 2] + [1, 2, 3]
    expected[~read_positions(source).any(axis=1)] = 0  # No-returns.
    np.testing.assert_array_equal(read_positions("out.ply"), expected.astype(np.float32))


def test_a_generated_mesh(vexform, cuda_server):
    vexform.run("generate", "sphere", "sphere.ply", "--vertices", "50k")
    check_verified_transform(vexform, cuda_server, "sphere.ply")
    chain = "mirror x | rotate z 30 about centroid | fit sphere 1"
    vexform.run("apply", "sphere.ply", "cuda.ply", "-t", chain, "--server", cuda_server, "--verify")
    vexform.run("apply", "sphere.ply", "reference.ply", "-t", chain, "--backend", "reference")
    assert Path("cuda.ply").read_bytes() == Path("reference.ply").read_bytes()


def test_a_real_scan(vexform, cuda_server, samples):
    check_verified_transform(vexform, cuda_server, samples / "ply/source.ply")
