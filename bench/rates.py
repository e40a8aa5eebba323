"""Rates in points a second, and tables of them."""

import json
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    work: str
    who: str
    points: int


Rates = dict[Case, float]


def run_benchmark(
    program: Sequence[str | Path], repetitions: int, env: dict[str, str] | None = None
) -> Rates:
    """Medians of repetitions that are shuffled together, so that drift in the machine hits all alike."""
    flags = ["format=json", "enable_random_interleaving", "min_time=0.1", f"repetitions={repetitions}"]
    command = [*program, *(f"--benchmark_{flag}" for flag in flags)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=env).stdout
    rates = {}
    for row in sorted(json.loads(output)["benchmarks"], key=lambda row: row["family_index"]):
        if row.get("aggregate_name") == "median" or repetitions == 1:
            work, who, points = row["run_name"].split("/")[:3]
            rates[Case(work, who, int(points))] = row["items_per_second"]
    return rates


def table(rates: Rates) -> str:
    """A line for each work and size: everyone's millions of points a second, and vexform's ratio to that."""
    cells: dict[tuple[str, int], list[str]] = defaultdict(list)
    for case, rate in rates.items():
        ours = rates.get(case._replace(who="vexform"))
        ratio = f" ({ours / rate:.2f}x)" if ours and case.who != "vexform" else ""
        cells[case.work, case.points].append(f"{case.who} {rate / 1e6:.4g}{ratio}")
    works = list(dict.fromkeys(work for work, _ in cells))
    order = sorted(cells, key=lambda key: (works.index(key[0]), key[1]))
    return "".join(f"{work:<28}{points:>10}  {'; '.join(cells[work, points])}\n" for work, points in order)


if __name__ == "__main__":
    import sys

    print(table(run_benchmark(sys.argv[1:], 3)))
