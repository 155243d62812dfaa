"""Prepare measurements as their field does: filter features, normalise samples, take logs."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .datasets import Dataset
from .inputs import FEW_VALUES, check_choice, some

NORMALISATIONS = ("sum", "quotient", "reference")
_QC = re.compile(r"(?i:.*[\W_\d])?(?i:p?qcs?|quality[\W_]?control|pool(ed)?([\W_]?(qc|sample))?)([\W_\d].*)?")


class Prepare(TransformerMixin, BaseEstimator):
    """Drop features by their missing share, normalise each sample, and take logs, in that order.

    Everything is learned from the fitted samples, so it belongs inside the folds. Missing values stay missing.

    max_missing: drop a feature if a greater share of its values is missing.
    normalise: scale each sample by its "sum", by its median "quotient" to the median sample, or by the "reference"
        feature, which then leaves the table. A typical sample keeps its size.
    log: take log2. A zero counts as half the feature's smallest positive value, and nothing counts as less.
    untouched: features, such as age, that are neither scaled nor logged. Text columns never are.

    >>> X = pd.DataFrame({"a": [2.0, 8.0, 0.0], "b": [1.0, None, None]})
    >>> Prepare(max_missing=0.5, log=True).fit_transform(X)["a"].tolist()
    [1.0, 3.0, 0.0]
    """

    features_: pd.Index  # what comes out
    dropped_: pd.Index
    changed_: pd.Index  # those of features_ that are scaled or logged
    floors_: np.ndarray  # what a zero counts as, for each of changed_
    basis_: pd.Index  # what a sample's size is measured on
    profile_: np.ndarray  # the median sample, for quotients
    typical_: float  # the median size

    def __init__(
        self,
        max_missing: float = 1.0,
        normalise: str | None = None,
        reference: Hashable = None,
        log: bool = False,
        untouched: Iterable[Hashable] | None = None,
    ) -> None:
        self.max_missing = max_missing
        self.normalise = normalise
        self.reference = reference
        self.log = log
        self.untouched = untouched

    def fit(self, X: Any, y: Any = None) -> "Prepare":
        if not isinstance(self.max_missing, Real) or not 0 <= self.max_missing <= 1:
            raise ValueError(f"max_missing must be a share from 0 to 1, not {self.max_missing!r}.")
        if self.normalise is not None:
            check_choice("normalise", self.normalise, NORMALISATIONS)
        frame = self._frame(X, reset=True)
        names = frame.columns
        untouched = [self.untouched] if isinstance(self.untouched, str) else list(self.untouched or ())
        if unknown := [name for name in untouched if name not in names]:
            raise ValueError(f"untouched names {some(unknown)}, which X lacks.")
        kept = np.ones(len(names), bool)
        if self.max_missing < 1:
            kept = frame.isna().to_numpy().mean(axis=0) <= self.max_missing
        measured = _is_numeric(frame) & ~names.isin(untouched)
        self.basis_, self.profile_, self.typical_ = names[kept & measured & bool(self.normalise)], np.empty(0), 1.0
        if self.normalise == "reference":
            if self.reference not in names:
                raise ValueError(f"normalise='reference' needs reference= to name a feature, not {self.reference!r}.")
            self.basis_, kept = names[names == self.reference], kept & (names != self.reference)
        if not kept.any():
            raise ValueError(f"No feature is left with max_missing={self.max_missing}. Raise it.")
        self.features_, self.dropped_ = names[kept], names[~kept]
        self.changed_ = names[kept & measured & bool(self.normalise or self.log)]
        if self.normalise == "quotient":
            profile = _median(_numbers(frame, self.basis_).T)
            self.basis_, self.profile_ = self.basis_[profile > 0], profile[profile > 0]
        sizes = self._sizes(frame)
        self.typical_ = float(np.median(sizes))
        self.floors_ = np.zeros(len(self.changed_))
        if self.log:
            values = self._scaled(frame, sizes)
            smallest = values.min(axis=0, where=values > 0, initial=np.inf)
            self.floors_ = np.where(np.isinf(smallest), 1.0, smallest / 2)
        return self

    def transform(self, X: Any) -> Any:
        """A DataFrame's features are found by name, so it may hold others too, in any order."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        if len(absent := self._required().difference(frame.columns, sort=False)):
            why = " Normalising needs them, though they may be no markers." * bool(absent.isin(self.basis_).any())
            raise ValueError(f"The samples lack {len(absent):,} feature(s): {some(absent, 10)}. Add them.{why}")
        if len(self.changed_):
            values = self._scaled(frame, self._sizes(frame))
            if self.log:
                np.log2(np.maximum(values, self.floors_, out=values), out=values)
            result = pd.DataFrame(values, frame.index, self.changed_, copy=False)
            if len(self.changed_) < len(self.features_):
                others = frame[self.features_.difference(self.changed_, sort=False)]
                result = pd.concat([result, others], axis=1)[self.features_]
        else:
            result = _select(frame, self.features_)
        return result if isinstance(X, pd.DataFrame) else result.to_numpy()

    def required_features(self) -> list[Any]:
        """The features that new samples need: those that come out, and those that normalising reads."""
        check_is_fitted(self)
        return self._required().tolist()

    def restrict(self, features: Iterable[Hashable]) -> "Prepare":
        """A fitted copy that gives only these features, in this order, with the same values."""
        check_is_fitted(self)
        wanted = pd.Index(list(features))
        if len(unknown := wanted.difference(self.features_, sort=False)):
            raise ValueError(f"{some(unknown)} does not come out of this preparation. Choose from its features_.")
        state, places = self.to_dict(), self.changed_.get_indexer(wanted)
        state.update(features=wanted.tolist(), changed=wanted[places >= 0].tolist())
        return self.from_dict(state | {"floors": self.floors_[places[places >= 0]].tolist()})

    def to_dict(self) -> dict[str, Any]:
        """The fitted state, in types that JSON can hold."""
        check_is_fitted(self)
        return {
            "max_missing": float(self.max_missing),
            "normalise": self.normalise,
            "log": bool(self.log),
            "features": self.features_.tolist(),
            "changed": self.changed_.tolist(),
            "floors": self.floors_.tolist(),
            "basis": self.basis_.tolist(),
            "profile": self.profile_.tolist(),
            "typical": self.typical_,
        }

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> "Prepare":
        """The fitted preparation that `to_dict` described. It takes DataFrames."""
        try:
            self = cls(state["max_missing"], state["normalise"], log=state["log"])
            self.features_, self.changed_, self.basis_ = (
                pd.Index(state[of]) for of in ("features", "changed", "basis")
            )
            self.floors_, self.profile_ = np.array(state["floors"], float), np.array(state["profile"], float)
            self.typical_, self.dropped_ = float(state["typical"]), pd.Index([])
            self.reference = state["basis"][0] if self.normalise == "reference" else None
        except (KeyError, IndexError, TypeError) as error:
            raise ValueError(f"The saved preparation is damaged at {error}. Save it again.") from error
        profiled = len(self.basis_) if self.normalise == "quotient" else 0
        if self.floors_.shape != self.changed_.shape or self.profile_.shape != (profiled,):
            raise ValueError("The saved preparation is damaged: its lists differ in length. Save it again.")
        self.untouched = self.features_.difference(self.changed_, sort=False).tolist() or None
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        if self.features_.dtype.kind not in "iu":
            return self.features_.to_numpy(object)
        return np.array([f"x{at}" if input_features is None else input_features[at] for at in self.features_], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.input_tags.positive_only = bool(self.log)
        return tags

    def _required(self) -> pd.Index:
        return self.features_.append(self.basis_).unique() if len(self.basis_) else self.features_

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = np.array(X, object) if isinstance(X, list) else X  # numbers beside text stay numbers
            values = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            names = None if reset else getattr(self, "feature_names_in_", None)
            X = pd.DataFrame(values, columns=names, copy=False)
        elif not X.columns.is_unique:
            raise ValueError(f"X repeats the column {some(X.columns[X.columns.duplicated()])}. Rename or drop one.")
        elif reset:
            if X.empty:
                raise ValueError(f"X has shape {X.shape}, and needs at least one sample and one feature.")
            validate_data(self, X, skip_check_array=True)
        return X.infer_objects() if np.dtype(object) in set(X.dtypes) else X

    def _sizes(self, frame: pd.DataFrame) -> np.ndarray:
        """How concentrated each sample is."""
        if not self.normalise:
            return np.ones(len(frame))
        values = _numbers(frame, self.basis_)
        if self.normalise == "quotient":
            quotients = values / self.profile_
            quotients[quotients <= 0] = np.nan
            sizes = _median(quotients)
        else:
            sizes = values.sum(axis=1, where=~np.isnan(values))
        if not (sizes > 0).all():
            raise ValueError(
                f"Sample {some(frame.index[~(sizes > 0)])} cannot be normalised, since its {self.normalise} is "
                "missing or not positive. Leave it out, or normalise in another way; logged data need none."
            )
        return sizes

    def _scaled(self, frame: pd.DataFrame, sizes: np.ndarray) -> np.ndarray:
        values = _numbers(frame, self.changed_) * (self.typical_ / sizes)[:, None]
        if self.log and (negative := (values < 0).any(axis=0)).any():
            raise ValueError(
                f"Negative values in data have no log: {some(self.changed_[negative])}. "
                "These data may be logged already: pass log=False."
            )
        return values


def apply_qc(data: Dataset, qc: Iterable[Any] | None = None, max_rsd: float = 0.2) -> Dataset:
    """Drop the features that vary too much between QC samples, then set those samples aside.

    `qc` lists their ids; by default, `qc_samples(data)`. A feature goes if its relative standard deviation in them is
    over `max_rsd`. QC samples carry no target, so this step may precede the folds.

    >>> X = pd.DataFrame({"steady": [10, 11, 10, 30], "noisy": [1, 9, 4, 5]}, ["QC1", "QC2", "QC3", "s1"])
    >>> apply_qc(Dataset(X)).X
        steady
    s1      30
    """
    ids = qc_samples(data) if qc is None else list(qc)
    if unknown := [name for name in ids if name not in data.X.index]:
        raise ValueError(f"qc names {some(unknown)}, which are no sample ids.")
    is_qc, numeric = data.X.index.isin(ids), _is_numeric(data.X)
    if is_qc.sum() < 3 or is_qc.all():
        raise ValueError(f"The QC filter needs 3 QC samples and some others; {is_qc.sum()} are QC. Name them in qc=.")
    values = data.X.loc[is_qc, numeric].astype(float)
    if (values.mean() < 0).mean() > 0.05:
        raise ValueError("The QC filter needs raw intensities, and these are often negative. Give it unlogged data.")
    rsd = (values.std() / values.mean().abs()).reindex(data.X.columns)
    noisy = (rsd > max_rsd).to_numpy()
    if noisy.all():
        raise ValueError(f"Every feature varies by over {max_rsd:.0%} in the QC samples. Raise max_rsd.")
    notes = [
        f"Dropped {noisy.sum():,} of {len(noisy):,} features whose relative standard deviation in {is_qc.sum()} QC "
        f"samples is over {max_rsd:.0%}, then set those samples aside."
    ]
    if len(unjudged := rsd.index[rsd.isna() & numeric]):
        notes.append(f"Kept unchecked, since the QC samples hardly show them: {some(unjudged)}.")
    result = replace(data, features=data.features.assign(qc_rsd=rsd), notes=data.notes + notes)
    result.keep(~is_qc, ~noisy)
    return result


def qc_samples(data: Dataset) -> list[Any]:
    """The ids of samples that their id, class or a column of `.samples` calls QC or pooled.

    >>> qc_samples(Dataset(pd.DataFrame({"a": [1, 2, 3, 4]}, ["QC_1", "s1", "s2", "s3"])))
    ['QC_1']
    """
    found = np.zeros(len(data.X), bool)
    columns = [data.X.index, *([] if data.y is None else [data.y]), *(column for _, column in data.samples.items())]
    for column in columns:
        labels = [label if isinstance(label, str) and len(label) < 60 else "" for label in column]
        marked = np.array(
            [bool(_QC.fullmatch(label)) and not re.search("(?i)pass|fail|no[nt]", label) for label in labels]
        )
        if marked.mean() <= (0.75 if column is data.X.index else 0.4):  # a word that most samples share means more
            found |= marked
    return data.X.index[found].tolist()


def logs_advised(X: pd.DataFrame) -> bool:
    """Whether the measurements are never negative and mostly skewed to the right, as intensities and counts are.

    >>> from mcmikit import load_sample
    >>> logs_advised(load_sample("colon_alon").X), logs_advised(load_sample("srbct").X)
    (True, False)
    """
    numbers = _select(X, X.columns[_is_numeric(X)])
    if numbers.empty or np.fmin.reduce(numbers.to_numpy(float, na_value=np.nan), axis=None) < 0:
        return False
    few = numbers.iloc[:, :: 1 + numbers.shape[1] // 300].astype(float)
    few = few.loc[:, few.nunique() > FEW_VALUES]
    # Logged intensities can be skewed too, but stay small.
    is_wide = few.max().max() > 30 or few.where(few > 0).median().quantile(0.1) < 1
    return bool(2 * few.shape[1] >= min(numbers.shape[1], 100) and is_wide and few.skew().median() > 0.5)


def _is_numeric(frame: pd.DataFrame) -> np.ndarray:
    return np.array([dtype.kind in "iuf" for dtype in frame.dtypes.tolist()], bool)


def _select(frame: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    return frame.copy(deep=False) if frame.columns.equals(names) else frame[names]


def _numbers(frame: pd.DataFrame, names: pd.Index) -> np.ndarray:
    part = _select(frame, names)
    try:
        values = part.to_numpy(float)
    except (TypeError, ValueError):
        words = [name for name in names if pd.to_numeric(part[name], errors="coerce").count() < part[name].count()]
        if words:
            raise ValueError(f"{some(words)} must hold numbers, and holds text. Mend or blank those cells.") from None
        values = part.to_numpy(float, na_value=np.nan)
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise ValueError(f"X holds infinity in {some(names[infinite])}. Replace it with a number, or with NaN.")
    return values


def _median(values: np.ndarray) -> np.ndarray:
    """Of each row's known values. One sort is far quicker than numpy's nanmedian."""
    if not values.shape[1]:
        return np.full(len(values), np.nan)
    ordered, rows = np.array(values, order="C"), np.arange(len(values))
    ordered.sort(axis=1)
    known = (~np.isnan(ordered)).sum(axis=1)
    return (ordered[rows, (known - 1) // 2] + ordered[rows, known // 2]) / 2
