"""DETR with ResNet-50 (Carion et al., 2020) as an ONNX graph, from Meta's weights."""

from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from reid_desktop.features.graph import Graph, Shape, Tensor

_BACKBONE = "model.backbone.conv_encoder.model"
_HEADS = 8
_EPSILON = 1e-5


def build(safetensors: Path) -> bytes:
    """A model from (1, 3, H, W) `pixel_values` on ImageNet's scale to `logits` and `pred_boxes`."""
    graph = Graph(safetensors)
    queries = graph.weights["model.query_position_embeddings.weight"][None]
    _, boxes_a_picture, width = queries.shape
    kernel, bias = (graph.weights[f"model.input_projection.{part}"] for part in ("weight", "bias"))
    grid = graph.node("Conv", _resnet(graph, "pixel_values"), kernel, bias)
    memory = graph.node("Transpose", graph.reshape(grid, 1, width, -1), perm=(0, 2, 1))
    places = _sine_positions(graph, grid, width)
    for layer in _numbered(graph, "model.encoder.layers", "fc1"):
        memory = _attend(graph, f"{layer}.self_attn", memory, places, memory, places)
        memory = _feed_forward(graph, layer, memory)
    x: Tensor = np.zeros_like(queries)
    for layer in _numbered(graph, "model.decoder.layers", "fc1"):
        x = _attend(graph, f"{layer}.self_attn", x, queries, x, queries)
        x = _attend(graph, f"{layer}.encoder_attn", x, queries, memory, places)
        x = _feed_forward(graph, layer, x)
    boxes = x = graph.layer_norm(x, "model.decoder.layernorm", _EPSILON)
    for number, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        boxes = graph.node(activation, graph.linear(boxes, f"bbox_predictor.layers.{number}"))
    outputs: dict[str, tuple[str, Shape]] = {
        "logits": (graph.linear(x, "class_labels_classifier"), (1, boxes_a_picture, "classes")),
        "pred_boxes": (boxes, (1, boxes_a_picture, 4)),
    }
    return graph.serialised({"pixel_values": (1, 3, "H", "W")}, outputs)


def _resnet(graph: Graph, pixels: str) -> str:
    def convolved(x: str, convolution: str, norm: str, stride: int = 1) -> str:
        kernel = graph.weights[f"{convolution}.weight"]
        x = graph.node("Conv", x, kernel, strides=[stride] * 2, pads=[kernel.shape[-1] // 2] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return graph.node("BatchNormalization", x, *(graph.weights[f"{norm}.{p}"] for p in parts))

    x = graph.node("Relu", convolved(pixels, f"{_BACKBONE}.conv1", f"{_BACKBONE}.bn1", 2))
    x = graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage in range(1, 5):
        for place, block in enumerate(_numbered(graph, f"{_BACKBONE}.layer{stage}", "conv1")):
            stride = 2 if stage > 1 and place == 0 else 1
            y = graph.node("Relu", convolved(x, f"{block}.conv1", f"{block}.bn1"))
            y = graph.node("Relu", convolved(y, f"{block}.conv2", f"{block}.bn2", stride))
            y = convolved(y, f"{block}.conv3", f"{block}.bn3")
            if place == 0:
                x = convolved(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            x = graph.node("Relu", graph.node("Add", x, y))
    return x


def _sine_positions(graph: Graph, grid: str, width: int) -> str:
    """(1, cells, width): waves along the rows, then along the columns, for a grid of any size."""
    half = np.arange(width // 2)
    frequencies = (2 * np.pi / 10000 ** (half // 2 * 4 / width)).astype(np.float32)
    cosines = (half % 2 * np.pi / 2).astype(np.float32)
    one_channel = graph.node("Gather", grid, np.array(0, np.int64), axis=1)
    ones = graph.node("Add", graph.node("Sub", one_channel, one_channel), np.ones(1, np.float32))
    waves = []
    for axis in (1, 2):
        steps = graph.node("CumSum", ones, np.array(axis, np.int64))
        share = graph.node("Div", steps, graph.node("ReduceSum", ones, np.array([axis], np.int64)))
        angles = graph.node("Mul", graph.reshape(share, 1, -1, 1), frequencies)
        waves.append(graph.node("Sin", graph.node("Add", angles, cosines)))
    return graph.node("Concat", *waves, axis=2)


def _attend(
    graph: Graph, name: str, x: Tensor, x_places: Tensor, other: Tensor, other_places: Tensor
) -> str:
    query = graph.linear(graph.node("Add", x, x_places), f"{name}.q_proj")
    key = graph.linear(graph.node("Add", other, other_places), f"{name}.k_proj")
    width = len(graph.weights[f"{name}.v_proj.bias"])
    mixed = graph.attention(query, key, graph.linear(other, f"{name}.v_proj"), width, _HEADS)
    summed = graph.node("Add", x, graph.linear(mixed, f"{name}.out_proj"))
    return graph.layer_norm(summed, f"{name}_layer_norm", _EPSILON)


def _feed_forward(graph: Graph, layer: str, x: str) -> str:
    change = graph.linear(graph.node("Relu", graph.linear(x, f"{layer}.fc1")), f"{layer}.fc2")
    return graph.layer_norm(graph.node("Add", x, change), f"{layer}.final_layer_norm", _EPSILON)


def _numbered(graph: Graph, prefix: str, part: str) -> Iterator[str]:
    names = (f"{prefix}.{number}" for number in count())
    return takewhile(lambda name: f"{name}.{part}.weight" in graph.weights, names)
