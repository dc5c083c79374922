"""The built-in descriptor: colour and texture in horizontal stripes. Nothing in it is learned.

Left and right count alike throughout, so someone walking the other way looks the same.
docs/descriptor.md explains the parts.
"""

import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.items import FeatureKind
from reid_desktop.features.descriptor_pooling import STRIPES, log_moments, soft_histograms

SIZE = (48, 128)
"""The width and height that crops are resized to."""

KIND = FeatureKind("built-in", (STRIPES * 78, STRIPES * (125 + 45)))
"""Two blocks: the moments of every stripe, then the histograms."""

_CHUNK = 16  # Small enough for the intermediate maps to stay in the processor's cache.
_DARK = 0.08  # Added before taking logarithms: the colour of near-black pixels is mostly noise.
_DARKEST = -2.0  # The lightness below which the histograms tell no shades apart.
_STRIPE_WEIGHTS = np.array([0.6, 1, 1, 1, 1, 1, 0.8])[:, None]  # The ends hold more background.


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
    light, red, yellow = logs.mean(0), logs[0] - logs[1], logs[:2].mean(0) - logs[2]
    weights = _foreground(np.stack([light, 2 * red, 2 * yellow]))

    down, across = np.gradient(light, axis=(1, 2))
    fine = np.gradient(np.log(fine_rgb.mean(0) + _DARK), axis=(1, 2))
    edges = [_edge(g) for g in (np.maximum(down, 0), np.minimum(down, 0), across)]
    fine_edges = [_halved(_edge(g)) for g in fine]
    height = np.broadcast_to(_axis(light.shape[1])[:, None], light.shape)
    colour = [light + 1, 4 * rgb.mean(0), 5 * red, 5 * yellow, 4 * np.ptp(logs, axis=0)]
    shade = 1 - light / _DARKEST

    moments = log_moments([2 * height, *edges, *fine_edges, *colour], weights)
    colours = soft_histograms([shade, 0.5 + 1.1 * red, 0.5 + 1.1 * yellow], (5, 5, 5), weights)
    changes = soft_histograms(
        [0.5 + _change(light) / 2, 0.5 + 5 * _change(red), 0.5 + 5 * _change(yellow)],
        (5, 3, 3),
        weights,
    )
    return moments / 2.5, np.concatenate([np.cbrt(colours), np.sqrt(changes)], axis=2)


def _foreground(colour: Floats) -> Floats:
    """(channels, n, H, W) -> (n, H, W) weights: high in the middle, low if like a row's ends."""
    *_, height, width = colour.shape
    margin = width // 6
    ends = [end.mean(3, keepdims=True) for end in (colour[..., :margin], colour[..., -margin:])]
    unlike = np.minimum(*(np.linalg.norm(colour - end, axis=0) for end in ends))
    rows = _axis(height)
    unlike = _bell(rows[:, None] - rows, 0.15) @ unlike
    # The floor keeps the middle of a close-up, whose ends are no background.
    unlike = unlike / (unlike.max(2, keepdims=True) + 0.5) + 0.2
    outline = np.interp(rows, [-0.8, -0.55, 0, 0.4], [0.3, 0.55, 0.55, 0.45])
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


def _edge(gradient: Floats) -> Floats:
    """The root keeps faint patterns in cloth from drowning in the outline."""
    return 3 * np.sqrt(np.abs(gradient))


def _change(maps: Floats) -> Floats:
    """(n, H, W) -> (n, H, W): from two rows above to two below. Light's colour cancels in it."""
    padded = np.pad(maps, ((0, 0), (2, 2), (0, 0)), mode="edge")
    return padded[:, 4:] - padded[:, :-4]
