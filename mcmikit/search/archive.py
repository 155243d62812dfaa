"""Dominance, and the archive of subsets that no other dominates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

GRID = 20
_ROUNDING = 1e-9  # errors that differ by a smaller share are equal


def lower(errors: Any, others: Any) -> Any:
    """Whether an error is below another by more than rounding."""
    return errors < others * (1 - _ROUNDING * np.sign(others))


def dominates(sizes: Any, errors: Any, other_sizes: Any, other_errors: Any) -> Any:
    """Equation 6: no worse in size or in error, and better in one of them. Arrays broadcast.

    >>> dominates(3, 0.5, np.array([3, 4, 2]), np.array([0.5, 0.5, 0.9])).tolist()
    [False, True, False]
    """
    return (sizes <= other_sizes) & (errors <= other_errors) & ((sizes < other_sizes) | (errors < other_errors))


def hypervolume(sizes: Any, errors: Any, reference: tuple[float, float]) -> float:
    """The area that the points dominate, up to a reference size and error. More is better.

    >>> hypervolume([1, 2], [3.0, 1.0], reference=(4, 4.0))
    7.0
    """
    order = np.argsort(sizes)
    widths = np.diff(np.minimum(np.asarray(sizes)[order], reference[0]), append=reference[0])
    return float(widths @ np.maximum(reference[1] - np.minimum.accumulate(np.asarray(errors)[order]), 0))


@dataclass(frozen=True, eq=False)
class Archive:
    """A front, from the smallest subset to the one with the lowest error. It never changes: `merged` gives a new one.

    >>> front = Archive.empty(2).merged(np.array([[1, 1], [0, 1], [1, 0]], bool), np.array([1.0, 3.0, 2.0]))
    >>> front.subsets, front.errors
    ([[0], [0, 1]], array([2., 1.]))
    """

    sizes: np.ndarray
    errors: np.ndarray
    masks: np.ndarray
    positions: np.ndarray  # where a particle stood when it found the subset

    @classmethod
    def empty(cls, n_features: int) -> "Archive":
        return cls(np.zeros(0, int), np.zeros(0), np.zeros((0, n_features), bool), np.zeros((0, n_features), "f4"))

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def subsets(self) -> list[list[int]]:
        return [mask.nonzero()[0].tolist() for mask in self.masks]

    def error_at(self, sizes: Any) -> Any:
        """The lowest error with at most so many features; infinity where the front has no subset that small."""
        return np.concatenate(([np.inf], self.errors))[self.sizes.searchsorted(sizes, "right")]

    def merged(
        self, masks: np.ndarray, errors: np.ndarray, positions: np.ndarray | None = None, capacity: float = np.inf
    ) -> "Archive":
        """The front of these subsets and its own. The older wins a tie, and an empty subset never enters."""
        sizes = np.count_nonzero(masks, axis=1)
        new = (lower(errors, self.error_at(sizes)) & (sizes > 0)).nonzero()[0]
        if not len(new):
            return self
        arrivals = sizes, errors, masks, masks if positions is None else positions
        joined = [np.concatenate((old, rows[new])) for old, rows in zip(self._columns, arrivals, strict=True)]
        order = np.lexsort((joined[1], joined[0]))
        best_so_far = np.minimum.accumulate(joined[1][order])
        order = order[np.concatenate(([True], lower(best_so_far[1:], best_so_far[:-1])))]
        while len(order) > capacity:  # thin the most crowded cell, and spare both ends
            crowds = _crowds(joined[0][order], joined[1][order])[1:-1]
            gaps = joined[0][order[2:]] - joined[0][order[:-2]]
            order = np.delete(order, 1 + np.lexsort((gaps, -crowds))[0])
        return Archive(*(column[order] for column in joined))

    @property
    def _columns(self) -> tuple[np.ndarray, ...]:
        return self.sizes, self.errors, self.masks, self.positions

    @cached_property
    def _roulette(self) -> np.ndarray:
        # A cell's chance is inverse to its crowd, and its members share that chance.
        return np.cumsum(1.0 / _crowds(self.sizes, self.errors) ** 2)

    def leaders(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Positions for particles to follow, drawn mostly from the sparse parts of the front."""
        return self.positions[self._roulette.searchsorted(rng.random(count) * self._roulette[-1])]


def _crowds(sizes: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """How many points of a front share each one's cell in a grid laid over it."""
    across, down = (
        np.minimum((values - values[0]) / ((values[-1] - values[0]) or 1) * GRID, GRID - 1).astype(int)
        for values in (sizes, errors)
    )
    cells = across * GRID + down
    return np.bincount(cells)[cells]
