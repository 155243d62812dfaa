"""Controls that several widgets have."""

from typing import Any

import ipywidgets as w

from ..binning import BINNINGS


def binning_controls() -> dict[str, Any]:
    """The controls for the arguments `bins` and `binning`.

    >>> {name: control.value for name, control in binning_controls().items()}
    {'bins': 3, 'binning': 'quantile'}
    """
    bins = w.IntSlider(3, min=2, max=8, description="Bins")
    binning = w.Dropdown(options=list(BINNINGS), value="quantile", description="Binning")
    binning.observe(lambda change: setattr(bins, "disabled", change.new == "sd"), "value")  # "sd" always makes three
    return {"bins": bins, "binning": binning}
