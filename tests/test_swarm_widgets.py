"""The swarm lab and its neighbours, without a browser."""

import asyncio

import numpy as np
import pandas as pd
import pytest

from mcmikit.widgets.live_chart import Click
from mcmikit.widgets.swarm_basics import DominanceLab
from mcmikit.widgets.swarm_lab import SwarmLab

X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 12))).add_prefix("<b>")
y = 2 * X["<b>3"] - X["<b>5"] + np.random.default_rng(1).normal(0, 0.3, 30)


async def run(lab, **values):
    for name, value in {"n_iterations": 20, **values}.items():
        lab.job.controls[name].value = value
    await lab.job.start()


def click(lab, x, y=1.0, datum=None):
    content = vars(Click("swarm", x, y, datum))
    lab.chart._handle_custom_msg(content, [])


@pytest.mark.parametrize(
    "values",
    [
        {"c1_start": 0.1 + 0.2, "threshold": 0.8, "archive_size": 3},
        {"search": "mopso", "inertia_end": 0.7, "data": "gasoline", "prefilter": "mrmr_f"},
        {"search": "nsga2", "prefilter": "", "polish": True, "random_state": 4},
    ],
)
def test_the_call_repeats_the_run_on_show(values):
    async def session():
        await run(lab := SwarmLab(X, y), **values)
        return lab

    lab, names = asyncio.run(session()), {"X": X, "y": y}
    exec(lab.call, names)
    np.testing.assert_allclose(pd.DataFrame(lab.chart.rows("front")), names["fitted"].front_[["n_features", "rmse"]])


def test_pins_and_clicks():
    async def session():
        lab = SwarmLab(X, y)
        lab.pin()
        assert "no run to pin" in lab.job.message.value
        await run(lab, prefilter="")
        front = lab.chart.rows("front")
        click(lab, 1.1)
        assert "&lt;b&gt;3" in lab.details.value and lab.chart.rows("ring") == front[:1]
        errors = pd.DataFrame(lab.chart.rows("predictions")).eval("observed - predicted")
        assert np.sqrt((errors**2).mean()) == pytest.approx(front[0]["rmse"])

        for _ in range(5):
            lab.pin()
        await run(lab, threshold=0.1)
        assert {row["pin"] for row in lab.chart.rows("pins")} == {2, 3, 4, 5}
        click(lab, 2, datum={"pin": 3})
        assert "Pin 3: 2 features" in lab.details.value and lab.chart.rows("ring") == front[1:2]
        await run(lab, data="gasoline")
        assert lab.chart.rows("pins") == []

    asyncio.run(session())


def test_the_plane_can_be_emptied_and_filled():
    async def session():
        await (lab := DominanceLab()).job.start()
        for x, error in [(2.2, 3.0), (1.9, 2.52), (4, 2.5), (6, 1.0), (40, 1.0)]:
            click(lab, x, error)
        await lab.job
        return [(row["size"], row["rmse"]) for row in lab.chart.rows("points") if row["kind"] == "on the front"]

    assert asyncio.run(session()) == [(2, 2.5), (6, 1.0)]
