"""Turns each feature's values into bit planes.

`planes[level, feature, word]` has one bit a sample, set where the sample is at that level. Values arrive as `flat`: the
features one after another, `n` values each. Comparing 64 of them at once gives a word of a plane directly.
"""

# numba has its own rules for integers and for calls of intrinsics.
# mypy: disable-error-code="assignment, call-arg, return-value"

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from .jit import kernel, lean_kernel

QUANTILE, UNIFORM, SD = range(3)
SIDE = 16  # of the squares that are transposed in registers
MANY_VALUED, INFINITE = 0, -1  # in place of a number of levels


def _vector_at(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, length: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), length)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _comparison(operator: str) -> Any:
    """An intrinsic whose bit i says whether `flat[at + i] <operator> value`, in portable LLVM vectors."""

    @intrinsic
    def compare(typing_context: Any, flat: Any, at: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = builder.load(_vector_at(context, builder, flat, arguments[0], arguments[1], 64), align=1)
            one = builder.insert_element(ir.Constant(values.type, ir.Undefined), arguments[2], cgutils.int32_t(0))
            test = builder.fcmp_ordered if isinstance(flat.dtype, types.Float) else builder.icmp_signed
            return builder.bitcast(test(operator, values, _shuffle(builder, one, one, [0] * 64)), ir.IntType(64))

        return types.int64(flat, types.intp, flat.dtype), generate

    return compare


_equal_64, _at_most_64 = _comparison("=="), _comparison("<=")


@intrinsic
def _transpose_square(typing_context: Any, source: Any, at: Any, step: Any, out: Any, to: Any, out_step: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def row(array_type: Any, array: Any, first: Any, stride: Any, index: int) -> Any:
            offset = builder.add(first, builder.mul(stride, stride.type(index)))
            return _vector_at(context, builder, array_type, array, offset, SIDE)

        rows, half = [builder.load(row(source, *arguments[:3], index), align=1) for index in range(SIDE)], SIDE // 2
        weaves = [[start + at // 2 + at % 2 * SIDE for at in range(SIDE)] for start in (0, half)]
        for _ in range(half.bit_length()):  # log2(SIDE) perfect shuffles of the rows transpose them
            rows = [_shuffle(builder, rows[at], rows[at + half], weave) for at in range(half) for weave in weaves]
        for index, values in enumerate(rows):
            builder.store(values, row(out, *arguments[3:], index), align=1)
        return context.get_dummy_value()

    return types.void(source, types.intp, types.intp, out, types.intp, types.intp), generate


@lean_kernel
def transpose(samples: np.ndarray, start: int, out: np.ndarray) -> None:
    """Copy the features from `start` on into the rows of `out`. It needs at least SIDE samples and features."""
    n, p = samples.shape
    count = out.shape[0]
    for first_sample in range(0, n, SIDE):
        sample = min(first_sample, n - SIDE)  # the last block overlaps the one before it
        for first_feature in range(0, count, SIDE):
            feature = min(first_feature, count - SIDE)
            _transpose_square(samples, sample * p + start + feature, p, out, feature * n + sample, n)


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
        return _equal_64(flat, at, value)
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
                for level in range(found):
                    same = _equal_64(flat, start + 64 * word, values[np.uint64(level)]) & left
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
            bits = planes[level, feature, word]
            while bits:
                bits, count = bits & (bits - 1), count + 1
        if count > most or (count == most and values[level] < values[chosen]):
            chosen, most = level, count
    for word in range(len(holes)):
        planes[chosen, feature, word] = holes[word] | (planes[chosen, feature, word] if found else 0)
    return max(found, 1)


@lean_kernel
def _cut_stretch(ordered: np.ndarray, start: int, stop: int, bins: int, method: int, cuts: np.ndarray, n: int) -> int:
    """Append to the `n` cuts so far those that split `ordered[start:stop]` into bins, and the one that ends it."""
    lowest, highest, size = ordered[start], ordered[stop - 1], stop - start
    mean = spread = 0.0
    if method == SD:
        for index in range(start, stop):
            mean += (ordered[index] - lowest) / size
        for index in range(start, stop):
            spread += (ordered[index] - lowest - mean) ** 2 / size
    slack = 1e-6 * (highest - lowest)  # so that rounding, which depends on the units, moves no value across a cut
    for step in range(1, bins):
        if method == QUANTILE:
            index = start + (size - 1) * step // bins
            while index > start and ordered[index] == highest:
                index -= 1
            cut = ordered[index]
        elif method == UNIFORM:
            cut = lowest + (highest - lowest) * step / bins + slack
        else:
            cut = lowest + mean + (step - bins / 2) * np.sqrt(spread) + slack
        if lowest <= cut < highest and (n == 0 or cut > cuts[n - 1]):
            cuts[n] = cut
            n += 1
    cuts[n] = highest
    return n + 1


@lean_kernel
def _cut(ordered: np.ndarray, n: int, bins: int, method: int, runs: np.ndarray, cuts: np.ndarray) -> int:
    """The upper edge of each bin. A value that overfills a bin gets its own, and the rest share the other bins."""
    full, n_runs, n_light, index = n // bins, 0, n, 0
    while index + full < n:
        stop = index + 1
        if ordered[index] == ordered[index + full]:
            while stop < n and ordered[stop] == ordered[index]:
                stop += 1
            runs[n_runs, 0], runs[n_runs, 1] = index, stop
            n_runs, n_light = n_runs + 1, n_light - (stop - index)
        index = stop
    runs[n_runs, 0] = runs[n_runs, 1] = n
    n_cuts = start = np.int64(0)
    for run in range(n_runs + 1):
        stop = runs[run, 0]
        if start < stop:
            n_cuts = _cut_stretch(
                ordered, start, stop, (bins - n_runs) * (stop - start) // n_light, method, cuts, n_cuts
            )
        if run < n_runs:
            cuts[n_cuts] = ordered[stop]
            n_cuts += 1
        start = runs[run, 1]
    return n_cuts


@kernel
def code_bins(
    flat: np.ndarray,
    ordered: np.ndarray,
    features: np.ndarray,
    bins: int,
    method: int,
    low: bool,
    planes: np.ndarray,
    n_levels: np.ndarray,
) -> None:
    """Bin features, given each one's values in rising order with NaN last. `flat` ends with 64 spare values."""
    n = ordered.shape[1]
    runs, cuts = np.empty((bins + 1, 2), np.int64), np.empty(2 * bins)
    for index, feature in enumerate(features):
        seen = n
        while np.isnan(ordered[index, seen - 1]):
            seen -= 1
        if np.isinf(ordered[index, 0]) or np.isinf(ordered[index, seen - 1]):
            n_levels[feature] = INFINITE
            continue
        n_levels[feature] = n_cuts = _cut(ordered[index], seen, bins, method, runs, cuts)
        filled = 0
        while not low and cuts[filled] < ordered[index, (seen - 1) // 2]:
            filled += 1
        for word in range(planes.shape[2]):
            left = _occupied(n, word)
            for level in range(n_cuts):
                inside = _at_most_64(flat, index * n + 64 * word, cuts[level]) & left
                planes[level, feature, word] = inside
                left ^= inside
            planes[filled, feature, word] |= left  # NaN is in no bin
