"""What a glTF file means besides its vertices: cameras, lights, visibility, colors, skins and extensions."""

import base64
import json
from pathlib import Path

import numpy as np
import pytest

TRIANGLE = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]])


def write_model(path="in.gltf", nodes=({"mesh": 0},), attributes=None, **members):
    arrays = {"POSITION": TRIANGLE} | (attributes or {})
    model = {"asset": {"version": "2.0"}, "scenes": [{"nodes": list(range(len(nodes)))}], "nodes": nodes}
    model["meshes"] = [{"primitives": [{"attributes": {name: index for index, name in enumerate(arrays)}}]}]
    for index, array in enumerate(arrays.values()):
        uri = "data:application/octet-stream;base64," + base64.b64encode(array.tobytes()).decode()
        model.setdefault("buffers", []).append({"byteLength": array.nbytes, "uri": uri})
        model.setdefault("bufferViews", []).append({"buffer": index, "byteLength": array.nbytes})
        accessor = {"bufferView": index, "count": len(array), "type": f"VEC{array.shape[1]}"}
        model.setdefault("accessors", []).append(
            accessor | {"componentType": 5126 if array.dtype == "f4" else 5121}
        )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(model | members))


def transform_model(vexform, chain, *options):
    vexform.run("apply", "in.gltf", "out.gltf", "-t", chain, *options)
    return json.loads(Path("out.gltf").read_text())


def convert_to_obj(vexform):
    vexform.run("apply", "in.gltf", "out.obj", "-t", "")
    lines = [line.split() for line in Path("out.obj").read_text().splitlines()]
    return {keyword: [line[1:] for line in lines if line[0] == keyword] for keyword in ("v", "f")}


@pytest.mark.parametrize("options", [[], ["--bake"]])
def test_the_distances_of_cameras_and_lights_are_scaled(vexform, options):
    cameras = [{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.5, "zfar": 100}}]
    cameras.append({"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 3, "znear": 0, "zfar": 9}})
    lights = {"KHR_lights_punctual": {"lights": [{"type": "point", "range": 10}]}}
    write_model(nodes=[{"mesh": 0}, {"camera": 0}], cameras=cameras, extensions=lights)
    model = transform_model(vexform, "units m mm", *options)
    assert model["cameras"][0]["perspective"] == {"yfov": 1, "znear": 500, "zfar": 100000}
    assert model["cameras"][1]["orthographic"] == {"xmag": 2000, "ymag": 3000, "znear": 0, "zfar": 9000}
    assert model["extensions"]["KHR_lights_punctual"]["lights"][0]["range"] == 10000


def test_a_mirrored_camera_stays_right_handed(vexform):
    write_model(
        nodes=[{"mesh": 0}, {"camera": 0, "translation": [1, 0, 5]}], cameras=[{"type": "perspective"}]
    )
    nodes = transform_model(vexform, "mirror z")["nodes"]
    (index,) = (index for index, node in enumerate(nodes) if "camera" in node)
    scale = np.ones(3)
    while index is not None:
        assert "rotation" not in nodes[index]
        scale *= nodes[index].get("scale", 1)
        index = next((parent for parent, node in enumerate(nodes) if index in node.get("children", [])), None)
    assert scale.tolist() == [-1, 1, -1]  # It looks along +z, with y up.


def test_an_invisible_node_counts_in_no_bounds_and_can_be_baked(vexform):
    hidden = {
        "mesh": 0,
        "translation": [100, 0, 0],
        "extensions": {"KHR_node_visibility": {"visible": False}},
    }
    write_model(nodes=[{"mesh": 0}, hidden], extensionsRequired=["KHR_node_visibility"])
    assert vexform.json("info", "in.gltf")["bounds"]["max"] == [1, 1, 0]
    assert len(transform_model(vexform, "scale 2", "--bake")["meshes"]) == 2


def test_meshes_with_no_scene_are_measured_and_baked(vexform):
    write_model(nodes=[], scenes=[])
    assert vexform.json("info", "in.gltf")["vertices"] == 3
    assert vexform.json("apply", "in.gltf", "out.gltf", "-t", "scale 2", "--bake")["vertices"] == 3
    assert vexform.json("info", "out.gltf")["bounds"]["max"] == [2, 2, 0]


def test_linear_colors_become_srgb(vexform):
    write_model(attributes={"COLOR_0": np.float32([[0.216, 0, 1]] * 3)})
    np.testing.assert_allclose(np.float64(convert_to_obj(vexform)["v"][0][3:]), [0.502, 0, 1], atol=1e-3)


def test_a_mirrored_skeleton_reverses_the_winding(vexform):
    attributes = {"JOINTS_0": np.zeros((3, 4), "u1"), "WEIGHTS_0": np.float32([[1, 0, 0, 0]] * 3)}
    write_model(
        nodes=[{"mesh": 0, "skin": 0}, {"scale": [-1, 1, 1]}], attributes=attributes, skins=[{"joints": [1]}]
    )
    mesh = convert_to_obj(vexform)
    a, b, c = np.float64(mesh["v"])[np.int64(mesh["f"][0]) - 1]
    assert np.cross(b - a, c - a).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("extension", "output", "options"),
    [
        ("KHR_gaussian_splatting", "out.ply", ["-t", ""]),
        ("KHR_gaussian_splatting", "out.gltf", ["-t", "mirror x"]),
        ("KHR_interactivity", "out.gltf", ["-t", "scale 2", "--bake"]),
        ("ACME_unheard_of", "out.gltf", ["-t", "scale 2", "--bake"]),
    ],
)
def test_an_extension_that_would_be_left_wrong_is_refused_by_name(vexform, extension, output, options):
    write_model(extensionsUsed=[extension])
    assert extension in vexform.error("apply", "in.gltf", output, *options)


def test_baking_too_many_instances_is_refused_before_any_is_copied(vexform):
    nodes = [{"mesh": 0, "translation": [index, 0, 0]} for index in range(10_000)]
    write_model(nodes=nodes, attributes={"POSITION": np.ones((30_000, 3), "f4")})
    assert "33554432 vertices" in vexform.error("apply", "in.gltf", "out.gltf", "-t", "scale 2", "--bake")


def test_a_batch_copies_a_texture_from_a_sibling_directory(vexform):
    write_model("in/models/a.gltf", images=[{"uri": "../textures/wood.png"}])
    Path("in/textures").mkdir()
    Path("in/textures/wood.png").write_text("pixels")
    vexform.run("batch", "in", "out", "-t", "scale 2")
    assert Path("out/textures/wood.png").read_text() == "pixels"
