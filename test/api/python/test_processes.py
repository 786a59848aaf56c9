"""Forks, a cap on memory, a home folder that cannot be written to, and Ctrl-C."""

import os
import signal
import threading
from collections.abc import Callable
from pathlib import Path

import cleat
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest

from processes import cap_memory, homeless, in_child, in_new_process
from support import assert_same, chosen_device, refused

FORK = "before this process was forked"
THREE = cleat.TensorInfo((3,), "f32")


def fill() -> None:
    assert_same(cleat.run("fill", shape=[3], value=7), np.float32([7, 7, 7]))


def refuses_fill() -> None:
    with refused(FORK):
        fill()


def fork_around_run() -> None:
    in_child(fill)
    fill()
    in_child(refuses_fill)
    fill()


def fork_with_objects() -> None:
    opencl = cl.Context([chosen_device()])
    queue = cl.CommandQueue(opencl)
    context = cleat.Context(opencl, queue.device)
    op = context.configure("fill", {"dst": THREE}, value=7)
    pack = {"dst": cl.Buffer(opencl, cl.mem_flags.READ_WRITE, THREE.nbytes)}
    prepared = op.prepare(queue, pack)
    pool = cleat.WorkspacePool(context, 1, 64)
    lease = pool.acquire()
    lease.run(op, queue, pack).wait()

    def child() -> None:
        for call in (
            lambda: op.run(queue, pack),
            lambda: op.prepare(queue, pack),
            lambda: op.adopt(prepared),
            lambda: lease.run(op, queue, pack),
            pool.acquire,
            pool.try_acquire,
            lambda: context.configure("fill", {"dst": THREE}),
            lambda: cleat.Context(opencl, queue.device),
            lambda: cleat.WorkspacePool(context, 1, 64),
            fill,
        ):
            with refused(FORK):
                call()
        lease.release()
        assert cleat.infer("softmax", {"src": THREE})["dst"].shape == (3,)

    in_child(child)
    result = cla.zeros(queue, 3, np.float32)
    lease.run(op, queue, {"dst": result})
    assert_same(result.get(), np.float32([7, 7, 7]))


def fork_after_pyopencl() -> None:
    def child() -> None:
        try:
            fill()  # A driver with no threads survives.
        except cleat.Error as error:
            assert "fork" in str(error)

    cl.Context([chosen_device()])
    in_child(child)
    fill()


def test_a_fork_works_before_the_first_use_and_is_an_error_after_it() -> None:
    in_new_process(fork_around_run)


def test_a_child_refuses_what_it_inherits_and_can_drop_it() -> None:
    in_new_process(fork_with_objects)


def test_a_fork_after_other_code_used_the_driver(queue: cl.CommandQueue) -> None:
    if not queue.device.type & cl.device_type.CPU:
        pytest.skip("a GPU's driver fails before cleat has a context")
    in_new_process(fork_after_pyopencl)


def run_out_of_memory() -> None:
    opencl = cl.Context([chosen_device()])
    queue = cl.CommandQueue(opencl)
    context = cleat.Context(opencl, queue.device)
    size = 2**29
    sequence = cleat.Sequence(context)
    sequence.append("fill", {"dst": "large"}, shape=[size // 4], value=1)
    sequence.alias("start", "large", THREE)
    sequence.append("copy", {"src": "start", "dst": "y"})
    sequence.output("y")
    needs_workspace = sequence.build(fuse=False)
    large = np.zeros(size // 4, np.float32)
    fill()

    cap_memory(size * 3 // 4)
    for call in (
        lambda: cleat.run("fill", shape=[size // 4]),  # The host's array.
        lambda: cleat.run("fill", shape=[size // 8]),  # That fits, but not the buffer too.
        lambda: cleat.run("reduce", src=large),
        lambda: cleat.WorkspacePool(context, 1, size),
        lambda: needs_workspace.run(queue, {"y": cla.empty(queue, 3, np.float32)}),
    ):
        with pytest.raises(cleat.Error) as caught:
            call()
        assert caught.value.code == cleat.ErrorCode.OUT_OF_MEMORY
    fill()


def crowd_the_driver() -> None:
    opencl = cl.Context([device := chosen_device()])
    context = cleat.Context(opencl, device, cache=False)
    cap_memory(100 << 20)
    with refused("leaves the driver less than"):
        cleat.WorkspacePool(context, 1, 90 << 20)
    with refused("the driver's compiler needs"):
        context.configure("fill", {"dst": THREE})


@pytest.mark.parametrize("scenario", [run_out_of_memory, crowd_the_driver])
def test_a_lack_of_memory_is_an_error(queue: cl.CommandQueue, scenario: Callable[[], None]) -> None:
    if queue.device.platform.name != "Portable Computing Language":
        pytest.skip("other drivers map memory in their own ways")
    in_new_process(scenario)


def test_it_needs_no_home(tmp_path: Path) -> None:
    in_new_process(fill, **homeless(tmp_path))
    in_new_process(fill, POCL_CACHE_DIR="", TMPDIR=str(tmp_path))


def interrupt_acquire() -> None:
    device = chosen_device()
    opencl = cl.Context([device])
    pool = cleat.WorkspacePool(cleat.Context(opencl, device), 1, 64)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.alarm(20)
    with pool.acquire(), pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        pool.acquire()
    assert pool.try_acquire() is not None


def test_ctrl_c_interrupts_the_wait_for_a_workspace() -> None:
    in_new_process(interrupt_acquire)
