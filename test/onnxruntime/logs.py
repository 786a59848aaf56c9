"""What the provider logs, read from pytest's capture of standard error."""

import re
from dataclasses import dataclass

import pytest


@dataclass(frozen=True)
class Configured:
    launches: int
    bytes_sent: int  # Of weights.


class Log:
    """Each question is about what has been logged since the last."""

    def __init__(self, capture: pytest.CaptureFixture[str]) -> None:
        self.capture = capture

    def text(self) -> str:
        return self.capture.readouterr().err

    def declined(self) -> dict[str, str]:
        """The reasons, by `NODE (OP)`."""
        return dict(re.findall(r"cleat: left to the CPU: (.*? \(\w+\)): (.+)", self.text()))

    def kernels(self) -> list[str]:
        """Of runs under the option `profile`, which lists the parts of a megakernel too."""
        return re.findall(r"^ +[\d.]+ us +(\w+)", self.text(), re.MULTILINE)

    def configured(self) -> list[Configured]:
        return [
            Configured(int(re.findall(r"(\d+) launch", line)[0]), int(re.findall(r"(\d+) bytes of weights", line)[0]))
            for line in re.findall(r"cleat: configured .*", self.text())
        ]
