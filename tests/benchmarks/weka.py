"""How often C45 and Weka's J48 agree on held-out samples. Needs Debian's `weka` and ../shared/data.

Run: python tests/benchmarks/weka.py
"""

import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_selection import f_classif
from sklearn.model_selection import KFold

from mcmikit.models import C45

JAR = Path("/usr/share/java/weka.jar")
J48 = "weka.classifiers.trees.J48"
DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
CASES = [  # table, target, columns before the first feature, features to select
    ("samples/srbct", "tumor", 1, 20),
    ("samples/colon_alon", "tissue", 1, 8),
    ("samples/mice_snp", "coat_colour", 6, 40),
    ("samples/mice_snp", "sex", 6, 30),
    ("samples/arabidopsis_cold", "hours", 2, 5),
    ("reference/ALLAML", "class", 1, 3),
    ("reference/GLIOMA", "class", 1, 10),
    ("reference/Prostate_GE", "class", 1, 15),
    ("reference/TOX_171", "class", 1, 40),
    ("reference/arcene", "class", 1, 25),
    ("reference/lung_small", "class", 1, 30),
    ("reference/lymphoma", "class", 1, 40),
    ("reference/nci9", "class", 1, 20),
    ("reference/madelon", "class", 1, 20),
]


def j48(X, y, new):
    """J48's predictions for the rows of `new`, after training on X and y."""
    classes, codes = np.unique(y, return_inverse=True)
    header = ["@relation data", *(f"@attribute x{column} numeric" for column in range(X.shape[1]))]
    header += ["@attribute class {" + ",".join(map(str, range(len(classes)))) + "}", "@data"]
    with tempfile.TemporaryDirectory() as folder:
        for name, rows, labels in [("train.arff", X, codes), ("test.arff", new, ["?"] * len(new))]:
            lines = [",".join(map(str, [*row, label])) for row, label in zip(rows.tolist(), labels, strict=True)]
            Path(folder, name).write_text("\n".join(header + lines))
        options = [J48, "-M", "5", "-C", "0.25", "-t", "train.arff", "-T", "test.arff", "-p", "0"]
        run = subprocess.run(["java", "-cp", JAR, *options], cwd=folder, capture_output=True, text=True, check=True)
    # A prediction reads: number, "1:?", "position:label", probability.
    predicted = [int(line.split()[2].split(":")[1]) for line in run.stdout.splitlines() if ":?" in line]
    assert len(predicted) == len(new), run.stderr
    return classes[predicted]


def agreements(X, y, k):
    """For each sample, whether the two agree, with the k features of highest F chosen in each of five folds."""
    same = np.zeros(len(y), dtype=bool)
    for train, test in KFold(5, shuffle=True, random_state=0).split(X):
        with warnings.catch_warnings(action="ignore"):  # constant features have no F, and sort last
            chosen = X[:, np.argsort(-f_classif(X[train], y[train])[0])[:k]]
        ours = C45().fit(chosen[train], y[train]).predict(chosen[test])
        same[test] = ours == j48(chosen[train], y[train], chosen[test])
    return same


if __name__ == "__main__":
    print(f"{'data':34}{'classes':>8}{'features':>9}{'samples':>8}{'agree':>9}")
    for name, target, n_targets, k in CASES:
        table = pd.read_csv(DATA / f"{name}.csv.gz", index_col=0)
        y, classes = pd.factorize(table[target], sort=True)
        same = agreements(table.iloc[:, n_targets:].to_numpy(float), y, k)
        print(f"{Path(name).name + ', ' + target:34}{len(classes):8}{k:9}{len(y):8}{same.mean():9.2%}", flush=True)
