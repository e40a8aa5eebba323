"""Device arrays from Python: vexform beside PyTorch and CuPy, where those are installed."""

import importlib
import importlib.util
from typing import Any

import vexform
from turns import Call, Calls, rates_in_turns

POINT_COUNT = 100_000_000
CHAIN = vexform.Chain("rotate axis 1 2 3 40 | translate 1 2 3")


def print_rates(title: str, calls: Calls, synchronize: Call) -> None:
    def add_synchronization(call: Call) -> Call:
        return lambda: (call(), synchronize())

    rates = rates_in_turns({name: add_synchronization(call) for name, call in calls.items()}, POINT_COUNT, 5)
    for name, rate in rates.items():
        print(
            f"{title}, {name}: {rate / 1e6:.0f} M points/s; vexform is {rates['vexform'] / rate:.2f}x",
            flush=True,
        )


def compare_with_torch(torch: Any) -> None:
    points, normals, output = (torch.rand(POINT_COUNT, 3, device="cuda") for _ in range(3))
    linear, translation = torch.rand(3, 3, device="cuda"), torch.rand(3, device="cuda")
    inverse = linear.inverse()

    # torch.compile fuses a broadcast sum into one kernel, and would pass a matmul to cuBLAS.
    def transform_points(p: Any) -> Any:
        return (p[:, None, :] * linear).sum(-1) + translation

    def transform_mesh_fused(p: Any, n: Any) -> Any:
        result = transform_points(p)
        rotated = (n[:, None, :] * inverse.T).sum(-1)
        return result, result.amin(0), result.amax(0), torch.nn.functional.normalize(rotated)

    def transform_mesh_eager() -> Any:
        bounds = torch.aminmax(torch.addmm(translation, points, linear.T), dim=0)
        return bounds, torch.nn.functional.normalize(normals @ inverse)

    compiled_points, compiled_mesh = torch.compile(transform_points), torch.compile(transform_mesh_fused)
    point_calls: Calls = {
        "vexform": lambda: vexform.transform(points, CHAIN, output),
        "torch.addmm": lambda: torch.addmm(translation, points, linear.T, out=output),
        "torch.compile": lambda: compiled_points(points),
    }
    print_rates("xyz", point_calls, torch.cuda.synchronize)
    mesh_calls: Calls = {
        "vexform": lambda: vexform.transform(points, CHAIN, normals=normals, report=True),
        "PyTorch": transform_mesh_eager,
        "torch.compile": lambda: compiled_mesh(points, normals),
    }
    print_rates("positions, normals and bounds", mesh_calls, torch.cuda.synchronize)


def compare_with_cupy(cupy: Any) -> None:
    points, linear, translation = (
        cupy.random.random(shape, "float32") for shape in [(POINT_COUNT, 3), (3, 3), (3,)]
    )
    calls: Calls = {
        "vexform": lambda: vexform.transform(points, CHAIN),
        "CuPy": lambda: points @ linear.T + translation,
    }
    print_rates("xyz", calls, cupy.cuda.Device().synchronize)


for module_name, compare in [("cupy", compare_with_cupy), ("torch", compare_with_torch)]:
    if importlib.util.find_spec(module_name) is None:
        print(f"{module_name} is not installed")
    else:
        compare(importlib.import_module(module_name))
