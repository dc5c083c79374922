import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, softmax

from reid_desktop.features import dinov2
from reid_desktop.features.network import start_session

WIDTH, PATCH, GRID = 128, 56, 4


def random_weights(grid):
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + grid * grid, WIDTH),
    }
    layers = {"embeddings.patch_embeddings.projection": (WIDTH, 3, PATCH, PATCH)}
    layers["layernorm"] = (WIDTH,)
    for block in ("encoder.layer.0", "encoder.layer.1"):
        shapes |= {f"{block}.layer_scale{n}.lambda1": (WIDTH,) for n in (1, 2)}
        layers |= {f"{block}.norm{n}": (WIDTH,) for n in (1, 2)}
        layers |= {f"{block}.mlp.fc1": (16, WIDTH), f"{block}.mlp.fc2": (WIDTH, 16)}
        for part in ("attention.query", "attention.key", "attention.value", "output.dense"):
            layers[f"{block}.attention.{part}"] = (WIDTH, WIDTH)
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    rng = np.random.default_rng(0)
    return {name: rng.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}


def class_token(weights, image):
    """A vision transformer in NumPy, on one (3, 224, 224) image."""

    def linear(x, name):
        weight = weights[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    patches = image.reshape(3, GRID, PATCH, GRID, PATCH).transpose(1, 3, 0, 2, 4)
    x = linear(patches.reshape(GRID**2, -1), "embeddings.patch_embeddings.projection")
    x = np.vstack([weights["embeddings.cls_token"][0], x])
    x += weights["embeddings.position_embeddings"][0]
    for block in ("encoder.layer.0", "encoder.layer.1"):
        normed = norm(x, f"{block}.norm1")
        parts = (
            linear(normed, f"{block}.attention.attention.{p}") for p in ("query", "key", "value")
        )
        heads = zip(*(np.hsplit(part, 2) for part in parts), strict=True)
        mixed = np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in heads])
        change = linear(mixed, f"{block}.attention.output.dense")
        x += change * weights[f"{block}.layer_scale1.lambda1"]
        hidden = linear(norm(x, f"{block}.norm2"), f"{block}.mlp.fc1")
        change = linear(hidden * (1 + erf(hidden / 2**0.5)) / 2, f"{block}.mlp.fc2")
        x += change * weights[f"{block}.layer_scale2.lambda1"]
    return norm(x, "layernorm")[0]


@pytest.mark.parametrize("grid", [GRID, 3 * GRID])
def test_the_graph_is_a_vision_transformer_with_its_positions_resampled(tmp_path, grid):
    weights = random_weights(grid)
    save_file(weights, tmp_path / "weights")
    (tmp_path / "model.onnx").write_bytes(dinov2.build(tmp_path / "weights"))
    images = np.random.default_rng(1).normal(0, 0.02, (2, 3, 224, 224)).astype(np.float32)
    (found,) = start_session(tmp_path / "model.onnx").run(None, {"pixels": images})

    # At a third of the size, each new cell's centre is that of the middle one of nine.
    step, positions = grid // GRID, weights["embeddings.position_embeddings"][0]
    middles = positions[1:].reshape(grid, grid, -1)[step // 2 :: step, step // 2 :: step]
    weights["embeddings.position_embeddings"] = np.vstack([positions[:1], *middles])[None]
    np.testing.assert_allclose(found, [class_token(weights, image) for image in images], atol=1e-4)
