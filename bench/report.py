"""Runs the benchmarks, and sets each target beside what was measured.

usage: report.py BIN_FOLDER [PART...] [files ROW...]
"""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import files
import from_python
import wide
import wire
from file_jobs import JOBS
from processes import running, script
from rates import Case, Rates, run_benchmark, table

REPETITIONS = 11
FILE_REPETITIONS = 7

# The work, its size, who it is held against, and the least ratio to the fastest of them.
TARGETS = [
    ("xyz", 20_000_000, ["memcpy", "GLM", "Eigen", "OpenCV"], 1.2),
    ("projective", 20_000_000, ["OpenCV"], 3),
    ("in place", 20_000_000, ["bare loop"], 0.9),
    ("depth, shuffled", 20_000_000, ["Open3D"], 10),
    ("10000 meshes", 10_000_000, ["one plain transform", "one resident buffer"], 0.8),
    ("100 chains measured", 300_000_000, ["streamed each time"], 5),
    ("TCP", 20_000_000, ["raw socket"], 0.85),
    ("unix stream", 20_000_000, ["raw socket"], 0.7),
    ("TCP, in turns", 20_000_000, ["Flight"], 2.5),
    ("TCP, in turns", 20_000_000, ["Flight, tuned"], 1.5),
    ("shared buffers", 20_000_000, ["embedded"], 0.8),
    ("TCP", 1000, ["gRPC echo"], 1 / 1.2),
    *(("Python", points, ["NumPy"], 5) for points in from_python.SIZES),
    ("Python", 20_000_000, ["cv2.transform"], 1.2),
    ("Python, normals and bounds", 20_000_000, ["Open3D"], 2),
    *(("Python, TCP", points, ["C++"], 1 / 1.1) for points in from_python.SIZES),
    ("binary PLY, normals", 10_000_000, ["cp"], 1 / 1.1),
    ("binary PLY mesh", 2_000_000, ["cp"], 1 / 1.3),
    ("ASCII PLY", 2_000_000, ["CloudCompare"], 8),
    ("binary STL", 2_000_000, ["cp"], 1 / 1.3),
    ("GLB, baked", 2_000_000, ["cp"], 1 / 2),
    ("OBJ", 1_000_000, ["Assimp", "trimesh"], 30),
    ("folder of OBJ", 2_500_000, ["trimesh"], 20),
    ("LAS", 10_000_000, ["cp"], 1 / 1.3),
    ("LAZ", 10_000_000, ["laspy"], 1),
    ("binary PCD", 10_000_000, ["cp"], 1 / 1.2),
    ("XYZ", 2_000_000, ["CloudCompare"], 10),
    ("splats", 1_000_000, ["cp"], 1 / 1.5),
]


def print_targets(rates: Rates) -> None:
    for work, points, peers, least in TARGETS:
        who = "vexform --server" if peers == ["streamed each time"] else "vexform"
        ours = rates.get(Case(work, who, points))
        if ours and Case(work, peers[0], points) in rates:
            rate, fastest = max((rates[Case(work, peer, points)], peer) for peer in peers)
            verdict = "met" if ours / rate >= least else "MISSED"
            print(
                f"{verdict:<7}{work}, {points}: {ours / rate:.3f}x the rate of {fastest};"
                f" the target is {least:.3f}x"
            )


def resident_rates(folder: Path) -> Rates:
    rates = run_benchmark([folder / "resident_bench"], REPETITIONS)
    whole = Case("one resident buffer", "vexform", 10_000_000)
    rates[Case("10000 meshes", whole.work, whole.points)] = rates[whole]
    for points in (100_000, 20_000_000):
        # One thread may be its best setting.
        peer = script("depth_peer.py", folder, points, 3, open3d=True)
        rates[Case("depth, shuffled", "Open3D", points)] = max(
            float(subprocess.check_output(peer, env=os.environ | {"OMP_NUM_THREADS": str(threads)}))
            for threads in {1, len(os.sched_getaffinity(0))}
        )
    return rates


def file_rates(measured: tuple[Rates, dict[str, float]]) -> Rates:
    print("peak MB:", "; ".join(f"{work} {peak:.0f}" for work, peak in measured[1].items()))
    return measured[0]


def main(folder: Path, words: list[str]) -> None:
    jobs = [job for job in JOBS if job.work in words]
    parts: dict[str, Callable[[], Rates]] = {
        "memory": lambda: run_benchmark([folder / "memory_bench"], REPETITIONS),
        "resident": lambda: resident_rates(folder),
        "wire": lambda: wire.measure(folder, REPETITIONS),
        "python": lambda: from_python.measure(folder, REPETITIONS),
        "arrays": lambda: wide.arrays(folder),
        "small-files": lambda: file_rates(wide.small_files(folder)),
        "files": lambda: file_rates(files.measure(folder, jobs or JOBS, FILE_REPETITIONS)),
        "large-files": lambda: file_rates(wide.large_files(folder)),
    }
    if unknown := set(words) - parts.keys() - {job.work for job in jobs}:
        raise SystemExit(f"there is no part or row {min(unknown)!r}; the parts are {', '.join(parts)}")
    os.environ["PYTHONPATH"] = str(folder.parent / "python")
    with running(folder / "vexform-server", "--listen", "127.0.0.1:0") as server:
        os.environ["VEXFORM_SERVER"] = server.words[-1]
        subprocess.run([folder / "vexform", "status"], check=True)
        for part in (part for part in parts if part in words or not words):
            rates = parts[part]()
            print(table(rates))
            print_targets(rates)
            sys.stdout.flush()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
