"""Measurements as their field prepares them: checked against QC samples, normalised and logged."""

from .quality import apply_qc, qc_mask, qc_samples
from .transformer import Prepare, logs_advised

__all__ = ["Prepare", "apply_qc", "logs_advised", "qc_mask", "qc_samples"]
