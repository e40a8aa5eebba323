"""NPY results, judged by NumPy."""

from pathlib import Path

import numpy as np
import pytest
from judges import SCAN_CHAINS, chain_of, moved

POINTS = np.random.default_rng(2).integers(0, 50, (90_001, 6))


def apply(vexform, array, chain, *flags):
    np.save("in.npy", array)
    vexform.run("apply", "in.npy", "out.npy", "-t", chain, "--force", *flags)
    return np.load("out.npy")


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8", "u1", ">i2", "<i8"])
@pytest.mark.parametrize("width", [2, 3])
def test_type_and_order_are_kept(vexform, order, dtype, width):
    array = POINTS[:, :width].astype(dtype, order=order)
    result = apply(vexform, array, "scale 2 3 1 | translate 1 0 0", "--verify")
    assert (result.dtype, result.flags.f_contiguous) == (array.dtype, order == "F")
    np.testing.assert_array_equal(result, POINTS[:, :width] * [2, 3, 1][:width] + [1, 0, 0][:width])


@pytest.mark.parametrize("order", ["C", "F"])
def test_widening_takes_the_other_columns_along(vexform, server, order):
    array = (POINTS[:, :5] / 7).astype("f4", order=order)
    result = apply(vexform, array, "translate 4500000 0 0", "--columns", "t,X,Y,Z,i", "--server", server)
    assert result.dtype == np.float64
    np.testing.assert_array_equal(result, array.astype(float) + np.array([0, 4500000, 0, 0, 0]))


def test_four_columns_are_homogeneous_only_if_every_w_is_one_or_the_user_says_so(vexform):
    array = np.ones((70_000, 4), "f4")
    assert apply(vexform, array, "translate 1 2 3")[-1].tolist() == [2, 3, 4, 1]
    assert apply(vexform, array * np.float32([1, 1, 4, 1]), "pinhole 8 8 0 0")[0].tolist() == [8, 8, 1, 4]
    assert apply(vexform, array * np.float32([1, 1, 4, 1]), "pinhole 8 8 0 0", "--divide")[0].tolist() == [
        2,
        2,
        0.25,
        1,
    ]
    array[-1, 3] = 0
    assert apply(vexform, array, "translate 1 2 3", "--columns", "x,y,z,w")[-1].tolist() == [1, 1, 1, 0]
    assert apply(vexform, array, "translate 1 2 3", "--columns", "x,y,z,intensity")[-1].tolist() == [
        2,
        3,
        4,
        0,
    ]
    message = vexform.error("apply", "in.npy", "new.npy", "-t", "scale 2")
    assert all(words in message for words in ("row 69999", "x,y,z,w", "x,y,z,intensity"))
    assert not Path("new.npy").exists()


def test_normals_images_and_empty_arrays(vexform):
    result = apply(vexform, [[1, 1, 1, 3, 4, 0]], "scale 3 4 1", "--columns", "x,y,z,normal_x,normal_y,nz")
    np.testing.assert_allclose(result, [[3, 4, 1, 0.5**0.5, 0.5**0.5, 0]])
    assert apply(vexform, [[0.0, 0], [2, 4]], "up y z | center | up z y").tolist() == [[-1, -2], [1, 2]]
    image = POINTS[:20, :3].reshape(4, 5, 3).astype("f4")
    np.testing.assert_array_equal(apply(vexform, image, "scale 2"), image * 2)
    assert apply(vexform, np.zeros((0, 3)), "scale 2").shape == (0, 3)


def test_measuring_steps_and_info(vexform, server):
    array = POINTS[:, :3] * [1.0, 2, 4]
    array[5] = np.nan
    for flags in ([], ["--server", server]):
        result = apply(vexform, array, "rotate z 30 | fit sphere 2 | center centroid", *flags)
        np.testing.assert_allclose(np.nanmean(result, axis=0), 0, atol=1e-12)
        info = vexform.json("info", "in.npy", *flags)
        assert (info["vertices"], info["faces"], info["non_finite"]) == (len(array), 0, 1)
        assert info["backend"] == "cpu"
        assert info["bounds"] == {"min": [0, 0, 0], "max": [49, 98, 196]}
        assert info["centroid"] == pytest.approx(np.nanmean(array, axis=0))


