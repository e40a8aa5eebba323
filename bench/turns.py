"""Timing calls in turns, so that drift in the machine hits all alike."""

import statistics
import time
from collections.abc import Callable

Call = Callable[[], object]
Calls = dict[str, Call]


def seconds_each(call: Call, times: int) -> float:
    start = time.perf_counter()
    for _ in range(times):
        call()
    return (time.perf_counter() - start) / times


def times_to_call(call: Call) -> int:
    """For a tenth of a second. It also warms the call up."""
    if seconds_each(call, 1) > 0.1:
        return 1
    return int(0.1 / min(seconds_each(call, 1) for _ in range(2))) + 1


def rates_in_turns(calls: Calls, points: int, rounds: int) -> dict[str, float]:
    times = {who: times_to_call(call) for who, call in calls.items()}
    turns = [{who: seconds_each(call, times[who]) for who, call in calls.items()} for _ in range(rounds)]
    return {who: points / statistics.median(turn[who] for turn in turns) for who in calls}


def rate_of(call: Call, points: int, rounds: int) -> float:
    return rates_in_turns({"it": call}, points, rounds)["it"]
