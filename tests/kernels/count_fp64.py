"""Counts the FP64 instructions in each kernel of a compiled CUDA file.

usage: count_fp64.py build/tests/kernels/libfp64_probes.a

The count covers every branch of a kernel, but no function that it calls: those are the rare paths, such as
the division of a denormal. It includes conversions and comparisons, which use the same unit.
"""

import re
import subprocess
import sys

FP64_OPCODE = re.compile(r"D(ADD|MUL|FMA|SETP|MNMX)\b|MUFU\.\w+64H|(F2F|F2I|I2F|FRND)[.\w]*\.F64")


def run_cuobjdump(path, *options):
    return subprocess.run(["cuobjdump", *options, path], check=True, capture_output=True, text=True).stdout


def disassemble_kernels(path, architecture):
    """Returns the machine code of each kernel by its name, without the functions that it calls."""
    parts = re.split(r"Function : (\w+)", run_cuobjdump(path, "-sass", f"-arch=sm_{architecture}"))
    kernels = {}
    for name, text in zip(parts[1::2], parts[2::2], strict=True):
        instructions = re.findall(r"/\*(\w{4,})\*/\s+(.*);", text)
        # The functions follow the kernel's last exit. A call to an earlier address is a jump.
        last_exit = max(int(address, 16) for address, code in instructions if "EXIT" in code)
        call_targets = [int(address, 16) for address in re.findall(r"CALL\.REL\.NOINC (0x\w+)", text)]
        end = min((address for address in call_targets if address > last_exit), default=sys.maxsize)
        kernels[name] = "\n".join(code for address, code in instructions if int(address, 16) < end)
    return kernels


def count_fp64_instructions(path, architecture=89):
    return {
        name: len(FP64_OPCODE.findall(code)) for name, code in disassemble_kernels(path, architecture).items()
    }


if __name__ == "__main__":
    for name, count in count_fp64_instructions(sys.argv[1]).items():
        print(f"{count:4} {name}")
