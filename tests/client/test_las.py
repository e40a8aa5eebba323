"""LAS and LAZ, judged by laspy with lazrs, which shares no code with LASzip."""

import os
import struct
import subprocess
import time
from pathlib import Path

import laspy
import numpy as np
import pytest
from judges import RIGID, SCAN_CHAINS, affine, chain_of, moved, turned
from laspy.vlrs.known import WktCoordinateSystemVlr
from laspy.vlrs.vlrlist import VLRList
from plyfile import PlyData

GEOMETRY = {"X", "Y", "Z", "x_t", "y_t", "z_t"}
UTM = 'PROJCS["WGS 84 / UTM zone 32N",GEOGCS["WGS 84"],UNIT["metre",1]]'
DEGREES = 'GEOGCS["WGS 84",UNIT["degree",0.0174532925199433]]'


def skip_without_laz(vexform, *paths):
    if any(str(path).endswith(".laz") for path in paths):
        libraries = subprocess.check_output(["ldd", vexform.path], text=True)
        if "laszip" not in libraries:
            pytest.skip("this build has no LASzip")


def scan(points, point_format=1, version=None, scales=(0.001,) * 3, offsets=(0, 0, 0), wkt=None, extra=()):
    """With random bytes in every other field."""
    header = laspy.LasHeader(point_format=point_format, version=version)
    header.scales, header.offsets = np.array(scales), np.array(offsets, float)
    header.add_extra_dims([laspy.ExtraBytesParams(*field) for field in extra])
    if wkt:
        header.vlrs.append(WktCoordinateSystemVlr(wkt))
    random = np.random.default_rng(1)
    dtype = header.point_format.dtype()
    records = random.integers(0, 256, len(points) * dtype.itemsize, np.uint8).view(dtype)
    for name in dtype.names:
        if dtype[name].kind == "f":
            records[name] = random.normal(size=len(points))
    las = laspy.LasData(header, laspy.PackedPointRecord(records, header.point_format))
    las.x, las.y, las.z = np.reshape(points, (-1, 3)).T
    return las


def cloud(count, low=-50, high=50):
    return np.random.default_rng(2).uniform(low, high, (count, 3))


def records_of(las):
    own = ("laszip encoded", "copc", "LASF_Projection", "liblas")
    return [
        (vlr.user_id, vlr.record_id, vlr.record_data_bytes())
        for vlr in [*las.vlrs, *(las.evlrs or [])]
        if vlr.user_id not in own
    ]


def has_crs(path):
    las = laspy.read(path)
    return any(vlr.user_id in ("LASF_Projection", "liblas") for vlr in [*las.vlrs, *(las.evlrs or [])])


def assert_moved(before, after, matrix, kept=slice(None)):
    header = after.header
    expected = moved(before.xyz, matrix)[kept]
    assert (np.abs(after.xyz - expected) <= 0.5001 * header.scales + 4e-16 * np.abs(expected)).all()
    np.testing.assert_allclose([header.mins, header.maxs], [after.xyz.min(0), after.xyz.max(0)], 1e-15, 1e-9)
    assert (header.version, header.point_format) == (before.header.version, before.header.point_format)
    for name in set(before.points.array.dtype.names) - GEOMETRY:
        assert after.points.array[name].tobytes() == before.points.array[name][kept].tobytes(), name
    if "x_t" in before.points.array.dtype.names:
        waves = [np.column_stack([las.x_t, las.y_t, las.z_t]) for las in (before, after)]
        turned_waves = (waves[0] @ matrix[:3, :3].T)[kept]
        np.testing.assert_allclose(waves[1], turned_waves, 0, 2e-7 * np.abs(turned_waves).max())
    assert records_of(after) == records_of(before)
    assert header.extra_vlr_bytes == before.header.extra_vlr_bytes


def test_the_samples(vexform, samples):
    paths = sorted((samples / "las").iterdir())
    skip_without_laz(vexform, *paths)
    assert len(paths) >= 7
    for path in paths:
        before = laspy.read(path)
        assert vexform.json("info", path)["bounds"]["min"] == pytest.approx(before.xyz.min(0), abs=1e-8)
        for name, matrix in SCAN_CHAINS.items():
            output = name + path.suffix
            vexform.run("apply", path, output, "-f", "-t", chain_of(matrix))
            assert_moved(before, laspy.read(output), matrix)
        assert laspy.read("units" + path.suffix).header.scales == pytest.approx(before.header.scales * 0.3048)
        back = ["back" + path.suffix, "-f", "-t", f"inverse ( {chain_of(SCAN_CHAINS['map'])} )"]
        vexform.run("apply", "map" + path.suffix, *back)
        assert np.abs(laspy.read(back[0]).xyz - before.xyz).max() < 1e-8


