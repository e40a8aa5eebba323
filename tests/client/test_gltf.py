"""glTF and GLB, judged by trimesh, Assimp, and the specification's rules worked in NumPy."""

import json
import shutil
from pathlib import Path

import judges
import numpy as np
import pytest
from gltf_model import TYPES, WIDTHS, Model, place
from judges import MIRROR, RIGID, UNEVEN, chain_of

CANNOT_BAKE = {
    "Fox.gltf": "the skin of node",
    "GpuInstancesMetadata.gltf": "EXT_mesh_gpu_instancing",
    "BoxMeshopt.glb": "EXT_meshopt_compression",
    "Box_Draco.glb": "KHR_draco_mesh_compression",
}


def assert_moved(source, result, matrix, weight=None):
    size = np.abs(judges.moved(Model(source).points(), matrix)).max()
    for before, after in zip(Model(source).parts(weight), Model(result).parts(weight), strict=True):
        expected = place(before, matrix)
        assert after.keys() == expected.keys()
        for key in expected.keys() - {"triangles"}:
            np.testing.assert_allclose(
                after[key], expected[key], atol=3e-6 * (size if key == "points" else 1), err_msg=key
            )
        if len(expected["triangles"]) > 0:
            judges.assert_same_surface(after["triangles"], expected["triangles"])


def assert_baked(path):
    model = Model(path)
    for number, world in model.worlds().items():
        assert "mesh" not in model.json["nodes"][number] or np.array_equal(world, np.eye(4))
    for primitive in (primitive for mesh in model.json["meshes"] for primitive in mesh["primitives"]):
        for attributes in (primitive["attributes"], *primitive.get("targets", [])):
            accessor, values = (
                model.json["accessors"][attributes["POSITION"]],
                model.read(attributes["POSITION"]),
            )
            assert [accessor["min"], accessor["max"]] == [
                values.min(axis=0).tolist(),
                values.max(axis=0).tolist(),
            ]


def sample_models(samples):
    paths = sorted(path for path in (samples / "gltf").rglob("*.gl*"))
    assert len(paths) >= 9
    return paths


def test_every_sample_takes_four_chains_in_new_root_nodes(vexform, samples):
    for path in sample_models(samples):
        compressed = path.name in ("BoxMeshopt.glb", "Box_Draco.glb")
        points = np.array([[-0.5] * 3, [0.5] * 3]) if compressed else Model(path).points()
        result = Path(path.stem, path.name)
        result.parent.mkdir()
        for chain, matrix in judges.four_chains(points):
            report = vexform.json("apply", path, result, "-f", "-t", chain)
            assert "new root nodes" in report["notes"][0]
            before, after = Model(path), Model(result)
            assert before.buffers == after.buffers
            assert after.json["nodes"][: len(before.json["nodes"])] == before.json["nodes"]
            assert {**after.json, "nodes": 0, "scenes": 0} == {**before.json, "nodes": 0, "scenes": 0}
            for number, world in before.worlds().items():
                np.testing.assert_allclose(
                    after.worlds()[number], matrix @ world, atol=1e-4 * np.abs(matrix @ world).max()
                )
            if not compressed:
                expected = judges.moved(points, matrix)
                np.testing.assert_allclose(
                    list(report["bounds"].values()),
                    [expected.min(0), expected.max(0)],
                    atol=1e-5 * np.abs(expected).max(),
                )
            # Assimp has no meshopt or instancing, and exports neither a skin nor points and lines.
            if path.name in ("Box_Draco.glb",) or path.name not in (*CANNOT_BAKE, "MeshPrimitiveModes.gltf"):
                judges.assert_same_surface(
                    judges.by_assimp(result),
                    judges.moved_triangles(judges.by_assimp(path), matrix),
                    oriented=False,
                )
    assert Path("Fox/Texture.png").read_bytes() == (samples / "gltf/Fox/Texture.png").read_bytes()


