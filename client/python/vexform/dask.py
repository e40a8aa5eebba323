"""Folders and arrays on a Dask cluster. It needs `pip install vexform[dask]`.

Each worker computes with an engine of its own. For folders, workers take the GPUs in turn.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, Unpack

import dask.array
import distributed
import numpy as np
from dask.delayed import delayed
from numpy.typing import DTypeLike

from vexform import _core
from vexform.arrays import Arithmetic, Layout, output_for
from vexform.chain import ChainLike, Transform, motion_for
from vexform.engine import Backend, Engine
from vexform.errors import ArgumentError
from vexform.files import BatchOptions, Path
from vexform.results import Measurement
from vexform.workers import cluster_of, engine_of_worker


def batch(
    client: distributed.Client,
    input: Path,
    output: Path,
    chain: ChainLike | None = None,
    *,
    backend: Backend = "auto",
    **options: Unpack[BatchOptions],
) -> dict[str, Any]:
    """As `vexform.batch`, with the same outputs and report. Every worker must see both folders."""
    return Engine("cpu")._batch(input, output, chain, options, cluster_of(client, backend))


def transform(
    points: dask.array.Array,
    chain: ChainLike,
    *,
    normals: dask.array.Array | None = None,
    dtype: DTypeLike | None = None,
    layout: Layout = None,
    divide: bool = False,
    arithmetic: Arithmetic = "float64",
) -> Any:
    """As `vexform.transform`, lazily and by blocks. A measuring step is a reduction over them all."""
    points = _in_whole_rows(points)
    motion = _resolved(motion_for(chain, points, layout), points, layout)
    result_type = output_for(np.empty(0, points.dtype), None, dtype)[0].dtype
    meta = points._meta.astype(result_type)
    options: dict[str, Any] = {"dtype": dtype, "layout": layout, "divide": divide, "arithmetic": arithmetic}
    transformed = dask.array.map_blocks(
        partial(_transform_block, **options), points, motion, dtype=result_type, meta=meta
    )
    if normals is None:
        return transformed
    if normals.shape != (*points.shape[:-1], 3):
        raise ArgumentError(f"normals have the shape {normals.shape}, and points {points.shape}")
    normals = normals.rechunk((*points.chunks[:-1], -1))
    meta = normals._meta.astype(output_for(np.empty(0, normals.dtype), None, None)[0].dtype)
    transform_normals = partial(_transform_normal_block, **options)
    return transformed, dask.array.map_blocks(
        transform_normals, normals, points, motion, chunks=normals.chunks, dtype=meta.dtype, meta=meta
    )


def measure(points: dask.array.Array, chain: ChainLike = "", *, layout: Layout = None) -> Measurement:
    """As `vexform.measure`, to the bit. It computes at once."""
    points = _in_whole_rows(points)
    sums = _reduction(
        points, delayed(tuple)([_resolved(motion_for(chain, points, layout), points, layout), True]), layout
    )
    return Measurement(**sums.compute().describe())


def resolve(points: dask.array.Array, chain: ChainLike, *, layout: Layout = None) -> Transform:
    """As `vexform.resolve`. It computes at once."""
    return Transform(_resolved(motion_for(chain, points, layout), _in_whole_rows(points), layout).compute())


def _in_whole_rows(points: dask.array.Array) -> dask.array.Array:
    if points.ndim < 2:
        raise ArgumentError(f"points have the shape {points.shape}; the last axis is a point")
    whole: dask.array.Array = points.rechunk({points.ndim - 1: -1})
    return whole


def _resolved(motion: _core.Motion, points: dask.array.Array, layout: Layout) -> Any:
    answers: list[Any] = []
    for _ in range(motion.measurements()):
        answers.append(_reduction(points, delayed(_question)(motion, list(answers)), layout))
    return delayed(_composed)(motion, answers)


def _reduction(points: dask.array.Array, question: Any, layout: Layout) -> Any:
    parts = [delayed(_measure_block)(block, question, layout) for block in points.to_delayed().ravel()]
    while len(parts) > 1:
        parts = [delayed(_merge)(parts[first : first + 32]) for first in range(0, len(parts), 32)]
    return parts[0]


def _question(motion: _core.Motion, answers: Sequence[_core.Sums]) -> tuple[_core.Motion, bool]:
    return motion.question(answers)


def _composed(motion: _core.Motion, answers: Sequence[_core.Sums]) -> _core.Motion:
    return motion.composed(answers)


def _merge(parts: Sequence[_core.Sums]) -> _core.Sums:
    return _core.Sums.merged(parts)


def _usable(block: Any) -> Any:
    """Dask may have broadcast or reversed it."""
    return np.ascontiguousarray(block) if type(block) is np.ndarray else block


def _measure_block(block: Any, question: tuple[_core.Motion, bool], layout: Layout) -> _core.Sums:
    return engine_of_worker()._core.measure(question[0], _usable(block), layout, question[1])


def _transform_block(block: Any, motion: _core.Motion, **options: Any) -> Any:
    return engine_of_worker().transform(_usable(block), Transform(motion), **options)


def _transform_normal_block(normals: Any, points: Any, motion: _core.Motion, **options: Any) -> Any:
    return _transform_block(points, motion, normals=_usable(normals), **options)[1]
