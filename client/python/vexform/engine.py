"""Where the work is done: in this process, or by a server."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vexform import _core
from vexform.arrays import Arithmetic, Array, Layout, as_array, output_for
from vexform.buffer import Buffer
from vexform.chain import Chain, ChainLike, Chains, Transform, motion_for, motion_of
from vexform.errors import ArgumentError
from vexform.files import ApplyOptions, BatchOptions, Path, plain, tell
from vexform.results import Geometry, Measurement, Report

Backend: TypeAlias = Literal["auto", "cuda", "cpu", "reference"]


class Engine:
    """Any number of threads may share one. Every backend gives the same bits.

    `device` is CUDA's number for the GPU; an array that is on a GPU is transformed on its own. With `verify`,
    every result is compared with the reference engine's.
    """

    def __init__(self, backend: Backend = "auto", *, device: int | None = None, verify: bool = False) -> None:
        self._core = _core.Engine(backend, device, verify)
        self._made_with: tuple[Backend, int | None, bool] | None = backend, device, verify

    def __reduce__(self) -> tuple[Any, ...]:
        if self._made_with is None:
            raise TypeError("a connection cannot be pickled, since it holds secrets; connect in each process")
        return shared_engine, self._made_with

    def transform(
        self,
        points: Array,
        chain: ChainLike,
        out: Array | None = None,
        *,
        normals: Array | None = None,
        dtype: DTypeLike | None = None,
        layout: Layout = None,
        divide: bool = False,
        arithmetic: Arithmetic = "float64",
        report: bool = False,
    ) -> Any:
        """Returns the points under the chain, by default computed in double and rounded once.

        The last axis of `points` is a point. It has x and y, or x, y and z, or also a w that is always 1.
        Otherwise `layout` says what the first columns are, and the rest pass through. Any view works that
        steps evenly forwards.

        out: where to write, which may be `points`. With normals, a pair.
        normals: one for each point. The result is then a pair of points and unit normals.
        dtype: of the resulting points. By default float32 stays, all else becomes float64, and a result
            that would lose precision is an error. Naming it allows that loss.
        divide: divide xyzw results by w, as xyz results always are.
        arithmetic: "float32" rounds the matrix and each operation to float32, which is faster. It
            applies only if every input and output array is float32.
        report: add a `Report`, with the bounds, to what is returned.
        """
        if type(points) is not np.ndarray:
            points = as_array(points)
        motion = chain._motion if type(chain) is Chain else motion_for(chain, points, layout)
        divide, report = bool(divide), bool(report)
        if normals is None:
            written = out
            if type(out) is not np.ndarray or dtype is not None:
                out, written = output_for(points, out, dtype)
            facts = self._core.transform(
                motion, points, written, None, None, layout, divide, dtype is not None, arithmetic, report
            )
            return out if facts is None else (out, Report(**facts))
        if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
            raise ArgumentError(
                "with normals, out is a pair: one array for the points and one for the normals"
            )
        normals = as_array(normals)
        moved, written = output_for(points, out and out[0], dtype)
        turned, normals_written = output_for(normals, out and out[1], None)
        facts = self._core.transform(
            motion,
            points,
            written,
            normals,
            normals_written,
            layout,
            divide,
            dtype is not None,
            arithmetic,
            report,
        )
        return (moved, turned) if facts is None else (moved, turned, Report(**facts))

    def transform_many(
        self,
        points: Array,
        chains: Chains,
        counts: ArrayLike | None = None,
        *,
        normals: Array | None = None,
        dtype: DTypeLike | None = None,
        layout: Layout = None,
        arithmetic: Arithmetic = "float64",
    ) -> Any:
        """Many chains in one launch, into NumPy arrays: see `Buffer.transform_many`."""
        with self._hold(points, normals, None, layout, borrow=True) as buffer:
            return buffer.transform_many(chains, counts, dtype=dtype, arithmetic=arithmetic)

    def measure(self, points: Array, chain: ChainLike = "", *, layout: Layout = None) -> Measurement:
        """Bounds, centroid and radius, as the chain would leave them. Nothing is written."""
        points = as_array(points)
        sums = self._core.measure(motion_for(chain, points, layout), points, layout, True)
        return Measurement(**sums.describe())

    def resolve(self, points: Array, chain: ChainLike, *, layout: Layout = None) -> Transform:
        """Composes a chain with its measuring steps resolved on these points, to use again on others."""
        points = as_array(points)
        return Transform(self._core.resolve(motion_for(chain, points, layout), points, layout))

    def inside(
        self,
        points: Array,
        chain: ChainLike,
        *,
        box: ArrayLike | None = None,
        size: tuple[int, int] | None = None,
        layout: Layout = None,
    ) -> NDArray[np.int64]:
        """The numbers of the points that a camera sees, or that end in a box: see `Buffer.inside`."""
        with self._hold(points, None, None, layout, borrow=True, whole=False) as buffer:
            return buffer.inside(chain, box=box, size=size)

    def cull(
        self,
        points: Array,
        chain: ChainLike,
        *,
        box: ArrayLike | None = None,
        size: tuple[int, int] | None = None,
        layout: Layout = None,
    ) -> Array:
        """The whole rows that `inside` finds. They are not moved."""
        points = as_array(points)
        return points.reshape(-1, points.shape[-1])[
            self.inside(points, chain, box=box, size=size, layout=layout)
        ]

    def depth(
        self,
        points: Array,
        chain: "ChainLike | Sequence[ChainLike]",
        size: tuple[int, int],
        *,
        triangles: ArrayLike | None = None,
        empty: float | None = None,
        index: bool = False,
        layout: Layout = None,
    ) -> Any:
        """The depth image of points, or of triangles over them: see `Buffer.depth`."""
        with self._hold(points, None, triangles, layout, borrow=True, whole=False) as buffer:
            return buffer.depth(chain, size, empty=empty, index=index)

    def upload(
        self,
        points: Array,
        *,
        normals: Array | None = None,
        triangles: ArrayLike | None = None,
        layout: Layout = None,
    ) -> Buffer:
        """Copies vertices, and any N x 3 triangles, to where this engine computes."""
        return self._hold(points, normals, triangles, layout, borrow=False)

    def adopt(self, handle: str) -> Buffer:
        """Takes over a buffer that was detached, by this client or another."""
        return Buffer(self._core.adopt(handle))

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """An array in the memory that this engine moves fastest. A server on a unix socket shares it."""
        lengths = np.atleast_1d(shape).tolist()
        if min(lengths, default=0) < 0 or np.dtype(dtype).hasobject:
            raise ArgumentError(f"there is no array of numbers with the shape {shape} and the type {dtype}")
        return self._core.allocate(math.prod(lengths) * np.dtype(dtype).itemsize).view(dtype).reshape(lengths)

    def apply_file(
        self, input: Path, output: Path, chain: ChainLike, **options: Unpack[ApplyOptions]
    ) -> dict[str, Any]:
        """Transforms a file and changes nothing else in it, or converts it if the extensions differ.

        The options are those of `vexform apply`, and the result is what that prints with --json. Its notes
        are also `Note` warnings.
        """
        _free_a_large_block()
        return tell(self._core.apply_file(motion_of(chain), input, output, plain(options, ApplyOptions)))

    def batch(
        self, input: Path, output: Path, chain: ChainLike | None = None, **options: Unpack[BatchOptions]
    ) -> dict[str, Any]:
        """The same for a folder, as `vexform batch`. Files that fail raise `BatchError` after the rest."""
        return self._batch(input, output, chain, options, None)

    def info(
        self,
        path: Path,
        chain: ChainLike = "",
        *,
        columns: str | Sequence[str] | None = None,
        keep_zeros: bool = False,
        move_zeros: bool = False,
    ) -> dict[str, Any]:
        """Checks a whole file, and gives what `vexform info --json` prints."""
        options = {"columns": columns, "keep_zeros": keep_zeros, "move_zeros": move_zeros}
        return self._core.info(motion_of(chain), path, plain(options, ApplyOptions))

    def read(self, path: Path, *, columns: str | Sequence[str] | None = None) -> Geometry:
        """The vertices and triangles of any file. Binary float32 stays so, and all else is float64."""
        return Geometry(**self._core.read(path, plain({"columns": columns}, ApplyOptions)))

    def status(self) -> dict[str, Any]:
        """The backends and limits, as `vexform status --json` prints them."""
        return self._core.status()

    def _batch(
        self,
        input: Path,
        output: Path,
        chain: ChainLike | None,
        options: BatchOptions,
        cluster: "_core.Cluster | None",
    ) -> dict[str, Any]:
        if chain is None and not any(map(options.get, ("manifest", "poses", "undo"))):
            raise ArgumentError("give a chain, or manifest, poses or undo")
        _free_a_large_block()
        motion = motion_of("" if chain is None else chain)
        return tell(self._core.batch(motion, input, output, plain(options, BatchOptions), cluster), depth=4)

    def _hold(
        self,
        points: Array,
        normals: Array | None,
        triangles: ArrayLike | None,
        layout: Layout,
        *,
        borrow: bool,
        whole: bool = True,
    ) -> Buffer:
        normals = None if normals is None else as_array(normals)
        corners = None if triangles is None else _as_triangles(np.asarray(triangles))
        return Buffer(self._core.hold(as_array(points), normals, corners, layout, borrow, whole))


@cache
def shared_engine(backend: Backend, device: int | None, verify: bool) -> Engine:
    """This process's one engine of that kind."""
    return Engine(backend, device=device, verify=verify)


