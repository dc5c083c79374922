"""Small synthetic sources, and what their items should look like."""

import io

import av
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

RED, GREEN, BLUE = (220, 30, 30), (30, 200, 30), (30, 30, 220)


def picture(path, look=0, size=(32, 64), **options):
    """`look` is a colour, or the seed of a blotchy pattern."""
    if isinstance(look, int):
        blotches = np.random.default_rng(look).integers(0, 256, (4, 2, 3), np.uint8)
        image = Image.fromarray(blotches).resize(size)
    else:
        image = Image.new("RGB", size, look)
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def pictures(folder, names):
    """A different picture under each name, or this many of them."""
    names = [f"{number}.jpg" for number in range(names)] if isinstance(names, int) else names
    for seed, name in enumerate(names):
        picture(folder / name, seed)
    return folder


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def tile(session, key):
    return Image.open(
        io.BytesIO(session.workspace.catalogue.thumbnail(session.workspace.catalogue.row(key)))
    )


def looks_like(image, colour):
    return np.abs(np.asarray(image).mean(axis=(0, 1)) - colour).max() < 8


def stored_features(session):
    return session.workspace.catalogue.features[:]


def frame_colour(number):
    """Far from that of every nearby frame."""
    return (number * 50 % 250, number // 5 * 50 % 250, number // 25 * 15 % 250)


def video(path, frames, codec="mpeg4"):
    """25 frames a second, some stored out of order."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        container.metadata["title"] = "Entrance"
        stream = container.add_stream(codec, rate=25, options={"bf": "2", "qmax": "2"})
        stream.cctx.width, stream.cctx.height = 64, 48
        for number in range(1, frames + 1):
            image = Image.new("RGB", (64, 48), frame_colour(number))
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    return path


def tiny_model(path, batch="n", normalises=False, seed=0):
    """The mean colours of an image's two halves, mixed into 8 values. Returns the (6, 8) mix."""
    mix = np.random.default_rng(seed).normal(size=(6, 8)).astype(np.float32)
    constants = {"mix": mix, "shift": 118 * normalises, "scale": 58 if normalises else 1}
    nodes = [
        helper.make_node("Sub", ["images", "shift"], ["shifted"]),
        helper.make_node("Div", ["shifted", "scale"], ["scaled"]),
        helper.make_node(
            "AveragePool", ["scaled"], ["halves"], kernel_shape=[32, 32], strides=[32, 32]
        ),
        helper.make_node("Flatten", ["halves"], ["flat"]),
        helper.make_node("MatMul", ["flat", "mix"], ["features"]),
    ]
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [batch, 3, 64, 32])],
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, [batch, 8])],
        [numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()],
    )
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path
    )
    return mix
