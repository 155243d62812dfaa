"""Entropies from bit planes, in exact integers.

A table gives k·log2(k) in fixed point, and `n · H(class | groups)` is a signed sum of its entries. A set of samples is
a run of rows (word, mask, end), whose last row has a nonzero end. `groups` are sets of samples that agree on every
feature conditioned on. One that holds a single class adds nothing, now or after any split, so it is left out.
"""

# numba has its own rules for integers.
# mypy: disable-error-code="assignment, return-value"

import numpy as np

from .jit import kernel, lean_kernel
from .vectors import look_up, popcount, trailing_zeros

REDUNDANCY, INTERACTION, JOINT = range(3)
SUM, MEAN, MIN = range(3)
OUT = 1 - (1 << 63)  # the tally of a feature that is no candidate
_LANES, _CHUNK = 512, 32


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


@lean_kernel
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


@lean_kernel
def cells(groups: np.ndarray, classes: np.ndarray, table: np.ndarray, out: np.ndarray) -> tuple[int, int]:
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
                    end, count = end + 1, count + popcount(mask)
            if count > 1:  # 1·log(1) is zero
                out[end - 1, 2] = sign = 1 if label < 0 else -1
                size, total = end, total + sign * table[count]
        start = stop
    return size, total


@kernel
def room_for(planes: np.ndarray) -> np.ndarray:
    """What `scan` works in. Its rows are no power of two long, or they would all fight for the same cache lines."""
    return np.empty((planes.shape[2] + 2, _LANES + 8), np.int64)


@lean_kernel
def scan(
    planes: np.ndarray,
    n_levels: np.ndarray,
    features: np.ndarray,
    sets: np.ndarray,
    total: int,
    table: np.ndarray,
    room: np.ndarray,
    out: np.ndarray,
) -> None:
    """How far each feature lowers the signed sum `total` when its levels split every set.

    One level of one feature is a lane. Lanes are copied side by side, so that the counting loops vectorise.
    """
    n_words, u = planes.shape[2], np.uint64  # an unsigned index needs no check for a negative one
    counts, sums, start = room[n_words], room[n_words + 1], 0
    while start < len(features):
        stop, used = start, 0
        while stop < len(features) and used + n_levels[u(features[u(stop)])] <= _LANES:
            feature = u(features[u(stop)])
            for level in range(n_levels[feature]):
                for word in range(n_words):
                    room[u(word), u(used + level)] = planes[u(level), feature, u(word)]
            stop, used = stop + 1, used + n_levels[feature]
        for lane in range(used):
            sums[lane] = 0
        sign = 1
        for row in range(len(sets)):
            words, mask, starts_set, sign = room[u(sets[row, 0])], sets[row, 1], sign != 0, sets[row, 2]
            for lane in range(used):
                counts[lane] = popcount(words[lane] & mask) + (0 if starts_set else counts[lane])
            for lane in range(used if sign > 0 else 0):
                sums[lane] += look_up(table, counts[lane])
            for lane in range(used if sign < 0 else 0):
                sums[lane] -= look_up(table, counts[lane])
        for lane in range(1, used):
            sums[lane] += sums[lane - 1]
        used = before = 0
        for index in range(start, stop):
            used += n_levels[u(features[u(index)])]
            out[u(index)], before = total - (sums[u(used - 1)] - before), sums[u(used - 1)]
        start = stop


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
                    count += popcount(planes[level, start + index, word] & classes[label, word])
                at_level, squares = at_level + count, squares + count * count / max(sizes[label], 1)
            statistic += squares / max(at_level, 1)
        out[index] = max(n * (statistic - 1), 0.0)


