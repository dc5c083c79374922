"""A hash index over working vectors: codes, shortlists, and their measured recall."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from reid_desktop.domain.arrays import Arrays, Floats, Ints, Mask
from reid_desktop.domain.hashing import METHODS, HashMethod
from reid_desktop.domain.progress import Progress, silent
from reid_desktop.learning.hashing import gth
from reid_desktop.learning.hashing.codes import (
    WORD,
    Words,
    count_agreement,
    highest,
    pack,
    planes_of,
    weighted_hamming,
    words_for,
)
from reid_desktop.learning.threads import one_thread

TOP = 50
WANTED_RECALL = 0.995
TRAINING_SAMPLE = 5000
TRIAL_QUERIES = 64
SCANNED_PAIRS = 31
SIEVE = 6
"""The scan lets through this many times the shortlist, for all the bits to choose from."""
BLOCK = 16_384


class RecallCurve(NamedTuple):
    """The share of the exact top 50 that shortlists of growing size kept, among `items`."""

    sizes: Ints
    recalls: Floats
    items: int


class Guide(NamedTuple):
    """The source domain, as (m, d) vectors in the target's working space."""

    name: str
    vectors: Floats
    target_rows: Ints | None = None
    """The rest of the indexed vectors, where the source is a part of them."""


class Scan(NamedTuple):
    """One pass over the planes, from which shortlists of any size and filter can be drawn."""

    projected: Floats
    agreement: Words


