"""Float32 arithmetic through each interface, against the documented formula in NumPy."""

from pathlib import Path

import numpy as np
import pytest
import vexform

CHAIN = "scale 1.1 0.7 3 | rotate axis 1 2 3 40 | translate 0.1 0.2 0.3"
POINTS = np.random.default_rng(1).normal(size=(5003, 3)).astype(np.float32)


def compute_expected():
    """A long double holds the product of two float32 values exactly, so each step rounds as fma does."""
    matrix = vexform.Chain(CHAIN).matrix.astype(np.float32).astype(np.longdouble)
    total = matrix[:3, 3].astype(np.float32)
    for column in range(3):
        total = (POINTS[:, [column]] * matrix[:3, column] + total).astype(np.float32)
    return total


EXPECTED = compute_expected()


def test_arrays_and_resident_buffers(engine):
    assert not np.array_equal(engine.transform(POINTS, CHAIN), EXPECTED)
    np.testing.assert_array_equal(engine.transform(POINTS, CHAIN, arithmetic="float32"), EXPECTED)
    np.testing.assert_array_equal(
        engine.transform_many(POINTS, [CHAIN, CHAIN], arithmetic="float32"), [EXPECTED, EXPECTED]
    )
    with engine.upload(POINTS) as buffer:
        np.testing.assert_array_equal(buffer.transform(CHAIN, arithmetic="float32").download(), EXPECTED)
        buffer.transform_in_place(CHAIN, arithmetic="float32")
        np.testing.assert_array_equal(buffer.download(), EXPECTED)


def test_float64_data_keeps_float64_arithmetic(engine):
    np.testing.assert_array_equal(
        engine.transform(POINTS, CHAIN, dtype=np.float64, arithmetic="float32"),
        engine.transform(POINTS, CHAIN, dtype=np.float64),
    )


def test_files_from_python(engine):
    np.save("in.npy", POINTS)
    engine.apply_file("in.npy", "out.npy", CHAIN, arithmetic="float32")
    np.testing.assert_array_equal(np.load("out.npy"), EXPECTED)


@pytest.mark.parametrize("is_remote", [False, True])
def test_the_command(command, server, is_remote):
    options = [
        "-t",
        CHAIN,
        "--arithmetic",
        "float32",
        "--verify",
        *(["--server", server] if is_remote else []),
    ]
    Path("inputs").mkdir()
    np.save("inputs/a.npy", POINTS)
    command.run("apply", "inputs/a.npy", "out.npy", *options)
    command.run("apply", "inputs/a.npy", "out.ply", *options)
    command.run("batch", "inputs", "outputs", *options)
    for actual in (np.load("out.npy"), vexform.read("out.ply").points, np.load("outputs/a.npy")):
        np.testing.assert_array_equal(actual, EXPECTED)


def test_bench_reports_the_arithmetic_of_each_row(command):
    report = command.json(
        "bench", "--arithmetic", "float32", "--layouts", "xyz,xyz64", "--points", "100", "--seconds", "0"
    )
    assert [row["arithmetic"] for row in report["results"]] == ["float32", "float64"]


def test_an_unknown_name_is_an_error():
    with pytest.raises(vexform.ArgumentError, match="float16"):
        vexform.transform(POINTS, CHAIN, arithmetic="float16")