@pytest.mark.parametrize(
    ("array", "flags", "status", "words"),
    [
        (np.zeros((3, 100)), [], 1, "transposed"),
        (np.zeros((100, 6)), [], 1, "--columns"),
        (np.zeros((5, 3), "f2"), [], 1, "'<f2'"),
        (np.zeros((5, 3), object), [], 1, "'|O'"),
        (np.zeros(5, "f4, f4, f4"), [], 1, "or --columns, must name x and y"),
        (np.zeros(5, [("x", "f4"), ("y", "f8")]), [], 1, "different types"),
        (np.zeros(5, [("x", "f4"), ("y", "f4"), ("tag", "O")]), [], 1, "no fixed size"),
        (np.int64([[1, 2, 3, 2**53 + 1]]), ["--columns", "x,y,z,time"], 1, "another column of row 0"),
        (np.zeros((5, 2)), [], 2, "plane"),
        (np.zeros((5, 3)), ["--columns", "x,y"], 2, "2 names"),
        (np.zeros((5, 3)), ["--columns", "x,z,i"], 2, "names z but not y"),
    ],
)
def test_what_is_ambiguous_or_unsupported_is_refused(vexform, array, flags, status, words):
    np.save("in.npy", array)
    assert words in vexform.error("apply", "in.npy", "out.npy", "-t", "rotate x 5", *flags, status=status)


def test_generate_is_repeatable(vexform):
    for name, seed in [("a.npy", 1), ("b.npy", 1), ("c.npy", 2)]:
        vexform.run("generate", "cloud", name, "-n", "1e5", "--seed", seed)
    a, b, c = (np.load(f"{name}.npy") for name in "abc")
    assert a.shape == (100_000, 3)
    assert (a == b).all()
    assert (a != c).any()
    assert np.abs(a).max() <= 1
    assert a.std() == pytest.approx(3**-0.5, rel=0.01)


def test_a_wide_array_in_fortran_order(vexform):
    array = np.asfortranarray(np.random.default_rng(1).normal(size=(50_000, 12)))
    result = apply(vexform, array, "translate 1 2 3", "--columns", "a,b,x,y,z,c,d,e,f,g,h,i")
    assert np.isfortran(result)
    assert np.array_equal(result, array + np.array([0, 0, 1, 2, 3] + [0] * 7))


@pytest.mark.parametrize("order", "<>")
def test_a_structured_array(vexform, order):
    fields = [("shape", "U3"), ("Z", order + "f4"), (("a title", "x"), order + "f4"), ("y", order + "f4")]
    fields += [("pose", [("a", "u1"), ("b", "f8", (2, 2))]), ("normal", order + "f8", 3), ("time", "M8[ns]")]
    array = np.zeros((4, 5), np.dtype(fields, align=True))
    array["x"], array["shape"], array["normal"], array["time"] = (
        np.arange(20).reshape(4, 5),
        "box",
        (3, 4, 0),
        7,
    )
    array["pose"]["b"] = 1.5
    for chain, shift, size in [
        ("scale 3 4 1", 0, 4),
        ("scale 3 4 1 | translate 4500000.1 0 0", 4500000.1, 8),
    ]:
        result = apply(vexform, array, chain)
        assert result["x"].dtype == np.dtype(f"{order}f{size}")
        assert np.array_equal(result["x"], array["x"].astype(float) * 3 + shift)
        np.testing.assert_allclose(result["normal"], np.broadcast_to([0.5**0.5, 0.5**0.5, 0], (4, 5, 3)))
        assert all(np.array_equal(result[name], array[name]) for name in ("shape", "pose", "time"))
    result = apply(vexform, array, "scale 1", "--cull", "--box", "2.5,-1,-1,13.5,1,1")
    assert result["x"].tolist() == list(range(3, 14))


def test_the_structured_sample(vexform, samples):
    array = np.load(samples / "npy/1.2-with-color.npy")
    points = np.column_stack([array[name] for name in "XYZ"])
    for name, matrix in SCAN_CHAINS.items():
        result = apply(vexform, array, chain_of(matrix))
        assert result["X"].dtype == ("i4" if name == "mirror" else "f8")
        np.testing.assert_allclose(
            np.column_stack([result[name] for name in "XYZ"]), moved(points, matrix), 1e-12
        )
        assert all(result[name].tobytes() == array[name].tobytes() for name in array.dtype.names[3:])
