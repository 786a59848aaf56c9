"""What ONNX Runtime's model builder and optimizer write for transformers."""

import numpy as np
import pytest

from graphs import angle_tables, contrib, decoder, noise
from logs import Log
from sessions import ERRORS, INFO, assert_close, check, cpu_session, left_to_cpu, open_session

ONNX_TYPES = {"float32": "float", "float16": "float16"}


def check_node(node, outputs, feed, **initializers):
    inputs = ", ".join(
        f"{ONNX_TYPES.get(x.dtype.name, x.dtype.name)}{list(x.shape)} {name}" for name, x in feed.items()
    )
    names = ", ".join(output.split()[-1] for output in outputs).replace("_", '""')
    results = ", ".join(output for output in outputs if output != "_")
    check(contrib(f"({inputs}) => ({results}) {{ {names} = com.microsoft.{node} }}", **initializers), feed)


def codes(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


X, ROW, Y = noise(2, 5, 32), noise(32, seed=1), ["float[2,5,32] y"]


@pytest.mark.parametrize("node", ["BiasGelu(x, b)", "FastGelu(x, b)", "QuickGelu(x)"])
def test_gelus(node):
    check_node(node, Y, {"x": X}, b=ROW)


@pytest.mark.parametrize(
    "node", ["SkipLayerNormalization(x, s, g, b, c)", "SkipSimplifiedLayerNormalization(x, s, g, c)"]
)
def test_norms_of_sums(node):
    outputs = [*Y, "_", "_", "float[2,5,32] sum"]
    check_node(node, outputs, {"x": X, "s": noise(2, 5, 32, seed=2)}, g=ROW, b=noise(32), c=noise(32, seed=3))


def test_embeddings_with_their_norm():
    ids = np.int32([[1, 8, 3, 0, 0], [2, 2, 7, 4, 5]])
    tables = {"w": noise(9, 32), "p": noise(7, 32), "s": noise(2, 32), "g": ROW, "b": noise(32)}
    feed = {"ids": ids, "segments": ids % 2, "mask": np.int32(ids > 0)}
    check_node("EmbedLayerNormalization(ids, segments, w, p, s, g, b, mask)", [*Y, "int32[2] n"], feed, **tables)


@pytest.mark.parametrize(
    "mask", [np.int32([3, 5]), np.int32([5, 4, 0, 1]), np.int32([[1]]), np.int32([[0, 1, 1, 0, 1], [1, 1, 1, 1, 0]])]
)
def test_attention_with_its_projection(mask):
    node = "Attention<num_heads=4, qkv_hidden_sizes=[16, 16, 32]>(x, w, b, mask)"
    check_node(node, Y, {"x": X, "mask": mask}, w=noise(32, 64, limit=0.3), b=noise(64))


def test_multi_head_attention():
    feed = {name: noise(2, 5, 32, seed=seed) for seed, name in enumerate("qkv")}
    feed |= {"mask": np.int32([[1, 0, 1, 1, 0], [1] * 5]), "added": noise(1, 4, 5, 5)}
    node = "MultiHeadAttention<num_heads=4, unidirectional=1, scale=0.5>(q, k, v, b, mask, added)"
    check_node(node, [*Y, "float[2,4,5,8] keys", "float[2,4,5,8] values"], feed, b=noise(96))


@pytest.mark.parametrize(("queries", "keys"), [(1, 5), (3, 5), (5, 5), (5, 3)])
def test_unidirectional_attention_with_rows_that_see_no_key(queries, keys):
    feed = {"q": noise(2, queries, 32), "k": noise(2, keys, 32, seed=1), "v": noise(2, keys, 32, seed=2)}
    feed["mask"] = np.int32(np.arange(keys) >= [[2], [0]])
    node = 'MultiHeadAttention<num_heads=4, unidirectional=1, mask_filter_value=-3.4028234e38>(q, k, v, "", mask)'
    check_node(node, [f"float[2,{queries},32] y"], feed)


@pytest.mark.parametrize(
    ("attributes", "ids"),
    [("interleaved=1", np.int64([7])), ("num_heads=2, rotary_embedding_dim=8", np.int64([[4, 0, 9, 1, 1]] * 2))],
)
def test_rotary_embedding(attributes, ids):
    check_node(f"RotaryEmbedding<{attributes}>(x, ids, cos, sin)", Y, {"x": X, "ids": ids}, **angle_tables(4))


@pytest.mark.parametrize(("bits", "zero_points"), [(4, codes(64)), (4, noise(32, 3, limit=8)), (8, codes(32, 3))])
def test_products_with_weights_in_blocks(bits, zero_points):
    node = f'MatMulNBits<K=40, N=32, bits={bits}, block_size=16>(x, w, s, z, "", b)'
    check_node(node, Y, {"x": noise(2, 5, 40)}, w=codes(32, 3, 2 * bits), s=noise(96), z=zero_points, b=ROW)


def test_a_block_that_is_too_large_is_not_claimed():
    node = "y = com.microsoft.MatMulNBits<K=2048, N=1, bits=4, block_size=512>(x, w, s)"
    model = contrib(f"(float[1,2048] x) => (float[1,1] y) {{ {node} }}", w=codes(1, 4, 256), s=noise(1, 4))
    with pytest.raises(ERRORS, match="fallback to CPU EP has been explicitly disabled"):
        open_session(model, whole=True)


@pytest.mark.parametrize("more", ["", ", z"])
def test_rows_of_a_table_in_blocks(more):
    node = f"GatherBlockQuantized<bits=4, block_size=16>(w, ids, s{more})"
    check_node(node, Y, {"ids": np.int64([[0, 8, -1, 3, 3]] * 2)}, w=codes(9, 16), s=noise(9, 2), z=codes(9, 1))


@pytest.mark.parametrize(
    "model", [decoder(), decoder(", local_window_size=3, rotary_interleaved=1, softcap=2.0", keepdims=1, packed=False)]
)
def test_a_growing_past_configures_nothing_anew(model, capfd):
    session, reference = open_session(model, whole=True, log=INFO), cpu_session(model)
    caches = {name: np.zeros((2, 2, 0, 16), np.float32) for name in ("pk", "pv")}
    for total in range(5, 12):
        feed = {"x": noise(2, 5 if total == 5 else 1, 128, seed=total), "mask": np.ones((2, total), np.int64)} | caches
        results = session.run(None, feed)
        for actual, expected in zip(results, reference.run(None, feed), strict=True):
            assert_close(actual, expected)
        caches = {"pk": results[1], "pv": results[2]}
    assert len(Log(capfd).configured()) == 2


def test_conversations_of_different_lengths_share_a_dirty_cache():
    model, mask = decoder(), np.int64([[1] * 6, [1] * 3 + [0] * 3])
    past = noise(2, 2, 9, 16)
    feed = {"x": noise(2, 1, 128), "mask": mask, "pk": past, "pv": past}
    expected = cpu_session(model).run(None, feed)
    past[0, :, 5:] = past[1, :, 2:] = np.nan
    y, k, _ = open_session(model, whole=True).run(None, feed)
    assert_close(y, expected[0])
    assert_close(k[:, :, :3], expected[1][:, :, :3])


def test_a_padded_prompt_with_no_past():
    node = 'y, k, v = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(x, "", "", "", "", last, total)'
    outputs = "float[2,4,64] y, float[2,2,4,16] k, float[2,2,4,16] v"
    model = contrib(f"(float[2,4,128] x, int32[2] last) => ({outputs}) {{ {node} }}", total=np.array(4, np.int32))
    session = check(model, {"x": noise(2, 4, 128), "last": np.int32([3, 1])})
    for bad in (-7, 900):
        with pytest.raises(ERRORS, match=r"GroupQueryAttention.*out of range"):
            session.run(None, {"x": noise(2, 4, 128), "last": np.int32([3, bad])})


CACHED = """(float[1,1,128] x, float[1,2,4,16] pk, float[1,2,4,16] pv, int32[1] last, int32 total)
    => (float[1,1,64] y, float[1,2,T,16] k, float[1,2,T,16] v) {{
        y, {} = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(x, "", "", pk, pv, last, total)
        {}
    }}"""


@pytest.mark.parametrize("graph", [CACHED.format("k, v", ""), CACHED.format("k, w", "v = Neg(w)")])
def test_a_full_cache_is_an_error(graph):
    feed = {"x": noise(1, 1, 128), "pk": noise(1, 2, 4, 16), "pv": noise(1, 2, 4, 16, seed=1)}
    session = check(contrib(graph), feed | {"last": np.int32([4]), "total": np.array(5, np.int32)})
    assert not left_to_cpu(session)
    with pytest.raises(ERRORS, match=r"GroupQueryAttention.*cache"):
        session.run(None, feed | {"last": np.int32([4]), "total": np.array(4, np.int32)})


def test_a_position_past_the_tables_of_angles_is_an_error():
    session, past = open_session(decoder(), whole=True), noise(1, 2, 300, 16)
    with pytest.raises(ERRORS, match=r"GroupQueryAttention.*out of range"):
        session.run(None, {"x": noise(1, 1, 128), "mask": np.ones((1, 301), np.int64), "pk": past, "pv": past})
