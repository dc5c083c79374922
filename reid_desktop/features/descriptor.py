"""The built-in descriptor: colour and texture in horizontal stripes. Nothing in it is learned.

Left and right count alike throughout, so someone walking the other way looks the same.
docs/accuracy.md explains the parts.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.items import FeatureKind

STRIPES = 6

_BANDS = 16  # Pixels are summed once, into bands; a stripe is a soft mix of bands.
_SPILL = 0.03  # Of every band into every stripe, so one with no foreground describes the whole.
_RIDGE = 0.025  # Keeps the logarithm finite on flat cloth, and deaf to faint noise.


def soft_histograms(maps: Sequence[Floats], bins: Sequence[int], weights: Floats) -> Floats:
    """Three (n, H, W) maps, binned jointly over 0 to 1 -> (n, STRIPES, product of bins) shares.

    A pixel is shared between its neighbouring bins, so a slight change of light moves little.
    """
    first, second, third = map(_memberships, maps, bins)
    pairs = (first * _banded(weights))[:, :, :, None] * second[:, :, None]
    pairs = pairs.reshape(len(weights), _BANDS, -1, pairs.shape[-1])
    counts = _pooled((pairs @ third.mT).reshape(len(weights), _BANDS, -1))
    shares: Floats = counts / counts.sum(2, keepdims=True)
    return shares


def log_moments(maps: Sequence[Floats], weights: Floats) -> Floats:
    """c maps of (n, H, W) -> (n, STRIPES, (c + 1)(c + 2)/2): each stripe's Gaussian, flattened.

    Second moments with a constant channel hold mean and covariance alike. Their matrix
    logarithm lies in a space where Euclidean distance compares Gaussians well.
    """
    channels = np.concatenate([_banded(m) for m in (np.ones_like(weights), *maps)], axis=2)
    moments = _pooled((channels * _banded(weights)) @ channels.mT)
    values, vectors = np.linalg.eigh(moments / moments[..., :1, :1])
    logs = (vectors * np.log(values + _RIDGE)[..., None, :]) @ vectors.mT
    rows, columns = np.triu_indices(len(maps) + 1)
    upper: Floats = logs[..., rows, columns] * np.where(rows == columns, 1, np.sqrt(2))
    return upper


def _banded(values: Floats) -> Floats:
    """(n, H, W) -> (n, bands, 1, pixels of a band)."""
    return values.reshape(len(values), _BANDS, 1, -1)


def _memberships(values: Floats, bins: int) -> Floats:
    """(n, H, W) -> (n, bands, bins, pixels of a band), summing to 1 over the bins."""
    position = _banded(values.clip(0, 1) * (bins - 1))
    shares: Floats = np.maximum(
        0, 1 - np.abs(position - np.arange(bins, dtype=np.float32)[:, None])
    )
    return shares


def _pooled(bands: Floats) -> Floats:
    """(n, bands, ...) -> (n, STRIPES, ...)."""
    offsets = (np.arange(_BANDS) + 0.5) * STRIPES / _BANDS - (np.arange(STRIPES)[:, None] + 0.5)
    stripes: Floats = (np.exp(-2 * offsets**2) + _SPILL) @ bands.reshape(len(bands), _BANDS, -1)
    return stripes.reshape(len(bands), STRIPES, *bands.shape[2:])


SIZE = (48, 128)
"""The width and height that crops are resized to."""

KIND = FeatureKind("built-in", (STRIPES * (78 + 105), STRIPES * (125 + 45 + 45)))
"""Two blocks: the moments of every stripe, then the histograms."""

_CHUNK = 16  # Small enough for the intermediate maps to stay in the processor's cache.
_DARK = 0.15  # Added before taking logarithms: the colour of near-black pixels is mostly noise.
_STRIPE_WEIGHTS = np.array([0.8, 1, 1, 1, 1, 0.9])[:, None]  # The ends hold more background.


def describe(pixels: NDArray[np.uint8]) -> NDArray[np.float16]:
    """(n, H, W, 3) RGB crops of `SIZE` -> (n, KIND.width) descriptors."""
    features = np.empty((len(pixels), KIND.width), np.float16)
    for start in range(0, len(pixels), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        rgb = np.moveaxis(pixels[chunk], 3, 0).astype(np.float32, order="C") / 255
        blocks = [block * _STRIPE_WEIGHTS for block in _blocks(rgb)]
        features[chunk] = np.hstack([block.reshape(len(block), -1) for block in blocks])
    return features


def _blocks(fine_rgb: Floats) -> tuple[Floats, Floats]:
    """(3, n, H, W) -> moments and histograms, each (n, STRIPES, its width)."""
    rgb = _halved(fine_rgb)
    logs = np.log(rgb + _DARK)
    light, fine_light = logs.mean(0), np.log(fine_rgb.mean(0) + _DARK)
    red, yellow = logs[0] - logs[1], logs[:2].mean(0) - logs[2]
    weights = _foreground(np.stack([light, 2 * red, 2 * yellow]))
    # Most clothes are dull, so faint colours get more of the range than vivid ones.
    gain = np.sqrt(3 / (1 + 10 * np.hypot(red, yellow)))
    red, yellow = red * gain, yellow * gain

    height = np.broadcast_to(_axis(light.shape[1])[:, None], light.shape)
    colour = [light + 1, 4 * rgb.mean(0), 6 * red, 6 * yellow, 4 * np.ptp(logs, axis=0)]
    moments = [
        log_moments([2 * height, *_edges(light, fine_light), *colour], weights),
        log_moments([2 * (light + 1), *_ridges(light, fine_light)], weights),
    ]
    histograms = _histograms(light, red, yellow, weights)
    return np.concatenate(moments, axis=2) / 3.5, np.concatenate(histograms, axis=2)


def _histograms(light: Floats, red: Floats, yellow: Floats, weights: Floats) -> list[Floats]:
    """Of the colours, and of two kinds of difference in which the colour of the light cancels."""

    def binned(maps: Sequence[Floats], gains: Sequence[float], bins: Sequence[int]) -> Floats:
        spread = [0.5 + gain * values for gain, values in zip(gains, maps, strict=True)]
        return soft_histograms(spread, bins, weights)

    maps = [light + 1, red, yellow]
    shares = weights / weights.sum((1, 2), keepdims=True)
    from_the_mean = [values - (values * shares).sum((1, 2), keepdims=True) for values in maps]
    downwards = [_shifted(values, 2, axis=1) - _shifted(values, -2, axis=1) for values in maps]
    return [
        np.cbrt(binned(maps, (0.5, 1.25, 1.25), (5, 5, 5))),
        np.sqrt(binned(from_the_mean, (0.6, 3, 3), (5, 3, 3))),
        np.sqrt(binned(downwards, (0.5, 5, 5), (5, 3, 3))),
    ]


def _edges(light: Floats, fine_light: Floats) -> list[Floats]:
    """Five maps of slopes. The root keeps faint patterns in cloth from drowning in the outline."""
    down, across = np.array(np.gradient(light, axis=(1, 2)))
    fine = [_halved(np.sqrt(np.abs(slope))) for slope in np.gradient(fine_light, axis=(1, 2))]
    return [4 * edge for edge in (*_signed_roots(down), np.sqrt(np.abs(across)), *fine)]


def _ridges(light: Floats, fine_light: Floats) -> list[Floats]:
    """Twelve maps: bright and dark lines, lying and upright, of three widths."""

    def lines(maps: Floats, width: int) -> list[Floats]:
        bends = [_shifted(maps, width, a) + _shifted(maps, -width, a) - 2 * maps for a in (1, 2)]
        return [6 * root for bend in bends for root in _signed_roots(bend)]

    return [*map(_halved, lines(fine_light, 1)), *lines(light, 1), *lines(light, 2)]


def _foreground(colour: Floats) -> Floats:
    """(channels, n, H, W) -> (n, H, W) weights: high in the middle, low if like a row's ends."""
    *_, height, width = colour.shape
    margin = width // 6
    ends = [end.mean(3, keepdims=True) for end in (colour[..., :margin], colour[..., -margin:])]
    unlike = np.minimum(*(np.linalg.norm(colour - end, axis=0) for end in ends))
    rows = _axis(height)
    unlike = _bell(rows[:, None] - rows, 0.15) @ unlike
    unlike /= unlike.max(2, keepdims=True) + unlike.max((1, 2), keepdims=True) / 2 + 1e-3
    # The floor keeps the middle of a close-up, whose ends are no background.
    unlike = (1.5 * unlike) ** 1.5 + 0.04
    outline = np.interp(rows, [-0.8, -0.55, 0, 0.4], [0.35, 0.65, 0.65, 0.55])
    weights: Floats = unlike * _bell(_axis(width), outline[:, None])
    return weights


def _axis(length: int) -> Floats:
    return np.linspace(-1, 1, length, dtype=np.float32)


def _bell(offset: Floats, deviation: Floats | float) -> Floats:
    return np.exp(-0.5 * (offset / deviation) ** 2, dtype=np.float32)


def _halved(maps: Floats) -> Floats:
    """(..., H, W) -> (..., H/2, W/2) means."""
    rows = maps[..., ::2, :] + maps[..., 1::2, :]
    return (rows[..., ::2] + rows[..., 1::2]) / 4


def _signed_roots(values: Floats) -> tuple[Floats, Floats]:
    """Of the positive part, and of the negative part."""
    return np.sqrt(np.maximum(values, 0)), np.sqrt(np.maximum(-values, 0))


def _shifted(maps: Floats, step: int, axis: int) -> Floats:
    """Each pixel's neighbour `step` further along, or the last one there is."""
    return maps.take(np.arange(maps.shape[axis]) + step, axis, mode="clip")
