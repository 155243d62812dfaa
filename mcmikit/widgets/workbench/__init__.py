"""From a user's own file to a report, with no code. The statistics are in `mcmikit.report`."""

from .bench import Workbench

__all__ = ["Workbench"]
