"""The polish, which the paper does not have: a local search that fills and improves a front at every size."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import heappop, heappush
from math import comb
from typing import Any

import numpy as np

from ..inputs import check_count
from .archive import Archive, lower
from .problem import Problem, Snapshot

Subset = tuple[int, ...]  # sorted, and without the features to keep

DEPTH = 17  # most of the effort goes to subsets up to this size
LARGEST = 50
SHORTLIST = 48  # features that a step tries because they did well before, and as many again at random
CHILDREN = 3
PATIENCE = 4
FRESH = 0.5


def polish(
    problem: Problem, front: Archive | None = None, *, n_evaluations: int = 600_000, random_state: Any = 0
) -> Iterator[Snapshot]:
    """Improve `front`, or build one, with about `n_evaluations`. A snapshot's particles are the best of each size.

    The smallest sizes are searched exhaustively while a third of the budget allows. Then climbs add and drop one
    feature at a time, at all sizes side by side, and start afresh when they stall. Last, the front grows upwards for
    as long as that lowers the error, to 50 features or `max_features`.

    >>> worth = np.array([4.0, 0.0, 1.0])
    >>> *_, last = polish(Problem(lambda rows: [6 - worth[row].sum() for row in rows], 3))
    >>> last.front.subsets
    [[0], [0, 2]]
    """
    check_count("n_evaluations", n_evaluations)
    front = Archive.empty(problem.n_features) if front is None else front
    search = _Polish(problem, n_evaluations, np.random.default_rng(random_state))
    for mask, error in zip(front.masks, front.errors.tolist(), strict=True):
        search.record(tuple(search.free[mask[search.free]].tolist()), error)
    for iteration, is_last in enumerate(search.steps(), 1):
        masks, errors = np.zeros((len(search.best), problem.n_features), bool), np.empty(len(search.best))
        for row, size in enumerate(sorted(search.best)):
            errors[row], subset = search.best[size]
            masks[row, [*subset, *problem.keep]] = True
        front = front.merged(masks, errors)
        yield problem.snapshot("polish", iteration, 1.0 if is_last else min(search.spent, 0.99), masks, errors, front)


class _Polish:
    def __init__(self, problem: Problem, budget: int, rng: np.random.Generator) -> None:
        self.problem, self.budget, self.rng, self.began = problem, budget, rng, problem.n_evaluations
        self.free = np.setdiff1d(np.arange(problem.n_features), problem.keep)
        limit = problem.max_features if problem.max_features < problem.n_features else LARGEST
        self.top = max(0, min(limit - len(problem.keep), len(self.free)))
        self.best: dict[int, tuple[float, Subset]] = {}
        self.merits: dict[int, np.ndarray] = {}  # by size: what adding each feature last did to the error
        self.steps_taken: dict[Subset, list[tuple[float, Subset]]] = {}

    @property
    def spent(self) -> float:
        return (self.problem.n_evaluations - self.began) / self.budget

    def record(self, subset: Subset, error: float) -> bool:
        if is_record := len(subset) not in self.best or lower(error, self.best[len(subset)][0]):
            self.best[len(subset)] = error, subset
        return is_record

    def compute(self, rows: np.ndarray) -> np.ndarray:
        if len(self.problem.keep):
            rows = np.concatenate((rows, np.tile(self.problem.keep, (len(rows), 1))), axis=1)
        return self.problem.compute(rows)

    def steps(self) -> Iterator[bool]:
        """Pauses now and then, and says whether it has finished."""
        rows, seeds = np.zeros((1, 0), np.int64), []
        if len(self.problem.keep):
            self.record((), self.compute(rows)[0])
        while (size := rows.shape[1]) < self.top and (
            size == 0 or self.spent + comb(len(self.free), size + 1) / self.budget <= 1 / 3
        ):
            rows = _longer(rows, len(self.free))
            errors = self.compute(self.free[rows])
            order = errors.argsort(kind="stable")[:2000]
            seeds = list(zip(errors[order].tolist(), map(tuple, self.free[rows[order]].tolist()), strict=True))
            self.record(seeds[0][1], seeds[0][0])
            yield False
        depth, starts = min(DEPTH, self.top), [*self.best.values()]
        for _ in range(self.budget // 1000 + 1 if size < self.top else 0):
            yield from self.climb(starts, size, depth, 0.85)
            if self.spent >= 0.85:
                break
            starts = [self.restart(seeds, depth)]
        if size < self.top:
            yield from self.climb([*self.best.values()], size, depth, 0.93, records_only=True)
            yield from self.climb([*self.best.values()], size, self.top, 1, records_only=True)
        yield True

    def restart(self, seeds: list[tuple[float, Subset]], depth: int) -> tuple[float, Subset]:
        """One of the better small subsets, or a random part of one of the best."""
        sizes = [size for size in self.best if 2 < size <= depth]
        if not sizes or self.rng.random() < FRESH:
            return seeds[int(len(seeds) ** self.rng.random()) - 1]
        members = self.best[self.rng.choice(sizes)][1]
        part = np.sort(self.rng.choice(members, (len(members) + 1) // 2, replace=False))
        return self.compute(part[None])[0], tuple(part.tolist())

    def climb(
        self, starts: list[tuple[float, Subset]], lowest: int, highest: int, until: float, records_only: bool = False
    ) -> Iterator[bool]:
        """At each size in turn, step from the best subset not yet stepped from, until that size stops improving."""
        queues: dict[int, list[tuple[float, Subset]]] = defaultdict(list)
        patience: dict[int, int] = defaultdict(int)
        bars, seen = defaultdict(lambda: np.inf), set()

        def offer(found: list[tuple[float, Subset]]) -> None:
            for error, subset in found:
                if subset not in seen and lowest <= (size := len(subset)) <= highest:
                    seen.add(subset)
                    heappush(queues[size], (error, subset))
                    if error < bars[size] * (1 - 1e-9):
                        bars[size], patience[size] = error, PATIENCE
                        self.record(subset, error)

        offer(starts)
        is_first = not self.steps_taken
        while is_first or self.spent < until and any(patience[size] and queues[size] for size in list(queues)):
            for size in range(lowest, highest + 1):
                if patience[size] and queues[size] and (is_first or self.spent < until):
                    patience[size] -= 1
                    if size > DEPTH and not any(
                        lower(bars[size], bars[below])
                        for below in [min(range(lowest, size - 2), key=bars.__getitem__, default=lowest)]
                    ):
                        patience[size] = 0
                        continue
                    offer(self.step(*heappop(queues[size]), thorough=records_only and patience[size] == PATIENCE - 1))
            is_first = False
            yield False

    def step(self, error: float, subset: Subset, thorough: bool) -> list[tuple[float, Subset]]:
        """The best subsets with one feature more, and all with one fewer."""
        if subset in self.steps_taken and not thorough:
            return self.steps_taken[subset]
        size, members, found = len(subset), np.array(subset), []
        if size > 1:
            rows = np.broadcast_to(members, (size, size))[~np.eye(size, dtype=bool)].reshape(size, -1)
            found += zip(self.compute(rows).tolist(), map(tuple, rows.tolist()), strict=True)
        if size < self.top:
            tried = np.ones(self.problem.n_features, bool)
            if size not in self.merits:
                self.merits[size] = np.full(self.problem.n_features, np.inf)
            elif not thorough and len(self.free) > 2 * SHORTLIST:
                tried[:] = False
                tried[self.merits[size].argpartition(SHORTLIST)[:SHORTLIST]] = True
                tried[self.rng.integers(len(tried), size=SHORTLIST)] = True
            tried[members] = tried[self.problem.keep] = False
            extras = tried.nonzero()[0]
            rows = np.empty((len(extras), size + 1), np.int64)
            rows[:, :-1], rows[:, -1] = members, extras
            errors = self.compute(rows)
            self.merits[size][extras] = errors - error
            best = errors.argsort(kind="stable")[:CHILDREN]
            found += zip(errors[best].tolist(), map(tuple, np.sort(rows[best]).tolist()), strict=True)
        self.steps_taken[subset] = found
        return found


def _longer(rows: np.ndarray, n: int) -> np.ndarray:
    """From all rising rows of some length out of range(n), all that are one longer."""
    last = rows[:, -1] if rows.shape[1] else np.full(1, -1)
    counts = n - 1 - last
    extras = np.arange(counts.sum()) - (counts.cumsum() - n).repeat(counts)
    return np.column_stack((rows.repeat(counts, axis=0), extras))
