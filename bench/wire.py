"""Round trips over loopback, a unix socket and a long link, beside raw sockets and Arrow Flight."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from processes import running, script
from rates import Case, Rates, run_benchmark

LARGE = 20_000_000
ROUND_TRIP_MS = 5
FAR_HOST = "10.77.0.2"

# What vexform's programs ask of glibc for themselves.
TUNED = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


@contextmanager
def tcp_servers(folder: Path, host: str, within: Sequence[str] = ()) -> Iterator[dict[str, str]]:
    """Yields the environment that names them to wire_bench."""
    open_to_others = ["--insecure"] if within else []
    with ExitStack() as stack:

        def start(program: str, *arguments: str) -> str:
            return stack.enter_context(running(*within, folder / program, *arguments)).words[-1]

        server = start("vexform-server", "--listen", f"{host}:0", *open_to_others)
        ports = [start("echo_server", host, kind) for kind in ("raw", "grpc", "polling")]
        yield os.environ | {"VEXFORM_SERVER": server, "VEXFORM_ECHO": " ".join([host, *ports])}


def on_this_host(folder: Path, repetitions: int) -> Rates:
    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        certificate, key = f"{scratch}/certificate", f"{scratch}/key"
        make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
        env = stack.enter_context(tcp_servers(folder, "127.0.0.1")) | {"VEXFORM_TLS_CA": certificate}
        for name, options in {
            "VEXFORM_UNIX_SERVER": [f"unix:{scratch}/socket"],
            "VEXFORM_TLS_SERVER": ["127.0.0.1:0", "--tls-cert", certificate, "--tls-key", key],
        }.items():
            env[name] = stack.enter_context(running(folder / "vexform-server", "--listen", *options)).words[
                -1
            ]
        return run_benchmark([folder / "wire_bench"], repetitions, env)


def beside_flight(folder: Path, repetitions: int) -> Rates:
    """Flight is another program, so the two take turns, each with a median of three."""
    peer = script("flight_peer.py", folder)
    settings = {"Flight": dict(os.environ), "Flight, tuned": os.environ | TUNED}
    samples: dict[str, list[float]] = {who: [] for who in ["vexform", "raw socket", *settings]}
    with ExitStack() as stack:
        env = stack.enter_context(tcp_servers(folder, "127.0.0.1"))
        ports = {
            who: stack.enter_context(running(*peer, "serve", env=one)).words[0]
            for who, one in settings.items()
        }
        for _ in range(repetitions):
            native = [str(folder / "wire_bench"), f"--benchmark_filter=^TCP/(vexform|raw socket)/{LARGE}"]
            for case, rate in run_benchmark(native, 3, env).items():
                samples[case.who].append(rate)
            for who, one in settings.items():
                samples[who].append(
                    float(subprocess.check_output([*peer, ports[who], str(LARGE), "3"], env=one))
                )
    return {Case("TCP, in turns", who, LARGE): statistics.median(rates) for who, rates in samples.items()}


@contextmanager
def long_link(folder: Path) -> Iterator[tuple[list[str], list[str]]]:
    """Two new network namespaces with a delay between them. Yields the prefix that runs a program in each."""
    near, far = (f"vexform-{os.getpid()}-{end}" for end in ("near", "far"))

    def ip(*arguments: str) -> None:
        subprocess.run(["ip", *arguments], check=True)

    with ExitStack() as stack:
        for name in (near, far):
            ip("netns", "add", name)
            stack.callback(ip, "netns", "delete", name)
        within = ["ip", "netns", "exec"]
        stack.enter_context(running(*within, near, folder / "delay_line", str(ROUND_TRIP_MS * 500)))
        ip("-n", near, "link", "set", "far", "netns", far)
        for name, device, host in ((near, "near", "10.77.0.1"), (far, "far", FAR_HOST)):
            ip("-n", name, "address", "add", f"{host}/24", "dev", device)
            ip("-n", name, "link", "set", device, "mtu", "9000", "txqueuelen", "10000", "up")
        yield [*within, near], [*within, far]


def over_a_long_link(folder: Path, repetitions: int) -> Rates:
    if os.geteuid() != 0:
        print("The long link is left out: making network namespaces needs root.", file=sys.stderr)
        return {}
    with long_link(folder) as (near, far), tcp_servers(folder, FAR_HOST, far) as env:
        rates = run_benchmark([*near, folder / "wire_bench", "--benchmark_filter=^TCP/"], repetitions, env)
    return {case._replace(work=f"TCP at {ROUND_TRIP_MS} ms"): rate for case, rate in rates.items()}


def server_peak_mib(folder: Path, gibibytes: int) -> float:
    """Over one stream, from a sparse file of zeros."""
    points = (gibibytes << 30) // 12
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {points}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz") + "end_header\n"
    with (
        tempfile.TemporaryDirectory() as scratch,
        running(folder / "vexform-server", "--listen", "127.0.0.1:0") as server,
    ):
        source = Path(scratch, "in.ply")
        source.write_text(header)
        os.truncate(source, len(header) + 12 * points)
        apply = [
            "apply",
            source,
            Path(scratch, "out.ply"),
            "-t",
            "rotate z 30",
            "--server",
            server.words[-1],
            "-q",
        ]
        subprocess.run([str(word) for word in [folder / "vexform", *apply]], check=True)
        return server.peak_mib()


def measure(folder: Path, repetitions: int) -> Rates:
    peak = server_peak_mib(folder, 5)
    verdict = "met" if peak <= 64 else "MISSED"
    print(f"{verdict:<7}server memory over one stream of 5 GiB: {peak:.0f} MiB; the target is 64")
    return (
        on_this_host(folder, repetitions)
        | beside_flight(folder, repetitions)
        | over_a_long_link(folder, repetitions)
    )
