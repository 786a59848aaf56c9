"""The one exception that cleat raises."""

import contextlib
import enum
from collections.abc import Iterator


class ErrorCode(enum.Enum):
    """The codes of cleat.h."""

    INVALID_ARGUMENT = 1
    INVALID_PACK = 2
    UNSUPPORTED = 3
    BUILD_FAILED = 4
    OUT_OF_MEMORY = 5
    OPENCL = 6
    INTERNAL = 7


class Error(Exception):
    """A refusal or a failure, with a message that names the cause."""

    def __init__(self, message: str, code: ErrorCode = ErrorCode.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code = code


@contextlib.contextmanager
def on_behalf_of(subject: str) -> Iterator[None]:
    """Puts `subject: ` before the message of any Error."""
    try:
        yield
    except Error as error:
        raise Error(f"{subject}: {error}", error.code) from None


@contextlib.contextmanager
def host_memory() -> Iterator[None]:
    """Turns a MemoryError into an Error."""
    try:
        yield
    except MemoryError as error:
        raise Error(f"the host is out of memory: {error}", ErrorCode.OUT_OF_MEMORY) from None
