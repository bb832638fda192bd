"""The deep mutational scans."""

import csv
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import spearmanr

from contactscope.formats.mutant_table import read_scan
from contactscope.model.mutants import Scan, scores_of
from contactscope.runtime.job import Job
from lab.benchmark.targets import Case
from lab.data.chains import DATA


@dataclass
class Assay:
    """One scan, with its row of the table."""

    row: dict[str, str]

    @cached_property
    def case(self) -> Case:
        """Its sequence and alignment."""
        return Case("mutations", self.row["assay"], "", "")

    @cached_property
    def scan(self) -> Scan:
        """Its single mutants and their measured fitness."""
        return read_scan(self.case.folder / "scores.csv.gz", self.case.target, Job())

    def correlation(self, scores: np.ndarray) -> float:
        """Returns Spearman's, for (L, 20) scores."""
        return float(spearmanr(scores_of(self.scan.mutants, scores), self.scan.values).statistic)


def assays(split: str) -> list[Assay]:
    """Returns those of "valid" or of "report"."""
    with open(DATA / "bench" / "mutations" / "assays.tsv", newline="") as table:
        return [Assay(row) for row in csv.DictReader(table, delimiter="\t") if row["split"] == split]
