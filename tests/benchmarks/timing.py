"""One way to time a call, for all benchmarks."""

import tracemalloc
from time import perf_counter

import numpy as np


def milliseconds(call, budget=0.4):
    """The median time of a call, over as many runs as fit in the budget, after one that warms up."""
    call()
    times = []
    while len(times) < 3 or sum(times) < budget:
        started = perf_counter()
        call()
        times.append(perf_counter() - started)
    return 1000 * float(np.median(times))


def peak_megabytes(call):
    """The most memory that Python and numpy held at once for the call, after one that warms up."""
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def geometric_mean(values):
    return float(np.exp(np.log(np.asarray(values, float)).mean()))
