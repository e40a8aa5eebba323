"""Files as other programs write them, which a transform must neither refuse nor get wrong."""

import struct
from pathlib import Path

import laspy
import numpy as np
import pytest
from plyfile import PlyData
from test_batch import put, tree

ROTATE = ("-t", "rotate z 90")
PLY = "ply\nformat ascii 1.0\n{}element vertex {}\n"
PLY += "property float x\nproperty float y\nproperty float z\nend_header\n"
FACE = "element face 1\nproperty list uchar int vertex_indices\nend_"
STL = "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 0 0 1\n"
STL += "vertex {}\nend loop\nend facet\nendsolid\n"


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("remark.ply", PLY.format("Created by an exporter\n", 1) + "{}\n"),
        (
            "half.ply",
            PLY.format("", 1).replace("end_", "property half a\nproperty bool b\nend_") + "{} 0.5 1\n",
        ),
        ("spare.ply", PLY.format("", 1).replace("end_", FACE) + "{}\n3 0 0 0 255 0 0\n"),
        (
            "two_lines.ply",
            PLY.format("", 2).replace("end_", "property uchar red\nend_") + "{0} \n7 \n{0}\n8\n",
        ),
        ("spaces.stl", STL),
        ("texture_index.obj", "v {}\nvt 0 0\nf 1/1 1/2 1/3\n"),
        ("total.txt", "name x y z\nkerb {}\nTotal 1 2 3\n"),
        ("cloud.asc", "{}\n"),
    ],
)
def test_only_the_point_changes(vexform, name, template):
    put(name, template.format("1 2 3"))
    vexform.run("apply", name, f"out_{name}", *ROTATE)
    assert Path(f"out_{name}").read_text() == template.format("-2 1 3")


def test_an_stl_count_of_zero_is_taken_from_the_size(vexform):
    put("in.stl", bytes(84) + struct.pack("<12fH", 0, 0, 1, *range(9), 0) * 2)
    assert vexform.json("apply", "in.stl", "out.stl", *ROTATE)["faces"] == 2
    assert struct.unpack("<3fH", Path("out.stl").read_bytes()[-14:]) == (-7, 6, 8, 0)


def test_rows_that_end_in_a_list(vexform):
    put("in.txt", "5083 1.5 2.5 3.5 10 1 7\n17 4.5 5.5 6.5 10 1 8 2 3\n")
    vexform.run("apply", "in.txt", "out.txt", *ROTATE, "--columns", "id,x,y,z")
    assert Path("out.txt").read_text() == "5083 -2.5 1.5 3.5 10 1 7\n17 -5.5 4.5 6.5 10 1 8 2 3\n"


@pytest.mark.parametrize("width", [4, 5])
def test_a_raw_scan_of_ambiguous_size_is_identified_by_its_values(vexform, width):
    angle = np.linspace(0, 6, 1000)
    columns = [20 * np.cos(angle), 20 * np.sin(angle), angle - 3, angle / 6, np.arange(1000) % 32]
    np.column_stack(columns[:width]).astype("<f4").tofile("in.bin")
    assert vexform.json("info", "in.bin")["vertices"] == 1000


@pytest.mark.parametrize(
    "text",
    [
        "axisAlignment = 0 1 0 -5 -1 0 0 -2 0 0 1 -0.5 0 0 0 1\nwidth = 968\ntype = Office\n",
        "calib_time: 15-Mar-2012 11:37:16\nR: 0 1 0 -1 0 0 0 0 1\nT: -5 -2 -0.5\ndelta_f: 0 0\n",
    ],
)
def test_a_matrix_among_other_keys(vexform, text):
    put("meta.txt", text)
    put("in.xyz", "1 2 3\n")
    vexform.run("apply", "in.xyz", "out.xyz", "-t", "matrix file meta.txt")
    assert Path("out.xyz").read_text() == "-3 -3 2.5\n"


def test_a_key_selects_one_of_several_matrices(vexform):
    put("calib.txt", "P1: 1 0 0 0 0 1 0 0 0 0 1 0\nP2: 1 0 0 7 0 1 0 0 0 0 1 0\n")
    assert vexform.json("matrix", "matrix file calib.txt key P2")["rows"][0] == [1, 0, 0, 7]
    assert "key NAME" in vexform.error("matrix", "matrix file calib.txt", status=2)
    assert "no key 'P3'" in vexform.error("matrix", "matrix file calib.txt key P3", status=2)


def test_a_free_form_surface_is_not_lost_or_inverted_silently(vexform):
    put("in.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 0\ncstype bezier\ndeg 1 1\nsurf 0 1 0 1 1 2 3 4\nend\n")
    assert "free-form" in vexform.error("apply", "in.obj", "out.obj", "-t", "mirror x")
    assert "free-form" in vexform.json("apply", "in.obj", "out.ply", *ROTATE)["notes"][0]


