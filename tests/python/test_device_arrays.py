"""Arrays of PyTorch, CuPy and JAX, where those are installed: on the GPU if they have one.

The GPU bundle runs this too, so it needs only NumPy.
"""

import importlib
import importlib.util
import os
import unittest

import numpy as np
import vexform

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
SCAN = np.random.default_rng(1).uniform(-5, 5, (300_001, 4)).astype(np.float32)
CHAIN = vexform.Chain("scale 2 -1 3 | rotate axis 1 2 3 40 | center")
REFERENCE = vexform.Engine("reference")


class Arrays:
    name = ""
    mutable = True

    def setUp(self):
        if importlib.util.find_spec(self.name) is None:
            self.skipTest(f"{self.name} is not installed")
        self.library = importlib.import_module(self.name)

    def test_the_result_is_of_the_same_library_and_has_the_references_bits(self):
        scan = self.there(SCAN)
        results = vexform.transform(scan[:, :3], CHAIN, normals=scan[:, 1:])
        for result, expected in zip(
            results, REFERENCE.transform(SCAN[:, :3], CHAIN, normals=SCAN[:, 1:]), strict=True
        ):
            self.assertEqual(
                (type(result), result.__dlpack_device__()), (type(scan), scan.__dlpack_device__())
            )
            self.assertEqual(self.back(result).tobytes(), expected.tobytes())

    def test_in_place(self):
        scan = self.there(SCAN)
        if not self.mutable:
            self.assertRaisesRegex(
                ValueError, "read-only", vexform.transform, scan, CHAIN, scan, layout="xyz"
            )
            return
        vexform.transform(scan[:, :3], CHAIN, out=scan[:, :3])
        self.assertEqual(self.back(scan).tobytes(), REFERENCE.transform(SCAN, CHAIN, layout="xyz").tobytes())

    def test_measuring_and_culling(self):
        points, box = self.there(SCAN[:, :3].copy()), [0, 0, 0, 9, 9, 9]
        self.assertEqual(
            vexform.measure(points).centroid.tolist(), REFERENCE.measure(SCAN[:, :3]).centroid.tolist()
        )
        self.assertEqual(
            self.back(vexform.cull(points, "", box=box)).tobytes(),
            SCAN[(SCAN[:, :3] >= 0).all(1), :3].tobytes(),
        )


class TestTorch(Arrays, unittest.TestCase):
    name = "torch"

    def there(self, array):
        return self.library.tensor(array, device="cuda" if self.library.cuda.is_available() else "cpu")

    def back(self, array):
        return array.cpu().numpy()

    def test_work_that_is_queued_on_the_callers_stream_comes_first(self):
        torch = self.library
        if not torch.cuda.is_available():
            self.skipTest("there is no GPU")
        points = torch.zeros(10_000_000, 3, device="cuda")
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(500):
                points += 1
            result, report = vexform.transform(points, "scale 2", report=True)
            self.assertEqual((result.min().item(), report.backend), (1000, "cuda"))


class TestCupy(Arrays, unittest.TestCase):
    name = "cupy"

    def there(self, array):
        return self.library.array(array)

    def back(self, array):
        return array.get()


class TestJax(Arrays, unittest.TestCase):
    name = "jax"
    mutable = False

    def there(self, array):
        return self.library.numpy.array(array)

    def back(self, array):
        return np.asarray(array)


if __name__ == "__main__":
    unittest.main()
