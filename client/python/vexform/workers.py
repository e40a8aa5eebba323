"""The workers of a Dask cluster, as the core's batch sees them."""

import os
import socket
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

import distributed

from vexform import _core
from vexform.engine import Backend, Engine, shared_engine


def _whereabouts() -> tuple[str, str | None]:
    return socket.gethostname(), os.environ.get("CUDA_VISIBLE_DEVICES")


def _ranks(places: dict[str, tuple[str, str | None]]) -> dict[str, int]:
    """Numbers the workers that see the same GPUs."""
    seen: Counter[tuple[str, str | None]] = Counter()
    ranks = {}
    for address, place in sorted(places.items()):
        ranks[address] = seen[place]
        seen[place] += 1
    return ranks


def engine_of_worker(backend: Backend = "auto", rank: int = 0, verify: bool = False) -> Engine:
    gpus = _core.gpu_count() if rank > 0 and backend in ("auto", "cuda") else 0
    return shared_engine(backend, rank % gpus if gpus > 0 else None, verify)


def _do_share(share: dict[str, Any], ranks: dict[str, int], backend: Backend, verify: bool) -> dict[str, Any]:
    rank = ranks.get(distributed.get_worker().address, os.getpid())  # One that has joined since.
    return engine_of_worker(backend, rank, verify)._core.do_share(share)


def cluster_of(client: distributed.Client, backend: Backend, verify: bool = False) -> "_core.Cluster":
    def run(shares: list[dict[str, Any]], answer: Callable[[int, dict[str, Any] | None], None]) -> None:
        do = partial(
            _do_share,
            ranks=_ranks(client.run(_whereabouts, on_error="ignore")),
            backend=backend,
            verify=verify,
        )
        # Each is a closed parcel, so that Dask does not search it for keys.
        futures = client.map(_call, [partial(do, share) for share in shares], key="vexform-batch", pure=False)
        numbers = {future.key: number for number, future in enumerate(futures)}
        try:
            for future in distributed.as_completed(futures):
                try:
                    answer(numbers[future.key], future.result())
                except distributed.KilledWorker:
                    answer(numbers[future.key], None)
        finally:
            client.cancel(futures)

    return max(sum(client.nthreads().values()), 8), run  # A cluster that adapts may have none yet.


def _call(parcel: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    return parcel()
