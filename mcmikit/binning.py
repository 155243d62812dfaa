"""Turns a table into bit planes: few-valued and text columns by value, the others by bins."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .inputs import FEW_VALUES, MISSING, Table
from .kernels import planes as kernels
from .kernels.bins import INFINITE, QUANTILE, SD, UNIFORM, code_bins
from .messages import check_choice, check_count, refuse_infinity
from .threads import share

BINNINGS = {"quantile": QUANTILE, "uniform": UNIFORM, "sd": SD}
_TILE_BYTES = 1 << 19


def for_tiles(table: Table, work: Callable[[int, np.ndarray], None], nanoseconds_a_value: float) -> None:
    """Call `work(first, tile)` on read-only tiles of features × samples, small enough to stay in cache."""
    source, (n, p) = table.source, table.shape
    itemsize = source.itemsize if isinstance(source, np.ndarray) else 8
    width = max(32, 1024 // itemsize if n < 8192 else 0, _TILE_BYTES // (n * itemsize))

    def run(start: int, stop: int) -> None:
        room = None
        for first in range(start, stop, width):
            last = min(first + width, stop)
            if isinstance(source, list):
                tile = np.array(source[first:last])
            elif source.flags.c_contiguous and min(n, last - first) >= kernels.SIDE:
                room = np.empty((last - first, n), source.dtype) if room is None else room
                kernels.transpose(_read_only(source), first, tile := room[: last - first])
            else:
                tile = np.ascontiguousarray(source[:, first:last].T)
            work(first, _read_only(tile))

    share(run, p, n * p * nanoseconds_a_value)


def _read_only(array: np.ndarray) -> np.ndarray:
    """numba would compile once for writable arrays and again for others."""
    view = array.view()
    view.flags.writeable = False
    return view


def narrowed(table: Table) -> Table:
    """The same table in bytes, if they can hold it, as with genotypes. All later passes then read far less."""
    source = table.source
    if (
        isinstance(source, list)
        or source.itemsize == 1
        or not source.flags.forc
        or not float(source[0, 0]).is_integer()
    ):
        return table
    narrow = np.empty_like(source, np.int8)
    values, out = _read_only(source).ravel("K"), narrow.ravel("K")
    fits = share(lambda start, stop: kernels.narrow(values[start:stop], out[start:stop]), len(out), 0.1 * len(out))
    return replace(table, source=narrow) if all(fits) else table


def to_planes(table: Table, bins: int, binning: str, missing: str) -> tuple[np.ndarray, np.ndarray]:
    """The bit planes, levels × features × words, and each feature's number of levels. Planes past that are not set."""
    check_count("bins", bins, 2, 255)
    check_choice("binning", binning, BINNINGS)
    check_choice("missing", missing, MISSING)
    (n, p), is_low = table.shape, missing == "low"
    most = max(FEW_VALUES, int(bins))
    bins = 3 if binning == "sd" else int(bins)
    limits, low = np.full(p, most, np.uint8), np.full(p, is_low)
    if table.codings:
        text = list(table.codings)
        most = max(most, *(len(coding.numbers) for coding in table.codings.values()))
        limits[text], low[text] = most, False
    planes = np.empty((max(most, 2 * bins - 1), p, -(-n // 64)), np.int64)
    n_levels = np.empty(p, np.int16)

    def code(first: int, tile: np.ndarray) -> None:
        room = np.empty(len(planes), tile.dtype), np.empty(planes.shape[2], np.int64)
        if kernels.code_few_valued(tile.reshape(-1), n, first, low, limits, *room, planes, n_levels):
            values = _read_only(tile.astype(float, copy=False))
            code_bins(values, first, bins, BINNINGS[binning], is_low, planes, n_levels)

    table = narrowed(table)
    for_tiles(table, code, 0.08 if isinstance(table.source, np.ndarray) and table.source.itemsize == 1 else 1)
    if n_levels.min() == INFINITE:
        refuse_infinity(table.names[n_levels == INFINITE])
    return planes, n_levels


def pack(members: np.ndarray) -> np.ndarray:
    """Rows of booleans, one a sample, as rows of words."""
    packed = np.zeros((len(members), -(-members.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-members.shape[1] // 8)] = np.packbits(members, axis=1, bitorder="little")
    return packed.view(np.int64)


def unpack(words: np.ndarray, n: int) -> np.ndarray:
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, count=n, bitorder="little").view(bool)
