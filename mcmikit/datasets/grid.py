"""The cells of a table, numbers and words alike, in one float64 array.

A word is stored as a NaN whose payload is the word's place in a vocabulary. So a table of any size or orientation is
cut and turned as one array, and no string is made for a number.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NUMBER, MISSING, WORD, CALL = range(4)  # the kinds of cell; a call is a genotype such as AG
NO_TABLE = "it holds no table: there must be a header and at least one row below it."
_NAN = 0x7FF8 << 48
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_NO_NUMBER = (
    r"(?i)^(|n[./]?[adqf]\.?|-?nan|<na>|null|none|nil|missing|unknown|not (available|applicable|detected|found)"
    r"|filtered|[-–—.?]+|#[a-z/0!?]+|[+-]?inf(inity)?|b[dl][lq]|<\s*(l?lo[dq]|[\d.,]+)|l?lo[dq]|nn|n/n|\./\.|nocall)$"
)
_CALL = r"^([ACGTBHDI][/|:]?[ACGTBDI]?|[012][/|][012])$"
# Far fewer spellings than for a number: None, ND and - are often classes.
NO_LABEL = frozenset({"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<NA>"})
ID_NAME = re.compile(
    r"(?i:.*[\W_]ids?|[fi]?id|id_ref|(sample|subject|patient|animal|mouse|donor|participant)s?"
    r"[\W_]*(ids?|names?|no\.?|number|code)?)|.*[a-z]I[Dd]"
)


@dataclass
class Grid:
    header: list[str] = field(default_factory=list)
    values: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    typed: dict[int, list[str]] = field(default_factory=dict)  # columns that may hold ids, exactly as typed
    words: dict[str, int] = field(default_factory=lambda: {"": 0})
    notes: list[str] = field(default_factory=list)

    def encode(self, strings: pa.Array, decimal: str = ".") -> np.ndarray:
        """Turn cells into numbers however they are spelled, and the rest into words."""
        cells = pc.utf8_trim_whitespace(strings).dictionary_encode()
        # Most words are names, which start with a letter and need none of the patterns for numbers.
        is_word = np.array(pc.utf8_is_alpha(pc.utf8_slice_codeunits(cells.dictionary, 0, 1)))
        values = np.empty(len(is_word))
        if len(others := np.flatnonzero(~is_word)):
            values[others] = _numbers(cells.dictionary.take(others), decimal)
            is_word[others] = np.isnan(values[others])
        words = cells.dictionary.filter(is_word).to_pylist()
        values.view(np.int64)[is_word] = [_NAN + self.words.setdefault(word, len(self.words)) for word in words]
        return values[cells.indices.to_numpy()]

    def kinds(self, values: np.ndarray) -> np.ndarray:
        words = pa.array(list(self.words), pa.string())
        missing, calls = (np.array(pc.match_substring_regex(words, pattern)) for pattern in (_NO_NUMBER, _CALL))
        of_word = np.where(missing, MISSING, np.where(calls, CALL, WORD)).astype(np.uint8)
        kinds = np.isnan(values).view(np.uint8)
        step = 1 + 500_000 // max(values.shape[1], 1)
        for start in range(0, len(values), step):
            part = kinds[start : start + step]
            if (gaps := part.astype(bool)).any():
                part[gaps] = of_word[_codes(values[start : start + step][gaps])]
        return kinds

    def spell(self, values: np.ndarray) -> np.ndarray:
        """Cells as an object array of strings."""
        strings = np.array(list(self.words), object)[_codes(values)]
        numbers = ~np.isnan(values)
        strings[numbers] = [repr(number).removesuffix(".0") for number in values[numbers].tolist()]
        return strings

    def spellings(self, values: np.ndarray) -> list[str]:
        """The distinct words among some cells."""
        return self.spell(pd.unique(values.view(np.int64)).view(float)).tolist()

    def text(self, column: int) -> list[str]:
        return self.typed[column] if column in self.typed else self.spell(self.values[:, column]).tolist()

    def frame(self, columns: Sequence[int] | np.ndarray) -> pd.DataFrame:
        """Some columns as annotations."""
        described = [describe(self.text(at), self.header[at], self.values[:, at]) for at in columns]
        return pd.concat(described, axis=1) if described else pd.DataFrame(index=range(len(self.values)))


def marked(names: list[str], target: str | None, *patterns: re.Pattern[str]) -> np.ndarray:
    """Which names are the target or fit a pattern, found in one call."""
    choices = [pattern.pattern for pattern in patterns] + ([f"(?i){re.escape(target.strip())}"] if target else [])
    pattern = "|".join(f"(?:{choice})" for choice in choices)
    return np.array(pc.match_substring_regex(pa.array(names, pa.string()), f"^(?:{pattern})$"))


def _numbers(cells: pa.Array, decimal: str) -> np.ndarray:
    """The numbers that these cells spell, or NaN."""
    plain = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    plain = pc.replace_substring_regex(plain, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")  # as in accounts
    mark = "[" + ("." if decimal == "," else ",") + " '’]"
    grouped = pc.match_substring_regex(plain, rf"^[+-]?[1-9]\d{{0,2}}({mark}\d{{3}})+([{decimal}]\d*)?$")
    if pc.any(grouped).as_py():
        plain = pc.if_else(grouped, pc.replace_substring_regex(plain, mark, ""), plain)
    plain = pc.replace_substring(plain, decimal, ".")
    return pc.if_else(pc.match_substring_regex(plain, _NUMBER), plain, "nan").cast(pa.float64()).to_numpy()


def _codes(values: np.ndarray) -> np.ndarray:
    return np.maximum(values.view(np.int64), _NAN) - _NAN


def describe(
    strings: Any, name: str, numbers: np.ndarray | None = None, no_label: frozenset[str] = NO_LABEL
) -> pd.Series:
    """One annotation of the samples or features: numbers if it is nothing else, otherwise text as typed."""
    cells = pa.array(strings, pa.string())
    numbers = Grid().encode(cells) if numbers is None else numbers
    gaps = np.isnan(numbers)
    is_code = ID_NAME.fullmatch(name) or pc.any(pc.match_substring_regex(cells, r"^0\d+$")).as_py()
    has_words = not pc.all(pc.match_substring_regex(cells.filter(gaps), _NO_NUMBER), min_count=0).as_py()
    if not (is_code or has_words or gaps.all() or name.lower() == "chromosome"):
        whole = not gaps.any() and (np.abs(numbers) < 2**53).all() and (numbers % 1 == 0).all()
        return pd.Series(numbers.astype(np.int64) if whole else np.where(gaps, np.nan, numbers), name=name)
    column = pd.Series(list(strings), name=name)
    return column.mask(column.isin(no_label))
