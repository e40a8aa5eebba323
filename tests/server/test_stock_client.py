"""Drives every RPC from a client generated from the .proto files alone."""

import math
from types import SimpleNamespace

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

POINTS = np.random.default_rng(1).integers(-1000, 1000, (400_000, 3)).astype("<f4")
CHAIN = {"text": "rotate z 90 | translate 1 2 3"}
MOVED = POINTS[:, [1, 0, 2]] * np.float32([-1, 1, 1]) + np.float32([1, 2, 3])


@pytest.fixture(scope="module")
def api(server, generated):
    with grpc.insecure_channel(server, [("grpc.enable_http_proxy", 0)]) as channel:
        yield SimpleNamespace(
            pb=generated("transform_service_pb2"),
            stub=generated("transform_service_pb2_grpc").TransformServiceStub(channel),
            channel=channel,
        )


def vector(message):
    return [message.x, message.y, message.z]


def in_chunks(request, task, data, size):
    yield request(task=task)
    for start in range(0, len(data), size):
        yield request(offset=start, data=data[start : start + size])


def failure(call, *arguments):
    with pytest.raises(grpc.RpcError) as caught:
        reply = call(*arguments)
        if hasattr(reply, "__next__"):
            list(reply)
    return caught.value.code(), caught.value.details()


def test_compose_takes_text_or_typed_steps(api):
    steps = [
        {"rotate": {"axis": {"z": 1}, "angle": {"degrees": 90}}},
        {"translate": {"x": 1, "y": 2, "z": 3}},
    ]
    for chain in (CHAIN, {"steps": {"steps": steps}}):
        composed = api.stub.Compose(api.pb.ComposeRequest(chain=chain)).chain
        assert composed.rows == [0, -1, 0, 1, 1, 0, 0, 2, 0, 0, 1, 3, 0, 0, 0, 1]
        assert (composed.kind, composed.mirror) == (1, False)


def test_unary_transform_needs_only_a_chain_and_bytes(api):
    request = api.pb.TransformRequest(
        task={"chain": CHAIN, "verify": "VERIFICATION_ALL"}, data=POINTS[:200_000].tobytes()
    )
    reply = api.stub.Transform(request)
    assert reply.data == MOVED[:200_000].tobytes()
    report = reply.summary.report
    assert (report.records, report.verified, report.backend) == (200_000, 200_000, api.pb.BACKEND_CPU)
    assert vector(report.bounds.min) == MOVED[:200_000].min(0).tolist()
    assert min(report.seconds.compose, report.seconds.compute, report.seconds.verify) > 0
    assert api.stub.Transform(api.pb.TransformRequest()).summary.output_stride == 12


def test_unary_calls_resolve_measuring_steps(api):
    data = np.float32([[0, 0, 0], [4, 2, 0]]).tobytes()
    for chain in ({"text": "fit cube 2"}, {"steps": {"steps": [{"fit_cube": 2}]}}):
        reply = api.stub.Transform(api.pb.TransformRequest(task={"chain": chain}, data=data))
        assert np.frombuffer(reply.data, "<f4").tolist() == [-1, -0.5, 0, 1, 0.5, 0]


@pytest.mark.parametrize(("count", "size"), [(20, 1), (5000, 1001), (400_000, 1 << 20), (400_000, 5_000_000)])
def test_a_stream_may_split_records_anywhere(api, count, size):
    requests = in_chunks(api.pb.TransformStreamRequest, {"chain": CHAIN}, POINTS[:count].tobytes(), size)
    *replies, last = api.stub.TransformStream(requests)
    assert b"".join(reply.data for reply in replies) == MOVED[:count].tobytes()
    assert [r.first_record for r in replies] == np.cumsum(
        [0] + [r.report.records for r in replies[:-1]]
    ).tolist()
    assert last.summary.report.records == count


def test_a_stream_can_resume_at_a_record(api):
    request = api.pb.TransformStreamRequest(task={"chain": CHAIN}, offset=12 << 32, data=POINTS[:2].tobytes())
    reply = next(api.stub.TransformStream(iter([request])))
    assert (reply.first_record, reply.data) == (1 << 32, MOVED[:2].tobytes())


