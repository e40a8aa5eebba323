"""Makes compile commands for clang-tidy: the host compiler's, for the project's own files.

The sources of a target are joined in one file, since most of the time goes to the libraries' headers.

usage: host_commands.py BUILD_FOLDER OUTPUT_FOLDER
"""

import json
import re
import shutil
import sys
from collections import defaultdict
from pathlib import Path

build, output = (Path(argument).resolve() for argument in sys.argv[1:])
groups: dict[tuple[str, str], list[str]] = defaultdict(list)
seen: set[str] = set()
for entry in json.loads((build / "compile_commands.json").read_text()):
    files = [entry["file"]]
    if "/Unity/" in entry["file"]:
        files = re.findall(r'#include "(.*)"', Path(entry["file"]).read_text())
    files = [file for file in files if not Path(file).is_relative_to(build) and file not in seen]
    if "nvcc" in entry["command"] or not files:
        continue
    seen.update(files)
    flags, object_file = entry["command"].replace(" -x c++", "").split(" -o ")
    groups[Path(object_file.split(".dir/")[0]).name, flags] += files

shutil.rmtree(output, ignore_errors=True)
output.mkdir()
shutil.copy(Path(__file__).parents[1] / ".clang-tidy", output)
commands = []
for number, ((target, flags), files) in enumerate(groups.items()):
    source = Path(files[0])
    if len(files) > 1:
        source = output / f"{target}-{number}.cpp"
        source.write_text("".join(f'#include "{file}"  // NOLINT\n' for file in files))
    commands.append({"directory": str(build), "command": f"{flags} -c {source}", "file": str(source)})
(output / "compile_commands.json").write_text(json.dumps(commands))
