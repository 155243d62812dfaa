"""Time `read_dataset` on a 200 × 50,000 CSV, in both orientations, against a bare `pandas.read_csv` of the tall form.

Run: python tests/benchmarks/reading.py [--features N] [--decimals N] [--repeats N]

Each reading has a process of its own. Memory is that process's peak, less what it held after its imports.
"""

import argparse
import multiprocessing
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from mcmikit.datasets import read_dataset

SAMPLES = 200


def write(folder, features, decimals):
    values = np.random.default_rng(0).normal(8, 2, (SAMPLES, features)).round(decimals)
    ids, names = [f"s{at}" for at in range(SAMPLES)], [f"gene{at}" for at in range(features)]
    status = ["ill", "well"] * (SAMPLES // 2)
    forms = {
        "tall.csv": (["gene", *ids], names, values.T),
        "wide.csv": (["sample", "status", *names], map(",".join, zip(ids, status, strict=True)), values),
    }
    for name, (header, labels, rows) in forms.items():
        with (folder / name).open("w") as file:
            print(*header, sep=",", file=file)
            file.writelines(
                f"{label},{','.join(map(repr, row.tolist()))}\n" for label, row in zip(labels, rows, strict=True)
            )
    pd.DataFrame({"sample": ids, "status": status}).to_csv(folder / "sheet.csv", index=False)


def measure(read, *arguments):
    """Seconds and peak bytes. The memory is sampled in a first reading, so that sampling does not slow the second."""
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch():
        while not done.wait(0.002):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    read(*arguments)
    done.set()
    start = time.perf_counter()
    read(*arguments)
    return time.perf_counter() - start, max(sizes) - sizes[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in (("features", 50_000), ("decimals", 4), ("repeats", 3)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder, options.features, options.decimals)
        readings = {
            "pandas.read_csv, tall": (pd.read_csv, folder / "tall.csv"),
            "read_dataset, tall": (read_dataset, folder / "tall.csv", "status", folder / "sheet.csv"),
            "read_dataset, wide": (read_dataset, folder / "wide.csv", "status"),
        }
        baseline = None
        for label, reading in readings.items():
            with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                times, peaks = zip(*(pool.apply(measure, reading) for _ in range(options.repeats)), strict=True)
            baseline = baseline or min(times)
            print(
                f"{label:22} {min(times):6.2f} s  {min(times) / baseline:5.2f} × pandas   "
                f"peak {max(peaks) / 1e6:4.0f} MB  {max(peaks) / (8 * SAMPLES * options.features):5.2f} × the table"
            )
    print("Targets: at most 1.5 × pandas, and under 3 × the table.")


if __name__ == "__main__":
    main()
