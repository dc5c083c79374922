"""Synthetic films of blocks, and a model in YOLOX's format that takes them for people."""

from fractions import Fraction

import av
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tests.importers.samples import BLUE, GREEN, RED

WIDTH, HEIGHT = 320, 160
WALKS = [(RED, 1, 24), (BLUE, 12, 8), (GREEN, 24, 20)]
"""The colour of a block, the second at which it enters, and its top. Crossing takes 6 seconds."""


def scene(second, walks):
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    for colour, enters, top in walks:
        left = 96 if enters is None else round((second - enters) / 6 * (WIDTH - 32))
        if 0 <= left <= WIDTH - 32:
            pixels[top : top + 64, left : left + 32] = colour
    return pixels


def film(path, walks=WALKS, ticks=range(320), rotation=0, lose=(), **metadata):
    """A frame at each of these tenths of a second."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        container.metadata.update(metadata)
        stream = container.add_stream("mpeg4", rate=10, options={"qmax": "2", "g": "20"})
        stream.cctx.width, stream.cctx.height = (HEIGHT, WIDTH) if rotation else (WIDTH, HEIGHT)
        stream.set_display_rotation(rotation)
        for tick in ticks:
            stored = np.ascontiguousarray(np.rot90(scene(tick / 10, walks), -rotation // 90))
            frame = av.VideoFrame.from_ndarray(stored, format="rgb24")
            frame.pts, frame.time_base = tick, Fraction(1, 10)
            container.mux([packet for packet in stream.encode(frame) if tick not in lose])
        container.mux(stream.encode())
    return path


def block_detector(path, size=(32, 64), kind=0):
    """`size` is a block's in a frame 320 wide, which the model is given at twice the size."""
    width, height = 2 * np.array(size)
    nodes = [
        helper.make_node("ReduceMax", ["images"], ["brightest"], axes=[1]),
        helper.make_node("Greater", ["brightest", "level"], ["is_bright"]),
        helper.make_node("Cast", ["is_bright"], ["bright"], to=TensorProto.FLOAT),
    ]
    constants = {"level": np.float32(150), "rows": np.array([1, 85, -1])}
    for stride in (8, 16, 32):
        # A cell's objectness is how much of a block around its corner is bright, beyond 75%.
        kernel, bias = np.zeros((85, 1, 1, 1), np.float32), np.zeros(85, np.float32)
        kernel[4], bias[4] = 4 * (stride == 8), -3
        bias[[2, 3, 5 + kind]] = np.log(width / stride), np.log(height / stride), 1
        constants |= {f"kernel{stride}": kernel, f"bias{stride}": bias}
        window = {"kernel_shape": [128, 64], "pads": [64, 32, 63, 31], "count_include_pad": 1}
        if stride > 8:
            window = {"kernel_shape": [1, 1]}
        nodes += [
            helper.make_node(
                "AveragePool", ["bright"], [f"share{stride}"], strides=[stride] * 2, **window
            ),
            helper.make_node(
                "Conv", [f"share{stride}", f"kernel{stride}", f"bias{stride}"], [f"grid{stride}"]
            ),
            helper.make_node("Reshape", [f"grid{stride}", "rows"], [f"cells{stride}"]),
        ]
    nodes += [
        helper.make_node("Concat", ["cells8", "cells16", "cells32"], ["cells"], axis=2),
        helper.make_node("Transpose", ["cells"], ["output"], perm=[0, 2, 1]),
    ]
    graph = helper.make_graph(
        nodes,
        "blocks",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 416, 416])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, [1, 3549, 85])],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=opsets), path)
    return path
