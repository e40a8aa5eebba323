"""OBJ, STL and OFF, judged by Assimp, trimesh and NumPy."""

import os
import re
import resource
import subprocess
from pathlib import Path

import judges
import numpy as np
import pytest
from judges import MIRROR, chain_of, facets_of

FLIP = "mirror x | translate 0 0 10"
NUMBER = rb"[ \t]+(\S+)"
GEOMETRY = re.compile(rb"(?m)^([ \t]*(?:v|vn|vertex|facet normal))" + NUMBER * 3)


def apply(vexform, name, text, chain=FLIP, *options):
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    output = Path(name).with_stem("out")
    vexform.run("apply", name, output, "-f", "-t", chain, *options)
    return output.read_bytes().decode()


def vectors(text, *keywords):
    found = [numbers for keyword, *numbers in GEOMETRY.findall(text) if keyword.strip() in keywords]
    return np.array(found, dtype=bytes).astype(float).reshape(-1, 3)


def assert_only_geometry_changed(source, result, matrix):
    before, after = source.read_bytes(), result.read_bytes()
    mirrors = np.linalg.det(matrix) < 0
    if source.suffix == ".off":
        changed = [
            (old.split(), new.split())
            for old, new in zip(before.splitlines(), after.splitlines(), strict=True)
            if old != new
        ]
        assert all(
            old[3:] == new[3:] or (mirrors and new == old[:2] + old[4:1:-1] + old[5:]) for old, new in changed
        )
    elif b"\0" in before:
        old, new = facets_of(source), facets_of(result)
        assert (before[:84], before[84 + old.nbytes :]) == (after[:84], after[84 + old.nbytes :])
        assert np.array_equal(old["word"], new["word"])
        np.testing.assert_allclose(new["normal"], judges.turned(old["normal"], matrix), atol=2e-7)
    else:
        normals = [vectors(text, b"vn", b"facet normal") for text in (before, after)]
        np.testing.assert_allclose(normals[1], judges.turned(normals[0], matrix), atol=2e-7)
        before, after = (GEOMETRY.sub(rb"\1", text) for text in (before, after))
        if mirrors:
            before, after = (re.sub(rb"\\\r?\n", b" ", text).splitlines() for text in (before, after))
            after = [line.split() for line in after]
            before = [w[:2] + w[:1:-1] if w[:1] == [b"f"] else w for w in map(bytes.split, before)]
        assert before == after


@pytest.mark.parametrize("folder", ["obj", "stl", "off"])
def test_every_sample_comes_through_four_chains(vexform, server, samples, folder):
    paths = [path for path in sorted((samples / folder).iterdir()) if path.suffix.lower() == f".{folder}"]
    assert paths
    for path in paths:
        # Both fail on a trailing byte. Assimp divides by a weight, exports lines and misses concave corners.
        readers = [
            reader
            for reader, failing in (
                (
                    judges.by_assimp,
                    {"HalfDonut.stl", "cube-vertex-w-component.obj", "testmixed.obj", "wallhole.obj"},
                ),
                (judges.by_trimesh, {"HalfDonut.stl"}),
            )
            if path.name not in failing
        ] or [lambda stl: facets_of(stl)["corners"].astype(float)]
        surfaces = [reader(path) for reader in readers]
        points = vectors(path.read_bytes(), b"v") if folder == "obj" else surfaces[-1].reshape(-1, 3)
        result = Path("out" + path.suffix)
        for chain, matrix in judges.four_chains(points):
            vexform.run("apply", path, result, "-f", "-t", chain)
            for reader, surface in zip(readers, surfaces, strict=True):
                judges.assert_same_surface(reader(result), judges.moved_triangles(surface, matrix))
            assert_only_geometry_changed(path, result, matrix)
        vexform.run("apply", path, f"remote{path.suffix}", "-f", "-t", chain, "--server", server, "--verify")
        assert Path(f"remote{path.suffix}").read_bytes() == result.read_bytes()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_obj_keeps_all_but_its_geometry(vexform, end):
    lines = [
        ("\ufeff# from C:\\models\\", None),
        ("v 1 2.50 3 0.5", "v -1 2.50 13 0.5"),
        ("  V\t+4  5 6e0 1 0 0.25 # red", "  V\t-4  5 16 1 0 0.25 # red"),
        ("v 7 \\", "v -7 \\"),
        (" 8 9#note", " 8 19#note"),
        ("", None),
        ("v 0 0 0", "v 0 0 10"),
        ("vt 0.5 0.25", None),
        ("vn 0 0 0", None),
        ("vn 3 0 4", "vn -0.6 0 0.8"),
        ("vp 1 2 3", None),
        ("g v 1 2 3", None),
        ("f 1/1/1  2/1/2 \\", "f 1/1/1  4/1/-2 \\"),
        ("\t-2/-1/-1 4/1/-2 # a quad", "\t-2/-1/-1 2/1/2 # a quad"),
        ("f 1//1 00000002//2 3//1", "f 1//1 3//1 00000002//2"),
        ("l 1 2 3", None),
    ]
    expected = end.join(new or old for old, new in lines)
    assert apply(vexform, "in.obj", end.join(old for old, _ in lines)) == expected
    info = vexform.json("info", "in.obj")
    assert (info["vertices"], info["faces"], info["bounds"]["max"]) == (4, 2, [7, 8, 9])


