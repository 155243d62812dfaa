"""Scores of held-out predictions, and 95% intervals that allow for how few samples there are."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

Z = 1.959964
LOWER_IS_BETTER = ("rmse", "mae")
TITLES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}


@dataclass
class HeldOut:
    """One model's predictions. A sample stands once for each time that it was held out."""

    observed: np.ndarray
    predicted: np.ndarray
    chances: np.ndarray | None  # of each class, or anything that ranks samples as they would; None for a response
    subjects: np.ndarray  # the independent units: groups, or else samples
    positive: int | None = None

    @property
    def names(self) -> list[str]:
        if self.chances is None:
            return ["rmse", "mae", "r2"]
        return ["accuracy", "balanced_accuracy", "auc", *["sensitivity", "specificity"] * (self.positive is not None)]

    def score(self, name: str) -> float:
        return float(_SCORES[name](self))

    def baseline(self, name: str) -> float:
        """The score of always guessing the commonest class, or the mean."""
        if self.chances is None:
            guess, chances = self.observed.mean(), None
        else:
            guess, chances = np.bincount(self.observed).argmax(), np.zeros_like(self.chances)
        return replace(self, predicted=np.full(len(self.observed), guess), chances=chances).score(name)

    def interval(self, name: str) -> tuple[float, float]:
        """Wilson's interval for a share, and a bootstrap over subjects for a response. Repeats do not narrow it."""
        if self.chances is None:
            errors, centred = self.observed - self.predicted, self.observed - self.observed.mean()
            absolute, squared, mean, spread = resampled_means(
                [abs(errors), errors**2, centred, centred**2], self.subjects
            )
            draws = {
                "mae": absolute,
                "rmse": np.sqrt(squared),
                "r2": 1 - squared / np.maximum(spread - mean**2, 1e-300),
            }
            low, high = np.quantile(draws[name], [0.025, 0.975])
            return low, high
        share = self.score(name)
        n = self._effective_size(name, share)
        half = Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
        return (share + Z**2 / (2 * n) - half) / (1 + Z**2 / n), (share + Z**2 / (2 * n) + half) / (1 + Z**2 / n)

    def losses(self) -> np.ndarray:
        """Each prediction's part in the balanced error or the squared error, for comparing two models pair by pair."""
        if self.chances is None:
            return (self.observed - self.predicted) ** 2
        return (self.observed != self.predicted) / np.bincount(self.observed)[self.observed]

    def _count(self, among: np.ndarray) -> int:
        return max(1, len(np.unique(self.subjects[among])))

    def _effective_size(self, name: str, share: float) -> float:
        """The number of independent trials that would give a share this variance."""
        if name in ("sensitivity", "specificity"):
            return self._count((self.observed == self.positive) == (name == "sensitivity"))
        sizes = np.array([self._count(self.observed == label) for label in np.unique(self.observed)])
        if name == "accuracy":
            return len(np.unique(self.subjects))
        if name == "balanced_accuracy":
            return len(sizes) ** 2 / (1 / sizes).sum()
        # Hanley and McNeil's variance of the AUC, in Newcombe's form, for the smallest class against the rest.
        few, rest = sizes.min(), max(1, sizes.sum() - sizes.min())
        return few * rest / (1 + ((few + rest) / 2 - 1) * ((1 - share) / (2 - share) + share / (1 + share)))


def resampled_means(columns: list[np.ndarray], subjects: np.ndarray, n_draws: int = 1000) -> np.ndarray:
    """The mean of each column in each bootstrap draw of whole subjects."""
    codes = np.unique(subjects, return_inverse=True)[1]
    sums = np.array([np.bincount(codes, column) for column in [np.ones(len(codes)), *columns]])
    rng, n = np.random.default_rng(0), sums.shape[1]
    totals = np.array([sums @ np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(n_draws)]).T
    return totals[1:] / totals[0]


def _balanced_accuracy(held: HeldOut) -> float:
    sizes = np.bincount(held.observed)
    return (np.bincount(held.observed, held.observed == held.predicted)[sizes > 0] / sizes[sizes > 0]).mean()


def _auc(held: HeldOut) -> float:
    """The mean over classes of each against the rest."""
    assert held.chances is not None
    areas = []
    for label in np.bincount(held.observed).nonzero()[0]:
        chances, members = held.chances[:, label], held.observed == label
        own, rest = chances[members], np.sort(chances[~members])
        beaten = rest.searchsorted(own, "left") + rest.searchsorted(own, "right")  # twice, with a tie as half
        areas.append(beaten.sum() / (2 * len(own) * len(rest)))
    return float(np.mean(areas))


_SCORES: dict[str, Callable[[HeldOut], float]] = {
    "accuracy": lambda held: np.mean(held.observed == held.predicted),
    "balanced_accuracy": _balanced_accuracy,
    "auc": _auc,
    "sensitivity": lambda held: np.mean(held.predicted[held.observed == held.positive] == held.positive),
    "specificity": lambda held: np.mean(held.predicted[held.observed != held.positive] != held.positive),
    "rmse": lambda held: np.sqrt(held.losses().mean()),
    "mae": lambda held: np.abs(held.observed - held.predicted).mean(),
    "r2": lambda held: 1 - held.losses().mean() / held.observed.var(),
}
