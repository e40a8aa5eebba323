"""Arrow Flight's DoExchange, there and back over loopback TCP.

usage: flight_peer.py serve
       flight_peer.py PORT POINTS ROUNDS    prints points a second

The server only sends the batches back, so Flight is spared the transform. As with vexform, the client
reads while it writes, and the points end up in one array.
"""

import sys
import threading
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import flight
from turns import rate_of

BATCH_FLOATS = (1 << 20) // 4
SCHEMA = pa.schema([pa.field("xyz", pa.float32(), nullable=False)])


class Echo(flight.FlightServerBase):  # type: ignore[misc]
    def do_exchange(self, context: Any, descriptor: Any, reader: Any, writer: Any) -> None:
        writer.begin(SCHEMA)
        for chunk in reader:
            writer.write_batch(chunk.data)


def round_trip(client: Any, batches: list[Any], output: Any) -> None:
    writer, reader = client.do_exchange(flight.FlightDescriptor.for_command(b"echo"))

    def send() -> None:
        writer.begin(SCHEMA)
        for batch in batches:
            writer.write_batch(batch)
        writer.done_writing()

    sender = threading.Thread(target=send)
    sender.start()
    done = 0
    for chunk in reader:
        output[done : done + chunk.data.num_rows] = chunk.data.column(0).to_numpy()
        done += chunk.data.num_rows
    sender.join()
    writer.close()


def main(port: int, points: int, rounds: int) -> None:
    floats = np.random.default_rng(1).random(3 * points, np.float32)
    output = np.zeros_like(floats)
    batches = [
        pa.record_batch([pa.array(floats[first : first + BATCH_FLOATS])], schema=SCHEMA)
        for first in range(0, len(floats), BATCH_FLOATS)
    ]
    client = flight.connect(f"grpc://127.0.0.1:{port}")
    round_trip(client, batches, output)
    assert np.array_equal(floats, output)
    print(rate_of(lambda: round_trip(client, batches, output), points, rounds))


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        server = Echo("grpc://127.0.0.1:0")
        print(server.port, flush=True)
        server.serve()
    else:
        main(*map(int, sys.argv[1:]))
