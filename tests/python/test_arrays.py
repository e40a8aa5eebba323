"""Transforming and measuring arrays, judged by NumPy."""

import numpy as np
import pytest
import vexform
from judges import MIRROR, RIGID, UNEVEN, moved, turned

POINTS = np.random.default_rng(1).uniform(-5, 5, (20_011, 3)).astype(np.float32)

VIEWS = {
    "packed": lambda a: a[:, :3].copy(),
    "columns of a scan": lambda a: a[:, 1:4],
    "every third row": lambda a: a[::3, :3],
    "every other column": lambda a: a[:, ::2],
    "columns reversed": lambda a: a[:, 2::-1],
    "Fortran order": lambda a: np.asfortranarray(a)[:, :3],
    "an image": lambda a: a[:20_000].reshape(100, 200, 6)[..., :3],
    "one point": lambda a: a[7, :3],
    "none": lambda a: a[:0, :3],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
@pytest.mark.parametrize("dtype", ["<f4", ">f8"])
def test_any_view_out_of_place_and_in_place(engine, view, dtype):
    points = view(np.hstack([POINTS, -POINTS]).astype(dtype))
    whole = points if points.base is None else points.base
    before, total = points.astype(float), whole.astype(float).sum()
    result = engine.transform(points, RIGID)
    assert (result.shape, result.dtype) == (points.shape, np.dtype(dtype[1:]))
    np.testing.assert_allclose(result, moved(before, RIGID), 1e-7, 1e-14)
    assert engine.transform(points, RIGID, out=points) is points
    assert np.array_equal(points, result)
    assert whole.astype(float).sum() - total == pytest.approx(
        result.sum(dtype=float) - before.sum(), abs=1e-6
    )


def test_normals_and_bounds_come_from_the_same_call(engine):
    scan = np.hstack([POINTS, POINTS[::-1], POINTS[:, :1]])
    scan[5, 0] = np.nan
    points, normals, report = engine.transform(
        scan[:, :3], UNEVEN, normals=scan[:, 3:6], dtype=float, report=True
    )
    expected = np.delete(moved(POINTS, UNEVEN), 5, 0)
    np.testing.assert_allclose(normals, turned(POINTS[::-1], UNEVEN), atol=1e-7)
    np.testing.assert_allclose(report.bounds, [expected.min(0), expected.max(0)])
    assert (points.dtype, normals.dtype, report.non_finite) == ("f8", "f4", 1)
    engine.transform(scan[:, :3], UNEVEN, out=(scan[:, :3], scan[:, 3:6]), normals=scan[:, 3:6])
    assert np.array_equal(scan, np.hstack([points.astype("f4"), normals, POINTS[:, :1]]), equal_nan=True)


def test_four_columns_need_a_word_unless_every_w_is_one(engine):
    assert engine.transform([[1, 2, 3, 1]], "translate 1 1 1").tolist() == [[2, 3, 4, 1]]
    scan = np.float32([[1, 2, 3, 1], [1, 2, 3, 0]])
    for call in (engine.transform, engine.measure, engine.upload):
        with pytest.raises(ValueError, match=r'row 1 has 0 .*layout="xyzw".*layout="xyz"'):
            call(scan) if call == engine.upload else call(scan, "translate 1 1 1")
    assert engine.transform(scan, "translate 1 1 1", layout="xyzw")[1].tolist() == [1, 2, 3, 0]
    for dtype in (None, np.float64):
        assert engine.transform(scan, "translate 1 1 1", layout="xyz", dtype=dtype)[1].tolist() == [
            2,
            3,
            4,
            0,
        ]


def test_precision_is_not_lost_unasked(engine):
    points, chain = POINTS.copy(), "translate 500000 4500000 0"
    for out in (None, points):
        with pytest.raises(vexform.PrecisionError, match="precision would be lost"):
            engine.transform(points, chain, out)
    assert np.array_equal(points, POINTS)
    exact = POINTS + np.array([500000.0, 4500000, 0])
    assert np.array_equal(engine.transform(points, chain, dtype=np.float64), exact)
    assert np.array_equal(engine.transform(points, chain, dtype=np.float32), exact.astype("f4"))
    assert engine.transform(np.int16([[1, 2, 3]]), "scale 0.5").tolist() == [[0.5, 1, 1.5]]


def test_measuring_and_measuring_steps(engine):
    expected = moved(POINTS, MIRROR)
    measured = engine.measure(POINTS, MIRROR)
    np.testing.assert_allclose(
        [*measured.bounds, measured.centroid], [expected.min(0), expected.max(0), expected.mean(0)]
    )
    assert (measured.points, measured.radius) == (
        len(POINTS),
        pytest.approx(np.linalg.norm(expected, axis=1).max()),
    )
    assert engine.measure(np.empty((0, 3))).bounds is None
    fitted = engine.transform(POINTS, "fit cube 2")
    assert np.ptp(fitted, axis=0).max() == pytest.approx(2)
    assert np.array_equal(engine.transform(POINTS[:9], engine.resolve(POINTS, "fit cube 2")), fitted[:9])


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (POINTS, {"out": read_only(POINTS.copy())}, "out is read-only"),
        (POINTS, {"out": POINTS[1:].copy()}, r"out has the shape \(20010, 3\), and points \(20011, 3\)"),
        (POINTS, {"out": POINTS.astype("f2")}, "out has the dtype float16"),
        (POINTS, {"out": POINTS.copy(), "dtype": float}, "out is float32, and dtype is float64"),
        (POINTS[:2], {"out": [[0] * 3] * 2}, "out is a list"),
        (POINTS[1:], {"out": POINTS[:-1]}, "overlaps"),
        (POINTS, {"normals": POINTS[:5]}, "normals has the shape"),
        (POINTS, {"normals": POINTS, "out": POINTS}, "out is a pair"),
        (POINTS.T, {}, "pass points.T"),
        (POINTS[::-1], {}, "pass a contiguous copy"),
        (POINTS[:20].reshape(4, 5, 3)[:, :2], {}, "pass a contiguous copy"),
        (POINTS.astype(complex), {}, "complex128"),
        (np.ma.masked_less(POINTS, 0), {}, "mask"),
        (np.zeros((3, 6)), {}, 'layout="xyz"'),
        (np.float64(1), {}, "last axis"),
        (POINTS, {"layout": "xzy"}, "not one of xy, xyz, xyzw"),
        (POINTS[:, :2], {}, "out of the plane"),
    ],
)
def test_what_does_not_fit_is_an_error(points, options, message):
    with pytest.raises(vexform.ArgumentError, match=message):
        vexform.transform(points, "translate 1 2 3", **options)


