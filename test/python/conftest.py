import os
from collections.abc import Iterator

import cleat
import pyopencl as cl
import pytest


@pytest.fixture(scope="session")
def queue() -> Iterator[cl.CommandQueue]:
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    choice = os.environ.get("CLEAT_DEVICE") or "0"
    named = (device for device in devices if choice.lower() in device.name.lower())
    # Held, because on Intel's runtime a queue does not keep its context's handle valid.
    opencl = cl.Context([devices[int(choice)] if len(choice) == 1 else next(named)])
    yield cl.CommandQueue(opencl)


@pytest.fixture(scope="session")
def context(queue: cl.CommandQueue) -> cleat.Context:
    """Its variant runs on any device, and always packs constant weights."""
    return cleat.Context(queue.context, queue.device).with_variant("cpu")
