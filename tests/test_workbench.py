"""The workbench without a browser: what each control outdates, and what it says in place."""

import asyncio
import re

import pytest
from shared_data import shared_file

import mcmikit as mk
from mcmikit.bundled import folder

PRACTICE = folder("data_samples") / "practice_messy.csv"


async def settled(bench):
    for step in (bench.read, bench.look, bench.plot):
        await step
    return bench


async def analysed(bench):
    await settled(bench)
    bench.form.controls["cv"].value, bench.form.controls["n_subsamples"].value = 3, 2
    await bench.select.start()
    return bench.analysis


def test_a_changed_setting_clears_what_it_outdates():
    async def use():
        bench = mk.Workbench(PRACTICE)
        controls, first = bench.form.controls, await analysed(bench)
        assert first.settings.target == "Tissue" and controls["logs"].value == "log"
        assert first.panel.state == mk.analyse(PRACTICE, "Tissue", cv=3, n_subsamples=2).panel.state
        overview, controls["method"].value = bench.overview, "mcmi"
        assert bench.analysis is None and not bench.select.result.value and bench.overview is overview
        assert controls["k"].disabled

        bench.select.start()
        controls["logs"].value = "none"  # while it runs
        assert bench.overview is None and bench.select.state == "idle"
        assert (await settled(bench)).analysis is None and bench.overview.settings.log is False

        bench.form.reading["repeated"].value = "average"
        assert len((await settled(bench)).overview.data.X) == 60 and controls["logs"].value == "none"
        bench.data.choose(folder("data_samples") / "gasoline.csv.gz")
        assert "Choose the target" in (await settled(bench)).look.message.value
        controls["target"].value = "octane"
        assert (await analysed(bench)).panel.state["model"]["kind"] == "pls"
        assert max(len(getattr(control, "options", ())) for control in controls.values()) < 30

    asyncio.run(use())


def test_notes_and_errors_name_controls_and_not_arguments(tmp_path):
    async def use():
        bench = await settled(mk.Workbench(PRACTICE))
        assert "set “Repeated ids” to" in bench.read.result.value
        assert not re.search(r"repeated=|to_samples=| \.samples", bench.read.result.value + bench.tabs.read_notes.value)
        (square := tmp_path / "square.csv").write_text("x,a,b\np,1,2\nq,3,4\n")
        bench.data.choose(square)
        with pytest.raises(Exception, match="orientation="):
            await bench.read
        assert "Set “Samples are” to" in bench.read.message.value

    asyncio.run(use())


def test_a_stopped_permutation_test_gives_no_p_value():
    async def use():
        bench = mk.Workbench(PRACTICE)
        await analysed(bench)
        bench.permute.start()
        while bench.permute.snapshot is None and bench.permute.is_active:
            await asyncio.sleep(0.02)
        bench.permute.stop()
        assert bench.permute.state == "stopped" and bench.analysis.test is None

    asyncio.run(use())


def test_a_file_that_cannot_be_read_gets_a_sentence():
    async def use():
        bench = mk.Workbench("absent.csv")
        with pytest.raises(RuntimeError):
            await bench.read
        assert "There is no file" in bench.read.message.value

    asyncio.run(use())


def test_an_upload_is_whole_or_absent_and_the_script_names_it_alone(monkeypatch):
    async def use():
        bench, content, replies = mk.Workbench(), PRACTICE.read_bytes(), []
        upload, about = bench.data.upload, {"name": "mine.csv", "size": len(content)}
        upload.send = replies.append
        upload._receive(None, about | {"at": 0}, [content[:1000]])
        upload._receive(None, about | {"at": 2000}, [content[2000:]])
        assert replies == [{}, {"error": "a piece was lost"}] and not list(bench._uploads.rglob("*.csv"))
        upload._receive(None, about | {"at": 1000}, [content[1000:]])
        upload._receive(None, {"names": ["mine.csv"]}, [])
        assert "mk.analyse(\n    'mine.csv'," in (await analysed(bench)).script()
        assert "public service" in bench.tabs.children[0].children[0].value

    monkeypatch.setenv("BINDER_LAUNCH_HOST", "any")
    asyncio.run(use())


@pytest.mark.parametrize(
    ("path", "samples", "target", "shape"),
    [
        ("excel/GastricCancer_NMR.xlsx", None, None, (123, 53)),
        ("plink/chr1.bed", "plink/pheno.txt", "FT10", (194, 300)),
        ("geo/GSE285754_series_matrix.txt.gz", None, None, (18, 757)),
        ("gct12_cls/miGCM_expressed.gct", "gct12_cls/miGCM_218.mal.slice.cls", None, (75, 187)),
    ],
)
def test_real_files_reach_a_panel_that_scores_them(path, samples, target, shape):
    path, samples = (name and shared_file(f"user_files/{name}") for name in (path, samples))

    async def use():
        analysis = await analysed(mk.Workbench(path, samples, target))
        assert analysis.overview.data.X.shape == shape
        assert analysis.panel.predict(path).predicted.notna().sum() >= shape[0]

    asyncio.run(use())