def test_waveforms_and_extended_records_keep_their_bytes_and_are_found(vexform, samples):
    source = (samples / "las/simple1_3.las").read_bytes()
    vexform.run("apply", samples / "las/simple1_3.las", "out.las", "-t", "scale 2")
    output = Path("out.las").read_bytes()
    assert len(output) < len(source)  # Its coordinate system is gone.
    starts = [struct.unpack_from("<Q", data, 227)[0] for data in (source, output)]
    assert output[starts[1] :] == source[starts[0] :] != b""


@pytest.mark.parametrize("suffixes", [(".las", ".las"), (".laz", ".laz"), (".las", ".laz"), (".laz", ".las")])
def test_every_point_format(vexform, server, suffixes):
    skip_without_laz(vexform, *suffixes)
    source, output = "in" + suffixes[0], "out" + suffixes[1]
    for point_format in range(11):
        las = scan(cloud(300), point_format, extra=[("depth", "f8"), ("three", "3u2")])
        las.vlrs.append(laspy.VLR("maker", 7, "", b"\0settings"))
        if point_format >= 6:
            las.evlrs = VLRList([laspy.VLR("maker", 8, "", b"log" * 30_000)])
        las.write(source)
        vexform.run(
            "apply", source, output, "-f", "-t", chain_of(RIGID), *["--server", server] * (point_format == 4)
        )
        after = laspy.read(output)
        assert_moved(laspy.read(source), after, RIGID)
        assert after.header.are_points_compressed == (suffixes[1] == ".laz")
        assert after.header.scales.tolist() == [0.001] * 3


@pytest.mark.parametrize("minor", [0, 1])
def test_old_versions_keep_all_but_their_geometry(vexform, minor):
    scan(cloud(5), version="1.1").write("in.las")
    data = bytearray(Path("in.las").read_bytes())
    data[25] = minor
    data[227:227] = b"\xdd\xcc"
    struct.pack_into("<I", data, 96, 229)
    Path("in.las").write_bytes(data + bytes(7))
    vexform.run("apply", "in.las", "moved.las", "-t", "translate 1 2 3")
    vexform.run("apply", "moved.las", "back.las", "-t", "translate -1 -2 -3")
    assert Path("moved.las").read_bytes() != Path("back.las").read_bytes()
    back = Path("back.las").read_bytes()
    assert back[:179] + back[227:] == data[:179] + data[227:] + bytes(7)


@pytest.mark.parametrize(("point_format", "count"), [(1, 100_000), (6, 120_001), (6, 0)])
def test_many_chunks_and_none(vexform, point_format, count):
    skip_without_laz(vexform, ".laz")
    scan(cloud(count), point_format).write("in.laz")
    vexform.run("apply", "in.laz", "out.laz", "-t", chain_of(RIGID))
    assert vexform.json("info", "out.laz")["vertices"] == len(laspy.read("out.laz")) == count
    if count:
        # The parallel reader goes by the table of chunks.
        assert_moved(
            laspy.read("in.laz"), laspy.read("out.laz", laz_backend=laspy.LazBackend.LazrsParallel), RIGID
        )


@pytest.mark.parametrize(
    ("source", "output"), [("in.las", "out.las"), ("in.laz", "out.laz"), ("in.las", "out.laz")]
)
def test_culling_counts_what_is_left(vexform, source, output):
    skip_without_laz(vexform, source, output)
    scan(cloud(120_000), 1 if output == "out.las" else 7).write(source)
    vexform.run("apply", source, output, "-t", "scale 2", "--cull", "--box", "-20.0005,-200,-200,200,200,200")
    before, after = laspy.read(source), laspy.read(output)
    assert_moved(before, after, affine(2 * np.eye(3)), before.xyz[:, 0] * 2 > -20.0005)
    assert (
        after.header.number_of_points_by_return[:5].tolist() == np.bincount(after.return_number)[1:6].tolist()
    )


