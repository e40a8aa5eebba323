"""Jobs on files, by the command and from Python, beside cp and their peers. Process start is included."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path

from file_jobs import Job, make
from processes import script
from rates import Case, Rates

# A slow program is run no more once it has taken this long.
ENOUGH_SECONDS = 10


def run_once(command: list[str], output: Path) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    shutil.rmtree(output) if output.is_dir() else output.unlink(missing_ok=True)
    peak = output.with_name("peak")
    measured = ["/usr/bin/time", "--format=%M", f"--output={peak}", *command]
    start = time.perf_counter()
    done = subprocess.run(measured, capture_output=True, env=os.environ | {"QT_QPA_PLATFORM": "offscreen"})
    seconds = time.perf_counter() - start
    if done.returncode or not output.exists():
        raise RuntimeError(f"{command} failed: {done.stderr.decode()}")
    if command[2].endswith("file_call.py"):
        seconds = float(done.stdout)
    return seconds, int(peak.read_text()) * 1024 / 1e6


def cloud_compare(job: Job, vexform: Path, source: Path, output: Path) -> list[str]:
    matrix = source.with_name("matrix.txt")
    rows = json.loads(subprocess.check_output([vexform, "matrix", job.chain, "--json"]))["rows"]
    matrix.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    load = ["-SILENT", "-AUTO_SAVE", "OFF", "-O", str(source), "-APPLY_TRANS", str(matrix)]
    form = ["PLY", "-PLY_EXPORT_FMT", "ASCII"] if source.suffix == ".ply" else ["ASC", "-PREC", "8"]
    return ["CloudCompare", *load, "-C_EXPORT_FMT", *form, "-SAVE_CLOUDS", "FILE", str(output)]


def commands_for(job: Job, folder: Path, source: Path, output: Path) -> dict[str, list[str]]:
    words = [*job.command.split(), str(source), str(output), "-t", job.chain]
    commands = {
        "vexform": [str(folder / "vexform"), *words, "--server", ""],
        "cp": ["cp", "-r", str(source), str(output)],
        "vexform --server": [str(folder / "vexform"), *words],
    }
    if words[0] in ("apply", "batch"):
        commands["Python"] = script("file_call.py", folder, *words)
    peers = {
        "trimesh": lambda: script(
            "mesh_peer.py", folder, "fit" if job.source.each else "transform", source, output
        ),
        "laspy": lambda: script("scan_peer.py", folder, source, output),
        "Assimp": lambda: ["assimp", "export", str(source), str(output)],  # It only reads and writes.
        "CloudCompare": lambda: cloud_compare(job, folder / "vexform", source, output),
    }
    return commands | {peer: peers[peer]() for peer in job.peers}


def measure(folder: Path, jobs: Iterable[Job], rounds: int) -> tuple[Rates, dict[str, float]]:
    """Median rates, and the embedded command's peak memory in MB for each job."""
    rates = {}
    peaks = {}
    for source, alike in groupby(jobs, lambda job: job.source):
        with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
            path = make(source, folder / "vexform", Path(scratch))
            for job in alike:
                with tempfile.TemporaryDirectory(dir="/dev/shm") as outputs:
                    output = Path(outputs, "out" + (job.written or source.suffix))
                    commands = commands_for(job, folder, path, output)
                    runs: dict[str, list[tuple[float, float]]] = {who: [] for who in commands}
                    for _ in range(rounds):
                        for who, command in commands.items():
                            if sum(seconds for seconds, _ in runs[who]) < ENOUGH_SECONDS:
                                runs[who].append(run_once(command, output))
                for who, results in runs.items():
                    seconds = statistics.median(result[0] for result in results)
                    rates[Case(job.work, who, source.points)] = source.points / seconds
                peaks[job.work] = max(result[1] for result in runs["vexform"])
    return rates, peaks
