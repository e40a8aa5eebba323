"""An independent reader of glTF: the specification's rules, worked in NumPy."""

import base64
import json
import struct
from pathlib import Path

import judges
import numpy as np

TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


def compose(translation=(0, 0, 0), rotation=(0, 0, 0, 1), scale=(1, 1, 1), matrix=None, **_):
    if matrix is not None:
        columns = np.reshape(matrix, (4, 4))[:3, :3]
        gram = columns @ columns.T
        assert np.abs(gram - np.diag(np.diag(gram))).max() < 1e-4 * gram.max(), (
            "a node's matrix may not shear"
        )
        return np.reshape(matrix, (4, 4)).T
    *v, w = np.array(rotation) / np.linalg.norm(rotation)
    cross = np.cross(np.eye(3), v)
    return judges.affine((np.eye(3) + 2 * w * cross + 2 * cross @ cross) * scale, translation)


class Model:
    """What is not compressed."""

    def __init__(self, path):
        self.bytes = Path(path).read_bytes()
        chunk = b""
        text = self.bytes
        if text.startswith(b"glTF"):
            total, length = struct.unpack_from("<II", text, 8)
            assert (total, length % 4, total % 4) == (len(text), 0, 0)
            text, chunk = text[20 : 20 + length], text[28 + length :]
        self.json = json.loads(text)
        self.buffers = []
        for uri in (buffer.get("uri") for buffer in self.json.get("buffers", [])):
            inline = uri and uri.startswith("data:")
            self.buffers.append(
                base64.b64decode(uri.split(",")[1])
                if inline
                else Path(path).with_name(uri).read_bytes()
                if uri
                else chunk
            )

    def view(self, source, kind, count, width):
        view = self.json["bufferViews"][source["bufferView"]]
        dtype = np.dtype(TYPES[kind])
        start = view.get("byteOffset", 0)
        strides = (view.get("byteStride", width * dtype.itemsize), dtype.itemsize)
        data = self.buffers[view["buffer"]][start : start + view["byteLength"]]
        return np.ndarray((count, width), dtype, data, source.get("byteOffset", 0), strides).astype(float)

    def read(self, index):
        accessor = self.json["accessors"][index]
        kind, count, width = accessor["componentType"], accessor["count"], WIDTHS[accessor["type"]]
        values = (
            self.view(accessor, kind, count, width) if "bufferView" in accessor else np.zeros((count, width))
        )
        if sparse := accessor.get("sparse"):
            where = self.view(sparse["indices"], sparse["indices"]["componentType"], sparse["count"], 1)
            values[where.astype(int).ravel()] = self.view(sparse["values"], kind, sparse["count"], width)
        return values / np.iinfo(TYPES[kind]).max if accessor.get("normalized") else values

    def worlds(self, scene=None):
        found = {}
        waiting = [
            (node, np.eye(4)) for node in self.json["scenes"][scene or self.json.get("scene", 0)]["nodes"]
        ]
        while waiting:
            number, above = waiting.pop()
            node = self.json["nodes"][number]
            assert number not in found
            found[number] = above @ compose(**node)
            waiting += [(child, found[number]) for child in node.get("children", [])]
        return found

    def parts(self, weight=None):
        """For each primitive of each node: its positions, normals, tangents and triangles, in the world."""
        worlds = self.worlds()
        for number, world in sorted(worlds.items()):
            node = self.json["nodes"][number]
            mesh = self.json["meshes"][node["mesh"]] if "mesh" in node else {"primitives": []}
            instances = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
            tables = {name.lower(): self.read(index) for name, index in instances.items() if name[0] != "_"}
            matrices = [
                world @ compose(**dict(zip(tables, row, strict=True)))
                for row in zip(*tables.values(), strict=True)
            ] or [world]
            for primitive in mesh["primitives"]:
                values = {name: self.read(index) for name, index in primitive["attributes"].items()}
                for t, target in enumerate(primitive.get("targets", [])):
                    for name, index in target.items():
                        values[name][:, :3] += self.read(index) * (
                            weight or node.get("weights", mesh.get("weights", [0] * 9))[t]
                        )
                if "skin" in node:
                    skin = self.json["skins"][node["skin"]]
                    binds = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
                    joints = np.array([worlds[joint] for joint in skin["joints"]]) @ binds
                    blends = np.einsum(
                        "vj,vjab->vab", values["WEIGHTS_0"], joints[values["JOINTS_0"].astype(int)]
                    )
                    values["POSITION"] = (
                        np.einsum("vab,vb->va", blends[:, :3, :3], values["POSITION"]) + blends[:, :3, 3]
                    )
                    matrices = [np.eye(4)]
                yield from (place(self.part(primitive, values), matrix) for matrix in matrices)

    def part(self, primitive, values):
        points = values["POSITION"]
        i = (
            self.read(primitive["indices"]).astype(int).ravel()
            if "indices" in primitive
            else range(len(points))
        )
        corners = {
            4: [(i[k], i[k + 1], i[k + 2]) for k in range(0, len(i) - 2, 3)],
            5: [(i[k], i[k + 1 + k % 2], i[k + 2 - k % 2]) for k in range(len(i) - 2)],
            6: [(i[k + 1], i[k + 2], i[0]) for k in range(len(i) - 2)],
        }.get(primitive.get("mode", 4), [])
        triangles = points[np.array([c for c in corners if len(set(c)) == 3], int).reshape(-1, 3)]
        return {
            "points": points,
            "triangles": triangles,
            **{key: values[key] for key in ("NORMAL", "TANGENT") if key in values},
        }

    def points(self):
        return np.concatenate([part["points"] for part in self.parts()])


def place(part, matrix):
    placed = {
        "points": judges.moved(part["points"], matrix),
        "triangles": judges.moved_triangles(part["triangles"], matrix),
    }
    if "NORMAL" in part:
        placed["NORMAL"] = judges.turned(part["NORMAL"], matrix)
    if "TANGENT" in part:
        along = judges.turned(part["TANGENT"][:, :3] @ matrix[:3, :3].T, np.eye(4))
        placed["TANGENT"] = np.column_stack([along, part["TANGENT"][:, 3] * np.sign(np.linalg.det(matrix))])
    return placed
