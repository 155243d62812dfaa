"""Bins and medians of many-valued features, without sorting.

They need only a few values of the sorted order. Each value gets a byte, its key, that never falls as the value rises. A
bisection over the keys, which compares 64 in one instruction, leaves a few samples, and a quickselect settles those.
"""

# numba has its own rules for integers.
# mypy: disable-error-code="assignment, return-value"

import numpy as np

from .jit import kernel, lean_kernel
from .vectors import above_64, at_most_64, below_64, equal_64, popcount, trailing_zeros

QUANTILE, UNIFORM, SD = range(3)
INFINITE = -1  # in place of a number of levels


@kernel
def _room(n: int) -> tuple:
    """For one feature of `n` values: the values, padded to whole words; their keys; the known samples; two lists."""
    n_words = -(-n // 64)
    spare = np.empty(64 * n_words + 8)
    for index in range(len(spare)):
        spare[index] = np.nan
    column = spare[np.int64(-spare.ctypes.data & 63) // 8 :][: 64 * n_words]  # from the start of a cache line
    return column, np.empty(len(column), np.int8), np.empty(n_words, np.int64), np.empty((2, n_words + 1, 2), np.int64)


@lean_kernel
def _load(row: np.ndarray, feature: tuple) -> int:
    """Fill the room with a feature. Returns how many of its values are known, or INFINITE."""
    column, keys, known, _ = feature
    for sample in range(len(row)):
        column[sample] = row[sample]
    low, high = np.inf, -np.inf
    for step in range(8):  # the keys span a few samples, among which an outlier is rare
        value = row[np.uint64(len(row) * step >> 3)]
        low, high = value if value < low else low, value if value > high else high
    scale = 252 / (high - low)
    for sample in range(len(column)):
        key = (column[sample] - low) * scale - 126
        keys[sample] = np.int32((key if key > -128 else -128.0) if key < 127 else 127.0)  # NaN comes last
    seen = infinite = 0
    for word in range(len(known)):
        known[word] = at_most_64(column, 64 * word, np.inf)
        infinite |= equal_64(column, 64 * word, np.inf) | equal_64(column, 64 * word, -np.inf)
        seen += popcount(known[word])
    return INFINITE if infinite else seen


@lean_kernel
def _ranked(feature: tuple, rank: int) -> tuple[float, int, int]:
    """The value at this place of the sorted order, and where its copies start and stop there."""
    column, keys, known, lists = feature
    u = np.uint64  # an unsigned index needs no check for a negative one
    key, start = -128, 0
    for bit in range(7, -1, -1):
        count = 0
        for word in range(len(known)):
            count += popcount(below_64(keys, 64 * word, np.int8(key + (1 << bit))))
        up = np.int64(count <= rank)  # as arithmetic, since no processor could predict this branch
        key, start = key + (up << bit), start + up * (count - start)
    size, side, stop, luck = 0, 0, start, u(rank + 1)
    for word in range(len(known)):
        left = equal_64(keys, 64 * word, np.int8(key)) & known[word]
        lists[0, u(size), 0], lists[0, u(size), 1] = 64 * word, left
        size, stop = size + (left != 0), stop + popcount(left)
    while True:
        luck *= u(0x9E3779B97F4A7C15)  # a random pivot, since samples often come in order
        at, turn = (luck >> u(32)) * u(size) >> u(32), luck >> u(26) & u(63)
        bits = u(lists[u(side), at, 1])
        bit = (trailing_zeros(bits >> turn | bits << (-turn & u(63))) + turn) & u(63)
        pivot = column[u(lists[u(side), at, 0]) + bit]
        lower, higher, first, last = 0, 0, start, stop
        for index in range(size if stop - start > 1 else 0):  # lower samples stay in this list, and higher ones move
            offset, left = lists[u(side), index, 0], lists[u(side), index, 1]
            below, above = below_64(column, offset, pivot) & left, above_64(column, offset, pivot) & left
            lists[u(side), u(lower), 0], lists[u(side), u(lower), 1] = offset, below
            lists[u(1 - side), u(higher), 0], lists[u(1 - side), u(higher), 1] = offset, above
            lower, higher = lower + (below != 0), higher + (above != 0)
            first, last = first + popcount(below), last - popcount(above)
        if u(rank - first) < u(last - first):
            return pivot, first, last
        up = np.int64(rank >= last)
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
        for value in feature[0]:
            mean += (value - lowest) / size if lowest <= value <= highest else 0.0
        for value in feature[0]:
            spread += (value - lowest - mean) ** 2 / size if lowest <= value <= highest else 0.0
    slack = 1e-6 * (highest - lowest)  # so that rounding, which depends on the units, moves no value across a cut
    for step in range(1, bins):
        rise = (highest - lowest) * step / bins if method == UNIFORM else mean + (step - bins / 2) * np.sqrt(spread)
        cuts[step - 1] = min(lowest + rise + slack, highest)


@lean_kernel
def _cut(feature: tuple, n: int, bins: int, method: int, runs: np.ndarray, cuts: np.ndarray) -> int:
    """The upper edge of each bin. A value that overfills a bin gets its own, and the rest share the other bins."""
    full, n_runs, n_light, passed, n_cuts = n // bins, 0, n, 0, 0
    for step in range(1, bins + 1):  # such a value covers a quantile or the last place
        rank = (n - 1) * step // bins
        if rank >= passed and (step < bins or n - passed > full):
            cuts[n_cuts], start, passed = _ranked(feature, rank)
            n_cuts += step < bins
            if passed - start > full:
                runs[n_runs, 0], runs[n_runs, 1] = start, passed
                n_runs, n_light = n_runs + 1, n_light - (passed - start)
    if method == QUANTILE and not n_runs:
        cuts[n_cuts] = np.inf
        return n_cuts + 1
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
    room, runs, cuts = _room(n), np.empty((bins + 1, 2), np.int64), np.empty(2 * bins)
    column, _, known, _ = room
    for feature in range(first, first + len(tile)):
        if n_levels[feature]:
            continue
        seen = _load(tile[feature - first], room)
        if seen == INFINITE:
            n_levels[feature] = INFINITE
            continue
        level = count = filled = 0
        for cut in cuts[: _cut(room, seen, bins, method, runs, cuts)]:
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


@kernel
def medians(tile: np.ndarray, out: np.ndarray) -> None:
    """The median of each row's known values, or NaN if there are none, or an infinite one."""
    room = _room(tile.shape[1])
    for index in range(len(tile)):
        seen, out[index] = _load(tile[index], room), np.nan
        if seen > 0:
            value, _, stop = _ranked(room, (seen - 1) // 2)
            out[index] = (value + (value if seen // 2 < stop else _ranked(room, seen // 2)[0])) / 2
