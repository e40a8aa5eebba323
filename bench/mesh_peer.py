"""trimesh on a file or a folder; and a sphere from `vexform generate` as GLB.

usage: mesh_peer.py transform|fit INPUT OUTPUT | glb SPHERE.ply OUTPUT.glb
"""

import sys
from pathlib import Path

import trimesh


def rewrite(job: str, source: Path, output: Path) -> None:
    mesh = trimesh.load_mesh(source, process=False)
    if job == "transform":
        mesh.apply_transform(trimesh.transformations.rotation_matrix(0.7, [1, 2, 3], [1, 2, 3]))
    elif job == "fit":
        mesh.apply_translation(-mesh.bounds.mean(axis=0))
        mesh.apply_scale(1 / mesh.extents.max())
    else:
        mesh = trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_normals=mesh.vertices, process=False)
    mesh.export(output)


def main(job: str, source: Path, output: Path) -> None:
    if not source.is_dir():
        rewrite(job, source, output)
        return
    output.mkdir()
    for path in source.iterdir():
        rewrite(job, path, output / path.name)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