def test_other_bytes_pass_through_a_widened_record(api):
    records = np.array([(7, (1, 2, 3), (0.6, 0.8, 0))], "u1, 3<f4, 3>f8")
    big = {"type": "SCALAR_TYPE_FLOAT64", "big_endian": True}
    attributes = [
        {"offset": 1, "output": {"type": "SCALAR_TYPE_FLOAT64"}},
        {"role": "ROLE_NORMAL", "offset": 13, "input": big},
    ]
    task = {
        "chain": {"text": "scale 3 4 1 | translate 4500000.125 0 0"},
        "layout": {"attributes": attributes},
    }
    reply = api.stub.Transform(api.pb.TransformRequest(task=task, data=records.tobytes()))
    ((tag, position, normal),) = np.frombuffer(reply.data, "u1, 3<f8, 3>f8")
    assert (tag, position.tolist()) == (7, [4500003.125, 8, 3])
    assert normal == pytest.approx([math.sqrt(0.5), math.sqrt(0.5), 0])


def test_precision_is_lost_only_if_the_output_type_is_named(api):
    def transform(attribute):
        task = {"chain": {"text": "translate 500000 4500000 0"}, "layout": {"attributes": [attribute]}}
        return api.stub.Transform(api.pb.TransformRequest(task=task, data=POINTS[:99].tobytes()))

    code, details = failure(transform, {})
    assert code == grpc.StatusCode.FAILED_PRECONDITION
    assert "steps of 0.5" in details
    assert len(transform({"output": {"type": "SCALAR_TYPE_FLOAT32"}}).data) == 99 * 12


def test_measure(api):
    data = POINTS.tobytes()
    whole = api.stub.Measure(api.pb.MeasureRequest(task={"chain": CHAIN}, data=data)).measurement
    requests = in_chunks(api.pb.MeasureStreamRequest, {"chain": CHAIN}, data, 99_991)
    streamed = api.stub.MeasureStream(requests).measurement
    for measurement in (whole, streamed):
        assert measurement.backend == api.pb.BACKEND_CPU
        assert measurement.seconds.compute > 0
        measurement.ClearField("seconds")
    assert whole == streamed
    moved = MOVED.astype(float)
    assert vector(whole.bounds.max) == moved.max(0).tolist()
    assert vector(whole.centroid) == pytest.approx(moved.mean(0), rel=1e-15)
    assert whole.radius == np.linalg.norm(moved, axis=1).max()


@pytest.mark.parametrize(
    ("task", "size", "words"),
    [
        ({"chain": {"text": "rotate q 1"}}, 12, "chain.text: step 1 (rotate)"),
        ({"chain": {"text": "matrix file pose.txt"}}, 12, "reads no files"),
        ({"chain": {"steps": {"steps": [{"fit_cube": 1}, {}]}}}, 12, "steps[1]: kind"),
        (
            {"chain": {"steps": {"steps": [{"translate": {"x": math.inf}}]}}},
            12,
            "chain.steps: step 1 (translate)",
        ),
        ({"chain": {"steps": {"steps": [{"shear": {"source": 1}}]}}}, 12, "shear.target"),
        ({"chain": {"steps": {"steps": [{"translate": {}, "about_middle": 1}]}}}, 12, "about"),
        ({"chain": {"composed": {"rows": [1] * 15}}}, 12, "chain.composed: rows"),
        ({"layout": {"stride": 11}}, 11, "layout: attributes[0] reaches byte 12"),
        ({"layout": {"stride": 1 << 31}}, 12, "layout: stride"),
        ({"layout": {"attributes": [{"offset": 1 << 20}]}}, 12, "layout: attributes[0]: offset"),
        ({"layout": {"attributes": [{"role": 99}]}}, 12, "attributes[0]: role"),
        ({"layout": {"attributes": [{"input": {"type": 99}}]}}, 12, "attributes[0]: input: type"),
        ({"layout": {"attributes": [{"role": "ROLE_LINEAR", "map_order": 2}]}}, 8, "maps"),
        ({"backend": 99}, 12, "backend"),
        ({"verify": 99}, 12, "verify"),
        ({}, 13, "data: it ends 1 bytes into record 1"),
    ],
)
def test_a_bad_request_names_the_field_and_the_server_carries_on(api, task, size, words):
    for call, request in [
        (api.stub.Transform, api.pb.TransformRequest(task=task, data=bytes(size))),
        (api.stub.Measure, api.pb.MeasureRequest(task=task, data=bytes(size))),
        (api.stub.TransformStream, in_chunks(api.pb.TransformStreamRequest, task, bytes(size), 5)),
        (api.stub.MeasureStream, in_chunks(api.pb.MeasureStreamRequest, task, bytes(size), 5)),
    ]:
        code, details = failure(call, request)
        assert code == grpc.StatusCode.INVALID_ARGUMENT
        assert words in details
    assert api.stub.GetServerInfo(api.pb.GetServerInfoRequest()).version


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([], "task:"),
        ([{"data": bytes(12)}], "task:"),
        ([{"task": {}}, {"task": {}}], "task:"),
        ([{"task": {}, "offset": 5}], "offset:"),
        ([{"task": {}, "data": bytes(7)}, {"offset": 12}], "offset: expected 7"),
        ([{"task": {"chain": {"text": "center"}}}], "measures the geometry"),
    ],
)
def test_a_stream_out_of_order_is_refused(api, messages, words):
    code, details = failure(api.stub.TransformStream, (api.pb.TransformStreamRequest(**m) for m in messages))
    assert code == grpc.StatusCode.INVALID_ARGUMENT
    assert words in details


