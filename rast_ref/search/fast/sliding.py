"""Bound all translations of a shape at once, as a correlation.

For one reference point, whether it may match under each translation is one slice of an image of bits: that of the
windows which have one of its sectors. So the bounds of all translations are the sum of one slice for each point.
The slices are added 64 translations to a word, by the logic of a binary adder (*bit slicing*). A test then costs
about a fortieth of a look-up.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rast_ref.points import Floats, Integers
from rast_ref.search.fast import strategy
from rast_ref.search.fast.occupancy import Bits

WORD = 64
Words = NDArray[np.uint64]


def correlate(
    layers: Bits, layer: Integers, place: Integers, bits: Bits, count: int, weights: Floats | None
) -> NDArray[Any]:
    """Give [shape, k] = the sum over points of weight * (layers[layer, place + k] & bits != 0), for k below `count`.

    layer, place, bits: (points, shapes). Beyond the ends of a layer, anything may be read.
    """
    (points, shapes), size, words = layer.shape, layers.shape[1], -(-count // WORD)
    kinds, kind = np.unique(layer << 32 | bits, return_inverse=True)
    images = _images(layers, kinds >> 32, kinds)
    margin = np.zeros(words + 1, images.dtype)
    stream = np.concatenate([margin, images.ravel(), margin, margin])
    start = (len(margin) + kind.reshape(layer.shape) * images.shape[1]) * WORD + place.clip(-count, size)

    sums = np.empty((shapes, words * WORD), np.min_scalar_type(points) if weights is None else float)
    at_once = (strategy.WORDS_AT_ONCE if weights is None else strategy.WORDS_AT_ONCE // WORD) // points + 1
    length = -(-words // -(-words // at_once))  # equal pieces, each no longer than that
    slices, together = sliding_window_view(stream, length + 1), at_once // length
    for first in range(0, shapes, together):
        word, bit = np.divmod(start[:, first : first + together], WORD)
        bit = bit.astype(np.uint64)[..., None]
        for at in [*range(0, words - length, length), words - length]:
            unaligned = slices[word + at]  # (points, shapes, length + 1)
            marks = unaligned[..., :-1] >> bit
            marks |= unaligned[..., 1:] << (WORD - bit)
            total = _count(marks, sums.dtype) if weights is None else np.tensordot(weights, _unpacked(marks), 1)
            sums[first : first + together, at * WORD : (at + length) * WORD] = total
    return sums[:, :count]


def _images(layers: Bits, layer: Integers, bits: Integers) -> Words:
    """(kinds, words) For each layer and set of sectors, one bit for each window: does it have any of them?"""
    used, layer = np.unique(layer, return_inverse=True)
    images = np.zeros((len(layer), -(-layers.shape[1] // WORD) * 8), np.uint8)
    for byte in range(layers.itemsize):
        windows = (layers[used] >> 8 * byte).astype(np.uint8)
        for sector in range(8):
            if len(wanted := np.flatnonzero(bits >> (8 * byte + sector) & 1)):
                has_sector = np.packbits(windows & 1 << sector, axis=1, bitorder="little")
                images[wanted, : has_sector.shape[1]] |= has_sector[layer[wanted]]
    return images.view("<u8")


def _count(marks: Words, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Count the set bits along the first axis, for each bit position.

    A number is held as one array for each binary digit. Each round adds one half of the numbers to the other.
    """
    digits = [marks]
    while (numbers := len(digits[0])) > 1:
        if numbers % 2:
            digits = [np.concatenate([digit, np.zeros_like(digit[:1])]) for digit in digits]
        half = len(digits[0]) // 2
        carry, sums = digits[0][:half] & digits[0][half:], [digits[0][:half] ^ digits[0][half:]]
        for digit in digits[1:]:
            either = digit[:half] ^ digit[half:]
            sums.append(either ^ carry)
            carry = digit[:half] & digit[half:] | either & carry
        digits = [*sums, carry]
    total = _unpacked(digits[-1][0]).astype(dtype, copy=False)
    for digit in digits[-2::-1]:
        total += total
        total += _unpacked(digit[0])
    return total


def _unpacked(words: Words) -> NDArray[np.uint8]:
    return np.unpackbits(words.astype("<u8", copy=False).view(np.uint8), axis=-1, bitorder="little")
