"""From any format to PLY, OBJ, STL, NPY and XYZ."""

from pathlib import Path

import judges
import numpy as np
import pytest
from judges import MIRROR, chain_of
from plyfile import PlyData, PlyElement


def lost(report):
    return report["notes"][0].removeprefix("the conversion left out ")


@pytest.mark.parametrize("extension", [".ply", ".obj", ".stl"])
def test_sample_meshes_keep_their_surface(vexform, samples, extension):
    names = [
        "obj/spider.obj",
        "obj/negative_indices.obj",
        "stl/multibody.stl",
        "stl/20mm-xyz-cube.stl",
        "off/comments.off",
    ]
    for path in (samples / name for name in [*names, "ply/fuze.ply", "gltf/TestScene/TestScene.gltf"]):
        vexform.run("apply", path, "out" + extension, "-f", "-t", chain_of(MIRROR))
        expected = judges.moved_triangles(judges.by_trimesh(path), MIRROR)
        for reader in (judges.by_trimesh, judges.by_assimp):
            judges.assert_same_surface(reader("out" + extension), expected)


def test_obj_to_ply_keeps_polygons_and_copies_only_the_vertices_on_a_seam(vexform):
    vertices = "v 0 0 0 1 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 5 5 5\nvt 0 0\nvt 0.5 1\nvn 0 0 2\n"
    Path("in.obj").write_text(f"usemtl a\n{vertices}f 1/1/1 2/1/1 3/2/1 4/2/1\nf 1/2/1 3/2/1 2/1/1\nl 1 5\n")
    assert lost(vexform.json("apply", "in.obj", "out.ply", "-t", "mirror z")) == "materials; lines and points"
    ply = PlyData.read("out.ply")
    assert [face.tolist() for face in ply["face"]["vertex_indices"]] == [[0, 3, 2, 1], [5, 1, 2]]
    assert ply["vertex"].data.dtype.names == (
        "x",
        "y",
        "z",
        "nx",
        "ny",
        "nz",
        "s",
        "t",
        "red",
        "green",
        "blue",
    )
    assert ply["vertex"].data[[0, 4, 5]].tolist() == [
        (0, 0, 0, 0, 0, -1, 0, 0, 255, 0, 0),
        (5, 5, -5, 0, 0, 0, 0, 0, 255, 255, 255),
        (0, 0, 0, 0, 0, -1, 0.5, 1, 255, 0, 0),
    ]
    report = vexform.json("apply", "in.obj", "out.xyz", "-t", "translate 0.1 0 0")
    assert lost(report) == "2 faces; normals; the properties s t red green blue; materials; lines and points"
    assert Path("out.xyz").read_text() == "0.1 0 0\n1.1 0 0\n1.1 1 0\n0.1 1 0\n5.1 5 5\n"


@pytest.mark.parametrize("text", [False, True])
def test_ply_to_obj_keeps_colours_normals_and_texture_with_its_faces_first(vexform, text):
    fields = [(name, "f4") for name in ("x", "y", "z", "nx", "ny", "nz", "u", "v", "quality")]
    vertices = np.array(
        [(x, y, 0, 0, 0, 1, x, 0.25, 7, 255, 51, 0) for x, y in ((0, 0), (1, 0), (0, 1))],
        fields + [(name, "u1") for name in ("red", "green", "blue")],
    )
    faces = np.array([([0, 1, 2], 4)], [("vertex_indices", "i4", 3), ("flags", "u1")])
    PlyData([PlyElement.describe(faces, "face"), PlyElement.describe(vertices, "vertex")], text=text).write(
        "in.ply"
    )
    assert (
        lost(vexform.json("apply", "in.ply", "out.obj", "-t", "scale 2"))
        == "the properties quality; the faces' 'flags'"
    )
    assert Path("out.obj").read_text().splitlines()[1:] == [
        *(f"v {place} 0 1 0.2 0" for place in ("0 0", "2 0", "0 2")),
        *("vt 0 0.25", "vt 1 0.25", "vt 0 0.25"),
        *["vn 0 0 1"] * 3,
        "f 1/1/1 2/2/2 3/3/3",
    ]


def test_a_huge_concave_polygon_stays_one_in_ply_and_is_split_truly_for_stl(vexform):
    angles = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    star = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * np.tile([[1], [0.5]], (300, 1))
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in star.tolist())
    Path("in.obj").write_text(f"{text}f {' '.join(map(str, range(1, 601)))}\n")
    for output in ("out.ply", "out.stl"):
        vexform.run("apply", "in.obj", output, "-t", "")
    assert PlyData.read("out.ply")["face"]["vertex_indices"][0].tolist() == list(range(600))
    area = judges.trimesh.load("out.stl", process=False).area
    assert area == pytest.approx(600 * 0.25 * np.sin(2 * np.pi / 600), rel=1e-4)


def test_a_large_cloud_is_culled_widened_and_keeps_its_columns(vexform, server):
    cloud = np.random.default_rng(1).uniform(-1, 1, (200_000, 4)).astype("f4")
    np.save("in.npy", np.asfortranarray(cloud))
    options = ["-t", "translate 500000 0 0", "--columns", "x,y,z,intensity", "--server", server]
    report = vexform.json("apply", "in.npy", "out.ply", *options, "--cull", "--box", "0,0,-inf,inf,inf,inf")
    kept = cloud[cloud[:, 1] >= 0] + np.array([500000.0, 0, 0, 0])
    assert (report["widened"], report["culled"]) == (True, len(cloud) - len(kept))
    vertices = PlyData.read("out.ply")["vertex"].data
    assert np.array_equal(np.column_stack([vertices[name] for name in vertices.dtype.names]), kept)
    for name, read in (("back.npy", np.load), ("back.xyz", np.loadtxt)):
        assert lost(vexform.json("apply", "out.ply", name, "-t", "")) == "the properties intensity"
        np.testing.assert_allclose(read(name), kept[:, :3], rtol=1e-14)
    assert "no faces" in vexform.error("apply", "out.ply", "out.stl", "-t", "center")
    assert "one of .ply, .npy, .obj, .stl, .xyz" in vexform.error(
        "apply", "out.ply", "out.glb", "-t", "", status=2
    )


def test_map_coordinates_are_not_rounded_into_stl(vexform):
    Path("in.obj").write_text("v 500000.001 0 0\nv 500001 0 0\nv 500000 1 0\nf 1 2 3\n")
    assert "precision would be lost" in vexform.error("apply", "in.obj", "out.stl", "-t", "")
    vexform.run("apply", "in.obj", "out.stl", "-t", "translate -500000 0 0")
    assert judges.facets_of("out.stl")[0].tolist()[0].tolist() == [0, 0, 1]
