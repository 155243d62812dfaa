"""Turns the columns of a table into numbers: text into category codes, and genotype letters into dosages."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

MOST_CATEGORIES = 255
_GENOTYPE = re.compile(r"([ACGTBDI])[/| ]?([ACGTBDI])")
_NO_CALL = re.compile(r"[-N0.?][/| ]?[-N0.?]")
_NUMBERS = {"floating", "integer", "mixed-integer-float", "integer-na", "decimal", "boolean", "empty"}


def label_order(label: Hashable) -> tuple[bool, Any]:
    """A key that sorts numbers by value and all else as text."""
    return (True, str(label)) if isinstance(label, str) or not isinstance(label, Real) else (False, label)


@dataclass(frozen=True)
class Coding:
    """The number that stands for each label of a text column."""

    numbers: dict[Hashable, float]  # NaN for a label that means missing
    alleles: str = ""  # of a genotype column, whose numbers count the last of them

    @classmethod
    def of(cls, labels: list[Hashable]) -> "Coding":
        blank = {label: np.nan for label in labels if isinstance(label, str) and not label.strip()}
        no_calls = {label: np.nan for label in labels if _NO_CALL.fullmatch(str(label))}
        calls = {label: _GENOTYPE.fullmatch(str(label)) for label in labels if label not in blank | no_calls}
        pairs = {label: call.groups() for label, call in calls.items() if call}
        alleles = "".join(sorted({allele for pair in pairs.values() for allele in pair}))
        if pairs and len(pairs) == len(calls):
            if len(alleles) <= 2:
                return cls(
                    blank | no_calls | {label: pair.count(alleles[-1]) for label, pair in pairs.items()}, alleles
                )
            kinds = sorted({tuple(sorted(pair)) for pair in pairs.values()})
            return cls(blank | no_calls | {label: kinds.index(tuple(sorted(pair))) for label, pair in pairs.items()})
        named = sorted((label for label in labels if label not in blank), key=label_order)
        return cls(blank | {label: code for code, label in enumerate(named)})

    @cached_property
    def labels(self) -> list[Hashable]:
        """One label for each category, in the order of their numbers."""
        by_number = {number: label for label, number in self.numbers.items() if not np.isnan(number)}
        return [by_number[number] for number in sorted(by_number)]

    @property
    def is_unordered(self) -> bool:
        """Whether the numbers would mislead a model, which would take them as amounts."""
        return not self.alleles and len(self.labels) > 2


def to_numbers(blocks: list[tuple[Any, Any]], names: pd.Index) -> tuple[Any, dict[int, Coding]]:
    """Join blocks of (positions, values) into one array if no copy is needed, or else a list of numeric columns."""
    where, values = blocks[0]
    if len(blocks) == 1 and isinstance(values, np.ndarray) and isinstance(where, slice) and where.step in (None, 1):
        if values.dtype.kind in "biuf":
            return _native(values).T, {}
        if values.dtype == object and pd.api.types.infer_dtype(values.ravel("K")) in _NUMBERS:
            return _floats(values).T, {}

    columns: list[Any] = [None] * len(names)
    text: dict[int, Any] = {}
    every = range(len(names))
    for where, values in blocks:
        positions = every[where] if isinstance(where, slice) else where.tolist()
        kind = values.dtype.kind
        if kind in "cmM":
            what = "Complex data not supported" if kind == "c" else "Dates and times are not supported"
            raise ValueError(f"{what}: convert the column {names[positions[0]]!r} to real numbers, or drop it.")
        if kind in "biuf":
            values = _native(values) if isinstance(values, np.ndarray) else _floats(values)
        for position, column in zip(positions, values if values.ndim == 2 else [values], strict=True):
            if kind in "biuf":
                columns[position] = column
            elif isinstance(column, np.ndarray) and pd.api.types.infer_dtype(column) in _NUMBERS:
                columns[position] = _floats(column)
            else:
                text[position] = column
    return columns, _code_text(text, columns, names) if text else {}


def _native(values: np.ndarray) -> np.ndarray:
    """The same numbers in a type that the kernels take."""
    if values.dtype.kind == "b":
        return values.view(np.uint8)
    return values if values.dtype.isnative and values.dtype.char not in "eg" else values.astype(float)


def _floats(values: Any) -> np.ndarray:
    if isinstance(values, np.ndarray):
        return np.where(pd.isna(values), np.nan, values).astype(float)
    return pd.array(values).to_numpy(float, na_value=np.nan)


def _code_text(text: dict[int, Any], columns: list[Any], names: pd.Index) -> dict[int, Coding]:
    """Write the text columns' numbers into `columns`. Labels are hashed in one pass, and each set coded once."""
    arrays = list(text.values())
    if len({type(array) for array in arrays}) == 1 and isinstance(arrays[0].dtype, pd.StringDtype):
        joined = type(arrays[0])._concat_same_type(arrays)
    else:
        joined = np.concatenate([np.asarray(array, object) for array in arrays])
    codes, distinct = pd.factorize(joined)
    labels = distinct.tolist()
    codings: dict[int, Coding] = {}
    known: dict[bytes, tuple[Coding, np.ndarray]] = {}
    for position, column in zip(text, (codes + 1).reshape(len(text), -1), strict=True):  # 0 is now missing
        counts = np.bincount(column)
        present = counts[1:].nonzero()[0]
        if len(present) > 5 and len(present) > min(MOST_CATEGORIES, 0.8 * (len(column) - counts[0])):
            raise ValueError(
                f"The text column {names[position]!r} has {len(present)} different values in {len(column)} samples, "
                f"such as {labels[present[0]]!r}: too many for categories. If it names the samples, drop it or make "
                "it the index. If it holds numbers, convert it with pandas.to_numeric."
            )
        if (key := present.tobytes()) not in known:
            coding = Coding.of([labels[code] for code in present])
            lookup = np.full(len(counts), np.nan, np.float32)
            lookup[present + 1] = [coding.numbers[labels[code]] for code in present]
            known[key] = coding, lookup
        codings[position], lookup = known[key]
        columns[position] = lookup[column]
    return codings
