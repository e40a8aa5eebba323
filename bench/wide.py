"""Every feature through every interface: at a small size, the usual size, and ten times that."""

import json
import os
import subprocess
from pathlib import Path

import files
from file_jobs import JOBS
from processes import script
from rates import Case, Rates, run_benchmark

SMALL = 1000
USUAL = 10_000_000


def arrays(folder: Path) -> Rates:
    rates: Rates = {}
    for points in (SMALL, USUAL, 10 * USUAL):
        rounds = 1 if points > USUAL else 3
        rates |= run_benchmark([folder / "wide_bench"], rounds, os.environ | {"VEXFORM_POINTS": str(points)})
        printed = subprocess.check_output(script("wide_calls.py", folder, str(points), str(rounds)))
        for work, row in json.loads(printed).items():
            rates |= {Case(work, who, points): rate for who, rate in row.items()}
    return rates


def small_files(folder: Path) -> tuple[Rates, dict[str, float]]:
    jobs = [job._replace(source=job.source._replace(points=max(SMALL, job.source.each))) for job in JOBS]
    return files.measure(folder, jobs, 3)


def large_files(folder: Path) -> tuple[Rates, dict[str, float]]:
    """Once, and without the peers, which would take minutes and more memory than a machine may have."""
    jobs = [job._replace(source=job.source._replace(points=10 * job.source.points), peers=()) for job in JOBS]
    return files.measure(folder, jobs, 1)
