"""Charts of held-out scores and of the other evidence for a panel."""

from base64 import b64encode
from typing import Any

import altair as alt
import pandas as pd

from .theme import BLUE, GREY, RED, WIDTH, themed, to_png

SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-left"]


def to_img(chart: Any) -> str:
    """The chart as an HTML image that needs no script and no network."""
    png = to_png(chart, background="transparent")
    width = int.from_bytes(png[16:20]) // 2
    return f'<img alt="chart" width="{width}" src="data:image/png;base64,{b64encode(png).decode()}">'


def interval_chart(intervals: pd.DataFrame, score: str) -> Any:
    """`intervals` has a row for each `model`, with its `value`, `low`, `high` and `baseline`."""
    base = alt.Chart(intervals).encode(alt.Y("model:N", sort=None, title="Model"))
    x = alt.X("value:Q", title=f"Held-out {score}, with its 95% interval", scale=alt.Scale(zero=False, padding=20))
    guess = alt.Chart(intervals.head(1)).encode(x="baseline:Q")
    layers = (
        base.mark_point(filled=True, size=90, opacity=1).encode(x),
        base.mark_rule(color=BLUE, strokeWidth=2).encode(x="low:Q", x2="high:Q"),
        guess.mark_rule(strokeDash=[4, 3]),
        guess.mark_text(text="guessing", y=-8),
    )
    return themed(alt.layer(*layers).properties(height=alt.Step(26)))


def curve_rows(curves: pd.DataFrame) -> pd.DataFrame:
    """`Comparison.curves`, with each list of features as text to hover over."""
    names = [", ".join(map(str, each[:12])) + ", …" * (len(each) > 12) for each in curves["features"]]
    return curves.drop(columns="size").assign(
        features=names, method=curves["method"].astype(str), own_size=curves["size"].isna()
    )


def curve_chart(curves: pd.DataFrame, score: str, title: str, with_quality: bool = True) -> Any:
    """A score against the number of features, one panel a model. A method that chose its own size is a large point."""
    rows, models = curve_rows(curves), curves["model"].unique().tolist()
    return curve_panels(rows, rows["method"].unique().tolist(), models, score, title, with_quality)


def curve_panels(data: Any, methods: list[str], models: list[str], score: str, title: str, with_quality: bool) -> Any:
    """`data` holds `curve_rows`, as a table or as the named data of a live chart."""

    def panel(model: str, field: str, y_title: str, heading: str) -> Any:
        base = alt.Chart().transform_filter(alt.FieldEqualPredicate(field="model", equal=model))
        base = base.encode(
            alt.X("n_features:Q", title="Number of features", axis=alt.Axis(tickMinStep=1)),
            alt.Y(f"{field}:Q", title=y_title, scale=alt.Scale(zero=False)),
            alt.Color("method:N", title="Method", scale=alt.Scale(domain=methods)),
        )
        points = base.mark_point(filled=True, opacity=1).encode(
            alt.Shape("method:N", title="Method", scale=alt.Scale(domain=methods, range=SHAPES)),
            size=alt.condition("datum.own_size", alt.value(220), alt.value(45)),
            tooltip=[
                "method:N",
                alt.Tooltip("n_features:Q", format=".3~r"),
                alt.Tooltip(f"{field}:Q", format=".3f"),
                "features:N",
            ],
        )
        return alt.layer(base.mark_line(), points).properties(title=heading, width=WIDTH // 2 - 110, height=170)

    panels = [panel(model, score, f"Held-out {title}", str(model)) for model in models]
    if with_quality:
        panels += [
            panel(models[0], "rel", "Rel (share of attainable bits)", "Relevance, on the training samples"),
            panel(models[0], "nrf", "NRF (features)", "Redundancy, on the training samples"),
        ]
    return themed(alt.concat(*panels, data=data, columns=2))


def null_chart(null: Any, observed: float, score: str) -> Any:
    """`null` has the `score` of each shuffled target."""
    x = alt.X("score:Q", bin=alt.Bin(maxbins=24), title=f"Held-out {score}", scale=alt.Scale(zero=False, padding=30))
    bars = (
        alt.Chart(null)
        .mark_bar(color=GREY)
        .encode(x.axis(tickCount=8), alt.Y("count():Q", title="Shuffled targets (count)"))
    )
    true = alt.Chart(pd.DataFrame({"score": [observed]})).encode(x="score:Q")
    marks = true.mark_rule(color=RED, strokeWidth=2), true.mark_text(text="true target", y=-8, color=RED)
    return themed(alt.layer(bars, *marks).properties(height=170))


def frequency_chart(frequency: pd.DataFrame) -> Any:
    """`frequency` has a row for each `feature`."""
    x = alt.X("frequency:Q", title="Share of subsamples that selected it", scale=alt.Scale(domain=[0, 1]))
    bars = alt.Chart(frequency.astype({"feature": str})).mark_bar()
    return themed(
        bars.encode(x.axis(format="%"), alt.Y("feature:N", sort=None, title="Feature")).properties(height=alt.Step(17))
    )
