"""Shares memory from a stock client and Python's own sockets."""

import fcntl
import mmap
import os
import socket
import threading
import time
from contextlib import closing
from pathlib import Path

import grpc
import numpy as np
import pytest

POINTS = np.random.default_rng(1).integers(-1000, 1000, (100_000, 3)).astype("<f4")
TASK = {"chain": {"text": "translate 1 2 3"}}
MOVED = POINTS + np.float32([1, 2, 3])
SIZE = POINTS.nbytes
QUOTA = 280 << 20


def memfd(size, seals=fcntl.F_SEAL_SHRINK):
    file = os.fdopen(os.memfd_create("test", os.MFD_ALLOW_SEALING), "r+b")
    file.truncate(size)
    fcntl.fcntl(file, fcntl.F_ADD_SEALS, seals)
    return file


class Client:
    def __init__(self, generated, address):
        self.sharing, self.pb, self.buffer_pb = (
            generated(f"{name}_pb2") for name in ("sharing", "transform_service", "buffer_service")
        )
        self.channel = grpc.insecure_channel(address)
        self.stub = generated("transform_service_pb2_grpc").TransformServiceStub(self.channel)
        self.buffers = generated("buffer_service_pb2_grpc").BufferServiceStub(self.channel)
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.settimeout(30)
        self.socket.connect(address.removeprefix("unix:") + ".shm")

    def close(self):
        self.socket.close()
        self.channel.close()

    def offer(self, size, *files):
        request = self.sharing.ShareRequest(size=size).SerializeToString()
        socket.send_fds(self.socket, [request], [file.fileno() for file in files])
        return self.sharing.ShareResponse.FromString(self.socket.recv(1024))

    def share(self, size=2 * SIZE):
        """A region's token, and its floats as points, of which the first are POINTS."""
        with memfd(size) as file:
            points = np.frombuffer(mmap.mmap(file.fileno(), size), "<f4").reshape(-1, 3)
            points[: len(POINTS)] = POINTS
            return self.offer(size, file).region, points

    def release(self, region):
        self.socket.send(self.sharing.ShareRequest(release=region).SerializeToString())
        self.offer(1)  # Its answer comes after the release.

    def transform(self, source, target, task=TASK, **fields):
        shared = {"input": source, "output": target}
        return self.stub.Transform(self.pb.TransformRequest(task=task, shared=shared, **fields))


def span(region, offset=0, size=SIZE):
    return {"region": region, "offset": offset, "size": size}