@lean_kernel
def _bring_up_to_date(
    data: tuple, rule: tuple, picks: np.ndarray, hopeful: np.ndarray, bar: int, rooms: tuple
) -> tuple[int, int]:
    """Update the features until they fall below the bar. Returns how many are left, and the terms computed."""
    planes, n_levels, everyone, classes, table, state = data
    term, combine, weight, gain = rule
    lanes, groups, sets, levels, due, terms = rooms
    relevance, tally, seen = state[0], state[1], state[2]
    n_hopeful, n_due, computed, sort_at = len(hopeful), 0, 0, 0
    for step in range(len(picks)):
        # Features drop out only at round numbers of picks, so that they later wake up in batches.
        is_round = step >> trailing_zeros(step | 1 << 62) < 16
        if step == sort_at or (n_due and is_round):
            n_due, n_left, sort_at = 0, 0, len(picks)
            for index in range(n_hopeful):
                feature = np.uint64(hopeful[index])
                is_left = (gain * relevance[feature] + tally[feature] >= bar) | (not is_round)
                hopeful[np.uint64(n_left)] = due[np.uint64(n_due)] = feature
                n_left, n_due = n_left + is_left, n_due + (is_left & (seen[feature] == step))
                sort_at = min(sort_at, seen[feature] if seen[feature] > step else sort_at)
            n_hopeful = n_left
        if not n_due:
            continue
        computed, pick = computed + n_due, picks[step]
        if term == REDUNDANCY:
            for level in range(n_levels[pick]):
                for word in range(planes.shape[2]):
                    levels[level, word] = planes[level, pick, word]
            size, total = cells(everyone, levels[: n_levels[pick]], table, sets)
        else:
            size = _split(everyone, planes, pick, n_levels[pick], classes, groups)
            size, total = cells(groups[:size], classes, table, sets)
        scan(planes, n_levels, due[:n_due], sets[:size], total, table, lanes, terms)
        for index in range(n_due):
            feature = np.uint64(due[index])
            if term == REDUNDANCY:
                value = -np.int64(weight * terms[index])
            else:
                value = terms[index] + (relevance[pick] if term == JOINT else -relevance[feature])
            tally[feature] = min(tally[feature], value) if combine == MIN else tally[feature] + value
            seen[feature] = step + 1
    return n_hopeful, computed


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
    is_lazy: bool,
    start: int,
    stop: int,
) -> tuple[int, int, int, int]:
    """One greedy step over the features from `start` to `stop`.

    `state` holds each feature's relevance, its tally of one term for each pick, and how many picks that has seen. Where
    a term can only lower the score, a stale score is an upper bound, and a feature is updated only while it could win.
    The highest bounds go first, in growing batches, so that their true scores set a bar for the rest.

    Returns the best score, the terms computed, and the range of `state[3]` that lists the features with that score.
    """
    relevance, tally, count = state[0, start:stop], state[1, start:stop], stop - start
    gain = 0 if term == JOINT else len(picks) if combine == MEAN else 1
    sets, lists = np.empty((2, 128 * planes.shape[2], 3), np.int64), np.empty((3, count), np.int64)
    rooms = room_for(planes), sets[0], sets[1], np.empty((len(planes), planes.shape[2]), np.int64), lists[0], lists[1]
    hopeful, peaks = state[3, start:stop], lists[2, : -(-count // _CHUNK)]
    for chunk in range(len(peaks)):
        peak = OUT
        for index in range(chunk * _CHUNK, min(count, (chunk + 1) * _CHUNK)):
            peak = max(peak, gain * relevance[np.uint64(index)] + tally[np.uint64(index)])
        peaks[chunk] = peak
    bar, computed, batch = OUT // 2, 0, 4 if is_lazy else count
    while True:
        cutoff, n_hopeful = bar, 0
        for chunk in range(batch - 1, len(peaks), batch):  # about `batch` features beat the best of these chunks
            cutoff = max(cutoff, peaks[chunk])
        for chunk in range(len(peaks)):
            for index in range(chunk * _CHUNK, min(count, (chunk + 1) * _CHUNK) if peaks[chunk] >= cutoff else 0):
                hopeful[np.uint64(n_hopeful)] = start + index
                n_hopeful += gain * relevance[np.uint64(index)] + tally[np.uint64(index)] >= cutoff
        data, rule = (planes, n_levels, everyone, classes, table, state), (term, combine, weight, gain)
        n_hopeful, n_terms = _bring_up_to_date(data, rule, picks, hopeful[:n_hopeful], bar, rooms)
        computed, batch, n_best = computed + n_terms, 8 * batch, 0
        for feature in hopeful[:n_hopeful]:
            score = gain * state[0, feature] + state[1, feature]
            if score >= bar:
                n_best, bar = n_best if score == bar else 0, score
                hopeful[n_best] = feature
                n_best += 1
        if cutoff <= bar:
            return bar, computed, start, start + n_best
