"""Charts of MCMOPSO's two phases, and of the experiments on its fronts."""

from typing import Any

import altair as alt
import pandas as pd

from .evidence import SHAPES
from .theme import BLUE, GREY, ORANGE, themed

UNIT = "units of the target"
NAMES = {"cmopso": "CMOPSO", "mopso": "MOPSO", "nsga2": "NSGA-II"}


def _size(field: str, title: str = "Number of features") -> Any:
    return alt.X(f"{field}:Q", title=title).axis(tickMinStep=1, format="d")


def front_chart(front: pd.DataFrame, chosen: int | None = None, unit: str = UNIT) -> Any:
    """Search RMSE against size, for `MCMOPSO.front_` or `.curve_`. A ring marks the `chosen` size.

    >>> len(front_chart(pd.DataFrame({"n_features": [1, 2], "rmse": [0.5, 0.2]}), 2).layer)
    3
    """
    y = alt.Y("rmse:Q", title=f"Search RMSE ({unit})").scale(zero=False, padding=14)
    base = alt.Chart(front[["n_features", "rmse"]]).encode(_size("n_features"), y)
    ring = base.transform_filter(alt.datum.n_features == (chosen or 0))
    marks = ring.mark_point(size=260, color=ORANGE, opacity=1), ring.mark_text(text="chosen", dy=-20)
    return themed(alt.layer(base.mark_line(point=True), *marks).properties(height=220))


def predictions_chart(predictions: Any, unit: str = UNIT) -> Any:
    """`predictions` has `observed` and `predicted`, from the folds of the search. The diagonal is a perfect fit.

    >>> len(predictions_chart(pd.DataFrame({"observed": [1, 2], "predicted": [1.5, 2]})).layer)
    2
    """
    base = alt.Chart(predictions).encode(alt.X("observed:Q", title=f"Observed ({unit})").scale(zero=False))
    y = alt.Y("predicted:Q", title=["Predicted in the search's folds", f"({unit})"]).scale(zero=False)
    layers = base.mark_circle(size=45, opacity=0.7).encode(y), base.mark_line(color=GREY).encode(y="observed:Q")
    return themed(alt.layer(*layers).properties(width=240, height=240))


def search_curves(curves: pd.DataFrame, unit: str = UNIT) -> Any:
    """`SearchComparison.curves`. A point is hollow if only some of the runs found a subset so small."""
    most = curves.groupby("search")["n_runs"].transform("max")
    rows = curves.assign(search=curves["search"].map(NAMES), is_whole=curves["n_runs"] == most)
    rows, names = rows.eval("low = rmse - sd\nhigh = rmse + sd"), rows["search"].unique().tolist()
    colour = alt.Color("search:N", title="Search").scale(domain=names)
    base = alt.Chart(rows).encode(
        alt.X("size:O", title="Number of features, at most").axis(labelAngle=0), alt.XOffset("search:N"), colour
    )
    y = alt.Y("rmse:Q", title=["Search RMSE, mean ± SD", f"({unit})"]).scale(zero=False)
    points = base.mark_point(size=45, opacity=1, filled=False).encode(
        y,
        alt.Shape("search:N", title="Search").scale(domain=names, range=SHAPES),
        alt.Fill("search:N", legend=None).scale(domain=names),
        fillOpacity=alt.condition("datum.is_whole", alt.value(1), alt.value(0)),
    )
    title = alt.Title("The searches at each size", subtitle="Hollow: only some runs found a subset so small")
    bars = base.mark_rule().encode(y="low:Q", y2="high:Q")
    return themed(alt.layer(points, bars).properties(width=520, height=230, title=title))


def timing_chart(timing: pd.DataFrame) -> Any:
    """`timing` has the `seconds` and their `sd` for each `data` set and `search`."""
    rows = timing.assign(search=timing["search"].map(NAMES)).eval("low = seconds - sd\nhigh = seconds + sd")
    base = alt.Chart(rows).encode(alt.Y("data:N", title="Data set", sort=None), alt.YOffset("search:N"))
    x = alt.X("seconds:Q", title="Time for one run, mean ± SD (seconds)")
    bars = base.mark_bar().encode(x, alt.Color("search:N", title="Search"))
    return themed((bars + base.mark_rule().encode(x="low:Q", x2="high:Q")).properties(height=alt.Step(16)))


def held_out_curves(scores: pd.DataFrame, baseline: float, unit: str = UNIT) -> Any:
    """`HeldOutFront.scores`, with `size` as a column. A missing value leaves a gap."""
    kinds = {"held_out_rmse": "Held-out RMSE, with 95% interval", "search_rmse": "Search RMSE"}
    x, names = _size("size", "Number of features, at most"), list(kinds.values())
    lines = alt.Chart(scores.rename(columns=kinds).melt("size", names, "kind", "rmse")).encode(
        x,
        alt.Y("rmse:Q", title=f"RMSE ({unit})"),
        alt.Color("kind:N", title=None).scale(domain=names, range=[BLUE, ORANGE]),
    )
    guess = alt.Chart(pd.DataFrame({"rmse": [baseline]})).encode(y="rmse:Q")
    layers = (
        lines.mark_line(),
        lines.mark_point(filled=True, size=50, opacity=1).encode(alt.Shape("kind:N", title=None).scale(domain=names)),
        alt.Chart(scores).mark_area(opacity=0.2).encode(x, y="low:Q", y2="high:Q"),
        guess.mark_rule(strokeDash=[4, 3]),
        guess.mark_text(text="guessing the mean", align="left", dx=6, x="width"),
    )
    return themed(alt.layer(*layers).configure_legend(orient="top").properties(height=220))