def test_malformed_and_oversized_messages_are_refused(api):
    raw = api.channel.unary_unary("/vexform.v1.TransformService/Transform")
    assert failure(raw, b"\x7a\x7fshort")[0] == grpc.StatusCode.INVALID_ARGUMENT
    limit = api.stub.GetServerInfo(api.pb.GetServerInfoRequest()).limits.message_bytes
    assert (
        failure(api.stub.Transform, api.pb.TransformRequest(data=bytes(limit)))[0]
        == grpc.StatusCode.RESOURCE_EXHAUSTED
    )


def test_a_message_may_not_grow_past_the_limit(api):
    widening = {"input": {"type": "SCALAR_TYPE_INT8"}, "output": {"type": "SCALAR_TYPE_FLOAT64"}}
    request = api.pb.TransformRequest(task={"layout": {"attributes": [widening]}}, data=bytes(6_000_000))
    code, details = failure(api.stub.Transform, request)
    assert code == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert "48000000 bytes" in details


def test_a_backend_is_there_or_is_an_error(api):
    for backend in api.stub.GetServerInfo(api.pb.GetServerInfoRequest()).backends:
        request = api.pb.TransformRequest(task={"backend": backend.backend}, data=bytes(12))
        if backend.available:
            assert api.stub.Transform(request).summary.report.backend == backend.backend
        else:
            code, details = failure(api.stub.Transform, request)
            assert code == grpc.StatusCode.UNAVAILABLE
            assert backend.detail in details


def test_a_health_watch_sees_the_server_stop(vexform):
    with vexform.serving("unix:socket") as address:
        channel = grpc.insecure_channel(address)
        health = health_pb2_grpc.HealthStub(channel)
        known, unknown, dropped = (
            health.Watch(health_pb2.HealthCheckRequest(service=name)) for name in ("", "other", "")
        )
        names = health_pb2.HealthCheckResponse.ServingStatus.Name
        assert [names(next(watch).status) for watch in (known, unknown, dropped)] == [
            "SERVING",
            "SERVICE_UNKNOWN",
            "SERVING",
        ]
        dropped.cancel()
        assert (
            failure(health.Check, health_pb2.HealthCheckRequest(service="other"))[0]
            == grpc.StatusCode.NOT_FOUND
        )
    assert [names(reply.status) for reply in known] == ["NOT_SERVING"]
    channel.close()


def test_health_and_reflection(api):
    for service in ("", "vexform.v1.TransformService"):
        reply = health_pb2_grpc.HealthStub(api.channel).Check(health_pb2.HealthCheckRequest(service=service))
        assert reply.status == health_pb2.HealthCheckResponse.SERVING
    database = ProtoReflectionDescriptorDatabase(api.channel)
    for service, method in [
        ("vexform.v1.TransformService", "TransformStream"),
        ("grpc.health.v1.Health", "Check"),
    ]:
        assert service in database.get_services()
        assert method in [m.name for m in database.FindFileContainingSymbol(service).service[0].method]


def test_float32_arithmetic_rounds_the_matrix(api):
    # In float32, 2^24 + 1 rounds to 2^24.
    task = {"chain": {"text": "translate 16777217 0 0"}}
    data = np.float32([-16777216, 0, 0]).tobytes()
    for arithmetic, expected in [(0, 1), ("ARITHMETIC_FLOAT32", 0)]:
        reply = api.stub.Transform(api.pb.TransformRequest(task=task | {"arithmetic": arithmetic}, data=data))
        assert np.frombuffer(reply.data, "<f4")[0] == expected
    code, details = failure(
        api.stub.Transform, api.pb.TransformRequest(task=task | {"arithmetic": 9}, data=data)
    )
    assert code == grpc.StatusCode.INVALID_ARGUMENT
    assert "arithmetic" in details.lower()
