"""The server's limits, metrics and log, as an operator and a stock client see them."""

import json
import queue
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest
from prometheus_client.parser import text_string_to_metric_families
from running import MIB, Server, channel_to, eventually

TASK = {"chain": {"text": "translate 1 2 3"}}
SMALLEST = ("--memory-bytes", "128MiB")
STREAMS = 12  # That three quarters of it hold, at 8 MiB each.


@pytest.fixture
def pb(generated):
    return generated("transform_service_pb2")


@pytest.fixture
def connect(generated):
    with ExitStack() as stack:
        stub = generated("transform_service_pb2_grpc").TransformServiceStub
        yield lambda server: stub(stack.enter_context(channel_to(server.address)))


def refusal(call):
    with pytest.raises(grpc.RpcError) as caught:
        call()
    return caught.value.code().name, caught.value.details(), dict(caught.value.trailing_metadata())


def deaf_streams(server, stub, pb, count):
    """They hold their room, since their replies pile up."""
    requests = [pb.TransformStreamRequest(task=TASK)] + [pb.TransformStreamRequest(data=bytes(MIB))] * 100
    calls = [stub.TransformStream(iter(requests)) for _ in range(count)]
    eventually(lambda: server.metric("vexform_calls_admitted") > 0)
    return calls


def test_status_shows_the_limits(vexform):
    options = (*SMALLEST, "--queue-calls", "7", "--queue-seconds", "3", "--stall-seconds", "9")
    with vexform.serving("127.0.0.1:0", *options, "--resident-bytes", "3GiB") as address:
        limits = vexform.json("status", "--server", address)["limits"]
    names = ("memory_bytes", "queue_calls", "queue_seconds", "stall_seconds", "output_bytes")
    assert [limits[name] for name in names] == [128 * MIB, 7, 3, 9, 6 << 30]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--memory-bytes", "1MiB"], "at least 128 MiB"),
        (["--stall-seconds", "0"], "--stall-seconds"),
        (["--metrics", "0.0.0.0:0"], "metrics: other machines could reach"),
        (["--metrics", "9090"], "metrics: the address"),
    ],
)
def test_bad_options_are_refused(vexform, options, words):
    command = [vexform.server_path, "--listen", "127.0.0.1:0", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert words in done.stderr


def test_a_metrics_port_in_use_is_an_error(vexform):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        command = [vexform.server_path, "--listen", "127.0.0.1:0", "--metrics", address]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert f"cannot listen on {address}" in done.stderr


def test_a_call_with_no_room_gets_a_retry_hint_and_a_small_one_still_gets_in(connect, pb):
    with Server(*SMALLEST, "--queue-calls", "0") as server:
        stub = connect(server)
        held = []
        # They come faster than the budget finds out that they are idle.
        while server.metric("vexform_dismissals_total") == 0:
            held += [
                (ends := queue.Queue(), stub.TransformStream(iter(ends.get, None)))
                for _ in range(3 * STREAMS)
            ]
            assert len(held) < 1000
        assert len(stub.Transform(pb.TransformRequest(task=TASK, data=bytes(12))).data) == 12
        for ends, _ in held:
            ends.put(None)
        outcomes = [refusal(lambda call=call: list(call)) for _, call in held]
    busy = [(details, trailers) for code, details, trailers in outcomes if code == "RESOURCE_EXHAUSTED"]
    assert 0 < len(busy) <= len(held) - STREAMS
    for details, trailers in busy:
        assert "queue is full" in details
        assert 100 <= int(trailers["grpc-retry-pushback-ms"]) <= 2100


def test_a_stalled_stream_times_out_whether_it_fails_to_send_or_to_read(connect, pb):
    with Server("--stall-seconds", "0.3") as server:
        stub = connect(server)
        requests = queue.Queue()
        requests.put(pb.TransformStreamRequest(task=TASK))
        code, details, _ = refusal(lambda: list(stub.TransformStream(iter(requests.get, None), timeout=60)))
        requests.put(None)
        assert (code, "stalled" in details) == ("CANCELLED", True)
        (deaf,) = deaf_streams(server, stub, pb, 1)
        eventually(lambda: server.metric('vexform_dismissals_total{reason="stalled"}') == 2)
        assert refusal(lambda: list(deaf))[0] == "CANCELLED"


def test_a_deadline_stops_a_stream(connect, pb):
    def endless():
        yield pb.TransformStreamRequest(task=TASK)
        while True:
            yield pb.TransformStreamRequest(data=bytes(1200))
            time.sleep(0.001)

    with Server() as server:
        assert (
            refusal(lambda: list(connect(server).TransformStream(endless(), timeout=0.3)))[0]
            == "DEADLINE_EXCEEDED"
        )
        eventually(lambda: server.metric("vexform_calls_total") == 1)
        assert server.metric('vexform_calls_total{code="OK"') == server.metric("vexform_claimed_bytes") == 0


def test_metrics_count_what_was_done(connect, pb, generated):
    buffers = generated("buffer_service_pb2")
    request = pb.TransformRequest(task=TASK, data=bytes(1200))
    with Server() as server, channel_to(server.address) as channel:
        stub = connect(server)
        reply = stub.Transform(request)
        assert server.metric('vexform_bytes_total{direction="received"}') == request.ByteSize()
        assert server.metric('vexform_bytes_total{direction="sent"}') == reply.ByteSize()
        refusal(lambda: stub.Transform(pb.TransformRequest(task=TASK, data=bytes(5))))
        assert refusal(lambda: channel.unary_unary('/no"such/method')(b""))[0] == "UNIMPLEMENTED"
        list(stub.TransformStream(iter([pb.TransformStreamRequest(task=TASK, data=bytes(24_000))])))
        upload = buffers.UploadRequest(announcement={"vertices": 50}, data=bytes(600))
        generated("buffer_service_pb2_grpc").BufferServiceStub(channel).Upload(iter([upload]))
        eventually(lambda: server.metric("vexform_calls_total") == 5)
        samples = {
            (sample.name.removeprefix("vexform_"), *sample.labels.values()): sample.value
            for family in text_string_to_metric_families(server.scrape())
            for sample in family.samples
        }
    expected = {
        ("calls_total", "OK", "Transform"): 1,
        ("calls_total", "INVALID_ARGUMENT", "Transform"): 1,
        ("calls_total", "UNIMPLEMENTED", "unknown"): 1,
        ("call_seconds_count", "Transform"): 2,
        ("points_total", "Transform"): 100,
        ("points_total", "TransformStream"): 2000,
        ("points_total", "Upload"): 50,
        ("resident_bytes",): 600,
        ("resident_buffers",): 1,
        ("calls_queued",): 0,
        ("budget_bytes",): 256 * MIB,
    }
    assert {key: samples[key] for key in expected} == expected
    assert min(samples["stage_seconds_total", stage] for stage in ("compose", "compute")) > 0
    assert samples["process_resident_memory_bytes",] > MIB


def test_the_log_is_json_with_a_request_id_and_no_secret(connect, pb):
    secret = "0123456789abcdef0123"
    Path("tokens").write_text(secret)
    signed = [("authorization", f"Bearer {secret}")]
    forged = '"}\n{"level":"forged'
    with open("log", "w") as log, Server("--verbose", "--token-file", "tokens", stderr=log) as server:
        stub = connect(server)
        stub.Transform(
            pb.TransformRequest(task=TASK, data=bytes(24)), metadata=[*signed, ("x-request-id", 'my "id"')]
        )
        *_, trailers = refusal(
            lambda: stub.Compose(pb.ComposeRequest(chain={"text": forged}), metadata=signed)
        )
        refusal(lambda: stub.Compose(pb.ComposeRequest(), metadata=[("authorization", f"Bearer {secret}x")]))
    text = Path("log").read_text()
    assert secret not in text
    entries = [json.loads(line) for line in text.splitlines()]
    assert {entry["level"] for entry in entries} == {"debug", "info"}
    calls = {entry["request_id"]: entry for entry in entries if "request_id" in entry}
    assert [calls['my "id"'][key] for key in ("method", "code", "points")] == ["Transform", "OK", 2]
    assert calls[trailers["x-request-id"]]["code"] == "INVALID_ARGUMENT"
    assert len(calls) == 3


def test_several_addresses_share_the_work_and_each_dead_one_is_named(vexform):
    vexform.run("generate", "cloud", "in.ply", "-n", "1000")
    with Server() as one, Server() as two:
        both = f"{one.address}, {two.address}"
        for addresses in (both, f"ipv4:{one.address},{two.address}"):
            before = [server.metric("vexform_points_total") for server in (one, two)]
            vexform.run("bench", "--server", addresses, "--points", "1k", "--seconds", "0.2")
            assert all(
                server.metric("vexform_points_total") > 5000 + was
                for server, was in zip((one, two), before, strict=True)
            )
        lines = vexform.run("status", "--json", "--server", both).stdout.splitlines()
        assert [json.loads(line)["server"] for line in lines] == [one.address, two.address]
        one.kill()
        for _ in range(4):
            vexform.run("apply", "in.ply", "out.ply", "-f", "-t", "scale 2", "--server", both, "--verify")
        assert one.address in vexform.run("status", "--server", both, status=1).stderr
    error = vexform.error("apply", "in.ply", "none.ply", "-t", "scale 2", "--server", both)
    assert f"cannot reach a server at {one.address}" in error
    assert f"cannot reach a server at {two.address}" in error
    assert not Path("none.ply").exists()
