"""Reads the machine code and the PTX that nvcc put in the cuda library."""

import os
import re
from pathlib import Path

import pytest
from count_fp64 import count_fp64_instructions, disassemble_kernels, run_cuobjdump

BUILD = Path(os.environ["VEXFORM_BUILD"])
LIBRARY = BUILD / "kernels/libvexform_cuda.a"
ARCHITECTURES = [int(number) for number in re.findall(r"\d+", os.environ["VEXFORM_ARCHITECTURES"])]

# Patterns for mangled names. The template arguments are the arithmetic, input and output types.
FLOAT32_TILE_KERNEL = "NativeTileTransformI[fd]ff"
OWN_KERNEL = "TileTransform|TileMeasurement|points_kernel|triangles_kernel"


def select_kernels(kernels, pattern, expected_count):
    selected = {name: value for name, value in kernels.items() if re.search(pattern, name)}
    assert len(selected) == expected_count
    return selected.items()


@pytest.fixture(scope="module", params=ARCHITECTURES)
def architecture(request):
    return request.param


@pytest.fixture(scope="module")
def machine_code(architecture):
    return disassemble_kernels(LIBRARY, architecture)


def test_arithmetic_is_fused_only_where_written_and_never_flushed():
    parts = re.split(r"\.entry (\w+)", run_cuobjdump(LIBRARY, "-ptx"))
    kernels = dict(zip(parts[1::2], parts[2::2], strict=True))
    for name, ptx in select_kernels(kernels, OWN_KERNEL + "|TransformRecord|DeviceSelectSweep", 30):
        assert re.search(r"fma\.rn\.f(32|64)", ptx), name
        assert not re.search(r"\.ftz|\.approx|div\.full|\bmad\.(rn\.)?f", ptx), name
        # Without an explicit rounding mode, ptxas would be free to fuse these.
        assert not re.search(r"\b(add|sub|mul)\.f(32|64)", ptx), name


def test_tiles_move_16_bytes_at_a_time(machine_code, architecture):
    load = r"LDGSTS\S*\.128" if architecture >= 80 else r"LDG\S*\.128"
    for name, code in select_kernels(machine_code, "TileTransform|TileMeasurement", 14):
        assert re.search(load, code), name
        assert "Measurement" in name or re.search(r"STG\S*\.128", code), name


def test_float32_kernels_fit_in_64_registers_and_no_kernel_has_a_large_stack(architecture):
    report = run_cuobjdump(LIBRARY, "-res-usage", f"-arch=sm_{architecture}")
    rows = re.findall(r"Function (\w+):\s+REG:(\d+) STACK:(\d+)", report)
    usage = {name: (int(register_count), int(stack_bytes)) for name, register_count, stack_bytes in rows}
    for name, (register_count, stack_bytes) in select_kernels(
        usage, FLOAT32_TILE_KERNEL + "|points_kernel", 8
    ):
        assert register_count <= 64, name
        assert stack_bytes <= (8 if architecture < 100 else 40), name
    for name, (_, stack_bytes) in select_kernels(usage, OWN_KERNEL + "|TransformRecord", 27):
        assert stack_bytes <= 72, name


def test_the_z_buffer_reads_a_pixel_before_its_atomic_minimum(machine_code):
    for name, code in select_kernels(machine_code, "points_kernel|triangles_kernel", 4):
        assert re.search(r"LDG\S*\.64\.STRONG.*(RED|ATOM)G?\.E\.MIN\.64", code, flags=re.DOTALL), name


def test_fp64_instructions_for_each_point_on_sm_89():
    counts = count_fp64_instructions(BUILD / "tests/kernels/libfp64_probes.a")
    assert 12 <= counts["measure_point"] <= 32
    assert 12 <= counts["draw_point_on_image"] <= 24
    assert 15 <= counts["transform_point"] <= 20
    assert counts["transform_point_and_normal_in_float32"] == 0
