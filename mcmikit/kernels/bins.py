"""Cuts many-valued features into bins, and writes their bit planes, without sorting.

Bins need only a few values of the sorted order. Each is found by a quickselect that moves nothing: the samples still in
question are bits, and one comparison with a pivot settles 64 of them.
"""

# numba has its own rules for integers.
# mypy: disable-error-code="assignment, return-value"

import numpy as np

from .jit import kernel, lean_kernel
from .vectors import above_64, at_most_64, below_64, equal_64, popcount, trailing_zeros

QUANTILE, UNIFORM, SD = range(3)
INFINITE = -1  # in place of a number of levels


@lean_kernel
def _ranked(feature: tuple, rank: int) -> tuple[float, int, int]:
    """The value at this place of the sorted order, and where its copies start and stop there."""
    name, column, n, known, lists, values, found = feature
    u = np.uint64  # an unsigned index needs no check for a negative one
    if found[rank, 0] == name:
        return values[rank], found[rank, 1], found[rank, 2]
    size = side = start = 0
    for word in range(len(known)):
        lists[0, u(size), 0], lists[0, u(size), 1] = 64 * word, known[word]
        size += known[word] != 0
    stop, luck = n, u(rank + 1)
    while True:
        luck *= u(0x9E3779B97F4A7C15)  # a random pivot, since samples often come in order
        at, turn = (luck >> u(32)) * u(size) >> u(32), luck >> u(26) & u(63)
        bits = u(lists[u(side), at, 1])
        bit = (trailing_zeros(bits >> turn | bits << (-turn & u(63))) + turn) & u(63)
        pivot = column[u(lists[u(side), at, 0]) + bit]
        lower, higher, first, last = 0, 0, start, stop
        for index in range(size):  # the lower samples stay in this list, and the higher go to the other
            offset, left = lists[u(side), index, 0], lists[u(side), index, 1]
            below, above = below_64(column, offset, pivot) & left, above_64(column, offset, pivot) & left
            lists[u(side), u(lower), 0], lists[u(side), u(lower), 1] = offset, below
            lists[u(1 - side), u(higher), 0], lists[u(1 - side), u(higher), 1] = offset, above
            lower, higher = lower + (below != 0), higher + (above != 0)
            first, last = first + popcount(below), last - popcount(above)
        if u(rank - first) < u(last - first):
            values[rank], found[rank, 0], found[rank, 1], found[rank, 2] = pivot, name, first, last
            return pivot, first, last
        up = np.int64(rank >= last)  # as arithmetic, since no processor could predict this branch
        side, size = side ^ up, lower + up * (higher - lower)
        start, stop = start + up * (last - start), first + up * (stop - first)


@lean_kernel
def _cut_stretch(feature: tuple, start: int, stop: int, bins: int, method: int, cuts: np.ndarray) -> None:
    """Write the `bins` − 1 cuts that split this stretch of the sorted order."""
    size = stop - start
    if method == QUANTILE:
        for step in range(1, bins):
            cuts[step - 1], first, last = _ranked(feature, start + (size - 1) * step // bins)
            if last == stop and first > start:  # the highest value stays above the cut
                cuts[step - 1] = _ranked(feature, first - 1)[0]
        return
    lowest, highest = _ranked(feature, start)[0], _ranked(feature, stop - 1)[0]
    mean = spread = 0.0
    if method == SD:
        for value in feature[1]:
            mean += (value - lowest) / size if lowest <= value <= highest else 0.0
        for value in feature[1]:
            spread += (value - lowest - mean) ** 2 / size if lowest <= value <= highest else 0.0
    slack = 1e-6 * (highest - lowest)  # so that rounding, which depends on the units, moves no value across a cut
    for step in range(1, bins):
        rise = (highest - lowest) * step / bins if method == UNIFORM else mean + (step - bins / 2) * np.sqrt(spread)
        cuts[step - 1] = min(lowest + rise + slack, highest)


@lean_kernel
def _cut(feature: tuple, bins: int, method: int, runs: np.ndarray, cuts: np.ndarray) -> int:
    """The upper edge of each bin. A value that overfills a bin gets its own, and the rest share the other bins."""
    n = feature[2]
    full, n_runs, n_light, passed = n // bins, 0, n, 0
    for step in range(1, bins + 1):  # such a value covers a quantile or the last place
        rank = (n - 1) * step // bins
        if rank >= passed and (step < bins or n - passed > full):
            _, start, passed = _ranked(feature, rank)
            if passed - start > full:
                runs[n_runs, 0], runs[n_runs, 1] = start, passed
                n_runs, n_light = n_runs + 1, n_light - (passed - start)
    runs[n_runs, 0] = runs[n_runs, 1] = n
    n_cuts = start = np.int64(0)
    for run in range(n_runs + 1):
        stop = runs[run, 0]
        if start < stop:
            share = max(1, (bins - n_runs) * (stop - start) // n_light)
            _cut_stretch(feature, start, stop, share, method, cuts[n_cuts:])
            n_cuts += share
            cuts[n_cuts - 1] = _ranked(feature, stop - 1)[0] if stop < n else np.inf
        if run < n_runs:
            cuts[n_cuts] = _ranked(feature, stop)[0]
            n_cuts += 1
        start = runs[run, 1]
    return n_cuts


@kernel
def code_bins(
    tile: np.ndarray, first: int, bins: int, method: int, low: bool, planes: np.ndarray, n_levels: np.ndarray
) -> None:
    """Bin those rows of `tile`, the features from `first` on, that have no levels yet. No bin is left empty."""
    n, n_words = tile.shape[1], planes.shape[2]
    room = np.empty(64 * n_words + 8 + n + 2 * bins + 1)
    skip = np.int64(-room.ctypes.data & 63) // 8  # to the start of a cache line
    column, values, cuts = room[skip : skip + 64 * n_words], room[-n:], room[64 * n_words + 8 : -n]
    known, lists = np.empty(n_words, np.int64), np.empty((2, n_words + 1, 2), np.int64)
    runs, found = np.empty((bins + 1, 2), np.int64), np.empty((n, 3), np.int64)
    for sample in range(len(column)):
        column[sample] = np.nan
    for sample in range(n):
        found[sample, 0] = -1
    for feature in range(first, first + len(tile)):
        if n_levels[feature]:
            continue
        row = tile[feature - first]
        for sample in range(n):
            column[sample] = row[sample]
        seen = infinite = 0
        for word in range(n_words):
            known[word] = at_most_64(column, 64 * word, np.inf)
            infinite |= equal_64(column, 64 * word, np.inf) | equal_64(column, 64 * word, -np.inf)
            seen += popcount(known[word])
        if infinite:
            n_levels[feature] = INFINITE
            continue
        level = count = filled = 0
        for cut in cuts[: _cut((feature, column, seen, known, lists, values, found), bins, method, runs, cuts)]:
            before = count
            for word in range(n_words):
                inside = planes[level, feature, word] = at_most_64(column, 64 * word, cut) & known[word]
                known[word] ^= inside
                count += popcount(inside)
            level += count > before
            filled = filled if low or count > (seen - 1) // 2 else level
        n_levels[feature] = level
        for word in range(n_words if seen < n else 0):  # NaN is in no bin so far
            gaps = ~at_most_64(column, 64 * word, np.inf)
            planes[filled, feature, word] |= gaps if n >= 64 * (word + 1) else gaps & (1 << n % 64) - 1
