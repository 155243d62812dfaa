"""Turns few-valued features into bit planes.

`planes[level, feature, word]` has one bit a sample, set where the sample is at that level. Values arrive as `flat`: the
features one after another, `n` values each. Comparing 64 of them at once gives a word of a plane directly.
"""

# numba has its own rules for integers.
# mypy: disable-error-code="assignment, return-value"

from typing import Any

import numpy as np

from .jit import lean_kernel
from .vectors import SIDE, equal_64, fetch_ahead, popcount, trailing_zeros, transpose_square

MANY_VALUED = 0  # in place of a number of levels


@lean_kernel
def transpose(values: np.ndarray, rows: np.ndarray, start: int, out: np.ndarray) -> None:
    """Copy these rows of the columns from `start` on into the rows of `out`, which is at least SIDE × SIDE."""
    count, n = out.shape
    for first_row in range(0, n, SIDE):
        row = min(first_row, n - SIDE)  # the last block overlaps the one before it
        for first_column in range(0, count, SIDE):
            column = min(first_column, count - SIDE)
            transpose_square(values, rows[row:], start + column, out, column, row)


@lean_kernel
def narrow(values: np.ndarray, out: np.ndarray) -> bool:
    """Copy values into bytes. Returns false, and stops early, if one is no whole number from −128 to 127."""
    for start in range(0, len(values), 4096):
        part, into, differs = values[start : start + 4096], out[start : start + 4096], False
        for index in range(len(part)):
            value = part[index]
            into[index] = byte = np.int8(np.int32(min(value, 127) if value >= -128 else 0))
            differs |= byte != value
        if differs:
            return False
    return True


@lean_kernel
def _equal(flat: np.ndarray, at: int, value: Any) -> int:
    if at + 64 <= flat.size:
        return equal_64(flat, at, value)
    word = 0
    for bit in range(flat.size - at):
        word |= np.int64(flat[at + bit] == value) << bit
    return word


@lean_kernel
def _occupied(n: int, word: int) -> int:
    """The bits of a word that stand for samples."""
    return -1 if n >= 64 * (word + 1) else (1 << (n - 64 * word)) - 1


@lean_kernel
def code_few_valued(
    flat: np.ndarray,
    n: int,
    first: int,
    low: np.ndarray,
    limits: np.ndarray,
    values: np.ndarray,
    holes: np.ndarray,
    planes: np.ndarray,
    n_levels: np.ndarray,
) -> int:
    """Give each value a level, in features with at most `limits` values. Returns how many features have more.

    `values` and `holes` are room for a value at each level, and for the bits of the missing samples.
    """
    n_words, n_many, found = planes.shape[2], 0, 0
    for index in range(flat.size // n):
        feature, start = first + index, index * n
        if 0 < found <= min(limits[feature], 8) and start + 64 * n_words <= flat.size:
            # Most features have the values of the one before, and then no branch depends on the data.
            stray = taken = 0
            for word in range(n_words):
                left = _occupied(n, word)
                fetch_ahead(flat, start + 64 * word)
                for level in range(found):
                    same = equal_64(flat, start + 64 * word, values[np.uint64(level)]) & left
                    planes[np.uint64(level), np.uint64(feature), np.uint64(word)] = same
                    left, taken = left ^ same, taken | np.int64(same != 0) << level
                stray |= left
            if not stray and taken == (1 << found) - 1:
                n_levels[feature] = found
                continue
        found, has_holes = 0, False
        for word in range(n_words):
            at, left, holes[word] = start + 64 * word, _occupied(n, word), 0
            level = 0
            while level < found or left:
                if level == found:
                    value = flat[at + trailing_zeros(left)]
                    if value != value:
                        holes[word] |= left & -left
                        left, has_holes = left & (left - 1), True
                        continue
                    if found == limits[feature] or np.isinf(value):
                        break
                    for earlier in range(word):
                        planes[level, feature, earlier] = 0
                    values[found] = value
                    found += 1
                same = _equal(flat, at, values[level]) & left
                planes[level, feature, word] = same
                left ^= same
                level += 1
            if left:
                found, has_holes = MANY_VALUED, False
                n_many += 1
                break
        n_levels[feature] = _fill(values, found, holes, low[feature], planes, feature) if has_holes else found
    return n_many


@lean_kernel
def _fill(values: np.ndarray, found: int, holes: np.ndarray, low: bool, planes: np.ndarray, feature: int) -> int:
    """Put the missing samples at the lowest level or the commonest. Returns the number of levels."""
    chosen, most = 0, -1
    for level in range(found):
        count = 0
        for word in range(0 if low else len(holes)):
            count += popcount(planes[level, feature, word])
        if count > most or (count == most and values[level] < values[chosen]):
            chosen, most = level, count
    for word in range(len(holes)):
        planes[chosen, feature, word] = holes[word] | (planes[chosen, feature, word] if found else 0)
    return max(found, 1)
