"""Find a handful of markers among thousands of features, and learn whether to believe them."""

from .datasets import Dataset, load_sample
from .information import discretize, entropy, mutual_info, n_redundant, relevance
from .selection.filters import FilterSelector
from .selection.mcmi import MCMI

__all__ = [
    "MCMI",
    "Dataset",
    "FilterSelector",
    "discretize",
    "entropy",
    "load_sample",
    "mutual_info",
    "n_redundant",
    "relevance",
]
