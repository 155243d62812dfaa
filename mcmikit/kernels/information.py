"""Entropies from bit planes, in exact integers.

A table gives k·log2(k) in fixed point, and `n · H(class | groups)` is a signed sum of its entries. A set of samples is
a run of rows (word, mask, end), whose last row has a nonzero end. `groups` are sets of samples that agree on every
feature conditioned on. One that holds a single class adds nothing, now or after any split, so it is left out.
"""

# numba has its own rules for integers and for calls of intrinsics.
# mypy: disable-error-code="assignment, call-arg, return-value"

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from .jit import kernel

REDUNDANCY, INTERACTION, JOINT = range(3)
SUM, MEAN, MIN = range(3)
OUT = 1 << 30  # in place of the picks that a feature has seen: it is no candidate
_LOWEST = np.iinfo(np.int64).min
_LANES = 256


@intrinsic
def _popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@kernel
def log_table(n: int, unit: int) -> np.ndarray:
    """k·log2(k)·unit for k up to n. Only the logs of primes are rounded, so sums that are equal stay equal."""
    table = np.zeros(n + 1, np.int64)
    for number in range(2, n + 1):
        if table[number] == 0:
            log, power = 4 * np.int64(np.log2(number) * (unit // 4) + 0.5), number  # halves and quarters stay exact
            while power <= n:
                for multiple in range(power, n + 1, power):
                    table[multiple] += log
                power *= number
    for number in range(n + 1):
        table[number] *= number
    return table


@kernel
def _split(
    groups: np.ndarray, planes: np.ndarray, feature: int, n_levels: int, classes: np.ndarray, out: np.ndarray
) -> int:
    size = start = 0
    for stop in range(1, len(groups) + 1):
        if not groups[stop - 1, 2]:
            continue
        for level in range(n_levels):
            end, label, is_mixed = size, -1, False
            for row in range(start, stop):
                word = groups[row, 0]
                mask = groups[row, 1] & planes[level, feature, word]
                if mask:
                    while label < 0 or (end == size and not classes[label, word] & mask):
                        label += 1
                    is_mixed |= mask & ~classes[label, word] != 0
                    out[end, 0], out[end, 1], out[end, 2] = word, mask, 0
                    end += 1
            if is_mixed:
                out[end - 1, 2], size = 1, end
        start = stop
    return size


@kernel
def split(
    groups: np.ndarray, planes: np.ndarray, n_levels: np.ndarray, features: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    """The groups that remain after conditioning on these features too."""
    rooms = np.empty((2, 64 * planes.shape[2], 3), np.int64)
    for index, feature in enumerate(features):
        if not len(groups):
            break
        room = rooms[index % 2]
        groups = room[: _split(groups, planes, feature, n_levels[feature], classes, room)]
    return groups


@kernel
def _cells(groups: np.ndarray, classes: np.ndarray, table: np.ndarray, out: np.ndarray) -> tuple[int, int]:
    """List each group (ending in +1) and each class within it (−1). Returns the rows written and their signed sum."""
    size = start = total = 0
    for stop in range(1, len(groups) + 1):
        if not groups[stop - 1, 2]:
            continue
        for label in range(-1, len(classes)):
            end, count = size, 0
            for row in range(start, stop):
                word = groups[row, 0]
                mask = groups[row, 1] & (classes[label, word] if label >= 0 else -1)
                if mask:
                    out[end, 0], out[end, 1], out[end, 2] = word, mask, 0
                    end, count = end + 1, count + _popcount(mask)
            if count > 1:  # 1·log(1) is zero
                out[end - 1, 2] = sign = 1 if label < 0 else -1
                size, total = end, total + sign * table[count]
        start = stop
    return size, total


@kernel
def cells(groups: np.ndarray, classes: np.ndarray, table: np.ndarray) -> tuple[np.ndarray, int]:
    """The signed sets to scan, and their sum `n · H(class | groups)`."""
    room = np.empty((min(len(groups) * (len(classes) + 1), 128 * classes.shape[1]), 3), np.int64)
    size, total = _cells(groups, classes, table, room)
    return room[:size], total


@kernel
def scan(
    planes: np.ndarray,
    n_levels: np.ndarray,
    features: np.ndarray,
    sets: np.ndarray,
    total: int,
    table: np.ndarray,
    out: np.ndarray,
) -> None:
    """How far each feature lowers the signed sum `total` when its levels split every set.

    One level of one feature is a lane. Lanes are copied side by side, so that the counting loops vectorise.
    """
    n_words = planes.shape[2]
    room = np.empty((n_words + 3, _LANES), np.int64)
    index = level = 0
    for place in range(len(features)):
        out[place] = total
    while index < len(features) and len(sets):
        used = 0
        while used < _LANES and index < len(features):
            feature = features[index]
            for word in range(n_words):
                room[3 + word, used] = planes[level, feature, word]
            room[0, used], room[1, used], room[2, used] = index, 0, 0
            used, level = used + 1, level + 1
            if level == n_levels[feature]:
                index, level = index + 1, 0
        for row in range(len(sets)):
            word, mask, sign = np.uint64(3 + sets[row, 0]), sets[row, 1], sets[row, 2]
            for lane in range(used):
                room[1, lane] += _popcount(room[word, lane] & mask)
            if sign:
                for lane in range(used):
                    room[2, lane] += sign * table[np.uint64(room[1, lane])]
                    room[1, lane] = 0
        for lane in range(used):
            out[np.uint64(room[0, lane])] -= room[2, lane]


@kernel
def chi_square(
    planes: np.ndarray, n_levels: np.ndarray, classes: np.ndarray, sizes: np.ndarray, start: int, out: np.ndarray
) -> None:
    """Pearson's statistic of the levels against the classes, for the features from `start` on."""
    n = sizes.sum()
    for index in range(len(out)):
        statistic = 0.0
        for level in range(n_levels[start + index]):
            at_level, squares = 0, 0.0
            for label in range(len(classes)):
                count = 0
                for word in range(classes.shape[1]):
                    count += _popcount(planes[level, start + index, word] & classes[label, word])
                at_level, squares = at_level + count, squares + count * count / max(sizes[label], 1)
            statistic += squares / max(at_level, 1)
        out[index] = max(n * (statistic - 1), 0.0)


@kernel
def best_candidates(
    planes: np.ndarray,
    n_levels: np.ndarray,
    everyone: np.ndarray,
    classes: np.ndarray,
    table: np.ndarray,
    state: np.ndarray,
    picks: np.ndarray,
    term: int,
    combine: int,
    weight: float,
    start: int,
    stop: int,
) -> tuple[int, np.ndarray, int]:
    """One greedy step over the features from `start` to `stop`: the best score, who has it, and the terms computed.

    `state` holds each feature's relevance, its tally of one term for each pick, and how many picks that has seen. Where
    a term can only lower the score, a stale score is an upper bound, and a feature is updated only while it could win.
    """
    relevance, tally, seen = state[0], state[1], state[2]
    n_picks, n_words = len(picks), planes.shape[2]
    gain = 0 if term == JOINT else n_picks if combine == MEAN else 1
    is_lazy = combine == MIN or term == REDUNDANCY
    rooms = np.empty((2, 128 * n_words, 3), np.int64)
    lists = np.empty((3, stop - start), np.int64)
    hopeful, due, terms = lists[0], lists[1], lists[2]
    levels = np.empty((len(planes), n_words), np.int64)
    bar, computed, n_hopeful = _LOWEST, 0, 0
    for is_trial in (True, False):  # the leader alone first, whose true score sets a bar for the rest
        n_hopeful, oldest, lead = 0, n_picks, _LOWEST
        for feature in range(start, stop if is_lazy or not is_trial else start):
            bound = gain * relevance[feature] + tally[feature]
            if bound >= max(bar, lead) and seen[feature] != OUT:
                if is_trial:
                    n_hopeful, oldest, lead = 0, n_picks, bound
                hopeful[n_hopeful], oldest = feature, min(oldest, seen[feature])
                n_hopeful += 1
        for step in range(oldest, n_picks):
            n_due = n_left = 0
            for feature in hopeful[:n_hopeful]:
                if gain * relevance[feature] + tally[feature] >= bar:
                    hopeful[n_left] = due[n_due] = feature
                    n_left, n_due = n_left + 1, n_due + (seen[feature] == step)
            n_hopeful, computed, pick = n_left, computed + n_due, picks[step]
            if not n_due:
                continue
            if term == REDUNDANCY:
                for level in range(n_levels[pick]):
                    for word in range(n_words):
                        levels[level, word] = planes[level, pick, word]
                size, total = _cells(everyone, levels[: n_levels[pick]], table, rooms[1])
            else:
                size = _split(everyone, planes, pick, n_levels[pick], classes, rooms[0])
                size, total = _cells(rooms[0, :size], classes, table, rooms[1])
            scan(planes, n_levels, due[:n_due], rooms[1, :size], total, table, terms)
            for index, feature in enumerate(due[:n_due]):
                if term == REDUNDANCY:
                    value = -np.int64(weight * terms[index])
                else:
                    value = terms[index] + (relevance[pick] if term == JOINT else -relevance[feature])
                tally[feature] = min(tally[feature], value) if combine == MIN else tally[feature] + value
                seen[feature] = step + 1
        for feature in hopeful[:n_hopeful]:
            bar = max(bar, gain * relevance[feature] + tally[feature])
    n_best = 0
    for feature in hopeful[:n_hopeful]:
        hopeful[n_best] = feature
        n_best += gain * relevance[feature] + tally[feature] == bar
    return bar, hopeful[:n_best], computed
