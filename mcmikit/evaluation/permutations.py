"""`permutation_test`: how often the whole evaluation does as well on a shuffled target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from ..folds import seed_of
from ..inputs import check_choice, check_count
from .covariates import Shuffler
from .held_out import Evaluation, evaluations, positive_code
from .result import Result, brief
from .running import Stepwise, run_all
from .scores import LOWER_IS_BETTER, TITLES
from .study import Study


@dataclass(repr=False, eq=False)
class PermutationTest(Result):
    """The held-out score on the true target, and the same score on each shuffled one."""

    evaluation: Evaluation
    score_name: str
    null_scores: np.ndarray
    n_permutations: int
    notes: list[str]

    @property
    def progress(self) -> tuple[int, int]:
        return len(self.null_scores), self.n_permutations

    @property
    def model(self) -> str:
        return next(iter(self.evaluation.held_out))

    @property
    def score(self) -> float:
        return self.evaluation.held_out[self.model].score(self.score_name)

    @property
    def n_as_good(self) -> int:
        lead = (self.null_scores - self.score) * (-1 if self.score_name in LOWER_IS_BETTER else 1)
        return int((lead >= -1e-12 * abs(self.score)).sum())

    @property
    def p_value(self) -> float:
        return (1 + self.n_as_good) / (1 + len(self.null_scores))

    def chart(self) -> Any:
        """The scores of the shuffled targets, with the true one marked."""
        from ..charts.evidence import null_chart

        return null_chart(pd.DataFrame({"score": self.null_scores}), self.score, self.title)

    @property
    def title(self) -> str:
        return TITLES.get(self.score_name, self.score_name)

    def _sentences(self) -> list[str]:
        return [
            f"The held-out {self.title} of {self.model} is {brief(self.score)}. Of {len(self.null_scores)} shuffled "
            f"targets, {self.n_as_good} did as well or better: p = {self.p_value:.3g}.",
            *self.notes,
        ]


@dataclass(eq=False)
class _Test:
    study: Study
    selector: Any
    models: dict[str, Any]
    cv: Any
    n_repeats: int
    seed: int
    score: str
    positive: int | None
    shuffler: Shuffler


def _shuffled_score(test: _Test, permutation: int) -> float:
    values = test.shuffler.shuffle(np.random.default_rng([test.seed, permutation]))
    study = replace(test.study, target=replace(test.study.target, values=values))
    # The folds follow the shuffled classes as they followed the true ones, or the true score would have an edge.
    splits = [split for repeat in study.splits(test.cv, test.n_repeats, test.seed)[0] for split in repeat]
    trials = [study.trials(test.selector, test.models, split, describe=False)[0] for split in splits]
    (held,) = study.pool(splits).of(trials, test.positive).values()
    return held.score(test.score)


@Stepwise
def permutation_test(
    selector: Any,
    X: Any,
    y: Any,
    n_permutations: int = 199,
    models: Any = None,
    cv: Any = 10,
    groups: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    *,
    score: str | None = None,
    n_repeats: int = 1,
    positive: Any = None,
    covariates: Any = None,
    adjust: bool = False,
    task: str | None = None,
) -> Iterator[PermutationTest]:
    """Repeat `evaluate`, selection included, on shuffled targets, for one model and one score.

    The defaults are "nb" and "balanced_accuracy", or "pls" and "rmse". With `groups`, whole groups trade labels if the
    target is constant within each; otherwise labels move within a group. With `covariates`, labels move only among
    samples that share their categories and are neighbours in the others.

    Examples
    --------
    >>> import mcmikit as mk
    >>> data = mk.load_sample("srbct")
    >>> permutation_test(mk.MCMI(), data.X, data.y, n_permutations=19).p_value
    0.05
    """
    check_count("n_permutations", n_permutations)
    study, seed = Study.of([selector], X, y, models, groups, task, covariates, adjust), seed_of(random_state)
    models, positive = study.models(models, ["nb"]), positive_code(study.target, positive)
    if len(models) > 1:
        raise ValueError("A permutation test is for one model, named beforehand: the best of several would flatter.")
    repeats, notes = study.splits(cv, n_repeats, seed)
    *_, observed = evaluations(study, selector, models, repeats, notes, positive, n_jobs)
    check_choice("score", score := score or observed.lead_score, next(iter(observed.held_out.values())).names)
    shuffler = Shuffler(study.target.values, study.groups, study.covariates)
    notes = [*observed.notes, f"Labels were shuffled {shuffler.rule}."]
    if not shuffler.can_change:
        notes.append(
            "The covariates fix the target, so no shuffle changes it and the features cannot be told from them."
        )
    cv = cv if isinstance(cv, Integral) or hasattr(cv, "get_n_splits") else repeats[0]
    test = _Test(study, selector, models, cv, n_repeats, seed, score, positive, shuffler)
    scores = np.empty(n_permutations)
    for done, value in enumerate(run_all(_shuffled_score, test, range(n_permutations), n_jobs)):
        scores[done] = value
        yield PermutationTest(observed, score, scores[: done + 1], n_permutations, notes)
