"""What the peers' scripts share: how they talk to cleat_bench, which starts them, and how they time a call.

The one argument is `Settings` as JSON. Standard input is a socket, and messages are lines of JSON. A script first sends
{"about", "operators", "compiles"}, or {"absent"} and ends. Each request is {"task", "op", "type", "fields", "sets",
"cache_bytes", "inputs", "samples"}, followed by the bytes of its inputs. A script that compiles first gets the task
"compile" for each network, and then "wait", and answers both with {}. The reply to the task "time" is one of:

- {"us", "values"}, with the result at each sample's index;
- for a request without samples, {"us", "path", "results"}, followed by the bytes of those dense tensors;
- for a model, which the script makes and checks itself, {"us", "difference"} and "path" or "launches";
- {} for a row that is not timed;
- {"error"}.
"""

from __future__ import annotations

import io
import json
import math
import socket
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar

Fields = dict[str, Any]
Message = dict[str, Any]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Settings:
    device: str  # "cpu", or a GPU's name.
    threads: int
    sample_us: float
    samples: int
    provider_options: dict[str, str]  # For cleat's provider: the device, and any tuning file.


SETTINGS = Settings(**json.loads(sys.argv[1]))
CHANNEL: io.BufferedRWPair = socket.socket(fileno=0).makefile("rwb")
# As in timing.cpp.
PATIENCE_US = 2e6
FEWEST_SAMPLES = 3


def send(message: Message) -> None:
    """Each of its "results" has its bytes in "data"."""
    data = [result.pop("data") for result in message.get("results", [])]
    CHANNEL.writelines([json.dumps(message, allow_nan=False).encode() + b"\n", *data])
    CHANNEL.flush()


def leave(reason: str) -> NoReturn:
    send({"absent": reason})
    sys.exit()


def leave_for_lack_of(package: object) -> NoReturn:
    leave(f"{sys.executable}: {package}; --python names another interpreter")


def serve(
    about: str, operators: Iterable[str], answer: Callable[[Message, list[bytearray]], Message], compiles: bool = False
) -> None:
    send({"about": about, "operators": list(operators), "compiles": compiles})
    while line := CHANNEL.readline():
        request = json.loads(line)
        data = [bytearray(info["bytes"]) for info in request["inputs"]]
        for raw in data:
            CHANNEL.readinto(raw)
        try:
            send(answer(request, data))
        except Exception as failure:  # One row's failure must not cost the others.
            send({"error": f"{type(failure).__name__}: {failure}"})


class Rotation(Generic[Result]):
    """Takes turns with calls that each have a set of operands, as in rotation.hpp."""

    def __init__(self, calls: Iterable[Callable[[], Result]]) -> None:
        self.calls = list(calls)
        self.results: dict[int, Result] = {}
        self.turn = -1

    def __call__(self) -> None:
        self.turn = (self.turn + 1) % len(self.calls)
        # A result is held for a lap, or an allocator would give every call the same memory.
        self.results.pop(self.turn, None)
        self.results[self.turn] = self.calls[self.turn]()

    @property
    def last(self) -> Result:
        return self.results[self.turn]


def sample_us(call: Callable[[], object], finish: Callable[[], object], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        call()
    finish()
    return (time.perf_counter() - start) * 1e6 / calls


def measure(call: Callable[[], object], finish: Callable[[], object]) -> float:
    """The procedure of Timing::measure."""
    sample_us(call, finish, 1)
    calls = 1
    for _ in range(3):
        us = sample_us(call, finish, calls)
        calls = math.ceil(SETTINGS.sample_us / us)
        if us > PATIENCE_US / SETTINGS.samples:
            break
    times: list[float] = []
    while len(times) < SETTINGS.samples and (len(times) < FEWEST_SAMPLES or sum(times) * calls < PATIENCE_US):
        times.append(sample_us(call, finish, calls))
    return statistics.median(times)
