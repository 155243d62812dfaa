"""Finds the cells of delimited text and reads its plain numbers, in one pass."""

# numba has its own rules for integers.
# mypy: disable-error-code="assignment"

import numpy as np

from .jit import lean_kernel
from .vectors import fused_multiply_add

_POWERS_OF_TEN = np.array([float(10**power) for power in range(21)])  # all exact
_ZERO, _MINUS, _PLUS, _E = b"0-+e"


@lean_kernel
def _quotient(digits: int, power: float) -> float:
    """The nearest float. Where the digits do not fit one, the exact remainder corrects the division."""
    rounded = np.float64(digits)
    estimate = rounded / power
    if digits < 1 << 53:
        return estimate
    return estimate + (fused_multiply_add(-estimate, power, rounded) + (digits - np.int64(rounded))) / power


@lean_kernel
def _exponent(text: np.ndarray, at: int) -> tuple[int, int]:
    """Where the exponent after this e ends, and its value. Without digits, the e is not passed."""
    first = stop = at + 1 + (text[at + 1] == _MINUS or text[at + 1] == _PLUS)
    exponent = 0
    while 0 <= text[stop] - _ZERO <= 9 and stop < first + 3:
        exponent, stop = 10 * exponent + text[stop] - _ZERO, stop + 1
    return stop if stop > first else at, -exponent if text[at + 1] == _MINUS else exponent


@lean_kernel
def read_cells(text: np.ndarray, mark: int, point: int, width: int, edges: np.ndarray, values: np.ndarray) -> bool:
    """Fill `values`, and `edges` with where each cell starts and stops. Returns whether every row has `width` cells.

    Rows end with a zero byte. A number of over 18 digits, or with a large exponent, is marked infinite, and any other
    cell NaN, for a library to read.
    """
    u = np.uint64  # an unsigned index needs no check for a negative one
    at = 0
    for row in range(len(values) // width):
        for cell in range(row * width, (row + 1) * width):
            edges[u(2 * cell)], is_negative = at, text[u(at)] == _MINUS
            at = first = at + is_negative
            digits, point_at = 0, -1
            while True:
                digit = np.int64(text[u(at)]) - _ZERO
                if 0 <= digit <= 9:
                    digits = 10 * digits + digit
                elif text[u(at)] == point and point_at < 0:
                    point_at = at
                else:
                    break
                at += 1
            n_digits, value = at - first - (point_at >= 0), np.nan
            places = at - point_at - 1 if point_at >= 0 else 0
            if text[u(at)] | 32 == _E:
                at, exponent = _exponent(text, at)
                places -= exponent
            if text[u(at)] != mark and text[u(at)] != 0:
                while text[u(at)] != mark and text[u(at)] != 0:
                    at += 1
            elif n_digits > 18 or (n_digits and not 0 <= places <= 20):
                value = np.inf
            elif n_digits:
                value = _quotient(digits, _POWERS_OF_TEN[u(places)]) * (1 - 2 * is_negative)
            if (text[u(at)] == 0) != (cell + 1 == (row + 1) * width):
                return False
            values[u(cell)], edges[u(2 * cell + 1)] = value, at
            at += 1
    edges[-1] = at
    return True
