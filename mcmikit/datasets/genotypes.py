"""PLINK, VCF and HapMap. Each genotype becomes a dosage: how many copies of one allele the sample has."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd

from .assemble import assemble
from .dataset import Dataset
from .delimited import read_grid
from .grid import describe
from .layout import from_columns
from .source import Source

_ABSENT = 255
_FAMILY = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_IUPAC = {"R": "AG", "Y": "CT", "S": "CG", "W": "AT", "K": "GT", "M": "AC", "0": "+-"}
# Each byte of a .bed holds four genotypes, lowest bits first: 0 two copies of allele 1, 1 missing, 2 one, 3 none.
_BED_BYTE = np.array([2, _ABSENT, 1, 0], np.uint8)[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3]


def read_bed(source: Source) -> Dataset:
    bed, family, snps = source.sibling(".bed"), _six_columns(source, ".fam"), _six_columns(source, ".bim")
    source.check(len(family) * len(snps))
    stride = (len(family) + 3) // 4
    with bed.open() as file:
        magic, packed = file.read(3), np.frombuffer(file.read(stride * len(snps) + 1), np.uint8)
    if magic != b"\x6c\x1b\x01":
        raise ValueError(f"{bed.name} is no SNP-major PLINK 1 file. Write it again with plink --make-bed.")
    if len(packed) != stride * len(snps):
        raise ValueError(f"{bed.name} is truncated, or does not belong to this .bim and .fam. Copy all three again.")
    codes = _BED_BYTE[packed].reshape(len(snps), -1)[:, : len(family)]
    sites = [(name, chromosome, position, *alleles) for chromosome, name, _, position, *alleles in snps]
    ids, sheet = _family(family)
    data = _dosages(codes, ids, sites, ["counted allele", "other allele"], "the first allele in the .bim file")
    data.samples = sheet.set_axis(data.X.index)
    return data


def read_raw(source: Source) -> Dataset:
    """The output of plink --recode A, in which a column's name is the SNP's, then the counted allele."""
    grid = read_grid(source.lines(), source, typed=6)
    if [name.upper() for name in grid.header[:6]] != _FAMILY:
        raise ValueError("its header does not fit its rows. Write it again with plink --recode A.")
    ids, sheet = _family(list(zip(*(grid.text(at) for at in range(6)), strict=True)))
    parts = [re.fullmatch(r"(.+)_(?!HET$)([^_(]+)(\(/.*\))?", name) for name in grid.header[6:]]
    names = [part[1] if part else name for part, name in zip(parts, grid.header[6:], strict=True)]
    grid.header, grid.values, grid.typed = ids, grid.values[:, 6:].T, {}
    data = from_columns(grid, names, range(len(ids)), [], sheet)
    data.features["counted allele"] = [part[2] if part else None for part in parts]
    if np.isin(data.X, (0, 1, 2)).all():
        data.X = data.X.astype(np.int8)
    return data


def read_vcf(source: Source) -> Dataset:
    codes, sites = bytearray(), []
    rows = _rows(source, "#CHROM", 9)
    ids = next(rows)[9:]
    for chromosome, position, name, reference, alternative, _, passed, _, layout, *calls in rows:
        # The format puts GT first wherever it is present.
        has_calls = layout.partition(":")[0] == "GT"
        codes += bytes([_vcf_dosage(call.partition(":")[0]) if has_calls else _ABSENT for call in calls])
        sites.append((name, chromosome, position, reference, alternative, passed))
    data = _dosages(codes, ids, sites, ["reference", "alternative", "filter"], "any alternative allele")
    if several := sum("," in site[4] for site in sites):
        data.notes.append(f"{several:,} sites have several alternative alleles, which were counted together.")
    if failed := sum(site[5] not in ("PASS", ".") for site in sites):
        data.notes.append(f"{failed:,} sites failed the file's own filters and were kept. See .features['filter'].")
    return data


def read_hapmap(source: Source) -> Dataset:
    codes, sites = bytearray(), []
    rows = _rows(source, r"\W*rs\W+alleles", 11)
    ids = next(rows)[11:]
    for row in rows:
        listed = row[1].split("/")
        letters = {call: _letters(call, "-" in listed) for call in set(row[11:])}
        seen = sorted(set("".join(letters.values())))
        first = listed[0] if listed[0] in seen or not seen or set(seen) <= set(listed) else seen[0]
        dosage = {call: 2 - pair.count(first) if pair else _ABSENT for call, pair in letters.items()}
        codes += bytes(map(dosage.__getitem__, row[11:]))
        sites.append((row[0], row[2], row[3], row[1], first))
    return _dosages(codes, ids, sites, ["alleles", "reference"], "any allele but the reference, which is listed first")


@lru_cache(1024)
def _vcf_dosage(call: str) -> int:
    if not re.fullmatch(r"[/|]?((\d+|\.)([/|](\d+|\.)){0,99})?", call):
        raise ValueError(f"{call[:20]!r} is no genotype. VCF writes one as 0/1, or ./. if it is missing.")
    return _ABSENT if "." in call or not call else sum(int(allele) > 0 for allele in re.findall(r"\d+", call))


@lru_cache(1024)
def _letters(call: str, has_deletion: bool) -> str:
    """A HapMap call as two letters, or as none if it is missing."""
    pair = re.sub("[/|:]", "", call.upper())
    pair = _IUPAC.get(pair, pair * 2) if len(pair) == 1 else pair
    if not pair or re.fullmatch(".?[NXZ?.].?|00", pair) or ("-" in pair and not has_deletion):
        return ""
    if not re.fullmatch("[ACGTBDI+-]{2}", pair):
        raise ValueError(f"{call[:20]!r} is no genotype. HapMap writes one as AG or R, or NN if it is missing.")
    return pair


def _rows(source: Source, header: str, fixed: int) -> Iterator[list[str]]:
    """The header and then the sites, each with its `fixed` columns and one more for each sample."""
    width, cells_read, separator = 0, 0, None
    for number, line in enumerate(source.lines(), 1):
        if not width:
            if not re.match(header, line, re.IGNORECASE):
                continue
            separator = next((mark for mark in "\t;," if mark in line), None)
        cells = line.rstrip("\t;, ").split(separator)
        if " " in line or '"' in line:
            cells = [cell.strip('" ') for cell in cells]
        if any(cells):
            if (width := width or len(cells)) <= fixed:
                raise ValueError("it lists sites but no samples. Use the file that holds the genotypes.")
            if len(cells) != width:
                raise ValueError(f"line {number} has {len(cells)} cells, not {width}. The file may be truncated.")
            source.check_so_far(cells_read := cells_read + width)
            yield cells
    if not width:
        raise ValueError("it ends before its header. The file is truncated: copy it again.")


def _six_columns(source: Source, suffix: str) -> list[list[str]]:
    rows = [line.split() for line in source.sibling(suffix).lines() if line.strip()]
    if not rows or any(len(row) != 6 for row in rows):
        raise ValueError(f"every line of the {suffix} file needs six columns. It may be truncated.")
    return rows


def _family(rows: list) -> tuple[list[str], pd.DataFrame]:
    sheet = pd.concat(map(describe, zip(*rows, strict=True), _FAMILY), axis=1)
    phenotype = sheet["PHENOTYPE"]
    is_case_control = phenotype.dropna().isin([-9, 0, 1, 2]).all() and (phenotype == 2).any()
    sheet["PHENOTYPE"] = phenotype.mask(phenotype.isin([-9, 0] if is_case_control else [-9]))
    for name in ("PAT", "MAT", "SEX"):
        sheet[name] = sheet[name].mask(sheet[name].isin([0, "0"]))
    ids = [row[1] for row in rows]
    if len(set(ids)) < len({(row[0], row[1]) for row in rows}):  # PLINK asks only that the pair be unique
        ids = [f"{row[0]}_{row[1]}" for row in rows]
    return ids, sheet.drop(columns="IID").dropna(axis=1, how="all")


def _dosages(codes: bytearray | np.ndarray, ids: list[str], sites: list, more: list[str], counted: str) -> Dataset:
    if not sites:
        raise ValueError("it holds no sites. The file may be truncated.")
    values = np.ascontiguousarray(codes, np.uint8).reshape(len(sites), len(ids)).T
    absent = values == _ABSENT
    features = pd.DataFrame([site[1:] for site in sites], columns=["chromosome", "position", *more])
    features["position"] = pd.to_numeric(features["position"], errors="coerce")
    names = [f"{site[1]}:{site[2]}" if site[0] == "." else site[0] for site in sites]
    notes = [f"Each genotype counts the copies of {counted}."]
    values = np.where(absent, np.float32("nan"), values) if absent.any() else values.view(np.int8)
    return assemble(values, ids, names, None, features, notes)
