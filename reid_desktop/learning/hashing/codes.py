"""Binary codes in two layouts, and the Hamming scans that each is good for.

*Codes* are (n, words): the bits of one item lie together. *Planes* are (bits, ⌈n/64⌉): one bit of
every item lies together, so a scan reads only the bits that it wants, for 64 items an operation.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from reid_desktop.domain.arrays import Floats, Ints, Mask

Words = NDArray[np.uint64]

WORD = 64
SCAN_WORDS = 16_384
"""Of a plane at a time, so that the adders' operands stay in the processor's cache."""
BLOCK = 4096
WEIGHT_DIGITS = 3


def words_for(bits: int) -> int:
    return -(-bits // WORD)


def pack(bits: Mask) -> Words:
    """(..., m) booleans -> (..., ⌈m/64⌉) words, padded with zeros."""
    packed = np.packbits(bits, axis=-1)
    words = np.zeros((*bits.shape[:-1], words_for(bits.shape[-1])), np.uint64)
    words.view(np.uint8)[..., : packed.shape[-1]] = packed
    return words


def planes_of(codes: Words, bits: int) -> Words:
    """(n, words) codes -> (bits, ⌈n/64⌉) planes."""
    planes = np.empty((bits, words_for(len(codes))), np.uint64)
    for first in range(0, len(codes), BLOCK):
        by_byte = np.ascontiguousarray(codes[first : first + BLOCK].view(np.uint8).T)
        columns = slice(first // WORD, (first + BLOCK) // WORD)
        for bit in range(8):
            planes[bit::8, columns] = pack(by_byte[: len(range(bit, bits, 8))] & 128 >> bit > 0)
    return planes


def count_agreement(planes: Words, pairs: Ints, signs: Mask) -> Words:
    """In how many of (2ᵏ − 1, 2) pairs of bits each item equals (bits,) signs: k planes of digits.

    A near item differs in so few bits that two seldom fall in one pair, so counting pairs finds
    it as well as counting bits, with half the additions.
    """
    digits = np.empty((len(pairs).bit_length(), planes.shape[1]), np.uint64)
    for first in range(0, planes.shape[1], SCAN_WORDS):
        columns = slice(first, first + SCAN_WORDS)
        agreements = (_agree(planes[:, columns], pair, signs) for pair in pairs.tolist())
        for place, digit in enumerate(_add_up(agreements, len(digits))):
            digits[place, columns] = digit
    return digits


def _agree(planes: Words, pair: list[int], signs: Mask) -> Words:
    first, second = (planes[bit] if signs[bit] else ~planes[bit] for bit in pair)
    both: Words = first & second
    return both


def _add_up(planes: Iterator[Words], places: int) -> list[Words]:
    """Add the next 2ᵏ − 1 planes into k digits, the lowest first, by a tree of full adders."""
    if places == 1:
        return [next(planes)]
    left, right = _add_up(planes, places - 1), _add_up(planes, places - 1)
    digits, carry = [], next(planes)
    for a, b in zip(left, right, strict=True):
        b ^= a
        a ^= carry
        carry ^= b
        a |= b
        a ^= carry
        digits.append(carry)
        carry = a
    return [*digits, carry]


def highest(digits: Words, allowed: Words, count: int) -> Ints:
    """The allowed rows whose number reaches that of the `count`-th highest. No sorting."""
    above, tied = np.zeros_like(allowed), allowed
    for digit in digits[::-1]:
        raised = tied & digit
        reached = int(np.bitwise_count(raised).sum(dtype=np.uint32))
        if reached >= count:
            tied = raised
        else:
            above |= raised
            tied = tied ^ raised
            count -= reached
    chosen = (above | tied).view(np.uint8)
    occupied = np.flatnonzero(chosen != 0)
    places = np.flatnonzero(np.unpackbits(chosen[occupied]).view(np.bool_))
    rows: Ints = occupied[places >> 3] << 3 | places & 7
    return rows


def weighted_hamming(codes: Words, rows: Ints, query: Floats) -> Floats:
    """(m,) distances of these rows from a projected (bits,) query that is left unquantised.

    A differing bit costs the query's magnitude there, which is rounded to a few binary digits.
    """
    magnitudes = np.abs(query)
    levels = np.rint(magnitudes * ((2**WEIGHT_DIGITS - 1) / (magnitudes.max() or 1))).astype(int)
    places = 1 << np.arange(WEIGHT_DIGITS)
    masks = pack(levels & places[:, None] > 0)[:, :, None]
    costs = np.repeat(places, codes.shape[1]).astype(np.float32)
    signs = pack(query > 0)[:, None]
    distances = np.empty(len(rows), np.float32)
    for first in range(0, len(rows), BLOCK):
        differing = np.ascontiguousarray(codes.take(rows[first : first + BLOCK], axis=0).T)
        differing ^= signs
        counts = np.bitwise_count(differing & masks).reshape(len(costs), -1)
        distances[first : first + BLOCK] = costs @ counts
    return distances
