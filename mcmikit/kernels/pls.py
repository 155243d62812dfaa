"""Cross-validated PLS for one response, with ten folds side by side in the processor's vector lanes.

The kernels share these arrays, in which a block is ten folds and the response counts as the last column:

values    columns × samples
weights   blocks × 2 × samples × lanes: how often a sample stands in a fold's training set, and in its test set
moments   blocks × 2 × columns × lanes: the training mean, and the factor that gives the centred column length one
grams     blocks × 2 × pairs × lanes: the lower triangle of the training and of the test Gram matrix
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, overload, register_model

from .jit import lean_kernel
from .vectors import intrinsic

LANES = 10
EXHAUSTED = 1e-26  # a squared gradient this small, beside the response's, is rounding error
NO_RANK = 1e-17  # a component of this squared length, for each feature, lies beyond the rank
DOUBTFUL = 1e-8  # a sum this small beside its terms has lost the digits that a Gram matrix can spare

_VECTOR, _INDEX = ir.VectorType(ir.DoubleType(), LANES), ir.IntType(32)


class _Lanes(types.Type):
    """One float64 for each fold of a block. numba leaves a loop of ten steps scalar, so the vector is spelled out."""


_lanes = _Lanes("mcmikit_lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _vectors(builder: Any, values: Any) -> list[Any]:
    """The values, with a plain float repeated in every lane."""

    def repeat(value: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), value, _INDEX(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))

    return [value if value.type == _VECTOR else repeat(value) for value in values]


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [builder.mul(values[1], values[1].type(LANES))]), _VECTOR.as_pointer())


@intrinsic
def _get(typing: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous array that is LANES wide."""
    return _lanes(array, types.intp), lambda *call: call[1].load(_row(*call), align=8)


