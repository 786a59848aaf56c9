"""Seeded graphs whose values come near the limits of their type, and in F16 go far past them on the way.

All values are positive, so that nothing cancels and each result can be held to a relative error.
"""

import random
from dataclasses import dataclass

import numpy as np
import onnx

from graphs import Arrays, integers, parse

SHAPE = (2, 4, 4, 8)


@dataclass(frozen=True)
class Value:
    """Its elements lie between 2**low and 2**high."""

    name: str
    low: float
    high: float

    def fits(self, dtype: type) -> bool:
        return np.finfo(dtype).minexp <= self.low and self.high < np.finfo(dtype).maxexp


class ExtremeGraph:
    """Each step takes an earlier value, and returns the expression of a new one with its bounds.

    With `narrow_factors`, only values that the type holds go into products.
    """

    def __init__(self, seed: int, dtype: type, narrow_factors: bool) -> None:
        self.random = random.Random(seed)
        self.dtype = dtype
        self.factor_type = dtype if narrow_factors else np.float32
        self.nodes: list[str] = []
        self.initializers: Arrays = {}
        limits = np.finfo(dtype)
        self.inputs = [Value("large", limits.maxexp - 2, limits.maxexp - 0.01), Value("plain", -1, 1)]
        self.inputs.append(Value("small", limits.minexp, limits.minexp + 2))
        self.values = list(self.inputs)
        for _ in range(14):
            self.grow()
        self.outputs = [self.finish(value) for value in self.values[-2:]]

    def node(self, expression: str) -> str:
        self.nodes.append(f"v{len(self.nodes)} = {expression}")
        return f"v{len(self.nodes) - 1}"

    def constant(self, array: np.ndarray) -> str:
        self.initializers[name := f"c{len(self.initializers)}"] = array
        return name

    def between(self, low: float, high: float, *shape: int) -> np.ndarray:
        return (2 ** np.random.default_rng(self.random.getrandbits(32)).uniform(low, high, shape)).astype(self.dtype)

    def weights(self, low: float, high: float, *shape: int) -> str:
        return self.constant(self.between(low, high, *shape))

    def arithmetic(self, x: Value) -> Value:
        y = self.random.choice(self.values)
        top = max(x.high, y.high)
        op, low, high = self.random.choice(
            [
                ("Mul", x.low + y.low, x.high + y.high),
                ("Div", x.low - y.high, x.high - y.low),
                ("Add", max(x.low, y.low), top + 1),
                ("Mean", max(x.low, y.low) - 1, top + 1),
            ]
        )
        return Value(f"{op}({x.name}, {y.name})", low, high)

    def power(self, x: Value) -> Value:
        if self.random.random() < 0.5:
            return Value(f"Sqrt({x.name})", x.low / 2, x.high / 2)
        return Value(f"Pow({x.name}, {self.constant(np.array(2, self.dtype))})", 2 * x.low, 2 * x.high)

    def reduction(self, x: Value) -> Value:
        reduced = self.node(f"ReduceSum({x.name}, {self.constant(integers(3))})")
        return Value(f"Expand({reduced}, {self.constant(integers(*SHAPE))})", x.low + 3, x.high + 3)

    def batch_norm(self, x: Value) -> Value:
        zeros = self.constant(np.zeros(4, self.dtype))
        text = f"BatchNormalization({x.name}, {self.weights(8, 9, 4)}, {zeros}, {zeros}, {zeros})"
        return Value(text, x.low + 16, x.high + 18)

    def norm(self, x: Value) -> Value | None:
        squares = Value("", 2 * x.low, 2 * x.high + 3)  # The CPU provider takes them as they are.
        return Value(f"LpNormalization({x.name})", x.low - x.high - 2, 0) if squares.fits(np.float32) else None

    def movement(self, x: Value) -> Value:
        y = self.random.choice(self.values)
        if self.random.random() < 0.5:
            return Value(f"Transpose<perm=[0,2,1,3]>({x.name})", x.low, x.high)
        joined = self.node(f"Concat<axis=1>({x.name}, {y.name})")
        bounds = ", ".join(self.constant(integers(n)) for n in (2, 6, 1))
        return Value(f"Slice({joined}, {bounds})", min(x.low, y.low), max(x.high, y.high))

    def product(self, x: Value) -> Value | None:
        text = f"MatMul({x.name}, {self.weights(-1, 0, 8, 8)})"
        return Value(text, x.low + 2, x.high + 3) if x.fits(self.factor_type) else None

    def grow(self) -> None:
        rare = [self.reduction, self.batch_norm, self.norm, self.movement, self.product]
        while True:
            source = self.values[-1] if self.random.random() < 0.7 else self.random.choice(self.values)
            count = len(self.nodes)
            value = self.random.choice(2 * [self.arithmetic, self.power] + rare)(source)
            if value is not None and value.fits(np.float32):
                self.values.append(Value(self.node(value.name), value.low, value.high))
                return
            del self.nodes[count:]

    def finish(self, value: Value) -> str:
        """Roots bring it into the range of the type."""
        while not value.fits(self.dtype):
            value = Value(self.node(f"Sqrt({value.name})"), value.low / 2, value.high / 2)
        return value.name

    def feed(self) -> Arrays:
        return {x.name: self.between(x.low, x.high, *SHAPE) for x in self.inputs}

    def model(self, dtype: type) -> onnx.ModelProto:
        """In its own type, or in a wider one with the same constants."""
        tensor = f"{'float16' if dtype == np.float16 else 'float'}{list(SHAPE)}"
        inputs = ", ".join(f"{tensor} {x.name}" for x in self.inputs)
        outputs = ", ".join(f"{tensor} {name}" for name in self.outputs)
        constants = {name: x.astype(dtype) if x.dtype.kind == "f" else x for name, x in self.initializers.items()}
        return parse(f"({inputs}) => ({outputs}) {{ {' '.join(self.nodes)} }}", **constants)
