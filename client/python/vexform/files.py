"""The options of calls on files, which are those of the command."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from vexform.arrays import Arithmetic
from vexform.buffer import region_of
from vexform.errors import ArgumentError, BatchError, Note

Path: TypeAlias = str | os.PathLike[str]


class ApplyOptions(TypedDict, total=False):
    force: bool
    precision: Literal["auto", "keep", "double"]
    columns: str | Sequence[str]
    bake: bool
    divide: bool
    arithmetic: Arithmetic
    keep_zeros: bool
    move_zeros: bool
    crs: Path
    viewpoint: Literal["keep", "move"]
    cull: bool
    box: ArrayLike
    size: tuple[int, int]


class BatchOptions(ApplyOptions, total=False):
    include: str | Sequence[str]
    exclude: str | Sequence[str]
    to: str
    together: bool
    manifest: Path
    poses: Path
    pose_columns: str
    calibration: Path
    scanner_poses: bool
    undo: bool
    dry_run: bool


def plain(options: Any, kind: type) -> dict[str, Any]:
    """As the core takes them."""
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"include", "exclude"}:
        given[name] = [given[name]] if isinstance(given[name], str) else list(given[name])
    if not isinstance(given.get("columns", ""), str):
        given["columns"] = ",".join(given["columns"])
    region = given.pop("box", None), given.pop("size", None)
    if given.pop("cull", False):
        given["cull"] = region_of(*region)
    elif any(part is not None for part in region):
        raise ArgumentError("box and size are for cull=True")
    return given


def tell(result: dict[str, Any], depth: int = 3) -> dict[str, Any]:
    """Warns of the notes, as from `depth` calls up, and raises if files failed."""
    for note in result["notes"]:
        warnings.warn(note, Note, stacklevel=depth)
    if failed := result.get("failed"):
        raise BatchError(f"{len(failed)} files failed. The first: {failed[0]['error']}", result)
    return result