@intrinsic
def _put(typing: Any, array: Any, row: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(*_vectors(builder, values[2:]), _row(context, builder, signature, values), align=8)

    return types.none(array, types.intp, value), build


@intrinsic
def _if_above(typing: Any, left: Any, right: Any, value: Any) -> Any:
    """`value` in the lanes where `left > right`, and zero in the others."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, value = _vectors(builder, values)
        return builder.select(builder.fcmp_ordered(">", left, right), value, _VECTOR(None))

    return _lanes(left, right, value), build


@intrinsic
def _zero(typing: Any) -> Any:
    return _lanes(), lambda *call: _VECTOR(None)


@intrinsic
def _total(typing: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total = builder.extract_element(values[0], _INDEX(0))
        for lane in range(1, LANES):
            total = builder.fadd(total, builder.extract_element(values[0], _INDEX(lane)))
        return total

    return types.float64(value), build


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(*_vectors(builder, values), flags=["contract"])

        return _lanes(left, right), build

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba wants the same signature twice
        return (lambda left, right: apply(left, right)) if _lanes in (left, right) else None

    for each in operators:
        overload(each)(choose)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)


@lean_kernel
def fill_moments(values: np.ndarray, train: np.ndarray, pivots: np.ndarray, out: np.ndarray) -> None:
    """The mean and the centred sum of squares. Sums start from a training sample, so a constant gives exactly zero."""
    for column in range(len(values)):
        for lane in range(LANES):
            out[0, column, lane] = values[column, pivots[lane]]
        pivot, count, shift, squares = _get(out[0], column), _zero(), _zero(), _zero()
        for sample in range(len(train)):
            count += _get(train, sample)
            shift += _get(train, sample) * (values[column, sample] - pivot)
        mean = pivot + shift / count
        for sample in range(len(train)):
            centred = values[column, sample] - mean
            squares += _get(train, sample) * centred * centred
        _put(out[0], column, mean)
        _put(out[1], column, squares)


@lean_kernel
def fill_grams(
    values: np.ndarray, weights: np.ndarray, moments: np.ndarray, rows: np.ndarray, work: np.ndarray, out: np.ndarray
) -> None:
    means, scales, train, test = moments[0], moments[1], work[0], work[1]
    for i in rows:
        for sample in range(len(train)):
            scaled = (values[i, sample] - _get(means, i)) * _get(scales, i)
            _put(train, sample, scaled * _get(weights[0], sample))
            _put(test, sample, scaled * _get(weights[1], sample))
        for j in range(i + 1):
            mean, in_train, in_test = _get(means, j), _zero(), _zero()
            for sample in range(len(train)):
                centred = values[j, sample] - mean
                in_train += centred * _get(train, sample)
                in_test += centred * _get(test, sample)
            _put(out[0], i * (i + 1) // 2 + j, in_train * _get(scales, j))
            _put(out[1], i * (i + 1) // 2 + j, in_test * _get(scales, j))


@lean_kernel
def _orthogonalise(vectors: np.ndarray, newest: int, size: int, floor: Any) -> Any:
    """Take the earlier vectors out of the newest. Row `size` holds one over a squared length, or zero below `floor`."""
    vector, length = vectors[newest], _zero()
    for earlier in range(newest):
        other, overlap = vectors[earlier], _zero()
        for i in range(size):
            overlap += _get(other, i) * _get(vector, i)
        overlap = overlap * _get(other, size)
        for i in range(size):
            _put(vector, i, _get(vector, i) - overlap * _get(other, i))
    for i in range(size):
        length += _get(vector, i) * _get(vector, i)
    _put(vector, size, _if_above(length, floor, 1.0 / length))
    return _if_above(length, floor, length)


@lean_kernel
def _by_gram(grams: np.ndarray, y: int, subset: np.ndarray, n_components: int, work: np.ndarray) -> float:
    """A block's squared test error by conjugate gradients, or −1 where rounding may have spoiled it."""
    train, test, size, y_row = grams[0], grams[1], len(subset), y * (y + 1) // 2
    direction, image, coefficients = work[-1], work[-2], work[-3]
    for i in range(size):
        _put(work[0], i, _get(train, y_row + subset[i]))
        _put(direction, i, 0.0)
        _put(coefficients, i, 0.0)
    floor, inverse, doubt = EXHAUSTED * size * _get(train, y_row + y), _zero(), _zero()
    for component in range(min(n_components, size)):
        gradient, length = work[component], _orthogonalise(work, component, size, floor)
        momentum, reach, curvature = length * inverse, _zero(), _zero()
        inverse = _get(gradient, size)
        for i in range(size):
            own, row, below = (
                _get(gradient, i) + momentum * _get(direction, i),
                subset[i] * (subset[i] + 1) // 2,
                _zero(),
            )
            _put(direction, i, own)
            for j in range(i):
                entry = _get(train, row + subset[j])
                below += entry * _get(direction, j)
                _put(image, j, _get(image, j) + entry * own)
            whole = below + _get(train, row + subset[i]) * own
            _put(image, i, whole)
            curvature += own * (whole + below)
            reach += own * own
        doubt += _if_above(DOUBTFUL * size * reach, curvature, length)
        step = _if_above(length, 0.0, length / curvature)
        for i in range(size):
            _put(coefficients, i, _get(coefficients, i) + step * _get(direction, i))
            _put(work[component + 1], i, _get(gradient, i) - step * _get(image, i))
    squares, products = _get(test, y_row + y), _zero()
    for i in range(size):
        own, row, below = _get(coefficients, i), subset[i] * (subset[i] + 1) // 2, _zero()
        for j in range(i):
            below += _get(test, row + subset[j]) * _get(coefficients, j)
        squares += own * own * _get(test, row + subset[i])
        products += own * (below - _get(test, y_row + subset[i]))
    error = _total(squares + 2.0 * products)
    return error if _total(doubt) == 0 and error > DOUBTFUL * _total(squares) else -1.0


@lean_kernel
def by_samples(
    values: np.ndarray,
    weights: np.ndarray,
    moments: np.ndarray,
    subset: np.ndarray,
    n_components: int,
    work: np.ndarray,
    scores: np.ndarray,
) -> float:
    """A block's squared test error, without squaring the data. Every sample's residual is left in `scores[-1]`."""
    train, means, scales, size, n = weights[0], moments[0], moments[1], len(subset), values.shape[1]
    residuals, fitted, floor, error = scores[-1], scores[-2], _zero(), _zero()
    for sample in range(n):
        residual = values[-1, sample] - _get(means, len(means) - 1)
        _put(residuals, sample, residual)
        floor += EXHAUSTED * size * residual * residual * _get(train, sample)
    for component in range(min(n_components, size)):
        gradient, score = work[component], scores[component]
        for sample in range(n):
            _put(fitted, sample, _get(residuals, sample) * _get(train, sample))
            _put(score, sample, 0.0)
        for i in range(size):
            column, mean, even, odd = values[subset[i]], _get(means, subset[i]), _zero(), _zero()
            for half in range(n // 2):  # two sums, so that neither waits for the other
                even += (column[2 * half] - mean) * _get(fitted, 2 * half)
                odd += (column[2 * half + 1] - mean) * _get(fitted, 2 * half + 1)
            if n % 2:
                even += (column[n - 1] - mean) * _get(fitted, n - 1)
            _put(gradient, i, (even + odd) * _get(scales, subset[i]))
        reach = _orthogonalise(work, component, size, floor)
        for i in range(size):
            column, mean = values[subset[i]], _get(means, subset[i])
            weight = _if_above(reach, 0.0, _get(gradient, i) * _get(scales, subset[i]))
            for sample in range(n):
                _put(score, sample, _get(score, sample) + (column[sample] - mean) * weight)
        for earlier in range(component):  # test samples follow what the training samples decide
            other, overlap = scores[earlier], _zero()
            for sample in range(n):
                overlap += _get(other, sample) * _get(train, sample) * _get(score, sample)
            overlap = overlap * _get(other, n)
            for sample in range(n):
                _put(score, sample, _get(score, sample) - overlap * _get(other, sample))
        length, overlap = _zero(), _zero()
        for sample in range(n):
            length += _get(score, sample) * _get(train, sample) * _get(score, sample)
            overlap += _get(score, sample) * _get(fitted, sample)
        _put(score, n, _if_above(length, NO_RANK * size * reach, 1.0 / length))
        step = overlap * _get(score, n)
        for sample in range(n):
            _put(residuals, sample, _get(residuals, sample) - step * _get(score, sample))
    for sample in range(n):
        error += _get(residuals, sample) * _get(weights[1], sample) * _get(residuals, sample)
    return _total(error)


@lean_kernel
def squared_errors(
    values: np.ndarray,
    weights: np.ndarray,
    moments: np.ndarray,
    grams: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    n_components: int,
    work: np.ndarray,
    scores: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` the squared test error of each subset `members[starts[i]:starts[i + 1]]`, which must be sorted."""
    for block in range(len(weights)):
        for index in range(len(out)):
            subset, error = members[starts[index] : starts[index + 1]], -1.0
            if len(grams) and len(subset) <= 2 * values.shape[1]:
                error = _by_gram(grams[block], len(values) - 1, subset, n_components, work)
            if error < 0:
                error = by_samples(values, weights[block], moments[block], subset, n_components, work, scores)
            out[index] += error
