"""Programs that run beside a benchmark."""

import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Running(NamedTuple):
    pid: int
    words: list[str]
    """Of the first line that it printed."""

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


def script(name: str, folder: Path, *arguments: object, open3d: bool = False) -> list[str]:
    """The command that runs a script of the benchmarks with their peers, given the folder of the programs."""
    # Debian's Open3D is for Debian's Python.
    python = "/usr/bin/python3" if open3d else folder.parent / "peers/bin/python"
    return [str(word) for word in (python, "-B", Path(__file__).with_name(name), *arguments)]


@contextmanager
def running(*command: str | Path, env: Mapping[str, str] | None = None) -> Iterator[Running]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            assert process.stdout is not None
            words = process.stdout.readline().split()
            if not words:
                raise SystemExit(f"{command[0]} did not start")
            yield Running(process.pid, words)
        finally:
            process.terminate()
