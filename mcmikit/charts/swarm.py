"""Charts of dominance, of a swarm in flight, and the panels of the swarm lab."""

from collections.abc import Callable
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from ..search import CMOPSO, MOPSO
from .fronts import UNIT, predictions_chart
from .theme import BLUE, GREY, ORANGE, RED, themed

_CELLS = 30  # along each side of the landscape
_ROUND = [1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000, 2000]


def dominance(most_features: int, most_error: float) -> Any:
    """Live data: `points` with `size`, `rmse` and `kind`; `stairs` with the corners of the dominated area.

    >>> len(dominance(12, 5).layer)
    2
    """
    x = alt.X("size:Q", title="Number of features").scale(domain=[0, most_features]).axis(tickMinStep=1)
    y = alt.Y("rmse:Q", title=f"Search RMSE ({UNIT})", stack=None).scale(domain=[0, most_error])
    kinds = ["on the front", "dominated"]
    shade = alt.Chart(alt.NamedData("stairs")).mark_area(interpolate="step-after", opacity=0.15)
    points = alt.Chart(alt.NamedData("points")).mark_point(filled=True, size=160, opacity=1)
    points = points.encode(
        x,
        y,
        alt.Color("kind:N", title="Subset").scale(domain=kinds, range=[BLUE, ORANGE]),
        alt.Shape("kind:N", title="Subset").scale(domain=kinds, range=["circle", "diamond"]),
    )
    return themed(alt.layer(shade.encode(x, y, y2=alt.datum(most_error)), points, width=440, height=260))


def flock(height: Callable[[np.ndarray], np.ndarray]) -> Any:
    """A landscape on the unit square. Live data: `particles` (`x`, `y`, `x2`, `y2`), `leader`, and `descent`.

    >>> len(flock(lambda positions: positions.sum(axis=1)).hconcat)
    2
    """
    corners = np.indices((_CELLS, _CELLS)).reshape(2, -1).T / _CELLS
    cells = pd.DataFrame(np.c_[corners, corners + 1 / _CELLS], columns=["x", "y", "x2", "y2"])
    cells["height"] = height(corners + 0.5 / _CELLS)
    at = [
        axis(f"{name}:Q", title=f"Position along {name} (0 to 1)").scale(domain=[0, 1]).axis(grid=False, tickCount=5)
        for axis, name in ((alt.X, "x"), (alt.Y, "y"))
    ]
    shades = alt.Scale(scheme="viridis", domain=[0, float(np.quantile(cells["height"], 0.8))], clamp=True)
    ground = alt.Chart(cells.round(3)).mark_rect(x2Offset=0.7, y2Offset=-0.7, aria=False)  # overlap, or seams show
    particles = alt.Chart(alt.NamedData("particles")).encode(*at)
    above = alt.layer(
        ground.encode(*at, alt.Color("height:Q", title="Height", scale=shades), x2="x2", y2="y2"),
        particles.mark_rule(color=ORANGE, strokeWidth=1.5).encode(x2="x2:Q", y2="y2:Q"),
        particles.mark_circle(color=ORANGE, size=60, opacity=1, stroke="black", strokeWidth=0.7),
        alt.Chart(alt.NamedData("leader")).mark_point(color="white", size=320, strokeWidth=3, opacity=1).encode(*at),
    )
    descent = alt.Chart(alt.NamedData("descent"), width=230, height=280, title="The best place so far").mark_line()
    descent = descent.encode(
        alt.X("iteration:Q", title="Iteration").axis(labelExpr="datum.value % 1 ? '' : datum.value"),
        alt.Y("height:Q", title="Height (no unit)"),
    )
    return themed(above.properties(width=280, height=280, title="From above; the ring is the leader") | descent)


