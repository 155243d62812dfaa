"""Delimited text as people save it, read into a Grid at the same speed whether it is tall or wide."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from ..inputs import some
from .grid import ID_NAME, Grid
from .source import Source

_HIDDEN = "\x1f"  # stands in for a separator inside quotes
_BATCH = 1 << 20
_STARTS_NUMBER, _ENDS_NUMBER = (np.isin(np.arange(256), list(b"0123456789" + more)) for more in (b"-.,", b""))
_NO_HEADER = re.compile(r"##|# |sep=|taxa (data|factor|covariate)\b")  # the last is TASSEL's row of types
_QUOTED = re.compile(r'(?<![^\t;,| \n])"[^"]*(""[^"]*)*"')


def read_grid(lines: Iterable[str], source: Source, *, separator: str | None = None, typed: int = 2) -> Grid:
    """Read a table, keeping its first `typed` columns as typed too.

    A format that states its separator also starts with its header, and may leave out a row's empty last cells.
    """
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line and not line.isspace())
    is_free_form = separator is None
    head: list[tuple[int, str]] = []
    for item in islice(numbered, 100):
        head.append(item)
        if len(head) > 8 and sum(len(line) for _, line in head) > _BATCH:
            break
    separator = separator or _separator([line for _, line in head])
    rows = _unquote(chain(head, numbered), separator)
    mark = "\t" if separator == " " else separator
    first = list(islice(rows, len(head)))
    cells = [line.split(mark) for _, line in first]
    start = _header_row(cells) if is_free_form else 0
    if len(first) < start + 2:
        raise ValueError("it holds no table: there must be a header and at least one row below it.")
    grid = Grid([cell.strip().replace(_HIDDEN, mark) for cell in cells[start]])
    if start:
        titles = [" ".join(" ".join(row).replace(_HIDDEN, mark).split())[:60] for row in cells[:start]]
        grid.notes.append(f"Skipped above the header: {some(titles, 2)}.")
    body = cells[start + 1 :]
    if all(len(row) == len(grid.header) + 1 for row in body if len(row) > 1) and any(row[-1].strip() for row in body):
        grid.header.insert(0, "")  # R writes no name over the row names
    decimal = source.decimal or _decimal([cell.replace(_HIDDEN, mark) for row in body for cell in row[1:400]], mark)
    if decimal == ",":
        grid.notes.append("Commas in numbers were read as decimal marks.")
    del cells, body
    grid.typed = {at: [] for at, name in enumerate(grid.header) if at < typed or ID_NAME.fullmatch(name)}
    careful = np.isin(np.arange(len(grid.header)), list(grid.typed))
    store = bytearray()  # grows in place, where joining a list of blocks would double the memory
    for batch in _batches(chain(first[start + 1 :], rows), mark, grid, pad=not is_free_form):
        source.check_so_far(len(store) // 8 + len(batch) * len(careful))
        store += _parse(batch, mark, decimal, careful, grid).data
    if not store:
        raise ValueError("it holds no table: there must be a header and at least one row below it.")
    grid.values = np.frombuffer(store).reshape(-1, len(careful))
    return grid


def _separator(lines: list[str]) -> str:
    bare = _QUOTED.sub("", "\n".join(line for line in lines if not line.startswith(("##", "# ")))).split("\n")
    fits = {}
    for separator in "\t;,|":
        counts = Counter(line.count(separator) for line in bare if separator in line)
        fits[separator] = max(counts.values(), default=0) if 2 * counts.total() >= len(bare) else 0
    return max(fits, key=fits.__getitem__) if any(fits.values()) else " "


def _unquote(lines: Iterator[tuple[int, str]], separator: str) -> Iterator[tuple[int, str]]:
    """Rows with no quotes, so that every separator ends a cell. Runs of spaces become tabs."""
    mark = "\t" if separator == " " else separator
    for number, line in lines:
        if separator == " ":
            line = " ".join(line.split())
        if '"' not in line:
            yield number, line.replace(" ", mark) if separator == " " else line
            continue
        # Only the part up to the last quote needs the csv module, and that is mostly one name.
        cut = line.find(separator, line.rfind('"')) if line.count('"') % 2 == 0 else -1
        quoted, tail = (line, "") if cut < 0 else (line[:cut], line[cut:])
        more = chain([quoted + "\n"], () if tail else _continuation(lines, number))
        cells = next(csv.reader(more, delimiter=separator, skipinitialspace=True))
        yield number, mark.join([cell.replace(mark, _HIDDEN) for cell in cells]) + tail.replace(separator, mark)


def _continuation(lines: Iterator[tuple[int, str]], number: int) -> Iterator[str]:
    for _, line in islice(lines, 50):
        yield line + "\n"
    raise ValueError(f"a quote on line {number} is never closed. The file may be truncated.")


def _header_row(cells: list[list[str]]) -> int:
    """The first row that is about as full as the fullest. Titles and comments above it are not."""
    filled = [
        0 if _NO_HEADER.match(" ".join(row[:3])) else 1 + sum(bool(cell.strip()) for cell in row[1:1000])
        for row in cells
    ]
    usual = Counter(map(len, cells)).most_common(1)[0][0] if cells else 0
    most = min(max(filled, default=0), usual)
    for at, (row, count) in enumerate(zip(cells, filled, strict=True)):
        is_short = len(row) == usual - 1 == count and (count > 1 or " " not in row[0])  # as R writes it
        if (count > 0.6 * most and len(row) >= usual - 1) or (is_short and at == 0):
            return at
    return 0


def _decimal(cells: list[str], separator: str) -> str:
    """Whether numbers have decimal points or commas. In 1,234 and 1.234 the mark could be either."""
    sure: Counter[str] = Counter()
    unsure = {}
    for cell in cells[:: 1 + len(cells) // 4000]:
        if match := re.fullmatch(r"\s*[-−+]?([\d., \u00a0\u202f]*)([.,])(\d+)([eE][-+]?\d+)?\s*", cell):
            whole, mark, digits, exponent = match.groups()
            if mark in whole:
                sure[".,"[mark == "."]] += len(digits) == 3
            elif re.fullmatch(r"[1-9]\d{0,2}", whole) and len(digits) == 3 and not exponent:
                unsure[mark] = cell
            else:
                sure[mark] += 1
    if sure[","] >= sure["."] > sure[","] / 10:
        raise ValueError("some numbers have a decimal comma and others a point. Pass decimal=',' or '.'.")
    if sure.total():
        return sure.most_common(1)[0][0]
    if "," in unsure and (separator != ";" or "." in unsure):
        raise ValueError(f"the comma in {unsure[',']!r} may mark decimals or thousands. Pass decimal=',' or '.'.")
    return "," if "," in unsure else "."


def _batches(rows: Iterator[tuple[int, str]], mark: str, grid: Grid, pad: bool) -> Iterator[list[str]]:
    """Rows of exactly the header's width, about a megabyte at a time."""
    width, size, remarks = len(grid.header), 0, []
    batch: list[str] = []
    for number, line in rows:
        if (count := line.count(mark) + 1) != width:
            cells = line.rstrip(mark + " ").split(mark)
            if not pad and (len(cells) == 1 or line.startswith("#")):
                remarks += [line[:60]] if cells[0] else []
                continue
            if len(cells) > width or (count < width and not pad and any(grid.header[count:])):
                raise ValueError(
                    f"line {number} has {count} cells where the header has {width}. "
                    + ("The file may be truncated; otherwise mend that line." if count < width else "Mend that line.")
                )
            line = mark.join(cells + [""] * (width - len(cells)))
        batch.append(line)
        if (size := size + len(line)) > _BATCH:
            yield batch
            batch, size = [], 0
    if remarks:
        grid.notes.append(f"Skipped lines that hold no values: {some(remarks, 3)}.")
    if batch:
        yield batch


