import json

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import mcmikit as mk
from mcmikit.bundled import folder

NAMES = ["=1+1", "<b>x</b>", "<script>", "a.b[0]", "PPARδ", "$x$"]


def upload(bench, what, *paths):
    with bench.root.page.expect_file_chooser() as chooser:
        bench.press(f"Upload {what}")
    chooser.value.set_files(paths)


def go_to(bench, title):
    bench.root.get_by_role("tab", name=title).click()


def download(bench, label, to):
    with bench.root.page.expect_download() as arriving:
        bench.press(label)
    arriving.value.save_as(path := to / arriving.value.suggested_filename)
    return path


def test_from_an_upload_to_a_report_and_on_to_new_samples(open_notebook, tmp_path):
    bench, practice = open_notebook("08_your_data").lab(), folder("data_samples") / "practice_messy.csv"
    upload(bench, "data", practice)
    bench.expect_text("Tissue has 2 classes")
    go_to(bench, "2 Look")
    bench.press("Remove 'Pathology score' from the features")
    bench.expect_text("59 samples and 120 features")
    go_to(bench, "3 Select")
    bench.press("Select and judge")
    bench.expect_text("better than chance")
    go_to(bench, "4 Judge")
    bench.root.get_by_label("Permutations").fill("19")
    bench.root.get_by_label("Permutations").press("Enter")
    bench.press("Test")
    bench.expect_text("permutation p = 0.05")

    go_to(bench, "5 Take away")
    report, panel = download(bench, "Report", tmp_path).read_text("utf-8"), download(bench, "Panel", tmp_path)
    selected = mk.analyse(practice, "tissue", to_samples="Pathology score", n_subsamples=2).selected
    assert selected and [each["name"] for each in json.loads(panel.read_bytes())["features"]] == selected
    assert all(f"<td>{name}</td>" in report for name in selected) and "permutation p = 0.05" in report

    go_to(bench, "3 Select")
    bench.choose("Method", "MCMI")
    expect(bench.root).not_to_contain_text("better than chance")
    go_to(bench, "New samples")
    upload(bench, "saved panel", panel)
    upload(bench, "new samples", practice)
    bench.expect_text("probability of tumor")
    assert len(pd.read_csv(download(bench, "Predictions (CSV)", tmp_path))) == 60
    bench.expect_text("set “Repeated ids” to")
    bench.root.locator(".widget-dropdown:visible select").first.select_option(label="rename")
    bench.expect_text("Repeated ids were numbered")


def test_a_file_beyond_the_websocket_limit_arrives_and_its_names_stay_text(open_notebook, tmp_path):
    rng, status = np.random.default_rng(0), np.repeat(["$ill$", "<i>well</i>"], 30)
    table = pd.DataFrame(rng.normal(size=(60, 10_000)), [f"s{at}" for at in range(60)]).add_prefix("gene")
    table[NAMES] = rng.normal(size=(60, 6)) + 2.0 * (status == "$ill$")[:, None]
    table.assign(status=status).to_csv(path := tmp_path / "large.csv", index_label="sample")
    assert path.stat().st_size > 10 << 20

    bench = open_notebook("bench", ["import mcmikit as mk\nmk.Workbench()"]).lab()
    upload(bench, "data", path)
    bench.expect_text("status has 2 classes: $ill$ (30), <i>well</i> (30)")
    expect(bench.root.get_by_role("button", name="$ill$")).to_be_visible()
    go_to(bench, "3 Select")
    bench.choose("Method", "Fisher")
    bench.choose("Features", "6")
    bench.press("Select and judge")
    bench.expect_text("better than chance")
    assert set(NAMES) <= set(bench.root.locator("td:visible").all_inner_texts())
    assert bench.root.locator("option").count() < 200
