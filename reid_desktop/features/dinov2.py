"""DINOv2 (Oquab et al., 2023) as an ONNX graph, from the weights that Meta publishes."""

from itertools import count, takewhile
from pathlib import Path

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.features.graph import Graph

SIDE = 224
_HEAD_WIDTH = 64
_EPSILON = 1e-6


def build(safetensors: Path) -> bytes:
    """A model from (N, 3, 224, 224) pixels on ImageNet's scale to (N, width) class tokens."""
    graph = Graph(safetensors)
    width = len(graph.weights["layernorm.weight"])
    x = _embeddings(graph, width)
    layers = (f"encoder.layer.{number}" for number in count())
    for layer in takewhile(lambda name: f"{name}.norm1.weight" in graph.weights, layers):
        x = _block(graph, x, layer, width)
    token = graph.node("Gather", x, np.array(0, np.int64), axis=1)
    features = graph.layer_norm(token, "layernorm", _EPSILON)
    return graph.serialised(
        {"pixels": ("N", 3, SIDE, SIDE)}, {"features": (features, ("N", width))}
    )


def _embeddings(graph: Graph, width: int) -> str:
    """(N, 1 + patches, width): the class token and the patches, each with its position."""
    kernel = graph.weights["embeddings.patch_embeddings.projection.weight"]
    bias = graph.weights["embeddings.patch_embeddings.projection.bias"]
    patch = kernel.shape[-1]
    grid = graph.node("Conv", "pixels", kernel, bias, strides=(patch, patch))
    patches = graph.node("Transpose", graph.reshape(grid, 0, width, -1), perm=(0, 2, 1))
    # The class token is the same for every image: it is added to an empty first row.
    padded = graph.node("Pad", patches, np.array([0, 1, 0, 0, 0, 0], np.int64))
    positions = graph.weights["embeddings.position_embeddings"][0]
    first = positions[:1] + graph.weights["embeddings.cls_token"][0]
    return graph.node("Add", padded, np.vstack([first, _resized(positions[1:], SIDE // patch)]))


def _block(graph: Graph, x: str, name: str, width: int) -> str:
    def residual(x: str, change: str, scale: str) -> str:
        return graph.node("Add", x, graph.node("Mul", change, graph.weights[f"{scale}.lambda1"]))

    normed = graph.layer_norm(x, f"{name}.norm1", _EPSILON)
    query, key, value = (
        graph.linear(normed, f"{name}.attention.attention.{part}")
        for part in ("query", "key", "value")
    )
    mixed = graph.attention(query, key, value, width, width // _HEAD_WIDTH)
    x = residual(x, graph.linear(mixed, f"{name}.attention.output.dense"), f"{name}.layer_scale1")
    hidden = graph.linear(graph.layer_norm(x, f"{name}.norm2", _EPSILON), f"{name}.mlp.fc1")
    change = graph.linear(graph.node("Gelu", hidden), f"{name}.mlp.fc2")
    return residual(x, change, f"{name}.layer_scale2")


def _resized(positions: Floats, side: int) -> Floats:
    """A square grid's (n², width) embeddings -> (side², width), by torch's bicubic interpolation.

    Worked out element by element, so that every machine builds the same bytes: a session knows
    its model by the file's hash.
    """
    old = round(len(positions) ** 0.5)
    centres = (np.arange(side) + 0.5) * old / side - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    d = np.abs(centres[:, None] - taps)
    weights = np.where(d <= 1, (1.25 * d - 2.25) * d * d + 1, -0.75 * (((d - 5) * d + 8) * d - 4))
    grid = positions.reshape(old, old, -1)
    for _ in range(2):
        grid = (grid[taps.clip(0, old - 1)] * weights[:, :, None, None]).sum(axis=1).swapaxes(0, 1)
    return grid.reshape(side * side, -1).astype(np.float32)
