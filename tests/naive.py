"""Slow, obvious twins of the information kernels and of the selectors built on them."""

from collections import Counter
from itertools import pairwise
from math import log2

import numpy as np
import pandas as pd

ZERO = 1e-11


def entropy(*columns):
    if not columns:
        return 0.0
    counts = Counter(zip(*(list(column) for column in columns), strict=True)).values()
    return -sum(count / len(columns[0]) * log2(count / len(columns[0])) for count in counts)


def information(features, y, given=()):
    return entropy(*features, *given) + entropy(y, *given) - entropy(*features, y, *given) - entropy(*given)


def bins_of(column, bins, binning, missing="median"):
    """The bins of a many-valued column. A value that overfills a bin has its own, and parts the others."""
    ordered = np.sort(column[~np.isnan(column)])
    heavy = [value for value, count in sorted(Counter(ordered).items()) if count > len(ordered) // bins]
    light, cuts = ordered[~np.isin(ordered, heavy)], list(heavy)
    for low, high in pairwise([-np.inf, *heavy, np.inf]):
        if len(part := light[(low < light) & (light < high)]):
            cuts += [*cuts_of(part, (bins - len(heavy)) * len(part) // len(light), binning), part[-1]]
    fill = ordered[0] if missing == "low" else np.quantile(ordered, 0.5, method="lower")
    return np.unique(sum(np.nan_to_num(column, nan=fill) > cut for cut in cuts), return_inverse=True)[1]


def cuts_of(ordered, bins, binning):
    lowest, highest, steps = ordered[0], ordered[-1], np.arange(1, bins)
    if binning == "quantile":
        cuts = ordered[(len(ordered) - 1) * steps // max(bins, 1)]
        return np.minimum(cuts, max(ordered[ordered < highest], default=highest))
    if binning == "uniform":
        cuts = lowest + (highest - lowest) * steps / max(bins, 1)
    else:
        cuts = ordered.mean() + (steps - bins / 2) * ordered.std()
    return np.clip(cuts + 1e-6 * (highest - lowest), None, highest)


def columns(X, names):
    return [X[name] for name in names]


def best(scores, X, y):
    """The names with the best score, and the one that wins the tie."""
    top = max(scores.values())
    tied = [name for name, score in scores.items() if score >= top - ZERO * max(1, min(abs(top), 1e3))]
    alone = {name: information([X[name]], y) for name in tied}
    return tied, min(name for name in tied if alone[name] >= max(alone.values()) - ZERO)


def is_redundant(X, y, name, names):
    return information([X[name]], y, columns(X, [other for other in names if other != name])) < ZERO


def mcmi(X, y, keep=()):
    """The greedy picks as (name, score, candidates, ties), and what elimination leaves."""
    attainable = information(columns(X, X), y)
    picks, steps, candidates = list(keep), [], [name for name in X if name not in keep]
    while information(columns(X, picks), y) < attainable - ZERO:
        scores = {name: information([X[name]], y, columns(X, picks)) for name in candidates}
        scores = {name: score for name, score in scores.items() if score > ZERO}
        if not scores:
            break
        tied, pick = best(scores, X, y)
        steps.append((pick, scores[pick], len(scores), len(tied)))
        picks.append(pick)
        candidates = [name for name in scores if name != pick]
    for name in reversed(picks[len(keep) :]):
        if is_redundant(X, y, name, picks):
            picks.remove(name)
    return steps, picks


def chi_square(f, c):
    observed = pd.crosstab(np.asarray(f), np.asarray(c)).to_numpy()
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
    return ((observed - expected) ** 2 / expected).sum()


def fisher(f, c):
    parts = [np.asarray(f, float)[np.asarray(c) == label] for label in set(c)]
    within = sum(len(part) * part.var() for part in parts)
    return sum(len(part) * (part.mean() - np.mean(f)) ** 2 for part in parts) / within if within else np.inf


def criterion(name, f, c, S):
    def mi(a, b, *given):
        return information([a], b, given)

    formulas = {
        "mim": lambda: mi(f, c),
        "infogain": lambda: mi(f, c),
        "gainratio": lambda: mi(f, c) / entropy(f),
        "su": lambda: 2 * mi(f, c) / (entropy(f) + entropy(c)),
        "chi2": lambda: chi_square(f, c),
        "fisher": lambda: fisher(f, c),
        "mifs": lambda: mi(f, c) - 0.5 * sum(mi(f, s) for s in S),
        "mrmr": lambda: mi(f, c) - sum(mi(f, s) for s in S) / max(len(S), 1),
        "maxmifs": lambda: mi(f, c) - max((mi(f, s) for s in S), default=0),
        "cife": lambda: mi(f, c) - sum(mi(f, s) - mi(f, s, c) for s in S),
        "cmim": lambda: min([mi(f, c), *(mi(f, c, s) for s in S)]),
        "jmi": lambda: sum(information([f, s], c) for s in S) if S else mi(f, c),
        "jmim": lambda: min((information([f, s], c) for s in S), default=mi(f, c)),
    }
    return formulas[name]()


def filter_steps(name, X, y, k, keep=()):
    """The picks as (name, score)."""
    steps, left = [], [feature for feature in X if X[feature].nunique() > 1]
    while left and len(steps) < k:
        picked = columns(X, [step[0] for step in steps])
        scores = {feature: criterion(name, X[feature], y, picked) for feature in left}
        pick = keep[len(steps)] if len(steps) < len(keep) else best(scores, X, y)[1]
        steps.append((pick, scores[pick]))
        left.remove(pick)
    return steps