def test_every_sample_is_baked_or_refused_by_name(vexform, server, samples):
    for path in sample_models(samples):
        result = Path(path.name)
        if path.name in CANNOT_BAKE:
            assert CANNOT_BAKE[path.name] in vexform.error("apply", path, result, "--bake", "-t", "scale 2")
            continue
        for chain, matrix in judges.four_chains(Model(path).points()):
            vexform.run("apply", path, result, "-f", "--bake", "-t", chain, "--server", server, "--verify")
            assert_moved(path, result, matrix, weight=0.7)
            assert_baked(result)
            if "Sparse" not in path.name and "Modes" not in path.name:
                judges.assert_same_surface(
                    judges.by_trimesh(result), judges.moved_triangles(judges.by_trimesh(path), matrix)
                )


@pytest.mark.parametrize("name", ["BoxMeshopt.glb", "Box_Draco.glb"])
def test_compressed_boxes_are_decoded(vexform, samples, name):
    vexform.run("apply", samples / "gltf" / name, "box.ply", "-t", "")
    mesh = judges.trimesh.load("box.ply", process=False)
    np.testing.assert_allclose(np.abs(mesh.vertices), 0.5, atol=1e-4)
    assert (len(mesh.faces), mesh.volume) == (12, pytest.approx(1, abs=1e-3))
    np.testing.assert_allclose(mesh.vertex_normals[mesh.faces[:, 0]], mesh.face_normals, atol=0.02)


def write_model(path, arrays, **document):
    """Each array is an accessor, with a view of its own."""
    data, views, accessors = b"", [], []
    for array in arrays:
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": array.nbytes})
        kind = next(code for code, name in TYPES.items() if np.dtype(name) == array.dtype)
        shape = next(name for name, width in WIDTHS.items() if width == array[0].size)
        accessors.append(
            {"bufferView": len(accessors), "componentType": kind, "count": len(array), "type": shape}
        )
        data += array.tobytes() + bytes(-array.nbytes % 4)
    Path(path).with_suffix(".bin").write_bytes(data)
    buffers = [{"uri": Path(path).with_suffix(".bin").name, "byteLength": len(data)}]
    whole = {
        "asset": {"version": "2.0"},
        "buffers": buffers,
        "bufferViews": views,
        "accessors": accessors,
    } | document
    Path(path).write_text(json.dumps(whole, indent=2))
    return whole


def tangled(path="in.gltf", **changes):
    """One mesh in three places, one mirrored; every mode; a morph target; a camera and a marker."""
    random = np.random.default_rng(2)
    units = judges.turned(random.normal(size=(2, 6, 3)), np.eye(4))
    arrays = [
        random.normal(size=(6, 3)),
        units[0],
        np.column_stack([units[1], [1, -1] * 3]),
        *random.normal(size=(3, 6, 3)) / 4,
    ]
    arrays = [array.astype("<f4") for array in arrays] + [
        np.uint8([0, 1, 2, 3, 4, 5]),
        np.uint16([5, 3, 1, 0, 2]),
    ]
    names = {"POSITION": 0, "NORMAL": 1, "TANGENT": 2}
    target = {"POSITION": 3, "NORMAL": 4, "TANGENT": 5}
    primitives = [
        {"attributes": names, "mode": mode, "targets": [target], **indices}
        for mode in (0, 3, 4, 5, 6)
        for indices in ({}, {"indices": 6}, {"indices": 7})
    ]
    nodes = [
        {"name": "root", "children": [1, 2, 3], "scale": [1, 2, 3], "mesh": 0},
        {"mesh": 0, "rotation": [0.6, 0, 0, 0.8], "translation": [4, 0, 0], "weights": [0.25]},
        {"mesh": 0, "scale": [-1, 1, 1]},
        {"name": "eye", "camera": 0, "translation": [0, 0, 9]},
        {"name": "marker", "translation": [1, 1, 1]},
    ]
    document = {
        "meshes": [{"primitives": primitives}],
        "nodes": nodes,
        "scenes": [{"nodes": [0, 4]}, {"nodes": [4]}],
    }
    return write_model(path, arrays, **(document | {"cameras": [{"type": "perspective"}]} | changes))


