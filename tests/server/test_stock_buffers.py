"""Drives every RPC of BufferService from a stock client."""

import threading
import time
from contextlib import contextmanager

import grpc
import numpy as np
import pytest

POINTS = np.random.default_rng(1).integers(-1000, 1000, (200_000, 3)).astype("<f4")
TRIANGLES = np.random.default_rng(2).integers(0, len(POINTS), (100_000, 3)).astype("<u4")
NONE = TRIANGLES[:0]


class Client:
    def __init__(self, generated, channel):
        self.pb = generated("buffer_service_pb2")
        self.stub = generated("buffer_service_pb2_grpc").BufferServiceStub(channel)

    def call(self, method, **fields):
        return getattr(self.stub, method)(getattr(self.pb, f"{method}Request")(**fields))

    def pieces(self, points, triangles=NONE, size=1 << 20, **announced):
        yield self.pb.UploadRequest(
            announcement={"vertices": len(points), "triangles": len(triangles)} | announced
        )
        for content, data in [
            ("CONTENT_TRIANGLES", triangles.tobytes()),
            ("CONTENT_RECORDS", points.tobytes()),
        ]:
            for start in range(0, len(data), size):
                yield self.pb.UploadRequest(content=content, data=data[start : start + size])

    def upload(self, *arguments, **options):
        return self.stub.Upload(self.pieces(*arguments, **options)).buffer

    def arrays(self, replies):
        replies = list(replies)
        return [
            np.frombuffer(b"".join(r.data for r in replies if r.content == content), dtype).reshape(-1, 3)
            for content, dtype in [(self.pb.CONTENT_RECORDS, "<f4"), (self.pb.CONTENT_TRIANGLES, "<u4")]
        ]


@pytest.fixture
def connect(generated):
    @contextmanager
    def to(address):
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            yield Client(generated, channel)

    return to


@pytest.fixture
def client(connect, server):
    with connect(server) as connected:
        yield connected


@contextmanager
def refused(code, words):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert (caught.value.code().name, words in caught.value.details()) == (code, True), caught.value.details()


def batch(*texts):
    return {"parts": [{"chain": {"text": text}} for text in texts]}


@pytest.mark.parametrize("size", [1 << 20, 99_991])
def test_upload_download_and_release(client, size):
    handle = client.upload(POINTS, TRIANGLES, size).handle
    points, triangles = client.arrays(client.call("Download", handle=handle))
    assert np.array_equal(points, POINTS) and np.array_equal(triangles, TRIANGLES)
    points, triangles = client.arrays(
        client.call("Download", handle=handle, vertices={"first": 5, "count": 2})
    )
    assert np.array_equal(points, POINTS[5:7]) and len(triangles) == 0
    assert client.call("GetBuffer", handle=handle).buffer.triangles == len(TRIANGLES)
    client.call("ReleaseBuffer", handle=handle)
    with refused("NOT_FOUND", "released"):
        client.call("GetBuffer", handle=handle)


def test_only_an_owner_can_list_its_handles(client):
    mine = client.upload(POINTS[:3], np.uint32([[0, 1, 2]] * 3), size=5, owner="mine")
    client.upload(POINTS[:1])
    made = client.call("TransformBuffer", handle=mine.handle, batch=batch("")).buffer
    assert [b.handle for b in client.call("ListBuffers", owner="mine").buffers] == [mine.handle, made.handle]
    assert not client.call("ListBuffers").buffers and not client.call("ListBuffers", owner="min").buffers


def test_instances_and_a_change_that_is_repeated(client):
    handle = client.upload(POINTS, TRIANGLES).handle
    points, triangles = client.arrays(
        client.call("DownloadTransformed", handle=handle, batch=batch("scale 2", "scale -1"))
    )
    assert np.array_equal(points, np.r_[2 * POINTS, -POINTS])
    assert np.array_equal(triangles, np.r_[TRIANGLES, TRIANGLES[:, [0, 2, 1]] + len(POINTS)])

    change = {"handle": handle, "batch": batch("ground z"), "in_place_of_version": 1}
    reply = client.call("TransformBuffer", **change)
    assert (reply.buffer.version, reply.chain.rows[11], reply.report.bounds.min.z) == (2, 1000, 0)
    with refused("ABORTED", "version 2, not 1"):
        client.call("TransformBuffer", **change)
    assert np.array_equal(
        client.arrays(client.call("Download", handle=handle))[0], np.add(POINTS, [0, 0, 1000])
    )


def test_a_download_outlasts_a_change_and_a_release(client):
    points = np.tile(POINTS, (20, 1))
    handle = client.upload(points).handle
    replies = client.call("Download", handle=handle)
    assert next(replies).buffer.version == 1
    client.call("TransformBuffer", handle=handle, batch=batch("scale 2"), in_place_of_version=1)
    client.call("ReleaseBuffer", handle=handle)
    assert np.array_equal(client.arrays(replies)[0], points)