def test_obj_in_many_blocks_with_negative_indices(vexform, server):
    points = np.random.default_rng(1).integers(-999, 999, (30_000, 3, 3))
    text = "".join(
        "".join(f"v {x} {y} {z}\n" for x, y, z in face) + "vn 1 0 0\nf -3//-1 \\\n-2//-1 -1//1\n"
        for face in points.tolist()
    )
    result = apply(vexform, "in.obj", text, FLIP, "--server", server)
    expected = points * [-1, 1, 1] + [0, 0, 10]
    assert np.array_equal(vectors(result.encode(), b"v"), expected.reshape(-1, 3))
    assert result.count("vn -1 0 0\nf -3//-1 \\\n-1//1 -2//-1\n") == len(points)
    vexform.run("apply", "out.obj", "out.stl", "-t", "")
    assert np.array_equal(facets_of("out.stl")["corners"], expected[:, [0, 2, 1]])


TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 0\nendloop\nendfacet\n"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("in.obj", "v 1 2\n", "line 1: the line has too few values"),
        ("in.obj", "# a\nv 1,5 2,5 3,5\n", "line 2: '1,5' is not a number; this format has decimal points"),
        ("in.obj", TRIANGLE + "v,1,2,3\n", "line 4"),
        ("in.obj", TRIANGLE + "f 1 2 4\n", "line 4: the index 4 is beyond the file's 3"),
        ("in.obj", TRIANGLE + "f 1 2 99999999999999999999999\n", "line 4: the index"),
        ("in.obj", TRIANGLE + "f 0 1 2\n", "'0' is not a corner"),
        ("in.obj", TRIANGLE + "f -1 -2 -4\n", "line 4: a negative index"),
        ("in.obj", TRIANGLE + "vt 0 0\nf 1/1 2/1 3", "truncated"),
        ("in.obj", TRIANGLE.encode("utf-16"), "UTF-16"),
        ("in.obj", b"\x64\x86\x05\x00\x00\x00.text", "not text"),
        ("in.obj", "ply\n", "no vertices"),
        ("in.stl", f"solid a\n{FACET}", "no 'endsolid'"),
        (
            "in.stl",
            f"solid a\n{FACET.replace('endloop', 'vertex 1 1 0')}endsolid",
            "line 7: 'vertex' is not 'endloop'",
        ),
        ("in.stl", f"solid a\n{FACET}endsolid".replace("\n", " "), "same line"),
        ("in.stl", bytes(80) + b"\xff\xff\xff\xff" + bytes(100), "2 of the 4294967295 facet"),
        ("in.stl", bytes(80) + b"\1" + bytes(103), "declares 1 facets, and it has room for exactly 2"),
        ("in.off", "OFF\n9000000000 9000000000 0\n0 0 0\n", "vertex 1 of the 9000000000"),
        ("in.off", "OFF\n1 1 0\n0 0 0\n3 0 0 1\n", "line 4 (a face): the index 1"),
        ("in.off", "OFF\n1 1 0\n0 0 0\n2000000000 0 0\n", "too few values"),
        ("in.off", "4OFF\n1 0 0\n0 0 0 1\n", "three dimensions"),
        ("in.off", "OFF BINARY\n", "binary OFF"),
    ],
)
def test_a_bad_file_is_named_with_its_place_and_cause(vexform, name, content, words):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    for arguments in (
        ["apply", name, "out" + name[2:], "-t", FLIP],
        ["apply", name, "out.stl", "-t", ""],
        ["info", name],
    ):
        error = vexform.error(*arguments)
        assert words in error or "a face refers to vertex" in error
        assert name in error
    assert [path.name for path in Path().iterdir()] == [name]