def test_offsets_change_only_where_they_must(vexform):
    points = cloud(3000)
    scan(points, offsets=(10, 20, 30)).write("in.las")

    def header_after(chain, *options):
        vexform.run("apply", "in.las", "out.las", "-f", "-t", chain, *options)
        rows = np.array(vexform.json("matrix", chain)["rows"])
        assert_moved(laspy.read("in.las"), laspy.read("out.las"), rows)
        return laspy.read("out.las").header

    assert header_after("rotate z 30 | translate 5 6 7").offsets.tolist() == [10, 20, 30]
    assert header_after("translate 500000 4500000 0").offsets.tolist() == [10, 4500000, 30]
    assert header_after("translate 0.0004 0 0").offsets == pytest.approx([10.0004, 20, 30], abs=1e-12)
    assert header_after("units m mm").scales.tolist() == [1, 1, 1]
    assert header_after("scale 1.0004").scales.tolist() == [0.001] * 3

    points[-1] = 2_000_000  # Far from all that a sample would see.
    scan(points).write("in.las")
    assert header_after("translate 1000000 0 0").offsets[0] > 1e6
    points[-2] = -2_000_000
    scan(points).write("in.las")
    assert "precision would be lost: x needs steps" in vexform.error(
        "apply", "in.las", "no.las", "-t", "rotate z -45"
    )
    assert header_after("rotate z -45", "--precision", "keep").scales.tolist() == [0.002, 0.001, 0.001]


def test_a_rotation_takes_the_finer_scale_along(vexform):
    scan(cloud(50), scales=(0.01, 0.01, 0.0001)).write("in.las")
    for chain, scales in [("rotate x 90", [0.01, 0.0001, 0.01]), ("rotate x 0.1", [0.01, 0.01, 0.0001])]:
        vexform.run("apply", "in.las", "out.las", "-f", "-t", chain)
        assert laspy.read("out.las").header.scales.tolist() == scales


def test_a_camera_gives_pixels(vexform):
    scan(cloud(500, 1, 9)).write("in.las")
    vexform.run("apply", "in.las", "out.las", "-t", "pinhole 100 100 50 50")
    points = laspy.read("in.las").xyz
    np.testing.assert_allclose(
        laspy.read("out.las").xyz[:, :2], 100 * points[:, :2] / points[:, 2:] + 50, atol=1e-3
    )


def test_georeferencing_is_confirmed_and_its_slips_are_noted(vexform):
    scan(cloud(500), 6).write("in.las")
    Path("utm.wkt").write_text(UTM)
    place = ["-t", "translate 500000 4500000 0", "--crs", "utm.wkt"]
    assert not vexform.json("apply", "in.las", "out.las", *place)["notes"]
    header, info = laspy.read("out.las").header, vexform.json("info", "out.las")
    assert (info["scale"], info["offset"]) == (list(header.scales), list(header.offsets))
    assert (vexform.json("info", "in.las")["crs"], info["crs"]) == ("none", UTM.split('"')[1])
    assert "--crs was not stored" in vexform.run("apply", "in.las", "out.ply", *place).stderr
    assert "projinfo" in vexform.error("apply", "in.las", "no.las", "-t", "", "--crs", "EPSG:32632", status=2)
    for chain, swings in [("rotate z 0.01", True), ("rotate z 0.01 about center", False)]:
        notes = vexform.json("apply", "out.las", "turned.las", "-f", "-t", chain)["notes"]
        assert any("moved the data by 790 units" in note for note in notes) == swings


def test_a_coordinate_system_stays_only_while_it_is_true(vexform):
    points = cloud(5000) + np.array([500000, 4500000, 0])
    scan(points, 6, offsets=points[0].round(), wkt=UTM).write("in.las")

    def keeps(chain, *options):
        notes = vexform.json("apply", "in.las", "out.las", "-f", "-t", chain, *options)["notes"]
        assert any("coordinate system was dropped" in note for note in notes) == (
            not has_crs("out.las") and not options
        )
        return has_crs("out.las")

    assert keeps("translate 999 0 0")
    assert keeps("rotate z 2 about center | scale 1.0009 about center")
    assert not keeps("translate 1001 0 0")
    assert not keeps("rotate z 2")
    assert not keeps("scale 1.002 about center")
    assert not keeps("scale -1 1 1 about center")
    assert keeps("scale 2", "--crs", "keep")
    assert not keeps("translate 1 0 0", "--crs", "drop")

    Path("other.wkt").write_text("\ufeff" + UTM.replace("32N", "33N") + "\r\n")
    assert keeps("scale 2", "--crs", "other.wkt")
    assert [vlr.string for vlr in laspy.read("out.las").vlrs] == [UTM.replace("32N", "33N")]
    Path("other.wkt").write_text("EPSG:32633")
    assert "not WKT" in vexform.error("apply", "in.las", "no.las", "-t", "", "--crs", "other.wkt", status=2)

    points[-1, 0] += 100_000  # It moves the centre, and no sample would see it.
    scan(points, 6, offsets=points[0].round(), wkt=UTM).write("in.las")
    assert not keeps("rotate z 2 about 500000 4500000 0")
    assert keeps("rotate z 2 about center")


