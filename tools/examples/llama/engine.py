"""The process that runs the network. main.cpp describes the messages."""

from __future__ import annotations

import itertools
import json
import subprocess
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from checkpoint import Checkpoint
from tqdm import tqdm


class Engine:
    def __init__(self, program: Path, checkpoint: Checkpoint, settings: Mapping[str, object]) -> None:
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.cached: list[int] = []
        try:
            self.send({**checkpoint.network, **settings})
            with tqdm(desc="Compiling", unit=" tensors", leave=False, disable=None) as progress:
                while "weight" in (message := self.receive()):
                    self.write(checkpoint.weight(message["weight"], message["shape"]).tobytes())
                    progress.total = message["count"]
                    progress.set_description("Loading", refresh=False)
                    progress.update()
        except BaseException:
            self.close()
            raise
        self.device: str = message["device"]

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def write(self, data: bytes) -> None:
        assert self.process.stdin is not None
        try:
            self.process.stdin.write(data)
            self.process.stdin.flush()
        except BrokenPipeError:
            raise SystemExit(self.process.wait()) from None  # It has said why.

    def send(self, message: Mapping[str, object]) -> None:
        self.write(json.dumps(message).encode() + b"\n")

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout is not None
        if not (line := self.process.stdout.readline()):
            raise SystemExit(self.process.wait())  # Likewise.
        message: dict[str, Any] = json.loads(line)
        return message

    def read(self, tokens: list[int], stop: Collection[int], most: int) -> None:
        """Only what is not in its caches already. A template may rewrite earlier turns."""
        kept = sum(itertools.takewhile(bool, (a == b for a, b in zip(self.cached, tokens[:-1], strict=False))))
        self.send({"kept": kept, "tokens": tokens[kept:], "stop": list(stop), "most": most})
        self.cached = list(tokens)

    def generate(self, tokens: list[int], stop: Collection[int], most: int) -> Iterator[int]:
        self.read(tokens, stop, most)
        drawn = []
        while message := self.receive():
            drawn.append(message["token"])
            yield drawn[-1]
        self.cached += drawn[:-1]

    def logits(self, tokens: list[int]) -> list[float]:
        """For the token that would follow."""
        self.read(tokens, (), 0)
        logits: list[float] = self.receive()["logits"]
        return logits