def test_round_map_coordinates_keep_their_millimetres_and_nan_its_spelling(vexform):
    text = "v 500000.124 4500000 12\nvn -1.#IND00 -1.#IND00 1.#QNAN\n"
    assert apply(vexform, "in.obj", text, "translate 0.049 0.049 0") == text.replace(
        ".124 4500000", ".173 4500000.049"
    )


def test_obj_takes_a_projective_chain_unless_it_has_normals(vexform):
    assert apply(vexform, "in.obj", "v 2 4 2\n", "pinhole 10 10 0 0") == "v 10 20 0.5\n"
    Path("in.obj").write_text("v 2 4 2\nvn 0 0 1\n")
    assert "projective" in vexform.error("apply", "in.obj", "new.obj", "-t", "pinhole 10 10 0 0")


def test_an_obj_in_another_folder_finds_its_materials_and_textures(vexform):
    for folder in ("in/model/maps", "in/shared", "out/deep"):
        Path(folder).mkdir(parents=True)
    library = "newmtl a\r\nmap_Kd -s 1 1 1 maps\\oak wood.png\r\nbump ../shared/b.png\r\nmap_Ks gone.png\r\n"
    files = {
        "model/my parts.mtl": library,
        "model/maps/oak wood.png": "oak",
        "shared/b.png": "b",
        "shared/c.mtl": "c",
    }
    for name, text in files.items():
        Path("in", name).write_bytes(text.encode())
    Path("in/model/a.obj").write_text("mtllib my parts.mtl\nmtllib ../shared/c.mtl\n" + TRIANGLE)
    notes = vexform.run("apply", "in/model/a.obj", "out/deep/b.obj", "-t", "scale 1").stderr
    assert "not there: 'gone.png'" in notes
    written = {str(path): path.read_bytes().decode() for path in Path("out").rglob("*") if path.is_file()}
    assert written == {
        "out/deep/b.obj": "mtllib my parts.mtl\nmtllib ../../in/shared/c.mtl\n" + TRIANGLE,
        "out/deep/my parts.mtl": library.replace("../shared", "../../in/shared"),
        "out/deep/maps/oak wood.png": "oak",
    }
    vexform.run("apply", "in/model/a.obj", "out/deep/c.obj", "-t", "scale 1")
    Path("out/deep/maps/oak wood.png").write_text("elm")
    assert "oak wood.png exists" in vexform.error(
        "apply", "in/model/a.obj", "out/deep/d.obj", "-t", "scale 1"
    )
    assert "oak wood.png exists" in vexform.error(
        "apply", "in/model/a.obj", "out/deep/d.obj", "-f", "-t", "scale 1"
    )
    assert not Path("out/deep/d.obj").exists()
    assert Path("out/deep/maps/oak wood.png").read_text() == "elm"
    vexform.run("apply", "in/model/a.obj", "out/deep/c.obj", "-f", "-t", "scale 1")
    assert Path("out/deep/maps/oak wood.png").read_text() == "oak"


