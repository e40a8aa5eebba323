"""The server under load and faults. With VEXFORM_SOAK set, each runs longer; pytest -s shows the figures."""

import itertools
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from running import MIB, Server, channel_to, eventually, load, outcome

SOAK = float(os.environ.get("VEXFORM_SOAK", "0"))
SECONDS = 15 if SOAK else 1.5

# A sanitizer has a heap of its own, which the budget cannot see, and is several times slower.
SANITIZED = "VEXFORM_SANITIZED" in os.environ
CROWD = 48 if SANITIZED else 256
needs_the_real_heap = pytest.mark.skipif(SANITIZED, reason="the budget cannot see a sanitizer's heap")

TASK = {"chain": {"text": "translate 1 2 3"}}


def check_memory(server, what, **figures):
    print(
        f"\n{what}: peak {server.peak_mib()} MiB, dismissed {server.metric('vexform_dismissals'):.0f}",
        figures,
    )
    assert SANITIZED or server.peak_mib() <= 256 * 1.25


def check_all_let_go(server):
    eventually(lambda: server.metric("vexform_claimed_bytes") + server.metric("vexform_calls_queued") == 0)


def probe(generated, address, done):
    """Makes health checks and small calls, with no retries, until `done()`. Gives the slowest of each."""
    pb, rpc = generated("transform_service_pb2"), generated("transform_service_pb2_grpc")
    slowest = {"health_ms": 0, "small_ms": 0}
    with channel_to(address) as channel:
        health, stub = health_pb2_grpc.HealthStub(channel), rpc.TransformServiceStub(channel)
        while not done():
            start = time.monotonic()
            assert health.Check(health_pb2.HealthCheckRequest(), timeout=30).status == 1
            middle = time.monotonic()
            reply = stub.Transform(pb.TransformRequest(task=TASK, data=bytes(12)), timeout=30)
            assert reply.data == np.float32([1, 2, 3]).tobytes()
            for name, seconds in (("health_ms", middle - start), ("small_ms", time.monotonic() - middle)):
                slowest[name] = max(slowest[name], round(1000 * seconds))
            time.sleep(0.02)
    return slowest


def test_a_crowd_of_mixed_clients(generated):
    with Server() as server, load(server.address, CROWD, SECONDS) as crowd:
        slowest = probe(generated, server.address, lambda: crowd.poll() is not None)
        check_memory(server, f"{CROWD} mixed clients", **outcome(crowd), **slowest)
        check_all_let_go(server)


def test_a_crowd_on_a_unix_socket(tmp_path):
    with Server(address=f"unix:{tmp_path}/socket") as server, load(server.address, 48, SECONDS / 3) as crowd:
        outcome(crowd)
        eventually(lambda: server.metric("vexform_shared_bytes") == 0)


@needs_the_real_heap
@pytest.mark.parametrize("connections", [1, 64])
def test_streams_that_never_read(generated, connections):
    pb, rpc = generated("transform_service_pb2"), generated("transform_service_pb2_grpc")
    first, more = pb.TransformStreamRequest(task=TASK), pb.TransformStreamRequest(data=bytes(MIB))
    with Server() as server, ExitStack() as stack:
        stubs = [
            rpc.TransformServiceStub(stack.enter_context(channel_to(server.address)))
            for _ in range(connections)
        ]
        # gRPC widens the windows of a connection that has been fast.
        assert len(list(stubs[0].TransformStream(iter([first] + [more] * 300)))) > 300
        deaf = [
            stubs[i % connections].TransformStream(itertools.chain([first], itertools.repeat(more, 1000)))
            for i in range(64)
        ]
        with load(server.address, 4, SECONDS + 1) as healthy:
            slowest = probe(generated, server.address, lambda: healthy.poll() is not None)
            check_memory(
                server,
                f"64 streams that never read, on {connections} connections",
                **outcome(healthy),
                **slowest,
            )
        for call in deaf:
            call.cancel()
        check_all_let_go(server)


