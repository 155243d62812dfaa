"""Public data that the project may test on but does not ship. It lies in a folder `shared` beside the checkout."""

from pathlib import Path

import pandas as pd
import pytest

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared_file(name):
    if not (DATA / name).exists():
        pytest.skip(f"../shared/data/{name} is absent")
    return DATA / name


def reference(name):
    """One reference table: its targets, then its features."""
    return pd.read_csv(shared_file(f"reference/{name}.csv.gz"), index_col=0)
