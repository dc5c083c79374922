"""A DETR built from tiny made-up weights runs at any size, and its answers are read rightly."""

import numpy as np
from safetensors.numpy import save_file
from scipy.special import logit

from reid_desktop.features import detr
from reid_desktop.features.detection import Detector
from reid_desktop.features.network import model_sha256

WIDTH = 16


def tiny_weights():
    """Whatever the picture, they see one zebra in the middle."""
    rng, weights = np.random.default_rng(0), {}

    def layer(name, *shape):
        weights[f"{name}.weight"], weights[f"{name}.bias"] = (
            rng.normal(size=shape),
            np.zeros(shape[0]),
        )

    def convolution(name, norm, *shape):
        layer(name, *shape)
        layer(norm, shape[0])
        weights[f"{norm}.running_mean"], weights[f"{norm}.running_var"] = np.zeros(4), np.ones(4)

    backbone = "model.backbone.conv_encoder.model"
    convolution(f"{backbone}.conv1", f"{backbone}.bn1", 4, 3, 7, 7)
    for block in (f"{backbone}.layer{stage}.0" for stage in range(1, 5)):
        for number, side in enumerate((1, 3, 1), 1):
            convolution(f"{block}.conv{number}", f"{block}.bn{number}", 4, 4, side, side)
        convolution(f"{block}.downsample.0", f"{block}.downsample.1", 4, 4, 1, 1)
    layer("model.input_projection", WIDTH, 4, 1, 1)
    layer("model.query_position_embeddings", 5, WIDTH)
    for name in ("model.encoder.layers.0", "model.decoder.layers.0"):
        for attention in (f"{name}.self_attn", f"{name}.encoder_attn"):
            layer(f"{attention}_layer_norm", WIDTH)
            for part in ("q", "k", "v", "out"):
                layer(f"{attention}.{part}_proj", WIDTH, WIDTH)
        layer(f"{name}.fc1", 8, WIDTH)
        layer(f"{name}.fc2", WIDTH, 8)
        layer(f"{name}.final_layer_norm", WIDTH)
    layer("model.decoder.layernorm", WIDTH)
    weights["model.decoder.layernorm.weight"] *= 0
    for number, size in enumerate((WIDTH, WIDTH, 4)):
        layer(f"bbox_predictor.layers.{number}", size, WIDTH)
    layer("class_labels_classifier", 92, WIDTH)
    weights["class_labels_classifier.bias"][24] = 12
    weights["bbox_predictor.layers.2.bias"][:] = logit([0.5, 0.5, 0.2, 0.6])
    return {name: values.astype(np.float32) for name, values in weights.items()}


def test_the_built_model_gives_boxes_in_pixels_for_the_subject(tmp_path):
    save_file(tiny_weights(), tmp_path / "weights")
    path = tmp_path / "detr.onnx"
    path.write_bytes(detr.build(tmp_path / "weights"))
    pixels = np.zeros((100, 300, 3), np.uint8)
    found = {
        s: Detector(path, model_sha256(path), s).subjects(pixels) for s in ("animals", "people")
    }
    assert found == {"animals": [(120, 20, 60, 60)], "people": []}
