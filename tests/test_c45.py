import shutil

import naive_c45
import numpy as np
import pytest
from benchmarks import weka
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from mcmikit.kernels.c45 import LEAF
from mcmikit.models import C45


def nested(model, node=0):
    feature, threshold, child, _ = model.tree_
    if feature[node] == LEAF:
        return None
    return feature[node], threshold[node], nested(model, child[node]), nested(model, child[node] + 1)


def table(seed, n, n_features, n_classes, levels):
    """Whole numbers, and classes that follow their sum loosely."""
    rng = np.random.default_rng(seed)
    X = rng.integers(levels, size=(n, n_features)).astype(float)
    score = X.sum(axis=1) + rng.normal(scale=levels / 3, size=n)
    return X, score.argsort().argsort() * n_classes // n


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    shape=st.tuples(st.integers(0, 999), st.integers(20, 120), st.integers(1, 4), st.integers(2, 5)),
    levels=st.sampled_from([2, 3, 12]),
    min_leaf=st.sampled_from([1, 2, 5]),
    confidence=st.sampled_from([0.05, 0.25, 0.5]),
)
def test_equals_the_naive_tree(shape, levels, min_leaf, confidence):
    X, y = table(*shape, levels)
    model, tree = C45(min_leaf, confidence).fit(X, y), naive_c45.fit(X, y, min_leaf, confidence)
    assert nested(model) == tree
    new = X[:20] + 0.25
    assert_allclose(model.predict_proba(new), [naive_c45.probabilities(tree, X, y, row, shape[3]) for row in new])


def test_raises_subtrees():
    X, y = table(1, 150, 5, 3, 3)
    assert naive_c45.fit(X, y, raising=False) != naive_c45.fit(X, y) == nested(C45().fit(X, y))


def test_a_leaf_holds_at_least_five_samples():
    X = np.arange(10.0)[:, None]
    assert nested(C45().fit(X, X[:, 0] > 4)) == (0, 4, None, None)
    assert nested(C45().fit(X[:9], X[:9, 0] > 4)) is None


@pytest.mark.parametrize(("n", "rare", "threshold"), [(200, 8, 9), (1000, 20, 24)])
def test_a_side_holds_a_tenth_of_an_average_class_up_to_25(n, rare, threshold):
    X = np.arange(float(n))[:, None]
    assert nested(C45().fit(X, X[:, 0] < rare))[1] == threshold


def test_the_threshold_is_a_value_from_the_whole_training_set():
    # 0.4 is the midpoint of 0.1 and 0.7, though in floats it lies just above. Only the other branch holds it.
    X = np.repeat([[0, 0.1], [0, 0.7], [1, 0.1], [1, 0.4], [1, 0.7]], 10, axis=0)
    assert nested(C45().fit(X, np.repeat([0, 1, 2, 2, 2], 10))) == (0, 0, (1, 0.4, None, None), None)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e12, 0), (0.01, 1e6)])
def test_units_and_row_order_change_nothing(scale, offset):
    X, y = table(0, 400, 4, 3, 50)
    moved = X * scale + offset
    expected = C45().fit(X[:200], y[:200]).predict_proba(X[200:])
    assert_array_equal(C45().fit(moved[199::-1], y[199::-1]).predict_proba(moved[200:]), expected)


@pytest.mark.parametrize("value", [0.0, 1.0])
def test_neighbouring_floats_are_told_apart(value):
    X = np.repeat([[np.nextafter(value, -1)], [value]], 5, axis=0)
    assert C45().fit(X, [0] * 5 + [1] * 5).predict(X[4:6]).tolist() == [0, 1]


@pytest.mark.parametrize(("name", "value"), [("min_samples_leaf", 0), ("min_samples_leaf", 0.1), ("confidence", 0.9)])
def test_bad_settings_are_named(name, value):
    with pytest.raises(ValueError, match=name):
        C45(**{name: value}).fit([[0], [1]], [0, 1])


@pytest.mark.skipif(not (weka.JAR.exists() and shutil.which("java")), reason="Weka is absent: apt install weka")
@pytest.mark.parametrize(
    ("shape", "n"),
    [((1, 1000, 6, 4, 100), 500), ((65, 400, 5, 4, 3), 125)],
    ids=["continuous", "genotypes with branches of equal size"],
)
def test_predicts_as_j48_does(shape, n):
    X, y = table(*shape)
    assert_array_equal(C45().fit(X[:n], y[:n]).predict(X[n:]), weka.j48(X[:n], y[:n], X[n:]))