@pytest.mark.parametrize("options", [[], ["--bake"]])
@pytest.mark.parametrize("matrix", [RIGID, UNEVEN, MIRROR])
def test_a_tangled_scene(vexform, matrix, options):
    tangled()
    vexform.run("apply", "in.gltf", "out.gltf", "-t", chain_of(matrix), *options)
    assert_moved("in.gltf", "out.gltf", matrix)
    assert_moved("in.gltf", "out.gltf", matrix, weight=0.7)
    for scene, node in ((0, 3), (0, 4), (1, 4)):
        np.testing.assert_allclose(
            Model("out.gltf").worlds(scene)[node], matrix @ Model("in.gltf").worlds(scene)[node], atol=1e-12
        )
    if options:
        assert_baked("out.gltf")
    points = Model("out.gltf").points()
    np.testing.assert_allclose(
        list(vexform.json("info", "out.gltf")["bounds"].values()), [points.min(0), points.max(0)], atol=1e-9
    )
    vexform.run("apply", "in.gltf", "out.stl", "-t", chain_of(matrix))
    triangles = np.concatenate([part["triangles"] for part in Model("out.gltf").parts()])
    judges.assert_same_surface(judges.by_trimesh("out.stl"), triangles)


def test_accessors_that_overlap_or_are_quantised_are_each_transformed_once(vexform):
    arrays = [
        np.arange(18, dtype="<f4").reshape(6, 3) ** 2,
        np.int16([[0, 0, 0, 0], [9, 0, 0, 0], [0, 9, 1, 0]]),
    ]
    meshes = [{"primitives": [{"attributes": {"POSITION": accessor}} for accessor in (0, 1, 2)]}]
    whole = write_model("in.gltf", arrays, meshes=meshes, nodes=[{"mesh": 0}], scenes=[{"nodes": [0]}])
    whole["accessors"].append(whole["accessors"][0] | {"byteOffset": 12, "count": 3})
    whole["accessors"][1] |= {"type": "VEC3", "normalized": True}
    whole["bufferViews"][1]["byteStride"] = 8
    Path("in.gltf").write_text(json.dumps(whole))
    shutil.copy("in.gltf", "original.gltf")
    vexform.run("apply", "in.gltf", "in.gltf", "--force", "--bake", "-t", "scale 3 2 1")
    assert_moved("original.gltf", "in.gltf", np.diag([3.0, 2, 1, 1]))


def test_the_json_keeps_its_spelling(vexform):
    text = '\ufeff{ "asset" : {"version":"2.0", "x": [1.50, "}\\""]},\r\n\t'
    text += '"scenes": [{"nodes": [ %s ]}], "nodes": [\r\n  {"scale": [1e0,1,1]}%s\r\n ] }\r\n'
    Path("in.gltf").write_bytes((text % ("0", "")).encode())
    vexform.run("apply", "in.gltf", "out.gltf", "-t", "translate 1 2 3")
    root = ',\r\n  {"children":[0],"name":"vexform 1","translation":[1.0,2.0,3.0]}'
    assert Path("out.gltf").read_bytes().decode() == text % ("1", root)


def test_no_buffer_of_another_model_is_replaced_or_taken_for_its_own(vexform):
    tangled()
    original = Path("in.bin").read_bytes()
    for _ in range(2):
        vexform.run("apply", "in.gltf", "in.gltf", "-f", "--bake", "-t", "scale 2")
    assert Path("in.bin").read_bytes() == original
    Path("a").mkdir()
    tangled("a/in.gltf")
    Path("a/in.bin").write_bytes(bytes(len(original)))
    shutil.copystat("in.bin", "a/in.bin")
    assert "in.bin exists" in vexform.error("apply", "a/in.gltf", "new.gltf", "-f", "-t", "scale 2")
    assert Path("in.bin").read_bytes() == original


def test_meshes_that_share_positions_have_only_those_that_they_index(vexform):
    points = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0], [100, 0, 0], [101, 0, 0], [100, 1, 1]])
    meshes = [{"primitives": [{"attributes": {"POSITION": 0}, "indices": indices}]} for indices in (1, 2)]
    nodes = [{"mesh": 0}, {"mesh": 1, "translation": [-100, 0, 0]}]
    write_model(
        "in.gltf",
        [points, np.uint8([0, 1, 2]), np.uint8([5, 3, 4])],
        meshes=meshes,
        nodes=nodes,
        scenes=[{"nodes": [0, 1]}],
    )
    info = vexform.json("info", "in.gltf")
    assert (info["vertices"], info["bounds"]) == (6, {"min": [0, 0, 0], "max": [1, 1, 1]})
    vexform.run("apply", "in.gltf", "out.stl", "-t", "")
    assert judges.facets_of("out.stl")["corners"][1].tolist() == [[0, 1, 1], [0, 0, 0], [1, 0, 0]]


