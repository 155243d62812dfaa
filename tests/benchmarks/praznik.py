"""MCMI, MI and the filters against praznik at its best, on the same codes. Ours is the whole public call."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sets import load
from timing import geometric_mean, milliseconds, peak_megabytes

import mcmikit as mk

OURS = {
    "mi": lambda X, y: mk.mutual_info(X, y),
    "mcmi": lambda X, y: mk.MCMI().fit(X, y),
    **{name: lambda X, y, name=name: mk.FilterSelector(name, 40).fit(X, y) for name in ("mrmr", "cmim", "jmi", "jmim")},
}
NEAREST = {"mim": "mi", "gainratio": "mi", "su": "mi", "chi2": "mi", "fisher": "mi"}
NEAREST |= {"mifs": "mrmr", "maxmifs": "mrmr", "cife": "jmi"}
FIRST_FIT = """
import time, mcmikit as mk
data = mk.load_sample("srbct")
started = time.perf_counter()
mk.MCMI().fit(data.X, data.y)
print(time.perf_counter() - started)
"""


def synthetic(n, p, n_classes):
    """Continuous noise in which fifty features lean with the class."""
    rng = np.random.default_rng(n)
    X, y = rng.normal(size=(n, p)), rng.permutation(np.arange(n) % n_classes)
    X[:, rng.choice(p, 50, replace=False)] += 0.5 * rng.normal(size=(n_classes, 50))[y]
    return pd.DataFrame(X).add_prefix("g"), pd.Series(y)


def tables():
    """Three-level tables as int64 DataFrames: the paper's shapes, a tall one, and real data."""
    for shape in [(181, 24368, 4), (236, 27268, 14), (151, 29768, 2), (5000, 2000, 3)]:
        yield "{} × {}, {} classes".format(*shape), *synthetic(*shape)
    for name in ("mice_snp_full", "nci9", "leukemia", "srbct"):
        yield name, *load(name)


def praznik(X, y):
    with tempfile.TemporaryDirectory() as folder:
        np.vstack([X.to_numpy().T, pd.factorize(y)[0]]).astype(np.uint8).tofile(file := Path(folder, "codes"))
        command = [os.environ.get("RSCRIPT", "Rscript"), Path(__file__).with_suffix(".R"), file, *map(str, X.shape)]
        lines = subprocess.run(command, capture_output=True, check=True, text=True).stdout.splitlines()
    found = {name: np.array(values, float) for name, *values in map(str.split, lines)}
    np.testing.assert_allclose(mk.mutual_info(X, y), found.pop("nats") / np.log(2), atol=1e-9)
    return {name: times[0] for name, times in found.items()}


def main():
    ours, theirs = {}, {}
    for name, X, y in tables():
        X = mk.discretize(X).astype(np.int64)
        theirs[name] = praznik(X, y)
        calls = OURS | {each: lambda X, y, each=each: mk.FilterSelector(each, 40).fit(X, y) for each in NEAREST}
        ours[name] = {each: milliseconds(lambda call=call, X=X, y=y: call(X, y)) for each, call in calls.items()}
    ours, theirs = pd.DataFrame(ours).T, pd.DataFrame(theirs).T
    ratios = theirs / ours[theirs.columns]
    others = pd.DataFrame({name: ours[name] / ours[nearest] for name, nearest in NEAREST.items()})
    print("praznik, ms", theirs.round(1), "mcmikit, ms", ours[theirs.columns].round(2), sep="\n")
    print(
        "Times faster",
        pd.concat([ratios, ratios.apply(geometric_mean).to_frame("geometric mean").T]).round(1),
        sep="\n",
    )
    print("The first five tables, geometric mean:", ratios[:5].apply(geometric_mean).round(1).to_dict())
    print("Time of the other criteria, over that of the nearest", others.round(1).to_string(), sep="\n")

    X, y = synthetic(181, 24368, 4)
    time = milliseconds(lambda: mk.MCMI().fit(X, y))
    print(f"Continuous 181 × 24368: {time:.1f} ms, {theirs.mcmi.iloc[0] / time:.1f} times faster than praznik on codes")
    print(f"Extra memory: {peak_megabytes(lambda: mk.MCMI().fit(X, y)):.1f} MB for {X.size * 8 / 1e6:.1f} MB of input")
    with tempfile.TemporaryDirectory() as cache:
        for which in ("ever", "of a later process"):
            run = subprocess.run(
                [sys.executable, "-c", FIRST_FIT],
                env=os.environ | {"NUMBA_CACHE_DIR": cache},
                capture_output=True,
                check=True,
            )
            print(f"First fit {which}: {float(run.stdout):.2f} s")


if __name__ == "__main__":
    main()
