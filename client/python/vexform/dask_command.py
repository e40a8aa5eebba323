"""The command `vexform-dask`."""

import argparse
import os
import sys
import time

from vexform import _core

SECONDS_TO_WAIT = 30  # A job script may start the scheduler at the same time.


def main() -> int:
    parser = argparse.ArgumentParser(
        "vexform-dask",
        usage="%(prog)s (--scheduler ADDRESS | --scheduler-file FILE) IN_DIR OUT_DIR -t CHAIN [options]",
        description="Does `vexform batch` on a Dask cluster, and takes its options.",
        allow_abbrev=False,
    )
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("--scheduler", metavar="ADDRESS", help="such as tcp://127.0.0.1:8786")
    where.add_argument("--scheduler-file", metavar="FILE", help="as `dask scheduler --scheduler-file` writes")
    parser.add_argument(
        "--backend", choices=["auto", "cuda", "cpu", "reference"], default="auto", help="of the workers"
    )
    parser.add_argument(
        "--verify", action="store_true", help="compare every result with the reference engine's"
    )
    parser.add_argument("--version", action="version", version=_core.__version__)
    own, rest = parser.parse_known_args()
    if any(word.startswith("--server") for word in rest):
        parser.error("the workers compute by themselves, so there is no --server")
    os.environ.pop("VEXFORM_SERVER", None)
    try:
        import distributed

        from vexform.workers import cluster_of
    except ImportError:
        parser.error("it needs Dask: pip install 'vexform[dask]'")
    deadline = time.monotonic() + SECONDS_TO_WAIT
    while own.scheduler_file and not os.path.exists(own.scheduler_file):
        if time.monotonic() > deadline:
            parser.exit(
                1, f"vexform-dask: no scheduler has written {own.scheduler_file} in {SECONDS_TO_WAIT} s\n"
            )
        time.sleep(0.1)
    try:
        client = distributed.Client(own.scheduler, scheduler_file=own.scheduler_file, timeout=10)
    except (OSError, ValueError) as error:
        print(f"vexform-dask: no scheduler answers: {error}", file=sys.stderr)
        return 1
    with client:
        arguments = [os.fsencode(word) for word in ("batch", *rest, *["--verify"] * own.verify)]
        return _core.run_command(arguments, cluster_of(client, own.backend, own.verify))


if __name__ == "__main__":
    sys.exit(main())
