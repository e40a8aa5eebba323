"""A server that a test can watch and harm, and load for it."""

import json
import os
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import grpc

BIN = Path(os.environ["VEXFORM_BUILD"]) / "bin"
MIB = 1 << 20


def eventually(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def channel_to(address):
    """With a connection of its own."""
    options = {"enable_http_proxy": 0, "use_local_subchannel_pool": 1, "max_receive_message_length": 64 * MIB}
    return grpc.insecure_channel(address, [(f"grpc.{name}", value) for name, value in options.items()])


class Server:
    def __init__(self, *options, address="127.0.0.1:0", stderr=None):
        command = [BIN / "vexform-server", "--listen", address, "--metrics", "127.0.0.1:0", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True)
        self.address = self.process.stdout.readline().split()[-1]
        self.metrics_address = self.process.stdout.readline().split()[-1]
        self.status = 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.terminate()
            eventually(self.has_ended)
            assert self.process.wait() == self.status

    def has_ended(self):
        if self.process.poll() is not None:
            return True
        # The metrics' thread looks up only every two seconds, unless a connection wakes it.
        with socket.socket() as knock:
            knock.connect_ex(("127.0.0.1", int(self.metrics_address.split(":")[1])))
        return False

    def kill(self):
        self.process.kill()
        self.status = self.process.wait()

    def scrape(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.metrics_address}/metrics", timeout=60) as page:
            return page.read().decode()

    def metric(self, start):
        """The sum of the samples whose line starts so."""
        return sum(float(line.split()[-1]) for line in self.scrape().splitlines() if line.startswith(start))

    def field(self, name):
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split(f"{name}:")[1].split()[0])

    def peak_mib(self):
        return self.field("VmHWM") // 1024

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))


@contextmanager
def load(addresses, clients, seconds, kinds="mixed"):
    """Yields the load's process, once its clients have started."""
    command = [BIN / "load_client", addresses, str(clients), str(seconds), kinds]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "started\n"
            yield process
        finally:
            process.kill()


def outcome(process, seconds=0):
    """Waits for a load, all of whose clients must have got right answers, and nothing else."""
    assert process.wait(timeout=seconds + 150) == 0
    counts = json.loads(process.stdout.read())
    assert (counts["wrong"], counts["failed"]) == (0, 0)
    assert counts["fewest"] > 0
    return counts