@dataclass(frozen=True)
class HashIndex:
    method: HashMethod
    source: str
    """What guided the projection, in words; empty if nothing did."""
    centre: Floats
    projection: Floats
    codes: Words
    planes: Words
    curve: RecallCurve

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"<index of {len(self):,} items, {self.bits} bits, {self.method}>"

    @property
    def bits(self) -> int:
        return len(self.planes)

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.to_arrays().values())

    @cached_property
    def _everyone(self) -> Words:
        return pack(np.ones(len(self), np.bool_))

    def size_for(self, count: int) -> int:
        """The shortlist that should hold the best `count`, going by the measured curve."""
        sizes, recalls, items = self.curve
        enough = np.interp(WANTED_RECALL, np.maximum.accumulate(recalls), sizes)
        return int(max(enough * len(self) / items * max(1, round(count / TOP)), 2 * count))

    def scan(self, centred: Floats) -> Scan:
        """Compare every item with the bits that a (d,) query, less `centre`, is surest of."""
        projected = centred.astype(np.float32) @ self.projection
        pairs = min(SCANNED_PAIRS, 2 ** (self.bits.bit_length() - 3) - 1)
        surest = np.argsort(-np.abs(projected))[: 2 * pairs].reshape(pairs, 2)
        return Scan(projected, count_agreement(self.planes, surest, projected > 0))

    def shortlist(self, scan: Scan, size: int, allowed: Mask | None = None) -> Ints:
        """The `size` allowed rows likeliest to lie near the query, best first."""
        among = self._everyone if allowed is None else pack(allowed)
        rows = highest(scan.agreement, among, SIEVE * size)
        distances = weighted_hamming(self.codes, rows, scan.projected).astype(np.uint16)
        return rows[np.argsort(distances, kind="stable")[:size]]  # A radix sort, in linear time.

    def extended(self, vectors: Floats, progress: Progress = silent) -> Self:
        """This index with (m, d) more vectors after its last."""
        codes = np.empty((len(self) + len(vectors), self.codes.shape[1]), np.uint64)
        codes[: len(self)] = self.codes
        thresholds = self.centre @ self.projection
        for first in range(0, len(vectors), BLOCK):
            progress("Encoding", first, len(vectors))
            signs = vectors[first : first + BLOCK] @ self.projection > thresholds
            codes[len(self) + first :][:BLOCK] = pack(signs)
        whole = len(self) // WORD
        planes = np.hstack([self.planes[:, :whole], planes_of(codes[whole * WORD :], self.bits)])
        return replace(self, codes=codes, planes=planes)

    def to_arrays(self) -> Arrays:
        return {
            "method": np.frombuffer(self.method.encode(), np.uint8),
            "source": np.frombuffer(self.source.encode(errors="replace"), np.uint8),
            "centre": self.centre,
            "projection": self.projection,
            "codes": self.codes,
            "planes": self.planes,
            "curve_sizes": self.curve.sizes,
            "curve_recalls": self.curve.recalls,
            "curve_items": np.array([self.curve.items]),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """Use the arrays where they lie. Raises KeyError or ValueError if they are no index."""
        arrays = {name: np.asarray(array) for name, array in arrays.items()}
        methods = {method.encode(): method for method in METHODS}
        (items,) = arrays["curve_items"].tolist()
        index = cls(
            methods[arrays["method"].tobytes()],
            arrays["source"].tobytes().decode(),
            arrays["centre"],
            arrays["projection"],
            arrays["codes"],
            arrays["planes"],
            RecallCurve(arrays["curve_sizes"], arrays["curve_recalls"], items),
        )
        if not index._is_consistent():
            raise ValueError("the parts of the index do not fit together")
        return index

    def _is_consistent(self) -> bool:
        sizes, recalls, items = self.curve
        return (
            self.codes.dtype == self.planes.dtype == np.uint64
            and self.codes.shape == (len(self), words_for(self.bits))
            and self.planes.shape == (self.bits, words_for(len(self)))
            and self.projection.shape == (*self.centre.shape, self.bits)
            and sizes.shape == recalls.shape == (max(1, len(sizes)),)
            and all(np.isfinite(part).all() for part in (self.projection, sizes, recalls))
            and items > 0
        )


def fit_index(
    vectors: Floats,
    bits: int,
    method: HashMethod,
    guide: Guide | None = None,
    progress: Progress = silent,
) -> HashIndex:
    """Index (n, d) vectors, by ITQ if nothing guides them."""
    rng = np.random.default_rng(0)
    source_name, source, rows = guide if guide and method != "itq" else ("", None, None)
    rows = np.arange(len(vectors)) if rows is None else rows
    target = vectors[rows[sample_rows(len(rows), TRAINING_SAMPLE)]]
    learned = min(bits, vectors.shape[1])
    axes = gth.learn_projection(method, target, source, learned, rng, progress)
    # Only d axes can be orthogonal. Further bits look at the same space from other angles.
    turned = [axes @ gth.random_rotation(learned, rng) for _ in range(learned, bits, learned)]
    index = HashIndex(
        method if source is not None else "itq",
        source_name,
        target.mean(axis=0),
        np.hstack([axes, *turned])[:, :bits].astype(np.float32),
        codes=np.empty((0, words_for(bits)), np.uint64),
        planes=np.empty((bits, 0), np.uint64),
        curve=RecallCurve(np.array([TOP]), np.zeros(1), 1),
    ).extended(vectors, progress)
    return replace(index, curve=measure_recall(index, vectors, progress))


def sample_rows(count: int, most: int, seed: int = 0) -> Ints:
    """At most `most` of `count` rows, in order; the same ones each time."""
    return np.sort(np.random.default_rng(seed).choice(count, min(count, most), replace=False))


@one_thread()
def measure_recall(index: HashIndex, vectors: Floats, progress: Progress = silent) -> RecallCurve:
    """Search for some of the (n, d) vectors, doubling the shortlist until it misses nothing."""
    count = len(vectors)
    if count <= TOP + 1:
        return RecallCurve(np.array([count]), np.ones(1), count)
    probes = sample_rows(count, TRIAL_QUERIES, seed=1)
    sizes = np.minimum(TOP << np.arange(((count - 1) // TOP).bit_length() + 1), count)
    floors = _lowest_of_top(vectors, probes, progress)
    found = np.full((len(probes), len(sizes)), TOP)
    for trial, probe in enumerate(probes):
        progress("Measuring recall", trial, len(probes))
        scan, others = index.scan(vectors[probe] - index.centre), np.arange(count) != probe
        for step, size in enumerate(sizes.tolist()):
            rows = index.shortlist(scan, size, others)
            kept = np.count_nonzero(products(vectors, rows, vectors[probe]) >= floors[trial])
            if kept >= TOP:
                break
            found[trial, step] = kept
    recalls = found.mean(axis=0) / TOP
    shown = np.count_nonzero(recalls < 1) + 1
    return RecallCurve(sizes[:shown], recalls[:shown], count)


def products(vectors: Floats, rows: Ints, queries: Floats) -> Floats:
    """vectors[rows] @ (d,) or (d, k) queries, without holding all those rows at once."""
    blocks = range(0, len(rows) or 1, 256)
    return np.concatenate([vectors.take(rows[i : i + 256], axis=0) @ queries for i in blocks])


def _lowest_of_top(vectors: Floats, probes: Ints, progress: Progress) -> Floats:
    """(q,) products that each probe's exact top 50 reach. Equal items count alike."""
    queries = vectors[probes]
    best = np.empty((len(probes), 0), np.float32)
    for first in range(0, len(vectors), BLOCK):
        progress("Searching exactly", first, len(vectors))
        best = np.hstack([best, queries @ vectors[first : first + BLOCK].T])
        best = np.partition(best, -TOP - 1, axis=1)[:, -TOP - 1 :]  # One is the probe itself.
    floors: Floats = best[:, 0] - 1e-6
    return floors