def test_messages(vexform):
    put("stray.txt", "1.5 2.5 3.5\n" * 3 + "9.1\x160 5.5 6.5\n")
    assert "line 4" in vexform.error("info", "stray.txt")
    put("mesh.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert "mirrors" in vexform.json("apply", "mesh.obj", "out.obj", "-t", "scale -1")["notes"][0]
    put("empty.ply", PLY.format("", 0))
    assert vexform.json("apply", "empty.ply", "empty.obj", *ROTATE)["backend"] == "cpu"
    assert vexform.json("info", "empty.obj")["vertices"] == 0


def test_a_batch_copies_a_plys_texture_and_counts_what_it_skips(vexform):
    put("in/a.ply", PLY.format("comment TextureFile old wall.png\n", 1) + "1 2 3\n")
    for name in ("old wall.png", "b.fbx", "c.FBX"):
        put(f"in/{name}", "bytes")
    assert vexform.json("batch", "in", "out", *ROTATE)["notes"] == [
        "files of unknown formats were skipped: 2 .fbx"
    ]
    assert tree("out").keys() == {"a.ply", "old wall.png"}


QUARTER_TURN = "0.7071067811865476"


@pytest.mark.parametrize(
    ("poses", "options"),
    [
        ("#time [ns], p_R_x [m], p_R_y [m], p_R_z [m], q_w [], q_x, q_y, q_z\n5,10,0,0,H,0,0,H\n", []),
        ("t,p_x,p_y,p_z,q_w,q_x,q_y,q_z,v_x,v_y,v_z\n5,10,0,0,H,0,0,H,7,7,7\n", []),
        ("# timestamp tx ty tz qx qy qz qw\n5 10 0 0 0 0 H H\n", []),
        ("# Format: timestamp tx ty tz qx qy qz qw\n5 10 0 0 0 0 H H\n", []),
        ("QW;QX;QY;QZ;X;Y;Z\nH;0;0;H;10;0;0\n", []),
        ("10 0 0 H 0 0 H\n", ["--pose-columns", "x,y,z,qw,qx,qy,qz"]),
        ("0 0 1\n0 -1 0 10\n1 0 0 0\n0 0 1 0\n0 0 0 1\n", []),
    ],
)
def test_pose_columns_follow_their_names(vexform, poses, options):
    put("in/scan.xyz", "1 2 3\n")
    put("poses.txt", poses.replace("H", QUARTER_TURN))
    vexform.run("batch", "in", "out", "--poses", "poses.txt", *options)
    assert tree("out") == {"scan.xyz": "8 1 3\n"}


def test_a_pose_header_of_another_length_is_refused(vexform):
    put("in/scan.xyz", "1 2 3\n")
    put("poses.csv", ",x,y,z,qw,qx,qy,qz\n0,10,0,0,1,0,0,0\n")
    assert "--pose-columns" in vexform.error("batch", "in", "out", "--poses", "poses.csv")


def make_las(point_format=6):
    cloud = laspy.create(point_format=point_format)
    cloud.x, cloud.y, cloud.z = np.array([[1.0, 4], [2, 5], [3, 6]])
    return cloud


def test_no_record_keeps_a_dropped_coordinate_system(vexform):
    cloud = make_las()
    cloud.vlrs.extend(
        laspy.VLR(user, number, "", b"{}")
        for user, number in [("PDAL", 4225), ("LASF_Projection", 4224), ("PDAL", 12)]
    )
    cloud.write("in.las")
    vexform.run("apply", "in.las", "out.las", *ROTATE, "--crs", "drop")
    assert [vlr.record_id for vlr in laspy.read("out.las").vlrs] == [12]


def test_las_1_5_is_rewritten_like_1_4(vexform):
    make_las().write("in.las")
    data = bytearray(Path("in.las").read_bytes())
    data[375:375] = bytes(18)
    struct.pack_into("<HI", data, 94, 393, 393)
    data[25] = 5
    put("in.las", bytes(data))
    vexform.run("apply", "in.las", "out.las", *ROTATE)
    assert vexform.json("info", "out.las")["bounds"] == {"min": [-5, 1, 3], "max": [-2, 4, 6]}


def test_no_data_becomes_nan(vexform):
    cloud = make_las()
    cloud.add_extra_dim(
        laspy.ExtraBytesParams("heat", "u2", scales=np.array([0.01]), offsets=np.array([0.0]))
    )
    cloud.points.array["heat"] = [65535, 250]
    cloud.write("in.las")
    data = bytearray(Path("in.las").read_bytes())
    descriptor = data.index(b"heat") - 4
    data[descriptor + 3] |= 1
    struct.pack_into("<Q", data, descriptor + 40, 65535)
    put("in.las", bytes(data))
    vexform.run("apply", "in.las", "out.ply", *ROTATE)
    np.testing.assert_array_equal(PlyData.read("out.ply")["vertex"]["heat"], [np.nan, 2.5])


@pytest.mark.parametrize("full_scale", [255, 65535])
def test_colors_of_either_depth_reach_their_full_range(vexform, full_scale):
    cloud = make_las(7)
    cloud.red = [0, full_scale]
    cloud.write("in.las")
    vexform.run("apply", "in.las", "out.obj", *ROTATE)
    assert np.loadtxt("out.obj", usecols=4).tolist() == [0, 1]