def schedules() -> Any:
    """The MCMOPSO paper's Figures 2 and 3, with plain MOPSO and with c₂ as Equation 12 prints it.

    >>> len(schedules().hconcat)
    3
    """
    done, kinds = np.linspace(0, 1, 31), ["CMOPSO", "MOPSO", "Equation 12 as printed"]
    titles = ["Inertia w", "Pull to own best, c1", "Pull to the leader, c2"]
    lines = [dict(zip(kinds, pair, strict=False)) for pair in zip(CMOPSO.at(done), MOPSO.at(done), strict=True)]
    lines[2][kinds[2]] = 2 * CMOPSO.at(0)[2] - CMOPSO.at(done)[2]
    panels = [
        alt.Chart(pd.DataFrame(values).assign(iteration=done * 300).melt("iteration"), title=title)
        .mark_line()
        .encode(
            alt.X("iteration:Q", title="Iteration"),
            alt.Y("value:Q", title="Weight (no unit)"),
            alt.Color("variable:N", title=None).scale(domain=kinds, range=[BLUE, ORANGE, RED]),
            alt.StrokeDash("variable:N", title=None).scale(domain=kinds),
        )
        .properties(width=175, height=170)
        for title, values in zip(titles, lines, strict=True)
    ]
    return themed(alt.hconcat(*panels).configure_legend(orient="top"))


def dashboard() -> Any:
    """The swarm lab. Its parameters hold the axes still while the data move.

    >>> [param.name for param in dashboard().params]
    ['low', 'high', 'candidates', 'budget']
    """

    def named(name: str) -> alt.Chart:
        return alt.Chart(alt.NamedData(name))

    low, high, candidates, budget = (
        alt.param(name, value=value) for name, value in [("low", 0.1), ("high", 1), ("candidates", 10), ("budget", 1)]
    )
    sizes = alt.Scale(type="log", domain=[1, candidates], nice=False, padding=10)
    errors = alt.Scale(type="log", domain=[low, high], nice=False, clamp=True)
    x = alt.X("size:Q", title="Number of features", scale=sizes).axis(values=_ROUND, format="d")
    y = alt.Y("rmse:Q", title=f"Search RMSE ({UNIT})", scale=errors).axis(format="~r", tickCount=5)
    colour = alt.Color("colour:N", scale=None)
    tips = [alt.Tooltip("size:Q", title="Features"), alt.Tooltip("rmse:Q", title="Search RMSE", format=".4~r")]
    pins, front = named("pins").encode(x, y, colour), named("front").encode(x, y)
    swarm = alt.layer(
        named("particles").mark_circle(color=GREY, size=28, opacity=0.6, aria=False).encode(x, y),
        pins.mark_line(interpolate="step-after", strokeWidth=1.5).encode(detail="pin:N"),
        pins.mark_square(size=60, opacity=1, cursor="pointer").encode(tooltip=tips),
        front.mark_line(interpolate="step-after"),
        named("ring").mark_point(color=RED, size=300, strokeWidth=2, opacity=1).encode(x, y),
        front.mark_circle(size=80, opacity=1, cursor="pointer").encode(tooltip=tips),
    ).properties(name="swarm", width=400, height=210, title="The swarm (grey) and its front (blue): click a point")

    tried = alt.X("tried:Q", title="Subsets tried").scale(domain=[0, budget], nice=False).axis(format=",d", tickCount=4)
    lowest = y.title("Lowest search RMSE (same units)").scale(type="log", domainMin=low, nice=False, clamp=True)
    convergence = alt.layer(
        named("pinned_history").mark_line(strokeWidth=1.5).encode(tried, lowest, colour, detail="pin:N"),
        named("history").mark_line().encode(tried, lowest),
    ).properties(width=220, height=210, title="Convergence")

    usage = named("usage").mark_rule(strokeWidth=2.5, color=BLUE, aria=False)
    usage = usage.encode(
        alt.X("rank:Q", title="Candidate feature (rank)").scale(domain=[0, candidates], nice=False).axis(grid=False),
        alt.Y("share:Q", title="Share of particles").scale(domain=[0, 1]).axis(format="%"),
        y2=alt.datum(0),
        tooltip=[alt.Tooltip("feature:N", title="Feature"), alt.Tooltip("share:Q", title="In use", format=".0%")],
    ).properties(width=400, height=130, title="How often each feature is in use")
    fit = predictions_chart(alt.NamedData("predictions"), "Observed (target's units)", "Predicted (same units)")
    fit = fit.properties(width=220, height=130, title="The ringed subset, in the search's folds")
    panels = alt.concat(swarm, convergence, usage, fit, columns=2, spacing=14).resolve_scale(color="independent")
    return themed(panels.add_params(low, high, candidates, budget))
