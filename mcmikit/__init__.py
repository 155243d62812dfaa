"""Find a handful of markers among thousands of features, and learn whether to believe them."""

from .datasets import Dataset, load_sample
from .evaluation.comparison import compare
from .evaluation.genes import verify_genes
from .evaluation.held_out import evaluate
from .evaluation.permutations import permutation_test
from .evaluation.subsamples import stability
from .information import discretize, entropy, mutual_info, n_redundant, relevance
from .models import C45
from .selection.filters import FilterSelector
from .selection.mcmi import MCMI

__all__ = [
    "C45",
    "MCMI",
    "Dataset",
    "FilterSelector",
    "compare",
    "discretize",
    "entropy",
    "evaluate",
    "load_sample",
    "mutual_info",
    "n_redundant",
    "permutation_test",
    "relevance",
    "stability",
    "verify_genes",
]