def test_a_mirrored_skin_converts_right_side_out(vexform, samples):
    vexform.run("apply", samples / "gltf/Fox/Fox.gltf", "mirrored.gltf", "-t", "mirror x")
    vexform.run("apply", "mirrored.gltf", "out.stl", "-t", "")
    assert judges.trimesh.load("out.stl").volume > 0


def test_vertices_in_an_unknown_extension_take_new_roots_but_are_not_read_as_zeros(vexform):
    tangled(accessors=claiming(count=6), extensionsRequired=["VENDOR_packing"])
    assert "need the extension VENDOR_packing" in vexform.error("info", "in.gltf")
    assert vexform.json("apply", "in.gltf", "out.gltf", "-t", "scale 2")["bounds"] is None


def test_map_coordinates_are_exact_in_nodes_and_refused_for_baking(vexform):
    tangled()
    far = ["apply", "in.gltf", "out.gltf", "-t", "translate 500000 4500000 0"]
    assert "precision would be lost" in vexform.error(*far, "--bake")
    assert not Path("out.bin").exists()
    vexform.run(*far)
    np.testing.assert_allclose(
        Model("out.gltf").points() - [500000, 4500000, 0], Model("in.gltf").points(), atol=1e-8
    )


@pytest.mark.parametrize(
    "uri", ["../secret.bin", "%2e%2e/secret.bin", "link.bin", "http://127.0.0.1:9/a.bin", "{}", "file://{}"]
)
def test_no_file_outside_the_folder_is_read(vexform, uri):
    Path("model").mkdir()
    Path("out").mkdir()
    whole = tangled("model/in.gltf")
    shutil.copy("model/in.bin", "secret.bin")
    Path("model/link.bin").symlink_to("../secret.bin")
    uri = uri.format(Path("secret.bin").resolve())
    tangled("model/in.gltf", images=[{"uri": uri}])
    vexform.run("apply", "model/in.gltf", "out/a.gltf", "-t", "scale 2")
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.gltf", "in.bin"]
    tangled("model/in.gltf", buffers=[whole["buffers"][0] | {"uri": uri}])
    assert "not within the model's folder" in vexform.error("info", "model/in.gltf")


def claiming(**claims):
    return [{"componentType": 5126, "type": "VEC3", "count": 4_000_000_000} | claims] * 8


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"accessors": claiming(bufferView=0, count=10**8)}, "would end at byte|copies have over"),
        ({"accessors": claiming(count=10**8)}, "has no data|copies have over"),
        ({"accessors": claiming(bufferView=0)}, "4000000000|its scene claims|copies have over"),
        ({"nodes": [{"children": [1]}, {}, {"children": [3]}, {"children": [2]}, {}]}, "their own ancestors"),
        ({"scenes": [{"nodes": [9]}]}, "item 9 of 5 nodes"),
        ({"nodes": [{"scale": ["a", 1, 1]}] * 5}, "is not glTF"),
        ({"asset": {"version": "1.0"}}, "only glTF 2"),
        ({"buffers": [{"uri": "in.bin", "byteLength": 10**10}]}, "truncated"),
        ({"extras": json.loads("[" * 300 + "]" * 300)}, "nested more than 200"),
    ],
)
def test_a_bad_model_is_refused(vexform, changes, words):
    tangled(**changes)
    for arguments in (["info", "in.gltf"], ["apply", "in.gltf", "out.gltf", "--bake", "-t", "mirror x"]):
        error = vexform.error(*arguments)
        assert any(part in error for part in words.split("|"))


def test_an_animated_mesh_is_not_baked(vexform):
    tangled(
        animations=[{"channels": [{"sampler": 0, "target": {"node": 0, "path": "scale"}}], "samplers": []}]
    )
    assert "the animation that moves node 0 ('root')" in vexform.error(
        "apply", "in.gltf", "out.gltf", "--bake", "-t", ""
    )
