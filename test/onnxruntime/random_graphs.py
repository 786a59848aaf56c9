"""Seeded graphs of images. All sizes are alike, so that they need few programs, and any two values can be added."""

import random

import numpy as np
import onnx

from graphs import Arrays, integers, noise, parse

CHANNELS = SIDE = 4
SHAPE = f"[N,{CHANNELS},{SIDE},{SIDE}]"


class RandomGraph:
    """Each step takes an earlier value, most often the last, and returns the expression of a new one of `SHAPE`."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.nodes: list[str] = []
        self.initializers: Arrays = {}
        self.values = ["x"]

    def node(self, expression: str) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(f"{name} = {expression}")
        return name

    def constant(self, array: np.ndarray) -> str:
        name = f"c{len(self.initializers)}"
        self.initializers[name] = array
        return name

    def weights(self, *shape: int, limit: float = 1) -> str:
        return self.constant(noise(*shape, seed=self.random.getrandbits(32), limit=limit))

    def convolution(self, x: str) -> str:
        kernel = self.random.choice((1, 3))
        inputs = [x, self.weights(CHANNELS, CHANNELS, kernel, kernel, limit=0.8 / kernel), self.weights(CHANNELS)]
        return f"Conv<pads={[kernel // 2] * 4}>({', '.join(inputs[: self.random.choice((2, 3))])})"

    def product(self, x: str) -> str:
        return f"MatMul({x}, {self.weights(SIDE, SIDE, limit=0.8)})"

    def residual(self, x: str) -> str:
        return f"{self.random.choice(('Add', 'Add', 'Sub'))}({x}, {self.random.choice(self.values)})"

    def broadcast(self, x: str) -> str:
        shape = self.random.choice([(), (SIDE,), (CHANNELS, 1, 1), (1, CHANNELS, 1, 1), (SIDE, 1)])
        operands = self.random.sample([x, self.weights(*shape)], 2)
        return f"{self.random.choice(('Add', 'Mul'))}({', '.join(operands)})"

    def activation(self, x: str) -> str:
        return f"Relu({x})"

    def pool(self, x: str) -> str:
        return f"MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>({x})"

    def transpose(self, x: str) -> str:
        return f"Transpose<perm={[0, *self.random.sample((1, 2, 3), 3)]}>({x})"

    def shuffle(self, x: str) -> str:
        shape = self.random.choice([(0, 2, 2, -1), (0, 8, 2, 4), (0, 1, 16, 4)])
        grouped = self.node(f"Reshape({x}, {self.constant(integers(*shape))})")
        turned = self.node(f"Transpose<perm=[0,2,1,3]>({grouped})")
        return f"Reshape({turned}, {self.constant(integers(-1, CHANNELS, SIDE, SIDE))})"

    def splice(self, x: str) -> str:
        axis = self.random.choice((1, 2, 3))
        joined = self.node(f"Concat<axis={axis}>({x}, {self.random.choice(self.values)})")
        start, end, step = self.random.choice([(2, 6, 1), (0, 8, 2), (5, 1, -1)])
        return f"Slice({joined}, {', '.join(self.constant(integers(n)) for n in (start, end, axis, step))})"

    def on_the_cpu(self, x: str) -> str:
        """Cleat has no doubles."""
        axis = self.constant(np.array(self.random.choice((1, 3))))
        sums = self.node(f"CumSum({self.node(f'Cast<to=11>({x})')}, {axis})")
        return f"Cast<to=1>({sums})"

    def quantize_pair(self, _: str) -> str:
        """Of an input, where both providers have the same bits and so round alike. ONNX Runtime may move it."""
        scale = self.constant(np.array(2.0 ** -self.random.choice((6, 7)), np.float32))
        zero = self.constant(np.array(self.random.choice((0, 100, 128)), np.uint8))
        return f"DequantizeLinear({self.node(f'QuantizeLinear(x, {scale}, {zero})')}, {scale}, {zero})"

    def model(self, steps: int = 12) -> onnx.ModelProto:
        common = [self.convolution, self.residual, self.broadcast, self.activation]
        rare = [self.product, self.pool, self.transpose, self.shuffle, self.splice, self.on_the_cpu, self.quantize_pair]
        for step in self.random.choices(3 * common + rare, k=steps):
            source = self.values[-1] if self.random.random() < 0.75 else self.random.choice(self.values)
            self.values.append(self.node(step(source)))
        text = "\n".join(self.nodes)
        unread = [name for name in self.values[1:] if f"{name}," not in text and f"{name})" not in text]
        outputs = ", ".join(f"float{SHAPE} {name}" for name in sorted({*unread, self.random.choice(self.values[1:])}))
        return parse(f"(float{SHAPE} x) => ({outputs}) {{ {text} }}", **self.initializers)
