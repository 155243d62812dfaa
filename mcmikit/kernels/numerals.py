"""Finds the cells of delimited text and reads its plain numbers, in one pass."""

# numba has its own rules for integers.
# mypy: disable-error-code="assignment"

import numpy as np

from .jit import lean_kernel

_POWERS_OF_TEN = 10.0 ** np.arange(16)
_ZERO, _MINUS = ord("0"), ord("-")


@lean_kernel
def read_cells(text: np.ndarray, mark: int, point: int, width: int, edges: np.ndarray, values: np.ndarray) -> bool:
    """Fill `values`, and `edges` with where each cell starts and stops. Returns whether every row has `width` cells.

    Rows end with a zero byte. Up to 15 digits over a power of ten is one division of exact floats, so it rounds
    correctly. A longer decimal is marked infinite, and any other cell NaN, for a library to read.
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
            if text[u(at)] != mark and text[u(at)] != 0:
                while text[u(at)] != mark and text[u(at)] != 0:
                    at += 1
            elif n_digits > 15:
                value = np.inf
            elif n_digits:
                value = digits / _POWERS_OF_TEN[u(at - point_at - 1 if point_at >= 0 else 0)] * (1 - 2 * is_negative)
            if (text[u(at)] == 0) != (cell + 1 == (row + 1) * width):
                return False
            values[u(cell)], edges[u(2 * cell + 1)] = value, at
            at += 1
    edges[-1] = at
    return True
