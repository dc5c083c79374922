"""Weighted statistics of pixel maps over overlapping horizontal stripes."""

from collections.abc import Sequence

import numpy as np

from reid_desktop.domain.arrays import Floats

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
