"""Data in: the sample sets, and a reader for each kind of file that users have."""

from .dataset import Dataset
from .samples import SAMPLES, load_sample

__all__ = ["SAMPLES", "Dataset", "load_sample"]