@needs_the_real_heap
def test_a_crowd_of_the_largest_unary_calls(generated):
    pb = generated("transform_service_pb2")
    points = np.random.default_rng(1).integers(0, 1000, (2_700_000, 3)).astype("<f4")
    request = pb.TransformRequest(task=TASK, data=points.tobytes()).SerializeToString()
    expected = (points + np.float32([1, 2, 3])).tobytes()

    together = threading.Barrier(24)

    def persist(_):
        with channel_to(server.address) as channel:
            transform = channel.unary_unary("/vexform.v1.TransformService/Transform")
            grpc.channel_ready_future(channel).result()
            together.wait()
            for tries in range(1, 200):
                try:
                    assert pb.TransformResponse.FromString(transform(request, timeout=100)).data == expected
                    return tries
                except grpc.RpcError as error:
                    hint = dict(error.trailing_metadata()).get("grpc-retry-pushback-ms", 100)
                    assert error.code().name in ("RESOURCE_EXHAUSTED", "CANCELLED")
                    time.sleep(int(hint) / 1000)
        raise AssertionError("it never got its turn")

    with Server() as server, ThreadPoolExecutor(24) as pool:
        check_memory(server, "24 unary calls of 31 MiB", tries=sum(pool.map(persist, range(24))))


def test_clients_killed_in_mid_stream():
    with Server() as server:
        descriptors = server.descriptors()
        for _ in range(1 if SANITIZED else 5):
            before = server.metric("vexform_bytes_total")
            with load(server.address, 40, 600, "streams"):
                eventually(lambda before=before: server.metric("vexform_bytes_total") > before + 200 * MIB)
        check_all_let_go(server)
        eventually(lambda: server.descriptors() <= descriptors)
        assert server.metric('vexform_calls_total{code="CANCELLED"') > 0
        with load(server.address, 4, 0.2) as after:
            outcome(after)
        check_memory(server, "200 clients killed")


@pytest.mark.parametrize("transport", ["tcp", "unix"])
@pytest.mark.parametrize("end", ["SIGKILL", "SIGTERM"])
def test_a_replica_ends_under_load(tmp_path, transport, end):
    first, second = (f"unix:{tmp_path}/{name}" if transport == "unix" else "127.0.0.1:0" for name in "ab")
    with Server(address=first) as doomed, Server(address=second) as spare:
        with load(f"{doomed.address},{spare.address}", 16, SECONDS, "stateless") as clients:
            eventually(lambda: doomed.metric("vexform_bytes_total") > 50 * MIB)
            start = time.monotonic()
            doomed.kill() if end == "SIGKILL" else doomed.process.terminate()
            eventually(doomed.has_ended)
            print(f"\n{end} over {transport}: gone in {time.monotonic() - start:.2f} s", outcome(clients))
        assert spare.metric("vexform_points_total") > 0


def test_the_only_server_is_killed_and_comes_back():
    with Server() as first, load(first.address, 8, SECONDS, "stateless") as clients:
        eventually(lambda: first.metric("vexform_bytes_total") > 100 * MIB)
        first.kill()
        with Server(address=first.address) as second:
            outcome(clients)
            assert second.metric("vexform_points_total") > 0


@pytest.mark.skipif(not SOAK, reason="set VEXFORM_SOAK to its seconds")
def test_soak():
    """Waves of clients come and go, and every other is killed."""
    samples = []
    with Server() as server:
        start = time.monotonic()
        calls = 0
        while time.monotonic() < start + SOAK:
            with load(server.address, 64, 20) as crowd:
                for _ in range(3):
                    with load(server.address, 20, 600, "streams"):
                        time.sleep(2)
                calls += outcome(crowd, 20)["calls"]
            check_all_let_go(server)
            time.sleep(0.5)
            heap = round(server.metric("vexform_heap_bytes") / MIB)
            samples.append(
                (server.field("VmRSS") // 1024, heap, server.field("Threads"), server.descriptors())
            )
        check_memory(server, "soak", calls=calls, rss_heap_threads_descriptors=samples)
    early, late = (np.median(half, axis=0) for half in np.array_split(samples, 2))
    assert np.all(late <= early * [1.1, 1.1, 1, 1] + [0, 2, 0, 0])