def test_ascii_stl_keeps_its_layout(vexform):
    template = " SOLID é one\r\n\tFacet Normal {} 0 0 outer loop\r\n"
    template += " vertex {} 0 {}\r\nvertex\t{} 1.0 {}\r\nvertex  {} 2e0 {}\r\n"
    template += "endloop endfacet\r\nENDSOLID\r\n\r\nsolid\r\nendsolid two"
    result = apply(vexform, "in.stl", template.format(2, 1, 0, 2, 1, 3, 2))
    assert result == template.format(-1, -1, 10, -3, 12, -2, 11).replace("1.0", "@").replace(
        "2e0", "1.0"
    ).replace("@", "2e0")


def test_binary_stl_is_not_rounded_in_silence(vexform):
    vexform.run("generate", "sphere", "in.ply", "-n", "20k")
    vexform.run("apply", "in.ply", "in.stl", "-t", "")
    far = ["apply", "in.stl", "out.stl", "-t", "translate 500000 4500000 0"]
    assert "precision would be lost" in vexform.error(*far)
    assert "no float64" in vexform.error(*far, "--precision", "double", status=2)
    vexform.run(*far, "--precision", "keep")
    report = vexform.json("apply", "in.stl", "out.stl", "-f", "-t", chain_of(MIRROR))
    corners = facets_of("out.stl")["corners"]
    np.testing.assert_allclose(
        corners, judges.moved(facets_of("in.stl")["corners"], MIRROR)[:, [0, 2, 1]], atol=3e-7
    )
    assert report["bounds"] == {
        "min": corners.min(axis=(0, 1)).tolist(),
        "max": corners.max(axis=(0, 1)).tolist(),
    }


@pytest.mark.parametrize("header", ["NOFF\n3 1 0", "# title\n\nnoff 3 1", "NOFF3 1 0 # as in ModelNet"])
def test_off_turns_its_normals_and_keeps_the_colour_of_a_face(vexform, header):
    result = apply(
        vexform, "in.off", header + "\n1 0 0 1 0 0\n\n0 1 0 0 1 0 # b\n0 0 1 0 0 1\n3 0 1 2 255 0 128\n"
    )
    assert result == header + "\n-1 0 10 -1 0 0\n\n0 1 10 0 1 0 # b\n0 0 11 0 0 1\n3 0 2 1 255 0 128\n"


@pytest.mark.parametrize("name", ["in.obj", "in.stl", "in.off"])
def test_each_format_is_drawn(vexform, name):
    texts = {
        "in.obj": TRIANGLE + "f 1 2 3\n",
        "in.stl": f"solid\n{FACET}endsolid\n",
        "in.off": "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n",
    }
    Path(name).write_text(texts[name])
    vexform.run(
        "depth", name, "depth.npy", "-t", "translate 0 0 2 | pinhole 20 20 0.25 0.25", "--size", "12x12"
    )
    rows, columns = np.mgrid[:12, :12]
    assert np.array_equal(np.load("depth.npy"), 2 * ((rows > 0) & (columns > 0) & (rows + columns <= 10)))
    assert vexform.json("preview", name, "picture.png")["faces"] == 1


def test_a_large_obj_streams_in_little_memory(vexform, sanitized):
    with open("in.obj", "w") as file:
        for _ in range(8 if sanitized else 150):
            file.write("v 1.25 2.25 3.25\nvn 0 0 1\nf -1//1 -1//1 -1//1\n" * 22_000)
    limit = None if sanitized else lambda: resource.setrlimit(resource.RLIMIT_DATA, (100 << 20,) * 2)
    command = [
        "taskset",
        "-c",
        str(min(os.sched_getaffinity(0))),
        vexform.path,
        "apply",
        "in.obj",
        "out.obj",
        "-t",
        "scale 3",
    ]
    subprocess.run(command, check=True, preexec_fn=limit)
    assert Path("out.obj").stat().st_size == Path("in.obj").stat().st_size
