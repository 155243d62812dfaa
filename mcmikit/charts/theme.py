"""One look for every chart, and pictures of charts that need no network."""

from threading import RLock
from typing import Any

import altair as alt
import vl_convert

# Okabe and Ito's palette, which colour-blind readers can tell apart. Grey stands in for its black.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#f0e442",
)  # fmt: skip
GREY = "#999999"
PALETTE = [BLUE, ORANGE, GREEN, PURPLE, SKY, RED, GREY, YELLOW]
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left"]
INK = "#444444"  # for pictures, which have a white ground; a live chart swaps it for the page's text colour
WIDTH = 720  # the widest that a row of panels should be, so that it fits a laptop unscaled
REL = "Rel (share of all features' bits)"

_FAINT = "#88888833"
_LABELS = {"labelColor": INK, "titleColor": INK, "labelFontSize": 12, "titleFontSize": 12}
_CONFIG = {
    "background": "transparent",
    "font": "Helvetica, Arial, Liberation Sans, sans-serif",
    "view": {"continuousWidth": 420, "continuousHeight": 240, "stroke": None, "fill": "transparent"},
    "axis": {**_LABELS, "domainColor": GREY, "tickColor": GREY, "gridColor": _FAINT},
    "legend": {**_LABELS, "labelLimit": 260, "symbolBaseStrokeColor": GREY, "symbolBaseFillColor": "transparent"},
    "header": _LABELS,
    "title": {"color": INK, "subtitleColor": INK, "fontSize": 13, "anchor": "start", "frame": "group"},
    "mark": {"color": BLUE},
    "text": {"color": INK, "fontSize": 12},
    "rule": {"color": INK},
    "range": {"category": PALETTE, "heatmap": {"scheme": "viridis"}, "ramp": {"scheme": "viridis"}},
}
_row_limit = RLock()  # Altair's limit is global, so one thread at a time lifts it and puts it back


class _Themed:
    """Mixed into Altair's charts. The look is added on the way out, so that themed charts can still be combined."""

    def to_dict(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        with _row_limit, alt.data_transformers.enable("default", max_rows=None):
            spec = super().to_dict(*args, **kwargs)  # type: ignore[misc]
        if "$schema" in spec:  # the outermost chart, whose own settings win
            own = {} if self.config is alt.Undefined else spec["config"]  # type: ignore[attr-defined]
            spec["config"] = alt.utils.update_nested(_CONFIG, own, copy=True)
        return spec

    def _repr_mimebundle_(self, *args: Any, **kwargs: Any) -> Any:
        # PNG, because JupyterLab hides the SVG pictures of a notebook that the reader has not yet run.
        png, width = page_picture(self)
        return {"image/png": png, "text/plain": "<chart>"}, {"image/png": {"width": width}}

    def __add__(self, other: Any) -> Any:
        return themed(super().__add__(other))  # type: ignore[misc]

    def __and__(self, other: Any) -> Any:
        return themed(super().__and__(other))  # type: ignore[misc]

    def __or__(self, other: Any) -> Any:
        return themed(super().__or__(other))  # type: ignore[misc]


_KINDS = (alt.Chart, alt.LayerChart, alt.HConcatChart, alt.VConcatChart, alt.ConcatChart, alt.FacetChart)
_THEMED = {kind: type(kind.__name__, (_Themed, kind), {}) for kind in (*_KINDS, alt.RepeatChart)}


def themed(chart: Any) -> Any:
    """A copy of an Altair chart that has our look, takes any number of rows, and shows itself as a picture.

    It is still an Altair chart, and Altair's global settings stay as they were.

    >>> chart = themed(alt.Chart(alt.sequence(0, 3, as_="x")).mark_point().encode(x="x:Q"))
    >>> (chart | chart).properties(title="Twice").to_dict()["config"]["mark"]
    {'color': '#0072b2'}
    """
    copy = chart.copy(deep=False)
    object.__setattr__(copy, "__class__", _THEMED.get(type(chart), type(chart)))
    return copy


def to_svg(chart: Any) -> str:
    """The chart as the text of an SVG file.

    >>> to_svg(alt.Chart().mark_point())[:4]
    '<svg'
    """
    return vl_convert.vegalite_to_svg(themed(chart).to_dict() | {"background": "white"})


def to_png(chart: Any, scale: float = 2) -> bytes:
    """The chart as the bytes of a PNG file, with `scale` pixels for each of the chart's.

    >>> to_png(alt.Chart().mark_point())[1:4]
    b'PNG'
    """
    return vl_convert.vegalite_to_png(themed(chart).to_dict() | {"background": "white"}, scale=scale)


def page_picture(chart: Any) -> tuple[bytes, int]:
    """A sharp PNG, and the width at which to show it. No ink suits both themes, so it keeps its white ground."""
    png = to_png(chart)
    return png, int.from_bytes(png[16:20]) // 2  # the header holds the width, which `to_png` doubled
