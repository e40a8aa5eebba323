"""The inputs that `vexform generate` cannot make.

usage: odd_files.py survey|scan|splats|big-endian|polygons|fortran COUNT OUTPUT
"""

import math
import sys
from collections.abc import Iterator
from pathlib import Path

import laspy
import numpy as np
import scenes

RANDOM = np.random.default_rng(1)


def survey(count: int, output: Path) -> None:
    """Lines across rolling ground, with noise, so that it compresses as a flight's points do."""
    header = laspy.LasHeader(point_format=3)
    header.scales, header.offsets = np.full(3, 0.001), np.zeros(3)
    with laspy.open(output, "w", header=header) as writer:
        for first in range(0, count, 1_000_000):
            number = np.arange(first, min(count, first + 1_000_000))
            las = laspy.ScaleAwarePointRecord.zeros(len(number), header=header)
            across, along = number % 2000 * 0.5, number // 2000 * 0.5
            noise = RANDOM.normal(0, 0.03, (3, len(number)))
            las.x, las.y = across + noise[0], along + noise[1]
            las.z = 20 * np.sin(across / 90) * np.cos(along / 70) + noise[2]
            las.intensity = RANDOM.normal(900, 30, len(number)).astype(np.uint16)
            las.return_number = las.number_of_returns = np.ones(len(number), np.uint8)
            las.gps_time = number / 100_000
            las.red = las.green = las.blue = RANDOM.normal(120, 4, len(number)).astype(np.uint16) * 256
            writer.write_points(las)


def ply_header(
    count: int, names: list[str], kind: str = "float", order: str = "little", more: str = ""
) -> bytes:
    properties = "".join(f"property {kind} {name}\n" for name in names)
    start = f"ply\nformat binary_{order}_endian 1.0\nelement vertex {count}\n"
    return f"{start}{properties}{more}end_header\n".encode()


def floats(count: int, columns: int, kind: str = "f4") -> Iterator[bytes]:
    block = RANDOM.random((100_000, columns)).astype(kind)
    return (block[: count - first].tobytes() for first in range(0, count, len(block)))


def parts_of(kind: str, count: int, suffix: str) -> Iterator[bytes]:
    if kind == "scan":
        if suffix == ".pcd":
            yield f"FIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nWIDTH {count}\nDATA binary\n".encode()
        yield from floats(count, 4)
    elif kind == "splats":
        parts = {"f_dc": 3, "f_rest": 45, "scale": 3, "rot": 4}
        names = [*"xyz", "nx", "ny", "nz", "opacity", *(f"{n}_{i}" for n in parts for i in range(parts[n]))]
        yield ply_header(count, names)
        yield from floats(count, len(names))
    elif kind == "big-endian":
        yield ply_header(count, ["time", *"xyz", "quality"], "double", "big")
        yield from floats(count, 5, ">f8")
    else:  # Quadrilaterals and triangles, in no order.
        side = math.isqrt(count)
        faces = np.zeros((side - 1) ** 2, [("count", "u1"), ("corners", "u4", 4)])
        faces["count"], faces["corners"] = RANDOM.integers(3, 5, len(faces)), scenes.quads(side)
        more = f"element face {len(faces)}\nproperty list uchar uint vertex_indices\n"
        yield ply_header(count, [*"xyz"], more=more)
        yield from floats(count, 3)
        yield faces.view("u1").reshape(-1, 17)[np.arange(17) <= 4 * faces["count"][:, None]].tobytes()


def main(kind: str, count: int, output: Path) -> None:
    if kind == "survey":
        survey(count, output)
    elif kind == "fortran":
        np.save(output, RANDOM.random((3, count), np.float32).T)
    else:
        with output.open("wb") as file:
            file.writelines(parts_of(kind, count, output.suffix))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
