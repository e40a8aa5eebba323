"""Runs each libFuzzer target from seeds of the project's own: briefly, or for VEXFORM_FUZZ_SECONDS."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

SECONDS = os.environ.get("VEXFORM_FUZZ_SECONDS")
SPECIMENS = Path(__file__).parents[1] / "specimens"

CHAINS = [
    "translate 1 2 3 | scale 1 2 -3 about center | rotate axis 1 2 3 0.5rad about 1 0 0 # a comment",
    "rotate euler zxy 1 2 3\nrotate intrinsic xyx 1, 2, 3 | rotate wxyz 1 2 3 4 | mirror plane 1 2 3",
    "shear zy 4 | units us-ft km | up y z",
    "inverse ( to-frame 3 2 1 2 1 0 0 1 0 0 1 2 | inverse ( scale 3 ) )",
    "look-at 4 3 5 1 0 -1 0 1 0 | perspective 50 2 1 99 zero-to-one | viewport 1 2 30 40",
    "fit sphere 1 | fit cube 2 | ground z | center centroid | translate 0 0 3 | pinhole 5 5 4 4",
    "matrix rows 1 0 0 0 0 1 0 0 0 0 1 0 1 2 3 1 projective | matrix2d columns 1 0 0 0 1 0 2 3 1",
]
MATRIX_FILES = ["Tr: 1 0 0 4 0 1 0 5 0 0 1 6\n", "\ufeffA title\r\n1,5;0;0\r\n0;1;0\r\n\r\n0;0;1e0\r\n"]


def fuzz(vexform, target, seeds, runs, **environment):
    corpus = Path("corpus")
    corpus.mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)
    length = f"-max_total_time={SECONDS}" if SECONDS else f"-runs={runs}"
    command = [vexform.path.with_name(target), corpus, length, "-timeout=20", "-rss_limit_mb=4096"]
    command += [f"-seed={0 if SECONDS else 1}", f"-artifact_prefix={vexform.path.parent}/"]
    if not SECONDS:
        command.append("-use_cmp=0")  # It would learn addresses, which differ from run to run.
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stderr[-6000:]
    assert len(list(corpus.iterdir())) > len(seeds), "it found no new path, so it is not instrumented"


def test_chains(vexform):
    fuzz(vexform, "chain_fuzzer", [text.encode() for text in CHAINS + MATRIX_FILES], 10_000)


def test_requests(vexform, generated):
    transforms, buffers = generated("transform_service_pb2"), generated("buffer_service_pb2")
    handle = {"handle": "H" * 32}
    steps = [{"rotate": {"axis": {"z": 1}, "angle": {"degrees": 90}}}, {"translate": {"x": 1}}]
    camera = {"text": "pinhole 5 5 4 4"}
    quantised = {"type": "SCALAR_TYPE_INT16", "scale": [1, 2, 3], "bias": [0, 1, 0], "big_endian": True}
    attributes = [
        {"role": "ROLE_XYZ", "input": quantised, "output": {"type": "SCALAR_TYPE_FLOAT64"}},
        {"role": "ROLE_NORMAL", "component_offsets": [8, 12, 16]},
    ]
    layout = {"stride": 24, "attributes": attributes}
    task = {"chain": {"steps": {"steps": steps}}, "layout": layout, "verify": "VERIFICATION_ALL"}
    data = np.arange(12, dtype="<f4").tobytes()
    stream = [{"task": task, "offset": 24, "data": data[:30]}, {"data": data[30:]}]
    parts = [{"chain": {"text": "mirror x | fit cube 1"}}, {"chain": camera}]
    box = {"box": {"min": {"x": -1}, "max": {"x": 9, "y": 9, "z": 9}}, "in_view": True}
    calls = {
        "Compose": [{"chain": {"composed": {"rows": np.eye(4).ravel().tolist()}}}],
        "Transform": [{"task": task, "data": data}],
        "Measure": [{"task": {"chain": parts[0]["chain"]}, "data": data}],
        "TransformStream": stream,
        "MeasureStream": stream,
        "Upload": [
            {"announcement": {"layout": layout, "vertices": 2, "triangles": 1}, "data": data},
            {"content": "CONTENT_TRIANGLES", "data": bytes(12)},
        ],
        "Download": [handle | {"vertices": {"first": 1, "count": 2}, "triangles": {"count": 1}}],
        "ListBuffers": [{"owner": "me"}],
        "TransformBuffer": [handle | {"batch": {"parts": parts[:1]}, "in_place_of_version": 1}],
        "DownloadTransformed": [handle | {"batch": {"parts": parts, "position_type": "SCALAR_TYPE_FLOAT64"}}],
        "MeasureBuffer": [handle | {"parts": [{"chain": camera, "range": {"first": 1, "count": 3}}]}],
        "Cull": [handle | {"chain": camera, "region": box}],
        "FindInside": [handle | {"chain": camera, "region": box}],
        "Draw": [handle | {"cameras": [camera], "size": {"width": 8, "height": 8}}],
    }
    seeds = []
    for name, requests in calls.items():
        message = getattr(transforms, f"{name}Request", None) or getattr(buffers, f"{name}Request")
        seeds.append(
            b"\n----\n".join([name.encode()] + [message(**one).SerializeToString() for one in requests])
        )
    fuzz(vexform, "request_fuzzer", seeds, 10_000)


def reader_of(path):
    return {".glb": ".gltf", ".laz": ".las", ".pts": ".csv"}.get(path.suffix, path.suffix)


@pytest.mark.parametrize("extension", sorted({reader_of(path) for path in SPECIMENS.iterdir()}))
def test_files(vexform, extension):
    seeds = [path.read_bytes() for path in sorted(SPECIMENS.iterdir()) if reader_of(path) == extension]
    made = {
        ".ply": [
            ("sphere",),
            ("cloud", "--normals"),
            ("sphere", "--ascii"),
            ("cloud", "--colors", "--ascii"),
        ],
        ".npy": [("sphere",)],
    }.get(extension, [])
    for shape, *options in made:
        vexform.run("generate", shape, f"seed{extension}", "-f", "-n", "12", *options)
        seeds.append(Path(f"seed{extension}").read_bytes())
    # When LASzip refuses its own record, it loses about 100 bytes that no call of its API can free.
    Path("leaks").write_text("leak:laszip_read_header\n")
    known = f"suppressions={Path('leaks').resolve()}"
    fuzz(vexform, "file_fuzzer", seeds, 1000, VEXFORM_FUZZ_FORMAT=extension, LSAN_OPTIONS=known)
