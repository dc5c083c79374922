"""Guided transfer hashing (Liu and Zhang, AAAI 2019), and ITQ as its baseline.

Samples are rows. A projection W is (d, bits) with orthonormal columns; a code is sign(xW).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats
from reid_desktop.domain.hashing import HashMethod
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.learning.threads import one_thread

STAGE = "Learning the projection"
ROUNDS = 20
STEPS_A_ROUND = 3
FIRST_STEP = 0.1
PUBLISHED_TARGET_WEIGHT = 0.1
PUBLISHED_SOURCE_WEIGHT = 1.0
GUIDANCE = 0.1
"""How firmly the default ties the two projections together, against losses of one sample."""
SOURCE_SHARES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97)
FOLDS = 5


@dataclass(frozen=True)
class Subproblem:
    """The objective as a function of one projection, with the codes and the other one fixed."""

    scatter: Floats
    """λXᵀX, (d, d)."""
    agreement: Floats
    """λXᵀB, (d, bits)."""
    guide: Floats
    """The other domain's projection."""
    weights: Floats | float

    def value(self, w: Floats) -> float:
        """Σ weights∘(W − guide)² + λ‖B − XW‖², less the constant λ‖B‖²."""
        quantisation = w * (self.scatter @ w - 2 * self.agreement)
        return float(np.sum(self.weights * (w - self.guide) ** 2 + quantisation))

    def gradient(self, w: Floats) -> Floats:
        """(d, bits) derivative of `value`."""
        return 2 * (self.weights * (w - self.guide) + self.scatter @ w - self.agreement)


class Domain:
    """Centred samples, and the weight λ of their quantisation loss."""

    def __init__(self, samples: Floats, weight: float) -> None:
        self._samples = samples.astype(np.float32)
        self._weight = weight
        self._scatter = weight * (samples.T @ samples)

    def subproblem(self, w: Floats, guide: Floats, weights: Floats | float) -> Subproblem:
        """Fix the codes at those that `w` (d, bits) gives."""
        agreement = self._weight * _agreement(self._samples, w)
        return Subproblem(self._scatter, agreement, guide, weights)


class Pair(NamedTuple):
    """The two (d, bits) projections."""

    target: Floats
    source: Floats


