"""Chains as Python builds them."""

import doctest
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import vexform
from judges import RIGID
from vexform import Chain

CHAIN = Chain()


@pytest.mark.parametrize(
    ("built", "text"),
    [
        (
            CHAIN.translate(1, 2, 3).translate(np.array([0.1, 0, 1e-9])),
            "translate 1 2 3 | translate 0.1 0 1e-9",
        ),
        (CHAIN.scale(2).scale(1, 2, -3, about=(1, 1, 1)), "scale 2 | scale 1 2 -3 about 1 1 1"),
        (CHAIN.rotate("z", 30).rotate([1, 2, 3], np.float32(5)), "rotate z 30 | rotate axis 1 2 3 5"),
        (
            CHAIN.rotate_euler("zxy", 1, 2, 3).rotate_intrinsic("xyx", [4, 5, 6]),
            "rotate euler zxy 1 2 3 | rotate intrinsic xyx 4 5 6",
        ),
        (CHAIN.rotate_quaternion("xyzw", [1, 2, 3, 4]), "rotate wxyz 4 1 2 3"),
        (CHAIN.mirror("x").mirror([1, 1, 0]).shear("xy", 2), "mirror x | mirror plane 1 1 0 | shear xy 2"),
        (
            CHAIN.from_frame([1, 2, 3], *2 * np.eye(3)).to_frame([0, 0, 1], *np.eye(3)),
            "scale 2 | translate 1 2 2",
        ),
        (CHAIN.units("mm", "m").up("y", "z").inverse(), "rotate x -90 | units m mm"),
        (
            CHAIN.look_at([1, 2, 3], [0, 0, 0], [0, 0, 1]).perspective(50, 2, 1, 9, zero_to_one=True),
            "look-at 1 2 3 0 0 0 0 0 1 | perspective 50 2 1 9 zero-to-one",
        ),
        (CHAIN.ortho(-1, 2, -3, 4, 5, 6).viewport(0, 0, 8, 6), "ortho -1 2 -3 4 5 6 | viewport 0 0 8 6"),
        (CHAIN.frustum(-1, 2, -3, 4, 5, 6), "frustum -1 2 -3 4 5 6"),
        (CHAIN.pinhole(1, 2, 3, 4), "pinhole 1 2 3 4"),
        (CHAIN.camera(np.eye(3, 4)), "camera rows 1 0 0 0 0 1 0 0 0 0 1 0"),
        ("scale 2 # twice" | Chain("mirror x") | "translate 1 0 0", "scale -2 2 2 | translate 1 0 0"),
    ],
)
def test_methods_say_what_the_text_does(command, built, text):
    rows = command.json("matrix", text)["rows"]
    for chain in (built, Chain(str(built)), pickle.loads(pickle.dumps(built)) | "", built.compose()):
        np.testing.assert_allclose(chain.matrix, rows, 1e-15, 1e-15)


def test_measuring_steps():
    points = np.array([[1.0, 1, 1], [3, 5, 1], [2, 1, 4]])
    chain = CHAIN.center("centroid").scale(2, about="center").fit_sphere(3).fit_cube(2).center().ground("z")
    assert vexform.transform(points, chain).tolist() == pytest.approx(
        np.array([[-0.5, -1, 0], [0.5, 1, 0], [0, -1, 1.5]])
    )
    assert chain.measures
    with pytest.raises(vexform.ChainError, match="measure"):
        chain.compose()


def test_matrices_go_in_and_out_to_the_bit():
    assert np.array_equal(Chain(RIGID), RIGID)
    assert np.array_equal(Chain(RIGID[:3]).matrix, RIGID)
    assert np.array_equal(Chain(RIGID.T, projective=True).matrix, RIGID.T)
    composed = Chain(-np.eye(3)).compose()
    assert (composed.kind, composed.mirrors, composed.singular) == ("rigid", True, False)
    for matrix, message in [(RIGID.T, "transposed"), (np.eye(5), "shape"), (RIGID * np.nan, "nan")]:
        with pytest.raises(ValueError, match=message):
            Chain(matrix)


def test_an_error_has_the_commands_words(command):
    with pytest.raises(vexform.ChainError) as raised:
        Chain("scale 2 | rotate z ninety")
    assert f"vexform: {raised.value}\n" == command.error("matrix", "scale 2 | rotate z ninety", status=2)


def test_a_pickle_holds_the_numbers_of_a_matrix_file():
    np.savetxt("pose.txt", RIGID)
    pickled = pickle.dumps(Chain("matrix file pose.txt"))
    os.remove("pose.txt")
    assert np.array_equal(pickle.loads(pickled), RIGID)


def test_a_long_chain_is_built_step_by_step():
    chain = CHAIN
    for _ in range(20_000):
        chain |= "translate 1 0 0"
    assert chain.matrix[0, 3] == 20_000


def test_the_docstrings_examples():
    results = [doctest.testmod(module) for module in (vexform, vexform.chain)]
    assert all(result.attempted > 0 and result.failed == 0 for result in results)


def test_the_stub_names_what_the_module_has():
    stub = Path(vexform.__file__).with_name("_core.pyi").read_text()
    declared = {}
    exec("from __future__ import annotations\n" + stub, declared)
    for name in ("Sums", "Motion", "Resident", "Engine"):
        public = [
            {n for n in vars(kind) if not n.startswith("_")}
            for kind in (declared[name], getattr(vexform._core, name))
        ]
        assert public[0] == public[1]


def test_a_generated_client_can_lie_beside_the_package():
    os.makedirs("stock/vexform/v1")
    Path("stock/vexform/v1/chain_pb2.py").touch()
    subprocess.run(
        [sys.executable, "-c", "import vexform.v1.chain_pb2; vexform.Chain()"], cwd="stock", check=True
    )


def test_a_camera_is_never_lost():
    camera = vexform.Chain("pinhole 500 500 320 240")
    for same in (vexform.Chain(camera), camera.compose()):
        assert np.isnan(vexform.transform([1, 1, -2], same)).all()
    for use in (vexform.Chain, camera.__or__, lambda one: vexform.info("in.ply", one)):
        with pytest.raises(vexform.ChainError, match="with a camera"):
            use(camera.compose())


@pytest.mark.parametrize(
    "call",
    [
        vexform.transform,
        vexform.measure,
        vexform.resolve,
        lambda points, matrix: vexform.transform_many(points, [matrix]),
        lambda points, matrix: vexform.upload(points).transform(matrix),
    ],
)
def test_a_3_by_3_matrix_is_ambiguous_for_points_in_a_plane(call):
    matrix = [[1, 0, 5], [0, 1, 7], [0, 0, 1]]
    with pytest.raises(vexform.ChainError, match="matrix2d"):
        call([[1, 1]], matrix)
    call([[1, 1, 1]], matrix)
