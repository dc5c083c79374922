"""Assembling an ONNX graph around a publisher's weights, so that it runs without torch."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from safetensors.numpy import load_file

OPSET = 20
_IR_VERSION = 9
"""Stated, since onnx defaults to its newest, which onnxruntime may not read yet."""

Tensor = str | NDArray[Any]
"""The name of an input or a node's output, or a constant."""
Shape = Sequence[int | str]
"""A string names a free dimension."""


class Graph:
    """Layers take their weights by torch's names: `name` stands for name.weight and name.bias."""

    def __init__(self, safetensors: Path) -> None:
        self.weights = load_file(safetensors)
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: Tensor, **attributes: Any) -> str:
        """Any ONNX operator with one output."""
        names = [self._name(tensor) for tensor in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def reshape(self, x: Tensor, *shape: int) -> str:
        """0 keeps a dimension, and -1 takes the rest."""
        return self.node("Reshape", x, np.array(shape, np.int64))

    def linear(self, x: Tensor, name: str) -> str:
        product = self.node("MatMul", x, self.weights[f"{name}.weight"].T)
        return self.node("Add", product, self.weights[f"{name}.bias"])

    def layer_norm(self, x: Tensor, name: str, epsilon: float) -> str:
        scale, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.node("LayerNormalization", x, scale, bias, epsilon=epsilon)

    def attention(self, query: Tensor, key: Tensor, value: Tensor, width: int, heads: int) -> str:
        """Scaled dot-product attention over projected (batch, tokens, width) tensors."""

        def by_head(x: Tensor, *order: int) -> str:
            return self.node("Transpose", self.reshape(x, 0, 0, heads, width // heads), perm=order)

        scaled = self.node("Mul", query, np.array((width // heads) ** -0.5, np.float32))
        scores = self.node("MatMul", by_head(scaled, 0, 2, 1, 3), by_head(key, 0, 2, 3, 1))
        mixed = self.node("MatMul", self.node("Softmax", scores), by_head(value, 0, 2, 1, 3))
        return self.reshape(self.node("Transpose", mixed, perm=(0, 2, 1, 3)), 0, 0, width)

    def serialised(
        self, inputs: Mapping[str, Shape], outputs: Mapping[str, tuple[str, Shape]]
    ) -> bytes:
        """The model's file. `outputs` gives each public name its tensor and shape."""

        def floats(name: str, shape: Shape) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

        renames = [helper.make_node("Identity", [x], [name]) for name, (x, _) in outputs.items()]
        graph = helper.make_graph(
            self._nodes + renames,
            "model",
            [floats(name, shape) for name, shape in inputs.items()],
            [floats(name, shape) for name, (_, shape) in outputs.items()],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _name(self, tensor: Tensor) -> str:
        if isinstance(tensor, str):
            return tensor
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(tensor, name))
        return name