def refused(code, words, call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as caught:
        call(*arguments, **options)
    assert caught.value.code().name == code
    assert words in caught.value.details()


@pytest.fixture(scope="module")
def address(vexform, tmp_path_factory):
    path = tmp_path_factory.mktemp("sharing") / "socket"
    with vexform.serving(f"unix:{path}", "--shared-bytes", str(QUOTA)) as listening:
        yield listening


@pytest.fixture
def client(generated, address):
    with closing(Client(generated, address)) as connected:
        yield connected


def test_a_call_reads_and_writes_a_region_and_carries_no_data(client):
    region, points = client.share()
    reply = client.transform(span(region), span(region, SIZE))
    assert (reply.data, reply.summary.report.records) == (b"", len(POINTS))
    assert np.array_equal(points, np.vstack([POINTS, MOVED]))
    client.transform(span(region), span(region), {"chain": {"text": "ground z"}})
    assert np.array_equal(points[: len(POINTS), 2], POINTS[:, 2] - POINTS[:, 2].min())


def test_a_stream_may_mix_spans_and_data(client):
    region, points = client.share()
    request = client.pb.TransformStreamRequest
    requests = [
        request(task=TASK, data=POINTS[:2].tobytes()),
        request(offset=24, shared={"input": span(region), "output": span(region, SIZE)}),
        request(offset=24 + SIZE, data=POINTS[:1].tobytes()),
    ]
    replies = list(client.stub.TransformStream(iter(requests)))[:-1]
    expected = [(0, MOVED[:2].tobytes()), (2, b""), (2 + len(POINTS), MOVED[:1].tobytes())]
    assert [(reply.first_record, reply.data) for reply in replies] == expected
    assert np.array_equal(points[len(POINTS) :], MOVED)
    requests = [request(task=TASK, data=bytes(5)), requests[1]]
    requests[1].ClearField("offset")
    refused(
        "INVALID_ARGUMENT", "ends 5 bytes into", lambda: list(client.stub.TransformStream(iter(requests)))
    )


def test_measuring_uploading_and_downloading(client):
    region, points = client.share()
    whole = client.stub.Measure(client.pb.MeasureRequest(task=TASK, shared=span(region)))
    streamed = client.stub.MeasureStream(
        iter([client.pb.MeasureStreamRequest(task=TASK, shared=span(region))])
    )
    assert whole.measurement.bounds.max.z == streamed.measurement.bounds.max.z == MOVED[:, 2].max()

    pb = client.buffer_pb
    upload = pb.UploadRequest(announcement={"vertices": len(POINTS)}, shared=span(region))
    handle = client.buffers.Upload(iter([upload])).buffer.handle
    replies = list(client.buffers.Download(pb.DownloadRequest(handle=handle, shared=span(region, SIZE))))
    batch = {"parts": [TASK]}
    replies += client.buffers.DownloadTransformed(
        pb.DownloadTransformedRequest(handle=handle, batch=batch, shared=span(region))
    )
    assert [reply.data for reply in replies] == [b"", b""]
    assert np.array_equal(points, np.vstack([MOVED, POINTS]))

    upload.content = pb.CONTENT_TRIANGLES
    refused("INVALID_ARGUMENT", "for records only", client.buffers.Upload, iter([upload]))


def test_a_bad_span_is_refused_and_nothing_is_written(client):
    region, points = client.share()
    before = points.copy()
    for source, target, words in [
        (span(region, SIZE + 1), span(region), "shared.input: 1200000 bytes from offset 1200001"),
        (span(region), span(region, 2**64 - 12), "shared.output: 1200000 bytes from offset"),
        (span(region, 12, 2**64 - 4), span(region), "do not lie within"),
        (span(region, 0, 13), span(region, 0, 13), "not a multiple of the stride"),
        (span(region), span(region, SIZE, 12), "the records take 1200000"),
        (span(region), span(region, 12), "overlap"),
    ]:
        refused("INVALID_ARGUMENT", words, client.transform, source, target)
    refused("INVALID_ARGUMENT", "not both", client.transform, span(region), span(region), data=bytes(12))
    refused("NOT_FOUND", "shared.output", client.transform, span(region), span("guess"))
    far = {"chain": {"text": "translate 0 45000000 0"}}
    refused("FAILED_PRECONDITION", "precision", client.transform, span(region), span(region), far)
    assert np.array_equal(points, before)

    size = 12 * (client.stub.GetServerInfo(client.pb.GetServerInfoRequest()).limits.span_bytes // 12 + 1)
    large = span(client.share(size)[0], 0, size)
    refused("RESOURCE_EXHAUSTED", "over the limit", client.transform, large, large)
    large["size"] = 12 * 3_000_000
    refused("RESOURCE_EXHAUSTED", "33554432", client.transform, large, large, {"verify": "VERIFICATION_ALL"})


def test_only_a_sealed_memfd_that_is_large_enough_is_taken(client):
    Path("plain").write_bytes(bytes(SIZE))
    with (
        memfd(SIZE) as good,
        memfd(SIZE, fcntl.F_SEAL_GROW) as shrinkable,
        memfd(SIZE, fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_WRITE) as frozen,
        memfd(QUOTA + 1) as huge,
        open("plain", "r+b") as plain,
    ):
        for size, files, words in [
            (SIZE, [], "no descriptor"),
            (SIZE, [shrinkable], "F_SEAL_SHRINK"),
            (SIZE, [plain, good], "F_SEAL_SHRINK"),
            (SIZE, [frozen], "cannot map"),
            (SIZE + 1, [good], "the memfd's 1200000 bytes"),
            (QUOTA + 1, [huge], "no room"),
        ]:
            response = client.offer(size, *files)
            assert response.region == ""
            assert words in response.error
        assert client.offer(SIZE, good).error == ""


def test_a_region_goes_when_its_own_client_releases_it_or_leaves(client, generated, address):
    released, _ = client.share()
    with closing(Client(generated, address)) as other:
        other.release(released)
        client.transform(span(released), span(released))
        abandoned, _ = other.share(180_000_000)
        assert client.share(180_000_000)[0] == ""
    client.release(released)
    deadline = time.monotonic() + 20
    while client.share(180_000_000)[0] == "":
        assert time.monotonic() < deadline
    for region in (released, abandoned):
        refused("NOT_FOUND", "released", client.transform, span(region), span(region))


def test_a_region_that_is_scribbled_on_or_released_during_calls_does_the_server_no_harm(client):
    region, points = client.share()
    noise = np.random.default_rng(2).integers(0, 2**32, (2, *points.shape), np.uint32)

    def scribble():
        for turn in range(300):
            points.view(np.uint32)[:] = noise[turn % 2]
        client.release(region)

    scribbler = threading.Thread(target=scribble)
    scribbler.start()
    projective = {"chain": {"text": "center centroid | perspective 60 1 1 9"}}
    codes = set()
    while "NOT_FOUND" not in codes:
        try:
            client.stub.Measure(client.pb.MeasureRequest(task=TASK, shared=span(region)))
            client.transform(span(region), span(region, SIZE), projective)
        except grpc.RpcError as error:
            codes.add(error.code().name)
            assert codes <= {"NOT_FOUND", "OUT_OF_RANGE", "FAILED_PRECONDITION", "INVALID_ARGUMENT"}
    scribbler.join()
    region, points = client.share()
    client.transform(span(region), span(region))
    assert np.array_equal(points[: len(POINTS)], MOVED)
