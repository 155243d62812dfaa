"""Random tables for property-based tests."""

import numpy as np
import pandas as pd
from hypothesis import settings
from hypothesis import strategies as st

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)


@st.composite
def discrete_tables(draw, most_samples=140, most_features=12):
    """Few-valued columns, some of them copies or constant, under shuffled names, and classes that follow two."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n, p = draw(st.integers(4, most_samples)), draw(st.integers(2, most_features))
    values = rng.integers(0, rng.integers(1, 6, p), (n, p))
    values[:, -1] = values[:, rng.integers(p)]
    y = (values[:, 0] + values[:, 1] + (rng.random(n) < 0.3)) % draw(st.integers(2, 5))
    y[:2] = 0, 1
    dtype, order = draw(st.sampled_from(["int8", "int64", "float64"])), draw(st.sampled_from("CF"))
    names = [f"f{index}" for index in rng.permutation(p)]
    return pd.DataFrame(values.astype(dtype, order=order), columns=names, copy=False), y


def noise(n, p, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(n, p))).add_prefix("g"), pd.Series(rng.permutation(np.arange(n) % 2))


def signal(n=60, p=40, seed=0, shift=2.0):
    """Noise in which the first three features differ by class."""
    X, y = noise(n, p, seed)
    X.iloc[:, :3] += shift * y.to_numpy()[:, None]
    return X, y.map({0: "control", 1: "case"})
