import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.utils.estimator_checks import check_estimator

from mcmikit.models import CLASSIFIERS, PLS, PLSDA, REGRESSORS, Logistic, NaiveBayes, make_model

quick = settings(max_examples=25, deadline=None, derandomize=True)
shapes = st.tuples(st.integers(0, 999), st.integers(12, 80), st.integers(1, 30), st.integers(2, 5))
OURS = [(name, True) for name in CLASSIFIERS if name != "rf"] + [("pls", False), ("svm", False)]


def table(seed=0, n=60, n_features=6, n_classes=3):
    """Features in assorted units, a response, classes cut from it, and new samples."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + 20, n_features))
    y = 100 + 7 * (X[:n].sum(axis=1) + rng.normal(size=n))
    X = (X + rng.normal(size=n_features)) * 10 ** rng.uniform(-3, 3, n_features)
    return X[:n], y, y.argsort().argsort() * n_classes // n, X[n:]


def scores(model, X):
    methods = (getattr(model, name, None) for name in ["predict_proba", "decision_function", "predict"])
    return next(filter(None, methods))(X)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(("name", "classes"), OURS)
def test_follows_the_estimator_contract(name, classes):
    check_estimator(make_model(name, classes))


@pytest.mark.parametrize(
    ("name", "twin", "method"),
    [
        ("nb", GaussianNB(var_smoothing=1e-2), "predict_proba"),
        ("svm", SVC(C=1, kernel="rbf"), "decision_function"),
        ("logistic", LogisticRegression(), "predict_proba"),
    ],
)
@quick
@given(shape=shapes)
def test_classifiers_equal_scikit_learn_on_standardised_features(name, twin, method, shape):
    X, _, y, new = table(*shape)
    ours, theirs = make_model(name, True).fit(X, y), make_pipeline(StandardScaler(), twin).fit(X, y)
    assert_allclose(getattr(ours, method)(new), getattr(theirs, method)(new), atol=1e-8)
    assert_array_equal(ours.predict(new), theirs.predict(new))


def test_the_svm_standardises_a_response():
    X, y, _, new = table()
    theirs = TransformedTargetRegressor(make_pipeline(StandardScaler(), SVR()), transformer=StandardScaler())
    assert_allclose(make_model("svm", False).fit(X, y).predict(new), theirs.fit(X, y).predict(new), rtol=1e-3)


@quick
@given(shape=shapes, n_components=st.integers(1, 5))
def test_pls_equals_scikit_learn(shape, n_components):
    X, y, _, new = table(*shape)
    ours, theirs = PLS(n_components).fit(X, y), PLSRegression(min(n_components, X.shape[1])).fit(X, y)
    assert_allclose(ours.predict(new), theirs.predict(new), rtol=1e-8)
    assert_allclose(new @ ours.coef_ + ours.intercept_, theirs.predict(new), rtol=1e-8)
    explained = (theirs.x_scores_**2).sum(axis=0) * theirs.y_loadings_[0] ** 2
    assert_allclose(ours.vip_**2, X.shape[1] * theirs.x_weights_**2 @ explained / explained.sum(), atol=1e-8)


@quick
@given(shape=shapes)
def test_plsda_is_pls_on_indicators(shape):
    X, _, y, new = table(*shape)
    theirs = PLSRegression(min(3, X.shape[1]), tol=1e-24, max_iter=100_000).fit(X, np.eye(shape[3])[y]).predict(new)
    ours = PLSDA().fit(X, y)
    assert_allclose(ours.decision_function(new), theirs @ (-1, 1) if shape[3] == 2 else theirs, atol=1e-6)
    assert_array_equal(ours.predict(new), theirs.argmax(axis=1))


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize("mixing", [[[1]], [[1, 1]], [[1, -3, 0.1, 0]], [[1, 0, 1, 2], [0, 1, 1, -1]]])
def test_pls_stops_at_the_rank_with_least_squares(mixing, offset):
    rng = np.random.default_rng(0)
    hidden, y = rng.normal(size=(40, len(mixing))), rng.normal(size=40)
    model = PLS().fit(hidden @ mixing + offset, y)
    assert model.n_components_ == len(mixing)
    assert_allclose(
        model.predict(hidden @ mixing + offset), LinearRegression().fit(hidden, y).predict(hidden), atol=1e-7
    )


def test_logistic_coefficients_are_in_raw_units():
    X, _, y, new = table(n_classes=2)
    model = Logistic().fit(X, y)
    assert_allclose(1 / (1 + np.exp(-new @ model.coef_[0] - model.intercept_)), model.predict_proba(new)[:, 1])


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize(("name", "classes"), OURS)
class TestAwkwardFolds:
    def test_a_column_constant_in_training_is_ignored(self, name, classes):
        X, response, codes, new = table()
        y = codes if classes else response
        padded = make_model(name, classes).fit(np.c_[X, np.full(len(X), 0.1)], y)
        expected = scores(make_model(name, classes).fit(X, y), new)
        assert_allclose(scores(padded, np.c_[new, 1e3 * new[:, 0]]), expected, rtol=1e-3, atol=1e-6)

    def test_only_constant_columns_give_the_usual_answer(self, name, classes):
        model = make_model(name, classes).fit(np.ones((12, 2)), np.array([0] * 2 + [1] * 10))
        assert_allclose(model.predict(np.eye(2)), 1, atol=0.2)
        assert np.isfinite(scores(model, np.eye(2))).all()

    def test_a_target_with_one_value_is_predicted(self, name, classes):
        X, _, _, new = table()
        model = make_model(name, classes).fit(X, np.full(len(X), 2))
        assert_array_equal(model.predict(new), 2)
        assert scores(model, new).shape == ((20, 1) if classes else (20,))

    def test_input_is_left_alone_and_any_form_gives_the_same(self, name, classes):
        X, response, codes, new = table()
        y = codes if classes else response
        X.flags.writeable = y.flags.writeable = new.flags.writeable = False
        model = make_model(name, classes).fit(pd.DataFrame(X, columns=list("abcdef")), pd.Series(y))
        from_frame = scores(model, pd.DataFrame(new, columns=list("abcdef")))
        with pytest.raises(ValueError, match="same order"):
            model.predict(pd.DataFrame(new, columns=list("fedcba")))
        assert_allclose(scores(model.fit(X, y), new), from_frame, rtol=1e-3, atol=1e-6)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_fold_may_lack_a_class_or_hold_one_sample_of_it(name):
    X, y = np.r_[0:10, 50:60, 25.0][:, None], np.array([0] * 10 + [3] * 10 + [2])
    model = make_model(name, True).fit(X, y)
    assert model.classes_.tolist() == [0, 2, 3]
    assert model.predict(X[[4, 14]]).tolist() == [0, 3]
    assert scores(model, X[[4, 14]]).argmax(axis=1).tolist() == [0, 2]


@pytest.mark.parametrize(
    ("model", "classes", "fault"),
    [
        ("knn", True, "is unknown"),
        (None, False, "is unknown"),
        (NaiveBayes, True, "is unknown"),
        ("pls", True, "does not predict classes"),
        (PLS(), True, "does not predict classes"),
        ("c45", False, "does not predict a response"),
        (SVC(), False, "does not predict a response"),
    ],
)
def test_a_wrong_model_lists_the_choices(model, classes, fault):
    with pytest.raises(ValueError, match=fault) as error:
        make_model(model, classes)
    assert all(repr(name) in str(error.value) for name in (CLASSIFIERS if classes else REGRESSORS))


def test_an_estimator_is_cloned():
    fresh = make_model(SVC(C=3).fit([[0], [1]], [0, 1]), True)
    assert fresh.C == 3 and not hasattr(fresh, "classes_")


@pytest.mark.parametrize("classes", [True, False])
def test_the_forest_has_the_papers_settings(classes):
    forest = make_model("rf", classes)
    assert (forest.n_estimators, forest.random_state, hasattr(forest, "predict_proba")) == (100, 42, classes)


def test_slow_imports_wait_until_they_are_needed():
    # The package's own __init__ is not run: scikit-learn's SelectorMixin, which it needs, brings in sklearn.svm.
    code = """
import importlib.util, sys
sys.modules["mcmikit"] = importlib.util.module_from_spec(importlib.util.find_spec("mcmikit"))
import mcmikit.models
print({"sklearn.svm", "sklearn.ensemble"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
