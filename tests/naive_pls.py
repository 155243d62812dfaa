"""Slow, obvious twins of the PLS kernels and of the front."""

import warnings

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import KFold


def predict(X_train, y_train, X_test, n_components):
    varies = np.ptp(X_train, axis=0) > 0
    X_train, X_test = X_train[:, varies], X_test[:, varies]
    if not varies.any() or not np.ptp(y_train):
        return np.full(len(X_test), y_train.mean())
    rank = np.linalg.matrix_rank((X_train - X_train.mean(axis=0)) / X_train.std(axis=0), rtol=1e-9)
    with warnings.catch_warnings(action="ignore"):
        return PLSRegression(min(n_components, rank)).fit(X_train, y_train).predict(X_test).ravel()


def rmse(X, y, subset, n_components=3, cv=10):
    X, y = np.asarray(X, float)[:, subset], np.asarray(y, float)
    splits = KFold(cv).split(X) if isinstance(cv, int) else cv
    errors = [y[test] - predict(X[train], y[train], X[test], n_components) for train, test in splits]
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


def front(points):
    """The distinct pairs that no other pair dominates."""
    return sorted({a for a in points if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in points)})