@cache
def _free_a_large_block() -> None:
    """Until one has been, glibc gives every buffer of a stream back to the system, which costs a third."""
    np.empty(31 << 20, np.uint8)


def _as_triangles(given: NDArray[Any]) -> NDArray[np.uint32]:
    if given.shape[1:] != (3,) or given.dtype.kind not in "iu":
        raise ArgumentError(f"triangles are N x 3 integers, and these are {given.shape} of {given.dtype}")
    corners = np.ascontiguousarray(given, np.uint32)
    if corners is not given and not np.array_equal(corners, given):
        raise ArgumentError("a triangle's corner is negative, or does not fit in 32 bits")
    return corners


def connect(
    address: str,
    *,
    backend: Backend = "auto",
    verify: bool = False,
    token: str | None = None,
    token_file: Path | None = None,
    tls: bool = False,
    tls_ca: Path | None = None,
    tls_cert: Path | None = None,
    tls_key: Path | None = None,
    share_memory: bool = True,
    patience: float = 5,
) -> Engine:
    """An engine that a server runs, at host:port or unix:PATH, or at any of several parted by commas.

    It connects when first used, and takes host arrays only. `tls` trusts the system's authorities, and
    `tls_ca` one alone. These and the token default to the command's variables, such as VEXFORM_TLS_CA. A
    server that has answered gets `patience` seconds to come back.
    """
    _free_a_large_block()
    engine = Engine.__new__(Engine)
    engine._made_with = None
    if "" in (token_file, tls_cert, tls_key, tls_ca):
        raise ArgumentError("the name of a token's or a certificate's file is empty")
    files = tls_cert or "", tls_key or "", tls_ca or ""
    engine._core = _core.Engine.remote(
        address, backend, verify, token, token_file or "", bool(tls), files, share_memory, patience
    )
    return engine
