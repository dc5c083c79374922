"""What a catalogue teaches about its species' points: which to keep, and how to compare them.

Points that match between two photos lie on the animal, since little else recurs. That holds even
for two different animals, so a catalogue without names teaches most of it too.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reid_desktop.domain.arrays import Floats, Ints
from reid_desktop.learning.axes import unit
from reid_desktop.learning.evidence.weights import Prior, fit_weights
from reid_desktop.learning.patterns.matching import Points, distances, match

KEPT = 500
"""Points a photo."""
WIDTH = 96
REFERENCE_POINTS = 8000
SAME_SCENE, MOST_COUNTED = 6, 3
"""In multiples of a usual pair's matches."""
_OTHER_POINTS = 60
_RIDGE = 30.0
_SHRINKAGE = 0.1

Pair = tuple[int, int]


class Example(NamedTuple):
    """All the n points of a photo."""

    frames: Floats
    surroundings: Floats
    descriptors: Floats


class PointModel(NamedTuple):
    usefulness: Floats
    """The weights of a logistic regression on the quadratic terms of a point's surroundings."""
    mean: Floats
    projection: Floats
    """(128, WIDTH): whitens the differences between matched points, strongest axes first."""
    reference: Floats
    """(m, WIDTH) typical points, from which every point gets its radius."""

    def choose(self, surroundings: Floats) -> Ints:
        """The places of a photo's most useful points."""
        return _most_useful(surroundings, self.usefulness)

    def points(self, frames: Floats, descriptors: Floats) -> Points:
        projected = unit((descriptors - self.mean) @ self.projection)
        cosines = projected @ self.reference.T
        # The very nearest may be the point itself, or its true match.
        cosines[np.arange(len(cosines)), cosines.argmax(axis=1)] = -1
        return Points(frames, projected, distances(cosines.max(axis=1)))


def fit(examples: Mapping[int, Example], pairs: Sequence[Pair]) -> PointModel:
    """Each photo of the pairs must have some points."""
    rng = np.random.default_rng(0)
    matched, others, differences = [], [], []
    for first, second, here, there in _telling_matches(
        [(examples[a], examples[b]) for a, b in pairs]
    ):
        differences.append(first.descriptors[here] - second.descriptors[there])
        for example, places in (first, here), (second, there):
            matched.append(example.surroundings[places])
            others.append(rng.choice(example.surroundings, _OTHER_POINTS))
    usefulness = _logistic(np.concatenate(matched), np.concatenate(others))
    kept = [e.descriptors[_most_useful(e.surroundings, usefulness)] for e in examples.values()]
    typical = rng.permutation(np.concatenate(kept)).astype(np.float32)
    mean = typical.mean(axis=0)
    projection = _whitening(np.concatenate(differences, dtype=np.float32), typical - mean)
    # With all of a small catalogue's points in it, no match would be nearer than its radius.
    reference = typical[: min(REFERENCE_POINTS, len(typical) // 8 + 2)]
    return PointModel(usefulness, mean, projection, unit((reference - mean) @ projection))


def _telling_matches(
    pairs: Sequence[tuple[Example, Example]],
) -> Iterator[tuple[Example, Example, Ints, Ints]]:
    """Each pair with the places of its strongest matches. Two photos of one scene match all over
    its ground, and a few such pairs would teach that the ground is where to look."""
    matches = [match(_plain(first), _plain(second)) for first, second in pairs]
    usual = int(np.median([len(found.first) for found in matches])) + 1
    for pair, found in zip(pairs, matches, strict=True):
        if len(found.first) <= SAME_SCENE * usual:
            strongest = np.argsort(-found.weights)[: MOST_COUNTED * usual]
            yield *pair, found.first[strongest], found.second[strongest]


def _plain(example: Example) -> Points:
    """As they can be matched before anything is learned."""
    descriptors = example.descriptors.astype(np.float32)
    centred = unit(descriptors - descriptors.mean(axis=0))
    return Points(example.frames, centred, np.ones(len(centred)))


def _most_useful(surroundings: Floats, usefulness: Floats) -> Ints:
    return np.argsort(-_quadratic(surroundings) @ usefulness, kind="stable")[:KEPT]


def _quadratic(x: Floats) -> Floats:
    """(n, c) -> the constant, the terms and all their products."""
    x = np.column_stack([np.ones(len(x), x.dtype), x])
    first, second = np.triu_indices(x.shape[1])
    return x[:, first] * x[:, second]


def _logistic(positives: Floats, negatives: Floats) -> Floats:
    """The weights of a ridge logistic regression on quadratic terms."""
    terms = _quadratic(np.concatenate([positives, negatives]))
    prior = Prior(*(np.full(terms.shape[1], value) for value in (0.0, _RIDGE, -np.inf)))
    return fit_weights(prior, terms, np.arange(len(terms)) < len(positives)).astype(np.float32)


def _whitening(differences: Floats, centred: Floats) -> Floats:
    """Mikolajczyk and Matas (2007): whiten what varies between views, then take principal axes."""
    noise = differences.T @ differences
    # A few pairs say little about 128 dimensions, and then the identity prevails.
    noise += (_SHRINKAGE * np.trace(noise) / len(noise) + 1) * np.eye(len(noise))
    variances, axes = np.linalg.eigh(noise)
    whitening = axes / np.sqrt(variances)
    principal = np.linalg.eigh(whitening.T @ (centred.T @ centred) @ whitening)[1]
    return np.array(whitening @ principal[:, ::-1][:, :WIDTH], np.float32)