def test_measure_cull_and_draw(client):
    handle = client.upload(POINTS).handle
    parts = [{"chain": {"text": "fit cube 2"}}, {"range": {"first": 10, "count": 4}}]
    fitted, four = client.call("MeasureBuffer", handle=handle, parts=parts).measurements
    assert (fitted.bounds.max.x, four.centroid.y) == (pytest.approx(1), POINTS[10:14, 1].mean())

    region = {"handle": handle, "region": {"box": {"min": {}, "max": {"x": 500, "y": 500, "z": 500}}}}
    inside = np.flatnonzero(((POINTS >= 0) & (POINTS <= 500)).all(axis=1))
    assert np.array_equal(
        np.frombuffer(b"".join(r.data for r in client.call("FindInside", **region)), "<u8"), inside
    )
    kept = client.call("Cull", **region).buffer
    assert np.array_equal(client.arrays(client.call("Download", handle=kept.handle))[0], POINTS[inside])

    cameras = [{"text": f"{turn} | ortho -2e3 2e3 -2e3 2e3 -2e3 2e3"} for turn in ("", "rotate x 180")]
    replies = list(client.call("Draw", handle=handle, cameras=cameras, size={"width": 1, "height": 1}))
    assert [(r.camera, r.content) for r in replies] == [
        (camera, content)
        for camera in (0, 1)
        for content in (client.pb.CONTENT_DEPTH, client.pb.CONTENT_INDEX)
    ]
    z = POINTS[:, 2]
    expected = [-z.max(), np.int32(z.argmax()), z.min(), np.int32(z.argmin())]
    assert [r.data for r in replies] == [value.tobytes() for value in expected]


def test_bad_requests_name_their_cause_and_keep_nothing(client):
    handle = client.upload(POINTS[:9]).handle
    before = client.call("ListBuffers").bytes_in_use
    for words, pieces in [
        ("ends after 5 of 9 records", client.pieces(POINTS[:5], vertices=9)),
        ("more than the 2 records", client.pieces(POINTS[:5], vertices=2)),
        ("triangle 1 has the index 5", client.pieces(POINTS[:5], np.uint32([[0, 1, 2], [3, 4, 5]]), size=7)),
        ("announcement", iter([client.pb.UploadRequest(data=b"123")])),
        ("needs a position", client.pieces(POINTS[:5], layout={"attributes": [{"role": "ROLE_NORMAL"}]})),
    ]:
        with refused("INVALID_ARGUMENT", words):
            client.stub.Upload(pieces)
    with refused("RESOURCE_EXHAUSTED", "quota"):
        client.upload(POINTS[:5], vertices=2**64 - 1)
    with refused("INVALID_ARGUMENT", "parts[1]: chain.text"):
        client.call("TransformBuffer", handle=handle, batch=batch("", "matrix file pose.txt"))
    with refused("INVALID_ARGUMENT", "outside the limits"):
        list(client.call("Draw", handle=handle, cameras=[{}], size={"width": 2**32 - 1, "height": 2**32 - 1}))
    assert client.call("ListBuffers").bytes_in_use == before


def test_the_quota_and_the_expiry_are_the_servers_options(vexform, connect):
    with (
        vexform.serving("127.0.0.1:0", "--resident-bytes", "3MB", "--idle-seconds", "2") as address,
        connect(address) as client,
    ):
        limits = vexform.json("status", "--server", address)["limits"]
        assert (limits["resident_bytes"], limits["idle_seconds"]) == (3_000_000, 2)
        handle = client.upload(POINTS).handle
        with refused("RESOURCE_EXHAUSTED", "the quota is 3000000"):
            client.upload(POINTS)
        time.sleep(2.1)
        with refused("NOT_FOUND", "expired"):
            client.call("GetBuffer", handle=handle)
        assert client.upload(POINTS).vertices == len(POINTS)


def test_abandoned_work_stops(vexform, connect):
    # Left to run, these would keep every worker busy for minutes, and the server could not stop.
    parts = [{"chain": {"text": f"rotate z {i}" + "|center" * 64}} for i in range(2000)]
    with vexform.serving() as address, connect(address) as client:
        handle = client.upload(np.tile(POINTS, (5, 1))).handle
        request = client.pb.MeasureBufferRequest(handle=handle, parts=parts)
        for call in [client.stub.MeasureBuffer.future(request, timeout=0.5) for _ in range(6)]:
            assert call.code().name == "DEADLINE_EXCEEDED"
        assert client.call("MeasureBuffer", handle=handle, parts=[{}]).measurements[0].points == 1_000_000


def test_a_stalled_upload_gives_up_its_room(vexform, connect):
    resume = threading.Event()

    def stalling(client):
        yield next(client.pieces(POINTS))
        resume.wait(60)

    with vexform.serving("127.0.0.1:0", "--idle-seconds", "0.5") as address, connect(address) as client:
        with refused("CANCELLED", ""):
            client.stub.Upload(stalling(client), timeout=60)
        resume.set()
        assert any(client.call("ListBuffers").bytes_in_use == 0 for _ in range(1000))
