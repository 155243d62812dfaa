"""Charts of entropy, bins and subsets. `data` is a DataFrame, or an `alt.NamedData` that a live chart fills."""

from typing import Any

import altair as alt

from .theme import ORANGE, REL, themed


def _bars(data: Any, name: str, most: float, title: str) -> alt.Chart:
    """One bar for each row, in the order of the column `order`."""
    return alt.Chart(data, width=420, height=alt.Step(26)).encode(
        alt.X("bits:Q", title=title, scale=alt.Scale(domain=[0, most])),
        alt.Y(f"{name}:N", title=name.capitalize(), sort=alt.SortField("order"), axis=alt.Axis(labelLimit=300)),
    )


def quantities(data: Any) -> alt.LayerChart:
    """Amounts of information up to one bit, from the columns `quantity`, `bits` and `order`.

    >>> len(quantities(alt.NamedData("amounts")).layer)
    2
    """
    bars = _bars(data, "quantity", 1, "Information (bits)")
    return themed(bars.mark_bar() + bars.mark_text(align="left", dx=5).encode(alt.Text("bits:Q", format=".3f")))


def bins(data: Any, value_title: str) -> alt.VConcatChart:
    """A feature's values above what is left of them after binning, from the columns `value`, `bin` and `group`.

    >>> len(bins(alt.NamedData("samples"), "Intensity").vconcat)
    2
    """
    samples = alt.Chart(data, width=560, height=alt.Step(40)).encode(alt.Y("group:N", title="Class"))
    values = samples.mark_tick(thickness=2, size=26, opacity=1).encode(
        alt.X("value:Q", title=value_title), alt.Color("bin:N", title="Bin")
    )
    counts = samples.mark_text(fontSize=16).encode(
        alt.X("bin:O", title="Bin (0 is the lowest)").axis(labelAngle=0), text="count():Q"
    )
    return themed(
        values.properties(title="What was measured: one tick a sample")
        & counts.properties(title="What information sees: samples in each bin")
    )


def subset(members: Any, relevance: Any) -> alt.VConcatChart:
    """A subset's Rel (column `rel`), above what each member adds to the rest (`feature`, `bits`, `order`).

    >>> len(subset(alt.NamedData("members"), alt.NamedData("relevance")).vconcat)
    2
    """
    gauge = alt.Chart(relevance, width=420, height=24).mark_bar(color=ORANGE, size=20)
    gauge = gauge.encode(alt.X("rel:Q", title=REL).scale(domain=[0, 1]))
    bars = _bars(members, "feature", 0.5, "What the feature adds to the other ticked ones (bits)")
    bars = bars.transform_calculate(words="datum.bits > 0 ? format(datum.bits, '.3f') : 'redundant'")
    return themed(gauge & (bars.mark_bar() + bars.mark_text(align="left", dx=5).encode(text="words:N")))
