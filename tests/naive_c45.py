"""C4.5 the slow, obvious way. A tree is None at a leaf, or (feature, threshold, left, right)."""

import math

import numpy as np
from scipy.stats import entropy, norm


def bits(labels):
    return entropy(np.bincount(labels), base=2)


def errors(y):
    return len(y) - np.bincount(y).max()


def first_best(candidates, score):
    top = max(map(score, candidates))
    return next(candidate for candidate in candidates if score(candidate) > top - 1e-9)


def best_cut(values, y, smallest):
    """The corrected gain, gain ratio and midpoint of one feature's best cut."""
    distinct, cuts = np.unique(values), []
    for midpoint in (distinct[1:] + distinct[:-1]) / 2:
        low = values <= midpoint
        if min(low.sum(), (~low).sum()) >= smallest:
            cuts.append((bits(y) - low.mean() * bits(y[low]) - (~low).mean() * bits(y[~low]), bits(low), midpoint))
    if not cuts:
        return 0, 0, None
    gain, split_bits, midpoint = first_best(cuts, lambda cut: cut[0])
    gain -= math.log2(len(cuts)) / len(y)
    return gain, gain / split_bits, midpoint


def branches(tree, X, y):
    feature, threshold, left, right = tree
    low = X[:, feature] <= threshold
    return (left, X[low], y[low]), (right, X[~low], y[~low])


def total(cost, tree, X, y):
    """The sum of a cost over the leaves."""
    return cost(y) if tree is None else sum(total(cost, *branch) for branch in branches(tree, X, y))


def grow(X, y, everything, n_classes, min_leaf):
    smallest = max(min_leaf, min(25, len(y) / (10 * n_classes)))
    cuts = {feature: best_cut(X[:, feature], y, smallest) for feature in range(X.shape[1])}
    gains = {feature: cut[0] for feature, cut in cuts.items() if cut[0] > 1e-9}
    if not gains:
        return None
    good = [feature for feature in gains if gains[feature] >= np.mean(list(gains.values())) - 1e-3]
    feature = first_best(good, lambda feature: cuts[feature][1])
    test = feature, max(value for value in everything[:, feature] if value <= cuts[feature][2])
    tree = *test, *(grow(*part, everything, n_classes, min_leaf) for _, *part in branches((*test, None, None), X, y))
    return tree if total(errors, tree, X, y) < errors(y) else None


def prune(tree, X, y, confidence, raising=True):
    def pessimistic(y):
        n, z, rate = len(y), norm.isf(confidence), (errors(y) + 0.5) / len(y)
        if errors(y) == 0:
            return n * (1 - confidence ** (1 / n))
        return n * (rate + z**2 / (2 * n) + z * math.sqrt(rate * (1 - rate) / n + z**2 / (4 * n**2))) / (1 + z**2 / n)

    if tree is None:
        return None
    left, right = branches(tree, X, y)
    tree = *tree[:2], prune(*left, confidence, raising), prune(*right, confidence, raising)
    larger = tree[2] if len(left[2]) > len(right[2]) else tree[3]
    as_tree, as_branch = total(pessimistic, tree, X, y), total(pessimistic, larger, X, y) if raising else math.inf
    if pessimistic(y) <= min(as_tree, as_branch) + 0.1:
        return None
    return prune(larger, X, y, confidence) if as_branch <= as_tree + 0.1 else tree


def fit(X, y, min_leaf=5, confidence=0.25, raising=True):
    return prune(grow(X, y, X, len(set(y)), min_leaf), X, y, confidence, raising)


def probabilities(tree, X, y, sample, n_classes):
    while tree is not None:
        tree, X, y = branches(tree, X, y)[int(sample[tree[0]] > tree[1])]
    return np.bincount(y, minlength=n_classes) / len(y)
