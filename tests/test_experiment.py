"""The paper's experiment and the held-out front, each against the same work done step by step."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import KFold, cross_val_predict

import mcmikit as mk
from mcmikit.charts.theme import to_svg
from mcmikit.evaluation.experiment import compare_searches, held_out_front

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(45, 30))).add_prefix("m")
y = 3 * X.m4 - 2 * X.m9 + X.m20 + rng.normal(size=45)
QUICK = {"n_particles": 12, "n_iterations": 12}


@pytest.fixture(scope="module")
def result():
    return compare_searches(X, y, mk.MCMOPSO(prefilter=None, **QUICK), n_runs=4, sizes=[1, 4, 12], random_state=5)


def fits(search):
    return [mk.MCMOPSO(search, None, random_state=seed, **QUICK).fit(X, y) for seed in range(5, 9)]


def lowest(fitted, size):
    return fitted.front_.query(f"n_features <= {size}").rmse.min()


@pytest.mark.parametrize("search", ["mopso", "nsga2"])
def test_the_tables_equal_those_of_separate_fits(result, search):
    first, these = fits("cmopso"), fits(search)
    curves = result.curves.set_index(["search", "size"]).loc[search]
    for size in (1, 4, 12):
        errors = pd.Series([lowest(fitted, size) for fitted in these])
        np.testing.assert_allclose(curves.loc[size].iloc[:3], [errors.mean(), errors.std(), errors.count()], atol=1e-9)
    at_twelve = [[lowest(fitted, 12) for fitted in each] for each in (first, these)]
    assert curves.p_value[12] == pytest.approx(ttest_ind(*at_twelve, equal_var=False).pvalue)

    def volume(fitted):
        return np.mean([np.fmax(1 - lowest(fitted, size) / fitted.baseline_rmse_, 0) for size in range(1, 13)])

    volumes = [list(map(volume, each)) for each in (first, these)]
    assert result.scores.hypervolume[search] == pytest.approx(np.mean(volumes[1]))
    assert result.scores.p_value[search] == pytest.approx(ttest_ind(*volumes, equal_var=False).pvalue)
    for end, row in [("fewest features", 0), ("lowest RMSE", -1)]:
        ends = [fitted.front_[["n_features", "rmse"]].iloc[row] for fitted in these]
        np.testing.assert_allclose(result.extremes.loc[end, search], np.mean(ends, axis=0))


def test_mae_and_r2_are_scikit_learns(result):
    for point in result.fronts.iloc[::15].itertuples():
        predicted = cross_val_predict(PLSRegression(min(3, point.n_features)), X[point.features], y, cv=10)
        assert (point.mae, point.r2) == pytest.approx((mean_absolute_error(y, predicted), r2_score(y, predicted)))


def test_runs_that_all_agree_have_no_p_value():
    same = compare_searches(X[["m4", "m9"]], y, mk.MCMOPSO(prefilter=None, **QUICK), n_runs=3)
    assert same.sizes == [1, 2] and same.scores.p_value.isna().all() and same.curves.p_value.isna().all()


def test_a_run_after_phase_1_can_be_repeated_and_every_step_shows_itself():
    steps = list(compare_searches.steps(X, y, mk.MCMOPSO(keep=["m7"], **QUICK), n_runs=1))
    alone = mk.MCMOPSO("nsga2", keep=["m7"], **QUICK).fit(X, y).front_
    pd.testing.assert_frame_equal(steps[-1].trials[-1].front[alone.columns], alone)
    assert all("scores of the search" in repr(step) for step in steps)
    assert "Search RMSE" in to_svg(steps[0].chart())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"searches": ["pso"]}, "search"),
        ({"searches": []}, "searches"),
        ({"n_runs": 0}, "n_runs"),
        ({"sizes": [0]}, "size"),
        ({"selector": mk.MCMI()}, "MCMOPSO"),
    ],
)
def test_bad_arguments_are_named(arguments, words):
    with pytest.raises(ValueError, match=words):
        compare_searches(X, y, **arguments)


def test_the_held_out_front_repeats_both_phases_and_never_shows_the_mean_as_a_subset():
    selector = mk.MCMOPSO(keep=["m0", "m1"], n_components=2, **QUICK)
    found = held_out_front(selector, X, y, [1, 10], KFold(3))
    predicted = []
    for train, test in KFold(3).split(X):
        fitted = selector.fit(X.iloc[train], y.iloc[train])
        predicted += list(fitted.model(10).predict(X.iloc[test][fitted.model_inputs(10).columns]))
    assert found.scores.held_out_rmse[10] == pytest.approx(np.sqrt(np.mean((y - predicted) ** 2)))
    assert found.scores.search_rmse[10] == lowest(selector.fit(X, y), 10)
    assert found.scores.n_folds.tolist() == [0, 3] and found.scores.loc[1].iloc[:4].isna().all()
    assert "missing where" in repr(found) and "Held-out RMSE" in to_svg(found.chart())


def test_a_size_that_only_some_folds_reach_has_no_held_out_rmse():
    scores = held_out_front(mk.MCMOPSO("nsga2", None, **QUICK), X, y, cv=5).scores
    assert scores.n_folds.between(1, 4).any()
    assert (scores.held_out_rmse.isna() == (scores.n_folds < 5)).all()


def test_the_held_out_front_takes_two_classes_and_groups():
    labels, groups = (y > 0).map({True: "ill", False: "well"}), np.arange(45) // 3
    found = held_out_front(mk.MCMOPSO(**QUICK), X, labels, [10], 3, groups)
    assert found.scores.held_out_rmse[10] < found.baseline == pytest.approx(0.5, abs=0.03)


def test_the_pls_methods_can_be_evaluated_and_parallel_runs_equal_serial_ones(result):
    selectors = {"MCMOPSO": mk.MCMOPSO(**QUICK), "AMB": mk.AMB(), "DA2MBL1": mk.DA2MBL1()}
    for selector in selectors.values():
        serial, parallel = (mk.evaluate(selector, X, y, ["pls"], 3, n_jobs=n).scores for n in (None, 2))
        pd.testing.assert_frame_equal(serial, parallel)
        assert serial.r2["pls"] > 0.3
    serial, parallel = (mk.compare(selectors, X, y, [4, 8], cv=3, n_jobs=n).curves for n in (None, 2))
    pd.testing.assert_frame_equal(serial.drop(columns="seconds"), parallel.drop(columns="seconds"))
    assert serial.method.tolist() == ["MCMOPSO", "MCMOPSO", "AMB", "DA2MBL1"]
    parallel = compare_searches(X, y, mk.MCMOPSO(prefilter=None, **QUICK), n_runs=4, n_jobs=2, random_state=5)
    pd.testing.assert_frame_equal(result.fronts, parallel.fronts)