@one_thread()
def learn_projection(
    method: HashMethod,
    target: Floats,
    source: Floats | None,
    bits: int,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Floats:
    """(n, d) target and (m, d) source samples -> the target's (d, bits) projection, bits ≤ d."""
    target = _centred(target)
    if source is None or method == "itq":
        return itq(target, bits, rng, progress)
    source = _centred(source)
    if method == "gth":
        return _moving_gth(_unit_scale(target), _unit_scale(source), bits, rng, progress)
    domains = Domain(target, PUBLISHED_TARGET_WEIGHT), Domain(source, PUBLISHED_SOURCE_WEIGHT)
    pair = Pair(*(principal_axes(x.T @ x, bits, rng) for x in (target, source)))
    for done in range(ROUNDS):
        progress(STAGE, done, ROUNDS)
        weights = robust_weights(pair.target - pair.source, rng) if method == "gth-h" else 1.0
        pair = alternate(pair, *domains, weights, rotate_within)
    return pair.target


def itq(
    samples: Floats, bits: int, rng: np.random.Generator, progress: Progress = silent
) -> Floats:
    """Iterative quantisation (Gong and Lazebnik): centred (n, d) -> (d, bits)."""
    return _turned_to_corners(
        principal_axes(samples.T @ samples, bits, rng), samples, rng, progress
    )


def _turned_to_corners(
    axes: Floats, samples: Floats, rng: np.random.Generator, progress: Progress
) -> Floats:
    """Rotate (d, bits) axes so that the (n, d) samples lie near their codes."""
    reduced = (samples @ axes).astype(np.float32)
    rotation = random_rotation(axes.shape[1], rng)
    for done in range(2 * ROUNDS):
        progress("Rotating the axes", done, 2 * ROUNDS)
        left, _, right = np.linalg.svd(_agreement(reduced, rotation))
        rotation = left @ right
    return axes @ rotation


def _moving_gth(
    target: Floats, source: Floats, bits: int, rng: np.random.Generator, progress: Progress
) -> Floats:
    """The default: a blended start, mean losses, and steps that can leave the subspace."""
    source_covariance = _covariance(source)
    share = source_share(target, source_covariance, bits)
    blend = (1 - share) * _covariance(target) + share * source_covariance
    target_weight, source_weight = (1 - share) / len(target), share / len(source)
    both = np.vstack([target_weight * target, source_weight * source])
    start = _turned_to_corners(principal_axes(blend, bits, rng), both, rng, progress)
    domains = Domain(target, target_weight), Domain(source, source_weight)
    pair = Pair(start, start)
    for done in range(ROUNDS):
        progress(STAGE, done, ROUNDS)
        pair = alternate(pair, *domains, GUIDANCE, move_subspace)
    return pair.target


def source_share(target: Floats, source_covariance: Floats, bits: int) -> float:
    """The source's share of a blended covariance whose axes best hold unseen target rows."""
    # With as many axes as dimensions every blend would hold everything.
    axes = max(1, min(bits, target.shape[1] // 4))
    scatter = target.T @ target
    held = np.zeros(len(SOURCE_SHARES))
    for fold in range(FOLDS):
        unseen = target[fold::FOLDS]
        seen = (scatter - unseen.T @ unseen) / max(1, len(target) - len(unseen))
        for i, share in enumerate(SOURCE_SHARES):
            directions = np.linalg.eigh((1 - share) * seen + share * source_covariance)[1]
            held[i] += np.sum((unseen @ directions[:, -axes:]) ** 2)
    return SOURCE_SHARES[int(held.argmax())]


def alternate(
    pair: Pair,
    target: Domain,
    source: Domain,
    weights: Floats | float,
    descend: Callable[[Subproblem, Floats], Floats],
) -> Pair:
    """One round: the target's codes and projection, then the source's."""
    moved = descend(target.subproblem(pair.target, pair.source, weights), pair.target)
    return Pair(moved, descend(source.subproblem(pair.source, moved, weights), pair.source))


def robust_weights(error: Floats, rng: np.random.Generator) -> Floats:
    """GTH-h's (d, bits) weights, which let the largest fifth of the errors go."""
    z = (rng.random(error.shape) * error) ** 2
    delta = max(float(np.percentile(z, 80)), 1e-30)
    weights: Floats = (1 - np.tanh(5 * (z / delta - 1))) / 2  # The logistic, without overflow.
    return weights


def rotate_within(problem: Subproblem, w: Floats) -> Floats:
    """The paper's steps, which turn W (d, bits) inside the subspace that it spans."""
    return _descend(problem, w, _skew_within, lambda w, skew: w @ _cayley(skew))


def move_subspace(problem: Subproblem, w: Floats) -> Floats:
    """Wen and Yin's steps, which turn W (d, bits) in the whole space."""
    return _descend(problem, w, _skew_across, lambda w, skew: _cayley(skew) @ w)


def _skew_within(w: Floats, gradient: Floats) -> Floats:
    half = w.T @ gradient
    return half - half.T


def _skew_across(w: Floats, gradient: Floats) -> Floats:
    half = gradient @ w.T
    return half - half.T


def _cayley(skew: Floats) -> Floats:
    """(I + A/2)⁻¹(I − A/2), orthogonal for a skew-symmetric (k, k) A."""
    identity = np.eye(len(skew))
    return np.linalg.solve(identity + skew / 2, identity - skew / 2)


def _descend(
    problem: Subproblem,
    w: Floats,
    direction: Callable[[Floats, Floats], Floats],
    turn: Callable[[Floats, Floats], Floats],
) -> Floats:
    """Barzilai-Borwein steps along Cayley curves, each shortened until the objective falls."""
    step, value = FIRST_STEP, problem.value(w)
    skew = direction(w, problem.gradient(w))
    for _ in range(STEPS_A_ROUND):
        while (lower := problem.value(moved := turn(w, step * skew))) >= value:
            step /= 4
            if step * np.linalg.norm(skew) < 1e-6:
                return w
        next_skew = direction(moved, problem.gradient(moved))
        curvature = abs(float(np.vdot(skew, skew - next_skew)))
        step *= float(np.vdot(skew, skew)) / curvature if curvature else 1
        w, value, skew = moved, lower, next_skew
    return w


def principal_axes(scatter: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(d, d) -> its (d, count) leading eigenvectors, completed at random beyond its rank."""
    values, vectors = np.linalg.eigh(scatter)
    known = vectors[:, values > 1e-9 * values[-1]][:, ::-1][:, :count]
    spare = rng.standard_normal((len(scatter), count - known.shape[1]))
    return np.linalg.qr(np.hstack([known, spare]))[0]


def random_rotation(size: int, rng: np.random.Generator) -> Floats:
    """A (size, size) orthogonal matrix."""
    return np.linalg.qr(rng.standard_normal((size, size)))[0]


def _agreement(samples: Floats, w: Floats) -> Floats:
    """XᵀB (d, bits) for the codes B = sign(XW); single precision is ample for signs."""
    codes = np.copysign(np.float32(1), samples @ w.astype(np.float32))
    return (samples.T @ codes).astype(np.float64)


def _centred(samples: Floats) -> Floats:
    return np.asarray(samples - samples.mean(axis=0, dtype=np.float64))


def _covariance(centred: Floats) -> Floats:
    return centred.T @ centred / len(centred)


def _unit_scale(centred: Floats) -> Floats:
    """Scale (n, d) rows to a mean squared length of 1, so that no setting depends on units."""
    return centred / (float(np.linalg.norm(centred)) / len(centred) ** 0.5 or 1)
