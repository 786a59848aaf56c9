"""A text classifier with two recurrent layers, laid out as PyTorch exports one, agrees with the CPU provider."""

import numpy as np

from graphs import Arrays, integers, noise, parse
from sessions import assert_agrees, assert_threads_give_lone_bits, open_session, subgraphs

VOCABULARY, EMBEDDING, HIDDEN, CLASSES = 1000, 48, 64, 5
# Two layers of up to 100 steps, each of which sums 192 terms in another order and has three approximated functions.
# Even if the gates forgot nothing, these would add up to sqrt(200 * 192) < 2**8 roundings of 2**-24.
TOLERANCE = 2**-16

CLASSIFIER = parse(
    f"""(int64[N,T] tokens, int32[N] lengths) => (float[N,{CLASSES}] scores, float[T,N,{2 * HIDDEN}] features) {{
        embedded = Gather(table, tokens)
        steps = Transpose<perm=[1,0,2]>(embedded)
        both = LSTM<hidden_size={HIDDEN}, direction="bidirectional">(steps, w1, r1, b1, lengths)
        paired = Transpose<perm=[0,2,1,3]>(both)
        features = Reshape(paired, merged)
        all, last = LSTM<hidden_size={HIDDEN}>(features, w2, r2, b2, lengths)
        state = Squeeze(last, first)
        logits = Gemm<transB=1>(state, w3, b3)
        scores = Softmax(logits)
    }}""",
    table=noise(VOCABULARY, EMBEDDING),
    w1=noise(2, 4 * HIDDEN, EMBEDDING, limit=0.3),
    r1=noise(2, 4 * HIDDEN, HIDDEN, limit=0.2),
    b1=noise(2, 8 * HIDDEN, limit=0.2),
    w2=noise(1, 4 * HIDDEN, 2 * HIDDEN, limit=0.3),
    r2=noise(1, 4 * HIDDEN, HIDDEN, limit=0.2),
    b2=noise(1, 8 * HIDDEN, limit=0.2),
    w3=noise(CLASSES, HIDDEN),
    b3=noise(CLASSES),
    merged=integers(0, 0, -1),
    first=integers(0),
)


def texts(*lengths: int) -> Arrays:
    tokens = np.random.default_rng(lengths).integers(VOCABULARY, size=(len(lengths), max(lengths)))
    return {"tokens": tokens, "lengths": np.array(lengths, np.int32)}


FEEDS = [texts(1), texts(100), texts(12, 3, 7), texts(5, 12, 12), texts(30, 1, 17, 30, 2, 9, 25, 4)]


def test_lengths_and_batches() -> None:
    session = open_session(CLASSIFIER, whole=True)
    assert len(subgraphs(session)) == 1
    assert_agrees(session, CLASSIFIER, *FEEDS, tolerance=TOLERANCE)


def test_eight_threads_with_fewer_workspaces_and_cached_shapes() -> None:
    assert_threads_give_lone_bits(CLASSIFIER, FEEDS, rounds=4, whole=True, shapes=2, workspaces=3)
