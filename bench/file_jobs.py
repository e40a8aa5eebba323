"""The jobs on files that are timed, and their inputs."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from processes import script

TURN = "rotate axis 1 2 3 40 | translate 1 2 3"
CAMERA = "scale 0.5 | translate 0 0 2 | pinhole 1000 1000 959.5 539.5"
M = 1_000_000


class Source(NamedTuple):
    kind: str  # What `vexform generate` is given, or else a kind that odd_files.py makes.
    suffix: str
    points: int
    each: int = 0  # If it is a folder, the points in each file.


class Job(NamedTuple):
    work: str
    source: Source
    chain: str = TURN
    command: str = "apply"
    written: str | None = None  # The output's suffix, if it is not the input's.
    peers: tuple[str, ...] = ()


CLOUD = Source("cloud --normals --colors", ".ply", 10 * M)
MESH = Source("sphere", ".ply", 2 * M)
NPY = Source("cloud", ".npy", 20 * M)
GLB = Source("sphere", ".glb", 2 * M)
OBJ = Source("sphere", ".obj", M)
LAS = Source("survey", ".las", 10 * M)
SPLATS = Source("splats", ".ply", M)

JOBS = [
    Job("binary PLY, normals", CLOUD),
    Job("binary PLY, widened", CLOUD, "translate 500000 4500000 0"),
    Job("binary PLY, fit cube", CLOUD, "fit cube 1"),
    Job("binary PLY, projective", CLOUD, CAMERA),
    Job("binary PLY, culled", CLOUD, CAMERA, "apply --cull --size 960x1080"),
    Job("big-endian PLY of doubles", Source("big-endian", ".ply", 5 * M)),
    Job("binary PLY mesh", MESH),
    Job("binary PLY mesh, mirrored", MESH, "mirror x"),
    Job("PLY to STL", MESH, written=".stl"),
    Job("PLY to OBJ", MESH, written=".obj"),
    Job("depth of a mesh", MESH, CAMERA, "depth --size 1920x1080", ".png"),
    Job("preview of a mesh", MESH, command="preview", written=".png"),
    Job("PLY polygons, mirrored", Source("polygons", ".ply", 2 * M), "mirror x"),
    Job("NPY", NPY),
    Job("depth of a cloud", NPY, CAMERA, "depth --size 1920x1080", ".npy"),
    Job("NPY, Fortran order", Source("fortran", ".npy", 10 * M)),
    Job("ASCII PLY", Source("cloud --ascii", ".ply", 2 * M), peers=("CloudCompare",)),
    Job("ASCII PLY mesh, mirrored", Source("sphere --ascii", ".ply", M // 2), f"mirror x | {TURN}"),
    Job("binary STL", Source("sphere", ".stl", 2 * M)),
    Job("GLB, baked", GLB, command="apply --bake", peers=("trimesh",)),
    Job("GLB, in root nodes", GLB),
    Job("OBJ", OBJ, peers=("Assimp", "trimesh")),
    Job("OBJ to PLY", OBJ, written=".ply"),
    Job(
        "folder of OBJ", Source("sphere", ".obj", 2_500_000, 2500), "fit cube 1", "batch", peers=("trimesh",)
    ),
    Job("folder of tiny PLY", Source("cloud", ".ply", 100_000, 10), command="batch"),
    Job("LAS", LAS, peers=("laspy",)),
    Job("LAS, centred", LAS, "center centroid"),
    Job("LAS to PLY", LAS, written=".ply"),
    Job("LAZ", LAS._replace(suffix=".laz"), peers=("laspy",)),
    Job("binary PCD", Source("scan", ".pcd", 10 * M)),
    Job("raw scan", Source("scan", ".bin", 10 * M), command="apply --columns x,y,z,i"),
    Job("XYZ", Source("cloud", ".xyz", 2 * M), peers=("CloudCompare",)),
    Job("splats", SPLATS, f"scale 2 | {TURN}"),
    Job("splats, stretched", SPLATS, f"scale 2 1 1 | {TURN}"),
]


def make(source: Source, vexform: Path, folder: Path) -> Path:
    path = folder / f"in{source.suffix}"
    count = str(source.each or source.points)
    if not source.kind.startswith(("cloud", "sphere")):
        subprocess.run(script("odd_files.py", vexform.parent, source.kind, count, path), check=True)
        return path
    generated = path if source.suffix == ".npy" else path.with_suffix(".ply")
    subprocess.run([vexform, "generate", *source.kind.split(), "-qn", count, generated], check=True)
    if source.suffix == ".glb":
        subprocess.run(script("mesh_peer.py", vexform.parent, "glb", generated, path), check=True)
    elif path != generated:
        subprocess.run([vexform, "apply", generated, path, "-q", "-t", ""], check=True)
    if not source.each:
        return path
    (folder / "many").mkdir()
    for number in range(max(1, source.points // source.each)):
        shutil.copy(path, folder / "many" / f"{number}{source.suffix}")
    return folder / "many"
