from collections.abc import Iterator

import cleat
import pyopencl as cl
import pytest

from support import chosen_device


@pytest.fixture(scope="session")
def queue() -> Iterator[cl.CommandQueue]:
    # Held, because on Intel's runtime a queue does not keep its context's handle valid.
    opencl = cl.Context([chosen_device()])
    yield cl.CommandQueue(opencl)


@pytest.fixture(scope="session")
def context(queue: cl.CommandQueue) -> cleat.Context:
    """Its variant runs on any device, and always packs constant weights."""
    return cleat.Context(queue.context, queue.device).with_variant("cpu")
