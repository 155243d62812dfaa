"""The public data that the benchmarks run on, from the folder `shared` beside the checkout."""

from pathlib import Path

import pandas as pd

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
_N_TARGETS = {"residential_building": 2, "student_mat": 3, "student_por": 3, "tcm_exogenous": 4, "wheat": 4}
_N_TARGETS |= {"sacurine_age_bmi": 3, "mice_snp": 6, "mice_snp_full": 6, "arabidopsis_cold": 2}

# A third of the sets, by study, was set aside before PanelSelector was designed. A name may end in ":target".
CLASSES = {
    "design": "ALLAML arcene GLIOMA leukemia lung_small madelon mice_snp Prostate_GE sacurine_age_bmi:gender TOX_171",
    "set aside": "colon colon_alon lymphoma nci9 srbct",
}
RESPONSES = {
    "design": "gasoline blog_test_01 blog_test_02 blog_test_03 blog_test_04 blog_test_05 blog_test_06 "
    "sacurine_age_bmi:age sacurine_age_bmi:bmi student_mat:G3 student_por:G3 "
    "tcm_exogenous:y1 tcm_exogenous:y2 tcm_exogenous:y3 tcm_exogenous:y4 wheat",
    "set aside": "arabidopsis_cold:log2_hours blog_test_07 blog_test_08 blog_test_09 blog_test_10 mice_snp:body_weight "
    "mice_snp:hdl rat_lipidomics residential_building:sale_price residential_building:construction_cost",
}


def load(name):
    """The features and one target of a set, without the samples that lack the target."""
    name, _, target = name.partition(":")
    table = pd.read_csv(next(DATA.glob(f"*/{name}.csv.gz")), index_col=0)
    y = table[target or table.columns[0]].dropna()
    X = table.loc[y.index].iloc[:, _N_TARGETS.get(name, 1) + 4 * (name == "residential_building") :]
    return pd.DataFrame(X.to_numpy(), X.index, X.columns), y
