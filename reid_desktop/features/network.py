"""A deep model in an ONNX file, run on this machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.errors import ReidError
from reid_desktop.features.files import Unreadable, file_sha256
from reid_desktop.features.presets import Preset

Pixels = NDArray[np.uint8]

# Named one by one, since onnxruntime also offers a provider that calls a cloud service.
_ACCELERATORS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)[:, None, None]
_IMAGENET_DEVIATION = 255 * np.array([0.229, 0.224, 0.225], np.float32)[:, None, None]
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}
_MAX_INPUT_PIXELS = 2**25
_COLLAPSED = 0.002
"""A spread of utterly different pictures below which a model tells nothing apart."""
_SUSPICIOUS = 0.12
"""OSNet spreads pedestrians by about 0.5, and on the wrong scale by under 0.1."""


@dataclass(frozen=True)
class DeepModel:
    """Small enough to send to another machine, which loads the file for itself."""

    path: Path
    sha256: str
    preset: Preset
    width: int

    @property
    def signature(self) -> str:
        return f"{self.preset.name}:{self.sha256}"

    def describe(self, pixels: Pixels) -> NDArray[np.float16]:
        """(n, H, W, 3) RGB crops of `preset.size` -> (n, width) unit rows."""
        return _network(self.path, self.sha256).run(pixels, self.preset).astype(np.float16)

    def check_preset(self, pixels: Pixels) -> None:
        """Refuse if these crops come out far more alike than they do on the other pixel scale."""
        network = _network(self.path, self.sha256)
        own = _spread(network.run(pixels, self.preset))
        if own < _SUSPICIOUS:
            with suppress(Unreadable):  # The other scale may well give NaN.
                other = _spread(network.run(pixels, replace(self.preset, raw=not self.preset.raw)))
                if other > max(_SUSPICIOUS, 3 * own):
                    raise _collapse(self.path, self.preset)


def open_model(path: Path, preset: Preset) -> DeepModel:
    """Load a model, and make sure that under this preset it tells pictures apart."""
    sha256 = model_sha256(path)
    network = _network(path, sha256)
    preset = replace(preset, size=network.size or preset.size)
    features = network.run(_test_cards(*preset.size), preset)
    if _spread(features) < _COLLAPSED:
        raise _collapse(path, preset)
    return DeepModel(path, sha256, preset, features.shape[1])


def model_sha256(path: Path) -> str:
    """Of the file, followed by that of the weights that exporters put beside it."""
    weights = [path.with_name(path.name + suffix) for suffix in (".data", "_data")]
    return "".join(map(file_sha256, [path, *filter(Path.exists, weights)]))


class _Network:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._failures("it is not an ONNX model that onnxruntime can load"):
            self._session = start_session(path)
        inputs = self._session.get_inputs()
        shape = (
            [n if isinstance(n, int) and n > 0 else 0 for n in inputs[0].shape] if inputs else []
        )
        if len(inputs) != 1 or len(shape) != 4 or shape[1] not in (0, 3):
            raise Unreadable(path, "its one input must be colour images, as N × 3 × H × W")
        if inputs[0].type not in _INPUT_TYPES:
            raise Unreadable(path, f"its input must be floats, not {inputs[0].type}")
        self._input = inputs[0]
        self._fixed_batch, _, height, width = shape
        if (self._fixed_batch or 1) * (height or 256) * (width or 256) > _MAX_INPUT_PIXELS:
            raise Unreadable(path, "its input is too large for a crop")
        self.size = (width, height) if width and height else None
        self._output = _feature_output(self._session.get_outputs())
        on_cpu = self._session.get_providers()[0] not in _ACCELERATORS
        self._batch = self._fixed_batch or (4 if on_cpu else 64)
        self._turn = nullcontext() if on_cpu else Lock()  # DirectML takes one caller at a time.

    def run(self, pixels: Pixels, preset: Preset) -> Floats:
        """(n, H, W, 3) -> (n, D) unit rows."""
        parts = np.split(pixels, range(self._batch, len(pixels), self._batch))
        features = np.concatenate([self._run_batch(part, preset) for part in parts], dtype=float)
        if not np.isfinite(features).all():
            raise Unreadable(self._path, f"it gives NaN or infinity under the preset {preset.name}")
        lengths = np.linalg.norm(features, axis=1, keepdims=True)
        return features / np.where(lengths > 0, lengths, 1)

    def _run_batch(self, pixels: Pixels, preset: Preset) -> Floats:
        size = self._fixed_batch or len(pixels)
        filled = pixels if len(pixels) == size else np.resize(pixels, (size, *pixels.shape[1:]))
        planes = filled.transpose(0, 3, 1, 2).astype(np.float32, order="C")
        if not preset.raw:
            planes = imagenet_scaled(planes)
        feed = {self._input.name: planes.astype(_INPUT_TYPES[self._input.type], copy=False)}
        with self._turn, self._failures(f"it does not run under the preset {preset.name}"):
            output = np.atleast_2d(self._session.run([self._output], feed)[0])
        if len(output) == size:
            return _one_row_each(output)[: len(pixels)]
        if size == 1 or self._fixed_batch:
            raise Unreadable(self._path, "it does not give one row of features for each image")
        # Some exports declare the batch free, and answer for one image all the same.
        return np.concatenate([self._run_batch(one[None], preset) for one in pixels])

    @contextmanager
    def _failures(self, reason: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise Unreadable(self._path, reason) from error


@lru_cache(maxsize=1)
def _network(path: Path, sha256: str) -> _Network:
    if model_sha256(path) != sha256:
        raise Unreadable(path, "it is not the model that this import began with")
    return _Network(path)


def imagenet_scaled(planes: Floats) -> Floats:
    """(n, 3, H, W) RGB from 0 to 255, on ImageNet's scale."""
    return (planes - _IMAGENET_MEAN) / _IMAGENET_DEVIATION


def accelerators() -> list[str]:
    """The graphics cards' providers that this installation has."""
    return [name for name in _ACCELERATORS if name in _runtime().get_available_providers()]


def _runtime() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when the library loads.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def start_session(model: Path | bytes) -> Any:
    onnxruntime = _runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Each core runs a batch of its own.
    options.log_severity_level = 4
    providers = [*accelerators(), "CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model, options, providers=providers)


def _feature_output(outputs: list[Any]) -> str:
    """The first that is not a classifier's scores."""
    return str(next((out for out in outputs if "logit" not in out.name), outputs[0]).name)


def _one_row_each(output: Floats) -> Floats:
    """A transformer's class token, or the mean of a feature map."""
    if output.ndim == 3 and output.shape[2] > 1:
        return output[:, 0]
    pooled: Floats = output.mean(axis=tuple(range(2, output.ndim)))
    return pooled


def _spread(features: Floats) -> float:
    """One less the mean cosine of (n, D) unit rows."""
    return float(features.var(axis=0).sum())


def _collapse(path: Path, preset: Preset) -> ReidError:
    return ReidError(
        f"The features of {path} collapse under the preset {preset.name}: different pictures "
        "come out alike, so the preset is probably wrong."
    )


def _test_cards(width: int, height: int) -> Pixels:
    """(8, H, W, 3): a pure colour each, with stripes of another spacing over the lower half."""
    cards = np.empty((8, height, width, 3), np.uint8)
    for number, colour in enumerate(product((0, 255), repeat=3)):
        cards[number] = colour
        cards[number, height // 2 :, :: number + 3] = 255 - np.array(colour)
    return cards
