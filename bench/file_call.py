"""Does in Python what the command does with the same words, and prints the seconds that the call took."""

import argparse
import warnings

import vexform
from turns import seconds_each

parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
for name in ("command", "input", "output", "--columns"):
    parser.add_argument(name)
parser.add_argument("-t", dest="chain")
parser.add_argument("--size", type=lambda size: tuple(map(int, size.split("x"))))
for name in ("--bake", "--cull"):
    parser.add_argument(name, action="store_true")
options = vars(parser.parse_args())

warnings.simplefilter("ignore", vexform.Note)
call = vexform.batch if options.pop("command") == "batch" else vexform.apply_file
print(seconds_each(lambda: call(**options), 1))
