"""The Python package beside NumPy, OpenCV, Open3D and the C++ client."""

import json
import os
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path

from processes import script
from rates import Case, Rates, run_benchmark
from wire import LARGE, tcp_servers

SIZES = (1000, 100_000, LARGE)


def measure(folder: Path, repetitions: int) -> Rates:
    """Those that cannot share a process take turns, each with a median of three."""
    samples: dict[Case, list[float]] = defaultdict(list)

    def time(row: str, work: str, points: int, rounds: int, env: dict[str, str]) -> None:
        command = script("python_calls.py", folder, work, points, rounds, open3d=work == "open3d")
        printed = subprocess.check_output(command, env=env)
        for who, rate in json.loads(printed).items():
            samples[Case(row, who, points)].append(rate)

    for points in SIZES:
        time("Python", "xyz", points, repetitions, dict(os.environ))
    for _ in range(3):
        for work in ("normals", "open3d"):
            time("Python, normals and bounds", work, LARGE, 3, dict(os.environ))
    with tcp_servers(folder, "127.0.0.1") as env:
        for _ in range(repetitions):
            for points in SIZES:
                time("Python, TCP", "remote", points, 3, env)
                native = run_benchmark(
                    [folder / "wire_bench", f"--benchmark_filter=^TCP/vexform/{points}/"], 3, env
                )
                samples[Case("Python, TCP", "C++", points)] += native.values()
    return {case: statistics.median(rates) for case, rates in samples.items()}
