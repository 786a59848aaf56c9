"""The whole contract, on PyOpenCL's objects. All is one product and one softmax, to compile few programs."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cleat
import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from cleat import Context, MemoryLifetime, Operator, TensorInfo

from support import assert_same, refused, softmax, whole

A, B = whole(12, 40), whole(40, 48, seed=1)
SHAPE = (12, 48)
COMPLETE = cl.command_execution_status.COMPLETE


def configure_product(context: Context, rows: int = 12) -> Operator:
    inputs = {"a": TensorInfo((rows, 40)), "b": TensorInfo.of(B).as_constant()}
    return context.configure("gemm", inputs | cleat.infer("gemm", inputs))


@pytest.fixture
def product(context: Context) -> Operator:
    return configure_product(context)


@pytest.fixture
def pack(queue: cl.CommandQueue) -> dict[str, cla.Array]:
    return {"a": cla.to_device(queue, A), "b": cla.to_device(queue, B), "dst": cla.empty(queue, SHAPE, np.float32)}


@pytest.fixture
def network(context: Context, product: Operator) -> Operator:
    sequence = cleat.Sequence(context, "head")
    sequence.input("x", product.inputs["a"], "a")
    sequence.input("b", product.inputs["b"])
    sequence.append(product, {"a": "x", "b": "b", "dst": "logits"})
    assert sequence.info("logits") == TensorInfo(SHAPE)
    with refused("configured already"):
        sequence.append(product, {}, alpha=2)
    with refused("no tensor is named 'halves'"):
        sequence.append("softmax", {"src": "halves", "dst": "y"})
    sequence.alias("halves", "logits", TensorInfo((24, 24)))
    sequence.append("softmax", {"src": "halves", "dst": "y"}, outputs={"dst": TensorInfo((24, 24))}, beta=0.125)
    sequence.alias("dst", "y", TensorInfo(SHAPE))
    sequence.output("dst")
    return sequence.build()


def test_fusion_can_be_turned_off(context: Context) -> None:
    sequence = cleat.Sequence(context)
    sequence.input("x", TensorInfo((8,)))
    sequence.append("unary", {"src": "x", "dst": "a"}, kind="tanh")
    sequence.append("unary", {"src": "a", "dst": "y"}, kind="exp")
    sequence.output("y")
    assert (len(sequence.build().workspace), len(sequence.build(fuse=False).workspace)) == (0, 1)


def check_network(a: np.ndarray, dst: np.ndarray) -> None:
    np.testing.assert_allclose(dst, softmax((a @ B / 8).reshape(24, 24)).reshape(SHAPE), rtol=1e-5)


def test_views_are_used_where_they_lie(context: Context, queue: cl.CommandQueue) -> None:
    host = whole(8, 24)
    arena = cla.to_device(queue, host)
    views = {"src": arena[1:4, 1:9], "dst": arena[4:7, 3:11]}
    op = context.configure("softmax", views)
    assert op.outputs["dst"] == TensorInfo((3, 8), strides=(24, 1), alignment=4)
    op.run(queue, views)
    host[4:7, 3:11] = softmax(host[1:4, 1:9])
    np.testing.assert_allclose(arena.get(), host, rtol=1e-5)


def test_the_caller_supplies_the_workspace(product: Operator, queue: cl.CommandQueue, pack: dict) -> None:
    (need,) = product.workspace
    assert need.lifetime is MemoryLifetime.PERSISTENT and product.unused_after_prepare == ("b",)
    constants = {"b": pack.pop("b")}
    with refused(need.slot) as caught:
        product.prepare(queue, constants, allocate=False)
    assert caught.value.code is cleat.ErrorCode.INVALID_PACK
    with refused(f"expected {need.size} contiguous bytes"):
        product.prepare(queue, constants | {need.slot: cla.empty(queue, 2 * need.size, np.uint8)[: need.size - 1]})

    arena = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, need.alignment + need.size)
    prepared = product.prepare(queue, constants | {need.slot: (arena, need.alignment)}, allocate=False)
    prepared.event.wait()
    constants["b"].set(0 * B)
    product.run(queue, pack, prepared=prepared, allocate=False)
    assert_same(pack["dst"].get(), A @ B)


def test_another_batch_size_adopts_the_weights_and_compiles_nothing(
    context: Context, product: Operator, queue: cl.CommandQueue, pack: dict
) -> None:
    programs = context.program_count
    theirs = configure_product(context, 24).prepare(queue, {"b": pack.pop("b")})
    assert context.program_count == programs > 0
    with refused("differently configured"):
        product.run(queue, pack, prepared=theirs)
    product.run(queue, pack, prepared=product.adopt(theirs))
    assert_same(pack["dst"].get(), A @ B)
    assert configure_product(context, 0).adopt(theirs) is None


@pytest.mark.parametrize("through", ["wait_for", "a", "dst"])
def test_runs_wait_for_events_and_never_block(
    product: Operator, queue: cl.CommandQueue, pack: dict, through: str
) -> None:
    gate = cl.UserEvent(queue.context)
    gated = cl.CommandQueue(queue.context)
    try:
        if through != "wait_for":
            pack[through].add_event(gate)
        # More than the twelve events at which PyOpenCL's add_event starts to wait.
        events = [product.run(gated, pack, wait_for=[gate] if through == "wait_for" else None) for _ in range(20)]
        gated.flush()
        assert pack["dst"].events == events[-1:]

        # The same work on another queue has time to finish, so this would have too.
        rival = {"a": pack["a"].data, "b": pack["b"].data, "dst": cla.empty(queue, SHAPE, np.float32)}
        product.run(queue, rival).wait()
        assert events[0].command_execution_status > cl.command_execution_status.RUNNING
    finally:
        gate.set_status(COMPLETE)
    assert_same(pack["dst"].get(), A @ B)


def test_a_write_waits_for_earlier_reads_but_a_read_does_not(
    context: Context, product: Operator, queue: cl.CommandQueue, pack: dict
) -> None:
    clear = context.configure("fill", {"dst": TensorInfo.of(A)})
    clear.run(queue, {"dst": cla.empty_like(pack["a"])}).wait()
    gate = cl.UserEvent(queue.context)
    reader, writer = cl.CommandQueue(queue.context), cl.CommandQueue(queue.context)
    rival = pack | {"dst": cla.empty(queue, SHAPE, np.float32)}
    try:
        reads = [product.run(reader, pack, wait_for=[gate]) for _ in range(20)]
        reader.flush()
        product.run(queue, rival).wait()
        cleared = clear.run(writer, {"dst": pack["a"]})
        writer.flush()
        product.run(queue, rival | {"a": cla.to_device(queue, A)}).wait()  # Time for the write, had it not waited.
        assert cleared.command_execution_status > COMPLETE
        assert pack["b"].events[0] == reads[-1]
        assert len(pack["b"].events) == 2
    finally:
        gate.set_status(COMPLETE)
    assert_same(pack["dst"].get(), A @ B)
    assert not pack["a"].get().any()


def test_an_event_that_joins_an_array_during_a_run_stays(product: Operator, queue: cl.CommandQueue, pack: dict) -> None:
    late = cl.enqueue_marker(queue)

    class JoinedOnceRead(list):
        def __iter__(self):
            yield from self[:]
            if late not in self:
                self.append(late)  # As another thread's run on another view would.

    pack["dst"].events = JoinedOnceRead()
    done = product.run(queue, pack)
    assert pack["dst"].events == [late, done]


def test_what_does_not_fit_its_slot_is_refused(product: Operator, queue: cl.CommandQueue, pack: dict) -> None:
    for a, words in [
        (cla.to_device(queue, A.astype(np.int32)), "gemm: slot 'a': expected f32 (12, 40), got int32 (12, 40)"),
        (pack["b"], "expected f32 (12, 40), got float32 (40, 48)"),
        (cla.to_device(queue, A.T.copy()).T, "expected the byte strides (160, 4), got (4, 48)"),
        (cla.empty(queue, A.size + 1, np.float32)[1:].reshape(A.shape), "needs an alignment of 16 bytes, got offset 4"),
        ((pack["a"].data, -16), "the offset is out of range"),
        (A, "expected a pyopencl.MemoryObjectHolder, got a ndarray"),
    ]:
        with refused(words):
            product.run(queue, pack | {"a": a})
    with refused("expected a pyopencl.CommandQueue, got a Context"):
        product.run(queue.context, pack)
    with refused("expected a pyopencl.Context, got a Device"):
        Context(queue.device, queue.context)


def test_empty_arrays_have_no_buffer(context: Context, queue: cl.CommandQueue) -> None:
    empty = dict.fromkeys(["src", "dst"], cla.empty(queue, (0, 3), np.float32))
    event = context.configure("softmax", empty).run(queue, empty)
    event.wait()
    assert event.command_execution_status == COMPLETE


def test_a_context_may_be_kept_from_compiling(queue: cl.CommandQueue) -> None:
    context = Context(queue.context, queue.device, cache=False)
    settled = context.without_compiling()
    few, many = (dict.fromkeys(["src", "dst"], TensorInfo((rows, 24))) for rows in (2, 50))
    with refused("compiled yet"):
        settled.configure("softmax", many)
    context.configure("softmax", few)
    settled.configure("softmax", many)
    assert settled.program_count == 1


def test_a_tuning_file_chooses_the_variant(context: Context, queue: cl.CommandQueue, tmp_path: Path) -> None:
    entry = {"device": queue.device.name, "call": "softmax dst=f32[24,24] src=f32[24,24]", "variant": "cpu"}
    file = tmp_path / "réglage.json"
    file.write_text(json.dumps({"format": "cleat-tuning", "version": 1, "entries": [entry]}))
    operands = dict.fromkeys(["src", "dst"], TensorInfo((24, 24)))
    assert "cpu: forced" in context.configure("softmax", operands).describe()
    assert "cpu: tuned" in context.with_variant("").with_tuning(file).configure("softmax", operands).describe()
    with refused("absent.json"):
        context.with_tuning(tmp_path / "absent.json")


def test_eight_threads_share_a_sequence_and_a_pool(
    context: Context, network: Operator, queue: cl.CommandQueue, pack: dict
) -> None:
    prepared = network.prepare(queue, pack)
    pool = cleat.WorkspacePool(context, 3, network.temporary_size)

    def run(a: np.ndarray) -> np.ndarray:
        own = cl.CommandQueue(queue.context)
        tensors = {"a": cla.to_device(own, a), "dst": cla.empty(own, SHAPE, np.float32)}
        with pool.acquire() as lease:
            lease.run(network, own, tensors, prepared=prepared, allocate=False)
        return tensors["dst"].get()

    inputs = [whole(*A.shape, seed=seed) for seed in range(32)]
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(run, inputs))
    for a, dst in zip(inputs, results, strict=True):
        check_network(a, dst)
        assert_same(dst, run(a))


def test_a_pool_lends_the_callers_buffers(
    context: Context, network: Operator, queue: cl.CommandQueue, pack: dict
) -> None:
    workspace = cla.to_device(queue, np.zeros(network.temporary_size, np.uint8))
    pool = cleat.WorkspacePool.from_buffers(context, [workspace.data])
    with pool.try_acquire() as lease:
        assert pool.try_acquire() is None
        lease.run(network, queue, pack).wait()
    check_network(A, pack["dst"].get())
    assert workspace.get().any()
    assert pool.try_acquire() is not None
    with refused("the lease has been released"):
        lease.run(network, queue, pack)


def test_calls_release_the_gil(context: Context) -> None:
    """A call that held it while it waited for the pool would never let this thread give the workspace back."""
    pool = cleat.WorkspacePool(context, 1, 16)
    calling = threading.Event()
    leases = []

    def wait_for_the_pool() -> None:
        calling.set()
        leases.append(pool.acquire())

    waiter = threading.Thread(target=wait_for_the_pool)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # The waiter now keeps the GIL until it gives it up, which is inside the call.
    try:
        with pool.acquire():
            waiter.start()
            calling.wait()
            assert not leases
        waiter.join()
    finally:
        sys.setswitchinterval(interval)
    assert len(leases) == 1
