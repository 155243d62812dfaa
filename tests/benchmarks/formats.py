"""Each reader on 200 samples × 20,000 features, beside a library that only loads the same file's cells."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.io
from timing import milliseconds

import mcmikit as mk

N, P = 200, 20_000
IDS, NAMES = [f"s{at}" for at in range(N)], [f"rs{at}" for at in range(P)]


def files(folder):
    """Writes each file, and yields its path with the peer's way to load it."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(8, 2, (P, N)).round(4), pd.Index(NAMES, name="gene"), IDS)
    dosages = rng.choice(4, (P, N), p=[0.5, 0.3, 0.19, 0.01])

    def calls(*spellings, **columns):
        return pd.concat([pd.DataFrame(columns), pd.DataFrame(np.array(spellings)[dosages], columns=IDS)], axis=1)

    def text(name, table, top="", end="", **options):
        (folder / name).write_text(top + table.to_csv(sep="\t", **options) + end)
        return folder / name, partial(pd.read_csv, sep="\t", skiprows=top.count("\n"))

    yield text("plain.tsv", numbers)
    yield text("exponents.tsv", numbers, float_format="%.6e")
    yield text("gaps.tsv", numbers.mask(dosages == 2), na_rep="NA")
    yield text("counts.tsv", (2**numbers).astype(int))
    yield text("geo.txt", numbers, '!Series_title\t"A"\n!series_matrix_table_begin\n', "!series_matrix_table_end\n")
    yield text("table.gct", numbers.assign(Description="na")[["Description", *IDS]], f"#1.2\n{P}\t{N}\n")
    yield text("letters.tsv", calls("AA", "AG", "GG", "NN", snp=NAMES), index=False)
    site = dict.fromkeys(["alleles", "chrom", "pos", *"abcdefg"], 1) | {"alleles": "A/G"}
    yield text("hapmap.txt", calls("AA", "AG", "GG", "NN", **{"rs#": NAMES}, **site), index=False)
    site = {"#CHROM": 1, "POS": 1, "ID": NAMES, "REF": "A", "ALT": "G", "QUAL": ".", "FILTER": ".", "INFO": "."}
    yield text("calls.vcf", calls("0/0", "0/1", "1/1", "./.", **site, FORMAT="GT"), index=False)
    numbers.to_csv(folder / "plain.csv.gz")
    yield folder / "plain.csv.gz", pd.read_csv
    numbers.to_parquet(folder / "tall.parquet")
    yield folder / "tall.parquet", pd.read_parquet
    numbers.T.to_parquet(folder / "wide.parquet")
    yield folder / "wide.parquet", pd.read_parquet
    scipy.io.savemat(folder / "matrix.mat", {"X": numbers.T.to_numpy()})
    yield folder / "matrix.mat", scipy.io.loadmat
    numbers[:1000].to_excel(folder / "first 1,000.xlsx")
    yield folder / "first 1,000.xlsx", pd.read_excel


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for path, peer in files(Path(folder)):
            ours, theirs = (milliseconds(partial(read, path)) for read in (mk.read_dataset, peer))
            print(f"{path.name:18} {ours:6.0f} ms against {theirs:5.0f}: {ours / theirs:4.1f} times as long")
