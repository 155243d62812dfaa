"""C4.5 on numeric features (Quinlan 1993, "C4.5: Programs for Machine Learning"; release 8: Quinlan 1996, JAIR 4:77).

`columns` is features × samples. The samples at a node are a range, `start:end`, of a list that is partitioned in place.
"""

import math
from typing import NamedTuple

import numpy as np

from .jit import kernel

LEAF = -1
TIE = 1e-9  # scores that are closer than this differ by rounding alone
GAIN_SLACK = 1e-3  # a gain this far below the average still counts as average
PRUNING_SLACK = 0.1  # the simpler tree wins unless it is expected to make this many more errors


class Tree(NamedTuple):
    """One row a node, the root first. Pruning leaves behind rows that no path reaches."""

    feature: np.ndarray  # LEAF at a leaf
    threshold: np.ndarray
    child: np.ndarray  # takes the values up to the threshold; the next row takes the rest
    counts: np.ndarray  # training samples of each class


@kernel
def _best_cut(
    values: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    counts: np.ndarray,
    below: np.ndarray,
    smallest: float,
    n_log_n: np.ndarray,
) -> tuple[float, int]:
    """The corrected gain of the best cut of `rows`, which are sorted by value, and the number of rows below it."""
    n = len(rows)
    unsplit = n_log_n[n]
    for code in range(len(counts)):
        unsplit -= n_log_n[counts[code]]
        below[code] = 0
    best, best_size, tried = 0.0, 0, 0
    for size in range(1, n):
        below[codes[rows[size - 1]]] += 1
        if smallest <= size <= n - smallest and values[rows[size - 1]] < values[rows[size]]:
            tried += 1
            split = n_log_n[size] + n_log_n[n - size]
            for code in range(len(counts)):
                split -= n_log_n[below[code]] + n_log_n[counts[code] - below[code]]
            if (unsplit - split) / n > best + TIE:
                best, best_size = (unsplit - split) / n, size
    return (best - math.log2(tried) / n if tried else 0.0), best_size  # less the bits that name the cut


@kernel
def _threshold(values: np.ndarray, low: float, high: float) -> float:
    """The largest value of the whole training set up to the midpoint, which may be a rounding error short."""
    reach = (high - low) * 0.500001
    best = low
    for value in values:
        if best < value < high and value - low <= reach:
            best = value
    return best


@kernel
def _partition(rows: np.ndarray, values: np.ndarray, threshold: float, spare: np.ndarray) -> int:
    """Move the rows up to the threshold to the front, each side keeping its order, and count them."""
    low = high = 0
    for row in rows:
        if values[row] <= threshold:
            rows[low] = row
            low += 1
        else:
            spare[high] = row
            high += 1
    for position in range(high):
        rows[low + position] = spare[position]
    return low


@kernel
def _errors(counts: np.ndarray) -> tuple[int, int]:
    """A leaf's training errors, and its size."""
    total = most = 0
    for count in counts:
        total += count
        if count > most:
            most = count
    return total - most, total


@kernel
def grow(tree: tuple, columns: np.ndarray, order: np.ndarray, codes: np.ndarray, min_leaf: int) -> int:
    """Grow into an empty `tree`, and count its nodes. `order` is each column's argsort, and is overwritten."""
    feature, threshold, child, counts = tree
    (n_features, n), (capacity, n_classes) = columns.shape, counts.shape
    start, end, errors = np.empty(capacity, np.int64), np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    gains, sizes = np.empty(n_features, np.float64), np.empty(n_features, np.int64)
    spare, n_log_n = np.empty(n, np.int64), np.empty(n + 1, np.float64)
    for count in range(n + 1):
        n_log_n[count] = count * math.log2(count) if count else 0.0

    start[0], end[0] = 0, n
    node, n_nodes = 0, 1
    while node < n_nodes:
        first, last = start[node], end[node]
        feature[node], threshold[node], child[node] = LEAF, 0.0, 0
        for position in range(first, last):
            counts[node, codes[order[0, position]]] += 1
        errors[node], size = _errors(counts[node])
        if errors[node] and size >= 2 * min_leaf:
            # Each side needs a tenth of an average class, though never more than 25 samples on that account.
            smallest = size / (10 * n_classes)
            smallest = 25.0 if smallest > 25 else smallest
            smallest = float(min_leaf) if smallest < min_leaf else smallest
            total, useful = 0.0, 0
            for f in range(n_features):
                rows = order[f, first:last]
                gains[f], sizes[f] = _best_cut(columns[f], rows, codes, counts[node], spare, smallest, n_log_n)
                if gains[f] > TIE:
                    total += gains[f]
                    useful += 1
            best = 0.0
            for f in range(n_features):
                if gains[f] > TIE and gains[f] >= total / useful - GAIN_SLACK:
                    ratio = gains[f] * size / (n_log_n[size] - n_log_n[sizes[f]] - n_log_n[size - sizes[f]])
                    if ratio > best + TIE:
                        best, feature[node] = ratio, f
        if feature[node] != LEAF:
            values, rows, middle = columns[feature[node]], order[feature[node]], first + sizes[feature[node]]
            threshold[node] = _threshold(values, values[rows[middle - 1]], values[rows[middle]])
            for f in range(n_features):
                _partition(order[f, first:last], values, threshold[node], spare)
            child[node] = n_nodes
            start[n_nodes], end[n_nodes], start[n_nodes + 1], end[n_nodes + 1] = first, middle, middle, last
            n_nodes += 2
        node += 1

    for node in range(n_nodes - 1, -1, -1):  # collapse the subtrees that correct no training error
        if feature[node] != LEAF:
            remaining = errors[child[node]] + errors[child[node] + 1]
            if remaining == errors[node]:
                feature[node] = LEAF
            errors[node] = remaining
    return n_nodes