@pytest.mark.parametrize("wkt", [DEGREES, None])
def test_degrees_are_not_rotated_unasked(vexform, wkt):
    scan(cloud(10, 8, 9), 6, scales=(1e-7, 1e-7, 0.01), wkt=wkt).write("in.las")
    assert "degrees" in vexform.error("apply", "in.las", "out.las", "-t", "rotate z 1")
    assert "degrees" in vexform.error("apply", "in.las", "out.ply", "-t", "rotate z 180")
    vexform.run("apply", "in.las", "out.las", "-t", "translate 0 0 -47.1")
    vexform.run("apply", "in.las", "out.las", "-f", "-t", "rotate z 1", "--crs", "drop")


def test_normals_in_extra_bytes_turn(vexform):
    names = ["NormalZ", "NormalX", "NormalY"]
    scan(cloud(20), 6, extra=[(name, "f4") for name in names]).write("in.las")
    matrix = affine(np.diag([2, 1, 1]))
    vexform.run("apply", "in.las", "out.las", "-t", chain_of(matrix))
    before, after = (
        np.column_stack([laspy.read(path)[name] for name in sorted(names)]) for path in ("in.las", "out.las")
    )
    np.testing.assert_allclose(after, turned(before, matrix), atol=1e-6)


def test_normals_of_an_unknown_scale_are_refused_or_left_out(vexform):
    scan(cloud(20), 6, extra=[(name, "u4") for name in ("nx", "ny", "nz")]).write("in.las")
    assert "normals" in vexform.error("apply", "in.las", "out.las", "-t", "rotate x 90")
    assert (
        "normals of an unknown scale"
        in vexform.json("apply", "in.las", "out.ply", "-t", "rotate x 90")["notes"][0]
    )
    assert "nx" not in PlyData.read("out.ply")["vertex"].data.dtype.names


@pytest.mark.parametrize("point_format", [3, 8])
def test_conversion_takes_the_fields_along(vexform, point_format):
    las = scan(cloud(40) + 500000, point_format, extra=[("depth", "f4"), ("heat", "f4", "", [8.0], [0.5])])
    las.write("in.las")
    vexform.run("apply", "in.las", "out.ply", "-t", "translate 1 0 0")
    vertices = PlyData.read("out.ply")["vertex"]
    np.testing.assert_allclose(vertices["x"], las.xyz[:, 0] + 1, 0, 1e-9)
    for name in (
        "intensity",
        "return_number",
        "number_of_returns",
        "classification",
        "gps_time",
        "blue",
        "depth",
        "heat",
    ):
        assert vertices[name].tolist() == np.array(las[name]).tolist(), name


@pytest.mark.parametrize(
    ("name", "point_format"), [("in.las", 1), ("in.las", 6), ("in.laz", 1), ("in.laz", 6)]
)
def test_a_wrong_count_is_an_error(vexform, name, point_format):
    skip_without_laz(vexform, name)
    las = scan(cloud(100), point_format)
    if point_format == 6:
        las.evlrs = VLRList([laspy.VLR("maker", 8, "", bytes(500))])
    las.write(name)
    data = bytearray(Path(name).read_bytes())
    for count in (101, 99):
        struct.pack_into("<Q" if point_format == 6 else "<I", data, 247 if point_format == 6 else 107, count)
        Path(name).write_bytes(data)
        assert "points" in vexform.error("apply", name, "out" + name[-4:], "-t", "scale 2")
    assert os.listdir() == [name]


def test_a_file_above_4_gib_streams(vexform, sanitized):
    if sanitized:
        pytest.skip("it is too slow under a sanitizer")
    count, record = 2**32 // 30 + 1000, scan([[1, 2, 3]], 6)
    record.write("in.las")
    with open("in.las", "r+b") as file:
        file.seek(247)
        file.write(struct.pack("<Q", count))
        file.seek(375 + 30 * (count - 1))  # The rest is a hole, of points at the origin.
        file.write(record.points.array.tobytes())
    with subprocess.Popen(
        [vexform.path, "apply", "in.las", "out.las", "-q", "-t", "translate 1 1 1"]
    ) as process:
        peak = 0
        while process.poll() is None:
            peak = max([peak, *map(int, Path(f"/proc/{process.pid}/statm").read_text().split()[1:2])])
            time.sleep(0.05)
    with laspy.open("out.las") as reader:
        reader.seek(count - 2)
        last = reader.read_points(2)
    os.remove("out.las")
    assert list(last.z) == [1, 4]
    assert 0 < peak * os.sysconf("SC_PAGESIZE") < 100e6
