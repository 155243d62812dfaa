"""Data in: the sample sets, and a reader for each kind of file that users have."""

from .binary import sheet_names
from .dataset import Dataset
from .read import read_dataset
from .samples import SAMPLES, load_sample
from .sheets import REPEATED
from .source import cell_limit
from .target import arrange, giveaways

__all__ = [
    "REPEATED",
    "SAMPLES",
    "Dataset",
    "arrange",
    "cell_limit",
    "giveaways",
    "load_sample",
    "read_dataset",
    "sheet_names",
]
