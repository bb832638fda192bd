"""The benchmark's targets, and cached predictions for them."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from contactscope.evaluation.complexes import map_target
from contactscope.evaluation.contacts import Evaluator
from contactscope.formats.structures.reading import read_structure
from contactscope.inputs.entries import read_one_target
from contactscope.model.contact_map import ContactMap
from contactscope.model.homologs import AlignmentSource, Homologs
from contactscope.model.methods import METHODS
from contactscope.model.target import Target, parse_residues
from contactscope.pipeline.homologs import HomologFinder
from contactscope.pipeline.predict import Predictor
from contactscope.runtime.job import Job
from lab.benchmark.cache import cache_file, cached_prediction
from lab.data.chains import DATA


@dataclass
class Case:
    """One target of a benchmark set."""

    set: str
    name: str
    chain: str
    scored: str

    @property
    def folder(self) -> Path:
        """Where its files are."""
        return DATA / "bench" / self.set / self.name

    @cached_property
    def target(self) -> Target:
        """Its sequence."""
        return read_one_target(self.folder / "target.fasta")

    @cached_property
    def evaluator(self) -> Evaluator:
        """For its native structure and scored residues."""
        native = map_target(read_structure(self.folder / "native.pdb.gz"), self.target, self.chain or None)
        return Evaluator(native, parse_residues(self.scored, len(self.target)))

    @cached_property
    def homologs(self) -> Homologs:
        """The alignment that comes with the target."""
        return HomologFinder().find(
            self.target, AlignmentSource(alignment=str(self.folder / "alignment.aln.gz")), Job()
        )

    def prediction(self, method: str, compute: bool = True) -> ContactMap | None:
        """Returns the method's result; None if it fails here, or if it is not cached and may not be computed."""

        def predict() -> ContactMap | None:
            known = {name: result for name in METHODS[method].uses if (result := self.prediction(name))}
            return Predictor(self.homologs, Job(), known=known).result(method)

        protein = self.name.split("-")[0]  # its domains share their prediction
        return cached_prediction(cache_file(self.set, protein, method), method, predict if compute else lambda: None)


def table(name: str) -> list[dict[str, str]]:
    """Returns the rows of one of the benchmark's tables."""
    with open(DATA / "bench" / name, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def cases(set_name: str, every: int = 1) -> list[Case]:
    """Returns every nth target of a set."""
    rows = [row for row in table("targets.tsv") if row["set"] == set_name]
    return [Case(set_name, row["target"], row["chain"], row["scored"]) for row in rows[::every]]


def case(set_name: str, name: str) -> Case:
    """Returns the named target."""
    return next(each for each in cases(set_name) if each.name == name)


def print_row(*cells: object) -> None:
    """Prints one line of a table."""
    texts = [f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(texts[0].ljust(40) + "".join(text.rjust(10) for text in texts[1:]), flush=True)