@kernel
def _expected_errors(counts: np.ndarray, confidence: float, z: float) -> float:
    """A leaf's errors at the upper confidence limit: exact for a pure leaf, else Wilson's, corrected for continuity."""
    errors, n = _errors(counts)
    if errors == 0:
        return n * (1 - confidence ** (1 / n))
    errors_seen = errors + 0.5
    return n * (errors_seen + z * z / 2 + z * math.sqrt(errors_seen * (1 - errors_seen / n) + z * z / 4)) / (n + z * z)


@kernel
def _descend(feature: np.ndarray, threshold: np.ndarray, child: np.ndarray, sample: np.ndarray, node: int) -> int:
    while feature[node] != LEAF:
        node = child[node] + (sample[feature[node]] > threshold[node])
    return node


@kernel
def prune(
    feature: np.ndarray,
    threshold: np.ndarray,
    child: np.ndarray,
    counts: np.ndarray,
    columns: np.ndarray,
    codes: np.ndarray,
    confidence: float,
    z: float,
) -> None:
    """From the leaves up, replace each subtree by a leaf or by its larger branch, where no more errors are expected."""
    n_nodes, n_classes = counts.shape
    rows, spare = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64)
    start, end, stack = np.empty(n_nodes, np.int64), np.empty(n_nodes, np.int64), np.empty(n_nodes, np.int64)
    expected, raised = np.empty(n_nodes, np.float64), np.zeros((n_nodes, n_classes), np.int64)
    for row in range(len(rows)):
        rows[row] = row
    start[0], end[0], stack[0], depth = 0, len(rows), 0, 1
    while depth:
        depth -= 1
        descending = stack[depth] >= 0  # a node stands on the stack as -1 - node while its branches are pruned
        node = stack[depth] if descending else -1 - stack[depth]
        here, left, right = rows[start[node] : end[node]], child[node], child[node] + 1
        if descending:
            for code in range(n_classes):  # counted afresh, since a raised branch gains samples
                counts[node, code] = 0
            for row in here:
                counts[node, codes[row]] += 1
            expected[node] = _expected_errors(counts[node], confidence, z)
            if feature[node] != LEAF:
                middle = start[node] + _partition(here, columns[feature[node]], threshold[node], spare)
                start[left], end[left], start[right], end[right] = start[node], middle, middle, end[node]
                stack[depth], stack[depth + 1], stack[depth + 2] = -1 - node, left, right
                depth += 3
            continue

        larger = left if end[left] - start[left] > end[right] - start[right] else right
        reached = 0
        for row in here:
            leaf = _descend(feature, threshold, child, columns[:, row], larger)
            if _errors(raised[leaf])[1] == 0:
                spare[reached] = leaf
                reached += 1
            raised[leaf, codes[row]] += 1
        as_branch, as_tree = 0.0, expected[left] + expected[right]
        for leaf in spare[:reached]:
            as_branch += _expected_errors(raised[leaf], confidence, z)
            for code in range(n_classes):
                raised[leaf, code] = 0

        if expected[node] <= as_tree + PRUNING_SLACK and expected[node] <= as_branch + PRUNING_SLACK:
            feature[node] = LEAF
        elif as_branch <= as_tree + PRUNING_SLACK:
            feature[node], threshold[node], child[node] = feature[larger], threshold[larger], child[larger]
            stack[depth] = node
            depth += 1
        else:
            expected[node] = as_tree


@kernel
def leaves(feature: np.ndarray, threshold: np.ndarray, child: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The leaf that each sample reaches."""
    reached = np.empty(columns.shape[1], np.int64)
    for row in range(len(reached)):
        reached[row] = _descend(feature, threshold, child, columns[:, row], np.int64(0))
    return reached
