"""Arrays of any library. The core reads them where they lie; this only makes new ones."""

import sys
from contextlib import nullcontext
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from vexform.errors import ArgumentError

Array: TypeAlias = Any
"""Of NumPy, PyTorch, CuPy, JAX, or anything else with the buffer protocol or DLPack."""

Arithmetic: TypeAlias = Literal["float64", "float32"]

Layout: TypeAlias = Literal["xy", "xyz", "xyzw"] | None


def as_array(points: Any) -> Array:
    if isinstance(points, np.ma.MaskedArray):
        raise ArgumentError("a mask would be ignored; pass array.filled(np.nan)")
    return points if hasattr(points, "__dlpack__") else np.asarray(points)


def export_from_gpu(array: Array, stream: int) -> Any:
    """For the core. A library orders the stream after its own only on its current GPU."""
    if _is_torch(array):
        current = sys.modules["torch"].cuda.device(array.device)
    else:
        current = array.device if _is_cupy(array) else nullcontext()
    with current:
        return array.__dlpack__(stream=stream)


def _is_torch(array: Array) -> bool:
    return hasattr(array, "new_empty")


def _is_cupy(array: Array) -> bool:
    return type(array).__module__.startswith("cupy")


def _is_immutable(array: Array) -> bool:
    return type(array).__module__.startswith("jax")


class _Fresh:
    """A JAX array that nothing else has seen, and so may be filled. It hides the read-only buffer."""

    def __init__(self, array: Array) -> None:
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def output_for(array: Array, out: Array | None, dtype: DTypeLike | None) -> tuple[Array, Any]:
    """The array to return, which is `out` or a new one beside `array`, and what to write it through."""
    if out is not None:
        if isinstance(out, np.ma.MaskedArray):
            raise ArgumentError("the mask of out would be ignored; pass out.data")
        if _is_immutable(out):
            raise ArgumentError("out is read-only: a JAX array cannot be changed")
        if dtype is not None and _type_name(out.dtype) != _type_name(dtype):
            raise ArgumentError(f"out is {out.dtype}, and dtype is {_type_name(dtype)}")
        return out, out
    if type(array) is np.ndarray:
        new = np.empty(array.shape, ("f" if array.dtype.char == "f" else "d") if dtype is None else dtype)
        return new, new
    if not hasattr(array, "dtype"):
        return output_for(np.from_dlpack(array), None, dtype)
    if dtype is None:
        dtype = "float32" if _type_name(array.dtype) == "float32" else "float64"
    name = _type_name(dtype)
    if _is_torch(array):
        new = array.new_empty(array.shape, dtype=getattr(sys.modules["torch"], name))
    elif _is_immutable(array):
        new = sys.modules["jax.numpy"].empty(array.shape, name, device=array.device)
        if new.dtype != name:
            raise ArgumentError(f"JAX will not make {name}: turn jax_enable_x64 on, or ask for float32")
        return new, _Fresh(new)
    elif _is_cupy(array):
        with array.device:
            new = sys.modules["cupy"].empty(array.shape, name)
    else:
        new = np.empty(array.shape, name)
    return new, new


def _type_name(dtype: Any) -> str:
    return np.dtype(str(dtype)[6:] if type(dtype).__module__ == "torch" else dtype).name
