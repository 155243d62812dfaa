import numpy as np
import pandas as pd
import pytest

from mcmikit.bundled import folder
from mcmikit.datasets import SAMPLES, Dataset, arrange, giveaways, load_sample, read_dataset


@pytest.mark.parametrize("name", ["srbct", "colon_alon", "arabidopsis_cold", "gasoline"])
def test_a_sample_holds_its_files_values_and_credit(name):
    table = pd.read_csv(folder("data_samples") / f"{name}.csv.gz", index_col=0)
    data, targets = load_sample(name), list(SAMPLES[name].targets)
    pd.testing.assert_frame_equal(data.X, table.drop(columns=targets), check_dtype=False)
    pd.testing.assert_series_equal(data.y, table[targets[0]])
    assert list(data.samples) == targets[1:]
    assert SAMPLES[name].credit in repr(data)


def test_mice_are_one_block_of_bytes_with_a_map():
    data = load_sample("mice_snp", "bmi")
    assert (data.X.shape, data.X.to_numpy().dtype, data.y.name) == ((600, 10346), np.int8, "bmi")
    assert np.shares_memory(data.X.to_numpy(), data.X.to_numpy())
    assert data.features.loc["rs6180537_G", "chromosome"] == "7"


def test_loads_share_nothing():
    first = load_sample("gasoline")
    first.X.iloc[0, 0] = first.y.iloc[0] = 0
    second = load_sample("gasoline")
    assert (second.X.iloc[0, 0], second.y.iloc[0]) == (-0.050193, 85.3)


def test_unknown_names_list_the_choices():
    with pytest.raises(ValueError, match="srbct, colon_alon"):
        load_sample("iris")
    with pytest.raises(ValueError, match="octane"):
        load_sample("gasoline", "price")


def test_names_stay_text_in_html():
    data = Dataset(pd.DataFrame({"<i>x": [1]}, ["<i>s"]), pd.Series(["<i>c"], ["<i>s"], name="<i>y"), notes=["<i>n"])
    assert "<i>" not in data._repr_html_()
    assert data._repr_html_().count("&lt;i&gt;") == 5


def test_arrange_changes_the_target_and_not_its_input():
    data = load_sample("arabidopsis_cold")
    first = data.X.columns[0]
    result = arrange(data, first, to_features=["hours"])
    assert (result.y.name, list(result.samples), result.X.columns[-1]) == (first, ["log2_hours"], "hours")
    assert result.features.index.equals(result.X.columns) and first not in result.X
    assert np.shares_memory(result.X.to_numpy(), result.X.to_numpy())
    assert (data.X.shape, data.y.name, list(data.samples), len(data.notes)) == ((52, 154), "hours", ["log2_hours"], 2)
    assert 96 not in arrange(data, leave_out=[96]).y.to_numpy()
    with pytest.raises(ValueError, match="no class 'warm'"):
        arrange(data, leave_out=["warm"])


def test_copies_of_the_target_are_pointed_out_and_chance_is_not():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(40, 3000))).add_prefix("g")
    score = pd.Series(rng.lognormal(size=40))
    leaky = X.assign(logged=np.log(score), doubled=2 * score)
    assert giveaways(leaky, score) == giveaways(leaky, score > 1) == ["logged", "doubled"]
    assert giveaways(X, score) == giveaways(X[:8], pd.Series(list("aaaabbbb"))) == []


def test_the_practice_file_reads_as_the_set_it_came_from():
    data, clean = read_dataset(folder("data_samples") / "practice_messy.csv", "tissue"), load_sample("colon_alon")
    assert data.X.index.tolist() == [name for name in clean.X.index if name not in ("S7", "S20", "S33")]
    pd.testing.assert_series_equal(data.y, clean.y[data.X.index].rename("Tissue"))
    shared = data.X.columns.intersection(clean.X.columns)
    assert (len(shared), data.X.isna().sum().sum(), list(data.samples)) == (120, 9, ["No.", "Batch"])
    pd.testing.assert_frame_equal(data.X[shared], clean.X.loc[data.X.index, shared].mask(data.X[shared].isna()))
    assert any(note.startswith("'Pathology score': each alone gives") for note in data.notes)
