"""Writing an ONNX graph as expressions, and the layers that all of the network's parts use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

_RUNTIME = "com.microsoft"
_FUSED = ("DynamicQuantizeMatMul", "MultiHeadAttention")  # ONNX Runtime's own operators
_OPSETS = [helper.make_opsetid("", 23), helper.make_opsetid(_RUNTIME, 1)]
_IR_VERSION = 11  # the oldest that has those operators
# Processors without VNNI add pairs of products in 16 bits, which larger weights could overflow.
_LARGEST_WEIGHT = 63


@dataclass(frozen=True)
class Value:
    """A tensor in a graph. Arithmetic on it adds nodes."""

    graph: "Graph"
    name: str

    def __add__(self, other: Any) -> "Value":
        return self.graph.op("Add", self, other)

    def __sub__(self, other: Any) -> "Value":
        return self.graph.op("Sub", self, other)

    def __mul__(self, other: Any) -> "Value":
        return self.graph.op("Mul", self, other)

    def __truediv__(self, other: Any) -> "Value":
        return self.graph.op("Div", self, other)

    def __matmul__(self, other: Any) -> "Value":
        return self.graph.op("MatMul", self, other)

    def size(self, axis: int) -> "Value":
        return self.graph.op("Shape", self, start=axis, end=axis + 1)

    def reshape(self, *sizes: "int | Value") -> "Value":
        return self.graph.op("Reshape", self, self.graph.integers(*sizes))

    def transpose(self, *order: int) -> "Value":
        return self.graph.op("Transpose", self, perm=order)

    def part(self, axis: int, start: int, end: int) -> "Value":
        return self.graph.op("Slice", self, [start], [end], [axis])


class Graph:
    """Layers take the name under which the makers stored their weights."""

    def __init__(self, weights: Mapping[str, np.ndarray], int8: bool) -> None:
        self.weights, self._int8 = weights, int8
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, *shape: int | str, dtype: type = np.float32) -> Value:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return Value(self, name)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        """A node's output. An input may be a `Value`, a constant, or None to leave it out."""
        return self._node(kind, inputs, 1, attributes)[0]

    def split(self, x: Value, parts: int) -> list[Value]:
        return self._node("Split", [x], parts, {"axis": -1, "num_outputs": parts})

    def integers(self, *parts: int | Value) -> Value:
        return self.op("Concat", *([p] if isinstance(p, int) else p for p in parts), axis=0)

    def serialised(self, outputs: Sequence[Value]) -> bytes:
        ends = [helper.make_tensor_value_info(v.name, TensorProto.FLOAT, None) for v in outputs]
        graph = helper.make_graph(self._nodes, "guide", self._inputs, ends, self._constants)
        model = helper.make_model(graph, opset_imports=_OPSETS, ir_version=_IR_VERSION)
        return model.SerializeToString()

    def layer(self, *names: str) -> tuple[np.ndarray, np.ndarray]:
        """The (inputs, outputs) matrix and the bias of linear layers that follow one another."""
        weight, bias = self.weights[f"{names[-1]}.weight"], self.weights[f"{names[-1]}.bias"]
        matrix = weight.reshape(len(weight), -1).T
        if len(names) == 1:
            return matrix, bias
        earlier, shift = self.layer(*names[:-1])
        return earlier @ matrix, shift @ matrix + bias

    def linear(self, x: Value, *names: str, int8: bool = False) -> Value:
        return self.affine(x, *self.layer(*names), int8=int8)

    def affine(self, x: Value, matrix: np.ndarray, bias: np.ndarray, int8: bool = False) -> Value:
        """`int8` allows integer arithmetic, with one scale for each output channel."""
        if not (int8 and self._int8):
            return x @ matrix + bias
        scales = np.abs(matrix).max(axis=0).clip(1e-12) / _LARGEST_WEIGHT
        levels = np.rint(matrix / scales).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, levels, scales, None, bias)

    def perceptron(self, x: Value, name: str) -> Value:
        """Three linear layers with rectifiers between them."""
        for layer in ("proj_in", "layers.0"):
            x = self.op("Relu", self.linear(x, f"{name}.{layer}"))
        return self.linear(x, f"{name}.proj_out")

    def norm(self, x: Value, name: str, epsilon: float = 1e-5) -> Value:
        gain, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, gain, bias, epsilon=epsilon)

    def attention(self, query: Value, key: Value, value: Value, heads: int) -> Value:
        return self.op("MultiHeadAttention", query, key, value, num_heads=heads)

    def convolution(self, x: Value, name: str, stride: int, pad: int, groups: int = 1) -> Value:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        geometry = {"strides": [stride] * 2, "pads": [pad] * 4, "group": groups}
        planes = self.op("Conv", x.transpose(0, 3, 1, 2), weight, bias, **geometry)
        return planes.transpose(0, 2, 3, 1)

    def _node(self, kind: str, inputs: Sequence[Any], count: int, attributes: Any) -> list[Value]:
        names = [f"{kind}_{len(self._nodes)}_{i}" for i in range(count)]
        domain = _RUNTIME if kind in _FUSED else None
        sources = [self._name(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, sources, names, domain=domain, **attributes))
        return [Value(self, name) for name in names]

    def _name(self, value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, Value):
            return value.name
        array = np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