def _parse(batch: list[str], mark: str, decimal: str, careful: np.ndarray, grid: Grid) -> np.ndarray:
    """Convert all plain numbers in one call, as a single column. Only the other cells become strings."""
    data = mark.join([*batch, ""]).encode()
    chars, width = np.frombuffer(data, np.uint8), len(careful)
    ends = np.flatnonzero(chars == ord(mark))
    # An Arrow array over the text itself: cells at the even places, and separators, marked null, at the odd ones.
    offsets = np.zeros(2 * len(ends) + 1, np.int32)
    offsets[1::2], offsets[2::2] = ends, ends + 1
    plain = _STARTS_NUMBER.take(chars.take(offsets[:-1:2])) & _ENDS_NUMBER.take(chars.take(ends - 1))
    plain.reshape(-1, width)[:, careful] = False
    valid = np.packbits(plain.astype("<u2").view(np.uint8), bitorder="little")
    pointed = data if decimal == "." else data.translate(bytes.maketrans(b",.", b".,"))
    numbers = pa.StringArray.from_buffers(2 * len(ends), *map(pa.py_buffer, (offsets, pointed, valid)))
    cells = pa.StringArray.from_buffers(
        2 * len(ends), pa.py_buffer(offsets), pa.py_buffer(data.replace(_HIDDEN.encode(), mark.encode()))
    )
    try:
        values = np.frombuffer(numbers.cast(pa.float64()).buffers()[1], count=len(numbers))[::2].copy()
        others = np.flatnonzero(~plain)
        values[others] = grid.encode(cells.take(2 * others), decimal)
    except pa.ArrowInvalid:  # a cell such as 1p36.1 only looked like a number
        values = grid.encode(cells.take(2 * np.arange(len(ends))), decimal)
        careful |= np.isnan(values).reshape(-1, width).mean(axis=0) > 0.5
    for at, column in grid.typed.items():
        column += map(str.strip, cells.take(2 * np.arange(at, len(ends), width)).to_pylist())
    return values