class Exported:
    """An array that is known only by DLPack, and may claim to be on a GPU."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device, self.streams = array, device, []

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.array.__dlpack__()


def test_dlpack_arrays_pass_without_copies():
    scan = np.hstack([POINTS, POINTS])
    vexform.transform(Exported(scan[:, :3]), "scale 2", out=Exported(scan[:, 3:]))
    assert np.array_equal(scan, np.hstack([POINTS, 2 * POINTS]))


def test_a_device_array_is_asked_to_order_its_stream_and_is_never_read_by_the_host():
    points, out = Exported(POINTS, (2, 0)), Exported(POINTS.copy(), (2, 0))
    with pytest.raises(vexform.ArgumentError, match="host memory only"):
        vexform.Engine("cpu").transform(points, "scale 2", out)
    assert points.streams == out.streams == [1]
    with pytest.raises(vexform.ArgumentError, match="not on the same device"):
        vexform.transform(points, "scale 2", POINTS.copy())
    with pytest.raises(vexform.ArgumentError, match="neither the host nor a CUDA GPU"):
        vexform.measure(Exported(POINTS, (10, 0)))


def test_backends_agree_and_one_that_is_absent_is_an_error():
    result, report = vexform.Engine("reference", verify=True).transform(POINTS, UNEVEN, report=True)
    assert (result.tobytes(), report.backend) == (vexform.transform(POINTS, UNEVEN).tobytes(), "reference")
    with pytest.raises(vexform.UnavailableError, match="cuda"):
        vexform.Engine("cuda", device=999)
    with pytest.raises(ConnectionError, match="unix:nothing"):
        vexform.connect("unix:nothing").transform(POINTS, "")


def test_outputs_that_overlap_each_other(engine):
    points, table = np.ones((4, 3)), np.zeros((4, 5))
    with pytest.raises(ValueError, match="overlaps output"):
        engine.transform(points, "scale 2", (table[:, :3], table[:, 2:]), normals=points)


def test_columns_that_pass_through_are_not_rounded_unasked(engine):
    stamp = 1_700_000_000_123_456_789
    with pytest.raises(vexform.PrecisionError, match="column 3"):
        engine.transform(np.array([[1, 2, 3, stamp]]), "scale 2", layout="xyz")
    with pytest.raises(vexform.PrecisionError, match="column 3"):
        engine.transform(np.array([[1, 2, 3, 0.1]]), "scale 2", np.empty((1, 4), "f4"), layout="xyz")
    assert engine.transform(np.array([[1, 2, 3, 7]]), "scale 2", layout="xyz").tolist() == [[2, 4, 6, 7]]
    assert engine.transform(np.array([[1, 2, 3, stamp]]), "", layout="xyz", dtype=float)[0, 3] == float(stamp)
