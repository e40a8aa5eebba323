"""Vertices that stay where an engine computes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vexform import _core
from vexform.arrays import Arithmetic
from vexform.chain import ChainLike, Chains, motion_of, motions_of
from vexform.errors import ArgumentError
from vexform.results import Measurement


class Buffer:
    """Points, and perhaps normals and triangles, that are uploaded once and used many times.

    Leaving a `with` block releases it, as does `release` or dropping it. Where a call returns the vertices,
    they are an array of points, or a pair of points and normals.
    """

    def __init__(self, core: _core.Resident) -> None:
        self._core = core
        self._planar = core.planar

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __len__(self) -> int:
        return self._core.vertices

    def release(self) -> None:
        """Frees it. Doing so again does nothing."""
        self._core.release()

    def detach(self) -> str:
        """Leaves it alive after this object, and returns the handle that `Engine.adopt` takes."""
        return self._core.detach()

    @property
    def backend(self) -> str:
        """What holds it."""
        return self._core.backend

    def download(self) -> Any:
        """The vertices."""
        records = np.empty(len(self), self._core.record_type(False, None))
        self._core.download(records.view(np.uint8), None)
        return _parts_of(records)

    def triangles(self) -> NDArray[np.uint32]:
        """Three vertex numbers for each. A mirror has turned them over."""
        triangles = np.empty((self._core.triangles, 3), np.uint32)
        self._core.download(None, triangles)
        return triangles

    def transform(
        self, chain: ChainLike, *, dtype: DTypeLike | None = None, arithmetic: Arithmetic = "float64"
    ) -> "Buffer":
        """A new buffer, in the same place. `dtype` and `arithmetic` are as for `Engine.transform`."""
        return Buffer(self._core.transform([motion_of(chain, self._planar)], None, _name(dtype), arithmetic))

    def transform_in_place(
        self, chain: ChainLike, *, dtype: DTypeLike | None = None, arithmetic: Arithmetic = "float64"
    ) -> None:
        """Replaces the vertices, all at once. If it fails, they are as they were."""
        self._core.transform_in_place([motion_of(chain, self._planar)], None, _name(dtype), arithmetic)

    def assemble(
        self,
        chains: Chains,
        counts: ArrayLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        arithmetic: Arithmetic = "float64",
    ) -> "Buffer":
        """As `transform_many`, into a new buffer. Copies get triangles of their own."""
        return Buffer(
            self._core.transform(motions_of(chains, self._planar), _counts(counts), _name(dtype), arithmetic)
        )

    def transform_many(
        self,
        chains: Chains,
        counts: ArrayLike | None = None,
        *,
        dtype: DTypeLike | None = None,
        arithmetic: Arithmetic = "float64",
    ) -> Any:
        """The vertices under a list of chains, or a K x 4 x 4 array, in one launch.

        With no `counts` there is a copy for each chain, K x N x 3. With them, each chain takes that many
        vertices in turn, and its measuring steps see those alone.
        """
        motions = motions_of(chains, self._planar)
        shape = (len(motions), len(self)) if counts is None else (len(self),)
        records = np.empty(shape, self._core.record_type(True, _name(dtype)))
        self._core.transform_to(
            motions, _counts(counts), _name(dtype), arithmetic, records.reshape(-1).view(np.uint8)
        )
        return _parts_of(records)

    def measure(self, chain: ChainLike = "") -> Measurement:
        """Bounds, centroid and radius, as the chain would leave them."""
        return self.measure_many([chain])[0]

    def measure_many(self, chains: Chains, counts: ArrayLike | None = None) -> list[Measurement]:
        """The same for each chain, of all vertices or of its `counts` in turn."""
        return [
            Measurement(**one)
            for one in self._core.measure(motions_of(chains, self._planar), _counts(counts))
        ]

    def inside(
        self, chain: ChainLike, *, box: ArrayLike | None = None, size: tuple[int, int] | None = None
    ) -> NDArray[np.int64]:
        """The numbers of the points that the chain's camera sees, or that end in `box`.

        `box` has the least and the greatest x, y and z. With `size`, (width, height), they must land on a
        pixel.
        """
        return self._core.inside(motion_of(chain, self._planar), region_of(box, size))

    def cull(
        self, chain: ChainLike, *, box: ArrayLike | None = None, size: tuple[int, int] | None = None
    ) -> "Buffer":
        """A new buffer of the points that `inside` finds. They are not moved."""
        return Buffer(self._core.cull(motion_of(chain, self._planar), region_of(box, size)))

    def depth(
        self,
        chain: "ChainLike | Sequence[ChainLike]",
        size: tuple[int, int],
        *,
        empty: float | None = None,
        index: bool = False,
    ) -> Any:
        """The float32 depth image, height x width, of the triangles or else the points.

        The chain has a camera, and a list of chains gives a stack of images. `size` is (width, height). A
        pixel that shows nothing holds `empty`, which is 0 unless the camera can see that depth, and then
        NaN. With `index`, the result is a pair, with the number of each pixel's point or triangle, or -1.
        """
        index = bool(index)
        if isinstance(chain, list | tuple) and not _is_matrix(chain):
            depths, numbers = self._core.draw(motions_of(chain, self._planar), size, empty, index)
            return (depths, numbers) if index else depths
        depths, numbers = self._core.draw([motion_of(chain, self._planar)], size, empty, index)  # type: ignore[arg-type]
        return (depths[0], numbers[0]) if index else depths[0]


def region_of(box: ArrayLike | None, size: tuple[int, int] | None) -> dict[str, Any]:
    if box is not None and np.size(box) != 6:
        raise ArgumentError("box is the least x, y and z and then the greatest: six numbers")
    return {"box": None if box is None else np.asarray(box, float).ravel().tolist(), "size": size}


def _is_matrix(items: Sequence[Any]) -> bool:
    return len(items) > 0 and isinstance(items[0], list | tuple | np.ndarray) and np.ndim(items[0]) == 1


def _name(dtype: DTypeLike | None) -> str | None:
    return None if dtype is None else np.dtype(dtype).name


def _counts(counts: ArrayLike | None) -> list[int] | None:
    if counts is None:
        return None
    given = np.asarray(counts)
    if given.ndim != 1 or (given.size > 0 and given.dtype.kind not in "iu"):
        raise ArgumentError(f"counts are a list of integers, and these are {given.shape} of {given.dtype}")
    return list(given.tolist())


def _parts_of(records: NDArray[Any]) -> Any:
    has_normals = "normals" in (records.dtype.names or ())
    return (records["points"], records["normals"]) if has_normals else records["points"]
