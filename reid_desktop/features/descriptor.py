"""The built-in descriptor: colour and texture in horizontal stripes. Nothing in it is learned."""

import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.domain.items import FeatureKind

SIZE = (48, 128)
"""The width and height that crops are resized to."""

_BANDS = 8
_STRIPES = _BANDS - 1
_CHANNELS = 13
KIND = FeatureKind("built-in", (_STRIPES * 216, _STRIPES * _CHANNELS * (_CHANNELS + 1) // 2))


def describe(pixels: NDArray[np.uint8]) -> NDArray[np.float16]:
    """(n, H, W, 3) RGB crops of `SIZE` -> (n, KIND.width) descriptors."""
    features = np.empty((len(pixels), KIND.width), np.float16)
    for start in range(0, len(pixels), 8):
        rgb = np.moveaxis(pixels[start : start + 8], 3, 0).astype(np.float32, order="C") / 255
        blocks = [_histograms(_colour_bins(rgb), 216), _gaussians(rgb)]
        features[start : start + 8] = np.hstack([b.reshape(len(b), -1) for b in blocks])
    return features


def _centre_weights() -> Floats:
    across = np.linspace(-1, 1, SIZE[0], dtype=np.float32)
    weights: Floats = np.exp(-2.5 * across**2)
    return weights / (weights.sum() * SIZE[1] / _BANDS)


def _stripes(bands: Floats) -> Floats:
    return (bands[:, 1:] + bands[:, :-1]) / 2


def _colour_bins(rgb: Floats) -> Ints:
    red, green, blue = np.log(rgb + 0.08)
    grey = (red + green + blue) / 3
    axes = [(grey + 2.1) * 2.8, (red - green) * 9 + 3, ((red + green) / 2 - blue) * 9 + 3]
    first, second, third = (np.clip(axis, 0, 5).astype(np.intp) for axis in axes)
    return first * 36 + second * 6 + third


def _histograms(bins: Ints, size: int) -> Floats:
    count = len(bins) * _BANDS
    slots = bins.reshape(count, -1) + size * np.arange(count)[:, None]
    weights = np.broadcast_to(_centre_weights(), bins.shape)
    sums = np.bincount(slots.ravel(), weights.ravel(), count * size)
    return np.sqrt(_stripes(sums.reshape(len(bins), _BANDS, size)))


def _gaussians(rgb: Floats) -> Floats:
    grey = rgb.mean(0)
    down, across = np.gradient(grey, axis=(1, 2))
    edges = [np.sqrt(abs(e)) for e in (down, across, down + across, down - across)]
    shares = (rgb + 0.05) / (grey + 0.05)
    height = np.broadcast_to(np.linspace(-1, 1, SIZE[1], dtype=np.float32)[:, None], grey.shape)
    saturation = shares.max(0) - shares.min(0)
    maps = np.stack([np.ones_like(grey), height, *edges, *rgb, *shares, saturation], 1)
    maps *= np.sqrt(_centre_weights())
    bands = maps.reshape(len(grey), _CHANNELS, _BANDS, -1).swapaxes(1, 2)
    values, vectors = np.linalg.eigh(_stripes(bands @ bands.swapaxes(2, 3)))
    logs = (vectors * np.log(np.maximum(values, 0) + 1e-3)[..., None, :]) @ vectors.swapaxes(2, 3)
    rows, columns = np.triu_indices(_CHANNELS)
    upper: Floats = logs[..., rows, columns] * np.where(rows == columns, 1, np.sqrt(2))
    return upper
